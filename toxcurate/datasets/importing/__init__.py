"""Bringing labelled data into a workspace: anyone's tables, or Label Studio's exports."""

from toxcurate.datasets.importing.files import import_files

__all__ = ["import_files"]
