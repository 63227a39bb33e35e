"""The labelled items of a workspace, as the one frame that splits, audits and exports are made from."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from toxcurate.curate.media.copies import find_copies
from toxcurate.curate.scraping.identity import youtube_id
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.masking import mask_personal
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rows import snapshot, tuples

COLUMNS = (
    *("id", "source", "recording", "url", "video_id", "channel", "speaker", "corpus", "name", "licence"),
    *("language", "start", "end", "text", "roman", "video", "audio", "flags", "published_split"),
    *("_confidence", "_corrected"),  # no task's name starts with an underscore
)
# The source of a comment whose video is unknown is its whole table.
TABLE_SOURCE = re.compile("table-[0-9a-f]{16}")
_ROWS_AT_A_TIME = 50_000

_ITEMS = """
SELECT id, source, speaker, start, end, text, roman, video, audio, flags, classes,
    iif(extra = '{}', NULL, json_extract(extra, '$.name')) AS name,
    iif(extra = '{}', NULL, json_extract(extra, '$.video_id')) AS given_video_id,
    split AS published_split,
    iif(text = raw_text, confidence, NULL) AS _confidence, text != raw_text AS _corrected
FROM current_items
JOIN labels ON labels.item = id
LEFT JOIN splits ON splits.item = id AND splits.origin = 'published'
"""
_SOURCES = """
SELECT id AS source, url, coalesce(channel_id, channel) AS channel, corpus, licence, language FROM sources
"""
_UNLABELLED = """
SELECT iif(EXISTS (SELECT 1 FROM latest_judgments WHERE item = items.id), 'unresolved', 'unlabelled'),
    count(*)
FROM items WHERE NOT superseded AND id NOT IN (SELECT item FROM labels) GROUP BY 1
"""


@dataclass(frozen=True)
class LabelledRows:
    """`frame` has `COLUMNS`, then a column per task and feature. `left_out` counts other items, by reason."""

    frame: pd.DataFrame
    left_out: dict[str, int]
    copies: list[tuple[str, str]] = field(default_factory=list)  # sources that hold the same material


def labelled_rows(workspace: Workspace, *, masked: bool = True) -> LabelledRows:
    """A row per current item that has a label, in the order of their ids.

    With `masked`, the text is as an export holds it. `recording` is what a row is grouped by: its video,
    or the video or call that a corpus's file was cut from. A comment whose video is unknown has none.
    """
    recipe, db = workspace.recipe, workspace.db
    with snapshot(workspace):
        frame = read_frame(db, _ITEMS, numeric=("start", "end", "_confidence", "_corrected"))
        sources = read_frame(db, _SOURCES)
        left_out: dict[str, int] = dict(db.execute(_UNLABELLED).fetchall())
        copies = _copies(db)

    sources["video_id"] = sources["url"].map(youtube_id, na_action="ignore").astype("str")
    frame = frame.merge(sources, on="source", how="left")
    frame["video_id"] = frame["video_id"].fillna(frame["given_video_id"])
    if recipe.unit == "comment":
        frame["recording"] = frame["source"].mask(frame["source"].str.startswith("table-"))
    else:
        frame["recording"] = frame["source"]
        # The speaker of a corpus's whole file is stored as its source's channel.
        frame["speaker"] = frame["speaker"].fillna(frame["channel"].where(frame["url"].isna()))

    codes, distinct = pd.factorize(frame["classes"])
    answers = pd.DataFrame([_answers(recipe, stored) for stored in distinct], dtype="str")
    answers = answers.reindex(columns=list(recipe.allowed_answers)).astype("str")
    frame = pd.concat([frame[list(COLUMNS)], answers.take(codes).reset_index(drop=True)], axis=1)
    fits = frame[recipe.task_names[0]].notna()
    if not fits.all():
        left_out["labelled for other tasks or classes than the recipe has now"] = int((~fits).sum())
    frame = frame[fits].sort_values("id", ignore_index=True)

    mask = recipe.export.mask_personal
    if masked and (recipe.unit == "comment" if mask is None else mask):
        same = frame["roman"] == frame["text"]
        frame["text"] = _masked(frame["text"])
        frame["roman"] = _masked(frame["roman"].mask(same, "")).mask(same, frame["text"])
    return LabelledRows(frame, left_out, copies)


def read_frame(
    db: sqlite3.Connection, query: str, parameters: Sequence[object] = (), *, numeric: Sequence[str] = ()
) -> pd.DataFrame:
    """A query's result as text columns, without ever holding all of it as Python objects."""
    cursor = tuples(db, query, parameters)
    types = {column[0]: "float64" if column[0] in numeric else "str" for column in cursor.description}
    parts = [pd.DataFrame(columns=list(types)).astype(types)]
    while rows := cursor.fetchmany(_ROWS_AT_A_TIME):
        parts.append(pd.DataFrame(rows, columns=list(types), dtype=object).astype(types))
    return pd.concat(parts, ignore_index=True)


def _answers(recipe: Recipe, stored: str) -> dict[str, str]:
    """Nothing, if the recipe was changed so that the label no longer fits it."""
    allowed = recipe.allowed_answers
    given = {name: value for name, value in json.loads(stored).items() if name in allowed}
    for task in recipe.tasks:
        if task.name in given:  # a class that was renamed is known by its alias
            given[task.name] = task.spellings().get(spelling_key(str(given[task.name])), "")
    try:
        complete = recipe.complete(given)
    except InvalidAnswers:
        return {}
    # A feature that nobody was asked about stays unknown.
    return {name: value for name, value in complete.items() if name in given or name in recipe.task_names}


def _masked(texts: pd.Series) -> pd.Series:
    return pd.Series([text and mask_personal(text) for text in texts.tolist()], texts.index, dtype="str")


def _copies(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The pairs of sources whose fingerprints match."""
    sources = db.execute(
        "SELECT id, fingerprint FROM sources WHERE fingerprint IS NOT NULL ORDER BY id"
    ).fetchall()
    pairs = find_copies([fingerprint for _, fingerprint in sources]) if sources else []
    return [(sources[one][0], sources[other][0]) for one, other in pairs]
