"""What a curator asks for, and the items that would follow from it. Nothing is stored here."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from toxcurate.curate.editing.span_text import text_between, tidy, unchecked_words
from toxcurate.curate.items import with_words
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, DOUBT_FLAGS
from toxcurate.schemas.records import Item, Source
from toxcurate.text.cleanup import cleanup_flags
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import edits
from toxcurate.workspace.queries.items import span_item_id
from toxcurate.workspace.queries.sources import get_source, words_of

MIN_SPAN_SECONDS = 0.05
MAX_SPAN_SECONDS = 600
MAX_TEXT_CHARACTERS = 20_000
_END_SLACK_SECONDS = 0.1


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

    @property
    def keeps_span(self) -> bool:
        return len(self.items) == 1 and self.start is None and self.end is None

    @property
    def keeps_all(self) -> bool:
        return self.keeps_span and self.text is None and self.flags is None


@lru_cache(maxsize=1024)
def parse_flags(written: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, re.split(r"[\s,;]+", written.lower().replace("-", "_")))))


class Plan:
    """The outcome of some changes, which are numbered. `stored` has the items that they name."""

    def __init__(self, workspace: Workspace, changes: Mapping[int, Change], stored: Mapping[str, Item]):
        self._workspace = workspace
        self._words = lru_cache(maxsize=8)(partial(words_of, workspace))
        self._uses = Counter(item for change in changes.values() for item in change.items)
        self._merged = {item for c in changes.values() if len(c.items) > 1 for item in c.items}
        self.stored = stored
        self.superseded = edits.superseded_ids(workspace)
        self.wanted: dict[str, tuple[Item, Sequence[str]]] = {}  # by id: the item, and those it comes from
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
        item = _mended(change, olds[0]) if change.keeps_span else self._reshaped(change, olds)
        if replaced := [old.id for old in olds if old.id in self.superseded]:
            if not edits.is_succession(self._workspace, replaced[0], item.id):
                raise ValueError(f"an earlier edit has replaced {replaced[0]}; export a new table")
            if item.id in self.superseded:
                return
        if item.id in self.wanted and self.wanted[item.id][0] != item:
            raise ValueError("an earlier row gives the same span other values; to split, change the times")
        self.wanted[item.id] = item, change.items
        if not change.keeps_all:
            self.results[number] = item.id

    def _reshaped(self, change: Change, olds: list[Item]) -> Item:
        source = get_source(self._workspace, olds[0].source if olds else change.source)
        if source is None:
            raise ValueError("it names no item and no known source; a new item needs source, start and end")
        start, end = _span(change, olds, source)
        olds = sorted(olds, key=lambda old: old.start or 0)
        if change.text is None:
            words = self._words(source.id)
            split = {old.id for old in olds if self._uses[old.id] > 1} - self._merged
            text = text_between(words, olds, start, end, split)
            heard, doubts = unchecked_words(words, olds, start, end)
        else:
            text, heard, doubts = tidy(change.text), [], []
        item_id = span_item_id(source.content_hash or source.id, start, end)
        model = olds[0] if olds else Item(item_id, source.id, "edit", flags=source.flags)
        untrue = self._mended_flags(end - start) | DOUBT_FLAGS.difference(doubts) | {DISPUTED_TRANSCRIPT}
        kept = [flag for flag in _flags_after(text, olds or [model]) if flag not in untrue]
        flags = tuple(dict.fromkeys(kept + doubts)) if change.flags is None else change.flags
        item = Item(item_id, source.id, "edit", start, end, text, speaker=model.speaker, flags=flags)
        return with_words(item, heard)

    def _mended_flags(self, seconds: float) -> set[str]:
        """The flags that are untrue of a span of this length that the curator has picked out."""
        limits, seconds = self._workspace.recipe.cut, round(seconds, 3)
        untrue = {
            "no_speech": True,
            "too_short": seconds >= limits.min_seconds,
            "too_long": seconds <= limits.max_seconds,
        }
        return {flag for flag in untrue if untrue[flag]}


def _mended(change: Change, old: Item) -> Item:
    if change.keeps_all:
        return old
    text = old.text if change.text is None else tidy(change.text)
    return replace(old, text=text, flags=_flags_after(text, [old]) if change.flags is None else change.flags)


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
