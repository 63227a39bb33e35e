"""Telling yt-dlp's failures apart, and a block from refusals of single videos.

Failures come as text, in which a rate limit reads like a removed video.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from toxcurate.errors import CurateError
from toxcurate.schemas.addresses import YOUTUBE, site_of, watch_url
from toxcurate.schemas.records import Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.source_names import fetched_addresses

# unavailable: refused, though that may be a block in other words.
# passing: worth retrying now. block: leave the site alone.
Nature = Literal["unavailable", "passing", "block", "failed"]

_SIGN_IN = "pass --cookies from an account that may watch it"
_UPDATE = 'Update yt-dlp with `pip install -U "yt-dlp[default,deno]"`'
_RESUME = "run the same command again: finished videos are kept"
_SAME_IN_A_ROW = 3
_ON_YOUTUBE_SINCE_2005 = watch_url("jNQXAC9IVRw")  # known to work, until a workspace has one of its own


@dataclass(frozen=True)
class _Cause:
    reason: str
    nature: Nature
    pattern: str
    advice: str


# The first match wins, so the general wordings come last. The very last matches anything.
_CAUSES = (
    _Cause(
        "rate-limited",
        "block",
        r"HTTP Error 429|too many requests|rate.limit|content isn.t available, try again later",
        f"The site is limiting requests. Wait an hour, then {_RESUME}. A longer --pause helps.",
    ),
    _Cause(
        "bot-check",
        "block",
        r"not a bot|captcha|IP is likely being blocked|IP address is unable",
        f"The site suspects a bot. Pass --cookies or --proxy, or use another network, and {_RESUME}.",
    ),
    _Cause(
        "proxy",
        "block",
        r"ProxyError|connect to proxy|HTTP Error 407|Tunnel connection failed|Unsupported proxy",
        f"The proxy refused or is out of reach. Check --proxy, and {_RESUME}.",
    ),
    _Cause(
        "age-gated",
        "unavailable",
        r"confirm your age|age.restricted|inappropriate for some users",
        f"The video is age-restricted: {_SIGN_IN}.",
    ),
    _Cause("private", "unavailable", r"private video|\bis private", f"The video is private: {_SIGN_IN}."),
    _Cause(
        "sign-in",
        "unavailable",
        # yt-dlp ends every extractor's demand for an account with one of the last two phrases.
        r"members.only|channel.s members|join this channel|sign in|log ?in |registered users|HTTP Error 401|"
        r"for the authentication|to provide account credentials",
        f"The video needs an account: {_SIGN_IN}.",
    ),
    _Cause(
        "geo-blocked",
        "unavailable",
        r"in your country|from your location|geo.?restrict|IP address is blocked",
        "The video is not offered to this country or network. Pass --proxy, or use another network.",
    ),
    _Cause(
        "live",
        "unavailable",
        r"live event|premieres? (?:in|will)|not currently live",
        "Live streams are not fetched. Try again once it has ended.",
    ),
    _Cause("drm", "unavailable", r"\bDRM\b", "The video is copy-protected, and cannot be fetched."),
    _Cause(
        "network",
        "passing",
        r"HTTP Error (?:5\d\d|408)|timed out|connection|Incomplete ?(?:Read|data)|more expected|"
        r"bytes, expected|name resolution|not known|resolve|unreachable|getaddrinfo|data blocks|"
        r"TransportError|try again later",
        f"The transfer kept failing. Check the connection, and {_RESUME}.",
    ),
    _Cause(
        "forbidden",
        "passing",
        r"HTTP Error 403",
        f"The site refused the download. {_UPDATE}, or pass --cookies.",
    ),
    _Cause(
        "no-format",
        "failed",
        r"format is not available|no video formats|only images",
        f"The site offered no usable stream. {_UPDATE}; YouTube may also want a PO token plugin.",
    ),
    _Cause(
        "removed",
        "unavailable",
        r"HTTP Error 4(?:04|10|51)|removed|deleted|terminated|no longer available|does not exist|copyright",
        "The video has been removed, or the address is wrong.",
    ),
    _Cause(
        "refused",
        "unavailable",
        r"unavailable|(?:not|n.t) available|restricted",
        "The site does not say why. The video may be gone, or be kept from this network or account.",
    ),
    _Cause(
        "unsupported",
        "failed",
        r"Unsupported URL|not a valid URL|no (?:video|media) (?:could be found|found|in this post)",
        "No video was found at this address.",
    ),
    _Cause("download-failed", "failed", "", f"The download failed. {_UPDATE}, and try again."),
)
_MOST_QUOTED_CHARACTERS = 200
_QUOTE = " (yt-dlp: "
_FINAL = ("removed", "private")


class FetchError(CurateError):
    def __init__(self, reason: str, nature: Nature, detail: str, wording: str | None = None) -> None:
        """`wording` is the site's own, without the video's id."""
        super().__init__(detail)
        self.reason, self.nature, self.wording = reason, nature, wording


def plain_message(message: str) -> str:
    return " ".join(re.sub(r"\x1b\[[\d;]*m|^\S*ERROR:\S*\s*", "", message).split())


def classify(message: str, warnings: str = "") -> FetchError:
    """`warnings` are the same attempt's: yt-dlp may only warn of a block, then fail on what follows."""
    message = plain_message(message)
    # An id or an address may hold any word.
    wording = re.sub(r"^\[[^\]]+\] (?:\S+: )?|https?://\S+", "", message)
    for cause in _CAUSES:
        if re.search(cause.pattern, f"{wording} {warnings}" if cause.nature == "block" else wording, re.I):
            break
    detail = f"{cause.advice}{_QUOTE}{message[:_MOST_QUOTED_CHARACTERS]})"
    return FetchError(cause.reason, cause.nature, detail, wording)


