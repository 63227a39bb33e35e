"""What a source's words can come from: Whisper, the subtitles beside it, or a user's own program.

The transcribe stage knows only `Recogniser`. It decides which sources are due, and stores the results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from toxcurate.curate.transcripts.fit import misfit, spoken_languages
from toxcurate.curate.transcripts.subtitles import read_subtitles
from toxcurate.curate.transcripts.subtitles.storing import FROM_CUES, stored_language
from toxcurate.curate.transcripts.timed_words import read_timed_words, timed_words
from toxcurate.errors import CurateError
from toxcurate.files import digest, file_hash
from toxcurate.schemas.records import Failure, Recording, Source, Transcript, Word
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace

if TYPE_CHECKING:
    from toxcurate.curate.cluster.jobs import Cluster
    from toxcurate.curate.speech.transcriber import Transcriber

Advance = Callable[[float], None]  # is told the seconds of sound that are newly done


class Recogniser(ABC):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @abstractmethod
    def method(self, source: Source) -> str:
        """A digest of all that decides the source's words. While it is the same, they are not made again."""

    @abstractmethod
    def transcribe(self, sources: Sequence[Source], advance: Advance) -> Iterator[Transcript | Failure]:
        """One result for each source, in any order, with the source's id as its key."""

    def check_language(self, language: str) -> None:  # noqa: B027
        """Raises CurateError if it is known not to transcribe this language."""

    def _recording(self, source: Source) -> Recording:
        return Recording(source.id, self._workspace.path(source.media or ""), self._language(source))

    def _language(self, source: Source) -> str | None:
        return source.chosen_language or self._workspace.recipe.language


class Whisper(Recogniser):
    """The speech engine, on this machine or on a cluster. It loads the model only when a source needs it."""

    def __init__(self, workspace: Workspace, model: str, cluster: "Cluster | None" = None) -> None:
        super().__init__(workspace)
        self._model, self._cluster = model, cluster
        recipe = workspace.recipe
        self._options: dict[str, Any] = {
            "runtime": recipe.transcription.runtime,
            "prompt": recipe.transcription.prompt,
            "lexicon": load_lexicon(recipe.lexicon, workspace.root),
        }

    def method(self, source: Source) -> str:
        return digest(self._settings_key, self._language(source))

    def transcribe(self, sources: Sequence[Source], advance: Advance) -> Iterator[Transcript | Failure]:
        recordings = map(self._recording, sources)
        if self._cluster:
            results = self._cluster.transcribe(recordings, advance, self._model, **self._options)
        else:
            results = self._transcriber.transcribe(recordings, advance)
        folder = Path(self._model).expanduser()
        name = folder.resolve().name if folder.is_dir() else self._model  # Exports must not show its path.
        for result in results:
            yield result if isinstance(result, Failure) else replace(result, recogniser=name)

    def check_language(self, language: str) -> None:
        from toxcurate.curate.speech.checkpoint import find_checkpoint
        from toxcurate.curate.speech.vocabulary import Vocabulary

        Vocabulary(find_checkpoint(self._model)).language_code(language)

    @cached_property
    def _settings_key(self) -> str:
        from toxcurate.curate.speech.transcriber import settings_key

        return settings_key(self._model, self._options["prompt"], self._options["lexicon"])

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from toxcurate.curate.speech.transcriber import Transcriber

        return Transcriber(self._model, **self._options)


class Subtitles(Recogniser):
    """The file that was stored with a source: SRT, VTT, or the JSON of Whisper or WhisperX."""

    def method(self, source: Source) -> str:
        path = self._path(source)
        return digest("subtitles that fit", path.is_file() and file_hash(path), self._language(source))

    def objection(self, source: Source) -> str | None:
        """Why the subtitles do not fit the source, whose language may have changed since they were stored."""
        path, spoken = self._path(source), spoken_languages(source, self._workspace.recipe.language)
        return misfit(path, stored_language(path), spoken, source.duration or 0)

    def transcribe(self, sources: Sequence[Source], advance: Advance) -> Iterator[Transcript | Failure]:
        for source in sources:
            try:
                yield self._read(source)
            except CurateError as error:
                yield Failure(source.id, "bad-subtitles", str(error))

    def _read(self, source: Source) -> Transcript:
        path, duration = self._path(source), source.duration or 0
        if path.suffix == ".json":
            found = read_timed_words(path, duration)
        else:
            words, cues = read_subtitles(path, duration)
            found = Transcript(source.id, None, duration, words, cues, [], "subtitles", FROM_CUES)
        language = self._language(source) or found.language or stored_language(path)
        return replace(found, key=source.id, language=language)

    def _path(self, source: Source) -> Path:
        return self._workspace.path(source.subtitles or "")


class OwnTranscriber(Protocol):
    """What a user gives as `transcriber`."""

    @property
    def name(self) -> str:
        """Stored with each source. Under another name, the sources are transcribed again."""

    def transcribe(
        self, path: Path, language: str | None
    ) -> Iterable[Word | Mapping[str, Any]] | Mapping[str, Any]:
        """The words of a media file, or a result of Whisper's or WhisperX's. None: detect the language."""


class OwnRecogniser(Recogniser):
    """A user's program. Whatever it raises or wrongly returns fails one source, and the rest go on."""

    def __init__(self, workspace: Workspace, transcriber: OwnTranscriber) -> None:
        name, transcribe = getattr(transcriber, "name", None), getattr(transcriber, "transcribe", None)
        if not (isinstance(name, str) and name.strip() and callable(transcribe)):
            raise CurateError(
                "A transcriber needs a `name`, and a method `transcribe(path, language)` that returns its "
                "words. For a Whisper checkpoint, give `model` instead."
            )
        super().__init__(workspace)
        self._name, self._transcribe = name, transcribe

    def method(self, source: Source) -> str:
        return digest(digest("recogniser", self._name), self._language(source))

    def transcribe(self, sources: Sequence[Source], advance: Advance) -> Iterator[Transcript | Failure]:
        for source in sources:
            yield self._ask(self._recording(source), source.duration or 0)
            advance(source.duration or 0)

    def _ask(self, recording: Recording, duration: float) -> Transcript | Failure:
        try:
            result = self._transcribe(recording.path, recording.language)
            if isinstance(result, Iterable) and not isinstance(result, Mapping | str):
                result = {"segments": [{"words": [asdict(w) if isinstance(w, Word) else w for w in result]}]}
        except Exception as error:
            detail = f"{self._name} raised {error!r}. Mend it, and transcribe again."
            return Failure(recording.key, "transcriber-failed", detail)
        try:
            found = timed_words(result, duration)
        except ValueError as error:
            detail = (
                f"What {self._name} returned cannot be used: {error}. Return words that each have start, "
                "end and text."
            )
            return Failure(recording.key, "transcriber-failed", detail)
        language = recording.language or found.language
        return replace(found, key=recording.key, language=language, recogniser=self._name)
