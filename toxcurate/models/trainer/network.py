"""The base of every model that is trained by gradient descent."""

import hashlib
from pathlib import Path
from typing import ClassVar

import pandas as pd
import torch

from toxcurate.models.base import History, Probabilities, changed_weights
from toxcurate.models.settings import Settings, TrainingSettings
from toxcurate.models.trainer.loop import Loop
from toxcurate.models.trainer.trainable import Trainable, read_tensors, write_tensors

WEIGHTS = "weights.safetensors"
_VALUES_SAMPLED = 256  # of each frozen tensor, for its fingerprint


class Network(Trainable):
    """A subclass builds its layers in `__init__`, and writes `inputs`, `examples`, `collate` and `forward`.

    Parameters with `requires_grad=False` are neither optimised nor saved: `__init__` must build them again.
    """

    settings_class: ClassVar[type[Settings]] = TrainingSettings

    def prepare(self, train: pd.DataFrame) -> None:
        """Called once before training, and not on loading: the place to set starting weights."""

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        self.prepare(train)
        return Loop(self, train, validation, folder).run() if self.settings.epochs else []

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        if self.device.type == "cpu" and torch.accelerator.is_available():
            self.to(torch.accelerator.current_accelerator())
        self.eval()
        return self.predict_examples(self.examples(rows) if len(rows) else [])

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS, self.learnt_state(), {"frozen": self._frozen_fingerprint()})

    def restore(self, folder: Path) -> None:
        state, notes = read_tensors(folder / WEIGHTS)
        self.load_learnt_state(state)
        if notes.get("frozen") != self._frozen_fingerprint():
            raise changed_weights(folder)
        self.eval()

    def _frozen_fingerprint(self) -> str:
        fingerprint = hashlib.sha256()
        for parameter in self.parameters():
            if not parameter.requires_grad:
                values = parameter.detach().flatten()
                sample = values[:: max(1, len(values) // _VALUES_SAMPLED)]
                fingerprint.update(sample.cpu().bfloat16().float().numpy().tobytes())
        return fingerprint.hexdigest()
