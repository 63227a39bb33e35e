"""Saying where a split misses its targets."""

from collections.abc import Callable

import pandas as pd

from toxcurate.datasets.audit.near_duplicates import Indices
from toxcurate.datasets.selection import TOLERANCE
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import SPLITS
from toxcurate.wording import counted


def target_shares(settings: SplitSettings) -> dict[str, float]:
    return {name: ratio / sum(settings.ratios) for name, ratio in zip(SPLITS, settings.ratios, strict=True)}


def shortfalls(frame: pd.DataFrame, recipe: Recipe, group_sizes: Callable[[], Indices]) -> list[str]:
    """A sentence for sizes, and one per task for class shares, that are over 2 points from the target."""
    frame = frame.loc[frame["split"].isin(SPLITS), ["split", *recipe.task_names]]
    if frame.empty:
        return []
    targets = pd.Series(target_shares(recipe.split))
    sizes = frame["split"].value_counts().reindex(SPLITS, fill_value=0)
    empty = sizes.index[(sizes == 0) & (targets > 0)]
    notes = []
    if len(empty) or (sizes / len(frame) - targets).abs().max() > TOLERANCE + 1e-9:
        groups = group_sizes()
        notes.append(
            f"The ratio {_percentages(targets)} is impossible with these groups: the splits are "
            f"{_percentages(sizes / len(frame))}{''.join(f', {name} is empty' for name in empty)}. "
            f"Items stay together when they share a {recipe.split.group_by} or nearly the same text, and "
            f"where an earlier export put them. That makes {counted(len(groups), 'group')}, the largest "
            f"with {counted(int(groups.max()), 'item')}. Label items from more videos."
        )
    for task in recipe.task_names:
        counts = pd.crosstab(frame["split"], frame[task])
        overall = counts.sum() / len(frame)
        shares = counts.div(counts.sum(axis=1), axis=0)
        misses = (shares - overall).abs().mask(counts == 0, 1.0).stack()
        if misses.max() > TOLERANCE + 1e-9:
            split, label = misses.idxmax()
            notes.append(
                f"The groups do not allow equal shares of {task} in every split: {label} is "
                f"{shares.loc[split, label]:.1%} of {split}, and {overall[label]:.1%} of all items."
            )
    return notes


def _percentages(shares: pd.Series) -> str:
    return "/".join(f"{share * 100:.0f}" for share in shares)
