"""Choosing an item's transcript from what people typed. It changes only where someone meant it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import transcripts as queries
from toxcurate.workspace.queries.assignments import FIRST_ROUND
from toxcurate.workspace.queries.items import get_items, update_item

CONFLICT, UNCONFIRMED = "conflicting transcripts", "a large change to the transcript, by one person"
_RESTORED = "restored"  # the author of a correction that puts the earlier text back
_EXPERTS = ("adjudication", "gold-setting")

_LARGE_CHANGE = 0.4  # of the letters
# Two romanisations of the same words differ here and there by a letter or two: nahi and nahin, tu and too.
_RESPELT_RUN, _RESPELT_SHARE = 2, 0.3
_FORM_KEYS = re.compile(r"\d[a-z]{0,3}|[a-z]{1,3}\d")  # what answering leaves in a box that has the focus


class Hearing(NamedTuple):
    """What one answer says of the transcript."""

    annotator: str
    reason: str
    text: str | None  # None: they left it alone
    shown: str | None  # None: not recorded
    submitted_at: str
    assigned_at: str


@dataclass(frozen=True)
class Choice:
    text: str
    author: str = _RESTORED
    dispute: str | None = None  # why it cannot be relied on
    proposals: Sequence[Sequence[Hearing]] = ()  # those that are still open, alike ones together


def choose_transcripts(
    workspace: Workspace, items: Iterable[str] | None, unfinished: Collection[str] = ()
) -> dict[str, Choice]:
    """For those of the items (None: all) on which anyone ever typed one. Votes on `unfinished` items wait."""
    texts = queries.typed_on(workspace, items)
    hearings = defaultdict(list)
    for item, *fields in queries.hearing_rows(workspace, texts):
        hearing = Hearing(*fields)
        if not (item in unfinished and hearing.reason in FIRST_ROUND):
            hearings[item].append(hearing._replace(text=(hearing.text or "").strip() or None))
    return {item: _choose(hearings[item], *own) for item, own in texts.items()}


def apply_transcripts(workspace: Workspace, choices: dict[str, Choice]) -> None:
    """Gives each item its chosen text, and flags it for as long as that is in dispute."""
    correct = corrector(workspace)
    for item in get_items(workspace, choices):
        choice = choices[item.id]
        if choice.text != item.text:
            correct(item.id, choice.text, choice.author)
            queries.accept_newest_correction(workspace)
        if bool(choice.dispute) != (DISPUTED_TRANSCRIPT in item.flags):
            others = tuple(flag for flag in item.flags if flag != DISPUTED_TRANSCRIPT)
            update_item(workspace, item.id, flags=others + (DISPUTED_TRANSCRIPT,) * bool(choice.dispute))


def corrector(workspace: Workspace) -> Callable[[str, str, str], None]:
    """Takes an item, its new text and the author. The word lists that romanising needs load at first use."""
    lexicon = cache(lambda: load_lexicon(workspace.recipe.lexicon, workspace.root))

    def correct(item: str, text: str, author: str) -> None:
        from toxcurate.curate.items import add_correction

        add_correction(workspace, item, text, author, lexicon())

    return correct


def _choose(hearings: list[Hearing], present: str, own: str, own_time: str) -> Choice:
    """`own` is the text but for annotators and experts. The curator's own beats all that came before it."""
    hearings = [hearing for hearing in hearings if hearing.submitted_at > own_time]
    # Leaving a page alone approves its text, unless the curator has since changed that behind it.
    experts = [
        hearing._replace(shown=present if hearing.shown is None else hearing.shown)
        for hearing in hearings
        if hearing.reason in _EXPERTS and (hearing.text or hearing.assigned_at > own_time)
    ]
    if experts:
        return _by_experts(experts)
    proposals = [hearing for hearing in hearings if hearing.text]
    typed, choice = {hearing.text for hearing in proposals}, Choice(own)
    # Someone who was shown another's correction builds on it, and does not contradict it.
    layer = [hearing for hearing in proposals if hearing.shown == own or hearing.shown not in typed]
    while layer and not (choice := _by_annotators(layer, choice)).dispute:
        proposals = [hearing for hearing in proposals if hearing not in layer]
        layer = [hearing for hearing in proposals if hearing.shown == choice.text]
    return choice


