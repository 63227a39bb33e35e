"""The text of a new span, from the transcript's words and the items that it replaces."""

from collections.abc import Collection, Sequence

from toxcurate.curate.itemizing import words_between
from toxcurate.curate.segmenting import flags_of
from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.schemas.records import Item, Word
from toxcurate.text.spacing import join_words


class TextNeeded(ValueError):
    """A new edge falls inside text that has no word times, so a person must say what the span holds."""


def tidy(text: str) -> str:
    """Spreadsheets and text boxes change line ends and outer spaces, and neither is an edit."""
    return " ".join(text.split())


def transcript_words(words: Sequence[Word], item: Item) -> tuple[Sequence[Word], bool]:
    """The source's words that lie in the item, and whether they are its text."""
    said = words_between(words, item.start or 0, item.end or 0)
    return said, tidy(item.text) == join_words(said)


def text_between(
    words: Sequence[Word], olds: Sequence[Item], start: float, end: float, split: Collection[str]
) -> str:
    """Keeps text that was corrected or came from a table. `split` names the old items that are divided."""
    parts, position = [], start
    for old in olds:
        said, is_transcript = transcript_words(words, old)
        inside = words_between(said, start, end)
        if is_transcript or (said and not inside):
            continue
        if len(inside) < len(said) or (not said and old.id in split):
            raise TextNeeded("its text is not the transcript's, so it cannot be divided: type this part's")
        parts += [join_words(words_between(words, position, old.start or 0)), old.text]
        position = old.end or 0
    return tidy(" ".join([*parts, join_words(words_between(words, position, end))]))


def unchecked_words(
    words: Sequence[Word], olds: Sequence[Item], start: float, end: float
) -> tuple[list[Word], list[str]]:
    """A span's words that no person has rewritten, and the doubts about them that nobody has cleared."""
    taken: set[Word] = set()
    rewritten: set[Word] = set()
    doubts: list[str] = []
    for old in olds:
        said, is_transcript = transcript_words(words, old)
        taken.update(said)
        if is_transcript:
            doubts += old.flags
        else:
            rewritten.update(said)
    inside = words_between(words, start, end)
    doubts += flags_of([word for word in inside if word not in taken])
    return [word for word in inside if word not in rewritten], [f for f in doubts if f in DOUBT_FLAGS]
