"""Hide what identifies a person in a text: mentions, e-mail addresses and phone numbers."""

from itertools import pairwise

import regex

from toxcurate.text.disguises import is_disguised_insult

MENTION, EMAIL, PHONE = "@user", "<email>", "<phone>"

# Lengths are the limits of RFC 5321 and of YouTube's handles; they also keep matching linear.
_EMAIL = regex.compile(
    r"[\w.%+-]{1,64}(?:@|\s?[\[(]at[\])]\s?)(?:[\w-]{1,63}(?:\.|\s?[\[(]dot[\])]\s?)){1,6}[a-z]{2,24}"
    r"|[\w.%+-]{1,64}\s?@\s?(?:g\s?mail|yahoo|hotmail|outlook|rediffmail)\b(?:\s?\.\s?(?:com|in)\b)?",
    regex.IGNORECASE,
)
# Not after a Latin letter ("b@stard" is a disguised word), and not a time or price ("@5pm", "@2:30").
_MENTION = regex.compile(
    r"(?<![a-z0-9*#$%])[@\uff20]"
    r"(?!\d{1,4}(?:[:.]\d\d){0,2}(?:[ap]m|k|m)?(?![\w-]))"
    r"\w(?:[\w.\u00b7-]{0,98}\w)?",
    regex.IGNORECASE,
)
_EMAIL_OR_MENTION = regex.compile(f"(?P<email>{_EMAIL.pattern})|{_MENTION.pattern}", regex.IGNORECASE)
# Groups of digits, as people separate them. Which of them are phone numbers is decided in code.
# A date or a clock time is matched on its own, so that it never joins the digits beside it.
_DATE_OR_TIME = r"(?:\d\d?[-./]\d\d?[-./](?:19|20)\d\d|(?:19|20)\d\d-\d\d-\d\d|\d\d?(?::\d\d)+)(?!\d)"
_DECIMAL = r"\d{1,3}\.[1-5]\d{5,}"  # From 6 up it may be a numbered list of mobiles.
_DIGIT_RUN = regex.compile(
    rf"(?P<other>{_DATE_OR_TIME}|{_DECIMAL})|(?:\((?=\+?\d{{1,5}}\)))?(?:\+ ?)?\d+"
    rf"(?:(?:\) ?-?| ?\(| ?[-\u2013] ?|[ .\u00a0])(?!{_DATE_OR_TIME})\d+)*"
)
_GROUP = regex.compile(r"\d+")
_COUNTED = regex.compile(
    r" ?(?:%|(?:views?|likes?|dislikes?|subs|subscribers?|times|years?|rs|rupees|crores?|cr)\b)",
    regex.IGNORECASE,
)
_MOST_DIGITS = 15  # ITU-T E.164
_COMMON_DOMAIN = regex.compile(r"\.(?:com|org|net|edu|gov|in|co|io|uk)\b", regex.IGNORECASE)
# The word that an @ stands in, with the signs that people write for letters.
_WORD_BEFORE = regex.compile(r"(?r)[\w@$*]{0,30}")
_WORD_FROM = regex.compile(r"(?:[\w@$*-]|!(?=\w)){1,30}")


def mask_personal(text: str) -> str:
    """Replace mentions, e-mail addresses and phone numbers with `@user`, `<email>` and `<phone>`."""
    return _mask_phones(_mask_handles(_mask_emails(text)))


def mask_contacts(text: str) -> str:
    """Replace e-mail addresses and phone numbers alone, for speech, which mentions no account."""
    return _mask_phones(_mask_emails(text))


def _mask_emails(text: str) -> str:
    return str(_EMAIL.sub(_mask_email, text)) if any(sign in text for sign in "@[(") else text


def _mask_handles(text: str) -> str:
    return str(_MENTION.sub(_mask_mention, text)) if "@" in text or "\uff20" in text else text


