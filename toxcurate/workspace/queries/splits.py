"""The splits of items and recordings: the published ones, the latest, and the lasting places of each plan."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from toxcurate.files import digest
from toxcurate.workspace.queries.exports import speaker_in_transcript
from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.queries.rows import first_value, tuples
from toxcurate.workspace.store import Workspace

ItemSplits = Iterable[tuple[str, str]]

_PUBLISHED = "published"  # the plan under which the test rows of imports are kept
_FURTHEST_FROM_TRAIN_FIRST = ("test", "trigger_test", "withheld", "validation", "train")


class SplitPlan(NamedTuple):
    """One way of splitting."""

    seed: int
    ratios: list[float]
    group_by: str


def save_published(workspace: Workspace, splits: ItemSplits) -> int:
    """Returns how many items' splits are new or changed."""
    statement = """INSERT INTO splits VALUES (?, 'published', ?)
        ON CONFLICT DO UPDATE SET split = excluded.split WHERE split != excluded.split"""
    splits = list(splits)
    query = "SELECT items.id, source FROM json_each(?) CROSS JOIN items ON items.id = value"
    with workspace.transaction() as db:
        changed = db.executemany(statement, splits).rowcount
        if changed:
            tested = tuples(db, query, [json.dumps([item for item, split in splits if split == "test"])])
            place_items(workspace, _PUBLISHED, [(item, source, "test") for item, source in tested])
    return changed


def latest_splits(workspace: Workspace) -> pd.DataFrame:
    return read_frame(workspace, "SELECT item AS id, split FROM splits WHERE origin = 'ours'")


def replace_latest(workspace: Workspace, splits: ItemSplits) -> None:
    """The rows are written through `items`, in case one was forgotten while its split was worked out."""
    with workspace.transaction() as db:
        outdated = dict(tuples(db, "SELECT item, split FROM splits WHERE origin = 'ours'"))
        new = []
        for item, split in splits:
            if outdated.get(item) == split:
                del outdated[item]
            else:
                new.append((item, split))
        db.executemany("DELETE FROM splits WHERE item = ? AND origin = 'ours'", zip(outdated))
        db.executemany("INSERT INTO splits SELECT id, 'ours', ?2 FROM items WHERE id = ?1", new)


def plans(workspace: Workspace) -> dict[str, SplitPlan]:
    """By id, the latest first."""
    rows = tuples(workspace.db, "SELECT id, settings FROM split_plans ORDER BY turn DESC, id")
    return {plan_id: SplitPlan(**json.loads(settings)) for plan_id, settings in rows}


def add_plan(workspace: Workspace, plan: SplitPlan) -> str:
    """Returns its id."""
    turn = first_value(workspace, "SELECT coalesce(max(turn), 0) + 1 FROM split_plans")
    settings = json.dumps(plan._asdict())
    plan_id = digest(turn, settings)
    workspace.db.execute("INSERT INTO split_plans VALUES (?, ?, ?)", (plan_id, settings, turn))
    return plan_id


def placements(workspace: Workspace, plan_id: str) -> tuple[pd.Series, pd.Series]:
    """By source, and by item: a split's name, or "withheld"."""
    of_sources = "SELECT source AS id, split FROM placements WHERE plan = ? AND items IS NULL"
    of_items = "SELECT value AS id, split FROM placements, json_each(items) WHERE plan = ?"
    return (
        _furthest_from_train(read_frame(workspace, of_sources, [plan_id])),
        _furthest_from_train(read_frame(workspace, of_items, [plan_id])),
    )


def _furthest_from_train(places: pd.DataFrame) -> pd.Series:
    """One split by id. A source has several where it took over the places of another."""
    if not places["id"].is_unique:
        ranks = pd.Index(_FURTHEST_FROM_TRAIN_FIRST).get_indexer(pd.Index(places["split"]))
        places = places.iloc[ranks.argsort()].drop_duplicates("id")
    return places.set_index("id")["split"]


def place_sources(workspace: Workspace, plan_id: str, splits: Iterable[tuple[str, str]]) -> None:
    """From rows of source and split. The sources that once stood in for one get its place too."""
    statement = """INSERT OR IGNORE INTO placements (source, plan, split)
        SELECT ?1, ?3, ?2 UNION ALL SELECT former, ?3, ?2 FROM former_sources WHERE source = ?1"""
    workspace.db.executemany(statement, ((source, split, plan_id) for source, split in splits))


def place_items(workspace: Workspace, plan_id: str, splits: Iterable[tuple[str, str, str]]) -> None:
    """From rows of item, source and split."""
    groups = defaultdict(list)
    for item, source, split in splits:
        groups[source, split].append(item)
    for (source, split), items in groups.items():
        listed = json.dumps(sorted(items), separators=(",", ":"))
        row = (source, plan_id, split, digest(listed), listed)
        workspace.db.execute("INSERT OR IGNORE INTO placements VALUES (?, ?, ?, ?, ?)", row)


def pass_on_placements(workspace: Workspace, source_id: str, copies: Iterable[str]) -> None:
    """Gives a source's places to its copies, which outlive it."""
    workspace.db.executemany(
        """INSERT OR IGNORE INTO placements (source, plan, split)
        SELECT ?, plan, split FROM placements WHERE source = ? AND items IS NULL""",
        [(copy, source_id) for copy in copies],
    )


def binding_sources(workspace: Workspace) -> pd.Series:
    """Those that have been in a split, or share a stretch with another."""
    query = """SELECT DISTINCT source FROM placements WHERE items IS NULL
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
