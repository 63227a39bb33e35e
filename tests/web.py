"""A web server on loopback for the real yt-dlp to fetch from.

with serve_site() as site:
    url = site.add("/talk.mp4", make_video(tmp_path / "talk.mp4"))
"""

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
