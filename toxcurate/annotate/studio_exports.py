"""Label Studio's exported files (JSON, JSON-MIN and CSV), from one installation or several."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
)

from toxcurate.annotate.studio.questions import UNSEEN
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.tables import (
    Table,
    cell_text,
    heading_key,
    name_columns,
    read_table,
    read_text,
)

# The keys of a task's data that are read.
DATA_KEYS = {
    "item": ("item_id", "item", "key"),
    "text": ("text", "comment", "comment_text", "comments", "sentence", "transcript", "utterance", "tweet"),
    "video": ("video_path", "video"),
    "audio": ("audio_path", "audio"),
    "video_id": ("video_id", "youtube_id"),
    "recording": (),
    "speaker": ("speaker", "speaker_id", "author"),
}
_TELLING_COLUMNS = ("annotation_id", "annotator", "updated_at")
_BOOKKEEPING = dict.fromkeys((*_TELLING_COLUMNS, "id", "created_at", "lead_time", "agreement"), ())
# JSON-MIN and CSV do not say which controls are text boxes.
_TEXT_BOX = re.compile(r"(?:corrected)?(?:transcript(?:ion)?|text)|rationale")
_MOST_CHOICES = 7  # that a form commonly offers for one question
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
    id: int | None = None
    data: dict[str, Any]
    annotations: list[Annotation] = []

    def fields(self, *, as_uploaded: bool = False) -> dict[str, str]:
        """Its values for `DATA_KEYS`, with media as the names that the files had before their upload."""
        named = zip(name_columns(list(self.data), DATA_KEYS), map(cell_text, self.data.values()), strict=True)
        fields = {name: value for name, value in named if name in DATA_KEYS and value}
        for kind in {"video", "audio"} & fields.keys():
            name = unquote(fields[kind].rpartition(_BEFORE_PATH)[2].partition("?")[0])
            fields[kind] = name if as_uploaded else _UPLOAD_PREFIX.sub("", name)
        return fields


def content_of(fields: Mapping[str, str]) -> tuple[str | None, ...]:
    """What makes tasks of different projects one item."""
    return tuple(fields.get(name) for name in ("item", "text", "video", "audio"))


def is_studio_export(path: Path) -> bool:
    with suppress(CurateError):
        wanted = dict.fromkeys((*_TELLING_COLUMNS, "data", "annotations"), ())
        found = set(read_table(path, wanted, [], most_rows=0).names)
        return found >= set(_TELLING_COLUMNS) or (path.suffix.lower() == ".json" and "data" in found)
    return False


def read_export(path: Path, text_key: str | None = None) -> list[ExportedTask]:
    """Drafts are no answers, and are not read. `text_key` is the texts' key, if it is none of the usual."""
    as_text = {"text": [text_key, "text"]} if text_key else {}
    tasks = _parse_json(path) if path.suffix.lower() == ".json" else None
    if tasks is None or (tasks and isinstance(tasks, list) and _is_flat(tasks[0])):
        tasks = _nested(read_table(path, {**_BOOKKEEPING, **as_text}, _TELLING_COLUMNS))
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
    for task in exported if as_text else ():
        task.data = dict(zip(name_columns(list(task.data), as_text), task.data.values(), strict=True))
    return exported


def rating_rows(paths: Iterable[Path]) -> list[tuple[str, str, dict[str, str]]]:
    """Item, annotator and the choice by control, of each answer as it last stood."""
    known: dict[int, Marks] = defaultdict(dict)
    latest: dict[tuple[str, str], Annotation] = {}
    for path in paths:
        given = []
        for task in read_export(path):
            fields = task.fields()
            item = (
                fields.get("item")
                or " | ".join(filter(None, content_of(fields)))
                or digest(task.data or task.id)
            )
            given += [(item, annotation) for annotation in task.annotations]
        marks = marks_of(given)
        installation = installation_of(marks, known)
        known[installation] |= marks
        for item, annotation in given:
            key = item, annotator_name(installation, annotation.user)
            latest[key] = max(annotation, latest.get(key, annotation), key=lambda given: given.updated_at)
    return [
        (*key, {control: " and ".join(sorted(values)) for control, values in annotation.choices.items()})
        for key, annotation in latest.items()
        if not (annotation.was_cancelled or annotation.is_overwritten)
    ]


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


def _nested(table: Table) -> list[dict[str, Any]]:
    """The tasks of JSON-MIN or CSV, which have a row per annotation, in the form of the full JSON."""
    by_task: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in table.rows:
        by_task[row.cells.get("id") or f"line {row.line}"].append(row.cells)
    # A task's data is the same in all of its rows, where a text box named like it is not.
    constant = [
        name
        for name in table.columns
        if name not in _BOOKKEEPING
        and all(row[name] == rows[0][name] for rows in by_task.values() for row in rows)
    ]
    data = [
        name
        for name, key in zip(constant, name_columns(constant, DATA_KEYS), strict=True)
        if key in DATA_KEYS
    ]
    # Separate projects number their tasks apart, so what was rated must be kept, under whatever name.
    data = data or [
        name for name in constant if _tells_tasks_apart([rows[0][name] for rows in by_task.values()])
    ]
    controls = [name for name in table.columns if name not in (*_BOOKKEEPING, *data)]
    return [
        {
            "id": int(number) if number.isdecimal() and len(number) < 20 else None,
            "data": {name: rows[0][name] for name in data},
            "annotations": [_annotation(row, controls) for row in rows if row["annotator"]],
        }
        for number, rows in by_task.items()
    ]


def _tells_tasks_apart(cells: list[str]) -> bool:
    """Classes are few and recur, where nearly every task has a text of its own."""
    return all(cells) and len(set(cells)) > max(_MOST_CHOICES, len(cells) / 2)


def _annotation(row: Mapping[str, str], controls: list[str]) -> dict[str, Any]:
    result = list(_parts(row, controls))
    facts = {name: row.get(name) or None for name in ("created_at", "updated_at", "lead_time")}
    return facts | {"completed_by": row["annotator"], "result": result, "was_cancelled": not result}


def _parts(row: Mapping[str, str], controls: list[str]) -> Iterator[dict[str, Any]]:
    for control in filter(row.get, controls):
        value: Any = row[control]
        if value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        kind = "text" if _TEXT_BOX.fullmatch(heading_key(control)) else "choices"
        yield {"from_name": control, "value": value if isinstance(value, dict) else {kind: value}}


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [value.get(kind) for kind in ("choices", "text", "rating", "number")]
    if isinstance(value, list):
        return [text for entry in value for text in _values(entry)]
    return [text] if (text := cell_text(value)) else []
