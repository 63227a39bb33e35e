"""A clip's sound as the speech models read it, in PyTorch and in ONNX Runtime alike."""

import math
from pathlib import Path

import numpy as np

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples, stream_audio

VARIANCE_FLOOR = 1e-7  # in scaling a piece to unit variance, as wav2vec 2.0 was trained
_SHORTEST, _LONGEST = SAMPLE_RATE // 10, 30 * SAMPLE_RATE


def read_pieces(path: str | Path) -> Samples:
    """(pieces, samples). Attention costs the square of the length, so over 30 s is cut into equal pieces."""
    sound = np.nan_to_num(np.concatenate([np.zeros(0, np.float32), *stream_audio(path)]), posinf=1, neginf=-1)
    sound = np.pad(sound, (0, max(_SHORTEST - len(sound), 0)))
    pieces = math.ceil(len(sound) / _LONGEST)
    return sound[: len(sound) // pieces * pieces].reshape(pieces, -1)
