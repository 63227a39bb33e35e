"""Finding re-uploads and excerpts as each source arrives, by looking its fingerprint up among the others."""

from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.landmarks import Fingerprint, recording_fingerprint
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.stretches import shared_stretches
from toxcurate.curate.themes import themes_among
from toxcurate.progress import say, track
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies
from toxcurate.workspace.queries.copies import SharedStretch

_STORED_HASH = np.dtype("<i8")
_EDGE_ERROR_SECONDS = 1.0  # of a shared stretch


class Repeats(NamedTuple):
    # Each source with one that repeats some of it. Among many copies, the pairs connect them all.
    pairs: list[tuple[str, str]]
    theme_items: frozenset[str]  # those that repeat an earlier source's intro or outro


def store_fingerprint(
    workspace: Workspace, source_id: str, fingerprint: Fingerprint | None
) -> list[SharedStretch]:
    """Returns the stretches in which the source turns out to repeat those that were here before it."""
    if fingerprint is None:
        return []
    outline = fingerprint.outline.astype(_STORED_HASH).tobytes()
    with workspace.transaction():
        if copies.has_fingerprint(workspace, source_id, outline):
            return []
        # A file that is put back must not become a copy of its own copies.
        known = {source_id, *copies.sharing_with(workspace, source_id)}
        found = [
            shared for shared in _repeats(workspace, source_id, fingerprint) if shared.original not in known
        ]
        copies.add_stretches(workspace, found)
        ticks = fingerprint.landmarks
        landmarks = zip(fingerprint.hashes[ticks].tolist(), ticks.tolist(), strict=True)
        copies.add_fingerprint(workspace, source_id, outline, sorted(landmarks))
    return found


def _repeats(workspace: Workspace, source_id: str, fingerprint: Fingerprint) -> list[SharedStretch]:
    probes = fingerprint.probes
    probes = probes[np.argsort(fingerprint.hashes[probes])]  # the index is then read in its own order
    found = copies.find_landmarks(workspace, fingerprint.hashes[probes].tolist())
    hits = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3)
    hits[:, 0] = probes[hits[:, 0]]
    stored = cache(partial(copies.get_fingerprint, workspace))
    stretches = shared_stretches(
        fingerprint, hits, lambda other: np.frombuffer(stored(other)[1], _STORED_HASH)
    )
    return [SharedStretch(source_id, start, end, stored(other)[0], at) for other, start, end, at in stretches]


def find_themes(workspace: Workspace, stretches: list[SharedStretch]) -> set[SharedStretch]:
    """Those of the stretches that are only an intro or an outro."""
    sources = {source for shared in stretches for source in (shared.source, shared.original)}
    return themes_among(stretches, copies.durations(workspace, sources))


def find_repeats(workspace: Workspace) -> Repeats:
    fingerprint_older_sources(workspace)
    stretches = copies.all_stretches(workspace)
    themes = find_themes(workspace, stretches)
    pairs = {(shared.original, shared.source) for shared in stretches if shared not in themes}
    return Repeats(sorted(pairs), frozenset(copies.items_in(workspace, themes, _EDGE_ERROR_SECONDS)))


def copy_pairs(workspace: Workspace) -> list[tuple[str, str]]:
    return find_repeats(workspace).pairs


def copies_of(workspace: Workspace, source_id: str) -> list[str]:
    """The sources that share more than a theme with this one, whichever came first."""
    return sorted(
        {other for pair in copy_pairs(workspace) if source_id in pair for other in pair} - {source_id}
    )


def fingerprint_older_sources(workspace: Workspace) -> None:
    """Catches up on those that an earlier release stored. One whose files are missing waits for them."""
    waiting = copies.files_to_fingerprint(workspace)
    found = {source: [*filter(is_there, map(workspace.path, names))] for source, names in waiting.items()}
    files = {source: paths for source, paths in found.items() if paths}
    if missing := len(waiting) - len(files):
        say(f"The media of {counted(missing, 'older source')} is missing, so copies of it cannot be found.")
    if not files:
        return
    with track("Fingerprinting older sources", len(files)) as advance:
        for source_id, paths in files.items():
            fingerprints = _fingerprints(paths)
            with workspace.transaction():
                if copies.mark_fingerprinted(workspace, source_id):
                    for fingerprint in fingerprints:
                        store_fingerprint(workspace, source_id, fingerprint)
            advance(1)


def _fingerprints(paths: list[Path]) -> list[Fingerprint | None]:
    found = []
    for path in paths:
        with suppress(MediaError):  # `doctor` reports a damaged file, and it must not stop the rest
            found.append(recording_fingerprint(path, probe(path)))
    return found
