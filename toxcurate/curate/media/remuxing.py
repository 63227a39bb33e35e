"""Joining a picture file and a sound file without re-encoding, which yt-dlp needs an ffmpeg program for."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av
from av.stream import Stream

from toxcurate.curate.media.recording import MediaError, Recording, open_recording

_MP4_CODECS = {"h264", "hevc", "av1", "vp9", "aac", "mp3", "opus"}


def join_streams(picture_file: Path, sound_file: Path, stem: Path) -> Path:
    """Writes `stem` as .mp4, or as .mkv where mp4 cannot hold the codecs, and returns that path."""
    with ExitStack() as files:
        pictures, sounds = (files.enter_context(open_recording(path)) for path in (picture_file, sound_file))
        if pictures.video is None or sounds.audio is None:
            raise MediaError("unreadable", "The site sent no picture or no sound. Run the command again.")
        parts: list[tuple[Recording, Stream]] = [(pictures, pictures.video), (sounds, sounds.audio)]
        codecs = {stream.codec_context.codec.canonical_name for _, stream in parts}
        path = stem.with_suffix(".mp4" if codecs <= _MP4_CODECS else ".mkv")
        output = files.enter_context(av.open(str(path), "w", container_options={"fflags": "+bitexact"}))
        # Opaque: copy the stream's parameters without looking for an encoder, which AV1's decoder lacks.
        targets = [output.add_stream_from_template(stream, opaque=True) for _, stream in parts]
        copies = [_copy(*part, target) for part, target in zip(parts, targets, strict=True)]
        for _, packet in heapq.merge(*copies, key=lambda timed: timed[0]):
            output.mux(packet)
    return path


def _copy(recording: Recording, stream: Stream, target: Stream) -> Iterator[tuple[float, "av.Packet[Any]"]]:
    for packet in recording.packets(stream):
        stamp = packet.dts if packet.dts is not None else packet.pts
        if packet.size and stamp is not None and packet.time_base:
            time = float(stamp * packet.time_base)
            packet.stream = target
            yield time, packet
