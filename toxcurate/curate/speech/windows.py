"""Packing speech into the windows that Whisper hears, cut at pauses and with long silences left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toxcurate.curate.media.audio import Samples
from toxcurate.curate.speech.soundtrack import Soundtrack, Ticks, joined

_MARGIN = 25  # ticks kept on each side of speech
_KEPT_PAUSE = 70  # a pause up to this long stays whole: a quiet word may hide in it
_LONGEST_PIECE = 400  # speech that runs on for longer may be cut at its quietest moment
_CLEAN_PAUSE = 50  # a cut in a pause this long costs nothing


@dataclass(frozen=True)
class Window:
    """Stretches of one recording, heard end to end."""

    spans: tuple[Ticks, ...]

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.spans)

    def ticks(self) -> NDArray[np.int64]:
        """The place in the recording of each tick of the window."""
        return np.concatenate([np.arange(start, end) for start, end in self.spans])

    def samples(self, soundtrack: Soundtrack) -> Samples:
        return np.concatenate([soundtrack.read(span) for span in self.spans])


def with_margins(speech: Sequence[Ticks], length: int) -> list[Ticks]:
    """What is worth hearing in a recording of `length` ticks."""
    return [(max(a - _MARGIN, 0), min(b + _MARGIN, length)) for a, b in joined(speech, _KEPT_PAUSE)]


def plan_windows(spans: Sequence[Ticks], soundtrack: Soundtrack, capacity: int) -> list[Window]:
    """Divides `spans` into windows of at most `capacity` ticks: as few as can be had from good cuts."""
    pieces = [piece for span in spans for piece in _pieces(span, soundtrack, min(capacity, _LONGEST_PIECE))]
    costs, starts = [0.0], [0]  # of the best plan for the first n pieces, and where its last window starts
    for last, (_, cut_cost) in enumerate(pieces):
        options, length = [], 0
        for first in range(last, -1, -1):
            (start, end), _ = pieces[first]
            length += end - start
            if length > capacity:
                break
            # The square evens out the lengths: Whisper is at its worst on a short remainder.
            options.append((costs[first] + 1 + 0.1 * (length / capacity) ** 2 + cut_cost, first))
        cost, first = min(options)
        costs.append(cost)
        starts.append(first)
    windows, end = [], len(pieces)
    while end:
        windows.append(Window(tuple(joined((span for span, _ in pieces[starts[end] : end]), 0))))
        end = starts[end]
    return windows[::-1]


def _pieces(span: Ticks, soundtrack: Soundtrack, longest: int) -> Iterator[tuple[Ticks, float]]:
    """The parts of a span that are never divided, each with the cost, in windows, of a cut after it."""
    start, end = span
    while end - start > longest:
        low, high = start + longest // 4, min(start + longest, end - longest // 4)
        around = slice(max(low - _CLEAN_PAUSE // 2, 0), high + _CLEAN_PAUSE // 2)
        voice = _smoothed(soundtrack.voice[around], _CLEAN_PAUSE)
        # Voice decides where there is a pause; loudness finds the gap between words where there is none.
        noise = voice + _smoothed(soundtrack.level[around], 9) / 200
        offset = low - around.start
        best = offset + int(noise[offset : offset + high - low].argmin())
        yield (start, around.start + best), 0.7 * float(voice[best]) ** 2
        start = around.start + best
    yield (start, end), 0.0


def _smoothed(values: NDArray[np.float32], width: int) -> NDArray[np.float64]:
    padded = np.pad(values, (width // 2, (width - 1) // 2), "edge")
    return np.convolve(padded, np.full(width, 1 / width), "valid")
