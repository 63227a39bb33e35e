"""A rough spelling by sound, which a word shares across Indian scripts and the ways it is typed in Latin.

Runs store n-grams of these spellings, so a change here changes their answers.
"""

import re
import unicodedata

from toxcurate.text.normalize import normalize

_DEVANAGARI_TO_MALAYALAM = range(0x0900, 0x0D80)
_NO_VOWEL = "\b"  # takes away the a that a consonant carries
_LETTERS = {"llla": "la", "nya": "na", "nga": "na"}
# Tamil script does not mark voice, and typists vary it.
_ALIKE = str.maketrans("dgbwjcqyf", "tkpvsskip")
_ASPIRATION = re.compile(r"(?<=[b-df-z])h")
_DOUBLED = re.compile(r"(.)\1+")


def _latin(code: int) -> str:
    """Unicode names these letters by their sounds, as in KANNADA LETTER KHA."""
    name = unicodedata.name(chr(code), "").lower()
    sound = name.rpartition(" ")[2]
    if "vocalic" in name:
        sound = sound[0] + "u"
    if "vowel sign" in name:
        return _NO_VOWEL + sound
    if "letter" in name:
        return _LETTERS.get(sound, sound)
    return _NO_VOWEL if "virama" in name else "n" if "anusvara" in name else ""


_TO_LATIN = {code: _latin(code) for code in _DEVANAGARI_TO_MALAYALAM}


def sound_alike(text: str) -> str:
    typed = normalize(text).replace("ee", "i").replace("oo", "u").replace("zh", "l")
    latin = typed.translate(_TO_LATIN).replace("a" + _NO_VOWEL, "").replace(_NO_VOWEL, "")
    return _DOUBLED.sub(r"\1", _ASPIRATION.sub("", latin).translate(_ALIKE))
