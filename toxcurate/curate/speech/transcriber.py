"""Transcribing recordings: their speech is packed into windows, and what got no words is heard again."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.speech.checkpoint import find_checkpoint, folder_stamp
from toxcurate.curate.speech.coverage import find_speech
from toxcurate.curate.speech.decoding import Decoded, Decoding, Request
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.curate.speech.jobs import Batcher, Job, WindowBatch, WindowResult
from toxcurate.curate.speech.languages import (
    Guess,
    candidate_languages,
    choose_language,
    guess_language,
    window_capacity,
)
from toxcurate.curate.speech.review import Review, calibrate, review
from toxcurate.curate.speech.runtime import Encoding
from toxcurate.curate.speech.soundtrack import VoiceDetector, joined
from toxcurate.curate.speech.swearing import SwearingCheck
from toxcurate.curate.speech.vocabulary import Vocabulary
from toxcurate.curate.speech.windows import Window, plan_windows
from toxcurate.devices import explaining_lack_of_memory
from toxcurate.errors import CurateError
from toxcurate.files import cache_folder, digest
from toxcurate.schemas.records import Failure, Recording, Transcript
from toxcurate.text.lexicon import Lexicon, built_in_lexicon

__all__ = ["Failure", "Recording", "Transcriber", "Transcript", "settings_key"]

_POLICY_VERSION = 2  # raise it when a change should have existing transcripts made again
_LANGUAGE_PROBES = 3  # windows, spread over the recording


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
        self._vocabulary = Vocabulary(checkpoint, prompt)
        self._detector = VoiceDetector()
        self._runtime = load_runtime(checkpoint, runtime, threads)
        self._decoding = Decoding(self._runtime, self._vocabulary, checkpoint.config["max_target_positions"])
        self._swearing = SwearingCheck(lexicon or built_in_lexicon(), self._decoding, self._vocabulary)
        # An English-only model, or one with its own prompt, writes the same whatever the language.
        self._has_languages = self._vocabulary.multilingual and not self._vocabulary.own_prompt
        self._mel_bins = checkpoint.config["num_mel_bins"]

    def transcribe(
        self, recordings: Iterable[Recording], progress: Callable[[float], None] = lambda seconds: None
    ) -> Iterator[Transcript | Failure]:
        """One result for each recording, in turn. `progress` is told the seconds newly done."""
        in_turn: deque[Job | Failure] = deque()

        def jobs() -> Iterator[Job]:
            for recording in recordings:
                in_turn.append(opened := self._open(recording))
                if isinstance(opened, Job):
                    self._plan(opened)
                    yield opened

        try:
            with explaining_lack_of_memory("Transcribing"):
                batcher = Batcher(self._runtime, partial(self._transcribe_batch, progress=progress))
                for job in batcher.complete(jobs()):
                    while isinstance(earlier := in_turn.popleft(), Failure):
                        yield earlier
                    job.soundtrack.spool.close()
                    progress(max(job.soundtrack.duration - job.reported, 0))
                    yield job.transcript()
            yield from (failure for failure in in_turn if isinstance(failure, Failure))
        finally:
            for left in in_turn:
                if isinstance(left, Job):
                    left.soundtrack.spool.close()

    def _open(self, recording: Recording) -> Job | Failure:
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
        return Job(recording.key, soundtrack, find_speech(soundtrack), language)

    def _plan(self, job: Job) -> None:
        """Gives the job its first windows, and a language if it has none."""
        windows = job.pending = plan_windows(job.audible, job.soundtrack, window_capacity(job.language))
        if job.language or not windows:
            return
        places = (np.arange(_LANGUAGE_PROBES) + 0.5) * len(windows) / _LANGUAGE_PROBES
        probes = list(dict.fromkeys(windows[int(place)] for place in places))
        encodings = list(self._encode([(job, window) for window in probes]))
        job.encodings = dict(zip(probes, encodings, strict=True))
        job.guesses = dict(zip(probes, self._decoding.detect(encodings), strict=True))
        job.language, job.may_be_hindi = guess_language(list(job.guesses.values()))
        # The windows that are encoded already are used as they are; what does not fit in them is heard again.
        rest = joined((span for window in windows if window not in probes for span in window.spans), 0)
        job.pending = [*probes, *plan_windows(rest, job.soundtrack, window_capacity(job.language))]

    def _encode(self, batch: WindowBatch) -> Iterator[Encoding]:
        new = [(job, window) for job, window in batch if window not in job.encodings]
        features = [log_mel(window.samples(job.soundtrack), self._mel_bins) for job, window in new]
        encoded = self._runtime.encode(features)
        return (job.encodings[window] if window in job.encodings else next(encoded) for job, window in batch)

    def _guess_languages(self, batch: WindowBatch, encodings: list[Encoding]) -> list[Guess]:
        if not self._has_languages:
            return [{}] * len(batch)
        known = [job.guesses.get(window) for job, window in batch]
        new = [encoding for encoding, guess in zip(encodings, known, strict=True) if not guess]
        guessed = iter(self._decoding.detect(new) if new else [])
        return [guess or next(guessed) for guess in known]

    def _transcribe_batch(self, batch: WindowBatch, progress: Callable[[float], None]) -> list[WindowResult]:
        encodings = []
        for (job, window), encoding in zip(batch, self._encode(batch), strict=True):
            encodings.append(encoding)
            progress(0 if job.attempt else window.length / 100)  # encoding is most of the work
        guesses = self._guess_languages(batch, encodings)
        rivals = [
            self._requests(job, window, encoding, guess)
            for (job, window), encoding, guess in zip(batch, encodings, guesses, strict=True)
        ]
        decoded = iter(self._decoding.decode([request for requests in rivals for request in requests]))
        reviews = [
            self._best(job, window, guess, [(request, next(decoded)) for request in requests])
            for (job, window), guess, requests in zip(batch, guesses, rivals, strict=True)
        ]
        results = []
        for best, words in zip(reviews, self._swearing.apply(reviews), strict=True):
            language = best.request.language
            results.append(WindowResult(language, calibrate(words, language), best.repeats, best.finished))
        return results

    def _requests(self, job: Job, window: Window, encoding: Encoding, guess: Guess) -> list[Request]:
        """One for each language that the window may be in."""
        voiced = (job.soundtrack.voice[window.frames()[::2]] > 0.5).astype(np.float32)
        languages = [job.language or "en"]
        if self._has_languages:
            languages = candidate_languages(languages[0], guess, may_be_hindi=job.may_be_hindi)
        return [Request(encoding, voiced, language) for language in languages]

    def _best(self, job: Job, window: Window, guess: Guess, rivals: list[tuple[Request, Decoded]]) -> Review:
        """The review of the window in the language that fits it best."""
        reviews = {
            request.language: review(request, decoded, window, job.soundtrack, self._vocabulary)
            for request, decoded in rivals
        }
        first, _ = rivals[0]
        language = first.language
        if len(rivals) > 1:
            transcripts = {name: each.words for name, each in reviews.items()}
            language = choose_language(language, guess, transcripts, float(first.voiced.sum()) / 50)
        return reviews[language] if job.is_last_attempt else reviews[language].without_doubtful_words()
