"""A curator's edits. A table and the review page both make `Change`s, which follow one set of rules."""

from toxcurate.curate.editing.table import apply_edits, export_edits

__all__ = ["apply_edits", "export_edits"]
