"""Redactions: words that are masked in every text that leaves the workspace, and silenced in every clip.

A redaction is a curator's, or is a contact that the rule in `text.masking` finds. It belongs to a stretch
of the recording, so it reaches every item that overlaps the stretch, however that is corrected or redrawn.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import inf

from rapidfuzz.fuzz import partial_ratio

from toxcurate.files import digest
from toxcurate.schemas.records import Word
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.text.masking import REDACTED, Masked, apply_masks, find_contacts, find_numbers, joined_masks
from toxcurate.text.romanize import romanize
from toxcurate.text.sounds_alike import consonants
from toxcurate.text.tokens import (
    counterpart,
    find_phrases,
    follow,
    phrase_of,
    token_keys,
    tokenize,
    tokens_between,
)
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import redactions as stored
from toxcurate.workspace.queries.copies import words_during
from toxcurate.workspace.queries.redactions import ItemTexts, Redaction
from toxcurate.workspace.queries.sources import has_measured_times, spans_of, words_of

Silences = tuple[tuple[float, float], ...]  # each with its start and end, in the source's seconds

# Measured word times can be out by this much, so a silence reaches this far into the words on either side.
MARGIN_SECONDS = 0.15
# A silence also takes in this much of the pause on either side, where a recogniser may have missed a digit.
_PAUSE_SECONDS = 1.0
_QUICKEST_TOKEN_SECONDS = 0.1  # Typed words that would have less time than this were said somewhere else.
_LONGEST_CONTACT_SECONDS = 30  # from its first word to its last
_SHORTEST_NAME = 3  # characters
# A word sounds like a redacted one if it has this many consonants, and this percentage of them match.
_FEWEST_CONSONANTS, _LEAST_LIKENESS = 2, 75


@dataclass(frozen=True)
class RedactedItem:
    """An item that redactions reach."""

    texts: ItemTexts
    heard: list[str]  # the tokens of the source's words that lie in it
    redactions: dict[Redaction, set[int]]  # each with the indices in `heard` that it covers

    def masks(self, redaction: Redaction, text: str) -> list[Masked]:
        """The tokens that a redaction covers in some wording of this item."""
        in_heard, raw = self.redactions[redaction], self.texts.raw_text
        covered = _covered(redaction, text, self.heard, in_heard)
        if text != raw:  # A second transcription may have left the source's words unlike the item's.
            in_raw = _covered(redaction, raw, self.heard, in_heard)
            covered |= _covered(redaction, text, token_keys(raw), in_raw)
        tokens = tokenize(text)
        return [
            Masked(tokens[i].start, tokens[i].end, redaction.contact or REDACTED) for i in sorted(covered)
        ]

    def words(self, redaction: Redaction) -> list[str]:
        """What a redaction covers in each wording that has any of it, starting with the present one."""
        found = []
        for text in self.texts.wordings:
            if masks := self.masks(redaction, text):
                found.append(" ... ".join(text[start:end] for start, end, _ in joined_masks(text, masks)))
        return found

    def quotations(self, text: str) -> Iterator[Masked]:
        """Where a text about the item has a whole contact, or any word that the curator redacted."""
        tokens = tokenize(text)
        for redaction in self.redactions:
            quoted = {index for match in find_phrases(token_keys(text), redaction.phrases) for index in match}
            if not redaction.contact:
                words = " ".join(self.words(redaction))
                names = {
                    key for key in token_keys(f"{words} {romanize(words)}") if len(key) >= _SHORTEST_NAME
                }
                quoted.update(index for index, token in enumerate(tokens) if token.key in names)
            yield from (Masked(tokens[i].start, tokens[i].end, redaction.contact or REDACTED) for i in quoted)

    @property
    def silences(self) -> Silences:
        """A redaction without times silences all of the item."""
        return _merged(map(_span, self.redactions))

    @property
    def is_measured(self) -> bool:
        """Whether it is known where in the clip every redacted word is said."""
        return all(redaction.measured for redaction in self.redactions)


class Passage:
    """A recording, or a comment: all its wordings, and where their words lie in its sound."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.items = stored.passage_items(workspace, name)
        self.source = self.items[0].source if self.items else name  # A recording may not be cut yet.
        self._words = words_of(workspace, self.source)
        self._has_measured_times = has_measured_times(workspace, self.source)
        self._cues = [span for span in spans_of(workspace, self.source) if span.reason == "speech"]

    def contacts(self) -> list[Redaction]:
        """What the rule finds in the source's words, in its items' running text, and in other wordings."""
        found = []
        for id, mask, parts in _running_contacts([word.text for word in self._words]):
            first, last = min(parts), max(parts)
            said = [key for word in self._words[first : last + 1] for key in token_keys(word.text)]
            stretch = self._stretch(first, last)
            found.append(Redaction(id, self.source, "", *stretch, (phrase_of(said),), mask))
        heard = list(found)
        current = [item for item in self.items if not item.superseded]
        runs = [[(item, item.text) for item in current]]
        runs += [[(item, text)] for item in self.items for text in item.wordings]
        for run in runs:
            for id, mask, parts in _running_contacts([text for _, text in run]):
                for index, part in parts.items():
                    item, text = run[index]
                    if not any(known.id == id and _reaches(known, item) for known in heard):
                        found.append(self.place(id, item, text, part)._replace(contact=mask))
        return list(dict.fromkeys(found))

    def place(self, id: str, item: ItemTexts, text: str, part: range) -> Redaction:
        """A redaction of the tokens `part` of a text of the item, in the stretch where they are said."""
        keys, heard = token_keys(text), self._heard(*_span(item))
        typed, others = keys[part.start : part.stop], [key for key, _ in heard] or token_keys(item.raw_text)
        place = counterpart(keys, part, others)
        said = others[place.start : place.stop]
        phrases = tuple(dict.fromkeys(phrase_of(wording) for wording in (typed, said) if wording))
        if heard and said:
            start, end, measured = self._stretch(heard[place[0]][1], heard[place[-1]][1])
            has_time = end - start - 2 * MARGIN_SECONDS >= _QUICKEST_TOKEN_SECONDS * len(typed)
            if said == typed or (has_time and len(said) < len(others)):
                return Redaction(id, self.source, item.id, start, end, measured, phrases)
        return Redaction(id, self.source, item.id, item.start, item.end, False, phrases)

    def relocated(self, redaction: Redaction) -> Redaction:
        """An imported row may have found its recording since. Its words are then in its new span."""
        item = next((item for item in self.items if item.id == redaction.item), None)
        if item is None or (redaction.source == item.source and redaction.end is not None):
            return redaction
        return redaction._replace(source=item.source, start=item.start, end=item.end, measured=False)

    def redacted_items(self, redactions: Sequence[Redaction]) -> Iterator[RedactedItem]:
        for item in self.items:
            if reaching := [redaction for redaction in redactions if _reaches(redaction, item)]:
                heard = self._heard(*_span(item))
                covered = {}
                for redaction in reaching:
                    words = self._covered_words(redaction)
                    covered[redaction] = {index for index, (_, word) in enumerate(heard) if word in words}
                yield RedactedItem(item, [key for key, _ in heard], covered)

    def _stretch(self, first: int, last: int) -> tuple[float, float, bool]:
        """What to silence for the words from `first` to `last`, and whether their times were measured."""
        words = self._words[first : last + 1]
        start, end = min(word.start for word in words), max(word.end for word in words)
        if not self._has_measured_times or any("unaligned" in word.flags for word in words):
            return *self._with_cues(start, end), False
        before = self._words[first - 1].end if first else -inf
        after = self._words[last + 1].start if last + 1 < len(self._words) else inf
        start, end = (
            min(start, max(before, start - _PAUSE_SECONDS)),
            max(end, min(after, end + _PAUSE_SECONDS)),
        )
        return max(0.0, round(start - MARGIN_SECONDS, 3)), round(end + MARGIN_SECONDS, 3), True

    def _with_cues(self, start: float, end: float) -> tuple[float, float]:
        """The span, widened to the cues or stretches of speech that it overlaps."""
        cues = [cue for cue in self._cues if cue.start < end and start < cue.end]
        return min([start, *(cue.start for cue in cues)]), max([end, *(cue.end for cue in cues)])

    def _heard(self, start: float, end: float) -> list[tuple[str, int]]:
        """The tokens of the words whose middle lies in the span, each with its word's index."""
        first, stop = (bisect_left(self._words, edge, key=_middle) for edge in (start, end))
        return [(key, index) for index in range(first, stop) for key in token_keys(self._words[index].text)]

    def _covered_words(self, redaction: Redaction) -> set[int]:
        """The indices of the source's words that it covers: by their spelling, and by their times."""
        start, end = _span(redaction)
        heard = self._heard(start, end)
        matches = find_phrases([key for key, _ in heard], redaction.phrases)
        covered = {heard[index][1] for match in matches for index in match}
        if redaction.measured:
            start, end = start + MARGIN_SECONDS if start else 0.0, end - MARGIN_SECONDS
            if not self._has_measured_times:  # The words of subtitles may be anywhere in their cues.
                start, end = self._with_cues(start, end)
            covered.update(word for _, word in self._heard(start, end))
        return covered


