"""Which language a recording or a window is decoded in, and how much of it fits in a window.

Told the wrong language, Whisper translates, and its own guess is often wrong on loud, short or code-mixed
Hindi. So the guess only names a rival language. Both are decoded, and the transcripts decide.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from toxcurate.schemas.records import Word
from toxcurate.text.tagging import HINDI, tag_words

Guess = dict[str, float]  # Whisper's probability for each language code

# A window holds 444 tokens. These scripts cost about 15 and 30 tokens a second, against 4 for English.
_COSTLY = {"hi", "mr", "ne", "sa", "ta", "ur", "sd", "ps", "yi", "hy"}
_BYTE_BY_BYTE = {"ml", "kn", "te", "bn", "as", "gu", "pa", "si", "my", "km", "lo", "am", "ka", "bo"}

_CODE_MIXED = 0.25  # Hindi with many English words is often taken for English
_PLAINLY_ENGLISH, _LIKELY = 0.99, 0.5
_SURE_WORDS = 0.85  # their mean probability
_HINDI_WORDS = 3  # different and likely ones; Whisper's attempts at English in Devanagari seldom have so many
# Costs are in nats. English is Whisper's best language: even its nonsense comes at half the cost of Hindi.
_ENGLISH_HANDICAP = 2.0
_WORDLESS_COST = 10.0  # a second; hard speech costs about half as much
_LEAVING_FOR_ENGLISH = 9.0  # a word or two of Hindi always fits some English phrase


def window_capacity(language: str | None) -> int:
    """The frames that fit in a window. Half a second stays empty, where Whisper parks idle attention."""
    return 2700 if language in _COSTLY else 950 if language in _BYTE_BY_BYTE else 2950


def guess_language(windows: Sequence[Guess]) -> tuple[str, bool]:
    """A recording's likeliest language, and whether it may be Hindi all the same.

    Spoken Urdu cannot be told from Hindi, so it counts as Hindi.
    """
    totals: Counter[str] = Counter()
    for guess in windows:
        totals.update(guess)
    totals["hi"] += totals.pop("ur", 0)
    best, total = totals.most_common(1)[0]
    if best == "hi" or (best == "en" and totals["hi"] > _CODE_MIXED * len(windows)):
        return "hi", False
    return best, total < (_PLAINLY_ENGLISH if best == "en" else _LIKELY) * len(windows)


def candidate_languages(language: str, guess: Guess, *, may_be_hindi: bool) -> list[str]:
    """The recording's language, then any rival that this window should be decoded in too."""
    if may_be_hindi or (language == "en" and guess.get("hi", 0) + guess.get("ur", 0) > _LIKELY):
        return [language, "hi"]
    return [language, "en"] if language != "en" and guess["en"] > _LIKELY else [language]


def choose_language(
    language: str, guess: Guess, transcripts: Mapping[str, Sequence[Word]], voiced_seconds: float
) -> str:
    """The candidate whose transcript explains the sound best."""
    if transcripts.keys() == {"en", "hi"} and guess["en"] < _PLAINLY_ENGLISH:
        # Hinglish fits English well, but its Hindi words would be translated. A translation is never sure.
        probabilities = [word.confidence or 0 for word in transcripts["en"]]
        unsure = language == "hi" and sum(probabilities) < _SURE_WORDS * len(probabilities)
        if unsure or _shows_hindi(transcripts["hi"]):
            return "hi"

    def merit(candidate: str) -> float:
        cost = _cost(transcripts[candidate], voiced_seconds)
        if candidate != "en":
            return -cost
        odds = math.log((guess["en"] + 1e-3) / (1 - guess["en"] + 1e-3))
        return odds - _ENGLISH_HANDICAP * cost - _LEAVING_FOR_ENGLISH * (language != "en")

    return max(transcripts, key=merit)


def _shows_hindi(words: Sequence[Word]) -> bool:
    tags = tag_words([word.text for word in words])
    likely = {
        word.text
        for word, tag in zip(words, tags, strict=True)
        if tag == HINDI and not word.flags and (word.confidence or 0) > _LIKELY
    }
    return len(likely) >= _HINDI_WORDS


def _cost(words: Sequence[Word], voiced_seconds: float) -> float:
    """The words' negative log probability. Voice that has no words costs most."""
    heard = [word for word in words if not {"unaligned", "repetition"} & set(word.flags)]
    wordless = max(voiced_seconds - sum(word.end - word.start for word in heard), 0)
    return _WORDLESS_COST * wordless - sum(math.log(max(word.confidence or 0, 1e-3)) for word in heard)
