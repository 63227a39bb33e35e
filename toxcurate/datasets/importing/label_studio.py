"""Import Label Studio's JSON export: its tasks as items, and each annotation as a judgment."""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import pandas as pd
from pydantic import AwareDatetime, BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from toxcurate.annotate.resolving import resolve
from toxcurate.annotate.studio import form
from toxcurate.annotate.studio.form import AnnotationReader, Verdict
from toxcurate.datasets.importing.storing import store_items
from toxcurate.datasets.layouts import tables
from toxcurate.datasets.layouts.label_cells import SKIP, LabelHints, spellings_of, unknown_labels
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.schemas.tasks import look_up, spelling_key
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.assignments import add_imported_assignment
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.queries.judgments import add_judgments, latest_verdicts
from toxcurate.workspace.queries.studio import tasks_with_keys
from toxcurate.workspace.spreadsheets import heading_key, name_columns, read_text

_FIELDS = ("text", "video", "audio", "video_id", "recording", "speaker")
_DATA_KEYS = {"item": ("item_id", "item", "key")} | {name: tables.COMMON_HEADINGS[name] for name in _FIELDS}
_BEFORE_PATH = "/local-files/?d="
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC) for year in (1970, 9999))


class _User(BaseModel):
    id: int


class _Part(BaseModel):
    from_name: str = ""
    value: dict[str, Any] = {}


class _Annotation(BaseModel):
    completed_by: int | _User
    updated_by: int | None = None
    result: list[_Part] = []
    was_cancelled: bool = False
    lead_time: FiniteFloat | None = None
    updated_at: Annotated[AwareDatetime, Field(ge=_EARLIEST, le=_LATEST)]

    @property
    def user(self) -> int:
        return self.completed_by if isinstance(self.completed_by, int) else self.completed_by.id


class _Task(BaseModel):
    id: int | None = None
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def import_annotations(workspace: Workspace, path: Path, hints: LabelHints) -> tuple[pd.DataFrame, Outcome]:
    """The stored rows, and what was done. Drafts are no answers, and are not read."""
    tasks = _read_tasks(path)
    frame = _task_rows(workspace, tasks, path)
    translator, reader = _Translator(workspace.recipe, hints), AnnotationReader(workspace.recipe)
    answers = []
    for row, (task, text) in enumerate(zip(tasks, frame["text"], strict=True)):
        for annotation in task.annotations:
            if (ours := translator.translate(annotation)) is None:
                continue
            verdict = reader.read(ours, text)
            if (editor := annotation.updated_by) not in (None, annotation.user):
                verdict = Verdict("invalid", problem=f"overwritten by Label Studio user {editor}")
            answers.append((row, annotation, verdict))
    translator.check(path)
    with workspace.transaction():
        # Another campaign's answers must not join a panel of this one.
        frame, added = store_items(workspace, frame, digest(frame["id"].tolist()), path, unsent_only=True)
        items, stored = frame["id"].to_dict(), set(frame["id"])
        new = _store_judgments(workspace, [(items[row], a, v) for row, a, v in answers if row in items])
        states = Counter(r.state for r in resolve(workspace, keep_method=True) if r.item in stored)
    outcomes = Counter(verdict.outcome.replace("-", "_") for _, _, verdict in answers)
    problem = next((verdict.problem for _, _, verdict in answers if verdict.problem), None)
    details = [
        problem and f"The first invalid answer: {problem}.",
        translator.unused and f"Not in the recipe, and not read: {', '.join(sorted(translator.unused))}.",
    ]
    counts = {"rows": len(tasks), "added": added, "judgments": new, "labelled": states["labelled"]} | outcomes
    detail = " ".join(str(sentence) for sentence in details if sentence)
    return frame, Outcome(str(path), "done" if added or new else "skipped", None, detail or None, counts)


def _read_tasks(path: Path) -> list[_Task]:
    try:
        # Half an emoji, which a browser can send, cannot be stored as UTF-8.
        text = json.dumps(json.loads(read_text(path)), ensure_ascii=False).encode(errors="replace")
        tasks = TypeAdapter(list[_Task]).validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise CurateError(
            f"{path} is not Label Studio's JSON export (at {place}: "
            f"{problem['msg']}). Export the project as JSON, not JSON-MIN."
        ) from error
    except (ValueError, RecursionError) as error:
        raise CurateError(f"{path} is not valid JSON: {error}. Export the project again, as JSON.") from error
    if not tasks:
        raise CurateError(f"{path} has no tasks.")
    return tasks


