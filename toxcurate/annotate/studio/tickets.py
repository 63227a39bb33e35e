"""A task's key: what the task stands for, encrypted so that only this workspace can read it.

The server thus keeps what a restored database has lost, and shows nobody which tasks are gold or repeats.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Container
from itertools import count
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from toxcurate.files import digest
from toxcurate.workspace import Workspace

_PADDED_BYTES = 56  # Every key is as long as the next, whatever its reason.


class Ticket(NamedTuple):
    item: str
    source: str  # a `source_tag`, by which a takedown finds tasks whose items the workspace has lost
    round: int
    reason: str


def source_tag(source: str) -> str:
    return digest(source)[:12]


def task_key(task: dict[str, Any]) -> str | None:
    """None for a task that someone else put in the project."""
    key = task["data"].get("key")
    return key if isinstance(key, str) else None


class TaskKeys:
    """Seals and opens the tickets of one person's tasks."""

    def __init__(self, workspace: Workspace, annotator: str) -> None:
        self._cipher = AESSIV(workspace.secret_key("Label Studio's task keys"))
        self._owner = [annotator.lower().encode()]

    def seal(self, ticket: Ticket, taken: Container[str]) -> str:
        """A key that is not among those `taken`, since someone can be asked about an item again."""
        plain = (" ".join(map(str, (*ticket, serial))).encode().ljust(_PADDED_BYTES) for serial in count())
        keys = (urlsafe_b64encode(self._cipher.encrypt(text, self._owner)).decode() for text in plain)
        return next(key for key in keys if key not in taken)

    def open(self, key: str | None) -> Ticket | None:
        """None for someone else's key, and for one from before keys held tickets."""
        try:
            plain = self._cipher.decrypt(urlsafe_b64decode(key or ""), self._owner)
        except (InvalidTag, ValueError):
            return None
        item, source, round, reason, _ = plain.decode().split()
        return Ticket(item, source, int(round), reason)
