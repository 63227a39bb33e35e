"""What a media file really holds, which is not always what its header claims."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.stream import Stream

from toxcurate.curate.media.audio import other_tracks
from toxcurate.curate.media.recording import MAX_SECONDS, MediaError, OpenMedia, open_recording

_SHORTEST_SECONDS = 0.002  # no clip can be cut from less
_TAIL_SECONDS = 10.0
_TRUNCATION_SECONDS = 1.0
# Other containers only estimate their length, so holding less than it means nothing.
_STATE_THEIR_LENGTH = {"mov", "matroska", "flac"}


@dataclass(frozen=True)
class MediaInfo:
    """`duration` is where the last sound or picture ends, in seconds. Width and height are as stored."""

    duration: float
    has_video: bool
    has_audio: bool
    width: int | None = None
    height: int | None = None
    sample_rate: int | None = None
    truncated: bool = False
    unheard_tracks: int = 0  # of sound that differs from what is heard, such as a dub


def probe(path: Path | str) -> MediaInfo:
    """Describes a file from its header and its last seconds. Raises `MediaError` if it is unusable."""
    with open_recording(path) as recording:
        recording.include(other_tracks(recording).mixed)
        claimed = _claimed_end(recording)
        ends: dict[int, float] = {}
        if claimed > 2 * _TAIL_SECONDS:
            with suppress(av.FFmpegError):
                recording.seek(recording.streams[0], claimed - _TAIL_SECONDS)
                ends, _ = _scan(recording)
        if len(ends) == len(recording.streams):
            return _describe(recording, ends, claimed)
    # The file is short, or a stream stops before the tail: read every packet.
    with open_recording(path) as recording:
        recording.include(other_tracks(recording).mixed)
        ends, packets = _scan(recording)
        if recording.video is not None and packets[recording.video.index] == 1:
            ends.pop(recording.video.index, None)  # cover art
        return _describe(recording, ends, claimed)


def _describe(recording: OpenMedia, ends: dict[int, float], claimed: float) -> MediaInfo:
    name = recording.path.name
    duration = max(ends.values(), default=0.0)
    if duration < _SHORTEST_SECONDS:
        raise MediaError(
            "empty", f"{name} has a header but no sound or moving picture. Copy or download it again."
        )
    if duration > MAX_SECONDS:
        raise MediaError("too-long", f"{name} lasts over {MAX_SECONDS // 3600} hours. Split it first.")
    video = recording.video if recording.video is not None and recording.video.index in ends else None
    audio = recording.audio if recording.audio is not None and recording.audio.index in ends else None
    return MediaInfo(
        duration=round(duration, 3),
        has_video=video is not None,
        has_audio=audio is not None,
        width=video.width if video else None,
        height=video.height if video else None,
        sample_rate=audio.sample_rate if audio else None,
        truncated=_claim_is_exact(recording) and duration < claimed - _TRUNCATION_SECONDS,
        unheard_tracks=len(other_tracks(recording).unheard),
    )


def _claimed_end(recording: OpenMedia) -> float:
    """Prefer the streams' own lengths: the container's also covers subtitles."""
    ends = [_stated_end(stream) for stream in recording.streams]
    if None in ends:
        return (recording.container.duration or 0) / av.time_base - max(recording.origin, 0.0)
    return max(end for end in ends if end is not None) - recording.origin


def _stated_end(stream: Stream) -> float | None:
    if not stream.duration or not stream.time_base:
        return None
    return float(((stream.start_time or 0) + stream.duration) * stream.time_base)


def _claim_is_exact(recording: OpenMedia) -> bool:
    if recording.container.format.name.split(",")[0] not in _STATE_THEIR_LENGTH:
        return False
    no_other_streams = len(recording.container.streams) == len(recording.streams)
    return no_other_streams or all(_stated_end(stream) is not None for stream in recording.streams)


def _scan(recording: OpenMedia) -> tuple[dict[int, float], Counter[int]]:
    """By stream index: where it ends, and how many packets it has from here on."""
    last: dict[int, int] = {}
    packets: Counter[int] = Counter()
    for packet in recording.packets(*recording.streams):
        stamp = packet.pts if packet.pts is not None else packet.dts
        if stamp is not None and packet.size:
            index, end = packet.stream_index, stamp + (packet.duration or 0)
            last[index] = max(last.get(index, end), end)
            packets[index] += 1
    ends = {
        s.index: float(last[s.index] * s.time_base) - recording.origin
        for s in recording.streams
        if s.index in last and s.time_base
    }
    return ends, packets
