"""The whole flow on a small bundled sample of synthetic speech, with scripted annotators."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from toxcurate.annotate import campaign
from toxcurate.annotate.agreement import agreement
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.annotate.studio.server import running_server
from toxcurate.curate.pipeline import run
from toxcurate.datasets.exporting import export
from toxcurate.datasets.exporting.writing import SYNTHETIC_KEY
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.schemas.records import Outcome
from toxcurate.tables import read_table
from toxcurate.text.normalize import normalize
from toxcurate.workflows.report import write_report
from toxcurate.workflows.status import status
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import get_items

DEFAULT_FOLDER = "toxcurate-demo"
DEFAULT_MODEL = "openai/whisper-base"
SAMPLE = Path(__file__).parent / "sample"
ANNOTATORS = ("scripted-1", "scripted-2", "scripted-3")

_NOTE = "The speech is synthetic, and the answers come from scripts, not from people."
# On every fourth line of the script one annotator dissents, so that there is agreement to measure.
_DISSENT_EVERY = 4
_DISSENT = {"severity": {"0": "1", "1": "2", "2": "1"}, "sentiment": {"neutral": "positive"}}


@dataclass(frozen=True)
class Demo(Record):
    workspace: Path
    dataset: Path
    report: Path
    videos: int
    words: int
    items: int
    judgments: int
    labels: int
    fleiss_kappa: dict[str, float | None]
    splits: dict[str, int]
    note: str = _NOTE


def demo(folder: str | Path = DEFAULT_FOLDER, model: str = DEFAULT_MODEL) -> Demo:
    """Makes a workspace in `folder`, and takes the sample from videos to an exported dataset."""
    with _demo_workspace(Path(folder).expanduser()) as workspace:
        say(f"1/4 Transcribing and cutting the sample with {model}.")
        _require_success(outcome for _, outcome in run(workspace, [SAMPLE], model=model))
        say("2/4 Starting Label Studio, where three scripted annotators label the clips.")
        _annotate(workspace)
        say("3/4 Exporting the dataset.")
        [dataset] = export(workspace, workspace.path("dataset"))
        _require_success(dataset.failures)
        say("4/4 Writing the report.")
        report = write_report(workspace, workspace.path("report.html"))
        counts = status(workspace)
        return Demo(
            workspace=workspace.root,
            dataset=dataset.folder,
            report=report,
            videos=counts.sources["ready"],
            words=counts.words,
            items=counts.items,
            judgments=counts.judgments,
            labels=counts.labels,
            fleiss_kappa={task.task: task.fleiss_kappa for task in agreement(workspace)},
            splits=dataset.splits,
        )


def _demo_workspace(folder: Path) -> Workspace:
    """A new workspace, or an earlier demo's. Scripted answers must never mix with someone's real ones."""
    starting = folder / ".demo-starting"  # marks the folder as the demo's until its database can
    if starting.exists() or not (folder.is_dir() and any(folder.iterdir())):
        if not folder.is_file():  # which `create` refuses
            folder.mkdir(parents=True, exist_ok=True)
            starting.touch()
        workspace = Workspace.create(folder, "toxcmm", "en")
        workspace.set_meta(SYNTHETIC_KEY, _NOTE)
        starting.unlink()
        return workspace
    if (folder / "curate.toml").exists():
        workspace = Workspace(folder)
        if workspace.get_meta(SYNTHETIC_KEY) == _NOTE:
            return workspace
        workspace.close()
    raise CurateError(f"{folder} holds other files. Name a new or empty folder: `curate demo DIR`.")


def _require_success(outcomes: Iterable[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.status == "failed":
            raise CurateError(f"The demo failed on {outcome.subject}: {outcome.detail}")


def _annotate(workspace: Workspace) -> None:
    table = read_table(SAMPLE / "script.tsv", ["text", "severity", "sentiment"])
    script = [row.cells for row in table.rows]
    with running_server(workspace, port=0):
        campaign.add_people(workspace, ANNOTATORS, scripted=True)
        campaign.push(workspace)
        for number, name in enumerate(ANNOTATORS):
            answer_as(workspace, name, partial(_scripted_answer, workspace, script, number))
        campaign.sync(workspace)


def _scripted_answer(
    workspace: Workspace, script: list[dict[str, str]], annotator: int, item_id: str
) -> Answer:
    """The classes of the script's line that is nearest to the item's transcript."""
    heard = normalize(get_items(workspace, [item_id])[0].text)
    likeness = [SequenceMatcher(None, heard, normalize(line["text"])).ratio() for line in script]
    place = likeness.index(max(likeness))
    classes = {task: script[place][task] for task in _DISSENT}
    turn, remainder = divmod(place, _DISSENT_EVERY)
    if remainder == turn % _DISSENT_EVERY and turn % len(ANNOTATORS) == annotator:
        classes = {task: _DISSENT[task].get(name, "neutral") for task, name in classes.items()}
    return Answer(classes)
