"""Import an export of Label Studio's: its tasks as items, and each annotation as a judgment."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from toxcurate.annotate.resolving import resolve
from toxcurate.annotate.studio import controls
from toxcurate.annotate.studio.form import AnnotationReader, Verdict
from toxcurate.annotate.studio_exports import (
    Annotation,
    Marks,
    StudioExport,
    annotator_name,
    content_of,
    installation_of,
    marks_of,
    read_export,
    timestamp,
)
from toxcurate.curate.scraping.video_ids import on_youtube
from toxcurate.datasets.importing.storing import ImportOutcome, class_counts, meet_scraped_media, store_items
from toxcurate.datasets.layouts import tables
from toxcurate.datasets.layouts.cells import KEPT, ON_YOUTUBE, kept_cells
from toxcurate.datasets.layouts.label_cells import known_classes, unknown_labels
from toxcurate.datasets.layouts.roles import answer_roles, declared_headings, kept_roles
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.options import ImportOptions
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.tables import Role, with_roles
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.assignments import add_imported_assignment
from toxcurate.workspace.queries.frames import as_records
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.queries.judgments import add_judgments, latest_verdicts
from toxcurate.workspace.queries.studio import tasks_with_keys


def import_annotations(
    workspace: Workspace, path: Path, options: ImportOptions
) -> tuple[pd.DataFrame, ImportOutcome]:
    """The stored rows, and what was done. Drafts are no answers, and are not read."""
    recipe, kept = workspace.recipe, kept_roles(options, may_be_absent=False)
    export = read_export(path, options.named, list(kept.values()), declared_headings(recipe, "text"))
    frame = _task_rows(workspace, export, options).assign(**{KEPT: kept_cells(export.data, kept)})
    translator, texts = _Translator(export, recipe, options), frame["text"].tolist()
    answers = [
        (row, annotation, verdict)
        for row, task in enumerate(export.tasks)
        for annotation in task.annotations
        if (verdict := translator.read(annotation, texts[row]))
    ]
    with workspace.transaction():
        # Another campaign's answers must not join a panel of this one.
        frame, added = store_items(workspace, frame, digest(frame["id"].tolist()), path, unsent_only=True)
        patches = as_records(frame[["id", KEPT]].dropna())
        changed = imports.patch_extras(workspace, ((item, f'{{"kept": {cells}}}') for item, cells in patches))
        meet_scraped_media(workspace, frame)
        items, stored = frame["id"].to_dict(), set(frame["id"])
        new = _store_judgments(workspace, [(items[row], a, v) for row, a, v in answers if row in items])
        resolved = [r for r in resolve(workspace, keep_method=True) if r.item in stored]
    counts = {"rows": len(export.tasks), "added": added, "judgments": new}
    counts["labelled"] = sum(resolution.state == "labelled" for resolution in resolved)
    counts |= Counter(verdict.outcome.replace("-", "_") for _, _, verdict in answers)
    problem = next((verdict.problem for _, _, verdict in answers if verdict.problem), None)
    return frame, ImportOutcome(
        str(path),
        "done" if added or new or changed else "skipped",
        detail=problem and f"The first invalid answer: {problem}.",
        counts=counts,
        columns=export.data.roles_by_heading() | export.text_boxes | translator.controls.roles_by_heading(),
        classes=class_counts(pd.DataFrame([resolution.classes for resolution in resolved]), recipe),
    )


def _task_rows(workspace: Workspace, export: StudioExport, options: ImportOptions) -> pd.DataFrame:
    path, recipe, stored = export.data.path, workspace.recipe, imports.item_index(workspace).index
    rows = export.fields()
    for number, (row, uploaded) in enumerate(zip(rows, export.fields(as_uploaded=True), strict=True), 1):
        if not any(row.get(name) for name in ("text", "video", "audio")):
            raise CurateError(f"{path}: task {number} of the file has no text, video or audio. Remove it.")
        if len(row.get("text", "")) > (most := tables.MAX_TEXT_CHARACTERS):
            raise CurateError(f"{path}: task {number} has a text of over {most:,} characters. Remove it.")
        # With no id of its own, the same content in two people's projects is still one item.
        # Until format 4, that content had the prefix that an upload is given.
        former, own = (item_id("label-studio", *content_of(fields)) for fields in (uploaded, row))
        row["id"] = former if former in stored else own
    frame = pd.DataFrame(rows, dtype="str")
    if "item" in frame and tasks_with_keys(workspace, frame["item"].dropna()):
        raise CurateError(f"{path} holds tasks that this workspace sent. Run `curate annotate pull` instead.")
    is_stated = bool(options.site) or recipe.layout.is_on_youtube
    frame[ON_YOUTUBE] = on_youtube(export.data, "video_id", is_stated=is_stated)
    frame = tables.with_all_fields(frame, recipe).assign(id=frame["id"])
    return frame.assign(name=frame["video"].fillna(frame["audio"]))


class _Translator:
    """Reads an annotation from anyone's form as if our own form had sent it."""

    def __init__(self, export: StudioExport, recipe: Recipe, options: ImportOptions) -> None:
        self._recipe, self._reader = recipe, AnnotationReader(recipe)
        our_boxes = {"correction": controls.TRANSCRIPT, "rationale": controls.RATIONALE}
        self._boxes = {box: our_boxes[role] for box, role in export.text_boxes.items() if role in our_boxes}
        labels = [
            pair for pair in answer_roles(recipe, options, may_be_absent=False) if pair[0].shape == "label"
        ]
        roles = [Role("tick boxes", named=[controls.FEATURES], may_be_absent=True)]
        roles += [role for _, role in labels]
        needs = [[role.name for _, role in labels]] if export.controls.headings else []
        self.controls = with_roles(export.controls, roles, needs)
        self._names = {
            self.controls.heading(r.name): each.task for each, r in labels if r.name in self.controls
        }
        export.check_single(self._names)
        self._classes = {name: self._classes_of(name, recipe, options) for name in self._names.values()}
        # What the form asked, as far as the answers show, and the tasks that follow from those.
        asked = {*self._names.values(), *(task.name for task in recipe.tasks if not task.asked)}
        if controls.FEATURES in export.controls.headings:
            asked |= {box.name for box in recipe.features}
        self._asked = [name for name in recipe.allowed_answers if name in asked]

    def read(self, annotation: Annotation, text: str) -> Verdict | None:
        """The annotation's verdict, or None if each of its answers is a value that counts as missing."""
        if annotation.is_overwritten:
            return Verdict("invalid", problem=f"overwritten by Label Studio user {annotation.updated_by}")
        chosen, missing = {}, set()
        for control, choices in annotation.choices.items():
            if any(map(_flags_bad_clip, choices)):
                chosen[controls.FLAG] = [controls.BAD_CLIP]
            elif control == controls.FEATURES:
                chosen[control] = choices
            elif (name := self._names.get(control)) and (label := self._classes[name][choices[0]]):
                chosen[name] = [label]
            elif name:
                missing.add(name)
        if missing and not chosen:
            return None
        typed = {self._boxes[box]: lines for box, lines in annotation.texts.items() if box in self._boxes}
        result = [{"from_name": control, "value": {"choices": values}} for control, values in chosen.items()]
        result += [{"from_name": box, "value": {"text": lines}} for box, lines in typed.items()]
        if given := {name: values[0] for name, values in chosen.items() if name in self._recipe.task_names}:
            # A form may hide a question, or leave it optional, and the other answers still count.
            missing |= set(self._recipe.task_names) - self._recipe.derive(given).keys()
        asked = tuple(name for name in self._asked if name not in missing)
        return self._reader.read({"result": result, "was_cancelled": annotation.was_cancelled}, text, asked)

    def _classes_of(self, name: str, recipe: Recipe, options: ImportOptions) -> dict[str, str | None]:
        counts = Counter(self.controls.column(f"label of {name}"))
        classes = known_classes(counts, name, recipe, options)
        unknown = [(c, n) for c, n in counts.most_common() if c not in classes and not _flags_bad_clip(c)]
        if unknown:
            listed = [f"{choice[:60]!r} ({counted(count, 'answer')})" for choice, count in unknown[:8]]
            raise CurateError(f"{self.controls.path}: {unknown_labels(name, recipe, listed, len(unknown))}")
        return classes


def _flags_bad_clip(choice: str) -> bool:
    return spelling_key(choice) == spelling_key(controls.BAD_CLIP)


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
