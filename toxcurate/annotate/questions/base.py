"""What every kind of question must be able to do, and the asks that it does it with."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from toxcurate.annotate.studio.controls import Controls

# The purposes of asks that no assignment stands behind. The others are named by an assignment's reason.
IMPORTED_LABEL, GOLD_LABEL, REFERRAL = "imported label", "gold label", "referral"


class Authority(IntEnum):
    """Where answers differ, those with the most authority stand."""

    ANNOTATOR = 0
    IMPORTED = 1
    EXPERT = 2
    GOLD = 3


_AUTHORITIES = {
    IMPORTED_LABEL: Authority.IMPORTED,
    REFERRAL: Authority.EXPERT,
    "adjudication": Authority.EXPERT,
    "gold-setting": Authority.EXPERT,
    GOLD_LABEL: Authority.GOLD,
}


def authority_of(purpose: str) -> Authority:
    return _AUTHORITIES.get(purpose, Authority.ANNOTATOR)


class Ask(NamedTuple):
    """One question about one item, put to one person, and what came of it."""

    person: str  # empty for gold, an imported label, and a referral to whichever expert is free
    purpose: str
    # open, answered, skipped, bad-clip, invalid, or ruled-out where the person's other answers hid it
    outcome: str
    value: str | None = None  # None unless it is answered, and where they left what was shown
    shown: str | None = None  # what a prefilled control held when the person saw it

    @property
    def authority(self) -> Authority:
        return authority_of(self.purpose)

    @property
    def is_vote(self) -> bool:
        return self.outcome == "answered" and self.authority is Authority.ANNOTATOR


class Consensus(NamedTuple):
    """What some answers to one question come to."""

    value: str | None
    dispute: str | None = None  # why they do not settle the question
    author: str | None = None  # who wrote the value, if it is in someone's own words
    proposals: Sequence[Ask] = ()  # changes to the value that nobody has seconded


class Column(NamedTuple):
    """A column of an export."""

    type: str  # as a manifest names it, such as "list<int64>"
    meaning: str


class Question(ABC):
    """Each kind brings its own control, comparison, consensus and columns. `settle` does the rest."""

    name: str
    prompt: str
    meaning: str  # what an export says of the column that holds its answers
    is_asked = True  # False where the recipe derives it from other answers
    is_required = True  # an item is not labelled without it, so it can call for an expert

    @abstractmethod
    def add_control(self, controls: Controls) -> None:
        """Puts the question on the form."""

    @abstractmethod
    def consensus(self, votes: Sequence[Ask], size: int, *, is_final: bool) -> Consensus:
        """`size` is the number of votes that there should be. With `is_final`, no more will come."""

    @abstractmethod
    def describe(self, votes: Sequence[Ask]) -> list[str]:
        """The votes as lines for an expert, without the voters' names."""

    def vote_columns(self) -> dict[str, Column]:
        """The columns in which an export gives the votes behind the label."""
        return {}

    def vote_cells(self, label: str, votes: Mapping[str, float]) -> Sequence[object]:
        """A row's value for each of `vote_columns`. `votes` has a count or a share of each value."""
        return ()

    def applies(self, values: Mapping[str, str | None], undecided: Sequence[str] = ()) -> bool:
        """Whether these answers to other questions leave it on the form. Any `undecided` ones might."""
        return True

    def same(self, one: str, other: str) -> bool:
        return one == other

    def ruling(self, rulings: Sequence[Ask]) -> Consensus:
        """What answers of one authority above the annotators' come to. They are given oldest first."""
        return Consensus(rulings[-1].value)

    def votes_lacking(self, asks: Sequence[Ask], size: int, *, stops_early: bool) -> int:
        """How many more annotators should answer. With `stops_early`, only as many as a majority needs."""
        return (size // 2 + 1 if stops_early else size) - len(self.heard(asks))

    def heard(self, asks: Sequence[Ask]) -> set[str]:
        """The people who have had their say."""
        return {ask.person for ask in asks if ask.outcome in ("answered", "ruled-out")}

    def from_stored(self, value: str) -> str:
        """A stored value in the recipe's present terms."""
        return value

    def from_cell(self, cell: str) -> str:
        """The value that a table's cell spells. A cell that spells none comes back, and is refused later."""
        return cell

    def title_of(self, value: str) -> str:
        """A value as the form shows it."""
        return value


def voters_expected(asks: Sequence[Ask], size: int) -> int:
    """Those of `size` people who reach the question. A lone vote is no majority, unless `size` is 1."""
    ruled_out = sum(ask.outcome == "ruled-out" for ask in asks)
    return max(size - ruled_out, min(2, size))
