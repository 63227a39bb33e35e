"""Finding recordings that were uploaded twice, even if re-encoded, trimmed or given a new opening.

A recording's fingerprint is up to 256 landmarks, each a hash and its time. A hash holds the signs of energy
differences across frequency bands and time. We keep only the moments whose closest sign is furthest from
flipping. Two copies then choose many of the same moments and get the very same hashes, so sorting finds them,
without comparing every pair of recordings.
"""

import base64
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from toxcurate.curate.media import bands
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.pictures import Orientation, Pictures, thumbnail
from toxcurate.curate.media.probe import MediaInfo

_VERSION = "r1"
_LANDMARK = np.dtype([("hash", "<u4"), ("place", "<u2")])  # place: 0 to 65535 along the recording
_MOST_LANDMARKS = 256

_BANDS, _STEPS, _STEP_FRAMES = 11, 4, 16  # 10 x 4 signs, over 0.64 s
_MIN_MARGIN_DECIBELS = 0.03
_FLOOR = 1e-3  # of the greatest power within half a second
_BLOCK_SECONDS = 30
_PICTURES_PER_SECOND, _PICTURE_SECONDS = 10, 300

_MIN_SHARED = 4
_OFFSET_TOLERANCE_SECONDS = 0.3
# A jingle that a channel puts before every video must not make them all one recording.
_MIN_SHARE_OF_SHORTER = 0.3
# A hash that many recordings share pairs each with the next few only, which still chains all copies together.
_NEIGHBOURS = 12

_Landmark = tuple[float, int, float]  # how sure to survive, hash, seconds


def recording_fingerprint(path: Path, info: MediaInfo) -> str | None:
    """From the sound, or else from the picture. None for blank media, which match nothing."""
    best = _strongest(_sound_landmarks(path)) if info.has_audio else []
    if len(best) < _MIN_SHARED and info.has_video:
        best = _strongest(_picture_landmarks(path, info.duration))
    if len(best) < _MIN_SHARED:
        return None
    packed = np.array(
        [(key, round(min(time / info.duration, 1) * 0xFFFF)) for _, key, time in best], _LANDMARK
    )
    return f"{_VERSION}:{info.duration:.2f}:{base64.b64encode(packed.tobytes()).decode()}"


def find_copies(fingerprints: Sequence[str | None]) -> list[tuple[int, int]]:
    """Pairs of indexes, the smaller first, of recordings that hold the same material.

    Among many copies of one recording not every pair is listed, but the pairs connect them all.
    """
    durations, hashes, owners, times = _index(fingerprints)
    # Places in the sorted index whose hash comes again `step` places on.
    places, found = np.flatnonzero(hashes[1:] == hashes[:-1]), []
    for step in range(1, _NEIGHBOURS + 1):
        places = places[places + step < len(hashes)]
        places = places[hashes[places + step] == hashes[places]]
        pair = owners[places].astype(np.int64) * len(fingerprints) + owners[places + step]
        found.append((pair, times[places] - times[places + step], times[places]))
    pairs, offsets, moments = (np.concatenate(column) for column in zip(*found, strict=True))
    if not len(pairs):
        return []
    order = np.lexsort((offsets, pairs))
    pairs, offsets, moments = pairs[order], offsets[order], moments[order]
    # True copies share their landmarks at one offset, and all along.
    starts = np.flatnonzero(
        np.r_[True, (np.diff(pairs) != 0) | (np.diff(offsets) > _OFFSET_TOLERANCE_SECONDS)]
    )
    shared = np.diff(np.r_[starts, len(pairs)])
    moments = moments[np.lexsort((moments, np.repeat(starts, shared)))]
    gaps = np.diff(moments, prepend=0)
    gaps[starts] = 0
    # Leaving out the widest gap keeps an opening and a closing jingle from spanning everything between them.
    extent = np.add.reduceat(gaps, starts) - np.maximum.reduceat(gaps, starts)
    first, second = np.divmod(pairs[starts], len(fingerprints))
    shorter = np.minimum(durations[first], durations[second]) - 1  # the last second starts no landmark
    same = (shared >= _MIN_SHARED) & (extent >= _MIN_SHARE_OF_SHORTER * shorter)
    return sorted(set(zip(first[same].tolist(), second[same].tolist(), strict=True)))


