"""Telling a file's sound tracks apart: another person in a call, a copy, or another version of the whole."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

from toxcurate.curate.media.recording import NOT_THE_SOUNDTRACK

COMPARING_RATE = 8000

_STRETCHES, _STRETCH_SECONDS = 24, 10.0  # that stand for a long file
_OTHER_VERSION = re.compile(r"\b(dub(bed)?|commentary|description|descriptive)\b", re.IGNORECASE)
_CELL_SAMPLES = COMPARING_RATE // 5
_SILENT_DECIBELS = -60
_MOST_OVERLAP = 0.4  # the share of the quieter party's talk; people take turns, and a dub does not
_SAME_SOUND = 0.9  # correlation


@dataclass(frozen=True)
class Tracks:
    """Stream indexes, besides the main track's. A mere copy is in neither."""

    mixed: tuple[int, ...] = ()
    unheard: tuple[int, ...] = ()


def is_other_version(track: AudioStream, main: AudioStream) -> bool:
    """By its labels: a dub, a commentary or a description."""
    languages = {track.language, main.language} - {None, "und"}
    names = " ".join(track.metadata.get(key, "") for key in ("title", "name", "handler_name"))
    return bool(track.disposition & NOT_THE_SOUNDTRACK or len(languages) > 1 or _OTHER_VERSION.search(names))


def stretches_to_compare(seconds: float) -> list[tuple[float, float]]:
    longest = _STRETCHES * _STRETCH_SECONDS
    if seconds <= longest:
        return [(0.0, seconds if seconds > 0 else longest)]
    starts = np.linspace(0, seconds - _STRETCH_SECONDS, _STRETCHES).round().tolist()
    return [(start, start + _STRETCH_SECONDS) for start in starts]


def sort_tracks(main: NDArray[np.float32], others: Mapping[int, NDArray[np.float32]], whole: bool) -> Tracks:
    """From the same stretches of each. Unless those are the `whole`, a silent track may speak elsewhere."""
    heard, mixed, unheard = [main], [], []
    for index, sound in others.items():
        active = _active(sound)
        if (whole and not active.any()) or _is_copy(sound, heard):
            continue
        if all(_take_turns(active, _active(other)) for other in heard):
            heard.append(sound)
            mixed.append(index)
        else:
            unheard.append(index)
    return Tracks(tuple(mixed), tuple(unheard))


def _active(sound: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each cell, whether it is near the track's own loud parts, and above its own noise."""
    cells = np.pad(sound, (0, -len(sound) % _CELL_SAMPLES)).reshape(-1, _CELL_SAMPLES)
    level = 10 * np.log10(cells.var(axis=1) + 1e-12)
    noise, loud = np.percentile(level, [10, 98])
    return np.asarray(level > max(loud - 20, min(noise + 10, loud - 10), _SILENT_DECIBELS))


def _take_turns(one: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    return bool((one & other).sum() <= _MOST_OVERLAP * min(one.sum(), other.sum()))


def _is_copy(sound: NDArray[np.float32], heard: Sequence[NDArray[np.float32]]) -> bool:
    """At any delay, since codecs add their own."""
    size = 1 << len(sound).bit_length()
    spectrum = np.fft.rfft(sound, size).conj()
    return any(
        np.abs(np.fft.irfft(spectrum * np.fft.rfft(other, size))).max()
        > _SAME_SOUND * np.linalg.norm(sound) * np.linalg.norm(other)
        for other in heard
    )
