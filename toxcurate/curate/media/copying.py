"""Finding the frames of a clip that can be copied from an H.264 source as they are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import av
from av.bitstream import BitStreamFilterContext
from av.video.stream import VideoStream

from toxcurate.curate.media import h264
from toxcurate.curate.media.pictures import ROUNDING_SECONDS
from toxcurate.curate.media.recording import OpenMedia

_FEWEST_FRAMES = 8  # a shorter run saves less than the key frame after it costs
_MOST_FRAMES = 3600  # they are held in memory
_MOST_REORDERED = 16  # frames that H.264 may decode before one that is shown earlier
_MOST_BITS_PER_PIXEL = 0.3  # about twice what encoding afresh takes


@dataclass(frozen=True)
class CodedFrame:
    index: int  # in the clip, in the order of showing
    data: bytes  # its slices alone: a stream's other units can hold captions
    is_key: bool


@dataclass(frozen=True)
class FrameRun:
    """Neighbouring frames that depend on no others, in the order of decoding."""

    frames: list[CodedFrame]
    sets: tuple[bytes, bytes]  # their sequence and picture parameter sets

    @property
    def indices(self) -> range:
        return range(self.frames[0].index, self.frames[0].index + len(self.frames))


def find_run(recording: OpenMedia, times: Sequence[float]) -> FrameRun | None:
    """For a clip that shows the pictures at `times`: the longest run from its first key frame.

    None if there is none to be sure of, or worth having.
    """
    stream, times = recording.video, times[:_MOST_FRAMES]
    assert stream is not None
    # Streams with their sets in the container's header, as in mp4 and Matroska, also have exact times.
    is_h264 = stream.name == "h264" and (stream.codec_context.extradata or b"").startswith(b"\1")
    if not is_h264 or len(times) < _FEWEST_FRAMES:
        return None
    try:
        frames, sets = _read_frames(recording, stream, times)
    except (av.FFmpegError, h264.Unsuitable):
        return None
    run = _whole_run(frames, len(times))
    bits, pixels = sum(8 * len(frame.data) for frame in run), len(run) * stream.width * stream.height
    one_of_each = list(map(h264.unit_type, sets)) == [h264.SEQUENCE_SET, h264.PICTURE_SET]
    if one_of_each and len(run) >= _FEWEST_FRAMES and bits <= _MOST_BITS_PER_PIXEL * pixels:
        return FrameRun(run, (sets[0], sets[1]))
    return None


def _read_frames(
    recording: OpenMedia, stream: VideoStream, times: Sequence[float]
) -> tuple[list[CodedFrame], list[bytes]]:
    """From the clip's first key frame to just past its end, and the parameter sets among them.

    A packet that is not made of whole units raises, so damage is left to a decoder, which hides it.
    """
    frames: list[CodedFrame] = []
    sets: dict[bytes, None] = {}
    to_annex_b = BitStreamFilterContext("h264_mp4toannexb", stream)
    tick = float(stream.time_base or 1)
    before, past_the_end = 2 * times[0] - times[1], 0
    recording.read_only(stream)
    recording.seek(stream, before)
    for packet in recording.packets(stream):
        if packet.pts is None or past_the_end > _MOST_REORDERED:
            break
        time = packet.pts * tick - recording.origin - ROUNDING_SECONDS
        index, is_damaged = bisect_left(times, time), packet.is_corrupt
        past_the_end += index == len(times)
        if not frames and not (packet.is_keyframe and time > before):
            continue
        units = [unit for whole in to_annex_b.filter(packet) for unit in h264.split_units(bytes(whole))]
        slices = [unit for unit in units if h264.unit_type(unit) in (h264.SLICE, h264.KEY_SLICE)]
        if is_damaged or not slices or any(b"\0\0\0" in unit for unit in slices):
            raise h264.Unsuitable
        is_key = h264.unit_type(slices[0]) == h264.KEY_SLICE
        if frames or is_key:
            frames.append(CodedFrame(index, h264.join_units(slices), is_key))
            sets |= {u: None for u in units if h264.unit_type(u) in (h264.SEQUENCE_SET, h264.PICTURE_SET)}
    return frames, list(sets)


def _whole_run(frames: list[CodedFrame], length: int) -> list[CodedFrame]:
    """The most frames from the first that fill neighbouring places of a clip of `length`, one to a place."""
    uses = Counter(frame.index for frame in frames)
    count = last = 0
    for taken, frame in enumerate(frames, 1):
        if not frames[0].index <= frame.index < length or uses[frame.index] > 1:
            break
        last = max(last, frame.index)
        if last - frames[0].index + 1 == taken:
            count = taken
    return frames[:count]
