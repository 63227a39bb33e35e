"""`evaluate`: a model's scores on one split, beside the baselines that any model should clear."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from toxcurate.arguments import one_or_many
from toxcurate.display import tabular
from toxcurate.extras import require_packages
from toxcurate.files import digest, write_text
from toxcurate.models.answers.class_map import Pairs
from toxcurate.models.answers.gathering import Answerer, answers_on
from toxcurate.models.data import Data, rows_digest
from toxcurate.models.runs import Run
from toxcurate.models.scoring import metrics
from toxcurate.models.scoring.error_analysis import answer_table, check_slices, slice_scores, suspect_table
from toxcurate.models.scoring.metrics import OVERALL, Scores, overall
from toxcurate.models.scoring.scorecard import Scorecard
from toxcurate.progress import say
from toxcurate.schemas.tasks import Task
from toxcurate.tables import write_table_to_edit
from toxcurate.wording import counted


@dataclass(frozen=True)
class TaskResult:
    """One task's scores. Over repeated runs each is a mean, and `deviations` replaces `intervals`."""

    task: str
    accuracy: float
    weighted_f1: float
    macro_f1: float
    weighted_accuracy: float  # the mean recall of the classes that have rows
    macro_precision: float
    macro_recall: float
    auc: float | None  # the mean over the classes, each against the rest; None without probabilities
    split: str
    rows: int  # those with a label for the task
    # Those that match a row of an earlier split, as `audit` counts them, or a row that the run has seen.
    leaking_rows: int | None  # None if leaks could not be checked, and none is known
    without_leaks: Scores | None
    floors: dict[str, Scores]  # the baselines: the majority class, and `ngram` where there is text
    language_rule: dict[str, Scores] | None  # "with" and "without"
    classes: dict[str, dict[str, float | None]]
    confusion: list[list[int]]  # a row per true class and a column per answer
    intervals: dict[str, list[float]] | None  # 95%, from a bootstrap of whole groups
    runs: int = 1
    deviations: Scores | None = None
    leaks_checked: bool = True  # False where what the model learnt from is not known
    untrained: bool = False  # the task's head learnt nothing, as with `epochs=0`
    unanswered: int = 0  # rows that a table took the task not to apply to; they count as wrong
    slices: dict[str, dict[str, Scores]] = field(default_factory=dict)  # as `by` asks


@tabular
def evaluate(
    run: Answerer,
    dataset: Data | str | Path | None = None,
    split: str = "test",
    *,
    mapping: Pairs | None = None,
    columns: Mapping[str, str] | None = None,
    by: Sequence[str] = (),
    baselines: bool = True,
    plots: str | Path | None = None,
    errors: str | Path | None = None,
    suspects: str | Path | None = None,
) -> list[TaskResult]:
    """A result per task, for a run, a table of predictions or a Hugging Face classifier. A run keeps them.

    `mapping` pairs the model's classes or tasks with the dataset's, as in `{"hate": "toxic"}`. `columns`
    names a table's column for `id` or for a task. `by` adds the scores of each corpus, language, channel,
    code-mixing, agreement, or value of a kept column. `plots` is a folder to draw into, `errors` a table to
    write each row's answer to, and `suspects` one for the labels that may be wrong.
    """
    if plots is not None:
        require_packages("Drawing plots", "matplotlib")
    cards = [Scorecard(answers) for answers in answers_on(run, dataset, split, mapping, columns)]
    check_slices(by := [*one_or_many(by)], cards[0].rows)
    results: dict[str, list[TaskResult]] = {}
    for card in cards:
        floors = card.baselines if baselines else {}
        found = [_result(card, task, floors.get(task.name, {}), by) for task in card.tasks]
        for result in found:
            results.setdefault(result.task, []).append(result)
        if card.answers.run:
            with suppress(OSError):  # a run on a read-only disk is still scored
                text = json.dumps([asdict(result) for result in found], indent=1)
                write_text(_scores_file(card.answers.run, card, mapping), text + "\n")
    if errors is not None:
        _write(Path(errors), answer_table(cards), "answer")
    if suspects is not None:
        _write(Path(suspects), suspect_table(cards), "suspect label")
    if plots is not None:
        from toxcurate.models.scoring.plots import draw_model

        draw_model(cards, Path(plots))
    return [_pooled(repeats) for repeats in results.values()]


