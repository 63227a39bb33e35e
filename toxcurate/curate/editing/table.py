"""Editing through a table: writing it so that it survives a spreadsheet, and applying what was changed in it.

Each row's check cell says what the row showed when it was written out. That tells the curator's changes from
the workspace's, and is the basis that a change names. Once a file's row has been applied, what it then
said and left behind takes the place of its check cell, so that the curator can go on working in that file.
An older copy may be saved under the same name, though. So a file lifts only the holds that it was written
out with, and never takes a text back to what it was then.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap

from toxcurate.curate.editing.changes import (
    MARK_LENGTH,
    Basis,
    Change,
    Draft,
    OutdatedChange,
    flags_mark,
    hold_mark,
    mark,
    parse_flags,
    text_mark,
)
from toxcurate.curate.editing.history import EditSummary, store
from toxcurate.curate.editing.rounding import rounded_cells
from toxcurate.curate.editing.span_text import tidy
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.progress import say
from toxcurate.schemas.records import Item
from toxcurate.tables import TABLE_SUFFIXES, Role, Row, parse_seconds, read_table, write_table_to_edit
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import corrections, edits
from toxcurate.workspace.queries.edits import AppliedRow
from toxcurate.workspace.queries.holds import Hold, holds_on
from toxcurate.workspace.queries.items import get_items, items_to_edit, sources_to_edit
from toxcurate.workspace.queries.outputs import writing_output
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.source_names import find_source

COLUMNS = ("item", "source", "start", "end", "text", "flags", "check")
_READ_ONLY = ("confidence", "suspected")

_BETWEEN_IDS = re.compile(r"[\s,;+]+")
_MARK = f"[0-9a-f]{{{MARK_LENGTH}}}"
_CHECK = re.compile(rf"c({_MARK})({_MARK})({_MARK})(\d{{0,12}})(?:k(\d{{1,12}}))?(?:h((?:{_MARK})+))?")
_UNTYPED = (".csv", ".tsv")
# In those, spreadsheets rewrite what looks like a number, a date or a truth value: 007, 1/2, May 5, true.
_REWRITABLE = re.compile(r"'*(?:true|false|(?=.*\d)\S+(?: \S+){0,2})", re.IGNORECASE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PROBLEMS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Check:
    """A check cell: marks of the row's cells and holds, and how far the workspace had come."""

    span: str
    text: str
    flags: str
    revision: int  # grows with every table that is applied
    newest_correction: int
    holds: Sequence[str]

    def __str__(self) -> str:
        holds = f"h{''.join(self.holds)}" if self.holds else ""
        return f"c{self.span}{self.text}{self.flags}{self.revision}k{self.newest_correction}{holds}"


@dataclass(frozen=True, slots=True)
class EditRow:
    """A row as the curator left it. None stands for a column that the table lacks, or an empty time."""

    line: int
    items: list[str]  # several to merge them, none to add an item
    source: str
    start: float | None
    end: float | None
    text: str | None
    flags: tuple[str, ...] | None
    check: Check | None

    @property
    def key(self) -> str:
        """Stays the same while the curator changes the row. The rows that split an item share theirs."""
        return digest(str(self.check), self.items or [self.source, self.start, self.end])


def export_edits(
    workspace: Workspace, path: str | Path, *, source: str | None = None, flagged: bool = False
) -> int:
    """Writes the items to a new table for `apply_edits`, and returns how many."""
    path = Path(path)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise CurateError(f"Give {path} a name that ends in one of {', '.join(TABLE_SUFFIXES)}.")
    source_id = None if source is None else find_source(workspace, source)
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    sources = sources_to_edit(workspace, source_id, flagged=flagged)
    with writing_output(workspace, "table", path, sources), snapshot(workspace):
        items = items_to_edit(workspace, source_id, flagged=flagged)
        progress = edits.current_revision(workspace), corrections.newest_correction(workspace)
        return write_edit_table(path, items, lexicon, progress, holds_on(workspace, None))


