"""Rebuilding a release in a workspace, and saying what has been lost since it was made."""

import json
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from toxcurate.curate import transcription
from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.itemizing import fill_in_texts
from toxcurate.curate.media.fingerprint import fingerprint, same_clip
from toxcurate.curate.scraping import ScrapeOptions, iter_scrape
from toxcurate.datasets.exporting.card import caveats
from toxcurate.datasets.exporting.writing import INHERITED_KEY, SYNTHETIC_KEY
from toxcurate.datasets.reading import Manifest, split_order
from toxcurate.datasets.rehydrate.inputs import ListedItem, read_release, workspace_for
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.progress import track
from toxcurate.schemas.addresses import as_url, public_url, source_id_for_url
from toxcurate.schemas.records import Item, Outcome
from toxcurate.schemas.tasks import Task
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import labels
from toxcurate.workspace.queries.items import add_items, get_items, update_item
from toxcurate.workspace.queries.redactions import Redaction, add_redactions
from toxcurate.workspace.queries.sources import get_source, resolve_alias
from toxcurate.workspace.queries.splits import save_published

CHANGED_CLIP = "changed_clip"

_NO_ADDRESS = (
    "The release has no web address for it. If you hold its file, scrape that, or import it if it was "
    "imported, and run this again."
)
_CHANGED = "A clip cut from it is not the one that was labelled: the video has been edited or replaced."
_NO_COMMENT = "A comment that was labelled has been deleted or edited."

LossCause = tuple[str, str]  # a reason's code, and a sentence


@dataclass(frozen=True)
class Loss:
    split: str | None  # None for items that are in no split
    task: str
    label: str
    items: int
    lost: int


@dataclass(frozen=True)
class Rehydration(Record):
    items: int
    rebuilt: int
    unchecked: int  # rebuilt, but the release has no fingerprint to check them against
    reasons: dict[str, int]  # lost items, by reason
    losses: list[Loss]
    failures: list[Outcome]  # per source and reason; `counts` has the items lost


def rehydrate(
    workspace: Workspace | str | Path,
    release: str | Path,
    options: ScrapeOptions | None = None,
    *,
    transcribe: bool = True,
    **settings: Any,
) -> Rehydration:
    """Gives the release's label and split to each item that can still be had as it was labelled.

    `workspace` may be a folder, which is made a workspace if it is none. A release holds no text, so where
    the recipe needs some, the sources are transcribed afresh. `settings` are those of `scrape`.
    """
    options = ScrapeOptions.of(options, **settings)
    if options.search or options.from_file or options.dry_run or options.limit:
        raise CurateError("--search, --from-file, --limit and --dry-run are for `curate scrape` alone.")
    root = workspace.root if isinstance(workspace, Workspace) else Path(workspace)
    wanted, manifest = read_release(Path(release), root)  # first, so that a damaged one leaves no workspace
    with ExitStack() as stack:
        if not isinstance(workspace, Workspace):
            workspace = stack.enter_context(workspace_for(root, release))
        stack.enter_context(workspace.exclusive("import"))
        sources, refusals = _fetch(workspace, wanted, options)
        if workspace.recipe.unit == "comment":
            here = {item.id for item in get_items(workspace, (row.id for row in wanted))}
            gone = (row for row in wanted if row.id not in here)
            lost = {row.id: refusals.get(row.source, ("comment-gone", _NO_COMMENT)) for row in gone}
            _store_labels(workspace, [row for row in wanted if row.id in here])
        else:
            lost = {row.id: refusals[row.source] for row in wanted if row.source not in sources}
            lost |= _rebuild_clips(workspace, [row for row in wanted if row.id not in lost], sources)
        rebuilt = [row for row in wanted if row.id not in lost]
        needs_text = workspace.recipe.unit != "comment" and "text" in workspace.recipe.modalities
        _pass_on_caveats(workspace, manifest, len(wanted), len(rebuilt), needs_text)
        untranscribed = _transcribe(workspace, rebuilt) if transcribe and needs_text else []
    by_source = Counter((row.source, *lost[row.id]) for row in wanted if row.id in lost)
    failures = [Outcome(s, "failed", reason, why, {"lost": n}) for (s, reason, why), n in by_source.items()]
    return Rehydration(
        items=len(wanted),
        rebuilt=len(rebuilt),
        unchecked=sum(row.fingerprint is None for row in rebuilt) * (workspace.recipe.unit != "comment"),
        reasons=dict(Counter(reason for reason, _ in lost.values()).most_common()),
        losses=_losses(workspace.recipe.tasks, wanted, lost),
        failures=failures + untranscribed,
    )


def _fetch(
    workspace: Workspace, wanted: Sequence[ListedItem], options: ScrapeOptions
) -> tuple[dict[str, str], dict[str, LossCause]]:
    """By the release's source ids: our id of each that is usable, and what went wrong with the others."""
    # Only web addresses: a stranger's release must not make us read a file on this machine.
    urls = {row.source: row.url if row.url and as_url(row.url) == row.url else None for row in wanted}
    addresses = sorted({url for url in urls.values() if url})
    # The limit holds back an address that has become a playlist or a channel.
    outcomes = iter_scrape(workspace, addresses, replace(options, limit=1)) if addresses else ()
    said = {done.subject: (done.reason, done.detail or "") for done in outcomes if done.reason}
    sources, refusals = {}, {}
    for theirs, url in urls.items():
        ours = resolve_alias(workspace, source_id_for_url(url) if url else theirs)
        problem = said.get(ours) or said.get(public_url(url) if url else ours)
        source = get_source(workspace, ours)
        if source and source.state == "ready" and (source.media or workspace.recipe.unit == "comment"):
            sources[theirs] = ours
            if problem and problem[0] == "incomplete-comments":
                refusals[theirs] = problem
        elif url:
            refusals[theirs] = problem or ("not-a-video", f"{url} no longer leads to one video.")
        else:
            refusals[theirs] = ("no-address", _NO_ADDRESS)
    return sources, refusals


