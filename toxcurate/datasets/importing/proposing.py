"""A new workspace's recipe, from the columns that have a role and the classes in them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import tomlkit

from toxcurate.annotate.studio_exports import is_studio_export, read_export
from toxcurate.curate.media.suffixes import VIDEO_SUFFIXES, is_media_name
from toxcurate.datasets.layouts import roles
from toxcurate.datasets.layouts.cells import Cells, read_cells
from toxcurate.datasets.layouts.options import label_files, meanings_in, named_answers, task_name
from toxcurate.errors import CurateError, Unclear
from toxcurate.files import write_text
from toxcurate.options import ImportOptions
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS
from toxcurate.schemas.recipe import MAX_TASKS, Recipe
from toxcurate.schemas.recipe_files import parse_recipe
from toxcurate.schemas.tasks import MAX_CLASS_CHARACTERS, MAX_CLASSES
from toxcurate.tables import USUAL_HEADINGS, Role, Table, find_table, heading_key, with_roles
from toxcurate.tables.cells import as_number
from toxcurate.tables.classes import class_key, find_classes
from toxcurate.tables.roles import Need, ask
from toxcurate.tables.suggestions import ROWS_LOOKED_AT, likely_classes, option_for, suggest_votes
from toxcurate.tables.votes import DEFAULT_TASK, AnswerColumns
from toxcurate.wording import listed
from toxcurate.workspace import Workspace
from toxcurate.workspace.store import RECIPE_FILE

Document = dict[str, Any]  # a recipe, as TOML holds it

_GUIDELINES = "These labels were imported. To label more items, describe each class here first.\n"
_UNKNOWN_CLASSES = ["?", "??"]  # with which a draft can read the files' cells


def create_workspace(root: str | Path, recipe_text: str) -> Workspace:
    """Makes a workspace with this recipe, but without its word lists.

    An export's recipe comes from a stranger, and could name any file on this machine as a list.
    """
    document: Any = tomlkit.parse(recipe_text)
    for table, key in (("annotation", "seed_words"), ("lexicon", "file")):
        document.get(table, {}).pop(key, None)
    with TemporaryDirectory() as folder:
        write_text(Path(folder, RECIPE_FILE), tomlkit.dumps(document))
        return Workspace.create(root, Path(folder, RECIPE_FILE))


def propose_recipe(name: str, files: Sequence[Path], options: ImportOptions) -> tuple[str, dict[Path, Cells]]:
    """The text of a recipe under which all of the files can be read, and the tables that were read for it."""
    name = re.sub("[^A-Za-z0-9]+", "-", name).strip("-")[:60] or "dataset"
    if is_studio_export(files[0]):
        return tomlkit.dumps(_for_annotations(name, files, options)), {}
    answers = named_answers(options)
    named = [each.as_role(may_be_absent=True) for each in answers]
    fields = [*roles.field_roles(None, options.named), *roles.voter_roles(answers, options.named)]
    first = find_table(files[0], [*named, *fields, _label_role()], most_rows=ROWS_LOOKED_AT)
    answers = answers or [AnswerColumns(h, "label", (h,), False) for h in first.class_labels]
    if options.labels_from and not answers:
        tasks = dict.fromkeys(task or DEFAULT_TASK for task, _ in label_files(options))
        answers = [AnswerColumns(task, "label", (task,)) for task in tasks]
    first, answers = _with_tasks(first, answers, fields, [roles.CONTENT])
    suffixes = _media_suffixes(first) if options.media_root or _holds_clips(first, options) else None
    content = ("text",) if suffixes is None else (*roles.CONTENT, "start", "end")
    headings = {"id": "id"} | {role: first.heading(role) for role in ("id", *content) if role in first}
    document = _document(name, suffixes, headings | options.named, answers, options)
    draft = _parsed(document)
    is_alone = len(files) == 1 and not options.labels_from
    cells = {file: read_cells(file, draft, options, is_alone=is_alone) for file in files}
    for task in document["tasks"]:
        task["classes"] = _classes_in_tables(task["name"], list(cells.values()), draft, options)
    return tomlkit.dumps(document), cells


def summary(recipe: Recipe) -> str:
    kind = "texts" if recipe.unit == "comment" else "clips"
    return f"its items are {kind}, labelled for {', '.join(recipe.task_names)}."


def _parsed(document: Document) -> Recipe:
    return parse_recipe(tomlkit.dumps(document), "The recipe for these columns")


def _label_role() -> Role:
    def suggest(table: Table) -> list[str]:
        return suggest_votes(table, has_raters=False) or option_for("--label ", likely_classes(table))

    return Role("label", usual=USUAL_HEADINGS["label"], option="--label ", suggest=suggest)


def _with_tasks(
    table: Table, answers: list[AnswerColumns], fields: list[Role], needs: list[Need]
) -> tuple[Table, list[AnswerColumns]]:
    """The table with its roles, and the answers under their tasks' names. Without any, the label is one."""
    if answers:
        table = with_roles(table, [*(each.as_role(may_be_absent=True) for each in answers), *fields], needs)
    else:
        table = with_roles(table, [_label_role(), *fields], [*needs, "label"])
        answers = [AnswerColumns(table.heading("label"), "label", (table.heading("label"),), False)]
    labels = [each for each in answers if each.shape == "label"]
    named: list[AnswerColumns] = []  # the labels come first
    for number, each in enumerate(answers, 1):
        is_loose = bool(labels) and each.shape != "label" and not each.is_task_named
        if is_loose and len(answers) == 2:
            each = replace(each, task=named[0].task)
        elif is_loose and len(each.headings) > 1:
            example = f"{named[0].task}={','.join(each.headings)}"
            raise CurateError(f"Say which task the votes are for, as in {example}.")
        named.append(replace(each, task=task_name(each.task, number)))
    return table, named


