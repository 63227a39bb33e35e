"""Bringing labelled data into a workspace: anyone's tables, or Label Studio's exports."""

from toxcurate.datasets.importing.files import import_files
from toxcurate.datasets.layouts.options import ImportOptions

__all__ = ["ImportOptions", "import_files"]
