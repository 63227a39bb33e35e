"""What a curator asks for, and the items that would follow from it. Nothing is stored here."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from toxcurate.curate.editing.span_text import SpanText, TextNeeded, span_text, tidy, words_of_item
from toxcurate.curate.itemizing import words_between
from toxcurate.curate.items import with_words
from toxcurate.curate.segmenting import flags_of
from toxcurate.files import digest
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, DOUBT_FLAGS, HELD_ELSEWHERE
from toxcurate.schemas.records import Item, Source, Word
from toxcurate.text.cleanup import cleanup_flags
from toxcurate.text.spacing import join_words
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import corrections, edits
from toxcurate.workspace.queries.holds import Hold, holds_on
from toxcurate.workspace.queries.items import get_items, raw_text, span_item_id
from toxcurate.workspace.queries.sources import get_source, words_of

AUTHOR = "curator"
MIN_SPAN_SECONDS = 0.05
MAX_SPAN_SECONDS = 600
MAX_TEXT_CHARACTERS = 20_000
MARK_LENGTH = 6
_END_SLACK_SECONDS = 0.1


def mark(value: object) -> str:
    """A few hex digits that stand for a value, so that a writer can say briefly what they saw."""
    return digest(value)[:MARK_LENGTH]


def text_mark(text: str) -> str:
    return mark(tidy(text))


def flags_mark(flags: Iterable[str]) -> str:
    return mark(sorted(flags))


def hold_mark(hold: Hold) -> str:
    return mark(hold.first_hold)


@dataclass(frozen=True, slots=True)
class Basis:
    """What the writer of a change saw of its items, as marks. An empty one has seen no person's work."""

    texts: frozenset[str] = frozenset()
    flags: str | None = None
    holds: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Change:
    """One item as it should be. None leaves a field as it is, or lets it follow from the others.

    Several `items` are merged, and none adds an item to `source`. Two changes of one item split it.
    """

    items: Sequence[str] = ()
    source: str = ""
    start: float | None = None
    end: float | None = None
    text: str | None = None
    flags: tuple[str, ...] | None = None
    basis: Basis = Basis()

    @property
    def keeps_span(self) -> bool:
        return len(self.items) == 1 and self.start is None and self.end is None

    @property
    def keeps_all(self) -> bool:
        return self.keeps_span and self.text is None and self.flags is None


class OutdatedChange(ValueError):
    """A change would replace something that its writer has not seen. The message shows both."""


@dataclass(frozen=True, slots=True)
class DraftItem:
    """An item as an edit would leave it."""

    item: Item  # with the text that would stand
    predecessors: Sequence[str]
    raw_text: str = ""  # used only if the item is new
    author: str | None = None  # of the text; None if it needs no correction


@lru_cache(maxsize=1024)
def parse_flags(written: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, re.split(r"[\s,;]+", written.lower().replace("-", "_")))))


