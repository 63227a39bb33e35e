"""Write Hindi in Roman letters as people type it: "main nahi karta", "office"."""

import re
from functools import lru_cache

from toxcurate.text.devanagari import LONGEST_WORD, NUKTA, WORD, spell, spoken_sounds, tidy
from toxcurate.text.lexicon import Lexicon, built_in_lexicon
from toxcurate.text.loans import english_spellings, inflected_loan
from toxcurate.text.wordlists import hindi_words, read_spellings

_SIGNS = str.maketrans("०१२३४५६७८९।॥॰", "0123456789...")
_PLURAL_SOUNDS = {"ों": "oN", "ें": "eN"}


def romanize(text: str, lexicon: Lexicon | None = None) -> str:
    """Return `text` with its Devanagari in Roman letters. All else, spacing included, is kept.

    A word of `lexicon`, by default the built-in one, gets its everyday spelling.
    """
    if text.isascii():
        return text
    lookup = (lexicon or built_in_lexicon()).lookup
    loans = iter(english_spellings(WORD.findall(text)))

    def spelling(word: re.Match[str]) -> str:
        loan, entry = next(loans), lookup(word.group())
        return (entry and entry.everyday(roman=True)) or loan or _hindi_spelling(word.group())

    return WORD.sub(spelling, text).translate(_SIGNS)


@lru_cache(maxsize=1 << 17)
def _hindi_spelling(written: str) -> str:
    word = tidy(written)
    return (
        read_spellings("hindi").get(word)
        or inflected_loan(word)
        or spell(_typed_sounds(_with_dots(word)))
        or written
    )


def _typed_sounds(word: str) -> str:
    """People type a plural as its singular and an ending, with a vowel that speech drops: "niveshakon"."""
    known = hindi_words()
    stem, ending = word[:-2], _PLURAL_SOUNDS.get(word[-2:])
    if ending and stem in known and (singular := spoken_sounds(stem, known)).endswith("_"):
        return singular[:-1] + ending
    return spoken_sounds(word, known)


def _with_dots(word: str) -> str:
    """Restore a nukta that writers often leave out, so that जिंदगी is "zindagi" and फायदा "fayda"."""
    known = hindi_words()
    for letter in re.finditer(f"[जफ](?!{NUKTA})", word[:LONGEST_WORD]):
        dotted = word[: letter.end()] + NUKTA + word[letter.end() :]
        if known.get(dotted, 0) > max(known.get(word, 0) - 1.2, 0):
            return dotted
    return word
