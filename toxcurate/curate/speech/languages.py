"""Which language a recording or a window is decoded in, and how much of it fits in a window."""

from collections import Counter
from collections.abc import Sequence

Chances = dict[str, float]  # by Whisper's language code

# A window holds 444 tokens. These scripts cost about 15 and 30 tokens a second, against 4 for English.
_COSTLY = {"hi", "mr", "ne", "sa", "ta", "ur", "sd", "ps", "yi", "hy"}
_BYTE_BY_BYTE = {"ml", "kn", "te", "bn", "as", "gu", "pa", "si", "my", "km", "lo", "am", "ka", "bo"}

_CODE_MIXED = 0.25  # Hindi with many English words is often taken for English, and would then be translated
_SURE = 0.85
_ENGLISH_ODDS = 30


def window_capacity(language: str | None) -> int:
    """In ticks. Half a second stays empty: Whisper parks idle attention on the padding."""
    return 2700 if language in _COSTLY else 1400 if language in _BYTE_BY_BYTE else 2950


def recording_language(windows: Sequence[Chances]) -> str:
    """Spoken Urdu cannot be told from Hindi, so it counts as Hindi unless the language is set."""
    totals: Counter[str] = Counter()
    for chances in windows:
        totals.update(chances)
    totals["hi"] += totals.pop("ur", 0)
    best = totals.most_common(1)[0][0]
    return "hi" if best == "en" and totals["hi"] > _CODE_MIXED * len(windows) else best


def window_language(language: str, chances: Chances) -> str:
    """Told the wrong language, Whisper translates. So plain English stays English, and Hindi stays Hindi."""
    hindi = chances.get("hi", 0) + chances.get("ur", 0)
    if language == "en":
        return "hi" if hindi > _SURE else "en"
    return "en" if chances["en"] > max(0.5, _ENGLISH_ODDS * max(hindi, chances[language])) else language
