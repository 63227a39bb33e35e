"""From yt-dlp's description of a video, fetched now or saved as .info.json, to a source."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from toxcurate.curate.scraping.intake import storable
from toxcurate.errors import CurateError
from toxcurate.schemas.addresses import as_url, public_url, source_id_for_url
from toxcurate.schemas.records import Source
from toxcurate.tables import read_text

Info = dict[str, Any]  # of a video or a playlist

INFO_SUFFIX = ".info.json"
PLAYLISTS = ("playlist", "multi_video")  # values of `_type`
SAME_VIDEO_SECONDS = 2.0  # sites round a video's length, and their streams differ a little in theirs


def lasting_address(info: Info, asked_for: str | None) -> str | None:
    """The video's own page. For a plain file it is the address asked for, since a redirect's may expire."""
    page: str | None = info.get("webpage_url")
    return (asked_for or page) if info.get("extractor") == "generic" else page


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


@dataclass(frozen=True)
class Description:
    """A file from `yt-dlp --write-info-json`."""

    path: Path
    info: Info  # empty where the file is damaged

    @property
    def is_playlist(self) -> bool:
        return self.info.get("_type") in PLAYLISTS

    @property
    def language(self) -> str:
        """The tag of the sound that was downloaded, or an empty string."""
        return str(self.info.get("language") or "")

    @property
    def format_ids(self) -> list[str]:
        """A picture and a sound that were downloaded apart have one each."""
        return str(self.info.get("format_id") or "").split("+")

    def is_whole(self, seconds: float) -> bool:
        """Whether a file of this length can be all of the video, and not a section or an edit of it."""
        if self.info.get("section_start"):
            return False
        if isinstance(whole := self.info.get("duration"), int | float) and whole:
            return abs(whole - seconds) <= SAME_VIDEO_SECONDS
        return self.info.get("section_end") is None

    def video(self) -> Source:
        asked_for = self.info.get("original_url")
        url = as_url(str(lasting_address(self.info, asked_for) or ""))
        if url is None:
            raise CurateError(f"{self.path.name} gives no video's address. Have yt-dlp write it again.")
        # yt-dlp keeps only the address at which its redirects ended, and a signed one soon expires.
        if self.info.get("extractor") == "generic" and not asked_for and urlsplit(url).query:
            raise CurateError(
                f"The address in {self.path.name} may be a redirect's, which expires. To keep the one that "
                "you asked for, have yt-dlp write it again with --no-clean-info-json."
            )
        return described_source(self.info, url)


def read_description(path: Path) -> Description:
    with suppress(CurateError, ValueError, RecursionError):
        if isinstance(info := json.loads(read_text(path)), dict):
            return Description(path, info)
    return Description(path, {})
