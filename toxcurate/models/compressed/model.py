"""`onnx`: a `wav2vec2` run as one ONNX file. Making it needs PyTorch; running it does not."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax

from toxcurate.devices import cpu
from toxcurate.errors import CurateError
from toxcurate.extras import require_packages, require_train
from toxcurate.models.base import History, Model, Probabilities
from toxcurate.models.runs import Run, load_run
from toxcurate.models.settings import Pretrained, Settings
from toxcurate.models.speech.waveforms import read_pieces
from toxcurate.progress import track

GRAPH = "model.onnx"
_CALIBRATION_CLIPS = 16


class OnnxSettings(Settings):
    source: Pretrained  # the run to export
    bits: Literal[32, 8, 4] = 32  # of each weight; under 32, the activations have 8
    sparsity: float = Field(default=0, ge=0, lt=1)  # the share of the transformer layers' weights to zero


class Onnx(Model):
    settings_class = OnnxSettings
    inputs = ("audio",)
    runs_on = cpu("a compressed run is made for one")

    @property
    def parent_runs(self) -> tuple[Path, ...]:
        return (Path(self.settings.source),)

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        require_train("Exporting to ONNX")
        from toxcurate.models.compressed.export import export_onnx

        source = speech_run(self.settings.source)
        source.check_can_answer(self.tasks)
        clips = train["audio"].sample(min(_CALIBRATION_CLIPS, len(train)), random_state=self.settings.seed)
        bits, sparsity = self.settings.bits, self.settings.sparsity
        export_onnx(source.model, self.tasks, folder / GRAPH, clips.tolist(), bits, sparsity)
        self.restore(folder)
        return []

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        probs = {task.name: np.zeros((len(rows), len(task.classes))) for task in self.tasks}
        with track("Predicting", len(rows)) as advance:
            for row, path in enumerate(rows["audio"]):
                for task, logits in zip(self.tasks, self.session.logits(read_pieces(path)), strict=True):
                    probs[task.name][row] = softmax(logits)
                advance(1)
        return probs

    def save(self, folder: Path) -> None:
        """`fit` has written the graph, since the choices on validation are made with it."""

    def restore(self, folder: Path) -> None:
        require_packages("A compressed run", "onnx", "onnxruntime")
        from toxcurate.models.compressed.session import OnnxSession

        self.session = OnnxSession(folder / GRAPH)


def speech_run(run: Run | str | Path) -> Run:
    found = load_run(run)
    if found.manifest.model != "wav2vec2":
        raise CurateError(
            f"{found.folder} is a run of {found.manifest.model}. Only wav2vec2 runs are compressed."
        )
    return found