def _index(fingerprints: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each recording's length; then every landmark's hash, recording and time, sorted in that order."""
    durations, chunks = np.zeros(len(fingerprints), np.float32), []
    for number, text in enumerate(fingerprints):
        packed = b""
        if isinstance(text, str) and text.startswith(f"{_VERSION}:"):
            _, seconds, encoded = text.split(":")
            durations[number], packed = float(seconds), base64.b64decode(encoded)
        chunks.append(packed)
    sizes = np.array([len(chunk) // _LANDMARK.itemsize for chunk in chunks], int)
    landmarks = np.frombuffer(b"".join(chunks), _LANDMARK)
    # One sort of hash-and-position keys is several times quicker than an argsort.
    keys = landmarks["hash"].astype(np.uint64) << np.uint64(32) | np.arange(len(landmarks), dtype=np.uint64)
    keys.sort()
    order = keys.astype(np.uint32)
    owners = np.repeat(np.arange(len(fingerprints), dtype=np.int32), sizes)[order]
    times = landmarks["place"][order] * (durations / 0xFFFF)[owners]
    return durations, (keys >> np.uint64(32)).astype(np.uint32), owners, times


def _strongest(landmarks: Iterator[_Landmark]) -> list[_Landmark]:
    by_hash: dict[int, _Landmark] = {}
    for landmark in sorted(landmarks, key=lambda landmark: -landmark[0]):
        by_hash.setdefault(landmark[1], landmark)
        if len(by_hash) == _MOST_LANDMARKS:
            break
    return list(by_hash.values())


def _sound_landmarks(path: Path) -> Iterator[_Landmark]:
    reach = (_STEPS + 2) * _STEP_FRAMES * bands.HOP + bands.WINDOW  # the samples behind one hash
    pending, first_sample = np.zeros(0, np.float32), 0
    for chunk in stream_audio(path, bands.RATE):
        pending = np.concatenate([pending, chunk])
        if len(pending) > _BLOCK_SECONDS * bands.RATE:
            yield from _block_landmarks(pending, first_sample / bands.RATE)
            first_sample += len(pending) - reach
            pending = pending[-reach:]
    if len(pending) > reach:
        yield from _block_landmarks(pending, first_sample / bands.RATE)


def _block_landmarks(samples: np.ndarray, start: float) -> Iterator[_Landmark]:
    taper = np.hanning(2 * _STEP_FRAMES).astype(np.float32)
    power = sliding_window_view(bands.band_power(samples, _BANDS), len(taper), axis=0) @ taper
    # Codecs blur whatever is much quieter than its surroundings, so that must not decide a sign.
    around = sliding_window_view(
        np.pad(power.mean(axis=1), bands.FRAMES_PER_SECOND // 2), bands.FRAMES_PER_SECOND
    )
    floor = around.max(axis=1, keepdims=True) * _FLOOR + 1e-9
    tilt = np.diff(10 * np.log10(power + floor), axis=1)
    change = tilt[_STEP_FRAMES:] - tilt[:-_STEP_FRAMES]
    count = len(change) - (_STEPS - 1) * _STEP_FRAMES
    signs = np.hstack([change[step * _STEP_FRAMES :][:count] for step in range(_STEPS)])
    margin = np.abs(signs).min(axis=1)
    peaks = (
        (margin[1:-1] > margin[:-2]) & (margin[1:-1] >= margin[2:]) & (margin[1:-1] > _MIN_MARGIN_DECIBELS)
    )
    frames = np.flatnonzero(peaks) + 1
    for frame in frames[np.argsort(-margin[frames], kind="stable")[:_MOST_LANDMARKS]].tolist():
        yield (
            float(margin[frame]),
            crc32(np.packbits(signs[frame] > 0).tobytes()),
            start + frame / bands.FRAMES_PER_SECOND,
        )


def _picture_landmarks(path: Path, duration: float) -> Iterator[_Landmark]:
    """Which cells are clearly brighter than their neighbours; the longer that holds, the better."""
    times = np.arange(0, min(duration, _PICTURE_SECONDS), 1 / _PICTURES_PER_SECOND).tolist()
    with Pictures(path) as pictures:
        orientation = Orientation.of(pictures.at(0))
        edges = (np.diff(thumbnail(pictures.at(time), orientation, 6)) > 4 for time in times)
        timed = zip(times, (np.packbits(edge).tobytes() for edge in edges), strict=True)
        for pattern, run in groupby(timed, key=lambda entry: entry[1]):
            held = [time for time, _ in run]
            if any(pattern):
                yield len(held), crc32(pattern), held[0]
