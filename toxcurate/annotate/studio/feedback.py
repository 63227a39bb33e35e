"""A candidate's feedback, as it goes to the server with their instructions, to be read behind their login."""

import re
from collections.abc import Callable
from html import escape, unescape
from urllib.parse import unquote

from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import phase_scores

_BODY = re.compile(r"<body[^>]*>(.*)</body>", re.DOTALL)
_CLIP = re.compile(r'(<section id="([^"]+)">\s*<(?:video|audio)[^>]* src=")\.\./([^"]+)')


def feedback_html(
    workspace: Workspace, name: str, clip_urls: Callable[[dict[str, str]], dict[str, str]]
) -> str:
    """Their pages, newest first, or nothing. `clip_urls` turns paths by item into the server's addresses."""
    files = [workspace.path(score.feedback) for score in reversed(phase_scores(workspace, name))]
    pages = "".join(
        body for file in files if file.exists() for body in _BODY.findall(file.read_text(encoding="utf-8"))
    )
    if not pages:
        return ""
    urls = clip_urls({item: unquote(unescape(path)) for _, item, path in _CLIP.findall(pages)})
    playing = _CLIP.sub(lambda clip: clip[1] + escape(urls[clip[2]]), pages)
    return f'<div class="toxcurate-feedback">{playing}</div>'  # `addon/pages.py` looks for this tag.
