"""The transcribe stage: storing each source's words, from its speech, its subtitles or a recogniser."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toxcurate.curate.cluster import RayChoice, open_cluster
from toxcurate.curate.transcripts.fit import misfit, spoken_languages
from toxcurate.curate.transcripts.overrides import choose_language, last_overrides, remember_overrides
from toxcurate.curate.transcripts.subtitles import read_subtitles
from toxcurate.curate.transcripts.subtitles.storing import (
    FROM_CUES,
    awaits_decoding,
    has_words_of_subtitles,
    store_subtitles,
    stored_language,
)
from toxcurate.curate.transcripts.timed_words import (
    Recogniser,
    TimedWords,
    check_recogniser,
    read_timed_words,
    recognise,
)
from toxcurate.errors import CurateError
from toxcurate.files import digest, file_hash
from toxcurate.progress import say, track
from toxcurate.schemas.records import Outcome, Source
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, replace_transcript, update_source
from toxcurate.workspace.queries.stage_runs import (
    TRANSCRIBE,
    progress_of,
    record_run,
    restamp_transcript,
    transcript_key,
    transcription_settings,
)

if TYPE_CHECKING:
    from toxcurate.curate.cluster.jobs import Cluster
    from toxcurate.curate.speech.transcriber import Transcriber


class _Misfit(Exception):
    """A source's subtitles are of another length or language, so its words must come from its speech."""


def recipe_model(workspace: Workspace) -> str:
    """A folder named in curate.toml is relative to the workspace, wherever the command is run."""
    beside = workspace.path(workspace.recipe.transcription.model)
    return str(beside) if beside.is_dir() else workspace.recipe.transcription.model


