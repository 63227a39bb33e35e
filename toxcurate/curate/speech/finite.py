"""A network whose arithmetic has failed writes no words, which must not pass for silence."""

import numpy as np

from toxcurate.curate.speech.runtime import Floats
from toxcurate.errors import CurateError


def require_finite(values: Floats, *, other_runtime: str) -> Floats:
    if not np.isfinite(values).all():
        raise CurateError(
            "Whisper gave values that are not numbers, so its weights are damaged or the runtime miscomputes "
            f'on this machine. Set runtime = "{other_runtime}" under [transcription] in curate.toml. If that '
            "fails too, download or save the model again."
        )
    return values
