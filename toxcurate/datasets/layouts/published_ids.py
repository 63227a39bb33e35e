"""The ids that a table gives its rows. Those that lead back to a commenter are never stored."""

import re

import pandas as pd

OUR_ID = "i[0-9a-f]{16}"
# What a dataset's own authors write: 42, BC12 or hasoc_en_7. A platform's numbers are longer, and
# YouTube's ids for comments start with Ug.
_SERIAL = re.compile(r"(?!Ug|t[13]_)(?:[A-Za-z]*\d{0,9}[_.:/ -])*[A-Za-z]*\d{1,9}(?:[_.-]?[a-z]{1,10})?")
_HASH = re.compile(r"[0-9a-f-]{16,64}")
# A link to one of these is a link to the post itself, where a video's is to the page that it stands on.
POST_ADDRESS = r"(?i)://(?:[\w-]+\.)*(?:twitter|x|reddit|facebook|instagram|gab|threads|bsky|t)\.\w+/"


def are_anonymous(ids: pd.Series) -> bool:
    """Whether a dataset's authors made these ids up. Any other kind may be a platform's, and so a link."""
    distinct = ids.dropna().unique().tolist()
    if all(map(_HASH.fullmatch, distinct)) and any(re.search("[a-f]", id) for id in distinct):
        return True
    return all(len(id) <= 100 and _SERIAL.fullmatch(id) for id in distinct)