class Redactor:
    """Gives the texts and the silences of some items, and of the other items of their recordings.

    Without `item_ids`, it serves the labelled items.
    """

    def __init__(self, workspace: Workspace, item_ids: Collection[str] | None = None) -> None:
        self._workspace = workspace
        self._uses_rule = workspace.recipe.export.mask_personal is not False
        self.items: dict[str, RedactedItem] = {}
        self._by_source: dict[str, list[Redaction]] = defaultdict(list)
        self._lifted: dict[str, set[str]] = {}  # by item
        kept, lifts = stored.stored_redactions(workspace), stored.stored_lifts(workspace)
        names = {*kept, *lifts}
        if names:
            names &= stored.passages_of(workspace, item_ids)
        if self._uses_rule:
            names.update(
                name for name, text in stored.passage_texts(workspace, item_ids) if find_contacts(text)
            )
        for name in names:
            passage, lifted = Passage(workspace, name), lifts.get(name, set())
            found = passage.contacts() if self._uses_rule else []
            found_again = {(contact.id, contact.item) for contact in found}
            for redaction in kept.get(name, ()):
                is_wanted = self._uses_rule or not redaction.contact
                if is_wanted and (redaction.id, redaction.item) not in found_again:
                    found.append(passage.relocated(redaction))
            standing = [redaction for redaction in found if redaction.id not in lifted]
            self.items.update((item.texts.id, item) for item in passage.redacted_items(standing))
            self._by_source[passage.source] += standing
            if lifted:
                self._lifted.update((item.id, lifted) for item in passage.items)

    def mask(self, item_id: str, text: str) -> str:
        """Any wording of the item, such as its raw transcript or a correction, as it may be shown."""
        masks = self._contacts(item_id, text)
        if item := self.items.get(item_id):
            masks += [mask for redaction in item.redactions for mask in item.masks(redaction, text)]
        return apply_masks(text, masks)

    def transcript(self, item_id: str, text: str, roman: str) -> tuple[str, str]:
        """A wording of the item and its romanisation, as they may be shown."""
        masked = self.mask(item_id, text)
        if masked == text:
            return text, roman
        return masked, roman and romanize(masked, self._lexicon)

    def remark(self, item_id: str, text: str) -> str:
        """Free text about the item, such as a rationale, which may quote any of its redacted words."""
        masks = self._contacts(item_id, text)
        if item := self.items.get(item_id):
            masks += item.quotations(text)
        return apply_masks(text, masks)

    def silences(self, source_id: str, start: float, end: float) -> Silences:
        """What to silence in a stretch of a source. For an item's own clip, ask `items`."""
        timed = (_span(found) for found in self._by_source.get(source_id, ()) if found.end is not None)
        return _merged(stretch for stretch in timed if stretch[0] < end and start < stretch[1])

    def clip_name(self, item_id: str) -> str:
        """A name that changes whenever the item's clip must be silenced differently."""
        return silenced_name(item_id, self.items[item_id].silences) if item_id in self.items else item_id

    def _contacts(self, item_id: str, text: str) -> list[Masked]:
        found, lifted = find_contacts(text) if self._uses_rule else [], self._lifted.get(item_id, ())
        return [contact for contact in found if _contact_id(text, contact) not in lifted]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return load_lexicon(self._workspace.recipe.lexicon, self._workspace.root)


