"""Playing any source at once, whatever its format and length, by decoding only the stretch that is asked for.

The sound is one WAV file that exists only range by range, and is what the transcriber heard. The picture
comes as short silent pieces, which the page keeps in step with it. Nothing is kept for `forget` to miss.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import NonNegativeInt
from starlette.responses import Response, StreamingResponse

from toxcurate.curate.media.audio import SAMPLE_RATE, read_audio
from toxcurate.curate.media.encoding import is_there, write_clip
from toxcurate.curate.media.probe import probe
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.source_names import find_source
from toxcurate.workspace.queries.sources import get_source

# The page's picture.js and peaks.js divide time in the same way.
PICTURE_SECONDS = 4
PEAKS_SECONDS, PEAKS_PER_SECOND = 30, 100

_SAMPLE_BYTES = 2
_BYTES_AT_ONCE = 20 * SAMPLE_RATE * _SAMPLE_BYTES  # a browser asks again for the rest of a range
_LARGEST_WAV = 2**32 - 1  # 37 hours. Players take this size to mean "up to the end"
_RANGE = re.compile(r"bytes=(\d{1,15})-(\d{0,15})")


@dataclass(frozen=True)
class _Stretch:
    path: Path
    start: float
    seconds: float
    has_audio: bool

    def samples(self, first: int, last: int) -> np.ndarray:
        """By their numbers in the stretch, as 16-bit values."""
        last = max(first, min(last, round(self.seconds * SAMPLE_RATE)))
        if not self.has_audio or first == last:
            return np.zeros(last - first, "<i2")
        offset = round(self.start * SAMPLE_RATE)
        sound = read_audio(self.path, (offset + first) / SAMPLE_RATE, (offset + last) / SAMPLE_RATE)
        return np.asarray(sound.clip(-1, 1) * 32767, "<i2")


def named_source(workspace: Workspace, name: str) -> Source:
    source = get_source(workspace, find_source(workspace, name))
    assert source is not None
    return source


def source_reel(workspace: Workspace, source: Source) -> dict[str, Any] | None:
    """What the page needs to play the source, or None if its media is not here."""
    if not (source.duration and _is_here(workspace, source.media)):
        return None
    return {"of": {"source": source.id}, "seconds": source.duration, "has_picture": source.has_video}


def item_reel(workspace: Workspace, source: Source, item: Item) -> dict[str, Any] | None:
    """What the page needs to play the item, from its clips or else from its source."""
    has_source, has_clip = _is_here(workspace, source.media), _is_here(workspace, item.video)
    if not (has_source or has_clip or _is_here(workspace, item.audio)):
        return None
    return {"of": {"item": item.id}, "has_picture": has_clip or (has_source and source.has_video)}


def sound(workspace: Workspace, source: str = "", item: str = "", byte_range: str | None = None) -> Response:
    stretch = _stretch(workspace, source, item, "audio", "video")
    header = _wav_header(samples := round(stretch.seconds * SAMPLE_RATE))
    size = len(header) + samples * _SAMPLE_BYTES

    def read(first: int, last: int) -> bytes:
        """The file's bytes from `first` up to `last`."""
        start, end = max(0, first - len(header)), max(0, last - len(header))
        data = stretch.samples(start // _SAMPLE_BYTES, -(-end // _SAMPLE_BYTES)).tobytes()
        return header[first:last] + data[start % _SAMPLE_BYTES :][: end - start]

    headers = {"Accept-Ranges": "bytes", "Content-Type": "audio/wav"}
    if not (wanted := _RANGE.fullmatch(byte_range or "")):
        chunks: Iterator[bytes] = (read(at, at + _BYTES_AT_ONCE) for at in range(0, size, _BYTES_AT_ONCE))
        # The first is read now, while a failure can still be reported.
        return StreamingResponse(
            chain([next(chunks)], chunks), headers=headers | {"Content-Length": str(size)}
        )
    first = int(wanted[1])
    last = min(int(wanted[2] or size) + 1, size, first + _BYTES_AT_ONCE)
    if first >= last:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    return Response(read(first, last), 206, headers | {"Content-Range": f"bytes {first}-{last - 1}/{size}"})


def picture(workspace: Workspace, piece: NonNegativeInt, source: str = "", item: str = "") -> Response:
    stretch = _stretch(workspace, source, item, "video")
    start = stretch.start + piece * PICTURE_SECONDS
    with TemporaryDirectory() as folder:
        clip = Path(folder, "piece.mp4")
        write_clip(
            stretch.path, start, min(start + PICTURE_SECONDS, stretch.start + stretch.seconds), video=clip
        )
        return Response(clip.read_bytes(), media_type="video/mp4")


def peaks(workspace: Workspace, piece: NonNegativeInt, source: str = "", item: str = "") -> Response:
    """A byte for each hundredth of a second: the square root of its loudest sample, so quiet speech shows."""
    length, step = PEAKS_SECONDS * SAMPLE_RATE, SAMPLE_RATE // PEAKS_PER_SECOND
    samples = _stretch(workspace, source, item, "audio", "video").samples(
        piece * length, (piece + 1) * length
    )
    loudest = np.abs(np.pad(samples, (0, -len(samples) % step))).reshape(-1, step).max(axis=1, initial=0)
    levels = (255 * np.sqrt(loudest / 32767)).astype(np.uint8)
    return Response(levels.tobytes(), media_type="application/octet-stream")


def _stretch(workspace: Workspace, source_id: str, item_id: str, *clip_kinds: str) -> _Stretch:
    """A whole source, or an item: its first clip of these kinds, or else its span of the source."""
    item = next(iter(get_items(workspace, [item_id])), None)
    if item_id and item is None:
        raise CurateError("That item is no longer here.")
    for clip in (getattr(item, kind) for kind in clip_kinds) if item else ():
        if _is_here(workspace, clip):
            info = probe(workspace.path(clip))
            return _Stretch(workspace.path(clip), 0, info.duration, info.has_audio)
    source = named_source(workspace, item.source if item else source_id)
    if source.media is None:
        raise CurateError(f"{source.title or source.id} has no media here. Scrape it to play it.")
    start, end = (item and item.start) or 0, (item and item.end) or source.duration or 0
    return _Stretch(workspace.path(source.media), start, end - start, source.has_audio)


def _is_here(workspace: Workspace, stored: str | None) -> bool:
    return stored is not None and is_there(workspace.path(stored))


def _wav_header(samples: int) -> bytes:
    """For 16-bit mono."""
    size = samples * _SAMPLE_BYTES
    form = struct.pack("<IHHIIHH", 16, 1, 1, SAMPLE_RATE, SAMPLE_RATE * _SAMPLE_BYTES, _SAMPLE_BYTES, 16)
    whole, data = (struct.pack("<I", min(count, _LARGEST_WAV)) for count in (size + 36, size))
    return b"RIFF" + whole + b"WAVEfmt " + form + b"data" + data
