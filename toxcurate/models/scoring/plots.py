"""Confusion matrices, ROC curves and embeddings. Repeated runs are pooled."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import auc, roc_curve

from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.models.answers.class_map import positive_class
from toxcurate.models.scoring.metrics import Floats
from toxcurate.models.scoring.scorecard import Scorecard
from toxcurate.progress import say
from toxcurate.schemas.tasks import Task

_FEWEST_POINTS, _MOST_POINTS = 5, 2000
_PERPLEXITY = 30
_PANELS_ACROSS = 3


def draw_model(cards: Sequence[Scorecard], out: Path) -> None:
    """Writes `TASK-confusion.png`, and where the model gives what they need, `-roc` and `-embeddings`."""
    first = cards[0]
    sample = np.sort(np.random.default_rng(0).permutation(len(first.rows))[:_MOST_POINTS])
    projections = _projections(first, sample)
    for task in first.tasks:
        own = [card for card in cards if task in card.tasks]
        title = f"{task.name}: {first.answers.model}, {first.answers.split} split"
        side = 4 + 0.45 * len(task.classes)
        with _figure(out / f"{task.name}-confusion.png", title, (side, side)) as figure:
            _confusion(figure.subplots(), np.sum([card.table(task) for card in own], 0), task.class_names)
        if task.name in first.answers.probs:
            with _figure(out / f"{task.name}-roc.png", title, (5, 5)) as figure:
                _roc(figure.subplots(), task, {name: (own, name) for name in task.class_names})
        if projections:
            size = (4 * len(projections) + 1.5, 8)
            with _figure(out / f"{task.name}-embeddings.png", title, size) as figure:
                _embeddings(figure, projections, first.labels[task.name][sample], task.class_names)


def draw_comparison(task: Task, models: Mapping[str, Sequence[Scorecard]], path: Path) -> None:
    """Every model's ROC curve, in a panel per class. Of two classes, one's curves say it all."""
    drawn = {name: cards for name, cards in models.items() if task.name in cards[0].answers.probs}
    if not drawn:
        say(f"No model gives probabilities for {task.name}, so it has no ROC curves.")
        return
    card = next(iter(drawn.values()))[0]
    names = [name for name, count in zip(task.class_names, card.table(task).sum(1), strict=True) if count]
    if len(task.classes) == 2:
        names = [positive_class(task) or task.class_names[1]]
    across = min(len(names), _PANELS_ACROSS)
    down = -(-len(names) // across)
    with _figure(path, f"{task.name}, {card.answers.split} split", (5 * across, 5.2 * down)) as figure:
        for place, name in enumerate(names, 1):
            axes = figure.add_subplot(down, across, place, title=f"{name} against the rest")
            _roc(axes, task, {model: (cards, name) for model, cards in drawn.items()})


@contextmanager
def _figure(path: Path, title: str, size: tuple[float, float]) -> Iterator[Any]:
    with rc_context({"text.parse_math": False}):  # a dollar sign in a class's name is only that
        figure = Figure(size, layout="constrained")
        figure.suptitle(title, wrap=True)
        yield figure
        with atomic_path(path) as partial:
            figure.savefig(partial, dpi=150)


def _confusion(axes: Any, table: Floats, names: Sequence[str]) -> None:
    answers = [*names, "(no answer)"] if table[:, -1].any() else names
    # Shaded by share of the true class, or the rare classes would all look empty.
    shares = (table / table.sum(axis=1, keepdims=True).clip(1))[:, : len(answers)]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{table[row, column]:,.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(answers)), answers, rotation=35, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Answer", ylabel="Label")


def _roc(axes: Any, task: Task, curves: Mapping[str, tuple[Sequence[Scorecard], str]]) -> None:
    """`curves` has a model's scorecards and one class, by the name to show."""
    lines, names = axes.plot([0, 1], [0, 1], ":", color="grey"), ["chance"]
    for shown, (cards, name) in curves.items():
        number = task.class_names.index(name)
        is_class = np.concatenate([card.labels[task.name][card.labelled(task)] for card in cards]) == number
        probs = np.concatenate([card.answers.probs[task.name][card.labelled(task), number] for card in cards])
        if is_class.any() and not is_class.all():
            false, true, _ = roc_curve(is_class, probs)
            lines += axes.plot(false, true)
            names.append(f"{shown} (AUC {auc(false, true):.3f})")
    axes.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    axes.legend(lines, names, loc="lower right", fontsize="small")


def _projections(card: Scorecard, sample: Any) -> dict[str, dict[str, Floats]]:
    """By layer and method, two coordinates for each of the sampled rows. Only a network has any."""
    if not (run := card.answers.run) or len(sample) < _FEWEST_POINTS:
        return {}
    try:
        layers = run.model.embeddings(card.rows.iloc[sample])
    except CurateError as error:  # its stored answers can be scored without its weights
        say(f"No embeddings were drawn. {error}")
        return {}
    methods = {
        "PCA": PCA(2, random_state=0),
        "t-SNE": TSNE(perplexity=min(_PERPLEXITY, (len(sample) - 1) / 3), random_state=0),
    }
    return {
        layer: {name: method.fit_transform(vectors) for name, method in methods.items()}
        for layer, vectors in layers.items()
        if vectors.shape[1] > 1 and np.ptp(vectors, axis=0).any()
    }


def _embeddings(
    figure: Any, projections: Mapping[str, Mapping[str, Floats]], labels: Any, names: Sequence[str]
) -> None:
    colours = colormaps["tab10" if len(names) <= 10 else "tab20"]
    # The rarer classes are drawn last, on top.
    present = sorted((n for n in range(len(names)) if n in labels), key=lambda n: -(labels == n).sum())
    panels = figure.subplots(2, len(projections), squeeze=False)
    for column, (layer, methods) in zip(panels.T, projections.items(), strict=True):
        for axes, (method, points) in zip(column, methods.items(), strict=True):
            dots = [
                axes.scatter(*points[labels == n].T, 12, [colours(n % 20)], alpha=0.7, lw=0) for n in present
            ]
            axes.set(title=f"{layer}, {method}", xticks=[], yticks=[])
    figure.legend(dots, [names[number] for number in present], loc="outside right center", markerscale=2)
