"""What a task carries that only this workspace can read: its key, and the transcripts that it has shown.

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

_PADDED_BYTES = 80  # Every key is as long as the next, whatever its reason.


class SealedAssignment(NamedTuple):
    """What a task's key says. The span is None for a comment, and in the keys that version 0.4 wrote."""

    item: str
    source: str  # a `source_tag`, by which a takedown finds tasks whose items the workspace has lost
    round: int
    reason: str
    start: float | None = None
    end: float | None = None


def source_tag(source: str) -> str:
    return digest(source)[:12]


def task_key(task: dict[str, Any]) -> str | None:
    """Returns None for a task that someone else put in the project."""
    key = task["data"].get("key")
    return key if isinstance(key, str) else None


class TaskCipher:
    """Encrypts and decrypts for one person's tasks."""

    def __init__(self, workspace: Workspace, annotator: str) -> None:
        self._cipher = AESSIV(workspace.secret_key("Label Studio's task keys"))
        self._owner = [annotator.lower().encode()]

    def seal(self, text: str) -> str:
        return urlsafe_b64encode(self._cipher.encrypt(text.encode(), self._owner)).decode()

    def open(self, sealed: str | None) -> str | None:
        """Returns None for anything that was not sealed for this person."""
        try:
            return self._cipher.decrypt(urlsafe_b64decode(sealed or ""), self._owner).decode()
        except (InvalidTag, ValueError):
            return None

    def new_key(self, assignment: SealedAssignment, taken: Container[str]) -> str:
        """Makes a key that is not among those `taken`, since someone can be asked about an item again."""
        item, source, number, reason, start, end = assignment
        span = (
            "" if start is None or end is None else f"{round(start * 1000) / 1000} {round(end * 1000) / 1000}"
        )
        texts = (f"{item} {source} {number} {reason} {serial} {span}" for serial in count())
        keys = (self.seal(text.ljust(_PADDED_BYTES)) for text in texts)
        return next(key for key in keys if key not in taken)

    def read_key(self, key: str | None) -> SealedAssignment | None:
        """Returns None for someone else's key, and for the plain keys of version 0.3 and before."""
        if (text := self.open(key)) is None:
            return None
        item, source, number, reason, _, *span = text.split()
        return SealedAssignment(item, source, int(number), reason, *map(float, span))
