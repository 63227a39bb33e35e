"""One recording on its way to a transcript: its words so far, and the speech that is to be heard again."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

from toxcurate.curate.speech.coverage import flag_faint, uncovered, wholly_wordless, with_voice
from toxcurate.curate.speech.languages import window_capacity
from toxcurate.curate.speech.review import COUNTABLE_FRAMES
from toxcurate.curate.speech.runtime import Encoding
from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, joined
from toxcurate.curate.speech.windows import Window, plan_windows, with_margins
from toxcurate.schemas.records import Span, Transcript, Word

# For the second and third attempts: the frames of wordless voice that earn one, and how full a window is.
_RETRIES = ((45, 0.68), (120, 0.34))
_MISSED = 45  # frames of voice that still have no words, and are reported


@dataclass(frozen=True)
class Heard:
    """What one window gave."""

    language: str
    words: list[Word]
    repeats: list[int]  # the starts of words that Whisper loses count of
    finished: bool  # false where decoding broke off


@dataclass
class Job:
    key: str
    soundtrack: Soundtrack
    speech: list[Frames]
    language: str | None
    may_be_hindi: bool = False  # the language is a guess, and an unsure one
    unheard: list[Window] = field(default_factory=list)  # of this attempt
    encodings: dict[Window, Encoding] = field(default_factory=dict)  # left from detecting the language
    attempt: int = 0
    reported: float = 0  # seconds of progress
    words: list[Word] = field(default_factory=list)
    words_by_language: Counter[str] = field(default_factory=Counter)
    repeats: list[int] = field(default_factory=list)  # frames, from the latest attempt
    broken_off: list[int] = field(default_factory=list)  # the same, where decoding did not get to

    @property
    def audible(self) -> list[Frames]:
        return with_margins(self.speech, len(self.soundtrack.voice))

    @property
    def is_last_attempt(self) -> bool:
        return self.attempt == len(_RETRIES)

    def add(self, window: Window, heard: Heard) -> None:
        self.unheard.remove(window)
        self.encodings.pop(window, None)
        self.reported += 0 if self.attempt else window.length / 100
        self.words += heard.words
        self.words_by_language[heard.language] += len(heard.words)
        self.repeats += heard.repeats
        if not heard.finished:
            self.broken_off += _tail(window, heard.words)

    def plan_next_attempt(self) -> None:
        if self.is_last_attempt:
            return
        shortest, share = _RETRIES[self.attempt]
        self.attempt += 1
        wordless = uncovered(self.words, self.audible, len(self.soundtrack.voice))
        repeats = _touching(wordless, self.repeats)
        missed = self._worth_hearing([span for span in wordless if span not in repeats], shortest)
        self.repeats, self.broken_off = [], []
        self.unheard = [
            *plan_windows(sorted(repeats), self.soundtrack, COUNTABLE_FRAMES),
            *plan_windows(missed, self.soundtrack, round(share * window_capacity(self.language))),
        ]

    def transcript(self) -> Transcript:
        soundtrack, language = self.soundtrack, self.language
        words = flag_faint(sorted(self.words, key=lambda word: word.start), self.speech, soundtrack)
        speech = [Span(start / 100, end / 100) for start, end in self.speech]
        missed = self._worth_hearing(uncovered(words, self.speech, len(soundtrack.voice)), _MISSED)
        missed = joined(sorted([*missed, *wholly_wordless(words, self.speech, soundtrack)]), 0)
        doubts = [Span(start / 100, end / 100, "missed_speech") for start, end in missed]
        if self.may_be_hindi and words:
            language = max(sorted(self.words_by_language), key=self.words_by_language.__getitem__)
        return Transcript(self.key, language, soundtrack.duration, words, speech, doubts)

    def _worth_hearing(self, wordless: list[Frames], shortest: int) -> list[Frames]:
        """Where decoding broke off, a single word's worth of voice is enough."""
        tails = with_voice(list(_touching(wordless, self.broken_off)), self.soundtrack, 1)
        return sorted({*tails, *with_voice(wordless, self.soundtrack, shortest)})


def _tail(window: Window, words: list[Word]) -> list[int]:
    """A frame in every fifth of a second of the window that follows its last word."""
    frames = window.frames()
    return list(frames[frames >= (round(words[-1].end * 100) if words else 0)][::20].tolist())


def _touching(spans: list[Frames], frames: list[int]) -> set[Frames]:
    ordered = sorted(frames)
    return {span for span in spans if bisect_left(ordered, span[0]) < bisect_left(ordered, span[1])}
