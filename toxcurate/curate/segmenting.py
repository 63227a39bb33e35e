"""Grouping words into sentence-like utterances whose edges fall in the pauses."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile, zip_longest

from toxcurate.schemas.recipe import CutSettings
from toxcurate.schemas.records import Span, Word
from toxcurate.text.clauses import is_unfinished

_CLOSERS = "\"'”’»)]」"
SENTENCE_ENDS = tuple(".!?।॥|۔؟。！？")
_CLAUSE_ENDS = (*",;:…—–-،，、", "..")
_OPENERS = "\"'“‘«(["
_ABBREVIATION = re.compile(
    r"(?i:mrs?|ms|dr|prof|st|sr|jr|vs|rs|smt|shri|lt|col|capt|sgt|mt|pvt|approx|viz|डॉ|प्रो|रु)\."
    r"|(?:Gen|Rev|Gov|Sen|Hon|Maj)\.|[A-HJ-Z]\.|(\w\.){2,}"
)
# These may also end a sentence, so the next word decides.
_BEFORE_NUMBER = re.compile(r"(?i:nos?|vol|pp?|fig|art|sec|ch|ep|jan|feb|aug|sept?|oct|nov|dec)\.")
_BEFORE_LOWER_CASE = re.compile(r"(?i:etc|inc|ltd|co|corp|dept|govt|al|ft|lbs?|hrs?|mins?|ph\.d)\.")

# Seconds.
_SENTENCE_PAUSE = 0.2  # a full stop with a shorter pause leaves little room to cut, and is often a comma
_QUICK_SENTENCE = 1.0  # but in quick dialogue it is a cut, where both sides are at least this long
_RUN_ON = 8.0  # a longer stretch also ends at any full stop, and where nothing is punctuated, at a breath
_BREATH = 0.35
_LEAD_IN, _LEAD_OUT = 0.15, 0.2
_REACH = 0.4  # how far an edge follows detected speech beyond the outermost word
_ROUNDING = 0.002

# Multiples of `pause_seconds`.
_CLAUSE_PAUSE = 0.8  # enough after a comma
_DRAMATIC_PAUSE = 4.0  # needed where the thought is plainly unfinished
_EXCLAMATION_PAUSE = 1.5  # on both sides of a whole sentence of a word or two, which then stands alone

_SCRAP_WORDS = 2
_CLAUSE_WORDS = 20  # how far back an unanswered "if" is looked for
_UNSURE_SHARE = 0.25  # of an utterance's words; fewer are usual, and no reason to doubt the whole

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
    """Every word, in utterances that overlap only where turns do. `speech` is empty for subtitles."""
    turns = [list(turn) for _, turn in groupby(in_turns(words), lambda word: word.turn)]
    starts, ends = sorted(turn[0].start for turn in turns), sorted(turn[-1].end for turn in turns)
    found: dict[tuple[float, float], Utterance] = {}
    for turn in turns:
        # A turn has half of the pause to the nearest one on either side.
        start, end = turn[0].start, turn[-1].end
        earlier, later = bisect_right(ends, start) - (start == end), bisect_left(starts, end) + (start == end)
        low = (ends[earlier - 1] + start) / 2 if earlier else 0.0
        high = min((end + starts[later]) / 2, duration) if later < len(starts) else duration
        layout = _Layout(turn, speech, Span(low, high), settings)
        groups = [part for sentence in layout.sentences() for part in layout.split(sentence)]
        for utterance in map(layout.utterance, layout.merge_short(layout.merge_scraps(groups))):
            while (utterance.start, utterance.end) in found:  # an item's id comes from its times
                utterance = replace(utterance, end=round(utterance.end + 0.001, 3))
            found[utterance.start, utterance.end] = utterance
    return sorted(found.values(), key=lambda utterance: utterance.start)


def in_turns(words: Sequence[Word]) -> list[Word]:
    """Words that were said at once, with each speaker's together."""
    return sorted(words, key=lambda word: word.turn)


def speaker_of(words: Sequence[Word]) -> str | None:
    """Who said them, if that is known and is one person."""
    speakers = {word.speaker for word in words}
    return speakers.pop() if len(speakers) == 1 else None


def flags_of(words: Sequence[Word]) -> tuple[str, ...]:
    """The flags that an item takes from its words."""
    flags = Counter(flag for word in words for flag in word.flags)
    if flags["low_confidence"] < _UNSURE_SHARE * len(words):
        del flags["low_confidence"]
    return tuple(flags)


