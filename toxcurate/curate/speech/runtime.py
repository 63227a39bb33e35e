"""What the transcriber needs from whatever runs the network."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.errors import CurateError

Floats = NDArray[np.float32]
Encoding = Any  # one window as the encoder heard it, in the runtime's own form


class Decoder(Protocol):
    """Decodes a batch of windows, a token at a time."""

    def step(self, tokens: Sequence[int], hidden: Floats) -> tuple[Floats, Floats]:
        """The next logits [rows, vocabulary] and the alignment heads' attention [rows, heads, frames].

        `hidden` [rows, frames] is added to the cross-attention scores. The next step may overwrite both.
        """

    def keep(self, rows: Sequence[int]) -> None:
        """Makes the batch of these rows alone. A row that is named twice branches."""


class Runtime(Protocol):
    batch_size: int

    def encode(self, features: Floats) -> Encoding: ...

    def states(self, encoding: Encoding) -> Floats:
        """The encoding as the checkpoint's own decoder takes it: [frames, width]."""

    def start(self, encodings: Sequence[Encoding]) -> Decoder:
        """Begins a batch, and ends the one before it."""


def load_runtime(checkpoint: Checkpoint, runtime: str = "auto", threads: int | None = None) -> Runtime:
    if runtime not in ("auto", "openvino", "torch"):
        raise CurateError(f"There is no runtime {runtime}. Choose auto, openvino or torch.")
    if runtime == "torch" or (runtime == "auto" and has_gpu()):
        from toxcurate.curate.speech.torch_runtime import TorchRuntime

        return TorchRuntime(checkpoint)
    from toxcurate.curate.speech.openvino_runtime import OpenVinoRuntime

    return OpenVinoRuntime(checkpoint, threads)


def has_gpu() -> bool:
    # Importing torch takes seconds, so rule out the common cases without it.
    if (
        sys.platform == "darwin"
        or importlib.util.find_spec("torch") is None
        or version("torch").endswith("+cpu")
    ):
        return False
    if sys.platform == "linux" and not any(
        Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg")
    ):
        return False
    import torch

    return bool(torch.cuda.is_available())
