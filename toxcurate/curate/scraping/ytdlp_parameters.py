"""The parameters that yt-dlp is given, from a recipe and the options, and the secrets among them."""

import io
import optparse
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies

from yt_dlp import parse_options

from toxcurate.curate.scraping.identity import hide_secrets
from toxcurate.errors import CurateError
from toxcurate.options import ScrapeOptions
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import read_text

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
    """Only what the words change: the command line's defaults, such as ignoring errors, are not ours."""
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
