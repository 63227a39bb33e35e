"""Sound as mono float32 samples, where sample n is heard n / rate seconds into the recording."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

from toxcurate.curate.media.recording import MAX_SECONDS, MediaError, Recording, open_recording

SAMPLE_RATE = 16_000
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 1000, 768_000  # of a file; beyond these, resampling takes gigabytes
MAX_CHANNELS = 64
Samples = NDArray[np.float32]

_CHUNK_SAMPLES = 2**15
_MOST_PLACED_CHANNELS = 8  # FFmpeg mixes channels by their place in the room, which more rarely have
_LOUDEST = 1000.0  # times full scale, which float sound may exceed
# Timestamps wobble (Matroska rounds them, Vorbis blocks overlap). Only a larger step is a real gap.
_JITTER_SECONDS = 0.03
_MAX_REWIND_SECONDS = 5.0
# Decoders need a run-up after a seek, and files without an index can land late: go further back each time.
_RUN_UPS = (0.5, 5.0, 60.0)


def stream_audio(path: Path | str, rate: int = SAMPLE_RATE) -> Iterator[Samples]:
    """The whole soundtrack in chunks of a few seconds, with silence for a late start and for gaps.

    Raises `MediaError`, with the reason "no-audio" if the file has no sound.
    """
    with open_recording(path) as recording:
        stream = _soundtrack(recording)
        yield from _lay_out(_pieces(recording, _decode(recording, stream), rate), 0)


def read_audio(path: Path | str, start: float, end: float, rate: int = SAMPLE_RATE) -> Samples:
    """Exactly the samples from `start` to `end` seconds; silence wherever the file has none."""
    first = round(start * rate)
    samples = np.zeros(round(end * rate) - first, np.float32)
    for run_up in (*(seconds for seconds in _RUN_UPS if seconds < start), None):
        # A new decoder each time: AAC's noise generator would make the result depend on earlier reads.
        with open_recording(path) as recording:
            stream = _soundtrack(recording)
            if run_up is not None:
                with suppress(av.FFmpegError):
                    recording.seek(stream, start - run_up)
            pieces = _pieces(recording, _decode(recording, stream, until=end + 0.1), rate)
            if _fill(samples, first, pieces, must_start_earlier=run_up is not None):
                break
    return samples


def _soundtrack(recording: Recording) -> AudioStream:
    if recording.audio is None:
        raise MediaError("no-audio", f"{recording.path.name} has no sound.")
    recording.read_only(recording.audio)
    recording.audio.codec_context.thread_count = 1
    return recording.audio


def _decode(
    recording: Recording, stream: AudioStream, until: float = float("inf")
) -> Iterator[av.AudioFrame]:
    decoded = damaged = False
    for packet in recording.packets(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            damaged = True  # one bad packet leaves a short gap
            continue
        for frame in frames:
            decoded = True
            yield _mixable(recording, frame)
            if frame.time is not None and frame.time - recording.origin > until:
                return
    if damaged and not decoded:
        raise MediaError("unreadable", f"The sound of {recording.path.name} is damaged. Check that it plays.")


def _mixable(recording: Recording, frame: av.AudioFrame) -> av.AudioFrame:
    channels = frame.layout.nb_channels
    if not MIN_SAMPLE_RATE <= frame.sample_rate <= MAX_SAMPLE_RATE or channels > MAX_CHANNELS:
        raise MediaError(
            "unreadable",
            f"{recording.path.name} has {channels} channels at {frame.sample_rate:,} Hz. Convert it to "
            f"at most {MAX_CHANNELS} channels, at {MIN_SAMPLE_RATE:,} to {MAX_SAMPLE_RATE:,} Hz.",
        )
    if channels <= _MOST_PLACED_CHANNELS:
        return frame
    (packed,) = av.AudioResampler("flt", threads=1).resample(frame)
    mixed = packed.to_ndarray().reshape(-1, channels).mean(axis=1, dtype=np.float32)
    mono = av.AudioFrame.from_ndarray(mixed[np.newaxis], format="flt", layout="mono")
    mono.sample_rate, mono.pts = frame.sample_rate, frame.pts
    mono.time_base = frame.time_base or Fraction(1, frame.sample_rate)
    return mono


def _pieces(
    recording: Recording, frames: Iterable[av.AudioFrame], rate: int
) -> Iterator[tuple[int, Samples]]:
    """Resampled sound, each piece with its first sample's number. A gap or a new format starts afresh."""
    resampler: av.AudioResampler | None = None
    position, expected, current = 0, 0.0, None
    for frame in frames:
        time = expected if frame.time is None else frame.time - recording.origin
        kind = (frame.sample_rate, frame.format.name, frame.layout.name)
        jumped = resampler is None or abs(time - expected) > _JITTER_SECONDS
        if resampler is None or jumped or kind != current:
            if resampler is not None:
                _check_jump(recording, expected, time)
                yield from _numbered(resampler.resample(None), position)
            # Without the cap, mixing loud stereo down to float mono exceeds full scale.
            resampler = av.AudioResampler(
                "flt", "mono", rate, _CHUNK_SAMPLES, {"rematrix_maxval": "1"}, threads=1
            )
            expected = time if jumped else expected
            position, current = round(expected * rate), kind
        expected += frame.samples / frame.sample_rate
        for piece in _numbered(resampler.resample(frame), position):
            yield piece
            position += len(piece[1])
    if resampler is not None:
        yield from _numbered(resampler.resample(None), position)


def _check_jump(recording: Recording, before: float, after: float) -> None:
    if after < before - _MAX_REWIND_SECONDS or after > MAX_SECONDS:
        raise MediaError(
            "broken-timeline",
            f"The clock of {recording.path.name} jumps from {before:.0f} s to {after:.0f} s, as when "
            "files are joined end to end. Add the parts separately, or re-encode it.",
        )


def _numbered(frames: Iterable[av.AudioFrame], position: int) -> Iterator[tuple[int, Samples]]:
    for frame in frames:
        samples = frame.to_ndarray()[0].astype(np.float32)
        # Damaged float sound holds NaN and infinities, which would spread to everything computed from it.
        samples[~(np.abs(samples) <= _LOUDEST)] = 0
        yield position, samples
        position += frame.samples


def _lay_out(pieces: Iterable[tuple[int, Samples]], cursor: int) -> Iterator[Samples]:
    """Make pieces contiguous from sample `cursor`: fill gaps with silence, and drop what overlaps."""
    for position, samples in pieces:
        while cursor < position:
            gap = min(position - cursor, _CHUNK_SAMPLES)
            yield np.zeros(gap, np.float32)
            cursor += gap
        fresh = samples[cursor - position :]
        if len(fresh):
            yield fresh
            cursor += len(fresh)


def _fill(
    target: Samples, first: int, pieces: Iterator[tuple[int, Samples]], *, must_start_earlier: bool
) -> bool:
    """Copy sound from sample `first` on into `target`. False if a seek landed too late to be trusted."""
    head = next(pieces, None)
    if head is None or (must_start_earlier and head[0] > first):
        return False
    filled = 0
    for chunk in _lay_out(chain([head], pieces), first):
        part = chunk[: len(target) - filled]
        target[filled : filled + len(part)] = part
        filled += len(part)
        if filled == len(target):
            break
    return True
