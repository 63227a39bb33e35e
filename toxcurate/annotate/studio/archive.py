"""The workspace's own project on the server.

It remembers the people and forms that a restored database would not. On a server that cannot read the
workspace's disk it also holds the clips, each uploaded once, whoever labels it.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from toxcurate.annotate.studio.client import Client, StudioError
from toxcurate.files import digest
from toxcurate.progress import say, track
from toxcurate.workspace import Workspace

# Label Studio takes 100 files and 250 MB in a request.
FILES_PER_UPLOAD = 50
BYTES_PER_UPLOAD = 50_000_000


class FormRecord(NamedTuple):
    """Someone, and a form that they were given."""

    name: str
    role: str
    scripted: bool
    stamp: str
    form: str


class ClipName(NamedTuple):
    """An item's id or the name of its lead-in, and a version that is empty unless sound is left out."""

    name: str
    version: str = ""


def scoped_key(workspace: Workspace, name: str) -> str:
    """Stands for something of this workspace's, on a server that several workspaces may share."""
    if workspace.get_meta("studio_key") is None:
        workspace.set_meta("studio_key", workspace.pseudonym("Label Studio's projects"))
    return digest(workspace.get_meta("studio_key"), name)


def store_project(workspace: Workspace, client: Client) -> dict[str, Any]:
    """Finds or makes the project. It has no form, since ours would refuse uploads and placeholders."""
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
    """Returns the records of people and forms, oldest first."""
    tasks = client.tasks(store_project(workspace, client)["id"], include="id,data")
    return [FormRecord(*json.loads(task["data"]["record"])) for task in tasks if "record" in task["data"]]


def clip_urls(workspace: Workspace, client: Client, clips: Mapping[ClipName, str]) -> dict[str, str]:
    """Turns paths into addresses, by name. A clip that the server cannot read, and lacks, is uploaded.

    A clip that is neither there nor on this disk is left out.
    """
    if client.connection.own or not clips:
        return {clip.name: f"/toxcurate/clips/{quote(path)}" for clip, path in clips.items()}
    store = store_project(workspace, client)["id"]
    stems = {clip: upload_stem(workspace, clip) for clip in clips}
    held = _uploads(client, store)
    missing = [clip for clip in clips if stems[clip] not in held and workspace.path(clips[clip]).exists()]
    files: dict[str, tuple[str, bytes]] = {}
    with track("Uploading clips", len(missing)) as advance:
        for clip in missing:
            path = workspace.path(clips[clip])
            files[stems[clip]] = (stems[clip] + path.suffix, path.read_bytes())
            size = sum(len(content) for _, content in files.values())
            if len(files) == FILES_PER_UPLOAD or size >= BYTES_PER_UPLOAD or clip == missing[-1]:
                options = {"commit_to_project": False}
                client.call("POST", f"/api/projects/{store}/import", files=files, params=options)
                advance(len(files))
                files = {}
    held = _uploads(client, store) if missing else held
    if lost := sum(stems[clip] not in held for clip in missing):
        raise StudioError(f"Label Studio did not keep {lost} of {len(clips)} clips. Run the command again.")
    folder = f"{client.http.base_url.path.rstrip('/')}/data/upload/{store}"
    return {
        clip.name: f"{folder}/{PurePosixPath(held[stem][0]['file']).name}"
        for clip, stem in stems.items()
        if stem in held
    }


def delete_uploads(
    workspace: Workspace, client: Client, names: Iterable[str], kept: Iterable[ClipName] = ()
) -> list[str]:
    """Stops the server from serving any version of these clips but those `kept`. Returns their stems."""
    store = store_project(workspace, client)["id"]
    plain = {upload_stem(workspace, ClipName(name)) for name in names}
    held = _uploads(client, store)
    unwanted = held.keys() - {upload_stem(workspace, clip) for clip in kept}
    stems = sorted(stem for stem in unwanted if stem.partition("_")[0] in plain)
    if ids := [upload["id"] for stem in stems for upload in held[stem]]:
        client.call("DELETE", f"/api/projects/{store}/file-uploads", json={"file_upload_ids": ids})
    return stems


def erase_leftovers(client: Client, stems: list[str]) -> None:
    """Erases from the server's disk what it no longer serves: these uploads, its exports, and old rows."""
    if client.guarded:
        client.post("/toxcurate/erase/", {"keys": stems})
        return
    files = f", and to delete any file under media/upload whose name contains one of: {' '.join(stems)}"
    say(
        f"Warning: {client.connection.url} no longer serves what was taken back, but its API cannot erase "
        f"files. Ask its administrator to empty its export folders{files if stems else '.'}"
    )


def upload_stem(workspace: Workspace, clip: ClipName) -> str:
    """The name of a clip's upload. Every version starts with the stem of the plain one."""
    key = scoped_key(workspace, f"clip {clip.name}")
    return f"{key}_{clip.version}" if clip.version else key


def _uploads(client: Client, store: int) -> dict[str, list[dict[str, Any]]]:
    """Returns the uploads by stem. The server puts a random prefix and a hyphen before a file's name."""
    by_stem: dict[str, list[dict[str, Any]]] = {}
    for upload in client.get(f"/api/projects/{store}/file-uploads", all=True):
        by_stem.setdefault(PurePosixPath(upload["file"]).stem.rpartition("-")[2], []).append(upload)
    return by_stem
