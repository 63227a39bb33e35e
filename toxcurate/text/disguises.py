"""Insults that are written with signs for some letters, such as "@ss" and "b@st*rd"."""

import re
from functools import cache, lru_cache

from toxcurate.text.lexicon import built_in_lexicon

# Too mild or too rare for the lexicon, but their first letter is often written as @.
_ALSO_DISGUISED = ("arse", "asshat", "asswipe", "assface", "assclown", "asslicker", "anal", "anus")
_LOOK_ALIKES = str.maketrans("$5013!", "ssoiei", "-_")
_REPEATED_LETTER = re.compile(r"([a-z])\1+")
_STANDS_FOR = {"@": "aeiou", "*": "abcdefghijklmnopqrstuvwxyz"}


@lru_cache(maxsize=4096)
def is_disguised_insult(word: str) -> bool:
    """Whether it spells a word of the built-in lexicon, with @ for a vowel and * for any letter."""
    written = _squeezed(word.lower().translate(_LOOK_ALIKES))
    return any(
        len(insult) == len(written)
        and all(letter in _STANDS_FOR.get(sign, sign) for sign, letter in zip(written, insult, strict=True))
        for insult in _insults()
    )


@cache
def _insults() -> frozenset[str]:
    listed = [word for entry in built_in_lexicon().entries for word in entry.spellings if word.isascii()]
    return frozenset(
        _squeezed(word + ending) for word in (*listed, *_ALSO_DISGUISED) for ending in ("", "s", "es")
    )


def _squeezed(word: str) -> str:
    return _REPEATED_LETTER.sub(r"\1", word)
