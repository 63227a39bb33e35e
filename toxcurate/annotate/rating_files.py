"""The ratings in anyone's files: a row per rating, a row per item, or Label Studio's exports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.studio_exports import is_studio_export, read_export, studio_votes
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.tables import USUAL_HEADINGS, Role, Table, find_table, heading_key, usual_role, with_roles
from toxcurate.tables.cells import as_number
from toxcurate.tables.classes import Meanings, class_key, find_classes
from toxcurate.tables.frames import table_frame
from toxcurate.tables.own_exports import known_tasks
from toxcurate.tables.roles import ask, check_role_names, named_headings
from toxcurate.tables.suggestions import (
    likeliest_column,
    likely_classes,
    likely_questions,
    option_for,
    say_ignored,
    suggest_votes,
)
from toxcurate.tables.votes import AnswerColumns, answer_columns, item_keys, read_votes, stated_classes
from toxcurate.wording import listed, printable

Files = str | Path | Iterable[str | Path]

MAX_CLASSES = 100
_CONTENT = ("text", "question")  # the roles that say what was rated
_ROLES = ("id", "annotator", "task", *_CONTENT, "raters", "video", "audio")


class RatingColumns(TypedDict, total=False):
    """What a table's headings do not say. `votes`, `counts` and `shares` hold `[TASK=]COLUMN,COLUMN`."""

    id: Sequence[str]  # several, if only together they name the item
    annotator: str | None
    votes: Sequence[str]
    counts: Sequence[str]
    shares: Sequence[str]
    columns: Mapping[str, str]  # the heading of any other role, or "" if no column has it
    label_map: Mapping[str, str]  # from `[TASK:]VALUE` to its class
    missing: Sequence[str]  # each `[TASK:]VALUE` that is no rating


@dataclass(frozen=True)
class _FileVotes:
    items: pd.Series  # those without a vote too
    votes: pd.DataFrame  # in the shape of `tables.votes`
    stated: dict[str, list[str]]  # by task, the classes that the file itself lists


