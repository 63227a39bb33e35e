"""Where a training command keeps frames and features. They show people, so they do not outlast it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from toxcurate.models.base import is_main_process

SCRATCH = ".toxcurate-cache"  # it is deleted whole, so no folder of the user's may have this name
_folder: ContextVar[Path | None] = ContextVar("scratch", default=None)


def scratch_folder() -> Path | None:
    """The folder for cached features. It is None outside training, where nothing is stored."""
    return _folder.get()


@contextmanager
def scratch_in(folder: Path) -> Iterator[None]:
    """The outermost call decides, so a grid's cells, repeated runs and members share one folder."""
    if scratch_folder():
        yield
        return
    token = _folder.set(folder / SCRATCH)
    try:
        yield
    finally:
        _folder.reset(token)
        if is_main_process():
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)