def write_edit_table(
    path: Path,
    items: Iterable[Item],
    lexicon: Lexicon,
    progress: tuple[int, int] = (0, 0),
    holds: Mapping[str, list[Hold]] | None = None,
) -> int:
    """`progress` is the workspace's revision and its newest correction. Returns the number of rows."""
    written, is_plain_text = 0, path.suffix.lower() in _UNTYPED

    def row(item: Item) -> list[object]:
        nonlocal written
        written += 1
        held = sorted({hold_mark(hold) for hold in (holds or {}).get(item.id, ())})
        marks = _span_mark(item.start, item.end), text_mark(item.text), flags_mark(item.flags)
        text = tidy(item.text)
        text = f"'{text}" if is_plain_text and _REWRITABLE.fullmatch(text) else text
        suspected = " ".join(lexicon.suspected(item.text, item.sounds_like))
        editable = [item.id, item.source, item.start, item.end, text, " ".join(item.flags)]
        return [*editable, str(Check(*marks, *progress, held)), item.confidence, suspected]

    write_table_to_edit(path, (*COLUMNS, *_READ_ONLY), map(row, items))
    return written


def _span_mark(start: float | None, end: float | None) -> str:
    return mark([None if edge is None else round(edge * 1000) for edge in (start, end)])


def read_edit_table(path: Path) -> tuple[list[EditRow], dict[int, ValueError]]:
    """The rows that can be read, and by line what is wrong with the others."""
    other_headings = {"item": ["id"], "text": ["transcript"]}
    roles = [Role(name, declared=[name, *other_headings.get(name, ())]) for name in COLUMNS]
    table = read_table(path, roles, ["item", ("text", "flags", "start", "end")])
    rows, problems = [], {}
    for row in table.rows:
        try:
            rows.append(_parse(row, is_plain_text=bool(table.separator)))
        except ValueError as error:
            problems[row.line] = error
    return rows, problems


def _parse(row: Row, *, is_plain_text: bool) -> EditRow:
    cells = row.cells
    if row.overflow:
        raise ValueError("it has more cells than the header; put text with a separator in double quotes")
    check = _parse_check(cells["check"]) if cells.get("check") else None
    text = cells.get("text")
    if is_plain_text and text and text[0] == "'" and _REWRITABLE.fullmatch(text[1:]):
        text = text[1:]
    return EditRow(
        line=row.line,
        items=list(dict.fromkeys(filter(None, _BETWEEN_IDS.split(cells["item"].lower())))),
        source=cells.get("source", ""),
        start=round(parse_seconds(cells["start"]), 3) if cells.get("start") else None,
        end=round(parse_seconds(cells["end"]), 3) if cells.get("end") else None,
        text=None if text is None else tidy(text),
        flags=parse_flags(cells["flags"]) if "flags" in cells else None,
        check=check,
    )


def _parse_check(cell: str) -> Check:
    if not (match := _CHECK.fullmatch(cell.lower())):
        raise ValueError("its check cell has changed; put it back, and quote any text that holds a separator")
    span, text, flags, revision, correction, holds = match.groups("")
    held = wrap(holds, MARK_LENGTH) if holds else ()
    return Check(span, text, flags, int(revision or 0), int(correction or 0), held)


def apply_edits(
    workspace: Workspace, path: str | Path, *, yes: bool = False, dry_run: bool = False
) -> EditSummary:
    """Applies the whole table or, if any row is faulty, none of it. Items not in it are untouched."""
    path = Path(path)
    rows, problems = read_edit_table(path)
    with workspace.transaction():
        table = _WorkingTable(workspace, path, rows)
        changes = {}
        for row in table.rows:
            try:
                changes[row.line] = table.change(row)
            except ValueError as error:
                problems[row.line] = error
        draft = Draft(workspace, changes, table.stored)
        _refuse(path, problems | draft.problems)
        summary, edit = store(workspace, draft, yes=yes, dry_run=dry_run)
        if edit:
            table.record(edit, draft, changes)
        return replace(summary, rows=len(rows))


