"""Running the campaign against Label Studio: each function here is one command."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from toxcurate.annotate import people
from toxcurate.annotate.gold_set.qualification import standings
from toxcurate.annotate.gold_set.settling import gold_items
from toxcurate.annotate.gold_set.sources import sample_gold
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.adjudication import refer_labels
from toxcurate.annotate.rounds.planning import Plan, Work, plan
from toxcurate.annotate.state import CampaignState, Gate, all_gates, campaign_state, failed_gates
from toxcurate.annotate.studio import pulling
from toxcurate.annotate.studio.accounts import Login, create_account
from toxcurate.annotate.studio.client import changing_server, open_client
from toxcurate.annotate.studio.delivery import Delivery, deliver, items_without_clips
from toxcurate.annotate.studio.pulling import Pull
from toxcurate.annotate.studio.purging import resume_takedowns
from toxcurate.arguments import one_or_many
from toxcurate.display import Record, tabular
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.schemas.records import Outcome, Role
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active, everyone
from toxcurate.workspace.queries.assignments import mark_stuck, stuck_items
from toxcurate.workspace.queries.rounds import release_round
from toxcurate.workspace.queries.studio import mark_outdated


@dataclass(frozen=True)
class Step(Record):
    """What one push or sync did, and where that leaves the campaign."""

    pulled: Pull
    plan: Plan
    delivery: Delivery
    state: CampaignState
    referred: Sequence[Outcome] = ()  # a row each, from `refer`

    @property
    def failures(self) -> list[Outcome]:
        return [
            *(outcome for outcome in self.referred if outcome.status == "failed"),
            *self.delivery.failures,
        ]

    @property
    def is_idle(self) -> bool:
        qualification, delivery = self.plan.qualification, self.delivery
        planned = self.plan.assigned or self.plan.gates or qualification.feedback or qualification.chosen
        delivered = delivery.added or delivery.updated or delivery.removed
        return self.pulled == Pull() and not (planned or delivered)


@tabular
def add_people(
    workspace: Workspace,
    names: Iterable[str],
    role: Role | None = None,
    *,
    scripted: bool = False,
    reset: bool = False,
) -> list[Login]:
    """Makes each person's account, or gives their login again. `reset` sets new passwords."""
    _require_server(workspace)
    enrolled = people.enrol(workspace, one_or_many(names), role, scripted=scripted)
    return [create_account(workspace, person.name, reset=reset) for person in enrolled]


def remove_people(workspace: Workspace, names: Iterable[str], *, discard: bool = False) -> Step:
    """Fetches their last answers, closes their accounts, and gives their open work to the others."""
    leaving = [person.name for person in people.find_people(workspace, one_or_many(names))]
    pulled = _pull(workspace)
    people.dismiss(workspace, leaving, discard=discard)
    return _hand_out(workspace, pulled, size=0)


def push(
    workspace: Workspace, size: int | None = None, *, transcripts: bool = False, imported: bool = False
) -> Step:
    """Hands out what is next. `size` replaces the round's planned size; `planning.EVERYTHING` sends all.

    In place of items to label, it can send the worst `transcripts` for correction alone, or `imported` labels
    for the tasks that they lack.
    """
    if transcripts and imported:
        raise CurateError("Send transcripts or imported labels, one at a time.")
    if not any(person.state == "active" for person in everyone(workspace)):
        raise CurateError("There is nobody to hand work to. Add people with `curate annotate add NAME...`.")
    _require_server(workspace)
    if (transcripts or imported) and not active(workspace, "annotator"):
        raise CurateError("That is work for annotators. Add them with `curate annotate add NAME...`.")
    work: Work = "transcripts" if transcripts else "imported" if imported else "items"
    return _hand_out(workspace, Pull(), size, work=work)


def refer(workspace: Workspace, path: str | Path, tasks: Sequence[str] = (), size: int | None = None) -> Step:
    """Sends an expert the items in a table's `id` column. Each label stands until the ruling replaces it.

    A `task` column, or `tasks`, narrows what is asked. `size` takes only the first so many rows.
    """
    _require_server(workspace)
    outcomes = refer_labels(workspace, path, tasks, size)
    return replace(_hand_out(workspace, Pull(), size=0), referred=outcomes)


