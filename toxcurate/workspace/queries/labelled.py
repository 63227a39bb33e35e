"""The joins that splits, audits and exports read: labelled items, and their sources."""

import pandas as pd

from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.store import Workspace


def labelled_items(workspace: Workspace) -> pd.DataFrame:
    """Current items with their labels. The underscores keep columns apart from any task's name."""
    query = """
        SELECT id, source, speaker, start, end, text, roman, video, audio, flags, classes,
            iif(extra = '{}', NULL, json_extract(extra, '$.name')) AS name,
            iif(extra = '{}', NULL, json_extract(extra, '$.video_id')) AS given_video_id,
            split AS published_split, votes AS _votes, method AS _method, hindi_share AS _hindi_share,
            iif(text = raw_text, confidence, NULL) AS _confidence, text != raw_text AS _corrected
        FROM current_items
        JOIN labels ON labels.item = id
        LEFT JOIN splits ON splits.item = id AND splits.origin = 'published'"""
    return read_frame(workspace, query, numeric=("start", "end", "_hindi_share", "_confidence", "_corrected"))


def unlabelled_counts(workspace: Workspace) -> dict[str, int]:
    """Current items without a label: `unresolved` if anyone has answered, else `unlabelled`."""
    query = """
        SELECT iif(EXISTS (SELECT 1 FROM latest_judgments WHERE item = items.id), 'unresolved', 'unlabelled'),
            count(*)
        FROM items WHERE NOT superseded AND id NOT IN (SELECT item FROM labels) GROUP BY 1"""
    return dict(workspace.db.execute(query).fetchall())


def source_details(workspace: Workspace) -> pd.DataFrame:
    query = """SELECT id AS source, url, title, channel, channel_id, published, corpus, licence, language,
        fingerprint FROM sources ORDER BY id"""
    return read_frame(workspace, query)
