"""yt-dlp, one step at a time: describe an address, list its entries, download a video, read its comments."""

import io
import optparse
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies

from yt_dlp import YoutubeDL, parse_options
from yt_dlp.cookies import CookieLoadError
from yt_dlp.utils import PlaylistEntries, YoutubeDLError

from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.remuxing import join_streams
from toxcurate.curate.scraping.descriptions import Info
from toxcurate.curate.scraping.failures import FetchError, classify, plain_message
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.options import ScrapeOptions
from toxcurate.progress import say, track
from toxcurate.schemas.addresses import hide_secrets, youtube_id
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import read_text
from toxcurate.workspace.failures import NO_ROOM

MAX_DOWNLOAD_BYTES = 50_000_000_000

_ORIGINAL, _DESCRIBED = 10, -10  # values of `language_preference`
_ROUTINE_WARNING = re.compile(r"generic information extractor|could be a direct video link")
_GAVE_UP = re.compile(r"incomplete data.*(?:giving up|did not help)|comments looping", re.I)
# These would be ignored, since we name, join and record the files ourselves; the last would print cookies.
_REFUSED = {
    "outtmpl": "--output",
    "paths": "--paths",
    "download_archive": "--download-archive",
    "download_ranges": "--download-sections",
    "postprocessors": "post-processing, such as --extract-audio or --exec",
    "skip_download": "--skip-download (use --dry-run)",
    "simulate": "--simulate (use --dry-run)",
    "max_downloads": "--max-downloads (use --limit)",
    "debug_printtraffic": "--print-traffic",
}
_COOKIE_LINE = re.compile(
    r"[^\t]+\t(?:TRUE|FALSE)\t[^\t]*\t(?:TRUE|FALSE)\t(?:\d+(?:\.\d+)?)?\t[^\t]*\t[^\t]*"
)


