"""One item's label: each question is settled by itself, and one pass then applies the rules between them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from toxcurate.annotate.panels import Panel
from toxcurate.annotate.questions import questions_of
from toxcurate.annotate.questions.base import GOLD_LABEL, IMPORTED_LABEL, Ask, Consensus
from toxcurate.annotate.questions.choice import NO_MAJORITY, count_votes
from toxcurate.annotate.questions.transcript import TranscriptQuestion
from toxcurate.annotate.settling import Settlement, Terms, settle
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace.queries.assignments import NO_ROUND

Estimates = Mapping[str, Mapping[str, str | None]]  # task -> item -> Dawid-Skene's class
VoteCounts = dict[str, dict[str, int]]  # question -> value -> count
Settlements = dict[str, Settlement]  # by question

_METHODS = ("imported", "majority", "dawid-skene", "expert", "gold")  # A label goes by the last that it has.
_OLDEST_FIRST = ("gold", "imported", "votes", "expert", "late votes")  # In a clash, the later gives way.


@dataclass(frozen=True, eq=False)
class Decision:
    """Where an item stands. Items with the same answers share one."""

    state: str  # labelled, open, needs-expert, bad-clip, held or unsent
    votes: VoteCounts
    settlements: Mapping[str, Settlement] = field(default_factory=dict)
    transcript: Settlement | None = None
    label: Mapping[str, str] = field(default_factory=dict)
    method: str | None = None  # None: it has no label on any task
    methods: Mapping[str, str] = field(default_factory=dict)  # by question, where that is not `method`
    problem: str | None = None  # why an expert is needed
    for_expert: Sequence[str] = ()  # what the expert is asked, beside the transcript
    follow_up: str | None = None  # "due" or "sent", where annotators are to be asked once more


class Decider:
    """Decides panels for one team of annotators.

    With `completes_imports`, labels from elsewhere need the questions that they lack. Otherwise they need
    only those that have been sent out.
    """

    def __init__(
        self,
        recipe: Recipe,
        team: Sequence[str],
        estimates: Estimates | None = None,
        *,
        completes_imports: bool = False,
    ) -> None:
        self.recipe, self.team, self.questions = recipe, dict.fromkeys(team), questions_of(recipe)
        self._estimates, self._completes_imports = estimates or {}, completes_imports
        self._decisions: dict[Hashable, Decision] = {}

    def decide(self, panel: Panel) -> Decision:
        key = panel.pattern(self.team), *[classes.get(panel.item) for classes in self._estimates.values()]
        if (decision := self._decisions.get(key)) is None:
            decision = self._decisions[key] = self._with_transcript(panel, self._decide(panel))
        return decision

    def _decide(self, panel: Panel) -> Decision:
        asks = panel.asks()
        settlements: Settlements = {}
        for name, question in self.questions.items():
            terms = self._terms(panel, name, asks[name], settlements)
            settlements[name] = settle(question, asks[name], terms)
        votes = self._count_votes(panel, asks)
        if panel.round == NO_ROUND and panel.is_untouched:
            return Decision("unsent", votes, settlements)
        if self._is_bad_clip(panel, settlements):
            return Decision("bad-clip", votes)
        return self._label(panel, self._with_derived(settlements), votes)

    def _terms(self, panel: Panel, name: str, asks: Sequence[Ask], earlier: Settlements) -> Terms:
        question, size = self.questions[name], panel.size
        if panel.is_late(name):
            is_wanted = self._is_followed_up(panel, name)
        else:
            is_wanted = panel.round != NO_ROUND and question.is_required
        if panel.reason == "imported" and not is_wanted:  # It keeps the panel of its own campaign.
            size = len(question.heard(asks)) + panel.count_people("bad-clip")
        leading = {other: settlement.leading.value for other, settlement in earlier.items()}
        estimate = None
        if name in self._estimates:
            likeliest = self._estimates[name].get(panel.item)
            estimate = Consensus(likeliest, None if likeliest else NO_MAJORITY)
        return Terms(
            team=self.team,
            size=size,
            may_ask=is_wanted and panel.sendable and question.is_asked and question.applies(leading),
            stops_early=panel.stops_early,
            needs_unanimity=panel.needs_unanimity and question.is_required,
            estimate=estimate,
        )

    def _is_followed_up(self, panel: Panel, name: str) -> bool:
        """Whether annotators are to be asked a question that the item lacks."""
        if panel.reason == "imported":
            return self._completes_imports or name in panel.followed_up
        return self.recipe.annotation.follow_up

    def _count_votes(self, panel: Panel, asks: Mapping[str, Sequence[Ask]]) -> VoteCounts:
        """Gold has none, since a soft label must not contradict it."""
        names, votes = self.recipe.present_names, {}
        for name in self.questions:
            if counts := count_votes([ask for ask in asks[name] if ask.is_vote]):
                votes[name] = counts
        for imported in panel.replies(IMPORTED_LABEL):
            for stored_name, counts in imported.counts.items():
                if (present := names.get(stored_name)) and (
                    present in imported.classes or present not in votes
                ):
                    votes[present] = counts
        gold = {name for reply in panel.replies(GOLD_LABEL) for name in reply.classes}
        return {name: counts for name, counts in votes.items() if name not in gold}

    def _is_bad_clip(self, panel: Panel, settlements: Settlements) -> bool:
        """Most of its annotators flagged it, or the last expert did and no task has a class."""
        if panel.replies(GOLD_LABEL):
            return False
        rulings = [reply for reply in panel.replies("adjudication") if reply.is_ruling]
        if rulings:
            has_class = any(settlements[task].leading.value for task in self.recipe.task_names)
            return rulings[-1].outcome == "bad-clip" and not has_class
        flags, votes = panel.count_people("bad-clip"), panel.count_people("answered")
        size = votes + flags if panel.reason == "imported" else panel.size
        return 2 * flags > size >= 2 * votes and not panel.replies(IMPORTED_LABEL)

    def _label(self, panel: Panel, settlements: Settlements, votes: VoteCounts) -> Decision:
        """The label that the settlements make together, and what the item still needs."""
        linked = self._unsettle_broken_rules(panel, settlements)
        label = self._applying(settlements)
        unjudgeable = [name for name, one in settlements.items() if one.is_overruled and one.value is None]
        missing = [
            name
            for name, question in self.questions.items()
            if question.is_required and question.is_asked and question.applies(label)
            if name not in label and name not in unjudgeable
        ]
        disputed = [
            name for name in missing if panel.sendable and self._needs_expert(panel, name, settlements)
        ]
        if disputed:
            state = "needs-expert"
        elif label and all(map(panel.is_late, missing)):
            state = "labelled"
        elif panel.sendable and not panel.stuck and any(one.is_awaited for one in settlements.values()):
            state = "open"
        else:
            state = "held"
        decision = Decision(state, votes, settlements, label=label, follow_up=_follow_up(panel, settlements))
        if label:
            methods = {name: settlements[name].method for name in label}
            method = max((settlements[name].method for name in (*label, *unjudgeable)), key=_METHODS.index)
            others = {name: own for name, own in methods.items() if own != method}
            decision = replace(decision, method=method, methods=others)
        if panel.sendable and (doubted := {*disputed, *self._doubted(settlements, label)}):
            for name in disputed:
                doubted.update(linked.get(name, ()))
            if not (label or panel.votes()):  # The tick boxes, which nobody else has answered or will
                optional = (name for name, question in self.questions.items() if not question.is_required)
                doubted.update(name for name in optional if not settlements[name].is_pending)
            asked = self.with_dependents(doubted, decision)
            decision = replace(decision, problem=_problem(disputed, settlements), for_expert=asked)
        return decision

    def _with_derived(self, settled: Mapping[str, Settlement]) -> Settlements:
        """The votes on a task that is not asked give way to what follows from the settled ones."""
        settlements = dict(settled)
        asked = {
            name: one.value for name, one in settled.items() if one.value and self.questions[name].is_asked
        }
        for name, value in self.recipe.with_derived(asked).items():
            if value != settled[name].value and not settled[name].is_overruled:
                sources = [
                    settled[other].method for other in self.recipe.to_ask([name]) if settled[other].value
                ]
                method = max(sources, key=_METHODS.index, default="majority")
                settlements[name] = replace(settled[name], value=value, method=method)
        return settlements

    def _unsettle_broken_rules(self, panel: Panel, settlements: Settlements) -> dict[str, set[str]]:
        """Takes away the newest classes of each broken constraint. Returns for each its rule's tasks."""

        def newness(name: str) -> int:
            if settlements[name].is_overruled:
                return _OLDEST_FIRST.index(settlements[name].method)
            return _OLDEST_FIRST.index("late votes" if panel.is_late(name) else "votes")

        linked = {}
        while rule := self.recipe.broken_constraint(self._applying(settlements)):
            ages = {name: newness(name) for name in rule.tasks if settlements[name].value}
            for name in [name for name, age in ages.items() if age == max(ages.values())]:
                dispute = f"the answers break the rule that {rule}"
                settlements[name] = replace(settlements[name], value=None, method="majority", dispute=dispute)
                linked[name] = rule.tasks
        return linked

    def _applying(self, settlements: Settlements) -> dict[str, str]:
        """The settled questions whose conditions are met. Tick boxes alone are no label."""
        unsettled = [name for name, one in settlements.items() if one.value is None]
        label: dict[str, str] = {}
        for name, one in settlements.items():
            # Gold or an import may give a task without the one that it depends on.
            undecided = unsettled if one.method in ("gold", "imported") else []
            if one.value is not None and self.questions[name].applies(label, undecided):
                label[name] = one.value
        return label if any(self.questions[name].is_required for name in label) else {}

    def _needs_expert(self, panel: Panel, name: str, settlements: Settlements) -> bool:
        is_let_go = panel.is_late(name) and not self._is_followed_up(panel, name)
        return not (settlements[name].is_awaited or is_let_go)

    def _doubted(self, settlements: Settlements, label: Mapping[str, str]) -> list[str]:
        """The referred questions that a ruling would decide."""
        doubted: list[str] = []
        for name, one in settlements.items():
            if one.is_doubted and (name in label or self.questions[name].applies(label, doubted)):
                doubted.append(name)
        return doubted

    def with_dependents(self, names: set[str], decision: Decision) -> list[str]:
        """What a page must ask to get these answered, with the unsettled tasks that may then apply."""
        asked = self.recipe.to_ask(names)
        known = {name: one.leading.value for name, one in decision.settlements.items()} | dict(decision.label)
        for task in self.recipe.tasks:
            is_dependent = not task.only_if.keys().isdisjoint(asked)
            if is_dependent and decision.settlements[task.name].value is None and task.applies(known, asked):
                asked.append(task.name)
        return self.recipe.to_ask(asked)

    def _with_transcript(self, panel: Panel, decision: Decision) -> Decision:
        if panel.transcript is None:
            return decision
        may_ask = panel.sendable and decision.state != "bad-clip"
        terms = Terms(self.team, panel.size, may_ask)
        transcript = settle(TranscriptQuestion(panel.transcript.original), panel.transcript.asks, terms)
        decision = replace(decision, transcript=transcript)
        if transcript.lacking and transcript.is_pending:
            return replace(decision, follow_up="due")
        if transcript.dispute and may_ask and not transcript.is_awaited:
            return replace(decision, problem="; ".join(filter(None, [decision.problem, transcript.dispute])))
        return decision


def _follow_up(panel: Panel, settlements: Settlements) -> str | None:
    late = {n for n, one in settlements.items() if one.is_awaited and one.takes_votes and panel.is_late(n)}
    if any(settlements[name].lacking for name in late - panel.followed_up):
        return "due"
    return "sent" if late & panel.followed_up else None


def _problem(disputed: Sequence[str], settlements: Settlements) -> str:
    disputes = {name: settlements[name].dispute or NO_MAJORITY for name in disputed}
    problems = [dispute for dispute in dict.fromkeys(disputes.values()) if dispute != NO_MAJORITY]
    if split := [name for name, dispute in disputes.items() if dispute == NO_MAJORITY]:
        problems.append(f"{NO_MAJORITY} on {', '.join(split)}")
    return "; ".join(problems) or "the curator doubts the label"
