"""A stand-in for the Hugging Face Hub on loopback, which serves folders as models and notes every request."""

import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

OWNER = "stand-in"
ON_XET = "on-xet"  # hf_xet is sent to fetch this model's files, and finds none
_COMMIT = "c0" * 20


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.url, self.requests = folder, f"http://127.0.0.1:{self.server_port}", []


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        asked = re.fullmatch(rf"(?:/api/models)?/{OWNER}/([\w-]+)(?:/([\w-]+)/[^/]+/?(.*))?", path)
        if not asked or not (model := self.server.folder / asked[1]).is_dir():
            return self._reply(b"", 404, {"X-Error-Code": "RepoNotFound"})
        if asked[2] in (None, "revision"):
            files = [{"rfilename": file.name} for file in model.iterdir()]
            return self._reply({"id": f"{OWNER}/{model.name}", "sha": _COMMIT, "siblings": files})
        if asked[2] == "tree" and not asked[3]:
            return self._reply([_entry(file) for file in model.iterdir()])
        if asked[2] == "xet-read-token":
            grant = {
                "casUrl": f"{self.server.url}/cas",
                "accessToken": "none",
                "exp": int(time.time()) + 3600,
            }
            names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
            return self._reply(grant, headers=dict(zip(names, grant.values(), strict=True)))
        if not (file := model / asked[3]).is_file():
            return self._reply(b"", 404, {"X-Error-Code": "EntryNotFound"})
        headers = {"ETag": f'"{_entry(file)["oid"]}"'}
        if model.name == ON_XET:
            route = f"{self.server.url}/api/models/{OWNER}/{ON_XET}/xet-read-token/{_COMMIT}"
            headers |= {"X-Xet-Hash": "ab" * 32, "X-Xet-Refresh-Route": route}
        return self._reply(file.read_bytes(), headers=headers)

    do_HEAD = do_POST = do_GET

    def _reply(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": _COMMIT, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


def _entry(file):
    content = file.read_bytes()
    return {"type": "file", "path": file.name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}


@contextmanager
def serve_hub(folder):
    with Hub(folder) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
