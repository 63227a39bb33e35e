"""Making each person's project hold their open assignments."""

from dataclasses import dataclass, field

from toxcurate.annotate.studio import tasks
from toxcurate.annotate.studio.client import Client, StudioError, open_client
from toxcurate.annotate.studio.form import shows_clip
from toxcurate.annotate.studio.projects import (
    Project,
    create_project,
    find_projects,
    form_is_current,
    update_access,
    update_form,
)
from toxcurate.annotate.studio.pulling import Pull, pull_project
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.progress import track

_UNANSWERED = "NOT EXISTS (SELECT 1 FROM judgments WHERE judgments.assignment = assignments.id)"
_OPEN = f"NOT withdrawn AND {_UNANSWERED}"
_WITH_TASKS = "assignments LEFT JOIN studio_tasks ON studio_tasks.assignment = assignments.id"


@dataclass
class Delivery:
    added: int = 0
    removed: int = 0
    waiting: int = 0  # tasks on the server with no answer pulled yet
    failures: list[Outcome] = field(default_factory=list)  # items whose clip could not be made
    pulled: Pull = field(default_factory=Pull)  # answers that had to be fetched before a change


def deliver(workspace: Workspace) -> Delivery:
    """Sends what is missing, rebuilds what was deleted, and takes back what was withdrawn unanswered."""
    delivery = Delivery()
    with workspace.exclusive("annotate push"), open_client(workspace) as client:
        projects = find_projects(workspace, client)
        for (name,) in workspace.db.execute("SELECT name FROM annotators ORDER BY name").fetchall():
            has_work = f"SELECT 1 FROM assignments WHERE annotator = ? AND {_OPEN}"
            if name not in projects and workspace.db.execute(has_work, (name,)).fetchone():
                projects[name] = create_project(workspace, client, name)
        update_access(workspace, client, projects)
        for project in projects.values():
            _bring_in_step(workspace, client, project, delivery)
        delivery.failures = _ensure_clips(workspace)
        for project in projects.values():
            delivery.added += _send_missing(workspace, client, project, delivery.failures)
        if delivery.added:
            _verify_counts(workspace, client)
    waiting = f"SELECT count(task) FROM {_WITH_TASKS} WHERE {_OPEN}"
    delivery.waiting = workspace.db.execute(waiting).fetchone()[0]
    return delivery


def _bring_in_step(workspace: Workspace, client: Client, project: Project, delivery: Delivery) -> None:
    if project.task_count != tasks.expected_count(workspace, project):
        tasks.recount(workspace, client, project)
    if not form_is_current(workspace, client, project):
        # Answers given so far were given under the old guidelines, and must be recorded as such.
        pull_project(workspace, client, project, delivery.pulled)
        update_form(workspace, client, project)
    if _withdrawn(workspace, project):
        pull_project(workspace, client, project, delivery.pulled)
        delivery.removed += tasks.remove_unanswered(
            workspace, client, project, _withdrawn(workspace, project)
        )


def _withdrawn(workspace: Workspace, project: Project) -> dict[int, int]:
    query = (
        f"SELECT id, task FROM {_WITH_TASKS} "
        f"WHERE annotator = ? AND withdrawn AND task IS NOT NULL AND {_UNANSWERED}"
    )
    return dict(workspace.db.execute(query, (project.annotator,)).fetchall())


def _clip_column(workspace: Workspace) -> str:
    if not shows_clip(workspace.recipe):
        return "NULL"
    return "coalesce(video, audio)" if "video" in workspace.recipe.modalities else "audio"


def _ensure_clips(workspace: Workspace) -> list[Outcome]:
    """Encodes the clips that unsent assignments lack, and returns the failures."""
    if not shows_clip(workspace.recipe):
        return []
    unsent = workspace.db.execute(
        f"SELECT id, {_clip_column(workspace)} FROM items "
        f"WHERE id IN (SELECT item FROM {_WITH_TASKS} WHERE task IS NULL AND {_OPEN})"
    )
    lacking = [item for item, clip in unsent if not (clip and workspace.path(clip).exists())]
    if not lacking:
        return []
    from toxcurate.curate.clips import ensure_clips  # PyAV is slow to import, and an idle sync needs none.

    return [outcome for outcome in ensure_clips(workspace, lacking) if outcome.status == "failed"]


def _send_missing(workspace: Workspace, client: Client, project: Project, failures: list[Outcome]) -> int:
    # Why an item was chosen, its flags and any model's score are left out here, and so never reach the form.
    rows = workspace.db.execute(
        f"""SELECT assignments.id, key, item, items.text, roman, iif(reason IN ('adjudication', 'gold-setting'), note, NULL),
            {_clip_column(workspace)}
        FROM {_WITH_TASKS} JOIN corrected_items AS items ON items.id = item
        WHERE annotator = ? AND task IS NULL AND {_OPEN} ORDER BY round, assignments.position, assignments.id""",
        (project.annotator,),
    )
    failed = {outcome.subject for outcome in failures}
    parcels = [
        tasks.Parcel(
            assignment,
            key or workspace.pseudonym(f"assignment {assignment} of {item}"),
            text,
            "" if roman == text else roman,
            note or "",
            clip or "",
        )
        for assignment, key, item, text, roman, note, clip in rows
        if item not in failed
    ]
    uploading = not client.connection.own and any(parcel.clip for parcel in parcels)
    size = tasks.FILES_PER_UPLOAD if uploading else tasks.TASKS_PER_IMPORT
    with track(f"Sending to {project.annotator}", len(parcels)) as advance:
        for first in range(0, len(parcels), size):
            batch = parcels[first : first + size]
            tasks.add_tasks(workspace, client, project, batch)
            advance(len(batch))
    return len(parcels)


def _verify_counts(workspace: Workspace, client: Client) -> None:
    """An import's reply can be right while the project is not: a killed push may have finished meanwhile."""
    for project in find_projects(workspace, client).values():
        expected = tasks.expected_count(workspace, project)
        if project.task_count != expected:
            tasks.recount(workspace, client, project)
            if project.task_count < (expected or 0):
                raise StudioError(
                    f"{project.annotator}'s project holds {project.task_count} tasks, not {expected}. "
                    "Run the command again to send what is missing."
                )
