"""Words from another recogniser: one of the user's own, or the JSON of openai-whisper or WhisperX."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Protocol, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from toxcurate.curate.transcripts.subtitles import MAX_LINE_CHARACTERS, MAX_SUBTITLE_BYTES, spread_words
from toxcurate.curate.transcripts.subtitles.storing import FROM_WHISPER, FROM_WHISPERX, subtitle_text
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import language_code
from toxcurate.schemas.records import Span, Word
from toxcurate.tables import UnknownEncoding, cell_text, read_text
from toxcurate.text.spacing import is_unspaced, split_words

_OVERRUN_SECONDS = 30  # Whisper pads its last window, and may write into the padding
_LOW_CONFIDENCE = 0.25

_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Text = Annotated[str, Field(max_length=MAX_LINE_CHARACTERS)]


class _Timed(BaseModel):
    # WhisperX leaves out the times of what it cannot align, such as numerals.
    start: _Seconds | None = None
    end: _Seconds | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise ValueError("it ends before it starts")
        return self


class _Word(_Timed):
    text: _Text = Field(validation_alias=AliasChoices("word", "text"))
    confidence: float | None = Field(
        default=None, ge=0, le=1.001, validation_alias=AliasChoices("probability", "score", "confidence")
    )


class _Segment(_Timed):
    text: _Text = ""
    words: list[_Word] | None = None
    speaker: _Text | int | None = None


class _Result(BaseModel):
    segments: list[_Segment]
    language: str | None = None


@dataclass(frozen=True)
class TimedWords:
    words: list[Word]
    speech: list[Span]
    language: str | None
    by_word: bool  # false where only the segments have times, as cues do


def transcript_kind(path: Path) -> str | None:
    """What it times, "words" or "segments"; or "damaged"; or None for JSON that is no transcript."""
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


def read_timed_words(path: Path, duration: float) -> tuple[TimedWords, str]:
    """With the name of the program whose format it is."""
    try:
        content = _parse(subtitle_text(path))
        found = timed_words(content, duration)
    except (ValueError, RecursionError) as error:
        raise CurateError(
            f"The JSON transcript cannot be used: {error}. Mend the file beside the media and scrape it "
            "again, or transcribe without subtitles."
        ) from error
    return found, FROM_WHISPERX if "word_segments" in content else FROM_WHISPER


class Recogniser(Protocol):
    @property
    def name(self) -> str:
        """Stored with each source. Under another name, the sources are transcribed again."""

    def transcribe(
        self, path: Path, language: str | None
    ) -> Iterable[Word | Mapping[str, Any]] | Mapping[str, Any]:
        """The words of a media file, or a result of Whisper's or WhisperX's. None: detect the language."""


def check_recogniser(recogniser: object) -> None:
    name = getattr(recogniser, "name", None)
    if not (isinstance(name, str) and name.strip() and callable(getattr(recogniser, "transcribe", None))):
        raise CurateError(
            "A transcriber needs a `name`, and a method `transcribe(path, language)` that returns its words. "
            "For a Whisper checkpoint, give `model` instead."
        )


def recognise(recogniser: Recogniser, path: Path, language: str | None, duration: float) -> TimedWords:
    try:
        result: Any = recogniser.transcribe(path, language)
        if isinstance(result, Iterable) and not isinstance(result, Mapping | str):
            result = {"segments": [{"words": [asdict(w) if isinstance(w, Word) else w for w in result]}]}
    except Exception as error:  # whatever the user's code raises is about this source alone
        raise CurateError(f"{recogniser.name} raised {error!r}. Mend it, and transcribe again.") from error
    try:
        return timed_words(result, duration)
    except ValueError as error:
        raise CurateError(
            f"What {recogniser.name} returned cannot be used: {error}. Return words that each have start, "
            "end and text."
        ) from error


def timed_words(content: object, duration: float) -> TimedWords:
    """Raises ValueError, naming the place, unless `content` is a sound transcript of media this long."""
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
    kept: list[Word] = []
    speech, turn = [], 0
    for words in sorted(by_segment, key=lambda words: words[0].start):
        first_new = len(kept)
        turn += bool(kept) and kept[-1].speaker != words[0].speaker
        for word in words:
            start = max(word.start, kept[-1].end if kept else 0)  # words stay in order
            if word.start < duration:
                unsure = word.confidence is not None and word.confidence < _LOW_CONFIDENCE
                end, flags = max(start, min(word.end, duration)), ("low_confidence",) * unsure
                kept.append(replace(word, start=start, end=end, flags=flags, turn=turn))
        if len(kept) > first_new:
            speech.append(Span(kept[first_new].start, kept[-1].end))
    by_word = any(segment.words for segment in result.segments)
    language = None
    with suppress(ValueError):  # Whisper also takes, and then writes, a language's whole name
        language = language_code(result.language or "")
    return TimedWords(kept, _stretches(kept) if by_word else speech, language, by_word)


def _parse(text: str) -> Any:
    return json.loads(text, parse_constant=lambda _: None)  # Python writes NaN for what is missing


def _words(segment: _Segment) -> list[Word]:
    given = [word for word in segment.words or () if word.text.strip()]
    pieces = given or [_Word.model_validate({"word": text}) for text in split_words(segment.text)]
    words: list[Word] = []
    position = 0
    for word in _with_times(pieces, segment):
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
            words[-1] = Word(last.start, max(last.end, word.end), last.text + text, confidence)
        else:
            words.append(replace(word, text=" " * (spaced and unspaced) + text))
    speaker = cell_text(segment.speaker)
    return [replace(word, speaker=speaker) for word in words] if speaker else words


def _with_times(pieces: Sequence[_Word], segment: _Segment) -> Iterator[Word]:
    """Words without times share what their neighbours, or the segment's edges, leave."""
    runs = [list(run) for _, run in groupby(pieces, lambda word: word.start is None or word.end is None)]
    for index, run in enumerate(runs):
        if run[0].start is not None and run[0].end is not None:
            for word in run:
                confidence = None if word.confidence is None else min(round(word.confidence, 3), 1)
                yield Word(round(word.start or 0, 3), round(word.end or 0, 3), word.text, confidence)
            continue
        start = runs[index - 1][-1].end if index else segment.start
        end = runs[index + 1][0].start if index + 1 < len(runs) else segment.end
        known = [time for time in (start, end) if time is not None]
        if not known:
            raise ValueError(f"{run[0].text.strip()[:40]!r} has no start and end")
        yield from spread_words([word.text for word in run], min(known), known[-1])


def _stretches(words: Sequence[Word]) -> list[Span]:
    spans: list[Span] = []
    for word in words:
        start = spans.pop().start if spans and spans[-1].end >= word.start else word.start
        spans.append(Span(start, word.end))
    return spans
