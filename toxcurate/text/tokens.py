"""Following a few words from one wording of a text to another, as from a transcript to its correction."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from toxcurate.files import digest
from toxcurate.text.masking import EMAIL, PHONE, REDACTED

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_TOKEN = regex.compile(
    rf"(?V1){EMAIL}|{PHONE}|{REDACTED}|[\p{{N}}{_UNSPACED}]|\p{{L}}[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]*"
)
# Thousands of phone numbers share each digest of this length, so a stored one gives none away.
_DIGEST_CHARACTERS = 5


class Token(NamedTuple):
    """A word, a mask, a digit, or a character of a script without spaces, and its place in its text."""

    key: str  # the same whatever its case, and for a digit whatever its script
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    return [Token(_key(found.group()), *found.span()) for found in _TOKEN.finditer(text)]


def token_keys(text: str) -> list[str]:
    return [token.key for token in tokenize(text)]


def tokens_between(tokens: Sequence[Token], start: int, end: int) -> range:
    """The indices of the tokens that have a character in `text[start:end]`."""
    inside = [index for index, token in enumerate(tokens) if token.start < end and start < token.end]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def phrase_of(keys: Sequence[str]) -> tuple[int, str]:
    """What recognises these tokens without holding them: their number, and a short digest."""
    return len(keys), digest(list(keys))[:_DIGEST_CHARACTERS]


def find_phrases(keys: Sequence[str], phrases: Iterable[tuple[int, str]]) -> Iterator[range]:
    """The indices of each occurrence of any of the phrases."""
    for length, wanted in phrases:
        for first in range(len(keys) - length + 1):
            if phrase_of(keys[first : first + length])[1] == wanted:
                yield range(first, first + length)


def counterpart(keys: Sequence[str], part: range, other: Sequence[str]) -> range:
    """What `other` has in the place of `keys[part]`: all between the nearest tokens that the two share."""
    blocks = SequenceMatcher(None, keys, other, autojunk=False).get_matching_blocks()
    shared = [(ours + step, theirs + step) for ours, theirs, size in blocks for step in range(size)]
    before = max((theirs for ours, theirs in shared if ours < part.start), default=-1)
    after = min((theirs for ours, theirs in shared if ours >= part.stop), default=len(other))
    return range(before + 1, after)


def follow(keys: Sequence[str], marked: set[int], other: Sequence[str]) -> tuple[set[int], set[int]]:
    """The indices in `other` of the marked tokens that it keeps, and of those that it has in their place."""
    kept: set[int] = set()
    rewritten: set[int] = set()
    changes = SequenceMatcher(None, keys, other, autojunk=False).get_opcodes() if marked else []
    for change, start, stop, other_start, other_stop in changes:
        if change == "equal":
            kept.update(index - start + other_start for index in marked.intersection(range(start, stop)))
        elif not marked.isdisjoint(range(start, stop)) or {start - 1, stop} <= marked:
            rewritten.update(range(other_start, other_stop))
    return kept, rewritten


def _key(token: str) -> str:
    return str(int(token)) if token.isdecimal() else unicodedata.normalize("NFKC", token).casefold()
