"""Making each person's project hold their open assignments."""

import json
import os
from dataclasses import dataclass, field
from urllib.parse import quote

from toxcurate.annotate.rounds.assignments import due_today
from toxcurate.annotate.studio import tasks
from toxcurate.annotate.studio.client import Client, StudioError, changing_server, open_client
from toxcurate.annotate.studio.form import DOUBT_NOTICE, player, shows_clip, takes_corrections
from toxcurate.annotate.studio.projects import (
    Project,
    create_project,
    find_projects,
    form_is_current,
    update_access,
    update_form,
)
from toxcurate.annotate.studio.pulling import Pull, pull_project
from toxcurate.annotate.studio.uploads import store_project, upload_clips
from toxcurate.progress import track
from toxcurate.schemas.flags import is_doubted
from toxcurate.schemas.records import Outcome
from toxcurate.wording import counted
from toxcurate.workspace import Workspace

TASKS_PER_IMPORT = 5000
# CROSS keeps SQLite from starting at the assignments, of which few are open in a long campaign.
_OPEN = """open_assignments CROSS JOIN assignments USING (id)
    LEFT JOIN studio_tasks ON assignment = assignments.id"""
_STORE = "studio_store"  # a meta key: the `_clip_source` of the tasks sent so far


@dataclass
class Delivery:
    added: int = 0
    removed: int = 0
    waiting: int = 0  # tasks on the server with no answer pulled yet
    failures: list[Outcome] = field(default_factory=list)  # items whose clip could not be made
    pulled: Pull = field(default_factory=Pull)  # answers that had to be fetched before a change


def deliver(workspace: Workspace) -> Delivery:
    """Sends what is missing, rebuilds what was deleted, and takes back what was withdrawn unanswered."""
    db, delivery = workspace.db, Delivery()
    with changing_server(workspace), open_client(workspace) as client:
        projects = find_projects(workspace, client)
        busy = "SELECT name FROM annotators WHERE name IN (SELECT annotator FROM open_assignments)"
        for (name,) in db.execute(busy).fetchall():
            if name not in projects:
                projects[name] = create_project(workspace, client, name)
        update_access(workspace, client, projects)
        clip_source = _clip_source(workspace, client)
        clips_moved = workspace.get_meta(_STORE) not in (None, clip_source)
        for project in projects.values():
            _bring_in_step(workspace, client, project, delivery, clips_moved)
        if workspace.get_meta(_STORE) != clip_source:
            workspace.set_meta(_STORE, clip_source)
        _send_due(workspace, client, projects, delivery)
        if delivery.added:
            _verify_counts(workspace, client)
    delivery.waiting = db.execute(f"SELECT count(task) FROM {_OPEN}").fetchone()[0]
    return delivery


def _clip_source(workspace: Workspace, client: Client) -> str:
    """Changes when the URLs of clips sent so far stop working, as when their project has been deleted."""
    if client.connection.own or not shows_clip(workspace.recipe):
        return "workspace"
    return str(store_project(workspace, client)["created_at"])


def _bring_in_step(
    workspace: Workspace, client: Client, project: Project, delivery: Delivery, take_all_back: bool
) -> None:
    if project.task_count != tasks.expected_count(workspace, project):
        tasks.recount(workspace, client, project)
    if not form_is_current(workspace, client, project):
        # Answers given so far were given under the old guidelines, and must be recorded as such.
        pull_project(workspace, client, project, delivery.pulled)
        update_form(workspace, client, project)

    def unwanted() -> dict[int, int]:
        which = "" if take_all_back else "AND withdrawn"  # spelt out, since it has an index
        query = f"""SELECT id, task FROM assignments CROSS JOIN studio_tasks ON assignment = id
            WHERE annotator = ? {which} AND task IS NOT NULL AND answered_at IS NULL"""
        return dict(workspace.db.execute(query, (project.annotator,)).fetchall())

    if unwanted():
        pull_project(workspace, client, project, delivery.pulled)
        delivery.removed += tasks.remove_unanswered(workspace, client, project, unwanted())


