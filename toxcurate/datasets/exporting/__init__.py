"""Writing a workspace's labelled items as a dataset."""

from toxcurate.datasets.exporting.pipeline import Export, export
from toxcurate.options import ExportOptions

__all__ = ["Export", "ExportOptions", "export"]
