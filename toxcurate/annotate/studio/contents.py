"""What a task shows of its item: a function of the workspace as it is now, whoever is asked and why."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from toxcurate.annotate.studio.archive import ClipName, clip_urls, delete_uploads
from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.form import DOUBT_NOTICE, has_context, player, shows_clip, takes_corrections
from toxcurate.curate.redactions import Redactor, Silences
from toxcurate.files import digest
from toxcurate.schemas.flags import is_doubted, is_held
from toxcurate.schemas.records import Outcome, Span
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.holds import held_stretches
from toxcurate.workspace.queries.studio import (
    LONGEST_ITEM_SECONDS,
    Line,
    ShownItem,
    lines_around,
    shown_items,
)

LEAD_IN_SECONDS = 3.0  # The triggers in `migrations/0005/studio.sql` reach as far.
NEAR_SECONDS = 15.0  # A line that is further off than this is no context.
HELD_NOTICE = "The curator has taken this item back."  # `addon/static/queue.js` knows a held item by it.
_SHORTEST_LEAD_IN_SECONDS = 0.3

TaskData = dict[str, Any]  # all that an annotator's browser is given of an assignment


class LeadIn(NamedTuple):
    """The sound just before an item. Its `version` is empty unless something is left out of it."""

    start: float
    end: float
    silences: Silences
    version: str


class Context(NamedTuple):
    before: str = ""
    after: str = ""
    lead_in: LeadIn | None = None
    withholds: bool = False  # whether a hold or a redaction took anything out of these


class Content(NamedTuple):
    """All that an item gives to its tasks. A waiting correction takes the place of its transcript."""

    item: str
    source: str
    text: str  # without masks, as is `roman`
    roman: str
    doubted: bool
    held: bool
    clip_version: str  # empty unless the clip has silences
    context: Context
    media: str | None
    clip: str | None  # with all of its sound
    redactor: Redactor

    @property
    def digest(self) -> str:
        """Changes when the item's tasks may have to. A file that is made or moved changes no task."""
        redacted = self.redactor.items.get(self.item)
        redactions = sorted(redaction.id for redaction in redacted.redactions) if redacted else []
        flags = self.doubted, self.held
        return digest(self.text, self.roman, flags, self.clip_version, self.context, redactions)

    @property
    def withholds(self) -> bool:
        """Whether an earlier task of this item may have had words or sound that must now leave the server."""
        return self.held or bool(self.clip_version) or self.context.withholds

    def masked(self, text: str) -> str:
        """Returns a wording of this item as it may be shown."""
        return "" if self.held else self.redactor.mask(self.item, text)

    def fields(self, text: str, roman: str, note: str | None, player: str) -> TaskData:
        """The part of a task's data that follows the workspace. The three texts are not yet masked."""
        if self.held:
            text, roman, notes = "", "", [HELD_NOTICE]
        else:
            text, roman = self.redactor.transcript(self.item, text, roman)
            notes = [self.redactor.remark(self.item, note)] if note else []
            if self.doubted:
                notes.append(DOUBT_NOTICE)
        return {
            "player": player,
            "text": text,
            "roman": roman,
            "before": self.context.before,
            "after": self.context.after,
            "note": "\n".join(notes),
        }


def contents_of(workspace: Workspace, items: Collection[str]) -> dict[str, Content]:
    rows, recipe, redactor = shown_items(workspace, items), workspace.recipe, Redactor(workspace, items)
    timed = [row for row in rows if row.start is not None] if has_context(recipe) else []
    lines = lines_around(workspace, [row.id for row in timed], NEAR_SECONDS)
    holds = held_stretches(workspace, {row.source for row in timed})
    contexts = {
        row.id: _context(row, lines.get(row.source, []), holds.get(row.source, []), redactor) for row in timed
    }
    contents = {}
    for row in rows:
        flags = json.loads(row.flags)
        held, redacted = is_held(flags), redactor.items.get(row.id)
        contents[row.id] = Content(
            item=row.id,
            source=row.source,
            text=row.text,
            roman="" if row.roman == row.text else row.roman,
            # The notice stays after a correction: gold and repeats often have one, and would stand out.
            doubted=takes_corrections(recipe) and is_doubted(flags),
            held=held,
            clip_version=digest(redacted.silences) if redacted else "",
            context=Context() if held else contexts.get(row.id, Context()),
            media=row.media,
            clip=row.clip,
            redactor=redactor,
        )
    return contents


