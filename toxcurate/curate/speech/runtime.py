"""What the transcriber needs from whatever runs the network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from toxcurate.errors import CurateError

Floats = NDArray[np.float32]
Array = Any  # NumPy's or PyTorch's, on the runtime's device
Encoding = Any  # one window as the encoder heard it, in the runtime's own form

POSITIONS = 1500  # of the encoder, two frames each
LANES = 2  # batches under way: while Python reads one's words, the network runs the other


@dataclass(frozen=True)
class Arrays:
    """Lets decoding compute where the network's outputs are, in what NumPy and PyTorch spell alike."""

    library: Any = np
    to_device: Callable[[NDArray[Any]], Array] = np.asarray
    to_host: Callable[[Array], NDArray[Any]] = np.asarray
    running_max: Callable[[Array], Array] = partial(np.maximum.accumulate, axis=1)  # noqa: RUF009


class Decoder(Protocol):
    """Decodes a batch of windows, a token at a time."""

    def step(self, tokens: Sequence[int], hidden: Array) -> tuple[Array, Array]:
        """The next logits [rows, vocabulary] and the alignment heads' attention [rows, heads, positions].

        `hidden` [rows, positions] is added to the cross-attention scores. The next step may overwrite both.
        """

    def keep(self, rows: Sequence[int]) -> None:
        """Makes the batch of these rows alone. A row that is named twice branches."""


class Runtime(Protocol):
    """Several threads may use it at once."""

    name: str  # as a recipe has it
    arrays: Arrays
    batch_size: int

    @property
    def mixes_recordings(self) -> bool:
        """Whether a batch may hold windows of several."""

    def encode(self, features: Sequence[Floats]) -> Iterator[Encoding]: ...

    def states(self, encoding: Encoding) -> Floats:
        """The encoding as the checkpoint's own decoder takes it: [positions, width]."""

    def start(self, encodings: Sequence[Encoding]) -> Decoder: ...


def require_finite(values: Floats, runtime: Runtime) -> Floats:
    """A network whose arithmetic has failed writes no words, which must not pass for silence."""
    if not np.isfinite(values).all():
        other = "torch" if runtime.name == "openvino" else "openvino"
        raise CurateError(
            "Whisper gave values that are not numbers, so its weights are damaged or the runtime miscomputes "
            f'on this machine. Set runtime = "{other}" under [transcription] in curate.toml. If that '
            "fails too, download or save the model again."
        )
    return values
