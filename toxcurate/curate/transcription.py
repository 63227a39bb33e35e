"""`curate transcribe`: the transcribe stage, and after it the cutting of each new transcript into items."""

from collections.abc import Iterable, Iterator

from toxcurate.curate.cluster import RayChoice
from toxcurate.curate.itemizing import update_items
from toxcurate.curate.transcripts.recognisers import OwnTranscriber
from toxcurate.curate.transcripts.stage import TranscriptionStage
from toxcurate.display import tabular
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.stage_runs import has_uncut_transcript


@tabular
def transcribe(
    workspace: Workspace,
    sources: Iterable[str] | None = None,
    *,
    model: str | None = None,
    subtitles: bool | None = None,
    language: str | None = None,
    transcriber: OwnTranscriber | None = None,
    ray: RayChoice = False,
) -> list[Outcome]:
    """Transcribes the sources with these ids (default: all) that need it. One outcome for each.

    `model` and `subtitles` override the recipe. What they produce stands until they, or the recipe's settings
    for transcription, ask for something else. `ray` is True or a cluster's address, to run the model on Ray.
    `transcriber` takes the model's place. `language` is these sources' from now on; "auto" is the recipe's.
    """
    stage = TranscriptionStage(workspace, model, subtitles, transcriber)
    return list(with_items(workspace, stage.run(sources, ray, language)))


def with_items(workspace: Workspace, transcribed: Iterable[Outcome]) -> Iterator[Outcome]:
    """Cuts each transcript that has not been cut, which includes one that a killed command left behind."""
    for outcome in transcribed:
        if outcome.status != "failed" and has_uncut_transcript(workspace, outcome.subject):
            cut = update_items(workspace, outcome.subject)
            detail = " ".join(filter(None, [outcome.detail, cut.detail])) or None
            counts = outcome.counts | cut.counts
            outcome = Outcome(cut.subject, "done", cut.reason or outcome.reason, detail, counts)
        yield outcome
