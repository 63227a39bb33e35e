"""A table's rows and answers as they are written, with the labels that lie in other files joined to them."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from toxcurate.curate.scraping.video_ids import on_youtube
from toxcurate.datasets.layouts import roles
from toxcurate.datasets.layouts.file_names import splits_named
from toxcurate.datasets.layouts.options import label_files
from toxcurate.datasets.reading import is_export
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import USUAL_HEADINGS, Role, Table, find_table, read_table, text_encoding, with_roles
from toxcurate.tables.damage import check_formulas
from toxcurate.tables.frames import table_frame
from toxcurate.tables.roles import ask, places_among, places_of
from toxcurate.tables.suggestions import ROWS_LOOKED_AT, likeliest_column, likely_questions, option_for
from toxcurate.tables.votes import AnswerColumns, first_votes, item_keys, no_votes, read_votes, stated_classes
from toxcurate.wording import counted

ON_YOUTUBE, KEPT = "_on_youtube", "_kept"  # columns of a frame; no task's name starts with an underscore


@dataclass
class Cells:
    """The frames are indexed by line, which is also the `item` of a vote."""

    table: Table  # its first rows, to show
    columns: dict[str, str]  # the role of each heading
    fields: pd.DataFrame  # under the layout's names, with `item`, `ON_YOUTUBE` and `KEPT`
    labels: pd.DataFrame  # a column for each task or feature that has one
    votes: pd.DataFrame  # in the shape of `tables.votes`
    stated: dict[str, list[str]]  # for each task that is answered, the classes that the file itself lists
    notes: list[str]


def read_cells(
    path: Path, recipe: Recipe, options: ImportOptions, *, is_alone: bool = True, most_rows: int | None = None
) -> Cells:
    """A table that `is_alone`, without other tables or files of labels, must have all the named columns."""
    answers = roles.answer_roles(recipe, options, may_be_absent=not is_alone)
    fields, kept = (
        roles.field_roles(recipe, options.named),
        roles.kept_roles(options, may_be_absent=not is_alone),
    )
    voters = roles.voter_roles([each for each, _ in answers], options.named)
    needs = roles.needed_content(recipe)
    if not options.labels_from:
        by_shape = sorted(answers, key=lambda pair: pair[0].shape != "label")  # a refusal suggests the first
        needs.append([role.name for each, role in by_shape if each.task in recipe.task_names])
    wanted = [*(role for _, role in answers), *fields, *voters, *kept.values()]
    with published_encoding(path, recipe):
        table = read_table(path, wanted, needs, most_rows=most_rows, quoted=is_export(path.parent))
    if (
        recipe.unit != "comment"
        and "file" not in {*table.roles, *options.named}
        and (ids := places_of(table, "id"))
    ):
        # Without a column of files, a clip's file is named by the column called id.
        table = replace(table, roles={**table.roles, "file": ids[:1]})
    if questions := options.named.get("task", likely_questions(table)):
        problem = (
            f"Each annotator has several rows for an item, so {questions!r} may name each row's task. "
            "Give each task a column of its own. If the later rows are only repeats, give --column task=."
        )
        raise ask(table, problem, [])
    _check_own_columns(table, recipe, [each for each, _ in answers])
    frame = _fields(table, recipe, options, [role.name for role in fields])
    frame[KEPT] = kept_cells(table, kept)
    cells = _with_answers(table, frame, [each for each, _ in answers], id_is_named="id" in options.named)
    own = set(cells.stated)
    for task, file in label_files(options):
        if not (its := splits_named(file.stem)) or not (ours := splits_named(path.stem)) or its & ours:
            _join_labels(cells, _read_labels(file, task, table, recipe, options), skipped=own)
    if not cells.stated.keys() & set(recipe.task_names):
        raise CurateError(f"{path} has no labels, and no file of labels is for its split. Check their names.")
    return cells


def published_encoding(path: Path, recipe: Recipe) -> AbstractContextManager[None]:
    """The layout's encoding, for a file that has just the published headings. Any other is the user's own."""
    header = ",".join(column.heading for column in recipe.layout.columns).encode()
    if recipe.layout.encoding and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            if file.readline(10_000).strip() == header:
                return text_encoding(recipe.layout.encoding)
    return nullcontext()


def kept_cells(table: Table, kept: dict[str, Role]) -> list[str] | None:
    """Per row, a JSON merge patch with its kept columns, in which an empty cell is null."""
    columns = {name: table.column(role.name) for name, role in kept.items() if role.name in table}
    rows = zip(*columns.values(), strict=True)
    return [
        json.dumps({n: cell or None for n, cell in zip(columns, row, strict=True)}) for row in rows
    ] or None


def _check_own_columns(table: Table, recipe: Recipe, answers: list[AnswerColumns]) -> None:
    """`--label kind` must not overwrite the only task, where that task has a column of its own."""
    for each in answers:
        own = set(places_among(table, roles.declared_headings(recipe, each.task))).intersection(table.ignored)
        if own and each.shape == "label" and not each.is_task_named and each.role in table:
            raise CurateError(
                f"{table.path}: The task {each.task} is the column {table.headings[min(own)]!r}. "
                f"To fill it from another, write --label {each.task}={each.headings[0]}. For a further task, "
                "add it to curate.toml, or import both columns into a new folder."
            )


def _fields(table: Table, recipe: Recipe, options: ImportOptions, names: Sequence[str]) -> pd.DataFrame:
    frame = table_frame(table, names).drop(columns="site", errors="ignore")
    video = next((role for role in ("video_id", "video", "url") if role in table), "video_id")
    if recipe.unit == "comment" and video in table:  # a comment has no media, only a video that it is under
        frame = frame.assign(video_id=frame[video]).drop(columns=["video", "url"], errors="ignore")
    if "id" in frame and "published_id" not in frame:
        frame["published_id"] = frame["id"]
    frame[ON_YOUTUBE] = on_youtube(table, video, is_stated=bool(options.site) or recipe.layout.is_on_youtube)
    return frame.rename(columns={"file": "name", "id": "item"})


def _with_answers(
    table: Table, fields: pd.DataFrame, answers: list[AnswerColumns], *, id_is_named: bool
) -> Cells:
    """Reads the labels and votes. Where each row is one annotator's, an item's rows become its votes."""
    answers = [each for each in answers if each.role in table]
    voted = [each for each in answers if each.shape != "label" or "annotator" in table]
    votes = pd.concat([no_votes(), *(read_votes(table, each) for each in voted)], ignore_index=True)
    labels = pd.DataFrame(index=table.lines)
    for each in answers:
        if each not in voted:
            check_formulas(table, table.roles[each.role][0])
            labels[each.task] = pd.Series(table.column(each.role), table.lines, dtype="str")
    if "annotator" in table and table.records:
        content = (*roles.CONTENT, "corpus", "start", "end", "split")
        (keys,) = item_keys([table], content, id_is_named=id_is_named)
        first_lines = keys.index.to_series().groupby(keys).transform("first")
        votes = first_votes(votes.assign(item=votes["item"].map(first_lines)))
        fields = fields.mask(fields == "").groupby(first_lines).first()
        labels = labels.loc[fields.index]
    stated: dict[str, list[str]] = {}
    for each in answers:
        stated[each.task] = [*stated.get(each.task, ()), *stated_classes(table, each)]
    shown = replace(table, lines=table.lines[:ROWS_LOOKED_AT], records=table.records[:ROWS_LOOKED_AT])
    return Cells(shown, table.roles_by_heading(), fields, labels, votes, stated, [])


def _read_labels(file: Path, task: str | None, rows: Table, recipe: Recipe, options: ImportOptions) -> Cells:
    """Shared tasks publish their labels without a header, as two columns: the id and the label."""
    if (
        key := next((role for role in ("published_id", "id", "file", "video_id") if role in rows), None)
    ) is None:
        options_to_add = option_for("--id ", likeliest_column(rows, "id"))
        raise ask(rows, f"It has no id by which to join {file}. Name its column with --id.", options_to_add)
    if task not in (None, *recipe.allowed_answers):
        raise CurateError(f"There is no task {task!r}. The tasks are: {', '.join(recipe.task_names)}.")
    answers = roles.answer_roles(recipe, options, may_be_absent=True)
    wanted = [Role("id", declared=[rows.heading(key)], usual=USUAL_HEADINGS["id"])]
    wanted += [*(role for _, role in answers), *roles.voter_roles([each for each, _ in answers], {})]
    wanted.append(Role("label", usual=USUAL_HEADINGS["label"], option="--label "))
    table = find_table(file, wanted, unheaded=("id", "label"))
    table = with_roles(table, wanted, ["id", ["label", *(role.name for _, role in answers)]])
    # A column that is headed label, or not at all, belongs to the task that the user names.
    if places := places_of(table, "label") if task else table.roles.get("label"):
        if task is None and len(recipe.tasks) > 1:
            raise CurateError(
                f"It is unclear which task {file} holds. Name one of {', '.join(recipe.task_names)}, as in "
                f"--labels-from {recipe.task_names[0]}={file}."
            )
        others = {role: own for role, own in table.roles.items() if own != places}
        table = replace(table, roles={**others, f"label of {task or recipe.task_names[0]}": places})
    fields = table_frame(table, ["id"]).rename(columns={"id": "key"})
    return _with_answers(table, fields, [each for each, _ in answers], id_is_named=True)


def _join_labels(cells: Cells, other: Cells, skipped: set[str]) -> None:
    """Adds the answers in a file of labels, but for the `skipped` tasks, which the table has itself."""
    file, fields = other.table.path, cells.fields
    ids = next(fields[name] for name in ("published_id", "name", "video_id") if name in fields)
    theirs = other.fields["key"].replace("", None).dropna()
    strays = theirs[~theirs.isin(ids)].unique()
    if not (tasks := [task for task in other.stated if task not in skipped]):
        cells.notes.append(f"{file.name} was not used, since the table has those labels itself.")
        return
    if len(strays) == theirs.nunique():
        cells.notes.append(f"{file.name} has the id of no row here.")
        return
    if len(strays):
        cells.notes.append(
            f"{file.name} has {counted(len(strays), 'id')} of no row here, such as {strays[0]}."
        )
    for task in other.labels.columns.intersection(tasks):
        by_id = pd.DataFrame({"id": theirs, "label": other.labels[task]}).dropna().drop_duplicates()
        if (again := by_id["id"].duplicated()).any():
            raise CurateError(
                f"{file}, line {again.idxmax()}: an earlier row gives this id another label. Keep one."
            )
        given = ids.map(by_id.set_index("id")["label"]).astype("str").fillna("")
        earlier = cells.labels.get(task, pd.Series("", ids.index, dtype="str"))
        if (differs := (earlier != "") & (given != "") & (earlier != given)).any():
            raise CurateError(
                f"{file} and another file of labels differ on the id {ids[differs].iloc[0]!r}. "
                "Import each table with its own labels alone."
            )
        cells.labels[task] = earlier.mask(earlier == "", given)
    votes = other.votes[other.votes["question"].isin(tasks)]
    votes = votes.assign(id=votes["item"].map(theirs).astype("str")).drop(columns="item").dropna(subset="id")
    votes = votes.merge(pd.DataFrame({"id": ids, "item": ids.index})).drop(columns="id")
    cells.votes = first_votes(pd.concat([cells.votes, votes], ignore_index=True))
    cells.stated |= {task: other.stated[task] for task in tasks}
    cells.columns |= {f"{file.name}: {heading}": role for heading, role in other.columns.items()}
