"""From yt-dlp's description of a video, fetched now or saved as .info.json, to a source."""

import json
from pathlib import Path
from typing import Any

from toxcurate.curate.scraping.identity import as_url, public_url, source_id_for_url
from toxcurate.curate.scraping.intake import storable
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Source
from toxcurate.tables import read_text

Info = dict[str, Any]  # of a video or a playlist

INFO_SUFFIX = ".info.json"


def described_source(info: Info, url: str) -> Source:
    from yt_dlp.utils import float_or_none, strftime_or_none  # which plain local files should not wait for

    # For a bare file yt-dlp gives the server's modification time, which is no date of publication.
    when = None if info.get("direct") else info.get("upload_date") or info.get("timestamp")
    return Source(
        source_id_for_url(url),
        url=storable(public_url(url)),
        title=storable(info.get("title")),
        channel=storable(info.get("channel") or info.get("uploader")),
        channel_id=storable(info.get("channel_id") or info.get("uploader_id")),
        published=strftime_or_none(when, "%Y-%m-%d"),
        licence=storable(info.get("license")),
        duration=float_or_none(info.get("duration")),
    )


def read_description(path: Path) -> tuple[Source, Info]:
    """The video that a file from `yt-dlp --write-info-json` describes."""
    try:
        info = json.loads(read_text(path))
        # A redirect to a file often ends at a signed address that soon expires.
        asked_for = info.get("original_url") if info.get("extractor") == "generic" else None
        url = as_url(asked_for or info["webpage_url"]) if info.get("_type", "video") == "video" else None
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        url = None
    if url is None:
        raise CurateError(f"{path.name} does not give a video's address. Have yt-dlp write it again.")
    return described_source(info, url), info
