"""The labelled items that are split, and their splits: published, latest, and each plan's for good.

A plan is one way of splitting (a seed, the ratios and the grouping) as JSON. Rows are written through
`items`, in case one was forgotten while its split was worked out.
"""

from collections.abc import Iterable

import pandas as pd

from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.store import Workspace

ItemSplits = Iterable[tuple[str, str]]


def labelled_items(workspace: Workspace) -> pd.DataFrame:
    """Current items with their labels. The underscores keep columns apart from any task's name."""
    query = """
        SELECT id, source, speaker, start, end, text, roman, video, audio, flags, classes,
            iif(extra = '{}', NULL, json_extract(extra, '$.name')) AS name,
            iif(extra = '{}', NULL, json_extract(extra, '$.video_id')) AS given_video_id,
            split AS published_split, votes AS _votes, method AS _method, hindi_share AS _hindi_share,
            iif(text = raw_text, confidence, NULL) AS _confidence, text != raw_text AS _corrected,
            nullif(raw_text, text) AS _former_text
        FROM current_items
        JOIN labels ON labels.item = id
        LEFT JOIN splits ON splits.item = id AND splits.origin = 'published'"""
    return read_frame(workspace, query, numeric=("start", "end", "_hindi_share", "_confidence", "_corrected"))


def unlabelled_items(workspace: Workspace) -> pd.DataFrame:
    """Current items without a label. `reason` is `unresolved` if anyone has answered, else `unlabelled`."""
    query = """
        SELECT id, flags,
            iif(EXISTS (SELECT 1 FROM latest_judgments WHERE item = items.id), 'unresolved', 'unlabelled')
                AS reason
        FROM items WHERE NOT superseded AND id NOT IN (SELECT item FROM labels)"""
    return read_frame(workspace, query)


def source_details(workspace: Workspace) -> pd.DataFrame:
    query = """SELECT id AS source, url, title, channel, channel_id, published, corpus, licence, language
        FROM sources ORDER BY id"""
    return read_frame(workspace, query)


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


def plans(workspace: Workspace) -> list[str]:
    return [plan for (plan,) in workspace.db.execute("SELECT settings FROM split_plans")]


def placements(workspace: Workspace, plan: str) -> pd.Series:
    """By item: a split's name, or "withheld"."""
    query = "SELECT item, split FROM placements WHERE plan = (SELECT id FROM split_plans WHERE settings = ?)"
    return read_frame(workspace, query, [plan]).set_index("item")["split"]


def add_placements(workspace: Workspace, plan: str, splits: ItemSplits) -> None:
    with workspace.transaction() as db:
        db.execute("INSERT OR IGNORE INTO split_plans (settings) VALUES (?)", [plan])
        (number,) = db.execute("SELECT id FROM split_plans WHERE settings = ?", [plan]).fetchone()
        db.executemany(f"INSERT INTO placements SELECT id, {number:d}, ?2 FROM items WHERE id = ?1", splits)
