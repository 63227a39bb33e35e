"""Clips for a server that cannot read the workspace's disk. Each is uploaded once, whoever labels it."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from toxcurate.annotate.studio.archive import scoped_key, store_project
from toxcurate.annotate.studio.client import Client, StudioError
from toxcurate.progress import track
from toxcurate.workspace import Workspace

# Label Studio takes 100 files and 250 MB in a request.
FILES_PER_UPLOAD = 50
BYTES_PER_UPLOAD = 50_000_000


def clip_urls(workspace: Workspace, client: Client, clips: Mapping[str, str]) -> dict[str, str]:
    """Each item's URL, from its clip's path. Any that the server cannot read, and lacks, is uploaded."""
    if client.connection.own or not clips:
        return {item: f"/toxcurate/clips/{quote(clip)}" for item, clip in clips.items()}
    store = store_project(workspace, client)["id"]
    keys = {item: _clip_key(workspace, item) for item in clips}
    held = _uploads(client, store)
    missing = [item for item in clips if keys[item] not in held]
    files: dict[str, tuple[str, bytes]] = {}
    with track("Uploading clips", len(missing)) as advance:
        for item in missing:
            path = workspace.path(clips[item])
            files[keys[item]] = (keys[item] + path.suffix, path.read_bytes())
            size = sum(len(content) for _, content in files.values())
            if len(files) == FILES_PER_UPLOAD or size >= BYTES_PER_UPLOAD or item == missing[-1]:
                options = {"commit_to_project": False}
                client.call("POST", f"/api/projects/{store}/import", files=files, params=options)
                advance(len(files))
                files = {}
    held = _uploads(client, store) if missing else held
    if lost := sum(key not in held for key in keys.values()):
        raise StudioError(f"Label Studio did not keep {lost} of {len(clips)} clips. Run the command again.")
    folder = f"{client.http.base_url.path.rstrip('/')}/data/upload/{store}"
    return {item: f"{folder}/{PurePosixPath(held[key][0]['file']).name}" for item, key in keys.items()}


def delete_uploads(workspace: Workspace, client: Client, items: Iterable[str]) -> list[str]:
    """Stops the server from serving the items' clips, and returns what the names of their files contain."""
    store = store_project(workspace, client)["id"]
    keys, held = [_clip_key(workspace, item) for item in items], _uploads(client, store)
    if ids := [upload["id"] for key in keys for upload in held.get(key, ())]:
        client.call("DELETE", f"/api/projects/{store}/file-uploads", json={"file_upload_ids": ids})
    return keys


def _clip_key(workspace: Workspace, item: str) -> str:
    return scoped_key(workspace, f"clip {item}")


def _uploads(client: Client, store: int) -> dict[str, list[dict[str, Any]]]:
    """By key. The server puts a random prefix and a hyphen before a file's name."""
    by_key: dict[str, list[dict[str, Any]]] = {}
    for upload in client.get(f"/api/projects/{store}/file-uploads", all=True):
        by_key.setdefault(PurePosixPath(upload["file"]).stem.rpartition("-")[2], []).append(upload)
    return by_key
