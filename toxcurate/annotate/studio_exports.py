"""Label Studio's exported files (JSON, JSON-MIN and CSV), from one installation or several."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import pandas as pd
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
)

from toxcurate.annotate.studio.controls import UNSEEN
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.tables import Role, Table, cell_text, read_table, read_text, usual_role, with_roles
from toxcurate.tables.classes import several_labels
from toxcurate.tables.roles import ask
from toxcurate.tables.suggestions import likeliest_column, option_for

_TELLING_COLUMNS = ("annotation_id", "annotator", "updated_at")  # of JSON-MIN and CSV
_BOOKKEEPING = (*_TELLING_COLUMNS, "id", "created_at", "lead_time", "agreement")
_CONTENT = ("text", "video", "audio")
_DATA_ROLES = ("video", "audio", "video_id", "site", "recording", "speaker")
_TEXT_BOXES = ("correction", "rationale")
_BEFORE_PATH = "/local-files/?d="
_UPLOAD_PREFIX = re.compile(r"^/data/upload/\d+/[0-9a-f]{8}-")  # each installation draws its own
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC) for year in (1970, 9999))

_Time = Annotated[AwareDatetime, Field(ge=_EARLIEST, le=_LATEST), AfterValidator(lambda t: t.astimezone(UTC))]
# By item, user and a time at which the annotation was saved: a digest of each choice, where that is known.
Marks = dict[tuple[str, str, str], dict[str, str]]


class _User(BaseModel):
    id: int


class _Part(BaseModel):
    from_name: str = ""
    value: dict[str, Any] = {}


class Annotation(BaseModel):
    completed_by: int | _User | str  # CSV may name the user by e-mail address
    updated_by: int | None = None
    result: list[_Part] = []
    was_cancelled: bool = False
    lead_time: FiniteFloat | None = None
    created_at: _Time | None = None
    updated_at: _Time

    @property
    def user(self) -> str:
        user = str(self.completed_by.id if isinstance(self.completed_by, _User) else self.completed_by)
        return user if user.isdecimal() else digest(user.casefold())[:8]

    @property
    def is_overwritten(self) -> bool:
        return self.updated_by is not None and str(self.updated_by) != self.user

    @property
    def choices(self) -> dict[str, list[str]]:
        """By control. A star rating or a number counts as a choice."""
        chosen: dict[str, list[str]] = defaultdict(list)
        for part in self.result:
            if (
                "text" not in part.value
                and not part.from_name.startswith(UNSEEN)
                and (values := _values(part.value))
            ):
                chosen[part.from_name] += values
        return chosen

    @property
    def texts(self) -> dict[str, list[str]]:
        """By control, what was typed. A highlighted span has a text too, which nobody typed."""
        typed = (part for part in self.result if "text" in part.value and "start" not in part.value)
        return {part.from_name: _values(part.value) for part in typed}


class ExportedTask(BaseModel):
    data: dict[str, Any]
    annotations: list[Annotation] = []


@dataclass(frozen=True)
class StudioExport:
    tasks: list[ExportedTask]
    data: Table  # a row for each task, with the roles of its data
    controls: Table  # a row for each annotation, and a column for each control that may be a task
    declared: list[str]  # the controls that the file declares to be single choices
    text_boxes: dict[str, str]  # by control: its role, or "ignored"

    def fields(self, *, as_uploaded: bool = False) -> list[dict[str, str]]:
        """Each task's data by role, with media as the names that the files had before their upload."""
        by_task = [{role: cell for role, cell in row.cells.items() if cell} for row in self.data.rows]
        for fields in by_task:
            for kind in {"video", "audio"} & fields.keys():
                name = unquote(fields[kind].rpartition(_BEFORE_PATH)[2].partition("?")[0])
                fields[kind] = name if as_uploaded else _UPLOAD_PREFIX.sub("", name)
        return by_task

    def check_single(self, controls: Collection[str]) -> None:
        """Refuses a control that is to be a task, and has several choices in one annotation."""
        for annotation in (annotation for task in self.tasks for annotation in task.annotations):
            for control, chosen in annotation.choices.items():
                if len(chosen) > 1 and control in controls:
                    raise CurateError(f"{self.data.path}: {several_labels(control, ', '.join(chosen))}")


