"""The transcribe stage: choosing each source's recogniser, and storing the words that it gives."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from toxcurate.curate.cluster import RayChoice, open_cluster
from toxcurate.curate.comparing import compare_source, describe_repeats
from toxcurate.curate.transcripts.overrides import (
    Overrides,
    choose_language,
    chosen_code,
    last_overrides,
    remember_overrides,
)
from toxcurate.curate.transcripts.recognisers import (
    Advance,
    OwnRecogniser,
    OwnTranscriber,
    Recogniser,
    Subtitles,
    Whisper,
)
from toxcurate.curate.transcripts.subtitles.storing import has_words_of_subtitles, with_decoded_subtitles
from toxcurate.errors import CurateError
from toxcurate.progress import say, track
from toxcurate.schemas.records import Failure, Outcome, Source, Transcript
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
        transcriber: OwnTranscriber | None = None,
    ) -> None:
        self._workspace = workspace
        self._settings = transcription_settings(workspace.recipe)
        self._overrides = Overrides(model, subtitles)
        self._overridden = self._overrides != Overrides() or transcriber is not None
        self._model = model or recipe_model(workspace)
        reads_subtitles = workspace.recipe.transcription.subtitles if subtitles is None else subtitles
        self._subtitles = Subtitles(workspace) if reads_subtitles else None
        self._recogniser: Recogniser
        if transcriber is None:
            self._recogniser = Whisper(workspace, self._model)
        elif model is None:
            self._recogniser = OwnRecogniser(workspace, transcriber)
        else:
            raise CurateError("Give a model or a transcriber, not both.")

    def open_cluster(self, ray: RayChoice) -> AbstractContextManager["Cluster | None"]:
        if ray and not isinstance(self._recogniser, Whisper):
            raise CurateError("A transcriber of your own runs in this process. Leave out `ray`.")
        return open_cluster(ray, gpus=self._workspace.recipe.transcription.runtime != "openvino")

    def remember_overrides(self) -> None:
        """Stores them before the work, so that `status` can say how to go on if this command is stopped."""
        if self._overridden:
            remember_overrides(self._workspace, self._overrides)

    def run(
        self, sources: Iterable[str] | None = None, ray: RayChoice = False, language: str | None = None
    ) -> Iterator[Outcome]:
        """Yields each outcome as its source is stored."""
        workspace = self._workspace
        with workspace.exclusive(TRANSCRIBE), self.open_cluster(ray) as cluster:
            earlier = Overrides() if self._overridden else last_overrides(workspace)
            # A command that changes only the language goes on with the model that was last given.
            model = earlier.model if language and earlier.model else self._model
            recogniser = self._recogniser
            if cluster or model != self._model:
                recogniser = Whisper(workspace, model, cluster)
            if language is not None:
                if (code := chosen_code(sources, language)) and not self._subtitles:
                    recogniser.check_language(code)
                sources = choose_language(workspace, sources, language)
            self.remember_overrides()
            yield from self._transcribe_due(sources, recogniser, Overrides() if language else earlier)

    def _transcribe_due(
        self, names: Iterable[str] | None, recogniser: Recogniser, lapsing: Overrides
    ) -> Iterator[Outcome]:
        """Subtitles come first, where they are asked for and fit. `recogniser` gets the other sources."""
        workspace, subtitles = self._workspace, self._subtitles
        due, objections = [], {}
        for source_id, progress in progress_of(workspace, names).items():
            if not (progress.needs_words and (source := get_source(workspace, source_id))):
                continue
            settings, method = transcript_key(workspace, source.id)
            # What an earlier command made with other options stands, unless this one has options too.
            stands = settings == self._settings and not self._overridden
            if subtitles and source.subtitles:
                if method == subtitles.method(source):
                    yield self._skip(source, settings)
                    continue
                source = with_decoded_subtitles(workspace, source)
                if not (objection := subtitles.objection(source)):
                    yield from self._transcribe(subtitles, [source])
                    continue
                objections[source.id] = f"Its subtitles are not used: {objection}."
                stands = stands and not has_words_of_subtitles(source)
            if stands or method == recogniser.method(source):
                yield self._skip(source, settings)
            else:
                due.append(source)
        if not due:
            return
        if lapsing != Overrides():
            say(f"Using {self._model}, from curate.toml. An earlier command had {lapsing}.")
            remember_overrides(workspace, Overrides())
        with track("Transcribing", sum(source.duration or 0 for source in due)) as advance:
            for outcome in self._transcribe(recogniser, due, advance):
                if outcome.status == "done" and outcome.subject in objections:
                    outcome = replace(outcome, reason="unfit-subtitles", detail=objections[outcome.subject])
                yield outcome

    def _transcribe(
        self, recogniser: Recogniser, sources: Sequence[Source], advance: Advance = lambda seconds: None
    ) -> Iterator[Outcome]:
        methods = {source.id: recogniser.method(source) for source in sources}
        for result in recogniser.transcribe(sources, advance):
            yield self._store(result, methods[result.key])

    def _store(self, result: Transcript | Failure, method: str) -> Outcome:
        workspace = self._workspace
        with workspace.transaction():
            if (source := get_source(workspace, result.key)) is None:
                return Outcome(result.key, "skipped", "forgotten")
            if isinstance(result, Failure):
                failed = Outcome(source.id, "failed", result.reason, result.detail)
                return record_run(workspace, TRANSCRIBE, "", failed)
            spans = [*result.speech, *result.doubts]
            replace_transcript(workspace, source.id, result.words, spans, result.origin)
            language = result.language or source.language
            update_source(workspace, source.id, language=language, recogniser=result.recogniser)
            reason, detail = describe_repeats(workspace, compare_source(workspace, source.id))
            counts = {"words": len(result.words), "doubts": len(result.doubts)}
            done = Outcome(source.id, "done", reason, detail, counts)
            return record_run(workspace, TRANSCRIBE, f"{self._settings}:{method}", done)

    def _skip(self, source: Source, stored_settings: str) -> Outcome:
        if stored_settings != self._settings:
            restamp_transcript(self._workspace, source.id, self._settings)
        return Outcome(source.id, "skipped")
