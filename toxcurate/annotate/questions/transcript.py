"""The transcript: a text that every page shows prefilled, and that one annotator cannot change alone."""

from collections import Counter
from collections.abc import Sequence

from toxcurate.annotate.questions.base import Ask, Consensus, Question
from toxcurate.annotate.studio.controls import TRANSCRIPT, Controls
from toxcurate.text.sounds_alike import say_the_same

CONFLICT, UNCONFIRMED = "conflicting transcripts", "a change to the transcript, by one person"
MOST_LISTENERS = 3  # who are asked for the transcript alone; after them it is an expert's to settle


class TranscriptQuestion(Question):
    """A changed text stands once a second person has typed it, or has heard it and left it."""

    name, prompt = TRANSCRIPT, "Correct the transcript, if it is wrong"
    meaning = "What is said or written, with accepted corrections"

    def __init__(self, original: str = "") -> None:
        """`original` is the text that the answers are about: the machine's, or the curator's latest."""
        self._original = original

    def add_control(self, controls: Controls) -> None:
        controls.add_text_box(self.name, self.prompt, prefilled="$text")

    def same(self, one: str, other: str) -> bool:
        return one == other or say_the_same(one, other)

    def consensus(self, votes: Sequence[Ask], size: int, *, is_final: bool) -> Consensus:
        accepted = Consensus(self._original)
        recent: list[Ask] = []  # the votes for the accepted text, and all since
        waiting: list[Ask] = []
        # A change that someone was shown may since have been taken back by the person who typed it.
        typed = {vote.shown for vote in votes if vote.shown and not self.same(vote.shown, self._original)}
        typed.update(vote.value for vote in votes if vote.value)
        for vote in votes:
            recent.append(vote)
            if vote.value is not None:
                # Typing over a waiting text replaces it, as changing one's own mind does.
                waiting = [old for old in waiting if old.value != vote.shown and old.person != vote.person]
                waiting.append(vote)
            for proposal in waiting:
                backers = self._backers(proposal, recent, typed)
                if len({backer.person for backer in backers}) > 1:
                    accepted, recent, waiting = _best_wording(backers, accepted), backers, []
                    break
        dispute = None if not waiting else UNCONFIRMED if len(waiting) == 1 else CONFLICT
        return accepted._replace(dispute=dispute, proposals=waiting)

    def _backers(self, proposal: Ask, votes: Sequence[Ask], typed: set[str]) -> list[Ask]:
        """The votes that typed the same, or were shown a `typed` text that is the same and left it."""
        alike = {text for text in typed if self.same(text, proposal.value or "")}
        # Two romanisations are known to be alike only through the text that both spell.
        alike |= {
            text for text in typed if any(self.same(text, other) for other in alike if not _is_roman(other))
        }
        return [vote for vote in votes if (vote.value or vote.shown) in alike]

    def ruling(self, rulings: Sequence[Ask]) -> Consensus:
        """The latest text that an expert typed, or else approved. Experts who set gold blind may differ."""
        typed = {ruling.value for ruling in rulings if ruling.value}
        latest: dict[str, Ask] = {}
        for ruling in rulings:
            if not typed or ruling.value or ruling.shown in typed:
                latest.pop(ruling.person, None)
                latest[ruling.person] = ruling._replace(value=ruling.value or ruling.shown or "")
        *earlier, last = latest.values()
        rivals = [other for other in earlier if not self.same(other.value or "", last.value or "")]
        if rivals and last.purpose == "gold-setting":
            return Consensus(last.value, CONFLICT, last.person, [*rivals, last])
        return Consensus(last.value, author=last.person)

    def votes_lacking(self, asks: Sequence[Ask], size: int, *, stops_early: bool) -> int:
        listeners = {ask.person for ask in asks if ask.purpose == "transcript" and ask.outcome != "open"}
        return int(self._unconfirmed(asks) is not None and len(listeners) < MOST_LISTENERS)

    def heard(self, asks: Sequence[Ask]) -> set[str]:
        """Someone who labelled the item before a change was typed has not yet heard that change."""
        heard = {ask.person for ask in asks if ask.purpose == "transcript" and ask.outcome == "answered"}
        if proposal := self._unconfirmed(asks):
            heard.add(proposal.person)
        return heard

    def _unconfirmed(self, asks: Sequence[Ask]) -> Ask | None:
        votes = [ask for ask in asks if ask.outcome == "answered"]
        return waiting_change(self.consensus(votes, len(votes), is_final=False))

    def describe(self, votes: Sequence[Ask]) -> list[str]:
        typed = Counter(vote.value for vote in votes if vote.value)
        return sorted(f"Transcript from {count}: {text}" for text, count in typed.items())


def waiting_change(consensus: Consensus) -> Ask | None:
    """The one change that needs only a second person. Of rival changes, none is shown to annotators."""
    return consensus.proposals[0] if consensus.dispute == UNCONFIRMED else None


def _best_wording(backers: Sequence[Ask], before: Consensus) -> Consensus:
    """Of texts that say the same, prefers the earlier script, then one not typed over, then the commonest."""
    typed = [backer for backer in backers if backer.value]
    uses, typed_over = Counter(vote.value or vote.shown for vote in backers), {vote.shown for vote in typed}

    def merit(vote: Ask) -> tuple[bool, bool, int]:
        keeps_script = _is_roman(vote.value or "") == _is_roman(before.value or "")
        return keeps_script, vote.value not in typed_over, uses[vote.value]

    best = max(typed, key=merit)
    return Consensus(best.value, author=best.person)


def _is_roman(text: str) -> bool:
    return all(letter.isascii() for letter in text if letter.isalpha())
