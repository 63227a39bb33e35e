"""Bringing labelled data into a workspace: a paper's published files, or Label Studio's JSON export."""

from toxcurate.datasets.importing.files import import_files

__all__ = ["import_files"]
