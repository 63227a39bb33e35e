"""Writing clips, on every core: H.264 and AAC in mp4 for browsers, and 16 kHz mono WAV for models.

Where the source is H.264 already, the frames from a clip's first key frame are copied, and only those around
them are encoded. The same source, span and silences give the same bytes.
"""

import os
import threading
import wave
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeVar

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.stream import VideoStream

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples, read_audio
from toxcurate.curate.media.copying import CodedFrame, FrameRun, find_run
from toxcurate.curate.media.h264 import Graft, Unsuitable
from toxcurate.curate.media.pictures import BrowserShape, Pictures
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError, OpenMedia, open_recording
from toxcurate.files import atomic_path

MAX_CLIP_SECONDS = 3600

_AAC_RATE, _AAC_BITS_PER_SECOND = 32_000, 64_000
# The fastest preset, plus deblocking and finer motion, which buy the most for their time. A constant
# quantiser spares x264 its look-ahead. `Graft` relies on this preset's CAVLC and lack of B-frames.
_X264 = {
    "preset": "ultrafast",
    "qp": "27",
    "forced-idr": "1",
    "x264-params": "deblock=0,0:subme=1:keyint=120",
}
_MP4 = {"movflags": "+faststart", "fflags": "+bitexact"}

Job = TypeVar("Job")
Result = TypeVar("Result")

# Neighbouring clips share a decoder. Longer batches would leave cores idle at the end.
_MOST_CUTS_PER_BATCH = 8


class ClipWriter(ExitStack):
    """Cuts clips out of one file. Give it spans in order, and it decodes each picture once."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.source = source
        self.info = probe(source)

    def write_audio(
        self, start: float, end: float, path: Path, silences: Sequence[tuple[float, float]] = ()
    ) -> None:
        """A source without sound gives silence."""
        samples = self._sound(start, end, SAMPLE_RATE, silences)
        with atomic_path(path) as partial:
            write_wav(partial, [samples])

    def write_video(
        self, start: float, end: float, path: Path, silences: Sequence[tuple[float, float]] = ()
    ) -> None:
        samples = self._sound(start, end, _AAC_RATE, silences)
        pictures, period = self._pictures, float(1 / self._pictures.rate)
        # Each new frame takes the picture at its middle, so none is more than half a frame early or late.
        count = max(1, round((end - start) / period))
        times = [start + (index + 0.5) * period for index in range(count)]
        first = pictures.at(times[0])
        shape = BrowserShape(first, pictures.pixel_aspect)
        with (
            atomic_path(path) as partial,
            av.open(str(partial.absolute()), "w", "mp4", container_options=_MP4) as output,
        ):
            video = _add_video(output, shape, first, pictures.rate)
            sound = _encode_sound(output, samples)[::-1]
            run = find_run(self._recording, times) if shape.keeps(first) else None
            for packet in _video_packets(video, lambda index: shape(pictures.at(times[index])), count, run):
                while sound and (sound[-1].pts or 0) <= (packet.dts or 0) * period * _AAC_RATE:
                    output.mux(sound.pop())
                output.mux(packet)
            output.mux(sound[::-1])

    @cached_property
    def _pictures(self) -> Pictures:
        return self.enter_context(Pictures(self.source))

    @cached_property
    def _recording(self) -> OpenMedia:
        return self.enter_context(open_recording(self.source))

    def _sound(self, start: float, end: float, rate: int, silences: Sequence[tuple[float, float]]) -> Samples:
        if not (0 <= start < min(end - 0.001, self.info.duration) and end - start <= MAX_CLIP_SECONDS):
            raise MediaError(
                "bad-span",
                f"Cannot cut {start:g} to {end:g} s from {self.source.name}, which lasts "
                f"{self.info.duration:g} s. A clip starts inside it, and lasts at most {MAX_CLIP_SECONDS} s.",
            )
        if not self.info.has_audio:
            return np.zeros(round(end * rate) - round(start * rate), np.float32)
        samples = read_audio(self.source, start, end, rate)
        for silence in silences:
            first, last = (round(min(max(time, start), end) * rate) - round(start * rate) for time in silence)
            samples[first:last] = 0
        return samples


def write_wav(path: Path, pieces: Iterable[Samples]) -> None:
    """The pieces one after the other, as 16-bit mono at `SAMPLE_RATE`."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for samples in pieces:
            file.writeframes(np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes())


def write_clip(
    source: Path, start: float, end: float, *, video: Path | None = None, audio: Path | None = None
) -> None:
    """Cuts one span, in seconds, into whichever of the two files is named."""
    with ClipWriter(source) as writer:
        if video is not None:
            writer.write_video(start, end, video)
        if audio is not None:
            writer.write_audio(start, end, audio)


