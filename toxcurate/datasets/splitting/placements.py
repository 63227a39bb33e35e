"""Remembering where each item was put, so that a later split leaves it there."""

import json

import numpy as np
import pandas as pd

from toxcurate.datasets.audit.near_duplicates import Indices
from toxcurate.datasets.frames import as_records
from toxcurate.datasets.splitting.notes import target_shares
from toxcurate.datasets.splitting.placing import PLACES
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import splits

GROUP_BY_KEY = "split_group_by"  # in the meta table: what the latest splits keep together


def _plan(settings: SplitSettings) -> str:
    shares = [round(share, 6) for share in target_shares(settings).values()]
    return json.dumps({"seed": settings.seed, "ratios": shares, "group_by": settings.group_by})


def is_another_plan(workspace: Workspace, settings: SplitSettings) -> bool:
    """Whether the workspace has been split before, but never with these settings."""
    plans = splits.plans(workspace)
    return bool(plans) and _plan(settings) not in plans


def load_places(workspace: Workspace, settings: SplitSettings, ids: pd.Series) -> Indices:
    """Where these settings have put each item, as an index into `PLACES`, or `NEW`."""
    stored = splits.placements(workspace, _plan(settings))
    return pd.Index(PLACES).get_indexer(stored.reindex(ids)).astype(np.int64)


def save_places(workspace: Workspace, settings: SplitSettings, ids: pd.Series, places: Indices) -> None:
    names = map(PLACES.__getitem__, places.tolist())
    splits.add_placements(workspace, _plan(settings), zip(ids.tolist(), names, strict=True))


def save_latest(workspace: Workspace, settings: SplitSettings, frame: pd.DataFrame, published: bool) -> None:
    """Makes the frame's splits the ones that are listed and audited. Published ones are stored already."""
    with workspace.transaction():
        workspace.set_meta(GROUP_BY_KEY, settings.group_by)
        splits.replace_latest(workspace, () if published else as_records(frame[["id", "split"]]))
