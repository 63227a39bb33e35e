"""Keeping other sites and other users away from the page.

The token stands in each address and in no cookie, which a browser would send to every port of this machine.
"""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The page's own scripts and styles, which hold nothing of the workspace. Imports cannot carry a token.
PUBLIC_PATH = "/page"

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, since SSH may forward from another
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # `forget` cannot reach a browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class TokenCheck:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or request.headers.get("origin") not in (None, f"http://{host}"):
            return "This page answers only to itself, at 127.0.0.1."
        token = request.query_params.get("token", "").encode()
        if request.scope["path"].startswith(f"{PUBLIC_PATH}/") or secrets.compare_digest(token, self._token):
            return None
        return "Open the whole address that `curate review` printed. It changes at each start."
