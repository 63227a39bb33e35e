"""Joining words into text as their script is written: with spaces between them, or without."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from toxcurate.schemas.records import Word

# With their punctuation, and the marks that lengthen or voice a kana.
_CHINESE_OR_JAPANESE = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u3099-\u309c\u30fb\u30fc\uff01-\uff9f]"
)
# These put a space between phrases, and around a foreign word.
_SPACED_BY_PHRASE = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_PHRASE_PAUSE_SECONDS = 0.3


def join_words(words: Sequence[Word]) -> str:
    """A word whose text starts with a space keeps it, whatever its script."""
    with_spaces = " ".join([word.text.lstrip() for word in words])
    if with_spaces.isascii() or not is_unspaced(with_spaces):
        return with_spaces
    # A Latin word in Japanese gets no spaces, but a Japanese word in English does.
    mostly_unspaced = 2 * sum(bool(_CHINESE_OR_JAPANESE.search(word.text)) for word in words) > len(words)
    parts = [words[0].text.lstrip()]
    for before, word in pairwise(words):
        spaced = word.text.startswith(" ") or not _touch(before, word, mostly_unspaced)
        parts.append(f" {word.text.lstrip()}" if spaced else word.text.lstrip())
    return "".join(parts)


def word_texts(pieces: Iterable[str]) -> list[str]:
    """Strips each piece of a text, but for a leading space that `join_words` might not put back."""
    texts: list[str] = []
    for piece in pieces:
        text = " ".join(piece.split())
        matters = bool(texts) and piece[:1].isspace() and is_unspaced(texts[-1][-1:] + text[:1])
        texts.append(f" {text}" if matters else text)
    return texts


def split_words(text: str) -> list[str]:
    """At its spaces, so that `join_words` gives the text back."""
    return word_texts(f" {piece}" for piece in text.split())


def is_unspaced(text: str) -> bool:
    """Whether it holds a character of a script that puts no spaces between words."""
    return bool(_CHINESE_OR_JAPANESE.search(text) or _SPACED_BY_PHRASE.search(text))


def _touch(before: Word, after: Word, mostly_unspaced: bool) -> bool:
    edges = before.text[-1:] + after.text[:1]
    if len(_SPACED_BY_PHRASE.findall(edges)) == 2:
        return after.start - before.end < _PHRASE_PAUSE_SECONDS
    unspaced_edges = len(_CHINESE_OR_JAPANESE.findall(edges))
    return unspaced_edges == 2 or (unspaced_edges == 1 and mostly_unspaced)
