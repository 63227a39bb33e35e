"""Finding the lexicon's words where Whisper wrote something that only sounds like them.

Whisper has seldom read these words, so it spells around them. Biasing it towards them makes it invent them.
Instead, an unsure word that sounds like a listed one is put to the decoder both ways, over the same sound.
The listed word is written only where what Whisper wrote is no word, and no ordinary word fits as well.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import TypeVar

import regex
from rapidfuzz import fuzz, process

from toxcurate.curate.speech.decoding import Decoding
from toxcurate.curate.speech.review import Review
from toxcurate.curate.speech.vocabulary import Vocabulary
from toxcurate.schemas.records import Word
from toxcurate.text.lexicon import Entry, Lexicon
from toxcurate.text.normalize import normalize
from toxcurate.text.sounds_alike import common_sound_keys, sound_key
from toxcurate.text.wordlists import english_words, hindi_words, is_hindi_verb

Key = TypeVar("Key")

_LONGEST_RUN = 3  # words that one listed word may have been split into
_UNSURE = 0.5  # the probability of a run, above which it stands
_LEAST_ALIKE, _LEAST_ALIKE_IF_SPLIT, _RIVAL_ALIKE = 68, 78, 80  # percent
_RIVALS = 3  # ordinary words, for each run
_MOST_RUNS = 6  # in a window
_FOLLOWING_TOKENS = 3  # scored too, so that a candidate must account for all of the sound
# A candidate's distance adds up three things: the log probability that it loses for each feature of its
# sound key, how unlike it sounds, and how common the words that it would replace are.
_UNLIKE_WEIGHT, _ZIPF_WEIGHT = 2.0, 0.2
_WRITTEN, _SUSPECTED = 0.95, 1.35
_RIVAL_LEAD = 0.2  # an ordinary word that is so much nearer in sound explains a run
_USUAL_LOSS = 0.25  # even a word that was said seldom loses less, so a run further off is not worth scoring
_DISTINCTIVE_KEY = 15  # features; a longer key is unlikely to be that of an ordinary word
_EDGES = regex.compile(r"^(\W*).*?(\W*)$")


@dataclass(frozen=True)
class _Replacement:
    distance: float  # at first without the decoder's part
    window: int
    first: int  # the words that it would replace
    end: int
    spelling: str
    entry: Entry | None  # None for an ordinary word, which is only scored as a rival
    may_be_written: bool = False


class SwearingCheck:
    def __init__(self, lexicon: Lexicon, decoding: Decoding, vocabulary: Vocabulary) -> None:
        self._lexicon, self._decoding, self._vocabulary = lexicon, decoding, vocabulary

    def apply(self, reviews: Sequence[Review]) -> list[list[Word]]:
        """Each window's words, with listed words spelt out where that is safe, and else in `sounds_like`."""
        candidates = [
            each for window, review in enumerate(reviews) for each in self._candidates(window, review)
        ]
        words: list[list[Word | None]] = [list(review.words) for review in reviews]
        taken: set[tuple[int, int]] = set()
        outdone: set[tuple[int, int]] = set()  # by an ordinary word
        for candidate in sorted(self._scored(candidates, reviews), key=lambda each: each.distance):
            places = {(candidate.window, index) for index in range(candidate.first, candidate.end)}
            if candidate.entry is None:
                outdone |= places
            elif candidate.distance <= _SUSPECTED and taken.isdisjoint(places):
                taken |= places
                run = slice(candidate.first, candidate.end)
                first, *rest = written = reviews[candidate.window].words[run]
                # Whisper spells English swear words itself, so what it wrote in place of one is a name.
                safe = candidate.may_be_written and candidate.spelling not in english_words()
                if safe and candidate.distance <= _WRITTEN and not places <= outdone:
                    words[candidate.window][run] = [_respelt(written, candidate.entry), *[None] * len(rest)]
                else:
                    words[candidate.window][run.start] = replace(first, sounds_like=(candidate.entry.name,))
        return [[word for word in window if word] for window in words]

    @cached_property
    def _spellings(self) -> dict[bool, dict[tuple[Entry, str], str]]:
        """The sound key of every spelling: the Roman ones under True, and the others under False."""
        spellings: dict[bool, dict[tuple[Entry, str], str]] = {True: {}, False: {}}
        for entry in self._lexicon.entries:
            for spelling in entry.spellings:
                spellings[spelling.isascii()][entry, spelling] = sound_key(spelling)
        return spellings

    def _candidates(self, window: int, review: Review) -> list[_Replacement]:
        """Scoring replays the window, so a run that is clearly nearer to an ordinary word is left alone."""
        runs = []
        for first, end in _unsure_runs(review):
            text = _plain(review.words[first:end])
            key, roman = sound_key(text), text.isascii()
            least = _LEAST_ALIKE if end == first + 1 else _LEAST_ALIKE_IF_SPLIT
            listed = _alike(key, self._spellings[roman], 2, least)
            if not listed or self._lexicon.written_in(text):
                continue
            zipf = min((english_words() if roman else hindi_words()).get(word, 0) for word in text.split())
            ordinary = _alike(key, common_sound_keys(roman=roman), _RIVALS, _RIVAL_ALIKE)
            ordinary = {word: unlike for word, unlike in ordinary.items() if not self._lexicon.lookup(word)}
            may_be_written = not zipf and _is_surely_no_word(text, review.request.language)
            run = [
                _Replacement(
                    unlike + _ZIPF_WEIGHT * zipf, window, first, end, spelling, entry, may_be_written
                )
                for (entry, spelling), unlike in listed.items()
                if unlike <= min(ordinary.values(), default=unlike) + _RIVAL_LEAD
                and unlike + _ZIPF_WEIGHT * zipf + _USUAL_LOSS <= _SUSPECTED
            ]
            if run and may_be_written:
                run += [_Replacement(far, window, first, end, word, None) for word, far in ordinary.items()]
            runs.append(run)
        nearest = sorted(filter(None, runs), key=lambda run: run[0].distance)[:_MOST_RUNS]
        return [candidate for run in nearest for candidate in run]

    def _scored(self, candidates: list[_Replacement], reviews: Sequence[Review]) -> Iterator[_Replacement]:
        if not candidates:
            return
        texts = [
            (candidate.window, tokens)
            for candidate in candidates
            for tokens in self._both_ways(candidate, reviews[candidate.window])
        ]
        scores = self._decoding.score([review.request for review in reviews], texts)
        for candidate, written, listed in zip(candidates, scores[::2], scores[1::2], strict=True):
            loss = (written - listed) / len(sound_key(candidate.spelling))
            yield replace(candidate, distance=candidate.distance + loss)

    def _both_ways(self, candidate: _Replacement, review: Review) -> tuple[list[int], list[int]]:
        """The window's tokens up to just past the run: as written, and with the listed word in its place."""
        vocabulary = self._vocabulary
        tokens = [*review.tokens, vocabulary.end]
        start, stop = review.places[candidate.first].start, review.places[candidate.end - 1].stop
        following = tokens[stop : stop + _FOLLOWING_TOKENS]
        written = vocabulary.text(tokens[start:stop])
        space = " " if written.startswith(" ") else ""
        spelling = space + _cased_like(written, candidate.spelling)
        return tokens[:stop] + following, tokens[:start] + vocabulary.encode(spelling) + following


