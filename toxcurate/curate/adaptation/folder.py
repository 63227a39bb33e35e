"""The folder of an adapted model: whose it is, the work in progress, and the finished checkpoint."""

import json
from pathlib import Path
from typing import Any

from toxcurate.curate.speech.checkpoint import checkpoint_files
from toxcurate.errors import CurateError
from toxcurate.files import PARTIAL_PREFIX, remove, write_text

RECORD_FILE = "adaptation.json"
_MARK = {"made_by": "curate adapt"}


class ModelFolder:
    """Refuses a folder that holds anything but an adaptation. Writes nothing until `begin`."""

    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / "unfinished"
        self._record = _read_record(path / RECORD_FILE)
        taken = path.is_dir() and any(not file.name.startswith(PARTIAL_PREFIX) for file in path.iterdir())
        if path.is_file() or (taken and not self._record):
            raise CurateError(f"{path} holds something that `curate adapt` did not make. Name a new folder.")

    @property
    def finished(self) -> dict[str, Any] | None:
        """The record of the model that is here, with its `key` and `result`."""
        return self._record if "result" in self._record and checkpoint_files(self.path) else None

    def begin(self, wanted: set[str]) -> None:
        """Work that has none of these names is from other settings or transcripts, and is deleted."""
        if not self._record:
            self._write_record()
        self.work.mkdir(exist_ok=True)
        for file in self.work.iterdir():
            if file.name not in wanted:
                remove(file)

    def finish(self, model: Path, key: str, result: dict[str, Any]) -> None:
        """Moving keeps the files' times, so the conversion that was made for scoring is used again."""
        self._write_record()
        for file in checkpoint_files(self.path):
            file.unlink()
        # Out of its name first, so that a kill leaves no half of a model to be taken for a whole one.
        leaving = model.rename(self.work / "leaving")
        for file in sorted(leaving.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(self.path / file.name)
        self._write_record(key=key, result=result)
        remove(self.work)

    def _write_record(self, **fields: Any) -> None:
        write_text(self.path / RECORD_FILE, json.dumps(_MARK | fields, indent=2) + "\n")


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}
    return record if _MARK.items() <= record.items() else {}