class YtdlpClient:
    """Every failure of yt-dlp is raised as a `FetchError` that holds no secret."""

    def __init__(self, recipe: Recipe, options: ScrapeOptions) -> None:
        parameters = ytdlp_parameters(recipe, options)
        self._warnings: list[str] = []  # since the last address was described
        self._errors: list[str] = []  # that yt-dlp was told to go on after
        self._said: set[str] = set()
        self._secrets = secrets_in(parameters)
        self._advance: Callable[[float], None] = lambda _: None  # of the running download's bar
        self._share_shown = 0.0
        self._needs_picture = "video" in recipe.modalities
        self._chosen_request_pause = parameters.get("sleep_interval_requests")
        hooks = {"logger": self, "progress_hooks": [self._on_bytes]}
        try:
            self._ydl = YoutubeDL(parameters | hooks)
            self._secrets += [cookie.value for cookie in self._ydl.cookiejar if len(cookie.value or "") > 7]
        except (YoutubeDLError, SyntaxError) as error:
            cause = plain_message(self._hide(str(error)))
            if isinstance(error.__context__, CookieLoadError):
                remedy = "Close the browser, or export them as cookies.txt and pass that with --cookies."
                raise CurateError(f"The cookies could not be read ({cause}). {remedy}") from None
            raise CurateError(f"yt-dlp does not accept these options: {cause}") from None

    def close(self) -> None:
        self._ydl.close()

    def describe(self, url: str, request_pause: float, extractor: str | None = None) -> Info:
        """A video, a playlist whose entries are not fetched yet, or a pointer to another address."""
        self._warnings.clear()
        self._ydl.params["sleep_interval_requests"] = self._chosen_request_pause or request_pause
        with self._classified():
            info: Info | None = self._ydl.extract_info(url, download=False, ie_key=extractor, process=False)
        if not info:
            raise classify("Unsupported URL")
        return info

    def entries(self, playlist: Info) -> Iterator[Info]:
        """The entries are read lazily, so that a limit spares the later pages of a channel."""
        inherited = {key: playlist[key] for key in ("extractor", "extractor_key") if key in playlist}
        self._warnings.clear()
        with self._classified():
            for _, entry in PlaylistEntries(self._ydl, playlist).get_requested_items():
                if entry:
                    yield inherited | entry
                self._warnings.clear()
        if self._gave_up():
            detail = "The list broke off before its end. Run the same command again for the rest."
            raise FetchError("incomplete-list", "failed", detail)

    def choose(self, video: Info) -> Info:
        """The video with the fields of its chosen format, or with `requested_formats`."""
        if refusal := self._refusal(video):
            raise classify(refusal)
        video = {name: value for name, value in video.items() if name != "__post_extractor"}
        if video.get("formats"):
            video["formats"] = _without_dubs(video["formats"])
            if youtube_id(video.get("webpage_url") or ""):
                _require_streams(video["formats"], picture=self._needs_picture)
        with self._classified():
            chosen: Info = self._ydl.process_ie_result(video, download=False)
        return chosen

    def passed_filter_objection(self, chosen: Info) -> str | None:
        """What yt-dlp's own filters, such as --match-filters, have against a video and its format."""
        with self._classified():
            objection: str | None = self._ydl._match_entry(chosen, silent=True)
        return objection

    def download(self, chosen: Info, folder: Path) -> Path:
        """A whole, readable file in `folder`. What a broken transfer leaves there is resumed next time."""
        formats = chosen_formats(chosen)
        folder.mkdir(parents=True, exist_ok=True)
        files = [self._download_format(part, folder) for part in formats]
        try:
            if any(probe(file).truncated for file in files):
                raise MediaError("truncated", "The file is shorter than its header says. Try again later.")
            if len(files) == 1:
                return files[0]
            joined = join_streams(files[0], files[1], folder / "joined")
            for file in files:
                file.unlink()
            return joined
        except MediaError as error:
            shutil.rmtree(folder)
            nature: Any = "passing" if error.reason == "truncated" else "failed"
            detail = re.sub(r"^stream-\S+", "The download", str(error))
            raise FetchError(error.reason, nature, detail) from error

    def comments(self, video: Info) -> tuple[list[Info] | None, FetchError | None]:
        """The comments that came, or None if they are off or unreadable, and what stopped the rest."""
        video, is_paged = dict(video), bool(video.get("__post_extractor"))
        refusal = self._refusal(video)
        self._errors.clear()
        self._ydl.params["ignoreerrors"] = True  # or one bad page would discard all before it
        try:
            with self._classified():
                self._ydl.post_extract(video)
        finally:
            self._ydl.params["ignoreerrors"] = False
        comments: list[Info] | None = video.get("comments")
        if not comments and (refusal or self._errors):
            raise classify(refusal or self._errors[-1])
        if self._errors:
            return comments, classify(self._errors[-1])
        if is_paged and comments is not None and video.get("comment_count", 0) is None:
            raise KeyboardInterrupt  # yt-dlp swallowed it, and would pass off what it has as the whole list
        return comments, classify("Incomplete data received") if self._gave_up() else None

    def _refusal(self, video: Info) -> str | None:
        """Where comments are wanted, yt-dlp only warns of a refusal, and gives a video without formats."""
        return self._warnings[-1] if video.get("formats") == [] and self._warnings else None

    def _gave_up(self) -> bool:
        """yt-dlp only warns of a page that stays empty, and takes it for the last."""
        return any(map(_GAVE_UP.search, self._warnings))

    def _download_format(self, part: Info, folder: Path) -> Path:
        path = folder / f"stream-{digest(part.get('format_id'))}.{part.get('ext') or 'bin'}"
        title = " ".join(str(part.get("title") or "").split())[:40]
        with track(f"Downloading {title!r}", 1) as advance, self._classified():
            self._advance, self._share_shown = advance, 0.0
            succeeded, _ = self._ydl.dl(str(path), part)
        if not (succeeded and path.is_file()):
            raise FetchError(
                "download-failed", "failed", "yt-dlp declined the file. Check the --ytdlp options."
            )
        return path

    def _on_bytes(self, status: Info) -> None:
        done = status.get("downloaded_bytes") or 0
        if max(done, status.get("total_bytes") or 0) > MAX_DOWNLOAD_BYTES:
            raise FetchError("too-large", "failed", "The file is over 50 GB. Choose a smaller --height.")
        if total := status.get("total_bytes") or status.get("total_bytes_estimate"):
            self._advance(done / total - self._share_shown)
            self._share_shown = done / total

    @contextmanager
    def _classified(self) -> Iterator[None]:
        try:
            yield
        except CurateError:
            raise
        except Exception as error:  # extractors raise anything when a site changes; the next video may work
            cause = getattr(error, "exc_info", (None, None))[1] or error
            if isinstance(cause, OSError) and cause.errno in NO_ROOM:
                raise cause from None
            raise classify(self._hide(str(error) or repr(error)), " ".join(self._warnings)) from None

    def _hide(self, message: str) -> str:
        for secret in self._secrets:
            message = message.replace(secret, "hidden")
        return hide_secrets(message)

    # yt-dlp's logger. Its lines of progress hold signed addresses.
    def warning(self, message: str) -> None:
        message = " ".join(self._hide(message).split())
        self._warnings.append(message)
        if message not in self._said and not _ROUTINE_WARNING.search(message):
            self._said.add(message)
            say(f"yt-dlp: {''.join(filter(str.isprintable, message))}")

    def error(self, message: str) -> None:
        self._errors.append(self._hide(message))

    def debug(self, message: str) -> None: ...


def chosen_formats(chosen: Info) -> list[Info]:
    """The formats to download: one with everything, or a picture and then a sound."""
    video = {name: value for name, value in chosen.items() if name != "requested_formats"}
    formats = (video | part for part in chosen.get("requested_formats") or [{}])
    return sorted(formats, key=lambda part: part.get("vcodec") == "none")


