"""What to scrape and how, and the filters that follow from it."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

from toxcurate.arguments import one_or_many
from toxcurate.curate.scraping.video_ids import check_site
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Source


@dataclass(frozen=True)
class ScrapeOptions:
    search: tuple[str, ...] = ()
    from_file: tuple[Path, ...] = ()
    limit: int | None = None  # videos from each playlist, channel, search, folder or list
    min_duration: float | None = None  # seconds
    max_duration: float | None = None
    after: date | None = None  # inclusive
    before: date | None = None
    creative_commons: bool = False
    height: int = 480
    max_comments: int | None = None  # from each video
    dry_run: bool = False
    retry: bool = False  # ask again for videos known to be removed or private
    pause: float | None = None  # mean seconds from one video to the next; None suits the site
    cookies: Path | None = None
    cookies_from_browser: str | None = None
    proxy: str | None = field(default=None, repr=False)
    ytdlp: tuple[str, ...] = field(default=(), repr=False)  # words of a yt-dlp command line
    columns: Mapping[str, str] = field(default_factory=dict)  # a table's heading for any role, or "" for none
    site: str | None = None  # "youtube", if a table's ids are YouTube's

    @classmethod
    def of(cls, options: Self | None = None, **given: Any) -> Self:
        """`options` with these fields changed, each of which may be given as on the command line."""
        for name in given.keys() & {"search", "from_file"}:
            given[name] = tuple(one_or_many(given[name] or ()))
        if given.get("cookies"):
            given["cookies"] = Path(given["cookies"])
        for name in given.keys() & {"after", "before"}:
            given[name] = given[name] and _day(name, given[name])
        if isinstance(given.get("ytdlp"), str):
            try:
                given["ytdlp"] = tuple(shlex.split(given["ytdlp"]))
            except ValueError as error:
                raise CurateError(f"--ytdlp: {error}. Quote the options as you would in a shell.") from None
        return replace(options or cls(), **given)

    def __post_init__(self) -> None:
        check_site(self.site)
        for name in ("limit", "height", "max_comments", "min_duration", "max_duration", "pause"):
            least = 0 if name in ("min_duration", "pause") else 1
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise CurateError(f"--{name.replace('_', '-')} must be {least} or more, not {value}.")
        if (self.min_duration or 0) > (self.max_duration or math.inf):
            raise CurateError("--min-duration is above --max-duration, so nothing could match. Swap them.")
        if self.after and self.before and self.after > self.before:
            raise CurateError("--after is later than --before, so nothing could match. Swap them.")
        if any(not words.strip() for words in self.search):
            raise CurateError("--search needs words to search for.")

    @property
    def needs_full_metadata(self) -> bool:
        """Playlists give their videos' lengths, but neither dates nor licences."""
        return bool(self.after or self.before or self.creative_commons)

    def length_objection(self, seconds: float | None) -> tuple[str, str] | None:
        """A reason code and a sentence, if the length is known and outside the filters."""
        if seconds is not None and seconds < (self.min_duration or 0):
            return "too-short", f"It lasts {seconds:g} s, under --min-duration."
        if seconds is not None and seconds > (self.max_duration or math.inf):
            return "too-long", f"It lasts {seconds:g} s, over --max-duration."
        return None

    def objection(self, video: Source) -> tuple[str, str] | None:
        """A reason code and a sentence, if a filter turns the video away, as one on an unstated fact does."""
        if self.creative_commons and not _is_creative_commons(video.licence or ""):
            return "licence", f"Its licence is {video.licence or 'not stated'}, not Creative Commons."
        if self.after or self.before:
            day = date.fromisoformat(video.published) if video.published else None
            if day is None or not (self.after or date.min) <= day <= (self.before or date.max):
                return "date", f"Its date is {day or 'not stated'}, not within --after and --before."
        return self.length_objection(video.duration)


def _day(option: str, given: str | date) -> date:
    try:
        return datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise CurateError(f"--{option} must be a day, written as YYYY-MM-DD, not {given!r}.") from None


def _is_creative_commons(licence: str) -> bool:
    squeezed = "".join(filter(str.isalnum, licence.casefold()))
    return "creativecommons" in squeezed or squeezed.startswith(("ccby", "cc0"))
