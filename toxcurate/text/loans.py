"""Decide whether a Devanagari word is English, and which word: ऑफिस is, and दिल is not "dill"."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

from toxcurate.text.devanagari import CONSONANT, LONGEST_WORD, WORD, spoken_sounds, tidy
from toxcurate.text.english_sounds import candidates
from toxcurate.text.wordlists import english_words, hindi_words, read_list, read_spellings

_LETTER_NAMES = dict(
    zip(
        "ए बी सी डी ई एफ जी एच आई जे के एल एम एन ओ पी क्यू आर एस टी यू वी डब्ल्यू एक्स वाई जेड".split(),  # noqa: SIM905
        "abcdefghijklmnopqrstuvwxyz",
        strict=True,
    )
)
_LETTER_NAME = re.compile("|".join(sorted(_LETTER_NAMES, key=len, reverse=True)))
# Sounds and clusters that are common in English and rare in words of Hindi's own.
_FOREIGN = re.compile(
    f"Q|सट|[टडफ]र|[कगपबफसल]ल|[कपटडलनमरग]स_$|[कपफलर]ट|[लर]ड|iNग_$|शaन_$|[टड]y|[टड]य|Ai|Au|^e[कलनमस]"
)
_PLURALS = (("ियों", "ी", "yon"), ("ियां", "ी", "yan"), ("ियाँ", "ी", "yan"), ("ों", "", "on"), ("ें", "", "ein"))

W = dict(cap=4.7, cost=2.5, cons=0.8, foreign=0.8, hi=0.5, t=4.5, retro=0.5, mc=2.5)


def english_spellings(words: Sequence[str]) -> list[str | None]:
    """Return the English spelling of each Devanagari word of a text that is English, else None."""
    words = [tidy(word) for word in words]
    spellings = [english_spelling(word) for word in words]
    grammar, either = read_spellings("english_grammar"), read_spellings("either")
    for maybe_english, run in groupby(range(len(words)), lambda at: bool(spellings[at]) or words[at] in either):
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
    if listed := read_spellings("english").get(word) or read_spellings("english_grammar").get(word):
        return listed
    if word in _native() or len(word) > LONGEST_WORD or not WORD.fullmatch(word):
        return None
    return _initials(word) or _by_sound(word)


def inflected_loan(word: str) -> str | None:
    """Spell an English noun that has a Hindi plural ending: स्कूलों is "schoolon"."""
    for ending, singular, spelt in _PLURALS:
        stem = word.removesuffix(ending) + singular
        if word.endswith(ending) and len(stem) > 2 and (english := english_spelling(stem)):
            if word not in _native():
                return english.removesuffix(spelt[0] if spelt[0] in "ye" else "") + spelt
    return None


@cache
def _native() -> frozenset[str]:
    return frozenset([*read_list("false_friends"), *read_spellings("hindi"), *read_spellings("either")])


def _initials(word: str) -> str | None:
    """Read letter names: बीजेपी is "bjp"."""
    word = word.replace("\u093c", "")
    names = _LETTER_NAME.findall(word)
    if "".join(names) != word or len(names) < 2:
        return None
    letters = "".join(_LETTER_NAMES[name] for name in names)
    # Two short names are as often a Hindi word: पीके, सीटी, जीजी.
    return letters if len(names) > 2 or len(word) > 4 or set(letters) & set("fhlmnrsud") else None


def _by_sound(word: str) -> str | None:
    sounds = spoken_sounds(word, {})
    english = english_words()
    scored = [(min(english[spelt], W["cap"]) - W["cost"] * cost, english[spelt], spelt) for spelt, cost in candidates(sounds) if cost < W["mc"]]
    if not scored:
        return None
    score, _, spelt = max(scored)
    score += W["cons"] * len(re.findall(f"{CONSONANT}|N", sounds))
    score += W["foreign"] * len(_FOREIGN.findall(sounds)) + W["retro"] * len(re.findall("[टड]", sounds))
    score -= W["hi"] * max(hindi_words().get(word, 0), 2.7) - W["hi"] * 2.7
    return spelt if score > W["t"] else None
