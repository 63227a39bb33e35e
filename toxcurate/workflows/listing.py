"""The workspace's records as plain rows, read as they are needed."""

import json
from collections.abc import Iterator
from typing import Any

from toxcurate.display import streamed
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import require_sources

Rows = Iterator[dict[str, Any]]

_JSON_COLUMNS = ("flags", "answers", "classes", "votes", "doubts", "sounds_like")


@streamed
def list_sources(workspace: Workspace, source: str | None = None) -> Rows:
    """`doubts` are the stretches whose transcript may be wrong or missing, each with its reason."""
    query = """
        SELECT id, kind, state, reason, detail, url, title, channel, channel_id, published, licence, corpus,
            language, chosen_language, recogniser,
            duration, content_hash, media, hindi_share, mixing_index, flags,
            (SELECT count(*) FROM words WHERE source = sources.id) AS words,
            (SELECT count(*) FROM items WHERE source = sources.id AND NOT superseded) AS items,
            (SELECT json_group_array(json_object('start', start, 'end', end, 'reason', spans.reason))
                FROM spans WHERE source = sources.id AND spans.reason != 'speech') AS doubts
        FROM sources WHERE {} ORDER BY rowid"""
    return _select(workspace, query, "id", source)


@streamed
def list_words(workspace: Workspace, source: str | None = None) -> Rows:
    """Every transcribed word, with its times in seconds and its confidence."""
    query = """
        SELECT source, start, end, text AS word, confidence, words.flags, sounds_like
        FROM sources CROSS JOIN words ON source = sources.id WHERE {} ORDER BY sources.rowid, position"""
    return _with_suspected(workspace, _select(workspace, query, "source", source), "word")


@streamed
def list_items(workspace: Workspace, source: str | None = None) -> Rows:
    """`text` has any accepted correction, and `raw_text` does not. A person's text has no `confidence`."""
    query = """
        SELECT item.id, source, start, end, text, video, audio, item.flags, roman, raw_text, speaker,
            item.hindi_share, item.mixing_index, iif(text = raw_text, confidence, NULL) AS confidence,
            sounds_like
        FROM sources CROSS JOIN current_items AS item ON source = sources.id
        WHERE {} ORDER BY sources.rowid, start, position"""
    return _with_suspected(workspace, _select(workspace, query, "source", source), "text")


@streamed
def list_judgments(workspace: Workspace, source: str | None = None) -> Rows:
    """Every answer ever pulled. `current` is false for one that its annotator has since changed."""
    query = """
        SELECT item, annotator, round, reason, outcome, answers, judgments.text, rationale, problem, seconds,
            coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version,
            submitted_at,
            judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id) AS current
        FROM judgments JOIN assignments ON assignments.id = assignment JOIN items ON items.id = item
        WHERE {} ORDER BY judgments.id"""
    unanswered = dict.fromkeys(workspace.recipe.task_names)
    for row in _select(workspace, query, "source", source):
        answers = unanswered | row.pop("answers")
        yield (
            {"item": row["item"], "annotator": row["annotator"]}
            | row
            | answers
            | {"current": row["current"] == 1}
        )


@streamed
def list_labels(workspace: Workspace, source: str | None = None) -> Rows:
    """`split` is the latest export's (None if it left the item out), or else the published one."""
    query = """
        SELECT labels.item, classes, method, votes, published.split AS published_split,
            iif(
                EXISTS (SELECT 1 FROM splits WHERE origin = 'ours')
                    AND labels.item IN (SELECT item FROM placements),
                ours.split, published.split
            ) AS split
        FROM labels JOIN items ON items.id = labels.item AND NOT superseded
        LEFT JOIN splits AS ours ON ours.item = labels.item AND ours.origin = 'ours'
        LEFT JOIN splits AS published ON published.item = labels.item AND published.origin = 'published'
        WHERE {} ORDER BY items.rowid"""
    for row in _select(workspace, query, "source", source):
        yield {"item": row["item"], "split": row["split"]} | row.pop("classes") | row


def _with_suspected(workspace: Workspace, rows: Rows, text_column: str) -> Rows:
    """Worked out on reading, so that a change to the lexicon applies at once."""
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    for row in rows:
        row["suspected"] = lexicon.suspected(row[text_column], row.pop("sounds_like"))
        yield row


def _select(workspace: Workspace, query: str, source_column: str, source: str | None) -> Rows:
    if source is None:
        cursor = workspace.db.execute(query.format("true"))
    else:
        require_sources(workspace, [source])
        cursor = workspace.db.execute(query.format(f"{source_column} = ?"), (source,))
    names = [column[0] for column in cursor.description]
    encoded = [name for name in names if name in _JSON_COLUMNS]
    for values in cursor:
        row = dict(zip(names, values, strict=True))
        for name in encoded:
            row[name] = json.loads(row[name])
        yield row
