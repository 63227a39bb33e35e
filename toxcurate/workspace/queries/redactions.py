"""The curator's redactions and lifts, and the texts in which contacts are looked for.

These are read by *passage*, which is the text that can run on from one item to the next. A passage is all
that is said in a recording, and is named by its source. A comment is a passage of its own, named by its id.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.rows import among, first_column, tuples
from toxcurate.workspace.store import Workspace

Phrase = tuple[int, str]  # a number of tokens, and a short digest of them


class Redaction(NamedTuple):
    """Words that must not leave the workspace, and the stretch of sound in which they are said."""

    id: str
    source: str
    item: str  # the one in whose text the words were found; "" if they were found in the source's words
    start: float | None
    end: float | None
    measured: bool  # the stretch is known to hold the words, and little else
    phrases: tuple[Phrase, ...]  # the words, in each wording that was known
    contact: str | None = None  # the mask of a contact that the rule found; None for a curator's redaction


class ItemTexts(NamedTuple):
    id: str
    source: str
    start: float | None
    end: float | None
    superseded: bool
    text: str
    raw_text: str
    typed: list[str]  # every correction that it has had, and any that waits for a second person

    @property
    def wordings(self) -> list[str]:
        """Each of its texts once, starting with the present one."""
        return list(dict.fromkeys([self.text, self.raw_text, *self.typed]))


def passage_of(workspace: Workspace, item: Item) -> str:
    return item.id if workspace.recipe.unit == "comment" else item.source


def _passage(workspace: Workspace) -> str:
    return "items.id" if workspace.recipe.unit == "comment" else "items.source"


def _of_passages(workspace: Workspace, item_ids: Iterable[str] | None) -> tuple[str, list[str]]:
    """A subquery for the passages of these items, or of the labelled ones, and its parameters."""
    wanted, parameters = (
        ("id IN (SELECT item FROM labels)", []) if item_ids is None else among("id", item_ids)
    )
    return f"(SELECT {_passage(workspace)} FROM items WHERE {wanted})", parameters


def passage_texts(workspace: Workspace, item_ids: Iterable[str] | None) -> Iterator[tuple[str, str]]:
    """Every wording of the passages of these items, each with its passage. None means the labelled items."""
    passage, (wanted, parameters) = _passage(workspace), _of_passages(workspace, item_ids)
    if workspace.recipe.unit == "comment":
        queries = [f"SELECT id, text FROM items WHERE id IN {wanted}"]
    else:
        queries = [
            f"SELECT source, group_concat(text, ' ') FROM words WHERE source IN {wanted} GROUP BY source",
            f"""SELECT source, group_concat(text, ' ') FROM (
                SELECT source, text FROM current_items WHERE source IN {wanted} ORDER BY source, start
            ) GROUP BY source""",
            f"""SELECT source, text FROM items
            WHERE source IN {wanted} AND (superseded OR id IN (SELECT item FROM corrections))""",
        ]
    typed = f"""SELECT {passage}, typed.text
        FROM (SELECT item, text FROM corrections UNION ALL SELECT item, text FROM waiting_transcripts)
        AS typed CROSS JOIN items ON id = item WHERE {passage} IN {wanted}"""
    for query in (*queries, typed):
        yield from tuples(workspace.db, query, parameters)


def passages_of(workspace: Workspace, item_ids: Iterable[str] | None) -> set[str]:
    """None means the labelled items."""
    wanted, parameters = _of_passages(workspace, item_ids)
    return set(first_column(workspace, f"SELECT * FROM {wanted}", *parameters))


def current_item_ids(workspace: Workspace) -> list[str]:
    return first_column(workspace, "SELECT id FROM items WHERE NOT superseded ORDER BY source, start")


def passage_items(workspace: Workspace, passage: str) -> list[ItemTexts]:
    """In order of time, and with those that an edit has replaced."""
    query = f"""SELECT id, source, start, end, superseded, text, raw_text,
            (SELECT json_group_array(text) FROM (
                SELECT text FROM corrections WHERE item = items.id
                UNION ALL SELECT text FROM waiting_transcripts WHERE item = items.id
            ))
        FROM corrected_items AS items WHERE {_passage(workspace)} = ? ORDER BY start, position"""
    rows = tuples(workspace.db, query, (passage,))
    return [ItemTexts._make((*row, json.loads(typed))) for *row, typed in rows]


def _stored_passage(workspace: Workspace, table: str) -> str:
    """An imported row can move to another source, and what was stored about it follows it there."""
    if workspace.recipe.unit == "comment":
        return "item"
    return f"coalesce((SELECT source FROM items WHERE items.id = {table}.item), source)"


def stored_redactions(workspace: Workspace) -> dict[str, list[Redaction]]:
    """The curator's, and the contacts that corrections showed, by passage. Some may be lifted."""
    query = f"""SELECT {_stored_passage(workspace, "redactions")},
            id, source, item, start, end, measured, phrases, contact
        FROM redactions ORDER BY created_at, id"""
    found = defaultdict(list)
    for passage, *row, measured, phrases, contact in tuples(workspace.db, query):
        wordings = tuple(map(tuple, json.loads(phrases)))
        found[passage].append(Redaction._make((*row, bool(measured), wordings, contact)))
    return dict(found)


def stored_lifts(workspace: Workspace) -> dict[str, set[str]]:
    """The ids of the lifted redactions, by passage."""
    query = f"SELECT {_stored_passage(workspace, 'lifted_redactions')}, redaction FROM lifted_redactions"
    found = defaultdict(set)
    for passage, redaction in tuples(workspace.db, query):
        found[passage].add(redaction)
    return dict(found)


def add_redactions(workspace: Workspace, redactions: Iterable[Redaction]) -> None:
    """One that is stored already is left as it is."""
    with workspace.transaction() as db:
        db.executemany(
            "INSERT INTO redactions (id, source, item, start, end, measured, phrases, contact) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            ((*fields, json.dumps(phrases), contact) for *fields, phrases, contact in redactions),
        )


def lift_redactions(workspace: Workspace, source_id: str, item_id: str, ids: Iterable[str]) -> None:
    with workspace.transaction() as db:
        db.executemany(
            "INSERT INTO lifted_redactions (redaction, source, item) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            ((id, source_id, item_id) for id in ids),
        )
