"""`compress`: a `wav2vec2` run made small and fast in several ways, and the table that compares them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from toxcurate.arguments import one_or_many
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.extras import require_train
from toxcurate.files import file_hash, write_text
from toxcurate.models.answers.gathering import answers_on
from toxcurate.models.compressed.model import GRAPH, speech_run
from toxcurate.models.data import Data
from toxcurate.models.runs import MANIFEST, Run
from toxcurate.models.scoring.metrics import score
from toxcurate.models.scoring.scorecard import Scorecard
from toxcurate.models.training import train
from toxcurate.options import CompressOptions
from toxcurate.progress import say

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
_BITS = {"int8": 8, "int4": 4}
_STUDENT_LAYERS = 5
_ORIGIN = "origin.txt"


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
    options: CompressOptions | None = None,
    **changes: Any,
) -> list[Compressed]:
    """Makes a run of each variant under `out` (default: `compressed` in the run), after plain fp32 ONNX.

    `student` changes the settings of distillation. What is made already is kept, and only timed again.
    `changes` are fields of `CompressOptions`, as in `sparsity=0.3, threads=2`.
    """
    require_train("Compressing a run")
    options = CompressOptions.of(options, **changes)
    source, wanted = speech_run(run), {name: _steps(name) for name in (BASELINE, *one_or_many(variants))}
    folder = Path(out) if out else source.folder / "compressed"
    original = _scorecard(source, dataset, options.split)
    data = original.answers.data
    _claim(folder, source)

    def make(model: str, name: str, settings: Mapping[str, Any]) -> Run:
        say(f"Making {name}")
        splits = source.manifest.own_splits
        return train(model, data, folder / name, settings, overwrite=options.overwrite, own_splits=splits)

    distilled = cache(lambda: make("wav2vec2", "student", _student_settings(source) | dict(student or {})))
    made = {}
    for name, steps in wanted.items():
        origin = distilled() if "distilled" in steps else source
        bits = next((_BITS[step] for step in steps if step in _BITS), 32)
        sparsity = options.sparsity if "pruned" in steps else 0.0
        settings = {"source": str(origin.folder), "bits": bits, "sparsity": sparsity}
        exported = make("onnx", name, origin.settings.model_dump() | settings)
        made[name] = exported, _scorecard(exported, data, options.split)
    timed = min(options.timed_clips, len(original.rows))
    places = np.unique(np.linspace(0, len(original.rows) - 1, timed).round())
    clips = original.rows["audio"].iloc[places.astype(int)].tolist()
    return list(_table(made, original, clips, options.threads))


def _scorecard(run: Run, dataset: Data | str | Path | None, split: str) -> Scorecard:
    return Scorecard(answers_on(run, dataset, split)[0])


def _steps(variant: str) -> list[str]:
    steps = {BASELINE: [], "smallest": ["distilled", "int4"]}.get(variant, variant.split("-"))
    known = {"distilled", "pruned", *_BITS}
    if len(known.intersection(steps)) < len(steps) or set(_BITS) <= set(steps):
        raise CurateError(
            f"There is no variant {variant!r}. Give fp32, smallest, or any of distilled, pruned and int8 "
            "(or int4) joined by hyphens."
        )
    return steps


def _claim(folder: Path, source: Run) -> None:
    """Marks the folder with a hash of the source's manifest, since a retrained run keeps its path."""
    origin, marker = file_hash(source.folder / MANIFEST), folder / _ORIGIN
    if folder.exists() and not marker.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise CurateError(f"{folder} already holds something else. Choose a new or empty folder.")
    if marker.is_file() and marker.read_text(encoding="utf-8") != origin:
        raise CurateError(f"{folder} holds the models of another run. Choose another folder, or remove it.")
    write_text(marker, origin)


def _student_settings(teacher: Run) -> dict[str, Any]:
    """The student starts as the teacher's lowest layers, and learns to give its answers from them."""
    taught = teacher.manifest.settings
    depth = min(_STUDENT_LAYERS, taught["pooled_layer"] or taught["layers"] or _STUDENT_LAYERS)
    shape = {"layers": depth, "frozen_layers": 0, "pooled_layer": None}
    return taught | shape | {"teacher": str(teacher.folder), "ctc_weight": 0}


def _table(
    made: Mapping[str, tuple[Run, Scorecard]], original: Scorecard, clips: list[str], threads: int
) -> Iterator[Compressed]:
    costs = [_measure(run.folder / GRAPH, clips, threads) for run, _ in made.values()]
    by_task, answered = list(filter(None, original.baselines.values())) or [{}], original.answers.classes
    baselines = {name: float(np.mean([task[name]["macro_f1"] for task in by_task])) for name in by_task[0]}
    for (variant, (run, each)), cost in zip(made.items(), costs, strict=True):
        same = [np.mean(each.answers.classes[task.name] == answered[task.name]) for task in each.tasks]
        yield Compressed(
            variant=variant,
            macro_f1=float(np.mean([score(each.table(task), "macro_f1") for task in each.tasks])),
            agreement=float(np.mean(same)),
            size_mb=(run.folder / GRAPH).stat().st_size / 1e6,
            speed_up=costs[0]["cpu_seconds"] / max(cost["cpu_seconds"], 1e-9),
            floors=baselines,
            run=str(run.folder),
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
