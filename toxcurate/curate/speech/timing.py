"""Word times from the attention that was kept while decoding, and from the sound's own pauses.

Writing a word's first token, the alignment heads listen at its onset. A best path through the attention puts the
words in order and finds the pauses; each boundary inside a run of speech then moves to where that attention rises.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.soundtrack import Ticks

_SHORTEST = 3  # ticks
_LEAD = 4  # ticks by which attention runs ahead of the sound, over a whole word
_ONSET_SHARE, _ONSET_LAG = 0.25, 3  # a word starts 3 ticks before a quarter of its first token's attention
_LONGEST_TAIL, _USUAL_TAIL = (
    110,
    45,
)  # ticks after a word's last peak of attention; more is speech that was missed

# Scores of the path, for each tick. A word scores the log of its share of its peak attention.
_FLOOR = 0.02
_WORD_IN_SILENCE, _PAUSE_IN_SPEECH, _PAUSE_COST = -1, -5, 6


def silence(voice: Floats, level: Floats) -> Floats:
    """From 0 to 1 for each tick. Loudness is exact where the background is quiet; the voice detector lags."""
    loudness = _moving(np.mean, level, 1, 1)
    peak, floor = _moving(np.max, loudness, 80, 80), _moving(np.min, _moving(np.mean, level, 3, 3), 80, 80)
    quiet = loudness < np.minimum(np.maximum(peak - 35, floor + 8), peak - 20)
    fading = _moving(np.min, voice, 0, 6) < 0.3
    voiceless = _moving(np.max, voice, 0, 3) < 0.3
    return np.select([quiet, voiceless, fading], [1, 0.7, 0.5], 0).astype(np.float32)


def time_words(words: Sequence[Floats], silent: Floats) -> list[Ticks]:
    """Each word's ticks in the window, given the attention [spoken tokens, ticks] of each."""
    if len(words) * _SHORTEST > len(silent):
        edges = np.linspace(0, len(silent), len(words) + 1).astype(int).tolist()
        return [(min(edges[i], len(silent) - 1), max(edges[i + 1], 1)) for i in range(len(words))]
    path = _best_path([_scores(tokens, silent) for tokens in words], silent)
    spans: list[Ticks] = []
    for tokens, (start, end) in zip(words, path, strict=True):
        onset = _onset(tokens[0], start, end)
        if spans and spans[-1][1] == start and not silent[min(start, onset) : max(start, onset)].sum() > 12:
            before = spans[-1][0]
            start = min(max(onset, before + _SHORTEST), end - _SHORTEST)
            spans[-1] = (before, start)
        elif onset - start > _USUAL_TAIL:
            start = min(onset, end - _SHORTEST)
        spans.append((start, end))
    return [_without_missed_speech(tokens[-1], *span) for tokens, span in zip(words, spans, strict=True)]


def _scores(tokens: Floats, silent: Floats) -> Floats:
    share = (tokens / (tokens.max(1, keepdims=True) + 1e-9)).max(0)
    delayed = np.pad(share, (_LEAD, 0), "edge")[: len(silent)]
    return np.asarray(np.log(delayed + _FLOOR) + _WORD_IN_SILENCE * silent)


def _best_path(words: Sequence[Floats], silent: Floats) -> list[Ticks]:
    """Viterbi through the words, with a pause allowed after each. Running sums make each word one pass."""
    ticks = np.arange(len(silent) + 1)

    def stay(entering: Any, scores: Floats) -> tuple[Any, Any, Any]:
        total = np.concatenate([[0], np.cumsum(scores, dtype=np.float64)])
        best = np.maximum.accumulate(entering - total)
        return best, total, np.maximum.accumulate(np.where(entering - total == best, ticks, 0))

    pause = _PAUSE_IN_SPEECH * (1 - silent)
    reached = np.concatenate(
        [[0], np.cumsum(pause)]
    )  # the best score with the next word starting at each tick
    choices = []
    for scores in words:
        best, total, starts = stay(reached, scores)
        ended = np.pad(best[:-_SHORTEST], (_SHORTEST, 0), constant_values=-1e9) + total
        best, total, ends = stay(ended, pause)
        paused = best + total - _PAUSE_COST
        reached = np.maximum(ended, paused)
        choices.append((starts, np.where(paused > ended, ends, ticks)))
    spans, tick = [], len(silent)
    for starts, ends in reversed(choices):
        end = int(ends[tick])
        tick = int(starts[end - _SHORTEST])
        spans.append((tick, end))
    return spans[::-1]


def _peak(attention: Floats, start: int, end: int) -> int:
    low = max(start - 10, 0)
    return low + int(attention[low : end + 10].argmax())


def _onset(attention: Floats, start: int, end: int) -> int:
    peak = _peak(attention, start, end)
    low = max(peak - 45, 0)
    mass = np.cumsum((attention[low : peak + 30] - 0.03 * attention[peak]).clip(0))
    return max(low + int(np.searchsorted(mass, _ONSET_SHARE * mass[-1])) - _ONSET_LAG, 0)


def _without_missed_speech(attention: Floats, start: int, end: int) -> Ticks:
    peak = max(_peak(attention, start, end), start)
    return start, peak + _USUAL_TAIL if end - peak > _LONGEST_TAIL else end


def _moving(reduce: Callable[..., Any], values: Floats, before: int, after: int) -> Floats:
    return np.asarray(
        reduce(sliding_window_view(np.pad(values, (before, after), "edge"), before + after + 1), 1)
    )
