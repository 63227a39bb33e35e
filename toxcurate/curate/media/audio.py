"""Sound as mono float32 samples, where sample n is heard n / rate seconds into the recording."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

from toxcurate.curate.media.polarity import CONTEXT_SECONDS, in_phase
from toxcurate.curate.media.recording import MAX_SECONDS, MediaError, OpenMedia, open_recording
from toxcurate.curate.media.tracks import (
    COMPARING_RATE,
    Tracks,
    is_other_version,
    sort_tracks,
    stretches_to_compare,
)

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
    with open_recording(path) as recording, ExitStack() as files:
        mixed = other_tracks(recording).mixed
        readers = {None: recording} | {track: files.enter_context(open_recording(path)) for track in mixed}
        tracks = [
            _lay_out(_pieces(reader, _decode(reader, _only(reader, track, mixed)), rate), 0)
            for track, reader in readers.items()
        ]
        yield from _mix(tracks) if mixed else tracks[0]


def read_audio(path: Path | str, start: float, end: float, rate: int = SAMPLE_RATE) -> Samples:
    """Exactly the samples from `start` to `end` seconds; silence wherever the file has none."""
    samples, mixed = _read_track(path, start, end, rate)
    if mixed:
        others = [_read_track(path, start, end, rate, track, mixed)[0] for track in mixed]
        samples = np.sum([samples, *others], axis=0).clip(-1, 1)
    return samples


def other_tracks(recording: OpenMedia) -> Tracks:
    """Which are heard with the main one, as the other people in a call are, and which differ and are not."""
    if not recording.other_tracks:
        return Tracks()
    status = recording.path.stat()
    return _compare_tracks(recording.path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=64)
def _compare_tracks(path: Path, _size: int, _modified: int) -> Tracks:
    with open_recording(path) as recording:
        main, others = recording.audio, recording.other_tracks
        assert main is not None
        indexes = [track.index for track in others]
        candidates = [track.index for track in others if not is_other_version(track, main)]
        stretches = stretches_to_compare((recording.container.duration or 0) / av.time_base)
    sounds: dict[int | None, Samples] = {}
    for track in [None, *candidates] if candidates else []:
        with suppress(MediaError):  # a track that cannot be read goes unheard
            parts = [_read_track(path, *span, COMPARING_RATE, track, candidates)[0] for span in stretches]
            sounds[track] = np.concatenate(parts)
    readable = {track: sound for track, sound in sounds.items() if track is not None and len(sound)}
    if None not in sounds or not readable:
        return Tracks(unheard=tuple(indexes))
    found = sort_tracks(sounds[None], readable, whole=len(stretches) == 1)
    return Tracks(found.mixed, tuple(i for i in indexes if i in found.unheard or i not in readable))


def _read_track(
    path: Path | str,
    start: float,
    end: float,
    rate: int,
    track: int | None = None,
    mixed: Sequence[int] | None = None,
) -> tuple[Samples, Sequence[int]]:
    """Also returns `mixed`, the tracks that share the timeline, which by default are the file's own."""
    first = round(start * rate)
    samples = np.zeros(round(end * rate) - first, np.float32)
    for run_up in (*(seconds for seconds in _RUN_UPS if seconds < start), None):
        # A new decoder each time: AAC's noise generator would make the result depend on earlier reads.
        with open_recording(path) as recording:
            mixed = other_tracks(recording).mixed if mixed is None else mixed
            stream = _only(recording, track, mixed)
            if run_up is not None:
                with suppress(av.FFmpegError):
                    recording.seek(stream, start - run_up)
            pieces = _pieces(recording, _decode(recording, stream, until=end + CONTEXT_SECONDS), rate)
            head = next(pieces, None)
            # A seek that landed late has missed some of the span.
            if head is not None and (run_up is None or head[0] <= first):
                _fill(samples, _lay_out(chain([head], pieces), first))
                break
    return samples, mixed or ()


def _only(recording: OpenMedia, track: int | None, mixed: Sequence[int]) -> AudioStream:
    """Readies one sound stream for decoding: the one with this index, or the main one."""
    stream = next((other for other in recording.other_tracks if other.index == track), recording.audio)
    if stream is None:
        raise MediaError("no-audio", f"{recording.path.name} has no sound.")
    recording.include(mixed)
    recording.read_only(stream)
    stream.codec_context.thread_count = 1
    return stream


def _mix(tracks: list[Iterator[Samples]]) -> Iterator[Samples]:
    """Adds up tracks whose chunks, and lengths, differ."""
    nothing = np.zeros(0, np.float32)
    waiting = [nothing] * len(tracks)
    while True:
        waiting = [w if len(w) else next(track, nothing) for w, track in zip(waiting, tracks, strict=True)]
        if not (length := min((len(part) for part in waiting if len(part)), default=0)):
            return
        yield np.sum([part[:length] for part in waiting if len(part)], axis=0).clip(-1, 1)
        waiting = [part[length:] for part in waiting]


def _decode(
    recording: OpenMedia, stream: AudioStream, until: float = float("inf")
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


def _mixable(recording: OpenMedia, frame: av.AudioFrame) -> av.AudioFrame:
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
    recording: OpenMedia, frames: Iterable[av.AudioFrame], rate: int
) -> Iterator[tuple[int, Samples]]:
    """Resampled sound, each piece with its first sample's number. A gap or a new format starts afresh."""
    resampler: av.AudioResampler | None = None
    position, expected, current = 0, 0.0, None
    for frame in in_phase(frames):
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


def _check_jump(recording: OpenMedia, before: float, after: float) -> None:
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


def _fill(target: Samples, chunks: Iterator[Samples]) -> None:
    filled = 0
    for chunk in chunks:
        part = chunk[: len(target) - filled]
        target[filled : filled + len(part)] = part
        filled += len(part)
        if filled == len(target):
            break
