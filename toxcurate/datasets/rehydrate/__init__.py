"""Rebuilding a release: a dataset that was shared as ids, spans and labels, without text or media."""

from toxcurate.datasets.rehydrate.inputs import workspace_for
from toxcurate.datasets.rehydrate.pipeline import Loss, Rehydration, rehydrate

__all__ = ["Loss", "Rehydration", "rehydrate", "workspace_for"]
