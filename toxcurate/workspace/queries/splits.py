"""The splits of items and recordings: published, latest, and each plan's for good.

A plan is one way of splitting: a seed, the ratios and the grouping. Rows are written through `items` and
`sources`, in case one was forgotten while its split was worked out.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from toxcurate.workspace.queries.exports import speaker_in_transcript
from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.queries.rows import tuples
from toxcurate.workspace.store import Workspace

ItemSplits = Iterable[tuple[str, str]]


class Plan(NamedTuple):
    seed: int
    ratios: list[float]
    group_by: str


def save_published(workspace: Workspace, splits: ItemSplits) -> int:
    """Returns how many items' splits are new or changed."""
    statement = """INSERT INTO splits VALUES (?, 'published', ?)
        ON CONFLICT DO UPDATE SET split = excluded.split WHERE split != excluded.split"""
    return workspace.db.executemany(statement, splits).rowcount


def latest_splits(workspace: Workspace) -> pd.DataFrame:
    return read_frame(workspace, "SELECT item AS id, split FROM splits WHERE origin = 'ours'")


def replace_latest(workspace: Workspace, splits: ItemSplits) -> None:
    with workspace.transaction() as db:
        db.execute("DELETE FROM splits WHERE origin = 'ours'")
        db.executemany("INSERT INTO splits SELECT id, 'ours', ?2 FROM items WHERE id = ?1", splits)


def plans(workspace: Workspace) -> dict[int, Plan]:
    """By number, the latest first."""
    rows = tuples(workspace.db, "SELECT id, settings FROM split_plans ORDER BY turn DESC")
    return {number: Plan(**json.loads(settings)) for number, settings in rows}


def add_plan(workspace: Workspace, plan: Plan) -> int:
    statement = (
        "INSERT INTO split_plans (settings, turn) SELECT ?, coalesce(max(turn), 0) + 1 FROM split_plans"
    )
    return workspace.db.execute(statement, [json.dumps(plan._asdict())]).lastrowid or 0


def placements(workspace: Workspace, plan: int) -> tuple[pd.Series, pd.Series]:
    """By source, and by item: a split's name, or "withheld"."""
    sources = read_frame(workspace, "SELECT source, split FROM recording_placements WHERE plan = ?", [plan])
    items = read_frame(workspace, "SELECT item, split FROM placements WHERE plan = ?", [plan])
    return sources.set_index("source")["split"], items.set_index("item")["split"]


def add_placements(workspace: Workspace, plan: int, sources: ItemSplits, items: ItemSplits) -> None:
    with workspace.transaction() as db:
        statement = (
            f"INSERT OR IGNORE INTO recording_placements SELECT {plan:d}, id, ?2 FROM sources WHERE id = ?1"
        )
        db.executemany(statement, sources)
        db.executemany(f"INSERT INTO placements SELECT id, {plan:d}, ?2 FROM items WHERE id = ?1", items)


def pass_on_placements(workspace: Workspace, source_id: str, copies: Iterable[str]) -> None:
    """Gives a source's places to its copies, which outlive it. Of two places, train gives way."""
    workspace.db.executemany(
        """INSERT INTO recording_placements SELECT plan, ?, split FROM recording_placements WHERE source = ?
        ON CONFLICT DO UPDATE SET split = excluded.split WHERE split = 'train' OR excluded.split = 'test'""",
        [(copy, source_id) for copy in copies],
    )


def binding_sources(workspace: Workspace) -> pd.Series:
    """Those that have been in a split, or share a stretch with another."""
    query = """SELECT DISTINCT source FROM recording_placements
        UNION ALL SELECT source FROM shared_stretches UNION ALL SELECT original FROM shared_stretches"""
    return read_frame(workspace, query)["source"]


def source_groups(workspace: Workspace, sources: Iterable[str]) -> pd.DataFrame:
    """What these sources' items would be grouped by, if they were labelled."""
    query = f"""SELECT DISTINCT sources.id AS source, coalesce(channel_id, channel) AS channel, corpus,
            coalesce(json_extract(extra, '$.recording'), sources.id) AS recording,
            speaker, url, {speaker_in_transcript("items")}
        FROM sources LEFT JOIN items ON items.source = sources.id
        WHERE sources.id IN (SELECT value FROM json_each(?)) ORDER BY 1, 4, 5"""
    return read_frame(workspace, query, [json.dumps(list(sources))], numeric=["_speaker_in_transcript"])
