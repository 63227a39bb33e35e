"""`compare`: several models in one table, with the baselines, and a test of each against the best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from scipy import stats

from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.extras import require_packages
from toxcurate.models.answers.class_map import Pairs
from toxcurate.models.answers.gathering import Answerer, answers_on, gather_answers, read_mapped
from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.data import Data, rows_digest
from toxcurate.models.runs import Run
from toxcurate.models.scoring.metrics import HEADLINE, OVERALL, Floats, Scores, deviations, overall, score
from toxcurate.models.scoring.scorecard import Scorecard
from toxcurate.schemas.tasks import Task

_TITLES = {
    "accuracy": "Accuracy",
    "weighted_f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "weighted_accuracy": "Weighted accuracy",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
}
_TESTS = {
    "bootstrap": "a paired bootstrap of whole groups",
    "corrected-t": "a paired t-test, with Nadeau and Bengio's correction for overlapping splits",
    "welch-t": "Welch's t-test over the runs",
    "one-sample-t": "a t-test of the runs against the single score",
}
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}
_MARKDOWN = {character: f"\\{character}" for character in "\\|*_`<[]"}


ScoreRow = dict[str, Any]
_PrintedCell = tuple[str, bool]  # its text, and whether it is bold
_GivenData = Data | str | Path


@dataclass(frozen=True)
class Comparison(Record):
    """What `compare` returns, with its tables in Markdown and LaTeX.

    On several datasets, the table has a line per model and a column per dataset and task.
    """

    rows: list[ScoreRow]  # per dataset and task: the baselines, then each model in the order given
    metric: str

    def markdown(self) -> str:
        head, *body = (f"| {' | '.join(cells)} |" for cells in self._escaped(_MARKDOWN, "**%s**"))
        rule = "".join({"l": "|---", "r": "|--:"}[side] for side in self._alignment()) + "|"
        return "\n".join([head, rule, *body, "", self._note()])

    def latex(self) -> str:
        head, *body = (" & ".join(cells) + r" \\" for cells in self._escaped(_LATEX, r"\textbf{%s}"))
        start = rf"\begin{{tabular}}{{{self._alignment()}}}"
        return "\n".join(
            [f"% {self._note()}", start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
        )

    @property
    def _across_datasets(self) -> bool:
        return len({row["dataset"] for row in self.rows}) > 1

    def _lines(self) -> list[list[_PrintedCell]]:
        return self._line_per_model() if self._across_datasets else self._line_per_row()

    def _alignment(self) -> str:
        return ("l" if self._across_datasets else "ll").ljust(len(self._lines()[0]), "r")

    def _escaped(self, escapes: Mapping[str, str], bold: str) -> list[list[str]]:
        table = str.maketrans(dict(escapes))
        return [
            [(bold if is_bold else "%s") % " ".join(text.split()).translate(table) for text, is_bold in line]
            for line in self._lines()
        ]

    def _line_per_row(self) -> list[list[_PrintedCell]]:
        metrics = dict.fromkeys((*HEADLINE, self.metric))
        headings = ("Task", "Model", "Runs", *(_TITLES[name] for name in metrics), "Without leaks", "p")
        lines = [[(heading, False) for heading in headings]]
        for row in self.rows:
            clean, p = row["without_leaks"], row["p"]
            lines.append(
                [
                    *((row["task"], False), (_model(row), row["best"]), (str(row["runs"]), False)),
                    *((_score(row, name), row["best"] and name == self.metric) for name in metrics),
                    ("-" if clean is None else f"{clean:.3f}", False),
                    ("-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}", False),
                ]
            )
        return lines

    def _line_per_model(self) -> list[list[_PrintedCell]]:
        cells: dict[str, dict[str, _PrintedCell]] = {}
        for row in self.rows:
            text = _score(row, self.metric)
            if row["leaking_rows"]:
                text += " (-)" if row["without_leaks"] is None else f" ({row['without_leaks']:.3f})"
            cells.setdefault(_model(row), {})[f"{row['dataset']}: {row['task']}"] = text, row["best"]
        columns = dict.fromkeys(f"{row['dataset']}: {row['task']}" for row in self.rows)
        return [
            [(heading, False) for heading in ("Model", *columns)],
            *([(model, False), *(own.get(c, ("-", False)) for c in columns)] for model, own in cells.items()),
        ]

    def _note(self) -> str:
        metric, used = _TITLES[self.metric], {row["test"] for row in self.rows}
        if self._across_datasets:
            notes = [f"{metric}, the best in bold. In brackets, where rows leak: the score on the others."]
        else:
            notes = [f"Without leaks: {metric} on the rows that match no earlier split."]
            if tests := "; or ".join(text for name, text in _TESTS.items() if name in used):
                notes.append(f"p: two-sided, of {metric} against the best model (bold), by {tests}.")
        if not all(row["leaks_checked"] for row in self.rows):
            notes.append("Leaks could not be checked for models whose training rows are not known.")
        if any(row["deviations"] for row in self.rows):
            notes.append("± is the standard deviation over runs.")
        return " ".join(notes)


def _model(row: ScoreRow) -> str:
    return str(row["model"]) + (" (untrained)" if row["untrained"] else "")


def _score(row: ScoreRow, metric: str) -> str:
    return f"{row[metric]:.3f}" + (f" ± {row['deviations'][metric]:.3f}" if row["deviations"] else "")


def compare(
    runs: Mapping[str, Answerer] | Sequence[Answerer] | Path,
    dataset: Mapping[str, _GivenData] | Sequence[_GivenData] | _GivenData | None = None,
    split: str = "test",
    metric: str = "macro_f1",
    *,
    mapping: Pairs | None = None,
    columns: Mapping[str, str] | None = None,
    plots: str | Path | None = None,
) -> Comparison:
    """`runs` are what `evaluate` takes, by the name to show or else under their own. So are several datasets.

    `mapping` and `columns` are as for `evaluate`. `plots` is a folder to draw all the ROC curves into.
    """
    if metric not in OVERALL:
        raise CurateError(f"Cannot compare by {metric!r}. Choose one of: {', '.join(OVERALL)}.")
    if not (models := _by_name(runs)):
        raise CurateError("There is nothing to compare. Name at least one run.")
    if plots is not None:
        require_packages("Drawing plots", "matplotlib")
    datasets = {} if dataset is None else _by_name(dataset)
    read = (
        dict(zip(datasets, read_mapped([*datasets.values()], mapping, columns), strict=True))
        if datasets
        else {}
    )
    rows = []
    for dataset_name in read or [None]:
        scored = {}
        for name, model in models.items():
            if dataset_name is None:
                found = answers_on(model, None, split, mapping)
            else:
                found = gather_answers(model, read[dataset_name], split)
            scored[name] = [Scorecard(answers) for answers in found]
        _check_comparable(scored)
        for task in {t.name: t for cards in scored.values() for card in cards for t in card.tasks}.values():
            having = {name: [card for card in cards if task in card.tasks] for name, cards in scored.items()}
            cards_by_model = {name: cards for name, cards in having.items() if cards}
            rows += [row | {"dataset": dataset_name} for row in _task_rows(task, cards_by_model, metric)]
            if plots is not None:
                from toxcurate.models.scoring.plots import draw_comparison

                start = f"{quote(str(dataset_name), safe='')}-" if len(read) > 1 else ""
                draw_comparison(task, cards_by_model, Path(plots) / f"{start}{task.name}-roc-compared.png")
    return Comparison(rows, metric)


def _by_name(given: Any) -> dict[str, Any]:
    """Names models or datasets after their files, or after their whole paths if two names are alike."""
    if isinstance(given, Mapping):
        return dict(given)
    each = [given] if isinstance(given, Answerer | Data) else list(given)
    places = [one.folder if isinstance(one, Run | Data) else one for one in each]
    paths = [Path(p) if isinstance(p, str | Path) else Path(str(n)) for n, p in enumerate(places, 1)]
    names = [path.resolve().name for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else map(str, paths), each, strict=True))


def _check_comparable(scored: Mapping[str, list[Scorecard]]) -> None:
    """Scores on different rows in one column would pass for a difference between models."""
    first, *others = scored
    for name in others:
        shared = [task.name for task in scored[first][0].tasks if task in scored[name][0].tasks]
        ours, theirs = ([rows_digest(e.rows, shared, ()) for e in scored[side]] for side in (first, name))
        # Repeats on one split may differ in number. Repeats over several must pair off.
        if ours != theirs and len({*ours, *theirs}) > 1:
            raise CurateError(
                f"{first} and {name} are scored on different rows. Give --dataset, or train both "
                "with the same dataset, --runs and seed."
            )


def _task_rows(task: Task, cards_by_model: Mapping[str, list[Scorecard]], metric: str) -> list[ScoreRow]:
    baselines = [card.baselines[task.name] for card in max(cards_by_model.values(), key=len)]
    rows = [
        _row(task, f"{name} (baseline)", [each[name] for each in baselines if name in each])
        for name in baselines[0]
    ]
    scores = {name: [overall(card.table(task)) for card in cards] for name, cards in cards_by_model.items()}
    best = max(cards_by_model, key=lambda name: np.mean([each[metric] for each in scores[name]]))
    for name, cards in cards_by_model.items():
        clean = [table for card in cards if (table := card.table(task, ~card.leaking)).any()]
        p, test = (None, None) if name == best else _difference(task, cards, cards_by_model[best], metric)
        checked = all(card.answers.leaks_checked for card in cards)
        leaking = float(np.mean([card.table(task, card.leaking).sum() for card in cards]))
        can_tell = checked or leaking > 0
        extras = {
            "leaking_rows": math.ceil(leaking) if can_tell else None,
            "without_leaks": float(score(np.array(clean), metric).mean()) if clean and can_tell else None,
            "leaks_checked": checked,
            "untrained": task.name in cards[0].answers.untrained,
        }
        rows.append(_row(task, name, scores[name]) | extras | {"best": name == best, "p": p, "test": test})
    return rows


def _row(task: Task, name: str, scores: list[Scores]) -> ScoreRow:
    return (
        {"task": task.name, "model": name, "runs": len(scores)}
        | {metric: float(np.mean([each[metric] for each in scores])) for metric in OVERALL}
        | {"deviations": deviations(scores), "without_leaks": None, "best": False, "p": None, "test": None}
        | {"leaking_rows": None, "leaks_checked": True, "untrained": False}
    )


def _difference(
    task: Task, ours: list[Scorecard], best: list[Scorecard], metric: str
) -> tuple[float | None, str | None]:
    """The p-value of the gap, and the name of the test that suits how the runs were repeated."""
    if len(ours) == len(best) == 1:
        lower, higher = ours[0].resampled(task), best[0].resampled(task)
        if lower is None or higher is None:
            return None, None
        gaps = score(higher, metric) - score(lower, metric)
        rarer = min((gaps <= 0).sum(), (gaps >= 0).sum())
        return min(1.0, float(2 * (rarer + 1) / (len(gaps) + 1))), "bootstrap"
    fewer, more = sorted(
        (np.array([score(e.table(task), metric) for e in side]) for side in (ours, best)), key=len
    )
    repeats = max(ours, best, key=len)
    if len({tuple(each.rows["id"]) for each in repeats}) > 1:
        trained = [class_numbers(card.answers.data.split("train"), task) != UNLABELLED for card in repeats]
        tested = [card.labelled(task) for card in repeats]
        overlap = np.mean(
            [test.sum() / max(train.sum(), 1) for test, train in zip(tested, trained, strict=True)]
        )
        return corrected_t_test(more - fewer, float(overlap)), "corrected-t"
    if len(fewer) == 1:
        return corrected_t_test(more - fewer, 0), "one-sample-t"
    if not (fewer.std() or more.std()):
        return None, None
    sides = [(side.mean(), side.std(ddof=1), len(side)) for side in (fewer, more)]
    return float(stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False).pvalue), "welch-t"


def corrected_t_test(gaps: Floats, test_to_train: float) -> float | None:
    """Random splits share rows, so the plain paired test is too bold. This widens its variance.

    With a ratio of 0 it is the plain test. None when the gaps do not vary, since t is then undefined.
    """
    error = np.sqrt(gaps.var(ddof=1) * (1 / len(gaps) + test_to_train))
    return float(2 * stats.t.sf(abs(gaps.mean()) / error, len(gaps) - 1)) if error > 1e-12 else None
