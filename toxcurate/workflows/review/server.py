"""Starting and stopping the page's server."""

import secrets
import socket
import threading
from contextlib import AbstractContextManager, suppress

import uvicorn

from toxcurate.errors import CurateError
from toxcurate.workflows.review.guard import TokenCheck
from toxcurate.workflows.review.queues import QUEUES
from toxcurate.workflows.review.routes import make_app
from toxcurate.workflows.review.sources import source_table
from toxcurate.workspace import Workspace

_HOST = "127.0.0.1"


class ReviewPage(AbstractContextManager["ReviewPage"]):
    """A page that is being served at `url`, until it is closed or the program ends."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        try:
            listener = socket.create_server((_HOST, port))
        except (OSError, OverflowError) as error:
            raise CurateError(f"Cannot use port {port}: {error}. Choose another, or leave it out.") from error
        # Connections inherit it. Otherwise each reply's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = secrets.token_urlsafe(24)
        self.url = f"http://{_HOST}:{listener.getsockname()[1]}/?token={token}"
        # No access log, since every address holds the token.
        settings = uvicorn.Config(
            TokenCheck(make_app(workspace.root), token),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(settings)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            threading.Event().wait()

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"ReviewPage({self.url!r})"


def review(workspace: Workspace, *, port: int = 0) -> ReviewPage:
    """Serves the review page in the background, on this machine alone. Port 0 is any that is free."""
    # These two are slow only the first time.
    source_table(workspace)
    QUEUES["suspected"].positions(workspace, 0)
    return ReviewPage(workspace, port)
