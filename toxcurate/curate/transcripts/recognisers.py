"""A speech recogniser of the user's own, in place of Whisper."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from toxcurate.curate.transcripts.timed_words import TimedWords, timed_words
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Word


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
