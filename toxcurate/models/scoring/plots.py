"""A confusion matrix and ROC curves for each task."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from toxcurate.models.base import UNLABELLED
from toxcurate.models.scoring.metrics import Floats, Integers
from toxcurate.schemas.tasks import Task
from toxcurate.workspace.files import atomic_path


def draw_plots(task: Task, labels: Integers, probs: Floats, table: Floats, title: str, out: Path) -> None:
    """Writes `TASK-confusion.png` of the confusion matrix `table`, and `TASK-roc.png`, into `out`."""
    known, names = labels != UNLABELLED, task.class_names
    with rc_context({"text.parse_math": False}):  # a dollar sign in a class's name is only that
        figures = {"confusion": _confusion(table, names), "roc": _roc(labels[known], probs[known], names)}
        for kind, figure in figures.items():
            figure.suptitle(title)
            with atomic_path(out / f"{task.name}-{kind}.png") as partial:
                figure.savefig(partial, dpi=150)


def _confusion(table: Floats, names: Sequence[str]) -> Any:
    axes = Figure((3.5 + 0.45 * len(names),) * 2, layout="constrained").subplots()
    # Shaded by share of the true class, or the rare classes would all look empty.
    shares = table / table.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(table):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Answer", ylabel="Label")
    return axes.figure


def _roc(labels: Integers, probs: Floats, names: Sequence[str]) -> Any:
    axes = Figure((5, 5), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
    for number, name in enumerate(names):
        if 0 < (labels == number).sum() < len(labels):
            false, true, _ = roc_curve(labels == number, probs[:, number])
            axes.plot(false, true, label=f"{name} (AUC {auc(false, true):.3f})")
    axes.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    axes.legend(loc="lower right")
    return axes.figure
