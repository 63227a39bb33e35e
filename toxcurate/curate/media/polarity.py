"""Turning an inverted stereo channel back, since mixing it to mono would cancel the sound.

Each cell of a fixed grid is judged by the sound around it alone, so that a span read by itself gets what the
whole file gets. Frames without an inverted cell pass through untouched.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

CONTEXT_SECONDS = 0.4  # on either side of a sample: more than bears on its cell

_PICKS_PER_SECOND, _PICKS_PER_CELL = 4000, 400  # energy is estimated from every few samples
_CELLS = 3  # in a row; wide stereo and echoes are out of phase only for moments
_INVERTED = 8  # the energy of the channels' difference, over that of their sum
_FAINTEST = 1e-4  # of full scale
_BATCH_SECONDS = 10
_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}

_Frames = list[av.AudioFrame]


def in_phase(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    kinds = groupby(frames, lambda frame: (frame.layout.nb_channels, frame.sample_rate, frame.format.name))
    for (channels, rate, _), run in kinds:
        if channels != 2:
            yield from run
            continue
        before: _Frames = []
        for batch, following in pairwise(chain(_batches(run, _BATCH_SECONDS * rate), [[]])):
            yield from _mended(before, batch, next(_batches(following, CONTEXT_SECONDS * rate), []))
            before = next(_batches(reversed(batch), CONTEXT_SECONDS * rate))[::-1]


def _batches(frames: Iterable[av.AudioFrame], samples: float) -> Iterator[_Frames]:
    batch, count = [], 0
    for frame in frames:
        batch.append(frame)
        count += frame.samples
        if count >= samples:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch


def _mended(before: _Frames, batch: _Frames, after: _Frames) -> Iterator[av.AudioFrame]:
    frames = [*before, *batch, *after]
    sound, rate = _channels(frames), frames[0].sample_rate
    inverted = _inverted(sound, round((frames[0].time or 0) * rate), rate)
    if inverted is None:
        yield from batch
        return
    # Flipping an integer's bits negates it without overflow, and mirrors an unsigned one.
    (np.negative if sound.dtype.kind == "f" else np.invert)(sound[1], out=sound[1], where=inverted)
    first = sum(frame.samples for frame in before)
    for frame in batch:
        part = sound[:, first : first + frame.samples]
        first += frame.samples
        samples = np.ascontiguousarray(part if frame.format.is_planar else part.T.reshape(1, -1))
        mended = av.AudioFrame(frame.format.name, frame.layout, frame.samples)
        for plane, row in zip(mended.planes, samples, strict=True):
            np.frombuffer(plane, row.dtype, len(row))[:] = row  # type: ignore[call-overload]
        mended.sample_rate, mended.pts = rate, frame.pts
        if frame.time_base:
            mended.time_base = frame.time_base
        yield mended


def _channels(frames: _Frames) -> NDArray[Any]:
    """A copy, as [2, samples]. Several times quicker than each frame's `to_ndarray`."""
    kind = frames[0].format
    dtype, width = np.dtype(_TYPES[kind.name.removesuffix("p")]), 1 if kind.is_planar else 2
    planes: list[Any] = [(frame.planes, frame.samples * width) for frame in frames]
    rows = [np.frombuffer(of[row], dtype, count) for row in range(2 // width) for of, count in planes]
    joined = np.concatenate(rows)
    return joined.reshape(2, -1) if kind.is_planar else joined.reshape(-1, 2).T


def _inverted(sound: NDArray[Any], position: int, rate: int) -> NDArray[np.bool_] | None:
    """For each sample, whether its cell is inverted, or None if none is. `position` is the first sample's."""
    step = max(rate // _PICKS_PER_SECOND, 1)
    cell = step * _PICKS_PER_CELL
    full_scale = 1 if sound.dtype.kind == "f" else 2.0 ** (8 * sound.itemsize - 1)
    with np.errstate(all="ignore"):  # damaged float sound holds NaN and infinities
        # Differences leave out offsets and rumble, which are often out of phase and are nobody's voice.
        left, right = np.diff(sound[:, -position % step :: step].astype(np.float32)) / np.float32(full_scale)
        if not len(left):
            return None
        cells = (position % cell + -position % step + step * np.arange(len(left))) // cell
        same, opposite = (np.bincount(cells, np.square(part)) for part in (left + right, left - right))
        around = np.ones(_CELLS)
        floor = _CELLS * _PICKS_PER_CELL * _FAINTEST**2
        runs = np.convolve(opposite, around) > _INVERTED * np.convolve(same, around) + floor
        # A run that reaches past either end is short of cells.
        runs[: _CELLS - 1] = runs[len(same) :] = False
        inverted = (np.convolve(runs, around, "valid") > 0) & (opposite > same)
    if not inverted.any():
        return None
    return np.append(inverted, inverted[-1]).repeat(cell)[position % cell :][: sound.shape[1]]
