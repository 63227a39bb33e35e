"""Holds: the stretches of recordings, and the rows, that a curator's own flag keeps from everyone."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

from toxcurate.schemas.records import Item, Span
from toxcurate.workspace.queries.assignments import SENDABLE
from toxcurate.workspace.queries.rows import among, first_column, tuples
from toxcurate.workspace.store import Workspace

_COLUMNS = "id, first_hold, flag, source, item, start, end, pause_before, pause_after"
# The most of a pause, at each end of a held item, that a neighbour may share. Cutting pads items by this.
_PADDING_SECONDS = 0.2
_ROUNDING_SECONDS = 0.002


@dataclass(frozen=True, slots=True)
class Hold:
    """A row of the table `holds`, which describes the fields."""

    id: str
    first_hold: str
    flag: str
    source: str
    item: str | None
    start: float | None = None
    end: float | None = None
    pause_before: float = 0
    pause_after: float = 0


def held_stretches(workspace: Workspace, sources: Iterable[str] | None = None) -> dict[str, list[Span]]:
    """By source (None: all), the stretches that are held, in order of start. `Span.reason` is the flag.

    They may overlap each other, and need not lie in any item. A source without one has no entry.
    """
    named, parameters = among("source", sources)
    query = f"""SELECT source, start, end, flag FROM standing_holds
        WHERE {named} AND start IS NOT NULL ORDER BY source, start, end"""
    stretches = defaultdict(list)
    for source, start, end, flag in tuples(workspace.db, query, parameters):
        stretches[source].append(Span(start, end, flag))
    return dict(stretches)


def holds_on(workspace: Workspace, items: Iterable[str] | None) -> dict[str, list[Hold]]:
    """By item (None: all), the standing holds that cover it. An item without one has no entry."""
    named, parameters = among("covered.item", items)
    query = f"""SELECT covered.item, hold.* FROM covered_items AS covered
        JOIN (SELECT {_COLUMNS} FROM holds) AS hold ON hold.id = covered.hold WHERE {named} AND NOT lifted"""
    holds = defaultdict(list)
    for item, *fields in tuples(workspace.db, query, parameters):
        holds[item].append(Hold(*fields))
    return dict(holds)


def place_hold(workspace: Workspace, edit: int | None, item: Item, flag: str) -> None:
    """Holds a stored item's stretch of its recording, or only its row if it has no such place."""
    name = secrets.token_hex(8)
    hold = Hold(name, name, flag, item.source, item.id)
    if item.start is not None and item.end is not None and item.start < item.end:
        query = """SELECT max(0, min(?4, coalesce(min(start), ?2) - ?2)),
                max(0, min(?4, ?3 - coalesce(max(end), ?3)))
            FROM words WHERE source = ?1 AND end > ?2 AND start < ?3"""
        parameters = item.source, item.start, item.end, _PADDING_SECONDS
        before, after = workspace.db.execute(query, parameters).fetchone()
        hold = replace(hold, start=item.start, end=item.end, pause_before=before, pause_after=after)
    _insert(workspace, edit, hold)


def lift_holds(workspace: Workspace, edit: int, seen_on: Iterable[str], flag: str, item: Item) -> None:
    """Frees `item` of the holds with this flag that cover the items `seen_on`.

    Whatever else those holds cover stays held, unless a hold was placed on this very item.
    """
    start, end = item.start or 0, item.end or 0
    for hold in {hold for found in holds_on(workspace, seen_on).values() for hold in found}:
        if hold.flag != flag:
            continue
        if hold.item != item.id and hold.start is not None and hold.end is not None:
            if start >= hold.end or end <= hold.start:
                continue
            if start - hold.start - hold.pause_before > _ROUNDING_SECONDS:
                _continue(workspace, edit, replace(hold, item=None, end=start, pause_after=0))
            if hold.end - hold.pause_after - end > _ROUNDING_SECONDS:
                _continue(workspace, edit, replace(hold, item=None, start=end, pause_before=0))
        _lift(workspace, edit, hold.id)


def undo_holds(workspace: Workspace, edit: int) -> None:
    """Puts back the holds that the edit lifted, and lifts those that it placed."""
    query = f"""SELECT {_COLUMNS} FROM edited_holds JOIN holds ON id = hold
        WHERE edit = ? GROUP BY id HAVING count(*) = 1 AND max(lifted) = ?"""
    lifted = tuples(workspace.db, query, (edit, True)).fetchall()
    placed = tuples(workspace.db, query, (edit, False)).fetchall()
    for fields in lifted:
        restored = _continue(workspace, edit, Hold(*fields))
        # Undoing the earlier edit that placed the hold must now lift this row.
        statement = "UPDATE edited_holds SET hold = ? WHERE hold = ? AND edit < ?"
        workspace.db.execute(statement, (restored, fields[0], edit))
    for fields in placed:
        _lift(workspace, edit, fields[0])


def _continue(workspace: Workspace, edit: int, hold: Hold) -> str:
    """Stores the hold under a new id, which it returns."""
    continued = replace(hold, id=secrets.token_hex(8))
    _insert(workspace, edit, continued)
    return continued.id


def _insert(workspace: Workspace, edit: int | None, hold: Hold) -> None:
    workspace.db.execute(f"INSERT INTO holds ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(hold))
    if edit:
        workspace.db.execute("INSERT INTO edited_holds VALUES (?, ?, false)", (edit, hold.id))


def _lift(workspace: Workspace, edit: int, hold_id: str) -> None:
    statement = "INSERT INTO lifted_holds (hold, source) SELECT id, source FROM standing_holds WHERE id = ?"
    workspace.db.execute(statement, (hold_id,))
    workspace.db.execute("INSERT INTO edited_holds VALUES (?, ?, true)", (edit, hold_id))


def held_items(workspace: Workspace) -> set[str]:
    """The current items that a flag keeps from annotators and exports."""
    return set(first_column(workspace, f"SELECT id FROM items WHERE NOT superseded AND NOT {SENDABLE}"))
