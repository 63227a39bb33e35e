"""Tag each word of code-mixed text with its language."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice

from toxcurate.text import letter_model
from toxcurate.text.devanagari import WORD
from toxcurate.text.loans import english_spellings
from toxcurate.text.roman_hindi import known_hindi_chance, native_words
from toxcurate.text.spelling import spell
from toxcurate.text.wordlists import cached, english_words, read_list

HINDI, ENGLISH = "hi", "en"
NEUTRAL = "univ"  # punctuation, emoji, mentions and links, which belong to no language
UNDETERMINED = "und"

# A script stands for the language that mostly uses it in Indian text.
_SCRIPTS = {
    "BENGALI": "bn",
    "GURMUKHI": "pa",
    "GUJARATI": "gu",
    "ORIYA": "or",
    "TAMIL": "ta",
    "TELUGU": "te",
    "KANNADA": "kn",
    "MALAYALAM": "ml",
    "SINHALA": "si",
    "ARABIC": "ur",
}
_NAMES_NO_WORD = re.compile(r"\W*(?:@|https?://|www\.|<(?:email|phone)>)|[^@]+@\w+\.\w")
_LONGEST_WORD = 40  # letters; more adds no evidence
W = dict(stay_hi=0.85, stay_en=0.7, new_hi=0.1, new_en=0.03, chat=3e-4, cap=4.0, pw=1.0, bias=0.0)


def tag_words(words: Sequence[str]) -> list[str]:
    """Return a tag for each word of one text: `hi`, `en`, another script's language, or `univ`.

    A word such as "to" or "main" is told by its neighbours, so pass a whole sentence at a time.
    """
    tags = [_script_tag(word) for word in words]
    devanagari = [found.group() if (found := WORD.search(word)) else word for word in words]
    if HINDI in tags:
        for place, english in enumerate(english_spellings(devanagari)):
            tags[place] = ENGLISH if english and tags[place] == HINDI else tags[place]
    places = [place for place, tag in enumerate(tags) if tag in (HINDI, ENGLISH, _LATIN)]
    odds = [_CERTAIN.get(tags[place]) or _hindi_odds(words[place]) for place in places]
    for place, is_hindi in zip(places, _smooth(odds), strict=True):
        if tags[place] == _LATIN:
            tags[place] = HINDI if is_hindi else ENGLISH
    return [ENGLISH if tag == _NUMBER else tag for tag in tags]


_LATIN, _NUMBER = "latin", "number"
_CERTAIN = {HINDI: 1e6, ENGLISH: 1e-6}


@lru_cache(maxsize=1 << 17)
def _script_tag(word: str) -> str:
    if _NAMES_NO_WORD.match(word):
        return NEUTRAL
    if WORD.search(word):
        return HINDI
    letter = next(filter(str.isalpha, unicodedata.normalize("NFKC", word)), None)
    if letter is None:
        return _NUMBER if re.search("[0-9]", word) else NEUTRAL
    script = unicodedata.name(letter, "").partition(" ")[0]
    return _LATIN if script == "LATIN" else _SCRIPTS.get(script, UNDETERMINED)


def _smooth(odds: list[float]) -> list[bool]:
    """Whether each word is Hindi, given every word's own odds: a two-state forward-backward pass."""
    hi, en = W["stay_hi"], W["stay_en"]
    before, prior = [], 1.0
    for own in odds:
        before.append(prior * own)
        prior = (before[-1] * hi + 1 - en) / (before[-1] * (1 - hi) + en)
    verdicts, after = [], 1.0
    for own, so_far in zip(reversed(odds), reversed(before), strict=True):
        verdicts.append(so_far * after > 1)
        after = (own * after * hi + 1 - hi) / (own * after * (1 - en) + en)
    return verdicts[::-1]


@lru_cache(maxsize=1 << 17)
def _hindi_odds(written: str) -> float:
    """How many times likelier a word in Roman letters is in Hindi than in English."""
    plain = unicodedata.normalize("NFKD", written).casefold().replace("\u2019", "'")
    parts = re.findall("[a-z]+(?:'[a-z]+)?", plain.encode("ascii", "ignore").decode()[:_LONGEST_WORD])
    log_odds = sum(math.log10(hi / en) for hi, en in map(_chances, parts))
    return float(10 ** max(-W["cap"], min(W["cap"], log_odds * W["pw"] + W["bias"])))


def _chances(word: str) -> tuple[float, float]:
    """The chance that a word of Hindi text, and one of English text, is `word`."""
    forms = {word, re.sub(r"(.)\1\1+", r"\1", word), re.sub(r"(.)\1\1+", r"\1\1", word)}  # "yaaaar"
    shortest = min(forms, key=len).replace("'", "")
    models = _letter_models()
    hindi = W["new_hi"] * letter_model.chance(models[HINDI], shortest)
    english = W["new_en"] * letter_model.chance(models[ENGLISH], shortest)
    for form in sorted(forms):
        hindi += _known(form) + W["chat"] * (form in _chat_words(HINDI))
        english += 10 ** (english_words().get(form, -99) - 9) + W["chat"] * (form in _chat_words(ENGLISH))
    return hindi, english


_known = cache(known_hindi_chance)


@cache
def _chat_words(language: str) -> frozenset[str]:
    return frozenset(read_list(f"chat_{language}"))


@cache
def _letter_models() -> dict[str, dict[str, float]]:
    def build() -> dict[str, dict[str, float]]:
        hindi = {
            spelt
            for sounds in native_words()
            for spelt in (spell(sounds), spell(sounds.replace("A", "aa").replace("I", "ee").replace("U", "oo")), spell(re.sub("(?<=.)a", "", sounds).removesuffix("N")))
        }
        english = islice(filter(str.isalpha, english_words()), 30_000)
        return {HINDI: letter_model.train(sorted(hindi)), ENGLISH: letter_model.train(english)}

    models: dict[str, dict[str, float]] = cached("letter-models", build)
    return models