class TranscriptionStage:
    """Keeps the model loaded from one `run` to the next."""

    def __init__(
        self,
        workspace: Workspace,
        model: str | None = None,
        subtitles: bool | None = None,
        recogniser: Recogniser | None = None,
    ) -> None:
        if recogniser is not None:
            check_recogniser(recogniser)
            if model is not None:
                raise CurateError("Give a model or a transcriber, not both.")
        self._recogniser = recogniser
        recipe = workspace.recipe
        self._workspace = workspace
        self._settings = transcription_settings(recipe)
        self._overrides = model, subtitles
        self._overridden = any(choice is not None for choice in (model, subtitles, recogniser))
        self._subtitles = recipe.transcription.subtitles if subtitles is None else subtitles
        self._model = model or recipe_model(workspace)
        self._options: dict[str, Any] = {  # the transcriber's, here or on a cluster
            "runtime": recipe.transcription.runtime,
            "prompt": recipe.transcription.prompt,
            "lexicon": load_lexicon(recipe.lexicon, workspace.root),
        }

    def open_cluster(self, ray: RayChoice) -> AbstractContextManager["Cluster | None"]:
        if ray and self._recogniser is not None:
            raise CurateError("A transcriber of your own runs in this process. Leave out `ray`.")
        return open_cluster(ray, gpus=self._workspace.recipe.transcription.runtime != "openvino")

    def remember_overrides(self) -> None:
        """For `status`, should this command not get to the end."""
        if self._overridden:
            remember_overrides(self._workspace, *self._overrides)

    def run(
        self, sources: Iterable[str] | None = None, ray: RayChoice = False, language: str | None = None
    ) -> Iterator[Outcome]:
        """Yields each outcome as its source is stored."""
        workspace = self._workspace
        with workspace.exclusive(TRANSCRIBE), self.open_cluster(ray) as cluster:
            if language is not None:
                sources = choose_language(workspace, sources, language)
                if not self._overridden and (last := last_overrides(workspace))[:1] == ["--model"]:
                    self._model = last[1]  # only the language was asked to change
            self.remember_overrides()
            for_model, misfits = [], {}
            for source_id, progress in progress_of(workspace, sources).items():
                if not (progress.needs_words and (source := get_source(workspace, source_id))):
                    continue
                settings, transcript = transcript_key(workspace, source.id)
                stands = settings == self._settings and not self._overridden
                if self._subtitles and source.subtitles:
                    try:
                        yield self._from_subtitles(source, workspace.path(source.subtitles))
                        continue
                    except _Misfit as objection:
                        misfits[source.id] = f"Its subtitles are not used: {objection}."
                        stands = stands and not has_words_of_subtitles(source)
                if stands or transcript == self._speech_method(source):
                    yield self._skip(source)
                else:
                    for_model.append(source)
            for outcome in self._from_model(for_model, cluster, announce=not language):
                if outcome.status == "done" and outcome.subject in misfits:
                    outcome = replace(outcome, reason="unfit-subtitles", detail=misfits[outcome.subject])
                yield outcome

    def _from_model(
        self, sources: list[Source], cluster: "Cluster | None", *, announce: bool
    ) -> Iterator[Outcome]:
        if not sources:
            return
        if announce and not self._overridden and (last := last_overrides(self._workspace)):
            say(f"Using {self._model}, from curate.toml. An earlier command had {' '.join(last)}.")
            remember_overrides(self._workspace, None, None)
        with track("Transcribing", sum(source.duration or 0 for source in sources)) as advance:
            if self._recogniser is None:
                yield from self._from_speech(sources, advance, cluster)
            else:
                for source in sources:
                    yield self._from_recogniser(source, self._recogniser)
                    advance(source.duration or 0)

    def _language(self, source: Source) -> str | None:
        return source.chosen_language or self._workspace.recipe.language

    def _speech_method(self, source: Source) -> str:
        return digest(self._model_key, self._language(source))

    def _subtitle_method(self, source: Source, path: Path) -> str:
        return digest("subtitles that fit", path.is_file() and file_hash(path), self._language(source))

    @cached_property
    def _model_key(self) -> str:
        if self._recogniser is not None:
            return digest("recogniser", self._recogniser.name)
        from toxcurate.curate.speech.transcriber import settings_key

        return settings_key(self._model, self._options["prompt"], self._options["lexicon"])

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from toxcurate.curate.speech.transcriber import Transcriber

        return Transcriber(self._model, **self._options)

    def _from_subtitles(self, source: Source, path: Path) -> Outcome:
        """Their fit is checked again, since the language may have changed since they were stored."""
        workspace, duration, language = self._workspace, source.duration or 0, stored_language(path)
        if transcript_key(workspace, source.id)[1] == self._subtitle_method(source, path):
            return self._skip(source)
        try:
            if awaits_decoding(source):
                path = store_subtitles(workspace, source, path, path.parent, language)
            spoken = spoken_languages(source, workspace.recipe.language)
            if objection := misfit(path, language, spoken, duration):
                raise _Misfit(objection)
            if path.suffix == ".json":
                found, name = read_timed_words(path, duration)
            else:
                found, name = TimedWords(*read_subtitles(path, duration), None, by_word=False), FROM_CUES
        except CurateError as error:
            return self._fail(source, "bad-subtitles", str(error))
        found = replace(found, language=self._language(source) or found.language or language)
        return self._store(source, found, name, self._subtitle_method(source, path))

    def _from_recogniser(self, source: Source, recogniser: Recogniser) -> Outcome:
        path = self._workspace.path(source.media or "")
        try:
            found = recognise(recogniser, path, self._language(source), source.duration or 0)
        except CurateError as error:
            return self._fail(source, "transcriber-failed", str(error))
        found = replace(found, language=self._language(source) or found.language)
        return self._store(source, found, recogniser.name, self._speech_method(source))

    def _from_speech(
        self, sources: list[Source], advance: Callable[[float], None], cluster: "Cluster | None"
    ) -> Iterator[Outcome]:
        from toxcurate.curate.speech.transcriber import Failure, Recording

        workspace = self._workspace
        by_id = {source.id: source for source in sources}
        recordings = (Recording(s.id, workspace.path(s.media or ""), self._language(s)) for s in sources)
        if cluster:
            results = cluster.transcribe(recordings, advance, self._model, **self._options)
        else:
            results = self._transcriber.transcribe(recordings, advance)
        folder = Path(self._model).expanduser()
        name = folder.resolve().name if folder.is_dir() else self._model  # exports name it, so not its path
        for result in results:
            source = by_id[result.key]
            if isinstance(result, Failure):
                yield self._fail(source, result.reason, result.detail)
            else:
                spans = [*result.speech, *result.doubts]
                found = TimedWords(result.words, spans, result.language, by_word=True)
                yield self._store(source, found, name, self._speech_method(source))

    def _store(self, source: Source, found: TimedWords, recogniser: str, method: str) -> Outcome:
        workspace, words, spans = self._workspace, found.words, found.speech
        counts = {"words": len(words), "doubts": sum(span.reason != "speech" for span in spans)}
        with workspace.transaction():
            if (stored := get_source(workspace, source.id)) is None:
                return Outcome(source.id, "skipped", "forgotten")
            replace_transcript(workspace, source.id, words, spans, "speech" if found.by_word else "subtitles")
            language = found.language or stored.language
            update_source(workspace, source.id, language=language, recogniser=recogniser)
            key = f"{self._settings}:{method}"
            return record_run(workspace, TRANSCRIBE, key, Outcome(source.id, "done", counts=counts))

    def _skip(self, source: Source) -> Outcome:
        if transcript_key(self._workspace, source.id)[0] != self._settings:
            restamp_transcript(self._workspace, source.id, self._settings)
        return Outcome(source.id, "skipped")

    def _fail(self, source: Source, reason: str, detail: str) -> Outcome:
        outcome = Outcome(source.id, "failed", reason, detail)
        return record_run(self._workspace, TRANSCRIBE, "", outcome)
