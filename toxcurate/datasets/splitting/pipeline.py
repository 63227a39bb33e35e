"""Split a workspace's labelled items: stratified, free of leaks, seeded, and stable as they grow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from toxcurate.datasets import selection
from toxcurate.datasets.audit.links import ABSENT, LinkRules, Links, Ties, column_keys
from toxcurate.datasets.audit.near_duplicates import Amounts, Indices, Mask
from toxcurate.datasets.rows import LabelledRows, labelled_rows
from toxcurate.datasets.splitting.notes import shortfalls, target_shares
from toxcurate.datasets.splitting.placements import is_another_plan, load_places, save_latest, save_places
from toxcurate.datasets.splitting.placing import (
    NEW,
    PLACES,
    TEST,
    TRIGGER,
    WITHHELD,
    Problem,
    SetAside,
    place_rows,
)
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.wording import counted
from toxcurate.workspace import Workspace

MAX_RUNS = 100
_MOST_CORPORA = 20  # the rest share one stratum
_TERMS_NAMED = 20
_BRIDGING = "withheld, since they would link two splits"
# When placed rows turn out to match, after a correction say, the one of higher rank gives way.
_RANK_OF_PLACE = np.array([3, 0, 2, 1, ABSENT])


@dataclass(frozen=True)
class Splitting:
    frame: pd.DataFrame  # the columns of `labelled_rows`, and `split`
    left_out: dict[str, int]  # items that are in no split, by reason
    notes: list[str]  # where the result is not what the settings ask for, and why
    recipe: Recipe  # with the seed and grouping that were used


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
    """Splits the labelled items with `seed`, `seed + 1` and so on, and remembers where each item went.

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
    splitter, ids, splittings = Splitter(rows, recipe), rows.frame["id"], []
    if is_another_plan(workspace, recipe.split):
        # Kept out of the notes, which an export holds: its bytes must not depend on earlier ones.
        say("The seed, ratios or grouping are new, so earlier test items may now be in train.")
    for run in range(runs):
        seeded = with_split_settings(recipe, recipe.split.seed + run, None)
        earlier = load_places(workspace, seeded.split, ids)
        places = splitter.place(seeded, earlier)
        splittings.append(splitter.finish(seeded, places, select=select))
        save_places(workspace, seeded.split, ids[earlier == NEW], places[earlier == NEW])
    return splittings