def is_final(source: Source) -> bool:
    """Whether its refusal is one that asking again will not change.

    The site's words are read afresh, since earlier releases recorded some blocks as removals. YouTube
    also gives a passing 404 now and then.
    """
    said = (source.detail or "").partition(_QUOTE)[2]
    return source.reason in _FINAL and classify(said).reason in _FINAL and "HTTP Error" not in said


def blocked(refusal: FetchError) -> FetchError:
    detail = (
        "The site refuses one video after another, so it is blocking this network or account. Wait, or pass "
        f"--cookies or --proxy, and {_RESUME}.{_QUOTE}{(refusal.wording or '')[:_MOST_QUOTED_CHARACTERS]})"
    )
    return FetchError("blocked", "block", detail)


class Refusals:
    """The same refusal several times running is a block, unless a video known to work still does."""

    def __init__(self, workspace: Workspace, ask: Callable[[str], None]) -> None:
        """`ask` raises a `FetchError` if the site refuses the video at an address."""
        self._workspace, self._ask = workspace, ask
        self._running: dict[str, tuple[str, list[Source]]] = {}  # by site: a wording, and who got it
        self._working: dict[str, str] = {}  # by site: the address that worked last

    def note_success(self, url: str) -> None:
        self._running.pop(site_of(url), None)
        self._working[site_of(url)] = url

    def add(self, source: Source, error: FetchError) -> tuple[list[Source], FetchError]:
        """The source and its error; or, if this shows a block, all that it has refused and the block."""
        if error.wording is None or error.nature in ("passing", "block") or error.reason == "unsupported":
            return [source], error
        site = site_of(source.url or "")
        wording, earlier = self._running.pop(site, ("", []))
        refused = [*earlier, source] if wording == error.wording else [source]
        if len(refused) < _SAME_IN_A_ROW:
            self._running[site] = error.wording, refused
        elif self._is_block(site, error):
            return refused, blocked(error)
        return [source], error

    def _is_block(self, site: str, refusal: FetchError) -> bool:
        stored = (url for url in fetched_addresses(self._workspace) if site_of(url) == site)
        known_good = [
            self._working.get(site) or next(stored, None),
            site == YOUTUBE and _ON_YOUTUBE_SINCE_2005,
        ]
        # Ours may since have been removed like the others. Elsewhere, a missing file is only that.
        if site != YOUTUBE and (refusal.reason == "removed" or not known_good[0]):
            return False
        return all(self._is_refused_alike(url, refusal) for url in known_good if url)

    def _is_refused_alike(self, url: str, refusal: FetchError) -> bool:
        try:
            self._ask(url)
        except FetchError as error:
            return error.nature == "block" or error.wording == refusal.wording
        return False
