"""A recording's sound, kept on disk, with its loudness and the probability of a voice at every frame."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples
from toxcurate.curate.speech.features import HOP
from toxcurate.curate.speech.openvino_import import compile_for_cpu
from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.voice_model import find_voice_model

Frames = tuple[int, int]  # start and end, in hundredths of a second

_CHUNK, _CONTEXT = 512, 64  # samples that Silero judges at a time, and those before them that it also sees
_BLOCK = 50 * _CHUNK  # 1.6 s: a whole number of chunks and of frames
_CHUNK_OF_FRAME = np.arange(HOP // 2, _BLOCK, HOP) // _CHUNK
_FULL_SCALE = 2**15 - 1

# A stretch that stays above the low mark is speech if it reaches the high one. Both are far below Silero's
# usual 0.5, to keep whispers and speech under music; words found in weak stretches are checked afterwards.
_LOW_MARK, _HIGH_MARK = 0.15, 0.4
# A voice is clear where so many frames score over this mark. Speech nearly always does, and music seldom.
_CLEAR_MARK, _CLEAR_FRAMES = 0.97, 10

_QUIET_PEAK, _RAISED_PEAK = 0.05, 0.5  # of full scale
_FAINTEST_PEAK = 3 / _FULL_SCALE  # less is the rounding of silence
_SECOND_PASS_LEVEL = 0.1  # the standard deviation that each block is brought to
# Heard afresh, singing and shouting score over the mark for most of a stretch of frames, and music seldom.
_SUNG_MARK, _SUNG_FRAMES, _SUNG_SHARE, _SUNG_EDGE_SHARE = 0.3, 400, 0.5, 0.25
_SUNG_DECIBELS = 20  # under the recording's loudest; anything fainter is murmur, for which Whisper invents
_UNSURE_VOICE = 0.55
_LONG_CLEAR_FRAMES = 35  # needed in the second pass, which is more easily fooled
_FRESH_STATE = (np.zeros((1, 1, 128), np.float32),) * 2
_SEEKING = threading.Lock()  # two batches can hold windows of one recording


@dataclass
class Soundtrack:
    spool: IO[bytes]  # 16-bit samples
    duration: float
    voice: Floats
    level: Floats  # decibels of full scale

    def read(self, span: Frames) -> Samples:
        with _SEEKING:
            self.spool.seek(span[0] * HOP * 2)
            samples = np.frombuffer(self.spool.read((span[1] - span[0]) * HOP * 2), np.int16)
        return np.divide(samples, _FULL_SCALE, dtype=np.float32)

    def speech(self) -> list[Frames]:
        return [(a, b) for a, b in runs(self.voice > _LOW_MARK) if self.voice[a:b].max() > _HIGH_MARK]

    def has_clear_voice(self, span: Frames) -> bool:
        return _is_clear(self.voice[span[0] : span[1]], _CLEAR_FRAMES)

    def voiced_frames(self, span: Frames) -> int:
        """How many frames hold a voice, however faint."""
        return int(np.count_nonzero(self.voice[span[0] : span[1]] > _HIGH_MARK))


class VoiceDetector:
    """Silero VAD."""

    def __init__(self) -> None:
        model = find_voice_model()
        self._request = compile_for_cpu(model, INFERENCE_PRECISION_HINT="f32", INFERENCE_NUM_THREADS=1)

    def listen(self, chunks: Iterable[Samples], spool: IO[bytes]) -> Soundtrack:
        """Holds one block of sound at a time; the rest goes to `spool`. A quiet recording is made louder."""
        soundtrack, peak = self._first_pass(chunks, spool)
        if _FAINTEST_PEAK < peak < _QUIET_PEAK:
            gain, quiet = np.float32(_RAISED_PEAK / peak), soundtrack
            louder = (gain * quiet.read(span) for span in _block_spans(len(quiet.voice)))
            soundtrack = replace(self._first_pass(louder, spool)[0], duration=quiet.duration)
        self._second_pass(soundtrack)
        return soundtrack

    def _first_pass(self, chunks: Iterable[Samples], spool: IO[bytes]) -> tuple[Soundtrack, float]:
        """The soundtrack and its peak, leaving clicks aside. `chunks` may be read from the spool itself."""
        state: tuple[Floats, ...] = _FRESH_STATE
        context = np.zeros(_CONTEXT, np.float32)
        probabilities, levels, count, peak = bytearray(), bytearray(), 0, 0.0
        speaking = False
        for block in _blocks(chunks):
            spool.seek(2 * count)
            count += len(block)
            block = np.pad(np.nan_to_num(block).clip(-1, 1), (0, _BLOCK - len(block)))
            spool.write(np.rint(block * _FULL_SCALE).astype(np.int16).tobytes())
            peak = max(peak, float(np.sort(np.abs(block).reshape(-1, HOP).max(1))[-10]))
            voice, state = self._judge(context, block, state)
            if speaking:
                # Silero gets used to a chant and stops hearing it, so after a voice it also listens afresh.
                voice = np.maximum(voice, self._judge(context, block, _FRESH_STATE)[0])
            speaking = voice.max() > _CLEAR_MARK
            probabilities += voice.tobytes()
            # The difference lifts high frequencies, where the weak consonants at the edges of words are.
            lifted = block - np.float32(0.9) * np.concatenate([context[-1:], block[:-1]])
            levels += (10 * np.log10(np.square(lifted).reshape(-1, HOP).mean(1) + 1e-10)).tobytes()
            context = block[-_CONTEXT:]
        voice, level = (np.frombuffer(data, np.float32)[: count // HOP] for data in (probabilities, levels))
        return Soundtrack(spool, count / SAMPLE_RATE, voice, level), peak

    def _second_pass(self, soundtrack: Soundtrack) -> None:
        """Adds the voices that Silero stops hearing under music or after louder sound.

        Each block without a clear voice is heard afresh, at an even loudness. That also finds voices in
        music, so only a sustained or clear one counts.
        """
        voice, second = soundtrack.voice, np.zeros_like(soundtrack.voice)
        unclear = np.zeros(len(voice), bool)
        for start, end in _block_spans(len(voice)):
            if voice[start:end].max() <= _CLEAR_MARK:
                block = soundtrack.read((start, start + _BLOCK // HOP))
                if np.abs(block).max() > _FAINTEST_PEAK:
                    block = (block * (_SECOND_PASS_LEVEL / (block.std() + 1e-9))).clip(-1, 1)
                    heard, _ = self._judge(np.zeros(_CONTEXT, np.float32), block, _FRESH_STATE)
                    second[start:end], unclear[start:end] = heard[: end - start], True
        share = smoothed(np.pad(second > _SUNG_MARK, 1).astype(np.float32), _SUNG_FRAMES)[1:-1]
        loudest = soundtrack.level.max(initial=-np.inf)
        for start, end in runs(unclear & (share > _SUNG_EDGE_SHARE)):
            is_loud = soundtrack.level[start:end].max() > loudest - _SUNG_DECIBELS
            if is_loud and share[start:end].max() > _SUNG_SHARE:
                voice[start:end] = np.maximum(voice[start:end], second[start:end]).clip(_UNSURE_VOICE)
        for start, end in runs(second > _SUNG_MARK):
            if _is_clear(second[start:end], _LONG_CLEAR_FRAMES):
                voice[start:end] = np.maximum(voice[start:end], second[start:end])

    def _judge(
        self, context: Samples, block: Samples, state: tuple[Floats, ...]
    ) -> tuple[Floats, tuple[Floats, ...]]:
        """The probability of a voice at each frame of the block, and Silero's next state."""
        chunks = sliding_window_view(np.concatenate([context, block]), _CONTEXT + _CHUNK)[::_CHUNK].copy()
        probability, *following = self._request.infer([chunks, *state]).to_tuple()
        return probability[_CHUNK_OF_FRAME], tuple(following)