class Splitter:
    """What every seed's split of some rows has in common."""

    def __init__(self, rows: LabelledRows, recipe: Recipe) -> None:
        if rows.frame.empty:
            counts = "".join(
                f" {counted(n, 'item is', 'items are')} {reason}." for reason, n in rows.left_out.items()
            )
            raise CurateError(
                f"There is no labelled item to split.{counts} Label some with `curate annotate`, "
                "or bring some in with `curate import`."
            )
        self.frame, self._left_out, self._recipe = rows.frame, rows.left_out, recipe
        group_by = recipe.split.group_by
        if group_by != "video" and self.frame[group_by].isna().all():
            raise CurateError(f"No labelled item has a known {group_by}. Group by video instead.")
        self._links = Links(self.frame, LinkRules.of(recipe), rows.copies)
        self._agreeing = selection.agreeing(self.frame, recipe.export.agreeing_tasks)
        self._repeated = selection.repeated_clips(self.frame) & (recipe.unit != "comment")
        self._candidates, self._terms = np.zeros(len(self.frame), dtype=bool), list[str]()
        if recipe.export.trigger:
            self._candidates, self._terms = selection.trigger_candidates(self.frame, recipe.export.trigger)

    def place(self, recipe: Recipe, earlier: Indices) -> Indices:
        """An index into `PLACES` per row. Only the rows that are `NEW` in `earlier` are placed afresh."""
        if not (earlier == NEW).any():
            return earlier
        shares = target_shares(recipe.split)
        problem = Problem(
            groups=self._links.groups,
            texts=self._text_clusters,
            strata=self._strata(),
            counted=self._agreeing & ~self._repeated,
            ratios=np.array([shares[name] for name in PLACES[:TRIGGER]]),
            sort_keys=selection.random_sort_keys(self.frame["id"], recipe.split.seed, "split"),
            set_aside=self._set_aside(earlier),
        )
        return place_rows(problem, earlier)

    def finish(self, recipe: Recipe, places: Indices, *, select: bool) -> Splitting:
        """Takes the recipe's subsets, then whatever an audit of the result would still find."""
        left_out, notes = dict(self._left_out), list[str]()
        kept = np.ones(len(places), dtype=bool)

        def leave_out(rows: Mask, reason: str) -> None:
            if count := int((rows & kept).sum()):
                left_out[reason] = left_out.get(reason, 0) + count
                kept[rows] = False

        if not select:
            places = np.where(places == TRIGGER, TEST, places)
        frame = self.frame.assign(split=pd.array(PLACES, dtype="str").take(places))
        leave_out(self._repeated, "listed twice")
        if select:
            leave_out(~self._agreeing, f"different in {' and '.join(recipe.export.agreeing_tasks)}")
        leave_out(places == WITHHELD, _BRIDGING)
        leave_out((places == TRIGGER) & ~self._candidates, "from a recording set aside for the trigger test")
        if select and recipe.export.balance and (pool := kept & (places != TRIGGER)).any():
            sort_keys = selection.random_sort_keys(frame["id"][pool], recipe.split.seed, "balance")
            in_balance, notes = selection.balanced(frame[pool], recipe, sort_keys)
            pool[pool] = ~in_balance
            leave_out(pool, "surplus to the class balance")
        # The search depends on the texts that are present, so it runs again until it finds nothing.
        while (leaking := self._links.matches(np.where(kept, _RANK_OF_PLACE[places], ABSENT)).leaking).any():
            leave_out(leaking, _BRIDGING)
        if not kept.any():
            counts = "; ".join(
                f"{counted(count, 'is', 'are')} {reason}" for reason, count in left_out.items()
            )
            raise CurateError(f"The recipe's selection leaves no item: {counts}. Export with --all.")
        if select and recipe.export.trigger:
            notes.append(_trigger_note(self._terms, int((kept & (places == TRIGGER)).sum())))
        frame = frame[kept].reset_index(drop=True)
        notes += shortfalls(frame, recipe, lambda: self._group_sizes(kept))
        return Splitting(frame, left_out, notes, recipe)

    @cached_property
    def _text_clusters(self) -> Ties:
        return self._links.text_clusters()

    def _group_sizes(self, kept: Mask) -> Indices:
        ties = Ties.join([self._links.groups, self._text_clusters])
        sizes = np.bincount(ties.only(kept[ties.rows]).components(len(kept))[kept])
        return sizes[sizes > 0]

    def _strata(self) -> Indices:
        kinds = [pd.factorize(self.frame[task], sort=True)[0] for task in self._recipe.task_names]
        corpus = column_keys(self.frame, "corpus") + 1
        if corpus.min() < corpus.max():
            by_size = np.argsort(np.argsort(-np.bincount(corpus), kind="stable"))
            task = self._recipe.export.balanced_task(self._recipe.allowed_answers)
            classes = kinds[self._recipe.task_names.index(task)] if task else 0
            cells = np.minimum(by_size[corpus], _MOST_CORPORA) + classes * (_MOST_CORPORA + 1)
            kinds.append(np.unique(cells, return_inverse=True)[1])
        offsets = np.cumsum([1, *(kind.max() + 1 for kind in kinds[:-1])])
        return np.asarray(np.array(kinds) + offsets[:, None], dtype=np.int64)

    def _set_aside(self, earlier: Indices) -> SetAside | None:
        if not (trigger := self._recipe.export.trigger) or not self._candidates.any():
            return None
        harmless = (self.frame[trigger.task] == trigger.harmless).to_numpy()
        allowance = trigger.share * (~self._repeated).sum()
        aside = (earlier == TRIGGER) & ~self._repeated
        wanted = allowance - (aside & self._candidates).sum()
        may_lose = allowance - (aside & ~self._candidates).sum()

        def choose(rows: Indices, groups: Indices, sort_keys: Amounts) -> Indices:
            once = ~self._repeated[rows]
            rows, groups = rows[once], groups[once]
            return selection.trigger_groups(
                groups, self._candidates[rows], harmless[rows], sort_keys, wanted, may_lose
            )

        return choose


def _trigger_note(terms: list[str], size: int) -> str:
    if size:
        more = f" and {len(terms) - _TERMS_NAMED} more" if len(terms) > _TERMS_NAMED else ""
        named = ", ".join(terms[:_TERMS_NAMED])
        return (
            f"The trigger test holds {counted(size, 'harmless item')} with one of these terms: {named}{more}."
        )
    if not terms:
        return (
            "There is no trigger test: no word stands out in the labels. List some in export.trigger.terms."
        )
    return (
        "There is no trigger test: no harmless item with a trigger term could be set aside with its "
        "recording. Raise export.trigger.share, or list other terms."
    )


def _published(rows: LabelledRows, recipe: Recipe) -> Splitting:
    listed = rows.frame["published_split"].notna()
    if not listed.any():
        raise CurateError(
            "No labelled item has an imported split to keep. Import files whose names say train, dev or "
            "test, or leave out --keep-splits."
        )
    frame = rows.frame[listed].reset_index(drop=True)
    unlisted = {} if listed.all() else {"in no published split": int((~listed).sum())}
    return Splitting(frame.assign(split=frame["published_split"]), rows.left_out | unlisted, [], recipe)


def with_split_settings(recipe: Recipe, seed: int | None, group_by: str | None) -> Recipe:
    given = {name: value for name, value in (("seed", seed), ("group_by", group_by)) if value is not None}
    try:
        return recipe.model_copy(
            update={"split": SplitSettings.model_validate(recipe.split.model_dump() | given)}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise CurateError(f"Cannot split with that {problem['loc'][0]}. {problem['msg']}.") from error
