"""Reading timed words in the form of openai-whisper or WhisperX, from a file or from a user's program."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from toxcurate.curate.segmenting import SENTENCE_ENDS
from toxcurate.curate.transcripts.subtitles import MAX_LINE_CHARACTERS, MAX_SUBTITLE_BYTES
from toxcurate.curate.transcripts.subtitles.storing import FROM_WHISPER, FROM_WHISPERX, subtitle_text
from toxcurate.curate.transcripts.subtitles.words import (
    LOOSE_TIMING_SECONDS,
    Phrase,
    merged_spans,
    numbered_turns,
    spread_words,
)
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import language_code
from toxcurate.schemas.records import Span, Transcript, TranscriptOrigin, Word
from toxcurate.tables import UnknownEncoding, cell_text, read_text
from toxcurate.text.spacing import is_unspaced, split_words

_OVERRUN_SECONDS = 30  # Whisper pads its last window, and may write into the padding
_LOW_CONFIDENCE = 0.25
_PAUSE_SECONDS = 0.3  # a longer one ends a phrase

_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Text = Annotated[str, Field(max_length=MAX_LINE_CHARACTERS)]


class _GivenTimes(BaseModel):
    # WhisperX leaves out the times of what it cannot align, such as numerals.
    start: _Seconds | None = None
    end: _Seconds | None = None
    speaker: _Text | int | None = None

    @property
    def is_timed(self) -> bool:
        return self.start is not None and self.end is not None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise ValueError("it ends before it starts")
        return self


class _GivenWord(_GivenTimes):
    text: _Text = Field(validation_alias=AliasChoices("word", "text"))
    confidence: float | None = Field(
        default=None, ge=0, le=1.001, validation_alias=AliasChoices("probability", "score", "confidence")
    )


class _Segment(_GivenTimes):
    text: _Text = ""
    words: list[_GivenWord] | None = None


class _Result(BaseModel):
    segments: list[_Segment]
    language: str | None = None


def transcript_kind(path: Path) -> str | None:
    """Whether a JSON file times "words" or "segments", or is "damaged". None if it is no transcript."""
    try:
        text = read_text(path, MAX_SUBTITLE_BYTES)
    except UnknownEncoding:
        return "damaged" if b'"segments"' in path.read_bytes() else None
    except CurateError:
        return None
    try:
        content = _parse(text)
    except (ValueError, RecursionError):
        return "damaged" if '"segments"' in text and '"text"' in text else None
    match content:
        case {"segments": [{"text": _, "start": _} | {"words": _}, *_] as segments}:
            return "words" if any(isinstance(s, dict) and s.get("words") for s in segments) else "segments"
        case {"segments": [], "language": _}:
            return "segments"
    return None


def read_timed_words(path: Path, duration: float) -> Transcript:
    try:
        content = _parse(subtitle_text(path))
        found = timed_words(content, duration)
    except (ValueError, RecursionError) as error:
        raise CurateError(
            f"The JSON transcript cannot be used: {error}. Mend the file beside the media and scrape it "
            "again, or transcribe without subtitles."
        ) from error
    return replace(found, recogniser=FROM_WHISPERX if "word_segments" in content else FROM_WHISPER)


def timed_words(content: object, duration: float) -> Transcript:
    """Raises ValueError, naming the place, unless `content` is a valid transcript of media this long."""
    try:
        result = _Result.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'])) or 'the whole'}: {first['msg']}") from None
    by_segment = [words for segment in result.segments if (words := _words(segment))]
    starts = [word.start for words in by_segment for word in words]
    if starts and (min(starts) >= duration or max(starts) > duration + _OVERRUN_SECONDS):
        raise ValueError(
            f"it has words at {max(starts):g} s, and the media lasts {duration:g} s; times are in seconds"
        )
    in_order = _in_order(sorted(by_segment, key=lambda words: words[0].start), duration)
    words, origin = _with_turns([word for said in in_order for word in said]), _origin(result.segments)
    if origin == "subtitles":
        cues = [Span(said[0].start, said[-1].end) for said in in_order]
        speech = merged_spans(sorted(cues, key=lambda cue: cue.start))
    else:
        speech = _stretches(words)
    language = None
    with suppress(ValueError):  # Whisper also takes, and then writes, a language's whole name
        language = language_code(result.language or "")
    return Transcript("", language, duration, words, speech, origin=origin)


def _origin(segments: Sequence[_Segment]) -> TranscriptOrigin:
    """An untimed word gets all the time that its neighbours leave. Only a border between two is a guess."""
    if not any(segment.words for segment in segments):
        return "subtitles"
    neighbours = (pair for segment in segments for pair in pairwise(_pieces(segment)))
    return "speech" if all(one.is_timed or other.is_timed for one, other in neighbours) else "mixed"


def _in_order(segments: Sequence[Sequence[Word]], duration: float) -> list[list[Word]]:
    """The segments' words within the media, none starting before the same speaker's last one has ended."""
    reached: dict[str | None, float] = defaultdict(float)
    kept: list[list[Word]] = []
    for words in segments:
        kept.append([])
        for word in words:
            if word.start < duration:
                start = max(word.start, reached[word.speaker])
                end = reached[word.speaker] = max(start, min(word.end, duration))
                unsure = word.confidence is not None and word.confidence < _LOW_CONFIDENCE
                kept[-1].append(
                    replace(word, start=start, end=end, flags=("low_confidence",) if unsure else ())
                )
    return [words for words in kept if words]


def _with_turns(words: list[Word]) -> list[Word]:
    """Phrases take the place of cues, so that speakers, and two who talk at once, count as in subtitles."""
    phrases = _phrases(words)
    longest = None  # of the phrases so far, the one that ends last
    for phrase in phrases:
        if longest and phrase.words[0].start < (end := longest.words[-1].end):
            if end - phrase.words[0].start <= LOOSE_TIMING_SECONDS and end < phrase.words[-1].end:
                phrase.words = [
                    replace(w, start=max(w.start, end), end=max(w.end, end)) for w in phrase.words
                ]
            else:
                longest.overlaps = phrase.overlaps = True
        if longest is None or phrase.words[-1].end >= longest.words[-1].end:
            longest = phrase
    return numbered_turns(phrases)


def _phrases(words: list[Word]) -> list[Phrase]:
    """Each speaker's words, divided at the ends of sentences, at pauses and at other people's words."""
    phrases: list[Phrase] = []
    latest: dict[str | None, Phrase] = {}
    for before, word in zip([*words[:1], *words], words, strict=False):
        phrase = latest.get(word.speaker)
        if not (phrase and _goes_on(phrase.words[-1], before, word)):
            phrase = latest[word.speaker] = Phrase([])
            phrases.append(phrase)
        phrase.words.append(word)
    return sorted(phrases, key=lambda phrase: phrase.words[0].start)


def _goes_on(last: Word, before: Word, word: Word) -> bool:
    """`last` is the same speaker's word before `word`, and `before` is anyone's."""
    is_answered = before.speaker != word.speaker and last.end <= before.start and before.end <= word.start
    return not (is_answered or last.text.endswith(SENTENCE_ENDS) or word.start - last.end > _PAUSE_SECONDS)


def _parse(text: str) -> Any:
    return json.loads(text, parse_constant=lambda _: None)  # Python writes NaN for what is missing


def _pieces(segment: _Segment) -> list[_GivenWord]:
    given = [word for word in segment.words or () if word.text.strip()]
    return given or [_GivenWord.model_validate({"word": text}) for text in split_words(segment.text)]


def _words(segment: _Segment) -> list[Word]:
    words: list[Word] = []
    position = 0
    for word in _with_times(_pieces(segment), segment):
        # The segment's text shows the spaces. WhisperX times each letter of a Latin word within Japanese.
        text = " ".join(word.text.split())
        place = segment.text.find(text, position)
        touches = place == position and bool(words)
        spaced = place > position and segment.text[place - 1].isspace() and bool(words)
        position = place + len(text) if place >= 0 else position
        unspaced = bool(words) and is_unspaced(words[-1].text[-1] + text[0])
        if touches and not (unspaced and any(map(str.isalnum, text))):
            last = words[-1]
            confidence = min((w.confidence for w in (last, word) if w.confidence is not None), default=None)
            words[-1] = replace(
                last, end=max(last.end, word.end), text=last.text + text, confidence=confidence
            )
        else:
            words.append(replace(word, text=f" {text}" if spaced and unspaced else text))
    return words


def _with_times(pieces: Sequence[_GivenWord], segment: _Segment) -> Iterator[Word]:
    """Words without times share what their neighbours, or the segment's edges, leave.

    WhisperX names speakers by time, so such a word has none of its own, and takes its neighbour's.
    """
    runs = [list(run) for _, run in groupby(pieces, lambda word: word.is_timed)]
    for index, run in enumerate(runs):
        if run[0].is_timed:
            for word in run:
                confidence = None if word.confidence is None else min(round(word.confidence, 3), 1)
                times = round(word.start or 0, 3), round(word.end or 0, 3)
                yield Word(*times, word.text, confidence, speaker=_speaker(word, segment))
            continue
        before = runs[index - 1][-1] if index else None
        after = runs[index + 1][0] if index + 1 < len(runs) else None
        start, end = before.end if before else segment.start, after.start if after else segment.end
        known = [time for time in (start, end) if time is not None]
        if not known:
            raise ValueError(f"{run[0].text.strip()[:40]!r} has no start and end")
        spread = spread_words([word.text for word in run], min(known), known[-1])
        for given, timed in zip(run, spread, strict=True):
            yield replace(timed, speaker=_speaker(given, before, after, segment))


def _speaker(*nearest_first: _GivenTimes | None) -> str | None:
    names = (cell_text(each.speaker) for each in nearest_first if each)
    return next(filter(None, names), None)


def _stretches(words: Sequence[Word]) -> list[Span]:
    spans: list[Span] = []
    for word in sorted(words, key=lambda word: word.start):
        if spans and spans[-1].end >= word.start:
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, word.end))
        else:
            spans.append(Span(word.start, word.end))
    return spans