def content_of(fields: Mapping[str, str]) -> tuple[str | None, ...]:
    """What makes tasks of different projects one item."""
    return tuple(fields.get(name) for name in ("item", *_CONTENT))


def is_studio_export(path: Path) -> bool:
    with suppress(CurateError):
        table = read_table(path, [*_TELLING_COLUMNS, "data", "annotations"], [], most_rows=1)
        is_nested = "data" in table and any(cell.startswith("{") for cell in table.column("data"))
        return (is_nested and path.suffix.lower() == ".json") or table.roles.keys() >= set(_TELLING_COLUMNS)
    return False


def read_export(
    path: Path,
    named: Mapping[str, str],
    others: Sequence[Role] = (),
    text_keys: Sequence[str] = (),
    *,
    needs_content: bool = True,
) -> StudioExport:
    """`named` has the user's key or control for any role, and `text_keys` are a layout's for the text.

    `others` are further roles for the tasks' data. Drafts are no answers, and are not read.
    """
    roles = [Role("item", declared=("item_id", "item", "key")), *others]
    roles += [
        usual_role("text", named, declared=text_keys),
        *(usual_role(role, named) for role in _DATA_ROLES),
    ]
    boxes = [usual_role(role, named) for role in _TEXT_BOXES]
    parsed = _parse_json(path) if path.suffix.lower() == ".json" else None
    if parsed is None or (parsed and isinstance(parsed, list) and _is_flat(parsed[0])):
        return _read_flat(path, roles, boxes)
    tasks = _validated(path, parsed)
    annotations = [annotation for task in tasks for annotation in task.annotations]
    data = with_roles(
        Table.of(path, [task.data for task in tasks]), roles, [_CONTENT] if needs_content else []
    )
    # The file declares which controls are text boxes, so here a box called transcript is no task's data.
    boxes[0] = replace(boxes[0], usual=(*boxes[0].usual, "transcript", "transcription"))
    typed = Table.of(path, [{box: " ".join(of) for box, of in a.texts.items()} for a in annotations])
    controls = _controls(path, annotations)
    multiple = {control for a in annotations for control, chosen in a.choices.items() if len(chosen) > 1}
    # A form of multiple choices alone declares them, so that they are refused as what they are.
    single = [control for control in controls.headings if control not in multiple] or controls.headings
    return StudioExport(tasks, data, controls, single, with_roles(typed, boxes).roles_by_heading())


def studio_votes(
    exports: Sequence[StudioExport], controls: Sequence[Collection[str]]
) -> tuple[pd.Series, pd.DataFrame]:
    """The items, and each answer as it last stood, in the shape of `tables.votes`.

    `controls` has each export's tasks.
    """
    known: dict[int, Marks] = defaultdict(dict)
    latest: dict[tuple[str, str], Annotation] = {}
    for export, own in zip(exports, controls, strict=True):
        export.check_single(own)
        given = []
        for task, fields in zip(export.tasks, export.fields(), strict=True):
            item = fields.get("item") or " | ".join(filter(None, content_of(fields))) or digest(task.data)
            given += [(item, annotation) for annotation in task.annotations]
        marks = marks_of(given)
        installation = installation_of(marks, known)
        known[installation] |= marks
        for item, annotation in given:
            key = item, annotator_name(installation, annotation.user)
            latest[key] = max(annotation, latest.get(key, annotation), key=lambda given: given.updated_at)
    standing = {key: a for key, a in latest.items() if not (a.was_cancelled or a.is_overwritten)}
    tasks = {control for own in controls for control in own}
    rows = [
        (item, control, person, chosen[0])
        for (item, person), annotation in standing.items()
        for control, chosen in annotation.choices.items()
        if control in tasks
    ]
    votes = pd.DataFrame(rows, columns=["item", "question", "person", "value"], dtype="str")
    return pd.Series([item for item, _ in standing], dtype="str"), votes.assign(count=1, share=0.0)


def marks_of(annotations: Iterable[tuple[str, Annotation]]) -> Marks:
    """From annotations with their items, what a later export of the same project will have too."""
    marks: Marks = {}
    for item, annotation in annotations:
        if annotation.created_at:
            marks.setdefault((item, annotation.user, timestamp(annotation.created_at)), {})
        choices = {control: digest(sorted(values)) for control, values in annotation.choices.items()}
        marks[item, annotation.user, timestamp(annotation.updated_at)] = choices
    return marks


