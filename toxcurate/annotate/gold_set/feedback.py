"""The page that shows a candidate their mistakes in one phase."""

import re
from collections.abc import Sequence
from importlib.resources import files
from urllib.parse import quote

from toxcurate.annotate.answers import Answer
from toxcurate.annotate.gold_set.settling import GoldItem
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest, write_text
from toxcurate.workspace.queries.items import get_items

FEEDBACK_FOLDER = "feedback"
_SECTION = re.compile(r'<section id="(.*?)">.*?</section>', re.DOTALL)  # one item's part of a page


def write_feedback(
    workspace: Workspace, name: str, phase: int, pairs: Sequence[tuple[Answer, GoldItem]], accuracy: float
) -> str:
    """Returns the page's path, relative to the workspace."""
    from jinja2 import Template

    tasks = [task for task in workspace.recipe.tasks if task.asked]
    titles = {(task.name, entry.name): entry.title or entry.name for task in tasks for entry in task.classes}
    items = {item.id: item for item in get_items(workspace, (gold.item for _, gold in pairs))}
    mistakes = []
    for answer, gold in pairs:
        wrong = [
            (
                task.question,
                titles.get((task.name, given or ""), answer.outcome),
                titles.get((task.name, right or "")),
            )
            for task in tasks
            if (given := answer.classes.get(task.name)) != (right := (gold.classes or {}).get(task.name))
        ]
        if wrong:
            item = items[gold.item]
            clip = item.video or item.audio
            link = clip and f"../{quote(clip)}"
            mistakes.append({"item": item, "wrong": wrong, "rationale": gold.rationale, "clip": link})
    template = files(__package__).joinpath("feedback.html").read_text(encoding="utf-8")
    facts = {"name": name, "phase": phase, "accuracy": accuracy, "total": counted(len(pairs), "item")}
    page = Template(template, autoescape=True).render(facts, recipe=workspace.recipe, mistakes=mistakes)
    # Two names can come to the same letters, so any name that had to change gets a digest too.
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
    stem = stem if stem == name else f"{stem}-{digest(name)[:6]}".lstrip("-")
    path = f"{FEEDBACK_FOLDER}/{stem}-phase-{phase}.html"
    write_text(workspace.path(path), page)
    return path


def purge_feedback(workspace: Workspace, item_ids: Sequence[str]) -> None:
    """Takes these items out of every feedback page, for a source that is being forgotten."""
    unwanted = set(item_ids)
    for path in workspace.path(FEEDBACK_FOLDER).glob("*.html"):
        page = path.read_text(encoding="utf-8")
        purged = _SECTION.sub(lambda section: "" if section[1] in unwanted else section[0], page)
        if purged != page:
            write_text(path, purged)
