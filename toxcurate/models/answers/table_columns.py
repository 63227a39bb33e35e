"""Which columns of a table of predictions answer which task, and how their cells are read."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.answers.base import UNNAMED, Verdicts
from toxcurate.models.answers.class_map import ClassMap, positive_class
from toxcurate.progress import say
from toxcurate.schemas.tasks import Task, look_up, loose_key
from toxcurate.tables import heading_key

# Parts of headings, as `heading_key` leaves them.
_PREDICTED = "(?:pred|preds|predicted|prediction|predictions|answer)"
_SOME_PREDICTION = ".*pred(?:s|icted|ictions?)?(?:label|class)?|yhat"  # y_pred, bert_prediction
_PROBABILITY = "(?:p|prob|probs|proba|probability|probabilities|score|scores)"
_ROUNDING = 0.021  # how far from 1 a row's probabilities may sum, as two decimals leave them


def read_verdicts(cells: pd.DataFrame, mapping: ClassMap, table: str) -> dict[str, Verdicts]:
    """`cells` are text, and "" where empty."""
    if found := _predict_output(cells, table):
        return found
    tasks = mapping.recipe.tasks
    class_keys = {task.name: _class_keys(task, mapping) for task in tasks}
    uses = Counter(key for keys in class_keys.values() for key in keys)
    headed = [task for task in tasks if any(heading_key(task.name) in heading_key(name) for name in cells)]
    for task in tasks:
        theirs = mapping.task_names.get(task.name, task.name)
        name = re.escape(heading_key(theirs))
        optional_name = f"(?:{name})?"  # where nothing else could be meant, a heading need not name the task
        scores = {}
        for key, spelling in class_keys[task.name].items():
            start = f"{_PROBABILITY}?{optional_name if uses[key] == 1 else name}{_PROBABILITY}?"
            found_under = _headed(cells, f"{start}{re.escape(key)}{_PROBABILITY}?")
            if found_under and (numbers := _numbers(cells[found_under[0]])) is not None and numbers.count():
                scores[spelling] = numbers
        is_alone = theirs == task.name and [task] in (list(tasks), headed)
        qualifier = optional_name if is_alone else name
        # A copy of the test set holds the labels too, so a heading that says "predicted" goes first.
        predicted = f"{_PREDICTED}{qualifier}(?:label|class)?|{name}{_PREDICTED}"
        patterns = [predicted, _SOME_PREDICTION, name] if is_alone else [predicted, name]
        if not scores:
            patterns += ["label|class"] if len(tasks) == 1 else []
            patterns.append(f"{_PROBABILITY}{qualifier}|{name}{_PROBABILITY}")
        if verdicts := _task_verdicts(_answer_column(cells, patterns, table), scores, task, mapping, table):
            found[theirs] = verdicts
    unnamed = [_PREDICTED, _SOME_PREDICTION, UNNAMED]
    if not found and (column := _answer_column(cells, unnamed, table)) is not None:
        found[UNNAMED] = Verdicts(column.mask(column == ""))
    if not found:
        raise CurateError(
            f"{table} has no column of answers among: {', '.join(cells.columns)[:300]}. It needs one for "
            f"{' or '.join(mapping.recipe.task_names)}, or one of probabilities for each class. "
            "For a column of another name, add --map COLUMN=TASK."
        )
    return found


def _predict_output(cells: pd.DataFrame, table: str) -> dict[str, Verdicts]:
    """What `predict` wrote, for a run of any recipe: `scores` has each task's probabilities by class."""
    if "scores" not in cells or not cells["scores"].str.match(r"\{.*\{").any():
        return {}
    by_task = _objects(cells["scores"], table)
    found = {}
    for name, column in by_task.items():
        scores = pd.DataFrame([each if isinstance(each, dict) else {} for each in column])
        choices = cells[name].mask(cells[name] == "") if name in cells else None
        verdicts = _with_scores(choices, scores, table)
        found[name] = _with_scores(None, scores, table) if verdicts.multi_label else verdicts
    return found


def _class_keys(task: Task, mapping: ClassMap) -> dict[str, str]:
    """Each way to name a class in a heading, by its `heading_key`."""
    numbers = map(str, range(len(task.classes)))
    names = [*numbers, *task.spellings(), *mapping.mapped_names(task)]
    return {heading_key(name): name for name in names}


def _headed(cells: pd.DataFrame, pattern: str) -> list[str]:
    return [name for name in cells if re.fullmatch(pattern, heading_key(name))]


def _answer_column(cells: pd.DataFrame, patterns: Iterable[str], table: str) -> pd.Series | None:
    """The column whose heading fits the earliest pattern."""
    for pattern in patterns:
        if len(names := _headed(cells, pattern)) > 1 and pattern == _SOME_PREDICTION:
            raise CurateError(
                f"{table} has several columns of predictions: {', '.join(names)}. "
                f"Choose one, as in --map {names[0]}=TASK."
            )
        if names:
            return cells[names[0]]
    return None


