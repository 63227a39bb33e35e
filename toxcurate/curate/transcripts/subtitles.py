"""Words from an SRT or WebVTT file, for sources that need no transcription."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, dropwhile, pairwise
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.schemas.records import Span, Word
from toxcurate.text.spacing import split_words
from toxcurate.workspace.spreadsheets import parse_seconds, read_text

MAX_SUBTITLE_BYTES = 50_000_000
MAX_LINE_CHARACTERS = 20_000
# Rolling captions show a line again in the cue that follows at once.
_ROLLING_GAP_SECONDS = 0.05

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
# Sound descriptions such as [Music] were not spoken. YouTube's mask for a swear word, [ __ ], was.
_MASK = re.compile(r"\[\s*_+\s*\]")
_NOT_SPOKEN = re.compile(r"\[[^\[\]_]{1,80}\]|[♪♫]")
# Nor is what opens a line to mark its speaker or manner: "- ", ">>", "RAVI:", "(laughs)".
_LINE_OPENING = re.compile(r"^(?:\s*(?:-(?!\d)|>>|[A-Z][A-Z .]{1,20}:(?!\S| [A-Z]{2})|\([^()]{1,80}\)))+")
_INLINE_TIME = re.compile(r"<\d{1,9}:\d[\d:.]{0,20}>")
# Python refuses to read a number of thousands of digits, and no character has more than seven.
_ENDLESS_ENTITY = re.compile(r"&#\d{20,};?")


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    lines: list[str]


def read_subtitles(path: Path, duration: float) -> tuple[list[Word], list[Span]]:
    """The words, and the cues as spans of speech.

    A cue times only its edges, so its words share the time between them by their lengths.
    """
    text = read_text(path, MAX_SUBTITLE_BYTES)
    cues = sorted(_cues(text, path.name), key=lambda cue: cue.start)
    if not cues:
        raise CurateError(f"{path.name} holds no SRT or VTT cues. Mend it, or transcribe without subtitles.")
    if _INLINE_TIME.search(text):
        cues = _without_rolled_lines(cues)
    cues = [cue for cue in cues if cue.lines]
    if cues and cues[0].start >= duration:
        raise CurateError(f"{path.name} starts after its media ends. Check that the two belong together.")
    words: list[Word] = []
    speech = []
    for cue in cues:
        # Overlapping cues are laid one after the other, since words must stay in order.
        start = max(cue.start, words[-1].end if words else 0)
        if start < duration:
            before = [word.text for word in words[-1:]]  # whose script bears on the space after it
            texts = split_words(" ".join([*before, *cue.lines]))[len(before) :]
            words += spread_words(texts, start, max(start, min(cue.end, duration)))
            speech.append(Span(round(start, 3), words[-1].end, "speech"))
    return words, speech


def _cues(text: str, name: str) -> Iterator[_Cue]:
    lines = text.splitlines()
    timings = [index for index, line in enumerate(lines) if "-->" in line and line.lstrip()[:1].isdigit()]
    for index, following in pairwise([*timings, len(lines)]):
        try:
            if not (match := _TIMING.match(lines[index])):
                raise ValueError("write it as 00:00:01,000 --> 00:00:02,500")
            start, end = map(parse_seconds, match.groups())
            if end < start:
                raise ValueError("it ends before it starts")
        except ValueError as error:
            raise CurateError(f"{name}, line {index + 1}: cannot read the cue's times: {error}.") from error
        body = list(dropwhile(lambda line: not line.strip(), lines[index + 1 : following]))
        if following < len(lines) and body and body[-1].strip().isdigit():
            body.pop()  # the next cue's number
        blank = next((place for place, line in enumerate(body) if not line.strip()), len(body))
        if any(len(line) > MAX_LINE_CHARACTERS for line in body[:blank]):
            raise CurateError(
                f"{name}, line {index + 1}: the cue has a line of over {MAX_LINE_CHARACTERS:,} characters. "
                "Split it, or transcribe without subtitles."
            )
        yield _Cue(start, end, [spoken for line in body[:blank] if (spoken := _spoken(line))])


def _spoken(line: str) -> str:
    line = html.unescape(_ENDLESS_ENTITY.sub("", _MARKUP.sub("", line)))
    line = _NOT_SPOKEN.sub(" ", _MASK.sub("[__]", line))
    return " ".join(_LINE_OPENING.sub("", line).split())


def _without_rolled_lines(cues: list[_Cue]) -> list[_Cue]:
    kept = cues[:1]
    for before, cue in pairwise(cues):
        rolled = cue.start - before.end < _ROLLING_GAP_SECONDS and cue.lines[:1] == before.lines[-1:]
        kept.append(_Cue(cue.start, cue.end, cue.lines[1:]) if rolled else cue)
    return kept


def spread_words(texts: list[str], start: float, end: float) -> list[Word]:
    edges = list(accumulate((len(text) + 1 for text in texts), initial=0))
    times = [round(start + (end - start) * edge / edges[-1], 3) for edge in edges]
    return [Word(*span, text) for span, text in zip(pairwise(times), texts, strict=True)]
