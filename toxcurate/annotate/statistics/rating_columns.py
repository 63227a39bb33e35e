"""Which columns of someone's table name the item and the annotator, and which are only bookkeeping."""

import re
from collections.abc import Sequence
from itertools import pairwise

from toxcurate.annotate.statistics.rating_cells import MAX_CLASSES, as_number, class_names
from toxcurate.errors import CurateError
from toxcurate.tables import Table, heading_key

RATER_WORDS = ("annotator", "rater", "worker", "coder", "labeler", "labeller", "judge", "reviewer")
RATER_HEADINGS = (
    *(f"{word}{ending}" for word in RATER_WORDS for ending in ("", "_id", "_name")),
    *("completed_by", "annotated_by"),
)
# In a table of ratings the user is the one who rated, where in a table of posts it is their author.
ANNOTATOR_HEADINGS = (*RATER_HEADINGS, "user_id", "username", "user")
_OWN_HEADINGS = ("item", "item_id")
_TEXTS = ("text", "comment", "tweet", "sentence", "post", "utterance")
_THINGS = ("question", "clip", "segment", "sample", "unit", "subject", "document", "file", "filename", "url")
ITEM_HEADINGS = (*_OWN_HEADINGS, "id", *_THINGS, "video", "audio", "image", *_TEXTS)
_ID_WORDS = frozenset({"id", "ids", "uuid", "key"})
# Bookkeeping is told by a word anywhere in its heading, by the last word, or by all of them.
_ANYWHERE = frozenset(
    {"time", "timestamp", "date", "duration", "seconds", "secs", "note", "notes", "unnamed"}
    | {"assignment", "assignments", "requester", "reward"}  # Mechanical Turk's
)
_LAST = frozenset(
    {*_ID_WORDS, "transcript", "tokens", "title", "url", "link", "file", "filename", "path", "email", "name"}
    | {"remark", "remarks", "rationale", "rationales", "explanation", "feedback", "confidence", "agreement"}
    | {"at", "ms", "start", "end", "index", "row", "split", "fold", "batch", "round", "session", "project"}
)
_ALL = frozenset({*_TEXTS, "comments", "reason", "hitid", "rowid", "raw", "original", "full", "input"})
# The first form is Unix time.
_DATE_OR_LINK = re.compile(
    r"1\d{9}(?:\d{3})?|\d{1,4}([-/.])\d\d?\1\d{1,4}.*|\d\d?:\d\d.*|https?://.*", re.DOTALL
)
_WORDS_OF_PROSE = 6  # on average, where a class has a few
_FINEST_SCALE = 11  # steps, as in 0, 0.1, ... 1
_MOST_REPEATS = 0.1  # the share of ratings that may repeat one, in a column that is guessed to be the item's


def heading_words(heading: str) -> list[str]:
    """`WorkerId_2` is worker, id and 2, and `HITId` is hit and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id$)", " ", heading)
    return re.findall(r"\d+|[^\s\d_.:()\[\]#/-]+", spaced.casefold())


def is_bookkeeping_heading(heading: str) -> bool:
    words = heading_words(heading) or [""]
    telling = set(words) - {*RATER_WORDS, "by"}
    return bool(_ANYWHERE & telling) or words[-1] in _LAST or bool(telling and telling <= _ALL)


def is_bookkeeping(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column holds no classes, but ids, times, measurements, notes or the text that was rated."""
    if is_bookkeeping_heading(heading) or len(set(cells)) > 10 * MAX_CLASSES:
        return True
    values = set(class_names(cells).values())
    numbers = [number for number in map(as_number, values) if number is not None]
    return (
        len(values) > MAX_CLASSES
        or numbers_the_rows(cells)
        or (len(numbers) > _FINEST_SCALE and not all(number.is_integer() for number in numbers))
        or (bool(values) and all(map(_DATE_OR_LINK.fullmatch, values)))
        or sum(len(value.split()) for value in values) >= _WORDS_OF_PROSE * max(len(values), 1)
    )


def describes_annotator(heading: str, cells: Sequence[str], people: Sequence[str | None]) -> bool:
    """`annotator_gender` has one value for each person, where `annotator_label` has not."""
    may_describe = {*RATER_WORDS, "age", "country", "education"} & set(heading_words(heading))
    return bool(may_describe) and len(set(zip(people, cells, strict=True))) == len(set(people)) < len(cells)


def numbers_the_rows(cells: Sequence[str]) -> bool:
    """A few rows may have the classes 1, 2 and 3 by chance."""
    return len(cells) > 5 and all(
        cell.isdecimal() and after.isdecimal() and len(cell) < 10 and after == str(int(cell) + 1)
        for cell, after in pairwise(cells)
    )


def named_column(table: Table, name: str) -> str:
    if column := first_column(table, [name]):
        return column
    raise CurateError(f"{table.path} has no column {name!r}. It has: {', '.join(table.columns)}.")


def first_column(table: Table, headings: Sequence[str]) -> str | None:
    by_key = {heading_key(column): column for column in reversed(table.columns)}
    return next(filter(None, (by_key.get(heading_key(heading)) for heading in headings)), None)


def item_column(table: Table, annotator: str | None) -> str | None:
    """With an `annotator`, a column whose values come back. Without, one that tells the rows apart."""
    if own := first_column(table, _OWN_HEADINGS):
        return own
    ids = [column for column in table.columns if _ID_WORDS & set(heading_words(column)[-1:])]
    ids.sort(key=lambda column: -len(set(table.column(column))))  # a clip's id before its video's
    plain_id, *others = (first_column(table, [heading]) for heading in ITEM_HEADINGS[2:])
    candidates = [column for column in (plain_id, *ids, *others) if column and column != annotator]
    rows = len(table.records)
    if annotator is None:
        named = (column for column in candidates if heading_key(column) not in _TEXTS)
        return plain_id or next((column for column in named if len(set(table.column(column))) == rows), None)
    people = table.column(annotator)
    shared = [column for column in candidates if len(set(table.column(column))) < rows]
    for column in shared:
        pairs = set(zip(table.column(column), people, strict=True))
        if column == plain_id or len(pairs) >= (1 - _MOST_REPEATS) * rows:
            return column
    return None if shared else next(iter(candidates), None)