class _Layout:
    def __init__(
        self, words: Sequence[Word], speech: Sequence[Span], room: Span, settings: CutSettings
    ) -> None:
        self._words, self._speech = words, speech
        self._shortest, self._longest = settings.min_seconds, settings.max_seconds
        self._long_pause = settings.pause_seconds
        # These are indexed by the word that they come before. No utterance reaches past a border.
        self._pauses = [math.inf, *(b.start - a.end for a, b in pairwise(words)), math.inf]
        self._borders = [
            room.start,
            *(min((a.end + b.start) / 2, room.end) for a, b in pairwise(words)),
            room.end,
        ]
        texts = [word.text for word in words]
        self._stops = [
            False,
            *(_ends_sentence(*pair) for pair in zip_longest(texts, texts[1:], fillvalue="")),
        ]

    def sentences(self) -> Iterator[_Group]:
        first = 0
        for cut, word in enumerate(self._words, 1):
            needed = self._long_pause
            if self._stops[cut]:
                needed = min(_SENTENCE_PAUSE, needed) if self._speech else -math.inf
            elif self._pauses[cut] >= needed * _CLAUSE_PAUSE - _ROUNDING and self._is_mid_thought(cut):
                needed *= _DRAMATIC_PAUSE
            elif _ends_clause(word.text):
                needed *= _CLAUSE_PAUSE
            if self._pauses[cut] >= needed - _ROUNDING:
                yield first, cut
                first = cut

    def split(self, sentence: _Group) -> Iterator[_Group]:
        first, end = sentence
        while first < end:
            # Looking no further than the longest utterance keeps hours without a pause linear.
            stop = first + 1
            while stop < end and self._spoken((first, stop + 1)) <= self._longest:
                stop += 1
            if stop < end:
                stop = max(range(first + 1, stop + 1), key=lambda cut: self._merit((first, end), cut))
            yield from self._split_run_on((first, stop))
            first = stop

    def merge_scraps(self, groups: Sequence[_Group]) -> list[_Group]:
        """A word or two join the neighbour that they belong with, unless long pauses set them apart.

        Subtitles are left as they are, since a person has already divided them.
        """
        if not self._speech:
            return list(groups)
        merged: list[_Group] = []
        waiting = list(reversed(groups))
        while waiting:
            group = waiting.pop()
            before = self._scrap_pause(group, merged[-1]) if merged else math.inf
            after = self._scrap_pause(group, waiting[-1]) if waiting else math.inf
            if min(before, after) == math.inf:
                merged.append(group)
            elif before <= after:
                waiting.append((merged.pop()[0], group[1]))
            else:
                waiting.append((group[0], waiting.pop()[1]))
        return merged

    def merge_short(self, groups: Sequence[_Group]) -> list[_Group]:
        """An utterance that the pauses around it cannot make long enough joins its nearer neighbour."""
        merged: list[_Group] = []
        for group in groups:
            if merged and self._should_join(merged[-1], group):
                merged[-1] = (merged[-1][0], group[1])
            else:
                merged.append(group)
        return merged

    def utterance(self, group: _Group) -> Utterance:
        words = tuple(self._words[group[0] : group[1]])
        low, high = self._borders[group[0]], self._borders[group[1]]
        first, last = max(words[0].start, low), min(words[-1].end, high)
        start = max(self._voice_start(first) - _LEAD_IN, low)
        end = min(self._voice_end(last) + _LEAD_OUT, high)
        if end - start > self._longest:
            share = max(self._longest - (last - first), 0) / max((first - start) + (end - last), 1e-9)
            start, end = first - (first - start) * share, last + (end - last) * share
        elif end - start < self._shortest:
            start = max(min((start + end - self._shortest) / 2, high - self._shortest), low)
            end = min(start + self._shortest, high)
        flags = list(flags_of(words))
        if end - start < self._shortest - _ROUNDING:
            flags.append("too_short")
        if end - start > self._longest + _ROUNDING:
            flags.append("too_long")
        return Utterance(round(start, 3), round(end, 3), words, tuple(flags))

    def _split_run_on(self, group: _Group) -> list[_Group]:
        first, end = group
        cuts = [cut for cut in range(first + 1, end) if self._stops[cut]]
        if self._spoken(group) <= _RUN_ON:
            cuts = [cut for cut in cuts if self._shorter_side(group, cut) >= _QUICK_SENTENCE]
        # Whisper leaves much Hindi unpunctuated, or puts one danda at the end of several sentences.
        elif not self._words[end - 1].text.rstrip(_CLOSERS).endswith((".", "!", "?", ",")):
            breaths = (cut for cut in range(first + 1, end) if self._pauses[cut] >= _BREATH)
            cuts += [cut for cut in breaths if not self._is_mid_thought(cut)]
        if not cuts:
            return [group]
        best = max(cuts, key=lambda cut: self._merit(group, cut))
        return self._split_run_on((first, best)) + self._split_run_on((best, end))

    def _merit(self, group: _Group, cut: int) -> float:
        """How good a cut before this word is, in seconds of pause. Punctuation and even parts add to it."""
        text = self._words[cut - 1].text
        mark = 0.5 if self._stops[cut] else 0.2 if _ends_clause(text) else 0
        mark += 0.1 * text.endswith("?")  # the next speaker's turn, more often than not
        shorter = self._shorter_side(group, cut)
        pause = self._pauses[cut] / _DRAMATIC_PAUSE - 0.2 if self._is_mid_thought(cut) else self._pauses[cut]
        return pause + mark + 0.3 * min(2 * shorter / self._longest, 1) - (shorter < self._shortest)

    def _is_mid_thought(self, cut: int) -> bool:
        if cut == len(self._words) or self._stops[cut]:
            return False
        nearest_first = range(cut, max(cut - _CLAUSE_WORDS, 0), -1)
        sentence = [
            self._words[end - 1].text for end in takewhile(lambda end: not self._stops[end], nearest_first)
        ]
        return is_unfinished(sentence[::-1], self._words[cut].text)

    def _scrap_pause(self, group: _Group, neighbour: _Group) -> float:
        """How far a scrap is from a neighbour. Infinite if it is no scrap, or may not join that one."""
        cut, whole = max(group[0], neighbour[0]), (min(group[0], neighbour[0]), max(group[1], neighbour[1]))
        parted = self._stops[cut]
        is_sentence = parted and self._stops[group[1]]
        reach = self._long_pause * (_EXCLAMATION_PAUSE if is_sentence else _DRAMATIC_PAUSE)
        if (
            group[1] - group[0] > _SCRAP_WORDS
            or self._pauses[cut] >= reach
            or self._spoken(whole) > self._longest
        ):
            return math.inf
        return self._pauses[cut] + 2 * self._long_pause * parted

    def _shorter_side(self, group: _Group, cut: int) -> float:
        return min(self._spoken((group[0], cut)), self._spoken((cut, group[1])))

    def _should_join(self, before: _Group, after: _Group) -> bool:
        pause = self._pauses[after[0]]
        if pause >= self._long_pause or self._spoken((before[0], after[1])) > self._longest:
            return False
        return self._is_short(before) or (self._is_short(after) and pause <= self._pauses[after[1]])

    def _is_short(self, group: _Group) -> bool:
        room = self._borders[group[1]] - self._borders[group[0]]
        return min(room, self._spoken(group) + 2 * _REACH) < self._shortest

    def _spoken(self, group: _Group) -> float:
        return self._words[group[1] - 1].end - self._words[group[0]].start

    def _voice_start(self, time: float) -> float:
        index = bisect_right(self._speech, time, key=lambda span: span.end)
        return min(max(self._speech[index].start, time - _REACH), time) if index < len(self._speech) else time

    def _voice_end(self, time: float) -> float:
        index = bisect_left(self._speech, time, key=lambda span: span.start)
        return max(min(self._speech[index - 1].end, time + _REACH), time) if index else time


def _ends_sentence(text: str, following: str) -> bool:
    bare, initial = text.rstrip(_CLOSERS).lstrip(_OPENERS), following[:1]
    if not bare.endswith(SENTENCE_ENDS) or _ends_clause(bare):
        return False
    return not (
        _ABBREVIATION.fullmatch(bare)
        or (initial.isdigit() and _BEFORE_NUMBER.fullmatch(bare))
        or (initial.isalnum() and not initial.isupper() and _BEFORE_LOWER_CASE.fullmatch(bare))
    )


def _ends_clause(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_CLAUSE_ENDS)
