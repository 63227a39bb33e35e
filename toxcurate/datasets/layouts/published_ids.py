"""The ids that a table gives its rows. Those that lead back to a commenter are never stored."""

import re
from collections.abc import Sequence

import pandas as pd

from toxcurate.tables import Table, check_ids, name_columns

INDEX_HEADINGS = ("index", "Unnamed: 0")  # as pandas saves its own
ID_HEADINGS = (
    *("published_id", "id", "text_id", "item_id", "sample_id", "example_id", "row_id", "uid", "uuid"),
    *("comment_id", "post_id", "tweet_id", "status_id", *INDEX_HEADINGS),
)
OUR_ID = "i[0-9a-f]{16}"
# What a dataset's own authors write: 42, BC12 or hasoc_en_7. A platform's numbers are longer, and
# YouTube's ids for comments start with Ug.
_SERIAL = re.compile(r"(?!Ug|t[13]_)(?:[A-Za-z]*\d{0,9}[_.:/ -])*[A-Za-z]*\d{1,9}(?:[_.-]?[a-z]{1,10})?")
_HASH = re.compile(r"[0-9a-f-]{16,64}")
# A link to one of these is a link to the post itself, where a video's is to the page that it stands on.
POST_ADDRESS = r"(?i)://(?:[\w-]+\.)*(?:twitter|x|reddit|facebook|instagram|gab|threads|bsky|t)\.\w+/"


def take_ids(table: Table, headings: Sequence[str]) -> list[str] | None:
    """The ids, whose column may be another field's too. Failing all, they are pandas' index.

    That has no heading, and gets one here, so that its cells are not taken for strays.
    """
    indexes = [
        place
        for place, name in enumerate(table.names)
        if not name and (place == 0 or all(record[place].isdecimal() for record in table.records))
    ]
    names = name_columns(table.headings, {"published_id": headings})
    for place in indexes[:1]:
        table.names[place] = "(index)"
    if "published_id" not in names and not indexes:
        return None
    place = names.index("published_id") if "published_id" in names else indexes[0]
    ids = [record[place] for record in table.records]
    check_ids(table.path, table.headings[place] or str(place + 1), table.lines, ids)
    return whole_ids(ids)


def whole_ids(ids: list[str]) -> list[str]:
    """pandas writes the id 12 as 12.0 where the column has a gap."""
    are_floats = all(re.fullmatch(r"\d+\.0|", id) for id in ids)
    return [id.removesuffix(".0") for id in ids] if are_floats else ids


def are_anonymous(ids: pd.Series) -> bool:
    """Whether a dataset's authors made these ids up. Any other kind may be a platform's, and so a link."""
    distinct = ids.dropna().unique().tolist()
    if all(map(_HASH.fullmatch, distinct)) and any(re.search("[a-f]", id) for id in distinct):
        return True
    return all(len(id) <= 100 and _SERIAL.fullmatch(id) for id in distinct)
