"""The form in which two texts are compared."""

import unicodedata
from functools import lru_cache

_APOSTROPHES = "'\u2018\u2019\u02bc`"
# Malayalam's word-final consonants have two encodings that Unicode normalisation keeps apart.
_CHILLU_END = "\u0d4d\u200d"
_CHILLUS = dict(zip("ണനരലളക", "ൺൻർൽൾൿ", strict=True))


class _Folding(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold(chr(code))
        return folded


def _fold(character: str) -> str:
    category = unicodedata.category(character)
    # Variation selectors and keycaps are marks, but they dress an emoji and spell nothing.
    if character in _APOSTROPHES or category in ("Cf", "Me") or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    return character if category[0] in "LMN" else " "


_FOLDING = _Folding()


def normalize(text: str) -> str:
    """Return `text` without the differences of case, spacing, punctuation and encoding.

    Vowel signs and viramas are kept, so words in Indian scripts stay whole and distinct. A text
    with no letter or digit keeps its symbols, or every emoji-only comment would equal every other.
    """
    if not text.isascii():
        if _CHILLU_END in text:
            for consonant, chillu in _CHILLUS.items():
                text = text.replace(consonant + _CHILLU_END, chillu)
        text = unicodedata.normalize("NFKC", text)
    folded = " ".join(text.casefold().translate(_FOLDING).split())
    if not folded:
        return "".join(text.replace("\ufe0f", "").split())
    # Dropping a joiner can bring together two characters that compose.
    return folded if folded.isascii() else unicodedata.normalize("NFC", folded)


@lru_cache(maxsize=1 << 17)
def normalize_word(word: str) -> str:
    """`normalize` for one word, remembered, since the same words keep coming."""
    return normalize(word)
