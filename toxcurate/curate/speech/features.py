"""Whisper's log-mel features, in NumPy."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples
from toxcurate.curate.speech.runtime import Floats

WINDOW_SECONDS = 30
HOP = SAMPLE_RATE // 100  # samples in a frame: times inside this package are whole hundredths of a second
_FFT = 400


def log_mel(samples: Samples, bins: int) -> Floats:
    """[bins, 3000] for up to 30 s of sound, padded with silence."""
    padded = np.pad(np.pad(samples, (0, WINDOW_SECONDS * SAMPLE_RATE - len(samples))), _FFT // 2, "reflect")
    frames = sliding_window_view(padded, _FFT)[::HOP][:-1] * np.hanning(_FFT + 1)[:-1].astype(np.float32)
    power = np.abs(np.fft.rfft(frames)) ** 2
    # A matrix product would wake the BLAS threads, which then spin against the model's.
    mel = np.stack([np.einsum("tb,b->t", power[:, band], gains) for band, gains in _mel_filters(bins)])
    levels = np.log10(np.maximum(mel, 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


@cache
def _mel_filters(bins: int) -> list[tuple[slice, Floats]]:
    """Triangles of equal area on Slaney's scale, linear up to 1 kHz (15 mel) and then logarithmic."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(log_step * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    filters = []
    for low, middle, high in sliding_window_view(edges, 3):
        band = slice(*np.searchsorted(hertz, [low, high]))
        gains = np.interp(hertz[band], [low, middle, high], [0, 2 / (high - low), 0])
        filters.append((band, gains.astype(np.float32)))
    return filters