def _alike(key: str, keys: Mapping[Key, str], limit: int, least: int) -> dict[Key, float]:
    """The nearest of those that are at least so many percent alike, each with its distance."""
    matches = process.extract(key, keys, scorer=fuzz.ratio, limit=limit, score_cutoff=least)
    return {name: _UNLIKE_WEIGHT * (1 - percent / 100) for _, percent, name in matches}


def _is_surely_no_word(text: str, language: str) -> bool:
    """The word lists lack this text, but they also lack other languages, romanised Hindi and rare verbs."""
    if text.isascii():
        return language in ("hi", "en") and len(sound_key(text)) >= _DISTINCTIVE_KEY
    return language == "hi" and not is_hindi_verb(text)


def _unsure_runs(review: Review) -> Iterator[tuple[int, int]]:
    """Runs of words that follow each other in the tokens, with no punctuation between them."""
    for first in range(len(review.words)):
        for end in range(first + 1, min(first + _LONGEST_RUN, len(review.words)) + 1):
            if end > first + 1 and review.places[end - 2].stop != review.places[end - 1].start:
                break
            if prod(word.confidence or 0 for word in review.words[first:end]) < _UNSURE:
                yield first, end


def _respelt(run: Sequence[Word], entry: Entry) -> Word:
    """The listed word in the run's script and punctuation. It keeps the run's low confidence."""
    text = " ".join(word.text for word in run)
    everyday = entry.everyday(roman=_plain(run).isascii()) or entry.name
    return Word(
        run[0].start,
        run[-1].end,
        _EDGES.sub(lambda edges: edges[1] + _cased_like(text, everyday) + edges[2], text, count=1),
        min(word.confidence or 0 for word in run),
        tuple(dict.fromkeys(flag for word in run for flag in word.flags)),
    )


def _plain(run: Sequence[Word]) -> str:
    return normalize(" ".join(word.text for word in run))


def _cased_like(written: str, spelling: str) -> str:
    return spelling.capitalize() if written.lstrip()[:1].isupper() else spelling
