"""What the transcriber needs from whatever runs the network."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from toxcurate.errors import CurateError

Floats = NDArray[np.float32]
Encoding = Any  # one window as the encoder heard it, in the runtime's own form


class Decoder(Protocol):
    """Decodes a batch of windows, a token at a time."""

    def step(self, tokens: Sequence[int], hidden: Floats) -> tuple[Floats, Floats]:
        """The next logits [rows, vocabulary] and the alignment heads' attention [rows, heads, positions].

        `hidden` [rows, positions] is added to the cross-attention scores. The next step may overwrite both.
        """

    def keep(self, rows: Sequence[int]) -> None:
        """Makes the batch of these rows alone. A row that is named twice branches."""


class Runtime(Protocol):
    batch_size: int

    def encode(self, features: Floats) -> Encoding: ...

    def states(self, encoding: Encoding) -> Floats:
        """The encoding as the checkpoint's own decoder takes it: [positions, width]."""

    def start(self, encodings: Sequence[Encoding]) -> Decoder:
        """Begins a batch, and ends the one before it."""


def require_finite(values: Floats, *, other_runtime: str) -> Floats:
    """A network whose arithmetic has failed writes no words, which must not pass for silence."""
    if not np.isfinite(values).all():
        raise CurateError(
            "Whisper gave values that are not numbers, so its weights are damaged or the runtime miscomputes "
            f'on this machine. Set runtime = "{other_runtime}" under [transcription] in curate.toml. If that '
            "fails too, download or save the model again."
        )
    return values
