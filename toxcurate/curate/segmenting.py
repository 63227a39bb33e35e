"""Grouping words into sentence-like utterances whose edges fall in the pauses."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from toxcurate.schemas.recipe import CutSettings
from toxcurate.schemas.records import Span, Word

_CLOSERS = "\"'”’»)]」"
_SENTENCE_ENDS = tuple(".!?।॥|۔؟。！？")
_CLAUSE_ENDS = tuple(",;:…—–-،，、")
_ABBREVIATION = re.compile(r"(?i:mrs?|ms|dr|prof|st|sr|jr|vs|rs|smt|डॉ)\.|([A-HJ-Z]\.)|(\w\.){2,}")

# Seconds.
_SENTENCE_PAUSE = 0.1  # a full stop with no pause at all leaves nowhere to cut
_RUN_ON, _RUN_ON_PAUSE = (
    8.0,
    0.35,
)  # Whisper leaves much Hindi unpunctuated: long stretches end at shorter pauses
_LEAD_IN, _LEAD_OUT = 0.15, 0.2
_REACH = 0.4  # how far an edge follows detected speech beyond the outermost word

_Group = tuple[int, int]  # the first word, and the one after the last


@dataclass(frozen=True)
class Utterance:
    start: float
    end: float
    words: tuple[Word, ...]
    flags: tuple[str, ...] = ()  # its words' flags, and `too_short` or `too_long`


def find_utterances(
    words: Sequence[Word], speech: Sequence[Span], duration: float, settings: CutSettings
) -> list[Utterance]:
    """Every word, in order, in utterances that do not overlap. `speech` is empty for words from subtitles."""
    layout = _Layout(words, speech, duration, settings)
    groups = [part for sentence in layout.sentences() for part in layout.split(sentence)]
    return [layout.utterance(group) for group in layout.merge_short(groups)]


class _Layout:
    def __init__(
        self, words: Sequence[Word], speech: Sequence[Span], duration: float, settings: CutSettings
    ) -> None:
        self._words, self._speech, self._settings = words, speech, settings
        # Both are indexed by the word that they come before. No utterance reaches past a border.
        self._pauses = [math.inf, *(after.start - before.end for before, after in pairwise(words)), math.inf]
        middles = ((before.end + after.start) / 2 for before, after in pairwise(words))
        self._borders = [0.0, *middles, duration]

    def sentences(self) -> Iterator[_Group]:
        first = 0
        for index in range(1, len(self._words) + 1):
            pause = self._pauses[index]
            audible = pause >= _SENTENCE_PAUSE or not self._speech
            if pause >= self._settings.pause_seconds or (
                audible and _ends_sentence(self._words[index - 1].text)
            ):
                yield first, index
                first = index

    def split(self, sentence: _Group) -> Iterator[_Group]:
        first, end = sentence
        while first < end:
            # Looking no further than the longest utterance keeps hours without a pause linear.
            stop = first + 1
            while stop < end and self._spoken((first, stop + 1)) <= self._settings.max_seconds:
                stop += 1
            if stop < end:
                stop = max(range(first + 1, stop + 1), key=lambda cut: self._merit((first, end), cut))
            yield from self._split_run_on((first, stop))
            first = stop

    def merge_short(self, groups: Sequence[_Group]) -> list[_Group]:
        """An utterance that the pauses around it cannot make long enough joins the nearer of its neighbours."""
        merged: list[_Group] = []
        for group in groups:
            if merged and self._should_join(merged[-1], group):
                merged[-1] = (merged[-1][0], group[1])
            else:
                merged.append(group)
        return merged

    def utterance(self, group: _Group) -> Utterance:
        words, shortest, longest = (
            self._words[group[0] : group[1]],
            self._settings.min_seconds,
            self._settings.max_seconds,
        )
        low, high = self._borders[group[0]], self._borders[group[1]]
        first, last = max(words[0].start, low), min(words[-1].end, high)
        start, end = (
            max(self._voice_start(first) - _LEAD_IN, low),
            min(self._voice_end(last) + _LEAD_OUT, high),
        )
        if end - start > longest:
            share = max(longest - (last - first), 0) / max((first - start) + (end - last), 1e-9)
            start, end = first - (first - start) * share, last + (end - last) * share
        elif end - start < shortest:
            start = max(min((start + end - shortest) / 2, high - shortest), low)
            end = min(start + shortest, high)
        start, end = round(start, 3), round(end, 3)
        flags = dict.fromkeys(flag for word in words for flag in word.flags)
        limits = ("too_short",) * (end - start < shortest - 0.002) + ("too_long",) * (
            end - start > longest + 0.002
        )
        return Utterance(start, end, tuple(words), (*flags, *limits))

    def _split_run_on(self, group: _Group) -> list[_Group]:
        first, end = group
        cuts = [
            cut
            for cut in range(first + 1, end)
            if self._pauses[cut] >= _RUN_ON_PAUSE and not _ends_clause(self._words[cut - 1].text)
        ]
        if (
            self._spoken(group) <= _RUN_ON
            or not cuts
            or _ends_sentence(self._words[end - 1].text, stop_only=True)
        ):
            return [group]
        cut = max(cuts, key=lambda cut: self._merit(group, cut))
        return self._split_run_on((first, cut)) + self._split_run_on((cut, end))

    def _merit(self, group: _Group, cut: int) -> float:
        """Of cutting before this word, in seconds of pause. Punctuation counts, and so does leaving no scrap."""
        text = self._words[cut - 1].text
        mark = 0.5 if _ends_sentence(text) else 0.2 if _ends_clause(text) else 0
        shorter = min(self._spoken((group[0], cut)), self._spoken((cut, group[1])))
        balance = min(2 * shorter / self._settings.max_seconds, 1)
        return self._pauses[cut] + mark + 0.3 * balance - (shorter < self._settings.min_seconds)

    def _should_join(self, before: _Group, after: _Group) -> bool:
        pause = self._pauses[after[0]]
        if (
            pause >= self._settings.pause_seconds
            or self._spoken((before[0], after[1])) > self._settings.max_seconds
        ):
            return False
        return self._is_short(before) or (self._is_short(after) and pause <= self._pauses[after[1]])

    def _is_short(self, group: _Group) -> bool:
        room = self._borders[group[1]] - self._borders[group[0]]
        return min(room, self._spoken(group) + 2 * _REACH) < self._settings.min_seconds

    def _spoken(self, group: _Group) -> float:
        return self._words[group[1] - 1].end - self._words[group[0]].start

    def _voice_start(self, time: float) -> float:
        index = bisect_right(self._speech, time, key=lambda span: span.end)
        return min(max(self._speech[index].start, time - _REACH), time) if index < len(self._speech) else time

    def _voice_end(self, time: float) -> float:
        index = bisect_left(self._speech, time, key=lambda span: span.start)
        return max(min(self._speech[index - 1].end, time + _REACH), time) if index else time


def _ends_sentence(text: str, *, stop_only: bool = False) -> bool:
    """With `stop_only`, just the marks of scripts that Whisper punctuates reliably."""
    bare = text.rstrip(_CLOSERS)
    marks = tuple(".!?") if stop_only else _SENTENCE_ENDS
    return bare.endswith(marks) and not bare.endswith("..") and not _ABBREVIATION.fullmatch(bare)


def _ends_clause(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith((*_CLAUSE_ENDS, ".."))
