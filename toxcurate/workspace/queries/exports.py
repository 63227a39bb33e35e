"""The items and sources that an export is made from, as frames."""

import pandas as pd

from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.queries.rows import first_column
from toxcurate.workspace.store import Workspace


def speaker_in_transcript(items: str) -> str:
    """A column: whether an item's speaker came from subtitles or a recogniser, and not from a corpus."""
    return f"""iif(speaker IS NULL, false, EXISTS (
        SELECT 1 FROM words WHERE words.source = {items}.source AND words.speaker = {items}.speaker
    )) AS _speaker_in_transcript"""


def labelled_items(workspace: Workspace) -> pd.DataFrame:
    """Current items with their labels. The underscores keep columns apart from any task's name."""
    query = f"""
        SELECT id, source, speaker, start, end, text, roman, video, audio, flags, classes,
            iif(extra = '{{}}', NULL, json_extract(extra, '$.name')) AS name,
            iif(extra = '{{}}', NULL, json_extract(extra, '$.video_id')) AS given_video_id,
            iif(extra = '{{}}', NULL, json_extract(extra, '$.recording')) AS recording,
            iif(extra = '{{}}', NULL, json_extract(extra, '$.published_id')) AS published_id,
            iif(extra = '{{}}', NULL, json_extract(extra, '$.kept')) AS _kept,
            split AS published_split, hindi_share AS _hindi_share,
            votes AS _votes, method AS _method, methods AS _methods,
            iif(text = raw_text, confidence, NULL) AS _confidence, nullif(raw_text, text) AS _former_text,
            current_items.origin IN ('cut', 'edit') OR confidence IS NOT NULL AS _transcribed,
            {speaker_in_transcript("current_items")}
        FROM current_items
        JOIN labels ON labels.item = id
        LEFT JOIN splits ON splits.item = id AND splits.origin = 'published'"""
    numeric = ("start", "end", "_hindi_share", "_confidence", "_transcribed", "_speaker_in_transcript")
    return read_frame(workspace, query, numeric=numeric)


def unlabelled_items(workspace: Workspace) -> pd.DataFrame:
    """Current items without a label. `reason` is `unresolved` if anyone has answered, else `unlabelled`."""
    query = """
        SELECT id, flags,
            iif(EXISTS (SELECT 1 FROM latest_judgments WHERE item = items.id), 'unresolved', 'unlabelled')
                AS reason
        FROM items WHERE NOT superseded AND id NOT IN (SELECT item FROM labels)"""
    return read_frame(workspace, query)


def source_details(workspace: Workspace) -> pd.DataFrame:
    query = """SELECT id AS source, url, title, channel, channel_id, published, corpus, licence, language,
            recogniser
        FROM sources ORDER BY id"""
    return read_frame(workspace, query)


def items_with_media(workspace: Workspace) -> set[str]:
    """Those whose source is here to cut clips from."""
    query = "SELECT id FROM items WHERE source IN (SELECT id FROM sources WHERE media IS NOT NULL)"
    return set(first_column(workspace, query))


def stored_clips(workspace: Workspace) -> pd.DataFrame:
    """`video` and `audio` by item, for the items that have either."""
    query = "SELECT id, video, audio FROM items WHERE coalesce(video, audio) IS NOT NULL"
    return read_frame(workspace, query).set_index("id")
