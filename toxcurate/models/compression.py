"""`compress`: a `wav2vec2` run made small and fast in several ways, and the table that compares them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from toxcurate.arguments import one_or_many
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.models.compressed.model import GRAPH, speech_run
from toxcurate.models.data import Data
from toxcurate.models.evaluation import Evaluation, evaluations
from toxcurate.models.runs import MANIFEST, Run
from toxcurate.models.scoring.metrics import score
from toxcurate.models.settings import Settings
from toxcurate.models.training import train
from toxcurate.progress import say
from toxcurate.workspace.files import file_hash, write_text

BASELINE = "fp32"
VARIANTS = (
    "int8",
    "pruned",
    "pruned-int8",
    "distilled",
    "distilled-int8",
    "distilled-pruned-int8",
    "smallest",
)
_SMALLEST = "distilled-int4"
_BITS = {"int8": 8, "int4": 4}
_STUDENT_LAYERS = 5
_ORIGIN = "origin.txt"


@dataclass(frozen=True)
class Variant:
    name: str
    distilled: bool
    pruned: bool
    bits: int

    @classmethod
    def named(cls, name: str) -> "Variant":
        steps = {BASELINE: [], "smallest": _SMALLEST.split("-")}.get(name, name.split("-"))
        bits = [_BITS[step] for step in steps if step in _BITS]
        if set(steps) - {"distilled", "pruned", *_BITS} or len(bits) > 1 or len(set(steps)) < len(steps):
            raise CurateError(
                f"There is no variant {name!r}. Give fp32, smallest, or any of distilled, pruned and int8 "
                "(or int4) joined by hyphens."
            )
        return cls(name, "distilled" in steps, "pruned" in steps, bits[0] if bits else 32)


@dataclass(frozen=True)
class Compressed:
    """A line of the table. Over several tasks, `macro_f1` and `agreement` are means."""

    variant: str
    macro_f1: float
    agreement: float  # the share of rows that get the original run's answer
    size_mb: float
    peak_ram_mb: float
    seconds: float  # for the timed clips
    cpu_seconds: float
    real_time_factor: float
    speed_up: float  # over fp32 ONNX, in CPU seconds
    floors: dict[str, float]  # the macro F1 of the majority class, and of `ngram` where there is text
    run: str


@tabular
def compress(
    run: Run | str | Path,
    dataset: Data | str | Path | None = None,
    out: str | Path | None = None,
    variants: Sequence[str] = VARIANTS,
    *,
    student: Mapping[str, Any] | None = None,
    sparsity: float = 0.5,
    split: str = "test",
    timed_clips: int = 100,
    threads: int = 1,
    overwrite: bool = False,
) -> list[Compressed]:
    """Makes a run of each variant under `out` (default: `compressed` in the run), after plain fp32 ONNX.

    `student` changes the settings of distillation. What is made already is kept, and only timed again.
    """
    source, wanted = (
        speech_run(run),
        [Variant.named(name) for name in dict.fromkeys([BASELINE, *one_or_many(variants)])],
    )
    if not 0 < sparsity < 1 or min(timed_clips, threads) < 1:
        raise CurateError("The sparsity must lie between 0 and 1, and the clips and threads be at least 1.")
    folder = Path(out) if out else source.folder / "compressed"
    (original,) = evaluations(source, dataset, split)
    _claim(folder, source)
    maker = _Maker(source, original.data, folder, overwrite)
    made = [Evaluation(maker.export(each, student or {}, sparsity), original.data, split) for each in wanted]
    places = np.unique(np.linspace(0, len(original.rows) - 1, min(timed_clips, len(original.rows))).round())
    clips = original.rows["audio"].iloc[places.astype(int)].tolist()
    return list(_table(wanted, made, original, clips, threads))


def _claim(folder: Path, source: Run) -> None:
    """A run that was trained again keeps its path, so its models need another mark."""
    origin, marker = file_hash(source.folder / MANIFEST), folder / _ORIGIN
    if folder.exists() and not marker.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise CurateError(f"{folder} already holds something else. Choose a new or empty folder.")
    if marker.is_file() and marker.read_text(encoding="utf-8") != origin:
        raise CurateError(f"{folder} holds the models of another run. Choose another folder, or remove it.")
    write_text(marker, origin)


class _Maker:
    def __init__(self, source: Run, data: Data, folder: Path, overwrite: bool) -> None:
        self.source, self.data, self.folder, self.overwrite = source, data, folder, overwrite
        self.student: Run | None = None

    def export(self, variant: Variant, student: Mapping[str, Any], sparsity: float) -> Run:
        origin = self._distil(student) if variant.distilled else self.source
        settings = {name: origin.manifest.settings[name] for name in Settings.model_fields}
        settings |= {
            "source": str(origin.folder),
            "bits": variant.bits,
            "sparsity": sparsity * variant.pruned,
        }
        return self._train("onnx", variant.name, settings)

    def _distil(self, changes: Mapping[str, Any]) -> Run:
        """The student starts as the teacher's lowest layers, and learns to give its answers from them."""
        if self.student is None:
            taught = self.source.manifest.settings
            settings = taught | {"teacher": str(self.source.folder), "ctc_weight": 0, "pooled_layer": None}
            depth = min(_STUDENT_LAYERS, taught["pooled_layer"] or taught["layers"] or _STUDENT_LAYERS)
            settings |= {"layers": depth, "frozen_layers": 0} | dict(changes)
            self.student = self._train("wav2vec2", "student", settings)
        return self.student

    def _train(self, model: str, name: str, settings: Mapping[str, Any]) -> Run:
        say(f"Making {name}")
        own_splits = self.source.manifest.own_splits
        return train(
            model, self.data, self.folder / name, settings, overwrite=self.overwrite, own_splits=own_splits
        )


def _table(
    variants: list[Variant], made: list[Evaluation], original: Evaluation, clips: list[str], threads: int
) -> Iterator[Compressed]:
    costs = [_measure(each.run.folder / GRAPH, clips, threads) for each in made]
    by_task = list(original.floors.values())
    floors = {name: float(np.mean([task[name]["macro_f1"] for task in by_task])) for name in by_task[0]}
    for variant, each, cost in zip(variants, made, costs, strict=True):
        same = [np.mean(each.answers[task.name] == original.answers[task.name]) for task in each.tasks]
        yield Compressed(
            variant=variant.name,
            macro_f1=float(np.mean([score(each.table(task), "macro_f1") for task in each.tasks])),
            agreement=float(np.mean(same)),
            size_mb=(each.run.folder / GRAPH).stat().st_size / 1e6,
            speed_up=costs[0]["cpu_seconds"] / max(cost["cpu_seconds"], 1e-9),
            floors=floors,
            run=str(each.run.folder),
            **cost,
        )


def _measure(model: Path, clips: list[str], threads: int) -> dict[str, float]:
    done = subprocess.run(
        [sys.executable, "-P", "-m", "toxcurate.models.compressed.session", str(model)],
        input=json.dumps(clips).encode(),
        capture_output=True,
        env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        check=False,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CurateError(f"Timing {model} failed. {cause or 'The process was stopped, perhaps for memory.'}")
    costs: dict[str, float] = json.loads(done.stdout)
    return costs