def installation_of(marks: Marks, known: Mapping[int, Marks]) -> int:
    """The number of the installation that has shown one of these annotations before, or else a new one.

    Exports do not name their installation, and the first user of each has the id 1.
    """
    for installation, earlier in known.items():
        shared = [(marks[key], earlier[key]) for key in marks.keys() & earlier.keys()]
        if shared and all(now[name] == then[name] for now, then in shared for name in now.keys() & then):
            return installation
    return max(known, default=0) + 1


def annotator_name(installation: int, user: str) -> str:
    return f"studio{installation if installation > 1 else ''}-user-{user}"


def timestamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S.%fZ}"


def _parse_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path)) or []
    except (ValueError, RecursionError) as error:
        raise CurateError(f"{path} is not valid JSON: {error}. Export the project again.") from error


def _is_flat(task: object) -> bool:
    return isinstance(task, dict) and "id" in task and not isinstance(task.get("data"), dict)


def _validated(path: Path, tasks: object) -> list[ExportedTask]:
    try:
        # Half an emoji, which a browser can send, cannot be stored as UTF-8.
        text = json.dumps(tasks, ensure_ascii=False).encode(errors="replace")
        exported = TypeAdapter(list[ExportedTask]).validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise CurateError(
            f"{path} is not Label Studio's export (at {place}: {problem['msg']}). Export the project again "
            "as JSON, JSON-MIN or CSV, and do not save the file from a spreadsheet."
        ) from error
    if not exported:
        raise CurateError(f"{path} has no tasks.")
    return exported


def _controls(path: Path, annotations: Iterable[Annotation]) -> Table:
    return Table.of(path, [{name: ", ".join(of) for name, of in a.choices.items()} for a in annotations])


def _read_flat(path: Path, roles: list[Role], boxes: list[Role]) -> StudioExport:
    """JSON-MIN and CSV have a row per annotation, and do not tell a task's data from the form's controls."""
    bookkeeping = [Role(name, declared=[name]) for name in _BOOKKEEPING]
    table = read_table(path, [*bookkeeping, *roles, *boxes], [*_TELLING_COLUMNS, _CONTENT])
    data = {table.heading(role.name): table.roles[role.name][0] for role in roles if role.name in table}
    typed = {table.heading(box.name): box.name for box in boxes if box.name in table}
    controls = {table.headings[place]: place for place in table.ignored}
    controls |= {heading: table.roles[role][0] for heading, role in typed.items()}
    by_task: dict[str, dict[str, Any]] = {}
    for row, cells in zip(table.rows, table.records, strict=True):
        own = {heading: cells[place] for heading, place in data.items()}
        task = by_task.setdefault(row.cells.get("id") or f"line {row.line}", {"data": own, "annotations": []})
        if differing := [heading for heading in own if own[heading] != task["data"][heading]]:
            problem = f"On line {row.line}, {differing[0]!r} differs between the annotations of one task."
            remedy = "Name the tasks' own column, or a box of corrections with --column correction=NAME."
            raise ask(
                table, f"{problem} {remedy}", option_for("--column text=", likeliest_column(table, "text"))
            )
        if row.cells["annotator"]:
            result = [
                {"from_name": name, "value": _part(cells[place], "text" if name in typed else "choices")}
                for name, place in controls.items()
                if cells[place]
            ]
            facts = {name: row.cells.get(name) or None for name in ("created_at", "updated_at", "lead_time")}
            given = {"completed_by": row.cells["annotator"], "result": result, "was_cancelled": not result}
            task["annotations"].append(facts | given)
    tasks = _validated(path, list(by_task.values()))
    annotations = [annotation for task in tasks for annotation in task.annotations]
    own_data = with_roles(Table.of(path, [task.data for task in tasks]), roles)
    return StudioExport(tasks, own_data, _controls(path, annotations), [], typed)


def _part(cell: str, kind: str) -> dict[str, Any]:
    value: Any = cell
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
    if isinstance(value, list):  # a marked stretch of the text or the sound is no answer about the whole
        value = [entry for entry in value if not (isinstance(entry, dict) and "start" in entry)]
    return value if isinstance(value, dict) else {kind: value}


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [value.get(kind) for kind in ("choices", "text", "rating", "number")]
    if isinstance(value, list):
        return [text for entry in value for text in _values(entry)]
    return [text] if (text := cell_text(value)) else []
