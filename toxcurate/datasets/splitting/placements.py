"""Remembering where each item was put, so that a later split leaves it there."""

import json
from itertools import repeat

import numpy as np
import pandas as pd

from toxcurate.datasets.audit.near_duplicates import Indices
from toxcurate.datasets.rows import read_frame
from toxcurate.datasets.splitting.notes import target_shares
from toxcurate.datasets.splitting.placing import NEW, PLACES
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.workspace import Workspace


def _plan(settings: SplitSettings) -> str:
    shares = [round(share, 6) for share in target_shares(settings).values()]
    return json.dumps({"seed": settings.seed, "ratios": shares, "group_by": settings.group_by})


def load_places(workspace: Workspace, settings: SplitSettings, ids: pd.Series) -> tuple[Indices, bool]:
    """Where this plan has put each item, and whether it is a new plan that follows others."""
    plans = dict(workspace.db.execute("SELECT settings, id FROM split_plans").fetchall())
    if _plan(settings) not in plans:
        return np.full(len(ids), NEW), bool(plans)
    query = "SELECT item, split FROM placements WHERE plan = ?"
    stored = read_frame(workspace.db, query, [plans[_plan(settings)]]).set_index("item")["split"]
    return pd.Index(PLACES).get_indexer(stored.reindex(ids)).astype(np.int64), False


def save_places(workspace: Workspace, settings: SplitSettings, ids: pd.Series, places: Indices) -> None:
    with workspace.transaction() as db:
        db.execute("INSERT OR IGNORE INTO split_plans (settings) VALUES (?)", [_plan(settings)])
        plan = db.execute("SELECT id FROM split_plans WHERE settings = ?", [_plan(settings)]).fetchone()[0]
        db.executemany(
            # Through `items`, in case one was forgotten while the split was worked out.
            "INSERT INTO placements SELECT id, ?, ? FROM items WHERE id = ?",
            zip(repeat(plan), map(PLACES.__getitem__, places.tolist()), ids.tolist()),
        )


def save_latest(workspace: Workspace, settings: SplitSettings, frame: pd.DataFrame) -> None:
    with workspace.transaction() as db:
        workspace.set_meta("split_group_by", settings.group_by)
        db.execute("DELETE FROM splits WHERE origin = 'ours'")
        db.executemany(
            "INSERT INTO splits SELECT id, 'ours', ? FROM items WHERE id = ?",
            zip(frame["split"].tolist(), frame["id"].tolist(), strict=True),
        )


def clear_latest(workspace: Workspace) -> None:
    """Makes the published splits the current ones. The placements stay, for the next split of our own."""
    with workspace.transaction() as db:
        db.execute("DELETE FROM splits WHERE origin = 'ours'")
