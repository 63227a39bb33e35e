"""The answers in a table of someone's own predictions, joined to the dataset by id."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.answers.base import UNNAMED, Answers, Verdicts
from toxcurate.models.answers.class_map import ClassMap, positive_class
from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.data import PUBLISHED_ID, Data
from toxcurate.models.scoring.decisions import where_applying
from toxcurate.models.scoring.metrics import NO_ANSWER
from toxcurate.progress import say
from toxcurate.schemas.tasks import Task, look_up, loose_key
from toxcurate.tables import USUAL_HEADINGS, Role, Table, find_table, heading_key, usual_role, with_roles
from toxcurate.tables.cells import as_list, is_missing, whole_ids
from toxcurate.tables.roles import ask, check_role_names, has_column, named_headings, places_among, places_of
from toxcurate.tables.suggestions import likeliest_column, option_for, say_ignored, unexplained_columns
from toxcurate.wording import counted, listed

_FEWEST_ROWS_TO_DOUBT = 20  # a perfect score on fewer may be luck
_ROUNDING = 0.021  # how far from 1 a row's probabilities may sum, as two decimals leave them
_PREDICTED, _PROBABILITY = USUAL_HEADINGS["prediction"], USUAL_HEADINGS["probability"]


def table_answers(given: str | Path | pd.DataFrame, mapping: ClassMap, split: str) -> Answers:
    """Rows of the dataset's other splits are ignored. Each row to be scored must have an answer."""
    table, data = with_answer_roles(_read(given, mapping), mapping), mapping.data
    name, rows = str(table.path), data.rows_to_score(split)
    its_ids = whole_ids(table.column("id"))
    ids = _ids_in_use(pd.Series(its_ids, dtype="str"), data, rows, name)
    place_of = {id: place for place, id in enumerate(its_ids)}
    if not ids.isin(place_of).any():
        raise CurateError(f"{name} answers no {split} row. Name the split that it answers with --split.")
    classes, probs = mapping.translate(read_verdicts(table, list(map(place_of.get, ids)), mapping), name)
    # Any class in place of a missing answer shows whether the other answers make the task apply.
    applying = where_applying({task: np.abs(numbers) for task, numbers in classes.items()}, data.recipe)
    for task, numbers in classes.items():
        labels = class_numbers(rows, data.recipe.task(task))
        labelled, excused = labels != UNLABELLED, applying[task] == NO_ANSWER
        if (missing := labelled & (numbers == NO_ANSWER) & ~excused).any():
            raise CurateError(
                f"{name} has no answer to {task} for {missing.sum():,} of the "
                f"{counted(int(labelled.sum()), f'{split} row')}: {listed(ids[missing].tolist())}. "
                "Add them, or name the split that it answers with --split."
            )
        if task in probs and np.isnan(probs[task][labelled]).any():
            del probs[task]
        if (numbers == labels)[labelled].all():
            _doubt_perfect_score(table, task, int(labelled.sum()))
    if "scores" not in table:  # what `predict` writes is read as it is
        say_ignored(table)
    return Answers(Path(name).name, data, split, rows, classes, probs)


