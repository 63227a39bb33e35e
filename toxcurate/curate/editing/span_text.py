"""The text of a span: the machine's words, and over them what people have written about the same stretch.

A person's text has no word times. Lining it up with the machine's words divides it into passages, each of
which stands for one or more timed words, so that an edge may fall between any two passages.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from toxcurate.curate.itemizing import words_between
from toxcurate.schemas.flags import OVERLAPPING_SPEECH
from toxcurate.schemas.records import Item, Word
from toxcurate.text.normalize import normalize
from toxcurate.text.spacing import join_words
from toxcurate.workspace.queries.corrections import AUTHOR_SEPARATOR, WrittenText

TABLE_AUTHOR = "table"  # of the text that a corpus or an imported dataset gave
# Where fewer of the words match, the matches may be chance, and the text is not divided at them.
_LEAST_MATCHING_SHARE = 0.5
_MOST_CUT_WORDS = 3


class TextNeeded(ValueError):
    """A new edge falls inside text that has no word times, so a person must say what the span holds."""

    def __init__(self, text: str) -> None:
        super().__init__(f"a person wrote {text!r}, which has no word times to divide it by: type the text")


@dataclass(frozen=True)
class SpanText:
    text: str
    author: str | None  # None where the text is the machine's alone
    unchecked: list[Word]  # the machine's words that no person's text covers


def tidy(text: str) -> str:
    """Spreadsheets and text boxes change line ends and outer spaces, and neither is an edit."""
    return " ".join(text.split())


def words_of_item(words: Sequence[Word], item: Item, raw_text: str) -> Sequence[Word]:
    """The source's words that lie in the item. Of two people who speak at once, it has only one's."""
    said = words_between(words, item.start or 0, item.end or 0)
    if any(OVERLAPPING_SPEECH in word.flags for word in said):
        turns = [list(turn) for _, turn in groupby(said, lambda word: word.turn)]
        return next((turn for turn in turns if join_words(turn) == raw_text), said)
    return said


def span_text(
    words: Sequence[Word],
    said: Sequence[Word],
    written: Sequence[WrittenText],
    span: tuple[float, float],
    moved: Collection[str] = (),
    split: Collection[str] = (),
) -> SpanText:
    """The text of the span, in which the machine heard `said` out of the source's `words`.

    Where several of the `written` texts cover a word, the first counts. `moved` names the items that the
    span replaces, and `split` those of them that another span replaces too.
    """
    places = {id(word): place for place, word in enumerate(said)}  # two words can be alike in every field
    parts = dict(enumerate(said))
    unchecked = set(parts)
    untimed: list[Word] = []
    authors: list[str] = []
    for number, layer in enumerate(written):
        author = layer.author or TABLE_AUTHOR
        if not (own := words_of_item(words, layer.item, layer.raw_text)):
            if _takes_untimed_text(layer, written[:number], span, moved, split):
                untimed.append(Word(layer.item.start or 0, layer.item.end or 0, f" {layer.item.text}"))
                authors.append(author)
            continue
        # A correction that changes no word still says that its author has vouched for them all.
        if layer.author and all(places.get(id(word)) in unchecked for word in own):
            authors.append(author)
        for heard, text in _passages(_with_typed_neighbours(own, said, layer.item.text), layer.item.text):
            covered = [places[id(word)] for word in heard if places.get(id(word)) in unchecked]
            unchecked.difference_update(covered)
            if not covered or text == join_words(heard):
                continue
            if text and len(covered) < len(heard):
                raise TextNeeded(text)
            for place in covered:
                del parts[place]
            if text:
                parts[covered[0]] = replace(heard[0], end=heard[-1].end, text=f" {text}")
            authors.append(author)
    result = [parts[place] for place in sorted(parts)]
    if untimed:
        result = sorted([*result, *untimed], key=lambda word: word.start + word.end)
    names = dict.fromkeys(name for author in authors for name in author.split(AUTHOR_SEPARATOR))
    return SpanText(
        text=tidy(join_words(result)),
        author=AUTHOR_SEPARATOR.join(names) or None,
        unchecked=[said[place] for place in sorted(unchecked)],
    )


def _with_typed_neighbours(own: Sequence[Word], said: Sequence[Word], text: str) -> list[Word]:
    """An item's words, and those of `said` just outside it with which its text begins or ends.

    A person types a word that the clip's edge cuts through, though the machine timed it outside the item.
    """
    typed, heard = [normalize(word) for word in text.split()], [normalize(word.text) for word in own]
    before = [word for word in said if word.end <= own[0].start]
    after = [word for word in said if word.start >= own[-1].end]
    words = list(own)
    for count in range(1, _MOST_CUT_WORDS + 1):
        if [normalize(word.text) for word in before[-count:]] == typed[:count] != heard[:count]:
            words = [*before[-count:], *words]
            break
    for count in range(1, _MOST_CUT_WORDS + 1):
        if [normalize(word.text) for word in after[:count]] == typed[-count:] != heard[-count:]:
            return [*words, *after[:count]]
    return words


def _passages(heard: Sequence[Word], text: str) -> list[tuple[Sequence[Word], str]]:
    """A person's text in parts, each with the machine's words that it stands for. A part may be empty."""
    text = tidy(text)
    if text == join_words(heard):
        return [([word], join_words([word])) for word in heard]
    typed = text.split()
    matcher = SequenceMatcher(
        a=[normalize(word.text) for word in heard], b=[normalize(word) for word in typed], autojunk=False
    )
    if matcher.ratio() < _LEAST_MATCHING_SHARE:
        return [(heard, text)]
    borders: set[tuple[int, int]] = set()  # each is a place among the words heard, and among those typed
    for first_heard, first_typed, length in matcher.get_matching_blocks():
        borders.update((first_heard + step, first_typed + step) for step in range(length + 1))
    # Words that were added between two others may have been said on either side of an edge there.
    for tag, place, _, first_typed, end_typed in matcher.get_opcodes():
        if tag == "insert":
            borders -= {(place, first_typed), (place, end_typed)}
    borders |= {(0, 0), (len(heard), len(typed))}
    return [
        (heard[start[0] : end[0]], " ".join(typed[start[1] : end[1]]))
        for start, end in pairwise(sorted(borders))
    ]


def _takes_untimed_text(
    layer: WrittenText,
    preferred: Sequence[WrittenText],
    span: tuple[float, float],
    moved: Collection[str],
    split: Collection[str],
) -> bool:
    """Whether the span gets the text of an item in which the machine heard no word."""
    start, end = layer.item.start or 0, layer.item.end or 0
    if layer.item.id in split and layer.item.text and not span[0] <= start <= end <= span[1]:
        raise TextNeeded(layer.item.text)
    if layer.item.id in moved:
        return True
    # The items that replaced this one have taken its text with them.
    is_passed_on = layer.superseded and any(
        (other.item.start or 0) < end and start < (other.item.end or 0) for other in preferred
    )
    return not is_passed_on and span[0] <= (start + end) / 2 < span[1]
