"""Tag each word of code-mixed text with its language."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice
from operator import mul

from toxcurate.text import letter_model
from toxcurate.text.devanagari import WORD, spell
from toxcurate.text.loans import english_spellings
from toxcurate.text.roman_hindi import borrowed_words, known_hindi_probability, native_words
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
_LATIN, _NUMBER = "latin", "number"  # stand-ins while a text is being tagged

# A word is Hindi, English set into a Hindi sentence, or English in an English one. Each row gives the
# probabilities of the next word's state. The middle state takes nouns and verbs but seldom "to" or "the".
_NEXT_STATE = ((0.73, 0.25, 0.02), (0.6, 0.37, 0.03), (0.13, 0.01, 0.86))
_FIRST_STATE = (0.45, 0.1, 0.45)
_INSERTED_SHARE = 5e-4  # of the English set into Hindi, the most that a word takes unless Hindi borrows it
# The share of words that no list holds: Hindi has no fixed Roman spelling, so far more of its words.
_UNLISTED = {HINDI: 0.2, ENGLISH: 0.003}
_CHAT_SHARE = 1e-4  # of running text, for each word in a `chat_` list
_CERTAIN = {HINDI: (1.0, 0.0, 0.0), ENGLISH: (0.0, 1.0, 1.0)}


def tag_words(words: str | Sequence[str]) -> list[str]:
    """Return a tag for each word of one text: `hi`, `en`, another script's language, or `univ`.

    A word such as "to" or "main" is told by its neighbours, so pass a whole sentence at a time.
    A number in Western digits is `en`, as in HingLID, and says nothing about its neighbours.
    """
    words = words.split() if isinstance(words, str) else words
    tags = [_script_tag(word) for word in words]
    if HINDI in tags:
        for place, english in enumerate(english_spellings(list(map(_devanagari_part, words)))):
            tags[place] = ENGLISH if english and tags[place] == HINDI else tags[place]
    places = [place for place, tag in enumerate(tags) if tag in (HINDI, ENGLISH, _LATIN)]
    evidence = [_CERTAIN.get(tags[place]) or _evidence(words[place]) for place in places]
    for place, is_hindi in zip(places, _are_hindi(evidence), strict=True):
        if tags[place] == _LATIN:
            tags[place] = HINDI if is_hindi else ENGLISH
    return [ENGLISH if tag == _NUMBER else tag for tag in tags]


@lru_cache(maxsize=1 << 17)
def _devanagari_part(word: str) -> str:
    return found.group() if (found := WORD.search(word)) else word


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


def _are_hindi(evidence: list[tuple[float, ...]]) -> list[bool]:
    """Whether each word is Hindi, given all of them: the forward-backward pass of a hidden Markov model."""
    # Written out for the states h(indi), i(nserted) and e(nglish): five times quicker than loops over three.
    (hh, hi, he), (ih, ii, ie), (eh, ei, ee) = _NEXT_STATE
    forward = []
    h, i, e = _FIRST_STATE
    for fits_h, fits_i, fits_e in evidence:
        h, i, e = h * fits_h, i * fits_i, e * fits_e
        total = h + i + e
        h, i, e = h / total, i / total, e / total
        forward.append((h, i, e))
        h, i, e = h * hh + i * ih + e * eh, h * hi + i * ii + e * ei, h * he + i * ie + e * ee
    verdicts = []
    h = i = e = 1.0
    for (fits_h, fits_i, fits_e), so_far in zip(reversed(evidence), reversed(forward), strict=True):
        verdicts.append(so_far[0] * h > so_far[1] * i + so_far[2] * e)
        h, i, e = h * fits_h, i * fits_i, e * fits_e
        total = h + i + e
        h, i, e = h / total, i / total, e / total
        h, i, e = h * hh + i * hi + e * he, h * ih + i * ii + e * ie, h * eh + i * ei + e * ee
    return verdicts[::-1]


def _shares(first: Sequence[float], second: Sequence[float]) -> tuple[float, ...]:
    products = list(map(mul, first, second))
    total = sum(products)
    return tuple([product / total for product in products])


@lru_cache(maxsize=1 << 17)
def _evidence(written: str) -> tuple[float, ...]:
    """How well a word in Roman letters fits each state. A compound's parts each have their say."""
    plain = unicodedata.normalize("NFKD", written).casefold().replace("\u2019", "'")
    letters = plain.encode("ascii", "ignore").decode()[:_LONGEST_WORD]
    evidence: tuple[float, ...] = (1.0, 1.0, 1.0)
    for part in re.findall("[a-z]+(?:'[a-z]+)?", letters):
        hindi, english = _probabilities(part)
        inserted = min(english, _INSERTED_SHARE) + borrowed_words().get(part, 0)
        evidence = _shares(evidence, (hindi, inserted, english))
    return evidence


def _probabilities(word: str) -> tuple[float, float]:
    """The probability that a word of Hindi text, and one of English text, is `word`."""
    forms = {word, re.sub(r"(.)\1\1+", r"\1", word), re.sub(r"(.)\1\1+", r"\1\1", word)}  # "yaaaar"
    shortest = min(forms, key=len).replace("'", "")
    models = _letter_models()
    hindi = _UNLISTED[HINDI] * letter_model.probability(models[HINDI], shortest)
    english = _UNLISTED[ENGLISH] * letter_model.probability(models[ENGLISH], shortest)
    for form in sorted(forms):
        hindi += known_hindi_probability(form) + _CHAT_SHARE * (form in _chat_words(HINDI))
        english += 10 ** (english_words().get(form, -99) - 9) + _CHAT_SHARE * (form in _chat_words(ENGLISH))
    return hindi, english


@cache
def _chat_words(language: str) -> frozenset[str]:
    return frozenset(read_list(f"chat_{language}"))


@cache
def _letter_models() -> dict[str, dict[str, float]]:
    def build() -> dict[str, dict[str, float]]:
        hindi = {spell(form) for sounds in native_words() for form in _habits(sounds)}
        english = islice(filter(str.isalpha, english_words()), 30_000)
        return {HINDI: letter_model.train(sorted(hindi)), ENGLISH: letter_model.train(english)}

    models: dict[str, dict[str, float]] = cached("letter-models", build)
    return models


def _habits(sounds: str) -> tuple[str, str, str]:
    """A word as three typists would have it: plain, with long vowels doubled, and clipped."""
    doubled = sounds.replace("A", "aa").replace("I", "ee").replace("U", "oo")
    return sounds, doubled, re.sub("(?<=.)a", "", sounds).removesuffix("N")


tag = tag_words  # its name in `tc.text`
