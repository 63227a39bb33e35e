"""A recording's fingerprint, which survives re-encoding, and the stretches in which two of them agree.

Time is counted in steps of 32 ms. A step's hash holds the signs of the slowest changes, over time and
frequency, in the second and a half around it. The landmarks are the few steps a second whose weakest sign is
furthest from flipping. Only those are indexed. A new recording looks up all of its steps, so it finds them
wherever it was cut. The hits propose offsets, and the stored outline tests them. Workspaces store the hashes,
so a change to how they are made needs a migration.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toxcurate.curate.media import bands
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.pictures import Orientation, Pictures, thumbnail
from toxcurate.curate.media.probe import MediaInfo
from toxcurate.schemas.records import MOST_OF_A_RECORDING

Integers = NDArray[np.int64]
Levels = NDArray[np.float32]

_FRAMES_PER_STEP = 4
STEPS_PER_SECOND = bands.FRAMES_PER_SECOND / _FRAMES_PER_STEP
PATCH_STEPS = 48  # the sound behind one hash, centred on its step
OUTLINE_STEPS = 8
_STORED_HASH = np.dtype("<i8")

_BANDS, _ACROSS_BANDS, _ACROSS_TIME = 16, 6, 8  # 6 x 8 signs
_COMPRESSION = 0.4  # of power. A logarithm would give much say to faint sound, which codecs garble.
_LANDMARKS_PER_SECOND, _FEWEST_LANDMARKS = 3, 3
_FAINTEST = 1e-5  # about the level of rounding to 16 bits
_LEAST_CHANGE = 0.03  # as a share of the mean level: a hum changes by less
# One timbre that swells or stops, such as a beep, has a purity of 1. Any recording may hold that.
_MOST_PURITY = 0.96
_BLOCK_STEPS = 4096
_STEPS_PER_PICTURE, _PICTURE_SECONDS = 3, 300

# Anything shorter may be a jingle that a channel puts into every video, unless it is most of a recording.
_SHORTEST_SECONDS = 11.0
_FEWEST_HITS = 2
_OFFSET_TOLERANCE_STEPS = 4
_REACH_STEPS = round(20 * STEPS_PER_SECOND)  # how far beyond its hits a stretch may go on
_MOST_FLIPPED_SIGNS = 9  # of 48; unrelated sound flips half
# Agreeing points of an outline make a burst, up to a pause. It counts if it is this long, or has a hit.
_PAUSE_POINTS, _FEWEST_POINTS = 3, 6
# Of sound as strong as the rest of the stretch. So a pause does not end a stretch, and other speech does.
_LONGEST_GAP_SECONDS = 2.0


@dataclass(frozen=True)
class Fingerprint:
    hashes: Integers  # per step; 0 where nothing stands out
    levels: Levels  # per step: how much is going on
    landmarks: Integers  # the steps to store, each with a hash of its own

    @property
    def outline(self) -> bytes:
        """Enough of the hashes to tell, once an offset is known, where another recording follows this."""
        return self.hashes[::OUTLINE_STEPS].astype(_STORED_HASH).tobytes()

    @property
    def index_entries(self) -> list[tuple[int, int]]:
        """The hash and the step of each landmark."""
        return sorted(zip(self.hashes[self.landmarks].tolist(), self.landmarks.tolist(), strict=True))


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
    """The steps at which a new hash begins."""
    return np.flatnonzero((np.diff(hashes, prepend=0) != 0) & (hashes != 0))


def _of_sound(path: Path) -> Fingerprint | None:
    margin = np.zeros((PATCH_STEPS // 2, _ACROSS_BANDS), np.float32)
    patches = sliding_window_view(np.concatenate([margin, *_spectra(path), margin]), PATCH_STEPS, axis=0)
    blocks = [_describe(patches[at : at + _BLOCK_STEPS]) for at in range(0, len(patches), _BLOCK_STEPS)]
    hashes, levels, safety = map(np.concatenate, zip(*blocks, strict=True))
    peaks = np.flatnonzero((safety[1:-1] > safety[:-2]) & (safety[1:-1] >= safety[2:])) + 1
    seconds = peaks // STEPS_PER_SECOND
    safest_first = peaks[np.lexsort((-safety[peaks], seconds))]
    place_in_second = np.arange(len(peaks)) - np.searchsorted(seconds, seconds)
    return _fingerprint(hashes, levels, safest_first[place_in_second < _LANDMARKS_PER_SECOND])


def _spectra(path: Path) -> Iterator[Levels]:
    """The broad shape of the spectrum at each step, a few seconds at a time."""
    step, overlap = _FRAMES_PER_STEP * bands.HOP, bands.WINDOW - bands.HOP  # samples
    pending = np.zeros(0, np.float32)
    for chunk in stream_audio(path, bands.RATE):
        pending = np.concatenate([pending, chunk])
        if (steps := (len(pending) - overlap) // step) > 0:
            power = bands.band_power(pending[: steps * step + overlap], _BANDS)
            power = power.reshape(steps, _FRAMES_PER_STEP, _BANDS).mean(axis=1)
            yield power**_COMPRESSION @ _cosines(_BANDS, _ACROSS_BANDS)
            pending = pending[steps * step :]


def _describe(patches: Levels) -> tuple[Integers, Levels, Levels]:
    """Per patch: its hash, its level, and how far its weakest sign is from flipping."""
    terms = np.ascontiguousarray(patches) @ _cosines(PATCH_STEPS, _ACROSS_TIME + 1)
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
    times = np.arange(0, min(duration, _PICTURE_SECONDS), _STEPS_PER_PICTURE / STEPS_PER_SECOND).tolist()
    with Pictures(path) as pictures:
        orientation = Orientation.of(pictures.at(0))
        edges = [np.diff(thumbnail(pictures.at(time), orientation, 6)).ravel() > 4 for time in times]
    # Each sign counts twice, since unrelated pictures differ in fewer than unrelated sounds do.
    hashes = np.repeat(_hashes(np.tile(edges, 2)), _STEPS_PER_PICTURE)
    return _fingerprint(hashes, np.ones(len(hashes), np.float32), _changes(hashes))


class Agreement(NamedTuple):
    """From `start` to `end` seconds, a recording repeats the stored one `other` from `other_start` on."""

    other: int
    start: float
    end: float
    other_start: float


def agreements(
    own: Fingerprint,
    look_up: Callable[[list[int]], Iterable[tuple[int, int, int]]],
    outline_of: Callable[[int], bytes],
) -> list[Agreement]:
    """`look_up` finds stored landmarks. For each: its hash's place in the list, its fingerprint, its step."""
    probes = _changes(own.hashes)
    probes = probes[np.argsort(own.hashes[probes])]  # The index is then read in its own order.
    hits = np.fromiter(chain.from_iterable(look_up(own.hashes[probes].tolist())), np.int64).reshape(-1, 3)
    hits[:, 0] = probes[hits[:, 0]]
    found, own_seconds = [], sounding_seconds(own.outline)
    for other, offset, steps in _alignments(hits):
        outline = outline_of(other)
        shortest = STEPS_PER_SECOND * min(
            _SHORTEST_SECONDS - PATCH_STEPS / 2 / STEPS_PER_SECOND,
            MOST_OF_A_RECORDING * min(own_seconds, sounding_seconds(outline)),
        )
        for first, last in _agreeing_runs(own, np.frombuffer(outline, _STORED_HASH), offset, steps):
            hits_inside = np.searchsorted(steps, last + OUTLINE_STEPS) - np.searchsorted(steps, first)
            if last - first >= shortest and hits_inside >= _FEWEST_HITS:
                start = max(first - PATCH_STEPS / 4, 0, -offset)
                edges = np.array([start, last + PATCH_STEPS / 4, start + offset]) / STEPS_PER_SECOND
                found.append(Agreement(other, *edges.round(2).tolist()))
    return found


