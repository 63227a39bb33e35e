"""A recording's sound, kept on disk, with its loudness and the chance of a voice at every tick."""

import importlib.util
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples
from toxcurate.curate.speech.features import HOP
from toxcurate.curate.speech.openvino_import import compile_for_cpu
from toxcurate.curate.speech.runtime import Floats
from toxcurate.errors import CurateError

Ticks = tuple[int, int]  # start and end, in hundredths of a second

_FRAME, _CONTEXT = 512, 64  # samples that Silero judges at a time, and those before them that it also sees
_BLOCK = 50 * _FRAME  # 1.6 s: a whole number of frames and of ticks
_FRAME_OF_TICK = np.arange(HOP // 2, _BLOCK, HOP) // _FRAME
_FULL_SCALE = 2**15 - 1

# A stretch that stays above the low mark is speech if it reaches the high one. Both are far below Silero's
# usual 0.5, to keep whispers and speech under music; words found in weak stretches are checked afterwards.
_LOW_MARK, _HIGH_MARK = 0.15, 0.4
_STILL_SPEAKING = 0.97


@dataclass
class Soundtrack:
    spool: IO[bytes]  # 16-bit samples
    duration: float
    voice: Floats
    level: Floats  # decibels of full scale

    def read(self, span: Ticks) -> Samples:
        self.spool.seek(span[0] * HOP * 2)
        samples = np.frombuffer(self.spool.read((span[1] - span[0]) * HOP * 2), np.int16)
        return np.divide(samples, _FULL_SCALE, dtype=np.float32)

    def speech(self) -> list[Ticks]:
        return [(a, b) for a, b in runs(self.voice > _LOW_MARK) if self.voice[a:b].max() > _HIGH_MARK]


class VoiceDetector:
    """Silero VAD, from the file in its package. Importing the package itself would import torch."""

    def __init__(self) -> None:
        package = importlib.util.find_spec("silero_vad")
        if package is None or package.origin is None:
            raise CurateError("Voice detection needs the silero-vad package. Install toxcurate again.")
        model = Path(package.origin).parent / "data" / "silero_vad_16k_sequence.onnx"
        self._request = compile_for_cpu(model, INFERENCE_PRECISION_HINT="f32", INFERENCE_NUM_THREADS=1)

    def listen(self, chunks: Iterable[Samples], spool: IO[bytes]) -> Soundtrack:
        """Holds one block of sound at a time; the rest goes to `spool`."""
        state = fresh = (np.zeros((1, 1, 128), np.float32),) * 2
        context = np.zeros(_CONTEXT, np.float32)
        chances, levels, count = bytearray(), bytearray(), 0
        speaking = False
        for block in _blocks(chunks):
            count += len(block)
            block = np.pad(np.nan_to_num(block).clip(-1, 1), (0, _BLOCK - len(block)))
            spool.write(np.rint(block * _FULL_SCALE).astype(np.int16).tobytes())
            frames = sliding_window_view(np.concatenate([context, block]), _CONTEXT + _FRAME)[::_FRAME].copy()
            chance, *rest = self._request.infer([frames, *state]).to_tuple()
            state = tuple(rest)
            if speaking:
                # Silero gets used to a chant and stops hearing it, so after a voice it also listens afresh.
                chance = np.maximum(chance, self._request.infer([frames, *fresh])[0])
            speaking = chance.max() > _STILL_SPEAKING
            chances += chance[_FRAME_OF_TICK].tobytes()
            # The difference lifts high frequencies, where the weak consonants at the edges of words are.
            lifted = block - np.float32(0.9) * np.concatenate([context[-1:], block[:-1]])
            levels += (10 * np.log10(np.square(lifted).reshape(-1, HOP).mean(1) + 1e-10)).tobytes()
            context = block[-_CONTEXT:]
        voice, level = (np.frombuffer(values, np.float32)[: count // HOP] for values in (chances, levels))
        return Soundtrack(spool, count / SAMPLE_RATE, voice, level)


def runs(mask: NDArray[np.bool_]) -> list[Ticks]:
    """The stretches in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def joined(spans: Iterable[Ticks], gap: int) -> list[Ticks]:
    """Joins sorted spans that are at most `gap` apart."""
    result: list[Ticks] = []
    for start, end in spans:
        if result and start - result[-1][1] <= gap:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _blocks(chunks: Iterable[Samples]) -> Iterator[Samples]:
    pending = np.zeros(0, np.float32)
    for chunk in chunks:
        pending = np.concatenate([pending, chunk])
        while len(pending) >= _BLOCK:
            yield pending[:_BLOCK]
            pending = pending[_BLOCK:]
    if len(pending):
        yield pending
