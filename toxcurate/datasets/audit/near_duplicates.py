"""Find texts that are nearly the same, in time proportional to their number.

Two texts are near when their Indel similarity (twice the longest common subsequence, over the sum
of the lengths) reaches a threshold. MinHash over character trigrams (Broder 1997) proposes pairs,
and every pair that is reported has been measured, so the search can miss but never invents.
Texts that share a run of ten words are near too, however the rest of them differs.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Amounts = NDArray[np.float64]

_BANDS, _BAND_ROWS = 32, 3  # texts that share half of their trigrams meet in a band 98.6% of the time
_HASHES = _BANDS * _BAND_ROWS
# A template puts thousands of texts in one bucket. Each is compared with this many neighbours,
# and a band measures only its likeliest pairs, which is what keeps the search linear.
_NEIGHBOURS = 16
_PAIRS_PER_TEXT, _PAIRS_AT_LEAST = 0.5, 50_000
_SKETCH_BITS_APART = 136  # of 384: unrelated texts differ in about 180, near ones in under 110
_FAR = 999
_MOST_THREADS = 4  # each holds about 200 bytes a text
_CHUNK = 2048  # texts hashed at a time, so that their trigrams stay in the cache
_MULTIPLIERS = np.array(
    [zlib.crc32(b"minhash %d" % index) * 0x9E3779B1 % 2**32 | 1 for index in range(_HASHES)],
    dtype=np.uint32,
)
_NUMBER = re.compile(r"[0-9]+")
_PRIVATE_USE = 0xE000
RUN_WORDS, _RUN_MULTIPLIER = 10, 0x2545F4914F6CDD1D


class NearIndex:
    """Distinct normalised texts, ready to be searched for near pairs."""

    def __init__(self, texts: Sequence[str], similarity: float) -> None:
        self._similarity = similarity
        weighted = [_NUMBER.sub(_as_word, text) for text in texts]
        self._texts = np.array(weighted, dtype=object)
        self._lengths = np.fromiter(map(len, weighted), np.int32, len(weighted))
        self._minima = np.empty((_HASHES, len(weighted)), dtype=np.uint16)
        for start in range(0, len(weighted), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            self._minima[:, chunk] = _minhash(weighted[chunk], self._lengths[chunk])
        nibbles = (self._minima >> 8).astype(np.uint8) & 15
        packed = np.ascontiguousarray((nibbles[::2] << 4 | nibbles[1::2]).T)
        self._sketches = np.ascontiguousarray(packed.view(np.uint64).T)
        self._searched: Indices = np.empty(0, np.int64)
        self._proposals: list[tuple[Indices, Indices]] = []  # by band, among the texts last searched

    def pairs(
        self, among: Indices, wanted: Callable[[Indices, Indices], Mask]
    ) -> Iterator[tuple[Indices, Indices]]:
        """Yield batches of near pairs `among` the given texts, as two arrays of their indices.

        `wanted` says which proposed pairs are still worth measuring, so that a caller can skip
        what earlier batches settled. The proposals depend on `among` alone.
        """
        if not np.array_equal(among, self._searched):  # Splitting and its audit search the same texts.
            with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
                self._proposals = list(pool.map(partial(self._propose, among), range(_BANDS)))
            self._searched = among
        for left, right in self._proposals:
            keep = wanted(left, right)
            left, right = left[keep], right[keep]
            if not len(left):
                continue
            scores = cpdist(
                self._texts[left].tolist(),
                self._texts[right].tolist(),
                scorer=Indel.normalized_similarity,
                dtype=np.float64,
            )
            near = scores >= self._similarity - 1e-9
            if near.any():
                yield left[near], right[near]

    def _propose(self, among: Indices, band: int) -> tuple[Indices, Indices]:
        # The hash after the band's own orders each bucket, so that neighbours are alike.
        keys = np.zeros(len(among), dtype=np.uint64)
        for row in range(band * _BAND_ROWS, (band + 1) * _BAND_ROWS + 1):
            keys = keys << np.uint64(16) | self._minima[row % _HASHES].take(among)
        order = np.argsort(keys, kind="stable")
        buckets = keys[order] >> np.uint64(16)
        in_company = np.zeros(len(among), dtype=bool)
        in_company[1:] = buckets[1:] == buckets[:-1]
        in_company[:-1] |= in_company[1:]
        texts, buckets = among[order[in_company]], buckets[in_company]

        sketches, lengths = self._sketches.take(texts, axis=1), self._lengths[texts]
        shortest_match = (lengths * (self._similarity / (2 - self._similarity))).astype(np.int32)
        apart = np.full((_NEIGHBOURS, len(texts)), _FAR, dtype=np.uint16)
        for step in range(1, min(_NEIGHBOURS + 1, len(texts))):
            possible = buckets[step:] == buckets[:-step]
            possible &= lengths[step:] >= shortest_match[:-step]
            possible &= lengths[:-step] >= shortest_match[step:]
            bits = np.bitwise_count(sketches[:, step:] ^ sketches[:, :-step]).sum(axis=0, dtype=np.uint16)
            np.copyto(apart[step - 1, :-step], bits, where=possible)

        cells = np.flatnonzero(apart <= _SKETCH_BITS_APART)
        budget = max(int(_PAIRS_PER_TEXT * len(among)), _PAIRS_AT_LEAST)
        if len(cells) > budget:
            cells = cells[np.argsort(apart.ravel()[cells], kind="stable")[:budget]]
        steps, positions = np.divmod(cells, max(len(texts), 1))
        return texts[positions], texts[positions + steps + 1]


def shared_runs(texts: Sequence[str]) -> tuple[Indices, Indices]:
    """Two arrays, of a normalised text's index and of a number for a run of its words that occurs again."""
    counts = np.fromiter((text.count(" ") + 1 for text in texts), np.int64, len(texts))
    long = np.flatnonzero(counts >= RUN_WORDS)
    if not len(long):
        return long, long
    words = chain.from_iterable(texts[index].split(" ") for index in long.tolist())
    hashes, owners = np.fromiter(map(hash, words), np.int64), np.repeat(long, counts[long])
    runs = np.zeros(len(hashes) - RUN_WORDS + 1, np.int64)
    for place in range(RUN_WORDS):
        runs = runs * _RUN_MULTIPLIER + hashes[place:][: len(runs)]
    in_one_text = owners[: len(runs)] == owners[RUN_WORDS - 1 :]
    numbers = pd.factorize(runs[in_one_text])[0]
    repeated = np.bincount(numbers)[numbers] > 1
    return owners[: len(runs)][in_one_text][repeated], pd.factorize(numbers[repeated])[0]


