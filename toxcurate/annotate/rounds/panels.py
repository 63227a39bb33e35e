"""For each item in the campaign: who has answered what, who has declined, and how many more must be asked."""

import json
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from toxcurate.annotate.answers import (
    Answer,
    Classes,
    Questions,
    class_reader,
    question_reader,
    standing_answers,
    vote_joiner,
)
from toxcurate.annotate.statistics.consensus import majority
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import (
    FIRST_ROUND,
    NO_ROUND,
    VOTES,
    open_work,
    sent_items,
    stuck_items,
)
from toxcurate.workspace.queries.gold import gold_rows
from toxcurate.workspace.queries.labels import imported_label_rows, referral_rows
from toxcurate.workspace.queries.rounds import items_beside_batches, panel_rows, sendable_by_item

_RECENT_ASSIGNMENTS = 30_000
_TRIES = 2  # someone whose answer was invalid is asked again, but not for ever


@dataclass(slots=True)
class Panel:
    """A question is "late" where the item went out, or got its label, without it."""

    recipe: Recipe
    item: str
    round: int
    reason: str
    slots: int
    short: bool = False  # the last slots are filled only on disagreement
    sendable: bool = True
    block: int = 0  # where in its round a new item goes
    stuck: bool = False  # its clip cannot be made
    ballots: tuple[Classes, ...] = ()  # the votes that were given on a whole form
    votes: dict[str, Classes] = field(default_factory=dict)  # by annotator, with their follow-ups
    waiting: dict[str, Questions] = field(default_factory=dict)  # by annotator
    followed_up: frozenset[str] = frozenset()  # the questions that have gone out alone
    declined: tuple[Answer, ...] = ()  # skips, bad-clip flags and invalid answers
    rulings: tuple[Answer, ...] = ()  # experts' answers and bad-clip flags
    referred: tuple[str, ...] = ()  # the tasks on which the curator wants a ruling
    gold: Classes | None = None  # once it is settled
    imported: Classes | None = None
    imported_votes: Mapping[str, dict[str, int]] | None = None

    def count(self, name: str) -> dict[str, int]:
        counts: dict[str, int] = {}
        for vote in self.votes.values():
            if (value := vote.get(name)) is not None:
                counts[value] = counts.get(value, 0) + 1
        return counts

    def count_declined(self, outcome: str) -> int:
        return len({a.annotator for a in self.declined if a.outcome == outcome and a.reason in FIRST_ROUND})

    def covers(self, vote: Classes, name: str) -> bool:
        """Whether its giver has had their say on the question: their other answers may rule it out."""
        return name in vote or name in self.recipe.ruled_out(vote)

    def count_heard(self, name: str) -> int:
        return sum(self.covers(vote, name) for vote in self.votes.values())

    def seats(self, name: str) -> int:
        """How many votes the question has in the end. A lone one is no majority, unless it is the rule."""
        if self.reason == "imported" and name not in self.followed_up:  # it keeps its own campaign's panel
            return sum(self.count(name).values()) + self.count_declined("bad-clip")
        abstaining = self.count_heard(name) - sum(self.count(name).values())
        return max(self.slots - abstaining, min(2, self.slots))

    def decided(self) -> dict[str, tuple[str | None, str]]:
        """The class and method of what is not the votes' to settle. None: an expert could not judge it."""
        layers: list[tuple[Mapping[str, str | None], str]] = [(self.imported or {}, "imported")]
        for ruling in self.rulings:
            flagged = dict.fromkeys(ruling.questions or self.recipe.allowed_answers)
            layers.append((flagged if ruling.outcome == "bad-clip" else ruling.classes, "expert"))
        layers.append((self.gold or {}, "gold"))
        return {name: (value, method) for classes, method in layers for name, value in classes.items()}

    def leading(self) -> dict[str, str | None]:
        """Each task's class as things stand."""
        voted = {name: majority(self.count(name), self.seats(name)) for name in self.recipe.task_names}
        return voted | {name: value for name, (value, _) in self.decided().items() if name in voted}

    @property
    def is_bad_clip(self) -> bool:
        if self.gold is not None or not (self.rulings or self.declined):
            return False
        if self.rulings:
            return self.rulings[-1].outcome == "bad-clip" and not any(self.leading().values())
        flags = self.count_declined("bad-clip")
        size = len(self.ballots) + flags if self.reason == "imported" else self.slots
        return self.imported is None and 2 * flags > size >= 2 * len(self.ballots)

    @property
    def is_unsent(self) -> bool:
        """Nobody here has been asked for its label: at most for its transcript."""
        if self.imported is not None:
            return not (self.followed_up or self.referred or self.rulings or self.votes or self.gold)
        return self.reason == "unsent" and self.gold is None

    def pattern(self, team: Collection[str]) -> Hashable | None:
        """Equal for panels that are decided alike, as most are. None if it has more to it than votes."""
        if (
            self.declined
            or self.rulings
            or self.referred
            or self.gold is not None
            or self.imported is not None
        ):
            return None
        # Equal answers are one object.
        return (
            *(self.reason, self.round == NO_ROUND, self.slots, self.short, self.sendable, self.stuck),
            self.followed_up,
            *map(id, self.ballots),
            *[(id(vote), name in team, self.waiting.get(name, False)) for name, vote in self.votes.items()],
            *[(name in team, questions) for name, questions in self.waiting.items()],
        )

    @property
    def takes_ballots(self) -> bool:
        """Whether one more vote on the whole form would be of use."""
        if len(self.ballots) >= self.slots or self.round == NO_ROUND or not self.sendable or self.is_bad_clip:
            return False
        done = self.decided().keys() | self.recipe.ruled_out(self.leading()) if self.rulings else set()
        return not done.issuperset(self.recipe.task_names)

    def empty_slots(self) -> int:
        """How many more annotators to give the whole form now."""
        # Passing a skipped item round a large team would only show more people what others could not face.
        if not self.takes_ballots or self.count_declined("skipped") >= self.slots:
            return 0
        wanted = self.slots - len(self.ballots)
        if self.short:
            leading = self.leading()
            tasks = [t.name for t in self.recipe.tasks if t.applies(leading) and not self.is_late(t.name)]
            wanted = min(wanted, max(map(self._votes_lacking, tasks), default=0))
        return max(0, wanted - sum(questions is None for questions in self.waiting.values()))

    def _votes_lacking(self, name: str) -> int:
        heard = self.count_heard(name)
        if not self.short:
            return self.slots - heard
        # A tick box is never worth a further annotator.
        leading = max(self.count(name).values(), default=0) if name in self.recipe.task_names else heard
        return min(self.slots - heard, self.seats(name) // 2 + 1 - leading)

    def is_late(self, name: str) -> bool:
        if self.gold is not None or self.imported is not None:
            return True
        lacking = [not self.covers(ballot, name) for ballot in self.ballots]
        return any(lacking) and (self.reason != "imported" or all(lacking))

    def late_questions(self) -> list[str]:
        """Those that are for annotators to settle, and that apply or may do so after another of them."""
        late = [name for name in self.recipe.questions if self.is_late(name)]
        if not late or not self.sendable or self.is_bad_clip:
            return []
        leading, decided = self.leading(), self.decided()
        late = [name for name in late if name not in decided]
        for task in self.recipe.tasks:
            if task.name in late and not task.applies(
                leading, undecided=[n for n in late if not leading.get(n)]
            ):
                late.remove(task.name)
        return late

    def questions_to_follow_up(self) -> list[str]:
        """What came from another campaign is followed up only where the curator has asked for it."""
        if self.reason == "imported":
            return [name for name in self.late_questions() if name in self.followed_up]
        return self.late_questions() if self.recipe.annotation.follow_up else []

    def follow_up_slots(self, name: str) -> int:
        """How many more annotators to ask this question alone."""
        if sum(a.outcome != "invalid" and name in (a.questions or ()) for a in self.declined) >= self.slots:
            return 0
        coming = sum(questions is None or name in questions for questions in self.waiting.values())
        return max(0, self._votes_lacking(name) - coming)

    def can_ask(self, people: Iterable[str], question: str | None = None) -> list[str]:
        """Those of `people` who are free to answer the question, or by default have not had the item."""
        tries = Counter[str]()
        for answer in self.declined:
            tries[answer.annotator] += 1 if answer.outcome == "invalid" else _TRIES
        had = [name for name, vote in self.votes.items() if question is None or self.covers(vote, question)]
        return [name for name in people if not (name in had or name in self.waiting or tries[name] >= _TRIES)]

    def pending(self, annotators: Sequence[str]) -> list[str]:
        """The questions on which a further vote is on its way, or can be asked of these annotators."""
        if None in self.waiting.values() or (self.empty_slots() and self.can_ask(annotators)):
            return list(self.recipe.allowed_answers)
        # Someone who is busy with one follow-up gets the next one afterwards.
        return self.recipe.to_ask(
            [
                name
                for name in self.questions_to_follow_up()
                if any(name in (questions or ()) for questions in self.waiting.values())
                or (self.follow_up_slots(name) and (self.waiting or self.can_ask(annotators, name)))
            ]
        )


def load_panels(
    workspace: Workspace, items: Collection[str] | None = None, *, adopt: bool = False
) -> dict[str, Panel]:
    """A panel for each of `items` (default: all) that is current and, unless `adopt`, in the campaign."""
    recipe = workspace.recipe
    most, read, read_questions = recipe.annotation.annotators, class_reader(recipe), question_reader(recipe)
    # Lowering the setting frees every round from the slots above it; raising it leaves old rounds alone.
    panels = {
        item: Panel(recipe, item, number, reason, min(slots or most, most), bool(short), bool(free))
        for item, number, reason, slots, short, free in panel_rows(workspace, items)
    }
    others = set(items or ()) if adopt else items_beside_batches(workspace, items)
    for item, sendable in sendable_by_item(workspace, others - panels.keys()).items():
        panels[item] = Panel(recipe, item, NO_ROUND, "unsent", most, sendable=sendable)
    for item, stored, *_ in gold_rows(workspace, items):
        panels[item].gold, panels[item].round = stored and read(stored), NO_ROUND
    for item, stored, votes in imported_label_rows(workspace, panels):
        panel = panels[item]
        panel.imported, panel.imported_votes = read(stored), json.loads(votes)
        panel.round, panel.reason = NO_ROUND, "imported"
    names = recipe.present_names
    for item, task in referral_rows(workspace, items):
        if item in panels and task in names:
            panels[item].referred += (names[task],)
    _add_answers(recipe, panels, standing_answers(workspace, (*VOTES, "adjudication"), items))
    for _, item, annotator, _, stored in open_work(workspace, VOTES):
        if item in panels:
            panels[item].waiting[annotator] = questions = read_questions(stored)
            panels[item].followed_up |= set(questions or ())
    for item in stuck_items(workspace) & panels.keys():
        panels[item].stuck = True
    return panels


def _add_answers(recipe: Recipe, panels: Mapping[str, Panel], answers: Iterable[Answer]) -> None:
    join = vote_joiner(recipe)
    for answer in answers:
        if (panel := panels.get(answer.item)) is None:
            continue
        if answer.reason == "follow-up":
            panel.followed_up |= set(answer.questions or ())
        if answer.is_vote:
            earlier = panel.votes.get(answer.annotator)
            panel.votes[answer.annotator] = (
                answer.classes if earlier is None else join(earlier, answer.classes)
            )
            if earlier is None and answer.reason != "follow-up":
                panel.ballots += (answer.classes,)
        elif (
            answer.reason == "adjudication"
            and answer.outcome in ("answered", "bad-clip")
            and answer.questions != ()
        ):
            panel.rulings += (answer,)
        elif answer.outcome != "answered":
            panel.declined += (answer,)


def recent_panels(workspace: Workspace) -> dict[str, Panel]:
    """Enough of the campaign to learn a ranking from, and to draw repeats from."""
    return load_panels(workspace, sent_items(workspace, _RECENT_ASSIGNMENTS))
