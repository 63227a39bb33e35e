"""`compare`: several runs in one table, with the baselines, and a test of each against the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from toxcurate.arguments import one_or_many
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.models.data import Data, rows_digest
from toxcurate.models.evaluation import Evaluation, evaluations
from toxcurate.models.runs import Run
from toxcurate.models.scoring.metrics import HEADLINE, Floats, headline, score
from toxcurate.schemas.tasks import Task

_HEADINGS = ("Task", "Model", "Runs", "Accuracy", "Weighted F1", "Macro F1", "Without leaks", "p")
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


@dataclass(frozen=True)
class Comparison(Record):
    rows: list[dict[str, Any]]  # per task: the baselines, then each model in the order given
    metric: str

    def markdown(self) -> str:
        lines = [f"| {' | '.join(cells)} |" for cells in self._cells(_MARKDOWN, "**%s**")]
        return "\n".join(
            [lines[0], "|---|---|" + "--:|" * (len(_HEADINGS) - 2), *lines[1:], "", self._note()]
        )

    def latex(self) -> str:
        head, *body = (" & ".join(cells) + r" \\" for cells in self._cells(_LATEX, r"\textbf{%s}"))
        start = r"\begin{tabular}{ll" + "r" * (len(_HEADINGS) - 2) + "}"
        return "\n".join(
            [f"% {self._note()}", start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
        )

    def _cells(self, escapes: Mapping[str, str], bold: str) -> list[list[str]]:
        table, lines = str.maketrans(dict(escapes)), [list(_HEADINGS)]
        for row in self.rows:
            deviations, p = row["deviations"], row["p"]
            model = " ".join(row["model"].split()) + (" (untrained)" if row["untrained"] else "")
            cells = [
                *(row["task"], model, str(row["runs"])),
                *(f"{row[m]:.3f}" + (f" ± {deviations[m]:.3f}" if deviations else "") for m in HEADLINE),
                "-" if row["without_leaks"] is None else f"{row['without_leaks']:.3f}",
                "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            ]
            lines.append([cell.translate(table) for cell in cells])
            for place in (1, 3 + HEADLINE.index(self.metric)) if row["best"] else ():
                lines[-1][place] = bold % lines[-1][place]
        return lines

    def _note(self) -> str:
        metric = _HEADINGS[3 + HEADLINE.index(self.metric)]
        note = f"Without leaks: {metric} on the rows that match no earlier split."
        if not all(row["leaks_checked"] for row in self.rows):
            note += " Leaks could not be checked for older runs that were trained on another dataset."
        if tests := "; or ".join(
            text for name, text in _TESTS.items() if any(r["test"] == name for r in self.rows)
        ):
            note += f" p: two-sided, of {metric} against the best model (bold), by {tests}."
        return note + (
            " ± is the standard deviation over runs." if any(r["deviations"] for r in self.rows) else ""
        )


def compare(
    runs: Mapping[str, Run | str | Path] | Sequence[str | Path] | Path,
    dataset: Data | str | Path | None = None,
    split: str = "test",
    metric: str = "macro_f1",
) -> Comparison:
    """`runs` has run folders, or folders of repeated runs, by the name to show or else under their own."""
    if metric not in HEADLINE:
        raise CurateError(f"Cannot compare by {metric!r}. Choose one of: {', '.join(HEADLINE)}.")
    if not isinstance(runs, Mapping):
        runs = list(one_or_many(runs))
        names = [Path(run).resolve().name for run in runs]
        runs = dict(zip(names if len(set(names)) == len(names) else map(str, runs), runs, strict=True))
    if not runs:
        raise CurateError("There is nothing to compare. Name at least one run.")
    scored = {name: evaluations(run, dataset, split) for name, run in runs.items()}
    _check_comparable(scored)
    rows = []
    for task in {task.name: task for repeats in scored.values() for task in repeats[0].tasks}.values():
        entrants = {name: repeats for name, repeats in scored.items() if task in repeats[0].tasks}
        rows += _task_rows(task, entrants, metric)
    return Comparison(rows, metric)


def _check_comparable(scored: Mapping[str, list[Evaluation]]) -> None:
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


def _task_rows(task: Task, entrants: Mapping[str, list[Evaluation]], metric: str) -> list[dict[str, Any]]:
    baselines = [each.baselines[task.name] for each in max(entrants.values(), key=len)]
    rows = [_row(task, f"{name} (baseline)", [each[name] for each in baselines]) for name in baselines[0]]
    scores = {name: [headline(each.table(task)) for each in repeats] for name, repeats in entrants.items()}
    best = max(entrants, key=lambda name: np.mean([each[metric] for each in scores[name]]))
    for name, repeats in entrants.items():
        clean = [table for each in repeats if (table := each.table(task, ~each.leaking)).any()]
        p, test = (None, None) if name == best else _difference(task, repeats, entrants[best], metric)
        checked = all(each.leaks_checked for each in repeats)
        without_leaks = float(score(np.array(clean), metric).mean()) if clean and checked else None
        extras = {"without_leaks": without_leaks, "best": name == best, "p": p, "test": test}
        extras |= {"leaks_checked": checked, "untrained": repeats[0].run.is_untrained(task.name)}
        rows.append(_row(task, name, scores[name]) | extras)
    return rows


def _row(task: Task, name: str, scores: list[dict[str, float]]) -> dict[str, Any]:
    values = {metric: [each[metric] for each in scores] for metric in HEADLINE}
    deviations = {m: float(np.std(v, ddof=1)) for m, v in values.items()} if len(scores) > 1 else None
    return (
        {"task": task.name, "model": name, "runs": len(scores)}
        | {metric: float(np.mean(each)) for metric, each in values.items()}
        | {"deviations": deviations, "without_leaks": None, "best": False, "p": None, "test": None}
        | {"leaks_checked": True, "untrained": False}
    )


def _difference(
    task: Task, ours: list[Evaluation], best: list[Evaluation], metric: str
) -> tuple[float | None, str | None]:
    """The p-value of the gap, and the name of the test that suits how the runs were repeated."""
    if len(ours) == len(best) == 1:
        if len(set(ours[0].groups.tolist())) < 2:
            return None, None
        gaps = score(best[0].resampled(task), metric) - score(ours[0].resampled(task), metric)
        rarer = min((gaps <= 0).sum(), (gaps >= 0).sum())
        return min(1.0, float(2 * (rarer + 1) / (len(gaps) + 1))), "bootstrap"
    fewer, more = sorted(
        (np.array([score(e.table(task), metric) for e in side]) for side in (ours, best)), key=len
    )
    repeats = max(ours, best, key=len)
    if len({tuple(each.rows["id"]) for each in repeats}) > 1:
        overlap = np.mean([len(each.rows) / max(len(each.run.splits["train"]), 1) for each in repeats])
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
