"""Finding the speech that two sources share, and from that, which sources are joined.

A new file's fingerprint is looked up among the others, and so is a new transcript. What two transcripts share
is speech. What two fingerprints share may be only music, so the words or the pictures must bear it out. The
results are stored, and worked out again only for a source that has changed.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toxcurate.curate import phrases
from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.landmarks import (
    MOST_OF_A_RECORDING,
    Fingerprint,
    agreements,
    recording_fingerprint,
)
from toxcurate.curate.media.pictures import Orientation, Pictures, thumbnail
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.progress import say, track
from toxcurate.schemas.flags import DUPLICATE_RECORDING
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies
from toxcurate.workspace.queries.copies import Evidence, JoinDecision, SharedStretch
from toxcurate.workspace.queries.sources import get_source

_EDGE_ERROR_SECONDS = 1.0  # of a shared stretch
_NEARLY_ALL = 0.9  # of a recording
_FEWEST_WORDS = 5  # different ones. A recogniser may hear fewer in music, over and over.
_PICTURES, _GRID, _SAME_PICTURE = 5, 6, 0.8  # how many are compared, in how many rows, and their correlation
# An intro or a sponsor's read lasts at most this long, and is in at least this many recordings.
_LONGEST_COMMON_SECONDS, _FEWEST_RECORDINGS = 120, 3
_TRANSACTION_SECONDS = 0.1  # Sources share a commit for this long. Other writers wait meanwhile.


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
    common = common_passages(stretches, _durations(workspace, stretches))
    return Repeats(
        [stretch for stretch in stretches if stretch not in common],
        sorted(common),
        copies.decisions(workspace),
        frozenset(copies.items_in(workspace, common, _EDGE_ERROR_SECONDS)),
    )


def copy_pairs(workspace: Workspace) -> list[tuple[str, str]]:
    return find_repeats(workspace).pairs


def copies_of(workspace: Workspace, source_id: str) -> list[str]:
    """The sources that are joined to this one, whichever came first."""
    joined = {other for pair in copy_pairs(workspace) if source_id in pair for other in pair}
    return sorted(joined - {source_id})


def store_fingerprint(
    workspace: Workspace, source_id: str, fingerprint: Fingerprint | None
) -> list[SharedStretch]:
    """Returns the stretches in which the source turns out to repeat those that were here before it."""
    if fingerprint is None:
        return []
    with workspace.transaction():
        if copies.has_fingerprint(workspace, source_id, fingerprint.outline):
            return []
        # A file that is put back must not become a copy of its own copies.
        known = {source_id}.union(*(match.pair for match in copies.sound_matches_of(workspace, source_id)))
        stored = cache(partial(copies.get_fingerprint, workspace))
        found = agreements(fingerprint, partial(copies.find_landmarks, workspace), lambda n: stored(n)[1])
        matches = [SharedStretch(source_id, start, end, stored(n)[0], at) for n, start, end, at in found]
        copies.add_sound_matches(workspace, [match for match in matches if match.original not in known])
        copies.add_fingerprint(workspace, source_id, fingerprint.outline, fingerprint.index_entries)
        return compare_source(workspace, source_id)


def describe_repeats(workspace: Workspace, repeats: list[SharedStretch]) -> tuple[str | None, str | None]:
    """An outcome's reason and detail. The reason is `copy` if most of one source is in the other."""
    if not repeats:
        return None, None
    shares = _shares(repeats, _durations(workspace, repeats))
    copied = [stretch for stretch in repeats if max(shares[stretch.pair]) >= MOST_OF_A_RECORDING]
    longest = max(copied or repeats, key=lambda stretch: round(stretch.seconds))
    original = get_source(workspace, longest.original)
    title = f" ({original.title})" if original and original.title else ""
    more = f", and has {counted(len(repeats) - 1, 'more match', 'more matches')}" if repeats[1:] else ""
    return "copy" if copied else None, (
        f"From {longest.start:.0f} to {longest.end:.0f} s it {'is a copy of' if copied else 'sounds like'} "
        f"{longest.original}{title} at {longest.original_start:.0f} s{more}. Items that repeat another "
        f"source's speech are held as {DUPLICATE_RECORDING}; `curate joins` says why."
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


def compare_waiting_sources(workspace: Workspace) -> None:
    """Catches up on the transcripts that an earlier release stored, and on pairs that were joined again."""
    if not (waiting := deque(copies.sources_to_compare(workspace))):
        return
    with track("Comparing sources", len(waiting)) as advance:
        while waiting:
            until = time.monotonic() + _TRANSACTION_SECONDS
            with workspace.transaction():
                while waiting and time.monotonic() < until:
                    compare_source(workspace, waiting.popleft())
                    advance(1)


def compare_source(workspace: Workspace, source_id: str) -> list[SharedStretch]:
    """Brings the source's shared stretches up to date. Call it in the transaction that changed the source.

    Returns the stretches in which the source newly turns out to repeat an earlier one.
    """
    if not copies.mark_compared(workspace, source_id):
        return []
    parted = copies.parted_from(workspace, source_id)
    # Fingerprints give surer times than words, so of two stretches that are the same, theirs is kept.
    found = _borne_out(workspace, copies.sound_matches_of(workspace, source_id))
    found += sorted(_in_transcripts(workspace, source_id), key=lambda stretch: -stretch.seconds)
    wanted: dict[tuple[str, str], list[SharedStretch]] = defaultdict(list)
    for stretch in found:
        is_known = any(_covers(kept, stretch) for kept in wanted[stretch.pair])
        if not is_known and parted.isdisjoint(stretch.pair):
            wanted[stretch.pair].append(stretch)
    # A stretch that is found again keeps its row. A new row would hold the items that the curator released.
    outdated = []
    for old in copies.stretches_of(workspace, source_id):
        if again := next((new for new in wanted[old.pair] if _is_the_same(old, new)), None):
            wanted[old.pair].remove(again)
            copies.set_evidence(workspace, old, again.evidence)
        else:
            outdated.append(old)
    added = [stretch for stretches in wanted.values() for stretch in stretches]
    copies.add_stretches(workspace, added)
    copies.delete_stretches(workspace, outdated)
    return [stretch for stretch in added if stretch.source == source_id]


def _covers(one: SharedStretch, other: SharedStretch) -> bool:
    """Whether nearly all of the other stretch lies inside this one, in the source that repeats."""
    start, end = next((start, end) for source, start, end in one.sides if source == other.source)
    return min(end, other.end) - max(start, other.start) >= MOST_OF_A_RECORDING * other.seconds


def _is_the_same(one: SharedStretch, other: SharedStretch) -> bool:
    edges_apart = max(abs(one.start - other.start), abs(one.end - other.end))
    return one.source == other.source and edges_apart <= 2 * _EDGE_ERROR_SECONDS


def _in_transcripts(workspace: Workspace, source_id: str) -> Iterator[SharedStretch]:
    """Indexes the source's transcript, and yields the passages that it shares with any other."""
    words = copies.spoken_words(workspace, source_id)
    own_phrases = phrases.sampled_phrases(words)
    copies.replace_phrases(workspace, source_id, own_phrases)
    hits = defaultdict(list)
    for place, other, position in copies.find_phrases(workspace, [digest for digest, _ in own_phrases]):
        if other != source_id:
            hits[other].append((own_phrases[place][1], position))
    for other in hits:
        read_other = partial(copies.spoken_words, workspace, other)
        for ours, theirs in phrases.shared_passages(words, hits[other], read_other):
            sides = [(source_id, ours[0].start, ours[-1].end), (other, theirs[0].start, theirs[-1].end)]
            if copies.came_first(workspace, source_id, other):
                sides.reverse()
            (later, start, end), (original, original_start, original_end) = sides
            if end > start:
                speed = round((original_end - original_start) / (end - start), 4)
                yield SharedStretch(later, start, end, original, original_start, speed, "words")


def _borne_out(workspace: Workspace, matches: list[SharedStretch]) -> list[SharedStretch]:
    """Those of the fingerprints' matches that are more than shared music, each with what shows that."""
    if not matches:
        return []
    shares = _shares(matches, _durations(workspace, matches))
    judged = ((match, _evidence(workspace, match, shares[match.pair])) for match in matches)
    return [match._replace(evidence=evidence) for match, evidence in judged if evidence]


def _evidence(workspace: Workspace, match: SharedStretch, shares: Sequence[float]) -> Evidence | None:
    """`shares` says how much of each of the two sources sounds like the other."""
    ours, theirs = (copies.words_during(workspace, *side) for side in match.sides)
    word_counts = [len(set(words)) for words in (ours, theirs) if words is not None]
    may_be_speech = not word_counts or max(word_counts) >= _FEWEST_WORDS
    if may_be_speech and ours and theirs and phrases.mostly_agree(ours, theirs):
        return "words"
    # A whole file is a copy even if its transcript differs, as a poor recogniser's may.
    if min(shares) >= _NEARLY_ALL or (max(shares) >= _NEARLY_ALL and may_be_speech):
        return "sound"
    # Utterances are cut from speech alone, but windows also show what has no words.
    recipe = workspace.recipe
    if recipe.unit == "window" and "video" in recipe.modalities:
        with suppress(MediaError):  # One of the two has no picture, or has lost its file.
            return "pictures" if _show_the_same(workspace, match) else None
    # Until there is a transcript on both sides, taking music for speech is the mistake that leaks nothing.
    return "sound" if may_be_speech and len(word_counts) < 2 else None


def _show_the_same(workspace: Workspace, match: SharedStretch) -> bool:
    ours, theirs = (_thumbnails(workspace, *side) for side in match.sides)
    spread = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return bool(np.median((ours * theirs).sum(axis=1) / np.maximum(spread, 1)) >= _SAME_PICTURE)


def _thumbnails(workspace: Workspace, source_id: str, start: float, end: float) -> np.ndarray:
    """A row for each of a few moments, with each cell's brightness less that of the whole picture."""
    source = get_source(workspace, source_id)
    if not (source and source.media):
        raise MediaError("no-video", f"{source_id} has no file.")
    with Pictures(workspace.path(source.media)) as pictures:
        frames = [pictures.at(start + (end - start) * (n + 0.5) / _PICTURES) for n in range(_PICTURES)]
        cells = np.array([thumbnail(frame, Orientation.of(frame), _GRID).ravel() for frame in frames])
    return np.asarray(cells - cells.mean(axis=1, keepdims=True))


def _durations(workspace: Workspace, stretches: Iterable[SharedStretch]) -> dict[str, float]:
    return copies.durations(workspace, {source for stretch in stretches for source in stretch.pair})


def _shares(
    stretches: Iterable[SharedStretch], durations: Mapping[str, float]
) -> dict[tuple[str, str], list[float]]:
    """By pair: how much of each source they share. One without a duration is a clip, and is shared whole."""
    shares: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for stretch in stretches:
        for place, (source, start, end) in enumerate(sorted(stretch.sides)):
            shares[stretch.pair][place] += (end - start) / durations[source] if source in durations else 1
    return shares


def common_passages(stretches: Sequence[SharedStretch], durations: Mapping[str, float]) -> set[SharedStretch]:
    """The short stretches that several recordings have, each of which is mostly something else.

    Following an intro, a sponsor's read or a much-quoted clip would put a whole channel into one split. It
    leaks nothing not to, since no export holds the repeats of a common passage.
    """
    shares, short, whole = _shares(stretches, durations), [], []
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
