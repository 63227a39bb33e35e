"""Transcribing recordings: a batch of windows at a time, and speech that got no words is heard again.

A batch never mixes recordings. The kernels that multiply depend on its number of rows, and their rounding
can tip a close choice of token, so a recording's words would depend on its neighbours.
"""

import tempfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.speech.checkpoint import find_checkpoint, folder_stamp
from toxcurate.curate.speech.confidence import calibrate
from toxcurate.curate.speech.coverage import find_speech, flag_faint, uncovered, wholly_wordless, with_voice
from toxcurate.curate.speech.decoding import Decoded, Decoding, Request
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.curate.speech.languages import (
    Guess,
    candidate_languages,
    choose_language,
    guess_language,
    window_capacity,
)
from toxcurate.curate.speech.review import COUNTABLE_FRAMES, Review, review
from toxcurate.curate.speech.runtime import Encoding
from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, VoiceDetector, joined
from toxcurate.curate.speech.swearing import SwearingCheck
from toxcurate.curate.speech.vocabulary import Vocabulary
from toxcurate.curate.speech.windows import Window, plan_windows, with_margins
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Span, Word
from toxcurate.text.lexicon import Lexicon, built_in_lexicon
from toxcurate.workspace.files import cache_folder, digest

_POLICY_VERSION = 2  # raise it when a change should have existing transcripts made again
_LANGUAGE_PROBES = 3  # windows, spread over the recording
# For the second and third attempts: the frames of wordless voice that earn one, and how full a window is.
_RETRIES = ((45, 0.68), (120, 0.34))
_MISSED = 45  # frames of voice that still have no words, and are reported


@dataclass(frozen=True)
class Recording:
    key: str
    path: Path
    language: str | None = None  # None: detect it


@dataclass(frozen=True)
class Transcript:
    key: str
    language: str | None  # None when it was to be detected and nobody speaks
    duration: float
    words: list[Word]
    speech: list[Span]
    doubts: list[Span]


@dataclass(frozen=True)
class Failure:
    key: str
    reason: str  # a short code
    detail: str


@dataclass
class _Job:
    key: str
    soundtrack: Soundtrack
    speech: list[Frames]
    language: str | None
    may_be_hindi: bool = False  # the language is a guess, and an unsure one
    words_by_language: Counter[str] = field(default_factory=Counter)
    words: list[Word] = field(default_factory=list)
    repeats: list[int] = field(default_factory=list)  # frames, from the latest attempt
    broken_off: list[int] = field(default_factory=list)  # the same, where decoding did not get to
    attempt: int = 0
    reported: float = 0  # seconds of progress
    encodings: dict[Window, Encoding] = field(default_factory=dict)  # left from detecting the language

    @property
    def audible(self) -> list[Frames]:
        return with_margins(self.speech, len(self.soundtrack.voice))


def settings_key(model: str, prompt: str = "", lexicon: Lexicon | None = None) -> str:
    """Changes when the same sound would be transcribed differently. Needs no network, and loads nothing."""
    folder = Path(model).expanduser()
    return digest(_POLICY_VERSION, folder_stamp(folder) if folder.is_dir() else model, prompt, repr(lexicon))