def keep_typed_contacts(workspace: Workspace, item_id: str, text: str) -> None:
    """Stores the contacts that a correction shows. A restore may lose it, and the sound still has them."""
    has_part_of_one = find_contacts(text) or any(find_numbers(text, 2))
    if has_part_of_one and workspace.recipe.unit != "comment":
        for name in stored.passages_of(workspace, [item_id]):
            contacts = Passage(workspace, name).contacts()
            stored.add_redactions(workspace, (contact for contact in contacts if contact.item))


def keep_contacts_during(workspace: Workspace, source_id: str, spans: Sequence[tuple[float, float]]) -> None:
    """Stores the contacts in spans that a copy repeats. Its own transcript may not show them."""
    if workspace.recipe.export.mask_personal is False:
        return
    around = [(start - _LONGEST_CONTACT_SECONDS, end + _LONGEST_CONTACT_SECONDS) for start, end in spans]
    if not any(find_contacts(" ".join(words_during(workspace, source_id, *span) or ())) for span in around):
        return  # Reading the whole recording takes many times as long.
    for contact in Passage(workspace, source_id).contacts():
        first, last = _span(contact)
        if any(first < end and start < last for start, end in spans):
            stored.add_redactions(workspace, [contact])


def silenced_name(name: str, silences: Silences) -> str:
    """The name of a clip's copy that has these silences."""
    return f"{name}-silenced-{digest(silences)[:8]}" if silences else name


