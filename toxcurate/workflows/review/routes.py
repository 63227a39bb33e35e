"""The page's addresses. Each calls one function, with the workspace and the request's parameters."""

import sqlite3
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from toxcurate.curate.editing.history import CostlyEdit
from toxcurate.errors import CurateError
from toxcurate.workflows.review import cards, edits, lists, media, sources
from toxcurate.workflows.review.guard import PUBLIC_PATH
from toxcurate.workspace import Workspace
from toxcurate.workspace.failures import explain
from toxcurate.workspace.queries.review import data_version
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.store import RECIPE_FILE

_PAGE = Path(__file__).parent / "page"
_READS: dict[str, Callable[..., Any]] = {
    "/api/overview": lists.overview,
    "/api/sources": sources.source_table,
    "/api/list": lists.item_list,
    "/api/cards": cards.cards,
    "/api/replacements": edits.replacements,
    "/api/redactions": edits.redactions,
    "/media/sound": media.sound,
    "/media/picture": media.picture,
    "/media/peaks": media.peaks,
}
_WRITES: dict[str, Callable[..., Any]] = {
    "/api/edit": edits.edit,
    "/api/language": edits.language,
    "/api/redact": edits.redact_words,
    "/api/undo": edits.undo,
}


def make_app(root: Path) -> Starlette:
    watched = Workspace(root)
    watched.close()  # the server's thread opens a connection of its own

    async def version(_: Request) -> Response:
        """The page asks for this every few seconds, and reads again what it shows when it changes."""
        return JSONResponse(f"{data_version(watched)} {(root / RECIPE_FILE).stat().st_mtime_ns}")

    return Starlette(
        routes=[
            Route("/", lambda _: FileResponse(_PAGE / "index.html")),
            Route("/api/version", version),
            *(_route(root, path, function, writes=False) for path, function in _READS.items()),
            *(_route(root, path, function, writes=True) for path, function in _WRITES.items()),
            Mount(PUBLIC_PATH, StaticFiles(directory=_PAGE)),
        ],
        exception_handlers=dict.fromkeys(
            [CurateError, ValueError, OSError, sqlite3.OperationalError], _explained
        ),
    )


def _route(root: Path, path: str, function: Callable[..., Any], *, writes: bool) -> Route:
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))(function)

    def respond(parameters: dict[str, Any]) -> Response:
        # Opened for each request, so that an edited recipe applies at once.
        with Workspace(root) as workspace, nullcontext() if writes else snapshot(workspace):
            result = checked(workspace, **parameters)
        return result if isinstance(result, Response) else JSONResponse(result)

    async def endpoint(request: Request) -> Response:
        parameters = await request.json() if writes else dict(request.query_params)
        if not isinstance(parameters, dict):
            raise CurateError("Send a JSON object.")
        parameters.pop("token", None)
        if function is media.sound:
            parameters["byte_range"] = request.headers.get("range")
        return await run_in_threadpool(respond, parameters)

    return Route(path, endpoint, methods=["POST" if writes else "GET"])


def _explained(_: Request, error: Exception) -> Response:
    """`needs` tells the page what to ask the curator for, before it tries again."""
    match error:
        case CostlyEdit():
            return JSONResponse({"error": error.warning, "needs": "yes"}, 409)
        case edits.TextsNeeded():
            return JSONResponse({"error": str(error), "needs": "text", "changes": error.changes}, 409)
        case ValidationError():
            first = error.errors()[0]
            return JSONResponse({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 400)
        case OSError() | sqlite3.OperationalError():
            return JSONResponse({"error": explain(error)}, 503)
    return JSONResponse({"error": str(error)}, 400)