def _mask_email(found: "regex.Match[str]") -> str:
    """An insult before a full stop without its space, as in "b@stard.go away", has an address's shape."""
    written: str = found.group()
    if "@" not in written or _COMMON_DOMAIN.search(written):
        return EMAIL
    return (
        written if is_disguised_insult(_word_at(found.string, found.start() + written.index("@"))) else EMAIL
    )


def _mask_mention(found: "regex.Match[str]") -> str:
    written: str = found.group()
    word = _word_at(found.string, found.start())
    return written if written in word and is_disguised_insult(word) else MENTION


def _word_at(text: str, position: int) -> str:
    parts = _WORD_BEFORE.match(text, 0, position), _WORD_FROM.match(text, position)
    return "".join(part.group() for part in parts if part)


def _mask_phones(text: str) -> str:
    return str(_DIGIT_RUN.sub(_mask_run, text))


def mask_mentions(text: str) -> str:
    """Replace mentions alone. An e-mail address stays whole, so that `mask_personal` still finds it."""
    if "@" not in text and "\uff20" not in text:
        return text
    return str(_EMAIL_OR_MENTION.sub(lambda found: found["email"] or _mask_mention(found), text))


def _mask_run(run: "regex.Match[str]") -> str:
    """Mask each phone number in a run of digit groups, which may also hold a year or two numbers."""
    text: str = run.group()
    if len(text) < 8 or run["other"]:
        return text
    groups = list(_GROUP.finditer(text))
    if _COUNTED.match(run.string, run.end()):
        groups.pop()
    pieces, kept_from, first = [], 0, 0
    while first < len(groups):
        last = _phone_end(text, groups, first)
        if last is None:
            first += 1
            continue
        pieces += [text[kept_from : groups[first].start() if first else 0], PHONE]
        kept_from, first = groups[last].end(), last + 1
    return "".join(pieces) + text[kept_from:]


def _phone_end(text: str, groups: "list[regex.Match[str]]", first: int) -> int | None:
    """The last group of the longest phone number that starts at group `first`, if one does."""
    international = first == 0 and "+" in text[:2]
    whole_run = first == 0 and len(groups) <= _MOST_DIGITS
    for last in reversed(range(first, min(first + _MOST_DIGITS, len(groups)))):
        parts = [group.group() for group in groups[first : last + 1]]
        # Short groups are a number spelt out only when they are all there is; else it is a list.
        if len(parts) > 4 and not (whole_run and last == len(groups) - 1):
            continue
        written = text[groups[first].start() : groups[last].end()]
        if _is_phone(parts, written, international):
            return last
    return None


def _is_phone(parts: list[str], written: str, international: bool) -> bool:
    digits = "".join(str(int(digit)) for part in parts for digit in part)
    if not 8 <= len(digits) <= _MOST_DIGITS or len(set(digits)) == 1 or digits.endswith("0" * 7):
        return False
    if international:
        return True
    sizes = [len(part) for part in parts]
    if _is_decimal_or_count(parts, written):
        return False
    if regex.fullmatch(r"(?:0|91|091|0091)?[6-9]\d{9}", digits):  # an Indian mobile
        return True
    if regex.fullmatch(r"0[1-9]\d{8,9}|00[1-9]\d{8,12}", digits):  # with a trunk or exit prefix
        return len(parts) <= 4
    if sizes in ([3, 3, 4], [1, 3, 3, 4], [4, 3, 4]):  # North American and toll-free grouping
        return True
    return len(parts) == 1 and 10 <= len(digits) <= 13 and not digits.endswith("0" * 5)


def _is_decimal_or_count(parts: list[str], written: str) -> bool:
    if len(parts) == 2 and "." in written and len(parts[0]) != len(parts[1]):
        return True
    if written.count(".") * 2 == len(parts) and all(len(part) <= 2 for part in parts):
        return True  # timestamps: 6.15 7.30 8.45
    steps = {int(after) - int(before) for before, after in pairwise(parts)}
    return len(parts) > 2 and len(steps) == 1  # counting: 60 70 80 90 100