def _running_contacts(texts: Sequence[str]) -> Iterator[tuple[str, str, dict[int, range]]]:
    """Each contact in the texts read as one: its id, its mask, and its tokens in each text, by index."""
    running = " ".join(texts)
    if not (contacts := find_contacts(running)):
        return
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    for contact in contacts:
        parts = {}
        for index in range(bisect_right(starts, contact.start) - 1, bisect_left(starts, contact.end)):
            offset = starts[index]
            if part := tokens_between(tokenize(texts[index]), contact.start - offset, contact.end - offset):
                parts[index] = part
        # A mask that somebody typed is told from the others by the text that it stands in.
        is_typed_mask = running[contact.start : contact.end] == contact.mask
        keys = token_keys(texts[min(parts)] if is_typed_mask else running[contact.start : contact.end])
        yield phrase_of(keys)[1], contact.mask, parts


def _contact_id(text: str, contact: Masked) -> str:
    return phrase_of(token_keys(text[contact.start : contact.end]))[1]


def _covered(redaction: Redaction, text: str, other: Sequence[str], in_other: set[int]) -> set[int]:
    """The tokens of `text` that a redaction covers, given those that it covers in another wording.

    Whatever was typed in the place of a curator's words may be another spelling of them, and so may new words
    elsewhere. What was typed in the place of a contact is kept, unless it still has digits.
    """
    tokens = tokenize(text)
    keys = [token.key for token in tokens]
    kept, rewritten = follow(other, in_other, keys)
    if redaction.contact:
        numbers = (tokens_between(tokens, start, end) for start, end, _ in find_numbers(text, 2))
        rewritten &= {index for number in numbers for index in number}
    elif in_other:
        is_dropped = not rewritten and len(kept) < len(in_other)
        rewritten |= _said_elsewhere(keys, other, in_other, is_dropped=is_dropped)
    return kept | rewritten | {index for match in find_phrases(keys, redaction.phrases) for index in match}


def _said_elsewhere(
    keys: Sequence[str], other: Sequence[str], in_other: set[int], *, is_dropped: bool
) -> set[int]:
    """The new tokens in `keys` that sound like covered ones, or all new tokens if those were dropped."""
    covered = consonants("".join(other[index] for index in sorted(in_other)))
    uncovered = {key for index, key in enumerate(other) if index not in in_other}
    return {
        index
        for index, key in enumerate(keys)
        if key not in uncovered and (is_dropped or _is_part_of(consonants(key), covered))
    }


def _is_part_of(sounds: str, name: str) -> bool:
    return len(sounds) >= _FEWEST_CONSONANTS and partial_ratio(sounds, name) >= _LEAST_LIKENESS


def _reaches(redaction: Redaction, item: ItemTexts) -> bool:
    if redaction.item == item.id:
        return True
    (start, end), (item_start, item_end) = _span(redaction), _span(item)
    return redaction.end is not None and start < item_end and item_start < end


def _span(timed: Redaction | ItemTexts) -> tuple[float, float]:
    """What has no times lasts as long as its source."""
    return timed.start or 0.0, inf if timed.end is None else timed.end


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _merged(stretches: Iterable[tuple[float, float]]) -> Silences:
    merged: list[tuple[float, float]] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
