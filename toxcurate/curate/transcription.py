"""The transcribe stage: storing each source's words, and the items that follow from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from toxcurate.curate.backlog import needs_words, select_sources, transcript_key, transcription_settings
from toxcurate.curate.cluster import RayChoice, open_cluster
from toxcurate.curate.itemizing import update_items
from toxcurate.curate.overrides import last_overrides, remember_overrides
from toxcurate.curate.subtitles import read_subtitles
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome, Source, Span, Word
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest, file_hash
from toxcurate.workspace.progress import say, track
from toxcurate.workspace.sources import get_source, replace_transcript
from toxcurate.workspace.stages import TRANSCRIBE, record_run

if TYPE_CHECKING:
    from toxcurate.curate.cluster.jobs import Cluster
    from toxcurate.curate.speech.transcriber import Transcriber


def transcribe(
    workspace: Workspace,
    sources: Iterable[str] | None = None,
    *,
    model: str | None = None,
    subtitles: bool | None = None,
    ray: RayChoice = False,
) -> list[Outcome]:
    """Transcribes the sources with these ids (default: all) that need it. One outcome for each.

    `model` and `subtitles` override the recipe. What they produce stands until they, or the recipe's settings
    for transcription, ask for something else. `ray` is True or a cluster's address, to run the model on Ray.
    """
    return list(TranscriptionStage(workspace, model, subtitles).run(sources, ray))


class TranscriptionStage:
    """Keeps the model loaded from one `run` to the next."""

    def __init__(self, workspace: Workspace, model: str | None = None, subtitles: bool | None = None) -> None:
        recipe = workspace.recipe
        self._workspace = workspace
        self._settings = transcription_settings(recipe)
        self._overrides = model, subtitles
        self._overridden = model is not None or subtitles is not None
        self._subtitles = recipe.transcription.subtitles if subtitles is None else subtitles
        # A folder named in curate.toml is relative to the workspace, wherever the command is run.
        beside = workspace.path(recipe.transcription.model)
        self._model = model or (str(beside) if beside.is_dir() else recipe.transcription.model)

    def open_cluster(self, ray: RayChoice) -> AbstractContextManager["Cluster | None"]:
        return open_cluster(ray, gpus=self._workspace.recipe.transcription.runtime != "openvino")

    def remember_overrides(self) -> None:
        """For `status`, should this command not get to the end."""
        if self._overridden:
            remember_overrides(self._workspace, *self._overrides)

    def run(self, sources: Iterable[str] | None = None, ray: RayChoice = False) -> Iterator[Outcome]:
        """Yields each outcome as its source is stored."""
        workspace = self._workspace
        with workspace.exclusive(TRANSCRIBE), self.open_cluster(ray) as cluster:
            self.remember_overrides()
            for_model = []
            for source in select_sources(workspace, needs_words(workspace.recipe), sources):
                settings, transcript = transcript_key(workspace, source.id)
                same_settings = settings == self._settings
                stands = same_settings and not (self._overridden or self._subtitled(source))
                if stands or transcript == self._method(source):
                    yield self._keep(source, transcript, same_settings)
                elif self._subtitled(source):
                    yield self._from_subtitles(source)
                else:
                    for_model.append(source)
            if for_model:
                if not self._overridden and (last := last_overrides(workspace)):
                    say(f"Using {self._model}, from curate.toml. An earlier command had {' '.join(last)}.")
                    remember_overrides(workspace, None, None)
                with track("Transcribing", sum(source.duration or 0 for source in for_model)) as advance:
                    yield from self._from_speech(for_model, advance, cluster)

    def _subtitled(self, source: Source) -> bool:
        return self._subtitles and source.subtitles is not None

    def _method(self, source: Source) -> str:
        if not self._subtitled(source):
            return self._model_key
        path = self._workspace.path(source.subtitles or "")
        return digest("subtitles", path.is_file() and file_hash(path))

    @cached_property
    def _model_key(self) -> str:
        from toxcurate.curate.speech.transcriber import settings_key

        recipe = self._workspace.recipe
        return digest(settings_key(self._model, recipe.transcription.prompt), recipe.language)

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from toxcurate.curate.speech.transcriber import Transcriber

        settings = self._workspace.recipe.transcription
        return Transcriber(self._model, runtime=settings.runtime, prompt=settings.prompt)

    def _keep(self, source: Source, transcript: str, same_settings: bool) -> Outcome:
        if not same_settings:
            self._workspace.db.execute(
                "UPDATE stage_runs SET key = ? WHERE source = ? AND stage = ?",
                (f"{self._settings}:{transcript}", source.id, TRANSCRIBE),
            )
        return Outcome(source.id, "skipped")

    def _from_subtitles(self, source: Source) -> Outcome:
        try:
            words, cues = read_subtitles(self._workspace.path(source.subtitles or ""), source.duration or 0)
        except CurateError as error:
            return self._fail(source, "bad-subtitles", str(error))
        return self._store(source, words, cues, self._workspace.recipe.language)

    def _from_speech(
        self, sources: list[Source], advance: Callable[[float], None], cluster: "Cluster | None"
    ) -> Iterator[Outcome]:
        from toxcurate.curate.speech.transcriber import Failure, Recording

        workspace = self._workspace
        by_id = {source.id: source for source in sources}
        recordings = (
            Recording(s.id, workspace.path(s.media or ""), workspace.recipe.language) for s in sources
        )
        settings = workspace.recipe.transcription
        hear = (
            partial(cluster.transcribe, model=self._model, runtime=settings.runtime, prompt=settings.prompt)
            if cluster
            else self._transcriber.transcribe
        )
        for result in hear(recordings, advance):
            if isinstance(result, Failure):
                yield self._fail(by_id[result.key], result.reason, result.detail)
            else:
                yield self._store(
                    by_id[result.key], result.words, [*result.speech, *result.doubts], result.language
                )

    def _store(
        self, source: Source, words: Sequence[Word], spans: list[Span], language: str | None
    ) -> Outcome:
        workspace = self._workspace
        counts = {"words": len(words), "doubts": sum(span.reason != "speech" for span in spans)}
        with workspace.transaction() as db:
            if get_source(workspace, source.id) is None:
                return Outcome(source.id, "skipped", "forgotten")
            replace_transcript(
                workspace, source.id, words, spans, "subtitles" if self._subtitled(source) else "speech"
            )
            db.execute(
                "UPDATE sources SET language = coalesce(?, language) WHERE id = ?", (language, source.id)
            )
            key = f"{self._settings}:{self._method(source)}"
            record_run(workspace, TRANSCRIBE, key, Outcome(source.id, "done", counts=counts))
            cut = update_items(workspace, source)
        return Outcome(source.id, "done", cut.reason, cut.detail, counts | cut.counts)

    def _fail(self, source: Source, reason: str, detail: str) -> Outcome:
        outcome = Outcome(source.id, "failed", reason, detail)
        return record_run(self._workspace, TRANSCRIBE, "", outcome)
