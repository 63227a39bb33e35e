"""Holding a transcript against the detected speech: what has no words, and which words have little voice."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from toxcurate.curate.speech.soundtrack import Soundtrack, Ticks, joined, runs
from toxcurate.curate.speech.windows import with_margins
from toxcurate.schemas.records import Word

_SURE_VOICE = 0.8
_SLACK = 12  # ticks: the detector hears a word for this long after it ends
_CLEAR_VOICE, _CLEAR_TICKS = 0.97, 10  # music and noise seldom score so high, and speech nearly always does
_NEIGHBOURHOOD, _SAME_STRETCH = 500, 70  # ticks
_FAINT_SPEECH = 100  # so many ticks of a faint voice are worth hearing even far from clear speech
_LONG_VOICE = 200  # ticks; a tune's first notes pass for a faint voice, but not for so long


def find_speech(soundtrack: Soundtrack) -> list[Ticks]:
    """The detected speech, less the short faint blips that music and noise cause far from any clear voice."""
    speech = soundtrack.speech()
    kept = [
        (start, end)
        for start, end in with_margins(speech, len(soundtrack.voice))
        if _is_clear(soundtrack, (max(start - _NEIGHBOURHOOD, 0), end + _NEIGHBOURHOOD))
        or _faint_ticks(soundtrack, (start, end)) >= _FAINT_SPEECH
    ]
    return [span for span in speech if _holding(kept, span[0])]


def uncovered(words: Sequence[Word], within: Sequence[Ticks], length: int) -> list[Ticks]:
    """The parts of `within` that have no words, in a recording of `length` ticks."""
    free = np.zeros(length, bool)
    for start, end in within:
        free[start:end] = True
    for word in words:
        free[round(word.start * 100) : round(word.end * 100)] = False
    return runs(free)


def with_voice(spans: Sequence[Ticks], soundtrack: Soundtrack, ticks: int) -> list[Ticks]:
    """The spans that hold at least so many ticks of voice, away from their edges."""
    inner = (soundtrack.voice[start:end][_SLACK:-_SLACK] for start, end in spans)
    return [span for span, voice in zip(spans, inner, strict=True) if (voice > _SURE_VOICE).sum() >= ticks]


def wholly_wordless(words: Sequence[Word], speech: Sequence[Ticks], soundtrack: Soundtrack) -> list[Ticks]:
    """The stretches of a clear voice, or of a long faint one, that have no word at all."""
    stretches = joined(speech, _SAME_STRETCH)
    wordless = set(uncovered(words, stretches, len(soundtrack.voice)))
    return [
        span
        for span in stretches
        if span in wordless and (_is_clear(soundtrack, span) or _faint_ticks(soundtrack, span) >= _LONG_VOICE)
    ]


def flag_faint(words: Sequence[Word], speech: Sequence[Ticks], soundtrack: Soundtrack) -> list[Word]:
    """Flags every stretch without a clear voice: whispers, but also what Whisper made of music."""
    stretches = joined(with_margins(speech, len(soundtrack.voice)), 0)
    faint = [span for span in stretches if not _is_clear(soundtrack, span)]
    return [
        replace(word, flags=(*word.flags, "faint_speech"))
        if _holding(faint, round(word.start * 100))
        else word
        for word in words
    ]


def _is_clear(soundtrack: Soundtrack, span: Ticks) -> bool:
    return bool(np.count_nonzero(soundtrack.voice[span[0] : span[1]] > _CLEAR_VOICE) >= _CLEAR_TICKS)


def _faint_ticks(soundtrack: Soundtrack, span: Ticks) -> int:
    return int(np.count_nonzero(soundtrack.voice[span[0] : span[1]] > 0.4))


def _holding(spans: Sequence[Ticks], tick: int) -> bool:
    index = bisect_right(spans, tick, key=lambda span: span[0])
    return index > 0 and tick < spans[index - 1][1]
