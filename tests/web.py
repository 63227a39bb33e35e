"""A web server on loopback for the real yt-dlp to fetch from, and a stand-in for YouTube on top of it.

    with serve_site() as site:
        url = site.add("/talk.mp4", make_video(tmp_path / "talk.mp4"))

    with stand_in_youtube() as youtube:
        url = youtube.add("abcdefghijk", make_video(...), title="A talk")  # its watch URL
        youtube.refuse("abcdefghijk", REMOVED)

While the stand-in is active yt-dlp's own YouTube extractors are not loaded, so nothing leaves this machine.
"""

import json
import mimetypes
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote, unquote, urlsplit

BROKEN = "broken"  # a fault: send half of the body, and hang up

# As yt-dlp words them.
REMOVED = "Video unavailable. This video has been removed by the uploader"
PRIVATE = "Private video. Sign in if you've been granted access to this video"
AGE_GATED = "Sign in to confirm your age. This video may be inappropriate for some users"
BOT_CHECK = "Sign in to confirm you’re not a bot. Use --cookies-from-browser or --cookies"
RATE_LIMITED = "Video unavailable. This content isn't available, try again later"


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = {}
        self.faults = {}  # path: what its next requests get, each a status, BROKEN, or None for the page
        self.requests = []  # (path, headers)

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{quote(path)}"

    def add(self, path, body, content_type=None, faults=()):
        body = (
            body.read_bytes() if isinstance(body, Path) else body.encode() if isinstance(body, str) else body
        )
        self.pages[path] = body, content_type or mimetypes.guess_type(path)[0] or "application/octet-stream"
        self.faults[path] = list(faults)
        return self.url(path)

    def add_playlist(self, path, urls):
        items = "".join(
            f'<item><title>Part {n}</title><enclosure url="{u}"/></item>' for n, u in enumerate(urls, 1)
        )
        return self.add(
            path, f'<?xml version="1.0"?><rss><channel>{items}</channel></rss>', "application/xml"
        )

    def hits(self, path):
        return sum(seen == path for seen, _ in self.requests)

    def handle_error(self, request, client_address):
        """yt-dlp hangs up once it has seen enough of a file."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((path, self.headers))
        fault = self.server.faults[path].pop(0) if self.server.faults.get(path) else None
        if isinstance(fault, int) or path not in self.server.pages:
            return self.send_error(fault or 404)
        body, content_type = self.server.pages[path]
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        self.send_response(206 if asked else 200)
        if asked:
            first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(body)}")
            body = body[first : last + 1]
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == BROKEN else body)

    def log_message(self, *_):
        pass


@contextmanager
def serve_site():
    with Site() as site, patch.dict(os.environ, no_proxy="127.0.0.1"):
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


class YouTube:
    def __init__(self, site):
        self.site = site
        self.lists = {}

    def add(self, video_id, file=None, **info):
        """`info` is as in yt-dlp's info dict. `pages` are comments, and `warning` is given after them."""
        if file:
            url = self.site.add(f"/media/{video_id}{file.suffix}", file)
            info.setdefault("formats", [{"format_id": "18", "url": url}])
        self.site.add(f"/info/{video_id}", json.dumps({"id": video_id, "title": video_id} | info))
        return f"https://www.youtube.com/watch?v={video_id}"

    def refuse(self, video_id, message):
        return self.add(video_id, error=message)

    def add_list(self, name, entries):
        """A playlist, a channel ("@name") or a search's results. Entries are video ids or lists' URLs."""
        self.lists[name] = entries
        return f"https://www.youtube.com/{name}"

    def asked(self, video_id):
        return self.site.hits(f"/info/{video_id}")


@contextmanager
def stand_in_youtube():
    from yt_dlp import YoutubeDL
    from yt_dlp.extractor.common import InfoExtractor
    from yt_dlp.extractor.generic import GenericIE
    from yt_dlp.utils import ExtractorError

    class StandInIE(InfoExtractor):
        IE_NAME = "youtube"
        _VALID_URL = r"(?:https://www\.youtube\.com/(?:watch\?v=)?|ytsearch\d+:)(?P<id>.+)"

        def _real_extract(self, url):
            name = self._match_id(url)
            if name in youtube.lists:
                urls = (
                    e if "://" in e else f"https://www.youtube.com/watch?v={e}" for e in youtube.lists[name]
                )
                return self.playlist_result(map(self.url_result, urls), name)
            info = self._download_json(youtube.site.url(f"/info/{name}"), name)
            if "error" in info:
                raise ExtractorError(info["error"], expected=True)
            return info | {"__post_extractor": self.extract_comments(info)}

        def _get_comments(self, info):
            if "pages" not in info:
                raise self.CommentsDisabled
            yield from info["pages"]
            if "warning" in info:
                self.report_warning(info["warning"])

    class LoopbackIE(GenericIE):
        _VALID_URL = r"http://127\.0\.0\.1[:/]"

    def load_extractors(ydl):
        ydl.add_info_extractor(StandInIE())
        ydl.add_info_extractor(LoopbackIE())

    with (
        serve_site() as site,
        patch.object(YoutubeDL, "add_default_info_extractors", load_extractors),
        patch("toxcurate.curate.scraping.pacing.YOUTUBE_PAUSE_SECONDS", 0.0),
    ):
        youtube = YouTube(site)
        yield youtube
