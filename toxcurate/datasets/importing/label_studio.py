"""Import an export of Label Studio's: its tasks as items, and each annotation as a judgment."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from toxcurate.annotate.resolving import resolve
from toxcurate.annotate.studio import form, questions
from toxcurate.annotate.studio.form import AnnotationReader, Verdict
from toxcurate.annotate.studio_exports import (
    Annotation,
    ExportedTask,
    Marks,
    annotator_name,
    content_of,
    installation_of,
    marks_of,
    read_export,
    timestamp,
)
from toxcurate.datasets.importing.storing import meet_scraped_media, store_items
from toxcurate.datasets.layouts import tables
from toxcurate.datasets.layouts.headings import LABEL_HEADINGS
from toxcurate.datasets.layouts.label_cells import SKIP, LabelHints, spellings_of, unknown_labels
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.schemas.tasks import look_up, spelling_key
from toxcurate.tables import heading_key
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.assignments import add_imported_assignment
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.queries.judgments import add_judgments, latest_verdicts
from toxcurate.workspace.queries.studio import tasks_with_keys


def import_annotations(
    workspace: Workspace, path: Path, hints: LabelHints, text_key: str | None
) -> tuple[pd.DataFrame, Outcome]:
    """The stored rows, and what was done. Drafts are no answers, and are not read."""
    tasks = read_export(path, text_key)
    frame = _task_rows(workspace, tasks, path)
    translator, reader = _Translator(workspace.recipe, hints), AnnotationReader(workspace.recipe)
    given = [(row, a, translator.translate(a)) for row, task in enumerate(tasks) for a in task.annotations]
    translator.check(path)
    texts, asked = frame["text"].tolist(), translator.asked()
    overwritten = "overwritten by Label Studio user {}".format
    answers = [
        (
            row,
            a,
            Verdict("invalid", problem=overwritten(a.updated_by))
            if a.is_overwritten
            else reader.read(ours, texts[row], asked),
        )
        for row, a, ours in given
        if ours is not None
    ]
    with workspace.transaction():
        # Another campaign's answers must not join a panel of this one.
        frame, added = store_items(workspace, frame, digest(frame["id"].tolist()), path, unsent_only=True)
        meet_scraped_media(workspace, frame)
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


def _task_rows(workspace: Workspace, tasks: list[ExportedTask], path: Path) -> pd.DataFrame:
    rows, stored = [], imports.item_index(workspace).index
    for task in tasks:
        row = task.fields()
        if not any(row.get(name) for name in ("text", "video", "audio")):
            keys = ", ".join(task.data) or "its keys"
            raise CurateError(
                f"{path}: task {task.id} has no text, video or audio among {keys}. "
                "Name the texts' key with --text."
            )
        if len(row.get("text", "")) > (most := tables.MAX_TEXT_CHARACTERS):
            raise CurateError(f"{path}: task {task.id} has a text of over {most:,} characters. Remove it.")
        # With no id of its own, the same content in two people's projects is still one item.
        # Until format 4, that content had the prefix that an upload is given.
        former, own = (item_id("label-studio", *content_of(f)) for f in (task.fields(as_uploaded=True), row))
        row["id"] = former if former in stored else own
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
        headings = (*LABEL_HEADINGS, "choice") if len(recipe.tasks) == 1 else ()
        self._names = dict.fromkeys(headings, recipe.task_names[0])
        self._names |= {
            heading_key(c.heading): c.field for c in recipe.layout.columns if c.field in self._spellings
        }
        self._names |= {heading_key(name): name for name in recipe.allowed_answers}
        self._unknown: dict[str, Counter[str]] = {}
        self._read: set[str] = set()
        self.unused: set[str] = set()

    def translate(self, annotation: Annotation) -> dict[str, Any] | None:
        """None if it has a label that is mapped to "skip"."""
        result = []
        for control, typed in annotation.texts.items():
            if re.search("transcript|text|rationale", control, re.IGNORECASE):
                control = form.RATIONALE if "rationale" in control.lower() else form.TRANSCRIPT
                result.append({"from_name": control, "value": {"text": typed}})
            else:
                self.unused.add(control)
        for control, choices in annotation.choices.items():
            if spelling_key(questions.BAD_CLIP) in map(spelling_key, choices):
                control, choices = questions.FLAG, [questions.BAD_CLIP]
            elif name := self._names.get(heading_key(control)):
                control, choices = name, [self._class_of(name, choice) for choice in choices]
                self._read.add(name)
            elif control == questions.FEATURES:
                self._read.update(box.name for box in self._recipe.features)
            else:
                self.unused.add(control)
                continue
            if SKIP in choices:
                return None
            result.append({"from_name": control, "value": {"choices": choices}})
        return {"result": result, "was_cancelled": annotation.was_cancelled}

    def asked(self) -> tuple[str, ...] | None:
        """What the form asked, as far as the answers so far show, and the tasks that follow from others."""
        derived = {task.name for task in self._recipe.tasks if not task.asked}
        return (
            tuple(name for name in self._recipe.allowed_answers if name in self._read | derived)
            if self._read
            else None
        )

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


def _store_judgments(workspace: Workspace, answers: list[tuple[str, Annotation, Verdict]]) -> int:
    """Appends the answers that are later than the one that stands, and differ from it."""
    new, installation = 0, _installation(workspace, marks_of((item, given) for item, given, _ in answers))
    for item, annotation, verdict in sorted(answers, key=lambda answer: answer[1].updated_at):
        annotator, submitted_at = (
            annotator_name(installation, annotation.user),
            timestamp(annotation.updated_at),
        )
        if standing := latest_verdicts(workspace, [item], annotator):
            assignment, its_time, *its_verdict = standing[0]
            if submitted_at < its_time or Verdict(*its_verdict) == verdict:
                continue
        else:
            assignment = add_imported_assignment(workspace, item, annotator)
        add_judgments(workspace, [(assignment, *verdict, annotation.lead_time, None, submitted_at)])
        new += 1
    return new


def _installation(workspace: Workspace, marks: Marks) -> int:
    """The number of the installation that these annotations come from. They are remembered as its."""
    known: dict[int, Marks] = defaultdict(dict)
    for item, user, time, installation, choices in imports.exported_annotations(workspace):
        known[installation][item, user, time] = json.loads(choices)
    installation = installation_of(marks, known)
    rows = ((*mark, installation, json.dumps(choices)) for mark, choices in marks.items())
    imports.save_exported_annotations(workspace, rows)
    return installation
