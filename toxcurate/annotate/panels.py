"""An item's panel: every page that anyone was given of it, as the asks of each question."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache

from toxcurate.annotate.answers import Classes, QuestionNames, class_reader, join_votes, question_reader
from toxcurate.annotate.questions.base import GOLD_LABEL, IMPORTED_LABEL, REFERRAL, Ask
from toxcurate.annotate.transcripts import TranscriptAsks, transcript_asks
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import FIRST_ROUND, NO_ROUND, VOTES, sent_items, stuck_items
from toxcurate.workspace.queries.gold import gold_rows
from toxcurate.workspace.queries.judgments import page_rows
from toxcurate.workspace.queries.labels import imported_label_rows, referral_rows
from toxcurate.workspace.queries.rounds import all_rounds, items_beside_batches, panel_rows, sendable_by_item

_RECENT_ASSIGNMENTS = 30_000


@dataclass(frozen=True, slots=True, eq=False)
class Reply:
    """What a page asked, and what came of it. Equal ones are mostly one object, which makes a quick key."""

    purpose: str
    outcome: str  # open, answered, skipped, bad-clip or invalid
    questions: QuestionNames
    classes: Classes = field(default_factory=dict)
    counts: Mapping[str, dict[str, int]] = field(default_factory=dict)  # the votes behind an imported label

    @property
    def is_vote(self) -> bool:
        return self.outcome == "answered" and self.purpose in VOTES

    @property
    def is_ruling(self) -> bool:
        """An expert's word on the label, as against on the transcript alone."""
        return (
            self.purpose == "adjudication"
            and self.outcome in ("answered", "bad-clip")
            and self.questions != ()
        )


Page = tuple[str, Reply]  # a person, who is "" for gold, an imported label and a referral, and their reply


@dataclass(slots=True)
class Panel:
    recipe: Recipe
    item: str
    round: int
    reason: str  # random or ranked; imported where it came with answers; unsent where it is in no batch
    size: int  # how many annotators should answer each question
    stops_early: bool = False  # the last of them are asked only on disagreement
    needs_unanimity: bool = False
    sendable: bool = True
    stuck: bool = False  # its clip cannot be made
    block: int = 0  # where in its round a new item goes
    pages: list[Page] = field(default_factory=list)  # oldest first
    transcript: TranscriptAsks | None = None  # None until someone types one

    def asks(self) -> dict[str, list[Ask]]:
        """By question. A page that was answered before a question was added has no ask of it."""
        recipe, asks = self.recipe, defaultdict(list)
        for person, vote in self.votes().items():
            for name, value in vote.items():
                asks[name].append(Ask(person, "vote", "answered", value))
            for name in recipe.ruled_out(vote):
                asks[name].append(Ask(person, "vote", "ruled-out"))
        for person, reply in self.pages:
            if reply.outcome != "answered":
                for name in recipe.allowed_answers if reply.questions is None else reply.questions:
                    asks[name].append(Ask(person, reply.purpose, reply.outcome))
            elif not reply.is_vote:
                for name, value in reply.classes.items():
                    asks[name].append(Ask(person, reply.purpose, "answered", value))
        return asks

    def votes(self) -> dict[str, Classes]:
        """By annotator, with their follow-ups."""
        votes: dict[str, Classes] = {}
        for person, reply in self.pages:
            if reply.is_vote and person in votes:
                votes[person] = join_votes(self.recipe, votes[person], reply.classes)
            elif reply.is_vote:
                votes[person] = reply.classes
        return votes

    def replies(self, *purposes: str) -> list[Reply]:
        return [reply for _, reply in self.pages if reply.purpose in purposes]

    def count_people(self, outcome: str) -> int:
        """Those who were given the whole form to vote on, and whose page came to this."""
        return len({person for person, r in self.pages if r.outcome == outcome and r.purpose in FIRST_ROUND})

    @property
    def busy(self) -> set[str]:
        """The annotators who have a page of it open."""
        busy = {person for person, reply in self.pages if reply.outcome == "open" and reply.purpose in VOTES}
        for ask in self.transcript.asks if self.transcript else ():
            if ask.outcome == "open" and ask.purpose == "transcript":
                busy.add(ask.person)
        return busy

    @property
    def followed_up(self) -> set[str]:
        """The questions that have gone out apart from the whole form."""
        return {name for reply in self.replies("follow-up") for name in reply.questions or ()}

    def is_late(self, name: str) -> bool:
        """Whether the item was answered, or was given its label, without this question."""
        if self.replies(GOLD_LABEL, IMPORTED_LABEL):
            return True
        forms = [reply.classes for reply in self.replies(*FIRST_ROUND) if reply.is_vote]
        lacking = [name not in classes and name not in self.recipe.ruled_out(classes) for classes in forms]
        # Another campaign may have left a question optional, so there a few missing answers prove nothing.
        return any(lacking) and (self.reason != "imported" or all(lacking))

    @property
    def is_untouched(self) -> bool:
        """Nobody has been asked about its label, though it may have an imported one."""
        return all(reply.purpose == IMPORTED_LABEL or reply.questions == () for _, reply in self.pages)

    def pattern(self, team: Collection[str]) -> Hashable:
        """Equal for panels that are settled alike, as most are. Who gave which answer makes no difference."""
        people = [person for person, _ in self.pages]
        return (
            (self.reason, self.round == NO_ROUND, self.size, self.stops_early, self.needs_unanimity),
            (self.sendable, self.stuck, self.transcript and self.item),
            *[(people.index(person), person in team, reply) for person, reply in self.pages],
        )


