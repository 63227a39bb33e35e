"""A curator's edits. A table and the review page both make `Change`s, which follow one set of rules."""

from toxcurate.curate.editing.table_edits import apply_edits, export_edits

__all__ = ["apply_edits", "export_edits"]


def edit(workspace, *, out=None, apply=None, undo=False, source=None, flagged=False, **options):  # type: ignore[no-untyped-def]
    """Writes the items to the table `out`, or reads the edited table `apply` back in."""
    if out is not None:
        return export_edits(workspace, out, source=source, flagged=flagged)
    return apply_edits(workspace, apply, **options)
