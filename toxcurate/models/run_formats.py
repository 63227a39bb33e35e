"""Upgrading the runs of earlier releases as they are read. No other module knows the old formats.

In format 1 (release 0.1.0), `stack` had no expert that reads by sound. Formats 1 and 2 (up to 0.3.0) lack
some of today's settings. Their tasks also lack `only_if`, whose default is what they meant.

A run on disk is never rewritten, since it may be read-only or someone else's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toxcurate.models.base import model_class, model_settings
from toxcurate.models.settings import Settings

FORMAT = 3
# The models changed with this format, so the scores of older runs must not be averaged with new ones.
OLDEST_COMPARABLE_FORMAT = 2
_CASED_MBERT = "google-bert/bert-base-multilingual-cased"  # Its tokenizer has never dropped accents.


def upgraded_settings(model: str, stored: Mapping[str, Any]) -> Settings:
    """A run's settings. One that is newer than the run gets the value by which the model used to work."""
    old_values: dict[str, dict[str, Any]] = {
        "StackSettings": {"keep_accents": not stored.get("encoder")},
        "MbertSettings": {"keep_accents": stored.get("encoder") == _CASED_MBERT},
        "ToxVidLMSettings": {"attend_to": "transcript"},
    }
    values = dict(stored)
    # A user's own model may extend one of ours. Going by name spares importing PyTorch for `stack`.
    for base in model_class(model).settings_class.__mro__:
        if base.__module__.startswith("toxcurate."):
            values = old_values.get(base.__name__, {}) | values
    return model_settings(model, values)


def upgraded_stack(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """A `stack` that lacks the expert that reads by sound gets one that has no weight in the join."""
    if "sound_ids" in arrays:
        return arrays
    classes = len(arrays["join_biases"])
    return arrays | {
        "sound_ids": np.zeros(1, np.int64),
        "sound_idf": np.ones(1),
        "sound_scales": np.ones((1, classes)),
        "sound_weights": np.zeros((2, classes)),
        "join_weights": np.vstack([arrays["join_weights"], np.zeros((classes, classes))]),
    }
