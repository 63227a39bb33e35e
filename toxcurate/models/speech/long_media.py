"""Cutting a recording of any length into the stretches that a run scores, as `cut` would."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from toxcurate.curate.itemizing import words_between
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.encoding import ClipWriter
from toxcurate.curate.segmenting import find_utterances
from toxcurate.curate.speech.coverage import find_speech
from toxcurate.curate.speech.soundtrack import VoiceDetector
from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber
from toxcurate.errors import CurateError
from toxcurate.files import cache_folder, digest
from toxcurate.models.base import UTTERANCES
from toxcurate.schemas.recipe import CutSettings, Recipe
from toxcurate.schemas.records import Span, Word
from toxcurate.text.spacing import join_words

_ROWS_AT_ONCE = 32
_SLACK_SECONDS = 0.1  # containers round their length to a frame
_load_transcriber = lru_cache(maxsize=1)(Transcriber)


def media_rows(
    path: Path, inputs: tuple[str, ...], recipe: Recipe, scratch: Path, *, whole: bool = False
) -> Iterator[pd.DataFrame]:
    """Frames of `id`, `source`, `start`, `end` and the run's inputs. With `whole`, the file is one row.

    Clips are written under `scratch`, and last until the next frame is asked for. With text, each row also
    lists all of the file's `utterances`, for a model that reads its neighbours.
    """
    with ClipWriter(path) as writer:
        info = writer.info
        if "video" in inputs and not info.has_video:
            raise CurateError(f"{path.name} has no picture, and this run reads video.")
        if "video" not in inputs and not info.has_audio:
            raise CurateError(f"{path.name} has no sound, and this run reads {' and '.join(inputs)}.")
        words, speech = _transcribe(path, recipe) if "text" in inputs and info.has_audio else ([], [])
        if whole:
            spans = [Span(0, info.duration)]
        elif recipe.unit == "window" or not info.has_audio:
            spans = _windows(info.duration, recipe.cut.window_seconds)
        else:
            # With `speech` empty, a stretch of voice is not joined to its neighbour as a stray word is.
            timed = words if "text" in inputs else _voiced_stretches(path, recipe.cut)
            spans = [Span(u.start, u.end) for u in find_utterances(timed, speech, info.duration, recipe.cut)]
            if len(spans) < 2 and info.duration <= recipe.cut.max_seconds + _SLACK_SECONDS:
                spans = [Span(0, info.duration)]  # it is a clip already, and a trim could only lose sound
        if not spans or (inputs == ("text",) and not words):
            raise CurateError(f"No speech was found in {path.name}, so there is nothing to score.")
        source = digest(str(path.resolve()), path.stat().st_mtime_ns)
        said = [(float(s.start), s.end, join_words(words_between(words, s.start, s.end))) for s in spans]
        for first in range(0, len(said), _ROWS_AT_ONCE):
            rows = pd.DataFrame(said[first : first + _ROWS_AT_ONCE], columns=["start", "end", "text"])
            ids = [digest(source, *span) for span in zip(rows["start"], rows["end"], strict=True)]
            rows = rows.assign(id=ids, source=source, **{UTTERANCES: [said] * len(rows)})
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                _write_clips(writer, rows, inputs, Path(folder))
                yield rows if "text" in inputs else rows.drop(columns=["text", UTTERANCES])
    if info.truncated:
        raise CurateError(f"{path.name} breaks off at {info.duration:g} s. Copy or download it again.")


def _write_clips(writer: ClipWriter, rows: pd.DataFrame, inputs: Sequence[str], folder: Path) -> None:
    """Adds their paths to `rows`."""
    for column, suffix, write in (("audio", "wav", writer.write_audio), ("video", "mp4", writer.write_video)):
        if column in inputs:
            rows[column] = [str(folder / f"{name}.{suffix}") for name in rows["id"]]
            for start, end, clip in zip(rows["start"], rows["end"], rows[column], strict=True):
                write(start, end, Path(clip))


def _windows(duration: float, length: float) -> list[Span]:
    """`cut` drops what is left after the last whole window. Here a window ends with the file, to cover it."""
    count = max(math.ceil((duration - _SLACK_SECONDS) / length), 1)
    starts = (max(min(number * length, duration - length), 0) for number in range(count))
    return [Span(round(start, 3), round(min(start + length, duration), 3)) for start in starts]


def with_transcriber(recipe: Recipe, checkpoint: str | None) -> Recipe:
    """The recipe with another Whisper checkpoint, if one is given, and without the old one's prompt."""
    changes = {"model": checkpoint, "prompt": ""} if checkpoint else {}
    return recipe.model_copy(update={"transcription": recipe.transcription.model_copy(update=changes)})


def transcriber_of(recipe: Recipe) -> Transcriber:
    settings = recipe.transcription
    return _load_transcriber(settings.model, runtime=settings.runtime, prompt=settings.prompt)


def _transcribe(path: Path, recipe: Recipe) -> tuple[list[Word], list[Span]]:
    (result,) = transcriber_of(recipe).transcribe([Recording(path.name, path, recipe.language)])
    if isinstance(result, Failure):
        raise CurateError(result.detail)
    return result.words, result.speech


def _voiced_stretches(path: Path, settings: CutSettings) -> list[Word]:
    """For a run that reads no text, stretches of voice stand in for words, and nothing is transcribed."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as spool:
        soundtrack = VoiceDetector().listen(stream_audio(path), spool)
        voiced = find_speech(soundtrack)
    longest, words = max(int(settings.max_seconds * 100), 2), []
    for start, end in voiced:
        while end - start > longest:
            # Talk without a pause is cut at its quietest moment, away from both ends.
            low, high = start + longest // 4 + 1, min(start + longest, end - longest // 4)
            cut = low + int(soundtrack.level[low : high + 1].argmin())
            words.append(Word(start=start / 100, end=cut / 100, text=""))
            start = cut
        words.append(Word(start=start / 100, end=end / 100, text=""))
    return words
