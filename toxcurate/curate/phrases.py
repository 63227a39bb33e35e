"""Finding the passages that two transcripts share, although each misheard some words.

Transcripts know nothing of speed, pitch or music, so they find the copies that fingerprints miss. Phrases of
three words propose places to compare, and an alignment of the words' consonants tests them. Workspaces store
the phrases' hashes, so a change to how they are made needs a migration.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from rapidfuzz.distance import Indel, Levenshtein

from toxcurate.text.sounds_alike import consonants
from toxcurate.workspace.queries.copies import SpokenWord

Transcript = Sequence[SpokenWord]

_PHRASE_WORDS = 3
_ONE_PHRASE_IN = 2  # The hash chooses the sample, so that two transcripts choose the same phrases.
_MOST_HITS_PER_PHRASE = 8  # A chant would otherwise cost the square of its length.

_DRIFT_WORDS = 4  # how many words one transcript may gain on the other between two hits
_REACH_WORDS = 40  # how far beyond its hits a passage may go on
# A score counts the consonants that agree, less those that do not.
_SHORTEST_AGREEMENT = 3  # Shorter ones come by chance, so they neither count nor cost.
_LEAST_SCORE = 18  # Unrelated speech reaches about 8.
_FEWEST_WORDS = 18  # which is more than most stock phrases have
_LARGEST_DROP = 25  # A score that falls this far below its peak ends a passage.
_FEWEST_DISTINCT_WORDS = 10  # A recogniser may repeat a few words over any music.
_LEAST_SIMILARITY = 0.5  # of the words in two stretches whose fingerprints agree


def mostly_agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether the words of two stretches that sound alike are mostly the same."""
    our_keys, their_keys = [consonants(word) for word in ours], [consonants(word) for word in theirs]
    return Indel.normalized_similarity(our_keys, their_keys) >= _LEAST_SIMILARITY


def sampled_phrases(words: Transcript) -> list[tuple[int, int]]:
    """The hash and the position of each phrase that is stored and looked up."""
    return [(digest, at) for at, digest in enumerate(phrase_hashes(words)) if digest % _ONE_PHRASE_IN == 0]


def phrase_hashes(words: Transcript) -> list[int]:
    """The hash of the phrase that starts at each position."""
    keys = [consonants(word.text) for word in words]
    starts = range(len(keys) - _PHRASE_WORDS + 1)
    return [zlib.crc32(" ".join(keys[start : start + _PHRASE_WORDS]).encode()) for start in starts]


def shared_sentences(
    ours: Transcript, our_hashes: Sequence[int], theirs: Transcript
) -> Iterator[tuple[Transcript, Transcript]]:
    """Our words and theirs, wherever six or more agree. That may be chance, unless more ties the two."""
    positions = defaultdict(list)
    for position, digest in enumerate(phrase_hashes(theirs)):
        positions[digest].append(position)
    hits = [
        (other - own, own)
        for own, digest in enumerate(our_hashes)
        for other in positions.get(digest, [])[:_MOST_HITS_PER_PHRASE]
    ]
    for aligned in _runs(hits, 1):
        for run in _runs([(own, offset) for offset, own in aligned], 2 * _PHRASE_WORDS):
            (first, first_offset), (last, last_offset) = run[0], run[-1]
            if last - first >= _PHRASE_WORDS and last + last_offset > first + first_offset:
                stop = last + _PHRASE_WORDS
                yield ours[first:stop], theirs[first + first_offset : stop + last_offset]


def shared_passages(
    words: Transcript, hits: Iterable[tuple[int, int]], read_other: Callable[[range], Transcript]
) -> Iterator[tuple[Transcript, Transcript]]:
    """Our words and the other transcript's, for each passage that is too long to be said twice by chance.

    A hit is a phrase's position in our transcript and in the other. `read_other` gives words by position.
    """
    for our_range, their_range in _places_to_compare(hits):
        ours, theirs = words[our_range.start : our_range.stop], read_other(their_range)
        # Where one transcript ends, so must the other, or the alignment would scatter the last letters.
        missing = max(len(our_range) - len(ours), len(their_range) - len(theirs)) - _DRIFT_WORDS
        ours, theirs = ours[: len(our_range) - missing], theirs[: len(their_range) - missing]
        for score, in_ours, in_theirs in _scored_passages(ours, theirs):
            distinct = {consonants(word.text) for word in ours[in_ours]}
            is_long = len(ours[in_ours]) >= _FEWEST_WORDS and len(distinct) >= _FEWEST_DISTINCT_WORDS
            if is_long and score >= _LEAST_SCORE:
                yield ours[in_ours], theirs[in_theirs]


def _places_to_compare(hits: Iterable[tuple[int, int]]) -> Iterator[tuple[range, range]]:
    """The positions in each transcript around two or more hits that line up, and do not overlap."""
    for aligned in _runs([(theirs - ours, ours) for ours, theirs in hits], _DRIFT_WORDS):
        for run in _runs([(ours, offset) for offset, ours in aligned], 2 * _REACH_WORDS):
            (first, first_offset), (last, last_offset) = run[0], run[-1]
            if last - first >= _PHRASE_WORDS:
                start = first - min(_REACH_WORDS, first + _DRIFT_WORDS, first + first_offset + _DRIFT_WORDS)
                stop = last + _REACH_WORDS
                yield range(max(start, 0), stop), range(max(start + first_offset, 0), stop + last_offset)


def _runs(pairs: list[tuple[int, int]], widest_gap: int) -> list[list[tuple[int, int]]]:
    """Sorts the pairs, and cuts the list wherever their first numbers lie further apart than the gap."""
    runs: list[list[tuple[int, int]]] = []
    for pair in sorted(pairs):
        if not runs or pair[0] - runs[-1][-1][0] > widest_gap:
            runs.append([])
        runs[-1].append(pair)
    return runs


def _scored_passages(ours: Transcript, theirs: Transcript) -> Iterator[tuple[int, slice, slice]]:
    """Each part of their alignment over which the score rises to a peak, as that score and its words."""
    (our_text, our_words), (their_text, their_words) = _spelt(ours), _spelt(theirs)
    blocks = Levenshtein.opcodes(our_text, their_text, score_hint=_LEAST_SCORE).as_matching_blocks()
    blocks = [block for block in blocks if block.size >= _SHORTEST_AGREEMENT]
    first = 0
    while first < len(blocks):
        score = peak = blocks[first].size
        last = first
        for index in range(first + 1, len(blocks)):
            before, block = blocks[index - 1], blocks[index]
            between = our_text[before.a + before.size : block.a], their_text[before.b + before.size : block.b]
            score -= Levenshtein.distance(*between)
            if score <= 0 or score < peak - _LARGEST_DROP:
                break
            score += block.size
            if score > peak:
                peak, last = score, index
        start, end = blocks[first], blocks[last]
        in_ours = slice(our_words[start.a], our_words[end.a + end.size - 1] + 1)
        in_theirs = slice(their_words[start.b], their_words[end.b + end.size - 1] + 1)
        yield peak, in_ours, in_theirs
        first = last + 1


def _spelt(words: Transcript) -> tuple[str, list[int]]:
    """The consonants without spaces, which recognisers put in different places, and the word of each."""
    keys = [consonants(word.text) for word in words]
    return "".join(keys), [position for position, key in enumerate(keys) for _ in key]
