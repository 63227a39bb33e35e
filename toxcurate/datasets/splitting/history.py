"""Where a seed's earlier exports put each row, and remembering where this one does."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from toxcurate.datasets.audit.links import LinkRules
from toxcurate.datasets.audit.near_duplicates import Indices, Mask
from toxcurate.datasets.splitting.placing import NEW, PLACES, TEST, TRIGGER, WITHHELD
from toxcurate.datasets.splitting.shortfalls import target_shares
from toxcurate.datasets.splitting.splitter import Splitter
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import splits
from toxcurate.workspace.queries.frames import as_records
from toxcurate.workspace.queries.splits import SplitPlan


class _Stored(NamedTuple):
    """What one plan holds for each row: an index into `PLACES`, or `NEW`."""

    of_recording: Indices
    of_item: Indices

    @property
    def places(self) -> Indices:
        return np.where(self.of_item == NEW, self.of_recording, self.of_item)


class History:
    """`earlier` has a place per row of the splitter's frame, or `NEW`. `once_test` covers every plan."""

    def __init__(self, workspace: Workspace, splitter: Splitter, recipe: Recipe) -> None:
        frame, self._is_item = splitter.frame, ~splitter.is_stand_in
        self._workspace, self._frame, self._recipe = workspace, frame, recipe
        self._source_numbers, self._sources = pd.factorize(frame["source"])
        shares = [round(share, 6) for share in target_shares(recipe.split).values()]
        self._plan = SplitPlan(recipe.split.seed, shares, recipe.split.group_by)
        plans = {
            plan_id: plan for plan_id, plan in splits.plans(workspace).items() if plan.seed == self._plan.seed
        }
        latest = next(iter(plans), None)
        self.settings_changed = latest is not None and plans[latest] != self._plan
        self._plan_id = None if self.settings_changed else latest

        self.earlier: Indices = np.full(len(frame), NEW)
        self.once_test: Mask = np.zeros(len(frame), dtype=bool)
        self._in_force = _Stored(self.earlier, self.earlier)
        # Settings that were used before start from their own splits, and others from the latest.
        first = next((plan_id for plan_id in plans if plans[plan_id] == self._plan), None)
        for plan_id in sorted(plans, key=lambda plan_id: plan_id != first):
            stored = self._read(plan_id, plans[plan_id])
            places = stored.places
            if plan_id == self._plan_id:
                self._in_force = stored
            else:  # what other settings withheld may fit these
                places[places == WITHHELD] = NEW
            self.earlier = np.where(self.earlier == NEW, places, self.earlier)
            self.once_test |= np.isin(places, (TEST, TRIGGER))
        # Links alone would not stop a new copy of a recording that was test and is now withheld.
        pairs = np.array(splitter.copies, dtype=object).reshape(-1, 2)
        is_tested = pd.Index(pairs.ravel()).isin(frame["source"][self.once_test]).reshape(-1, 2)
        self.once_test |= (self.earlier == NEW) & frame["source"].isin(pairs[is_tested[:, ::-1]]).to_numpy()

    def record(self, places: Indices) -> None:
        """Stores what is new: a place for each recording, and for each item that lies elsewhere."""
        is_item, by_recording = self._is_item, self._by_recording(self._plan)
        # A new recording whose rows are all withheld may yet get a row that fits somewhere.
        tells = (self.earlier != NEW) | is_item & (places != WITHHELD)
        rows = np.flatnonzero(tells & by_recording & (self._in_force.of_recording == NEW))
        rows = rows[np.argsort(places[rows] == WITHHELD, kind="stable")]
        numbers, first = np.unique(self._source_numbers[rows], return_index=True)
        of_source = np.full(len(self._sources), NEW)
        of_source[numbers] = places[rows[first]]
        added = np.where(by_recording, of_source[self._source_numbers], NEW)
        stored = self._in_force._replace(of_recording=np.maximum(self._in_force.of_recording, added))
        elsewhere = is_item & (places != stored.places)
        items = self._frame.loc[elsewhere, ["id", "source"]].assign(split=_names(places[elsewhere]))
        with self._workspace.transaction():
            plan_id = self._plan_id or splits.add_plan(self._workspace, self._plan)
            sources = zip(self._sources[numbers].tolist(), _names(of_source[numbers]), strict=True)
            splits.place_sources(self._workspace, plan_id, sources)
            splits.place_items(self._workspace, plan_id, as_records(items))

    def _read(self, plan_id: str, plan: SplitPlan) -> _Stored:
        by_source, by_item = splits.placements(self._workspace, plan_id)
        of_recording = _places(by_source, self._sources)[self._source_numbers]
        return _Stored(
            np.where(self._by_recording(plan), of_recording, NEW), _places(by_item, self._frame["id"])
        )

    def _by_recording(self, plan: SplitPlan) -> Mask:
        """The rows that this plan keeps together with the others of their recording."""
        split = self._recipe.split.model_copy(update={"group_by": plan.group_by})
        groups = LinkRules.of(self._recipe.model_copy(update={"split": split})).groups
        return np.asarray(self._frame["recording"].notna() & ("recording" in groups) | ~self._is_item)


def _places(names: pd.Series, keys: pd.Index | pd.Series) -> Indices:
    if names.empty:
        return np.full(len(keys), NEW)
    places: Indices = np.append(pd.Index(PLACES).get_indexer(names), NEW)
    return np.asarray(places[names.index.get_indexer(keys)])


def _names(places: Indices) -> list[str]:
    return [PLACES[place] for place in places.tolist()]