class Draft:
    """The outcome of some changes, which are numbered. `stored` has the items that they name."""

    def __init__(self, workspace: Workspace, changes: Mapping[int, Change], stored: Mapping[str, Item]):
        self._workspace = workspace
        self._words = lru_cache(maxsize=8)(partial(words_of, workspace))
        self._uses = Counter(item for change in changes.values() for item in change.items)
        self._merged = {item for c in changes.values() if len(c.items) > 1 for item in c.items}
        self.stored = dict(stored)
        self.superseded = edits.superseded_ids(workspace)
        self.wanted: dict[str, DraftItem] = {}  # by id
        self.results: dict[int, str] = {}  # for each change that asks for something, its item's id
        self.problems: dict[int, ValueError] = {}
        for number, change in changes.items():
            try:
                self._add(number, change)
            except ValueError as error:
                self.problems[number] = error

    def _add(self, number: int, change: Change) -> None:
        olds = [self.stored[item] for item in change.items]
        if change.keeps_all and (olds[0].id in self._merged or olds[0].id in self.superseded):
            return
        if len(change.text or "") > MAX_TEXT_CHARACTERS:
            raise ValueError(f"its text is over {MAX_TEXT_CHARACTERS:,} characters; split the item")
        if change.keeps_span:
            if olds[0].id in self.superseded:
                raise ValueError(f"an earlier edit has replaced {olds[0].id}; export a new table")
            self._check_basis(change, olds)
            wanted = _mended(change, olds[0])
        else:
            source, span = self._place(change, olds)
            item_id = span_item_id(source.content_hash or source.id, *span)
            if self._was_made_before(item_id, olds):
                (self.stored[item_id],) = get_items(self._workspace, [item_id])
                self._add(number, replace(change, items=[item_id], start=None, end=None))
                return
            present = [] if item_id in self.superseded else get_items(self._workspace, [item_id])
            self._check_basis(change, [*olds, *present])
            wanted = self._reshaped(change, olds, source, Item(item_id, source.id, "edit", *span))
        item = wanted.item
        if HELD_ELSEWHERE not in item.flags and any(HELD_ELSEWHERE in old.flags for old in olds):
            raise ValueError(
                f"keep {HELD_ELSEWHERE}: it repeats speech that is held or redacted in another source, "
                f"which `curate joins {item.source}` names. "
                "Release it there, redact the same words here, or `curate part` the two"
            )
        if item.id in self.wanted and self.wanted[item.id].item != item:
            raise ValueError("an earlier row gives the same span other values; to split, change the times")
        self.wanted[item.id] = wanted
        if not change.keeps_all:
            self.results[number] = item.id

    def _was_made_before(self, item_id: str, olds: list[Item]) -> bool:
        """Whether an earlier edit gave these items this very span, or added it if there are none."""
        successors = partial(edits.successors, self._workspace)
        if not olds:
            is_here = raw_text(self._workspace, item_id) is not None
            return is_here and (item_id not in self.superseded or bool(successors(item_id)))
        replaced = [old.id for old in olds if old.id in self.superseded]
        if replaced and item_id not in successors(replaced[0]):
            raise ValueError(f"an earlier edit has replaced {replaced[0]}; export a new table")
        return bool(replaced)

    def _check_basis(self, change: Change, items: list[Item]) -> None:
        """Refuses a change to a text or to flags that are no longer as its writer saw them."""
        basis = change.basis
        for item in items if change.text is not None else ():
            if tidy(item.text) != tidy(change.text or "") and not self._has_seen_text(basis, item):
                now = _what_became_of(item, corrections.latest_author(self._workspace, item.id))
                raise OutdatedChange(f"{now}, and you wrote {change.text!r} without seeing that")
        if change.flags is None or not change.items:
            return
        olds = items[: len(change.items)]
        holds = [hold for found in holds_on(self._workspace, change.items).values() for hold in found]
        unseen = [
            hold for hold in holds if hold.flag not in change.flags and hold_mark(hold) not in basis.holds
        ]
        yours = f"you wrote the flags {' '.join(change.flags)!r}"
        if unseen:
            raise OutdatedChange(
                f"it is now held as {unseen[0].flag!r}, and {yours} without seeing that hold"
            )
        if basis.flags and {basis.flags, flags_mark(change.flags)}.isdisjoint(
            flags_mark(o.flags) for o in olds
        ):
            now = " ".join(olds[0].flags)
            raise OutdatedChange(f"its flags are now {now!r}, and {yours} without seeing them")

    def _has_seen_text(self, basis: Basis, item: Item) -> bool:
        """A writer who names no text may replace the machine's, but not a person's."""
        if basis.texts:
            return text_mark(item.text) in basis.texts
        return corrections.latest_author(self._workspace, item.id) is None

    def _place(self, change: Change, olds: list[Item]) -> tuple[Source, tuple[float, float]]:
        source = get_source(self._workspace, olds[0].source if olds else change.source)
        if source is None:
            raise ValueError("it names no item and no known source; a new item needs source, start and end")
        return source, _span(change, olds, source)

    def _reshaped(self, change: Change, olds: list[Item], source: Source, item: Item) -> DraftItem:
        """Gives `item`, which has only its span, all that follows from that."""
        start, end = item.start or 0, item.end or 0
        olds = sorted(olds, key=lambda old: old.start or 0)
        words = self._words(source.id)
        raw_texts = {old.id: raw_text(self._workspace, old.id) or "" for old in olds}
        own = {old.id: words_of_item(words, old, raw_texts[old.id]) for old in olds}
        # The words in the old items' time that are not theirs are a second speaker's.
        others = {word for old in olds for word in words_between(words, old.start or 0, old.end or 0)}
        others.difference_update(*own.values())
        said = [word for word in words_between(words, start, end) if word not in others]
        found = self._text(change, item, said)
        raw, author = join_words(said), found.author
        # Where nothing was transcribed, the text of a corpus's table is all that came before any correction.
        given = [raw_texts[old.id] for old in olds if old.origin in ("table", "import")]
        if not said and any(given):
            item, raw = replace(item, origin="table"), tidy(" ".join(dict.fromkeys(given)))
            if raw == found.text:
                author = None
        doubts = _doubts(found.unchecked, olds, own) if change.text is None else []
        model = olds[0] if olds else replace(item, flags=source.flags)
        untrue = self._mended_flags(end - start) | DOUBT_FLAGS.difference(doubts) | {DISPUTED_TRANSCRIPT}
        kept = [flag for flag in _flags_after(found.text, olds or [model]) if flag not in untrue]
        flags = tuple(dict.fromkeys(kept + doubts)) if change.flags is None else change.flags
        item = replace(item, text=found.text, speaker=model.speaker, flags=flags)
        return DraftItem(with_words(item, said), change.items, raw, author)

    def _text(self, change: Change, item: Item, said: list[Word]) -> SpanText:
        """Typed text is the curator's own, unless the span would read so anyway."""
        span = item.start or 0, item.end or 0
        written = corrections.written_texts(self._workspace, item.source, *span)
        # What the curator had before them comes first, and then what the other current items say.
        written.sort(key=lambda text: (text.item.id not in change.items, text.superseded))
        split = {old for old in change.items if self._uses[old] > 1} - self._merged
        try:
            found = span_text(self._words(item.source), said, written, span, change.items, split)
        except TextNeeded:
            if change.text is None:
                raise
            return SpanText(tidy(change.text), AUTHOR, [])
        if change.text is None:
            return found
        return SpanText(tidy(change.text), found.author if tidy(change.text) == found.text else AUTHOR, [])

    def _mended_flags(self, seconds: float) -> set[str]:
        """The flags that are untrue of a span of this length that the curator has picked out."""
        limits, seconds = self._workspace.recipe.cut, round(seconds, 3)
        untrue = {
            "no_speech": True,
            "too_short": seconds >= limits.min_seconds,
            "too_long": seconds <= limits.max_seconds,
        }
        return {flag for flag in untrue if untrue[flag]}