def _rebuild_clips(
    workspace: Workspace, rows: Sequence[ListedItem], sources: Mapping[str, str]
) -> dict[str, LossCause]:
    """Cuts and checks each clip, and returns the problems of those that cannot be used."""
    add_items(workspace, (_item(row, sources[row.source]) for row in rows))
    add_redactions(workspace, (found for row in rows for found in _redactions(row, sources[row.source])))
    outcomes = {done.subject: done for done in ensure_clips(workspace, (row.id for row in rows))}
    failed = (done for done in outcomes.values() if done.status == "failed")
    lost = {done.subject: (done.reason or "", done.detail or "") for done in failed}
    items = {item.id: item for item in get_items(workspace, outcomes)}
    labelled = labels.labelled_items(workspace)

    def matches(row: ListedItem) -> bool:
        item = items[row.id]
        was_checked = row.id in labelled and outcomes[row.id].status == "skipped"
        if row.fingerprint is None or (was_checked and CHANGED_CLIP not in item.flags):
            return True
        return same_clip(row.fingerprint, fingerprint(workspace.path(item.video or item.audio or "")))

    cut = [row for row in rows if row.id not in lost]
    with track("Checking clips", len(cut)) as advance, ThreadPoolExecutor() as pool:
        for row, is_same in zip(cut, pool.map(matches, cut), strict=True):
            flags = tuple(flag for flag in items[row.id].flags if flag != CHANGED_CLIP)
            with workspace.transaction():
                update_item(workspace, row.id, flags=flags if is_same else (*flags, CHANGED_CLIP))
                if is_same:
                    _store_labels(workspace, [row])
                else:
                    labels.delete_imported_label(workspace, row.id)
                    lost[row.id] = ("changed", _CHANGED)
            advance(1)
    return lost


def _item(row: ListedItem, source: str) -> Item:
    recording = row.recording if row.recording != row.source else None
    extra = {"name": row.name, "published_id": row.published_id, "recording": recording}
    known = {key: value for key, value in extra.items() if value}
    return Item(row.id, source, "import", row.start, row.end, speaker=row.speaker, extra=known)


def _redactions(row: ListedItem, source: str) -> list[Redaction]:
    """What was redacted in the release stays so here. Its words are known by their times alone."""
    return [
        Redaction(digest(source, *stretch), source, row.id, *stretch, True, ()) for stretch in row.silences
    ]


def _store_labels(workspace: Workspace, rows: Sequence[ListedItem]) -> None:
    """A label that annotators gave in this workspace stands."""
    with workspace.transaction():
        stored = ((row.id, json.dumps(row.classes), json.dumps(row.votes)) for row in rows)
        labels.save_imported_labels(workspace, stored)
        save_published(workspace, ((row.id, row.split) for row in rows if row.split))


def _transcribe(workspace: Workspace, rows: Sequence[ListedItem]) -> list[Outcome]:
    """Gives each item that has no text the words of its span. Returns the failures."""
    items = get_items(workspace, (row.id for row in rows))
    sources = list(dict.fromkeys(item.source for item in items if item.origin == "import" and not item.text))
    outcomes = transcription.transcribe(workspace, sources) if sources else []
    for source in sources:
        fill_in_texts(workspace, source)
    return [outcome for outcome in outcomes if outcome.status == "failed"]


def _pass_on_caveats(workspace: Workspace, release: Manifest, items: int, had: int, new_text: bool) -> None:
    """The card of a later export must say what the release's card said, and what has changed."""
    sentences = [f"Rebuilt from a release, of whose {counted(items, 'item')} {had:,} could be had."]
    if new_text:
        sentences.append("Any transcripts were made afresh, and lack the annotators' corrections.")
    if release.get("synthetic"):
        workspace.set_meta(SYNTHETIC_KEY, str(release["synthetic"]))
    # Every export measures its leaks again, and says for itself that it is synthetic.
    inherited = caveats({**release, "synthetic": None}) if release else []
    workspace.set_meta(INHERITED_KEY, json.dumps(sentences + inherited))


def _losses(tasks: Sequence[Task], wanted: Sequence[ListedItem], lost: Container[str]) -> list[Loss]:
    listed = Counter((r.split, t.name, r.classes.get(t.name)) for r in wanted for t in tasks)
    gone = Counter((r.split, t.name, r.classes.get(t.name)) for r in wanted if r.id in lost for t in tasks)
    splits = sorted({row.split for row in wanted}, key=lambda split: split_order(split or "~"))
    cells = ((split, task.name, name) for split in splits for task in tasks for name in task.class_names)
    return [Loss(*cell, listed[cell], gone[cell]) for cell in cells if listed[cell]]
