"""Settling one question about one item: its value, and whom it still needs.

This is the only rule. A follow-up is a question with too few votes, adjudication and referral are asks of an
expert, and gold and imported labels are answers with more authority.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

from toxcurate.annotate.questions.base import REFERRAL, Ask, Authority, Consensus, Question, voters_expected

DISAGREEMENT = "the annotators disagree"
_TRIES = 2  # Someone whose answer was invalid is asked again, but not for ever.


@dataclass(frozen=True, slots=True)
class Terms:
    """How a question is to be settled on one item."""

    team: Collection[str]  # the annotators who can be asked
    size: int  # how many of them should answer
    may_ask: bool
    stops_early: bool = False  # nobody more is asked once a majority agrees
    needs_unanimity: bool = False
    estimate: Consensus | None = None  # Dawid-Skene's, which replaces the majority once the votes are in


@dataclass(frozen=True, slots=True)
class Settlement:
    value: str | None  # None while it is not settled, and where an expert could not judge it
    method: str  # majority, dawid-skene, imported, expert or gold
    leading: Consensus  # the plain consensus so far, even where the terms ask for more
    dispute: str | None = None  # what an expert must settle, unless further votes do
    is_doubted: bool = False  # the curator has referred it, and no expert has ruled yet
    takes_votes: bool = False  # one more annotator's answer would count
    lacking: int = 0  # annotators to ask, beyond those who have been
    is_pending: bool = False  # a vote is on its way, or can be asked of the team
    is_awaited: bool = False  # it is pending, or waits for a short team to grow

    @property
    def is_overruled(self) -> bool:
        return self.method in ("imported", "expert", "gold")


def settle(question: Question, asks: Sequence[Ask], terms: Terms) -> Settlement:
    """`asks` are all that were made of this question on one item, oldest first."""
    is_referred = any(ask.purpose == REFERRAL for ask in asks)
    if rulings := _highest_rulings(asks):
        ruled, authority = question.ruling(rulings), rulings[0].authority
        is_doubted = is_referred and authority < Authority.EXPERT
        return Settlement(ruled.value, authority.name.lower(), ruled, ruled.dispute, is_doubted)

    asks = [ask for ask in asks if ask.authority is Authority.ANNOTATOR]
    coming = sum(ask.outcome == "open" for ask in asks)
    declined = len({ask.person for ask in asks if ask.outcome in ("skipped", "bad-clip")})
    lacking = 0
    # Passing a declined item round a large team would only show more people what others could not face.
    if terms.may_ask and declined < terms.size:
        lacking = max(0, question.votes_lacking(asks, terms.size, stops_early=terms.stops_early) - coming)
    is_pending = bool(coming or (lacking and free_to_answer(question, asks, terms.team)))
    takes_votes = terms.may_ask and question.votes_lacking(asks, terms.size, stops_early=False) > 0
    # A lone opinion is no dispute, so it waits while the team is short of people.
    is_lone = len(question.heard(asks)) + declined < min(2, terms.size)
    is_awaited = is_pending or (takes_votes and is_lone and len(terms.team) < terms.size)

    votes, voters = [ask for ask in asks if ask.outcome == "answered"], voters_expected(asks, terms.size)
    is_final = not is_pending and 2 * len(votes) > voters
    found = leading = question.consensus(votes, voters, is_final=is_final)
    method = "majority"
    if terms.estimate is not None and is_final:
        found, method = terms.estimate, "dawid-skene"
    if terms.needs_unanimity and found.value and (is_pending or not is_unanimous(question, votes)):
        found = Consensus(None, DISAGREEMENT)
    return Settlement(
        found.value, method, leading, found.dispute, is_referred, takes_votes, lacking, is_pending, is_awaited
    )


def _highest_rulings(asks: Sequence[Ask]) -> list[Ask]:
    """The answers with the most authority, if that is above the annotators'. Flagging a clip is one too."""
    answers = [ask for ask in asks if ask.outcome in ("answered", "bad-clip")]
    highest = max((ask.authority for ask in answers), default=Authority.ANNOTATOR)
    return [ask for ask in answers if ask.authority == highest > Authority.ANNOTATOR]


def is_unanimous(question: Question, answers: Sequence[Ask]) -> bool:
    values = {answer.value for answer in answers if answer.value is not None}
    return all(question.same(one, other) for one, other in combinations(values, 2))


def free_to_answer(question: Question, asks: Sequence[Ask], people: Collection[str]) -> list[str]:
    """Those of `people` who have not had their say, do not have the question now, and did not decline it."""
    taken = question.heard(asks) | unavailable(asks)
    return [person for person in people if person not in taken]


def unavailable(asks: Sequence[Ask]) -> set[str]:
    """The people who have one of these asks open, have declined one, or have used up their tries."""
    invalid = Counter(ask.person for ask in asks if ask.outcome == "invalid")
    others = {ask.person for ask in asks if ask.outcome in ("open", "skipped", "bad-clip")}
    return others | {person for person, tries in invalid.items() if tries >= _TRIES}
