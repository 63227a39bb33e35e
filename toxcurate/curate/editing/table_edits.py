"""Editing through a table: which of its cells the curator has changed, as against time or a spreadsheet."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from toxcurate.curate.editing.changes import Change, Plan
from toxcurate.curate.editing.history import AUTHOR, EditSummary, store
from toxcurate.curate.editing.rounding import rounded_cells
from toxcurate.curate.editing.table import (
    EditRow,
    field_check,
    field_values,
    read_edit_table,
    span_value,
    write_edit_table,
)
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.progress import say
from toxcurate.schemas.records import Item
from toxcurate.tables import TABLE_SUFFIXES
from toxcurate.text.lexicon import load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import edits
from toxcurate.workspace.queries.corrections import latest_author
from toxcurate.workspace.queries.items import get_items, items_to_edit
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.source_names import find_source

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PROBLEMS_SHOWN = 20


def export_edits(
    workspace: Workspace, path: str | Path, *, source: str | None = None, flagged: bool = False
) -> int:
    """Writes the items to a new table for `apply_edits`, and returns how many."""
    path = Path(path)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise CurateError(f"Give {path} a name that ends in one of {', '.join(TABLE_SUFFIXES)}.")
    source_id = None if source is None else find_source(workspace, source)
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    with snapshot(workspace):
        items = items_to_edit(workspace, source_id, flagged=flagged)
        return write_edit_table(path, items, lexicon, edits.current_revision(workspace))


def apply_edits(
    workspace: Workspace, path: str | Path, *, yes: bool = False, dry_run: bool = False
) -> EditSummary:
    """Applies the whole table or, if any row is faulty, none of it. Items not in it are untouched."""
    rows, problems = read_edit_table(Path(path))
    with workspace.transaction():
        stored = _named_items(workspace, rows, {})
        history = _TableHistory(workspace, _unrounded(rows, stored))
        stored |= _named_items(workspace, history.rows, stored)
        changes = {}
        for row in history.rows:
            try:
                changes[row.line] = _change(workspace, row, stored)
            except ValueError as error:
                problems[row.line] = str(error)
        plan = Plan(workspace, changes, stored)
        _refuse(Path(path), problems | {line: str(error) for line, error in plan.problems.items()})
        summary, edit = store(workspace, plan, yes=yes, dry_run=dry_run)
        if edit:
            history.record(edit, plan.results)
        return replace(summary, rows=len(rows))


def _named_items(workspace: Workspace, rows: list[EditRow], known: Mapping[str, Item]) -> dict[str, Item]:
    named = dict.fromkeys(item for row in rows for item in row.items if item not in known)
    return {item.id: item for item in get_items(workspace, named)}


def _unrounded(rows: list[EditRow], stored: Mapping[str, Item]) -> list[EditRow]:
    """The rows, with the digits back that a spreadsheet took from their times."""
    cells = {}
    for row in rows:
        olds = [stored[item] for item in row.items if item in stored]
        for column in ("start", "end"):
            edges = [edge for old in olds if (edge := getattr(old, column)) is not None]
            if edges and (given := getattr(row, column)) is not None:
                cells[row.line, column] = given, edges
    if not (exact := rounded_cells(cells)):
        return rows
    say(f"{counted(len(exact), 'time was', 'times were')} only rounded, which is no edit.")
    return [
        replace(
            row, start=exact.get((row.line, "start"), row.start), end=exact.get((row.line, "end"), row.end)
        )
        for row in rows
    ]


class _TableHistory:
    """Which rows of one table have been applied before, since curators go on working in the same file.

    In `rows`, such a row stands for the item that it became. A table without check cells has no history.
    """

    def __init__(self, workspace: Workspace, rows: list[EditRow]) -> None:
        self._workspace = workspace
        self._revision = max((row.revision for row in rows if row.revision is not None), default=None)
        self._as_written = {row.line: row for row in rows}
        # An edit raises the revision, so no row of a table that has the current one was applied.
        is_new = self._revision is None or self._revision >= edits.current_revision(workspace)
        self.rows = rows if is_new else list(map(self._rebased, rows))

    def _rebased(self, row: EditRow) -> EditRow:
        if not (earlier := edits.applied_edits(self._workspace, self._key(row))):
            return row
        applied = frozenset(cell for _, text, flags in earlier for cell in (("text", text), ("flags", flags)))
        return replace(row, items=[earlier[0][0]], start=None, end=None, applied=applied)

    def record(self, edit: int, items_by_line: Mapping[int, str]) -> None:
        for line, item_id in items_by_line.items() if self._revision is not None else ():
            row = self._as_written[line]
            cells = field_check(row.text), field_check(sorted(row.flags or ()))
            edits.record_row(self._workspace, edit, self._key(row), item_id, *cells)

    def _key(self, row: EditRow) -> str:
        return digest(self._revision, row.items or row.source, span_value(row.start, row.end))


def _change(workspace: Workspace, row: EditRow, stored: Mapping[str, Item]) -> Change:
    """What the row asks for. A cell that is as it was written out asks for nothing."""
    if unknown := [item for item in row.items if item not in stored]:
        raise ValueError(f"there is no item {unknown[0]!r}; if it was cut again, export a new table")
    if not row.items:
        return Change((), row.source, row.start, row.end, row.text or None, row.flags or None)
    olds = [stored[item] for item in row.items]
    now = [field_values(old) for old in olds]

    def is_edited(field: str, value: object) -> bool:
        if value is None or any(value == values[field] for values in now):
            return False
        return (check := field_check(value)) != row.checks.get(field) and (field, check) not in row.applied

    start = end = None
    if is_edited("span", span_value(row.start, row.end)):
        start, end = (
            _moved(row.start, [old.start for old in olds]),
            _moved(row.end, [old.end for old in olds]),
        )
    text = row.text if is_edited("text", row.text) else None
    flags = row.flags if is_edited("flags", None if row.flags is None else sorted(row.flags)) else None
    if text is not None:
        is_outdated = row.checks and row.checks["text"] not in [field_check(values["text"]) for values in now]
        if is_outdated and latest_author(workspace, olds[0].id) not in (None, AUTHOR):
            raise ValueError(f"annotators have since corrected it to {olds[0].text!r}; export a new table")
        _check_encoding(text, olds[0].text)
    return Change(row.items, row.source, start, end, text, flags)


def _moved(given: float | None, edges: list[float | None]) -> float | None:
    return None if given in [edge and round(edge, 3) for edge in edges] else given


def _check_encoding(new: str, old: str) -> None:
    """Saving in a code page that lacks a script turns its letters into question marks."""
    lost = len(_NOT_ASCII.findall(old)) - len(_NOT_ASCII.findall(new))
    if ("\ufffd" in new and "\ufffd" not in old) or 0 < lost <= new.count("?") - old.count("?"):
        raise ValueError("saving has damaged its text; export again, and save as `CSV UTF-8`")


def _refuse(path: Path, problems: Mapping[int, str]) -> None:
    if problems:
        shown = [f"line {line}: {problems[line]}" for line in sorted(problems)[:_PROBLEMS_SHOWN]]
        shown += [f"and {len(problems) - len(shown):,} more"] * (len(problems) > len(shown))
        raise CurateError("\n  ".join([f"Nothing was changed. Mend {path}:", *shown]))
