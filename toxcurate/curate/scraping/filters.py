"""Whether the options of a scrape turn a video away."""

import math
from datetime import date

from toxcurate.options import ScrapeOptions
from toxcurate.schemas.records import Source


def needs_full_metadata(options: ScrapeOptions) -> bool:
    """Playlists give their videos' lengths, but neither dates nor licences."""
    return bool(options.after or options.before or options.creative_commons)


def length_objection(seconds: float | None, options: ScrapeOptions) -> tuple[str, str] | None:
    """A reason code and a sentence, if the length is known and outside the filters."""
    if seconds is not None and seconds < (options.min_duration or 0):
        return "too-short", f"It lasts {seconds:g} s, under --min-duration."
    if seconds is not None and seconds > (options.max_duration or math.inf):
        return "too-long", f"It lasts {seconds:g} s, over --max-duration."
    return None


def video_objection(video: Source, options: ScrapeOptions) -> tuple[str, str] | None:
    """A reason code and a sentence, if a filter turns the video away. An unstated date or licence fails."""
    if options.creative_commons and not _is_creative_commons(video.licence or ""):
        return "licence", f"Its licence is {video.licence or 'not stated'}, not Creative Commons."
    if options.after or options.before:
        day = date.fromisoformat(video.published) if video.published else None
        if day is None or not (options.after or date.min) <= day <= (options.before or date.max):
            return "date", f"Its date is {day or 'not stated'}, not within --after and --before."
    return length_objection(video.duration, options)


def _is_creative_commons(licence: str) -> bool:
    squeezed = "".join(filter(str.isalnum, licence.casefold()))
    return "creativecommons" in squeezed or squeezed.startswith(("ccby", "cc0"))
