"""Which windows of each recording are still to be transcribed, and running them in full batches."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil

from toxcurate.curate.speech.coverage import flag_faint, uncovered, wholly_wordless, with_voice
from toxcurate.curate.speech.languages import Guess, window_capacity
from toxcurate.curate.speech.review import COUNTABLE_FRAMES
from toxcurate.curate.speech.runtime import LANES, Encoding, Runtime
from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, joined
from toxcurate.curate.speech.windows import Window, plan_windows, with_margins
from toxcurate.devices import halved_after, is_out_of_memory
from toxcurate.schemas.records import Span, Transcript, Word

# For the second and third attempts: the frames of wordless voice that earn one, and how full a window is.
_RETRIES = ((45, 0.68), (120, 0.34))
_MISSED = 45  # frames of voice that still have no words, and are reported
_MOST_OPEN_RECORDINGS = 128  # each holds a file open


@dataclass(frozen=True)
class WindowResult:
    language: str
    words: list[Word]
    repeats: list[int]  # the starts of words that Whisper loses count of
    finished: bool  # false where decoding broke off


@dataclass
class Job:
    """One recording on its way to a transcript."""

    key: str
    soundtrack: Soundtrack
    speech: list[Frames]
    language: str | None
    may_be_hindi: bool = False  # the language is a guess, and an unsure one
    pending: list[Window] = field(default_factory=list)  # of this attempt
    # These are left from detecting the language, so that their windows need not be encoded or judged again.
    encodings: dict[Window, Encoding] = field(default_factory=dict)
    guesses: dict[Window, Guess] = field(default_factory=dict)
    attempt: int = 0
    reported: float = 0  # seconds of progress
    words: list[Word] = field(default_factory=list)
    words_by_language: Counter[str] = field(default_factory=Counter)
    repeats: list[int] = field(default_factory=list)  # frames, from the latest attempt
    broken_off: list[int] = field(default_factory=list)  # frames that its decoding did not reach

    @property
    def audible(self) -> list[Frames]:
        return with_margins(self.speech, len(self.soundtrack.voice))

    @property
    def is_last_attempt(self) -> bool:
        return self.attempt == len(_RETRIES)

    def add(self, window: Window, result: WindowResult) -> None:
        self.pending.remove(window)
        self.encodings.pop(window, None)
        self.guesses.pop(window, None)
        self.reported += 0 if self.attempt else window.length / 100
        self.words += result.words
        self.words_by_language[result.language] += len(result.words)
        self.repeats += result.repeats
        if not result.finished:
            self.broken_off += _tail(window, result.words)

    def plan_next_attempt(self) -> None:
        if self.is_last_attempt:
            return
        shortest, share = _RETRIES[self.attempt]
        self.attempt += 1
        wordless = uncovered(self.words, self.audible, len(self.soundtrack.voice))
        repeats = _touching(wordless, self.repeats)
        missed = self._worth_retrying([span for span in wordless if span not in repeats], shortest)
        self.repeats, self.broken_off = [], []
        self.pending = [
            *plan_windows(sorted(repeats), self.soundtrack, COUNTABLE_FRAMES),
            *plan_windows(missed, self.soundtrack, round(share * window_capacity(self.language))),
        ]

    def transcript(self) -> Transcript:
        soundtrack, language = self.soundtrack, self.language
        words = flag_faint(sorted(self.words, key=lambda word: word.start), self.speech, soundtrack)
        speech = [Span(start / 100, end / 100) for start, end in self.speech]
        missed = self._worth_retrying(uncovered(words, self.speech, len(soundtrack.voice)), _MISSED)
        missed = joined(sorted([*missed, *wholly_wordless(words, self.speech, soundtrack)]), 0)
        doubts = [Span(start / 100, end / 100, "missed_speech") for start, end in missed]
        if self.may_be_hindi and words:
            language = max(sorted(self.words_by_language), key=self.words_by_language.__getitem__)
        return Transcript(self.key, language, soundtrack.duration, words, speech, doubts)

    def _worth_retrying(self, wordless: list[Frames], shortest: int) -> list[Frames]:
        """Where decoding broke off, a single word's worth of voice is enough."""
        tails = with_voice(list(_touching(wordless, self.broken_off)), self.soundtrack, 1)
        return sorted({*tails, *with_voice(wordless, self.soundtrack, shortest)})