def sounding_seconds(outline: bytes) -> float:
    """The recording's length without a blank start and end."""
    return len(np.trim_zeros(np.frombuffer(outline, _STORED_HASH))) * OUTLINE_STEPS / STEPS_PER_SECOND


def _alignments(hits: Integers) -> Iterator[tuple[int, int, Integers]]:
    """Each stored fingerprint and offset at which several hits agree, with their own steps in order.

    A hit is a row of: a step of ours, a stored fingerprint's number, and its step with the same hash.
    """
    steps, others, offsets = hits[:, 0], hits[:, 1], hits[:, 2] - hits[:, 0]
    order = np.lexsort((offsets, others))
    is_apart = (np.diff(others[order]) != 0) | (np.diff(offsets[order]) > _OFFSET_TOLERANCE_STEPS)
    borders = np.r_[0, np.flatnonzero(is_apart) + 1, len(hits)]
    for place in np.flatnonzero(np.diff(borders) >= _FEWEST_HITS):
        aligned = order[borders[place] : borders[place + 1]]
        if len(np.unique(hits[aligned, 2])) >= _FEWEST_HITS:
            yield int(others[aligned[0]]), int(offsets[aligned[len(aligned) // 2]]), np.sort(steps[aligned])


def _agreeing_runs(
    own: Fingerprint, outline: Integers, offset: int, hits: Integers
) -> Iterator[tuple[int, int]]:
    """The first and last step of each run, near the hits, in which `own` follows the outline."""
    lowest, highest = max(hits[0] - _REACH_STEPS, 0), min(hits[-1] + _REACH_STEPS, len(own.hashes))
    points = np.arange(*(-(-(np.array([lowest, highest]) + offset) // OUTLINE_STEPS)).clip(0, len(outline)))
    steps = points * OUTLINE_STEPS - offset
    ours, theirs, levels = own.hashes[steps], outline[points], own.levels[steps]
    agree = (np.bitwise_count(ours ^ theirs) <= _MOST_FLIPPED_SIGNS) & (ours != 0) & (theirs != 0)
    # Unrelated sound agrees by chance for a moment, above all where a voice sets in after a pause.
    bursts = np.cumsum(np.diff(points[agree], prepend=0) > _PAUSE_POINTS)
    at_hit = np.isin(points[agree], (hits + offset + OUTLINE_STEPS // 2) // OUTLINE_STEPS)
    agree[agree] = (np.bincount(bursts)[bursts] >= _FEWEST_POINTS) | np.isin(bursts, bursts[at_hit])
    if not agree.any():
        return
    unlike = np.cumsum(levels * (~agree & (ours != 0)), dtype=np.float64)[agree] / levels[agree].mean()
    ends = np.flatnonzero(np.diff(unlike) * OUTLINE_STEPS > _LONGEST_GAP_SECONDS * STEPS_PER_SECOND)
    for run in np.split(steps[agree], ends + 1):
        yield run[0], run[-1]
