"""Splitting a workspace's labelled items, and keeping each recording where earlier exports put it."""

from typing import Any

import pandas as pd
from pydantic import ValidationError

from toxcurate.datasets.rows import LabelledRows, known_speakers, labelled_rows
from toxcurate.datasets.splitting.history import History
from toxcurate.datasets.splitting.splitter import Splitter, Splitting
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import splits
from toxcurate.workspace.queries.frames import as_records

MAX_RUNS = 100
GROUP_BY_KEY = "split_group_by"  # in the meta table: what the latest splits keep together


def split_workspace(workspace: Workspace, **settings: Any) -> Splitting:
    """Splits the labelled items once. It takes the keywords of `repeated_splits`."""
    return repeated_splits(workspace, 1, **settings)[0]


def repeated_splits(
    workspace: Workspace,
    runs: int,
    *,
    seed: int | None = None,
    group_by: str | None = None,
    keep_splits: bool = False,
    select: bool = True,
    as_latest: bool = True,
) -> list[Splitting]:
    """Splits the labelled items with `seed`, `seed + 1` and so on, and remembers where each recording went.

    `seed` and `group_by` default to the recipe's. `keep_splits` gives the imported splits as they were
    published, leaks and all. Without `select`, the recipe's subsets are not taken. Without `as_latest`, the
    workspace goes on listing and auditing the splits that it had.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise CurateError(f"The number of runs must be from 1 to {MAX_RUNS}.")
    if keep_splits and runs > 1:
        raise CurateError("The published splits are the same in every run. Drop --runs or --keep-splits.")
    recipe = with_split_settings(workspace.recipe, seed, group_by)
    with workspace.exclusive("split"):
        rows = labelled_rows(workspace)
        splittings = (
            [_published(rows, recipe)] if keep_splits else _own(workspace, rows, recipe, runs, select)
        )
        if as_latest:
            save_latest(workspace, recipe.split, splittings[0].frame, keep_splits)
    return splittings


def _own(
    workspace: Workspace, rows: LabelledRows, recipe: Recipe, runs: int, select: bool
) -> list[Splitting]:
    joined = pd.Series([source for pair in rows.copies for source in pair], dtype="str")
    binding = pd.concat([splits.binding_sources(workspace), joined])
    unlabelled = splits.source_groups(workspace, binding[~binding.isin(rows.frame["source"])])
    unlabelled = unlabelled.assign(speaker=known_speakers(unlabelled)).drop(columns="_speaker_in_transcript")
    splitter, splittings = Splitter(rows, recipe, unlabelled), []
    if (plans := splits.plans(workspace)) and all(plan.seed != recipe.split.seed for plan in plans.values()):
        # Kept out of the notes, which an export holds: its bytes must not depend on other seeds' exports.
        say("The seed is new, so earlier test items may now be in train.")
    for run in range(runs):
        seeded = with_split_settings(recipe, recipe.split.seed + run, None)
        history = History(workspace, splitter, seeded)
        place = splitter.place_again if history.settings_changed else splitter.place
        places = place(seeded, history.earlier, history.once_test)
        splittings.append(splitter.finish(seeded, places, select=select))
        history.record(places)
    return splittings


def _published(rows: LabelledRows, recipe: Recipe) -> Splitting:
    listed = rows.frame["published_split"].notna()
    if not listed.any():
        raise CurateError(
            "No labelled item has an imported split to keep. Import files whose names say train, dev or "
            "test, or leave out --keep-splits."
        )
    is_free = ~rows.frame["id"].isin(rows.held)
    frame = rows.frame[listed & is_free].reset_index(drop=True)
    if frame.empty:
        raise CurateError("Flags hold back every item that has an imported split. `curate edit` clears them.")
    unlisted = int((is_free & ~listed).sum())
    left_out = rows.left_out | ({"in no published split": unlisted} if unlisted else {})
    return Splitting(
        frame.assign(split=frame["published_split"]), left_out, [], recipe, rows.held, rows.copies
    )


def with_split_settings(recipe: Recipe, seed: int | None, group_by: str | None) -> Recipe:
    given = {name: value for name, value in (("seed", seed), ("group_by", group_by)) if value is not None}
    try:
        split = SplitSettings.model_validate(recipe.split.model_dump() | given)
        return recipe.model_copy(update={"split": split})
    except ValidationError as error:
        problem = error.errors()[0]
        raise CurateError(f"Cannot split with that {problem['loc'][0]}. {problem['msg']}.") from error


def save_latest(workspace: Workspace, settings: SplitSettings, frame: pd.DataFrame, published: bool) -> None:
    """Makes the frame's splits the ones that are listed and audited. Published ones are stored already."""
    with workspace.transaction():
        workspace.set_meta(GROUP_BY_KEY, settings.group_by)
        splits.replace_latest(workspace, () if published else as_records(frame[["id", "split"]]))
