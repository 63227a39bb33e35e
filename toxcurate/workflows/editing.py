"""`curate edit`. It spans two stages, since an item that is brought back needs its label resolved again."""

from pathlib import Path

from toxcurate.curate.editing import apply_edits, export_edits
from toxcurate.curate.editing.history import EditSummary, take_back
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.judgments import has_judgments_or_gold


def edit(
    workspace: Workspace,
    *,
    out: str | Path | None = None,
    apply: str | Path | None = None,
    undo: bool = False,
    source: str | None = None,
    flagged: bool = False,
    yes: bool = False,
    dry_run: bool = False,
) -> int | EditSummary:
    """Writes the items to the table `out` and returns how many, reads the table `apply` back, or undoes.

    What would drop labels or answers is refused without `yes`. `dry_run` only says what would change.
    """
    if (out is not None) + (apply is not None) + undo != 1:
        raise CurateError("Give either --out, a table to write, --apply, an edited table to read, or --undo.")
    if out is not None:
        return export_edits(workspace, out, source=source, flagged=flagged)
    if source is not None or flagged:
        raise CurateError("--source and --flagged go with --out. Leave them out.")
    if apply is None:
        return undo_edit(workspace, yes=yes, dry_run=dry_run)
    with workspace.transaction():
        summary = apply_edits(workspace, apply, yes=yes, dry_run=dry_run)
        # A span that is restored, as by merging what was split, is its former item again.
        if not dry_run and summary.created and has_judgments_or_gold(workspace):
            _resolve(workspace)
        return summary


def undo_edit(workspace: Workspace, *, yes: bool, dry_run: bool = False) -> EditSummary:
    with workspace.transaction():
        summary = take_back(workspace, yes=yes, dry_run=dry_run)
        if not dry_run and (summary.superseded or summary.corrected):
            _resolve(workspace)
        return summary


def _resolve(workspace: Workspace) -> None:
    from toxcurate.annotate.resolving import resolve_changes  # slow to import

    resolve_changes(workspace)