@dataclass(frozen=True)
class Cut:
    key: str
    start: float
    end: float
    files: dict[str, Path]  # by "video" and "audio"; a file that exists already is left as it is
    silences: Sequence[tuple[float, float]] = ()  # starts and ends, in the source's seconds


Encoded = list[tuple[Cut, MediaError | None]]


def encode_cuts(by_media: Mapping[Path, list[Cut]], workers: int | None = None) -> Iterator[Encoded]:
    """Yields a few cuts at a time as they are finished, each with the reason if it could not be made."""
    workers = workers or _cores()
    size = max(1, min(_MOST_CUTS_PER_BATCH, sum(map(len, by_media.values())) // (4 * workers)))
    batches = []
    for media, cuts in by_media.items():
        in_order = sorted(cuts, key=lambda cut: cut.start)
        batches += [(media, in_order[first : first + size]) for first in range(0, len(cuts), size)]
    return in_threads(lambda batch, stop: _encode(*batch, stop), batches, workers)


def in_threads(
    work: Callable[[Job, threading.Event], Result], jobs: Iterable[Job], workers: int | None = None
) -> Iterator[Result]:
    """Results in the order of the jobs. PyAV releases the GIL while it works, so threads fill the cores.

    `work` is also given an event, which is set once nobody waits for its result.
    """
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers or _cores())
    try:
        for future in [pool.submit(work, job, stop) for job in jobs]:
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def is_there(path: Path | str) -> bool:
    """A power cut can leave a renamed file empty. A `Path` for each of a million clips would take seconds."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return False
    return S_ISREG(status.st_mode) and status.st_size > 0


def _encode(media: Path, cuts: list[Cut], stop: threading.Event) -> Encoded:
    try:
        writer = ClipWriter(media)
    except MediaError as error:
        return [(cut, error) for cut in cuts]
    results: Encoded = []
    with writer:
        for cut in cuts:
            if stop.is_set():
                break
            try:
                for kind, path in cut.files.items():
                    if not is_there(path):
                        write = writer.write_video if kind == "video" else writer.write_audio
                        write(cut.start, cut.end, path, cut.silences)
                results.append((cut, None))
            except MediaError as error:
                results.append((cut, error))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _add_video(
    output: OutputContainer, shape: BrowserShape, first: av.VideoFrame, rate: Fraction
) -> VideoStream:
    stream: VideoStream = output.add_stream("libx264", rate, _X264, width=shape.width, height=shape.height)
    codec = stream.codec_context
    codec.pix_fmt, codec.sample_aspect_ratio = "yuv420p", Fraction(1)
    codec.thread_count = 1  # x264's output depends on its number of threads
    codec.time_base = 1 / rate
    codec.colorspace = shape(first).colorspace
    if not first.format.is_rgb:
        codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc
    return stream


def _video_packets(
    stream: VideoStream, picture: Callable[[int], av.VideoFrame], count: int, run: FrameRun | None
) -> Iterator["av.Packet[Any]"]:
    """A clip's `count` frames in the order of decoding: the run's copied, and the others encoded."""
    codec = stream.codec_context
    codec.open()
    try:
        graft = run and Graft(run.sets, codec.extradata or b"")
    except Unsuitable:
        graft = None

    def encoded(indices: Iterable[int], key_frame: int) -> Iterator["av.Packet[Any]"]:
        for index in indices:
            frame = picture(index)
            frame.pts, frame.time_base = index, codec.time_base
            frame.pict_type = PictureType.I if index == key_frame else PictureType.NONE
            yield from stream.encode(frame)
        yield from stream.encode(None)

    if not (run and graft):
        yield from encoded(range(count), 0)
        return
    codec.extradata, copied = graft.header, run.indices
    around = encoded([*range(copied.start), *range(copied.stop, count)], copied.stop)
    grafted = (CodedFrame(p.pts or 0, graft.rewrite(bytes(p)), p.is_keyframe) for p in around)
    delay = max(place - frame.index for place, frame in zip(copied, run.frames, strict=True))
    for place, frame in enumerate(chain(islice(grafted, copied.start), run.frames, grafted)):
        packet: av.Packet[Any] = av.Packet(frame.data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, codec.time_base, frame.is_key
        packet.pts, packet.dts, packet.duration = frame.index, place - delay, 1
        yield packet


def _encode_sound(output: OutputContainer, samples: Samples) -> list["av.Packet[AudioStream]"]:
    stream: AudioStream = output.add_stream("aac", _AAC_RATE, {"aac_coder": "fast"}, layout="mono")
    stream.bit_rate = _AAC_BITS_PER_SECOND
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="fltp", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = _AAC_RATE, 0, Fraction(1, _AAC_RATE)
    return [*stream.encode(frame), *stream.encode(None)]
