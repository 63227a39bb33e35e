"""Giving the words of subtitles their times, speakers and turns."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

from toxcurate.curate.transcripts.subtitles.cues import parse_cues
from toxcurate.curate.transcripts.subtitles.markings import Speech, speech_of
from toxcurate.curate.transcripts.subtitles.repeats import without_repeats
from toxcurate.curate.transcripts.subtitles.storing import subtitle_text
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import OVERLAPPING_SPEECH
from toxcurate.schemas.records import Span, Word
from toxcurate.text.spacing import split_words

LOOSE_TIMING_SECONDS = 0.3  # cues that overlap by less were only timed loosely
_WORDS_AHEAD = 8  # how far a timed word is looked for, since it may have been a description


@dataclass
class Phrase:
    """The words of one cue, or those that a speaker says without a pause."""

    words: list[Word]
    overlaps: bool = False  # someone else talks at the same time


@dataclass
class _Said:
    """A cue without its markings."""

    start: float
    end: float
    speech: Speech
    word_starts: list[tuple[str, float]]
    overlaps: bool = False  # someone else talks at the same time

    @property
    def speaker(self) -> str | None:
        return self.speech[0][0]


def read_subtitles(path: Path, duration: float) -> tuple[list[Word], list[Span]]:
    """The words in order of their middles, and the cues as spans of speech that do not overlap."""
    cues = sorted(parse_cues(subtitle_text(path), path.name), key=lambda cue: cue.start)
    if not cues:
        raise CurateError(f"{path.name} holds no SRT or VTT cues. Mend it, or transcribe without subtitles.")
    cues = without_repeats(cues)
    spoken = [
        _Said(cue.start, cue.end, speech, cue.word_starts)
        for cue, speech in zip(cues, speech_of(cues), strict=True)
        if speech
    ]
    spoken = _settle_overlaps([replace(s, end=min(s.end, duration)) for s in spoken if s.start < duration])
    return numbered_turns(list(_phrases(spoken))), merged_spans(Span(cue.start, cue.end) for cue in spoken)


def _settle_overlaps(cues: list[_Said]) -> list[_Said]:
    """Cuts short the cues that only stay on the screen, and marks those that are spoken at once."""
    joined = cues[:1]
    for cue in cues[1:]:
        last = joined[-1]
        if (cue.start, cue.end, cue.speaker) == (last.start, last.end, last.speaker):  # its second line
            last.speech += cue.speech
        else:
            joined.append(cue)
    # YouTube keeps each line up while the next is said, so that nearly every cue ends within the next.
    staggered = sum(a.start < b.start < a.end <= b.end for a, b in pairwise(joined))
    lines_linger = staggered > 1 and 2 * staggered >= len(joined) - 1
    longest = None  # of the cues so far, the one that ends last
    for cue in joined:
        if longest and cue.start < longest.end:
            is_inside, same_voice = cue.end < longest.end, cue.speaker == longest.speaker
            goes_on = same_voice and (lines_linger or (cue.speaker is not None and not is_inside))
            is_loose = longest.end - cue.start <= LOOSE_TIMING_SECONDS and not is_inside
            if cue.start > longest.start and (goes_on or is_loose):
                longest.end = cue.start
            else:
                longest.overlaps = cue.overlaps = True
        if longest is None or cue.end >= longest.end:
            longest = cue
    return joined


def numbered_turns(phrases: Sequence[Phrase]) -> list[Word]:
    """The words in the order of their middles. A new speaker, or overlapping speech, starts a turn."""
    words, turn, latest = [], -1, None
    for number, phrase in enumerate(phrases):
        flags = (OVERLAPPING_SPEECH,) if phrase.overlaps else ()
        for word in phrase.words:
            voice = word.speaker, number if phrase.overlaps else None
            if voice != latest:
                turn, latest = turn + 1, voice
            words.append(replace(word, turn=turn, flags=(*word.flags, *flags)))
    return sorted(words, key=lambda word: word.start + word.end)


def _phrases(cues: list[_Said]) -> Iterator[Phrase]:
    before: list[str] = []  # the last word, whose script bears on the space after it
    for cue in cues:
        texts, speakers = [], []
        for speaker, text in cue.speech:
            texts += (added := split_words(" ".join([*before, text]))[len(before) :])
            speakers += [speaker] * len(added)
            before = texts[-1:]
        edges = [(0, cue.start), *_known_starts(texts, cue), (len(texts), cue.end)]
        words = [
            replace(word, speaker=speakers[place])
            for (first, start), (last, end) in pairwise(edges)
            for place, word in enumerate(spread_words(texts[first:last], start, end), first)
        ]
        yield Phrase(words, cue.overlaps)


def _known_starts(texts: list[str], cue: _Said) -> Iterator[tuple[int, float]]:
    """The place and the start of each word that the file times."""
    place, reached = 0, cue.start
    for text, start in cue.word_starts:
        ahead = texts[place + 1 : place + 1 + _WORDS_AHEAD]
        if text in ahead and reached < start < cue.end:
            place, reached = place + 1 + ahead.index(text), start
            yield place, start


def merged_spans(cues: Iterable[Span]) -> list[Span]:
    """Joins the cues that overlap. They come in the order of their starts."""
    spans: list[Span] = []
    for cue in cues:
        start, end = round(cue.start, 3), round(cue.end, 3)
        if spans and start < spans[-1].end:
            start, end = spans[-1].start, max(end, spans.pop().end)
        spans.append(Span(start, end))
    return spans


def spread_words(texts: list[str], start: float, end: float) -> list[Word]:
    """Words whose own times are not known share a stretch by their lengths."""
    edges = list(accumulate((len(unicodedata.normalize("NFC", text)) + 1 for text in texts), initial=0))
    times = [round(start + (end - start) * edge / edges[-1], 3) for edge in edges]
    return [Word(*span, text) for span, text in zip(pairwise(times), texts, strict=True)]
