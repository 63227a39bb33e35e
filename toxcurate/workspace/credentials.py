"""The workspace's secrets, in a file that only its owner can read and that no export includes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from toxcurate.errors import CurateError
from toxcurate.files import write_text

STUDIO_CONNECTION = "studio_connection"  # the name of the entry that says which Label Studio is in use


class Credentials:
    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, name: str) -> Any:
        return self._read().get(name)

    def set(self, name: str, value: object) -> None:
        self.update(name, lambda _: value)

    def get_or_create(self, name: str, create: Callable[[], object]) -> Any:
        return self.get(name) or self.update(name, lambda stored: stored or create())

    def update(self, name: str, change: Callable[[Any], object]) -> Any:
        """Stores `change(stored value or None)`, safely beside other commands doing the same."""
        from filelock import FileLock

        with FileLock(self.path.with_name(".credentials.lock")):
            stored = self._read()
            stored[name] = change(stored.get(name))
            write_text(self.path, json.dumps(stored, indent=2) + "\n", private=True)
        return stored[name]

    def _read(self) -> dict[str, Any]:
        if not self.path.exists():
            return {}
        try:
            return dict(json.loads(self.path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise CurateError(f"{self.path} is damaged ({error}). Restore it from a backup.") from error
