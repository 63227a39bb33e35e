"""Decide whether a Devanagari word is English, and which word: ऑफिस is, and दिल is not "dill"."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

from toxcurate.text import letter_model
from toxcurate.text.devanagari import LONGEST_WORD, NUKTA, WORD, spoken_sounds, tidy
from toxcurate.text.english_sounds import candidates
from toxcurate.text.lexicon import built_in_lexicon
from toxcurate.text.wordlists import (
    cached,
    english_words,
    hindi_words,
    is_hindi_verb,
    read_list,
    read_spellings,
)

_LETTER_NAMES = dict(
    zip(
        "ए बी सी डी ई एफ जी एच आई जे के एल एम एन ओ पी क्यू आर एस टी यू वी डब्ल्यू एक्स वाई जेड".split(),  # noqa: SIM905
        "abcdefghijklmnopqrstuvwxyz",
        strict=True,
    )
)
_LETTER_NAME = re.compile("|".join(sorted(_LETTER_NAMES, key=len, reverse=True)))
_CLOSE = 0.35  # A guess must never put abuse into a speaker's mouth, so that needs a near-exact match.
_ENGLISH_ENDINGS = ("s", "es", "d", "ed", "ing", "er", "ers", "ly")
_PLURALS = (
    ("ियों", "ी", "iyon"),
    ("ियां", "ी", "iyan"),
    ("ियाँ", "ी", "iyan"),
    ("ों", "", "on"),
    ("ें", "", "ein"),
)

# Weights of the evidence, in powers of ten. Cost and threshold were chosen on half of Dakshina's dev set.
_COST_WEIGHT = 2.7
_DEAREST = 2.2  # a reading that costs more is no match
_COMMONEST_ZIPF = 4.7  # beyond it are function words, which are rarely borrowed
_SURPLUS_WEIGHT = 2.0
_THRESHOLD = 9.0
_EVERYDAY_ZIPF = 4.0  # Hindi seldom borrows a word that is rarer than this, and a rare name more seldom still
_RARE_WORD_WEIGHT, _RARE_NAME_WEIGHT = 1.0, 2.5


_tidied = lru_cache(maxsize=1 << 17)(tidy)


def english_spellings(words: Sequence[str]) -> list[str | None]:
    """Return the English spelling of each Devanagari word of a text that is English, else None."""
    words = list(map(_tidied, words))
    spellings = list(map(english_spelling, words))
    grammar, either = read_spellings("english_grammar"), read_spellings("either")
    if grammar.keys().isdisjoint(words):
        return spellings
    for maybe_english, run in groupby(
        range(len(words)), lambda at: bool(spellings[at]) or words[at] in either
    ):
        places = list(run)
        if maybe_english and any(words[at] in grammar for at in places):
            # At the phrase's end it more likely starts the Hindi that follows: थैंक यू इस बात के लिए.
            while words[places[-1]] in either and places[-1] + 1 < len(words):
                places.pop()
            for at in places:
                spellings[at] = spellings[at] or either[words[at]]
    return spellings


@lru_cache(maxsize=1 << 17)
def english_spelling(word: str) -> str | None:
    """Return the English spelling of a tidied Devanagari word on its own, or None if it is Hindi."""
    if built_in_lexicon(("hi",)).lookup(word):
        return None
    if abuse := built_in_lexicon(("en",)).lookup(word):
        return abuse.name
    if listed := read_spellings("english").get(word) or read_spellings("english_grammar").get(word):
        return listed
    if word in _native() or len(word) > LONGEST_WORD or not WORD.fullmatch(word):
        return None
    return None if _inflects_as_hindi(word) else _initials(word) or _by_sound(word)


def inflected_loan(word: str) -> str | None:
    """Spell an English noun that has a Hindi plural ending: स्कूलों is "schoolon"."""
    if word in _native() or _inflects_as_hindi(word):
        return None
    for ending, singular, spelt in _PLURALS:
        stem = word.removesuffix(ending) + singular
        if word.endswith(ending) and len(stem) > 2 and (english := english_spelling(stem)):
            return re.sub("(?:ie|[eiy])$", "", english) + spelt
    return None


@cache
def _native() -> frozenset[str]:
    return frozenset([*read_list("false_friends"), *read_spellings("hindi"), *read_spellings("either")])


def _inflects_as_hindi(word: str) -> bool:
    """Whether it is a form of a known verb, or of a known adjective (गीली: गीला, गीले)."""
    is_adjective = word.endswith(tuple("ाीे")) and all(word[:-1] + ending in hindi_words() for ending in "ाीे")
    return is_adjective or is_hindi_verb(word)


def _initials(word: str) -> str | None:
    """Read letter names: बीजेपी is "bjp"."""
    word = re.sub(f"(?<=[जफ]){NUKTA}", "", word)
    names = _LETTER_NAME.findall(word)
    if "".join(names) != word or len(names) < 2:
        return None
    letters = "".join(_LETTER_NAMES[name] for name in names)
    # Two short names are as often a Hindi word: पीके, सीटी, जीजी.
    return letters if len(names) > 2 or len(word) > 4 or set(letters) & set("fhlmnrsud") else None


def _by_sound(word: str) -> str | None:
    """Weigh the best English reading against the probability that Hindi has such a word of its own."""
    sounds = spoken_sounds(word, {})
    english = english_words()
    readings = [
        (min(english[spelt], _COMMONEST_ZIPF) - _COST_WEIGHT * cost, english[spelt], spelt)
        for spelt, cost in candidates(sounds)
        if cost < (_CLOSE if _is_abusive(spelt) else _DEAREST)
    ]
    if not readings or sounds.endswith("N"):  # A final nasal vowel is a Hindi ending.
        return None
    fit, zipf, spelt = max(readings)
    strangeness = -math.log10(letter_model.probability(_native_model(), sounds))
    # A rare English word cannot account for a common Hindi one.
    surplus = max(hindi_words().get(word, 0) - zipf, 0)
    rarity = max(_EVERYDAY_ZIPF - zipf, 0) * (_RARE_WORD_WEIGHT if _inflects(spelt) else _RARE_NAME_WEIGHT)
    return spelt if fit + strangeness - _SURPLUS_WEIGHT * surplus - rarity > _THRESHOLD else None


def _stems(english: str) -> set[str]:
    return {english.removesuffix(ending) for ending in ("", *_ENGLISH_ENDINGS)}


@cache
def _is_abusive(english: str) -> bool:
    return any(map(built_in_lexicon().lookup, _stems(english)))


def _inflects(english: str) -> bool:
    """Whether English has another form of the word, as it has of few names."""
    forms = {*_stems(english), *(english + ending for ending in _ENGLISH_ENDINGS)} - {english}
    return not english_words().keys().isdisjoint(forms)


@cache
def _native_model() -> dict[str, float]:
    """What Hindi's own words sound like, learnt from the known words that nothing in English fits."""

    def build() -> dict[str, float]:
        sounds = (spoken_sounds(word, {}) for word in hindi_words())
        unlike = [
            said
            for said in sounds
            if "Q" not in said and all(cost > _DEAREST for _, cost in candidates(said))
        ]
        return letter_model.train(unlike + [spoken_sounds(word, {}) for word in sorted(_native())], context=2)

    model: dict[str, float] = cached("native-sounds", build)
    return model