def _by_experts(hearings: list[Hearing]) -> Choice:
    """The latest correction, or else the text approved. Experts who set gold blind may differ."""
    typed = {hearing.text for hearing in hearings if hearing.text}
    stances: dict[str, Hearing] = {}
    for hearing in hearings:
        if hearing.text or hearing.shown in typed:
            stances.pop(hearing.annotator, None)
            stances[hearing.annotator] = hearing._replace(text=hearing.text or hearing.shown)
    if not stances:
        return Choice(hearings[-1].shown or "", hearings[-1].annotator)
    last, groups = [*stances.values()][-1], _alike(stances.values())
    choice = Choice(last.text or "", last.annotator)
    is_disputed = len(groups) > 1 and last.reason == "gold-setting"
    return replace(choice, dispute=CONFLICT, proposals=groups) if is_disputed else choice


def _by_annotators(proposals: list[Hearing], before: Choice) -> Choice:
    """The text that most of those who typed one agree on. One person alone can make only a small change."""
    latest = {hearing.annotator: hearing for hearing in proposals}
    groups = _alike(latest.values())
    if 2 * len(groups[0]) <= len(latest):
        return replace(before, dispute=CONFLICT, proposals=groups)
    if len(latest) == 1 and _needs_seconding(before.text, groups[0][0].text or ""):
        return replace(before, dispute=UNCONFIRMED, proposals=groups)
    uses = Counter(hearing.text for hearing in groups[0])
    # The script of the earlier text, and in that the commonest wording.
    best = max(groups[0], key=lambda h: (_is_roman(h.text or "") == _is_roman(before.text), uses[h.text]))
    return Choice(best.text or "", best.annotator)


def _alike(proposals: Iterable[Hearing]) -> list[list[Hearing]]:
    """Those that say the same together, the most backed first."""
    groups: list[list[Hearing]] = []
    # Two romanisations are known to be alike only through the text that both spell, so that comes first.
    for hearing in sorted(proposals, key=lambda hearing: _is_roman(hearing.text or "")):
        group = next(
            (group for group in groups if _say_the_same(group[0].text or "", hearing.text or "")), None
        )
        if group is None:
            groups.append(group := [])
        group.append(hearing)
    return sorted(groups, key=len, reverse=True)


def _is_roman(text: str) -> bool:
    return normalize(text).isascii()


def _letters(text: str) -> str:
    from toxcurate.text.romanize import romanize

    return normalize(romanize(text)).replace(" ", "")


def _say_the_same(one: str, other: str) -> bool:
    """But for case, punctuation, spacing and script."""
    from rapidfuzz.distance import Levenshtein

    first, second = _letters(one), _letters(other)
    if first == second or _roman_words(one) == _roman_words(other) or (_is_roman(one) and _is_roman(other)):
        return first == second
    changes = "".join(
        "."
        if step.tag == "equal"
        else "x" * max(step.src_end - step.src_start, step.dest_end - step.dest_start)
        for step in Levenshtein.opcodes(first, second)
    )
    return "x" * (_RESPELT_RUN + 1) not in changes and changes.count("x") <= _RESPELT_SHARE * len(first)


def _roman_words(text: str) -> int:
    return sum(word.isascii() for word in normalize(text).split())


def _needs_seconding(before: str, after: str) -> bool:
    from rapidfuzz.distance import Levenshtein

    old, new = _letters(before), _letters(after)
    steps = [step for step in Levenshtein.opcodes(old, new) if step.tag != "equal"]
    if [step.tag for step in steps] == ["insert"] and _FORM_KEYS.fullmatch(
        new[steps[0].dest_start : steps[0].dest_end]
    ):
        return True
    return bool(Levenshtein.normalized_distance(old, new) > _LARGE_CHANGE)
