"""A recording's fingerprint: a hash of what is heard around each moment, which survives re-encoding.

A hash holds the signs of the slowest changes, over time and frequency, in a second and a half of sound. The
landmarks are the few moments a second whose weakest sign is furthest from flipping. Only those are indexed. A
new recording looks up all of its moments, so it finds them wherever it was cut. Workspaces store the hashes,
so a change to how they are made needs a migration.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toxcurate.curate.media import bands
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.pictures import Orientation, Pictures, thumbnail
from toxcurate.curate.media.probe import MediaInfo

Integers = NDArray[np.int64]
Levels = NDArray[np.float32]

_FRAMES_PER_TICK = 4
TICKS_PER_SECOND = bands.FRAMES_PER_SECOND / _FRAMES_PER_TICK
PATCH_TICKS = 48  # the sound behind one hash, centred on its tick
OUTLINE_TICKS = 8

_BANDS, _ACROSS_BANDS, _ACROSS_TIME = 16, 6, 8  # 6 x 8 signs
_COMPRESSION = 0.4  # of power. A logarithm would give much say to faint sound, which codecs garble.
_LANDMARKS_PER_SECOND, _FEWEST_LANDMARKS = 3, 3
_FAINTEST = 1e-5  # about the level of rounding to 16 bits
_LEAST_CHANGE = 0.03  # as a share of the mean level: a hum changes by less
# One timbre that swells or stops, such as a beep, has a purity of 1. Any recording may hold that.
_MOST_PURITY = 0.96
_BLOCK_TICKS = 4096
_TICKS_PER_PICTURE, _PICTURE_SECONDS = 3, 300


@dataclass(frozen=True)
class Fingerprint:
    hashes: Integers  # per tick; 0 where nothing stands out
    levels: Levels  # per tick: how much is going on
    landmarks: Integers  # the ticks to store, each with a hash of its own

    @property
    def outline(self) -> Integers:
        """Enough of the hashes to tell, once an offset is known, where another recording follows this."""
        return self.hashes[::OUTLINE_TICKS]

    @property
    def probes(self) -> Integers:
        """The ticks to look up: each at which a new hash begins."""
        return _changes(self.hashes)


def recording_fingerprint(path: Path, info: MediaInfo) -> Fingerprint | None:
    """From the sound, or else from the picture. None for blank media, which match nothing."""
    if info.has_audio and (of_sound := _of_sound(path)):
        return of_sound
    return _of_pictures(path, info.duration) if info.has_video else None


def _fingerprint(hashes: Integers, levels: Levels, candidates: Integers) -> Fingerprint | None:
    """What repeats keeps only its first landmark, so that a loop says no more than one turn of it."""
    landmarks = np.sort(candidates[np.unique(hashes[candidates], return_index=True)[1]])
    return Fingerprint(hashes, levels, landmarks) if len(landmarks) >= _FEWEST_LANDMARKS else None


def _changes(hashes: Integers) -> Integers:
    return np.flatnonzero((np.diff(hashes, prepend=0) != 0) & (hashes != 0))


def _of_sound(path: Path) -> Fingerprint | None:
    margin = np.zeros((PATCH_TICKS // 2, _ACROSS_BANDS), np.float32)
    patches = sliding_window_view(np.concatenate([margin, *_spectra(path), margin]), PATCH_TICKS, axis=0)
    blocks = [_describe(patches[at : at + _BLOCK_TICKS]) for at in range(0, len(patches), _BLOCK_TICKS)]
    hashes, levels, safety = map(np.concatenate, zip(*blocks, strict=True))
    peaks = np.flatnonzero((safety[1:-1] > safety[:-2]) & (safety[1:-1] >= safety[2:])) + 1
    seconds = peaks // TICKS_PER_SECOND
    safest_first = peaks[np.lexsort((-safety[peaks], seconds))]
    place_in_second = np.arange(len(peaks)) - np.searchsorted(seconds, seconds)
    return _fingerprint(hashes, levels, safest_first[place_in_second < _LANDMARKS_PER_SECOND])


def _spectra(path: Path) -> Iterator[Levels]:
    """The broad shape of the spectrum at each tick, a few seconds at a time."""
    tick, overlap = _FRAMES_PER_TICK * bands.HOP, bands.WINDOW - bands.HOP  # samples
    pending = np.zeros(0, np.float32)
    for chunk in stream_audio(path, bands.RATE):
        pending = np.concatenate([pending, chunk])
        if (ticks := (len(pending) - overlap) // tick) > 0:
            power = bands.band_power(pending[: ticks * tick + overlap], _BANDS)
            power = power.reshape(ticks, _FRAMES_PER_TICK, _BANDS).mean(axis=1)
            yield power**_COMPRESSION @ _cosines(_BANDS, _ACROSS_BANDS)
            pending = pending[ticks * tick :]


def _describe(patches: Levels) -> tuple[Integers, Levels, Levels]:
    """Per patch: its hash, its level, and how far its weakest sign is from flipping."""
    terms = np.ascontiguousarray(patches) @ _cosines(PATCH_TICKS, _ACROSS_TIME + 1)
    mean, changes = terms[:, 0, 0], terms[:, :, 1:]
    flat = changes.reshape(len(patches), -1)
    levels = np.linalg.norm(flat, axis=1)
    stands_out = levels > np.maximum(_FAINTEST, _LEAST_CHANGE * mean)
    unit = changes / np.maximum(levels, _FAINTEST)[:, None, None]
    stands_out &= np.square(unit @ unit.mT).sum(axis=(1, 2)) < _MOST_PURITY
    return _hashes(flat > 0) * stands_out, levels, np.abs(unit).min(axis=(1, 2)) * stands_out


def _cosines(length: int, count: int) -> Levels:
    """The first columns of the discrete cosine transform."""
    angles = np.outer(np.arange(length) + 0.5, np.arange(count)) * np.pi / length
    return np.asarray(np.cos(angles) / length, np.float32)


def _hashes(signs: NDArray[np.bool_]) -> Integers:
    return np.asarray(signs @ (1 << np.arange(signs.shape[1])), np.int64)


def _of_pictures(path: Path, duration: float) -> Fingerprint | None:
    """A hash says which cells are clearly brighter than their neighbours. Each change is a landmark."""
    times = np.arange(0, min(duration, _PICTURE_SECONDS), _TICKS_PER_PICTURE / TICKS_PER_SECOND).tolist()
    with Pictures(path) as pictures:
        orientation = Orientation.of(pictures.at(0))
        edges = [np.diff(thumbnail(pictures.at(time), orientation, 6)).ravel() > 4 for time in times]
    # Each sign counts twice, since unrelated pictures differ in fewer than unrelated sounds do.
    hashes = np.repeat(_hashes(np.tile(edges, 2)), _TICKS_PER_PICTURE)
    return _fingerprint(hashes, np.ones(len(hashes), np.float32), _changes(hashes))