def _what_became_of(item: Item, author: str | None) -> str:
    if author is None:
        return f"its text has since become {item.text!r}"
    who = "a curator has" if author == AUTHOR else "annotators have"
    return f"{who} since corrected it to {item.text!r}"


def _mended(change: Change, old: Item) -> DraftItem:
    """The item with another text or other flags."""
    if change.keeps_all:
        return DraftItem(old, change.items)
    text = old.text if change.text is None else tidy(change.text)
    flags = _flags_after(text, [old]) if change.flags is None else change.flags
    # Clearing a dispute makes the text the curator's own. Otherwise resolving would raise it again.
    is_ruling = tidy(old.text) != tidy(text) or DISPUTED_TRANSCRIPT in set(old.flags) - set(flags)
    return DraftItem(replace(old, text=text, flags=flags), change.items, author=AUTHOR if is_ruling else None)


def _doubts(unchecked: list[Word], olds: list[Item], own: Mapping[str, Sequence[Word]]) -> list[str]:
    """The doubts about these words that nobody has cleared. `own` has the words of each old item."""
    taken = {word for words in own.values() for word in words}
    flags = list(flags_of([word for word in unchecked if word not in taken]))
    for old in olds:
        if not old.text or not set(unchecked).isdisjoint(own[old.id]):
            flags += old.flags
    return [flag for flag in flags if flag in DOUBT_FLAGS]


def _span(change: Change, olds: list[Item], source: Source) -> tuple[float, float]:
    if any(old.source != source.id for old in olds):
        raise ValueError("items of different sources cannot be merged")
    if source.duration is None or any(old.start is None for old in olds):
        raise ValueError("this item has no media here, so only its text and flags can change")
    start = min((old.start or 0 for old in olds), default=None) if change.start is None else change.start
    end = max((old.end or 0 for old in olds), default=None) if change.end is None else change.end
    if start is None or end is None or start < 0 or not MIN_SPAN_SECONDS <= end - start <= MAX_SPAN_SECONDS:
        raise ValueError(f"end must come {MIN_SPAN_SECONDS} to {MAX_SPAN_SECONDS} seconds after start")
    if end > source.duration + _END_SLACK_SECONDS:
        raise ValueError(f"it ends at {end} s, but its source lasts {source.duration} s")
    return round(start, 3), round(end, 3)


def _flags_after(text: str, olds: list[Item]) -> tuple[str, ...]:
    """The old flags. A new text settles a dispute, and has its marks for clean-up worked out again."""
    flags = [flag for old in olds for flag in old.flags]
    if [text] != [old.text for old in olds]:
        outdated = {DISPUTED_TRANSCRIPT, *(flag for old in olds for flag in cleanup_flags(old.text))}
        flags = [flag for flag in flags if flag not in outdated] + cleanup_flags(text)
    return tuple(dict.fromkeys(flags))