def _task_verdicts(
    column: pd.Series | None, by_class: dict[str, pd.Series], task: Task, mapping: ClassMap, table: str
) -> Verdicts | None:
    """`column` holds classes, one probability, or a list or an object of them."""
    choices, scores = None, pd.DataFrame(by_class)
    numbers = None if column is None else _numbers(column)
    if column is None:
        pass
    elif column.str.startswith("{").any():
        scores = _objects(column, table)
    elif column.str.startswith("[").any():
        scores = _lists(column, task, table)
    elif numbers is None or not (numbers.dropna() % 1).any() or look_up(column.max(), task.spellings()):
        choices = column.mask(column == "")
        choices = choices.map(_read_class_numbers(choices.dropna().unique().tolist(), task, mapping, table))
    elif scores.empty:
        if not (positive := positive_class(task)):
            raise CurateError(
                f"{table}: {column.name} holds one number a row, and it is not clear which class of "
                f"{task.name} that is the probability of. Name a column after each: "
                f"{', '.join(task.class_names)}."
            )
        scores = pd.DataFrame({positive: numbers})
    if scores.empty:
        return None if choices is None else Verdicts(choices)
    names = _read_class_numbers(scores.columns.tolist(), task, mapping, table)
    return _with_scores(choices, scores.rename(columns=names), table)


def _with_scores(choices: pd.Series | None, scores: pd.DataFrame, table: str) -> Verdicts:
    numbers = scores.apply(pd.to_numeric, errors="coerce")
    if len(wrong := scores.to_numpy()[(scores.notna() & ~(numbers.ge(0) & numbers.le(1 + 1e-6))).to_numpy()]):
        raise CurateError(
            f"{table} has {str(wrong[0])[:60]} where a probability belongs. Give numbers from 0 to 1: "
            "pass logits through a softmax or a sigmoid first."
        )
    totals = numbers.dropna().sum(axis=1)
    is_distribution = numbers.shape[1] > 1 and np.allclose(totals, 1, atol=_ROUNDING)
    return Verdicts(choices, numbers, multi_label=not is_distribution)


def _read_class_numbers(names: Sequence[str], task: Task, mapping: ClassMap, table: str) -> dict[str, str]:
    """Each name as it stands, unless all are ClassLabel numbers: places in the recipe's order, from 0."""
    unchanged = {name: name for name in names}
    by_place = {str(place): name for place, name in enumerate(task.class_names)}
    taken = {*map(loose_key, task.class_names), *mapping.mapped_names(task)}
    # A Hugging Face pipeline writes LABEL_1 for a class that has no name.
    places = {name: loose_key(name.removeprefix("LABEL_")) for name in names}
    if not (names and {*places.values()} <= by_place.keys()) or taken & {*by_place, *map(loose_key, names)}:
        return unchanged
    for name in names:
        place = by_place[places[name]]
        if (alias := look_up(name, task.spellings())) not in (None, place):
            raise CurateError(
                f"{table} answers {name} for {task.name}: that is {place} as a ClassLabel number, but "
                f"{alias} as the recipe spells it. Say which you mean, as in --map {name}={place}."
            )
    say(f"{table}: read {task.name} as {', '.join(f'{number}={name}' for number, name in by_place.items())}.")
    return {name: by_place[places[name]] for name in names}


def _numbers(column: pd.Series) -> pd.Series | None:
    """With a decimal point or comma. None if any cell holds something else."""
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return None if (numbers.isna() & ~column.str.lower().isin(["", "nan"])).any() else numbers


def _lists(column: pd.Series, task: Task, table: str) -> pd.DataFrame:
    """Lists as JSON or NumPy prints them, in the recipe's order."""
    lists = [re.findall(r"[^\s,\[\]]+", cell) for cell in column.tolist()]
    if {len(each) for each in lists} - {0, len(task.classes)}:
        raise CurateError(
            f"{table}: each list in {column.name} needs a probability for each class, in this order: "
            f"{', '.join(task.class_names)}."
        )
    return pd.DataFrame([dict(zip(task.class_names, each, strict=False)) for each in lists])


def _objects(column: pd.Series, table: str) -> pd.DataFrame:
    def parse(cell: str) -> Any:
        # pandas writes a dictionary into a CSV file as Python does.
        return ast.literal_eval(cell) if cell.startswith("{'") else json.loads(cell or "{}")

    try:
        return pd.DataFrame([dict(parse(cell)) for cell in column.tolist()]).rename(columns=str)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise CurateError(
            f'{table}: cannot read {column.name} as objects such as {{"toxic": 0.9}}. Mend its cells.'
        ) from error
