"""Insults that are written with signs for some letters, such as "@ss" and "b@st*rd"."""

import re
from functools import cache, lru_cache

from toxcurate.text.lexicon import built_in_lexicon

# Too mild or too rare for the lexicon, but their first letter is often written as @.
_ALSO_DISGUISED = ("arse", "asshat", "asswipe", "assface", "assclown", "asslicker", "anal", "anus")
_LOOK_ALIKES = str.maketrans("$5013!", "ssoiei", "-_")
_REPEATED_LETTER = re.compile(r"([a-z])\1+")
_STANDS_FOR = {"@": "aeiou", "*": "abcdefghijklmnopqrstuvwxyz"}


def is_disguised_insult(word: str) -> bool:
    """Whether it spells a word of the built-in lexicon, with @ for a vowel and * for any letter."""
    written = _squeezed(word.lower().translate(_LOOK_ALIKES))
    fitting = [_insults_with(sign, place, len(written)) for place, sign in enumerate(written)]
    return bool(fitting and frozenset.intersection(*fitting))


@lru_cache(maxsize=4096)
def _insults_with(sign: str, place: int, length: int) -> frozenset[str]:
    """Those of this length in which the sign can stand for the letter at this place."""
    letters = _STANDS_FOR.get(sign, sign)
    return frozenset(insult for insult in _insults() if len(insult) == length and insult[place] in letters)


@cache
def _insults() -> frozenset[str]:
    listed = [word for entry in built_in_lexicon().entries for word in entry.spellings if word.isascii()]
    return frozenset(
        _squeezed(word + ending) for word in (*listed, *_ALSO_DISGUISED) for ending in ("", "s", "es")
    )


def _squeezed(word: str) -> str:
    return _REPEATED_LETTER.sub(r"\1", word)