def pull_answers(workspace: Workspace) -> Pull:
    """Stores the new answers, and brings the labels up to date. Hands nothing out."""
    pulled = _pull(workspace)
    resolve_changes(workspace)
    return pulled


def sync(workspace: Workspace) -> Step:
    """Pulls, checks, resolves, and hands out what is next. New items wait for a round of transcripts."""
    return _hand_out(workspace, _pull(workspace), work="items-when-corrected")


def watch(workspace: Workspace, seconds: float) -> Iterator[Step]:
    """Syncs for ever, reading curate.toml afresh each time. After the first, a fault is only reported."""
    yield sync(workspace)
    last_fault = None
    while True:
        time.sleep(seconds)
        try:
            with Workspace(workspace.root) as reopened:
                step, last_fault = sync(reopened), None
        except CurateError as error:
            if str(error) != last_fault:
                say(f"Warning: {error} Trying again every {seconds:g} s.")
            last_fault = str(error)
        else:
            yield step


def start_gold(workspace: Workspace, size: int | None = None) -> Step:
    """Sends the experts a random sample to make gold of."""
    _require_server(workspace)
    sample_gold(workspace, size)
    return _hand_out(workspace, Pull(), size=0)


def qualify(workspace: Workspace) -> Step:
    """A sync that also starts the candidates' next phase, where the recipe pauses between phases."""
    if not standings(workspace):
        raise CurateError(
            "There are no candidates. Add them with `curate annotate add NAME... --role candidate`."
        )
    if not gold_items(workspace):
        raise CurateError(
            "Candidates are scored on gold, and there is none. Read it from a table with "
            "`curate annotate gold FILE`, or have experts label it with `curate annotate gold --sample`."
        )
    return _hand_out(workspace, _pull(workspace), next_phase=True)


@tabular
def release(workspace: Workspace, note: str | None = None, *, adjudicate: bool = False) -> list[Gate]:
    """Lets the campaign go on after a failed gate, which stays on record.

    With `adjudicate`, every item of that round on which annotators differ loses its label and goes to an
    expert.
    """
    with workspace.transaction():
        if not (gates := failed_gates(workspace)):
            raise CurateError("No failed gate is holding the campaign. `curate status` says what is next.")
        release_round(workspace, gates[0].round, note, adjudicate_all=adjudicate)
        resolve_changes(workspace)
    return [
        gate
        for gate in all_gates(workspace, gates[0].round)
        if gate.round == gates[0].round and gate.released_at
    ]


def send(workspace: Workspace) -> Delivery:
    """Encodes the clips that the open assignments lack, and then delivers them."""
    failures: dict[str, Outcome] = {}
    with changing_server(workspace):  # so that `forget` cannot come between the two
        if lacking := items_without_clips(workspace):
            from toxcurate.curate.clips import ensure_clips  # PyAV is slow to import, and rarely needed here.

            outcomes = ensure_clips(workspace, lacking)
            failures = {outcome.subject: outcome for outcome in outcomes if outcome.status == "failed"}
            # A lead-in or a silenced copy may have gone missing with its clip.
            mark_outdated(workspace, (outcome.subject for outcome in outcomes if outcome.status == "done"))
        delivery = deliver(workspace)
    failures = {failure.subject: failure for failure in delivery.failures} | failures
    return replace(delivery, failures=list(failures.values()))


def _pull(workspace: Workspace) -> Pull:
    resume_takedowns(workspace)
    return pulling.pull(workspace)


def _require_server(workspace: Workspace) -> None:
    """Fails before anything is recorded that could not be sent."""
    with open_client(workspace):
        pass


def _hand_out(
    workspace: Workspace,
    pulled: Pull,
    size: int | None = None,
    *,
    work: Work = "items",
    next_phase: bool = False,
) -> Step:
    planned = plan(workspace, size, work=work, next_phase=next_phase)
    delivery = send(workspace)
    failed = {failure.subject for failure in delivery.failures}
    # Delivering pulls before it changes a task, and so can bring answers of its own.
    if failed != stuck_items(workspace) or delivery.pulled != Pull():
        mark_stuck(workspace, failed)
        resolve_changes(workspace)
    return Step(pulled, planned, delivery, campaign_state(workspace))


# Their names in `tc.annotate`.
add, remove, pull = add_people, remove_people, pull_answers
