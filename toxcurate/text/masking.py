"""Finding and hiding what identifies a person in a text: phone numbers, e-mail addresses and mentions.

The rule for contacts errs on the safe side, since a curator can lift what it finds:

- A phone number is eight or more digits in a row, in figures or in English or Hindi words, whatever spaces,
  punctuation or hesitations part them. Dates, clock times and round numbers such as 10000000 are left.
- An e-mail address is a name, then "@", "at" or "at the rate", and then a domain or a mail provider.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

from toxcurate.text.disguises import is_disguised_insult
from toxcurate.text.wordlists import read_spellings

MENTION, EMAIL, PHONE, REDACTED = "@user", "<email>", "<phone>", "<redacted>"
FEWEST_DIGITS = 8

_CLOCK_TIME = r"(?<![\d:])\d\d?(?::[0-5]\d){1,2}(?!:?\d)"
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"(?<!\d[-./]?)(?:[0-3]?\d[-./][0-3]?\d[-./]{_YEAR}|{_YEAR}[-./][01]\d[-./][0-3]\d)(?![-./]?\d)"
_WORD_OR_FIGURES = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}]*|{_CLOCK_TIME}|{_DATE}|\p{{N}}+")
_NO_NUMBER = "x"  # stands for any other word in a string of digits
_ENOUGH_DIGITS_OR_SIGN = regex.compile(rf"[^{_NO_NUMBER}@]{{{FEWEST_DIGITS}}}|@")
_OPENING = regex.compile(r"(?r)\+ ?")
_SHORT_VOWELS = str.maketrans("wzbीूईऊबॉ", "vjvिुइउवा", "ँंः़्")
_SPELLING_DIFFERENCE = re.compile(r"(?<=(.))\1|(?<=[aeiou])h$")  # `regex` takes twice as long

# Lengths are the limits of RFC 5321 and of YouTube's handles; they also keep matching linear.
_WRITTEN_ADDRESS = r"[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,6}[a-z]{2,24}"
_AT = (
    r"(?:[@\uff20]|[\[(] ?at ?[\])]"
    r"|\b(?:at|एट|ऐट)(?:[ -]?(?:the|द|दी|दा)[ -]?(?:rate|रेट)(?: (?:of|ऑफ़?))?)?\b)[ ,]{0,3}"
)
_DOT_WORD = r"(?:[,.]? [\[(]?|[\[(])(?:dot|डॉट|डाट|डोट)[\])]?,? ?"
_ENDING = r"(?:com|org|net|edu|gov|in|co|io|uk|info|कॉम|काम|कोम|इन|को)\b"
_PROVIDER = (
    r"(?:[gj][ -]?mail|yahoo|hot ?mail|outlook|rediff(?: ?mail)?|icloud|proton ?mail"
    r"|जी[ -]?मेल|याहू|हॉट ?मेल|आउटलुक)"
)
_DOT = rf"(?:{_DOT_WORD}| \. ?|\.)"
# What follows the name, in an address that is spoken or written with spaces.
_SPOKEN_DOMAIN = (
    rf"{_AT}(?:[\w-]{{1,63}} )??(?:[\w-]{{1,63}}{_DOT}){{1,6}}(?:{_ENDING}|(?<={_DOT_WORD})\w{{2,24}})"
    rf"|{_AT}{_PROVIDER}\b(?:(?:{_DOT}|\. ){_ENDING})*"
    rf"|{_PROVIDER}(?:(?:{_DOT}|\. ){_ENDING})+"
)
_WRITTEN_EMAIL = regex.compile(_WRITTEN_ADDRESS, regex.IGNORECASE)
_SPOKEN_EMAIL = regex.compile(_SPOKEN_DOMAIN, regex.IGNORECASE)
# Every address has a word that holds one of these, as does a mask that somebody typed.
_SIGN = regex.compile(
    rf"@[\w-]{{1,63}}\.|\.{_ENDING}|^\.$|dot|डॉट|डाट|डोट|mail|मेल|{_PROVIDER}|{EMAIL}|{PHONE}|{REDACTED}",
    regex.IGNORECASE,
)
_NAME_WORD_BEFORE = regex.compile(r"(?r)([\w.%+-]{1,64})[ ,]{0,3}")
_JOINS_A_NAME = frozenset({"dot", "underscore", "dash", "hyphen", "डॉट", "डाट", "अंडरस्कोर"})
_LEADS_TO_A_NAME = frozenset(
    """to is at on me us or and it's its id mail email e-mail address write contact
    hai par pe ko karo karein है पर पे को करो करें मेल ईमेल आईडी""".split()  # noqa: SIM905
)
_WORDS_IN_A_NAME, _MOST_PARTS_OF_A_NAME = 3, 64

# Not after a Latin letter ("b@stard" is a disguised word), and not a time or price ("@5pm", "@2:30").
_MENTION = (
    r"(?<![a-z0-9*#$%])[@\uff20]"
    r"(?!\d{1,4}(?:[:.]\d\d){0,2}(?:[ap]m|k|m)?(?![\w-]))"
    r"\w(?:[\w.\u00b7-]{0,98}\w)?"
)
_EMAIL_OR_MENTION = regex.compile(
    rf"(?P<email>{_WRITTEN_ADDRESS}|[@\uff20]{_PROVIDER}\b)|{_MENTION}", regex.IGNORECASE
)
_COMMON_DOMAIN = regex.compile(rf"\.{_ENDING}", regex.IGNORECASE)
# The word that an @ stands in, with the signs that people write for letters.
_WORD_BEFORE = regex.compile(r"(?r)[\w@$*]{0,30}")
_WORD_FROM = regex.compile(r"(?:[\w@$*-]|!(?=\w)){1,30}")
_MASK = regex.compile(f"{EMAIL}|{PHONE}|{REDACTED}")


class Masked(NamedTuple):
    """The characters `text[start:end]`, and the mask that takes their place."""

    start: int
    end: int
    mask: str


def mask_personal(text: str) -> str:
    """Replace mentions, e-mail addresses and phone numbers with `@user`, `<email>` and `<phone>`."""
    return mask_contacts(mask_mentions(text))


def mask_contacts(text: str) -> str:
    """Replace e-mail addresses and phone numbers alone, for speech, which mentions no account."""
    return apply_masks(text, find_contacts(text))


def mask_mentions(text: str) -> str:
    """Replace mentions alone. An e-mail address stays whole, so that `find_contacts` still finds it."""
    if "@" not in text and "\uff20" not in text:
        return text
    return str(_EMAIL_OR_MENTION.sub(lambda found: found["email"] or _mask_mention(found), text))


def apply_masks(text: str, parts: Iterable[Masked]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, mask in joined_masks(text, parts):
        pieces += [text[position:start], mask]
        position = end
    return "".join(pieces) + text[position:]


def joined_masks(text: str, parts: Iterable[Masked]) -> list[Masked]:
    """In order. Parts that overlap, or that have the same mask and no word between them, become one."""
    joined: list[Masked] = []
    for part in sorted(parts):
        last = joined[-1] if joined else None
        if last and (
            part.start < last.end
            or (part.mask == last.mask and not any(map(str.isalnum, text[last.end : part.start])))
        ):
            joined[-1] = last._replace(end=max(last.end, part.end))
        else:
            joined.append(part)
    return joined


def may_hold_contact(text: str) -> bool:
    """A quick test, which every text passes in which `find_contacts` finds something."""
    return bool(_ENOUGH_DIGITS_OR_SIGN.search("".join(map(_outline, text.split()))))


def find_contacts(text: str) -> list[Masked]:
    """Phone numbers and e-mail addresses, in order. A mask that is in the text already counts as one."""
    if not may_hold_contact(text):
        return []
    typed = [Masked(found.start(), found.end(), found.group()) for found in _MASK.finditer(text)]
    return sorted([*find_numbers(text, FEWEST_DIGITS), *_find_addresses(text), *typed])


def find_numbers(text: str, fewest_digits: int) -> Iterator[Masked]:
    """Each run of at least this many digits, unless all of them after the first are the same."""
    read = ((word, _digits(word.group())) for word in _WORD_OR_FIGURES.finditer(text))
    for is_number, group in groupby(read, lambda pair: pair[1] != _NO_NUMBER):
        run = [(word, digits) for word, digits in group if digits] if is_number else []
        number = "".join(digits for _, digits in run)
        is_round = len(number) >= FEWEST_DIGITS and len(set(number[1:])) == 1
        if len(number) >= fewest_digits and not is_round:
            start, end = run[0][0].start(), run[-1][0].end()
            if plus := _OPENING.match(text, 0, start):
                start = plus.start()
            if text[start - 1 : start] == "(" and ")" in text[start:end]:
                start -= 1
            yield Masked(start, end, PHONE)


@lru_cache(maxsize=1 << 17)
def _outline(piece: str) -> str:
    """The digits in a piece of text that has no spaces, and "@" if it may be part of an address."""
    digits = "".join(map(_digits, _WORD_OR_FIGURES.findall(piece)))
    return f"{digits}@" if _SIGN.search(piece) else digits


def _digits(word: str) -> str:
    """The digits that a word stands for, which are none for a hesitation, or else `_NO_NUMBER`."""
    if word.isnumeric() and not word.isalpha():
        return "".join(str(unicodedata.digit(figure, 0)) for figure in word)
    return _number_words().get(_loosely(word), _NO_NUMBER)


@cache
def _number_words() -> dict[str, str]:
    return {_loosely(word): digits for word, digits in read_spellings("numbers").items()}


def _loosely(word: str) -> str:
    """The word without what its spellings differ in, so that "paanch" and "panch" are one."""
    word = unicodedata.normalize("NFKD", word).lower().replace("ee", "i").replace("oo", "u")
    return _SPELLING_DIFFERENCE.sub("", word.translate(_SHORT_VOWELS))


def _find_addresses(text: str) -> Iterator[Masked]:
    written = list(_WRITTEN_EMAIL.finditer(text))
    for found in written:
        # An insult before a full stop without its space, as in "b@stard.go away", has an address's shape.
        at = found.start() + found.group().index("@")
        if _COMMON_DOMAIN.search(found.group()) or not is_disguised_insult(_word_at(text, at)):
            yield Masked(found.start(), found.end(), EMAIL)
    taken = {position for found in written for position in range(*found.span())}
    spaced = regex.sub(r"\s", " ", text)
    for found in _SPOKEN_EMAIL.finditer(spaced):
        if found.end() - 1 not in taken:
            yield Masked(_start_of_name(spaced, found.start()), found.end(), EMAIL)


def _start_of_name(text: str, end: int) -> int:
    """Where the spoken name before `end` starts: a few words, with any numbers, single letters and dots."""
    start, words, is_joined = end, 0, True
    for _ in range(_MOST_PARTS_OF_A_NAME):
        if not (found := _NAME_WORD_BEFORE.match(text, 0, start)):
            break
        word = found[1].lower()
        if not is_joined and (word in _LEADS_TO_A_NAME or word.endswith(".") or words >= _WORDS_IN_A_NAME):
            break
        start, is_joined = found.start(), word in _JOINS_A_NAME
        if not (is_joined or len(word) == 1 or _NO_NUMBER not in _outline(word)):
            words += 1
    return start


def _mask_mention(found: "regex.Match[str]") -> str:
    written: str = found.group()
    word = _word_at(found.string, found.start())
    return written if written in word and is_disguised_insult(word) else MENTION


def _word_at(text: str, position: int) -> str:
    parts = _WORD_BEFORE.match(text, 0, position), _WORD_FROM.match(text, position)
    return "".join(part.group() for part in parts if part)
