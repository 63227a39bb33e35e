"""The migration of what releases before 0.4 left on a server, or misread from it.

It needs the server and the recipe, so it runs at the first pull and not when the database is opened.
"""

import json
from xml.etree.ElementTree import fromstring

from toxcurate.annotate.studio.controls import FEATURES
from toxcurate.annotate.studio.form import AnnotationReader, Answer, to_annotation
from toxcurate.annotate.studio.projects import Project
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Feature, Task, TaskClass, spelling_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio_forms as queries
from toxcurate.workspace.queries.judgments import add_judgments
from toxcurate.workspace.queries.studio import known_project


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


def recipe_behind(workspace: Workspace, project: Project) -> Recipe:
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