def smoothed(values: Floats, width: int) -> NDArray[np.float64]:
    padded = np.pad(values, (width // 2, (width - 1) // 2), "edge")
    return np.convolve(padded, np.full(width, 1 / width), "valid")


def runs(mask: NDArray[np.bool_]) -> list[Frames]:
    """The stretches in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def in_long_runs(marks: Sequence[bool]) -> list[bool]:
    """Keeps the marks that come three or more in a row. Fewer are too often chance."""
    result = [False] * len(marks)
    for start, end in runs(np.array(marks, bool)):
        if end - start >= 3:
            result[start:end] = [True] * (end - start)
    return result


def joined(spans: Iterable[Frames], gap: int) -> list[Frames]:
    """Joins sorted spans that are at most `gap` apart."""
    result: list[Frames] = []
    for start, end in spans:
        if result and start - result[-1][1] <= gap:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _is_clear(voice: Floats, frames: int) -> bool:
    return bool(np.count_nonzero(voice > _CLEAR_MARK) >= frames)


def _block_spans(length: int) -> Iterator[Frames]:
    return ((start, min(start + _BLOCK // HOP, length)) for start in range(0, length, _BLOCK // HOP))


def _blocks(chunks: Iterable[Samples]) -> Iterator[Samples]:
    pending = np.zeros(0, np.float32)
    for chunk in chunks:
        pending = np.concatenate([pending, chunk])
        while len(pending) >= _BLOCK:
            yield pending[:_BLOCK]
            pending = pending[_BLOCK:]
    if len(pending):
        yield pending
