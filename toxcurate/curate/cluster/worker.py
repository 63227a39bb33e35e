"""Dividing a machine into workers, each of which transcribes and encodes the files that it is given."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from toxcurate import __version__
from toxcurate.curate.media.encoding import Cut, Encoded, encode_cuts
from toxcurate.curate.speech.checkpoint import folder_stamp
from toxcurate.curate.speech.devices import has_gpu
from toxcurate.curate.speech.voice_model import keep_voice_model, local_voice_model
from toxcurate.files import cache_folder
from toxcurate.schemas.records import Failure, Recording, Transcript

if TYPE_CHECKING:
    from toxcurate.curate.speech.transcriber import Transcriber

PIECE_BYTES = 4 * 2**20
_SCRATCH = "cluster"
# Small workers waste less time between threads, and each costs the memory of a model.
_CORES_PER_WORKER = 4


@dataclass(frozen=True)
class Place:
    node: str
    host: str
    cores: int
    gpu: bool


def places_on(node: Mapping[str, Any], gpus: bool) -> list[Place]:
    """A worker for each GPU, and the other cores shared out evenly. `node` is as `ray.nodes` gives it."""
    cores = int(node["Resources"].get("CPU", 0))
    cards = min(int(node["Resources"].get("GPU", 0)), cores) if gpus else 0
    shares = [(min(_CORES_PER_WORKER, cores // cards), True) for _ in range(cards)]
    if rest := cores - sum(share for share, _ in shares):
        count = max(1, rest // _CORES_PER_WORKER)
        shares += [((rest + index) // count, False) for index in range(count)]
    return [Place(node["NodeID"], node["NodeManagerAddress"], *share) for share in shares]


@dataclass(frozen=True)
class ModelSpec:
    folder: Path  # on the driver
    stamp: str
    options: dict[str, Any]  # keyword arguments of `Transcriber`


def versions() -> str:
    """The versions of the packages that decide the words and the clips' bytes."""
    return f"toxcurate {__version__}, av {version('av')}, openvino {version('openvino')}"


def file_mark(path: Path) -> tuple[int, int, str]:
    """Equal on two machines when the path names one file on a shared file system."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns, hashlib.sha256(file.read(2**16)).hexdigest()


class Worker:
    """It writes only under its machine's cache folder, and never opens a workspace."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._scratch = cache_folder() / _SCRATCH / secrets.token_hex(8)
        self._in_use = ExitStack()
        self._transcriber: Transcriber | None = None
        self._model: ModelSpec | None = None
        sweep()

    def describe(self, given_gpu: bool) -> tuple[str, bool]:
        """The worker's versions, and whether it can use the GPU."""
        return versions(), given_gpu and has_gpu()

    def scratch(self) -> Path:
        """A folder that lasts until `clear`."""
        if not self._scratch.is_dir():
            self._scratch.parent.mkdir(parents=True, exist_ok=True)
            self._in_use.enter_context(FileLock(self._scratch.with_suffix(".lock")))
            self._in_use.callback(_remove, self._scratch)
            self._scratch.mkdir()
        return self._scratch

    def clear(self) -> None:
        self._in_use.close()

    def sees(self, path: Path, mark: tuple[int, int, str]) -> bool:
        try:
            return file_mark(path) == mark
        except OSError:
            return False

    def append(self, path: Path, piece: bytes) -> None:
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(piece)

    def read(self, path: Path, offset: int) -> bytes:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(PIECE_BYTES)

    def find_model(self, model: ModelSpec) -> Path | None:
        if folder_stamp(model.folder) == model.stamp:
            return model.folder
        return _copy_of(model) if _copy_of(model).is_dir() else None

    def keep_model(self, model: ModelSpec, received: Path) -> Path:
        copy = _copy_of(model)
        copy.parent.mkdir(exist_ok=True)
        try:
            received.rename(copy)
        except OSError:
            if not copy.is_dir():  # else a machine that shares this cache was quicker
                raise
        return copy

    def has_voice_model(self) -> bool:
        return local_voice_model() is not None

    def keep_voice_model(self, content: bytes) -> None:
        keep_voice_model(content)

    def transcribe(self, model: ModelSpec, folder: Path, recording: Recording) -> Transcript | Failure:
        from toxcurate.curate.speech.transcriber import Transcriber

        if self._transcriber is None or model != self._model:
            self._transcriber = None  # frees the last model first
            self._transcriber = Transcriber(str(folder), threads=self._cores, **model.options)
            self._model = model
        (result,) = self._transcriber.transcribe([recording])
        return result

    def encode(self, media: Path, cuts: list[Cut]) -> Encoded:
        return [result for results in encode_cuts({media: cuts}, self._cores) for result in results]


def sweep() -> None:
    """Deletes the copies that killed workers have left on this machine. A living one's folder is locked."""
    for folder in (cache_folder() / _SCRATCH).glob("*"):
        if folder.is_dir():
            with suppress(Timeout, OSError), FileLock(folder.with_suffix(".lock"), blocking=False):
                _remove(folder)


def _copy_of(model: ModelSpec) -> Path:
    return cache_folder() / "checkpoints" / model.stamp


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):  # Windows keeps a file that is locked
        scratch.with_suffix(".lock").unlink()