def _as_word(number: re.Match[str]) -> str:
    """Five letters of its own for each number, so that another number costs a whole word."""
    digest = zlib.crc32(number.group().encode())
    return "".join([chr(_PRIVATE_USE + (digest >> shift & 0xFFF)) for shift in (0, 5, 10, 15, 20)])


def _minhash(texts: Sequence[str], lengths: NDArray[np.int32]) -> NDArray[np.uint16]:
    """Hashes x texts: 16 bits that identify each text's least trigram under each hash."""
    padded = "".join([f" {text} " for text in texts])
    points = np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    trigrams = points[:-2] * np.uint32(0x9E3779B1) + points[1:-1] * np.uint32(0x85EBCA77)
    trigrams += points[2:] * np.uint32(0xC2B2AE3D)
    for multiplier in (0x7FEB352D, 0x846CA68B):
        trigrams = (trigrams ^ trigrams >> np.uint32(15)) * np.uint32(multiplier)
    trigrams ^= trigrams >> np.uint32(16)
    seams = np.cumsum(lengths[:-1] + 2)
    trigrams = np.delete(trigrams, np.concatenate([seams - 2, seams - 1]))
    starts = np.cumsum(lengths) - lengths
    minima = [np.minimum.reduceat(trigrams * multiplier, starts) for multiplier in _MULTIPLIERS]
    return np.array(minima).astype(np.uint16)
