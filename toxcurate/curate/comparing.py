"""Comparing a source with the others, to find the stretches of speech that they share.

What two transcripts share is speech. What two fingerprints share may be only music, so the words or the
pictures must bear it out. The results are stored, and worked out again only for a source that has changed.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from toxcurate.curate import phrases
from toxcurate.curate.redactions import keep_contacts_during
from toxcurate.progress import track
from toxcurate.schemas.flags import DUPLICATE_RECORDING
from toxcurate.schemas.records import MOST_OF_A_RECORDING
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies
from toxcurate.workspace.queries.copies import Evidence, SharedStretch
from toxcurate.workspace.queries.sources import get_source

EDGE_ERROR_SECONDS = 1.0  # of a shared stretch
_NEARLY_ALL = 0.9  # of a recording
_FEWEST_WORDS = 5  # different ones. A recogniser may hear fewer in music, over and over.
_TRANSACTION_SECONDS = 0.1  # Sources share a commit for this long. Other writers wait meanwhile.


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
    parted = copies.decided_with(workspace, source_id, "part")
    words = copies.spoken_words(workspace, source_id)
    # Fingerprints give surer times than words, so of two stretches that are the same, theirs is kept.
    found = _borne_out(workspace, copies.sound_matches_of(workspace, source_id))
    found += sorted(_in_transcripts(workspace, source_id, words), key=lambda stretch: -stretch.seconds)
    wanted: dict[tuple[str, str], list[SharedStretch]] = defaultdict(list)
    for stretch in (_with_later_as_copy(workspace, stretch) for stretch in found):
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
    _store_repeats(workspace, source_id, words)
    return [stretch for stretch in added if stretch.source == source_id]


def _store_repeats(workspace: Workspace, source_id: str, words: phrases.Transcript) -> None:
    """Stores where holds reach between the source and those that it shares a stretch with, or is joined to.

    Between those, one sentence is enough. A re-upload may open with it, or have a cut just before it.
    """
    stretches = copies.stretches_of(workspace, source_id)
    related = {other for stretch in stretches for other in stretch.pair if other != source_id}
    related |= copies.decided_with(workspace, source_id, "join")
    own_hashes = phrases.phrase_hashes(words) if related else []
    repeats = list(stretches)
    for other in sorted(related):
        for ours, theirs in phrases.shared_sentences(
            words, own_hashes, copies.spoken_words(workspace, other)
        ):
            if sentence := _stretch_of_words(source_id, ours, other, theirs):
                sentence = _with_later_as_copy(workspace, sentence)
                if not any(_is_part_of(sentence, stretch) for stretch in stretches):
                    repeats.append(sentence)
    copies.replace_repeats(workspace, source_id, repeats)
    for original in {repeat.original for repeat in repeats}:
        spans = [(one.original_start, one.original_end) for one in repeats if one.original == original]
        keep_contacts_during(workspace, original, spans)


def _is_part_of(sentence: SharedStretch, stretch: SharedStretch) -> bool:
    """Whether the stretch takes in the sentence, and has it at the same place in the original."""
    expected = stretch.original_start + (sentence.start - stretch.start) * stretch.speed
    is_inside = stretch.start <= sentence.start and sentence.end <= stretch.end
    is_in_step = abs(sentence.original_start - expected) <= EDGE_ERROR_SECONDS
    return sentence.pair == stretch.pair and is_inside and is_in_step


def _with_later_as_copy(workspace: Workspace, stretch: SharedStretch) -> SharedStretch:
    return stretch.swapped if copies.came_first(workspace, stretch.source, stretch.original) else stretch


def _covers(one: SharedStretch, other: SharedStretch) -> bool:
    """Whether nearly all of the other stretch lies inside this one, in the source that repeats."""
    start, end = next((start, end) for source, start, end in one.sides if source == other.source)
    return min(end, other.end) - max(start, other.start) >= MOST_OF_A_RECORDING * other.seconds


def _is_the_same(one: SharedStretch, other: SharedStretch) -> bool:
    edges_apart = max(abs(one.start - other.start), abs(one.end - other.end))
    return one.source == other.source and edges_apart <= 2 * EDGE_ERROR_SECONDS


def _in_transcripts(
    workspace: Workspace, source_id: str, words: phrases.Transcript
) -> Iterator[SharedStretch]:
    """Indexes the source's transcript, and yields the passages that it shares with any other."""
    own_phrases = phrases.sampled_phrases(words)
    copies.replace_phrases(workspace, source_id, own_phrases)
    hits = defaultdict(list)
    for place, other, position in copies.find_phrases(workspace, [digest for digest, _ in own_phrases]):
        if other != source_id:
            hits[other].append((own_phrases[place][1], position))
    for other in hits:
        read_other = partial(copies.spoken_words, workspace, other)
        for ours, theirs in phrases.shared_passages(words, hits[other], read_other):
            if stretch := _stretch_of_words(source_id, ours, other, theirs):
                yield stretch


def _stretch_of_words(
    source_id: str, ours: phrases.Transcript, other: str, theirs: phrases.Transcript
) -> SharedStretch | None:
    """None if the words take no time in one of the two."""
    start, end, their_seconds = ours[0].start, ours[-1].end, theirs[-1].end - theirs[0].start
    if end <= start or their_seconds <= 0:
        return None
    return SharedStretch(
        source_id, start, end, other, theirs[0].start, their_seconds / (end - start), "words"
    )


def _borne_out(workspace: Workspace, matches: list[SharedStretch]) -> list[SharedStretch]:
    """Those of the fingerprints' matches that are more than shared music, each with what shows that."""
    if not matches:
        return []
    shares = shares_of(matches, durations_of(workspace, matches))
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
        same = _show_the_same(workspace, match)
        if same is not None:
            return "pictures" if same else None
    # Until there is a transcript on both sides, taking music for speech is the mistake that leaks nothing.
    return "sound" if may_be_speech and len(word_counts) < 2 else None


def _show_the_same(workspace: Workspace, match: SharedStretch) -> bool | None:
    """None if one of the two has no picture, or has lost its file."""
    from toxcurate.curate.media.pictures import show_the_same  # Loading PyAV takes a fifth of a second.

    stretches = []
    for source_id, start, end in match.sides:
        source = get_source(workspace, source_id)
        if not (source and source.media):
            return None
        stretches.append((workspace.path(source.media), start, end))
    return show_the_same(*stretches)


def describe_repeats(workspace: Workspace, repeats: list[SharedStretch]) -> tuple[str | None, str | None]:
    """An outcome's reason and detail. The reason is `copy` if most of one source is in the other."""
    if not repeats:
        return None, None
    shares = shares_of(repeats, durations_of(workspace, repeats))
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


def durations_of(workspace: Workspace, stretches: Iterable[SharedStretch]) -> dict[str, float]:
    return copies.durations(workspace, {source for stretch in stretches for source in stretch.pair})


def shares_of(
    stretches: Iterable[SharedStretch], durations: Mapping[str, float]
) -> dict[tuple[str, str], list[float]]:
    """By pair: how much of each source they share. One without a duration is a clip, and is shared whole."""
    shares: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for stretch in stretches:
        for place, (source, start, end) in enumerate(sorted(stretch.sides)):
            shares[stretch.pair][place] += (end - start) / durations[source] if source in durations else 1
    return shares
