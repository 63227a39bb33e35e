"""Writing a workspace's labelled items as a dataset."""

from toxcurate.datasets.exporting.options import ExportOptions
from toxcurate.datasets.exporting.pipeline import Export, export

__all__ = ["Export", "ExportOptions", "export"]