def _read(given: str | Path | pd.DataFrame, mapping: ClassMap) -> Table:
    roles = identifying_roles(mapping)
    if not isinstance(given, pd.DataFrame):
        # Shared tasks take their answers as two columns without a header.
        return find_table(Path(given), roles, unheaded=("id", "prediction"))
    frame = given.reset_index(drop=given.index.name in (None, *given.columns)).rename(columns=str)
    return Table.of(Path("The table"), frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _doubt_perfect_score(table: Table, task: str, rows: int) -> None:
    """The column that was read may be the true labels, in a copy of the test set."""
    if f"prediction of {task}" not in table and f"label of {task}" in table:
        heading = table.heading(f"label of {task}")
        if others := unexplained_columns(table):
            problem = (
                f"{heading!r} has every label of {task} right, so it may be the truth and not the answers. "
                "Name the column of predictions, even if it is that one."
            )
            raise ask(
                table, problem, option_for(f"--column {task}=", likeliest_column(table, "prediction", others))
            )
    if rows >= _FEWEST_ROWS_TO_DOUBT:
        say(f"{table.path} has every label of {task} right. Check that its column holds predictions.")


def _ids_in_use(given: pd.Series, data: Data, rows: pd.DataFrame, name: str) -> pd.Series:
    """The ids of `rows`, of the kind that the table uses: ours, or those that they were published with."""
    kinds = [kind for kind in ("id", PUBLISHED_ID) if kind in rows]
    kind = max(kinds, key=lambda kind: given.isin(data.rows[kind].dropna().astype("str")).sum())
    ids = rows[kind].fillna(rows["id"]).astype("str")
    known = data.rows[kind].fillna(data.rows["id"]).astype("str")
    remedy = "Give each row of the split one line, under its id or published_id."
    if PUBLISHED_ID not in rows or data.rows[PUBLISHED_ID].isna().all():
        remedy += " The dataset has no published_id: to keep a table's own ids, import it with --id COLUMN."
    problems = {
        "that the dataset lacks": given[~given.isin(known)].replace("", "(empty)"),
        "more than once": given[given.duplicated() & given.isin(ids)],
    }
    for problem, found in problems.items():
        if len(wrong := found.unique().tolist()):
            absent = ids[~ids.isin(given)].tolist()
            raise CurateError(
                f"{name} has {counted(len(wrong), 'id')} {problem}: {listed(wrong)}. "
                + (f"It lacks {len(absent):,} of the split's: {listed(absent)}. " if absent else "")
                + remedy
            )
    # Published files often number each split from 1, so an id alone may not say which row it is.
    if len(shared := ids[ids.duplicated()].unique().tolist()):
        raise CurateError(
            f"{name} uses published ids, which several rows of the split share: {listed(shared)}. "
            "Use the export's own id column."
        )
    return ids


def identifying_roles(mapping: ClassMap) -> list[Role]:
    """The roles by which the header is known. A class's name may head a column, and also stands in rows."""
    check_role_names(mapping.columns, ["id", *mapping.recipe.task_names])
    published = [column.heading for column in mapping.recipe.layout.columns if column.field == "published_id"]
    return [
        usual_role("id", mapping.columns, declared=["id", "published_id", *published]),
        Role("prediction", usual=[*_PREDICTED, *USUAL_HEADINGS["label"], *mapping.recipe.task_names]),
    ]


def with_answer_roles(table: Table, mapping: ClassMap) -> Table:
    """Finds each task's columns: its prediction, its classes' probabilities, or one named after it.

    A copy of the test set holds the true labels under that name, so a prediction goes before it.
    """
    tasks = mapping.recipe.tasks
    roles = [identifying_roles(mapping)[0], *(Role(name, declared=[name]) for name in ("text", "split"))]
    if _is_predict_output(table):
        return with_roles(table, [*roles, Role("scores", named=["scores"])], ["id"])
    headed = [task for task in tasks if has_column(table, Role(task.name, declared=[task.name]))]
    class_keys = {task.name: _class_keys(task, mapping) for task in tasks}
    uses = Counter(key for keys in class_keys.values() for key in keys)
    answering = []
    for task in tasks:
        theirs = mapping.task_names.get(task.name, task.name)
        # Where no other task could be meant, a heading need not name this one.
        is_alone = theirs == task.name and [task] in (list(tasks), headed)
        predicted = [*_joined([theirs], _PREDICTED), *(_PREDICTED if is_alone else ())]
        predicted += _joined(_PREDICTED, ["label", "class"]) if is_alone else []
        named, option = named_headings(task.name, mapping.columns), f"--column {task.name}="
        answering.append(Role(f"prediction of {task.name}", named, usual=predicted, option=option))
        if not named:
            label = USUAL_HEADINGS["label"] if len(tasks) == 1 else ()
            answering.append(Role(f"label of {task.name}", declared=[theirs], usual=label, option=option))
        for key, spelling in class_keys[task.name].items():
            names = [f"{theirs} {key}", *([key] if uses[key] == 1 else ())]
            headings = [*names, *_joined(names, _PROBABILITY), *(f"{theirs} {p} {key}" for p in _PROBABILITY)]
            answering.append(Role(f"probability of {task.name} {spelling}", usual=headings))
        lone = [*_joined([theirs], _PROBABILITY), *(_PROBABILITY if is_alone else ())]
        answering.append(Role(f"probability of {task.name}", usual=lone))
    if not any(has_column(table, role) for role in answering):
        # Which task these answer shows from their classes, as with a ready-made classifier.
        answering.append(Role("prediction", usual=[*_PREDICTED, UNNAMED], option=answering[0].option))
    table = with_roles(table, [*roles, *answering], ["id", [role.name for role in answering]])
    for task in tasks:
        if task.name not in mapping.task_names:
            _check_no_rival(table, task, class_keys[task.name])
    return table


def _check_no_rival(table: Table, task: Task, classes: Collection[str]) -> None:
    """A label may be the truth, and a lone score a confidence, where an unread column has classes too."""
    doubtful = [role for role in (f"label of {task.name}", f"probability of {task.name}") if role in table]
    if not doubtful or f"prediction of {task.name}" in table:
        return
    truths = places_among(table, USUAL_HEADINGS["truth"])
    for place in unexplained_columns(table):
        values = {heading_key(cell) for cell in set(table.cells_at(place)) if not is_missing(cell)}
        if place not in truths and len(values) > 1 and values.issubset(classes):
            heading = table.headings[place]
            problem = f"{table.heading(doubtful[0])!r} and {heading!r} could each be the predictions."
            raise ask(table, problem, option_for(f"--column {task.name}=", [heading]))


def read_verdicts(table: Table, places: Sequence[int | None], mapping: ClassMap) -> dict[str, Verdicts]:
    """The answers in the rows at these places, where None stands for a row that the table lacks.

    The table must have come from `with_answer_roles`.
    """
    name = str(table.path)

    def cells_at(place: int) -> pd.Series:
        cells = ["" if row is None else table.records[row][place] for row in places]
        return pd.Series(cells, dtype="str", name=table.headings[place])

    def column(role: str) -> pd.Series | None:
        return cells_at(table.roles[role][0]) if role in table else None

    if (scores := column("scores")) is not None:
        by_task = _objects(scores, name)
        choices = {task: cells_at(place) for task in by_task for place in places_of(table, task)}
        return {task: _predict_verdicts(choices.get(task), by_task[task], name) for task in by_task}
    if (unnamed := column("prediction")) is not None:
        return {UNNAMED: Verdicts(unnamed.mask(unnamed == ""))}
    found = {}
    for task in mapping.recipe.tasks:
        by_class = {
            spelling: _probabilities(cells, name)
            for spelling in _class_keys(task, mapping).values()
            if (cells := column(f"probability of {task.name} {spelling}")) is not None and (cells != "").any()
        }
        roles = [f"{kind} of {task.name}" for kind in ("prediction", "label", "probability")]
        answer = next((column(role) for role in roles if role in table), None)
        if by_class and roles[0] not in table and not places_of(table, task.name):
            answer = None  # beside probabilities, a column called label holds the truth
        if verdicts := _task_verdicts(answer, by_class, task, mapping, name):
            found[mapping.task_names.get(task.name, task.name)] = verdicts
    return found


def _is_predict_output(table: Table) -> bool:
    """What `predict` writes has `scores`, with each task's probabilities by class."""
    cells = (cell for place in places_of(table, "scores") for cell in table.cells_at(place))
    return any(re.match(r"\{.*\{", cell) for cell in cells)


def _predict_verdicts(choices: pd.Series | None, objects: pd.Series, table: str) -> Verdicts:
    scores = pd.DataFrame([each if isinstance(each, dict) else {} for each in objects])
    verdicts = _with_scores(None if choices is None else choices.mask(choices == ""), scores, table)
    return _with_scores(None, scores, table) if verdicts.multi_label else verdicts


def _joined(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Each of the first words with each of the second, in either order."""
    return [heading for a in first for b in second for heading in (f"{a} {b}", f"{b} {a}")]


def _class_keys(task: Task, mapping: ClassMap) -> dict[str, str]:
    """Each way to name a class in a heading, by its `heading_key`."""
    numbers = map(str, range(len(task.classes)))
    names = [*numbers, *task.spellings(), *mapping.mapped_names(task)]
    return {heading_key(name): name for name in names}


def _probabilities(column: pd.Series, table: str) -> pd.Series:
    if (numbers := _numbers(column)) is None:
        cell = next(cell for cell in column.unique() if _numbers(pd.Series([cell])) is None)
        raise CurateError(
            f"{table}: {column.name} is headed as a class's probability, but holds {cell[:40]!r}. "
            "Mend the cell, or rename the column."
        )
    return numbers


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
    """Reads numbers with a decimal point or comma. It gives None if any cell holds something else."""
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return None if (numbers.isna() & ~column.map(is_missing)).any() else numbers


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
    objects = [as_list(cell) if cell else {} for cell in column.tolist()]
    if not all(isinstance(each, dict) for each in objects):
        raise CurateError(
            f'{table}: cannot read {column.name} as objects such as {{"toxic": 0.9}}. Mend its cells.'
        )
    return pd.DataFrame(objects).rename(columns=str)
