"""Point out transcripts that a curator should tidy. The words themselves are never changed."""

from functools import lru_cache
from itertools import groupby, pairwise

import regex

from toxcurate.text.normalize import normalize_word

STAMMER, STRAY_SYMBOL, MASKED_WORD = "stammer", "stray_symbol", "masked_word"

# A repeated content word is emphasis ("kutte kutte") or grammar ("dheere dheere"), so only these
# function words count. Left out because they double in sound speech: "had had", "that that",
# "jo jo", "kya kya", "ek ek", "koi koi", "haan haan", "nahi nahi".
_NEVER_DOUBLED = frozenset(
    """
    i a an the and but or of to for with at if we he she they it its im my our your this
    main mai hum ham tum wo woh vo ye yeh ka ke se ko ne mein aur lekin agar mujhe mera meri mere
    मैं हम तुम वो वह ये यह का के से को ने में और लेकिन अगर मुझे मेरा मेरी मेरे
    """.split()  # noqa: SIM905
)
# Hyphenated words that only look like a false start.
_PREFIXES = frozenset("re de co un in bi ex no so ha ho he la na ta da ma pa".split())  # noqa: SIM905
_LONGEST_FRAGMENT = 3  # characters

_MASKED = regex.compile(
    r"\*{2,}|[\p{L}\p{M}](?:\*+|__+)|\[\s*_+\s*\]|[#@$%&*](?:!?[#@$%&*]){2,}|\p{L}[#@$%&]{2,}"
    r"|[\[(]\s?(?:(?:bleep|beep|censored|expletive|profanity|slur)\w{0,3}(?: deleted)?|बीप)\s?[\])]",
    regex.IGNORECASE,
)
_SOUND_PUNCTUATION = r"""[.,?!:;'"%&/()\-+\u2010-\u2015\u2018-\u201f\u2026।॥॰°،؟۔¿¡«»。、，！？]"""
_STRAY = regex.compile(
    rf"(?!{_SOUND_PUNCTUATION})[^\p{{L}}\p{{M}}\p{{N}}\p{{Sc}}\s\u200c\u200d]"
    r"|(?<!\S)\p{M}"  # a vowel sign that lost its letter
    r"|[,;:%&/]{2,}|\.{5,}"
)
_EMPHASIS = regex.compile(r"(?<![\w*])\*\w[\w ]{1,40}\*(?![\w*])")  # *laughs*
_BREAK = regex.compile(r"[-\u2010-\u2014\u2026]+|\.{2,}")
_SENTENCE_END = tuple(".?!।")


def cleanup_flags(text: str) -> list[str]:
    """Return which of `stammer`, `stray_symbol` and `masked_word` apply to a transcript."""
    words = text.split()
    unmasked, masks = _MASKED.subn("x", _EMPHASIS.sub("~", text))
    found = {
        STAMMER: _repeats_function_word(words) or _has_false_start(words),
        STRAY_SYMBOL: bool(_STRAY.search(unmasked)),
        MASKED_WORD: masks > 0,
    }
    return [flag for flag, applies in found.items() if applies]


def _repeats_function_word(words: list[str]) -> bool:
    for word, following in pairwise(words):
        ends_sentence = word.endswith(_SENTENCE_END) and not word.endswith("..")
        if (
            (form := normalize_word(word)) in _NEVER_DOUBLED
            and not ends_sentence
            and form == normalize_word(following)
        ):
            return True
    return False


def _has_false_start(words: list[str]) -> bool:
    """Find a word begun and begun again: "b-but", "wh- what", "m m mujhe", "क-क-किरण"."""
    pieces = [piece for word in words for piece in _pieces(word)]
    if not any(is_broken or len(form) == 1 for form, is_broken in pieces):
        return False
    runs = [(form, [cut for _, cut in run]) for form, run in groupby(pieces, lambda p: p[0])]
    for (form, cuts), (following, _) in pairwise([*runs, ("", [])]):
        if form in _NEVER_DOUBLED and any(cuts[:-1]):
            return True
        if not form or form[0].isdigit() or len(form) > _LONGEST_FRAGMENT:
            continue
        if following.startswith(form):
            lone_letter = len(form) == 1 and form not in "aiuऔआएनव"
            if lone_letter or (cuts[-1] and (len(cuts) > 1 or _is_fragment(form))):
                return True
    return False


@lru_cache(maxsize=1 << 17)
def _pieces(word: str) -> tuple[tuple[str, bool], ...]:
    """The parts between a word's dashes and ellipses, each with whether it was broken off."""
    *broken, rest = _BREAK.split(word)
    pieces = [(normalize_word(part), True) for part in broken if part]
    return (*pieces, (normalize_word(rest), False)) if rest else tuple(pieces)


def _is_fragment(form: str) -> bool:
    """Whether one broken-off piece is no word or prefix, as in "re-read" and "चल-चलकर"."""
    if form.isascii():
        return form not in _PREFIXES and (len(form) < 3 or not set(form) & set("aeiou"))
    return len(regex.findall(r"\X", form)) == 1
