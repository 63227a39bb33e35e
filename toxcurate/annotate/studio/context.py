"""What surrounds an item: the lines before and after it, and the sound that leads into it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from toxcurate.schemas.flags import is_held
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import neighbours

LEAD_IN_SECONDS = 3.0
_SHORTEST_LEAD_IN_SECONDS = 0.3
_NEAR_SECONDS = 15.0  # A line that is further off than this is no context.


class Context(NamedTuple):
    before: str = ""
    after: str = ""
    lead_in: str | None = None  # a sound file, relative to the workspace


def lead_in_name(item: str) -> str:
    """Stands for an item's lead-in wherever its id stands for its clip."""
    return f"{item}-lead-in"


def contexts(workspace: Workspace, items: Iterable[str], *, with_sound: bool) -> dict[str, Context]:
    """By item, for those cut from a recording. Nothing that a flag holds back is shown or played."""
    found, spans = {}, {}
    for item, near in neighbours(workspace, items, _NEAR_SECONDS).items():
        earlier = [line for line in near.lines if line.start < near.start]
        later = [line for line in near.lines if line.start > near.start]
        nearest = (earlier[-1] if earlier else None, later[0] if later else None)
        found[item] = Context(*(line.text if line and not is_held(line.flags) else "" for line in nearest))
        start = max(0.0, near.start - LEAD_IN_SECONDS, *(line.end for line in earlier if is_held(line.flags)))
        if with_sound and near.media and near.start - start >= _SHORTEST_LEAD_IN_SECONDS:
            spans[item] = (near.source, near.media, start, near.start)
    for item, path in _encode_lead_ins(workspace, spans).items():
        found[item] = found[item]._replace(lead_in=path)
    return found


def _encode_lead_ins(workspace: Workspace, spans: dict[str, tuple[str, str, float, float]]) -> dict[str, str]:
    """From each item's source, its media, and a start and end. One that cannot be made is left out."""
    if not spans:
        return {}
    # PyAV is slow to import, and most syncs send nothing.
    from toxcurate.curate.clips import clip_files
    from toxcurate.curate.media.encoding import Cut, encode_cuts

    cuts: dict[Path, list[Cut]] = defaultdict(list)
    for item, (source, media, start, end) in spans.items():
        files = clip_files(workspace, source, lead_in_name(item), ["audio"])
        cuts[workspace.path(media)].append(Cut(item, start, end, files))
    made = (cut for encoded in encode_cuts(cuts) for cut, error in encoded if error is None)
    return {cut.key: workspace.relative(cut.files["audio"]) for cut in made}
