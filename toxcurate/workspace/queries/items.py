"""Storing and reading items."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toxcurate.files import digest
from toxcurate.schemas.records import Item, Span
from toxcurate.workspace.queries.rows import (
    COLUMNS,
    among,
    first_column,
    first_value,
    from_row,
    insert_statement,
    to_row,
    tuples,
    update_row,
)
from toxcurate.workspace.store import Workspace

# A condition on `items`: a table or an import gave the item, so its source is not cut.
IS_PRECUT = "origin IN ('table', 'import')"
_IS_SENT = "EXISTS (SELECT 1 FROM assignments WHERE item = items.id)"
_TEXT_IS_OPEN = f"NOT superseded AND NOT {_IS_SENT}"
# A condition on `items`: no person and no import has said anything about the item.
IS_UNTOUCHED = f"""{_TEXT_IS_OPEN} AND NOT EXISTS (SELECT 1 FROM corrections WHERE item = items.id)
    AND NOT EXISTS (SELECT 1 FROM labels WHERE item = items.id)
    AND NOT EXISTS (SELECT 1 FROM imported_rows WHERE item = items.id)"""


def item_id(*identity: object) -> str:
    """The leading letter keeps spreadsheets from reading an id such as 12e345 as a number."""
    return f"i{digest(*identity)}"


def span_item_id(content_hash: str, start: float, end: float) -> str:
    """The same stretch of the same content, to the millisecond, has the same id in every workspace."""
    return item_id(content_hash, round(start * 1000), round(end * 1000))


def add_items(workspace: Workspace, items: Iterable[Item]) -> int:
    """Stores the items whose ids are new, and returns how many those were."""
    with workspace.transaction() as db:
        statement = f"{insert_statement('items', COLUMNS[Item])} ON CONFLICT (id) DO NOTHING"
        return db.executemany(statement, map(to_row, items)).rowcount


def get_items(workspace: Workspace, ids: Iterable[str]) -> list[Item]:
    """The items with these ids, in that order, with their corrected text. Unknown ids are left out."""
    rows = workspace.db.execute(
        "SELECT item.* FROM json_each(?) AS wanted JOIN corrected_items AS item ON item.id = wanted.value "
        "ORDER BY wanted.key",
        (json.dumps(list(ids)),),
    )
    return [from_row(Item, row) for row in rows]


def update_item(workspace: Workspace, item_id: str, **values: object) -> None:
    """Sets these fields of the record, such as `flags`, `video` or `audio`."""
    update_row(workspace, "items", item_id, values)


def fill_in_text(workspace: Workspace, item: Item) -> None:
    """Stores the item's text and all that follows from it, unless the item has been sent out."""
    if not first_value(workspace, f"SELECT {_IS_SENT} FROM items WHERE id = ?", item.id):
        names = ("text", "roman", "hindi_share", "mixing_index", "confidence", "sounds_like", "flags")
        update_item(workspace, item.id, **{name: getattr(item, name) for name in names})


def raw_text(workspace: Workspace, item_id: str) -> str | None:
    """The item's text without corrections, or None if there is no such item."""
    text: str | None = first_value(workspace, "SELECT text FROM items WHERE id = ?", item_id)
    return text


def current_item_ids(workspace: Workspace, source_id: str) -> list[str]:
    query = "SELECT id FROM items WHERE source = ? AND NOT superseded ORDER BY start"
    return first_column(workspace, query, source_id)


def _to_edit(source_id: str | None, *, flagged: bool) -> tuple[str, list[str]]:
    named, parameters = among("source", None if source_id is None else [source_id])
    return f"{named} AND flags != '[]'" if flagged else named, parameters


def sources_to_edit(workspace: Workspace, source_id: str | None, *, flagged: bool) -> list[str]:
    """The sources of the items that `items_to_edit` gives."""
    wanted, parameters = _to_edit(source_id, flagged=flagged)
    query = f"SELECT DISTINCT source FROM items WHERE NOT superseded AND {wanted}"
    return first_column(workspace, query, *parameters)


def items_to_edit(workspace: Workspace, source_id: str | None, *, flagged: bool) -> Iterator[Item]:
    """The current items, with their corrected text. Text that a person wrote has no confidence."""
    wanted, parameters = _to_edit(source_id, flagged=flagged)
    query = f"SELECT * FROM current_items WHERE {wanted} ORDER BY source, start, position"
    for row in workspace.db.execute(query, parameters):
        item = from_row(Item, row)
        yield item if item.text == row["raw_text"] else replace(item, confidence=None)


def is_precut(workspace: Workspace, source_id: str) -> bool:
    return bool(first_value(workspace, f"SELECT 1 FROM items WHERE source = ? AND {IS_PRECUT}", source_id))


def has_imported_items(workspace: Workspace) -> bool:
    return bool(first_value(workspace, f"SELECT 1 FROM items WHERE {IS_PRECUT} AND origin = 'import'"))


def items_awaiting_text(workspace: Workspace, source_id: str) -> list[Item]:
    """The items that lack the machine's words and have not been sent out. A correction stands over those."""
    query = f"SELECT * FROM items WHERE source = ? AND text = '' AND {_TEXT_IS_OPEN}"
    return [from_row(Item, row) for row in workspace.db.execute(query, (source_id,))]


def delete_untouched_cuts(workspace: Workspace, source_id: str) -> dict[str, tuple[str | None, str | None]]:
    """Deletes the items that cutting made and no person has worked on. Returns their clips, by id."""
    query = f"""DELETE FROM items WHERE source = ? AND origin = 'cut' AND {IS_UNTOUCHED}
        RETURNING id, video, audio"""
    return {id: (video, audio) for id, video, audio in tuples(workspace.db, query, (source_id,))}


def item_spans(workspace: Workspace, source_id: str) -> list[Span]:
    """In order of start, and with those of superseded items."""
    query = "SELECT start, end FROM items WHERE source = ? ORDER BY start"
    return [Span(*row) for row in tuples(workspace.db, query, (source_id,))]