def _result(card: Scorecard, task: Task, baselines: dict[str, Scores], by: Sequence[str]) -> TaskResult:
    answers, known, table = card.answers, card.labelled(task), card.table(task)
    areas: list[float | None] = [None] * len(task.classes)
    if task.name in answers.probs:
        areas = metrics.class_auc(card.labels[task.name][known], answers.probs[task.name][known])
    figures = {name: values.tolist() for name, values in metrics.per_class(table).items()}
    figures |= {"support": table.sum(axis=1).astype(int).tolist(), "auc": areas}
    clean, leaking = card.table(task, ~card.leaking), int(card.leaking[known].sum())
    samples = card.resampled(task)
    can_tell = answers.leaks_checked or leaking > 0
    ruled = answers.language_rule.get(task.name, {})
    scores: dict[str, Any] = overall(table)
    return TaskResult(
        task=task.name,
        **scores,
        auc=_mean(areas),
        split=answers.split,
        rows=int(known.sum()),
        leaking_rows=leaking if can_tell else None,
        without_leaks=overall(clean) if can_tell and clean.any() else None,
        floors=baselines,
        language_rule={side: card.scores_of(task, classes) for side, classes in ruled.items()} or None,
        classes={
            name: {figure: values[number] for figure, values in figures.items()}
            for number, name in enumerate(task.class_names)
        },
        confusion=table[:, :-1].astype(int).tolist(),
        intervals=None if samples is None else metrics.intervals(samples),
        leaks_checked=answers.leaks_checked,
        untrained=task.name in answers.untrained,
        unanswered=int(table[:, -1].sum()),
        slices=slice_scores(card, task, by),
    )


def _scores_file(run: Run, card: Scorecard, mapping: Pairs | None) -> Path:
    """Scores on another dataset than the run's own, moved or not, are named after their rows and mapping."""
    data, place = card.answers.data, run.manifest.dataset
    name = f"scores-{quote(card.answers.split, safe='')}"
    own_is_elsewhere = place and place != str(data.folder) and Path(place).is_dir()
    if mapping or own_is_elsewhere or not run.is_own_dataset(data):
        rows = rows_digest(card.rows, [task.name for task in card.tasks], ())
        name += f"-{digest(rows, str(mapping)) if mapping else rows}"
    return run.folder / f"{name}.json"


def _write(path: Path, table: pd.DataFrame, noun: str) -> None:
    cells = table.astype(object).where(table.notna(), None)
    write_table_to_edit(path, table.columns.tolist(), cells.to_numpy().tolist())
    say(f"Wrote {counted(len(table), noun)} to {path}.")


def _mean(values: list[Any]) -> Any:
    """The mean of numbers, or key by key of dictionaries of numbers. None is left out."""
    if not (present := [value for value in values if value is not None]):
        return None
    if isinstance(present[0], dict):
        keys = dict.fromkeys(key for table in present for key in table)
        return {key: _mean([table.get(key) for table in present]) for key in keys}
    return float(np.mean(present))


def _pooled(results: list[TaskResult]) -> TaskResult:
    if len(results) == 1:
        return results[0]
    fields = [asdict(result) for result in results]
    averaged = (*OVERALL, "auc", "without_leaks", "floors", "language_rule", "classes", "slices")
    leaking = _mean([result.leaking_rows for result in results])
    return replace(
        results[0],
        **{name: _mean([each[name] for each in fields]) for name in averaged},
        rows=round(_mean([result.rows for result in results])),
        leaking_rows=None if leaking is None else round(leaking),
        leaks_checked=all(result.leaks_checked for result in results),
        confusion=np.sum([result.confusion for result in results], axis=0).tolist(),
        intervals=None,
        runs=len(results),
        deviations=metrics.deviations(fields),
    )
