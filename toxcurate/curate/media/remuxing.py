"""Joining a picture file and a sound file without re-encoding, which yt-dlp needs an ffmpeg program for."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from math import remainder
from pathlib import Path
from typing import Any

import av
from av.stream import Stream

from toxcurate.curate.media.recording import MediaError, OpenMedia, open_recording

_MP4_CODECS = {"h264", "hevc", "av1", "vp9", "aac", "mp3", "opus"}
_BARE_STREAMS = {"aac", "mp3", "ac3", "eac3"}
_HLS_TAG, _LONGEST_TAG = b"com.apple.streaming.transportStreamTimestamp\0", 65_536  # bytes
_MPEG_TICKS = 90_000  # a second


def join_streams(picture_file: Path, sound_file: Path, stem: Path) -> Path:
    """Writes `stem` as .mp4, or as .mkv where mp4 cannot hold the codecs, and returns that path."""
    with ExitStack() as files:
        pictures, sounds = (files.enter_context(open_recording(path)) for path in (picture_file, sound_file))
        if pictures.video is None or sounds.audio is None:
            raise MediaError("unreadable", "The site sent no picture or no sound. Run the command again.")
        parts: list[tuple[OpenMedia, Stream]] = [(pictures, pictures.video), (sounds, sounds.audio)]
        codecs = {stream.codec_context.codec.canonical_name for _, stream in parts}
        path = stem.with_suffix(".mp4" if codecs <= _MP4_CODECS else ".mkv")
        output = files.enter_context(av.open(str(path), "w", container_options={"fflags": "+bitexact"}))
        # Opaque: copy the stream's parameters without looking for an encoder, which AV1's decoder lacks.
        targets = [output.add_stream_from_template(stream, opaque=True) for _, stream in parts]
        starts = pictures.origin, _start_of_sound(sounds, pictures.origin)
        copies = [
            _copy(recording, stream, target, start - recording.origin - min(starts))
            for (recording, stream), target, start in zip(parts, targets, starts, strict=True)
        ]
        for _, packet in heapq.merge(*copies, key=lambda timed: timed[0]):
            output.mux(packet)
    return path


def _start_of_sound(sounds: OpenMedia, picture_start: float) -> float:
    """On the picture's clock. A bare stream has none, but in HLS a tag gives its start (RFC 8216, 3.4)."""
    if sounds.container.format.name not in _BARE_STREAMS:
        return sounds.origin
    with sounds.path.open("rb") as file:
        stamp = file.read(_LONGEST_TAG).partition(_HLS_TAG)[2][:8]
    if not stamp:
        return picture_start
    # The clock wraps, and FFmpeg gives a start just before that as negative.
    return picture_start + remainder(int.from_bytes(stamp) / _MPEG_TICKS - picture_start, 2**33 / _MPEG_TICKS)


def _copy(
    recording: OpenMedia, stream: Stream, target: Stream, shift: float
) -> Iterator[tuple[float, "av.Packet[Any]"]]:
    """Each packet with its time, `shift` seconds later."""
    for packet in recording.packets(stream):
        stamp = packet.dts if packet.dts is not None else packet.pts
        if packet.size and stamp is not None and packet.time_base:
            ticks = round(shift / packet.time_base)
            packet.pts, packet.dts = (stamp if packet.pts is None else packet.pts) + ticks, stamp + ticks
            time = float(packet.dts * packet.time_base)
            packet.stream = target
            yield time, packet