def _media_suffixes(table: Table) -> set[str]:
    """The suffixes of the media files that the rows name."""
    paths = (
        PurePath(cell) for role in ("file", "video", "audio") if role in table for cell in table.column(role)
    )
    return {path.suffix.lower() for path in paths if is_media_name(path)}


def _holds_clips(table: Table, options: ImportOptions) -> bool:
    """Whether the rows name files or stretches of a recording, or have no written text."""
    if "text" not in table or _media_suffixes(table) or any(map(options.named.get, ("file", "audio"))):
        return True
    has_video = "video_id" in table or "url" in table
    has_recording = has_video or any(role in table for role in ("file", "video", "audio", "recording"))
    is_speech = heading_key(table.heading("text")) in ("transcript", "utterance")
    return ("start" in table and "end" in table and has_recording) or (is_speech and has_video)


def _for_annotations(name: str, files: Sequence[Path], options: ImportOptions) -> Document:
    """A task for each control that is named; or else for each single choice that has had two answers."""
    exports = [read_export(file, options.named) for file in files]
    rows = [dict(zip(e.controls.headings, row, strict=True)) for e in exports for row in e.controls.records]
    controls = Table.of(files[0], rows)
    values = pd.DataFrame(controls.records, columns=controls.headings, dtype="str").replace("", None)
    for export in () if named_answers(options) else exports:
        export.check_single(export.declared)
    declared = dict.fromkeys(control for export in exports for control in export.declared)
    answers = [AnswerColumns(c, "label", (c,), False) for c in declared if values[c].nunique() > 1]
    controls, answers = _with_tasks(controls, named_answers(options) or answers, [], [])
    controls = with_roles(controls, [each.as_role() for each in answers])
    media = [
        row[kind] for export in exports for row in export.fields() for kind in {"video", "audio"} & {*row}
    ]
    suffixes = {PurePath(file).suffix.lower() for file in media} or None
    document = _document(name, suffixes, {"text": options.named.get("text", "text")}, answers, options)
    for task, each in zip(document["tasks"], answers, strict=True):
        for export in exports:
            export.check_single([controls.heading(each.role)])
        meanings = meanings_in(_parsed(document), options).of_task(each.task, [a.task for a in answers])
        task["classes"] = _classes(each.task, values[controls.heading(each.role)], meanings, [], controls)
    return document


