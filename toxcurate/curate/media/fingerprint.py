"""A short text that says whether a clip cut again is the clip that was labelled.

It survives other codecs, bit rates, sizes and volumes. It is far too coarse to give back words or faces.
"""

from pathlib import Path

import numpy as np

from toxcurate.curate.media import bands
from toxcurate.curate.media.audio import read_audio
from toxcurate.curate.media.pictures import Orientation, Pictures, thumbnail
from toxcurate.curate.media.probe import probe
from toxcurate.errors import CurateError

SAME_CLIP = 0.7  # the similarity from which two fingerprints are of one clip

_VERSION = "c1"
_BANDS, _MOMENTS = 8, 32
_DECIBELS_PER_STEP = 2.0
_SHORTEST_BLUR_SECONDS = 0.08  # wider than the delay by which two encodings can differ
_PICTURES, _GRID = 3, 6
_BRIGHTNESS_PER_STEP = 12.0
_LENGTH_TOLERANCE_SECONDS = 0.25
_STEPS = "0123456789abcdef"  # -8 to 7


def fingerprint(path: Path | str, start: float = 0.0, end: float | None = None) -> str:
    """Of a whole clip, or of a span of a source. A clip's mp4 and WAV match each other and their span."""
    info = probe(path)
    end = info.duration if end is None else end
    sound = _sound(Path(path), start, end) if info.has_audio else np.zeros(_BANDS * _MOMENTS)
    picture = _picture(Path(path), start, end) if info.has_video else np.zeros(0)
    return ":".join((_VERSION, str(round((end - start) * 1000)), _to_text(sound), _to_text(picture)))


def similarity(first: str, second: str) -> float:
    """1 for the same clip, and about 0 for unrelated ones. Pictures count when both clips have them."""
    seconds, sound, picture = parse_fingerprint(first)
    other_seconds, other_sound, other_picture = parse_fingerprint(second)
    if abs(seconds - other_seconds) > _LENGTH_TOLERANCE_SECONDS:
        return 0.0
    score = _agreement(sound, other_sound)
    if len(picture) and len(other_picture):
        # The median forgives one picture that falls on the other side of a change of shot.
        pairs = zip(picture.reshape(_PICTURES, -1), other_picture.reshape(_PICTURES, -1), strict=True)
        score = min(score, float(np.median([_agreement(*pair) for pair in pairs])))
    return max(score, 0.0)


def same_clip(first: str, second: str) -> bool:
    return similarity(first, second) >= SAME_CLIP


def _sound(path: Path, start: float, end: float) -> np.ndarray:
    """How the balance between bands changes from moment to moment, after the mean balance."""
    power = bands.band_power(read_audio(path, start, end, bands.RATE), _BANDS)
    spacing = len(power) / _MOMENTS
    blur = max(spacing * 0.6, _SHORTEST_BLUR_SECONDS * bands.FRAMES_PER_SECOND)
    weights = np.exp(
        -0.5 * ((np.arange(len(power)) - (np.arange(_MOMENTS)[:, None] + 0.5) * spacing) / blur) ** 2
    )
    power = weights @ power / weights.sum(axis=1, keepdims=True)
    # Codecs treat what is 40 dB below the peak as they please.
    level = 10 * np.log10(power + power.max() * 1e-4 + 1e-10)
    level -= level.mean(axis=1, keepdims=True)
    # Close moments share their sound, so scale their differences to what separate ones would give.
    changes = np.diff(level, axis=0) * blur / (spacing * 0.6)
    return np.ravel(np.vstack([level.mean(axis=0) / 2, changes]) / _DECIBELS_PER_STEP)


def _picture(path: Path, start: float, end: float) -> np.ndarray:
    with Pictures(path) as pictures:
        frames = [pictures.at(start + (end - start) * (n + 0.5) / _PICTURES) for n in range(_PICTURES)]
        grids = [thumbnail(frame, Orientation.of(frame), _GRID) for frame in frames]
    return np.ravel([(grid - grid.mean()) / _BRIGHTNESS_PER_STEP for grid in grids])


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Like a correlation, except that two blanks agree."""
    rounding = len(first) / 4
    return float(1 - np.sum((first - second) ** 2) / (np.sum(first**2) + np.sum(second**2) + rounding))


def _to_text(values: np.ndarray) -> str:
    return "".join(_STEPS[step] for step in np.rint(values).clip(-8, 7).astype(int) + 8)


def parse_fingerprint(text: str) -> tuple[float, np.ndarray, np.ndarray]:
    """Length in seconds, sound and picture. Raises `CurateError` unless `fingerprint` could have made it."""
    try:
        version, milliseconds, *parts = text.split(":")
        sound, picture = (np.array([_STEPS.index(digit) - 8.0 for digit in part]) for part in parts)
        if (
            version == _VERSION
            and len(sound) == _BANDS * _MOMENTS
            and len(picture) in (0, _PICTURES * _GRID**2)
        ):
            return int(milliseconds) / 1000, sound, picture
    except (ValueError, OverflowError):
        pass
    raise CurateError(f"{text[:40]!r} is not a clip fingerprint. It is damaged, or from a newer toxcurate.")