def _context(item: ShownItem, lines: Sequence[Line], holds: Sequence[Span], redactor: Redactor) -> Context:
    """The nearest line on each side, and the lead-in. Nothing that is held is shown or played."""
    start, end, starts = item.start or 0.0, item.end or 0.0, attrgetter("start")
    farthest = bisect_left(lines, start - NEAR_SECONDS - LONGEST_ITEM_SECONDS, key=starts)
    earlier = lines[farthest : bisect_left(lines, start, key=starts)]
    following = bisect_right(lines, start, key=starts)
    later = lines[following : following + 1]
    before = next((line for line in reversed(earlier) if line.end >= start - NEAR_SECONDS), None)
    after = next((line for line in later if line.start <= end + NEAR_SECONDS), None)
    texts = [
        redactor.mask(line.item, line.text) if line and not line.held else "" for line in (before, after)
    ]
    is_cut_down = texts != [line.text if line else "" for line in (before, after)]

    held_ends = [line.end for line in earlier if line.held] + [
        hold.end for hold in holds if hold.start < start
    ]
    full_start = max(0.0, start - LEAD_IN_SECONDS)
    first = max([full_start, *held_ends])
    silences = redactor.silences(item.source, first, start)
    version = digest(first, silences) if silences or first != full_start else ""
    lead_in = LeadIn(first, start, silences, version) if start - first >= _SHORTEST_LEAD_IN_SECONDS else None
    return Context(texts[0], texts[1], lead_in, is_cut_down or bool(version))


def lead_in_name(item: str) -> str:
    """Stands for an item's lead-in wherever its id stands for its clip."""
    return f"{item}-lead-in"


def playable_clips(
    workspace: Workspace, contents: Iterable[Content]
) -> tuple[dict[ClipName, str], list[Outcome]]:
    """Returns the paths of the clips that may be played, and the failures to make silenced copies."""
    free = [content for content in contents if not content.held]
    clips = {ClipName(c.item): c.clip for c in free if c.clip and not c.clip_version}
    redacted = {content.item: content for content in free if content.clip_version}
    if not redacted:
        return clips, []
    from toxcurate.curate.clips import silenced_clips  # PyAV is slow to import, and most syncs send nothing.

    copies, failures = silenced_clips(workspace, free[0].redactor, redacted)
    for item, paths in copies.items():
        clips[ClipName(item, redacted[item].clip_version)] = paths.get("video") or paths["audio"]
    return clips, failures


def players(
    workspace: Workspace, client: Client, contents: Sequence[Content]
) -> tuple[dict[str, str], list[Outcome]]:
    """Returns each item's player as HTML, which is empty if it has no clip to play, and the failures."""
    found = dict.fromkeys((content.item for content in contents), "")
    if not shows_clip(workspace.recipe):
        return found, []
    clips, failures = playable_clips(workspace, contents)
    lead_ins = _encode_lead_ins(workspace, contents) if client.guarded else {}  # Only our add-on plays them.
    urls = clip_urls(workspace, client, clips | lead_ins)
    for item in found.keys() & urls.keys():
        found[item] = player(urls[item], urls.get(lead_in_name(item)))
    return found, failures


def delete_old_media(workspace: Workspace, client: Client, contents: Iterable[Content]) -> list[str]:
    """Deletes the lead-ins and uploads that these items' tasks no longer play. Returns the uploads' names."""
    if not shows_clip(workspace.recipe):
        return []
    names, kept = [], []
    for content in contents:
        names += [content.item, lead_in_name(content.item)]
        if not content.held:
            kept.append(ClipName(content.item, content.clip_version))
        if client.guarded:
            plain = _lead_in_file(workspace, content, "")
            files = set(plain.parent.glob(f"{plain.stem}*"))
            if lead_in := content.context.lead_in:
                kept.append(ClipName(lead_in_name(content.item), lead_in.version))
                files.discard(_lead_in_file(workspace, content, lead_in.version))
            for file in files:
                file.unlink()
    return [] if client.connection.own else delete_uploads(workspace, client, names, kept)


def _lead_in_file(workspace: Workspace, content: Content, version: str) -> Path:
    """Each version has an address of its own, so that no browser plays an older one from its cache."""
    from toxcurate.curate.clips import clip_files

    plain = clip_files(workspace, content.source, lead_in_name(content.item), ["audio"])["audio"]
    return plain.with_stem(f"{plain.stem}-{version}") if version else plain


def _encode_lead_ins(workspace: Workspace, contents: Sequence[Content]) -> dict[ClipName, str]:
    """Returns the paths of the items' lead-ins. One that cannot be made is left out."""
    wanted = [(c, c.context.lead_in) for c in contents if c.context.lead_in and c.media]
    if not wanted:
        return {}
    from toxcurate.curate.media.encoding import Cut, encode_cuts

    cuts: dict[Path, list[Cut]] = defaultdict(list)
    names = {}
    for content, (start, end, silences, version) in wanted:
        names[content.item] = ClipName(lead_in_name(content.item), version)
        files = {"audio": _lead_in_file(workspace, content, version)}
        cuts[workspace.path(content.media or "")].append(Cut(content.item, start, end, files, silences))
    made = (cut for encoded in encode_cuts(cuts) for cut, error in encoded if error is None)
    return {names[cut.key]: workspace.relative(cut.files["audio"]) for cut in made}
