"""How alike two Hindi or English words sound, whichever of the two scripts they are written in.

Each sound is spelt as a few features, so that plain edit distance counts t for d as a small change, and t for
m as a large one.
"""

import re
from functools import cache

from toxcurate.text.devanagari import WORD, spoken_sounds, tidy
from toxcurate.text.normalize import normalize
from toxcurate.text.spelling import spell
from toxcurate.text.wordlists import cached, english_words, hindi_words

# Capitals are shared by sounds that get confused: by place or manner, and for vowels by roundness or height.
_FEATURES = dict(
    pair.split("=")
    for pair in """
    k=KKk c=KKk q=KKk ck=KKk g=KKg t=TTt d=TTd r=TRr l=LRl n=NNn m=NNm p=PPp b=PPb v=PUv w=PUv f=PSf ph=PSf
    ch=CSc j=CSj z=SSj s=SSs sh=CSs x=KKkSSs y=Iy h=h
    a=Va o=Vo au=Vo ou=Vo u=uo oo=uo e=Ve ai=Ve i=ie ee=ie
    """.split()  # noqa: SIM905
)
_SOUND = re.compile("|".join(sorted(_FEATURES, key=len, reverse=True)))
_COMMON_ZIPF = 3.0  # once in a million words
_DOUBLED = re.compile(r"([^eo])\1+")
# Unicode lays out the scripts from Bengali to Malayalam as it does Devanagari, but for final consonants.
_AS_DEVANAGARI: dict[int, int | str] = {code: 0x900 + code % 0x80 for code in range(0x980, 0xD80)}
_AS_DEVANAGARI |= {ord(final): f"{letter}्" for final, letter in zip("ൺൻർൽൾൿം", "णनरलळकम", strict=True)}
_LOOSENINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("ph", "f"),
        ("w", "v"),
        ("z", "j"),
        ("q|ck", "k"),
        ("(?<=[bdgjkt])h+", ""),
        ("ee+|iy(?=[ae])|(?<=[^aeiou])y$", "i"),
        ("oo+", "u"),
        (r"(.)\1+", r"\1"),
        ("([aeiou].*[eio])n$", r"\1"),
        # The vowel that speech drops between a word's syllables. The first syllable always keeps its own.
        ("([aeiou][^aeiou]+)a(?=[^aeiou]+[aeiou])", r"\1"),
    ]
]


def sound_key(text: str) -> str:
    """Compare two keys with `rapidfuzz.fuzz.ratio`. Spaces do not count, and other scripts give nothing."""
    roman = _spelt_by_rule(normalize(text))
    return "".join(_FEATURES[sound] for sound in _SOUND.findall(_DOUBLED.sub(r"\1", roman)))


def roman_sounds(text: str) -> str:
    """The text normalised, and its Indian scripts spelt in Roman letters by rule alone."""
    return _spelt_by_rule(normalize(text).translate(_AS_DEVANAGARI))


def _spelt_by_rule(text: str) -> str:
    return WORD.sub(lambda word: spell(spoken_sounds(tidy(word.group()), {})), text)


def loose_spelling(spelling: str) -> str:
    """The same for the ways in which people type one word, such as "bewaqoof" and "bevkuf"."""
    for pattern, replacement in _LOOSENINGS:
        spelling = pattern.sub(replacement, spelling)
    return spelling


@cache
def common_sound_keys(*, roman: bool) -> dict[str, str]:
    """The key of each common English word, or of each common Hindi word in Devanagari."""

    def build() -> dict[str, str]:
        words = english_words() if roman else hindi_words()
        return {word: sound_key(word) for word, zipf in words.items() if zipf >= _COMMON_ZIPF}

    keys: dict[str, str] = cached(f"sound-keys-{'en' if roman else 'hi'}", build)
    return keys