class _WorkingTable:
    """The rows of one file, beside the items that they name and what the same file has applied before."""

    def __init__(self, workspace: Workspace, path: Path, rows: list[EditRow]) -> None:
        self._workspace = workspace
        revision = max((row.check.revision for row in rows if row.check), default=None)
        # A table without check cells may be another each time, so a cell is never taken for an old one.
        self._is_exported = revision is not None
        self._file = digest(str(path.resolve()), revision)
        applied = edits.applied_rows(workspace, self._file)
        self._applied: dict[str, list[AppliedRow]] = defaultdict(list)
        for earlier in applied:
            self._applied[earlier.key].append(earlier)
        self._superseded = edits.superseded_ids(workspace)
        self._texts_seen = {earlier.item: earlier.seen_texts for earlier in applied}
        named = {item for row in rows for item in row.items}.union(self._texts_seen)
        self.stored = {item.id: item for item in get_items(workspace, named)}
        self._follow_added_rows(rows)
        self.rows = self._unrounded(rows)

    def change(self, row: EditRow) -> Change:
        """What the row asks for. A cell that is as it was written out, or last applied, asks for nothing."""
        if unknown := [item for item in row.items if item not in self.stored]:
            raise ValueError(f"there is no item {unknown[0]!r}; if it was cut again, export a new table")
        earlier = self._earlier(row)
        if not (row.items or earlier):
            return Change((), row.source, row.start, row.end, row.text or None, row.flags or None)
        items = [earlier.item] if earlier else row.items
        olds = [self.stored[item] for item in items]
        start, end = (
            _moved(row.start, [old.start for old in olds]),
            _moved(row.end, [old.end for old in olds]),
        )
        if earlier:
            start, end = _moved(start, [earlier.start]), _moved(end, [earlier.end])
        elif row.check and (start, end) != (None, None) and _span_mark(row.start, row.end) == row.check.span:
            start = end = None
        before = (earlier if self._is_exported else None) or row.check
        text, flags = row.text, row.flags
        if any(text == tidy(old.text) for old in olds) or (before and mark(text) == before.text):
            text = None
        if flags is not None and (
            any(set(flags) == set(old.flags) for old in olds)
            or (before and flags_mark(flags) == before.flags)
        ):
            flags = None
        if text is not None:
            _check_encoding(text, olds[0].text)
        return Change(items, row.source, start, end, text, flags, self._basis(row, earlier))

    def record(self, edit: int, draft: Draft, changes: Mapping[int, Change]) -> None:
        """Notes the rows that the edit applied, and with them any other row of an item that they split."""
        results = {item.id: item for item in get_items(self._workspace, draft.results.values())}
        applied = {tuple(row.items) for row in self.rows if row.line in draft.results}
        for row in self.rows:
            if tuple(row.items) not in applied:
                continue
            change = changes[row.line]
            if not (row.line in draft.results or change.items):
                continue
            basis, item_id = change.basis, draft.results.get(row.line) or change.items[0]
            # The row knows its outcome wherever it knew what that was made from.
            if row.line in draft.results:
                olds = [self.stored[item] for item in change.items]
                if change.text is not None or all(text_mark(old.text) in basis.texts for old in olds):
                    basis = replace(basis, texts=frozenset([text_mark(results[item_id].text)]))
                if change.flags is not None or all(flags_mark(old.flags) == basis.flags for old in olds[:1]):
                    basis = replace(basis, flags=flags_mark(results[item_id].flags))
            cells = row.start, row.end, mark(row.text), flags_mark(row.flags or ())
            seen = sorted(basis.texts), basis.flags
            edits.record_row(self._workspace, edit, self._file, AppliedRow(row.key, item_id, *cells, *seen))

    def _follow_added_rows(self, rows: list[EditRow]) -> None:
        """An added row has no id, and its key changes with its times. Its text and its place tell it."""
        added = [row for row in rows if not row.items and not self._same_key(row)]
        if not (added and self._is_exported):
            return
        gone = self._applied.keys() - {row.key for row in rows}
        unclaimed = [one for key in gone for one in self._applied[key] if one.item not in self._superseded]
        for row in added:
            for earlier in unclaimed:
                overlaps = (row.start or 0) < (earlier.end or 0) and (earlier.start or 0) < (row.end or 0)
                is_in_source = self.stored[earlier.item].source == row.source
                if overlaps and is_in_source and earlier.text == mark(row.text):
                    self._applied[row.key].append(earlier)
                    unclaimed.remove(earlier)
                    break

    def _same_key(self, row: EditRow) -> Sequence[AppliedRow]:
        return self._applied.get(row.key, ()) if self._applied else ()  # a key takes time to work out

    def _earlier(self, row: EditRow) -> AppliedRow | None:
        """The row as it was last applied. Of the rows that split an item, it is the one nearest in time."""

        def distance(earlier: AppliedRow) -> float:
            return math.dist((row.start or 0, row.end or 0), (earlier.start or 0, earlier.end or 0))

        # A table without check cells that names a current item means that item, whatever it once became.
        means_named = not self._is_exported and row.items and self._superseded.isdisjoint(row.items)
        candidates = [
            earlier for earlier in self._same_key(row) if not means_named or [earlier.item] == row.items
        ]
        return min(candidates, key=distance, default=None)

    def _basis(self, row: EditRow, earlier: AppliedRow | None) -> Basis:
        if earlier:
            is_taken_back = row.check is not None and row.check.text == mark(row.text) != earlier.text
            texts = {mark(row.text)} if is_taken_back else set(earlier.seen_texts)
            flags = earlier.seen_flags if self._is_exported else None
            return Basis(frozenset(texts), flags, frozenset(row.check.holds if row.check else ()))
        if row.check is None:
            return Basis()
        texts = {row.check.text}
        # The check cell is that of one item. The table showed the others too, unless they changed later.
        for item in row.items if len(row.items) > 1 else ():
            texts.update(self._texts_seen.get(item, ()))
            if corrections.newest_correction(self._workspace, item) <= row.check.newest_correction:
                texts.add(text_mark(self.stored[item].text))
        return Basis(frozenset(texts), row.check.flags, frozenset(row.check.holds))

    def _unrounded(self, rows: list[EditRow]) -> list[EditRow]:
        """The rows, with the digits back that a spreadsheet took from their times."""
        cells = {}
        for row in rows:
            known = [*(self.stored[item] for item in row.items if item in self.stored), *self._same_key(row)]
            for column in ("start", "end"):
                edges = [edge for span in known if (edge := getattr(span, column)) is not None]
                if edges and (given := getattr(row, column)) is not None:
                    cells[row.line, column] = given, edges
        if not (exact := rounded_cells(cells)):
            return rows
        say(f"{counted(len(exact), 'time was', 'times were')} only rounded, which is no edit.")
        return [
            replace(
                row,
                start=exact.get((row.line, "start"), row.start),
                end=exact.get((row.line, "end"), row.end),
            )
            for row in rows
        ]