def _task_rows(workspace: Workspace, tasks: list[_Task], path: Path) -> pd.DataFrame:
    rows = []
    for task in tasks:
        named = zip(name_columns(list(task.data), _DATA_KEYS), task.data.values(), strict=True)
        row = {name: str(value).strip() for name, value in named if name in _DATA_KEYS and value is not None}
        for kind in {"video", "audio"} & set(row):
            row[kind] = unquote(row[kind].rpartition(_BEFORE_PATH)[2].partition("?")[0])
        if not any(row.get(name) for name in ("text", "video", "audio")):
            raise CurateError(
                f"{path}: task {task.id} has no text, video or audio among {', '.join(task.data)}."
            )
        if len(row.get("text", "")) > (most := tables.MAX_TEXT_CHARACTERS):
            raise CurateError(f"{path}: task {task.id} has a text of over {most:,} characters. Remove it.")
        # With no id of its own, the same content in two people's projects is still one item.
        row["id"] = item_id("label-studio", *(row.get(name) for name in ("item", "text", "video", "audio")))
        rows.append(row)
    frame = pd.DataFrame(rows, dtype="str")
    if "item" in frame and tasks_with_keys(workspace, frame["item"].dropna()):
        raise CurateError(f"{path} holds tasks that this workspace sent. Run `curate annotate pull` instead.")
    frame = tables.with_all_fields(frame, workspace.recipe).assign(id=frame["id"])
    return frame.assign(name=frame["video"].fillna(frame["audio"]))


class _Translator:
    """Rewrites an annotation from anyone's form as our own form would have sent it."""

    def __init__(self, recipe: Recipe, hints: LabelHints) -> None:
        self._recipe = recipe
        self._spellings = {name: spellings_of(name, recipe, hints) for name in recipe.allowed_answers}
        headings = (*tables.LABEL_HEADINGS, "choice") if len(recipe.tasks) == 1 else ()
        self._names = dict.fromkeys(headings, recipe.task_names[0])
        self._names |= {heading_key(name): name for name in recipe.allowed_answers}
        self._unknown: dict[str, Counter[str]] = {}
        self._read: set[str] = set()
        self.unused: set[str] = set()

    def translate(self, annotation: _Annotation) -> dict[str, Any] | None:
        """None if it has a label that is mapped to "skip"."""
        result = []
        for part in annotation.result:
            control, choices = part.from_name, [str(choice) for choice in _listed(part.value.get("choices"))]
            if "text" in part.value and re.search("transcript|text|rationale", control, re.IGNORECASE):
                control = form.RATIONALE if "rationale" in control.lower() else form.TRANSCRIPT
                result.append({"from_name": control, "value": {"text": _listed(part.value["text"])}})
                continue
            if spelling_key(form.BAD_CLIP) in map(spelling_key, choices):
                control, choices = form.FLAG, [form.BAD_CLIP]
            elif name := self._names.get(heading_key(control)):
                control, choices = name, [self._class_of(name, choice) for choice in choices]
                self._read.add(name)
            elif control != form.FEATURES:
                self.unused.add(control)
                continue
            if SKIP in choices:
                return None
            result.append({"from_name": control, "value": {"choices": choices}})
        return {"result": result, "was_cancelled": annotation.was_cancelled}

    def check(self, path: Path) -> None:
        for name, counts in self._unknown.items():
            listed = [
                f"{choice[:60]!r} ({counted(count, 'answer')})" for choice, count in counts.most_common(8)
            ]
            raise CurateError(f"{path}: {unknown_labels(name, self._recipe, listed, len(counts))}")
        if self.unused and not self._read:
            raise CurateError(
                f"{path} answers {', '.join(sorted(self.unused))}, and the recipe's tasks are "
                f"{', '.join(self._recipe.task_names)}. Name the recipe's tasks as the form did."
            )

    def _class_of(self, name: str, choice: str) -> str:
        if not (label := look_up(choice, self._spellings[name])):
            self._unknown.setdefault(name, Counter())[choice] += 1
        return label or choice


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _store_judgments(workspace: Workspace, answers: list[tuple[str, _Annotation, Verdict]]) -> int:
    """Appends the answers that are later than the one that stands, and differ from it."""
    new = 0
    for item, annotation, verdict in sorted(answers, key=lambda answer: answer[1].updated_at):
        annotator = f"studio-user-{annotation.user}"
        submitted_at = f"{annotation.updated_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        if standing := latest_verdicts(workspace, [item], annotator):
            assignment, its_time, *its_verdict = standing[0]
            if submitted_at < its_time or Verdict(*its_verdict) == verdict:
                continue
        else:
            assignment = add_imported_assignment(workspace, item, annotator)
        add_judgments(workspace, [(assignment, *verdict, annotation.lead_time, None, submitted_at)])
        new += 1
    return new