WindowBatch = list[tuple[Job, Window]]


class Batcher:
    """Runs up to `LANES` batches at a time, each in a thread."""

    def __init__(self, runtime: Runtime, transcribe: Callable[[WindowBatch], list[WindowResult]]) -> None:
        self._runtime, self._transcribe, self._lanes = runtime, transcribe, LANES
        self._waiting: deque[WindowBatch] = deque()  # the parts that `_divide` makes
        self._running: dict[
            Future[list[WindowResult]], tuple[WindowBatch, bool]
        ] = {}  # and whether it runs alone

    def complete(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Yields the jobs in turn, once they have no windows left. It reads ahead in `jobs`."""
        unopened, opened = iter(jobs), deque[Job]()
        threads = ThreadPoolExecutor(LANES)
        try:
            while True:
                while opened and not opened[0].pending:
                    yield opened.popleft()
                self._collect(done for done in list(self._running) if done.done())
                is_short = sum(map(len, self._waiting)) < self._runtime.batch_size
                if is_short and len(opened) < _MOST_OPEN_RECORDINGS and (job := next(unopened, None)):
                    opened.append(job)
                    self._waiting += self._divide(job)
                elif self._waiting and len(self._running) < self._lanes:
                    batch = self._next_batch()
                    self._running[threads.submit(self._transcribe, batch)] = batch, self._lanes == 1
                elif self._running:
                    self._collect(wait(self._running, return_when=FIRST_COMPLETED).done)
                elif not opened:
                    return
        finally:
            threads.shutdown(wait=False)

    def _divide(self, job: Job) -> list[WindowBatch]:
        """Equal parts, as many for each lane. They depend on the recording alone."""
        windows = [(job, window) for window in job.pending]
        count = min(len(windows), LANES * ceil(len(windows) / LANES / self._runtime.batch_size))
        edges = [part * len(windows) // count for part in range(count)]
        return [windows[start:end] for start, end in pairwise([*edges, len(windows)])]

    def _next_batch(self) -> WindowBatch:
        """Leaves a share of the waiting windows to any other lane that is free."""
        share = ceil(sum(map(len, self._waiting)) / (self._lanes - len(self._running)))
        batch = self._waiting.popleft()
        while self._waiting and len(batch) + len(self._waiting[0]) <= min(share, self._runtime.batch_size):
            if not self._runtime.mixes_recordings:
                break
            batch += self._waiting.popleft()
        return batch

    def _collect(self, finished: Iterable[Future[list[WindowResult]]]) -> None:
        for future in finished:
            batch, was_alone = self._running.pop(future)
            try:
                results = future.result()
            except Exception as error:
                self._make_room(batch, error, was_alone)
                continue
            for (job, window), result in zip(batch, results, strict=True):
                job.add(window, result)
                if not job.pending:
                    job.plan_next_attempt()
                    self._waiting.extendleft(self._divide(job))

    def _make_room(self, batch: WindowBatch, error: Exception, was_alone: bool) -> None:
        """Short of memory, the batches first take turns, and then are halved. Any other error is raised."""
        if was_alone or not is_out_of_memory(error):
            self._runtime.batch_size = halved_after(error, len(batch))
        self._lanes, size = 1, self._runtime.batch_size
        self._waiting.extendleft(batch[first : first + size] for first in range(0, len(batch), size))


def _tail(window: Window, words: list[Word]) -> list[int]:
    """A frame in every fifth of a second of the window that follows its last word."""
    frames = window.frames()
    return list(frames[frames >= (round(words[-1].end * 100) if words else 0)][::20].tolist())


def _touching(spans: list[Frames], frames: list[int]) -> set[Frames]:
    ordered = sorted(frames)
    return {span for span in spans if bisect_left(ordered, span[0]) < bisect_left(ordered, span[1])}
