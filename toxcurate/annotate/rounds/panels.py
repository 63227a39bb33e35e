"""For each item in a batch: who has answered, who has declined, and how many more must be asked."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from toxcurate.annotate.answers import Answer, proposals, standing_answers
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import FIRST_ROUND, NO_ROUND, open_work, sent_items, stuck_items
from toxcurate.workspace.queries.rounds import panel_rows

_RECENT_ASSIGNMENTS = 30_000
_TRIES = 2  # someone whose answer was invalid is asked again, but not for ever


@dataclass(slots=True)
class Panel:
    item: str
    round: int
    reason: str
    slots: int
    short: bool  # the last slots are filled only on disagreement
    sendable: bool
    tasks: Sequence[str]
    votes: dict[str, Answer] = field(default_factory=dict)  # by annotator
    waiting: dict[str, int] = field(default_factory=dict)  # annotator -> open assignment
    declined: list[Answer] = field(default_factory=list)  # skips, bad-clip flags and invalid answers
    ruling: Answer | None = None  # an expert's answer, or their bad-clip flag
    block: int = 0  # where in its round a new item goes
    stuck: bool = False  # its clip cannot be made

    def count(self, name: str) -> dict[str, int]:
        counts: dict[str, int] = {}
        for answer in self.votes.values():
            if (value := answer.classes.get(name)) is not None:
                counts[value] = counts.get(value, 0) + 1
        return counts

    def count_declined(self, outcome: str) -> int:
        return len({a.annotator for a in self.declined if a.outcome == outcome and a.reason in FIRST_ROUND})

    @property
    def is_bad_clip(self) -> bool:
        if self.ruling:
            return self.ruling.outcome == "bad-clip"
        return bool(self.declined) and 2 * self.count_declined("bad-clip") > self.slots >= 2 * len(self.votes)

    @property
    def is_plain(self) -> bool:
        """Every slot has voted, and the classes that they gave are all there is to know."""
        if self.waiting or self.declined or self.ruling or not self.sendable:
            return False
        return len(self.votes) == self.slots and not any(answer.text for answer in self.votes.values())

    def empty_slots(self) -> int:
        """How many more annotators to ask now."""
        if len(self.votes) >= self.slots or not self.sendable or self.ruling or self.is_bad_clip:
            return 0
        if self.round == NO_ROUND:
            return 0
        if self.count_declined("skipped") >= self.slots:
            return 0  # passing it round a large team would only show more people what others could not face
        wanted = self.slots
        if self.short:
            leading = min(max(self.count(task).values(), default=0) for task in self.tasks)
            wanted = min(self.slots, len(self.votes) + self.slots // 2 + 1 - leading)
        return max(0, wanted - len(self.votes) - len(self.waiting))

    def can_ask(self, people: Iterable[str]) -> list[str]:
        """Those of `people` who have not had this item."""
        tries = Counter[str]()
        for answer in self.declined:
            tries[answer.annotator] += 1 if answer.outcome == "invalid" else _TRIES
        return [
            name
            for name in people
            if not (name in self.votes or name in self.waiting or tries[name] >= _TRIES)
        ]

    def is_complete(self, annotators: Sequence[str]) -> bool:
        """No further vote is on its way, or can be asked of these annotators."""
        return not self.waiting and not (self.empty_slots() and self.can_ask(annotators))

    def winning_transcript(self) -> Answer | None:
        """The expert's transcript, the only one proposed, or the one that most of the panel wrote."""
        if self.ruling and proposals([self.ruling]):
            return self.ruling
        groups = proposals(self.votes.values())
        if len(groups) == 1 or (groups and 2 * len(groups[0]) > max(self.slots, len(self.votes))):
            return groups[0][0]
        return None

    def transcripts_conflict(self) -> bool:
        return not self.ruling and bool(proposals(self.votes.values())) and not self.winning_transcript()


def load_panels(workspace: Workspace, items: Collection[str] | None = None) -> dict[str, Panel]:
    """A panel for each of `items` (default: all) that is current, is in a round, and has not become gold."""
    recipe = workspace.recipe
    most, tasks = recipe.annotation.annotators, recipe.task_names
    # Lowering the setting frees every round from the slots above it; raising it leaves old rounds alone.
    panels = {
        item: Panel(item, number, reason, min(slots or most, most), bool(short), bool(free), tasks)
        for item, number, reason, slots, short, free in panel_rows(workspace, items)
    }
    for answer in standing_answers(workspace, (*FIRST_ROUND, "adjudication"), items):
        if (panel := panels.get(answer.item)) is None:
            continue
        if answer.reason == "adjudication" and answer.outcome in ("answered", "bad-clip"):
            panel.ruling = answer
        elif answer.is_vote:
            panel.votes[answer.annotator] = answer
        elif answer.outcome != "answered":
            panel.declined.append(answer)
    for assignment, item, annotator, _ in open_work(workspace, FIRST_ROUND):
        if item in panels:
            panels[item].waiting[annotator] = assignment
    for item in stuck_items(workspace) & panels.keys():
        panels[item].stuck = True
    for panel in panels.values():
        if panel.round == NO_ROUND:  # imported from another campaign, whose panel it keeps
            panel.slots = len(panel.votes) + panel.count_declined("bad-clip")
    return panels


def recent_panels(workspace: Workspace) -> dict[str, Panel]:
    """Enough of the campaign to learn a ranking from, and to draw repeats from."""
    return load_panels(workspace, sent_items(workspace, _RECENT_ASSIGNMENTS))
