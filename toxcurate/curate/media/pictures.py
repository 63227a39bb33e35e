"""The picture that a player shows at a given time, and its upright, square-pixel form."""

import math
from collections.abc import Generator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from toxcurate.curate.media.recording import MAX_DECODED_PIXELS, MediaError, open_recording

MAX_SHORT_SIDE, MAX_LONG_SIDE = 480, 1280
MIN_FRAME_RATE, MAX_FRAME_RATE = 10, 60

# Files without an index can land after the time asked for: go further back each time.
_RUN_UPS = (0.0, 2.0, 15.0, 120.0)
# A seek decodes from the key frame before its time. It pays when it skips more than this.
_READ_ON_SECONDS = 0.3
_UNKNOWN_RUN_UP = 3.0  # seconds from a key frame that the file's index does not have
ROUNDING_SECONDS = 1e-6
# Of the matrices that H.273 numbers, FFmpeg's scaler lacks YCgCo, ICtCp and those of constant luminance.
_CONVERTIBLE_COLOURS, _UNSPECIFIED_COLOURS = frozenset({0, 1, 2, 4, 5, 6, 7, 9}), 2
# Two stretches are compared at this many moments, in this many rows of cells, and need this correlation.
_MOMENTS, _GRID, _SAME_PICTURE = 5, 6, 0.8

_Timed = tuple[float, av.VideoFrame]


class Pictures(AbstractContextManager["Pictures"]):
    """Reads a file's pictures at any times; cheapest when they come in order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_recording(path) as recording:
            if recording.video is None:
                raise MediaError("no-video", f"{path.name} has no moving picture.")
            self.rate = _constant_rate(recording.video)
            self.pixel_aspect = recording.video.sample_aspect_ratio or Fraction(1)
        self._frames = self._decode(None)
        self._shown: _Timed | None = None
        self._next: _Timed | None = None

    def __exit__(self, *_: object) -> None:
        self._frames.close()

    def at(self, seconds: float) -> av.VideoFrame:
        """The frame on screen: the first one before the stream starts, and the last one after it ends."""
        seconds += ROUNDING_SECONDS
        if self._shown is None or seconds < self._shown[0] or self._is_far_ahead(seconds):
            self._seek(seconds)
        while self._next is not None and self._next[0] <= seconds:
            self._shown, self._next = self._next, next(self._frames, None)
        assert self._shown is not None
        return self._shown[1]

    def _is_far_ahead(self, seconds: float) -> bool:
        if self._next is None or seconds <= (near := self._next[0] + _READ_ON_SECONDS):
            return False
        key_frame = self._recording.key_frame_before(seconds)
        return near < (seconds - _UNKNOWN_RUN_UP if key_frame is None else key_frame)

    def _seek(self, seconds: float) -> None:
        for target in (*(seconds - run_up for run_up in _RUN_UPS if run_up < seconds), None):
            self._frames.close()
            self._frames = self._decode(target)
            first = next(self._frames, None)
            if first is not None and (target is None or first[0] <= seconds):
                self._shown = (-math.inf, first[1]) if target is None else first
                self._next = next(self._frames, None)
                return
        raise MediaError("unreadable", f"The picture of {self.path.name} is damaged. Check that it plays.")

    def _decode(self, start: float | None) -> Generator[_Timed]:
        with open_recording(self.path) as recording:
            self._recording, stream = recording, recording.video
            assert stream is not None
            recording.read_only(stream)
            # The size can change on the way.
            stream.codec_context.options = {"max_pixels": str(MAX_DECODED_PIXELS)}
            stream.thread_count = 1  # whole clips run in parallel, which wastes less
            if start is not None:
                with suppress(av.FFmpegError):
                    recording.seek(stream, start)
            had_key_frame, time = start is None, -1 / float(self.rate)
            for packet in recording.packets(stream):
                had_key_frame = had_key_frame or packet.is_keyframe
                try:
                    frames = stream.decode(packet) if had_key_frame else []
                except av.FFmpegError:
                    continue  # the picture before a bad packet stays on screen
                for frame in frames:
                    if frame.colorspace not in _CONVERTIBLE_COLOURS:
                        frame.colorspace = _UNSPECIFIED_COLOURS  # wrong hues, where there would be no picture
                    time = time + 1 / self.rate if frame.time is None else frame.time - recording.origin
                    yield time, frame


def _constant_rate(stream: VideoStream) -> Fraction:
    """The stream's own rate, or a whole multiple or part of it, so that frames are kept or dropped evenly."""
    # In a variable-rate file the guessed rate can be the clock's, such as 1000.
    rates = (rate for rate in (stream.guessed_rate, stream.average_rate) if rate and rate <= 240)
    rate = Fraction(next(rates, 30)).limit_denominator(1001) or Fraction(MIN_FRAME_RATE)
    return rate * math.ceil(MIN_FRAME_RATE / rate) / math.ceil(rate / (MAX_FRAME_RATE + 1))


