"""Frames and features on disk, while training lasts. Losing an entry costs only the time to make it again."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from toxcurate.files import atomic_path
from toxcurate.models.trainer.scratch import scratch_folder

Tensors = dict[str, Tensor]

_DISK_RESERVE_BYTES = 2e9  # left free for the run's own checkpoints
_CLOCK_SLACK_SECONDS = 2  # some file systems round a file's time down by this much


class Cache:
    """When it is full, the entries that were used longest ago make room, but never this model's own.

    An epoch reads every entry once, so dropping those would turn each later read into a miss.
    """

    def __init__(self, gigabytes: float) -> None:
        self.folder, self.limit = scratch_folder() or Path(), gigabytes * 1e9
        self._opened = time.time() - _CLOCK_SLACK_SECONDS
        self._size = 0
        self._oldest_last: list[Path] | None = None

    @property
    def is_open(self) -> bool:
        """A model that outlives its training, or was loaded later, stores nothing."""
        return self.limit > 0 and self.folder == scratch_folder()

    def claim(self, key: str) -> bool:
        """Whether the entry is there. If so, it counts as just used."""
        with suppress(OSError):
            os.utime(self._path(key))
        return self._path(key).is_file()

    def read(self, key: str) -> Tensors | None:
        try:
            tensors: Tensors = load(self._path(key).read_bytes())
        except (OSError, SafetensorError):
            with suppress(OSError):
                self._path(key).unlink()  # a damaged entry is made again by the next run
            return None
        return tensors

    def write(self, key: str, tensors: Tensors) -> bool:
        """False if there is no room, or the folder cannot be written."""
        content = save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})
        try:
            if not self._make_room(len(content)):
                return False
            with atomic_path(self._path(key)) as partial:
                partial.write_bytes(content)
        except OSError:
            return False
        self._size += len(content)
        return True

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.safetensors"

    def _make_room(self, needed: int) -> bool:
        if self._oldest_last is None:
            self._oldest_last = self._survey()
        while self._size + needed > self.limit and self._oldest_last:
            with suppress(FileNotFoundError):
                path = self._oldest_last.pop()
                if (status := path.stat()).st_mtime < self._opened:
                    path.unlink()
                    self._size -= status.st_size
        spare = shutil.disk_usage(self.folder).free - _DISK_RESERVE_BYTES
        return needed <= min(self.limit - self._size, spare)

    def _survey(self) -> list[Path]:
        """The entries that earlier models left, newest first. It adds their size to the total."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # frames show people
        used = {}
        for path in self.folder.glob("*/*.safetensors"):
            with suppress(FileNotFoundError):
                status = path.stat()
                used[path] = status.st_mtime
                self._size += status.st_size
        return sorted(used, key=used.__getitem__, reverse=True)