class Transcriber:
    """Loads a Whisper checkpoint, by Hugging Face name or from a folder.

    `runtime` is "openvino", "torch", or "auto": PyTorch where there is a GPU. `prompt` replaces the special
    tokens that follow <|startoftranscript|>, for a fine-tuned model that expects its own. `threads` caps
    the cores that OpenVINO uses. `lexicon` holds the words to listen for; the default is the built-in one.
    """

    def __init__(
        self,
        model: str = "openai/whisper-large-v3-turbo",
        *,
        runtime: str = "auto",
        prompt: str = "",
        threads: int | None = None,
        lexicon: Lexicon | None = None,
    ) -> None:
        checkpoint = find_checkpoint(model)
        self._vocabulary = Vocabulary(checkpoint)
        tokens = self._vocabulary.special_sequence(prompt)
        self._detector = VoiceDetector()
        self._runtime = load_runtime(checkpoint, runtime, threads)
        self._decoding = Decoding(
            self._runtime, self._vocabulary, checkpoint.config["max_target_positions"], tokens
        )
        self._swearing = SwearingCheck(lexicon or built_in_lexicon(), self._decoding, self._vocabulary)
        # Otherwise every language gives the same transcript.
        self._has_languages = self._vocabulary.multilingual and not tokens
        self._mel_bins = checkpoint.config["num_mel_bins"]

    def transcribe(
        self, recordings: Iterable[Recording], progress: Callable[[float], None] = lambda seconds: None
    ) -> Iterator[Transcript | Failure]:
        """One result for each recording, in turn. `progress` is told the seconds newly done."""
        for recording in recordings:
            job = self._open(recording)
            yield job if isinstance(job, Failure) else self._complete(job, progress)

    def _open(self, recording: Recording) -> _Job | Failure:
        try:
            language = self._vocabulary.language_code(recording.language) if recording.language else None
        except CurateError as error:
            return Failure(recording.key, "unknown-language", str(error))
        try:
            with ExitStack() as on_failure:
                # Not the system's folder for temporary files, which is often held in memory.
                cache_folder().mkdir(parents=True, exist_ok=True)
                spool = on_failure.enter_context(tempfile.TemporaryFile(dir=cache_folder()))
                soundtrack = self._detector.listen(stream_audio(recording.path), spool)
                on_failure.pop_all()
        except MediaError as error:
            return Failure(recording.key, error.reason, str(error))
        except OSError as error:
            detail = f"Cannot write to {cache_folder()} ({error}). Free some space, or set TOXCURATE_CACHE."
            return Failure(recording.key, "disk", detail)
        return _Job(recording.key, soundtrack, find_speech(soundtrack), language)

    def _complete(self, job: _Job, progress: Callable[[float], None]) -> Transcript:
        size = self._runtime.batch_size
        with job.soundtrack.spool:
            windows = self._first_windows(job)
            while windows:
                for first in range(0, len(windows), size):
                    self._hear(job, windows[first : first + size], progress)
                windows = _next_windows(job)
        return _finish(job, progress)

    def _first_windows(self, job: _Job) -> list[Window]:
        windows = plan_windows(job.audible, job.soundtrack, window_capacity(job.language))
        if job.language or not windows:
            return windows
        places = (np.arange(_LANGUAGE_PROBES) + 0.5) * len(windows) / _LANGUAGE_PROBES
        probes = {windows[int(place)] for place in places}
        job.encodings = {window: self._encode(job, window) for window in windows if window in probes}
        job.language, job.may_be_hindi = guess_language(self._decoding.detect(list(job.encodings.values())))
        capacity = window_capacity(job.language)
        # The windows that are encoded already are used as they are; what does not fit in them is heard again.
        rest = joined((span for window in windows if window not in probes for span in window.spans), 0)
        return [*job.encodings, *plan_windows(rest, job.soundtrack, capacity)]

    def _encode(self, job: _Job, window: Window) -> Encoding:
        if window in job.encodings:
            return job.encodings.pop(window)
        return self._runtime.encode(log_mel(window.samples(job.soundtrack), self._mel_bins))

    def _hear(self, job: _Job, batch: list[Window], progress: Callable[[float], None]) -> None:
        """Adds each window's words to the job."""
        encodings = []
        for window in batch:
            encodings.append(self._encode(job, window))
            if not job.attempt:  # encoding is most of the work
                progress(window.length / 100)
                job.reported += window.length / 100
        guesses = self._decoding.detect(encodings)
        rivals = [self._requests(job, *each) for each in zip(batch, encodings, guesses, strict=True)]
        decoded = iter(self._decoding.decode([request for requests in rivals for request in requests]))
        reviews = [
            self._best(job, window, guess, [(request, next(decoded)) for request in requests])
            for window, guess, requests in zip(batch, guesses, rivals, strict=True)
        ]
        for window, heard, words in zip(batch, reviews, self._swearing.apply(reviews), strict=True):
            job.words += calibrate(words, heard.request.language)
            job.words_by_language[heard.request.language] += len(words)
            job.repeats += heard.repeats
            if not heard.finished:
                job.broken_off += _tail(window, words)

    def _requests(self, job: _Job, window: Window, encoding: Encoding, guess: Guess) -> list[Request]:
        """One for each language that the window may be in."""
        voiced = (job.soundtrack.voice[window.frames()[::2]] > 0.5).astype(np.float32)
        languages = [job.language or "en"]
        if self._has_languages:
            languages = candidate_languages(languages[0], guess, may_be_hindi=job.may_be_hindi)
        return [Request(encoding, voiced, language) for language in languages]

    def _best(self, job: _Job, window: Window, guess: Guess, rivals: list[tuple[Request, Decoded]]) -> Review:
        """The review of the window in the language that fits it best."""
        by_language = {request.language: (request, decoded) for request, decoded in rivals}

        def reviewed(language: str, *, last: bool) -> Review:
            return review(*by_language[language], window, job.soundtrack, self._vocabulary, last=last)

        language = rivals[0][0].language
        if len(rivals) > 1:
            transcripts = {name: reviewed(name, last=True).words for name in by_language}
            language = choose_language(language, guess, transcripts, float(rivals[0][0].voiced.sum()) / 50)
        return reviewed(language, last=job.attempt == len(_RETRIES))


