"""An open media file: the streams that we use, and the one timeline that they share.

Every time in this package is in seconds from the start of whichever of the two streams starts first, as a
player shows it. A stream that starts late is preceded by silence, or by its first picture.
"""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream
from av.video.stream import VideoStream

from toxcurate.errors import CurateError

MAX_SECONDS = 48 * 3600
MAX_PIXELS = 8192 * 8192
MAX_DECODED_PIXELS = MAX_PIXELS * 9 // 8  # decoders pad a picture

# FFmpeg also opens playlists, which name other files and hosts, and shows text files as video. Allow neither.
_CONTAINERS = (
    "mov,matroska,avi,flv,mpeg,mpegts,ogg,asf,mxf,dv,rm,"  # video
    "wav,w64,flac,mp3,aac,ac3,eac3,aiff,au,amr,caf,nistsphere,wv,ape"
)
# MPEG streams have no header, and by default a picture that starts over 5 s late is missed. The search still
# ends after 5 MB.
_LATE_STREAMS = {"analyzeduration": str(600 * av.time_base)}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
NOT_THE_SOUNDTRACK = Disposition.dub | Disposition.comment | Disposition.visual_impaired


class MediaError(CurateError):
    """A file cannot be used. `reason` is a short code for the record; the message is for people."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, str(self))


class OpenMedia:
    """One picture stream and the main sound stream of a file; either may be absent."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path = path
        self.container = container
        pictures = [s for s in container.streams.video if _is_footage(s)]
        sounds = [s for s in container.streams.audio if s.codec_context is not None]
        self.video: VideoStream | None = max(pictures, key=_picture_rank, default=None)
        self.audio: AudioStream | None = max(sounds, key=_sound_rank, default=None)
        self.other_tracks = [s for s in sounds if s is not self.audio]
        self.streams: list[Stream] = [s for s in (self.video, self.audio) if s is not None]
        if not self.streams:
            raise MediaError(
                "unreadable",
                f"{path.name} holds no sound or picture that can be decoded. Check that it plays, and "
                "is at most 8192 x 8192 pixels.",
            )
        if self.video is not None and self.video.width * self.video.height > MAX_PIXELS:
            raise MediaError("too-large", f"{path.name} is over 8192 x 8192 pixels. Scale it down first.")
        self.origin = self._origin()

    def include(self, tracks: Iterable[int]) -> None:
        """Lets these streams, by index, bear on the timeline too."""
        self.streams += [self.container.streams[index] for index in tracks]
        self.origin = self._origin()

    def _origin(self) -> float:
        starts = [
            float(s.start_time * s.time_base)
            for s in self.streams
            if s.start_time is not None and s.time_base
        ]
        first = min(starts, default=0.0)
        # A start just below zero is the encoder's warm-up, which decoders drop.
        return 0.0 if -1.0 < first < 0.0 else first

    def read_only(self, stream: Stream) -> None:
        """Let the demuxer skip the bytes of every other stream."""
        for other in self.container.streams:
            if other.index != stream.index:
                other.discard = Discard.all

    def seek(self, stream: Stream, seconds: float) -> None:
        """Go to a key frame at or before `seconds`. Files without an index may land later: check."""
        assert stream.time_base is not None
        self.container.seek(int((seconds + self.origin) / stream.time_base), stream=stream)

    def key_frame_before(self, seconds: float) -> float | None:
        """When the picture's last key frame before `seconds` is, if the index reaches beyond that time."""
        assert self.video is not None and self.video.time_base is not None
        index, tick = self.video.index_entries, self.video.time_base
        place = index.search_timestamp(wanted := int((seconds + self.origin) / tick))
        if place < 0 or index[-1].timestamp < wanted:
            return None
        return float(index[place].timestamp * tick) - self.origin

    def packets(self, *streams: Stream) -> Iterator["av.Packet[Any]"]:
        """Packets up to where the file ends or breaks off; then empty ones, which flush the decoders."""
        try:
            yield from self.container.demux(*streams)
        # PyAV raises IndexError at the end of a broadcast stream that gained a track on the way.
        except (av.InvalidDataError, av.EOFError, IndexError):
            for stream in streams:
                flush: av.Packet[Any] = av.Packet()
                flush.stream, flush.time_base = stream, stream.time_base or Fraction(1)
                yield flush


@contextmanager
def open_recording(path: Path | str) -> Iterator[OpenMedia]:
    """Open a local file. Whatever FFmpeg cannot read in it, now or later, is raised as a `MediaError`."""
    path = Path(path)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on too long a name)
        raise MediaError("missing", f"{path} is missing. Scrape its source again to restore it.")
    if path.stat().st_size == 0:
        raise MediaError("empty", f"{path.name} is empty (0 bytes). Copy or download it again.")
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file", **_LATE_STREAMS}
    try:
        with av.open(
            str(path.absolute()),
            container_options=options,
            options={"max_pixels": str(MAX_DECODED_PIXELS)},  # opening a file decodes its first pictures
            metadata_errors="replace",
        ) as container:
            yield OpenMedia(path, container)
    except PermissionError as error:
        raise MediaError("unreadable", f"{path.name} cannot be read: permission denied.") from error
    except av.FFmpegError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise  # about a file being written
        raise MediaError(
            "unreadable",
            f"{path.name} is not audio or video, or is damaged ({error.strerror}). Check that it plays.",
        ) from error


def _is_footage(stream: VideoStream) -> bool:
    """Cover art is a video stream to FFmpeg: marked as such, or simply one picture long."""
    if stream.codec_context is None or stream.disposition & _NOT_FOOTAGE:
        return False
    return stream.frames != 1 and stream.width > 0


def _picture_rank(stream: VideoStream) -> tuple[bool, int]:
    return bool(stream.disposition & Disposition.default), stream.width * stream.height


def _sound_rank(stream: AudioStream) -> tuple[bool, bool, bool, int]:
    kind = stream.disposition
    return (
        bool(kind & Disposition.original),
        not kind & NOT_THE_SOUNDTRACK,
        bool(kind & Disposition.default),
        min(stream.sample_rate, 16_000),  # beyond what speech models hear, the first track wins
    )
