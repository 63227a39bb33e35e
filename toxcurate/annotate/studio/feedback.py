"""A candidate's feedback, as it goes to the server with their instructions, to be read behind their login."""

import re
from collections.abc import Callable
from html import escape, unescape
from urllib.parse import unquote

from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import phase_scores

_BODY = re.compile(r"<body[^>]*>(.*)</body>", re.DOTALL)
_CLIP = re.compile(r'<section id="([^"]+)">\s*<(video|audio)[^>]* src="\.\./([^"]+)"></\2>')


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
    urls = clip_urls({item: unquote(unescape(path)) for item, _, path in _CLIP.findall(pages)})

    def on_server(clip: re.Match[str]) -> str:
        # Label Studio strips a player's controls. We put them back, and a team's server has the link.
        tag, url = clip[2], escape(urls[clip[1]])
        return f'<section><{tag} src="{url}"></{tag}> <a class="clip" href="{url}">Open the clip</a>'

    # `addon/pages.py` parts the feedback from the guidelines at this tag.
    return f'<div class="toxcurate-feedback">{_CLIP.sub(on_server, pages)}</div>'
