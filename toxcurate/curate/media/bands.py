"""Loudness by frequency band over time: the part of a sound that every codec keeps."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toxcurate.curate.media.audio import Samples

RATE = 8000
WINDOW, HOP = 256, 64  # samples
FRAMES_PER_SECOND = RATE // HOP
_LOWEST_HERTZ, _HIGHEST_HERTZ = 200, 3400  # what even a telephone keeps


def band_power(samples: Samples, bands: int) -> NDArray[np.float32]:
    """Power as [frame, band], for samples at `RATE`. A full-scale tone gives about 0.1."""
    samples = np.pad(samples, (0, max(0, WINDOW - len(samples))))
    taper = (np.hanning(WINDOW) / WINDOW).astype(np.float32)
    spectra = np.fft.rfft(sliding_window_view(samples, WINDOW)[::HOP] * taper)
    edges = _edges(bands)
    power: NDArray[np.float32] = np.square(np.abs(spectra[:, : edges[-1]]))
    return np.add.reduceat(power, edges[:-1], axis=1)


@cache
def _edges(bands: int) -> list[int]:
    return [round(hertz * WINDOW / RATE) for hertz in np.geomspace(_LOWEST_HERTZ, _HIGHEST_HERTZ, bands + 1)]
