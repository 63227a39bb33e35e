"""Seeded damage to a file: to its bytes, its lines, its cells, or the values of its JSON."""

import json
import re

ODD_TEXTS = (
    *("", " ", '"', "'", "''", ",", ";", "|", "\t", "\r", "\n", "\0", "\x1b[2J", "\ufeff", "\u2028", "\x85"),
    *("0", "1", "-1", "2", "1.5", "1,5", "1e9", "1e99", "1e999", "nan", "inf", "-inf", "NA", "null", "true"),
    *("9" * 19, "9" * 400, "9" * 5000, "x" * 300, "x " * 3000, "٣", "²", "１", "İ", "ß", "हिंदी", "😀"),
    *(
        "=1+1",
        "@x",
        "#REF!",
        "<b>",
        "&#" + "9" * 5000 + ";",
        "%s",
        "{0}",
        "[",
        "]",
        "{",
        "(",
        "*",
        "\\1",
        "..",
    ),
    *(
        "-->",
        "99:99:99",
        "00:00:00,000",
        "[]",
        "[1, -1, 0]",
        "[0,1]",
        "[null]",
        "[[1]]",
        "{}",
        "(?P<a>",
        "Total",
    ),
    *("text", "id", "item", "split", "source", "start", "end", "label", "train", "test", "toxic", "skip"),
)
ODD_VALUES = (
    *(None, True, False, 0, -1, 2, 10**30, 0.5, 1e308, float("nan"), float("inf"), [], {}, [[]], [None], [0]),
    *({"x": {}}, "\ud83d", ["\ud83d"], "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "float64"),
    *("string", "list<int64>"),
)
_TOKEN = re.compile(rb"[\w.:+\x80-\xff-]+")


def mutate(content, random):
    """One to three changes."""
    for _ in range(random.choice((1, 1, 2, 3))):
        is_json = content[:1] in (b"{", b"[") and random.random() < 0.8
        change = _json_value if is_json else random.choice((_bytes, _lines, _token, _token, _token))
        content = change(content, random) if content else content
    return content


def _bytes(content, random):
    place, other = random.randrange(len(content)), random.randrange(len(content))
    length = random.choice((1, 1, 4, 40))
    return random.choice(
        (
            content[:place],
            content[:place] + content[place + length :],
            content[:place] + random.randbytes(length) + content[place + length :],
            content[:place] + random.choice((b"\0", b"\xff", b"\x7f")) * length + content[place + length :],
            content[:place] + content[other : other + length] + content[place:],
            content[:place] + random.choice(ODD_TEXTS).encode() + content[place:],
        )
    )


def _lines(content, random):
    lines = content.splitlines(keepends=True)
    line = lines.pop(random.randrange(len(lines)))
    for _ in range(random.randrange(3)):
        lines.insert(random.randint(0, len(lines)), line)
    return b"".join(lines)


def _token(content, random):
    if not (tokens := list(_TOKEN.finditer(content))):
        return content
    old = random.choice(tokens)
    new = random.choice(tokens)[0] if random.random() < 0.3 else random.choice(ODD_TEXTS).encode()
    if random.random() < 0.15:
        return content.replace(old[0], new, 20)
    return content[: old.start()] + new + content[old.end() :]


def _json_value(content, random):
    """Also for JSON Lines."""
    for parts in ([content], content.splitlines()):
        try:
            documents = [json.loads(part) for part in parts]
        except ValueError:
            continue
        holder = documents
        while True:
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            goes_on = holder is documents or random.random() < 0.8
            if not (holder[key] and isinstance(holder[key], dict | list) and goes_on):
                break
            holder = holder[key]
        old, chance = holder.pop(key), random.random()
        new = json.loads(json.dumps(random.choice(ODD_VALUES if chance < 0.6 else ODD_TEXTS)))
        if isinstance(holder, list) and chance > 0.1:
            holder.insert(key, new)
        elif chance > 0.92:
            holder[new] = old
        elif chance > 0.1:
            holder[key] = new
        return "\n".join(map(json.dumps, documents)).encode()
    return _token(content, random)
