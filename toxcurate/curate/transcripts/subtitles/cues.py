"""The cues of an SRT or WebVTT file.

Libraries for these formats drop either the voice tags or the cues that they cannot parse, and name no line.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from toxcurate.errors import CurateError
from toxcurate.tables import parse_seconds

MAX_LINE_CHARACTERS = 20_000

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)")
_NO_CUE_TEXT = re.compile(r"(?:NOTE|STYLE|REGION)\b|```")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,80})?\s([^<>]{1,200})>")
# Only the tags that these formats have, since anything else in angle brackets may have been said.
_MARKUP = re.compile(
    r"</?(?:[abcisuv]|br|em|strong|p|div|font|span|ruby|rt)(?:\.[^\s<>]{0,200})?(?:\s+[\w-]+=[^<>]{0,200})?\s*/?>"
    r"|</?lang\b[^<>]{0,40}>|<\d[\d:.,]{4,20}>|\{\\[^{}]{0,200}\}",
    re.IGNORECASE,
)
_HIGHLIGHT_END = re.compile(r"</(?:u|b|font|c|span)>", re.IGNORECASE)
_INLINE_TIME = re.compile(r"<((?:\d{1,4}:)?\d\d:\d\d\.\d{3})>")
_BLEEP_IN_MARKUP = re.compile(r"[<*](bl?eep|censored)[>*]", re.IGNORECASE)
# Python refuses to read a number of thousands of digits, and no character has more than seven.
_ENDLESS_ENTITY = re.compile(r"&#\d{20,};?")


@dataclass
class Cue:
    start: float
    end: float
    lines: list[str]  # without markup, and none empty; a voice tag has become `[Name]: `
    word_starts: list[tuple[str, float]] = field(default_factory=list)  # of the words that the file times
    highlighted: int = 0  # the number of words up to the end of the last highlight

    @property
    def words(self) -> list[str]:
        return " ".join(self.lines).split()


def parse_cues(text: str, name: str) -> Iterator[Cue]:
    lines, is_vtt = text.splitlines(), "WEBVTT" in text[:30]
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
        body = [line.strip() for line in lines[index + 1 : following]]
        if following < len(lines):
            _drop_next_identifier(body, is_vtt)
        paragraphs = re.split(r"\n{2,}", "\n".join(body))
        marked = "\n".join(paragraphs[:1] + [p for p in paragraphs[1:] if not _NO_CUE_TEXT.match(p)])
        if len(marked) > MAX_LINE_CHARACTERS:
            raise CurateError(
                f"{name}, line {index + 1}: the cue has over {MAX_LINE_CHARACTERS:,} characters. "
                "Split it, or transcribe without subtitles."
            )
        yield _cue(start, end, marked.removesuffix("```"))


def _drop_next_identifier(body: list[str], is_vtt: bool) -> None:
    """SRT numbers its cues, and WebVTT may name them."""
    filled = [place for place, line in enumerate(body) if line]
    if not filled:
        return
    last = filled[-1]
    stands_alone, touches_timing = last > 0 and not body[last - 1], last == len(body) - 1
    is_number = body[last].lstrip("\ufeff").isdigit()
    # Where every line is followed by an empty one, the number is still not the cue's only line.
    if (is_number and (touches_timing or (stands_alone and len(filled) > 1))) or (
        is_vtt and stands_alone and touches_timing
    ):
        del body[last:]


def _cue(start: float, end: float, marked: str) -> Cue:
    marked = _BLEEP_IN_MARKUP.sub(r"[\1]", marked)
    marked = _VOICE.sub(lambda voice: f"\n[{re.sub(r'[][]', '', voice[1]).strip()}]: ", marked)
    lines = [" ".join(words) for line in _plain(marked).split("\n") if (words := line.split())]
    cue = Cue(start, end, lines)
    _, *timed = _INLINE_TIME.split(marked)
    for time, after in zip(timed[::2], timed[1::2], strict=True):
        cue.word_starts += [(word, parse_seconds(time)) for word in _plain(after).split()[:1]]
    if not timed and (highlights := list(_HIGHLIGHT_END.finditer(marked))):
        cue.highlighted = len(_plain(marked[: highlights[-1].start()]).split())
    return cue


def _plain(marked: str) -> str:
    # ffmpeg leaves ASS's hard space and line break in the SRT that it writes.
    text = _MARKUP.sub("", re.sub(r"\\N|<br ?/?>", "\n", marked).replace("\\h", " "))
    return html.unescape(_ENDLESS_ENTITY.sub("", text))
