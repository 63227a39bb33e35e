"""Packing speech into the windows that Whisper hears, cut at pauses and with long silences left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from toxcurate.curate.media.audio import Samples
from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, joined, smoothed

_MARGIN = 25  # frames kept on each side of speech
_KEPT_PAUSE = 70  # a pause up to this long stays whole: a quiet word may hide in it
_CUT_SPACING = 100  # each stretch this long offers its quietest moment as a place to cut
_CLEAN_PAUSE = 50  # a longer pause is no better a place to cut


@dataclass(frozen=True)
class Window:
    """Stretches of one recording, heard end to end."""

    spans: tuple[Frames, ...]

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.spans)

    def frames(self) -> NDArray[np.int64]:
        """The place in the recording of each frame of the window."""
        return np.concatenate([np.arange(start, end) for start, end in self.spans])

    def samples(self, soundtrack: Soundtrack) -> Samples:
        return np.concatenate([soundtrack.read(span) for span in self.spans])


def with_margins(speech: Sequence[Frames], length: int) -> list[Frames]:
    """What is worth hearing in a recording of `length` frames."""
    return [(max(a - _MARGIN, 0), min(b + _MARGIN, length)) for a, b in joined(speech, _KEPT_PAUSE)]


def plan_windows(spans: Sequence[Frames], soundtrack: Soundtrack, capacity: int) -> list[Window]:
    """Divides `spans` into windows of at most `capacity` frames: as few as good cuts allow."""
    pieces = [piece for span in spans for piece in _pieces(span, soundtrack)]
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


def _pieces(span: Frames, soundtrack: Soundtrack) -> Iterator[tuple[Frames, float]]:
    """The parts of a span that are never divided, each with the cost, in windows, of a cut after it."""
    start, end = span
    for low in range(start + _CUT_SPACING // 2, end - _CUT_SPACING, _CUT_SPACING):
        around = slice(low - _CLEAN_PAUSE // 2, low + _CUT_SPACING + _CLEAN_PAUSE // 2)
        level = smoothed(soundtrack.level[around], 9)
        # Voice tells where there is a pause; loudness finds the gap between words where there is none.
        loudness = (1 + (level - level.max()) / 50).clip(0)
        costs = 0.02 + smoothed(soundtrack.voice[around], _CLEAN_PAUSE) ** 2 * (0.3 + 0.6 * loudness)
        costs = (costs + 0.1 * loudness)[_CLEAN_PAUSE // 2 :][:_CUT_SPACING]
        cut = low + int(costs.argmin())
        yield (start, cut), float(costs.min())
        start = cut
    yield (start, end), 0.0
