"""Synthetic items and assignments, written as the rounds would write them."""

import json
import re

from tests.media import make_video
from toxcurate.annotate.studio.client import open_client
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.items import add_items, item_id
from toxcurate.workspace.queries.sources import save_sources


def make_items(workspace, texts, source="source", seconds=1):
    """An item per text, with a stretch of synthetic video where the recipe needs media."""
    if isinstance(texts, int):
        texts = [f"{source} says number {number}" for number in range(texts)]
    if workspace.recipe.modalities == ("text",):
        save_sources(workspace, [Source(source, "comments")])
        items = [Item(item_id(source, n), source, "comment", text=text) for n, text in enumerate(texts)]
    else:
        length = len(texts) * seconds
        media = workspace.relative(make_video(workspace.path(f"media/sources/{source}/a.mp4"), length))
        save_sources(
            workspace, [Source(source, duration=length, has_video=True, has_audio=True, media=media)]
        )
        items = [
            Item(item_id(source, n), source, "cut", n * seconds, (n + 1) * seconds, text)
            for n, text in enumerate(texts)
        ]
    add_items(workspace, items)
    return [item.id for item in items]


def assign(
    workspace, name, items, role="annotator", reason="random", note=None, positions=None, questions=None
):
    workspace.db.execute("INSERT OR IGNORE INTO annotators (name, role) VALUES (?, ?)", (name, role))
    workspace.db.executemany(
        "INSERT INTO assignments (item, annotator, reason, note, position, questions) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        [
            (item, name, reason, note, at, None if questions is None else json.dumps(questions))
            for item, at in zip(items, positions or range(len(items)), strict=True)
        ],
    )


def project_of(workspace, name):
    with open_client(workspace) as client:
        return find_projects(workspace, client)[name].id


def server_tasks(workspace, name):
    with open_client(workspace) as client:
        return list(client.tasks(project_of(workspace, name), fields="all"))


def clip_url(task):
    return re.search('src="(.*?)"', task["data"]["player"])[1]


def shown_texts(workspace, name):
    return [task["data"]["text"] for task in server_tasks(workspace, name)]


def judgments(workspace, name):
    """The standing judgment of each of a person's items."""
    rows = workspace.db.execute(
        "SELECT * FROM latest_judgments WHERE annotator = ? ORDER BY assignment", (name,)
    )
    return {row["item"]: dict(row) | {"answers": json.loads(row["answers"])} for row in rows}
