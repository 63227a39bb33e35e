"""Which device does the work, why a GPU does not, and what to do when its memory runs out."""

import os
import platform
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from toxcurate.errors import CurateError
from toxcurate.extras import INSTALL_TRAIN, has_train
from toxcurate.progress import say

Item = TypeVar("Item")
Result = TypeVar("Result")

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and Windows' under WSL
# Before it, Apple's GPU refuses a convolution with over 65,536 outputs, as wav2vec 2.0's is for 21 s.
_OLDEST_MACOS = (15, 1)
_CPU_BUILD = "this is a CPU build of PyTorch. Install a build that suits the GPU's driver"
# Only CUDA's allocator raises an error of its own class.
_OUT_OF_MEMORY = re.compile(
    "out of memory|can't allocate memory|not enough memory|_ALLOC_FAILED|Invalid buffer size"
)


@dataclass(frozen=True)
class Device:
    kind: str  # as PyTorch has it: cpu, cuda, mps or xpu
    description: str
    wastes_gpu: bool = False  # the machine has one, and a change to the installation would put it to work

    def announce(self, activity: str) -> None:
        say(f"{activity} on {self.description}.")


def cpu(because: str, *, wastes_gpu: bool = False) -> Device:
    return Device("cpu", f"the CPU, as {because}", wastes_gpu)


NEEDS_NO_GPU = cpu("it needs no GPU")


@cache
def find_device() -> Device:
    """The one for PyTorch. Importing that takes seconds, so the common cases are settled without it."""
    build = version("torch").partition("+")[2] if has_train() else None
    if sys.platform == "darwin":
        if tuple(map(int, re.findall(r"\d+", platform.mac_ver()[0]))) < _OLDEST_MACOS:
            return cpu("Apple's GPU needs macOS {}.{} or later".format(*_OLDEST_MACOS), wastes_gpu=True)
    elif not (_has_gpu_driver() or (build or "").startswith(("rocm", "xpu"))):
        return cpu("no GPU was found")
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) in ("", "-1"):
        return cpu(f"CUDA_VISIBLE_DEVICES={visible!r} hides every GPU")
    if build is None:
        return cpu(f"the GPU can be used only through PyTorch. {INSTALL_TRAIN}", wastes_gpu=True)
    return cpu(_CPU_BUILD, wastes_gpu=True) if build == "cpu" else _tried_gpu()


def _has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or any(Path(file).exists() for file in _DRIVER_FILES)


def _tried_gpu() -> Device:
    """It computes something, since PyTorch calls a GPU available even when its build has no code for it."""
    import torch

    if (built_for := torch.accelerator.current_accelerator()) is None:
        return cpu(_CPU_BUILD, wastes_gpu=True)
    kind, number = built_for.type, int(os.environ.get("LOCAL_RANK", 0))  # as `accelerate launch` sets it
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=f"{kind}:{number}").add(1).item()
    except RuntimeError as error:
        cause = re.split(r"\. |\n", str(error))[0].rstrip(".")
        remedy = "Update the driver, or install a build of PyTorch that suits it and the GPU"
        if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
            remedy = f"Check CUDA_VISIBLE_DEVICES={visible!r}. {remedy}"
        return cpu(f"PyTorch cannot use the GPU: {cause}. {remedy}", wastes_gpu=True)
    name = "Apple" if kind == "mps" else torch.get_device_module(kind).get_device_name(number)
    return Device(kind, f"the GPU ({name})")


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and bool(_OUT_OF_MEMORY.search(str(error)))
    )


@contextmanager
def explaining_lack_of_memory(activity: str) -> Iterator[None]:
    """Running out of memory becomes an error with a remedy. `activity` starts the sentence."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise CurateError(
            f"{activity} ran out of memory. Stop other programs that use the memory, choose a smaller model, "
            "or tune less of it. On an NVIDIA GPU, CUDA_VISIBLE_DEVICES=-1 moves the work to the CPU."
        ) from error


def halved_after(error: Exception, rows: int) -> int:
    """How many rows to try at once next. It raises the error again if fewer rows cannot mend it."""
    if rows == 1 or not is_out_of_memory(error):
        raise error
    say(f"There is no memory for {rows} rows at once, so going on with {rows // 2}.")
    return rows // 2


def in_batches(
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item], size: int
) -> Iterator[tuple[Sequence[Item], Result]]:
    """Each batch and its result. Batches are halved until they fit in memory."""
    start = 0
    while batch := items[start : start + size]:
        try:
            result = work(batch)
        except Exception as error:
            size = halved_after(error, len(batch))
        else:
            start += len(batch)
            yield batch, result
