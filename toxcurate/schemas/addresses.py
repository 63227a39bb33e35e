"""Addresses: telling that two of them are one video, and keeping their secrets out of the records."""

import re
from urllib.parse import SplitResult, parse_qs, urlsplit

from toxcurate.files import digest

YOUTUBE = "youtube.com"
VIDEO_ID = "[A-Za-z0-9_-]{11}"
WATCH_URL = re.compile(rf"https://www\.youtube\.com/watch\?v=({VIDEO_ID})")

_YOUTUBE_HOST = re.compile(r"(?:[\w-]+\.)*(?:youtube(?:-nocookie|kids)?\.com|youtu\.be)")
_VIDEO_PATH = re.compile(r"/(?:shorts|embed|live|v|e|watch)/(?!videoseries|live_stream)([^/]+)/?")
_CHANNEL_TAB = re.compile(r"/(?:@[^/]+|(?:channel|c|user)/[^/]+)(?:/(?:videos|shorts|streams))?/?")
_UPLOADS = re.compile(r"UU(?:LF|SH|LV)?[\w-]{22}")  # a playlist of all, or of videos, Shorts or streams
_USER_INFO = re.compile(
    r"(?<=://)[^/\s]*@"
    r"|(?<=://)[^/\s:\[]*:(?!\d+[/?#])\S{1,256}@"  # a password with a slash that was not escaped
    r"|(?<!\S)[\w.%+-]+:[^/\s]+@"  # an address without its scheme
)
_SECRET_FIELD = re.compile(
    r"(?<=[?&;#])(?=[\w.-]{1,64}=)"
    r"((?:[\w.-]*(?:token|signature|secret|passw|pwd|credential|session|hmac|jwt|apikey|accesskey)[\w.-]*"
    r"|(?:[\w.-]*[_.-])?(?:sig|auth|authorization|key|pass|passcode|pw|sid|policy|ticket|hdnts|hdntl|hdnea))=)"
    r"[^&\s]*",
    re.I,
)
_TRACKING_FIELD = re.compile(r"utm_\w+=|fbclid=|gclid=")


def site_of(url: str) -> str:
    """The host, with YouTube's many as one. Sites pace and block by it."""
    host = _split(url).hostname or ""
    return YOUTUBE if _YOUTUBE_HOST.fullmatch(host) or url.startswith("ytsearch") else host


def youtube_id(url: str) -> str | None:
    """The video that any spelling of a YouTube address names. None for a playlist, channel or other site."""
    if plain := WATCH_URL.fullmatch(url):  # Stored addresses have this form, and parsing one is slow.
        return plain[1]
    if site_of(url) != YOUTUBE:
        return None
    parts = _split(url)
    if parts.hostname in ("youtu.be", "www.youtu.be"):
        found = parts.path.strip("/")
    elif in_path := _VIDEO_PATH.fullmatch(parts.path):
        found = in_path[1]
    else:
        found = parse_qs(parts.query).get("v", [""])[0]
    return found if re.fullmatch(VIDEO_ID, found) else None


def is_newest_first(url: str) -> bool:
    """Whether it lists a YouTube channel's uploads. Playlists and searches can be in any order."""
    parts = _split(url)
    is_uploads = _UPLOADS.fullmatch(parse_qs(parts.query).get("list", [""])[0])
    is_tab = _CHANNEL_TAB.fullmatch(parts.path) and "sort=" not in parts.query
    return site_of(url) == YOUTUBE and bool(is_tab or is_uploads)


def watch_url(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}"


def video_address(cell: str, *, on_youtube: bool = False) -> str | None:
    """The public address in a table's cell. A bare id gives one only if it is known to be `on_youtube`."""
    if re.fullmatch(VIDEO_ID, cell):
        return watch_url(cell) if on_youtube else None
    return public_url(url) if not cell.startswith("@") and (url := as_url(cell)) else None


def as_url(text: str) -> str | None:
    """The address that a user typed: a URL, one of YouTube's without its scheme, a video id or an @handle.

    A word of 11 letters counts only if it ends as real ids do, since it may be a mistyped path.
    """
    if re.fullmatch(VIDEO_ID, text) and text[-1] in "AEIMQUYcgkosw048":
        return watch_url(text)
    if re.fullmatch(r"@[^\s/?#]{3,100}", text):
        return f"https://www.youtube.com/{text}"
    url = text if "://" in text else f"https://{text}"
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url if usable and (url == text or site_of(url) == YOUTUBE) else None


def source_id_for_url(url: str) -> str:
    if video_id := youtube_id(url):
        return f"youtube-{video_id}"
    parts = _split(url)
    query = sorted(field for field in parts.query.split("&") if field and not _TRACKING_FIELD.match(field))
    # Some sites route by the fragment, but a start time there names the same video.
    fragment = "" if parts.fragment.startswith("t=") else parts.fragment
    return f"web-{digest(parts.netloc.rpartition('@')[2].lower(), parts.path, query, fragment)}"


def public_url(url: str) -> str:
    """The address as it is stored and exported."""
    video_id = youtube_id(url)
    return watch_url(video_id) if video_id else hide_secrets(url)


def hide_secrets(text: str) -> str:
    """Takes passwords and tokens out of every address in a text."""
    return _SECRET_FIELD.sub(r"\1hidden", _USER_INFO.sub("", text))


def _split(url: str) -> SplitResult:
    """A playlist may hold any text as an address. Fetching it will say what is wrong."""
    try:
        return urlsplit(url)
    except ValueError:
        return SplitResult("", "", url, "", "")
