"""Reading each answer against the form that it was given on, however the recipe has changed since."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any
from xml.etree.ElementTree import fromstring

from toxcurate.annotate.studio.archive import archived
from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.form import (
    AnnotationReader,
    Answer,
    Verdict,
    form_definition,
    stamp_of,
    to_annotation,
)
from toxcurate.annotate.studio.projects import Project
from toxcurate.annotate.studio.questions import FEATURES, STAMP
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Feature, Task, TaskClass, spelling_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio_forms as queries
from toxcurate.workspace.queries.judgments import add_judgments
from toxcurate.workspace.queries.studio import known_project

_UNSTAMPED = ""


def _shown_stamp(project: Project) -> str:
    choice = fromstring(project.label_config).find(f".//Choices[@name='{STAMP}']/Choice")
    return _UNSTAMPED if choice is None else choice.attrib["value"]


class FormHistory:
    """The forms behind some annotations of one project. Those that the workspace lacks are fetched."""

    def __init__(
        self, workspace: Workspace, client: Client, project: Project, annotations: Iterable[Mapping[str, Any]]
    ) -> None:
        self.shown_stamp = _shown_stamp(project)
        if self.shown_stamp == _UNSTAMPED:  # An earlier release made it, and it is about to be replaced.
            queries.save_form(workspace, _UNSTAMPED, form_definition(_recipe_behind(workspace, project)))
        stamps = {self.shown_stamp, *map(stamp_of, annotations)} - {_UNSTAMPED}
        if not stamps <= queries.form_definitions(workspace).keys():
            for record in archived(workspace, client):
                queries.save_form(workspace, record.stamp, record.form)
        self._definitions = queries.form_definitions(workspace)
        self._definitions.setdefault(self.shown_stamp, form_definition(workspace.recipe))
        self._form = cache(lambda stamp: Recipe.model_validate_json(self._definitions[stamp]))
        self._reader = cache(self._new_reader)

    @property
    def shown_form(self) -> Recipe:
        return self._form(self.shown_stamp)

    def read(
        self, annotation: Mapping[str, Any], shown_text: str, asked: tuple[str, ...] | None
    ) -> tuple[Verdict, str]:
        """The verdict, and the guidelines that the page was showing."""
        stamp = stamp_of(annotation)
        # A skip on a team's server may come without a stamp.
        if stamp not in self._definitions or not annotation["result"]:
            stamp = self.shown_stamp
        verdict = self._reader(stamp, stamp).read(annotation, shown_text, asked)
        if verdict.outcome == "invalid":
            # On a team's server, an answer that is changed on a newer form keeps its first stamp.
            changed = self._reader(self.shown_stamp, stamp).read(annotation, shown_text, asked)
            if changed.outcome != "invalid":
                verdict, stamp = changed, self.shown_stamp
        return verdict, self._form(stamp).guidelines

    def _new_reader(self, stamp: str, first_stamp: str) -> AnnotationReader:
        return AnnotationReader(self._form(stamp), retired=self._form(first_stamp).allowed_answers)


def rejudge_old_answers(workspace: Workspace) -> int:
    """Counts the answers that an earlier release refused only because the recipe had changed.

    Their pages are not known, so each keeps just what its author entered: an unticked box is no "no".
    """
    recipe, judgments = workspace.recipe, {}
    reader, derived = AnnotationReader(recipe), [task.name for task in recipe.tasks if not task.asked]
    for row in queries.misjudged_answers(workspace):
        given = {
            name: value
            for name, value in json.loads(row["answers"]).items()
            if name in recipe.allowed_answers
        }
        verdict = reader.read(to_annotation(recipe, Answer(given)), "", (*given, *derived))
        if given and verdict.outcome == "answered":
            verdict = verdict._replace(text=row["text"], rationale=row["rationale"])
            given_then = (row["seconds"], row["guideline_version"], row["submitted_at"])
            judgments[row["id"]] = (row["assignment"], *verdict, *given_then)
    add_judgments(workspace, judgments.values())
    queries.mark_rejudged(workspace, judgments)
    return len(judgments)


def _recipe_behind(workspace: Workspace, project: Project) -> Recipe:
    """An unstamped form's questions, from its XML. The recipe adds the rules that the XML does not hold."""
    recipe = workspace.recipe
    controls = {
        control.attrib["name"]: [choice.get("alias", "") for choice in control]
        for control in fromstring(project.label_config).iter("Choices")
    }
    tasks = [_task_behind(recipe, name, classes) for name, classes in controls.items() if name[0] != "_"]
    if not tasks:  # Someone has replaced the form by hand.
        return recipe
    derived = [task for task in recipe.tasks if not task.asked and task.name not in controls]
    linked = {name for rule in recipe.constraints for name in (*rule.when, *rule.then)}
    classes = {task.name: task.class_names for task in (*tasks, *derived)}
    rules_fit = all(classes.get(name) == recipe.task(name).class_names for name in linked)
    guidelines = queries.guidelines_text(
        workspace, known_project(workspace, project.annotator).guideline_version
    )
    shown = {
        "tasks": (*derived, *tasks) if rules_fit else tuple(tasks),
        "constraints": recipe.constraints if rules_fit else (),
        "features": tuple(Feature(name=name, question=name) for name in controls.get(FEATURES, ())),
        "guidelines": guidelines or recipe.guidelines,
    }
    return recipe.model_copy(update=shown)


def _task_behind(recipe: Recipe, name: str, classes: list[str]) -> Task:
    kept = recipe.task(name).classes if name in recipe.task_names else ()
    known = {spelling_key(spelling) for entry in kept for spelling in (entry.name, *entry.aliases)}
    dropped = [TaskClass(name=shown) for shown in classes if spelling_key(shown) not in known]
    keyless = [entry.model_copy(update={"hotkey": None}) for entry in kept]
    return Task(name=name, question=name, classes=(*keyless, *dropped))