def _document(
    name: str,
    suffixes: set[str] | None,
    headings: dict[str, str],
    answers: list[AnswerColumns],
    options: ImportOptions,
) -> Document:
    """A recipe that lacks only its classes. `suffixes` are those of the clips' files, or None for texts."""
    media = ["audio"] if suffixes and suffixes.isdisjoint(VIDEO_SUFFIXES) else ["video", "audio"]
    # `export --format paper` writes a class for each task, so one that has only votes needs a heading too.
    tasks = {each.task: f"{each.task}_class" for each in answers}
    tasks |= {each.task: each.headings[0] for each in answers if each.shape == "label"}
    if len(tasks) > MAX_TASKS:
        raise CurateError(f"A dataset has at most {MAX_TASKS} tasks, and these are {len(tasks)}. Name fewer.")
    fields = {roles.LAYOUT_FIELD.get(role, role): heading for role, heading in headings.items() if heading}
    fields = {field: heading for field, heading in fields.items() if field in LAYOUT_FIELDS}
    shapes = {"votes": "raters", "counts": "counts", "shares": "shares"}
    layout = {
        "columns": [{"heading": heading, "field": field} for field, heading in (fields | tasks).items()],
        "votes": {each.task: {shapes[each.shape]: each.headings} for each in answers if each.shape in shapes},
        "label_map": dict(options.label_map or {}),
        "missing": list(options.missing),
        "site": options.site and "youtube",
    }
    return {
        "name": name,
        "unit": "comment" if suffixes is None else "utterance",
        "modalities": ["text"] if suffixes is None else [*media, "text"],
        "guidelines": _GUIDELINES,
        "tasks": [{"name": task, "question": task, "classes": _UNKNOWN_CLASSES} for task in tasks],
        "layout": {key: value for key, value in layout.items() if value},
    }


def _classes_in_tables(task: str, tables: list[Cells], draft: Recipe, options: ImportOptions) -> list[str]:
    meanings = meanings_in(draft, options).of_task(task, draft.task_names)
    having = [cells for cells in tables if task in cells.stated]
    if not having:
        raise ask(tables[0].table, f"No file has a column for {task}. Check its heading.", [])
    stated = list(dict.fromkeys(name for cells in having for name in cells.stated[task]))
    labels = pd.concat([cells.labels.get(task, pd.Series(dtype="str")) for cells in having])
    votes = pd.concat([cells.votes.loc[cells.votes["question"] == task, "value"] for cells in having])
    classes = partial(_classes, task, meanings=meanings, table=having[0].table)
    if len(labels) and len(votes):
        of_labels, of_votes = classes(labels, stated=[]), classes(votes, stated=stated)
        if not set(map(class_key, of_labels)) & set(map(class_key, of_votes)):
            pairs = zip(of_labels, of_votes, strict=False)
            raise Unclear(
                f"The labels of {task} are {listed(of_labels)}, but its votes are for {listed(of_votes)}. "
                "Say which is which with --map LABEL=CLASS.",
                [word for label, vote in pairs for word in ("--map", f"{task}:{label}={vote}")],
            )
    return classes(pd.concat([labels, votes]), stated=stated)


def _classes(
    task: str, cells: pd.Series, meanings: dict[str, str | None], stated: list[str], table: Table
) -> list[str]:
    distinct = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable").index.tolist()
    classes = find_classes(task, distinct[: 10 * MAX_CLASSES], meanings, stated)[0]
    fractions = [
        name for name in classes if 0 < (as_number(name) or 0) < 1 and class_key(name) not in meanings
    ]
    if len(fractions) > 1:
        raise CurateError(
            f"{task} holds fractions, such as {listed(fractions, 3)}. If they are shares of the raters, name "
            "their column with --share, and not with --label. If they are classes, name each with --map."
        )
    if len(classes) < 2:
        problem = (
            f"A task needs two classes, and {task} has {len(classes)}. Import these rows together with some "
            "of its other classes, or list those in a recipe for `curate init`."
        )
        raise ask(table, f"{problem} If that is the wrong column, name another with --label.", [])
    if len(classes) > MAX_CLASSES or max(map(len, classes)) > MAX_CLASS_CHARACTERS:
        problem = (
            f"A task has at most {MAX_CLASSES} classes, of up to {MAX_CLASS_CHARACTERS} characters, "
            f"and {task} has {len(distinct):,} values, such as {max(classes, key=len)[:60]!r}."
        )
        raise ask(table, f"{problem} Name the labels' column with --label, or rename them with --map.", [])
    return classes
