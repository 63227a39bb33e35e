"""Where a model goes wrong: row by row, by kind of row, and where the label may be at fault."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toxcurate.datasets.reading import KEPT_PREFIX
from toxcurate.errors import CurateError
from toxcurate.models.base import texts_of
from toxcurate.models.data import PUBLISHED_ID, vote_counts
from toxcurate.models.scoring.metrics import NO_ANSWER, Floats, Integers, Scores, confusion, overall
from toxcurate.models.scoring.scorecard import Scorecard
from toxcurate.schemas.tasks import Task
from toxcurate.tables import heading_key

SLICES = ("corpus", "language", "channel", "code-mixing", "agreement")
_UNKNOWN = "unknown"
_HEAVY_MIXING = 25  # percent of the words outside the main language


def check_slices(names: Sequence[str], rows: pd.DataFrame) -> None:
    if unknown := [name for name in names if name not in ("all", *SLICES) and not _column_for(name, rows)]:
        raise CurateError(
            f"Cannot score by {unknown[0]!r}. Choose among: all, {', '.join(SLICES)}, or a column of text, "
            "such as one that `curate import --keep` carried along."
        )


def _column_for(name: str, rows: pd.DataFrame) -> str | None:
    """The column of text with this name. One that an import kept comes before the export's own."""
    by_key = {heading_key(column): column for column in rows}
    column = by_key.get(heading_key(f"{KEPT_PREFIX}{name}")) or (
        name if name in rows else by_key.get(heading_key(name))
    )
    return column if column and pd.api.types.is_string_dtype(rows[column].dropna()) else None


def slice_scores(card: Scorecard, task: Task, by: Sequence[str]) -> dict[str, dict[str, Scores]]:
    """The row count and scores of each value of each slice in `by`, the commonest value first.

    The name `all` stands for every slice that the rows have.
    """
    known = card.labelled(task)
    rows, labels, answers = (
        card.rows[known],
        card.labels[task.name][known],
        card.answers.classes[task.name][known],
    )
    found = {}
    for name in dict.fromkeys(each for given in by for each in (SLICES if given == "all" else [given])):
        values = _slice_values(rows, task, name).fillna(_UNKNOWN).replace("", _UNKNOWN)
        if name in by or (values != _UNKNOWN).any():
            parts = sorted(values.groupby(values).indices.items(), key=lambda part: -len(part[1]))
            found[name] = {
                str(value): {"rows": len(own)}
                | overall(confusion(labels[own], answers[own], len(task.classes)))
                for value, own in parts
            }
    return found


def _slice_values(rows: pd.DataFrame, task: Task, name: str) -> pd.Series:
    if column := _column_for(name, rows):
        return rows[column].astype("str")
    if name == "code-mixing":
        from toxcurate.text.mixing import measure_mixing

        mixings = [measure_mixing(text) for text in texts_of(rows)]
        index = np.array([mixing.mixing_index if mixing.words else np.nan for mixing in mixings])
        kinds = {"unmixed": index == 0, "light": index < _HEAVY_MIXING, "heavy": index >= _HEAVY_MIXING}
    elif name == "agreement":
        votes = vote_counts(rows, task)
        total, most = votes.sum(axis=1), votes.max(axis=1)
        kinds = {_UNKNOWN: total == 0, "one vote": total == 1, "unanimous": most == total}
        kinds |= {"majority": 2 * most > total, "no majority": 2 * most <= total}
    else:
        return pd.Series(index=rows.index, dtype="str")
    return pd.Series(np.select(list(kinds.values()), list(kinds), _UNKNOWN))


def answer_table(cards: Sequence[Scorecard]) -> pd.DataFrame:
    """A line per labelled row and task, and per run if they are repeated. The surest errors come first."""
    parts = []
    for number, card in enumerate(cards, 1):
        for task in card.tasks:
            labels, answers = card.labels[task.name], card.answers.classes[task.name]
            part = _lines(card.rows, task, labels, answers, card.answers.probs.get(task.name))
            part.insert(
                part.columns.get_loc("answer") + 1, "correct", np.where(labels == answers, "yes", "no")
            )
            part.insert(len(part.columns) - 1, "leaking", np.where(card.leaking, "yes", "no"))
            parts.append((part.assign(run=number) if len(cards) > 1 else part)[card.labelled(task)])
    return pd.concat(parts).sort_values(["correct", "confidence"], ascending=[True, False], kind="stable")


def suspect_table(cards: Sequence[Scorecard]) -> pd.DataFrame:
    """The labels that are most likely to be wrong, likeliest first, by confident learning.

    After Northcutt et al. (2021): another class is likelier than the label, and at least as likely as it is
    on average in the rows that have it. Repeated runs are averaged over those that scored the row.
    """
    parts = []
    for task in {task.name: task for card in cards for task in card.tasks}.values():
        own = [card for card in cards if task in card.tasks]
        rows = pd.concat([card.rows[card.labelled(task)] for card in own], ignore_index=True)
        labels = np.concatenate([card.labels[task.name][card.labelled(task)] for card in own])
        stacked = np.concatenate([_probabilities(card, task)[card.labelled(task)] for card in own])
        probs = pd.DataFrame(stacked).groupby(rows["id"], sort=False).mean().to_numpy()
        first = ~rows["id"].duplicated().to_numpy()
        rows, labels, each_row = rows[first], labels[first], np.arange(first.sum())
        of_label = probs[each_row, labels]
        usual = np.bincount(labels, of_label, len(task.classes))
        usual = usual / np.bincount(labels, minlength=len(task.classes)).clip(1)
        answers = probs.argmax(axis=1)
        margins, votes = probs.max(axis=1) - of_label, vote_counts(rows, task)
        lines = _lines(rows, task, labels, answers, probs if task.name in own[0].answers.probs else None)
        lines = lines.assign(_margin=margins, _lead=votes[each_row, labels] - votes[each_row, answers])
        parts.append(lines[(margins > 0) & (probs.max(axis=1) >= usual[answers] - 1e-9)])
    ranked = pd.concat(parts).sort_values(["_margin", "_lead"], ascending=[False, True], kind="stable")
    return ranked.drop(columns=["_margin", "_lead"])


def _probabilities(card: Scorecard, task: Task) -> Floats:
    """The model's probabilities. A model that gave none counts as certain of each answer."""
    certain = card.answers.classes[task.name][:, None] == np.arange(len(task.classes))
    return card.answers.probs.get(task.name, certain.astype(float))


def _lines(
    rows: pd.DataFrame, task: Task, labels: Integers, answers: Integers, probs: Floats | None
) -> pd.DataFrame:
    names = np.array([*task.class_names, None], object)  # the last is for -1

    def probability(classes: Integers) -> Floats:
        found = np.nan if probs is None else probs[np.arange(len(rows)), classes].round(4)
        return np.where(classes == NO_ANSWER, np.nan, found)

    ids = ["id", PUBLISHED_ID] if PUBLISHED_ID in rows and rows[PUBLISHED_ID].notna().any() else ["id"]
    return rows[ids].assign(
        task=task.name,
        label=names[labels],
        answer=names[answers],
        confidence=probability(answers),
        label_probability=probability(labels),
        votes=[
            "; ".join(
                f"{name}: {count}" for name, count in zip(task.class_names, counts, strict=True) if count
            )
            for counts in vote_counts(rows, task).tolist()
        ],
        text=texts_of(rows),
    )
