"""Whether words sound alike, whichever script they are written in and however they are spelt.

| Question | Answer |
|---|---|
| How near are two words in sound? | `sound_key`, compared by edit distance |
| Are they one word, typed in two ways? | `loose_spelling`, compared for equality |
| Did two recognisers hear one word? | `consonants`, which workspaces store hashes of |
| Do two typed transcripts say the same? | `say_the_same` |
| What does a model count as one spelling? | `rough_spelling`, which stored runs depend on |
"""

import re
import unicodedata
from functools import cache, lru_cache

from rapidfuzz.distance import Levenshtein

from toxcurate.text.devanagari import WORD, spell, spoken_sounds, tidy
from toxcurate.text.normalize import normalize
from toxcurate.text.wordlists import cached, english_words, hindi_words

# Each sound is spelt as a few features, so that edit distance counts t for d as a small change, and t for m
# as a large one. Capitals are shared by sounds that get confused: by place or manner, and for vowels by
# roundness or height.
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
# Recognisers confuse vowels most, and then consonants that differ only in voice or breath.
_CONSONANTS = str.maketrans("bdgcqjzwfm", "ptkkkssvpn", "aeiouyh ")
# Two romanisations of the same words differ here and there by a letter or two: nahi and nahin, tu and too.
_RESPELT_RUN, _RESPELT_SHARE = 2, 0.3


def sound_key(text: str) -> str:
    """The text's sounds as features, to compare with `fuzz.ratio`. Spaces and other scripts do not count."""
    roman = _spelt_by_rule(normalize(text))
    return "".join(_FEATURES[sound] for sound in _SOUND.findall(_DOUBLED.sub(r"\1", roman)))


def roman_sounds(text: str) -> str:
    """The text normalised, and its Indian scripts spelt in Roman letters by rule alone."""
    return _spelt_by_rule(normalize(text).translate(_AS_DEVANAGARI))


def _spelt_by_rule(text: str) -> str:
    return WORD.sub(lambda word: spell(spoken_sounds(tidy(word.group()), {})), text)


def loose_spelling(spelling: str) -> str:
    """One spelling for the ways in which people type a word, such as "bewaqoof" and "bevkuf"."""
    for pattern, replacement in _LOOSENINGS:
        spelling = pattern.sub(replacement, spelling)
    return spelling


@lru_cache(maxsize=1 << 17)
def consonants(word: str) -> str:
    """The same for most ways to mishear or spell a word, in Roman letters or in an Indian script."""
    return re.sub(r"(.)\1+", r"\1", roman_sounds(word).replace("ch", "s").translate(_CONSONANTS))


@cache
def common_sound_keys(*, roman: bool) -> dict[str, str]:
    """The key of each common English word, or of each common Hindi word in Devanagari."""

    def build() -> dict[str, str]:
        words = english_words() if roman else hindi_words()
        return {word: sound_key(word) for word, zipf in words.items() if zipf >= _COMMON_ZIPF}

    keys: dict[str, str] = cached(f"sound-keys-{'en' if roman else 'hi'}", build)
    return keys


def say_the_same(one: str, other: str) -> bool:
    """Whether two typed transcripts differ only in case, punctuation, spacing and script.

    Spellings may differ a little only where a word has changed script, since romanising is not exact.
    """
    from toxcurate.text.romanize import romanize  # Search should not wait for its word lists.

    words, other_words = (normalize(romanize(text)).split() for text in (one, other))
    first, second = "".join(words), "".join(other_words)
    in_roman = [[word.isascii() for word in normalize(text).split()] for text in (one, other)]
    same_script = sum(in_roman[0]) == sum(in_roman[1]) or all(in_roman[0] + in_roman[1])
    if first == second or same_script:
        return first == second
    if re.findall(r"\d", first) != re.findall(r"\d", second):
        return False
    if _has_extra_word(words, other_words) or _has_extra_word(other_words, words):
        return False
    changes = "".join(
        "."
        if step.tag == "equal"
        else "x" * max(step.src_end - step.src_start, step.dest_end - step.dest_start)
        for step in Levenshtein.opcodes(first, second)
    )
    return "x" * (_RESPELT_RUN + 1) not in changes and changes.count("x") <= _RESPELT_SHARE * len(first)


def _has_extra_word(words: list[str], other_words: list[str]) -> bool:
    """Whether leaving a word out brings `words` nearer to the others, or as near if they are more."""
    other = "".join(other_words)
    distance = Levenshtein.distance("".join(words), other)
    shortened = ("".join(words[:place] + words[place + 1 :]) for place in range(len(words)))
    nearest = min((Levenshtein.distance(text, other) for text in shortened), default=distance)
    return nearest < distance or (nearest == distance and len(words) > len(other_words))


_NO_VOWEL = "\b"  # takes away the a that a consonant carries
_RENAMED_LETTERS = {"llla": "la", "nya": "na", "nga": "na"}
# Tamil script does not mark voice, and typists vary it.
_VOICELESS = str.maketrans("dgbwjcqyf", "tkpvsskip")


def rough_spelling(text: str) -> str:
    """A spelling that a word shares across Indian scripts and the ways in which it is typed in Latin.

    Training runs store n-grams of these spellings, so any change here changes their predictions.
    """
    typed = normalize(text).replace("ee", "i").replace("oo", "u").replace("zh", "l")
    latin = typed.translate(_named_sounds()).replace("a" + _NO_VOWEL, "").replace(_NO_VOWEL, "")
    unaspirated = re.sub("(?<=[b-df-z])h", "", latin)
    return re.sub(r"(.)\1+", r"\1", unaspirated.translate(_VOICELESS))


@cache
def _named_sounds() -> dict[int, str]:
    """The sound of each character from Devanagari to Malayalam."""
    return {code: _named_sound(code) for code in range(0x900, 0xD80)}


def _named_sound(code: int) -> str:
    """Unicode names these letters by their sounds, as in KANNADA LETTER KHA."""
    name = unicodedata.name(chr(code), "").lower()
    sound = name.rpartition(" ")[2]
    if "vocalic" in name:
        sound = sound[0] + "u"
    if "vowel sign" in name:
        return _NO_VOWEL + sound
    if "letter" in name:
        return _RENAMED_LETTERS.get(sound, sound)
    return _NO_VOWEL if "virama" in name else "n" if "anusvara" in name else ""