def read_ratings(
    files: Files,
    tasks: Sequence[str] = (),
    ordinal: Mapping[str, Sequence[str]] | None = None,
    **named: Unpack[RatingColumns],
) -> list[Ratings]:
    """Ratings for each of `tasks`, or for each task that the files have. All list the same items.

    `ordinal` gives, per ordinal task, its classes in rising order; numbers need no order.
    """
    if unknown := named.keys() - RatingColumns.__annotations__.keys():
        raise TypeError(f"There is no argument {min(unknown)!r}.")
    check_role_names(named.get("columns", ()), _ROLES)
    paths, wanted = list(dict.fromkeys(map(Path, one_or_many(files)))), list(one_or_many(tasks))
    parts = _read_files(paths, wanted, list(ordinal or ()), named)
    by_key: dict[str, str] = {}  # files may differ in how they spell a task
    names = {task: by_key.setdefault(heading_key(task), task) for part in parts for task in part.stated}
    for name in (*wanted, *(ordinal or ())):
        if heading_key(name) not in by_key:
            raise CurateError(f"There is no task {name!r}. The tasks are: {', '.join(by_key.values())}.")
    items = pd.Index(pd.concat([part.items for part in parts]).unique())
    votes = pd.concat([part.votes for part in parts], ignore_index=True)
    votes = votes.assign(item=items.get_indexer(votes["item"]), question=votes["question"].map(names))
    meanings = Meanings(named.get("label_map", {}), list(one_or_many(named.get("missing", ()))))
    if unused := meanings.unused(votes["value"].unique(), names):
        say(printable(f"No rating is {listed([repr(value) for value in unused])}. Check its spelling."))
    orders = {by_key[heading_key(name)]: order for name, order in (ordinal or {}).items()}
    found = []
    for task in dict.fromkeys(by_key[heading_key(name)] for name in wanted) or by_key.values():
        own = votes[votes["question"] == task]
        stated = [
            c for part in parts for name, its in part.stated.items() if names[name] == task for c in its
        ]
        cells = own["value"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index
        if len(cells) > 10 * MAX_CLASSES:  # a column of texts is refused without a look at each
            raise _too_many_classes(task, len(cells))
        classes, class_of = find_classes(task, cells.tolist(), meanings.of_task(task, names), stated)
        classes = _in_order(task, classes, orders.get(task), is_stated=bool(stated))
        places = {cell: classes.index(name) for cell, name in class_of.items()}
        own = own.assign(label=own["value"].map(places)).dropna(subset="label").astype({"label": int})
        found.append(replace(_ratings(task, classes, items.tolist(), own), ordinal=task in orders))
    return found


def _read_files(
    paths: list[Path], tasks: list[str], ordinal: list[str], named: RatingColumns
) -> list[_FileVotes]:
    answers = [
        *answer_columns("votes", named.get("votes", ())),
        *answer_columns("counts", named.get("counts", ())),
        *answer_columns("shares", named.get("shares", ())),
    ]
    if len({heading_key(each.task) for each in answers}) < len(answers):
        raise CurateError("Two of the options would be one task. Name each one's, as in TASK=COLUMN,COLUMN.")
    parts = []
    if exports := [] if answers else list(filter(is_studio_export, paths)):
        read = [read_export(path, named.get("columns", {}), needs_content=False) for path in exports]
        controls = [_studio_tasks(export.controls, export.declared, tasks, ordinal) for export in read]
        items, votes = studio_votes(read, controls)
        parts.append(_FileVotes(items, votes, {task: [] for own in controls for task in own}))
    plain = [path for path in paths if path not in exports]
    tables = [_read_table(path, answers, tasks, ordinal, named, len(paths) > 1) for path in plain]
    # With a row per item and no id, each row is an item of its own, whatever its text.
    keyed = [table for table, _ in tables if "id" in table or "annotator" in table or not answers]
    keys = item_keys(keyed, _CONTENT, id_is_named=bool(named.get("id"))) if keyed else []
    keys_of = dict(zip((table.path for table in keyed), keys, strict=True))
    for table, own in tables:
        prefix = f"{table.path}:" if len(paths) > 1 else ""
        numbers = pd.Series([f"{prefix}{n + 1}" for n in range(len(table.lines))], table.lines, dtype="str")
        items = keys_of.get(table.path, numbers)
        votes = pd.concat([read_votes(table, each) for each in own])
        votes["item"] = votes["item"].map(items)
        if not answers and "annotator" not in table and len(paths) > 1:  # each annotator filled in a copy
            votes["person"] = str(table.path)
        stated = {each.task: stated_classes(table, each) for each in own}
        if "task" in table:
            stated = dict.fromkeys(filter(None, table.column("task")), stated[own[0].task])
        parts.append(_FileVotes(items, votes, stated))
    return parts


def _read_table(
    path: Path,
    answers: list[AnswerColumns],
    tasks: list[str],
    ordinal: list[str],
    named: RatingColumns,
    is_one_of_several: bool,
) -> tuple[Table, list[AnswerColumns]]:
    """With its roles, and the columns of each of its tasks."""
    columns = {**named.get("columns", {})}
    if annotator := named.get("annotator"):
        columns.setdefault("annotator", annotator)
    id_role = usual_role("id", columns, "--id ", declared=["item"])
    if "id" not in columns and named.get("id"):
        id_role = replace(id_role, named=list(one_or_many(named["id"])))
    roles = [id_role, Role("task", named_headings("task", columns))]
    roles += [usual_role(role, columns) for role in _CONTENT]
    if columns.get("task"):  # the tasks are in its cells, and head no column
        tasks, ordinal = [], []
    shapes = {each.shape for each in answers}
    if shapes <= {"counts"}:
        roles.append(usual_role("annotator", columns, "--annotator "))
    if "shares" in shapes:
        roles.append(usual_role("raters", columns))
    expected = [each.as_role() for each in answers] or _task_roles(path, (), tasks, ordinal)
    table = find_table(path, [*expected, *roles])
    if not table.records:
        raise CurateError(f"{path} has a header and no rows. Add a row per item and annotator.")
    if not answers:
        table, answers = _with_tasks(table, roles, tasks, ordinal)
        is_anyones = "annotator" in table or is_one_of_several or "annotator" in columns
        if not is_anyones:
            raise _ask_who_rated(table, has_tasks=bool(answers))
        if not answers:
            raise _ask_for_tasks(table)
    table = with_roles(table, [*(each.as_role() for each in answers), *roles])
    if ("annotator" in table or answers[0].shape == "label") and not table.roles.keys() & {"id", *_CONTENT}:
        options = option_for("--id ", likeliest_column(table, "id"))
        raise ask(table, "No column is known to name the item. Name it with --id.", options)
    if "task" not in columns and (questions := likely_questions(table)):
        problem = (
            f"Each annotator has several rows for an item, so {questions!r} may name each row's task. "
            "If the later rows are only repeats, give --column task=."
        )
        raise ask(table, problem, option_for("--column task=", [questions]))
    if "task" in table and len(answers) > 1:
        raise ask(table, "Its rows name their tasks, so only one column can hold the ratings.", [])
    table_frame(table, ["text"])  # which refuses cells under no heading
    say_ignored(table)
    return table, answers


def _task_roles(path: Path, declared: Iterable[str], tasks: list[str], ordinal: list[str]) -> list[Role]:
    """A role for each column that is a task, where a row holds one person's answers."""
    roles = [Role(f"label of {task}", named=[task]) for task in tasks or ordinal]
    if tasks:
        return roles
    if declared:
        return [
            *roles,
            *(Role(f"label of {task}", declared=[task]) for task in declared if task not in ordinal),
        ]
    roles += [Role(f"label of {task}", declared=[task]) for task in known_tasks(path) if task not in ordinal]
    return [*roles, Role("label", usual=USUAL_HEADINGS["label"], option="--task ")]


def _with_tasks(
    table: Table, roles: list[Role], tasks: list[str], ordinal: list[str], declared: Iterable[str] = ()
) -> tuple[Table, list[AnswerColumns]]:
    task_roles = _task_roles(table.path, declared or table.class_labels, tasks, ordinal)
    table = with_roles(table, [*task_roles, *roles])
    places = sorted({table.roles[role.name][0] for role in task_roles if role.name in table})
    if not places and "annotator" in table and len(table.ignored) == 1:
        places = table.ignored  # beside the item and the annotator, a rating has only its value
    return table, [
        AnswerColumns(table.headings[place], "label", (table.headings[place],)) for place in places
    ]


def _studio_tasks(controls: Table, declared: list[str], tasks: list[str], ordinal: list[str]) -> list[str]:
    """The controls that are tasks."""
    controls, answers = _with_tasks(controls, [], tasks, ordinal, declared)
    if not answers:
        raise _ask_for_tasks(controls)
    say_ignored(with_roles(controls, [each.as_role() for each in answers]))
    return [each.task for each in answers]


def _ask_who_rated(table: Table, *, has_tasks: bool) -> CurateError:
    options = suggest_votes(table, has_raters=True)
    if has_tasks and not options:
        options = option_for("--annotator ", likely_classes(table)[:1])
    problem = (
        "It does not say who rated what. With a row per rating, name the --annotator. With a row per item, "
        "name the raters' columns with --votes, or the classes' with --counts or --share."
    )
    return ask(table, problem, options)


def _ask_for_tasks(table: Table) -> CurateError:
    options = [word for heading in likely_classes(table) for word in option_for("--task ", [heading])]
    return ask(table, "No column is known to hold a task. Name each one with --task.", options)


def _ratings(task: str, classes: list[str], items: list[str], votes: pd.DataFrame) -> Ratings:
    """`votes` number their `item` and `label`."""
    item, label = (votes[name].to_numpy(np.int64) for name in ("item", "label"))
    if votes["person"].notna().all():
        annotator, _ = pd.factorize(votes["person"].str.casefold())
        people = votes["person"].groupby(annotator).first().tolist()
        # An entry without a class for each item keeps them all, in their order.
        unrated = np.full(len(items), -1)
        every_item = items, np.concatenate([np.arange(len(items)), item])
        every_person = people, np.concatenate([unrated, annotator])
        return Ratings.from_indices(task, classes, every_item, every_person, np.concatenate([unrated, label]))
    are_counts = bool(votes["count"].any())
    if are_counts and votes["share"].any():
        raise CurateError(f"Some files give {task} as votes, and some only as shares. Name them apart.")
    weights = votes["count" if are_counts else "share"].to_numpy()
    tallies = np.zeros((len(items), len(classes)), weights.dtype)
    np.add.at(tallies, (item, label), weights)
    return Ratings.from_tallies(task, classes, items, tallies)


def _in_order(task: str, classes: list[str], order: Sequence[str] | None, *, is_stated: bool) -> list[str]:
    """`order` is the user's, which is empty for an ordinal task whose classes are in order already."""
    if len(classes) > MAX_CLASSES:
        raise _too_many_classes(task, len(classes))
    if order:
        ranks = {class_key(name): rank for rank, name in enumerate(order)}
        if unknown := [name for name in classes if class_key(name) not in ranks]:
            raise CurateError(f"The order given for {task} lacks the class {unknown[0]!r}. Add it.")
        return sorted(classes, key=lambda name: ranks[class_key(name)])
    if order is not None and None not in map(as_number, classes):
        return sorted(classes, key=lambda name: as_number(name) or 0)
    if order is not None and not is_stated:
        raise CurateError(
            f"The classes of {task} are not numbers, so give their order, lowest first: "
            f"--ordinal {task}={','.join(classes)}"
        )
    return classes


def _too_many_classes(task: str, count: int) -> CurateError:
    return CurateError(
        f"{task!r} has {count:,} different values, and a task has at most {MAX_CLASSES} classes. "
        "Name the columns that are tasks with --task."
    )
