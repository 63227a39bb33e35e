"""Which items a view shows: those of a source, a queue or a search."""

import json
from functools import cache
from typing import Any

from pydantic import NonNegativeInt

from toxcurate.annotate.answers import class_reader
from toxcurate.curate.editing.history import last_edit
from toxcurate.curate.transcripts.overrides import transcribe_command
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import is_doubted, is_held
from toxcurate.workflows.review.media import named_source, source_reel
from toxcurate.workflows.review.queues import QUEUES
from toxcurate.workflows.searching import Search
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries
from toxcurate.workspace.queries.edits import touched_by
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.stage_runs import progress_of

ITEMS_PER_PAGE = 500


def overview(workspace: Workspace) -> dict[str, Any]:
    """What every view shows around itself."""
    recipe, last = workspace.recipe, last_edit(workspace)
    return {
        "name": workspace.root.name,
        "queues": [
            {"name": name, "title": queue.title, "about": queue.about} for name, queue in QUEUES.items()
        ],
        "of_interest": list(dict.fromkeys(t.title_of(name) for t in recipe.tasks for name in t.of_interest)),
        "undo": last
        and {"edit": last[0], "changes": last[1].changes, "text": _first_text(workspace, last[0])},
    }


def _first_text(workspace: Workspace, edit: int) -> str:
    """What one of the items that the edit touched says now, by which a curator can tell which edit it is."""
    return "".join(item.text for item in get_items(workspace, touched_by(workspace, edit)[:1]))


def item_list(
    workspace: Workspace,
    source: str | None = None,
    queue: str | None = None,
    search: str = "",
    seed: int = 0,
    offset: NonNegativeInt = 0,
) -> dict[str, Any]:
    """A page of items. A source that can be played gives all of its own, to draw on the waveform."""
    about = None
    if source is not None:
        about = _about(workspace, source)
        positions = queries.source_positions(workspace, about["id"])
    elif queue is None:
        positions = Search(workspace, search).positions()
    elif queue in QUEUES:
        positions = QUEUES[queue].positions(workspace, seed)
    else:
        raise CurateError(f"There is no queue {queue!r}.")
    page = len(positions) if about and about["reel"] else ITEMS_PER_PAGE
    entries = _entries(workspace, positions[offset : offset + page])
    return {"source": about, "count": len(positions), "page": page, "entries": entries}


def _about(workspace: Workspace, name: str) -> dict[str, Any]:
    source = named_source(workspace, name)
    progress = progress_of(workspace, source.id)[source.id]
    return {
        "id": source.id,
        "title": source.title or source.id,
        "channel": source.channel,
        "problem": source.detail,
        "reel": source_reel(workspace, source),
        "has_language": progress.needs_words,
        "language": source.chosen_language or workspace.recipe.language or source.language,
        "chosen_language": source.chosen_language,
        "waits_for": transcribe_command(workspace) if progress.awaits_transcription else None,
    }


def _entries(workspace: Workspace, positions: list[int]) -> list[dict[str, Any]]:
    read = class_reader(workspace.recipe)

    @cache
    def tone(flags: str, classes: str | None) -> str:
        """The colour of an item on the waveform."""
        if is_held(json.loads(flags)):
            return "held"
        if classes is None:
            return "doubted" if is_doubted(json.loads(flags)) else "plain"
        return "found" if workspace.recipe.is_of_interest(read(classes)) else "labelled"

    return [
        {"id": id, "start": start, "end": end, "tone": tone(flags, classes)}
        for id, start, end, flags, classes in queries.entries(workspace, positions)
    ]