@dataclass(frozen=True)
class Orientation:
    """What turns a stored picture upright, in this order."""

    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x' = ax + cy, y' = bx + dy
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, plane: np.ndarray) -> np.ndarray:
        plane = plane.T if self.transposed else plane
        return plane[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1]


class BrowserShape:
    """Makes frames like `first` into upright yuv420p of even size, with square pixels, at most 480p."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction) -> None:
        self._orientation = Orientation.of(first)
        self._reformatter = VideoReformatter()
        # Nobody can see a stretch of 1%, and rescaling for it would blur every frame.
        width = first.width * (1.0 if abs(pixel_aspect - 1) < 0.01 else float(pixel_aspect))
        short, long = sorted((width, first.height))
        scale = min(1.0, MAX_SHORT_SIDE / short, MAX_LONG_SIDE / long)
        self._stored = [max(2, int(side * scale / 2 + 0.49) * 2) for side in (width, first.height)]
        self.width, self.height = self._stored[:: -1 if self._orientation.transposed else 1]

    def keeps(self, frame: av.VideoFrame) -> bool:
        """Whether the frame has this shape already."""
        shape = (frame.format.name, frame.width, frame.height, self._orientation)
        is_full_range = frame.color_range == ColorRange.JPEG
        return shape == ("yuv420p", self.width, self.height, Orientation()) and not is_full_range

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        width, height = self._stored
        frame = _convert(
            self._reformatter,
            frame,
            width,
            height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb else None,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.MPEG if frame.color_range == ColorRange.JPEG else frame.color_range,
            interpolation="BICUBIC",
        )
        if self._orientation == Orientation():
            return frame
        upright = av.VideoFrame(self.width, self.height, "yuv420p")
        upright.colorspace = frame.colorspace
        for source, target in zip(frame.planes, upright.planes, strict=True):
            pixels(target)[:] = self._orientation.apply(pixels(source))
        return upright


def _convert(
    reformatter: VideoReformatter, frame: av.VideoFrame, *shape: Any, **options: Any
) -> av.VideoFrame:
    try:
        return reformatter.reformat(frame, *shape, **{"threads": 1, **options})
    except av.FFmpegError as error:
        raise MediaError(
            "unreadable",
            f"Its picture ({frame.width} x {frame.height}, {frame.format.name}) cannot be converted. "
            "Re-encode it as H.264.",
        ) from error


def pixels(plane: Any) -> np.ndarray:
    """A view of an 8-bit plane, without the padding at the end of each line."""
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]


def thumbnail(frame: av.VideoFrame, orientation: Orientation, side: int) -> np.ndarray:
    """Mean brightness, 0 to 255, in a `side` x `side` grid over the upright picture."""
    small = _convert(VideoReformatter(), frame, side * 8, side * 8, "gray", interpolation="AREA")
    cells: np.ndarray = pixels(small.planes[0]).reshape(side, 8, side, 8).mean(axis=(1, 3))
    return orientation.apply(cells)


def show_the_same(one: tuple[Path, float, float], other: tuple[Path, float, float]) -> bool | None:
    """Whether two stretches, each a file with a start and an end, look alike. None if one has no picture."""
    try:
        ours, theirs = _moments(*one), _moments(*other)
    except MediaError:
        return None
    spread = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return bool(np.median((ours * theirs).sum(axis=1) / np.maximum(spread, 1)) >= _SAME_PICTURE)


def _moments(path: Path, start: float, end: float) -> np.ndarray:
    """A row for each of a few moments, with each cell's brightness less that of the whole picture."""
    with Pictures(path) as pictures:
        frames = [pictures.at(start + (end - start) * (n + 0.5) / _MOMENTS) for n in range(_MOMENTS)]
        cells = np.array([thumbnail(frame, Orientation.of(frame), _GRID).ravel() for frame in frames])
    return np.asarray(cells - cells.mean(axis=1, keepdims=True))
