"""Which stretches a recording shares with stored ones: landmarks propose offsets, and outlines test them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from toxcurate.curate.media.landmarks import (
    OUTLINE_TICKS,
    PATCH_TICKS,
    TICKS_PER_SECOND,
    Fingerprint,
    Integers,
)

# Anything shorter may be a jingle that a channel puts into every video, unless it is most of a recording.
_SHORTEST_SECONDS, _MOST_OF_A_RECORDING = 11.0, 0.75
_FEWEST_HITS = 2
_OFFSET_TOLERANCE_TICKS = 4
_REACH_TICKS = round(20 * TICKS_PER_SECOND)  # how far beyond its hits a stretch may go on
_MOST_FLIPPED_SIGNS = 9  # of 48; unrelated sound flips half
# Agreeing points of an outline make a phrase, up to a pause. It counts if it is this long, or has a hit.
_PAUSE_POINTS, _FEWEST_POINTS = 3, 6
# Of sound as strong as the rest of the stretch. So a pause does not end a stretch, and other speech does.
_LONGEST_GAP_SECONDS = 2.0


class Stretch(NamedTuple):
    """From `start` to `end` seconds, a recording repeats the stored one `other` from `other_start` on."""

    other: int
    start: float
    end: float
    other_start: float


def shared_stretches(
    own: Fingerprint, hits: Integers, outline_of: Callable[[int], Integers]
) -> list[Stretch]:
    """A hit is a row of: a tick of `own`, a stored fingerprint's number, and its tick with the same hash."""
    stretches, own_length = [], _length(own.outline)
    for other, offset, ticks in _alignments(hits):
        outline = outline_of(other)
        shortest = min(
            _SHORTEST_SECONDS * TICKS_PER_SECOND - PATCH_TICKS / 2,
            _MOST_OF_A_RECORDING * min(own_length, _length(outline)),
        )
        for first, last in _agreeing_runs(own, outline, offset, ticks):
            hits_inside = np.searchsorted(ticks, last + OUTLINE_TICKS) - np.searchsorted(ticks, first)
            if last - first >= shortest and hits_inside >= _FEWEST_HITS:
                start = max(first - PATCH_TICKS / 4, 0, -offset)
                edges = np.array([start, last + PATCH_TICKS / 4, start + offset]) / TICKS_PER_SECOND
                stretches.append(Stretch(other, *edges.round(2).tolist()))
    return stretches


def _length(outline: Integers) -> int:
    """In ticks, without a blank start and end."""
    return len(np.trim_zeros(outline)) * OUTLINE_TICKS


def _alignments(hits: Integers) -> Iterator[tuple[int, int, Integers]]:
    """Each stored fingerprint and offset at which several hits agree, with their own ticks in order."""
    ticks, others, offsets = hits[:, 0], hits[:, 1], hits[:, 2] - hits[:, 0]
    order = np.lexsort((offsets, others))
    is_apart = (np.diff(others[order]) != 0) | (np.diff(offsets[order]) > _OFFSET_TOLERANCE_TICKS)
    borders = np.r_[0, np.flatnonzero(is_apart) + 1, len(hits)]
    for place in np.flatnonzero(np.diff(borders) >= _FEWEST_HITS):
        aligned = order[borders[place] : borders[place + 1]]
        if len(np.unique(hits[aligned, 2])) >= _FEWEST_HITS:
            yield int(others[aligned[0]]), int(offsets[aligned[len(aligned) // 2]]), np.sort(ticks[aligned])


def _agreeing_runs(own: Fingerprint, outline: Integers, offset: int, hits: Integers) -> list[tuple[int, int]]:
    """The first and last tick of each run, near the hits, in which `own` follows the outline."""
    lowest, highest = max(hits[0] - _REACH_TICKS, 0), min(hits[-1] + _REACH_TICKS, len(own.hashes))
    points = np.arange(*(-(-(np.array([lowest, highest]) + offset) // OUTLINE_TICKS)).clip(0, len(outline)))
    ticks = points * OUTLINE_TICKS - offset
    ours, theirs, levels = own.hashes[ticks], outline[points], own.levels[ticks]
    agree = (np.bitwise_count(ours ^ theirs) <= _MOST_FLIPPED_SIGNS) & (ours != 0) & (theirs != 0)
    # Unrelated sound agrees by chance for a moment, above all where a voice sets in after a pause.
    phrases = np.cumsum(np.diff(points[agree], prepend=0) > _PAUSE_POINTS)
    at_hit = np.isin(points[agree], (hits + offset + OUTLINE_TICKS // 2) // OUTLINE_TICKS)
    agree[agree] = (np.bincount(phrases)[phrases] >= _FEWEST_POINTS) | np.isin(phrases, phrases[at_hit])
    if not agree.any():
        return []
    unlike = np.cumsum(levels * (~agree & (ours != 0)), dtype=np.float64)[agree] / levels[agree].mean()
    ends = np.flatnonzero(np.diff(unlike) * OUTLINE_TICKS > _LONGEST_GAP_SECONDS * TICKS_PER_SECOND)
    return list(zip(ticks[agree][np.r_[0, ends + 1]], ticks[agree][np.r_[ends, -1]], strict=True))