def _require_streams(formats: list[Info], *, picture: bool) -> None:
    """YouTube has sound and picture for nearly every video, but withholds some from a doubtful client."""
    needed = {"acodec": "sound", "vcodec": "picture"} if picture else {"acodec": "sound"}
    for codec, name in needed.items():
        if all(entry.get(codec) == "none" for entry in formats):
            raise classify(f"Requested format is not available: none has {name}")


def _without_dubs(formats: list[Info]) -> list[Info]:
    """Drops dubbed sound, since yt-dlp's sorting only prefers the original and would fall back on a dub."""
    with_sound = [entry for entry in formats if entry.get("acodec") != "none"]
    has_original = any(entry.get("language_preference") == _ORIGINAL for entry in with_sound)

    def is_dub(entry: Info) -> bool:
        if has_original:
            return entry.get("language_preference") != _ORIGINAL
        labels = f"{entry.get('format_note')} {unquote(entry.get('url') or '')}"
        return entry.get("language_preference") == _DESCRIBED or bool(re.search(r"[ =(]dubbed", labels))

    if with_sound and all(map(is_dub, with_sound)):
        raise FetchError(
            "only-dubs", "failed", "Only dubbed sound is on offer. Update yt-dlp, and try again."
        )
    return [dict(entry) for entry in formats if entry.get("acodec") == "none" or not is_dub(entry)]


def ytdlp_parameters(recipe: Recipe, options: ScrapeOptions) -> dict[str, Any]:
    needs_picture = "video" in recipe.modalities
    parameters: dict[str, Any] = {
        "format": "bv+ba/b/bv*/ba" if needs_picture else "ba/b/bv*",
        # Language first: in YouTube's own order a dub wins whenever it has the better codec.
        "format_sort": ["lang", f"res:{options.height}", "vcodec:h264", "acodec:aac", "proto"],
        "noplaylist": True,
        "getcomments": recipe.unit == "comment",
        "ignore_no_formats_error": recipe.unit == "comment",
        "socket_timeout": 30,
        "retries": 3,
        "fragment_retries": 3,
        "hls_prefer_native": True,
    }
    words = list(options.ytdlp)
    for flag in ("cookies", "cookies_from_browser", "proxy"):
        if (value := getattr(options, flag)) is not None:
            words.append(f"--{flag.replace('_', '-')}={value}")
    parameters |= _passed_through(words) if words else {}
    if options.max_comments:
        youtube = parameters.setdefault("extractor_args", {}).setdefault("youtube", {})
        youtube["max_comments"] = [str(options.max_comments)]
    if parameters.get("cookiefile"):
        parameters["cookiefile"] = _cookie_copy(Path(parameters["cookiefile"]).expanduser())
    # A skipped fragment would leave a hole in the video, and a failure must be recorded.
    return parameters | {"skip_unavailable_fragments": False, "ignoreerrors": False, "noprogress": True}


def secrets_in(parameters: dict[str, Any]) -> list[str]:
    """What must be struck from yt-dlp's messages, longest first."""
    found = [value for name, value in parameters.items() if name.endswith("password") and value]
    proxies = (parameters.get("proxy"), parameters.get("geo_verification_proxy"), *getproxies().values())
    for proxy in proxies:
        if login := re.match(r"(?:\w+://)?([^:@]*):(.+)@", proxy or ""):
            # Where a password has one of /?# unescaped, what comes before is quoted as a bad host and port.
            found += [login[2], unquote(login[2]), f"{login[1]}:{re.split('[/?#]', login[2])[0]}"]
    return sorted(found, key=len, reverse=True)


def _passed_through(words: list[str]) -> dict[str, Any]:
    """The parameters that the words of `--ytdlp` change.

    The defaults of yt-dlp's own command line, such as ignoring errors, are left out.
    """
    try:
        parsed, defaults = parse_options(words), parse_options([]).ydl_opts
    except optparse.OptParseError as error:
        cause = hide_secrets(str(error).strip().splitlines()[-1].rpartition("error: ")[2])
        cause = cause.partition(", not ")[0]  # the rest quotes a value, which may be a header with a token
        raise CurateError(f"yt-dlp does not accept these options: {cause}. See `yt-dlp --help`.") from None
    if parsed.urls:
        raise CurateError("--ytdlp takes yt-dlp's options only. Give addresses to `curate scrape` itself.")
    changed = {name: value for name, value in parsed.ydl_opts.items() if value != defaults.get(name)}
    if refused := [flag for name, flag in _REFUSED.items() if name in changed]:
        raise CurateError(
            f"--ytdlp cannot take {refused[0]}: toxcurate stores the files itself. Leave it out."
        )
    return changed


def _cookie_copy(path: Path) -> io.StringIO:
    """yt-dlp rewrites the file that it is given, and prints any line of it that it cannot parse."""
    lines = [line for line in read_text(path).splitlines() if _COOKIE_LINE.fullmatch(line)]
    if not lines:
        raise CurateError(
            f"{path} holds no cookies in Netscape format. Export them as cookies.txt, not JSON."
        )
    return io.StringIO("\n".join(["# Netscape HTTP Cookie File", *lines, ""]))