def load_panels(
    workspace: Workspace, items: Collection[str] | None = None, *, adopt: bool = False
) -> dict[str, Panel]:
    """A panel for each of `items` (default: all) that is current and, unless `adopt`, in the campaign."""
    recipe = workspace.recipe
    most, read = recipe.annotation.annotators, class_reader(recipe)
    always_strict = recipe.annotation.adjudicate == "disagreement"
    reviewed = {batch.number for batch in all_rounds(workspace) if batch.adjudicate_all}
    panels = {}
    for item, number, reason, size, stops_early, sendable in panel_rows(workspace, items):
        # Lowering the setting shrinks the panels of every round, but raising it leaves old rounds alone.
        size, is_strict = min(size or most, most), always_strict or number in reviewed
        panels[item] = Panel(recipe, item, number, reason, size, bool(stops_early), is_strict, bool(sendable))
    others = set(items or ()) if adopt else items_beside_batches(workspace, items)
    for item, sendable in sendable_by_item(workspace, others - panels.keys()).items():
        panels[item] = Panel(recipe, item, NO_ROUND, "unsent", most, False, always_strict, sendable)

    read_page = _page_reader(recipe)
    for row in page_rows(workspace, items):
        if panel := panels.get(row[0]):
            panel.pages.append(read_page(*row[1:]))
    for item, stored, *_ in gold_rows(workspace, items):
        panels[item].round = NO_ROUND
        if stored:
            panels[item].pages.append(("", Reply(GOLD_LABEL, "answered", None, read(stored))))
    for item, stored, votes in imported_label_rows(workspace, items):
        if item not in panels:
            continue
        panel, reply = panels[item], Reply(IMPORTED_LABEL, "answered", None, read(stored), json.loads(votes))
        panel.round, panel.reason = NO_ROUND, "imported"
        panel.pages = [*(page for page in panel.pages if page[1].purpose != IMPORTED_LABEL), ("", reply)]
    names = recipe.present_names
    for item, task in referral_rows(workspace, items):
        if item in panels and task in names:
            panels[item].pages.append(("", Reply(REFERRAL, "open", (names[task],))))
    for item, transcript in transcript_asks(workspace, items).items():
        if item in panels:
            panels[item].transcript = transcript
    for item in stuck_items(workspace) & panels.keys():
        panels[item].stuck = True
    return panels


def _page_reader(recipe: Recipe) -> Callable[..., Page]:
    """Decodes a row of `page_rows`. A million pages are a few hundred distinct ones."""
    read_classes, read_questions = class_reader(recipe), question_reader(recipe)

    @cache
    def read_reply(purpose: str, outcome: str, questions: str | None, answers: str) -> Reply:
        # An invalid answer is stored as it came, and may name a class that never was.
        classes = read_classes(answers) if outcome == "answered" else {}
        return Reply(purpose, outcome, read_questions(questions), classes)

    return cache(lambda person, *reply: (person, read_reply(*reply)))


def recent_panels(workspace: Workspace) -> dict[str, Panel]:
    """Enough of the campaign to learn a ranking from, and to draw repeats from."""
    return load_panels(workspace, sent_items(workspace, _RECENT_ASSIGNMENTS))
