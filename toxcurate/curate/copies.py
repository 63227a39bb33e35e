"""Which sources are joined by the speech that they share, and the fingerprints that help to find it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from toxcurate.curate.comparing import (
    EDGE_ERROR_SECONDS,
    compare_source,
    compare_waiting_sources,
    durations_of,
    shares_of,
)
from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.landmarks import (
    Fingerprint,
    agreements,
    recording_fingerprint,
)
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.progress import say, track
from toxcurate.schemas.records import MOST_OF_A_RECORDING
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies
from toxcurate.workspace.queries.copies import JoinDecision, SharedStretch

# An intro or a sponsor's read lasts at most this long, and is in at least this many recordings.
_LONGEST_COMMON_SECONDS, _FEWEST_RECORDINGS = 120, 3


class Repeats(NamedTuple):
    """What sources share, and what follows from that."""

    joining: list[SharedStretch]
    common: list[SharedStretch]  # passages that many recordings have, which join none of them
    by_hand: dict[tuple[str, str], JoinDecision]
    common_items: frozenset[str]  # the items that repeat a common passage

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The joined sources. Among many copies not every pair is listed, but the pairs connect them all."""
        detected = {(stretch.original, stretch.source) for stretch in self.joining}
        return sorted(detected | {pair for pair, decision in self.by_hand.items() if decision == "join"})


def find_repeats(workspace: Workspace) -> Repeats:
    fingerprint_older_sources(workspace)
    compare_waiting_sources(workspace)
    stretches = copies.all_stretches(workspace)
    common = common_passages(stretches, durations_of(workspace, stretches))
    return Repeats(
        [stretch for stretch in stretches if stretch not in common],
        sorted(common),
        copies.decisions(workspace),
        frozenset(copies.items_in(workspace, common, EDGE_ERROR_SECONDS)),
    )


def copy_pairs(workspace: Workspace) -> list[tuple[str, str]]:
    return find_repeats(workspace).pairs


def copies_of(workspace: Workspace, source_id: str) -> list[str]:
    """The sources that are joined to this one, whichever came first."""
    joined = {other for pair in copy_pairs(workspace) if source_id in pair for other in pair}
    return sorted(joined - {source_id})


def store_fingerprint(
    workspace: Workspace, source_id: str, fingerprint: Fingerprint | None, file_start: float = 0
) -> list[SharedStretch]:
    """Returns the stretches in which the source turns out to repeat those that were here before it.

    A clip from the middle of a recording has a `file_start`, in seconds.
    """
    if fingerprint is None:
        return []
    with workspace.transaction():
        if copies.has_fingerprint(workspace, source_id, fingerprint.outline):
            return []
        stored, matches = cache(partial(copies.get_fingerprint, workspace)), []
        look_up = partial(copies.find_landmarks, workspace)
        for number, start, end, at in agreements(fingerprint, look_up, lambda n: stored(n).outline):
            if (other := stored(number)).source != source_id:
                span = file_start + start, file_start + end
                matches.append(SharedStretch(source_id, *span, other.source, other.start + at))
        copies.add_sound_matches(workspace, matches)
        copies.add_fingerprint(
            workspace, source_id, fingerprint.outline, fingerprint.index_entries, file_start
        )
        return compare_source(workspace, source_id)


def fingerprint_older_sources(workspace: Workspace) -> None:
    """Catches up on those that an earlier release stored. One whose files are missing waits for them."""
    waiting = copies.files_to_fingerprint(workspace)
    found = {
        source: {path: start for name, start in starts.items() if is_there(path := workspace.path(name))}
        for source, starts in waiting.items()
    }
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
                    for fingerprint, start in fingerprints:
                        store_fingerprint(workspace, source_id, fingerprint, start)
            advance(1)


def _fingerprints(starts: Mapping[Path, float]) -> list[tuple[Fingerprint | None, float]]:
    found = []
    for path, start in starts.items():
        with suppress(MediaError):  # `doctor` reports a damaged file, and it must not stop the rest
            found.append((recording_fingerprint(path, probe(path)), start))
    return found


def common_passages(stretches: Sequence[SharedStretch], durations: Mapping[str, float]) -> set[SharedStretch]:
    """The short stretches that several recordings have, each of which is mostly something else.

    Following an intro, a sponsor's read or a much-quoted clip would put a whole channel into one split. It
    leaks nothing not to, since no export holds the repeats of a common passage.
    """
    shares, short, whole = shares_of(stretches, durations), [], []
    for stretch in stretches:
        if stretch.seconds > _LONGEST_COMMON_SECONDS or min(shares[stretch.pair]) >= MOST_OF_A_RECORDING:
            whole.append(stretch.pair)
        else:
            short.append(stretch)
    # Re-uploads of one video count once, or three of them would make every Short of it common.
    recording_of = _first_of_group(whole)
    # By source, and by the second at which a passage starts and ends in it: the recordings that have it.
    passages: dict[str, dict[tuple[int, int], set[str]]] = defaultdict(lambda: defaultdict(set))
    for stretch in short:
        recordings = [
            recording_of.get(source, source)
            for source, start, end in stretch.sides
            if end - start < MOST_OF_A_RECORDING * durations.get(source, 0)
        ]
        for source, start, end in stretch.sides:
            if len(known := passages[source][round(start), round(end)]) < _FEWEST_RECORDINGS:
                known.update(recordings)

    @cache
    def is_common(source: str, start: int, end: int) -> bool:
        recordings: set[str] = set()
        for (first, last), having_it in passages[source].items():
            if min(end, last) - max(start, first) >= MOST_OF_A_RECORDING * (end - start):
                recordings |= having_it
        return len(recordings) >= _FEWEST_RECORDINGS

    return {
        stretch
        for stretch in short
        if any(is_common(source, round(start), round(end)) for source, start, end in stretch.sides)
    }


def _first_of_group(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each source in a pair, one source that stands for all that a chain of pairs connects it with."""
    neighbours = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    first_of: dict[str, str] = {}
    for first in neighbours:
        waiting = [first]
        while waiting:
            if (source := waiting.pop()) not in first_of:
                first_of[source] = first
                waiting += neighbours[source]
    return first_of
