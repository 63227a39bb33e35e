"""Remembering which rows of an edit table were applied, since curators go on working in the same file."""

from dataclasses import replace

from toxcurate.curate.editing_table import EditRow, field_check, span_value
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest


def current_revision(workspace: Workspace) -> int:
    """Grows with every edit, so a fresh table can repeat what an older one did."""
    return int(workspace.db.execute("SELECT coalesce(max(id), 0) FROM applied_edits").fetchone()[0])


class EditHistory:
    """That of one table. A table without check cells has none, and all its cells are applied."""

    def __init__(self, workspace: Workspace, rows: list[EditRow]) -> None:
        self._db = workspace.db
        self._revision = max((row.revision for row in rows if row.revision is not None), default=None)
        self._as_written = {row.line: row for row in rows}
        # An edit raises the revision, so no row of a table that has the current one was applied.
        self._is_empty = self._revision is None or self._revision >= current_revision(workspace)

    def rebased(self, row: EditRow) -> EditRow:
        """A row that was applied before now stands for the item that it became."""
        if self._is_empty:
            return row
        query = "SELECT item, text, flags FROM applied_edits WHERE row = ?"
        if not (earlier := self._db.execute(query, (self._key(row),)).fetchall()):
            return row
        applied = frozenset((name, edit[name]) for edit in earlier for name in ("text", "flags"))
        return replace(row, items=[earlier[0]["item"]], start=None, end=None, applied=applied)

    def record(self, row: EditRow, item_id: str) -> None:
        if self._revision is not None:
            self._db.execute(
                "INSERT OR IGNORE INTO applied_edits (row, item, text, flags) VALUES (?, ?, ?, ?)",
                (self._key(row), item_id, field_check(row.text), field_check(sorted(row.flags or ()))),
            )

    def _key(self, row: EditRow) -> str:
        row = self._as_written[row.line]
        return digest(self._revision, row.items or row.source, span_value(row.start, row.end))
