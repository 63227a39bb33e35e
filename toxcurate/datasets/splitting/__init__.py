"""Giving each labelled item a split: stratified, free of leaks, seeded, and stable as the items grow."""

from toxcurate.datasets.splitting.pipeline import repeated_splits, split_workspace
from toxcurate.datasets.splitting.splitter import Splitting

__all__ = ["Splitting", "repeated_splits", "split_workspace"]
