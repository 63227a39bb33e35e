"""What `compare` returns, and its tables in Markdown and LaTeX."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from toxcurate.display import Record
from toxcurate.models.scoring.metrics import HEADLINE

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


Row = dict[str, Any]
Cell = tuple[str, bool]  # its text, and whether it is bold


@dataclass(frozen=True)
class Comparison(Record):
    """On several datasets, the table has a line per model and a column per dataset and task."""

    rows: list[Row]  # per dataset and task: the baselines, then each model in the order given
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

    def _lines(self) -> list[list[Cell]]:
        return self._line_per_model() if self._across_datasets else self._line_per_row()

    def _alignment(self) -> str:
        return ("l" if self._across_datasets else "ll").ljust(len(self._lines()[0]), "r")

    def _escaped(self, escapes: Mapping[str, str], bold: str) -> list[list[str]]:
        table = str.maketrans(dict(escapes))
        return [
            [(bold if is_bold else "%s") % " ".join(text.split()).translate(table) for text, is_bold in line]
            for line in self._lines()
        ]

    def _line_per_row(self) -> list[list[Cell]]:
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

    def _line_per_model(self) -> list[list[Cell]]:
        cells: dict[str, dict[str, Cell]] = {}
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


def _model(row: Row) -> str:
    return str(row["model"]) + (" (untrained)" if row["untrained"] else "")


def _score(row: Row, metric: str) -> str:
    return f"{row[metric]:.3f}" + (f" ± {row['deviations'][metric]:.3f}" if row["deviations"] else "")
