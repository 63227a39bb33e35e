"""Lets a browser keep the clip that the labelling page loads ahead."""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from guard import CLIP

_KEEP_SECONDS = 600


def keep_clips(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Django middleware. It comes first, so that it sees the headers that the others add."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if re.fullmatch(CLIP, request.path_info) and response.status_code in (200, 206):
            response["Cache-Control"] = f"private, max-age={_KEEP_SECONDS}"
            del response["Vary"]  # It names the session's cookie, which changes with every request.
        return response

    return respond
