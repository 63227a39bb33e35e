"""Word times from the attention that was kept while decoding, and from the sound's own pauses.

Writing a word's first token, the alignment heads listen around its onset. A first path through the attention
puts the words in order. A second starts each word as near to its onset as the pauses allow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.soundtrack import Frames
from toxcurate.curate.speech.vocabulary import has_letters

# In frames.
_SHORTEST = 3
_LEAD = 4  # attention runs ahead of the sound, over a whole word
_ONSET_LAG = 3  # of the first token's attention; a long token adds half a frame for each letter
_REACH = 45  # of a token's attention, on each side of its peak
_LONGEST_TAIL = 110  # after a word's last peak; more is speech that was missed


@dataclass(frozen=True)
class UntimedWord:
    """A word that has no times yet."""

    text: str
    confidence: float
    attention: Floats  # [spoken tokens, frames of the window]
    place: slice  # in the window's tokens, from its first spoken one to its last


def silence(voice: Floats, level: Floats) -> Floats:
    """How silent each frame is, from 0 to 1. Loudness counts too, because the voice detector lags."""
    loudness = _moving(np.mean, level, 1, 1)
    peak, floor = _moving(np.max, loudness, 80, 80), _moving(np.min, _moving(np.mean, level, 3, 3), 80, 80)
    quiet = loudness < np.minimum(np.maximum(peak - 35, floor + 8), peak - 20)
    fading = _moving(np.min, voice, 0, 6) < 0.3
    voiceless = _moving(np.max, voice, 0, 3) < 0.3
    return np.select([quiet, voiceless, fading], [1, 0.7, 0.5], 0).astype(np.float32)


def time_words(words: Sequence[UntimedWord], silent: Floats) -> list[Frames]:
    """Each word's frames in the window. There must be at least one frame for each word."""
    heard = [_log_share(word.attention) for word in words]
    count = len(words)
    rough = _best_path(
        [row - silent for row in heard], [0] * count, [-5 * (1 - silent)] * count, pause_cost=6
    )

    clock = np.concatenate([[0], np.cumsum(1 - silent)])  # stands still in a pause, so either side is as near
    onsets = [_onset(word, span, clock) for word, span in zip(words, rough, strict=True)]
    nearness = [-np.minimum(np.abs(clock - onset), _REACH) for onset in onsets]
    scores = [0.3 * row - 2 * silent for row in heard]
    # A pause is likelier after punctuation, which keeps a sentence's first word on its own side.
    pauses = [-2.2 + (1.6 if has_letters(word.text[-1]) else 1.9) * silent for word in words]
    path = _best_path(scores, nearness, pauses, pause_cost=3)

    spans = []
    for word, onset, (start, end) in zip(words, onsets, path, strict=True):
        # The path spreads words over speech that Whisper skipped. Draw them back, so that the gap shows.
        if onset - clock[start] > _REACH:
            start = min(int(np.searchsorted(clock, onset)), end - 1)
        last = max(_peak(word.attention[-1], (start, end)), start)
        spans.append((start, last + _REACH if end - last > _LONGEST_TAIL else end))
    return spans


def _log_share(attention: Floats) -> Floats:
    share = (attention / (attention.max(1, keepdims=True) + 1e-9)).max(0)
    return np.asarray(np.log(np.pad(share, (_LEAD, 0), "edge")[:-_LEAD] + 0.02))


def _best_path(
    words: Sequence[Floats], entries: Sequence[Any], pauses: Sequence[Floats], pause_cost: float
) -> list[Frames]:
    """Viterbi through the words, with a pause allowed after each. Running sums make each word one pass.

    `words` and `pauses` score each frame spent in them; `entries` score each frame as a word's start.
    """
    length = len(words[0])
    frames, shortest = np.arange(length + 1), min(_SHORTEST, length // len(words))

    def running_sum(scores: Floats) -> Any:
        return np.concatenate([[0], np.cumsum(scores, dtype=np.float64)])

    def best_so_far(scores: Any) -> tuple[Any, Any]:
        best = np.maximum.accumulate(scores)
        return best, np.maximum.accumulate(np.where(scores == best, frames, 0))

    reached = running_sum(pauses[0])  # the best score with the next word starting at each frame
    choices = []
    for scores, entry, pause in zip(words, entries, pauses, strict=True):
        word_sum, pause_sum = running_sum(scores), running_sum(pause)
        best, starts = best_so_far(reached + entry - word_sum)
        ended = np.concatenate([np.full(shortest, -np.inf), best[:-shortest]]) + word_sum
        best, ends = best_so_far(ended - pause_sum)
        paused = best + pause_sum - pause_cost
        reached = np.maximum(ended, paused)
        choices.append((starts, np.where(paused > ended, ends, frames)))
    spans, frame = [], length
    for starts, ends in reversed(choices):
        end = int(ends[frame])
        frame = int(starts[end - shortest])
        spans.append((frame, end))
    return spans[::-1]


def _peak(attention: Floats, near: Frames) -> int:
    low = max(near[0] - 10, 0)
    part = attention[low : near[1] + 10]
    return low + int(np.convolve(part, np.ones(11))[5:-5].argmax())


def _onset(word: UntimedWord, near: Frames, clock: Any) -> float:
    """On `clock`: between the first quartile and the median of the first token's attention."""
    peak = _peak(word.attention[0], near)
    low = max(peak - _REACH, 0)
    around = word.attention[0, low : peak + _REACH]
    mass = np.cumsum((around - 0.03 * around.max()).clip(0))
    middle = clock[low + np.searchsorted(mass, [mass[-1] / 4, mass[-1] / 2])].mean()
    return float(middle - _ONSET_LAG - min(len(word.text) / len(word.attention), 8) / 2)


def _moving(reduce: Callable[..., Any], values: Floats, before: int, after: int) -> Floats:
    padded = np.pad(values, (before, after), "edge")
    return np.asarray(reduce(sliding_window_view(padded, before + after + 1), 1))
