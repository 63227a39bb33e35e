"""Ids of videos in a table. One becomes an address only where its site is stated."""

import re

from toxcurate.tables import Table, heading_key

_NAMES_YOUTUBE = re.compile(r"(?:https?//)?(?:www)?(?:yt|youtube).*")  # as `heading_key` leaves it


def on_youtube(table: Table, role: str, *, is_stated: bool) -> list[bool]:
    """Per row, whether the id in this role is YouTube's.

    The row's own site decides. Failing that, the heading may say so. `is_stated` if the user or recipe has.
    """
    otherwise = is_stated or (role in table and _names_youtube(table.heading(role)))
    sites = table.column("site") if "site" in table else [""] * len(table.records)
    return [_names_youtube(site) if site else otherwise for site in sites]


def _names_youtube(name: str) -> bool:
    return _NAMES_YOUTUBE.fullmatch(heading_key(name)) is not None
