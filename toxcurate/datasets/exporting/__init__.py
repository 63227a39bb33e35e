"""Writing a workspace's labelled items as a dataset."""

from toxcurate.datasets.exporting.pipeline import Export, export
from toxcurate.datasets.exporting.writing import ExportOptions

__all__ = ["Export", "ExportOptions", "export"]
