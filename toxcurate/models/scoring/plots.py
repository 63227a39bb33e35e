"""A confusion matrix and ROC curves for each task."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.scoring.metrics import Amounts, Numbers
from toxcurate.workspace.files import atomic_path

if TYPE_CHECKING:
    from toxcurate.models.evaluation import Evaluation


def draw_plots(scored: Sequence["Evaluation"], folder: Path) -> None:
    """Writes `TASK-confusion.png` and `TASK-roc.png`. Repeated runs are pooled."""
    with rc_context({"text.parse_math": False}):  # a dollar sign in a class's name is only that
        for task in scored[0].tasks:
            labels = np.concatenate([class_numbers(each.rows, task) for each in scored])
            chances = np.concatenate([each.chances[task.name] for each in scored])
            known = labels != UNLABELLED
            figures = {
                "confusion": _confusion(np.sum([each.table(task) for each in scored], 0), task.class_names),
                "roc": _roc(labels[known], chances[known], task.class_names),
            }
            for kind, figure in figures.items():
                figure.suptitle(f"{task.name}: {scored[0].run.manifest.model}, {scored[0].split} split")
                with atomic_path(folder / f"{task.name}-{kind}.png") as partial:
                    figure.savefig(partial, dpi=150)


def _axes(side: float) -> Any:
    return Figure((side, side), layout="constrained").subplots()


def _confusion(table: Amounts, names: Sequence[str]) -> Any:
    axes = _axes(3.5 + 0.45 * len(names))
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


def _roc(labels: Numbers, chances: Amounts, names: Sequence[str]) -> Any:
    axes = _axes(5)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
    for number, name in enumerate(names):
        if 0 < (labels == number).sum() < len(labels):
            false, true, _ = roc_curve(labels == number, chances[:, number])
            axes.plot(false, true, label=f"{name} (AUC {auc(false, true):.3f})")
    axes.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    axes.legend(loc="lower right")
    return axes.figure
