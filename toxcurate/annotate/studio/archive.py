"""The workspace's own project on the server, which remembers what a restored database would not."""

import json
from typing import Any, NamedTuple

from toxcurate.annotate.studio.client import Client
from toxcurate.files import digest
from toxcurate.workspace import Workspace


class FormRecord(NamedTuple):
    """Someone, and a form that they were given."""

    name: str
    role: str
    scripted: bool
    stamp: str
    form: str


def scoped_key(workspace: Workspace, name: str) -> str:
    """Stands for something of this workspace's, on a server that several workspaces may share."""
    if workspace.get_meta("studio_key") is None:
        workspace.set_meta("studio_key", workspace.pseudonym("Label Studio's projects"))
    return digest(workspace.get_meta("studio_key"), name)


def store_project(workspace: Workspace, client: Client) -> dict[str, Any]:
    """It also holds uploads and placeholders. A project with our form would refuse those."""
    key = scoped_key(workspace, "store")[:8]
    description = f"Holds clips and task ids for toxcurate's projects ({key})."
    found = next((entry for entry in client.projects() if entry["description"] == description), None)
    naming = {"title": f"Do not delete (toxcurate {key})", "description": description}
    return found or client.post("/api/projects/", naming)


def add_to_store(workspace: Workspace, client: Client, record: FormRecord | None = None) -> None:
    """Adds a task to the store project. Without a record, it only uses up a task id."""
    data = {"text": "placeholder"} if record is None else {"text": "form", "record": json.dumps(record)}
    client.post(f"/api/projects/{store_project(workspace, client)['id']}/import", [data])


def archived(workspace: Workspace, client: Client) -> list[FormRecord]:
    """Oldest first."""
    tasks = client.tasks(store_project(workspace, client)["id"], include="id,data")
    return [FormRecord(*json.loads(task["data"]["record"])) for task in tasks if "record" in task["data"]]
