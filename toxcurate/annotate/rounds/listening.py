"""A round of transcripts alone: one annotator an item, and a second where the first changes much."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from toxcurate.annotate.rounds.assignments import Assignment, Workload
from toxcurate.annotate.transcripts import UNCONFIRMED, Choice, choose_transcripts
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import NO_ROUND, open_work
from toxcurate.workspace.queries.transcripts import listener_rows, worst_transcripts

_MOST_LISTENERS = 3  # an item that is skipped is not passed round the whole team
_TRANSCRIPT_ONLY = "Only the transcript is asked here. If it is right, just submit."

Listeners = dict[str, str]  # by annotator, their outcome, or "open"


def transcript_round(workspace: Workspace, size: int, annotators: Sequence[str]) -> list[Assignment]:
    """Brings the transcripts that are out for correction up to `size`. Each person gets the worst first."""
    recipe = workspace.recipe
    if "text" not in recipe.modalities or recipe.modalities == ("text",):
        raise CurateError(
            "This recipe's form has no transcript to correct: it needs text, and audio or video."
        )
    pool = worst_transcripts(workspace)
    listeners, workload = listeners_of(workspace, pool), Workload(workspace)
    candidates = (
        Assignment(item, name, NO_ROUND, "transcript", _TRANSCRIPT_ONLY, block=place, questions=())
        for place, item in enumerate(pool)
        for name in workload.pick(_free(listeners[item], annotators), item, 1)
    )
    return list(islice(candidates, max(0, size - len(open_work(workspace, ["transcript"])))))


def second_listeners(
    workspace: Workspace, items: Iterable[str], annotators: Sequence[str]
) -> list[Assignment]:
    listeners, workload, assignments = listeners_of(workspace, items), Workload(workspace), []
    for item, choice in choose_transcripts(workspace, list(listeners)).items():
        for name in workload.pick(could_second(choice, listeners[item], annotators), item, 1):
            note = f"Someone else heard this. Type it if you hear the same: {choice.proposals[0][0].text}"
            assignments.append(Assignment(item, name, NO_ROUND, "transcript", note, questions=()))
    return assignments


def could_second(choice: Choice, listeners: Mapping[str, str], annotators: Sequence[str]) -> list[str]:
    """Who can be asked about a large change from this round. What two have heard is an expert's to settle."""
    outcomes = list(listeners.values())
    if choice.dispute != UNCONFIRMED or outcomes.count("answered") != 1 or "open" in outcomes:
        return []
    return [name for name in _free(listeners, annotators) if name != choice.proposals[0][0].annotator]


def listeners_of(workspace: Workspace, items: Iterable[str]) -> dict[str, Listeners]:
    listeners: dict[str, Listeners] = defaultdict(dict)
    for item, name, outcome in listener_rows(workspace, items):
        listeners[item][name] = outcome
    return listeners


def _free(listeners: Mapping[str, str], annotators: Sequence[str]) -> list[str]:
    return [name for name in annotators if name not in listeners and len(listeners) < _MOST_LISTENERS]