def _tail(window: Window, words: list[Word]) -> list[int]:
    """A frame in every fifth of a second of the window that follows its last word."""
    frames = window.frames()
    return list(frames[frames >= (round(words[-1].end * 100) if words else 0)][::20].tolist())


def _next_windows(job: _Job) -> list[Window]:
    if job.attempt == len(_RETRIES):
        return []
    shortest, share = _RETRIES[job.attempt]
    job.attempt += 1
    wordless = uncovered(job.words, job.audible, len(job.soundtrack.voice))
    repeats = _touching(wordless, job.repeats)
    missed = _worth_hearing([span for span in wordless if span not in repeats], job, shortest)
    job.repeats, job.broken_off = [], []
    return [
        *plan_windows(sorted(repeats), job.soundtrack, COUNTABLE_FRAMES),
        *plan_windows(missed, job.soundtrack, round(share * window_capacity(job.language))),
    ]


def _worth_hearing(wordless: list[Frames], job: _Job, shortest: int) -> list[Frames]:
    """Where decoding broke off, a single word's worth of voice is enough."""
    tails = with_voice(list(_touching(wordless, job.broken_off)), job.soundtrack, 1)
    return sorted({*tails, *with_voice(wordless, job.soundtrack, shortest)})


def _touching(spans: list[Frames], frames: list[int]) -> set[Frames]:
    ordered = sorted(frames)
    return {span for span in spans if bisect_left(ordered, span[0]) < bisect_left(ordered, span[1])}


def _finish(job: _Job, progress: Callable[[float], None]) -> Transcript:
    soundtrack = job.soundtrack
    progress(max(soundtrack.duration - job.reported, 0))
    words = flag_faint(sorted(job.words, key=lambda word: word.start), job.speech, soundtrack)
    speech = [Span(start / 100, end / 100) for start, end in job.speech]
    missed = _worth_hearing(uncovered(words, job.speech, len(soundtrack.voice)), job, _MISSED)
    missed = joined(sorted([*missed, *wholly_wordless(words, job.speech, soundtrack)]), 0)
    doubts = [Span(start / 100, end / 100, "missed_speech") for start, end in missed]
    language = job.words_by_language.most_common(1)[0][0] if job.may_be_hindi and words else job.language
    return Transcript(job.key, language, soundtrack.duration, words, speech, doubts)