def _moved(given: float | None, edges: list[float | None]) -> float | None:
    """The time given, unless it is one of these edges."""
    if given is not None and round(given, 3) in [edge and round(edge, 3) for edge in edges]:
        return None
    return given


def _check_encoding(new: str, old: str) -> None:
    """Saving in a code page that lacks a script turns its letters into question marks."""
    lost = len(_NOT_ASCII.findall(old)) - len(_NOT_ASCII.findall(new))
    if ("\ufffd" in new and "\ufffd" not in old) or 0 < lost <= new.count("?") - old.count("?"):
        raise ValueError("saving has damaged its text; export again, and save as `CSV UTF-8`")


def _refuse(path: Path, problems: Mapping[int, ValueError]) -> None:
    if not problems:
        return
    shown = [f"line {line}: {problems[line]}" for line in sorted(problems)[:_PROBLEMS_SHOWN]]
    if len(problems) > len(shown):
        shown.append(f"and {len(problems) - len(shown):,} more")
    if any(isinstance(problem, OutdatedChange) for problem in problems.values()):
        shown.append(
            "Delete the rows that are out of date, and the others can be applied. To change those items, "
            "export a new table with `curate edit --out`, and keep its check column."
        )
    raise CurateError("\n  ".join([f"Nothing was changed. Mend {path}:", *shown]))