def _send_due(workspace: Workspace, client: Client, projects: dict[str, Project], delivery: Delivery) -> None:
    # Why an item was chosen, its suspected words and any model's score are left out here, and so never reach
    # the form. Its flags only decide on the notice.
    unsent = workspace.db.execute(
        f"""SELECT assignments.id, assignments.annotator, key, item, items.text, roman, flags,
            iif(reason IN ('adjudication', 'gold-setting'), note, NULL)
        FROM {_OPEN} JOIN corrected_items AS items ON items.id = item
        WHERE task IS NULL ORDER BY round, assignments.position, assignments.id"""
    ).fetchall()
    due = due_today(workspace) if unsent else set()
    unsent = [row for row in unsent if row["id"] in due]
    players = _players(workspace, client, {row["item"] for row in unsent}, delivery)
    failed = {outcome.subject for outcome in delivery.failures}
    queues: dict[str, list[tuple[int, tasks.TaskData]]] = {name.lower(): [] for name in projects}
    for assignment, name, key, item, text, roman, flags, note in unsent:
        if item not in failed and name.lower() in queues:
            key = key or workspace.pseudonym(f"assignment {assignment} of {item}")
            # Also once corrected: gold and repeats often are, and would stand out without the notice.
            doubted = takes_corrections(workspace.recipe) and is_doubted(json.loads(flags))
            note = "\n".join(filter(None, [note, DOUBT_NOTICE * doubted]))
            data = tasks.TaskData(key, players.get(item, ""), text, "" if roman == text else roman, note)
            queues[name.lower()].append((assignment, data))
    with track("Sending", sum(map(len, queues.values()))) as advance:
        for name, project in projects.items():
            queue = queues[name.lower()]
            for first in range(0, len(queue), TASKS_PER_IMPORT):
                batch = queue[first : first + TASKS_PER_IMPORT]
                tasks.add_tasks(workspace, client, project, batch)
                delivery.added += len(batch)
                advance(len(batch))


def _players(workspace: Workspace, client: Client, items: set[str], delivery: Delivery) -> dict[str, str]:
    """Each item's player. Clips are encoded as needed, also those that went missing under a waiting task."""
    if not shows_clip(workspace.recipe):
        return {}
    column = "coalesce(video, audio)" if "video" in workspace.recipe.modalities else "audio"
    query = f"SELECT id, {column} FROM items WHERE id IN (SELECT item FROM {_OPEN} WHERE task IS NOT NULL)"
    waiting = dict(workspace.db.execute(query).fetchall()) if client.connection.own else {}

    def stored_clips() -> dict[str, str]:
        query = f"SELECT id, {column} FROM items WHERE id IN (SELECT value FROM json_each(?))"
        return dict(workspace.db.execute(query, (json.dumps(list(items)),)).fetchall())

    clips, root = stored_clips(), str(workspace.root)
    # os.path, since pathlib would triple the cost of this check, which every sync makes.
    lacking = [
        item
        for item, clip in (waiting | clips).items()
        if not (clip and os.path.exists(f"{root}/{clip}"))  # noqa: PTH110
    ]
    if lacking:
        from toxcurate.curate.clips import ensure_clips  # PyAV is slow to import, and rarely needed here.

        delivery.failures = [done for done in ensure_clips(workspace, lacking) if done.status == "failed"]
        items = items - {outcome.subject for outcome in delivery.failures}
        clips = stored_clips()
    if client.connection.own or not clips:
        urls = {item: f"/toxcurate/clips/{quote(clip)}" for item, clip in clips.items()}
    else:
        urls = upload_clips(workspace, client, clips)
    return {item: player(url) for item, url in urls.items()}


def _verify_counts(workspace: Workspace, client: Client) -> None:
    """An import's reply can be right while the project is not: a killed push may have finished meanwhile."""
    for project in find_projects(workspace, client).values():
        expected = tasks.expected_count(workspace, project)
        if project.task_count != expected:
            tasks.recount(workspace, client, project)
            if project.task_count < (expected or 0):
                raise StudioError(
                    f"{project.annotator}'s project holds {counted(project.task_count, 'task')}, "
                    f"not {expected}. Run the command again to send what is missing."
                )
