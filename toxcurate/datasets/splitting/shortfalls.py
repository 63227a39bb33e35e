"""Saying where a splitting misses its targets, and which group of rows is the cause."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from toxcurate.datasets import selection
from toxcurate.datasets.audit.links import Grouping
from toxcurate.datasets.audit.near_duplicates import Indices, Mask
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import SPLITS
from toxcurate.wording import counted, listed

_ITEMS_NAMED, _JOINS_NAMED = 5, 3


def target_shares(settings: SplitSettings) -> dict[str, float]:
    return {name: ratio / sum(settings.ratios) for name, ratio in zip(SPLITS, settings.ratios, strict=True)}


def _split_sizes(splits: pd.Series) -> pd.Series:
    return splits.value_counts().reindex(SPLITS, fill_value=0)


def is_off_ratio(splits: pd.Series, settings: SplitSettings) -> bool:
    """Whether a split is empty, or its size is over 2 points from the target."""
    sizes, targets = _split_sizes(splits), pd.Series(target_shares(settings))
    if not sizes.any():
        return False
    is_empty = ((sizes == 0) & (targets > 0)).any()
    return bool(is_empty or (sizes / sizes.sum() - targets).abs().max() > selection.TOLERANCE + 1e-9)


def large_group(groups: Indices, places: Indices, ratio_is_off: bool) -> Mask:
    """The rows of the largest group that spoils the ratio, or is most of a split. There may be none."""
    sizes = np.bincount(groups)[groups]
    if not ratio_is_off:
        sizes[2 * sizes <= np.bincount(places)[places]] = 0
    return np.asarray((groups == groups[sizes.argmax()]) & (sizes > 0))


def ratio_note(splits: pd.Series, settings: SplitSettings, group_sizes: Indices) -> str:
    sizes, targets = _split_sizes(splits), pd.Series(target_shares(settings))
    empty = "".join(f", {name} is empty" for name in sizes.index[(sizes == 0) & (targets > 0)])
    return (
        f"The ratio {_percentages(targets)} is impossible with these groups: the splits are "
        f"{_percentages(sizes / sizes.sum())}{empty}. "
        f"Items stay together when they share a {settings.group_by} or nearly the same text, and "
        f"where an earlier export put them. That makes {counted(len(group_sizes), 'group')}, the largest "
        f"with {counted(int(group_sizes.max()), 'item')}. What was once test stays out of train. "
        "Label items from more videos, or start afresh with a new seed."
    )


def class_notes(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """A sentence for each task whose class shares are over 2 points from equal."""
    frame, notes = frame.loc[frame["split"].isin(SPLITS), ["split", *recipe.task_names]], []
    for task in recipe.task_names:
        counts = frame.groupby(["split", task]).size().unstack(fill_value=0)
        if counts.empty:
            continue
        overall = counts.sum() / counts.sum().sum()
        shares = counts.div(counts.sum(axis=1), axis=0)
        misses = (shares - overall).abs().mask(counts == 0, 1.0).stack()
        if misses.max() > selection.TOLERANCE + 1e-9:
            split, label = misses.idxmax()
            notes.append(
                f"The groups do not allow equal shares of {task} in every split: {label} is "
                f"{shares.loc[split, label]:.1%} of {split}, and {overall[label]:.1%} of all labelled items."
            )
    return notes


def _percentages(shares: pd.Series) -> str:
    return "/".join(f"{share * 100:.0f}" for share in shares)


def group_numbers(links: Mapping[str, Grouping], rows: Indices, row_count: int) -> Indices:
    """For each of these rows, a number that is equal for those that their own links join."""
    joined = Grouping.join(list(links.values()))
    return joined.only(np.isin(joined.rows, rows)).components(row_count)[rows]


def describe_group(frame: pd.DataFrame, members: Indices, links: Mapping[str, Grouping]) -> str:
    """`links` has a grouping per column. The result quotes texts and names, so no export may hold it."""
    joins = []
    for column, own in links.items():
        inside = own.only(np.isin(own.rows, members))
        keys, firsts, sizes = np.unique(inside.keys, return_index=True, return_counts=True)
        for place in np.argsort(-sizes, kind="stable")[:_JOINS_NAMED]:
            row = inside.rows[firsts[place]]
            # What spans recordings is what the curator does not expect.
            spanned = frame["recording"].iloc[inside.rows[inside.keys == keys[place]]].nunique(dropna=False)
            if sizes[place] > 1:
                joins.append((spanned > 1, int(sizes[place]), _name(frame.iloc[row], column)))
    named = [f"{name} ({counted(size, 'item')})" for _, size, name in sorted(joins, reverse=True)]
    rows = frame.iloc[members]
    return (
        f"One group has {counted(len(rows), 'item')}, in {' and '.join(rows['split'].unique())}: "
        f"{listed(rows['id'].tolist(), _ITEMS_NAMED)}. They are joined by {'; '.join(named[:_JOINS_NAMED])}."
    )


def _name(row: pd.Series, column: str) -> str:
    if column == "copies":
        return f"a join of {row['source']} with another source (see `curate joins`)"
    if column == "text":
        return f"the text {row['text'][:60]!r}, or one near it"
    return f"the {column} {str(row[column])[:60]!r}"
