"""Giving each labelled item a split: stratified, free of leaks, seeded, and stable as the items grow."""

from toxcurate.datasets.splitting.pipeline import Splitting, repeated_splits, split_workspace

__all__ = ["Splitting", "repeated_splits", "split_workspace"]
