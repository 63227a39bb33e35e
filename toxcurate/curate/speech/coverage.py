"""Holding a transcript against the detected speech: what has no words, and which words have little voice."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, joined, runs
from toxcurate.curate.speech.windows import with_margins
from toxcurate.schemas.records import Word

_SURE_VOICE = 0.8
_SLACK = 12  # frames: the detector hears a word for this long after it ends
_NEIGHBOURHOOD, _SAME_STRETCH = 500, 70  # frames
_FAINT_SPEECH = 100  # so many frames of a faint voice are worth hearing even far from clear speech
_LONG_VOICE = 200  # frames; a tune's first notes pass for a faint voice, but not for so long


def find_speech(soundtrack: Soundtrack) -> list[Frames]:
    """The detected speech, less the short faint blips that music and noise cause far from any clear voice."""
    speech = soundtrack.speech()
    kept = [
        (start, end)
        for start, end in with_margins(speech, len(soundtrack.voice))
        if soundtrack.has_clear_voice((max(start - _NEIGHBOURHOOD, 0), end + _NEIGHBOURHOOD))
        or soundtrack.voiced_frames((start, end)) >= _FAINT_SPEECH
    ]
    return [span for span in speech if _holding(kept, span[0])]


def uncovered(words: Sequence[Word], within: Sequence[Frames], length: int) -> list[Frames]:
    """The parts of `within` that have no words, in a recording of `length` frames."""
    free = np.zeros(length, bool)
    for start, end in within:
        free[start:end] = True
    for word in words:
        free[round(word.start * 100) : round(word.end * 100)] = False
    return runs(free)


def with_voice(spans: Sequence[Frames], soundtrack: Soundtrack, frames: int) -> list[Frames]:
    """The spans that hold at least so many frames of voice, away from their edges."""
    inner = (soundtrack.voice[start:end][_SLACK:-_SLACK] for start, end in spans)
    return [span for span, voice in zip(spans, inner, strict=True) if (voice > _SURE_VOICE).sum() >= frames]


def wholly_wordless(words: Sequence[Word], speech: Sequence[Frames], soundtrack: Soundtrack) -> list[Frames]:
    """The stretches of a clear voice, or of a long faint one, that have no word at all."""
    stretches = joined(speech, _SAME_STRETCH)
    wordless = set(uncovered(words, stretches, len(soundtrack.voice)))
    whole = (span for span in stretches if span in wordless)
    return [s for s in whole if soundtrack.has_clear_voice(s) or soundtrack.voiced_frames(s) >= _LONG_VOICE]


def flag_faint(words: Sequence[Word], speech: Sequence[Frames], soundtrack: Soundtrack) -> list[Word]:
    """Flags every stretch without a clear voice: whispers, but also what Whisper made of music."""
    stretches = joined(with_margins(speech, len(soundtrack.voice)), 0)
    faint = [span for span in stretches if not soundtrack.has_clear_voice(span)]
    return [
        replace(word, flags=(*word.flags, "faint_speech"))
        if _holding(faint, round(word.start * 100))
        else word
        for word in words
    ]


def _holding(spans: Sequence[Frames], frame: int) -> bool:
    index = bisect_right(spans, frame, key=lambda span: span[0])
    return index > 0 and frame < spans[index - 1][1]
