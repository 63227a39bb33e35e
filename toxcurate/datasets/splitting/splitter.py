"""Splitting a frame of labelled rows, and taking the recipe's subsets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from toxcurate.datasets import selection
from toxcurate.datasets.audit.links import ABSENT, Grouping, LinkRules, Links, column_keys
from toxcurate.datasets.audit.near_duplicates import Amounts, Indices, Mask
from toxcurate.datasets.rows import LabelledRows
from toxcurate.datasets.splitting import moving, placing, shortfalls
from toxcurate.datasets.splitting.placing import NEW, PLACES, TEST, TRAIN, TRIGGER, WITHHELD
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.wording import counted

_MOST_CORPORA = 20  # the rest share one stratum
_TERMS_NAMED = 20
_BRIDGING = "withheld, since they would link two splits"
_COMMON = "in an intro or another passage that many videos have"
# When placed rows turn out to match, after a correction say, the one of higher rank gives way.
_RANK_OF_PLACE = np.array([3, 0, 2, 1, ABSENT])


@dataclass(frozen=True)
class Splitting:
    frame: pd.DataFrame  # the columns of `labelled_rows`, and `split`
    left_out: dict[str, int]  # items that are in no split, by reason
    notes: list[str]  # where the result is not what the settings ask for, and why
    recipe: Recipe  # with the seed and grouping that were used
    held: frozenset[str]  # the items that a flag keeps out of exports
    copies: list[tuple[str, str]]  # the sources that are joined
    links: Links | None = None  # of all labelled rows, so that an audit need not index their texts again
    large_group: str | None = None  # for the curator alone: which rows swallow a split, and why


class Splitter:
    """What every seed's split of some rows has in common.

    `unlabelled` has the groups of sources that have no row, and yet bind others: one that was once test, or a
    long video with two excerpts. `frame` gains a stand-in for each, which is in no export.
    """

    def __init__(self, rows: LabelledRows, recipe: Recipe, unlabelled: pd.DataFrame | None = None) -> None:
        self.frame = rows.frame if unlabelled is None else _with_stand_ins(rows.frame, unlabelled)
        self.is_stand_in = np.arange(len(self.frame)) >= len(rows.frame)
        is_unheld = ~self.frame["id"].isin(rows.held).to_numpy() & ~self.is_stand_in
        # A common passage joins no videos, so its speech can stay only in the first of them.
        is_common = is_unheld & self.frame["id"].isin(rows.common_items).to_numpy()
        self._is_free = is_unheld & ~is_common
        self._left_out = rows.left_out | ({_COMMON: int(is_common.sum())} if is_common.any() else {})
        if not self._is_free.any():
            counts = "".join(
                f" {counted(n, 'item is', 'items are')} {reason}." for reason, n in self._left_out.items()
            )
            raise CurateError(
                f"There is no labelled item to split.{counts} Label some with `curate annotate`, "
                "or bring some in with `curate import`." + " `curate edit` clears flags." * bool(rows.held)
            )
        self._rows, self.copies, self._recipe = rows, rows.copies, recipe
        group_by = recipe.split.group_by
        if group_by != "video" and rows.frame[group_by].isna().all():
            raise CurateError(f"No labelled item has a known {group_by}. Group by video instead.")
        self._links = Links(self.frame, LinkRules.of(recipe), rows.copies)
        self._agreeing = selection.agreeing(self.frame, recipe.export.agreeing_tasks)
        self._repeated = self.is_stand_in | selection.repeated_clips(self.frame) & (recipe.unit != "comment")
        self._candidates, self._terms = np.zeros(len(self.frame), dtype=bool), list[str]()
        if recipe.export.trigger:
            self._candidates, self._terms = selection.trigger_candidates(self.frame, recipe.export.trigger)
            self._candidates = self._candidates & self._is_free

    def place(self, recipe: Recipe, earlier: Indices, once_test: Mask | bool = False) -> Indices:
        """An index into `PLACES` per row. Only the rows that are `NEW` in `earlier` are placed afresh."""
        if not (earlier == NEW).any():
            return earlier
        places = placing.place_rows(self._problem(recipe, earlier), earlier)
        return np.where((earlier == NEW) & (places == TRAIN) & once_test, WITHHELD, places)

    def place_again(self, recipe: Recipe, earlier: Indices, once_test: Mask) -> Indices:
        """The same after a change of ratios or grouping, for which placed rows may have to move."""
        return moving.move_rows(self._problem(recipe, earlier), earlier, once_test)

    def _problem(self, recipe: Recipe, earlier: Indices) -> placing.Problem:
        shares = shortfalls.target_shares(recipe.split)
        return placing.Problem(
            groups=self._links.groups,
            texts=self._text_clusters,
            strata=self._strata(),
            counted=self._is_free & self._agreeing & ~self._repeated,
            ratios=np.array([shares[name] for name in PLACES[:TRIGGER]]),
            sort_keys=selection.random_sort_keys(self.frame["id"], recipe.split.seed, "split"),
            set_aside=self._set_aside(earlier),
        )

    def finish(self, recipe: Recipe, places: Indices, *, select: bool) -> Splitting:
        """Takes the recipe's subsets, then whatever an audit of the result would still find."""
        left_out, notes = dict(self._left_out), list[str]()
        kept = self._is_free.copy()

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
        # A recording that is held or has lost its labels still keeps its copies out of other splits.
        leave_out((places == WITHHELD) | self._links.groups.seen_earlier(_RANK_OF_PLACE[places]), _BRIDGING)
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
        is_off_ratio = shortfalls.is_off_ratio(frame["split"][kept], recipe.split)
        # Near texts take long to find, so they are followed only where the ratio needs explaining.
        links = self._links.by_column | {
            "text": self._text_clusters if is_off_ratio else self._links.text.equal
        }
        rows = np.flatnonzero(kept)
        groups = shortfalls.group_numbers(links, rows, len(kept))
        large = shortfalls.large_group(groups, places[rows], is_off_ratio)
        large_group = shortfalls.describe_group(frame, rows[large], links) if large.sum() > 1 else None
        frame = frame[kept].reset_index(drop=True)
        if is_off_ratio:
            notes.append(
                shortfalls.ratio_note(frame["split"], recipe.split, np.unique(groups, return_counts=True)[1])
            )
        notes += shortfalls.class_notes(frame, recipe)
        return Splitting(
            frame, left_out, notes, recipe, self._rows.held, self.copies, self._links, large_group
        )

    @cached_property
    def _text_clusters(self) -> Grouping:
        return self._links.text_clusters()

    def _strata(self) -> Indices:
        # The rows that lack a task's label are a class of their own, so each split gets its share of them.
        tasks = (self.frame[task] for task in self._recipe.task_names)
        kinds = [pd.factorize(classes, sort=True, use_na_sentinel=False)[0] for classes in tasks]
        # Posts without a text are often all of one platform, and a text model can only guess at them.
        if self._recipe.unit == "comment" and (has_no_text := self._links.text.verbatim == ABSENT).any():
            kinds.append(has_no_text.astype(np.int64))
        corpus = column_keys(self.frame, "corpus") + 1
        if corpus.min() < corpus.max():
            by_size = np.argsort(np.argsort(-np.bincount(corpus), kind="stable"))
            task = self._recipe.export.balanced_task(self._recipe.allowed_answers)
            classes = kinds[self._recipe.task_names.index(task)] if task else 0
            cells = np.minimum(by_size[corpus], _MOST_CORPORA) + classes * (_MOST_CORPORA + 1)
            kinds.append(np.unique(cells, return_inverse=True)[1])
        offsets = np.cumsum([1, *(kind.max() + 1 for kind in kinds[:-1])])
        return np.asarray(np.array(kinds) + offsets[:, None], dtype=np.int64)

    def _set_aside(self, earlier: Indices) -> placing.SetAside | None:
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


def _with_stand_ins(frame: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    if frame.empty or groups.empty:
        return frame
    # Copies of a row, so that every column keeps its type.
    stand_ins = frame.iloc[np.zeros(len(groups), int)].reset_index(drop=True)
    ids = "stand-in " + stand_ins.index.astype("str")
    return pd.concat([frame, stand_ins.assign(id=ids, text="", roman="", **groups)], ignore_index=True)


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
