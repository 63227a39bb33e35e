"""Builders of synthetic media, for any test. Each writes a file and returns its path.

make_video(tmp_path / "a.mp4", seconds=3)                      moving picture and babble
make_video(tmp_path / "b.mp4", sound=speech("hello there"))    spoken words (needs espeak-ng)
make_audio(tmp_path / "c.wav", babble(5, seed=2))              a different recording for each seed
"""

import io
import shutil
import subprocess
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

RATE = 16_000
_AUDIO_CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".opus": "libopus",
    ".ogg": "libopus",
    ".webm": "libopus",
    ".mpg": "mp2",
}
_VIDEO_CODECS = {".webm": "libvpx", ".mpg": "mpeg2video"}


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def tone(seconds, hertz=1000):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def beeps(seconds, times, length=0.2):
    sound = silence(seconds)
    for time in times:
        sound[round(time * RATE) :][: round(length * RATE)] = tone(length)
    return sound


def babble(seconds, seed=0):
    """Speech-like syllables: harmonics under moving formants. Not words."""
    random = np.random.default_rng(seed)
    syllables, total = [], 0
    while total < seconds * RATE:
        time = np.arange(int(random.uniform(0.1, 0.3) * RATE)) / RATE
        harmonics = random.uniform(90, 240) * np.arange(1, 16)
        formants = random.uniform([300, 900, 2000], [900, 2000, 3200])
        gains = 0.02 + np.exp(-(((harmonics[:, None] - formants) / 200) ** 2)).sum(axis=1)
        phase = 2 * np.pi * (time + random.uniform(-0.5, 0.5) * time**2)
        wave = gains @ np.sin(harmonics[:, None] * phase) / gains.sum() + random.normal(0, 0.01, len(time))
        syllables.append(random.uniform(0.2, 0.7) * wave * np.hanning(len(time)))
        total += len(time)
    return np.concatenate(syllables)[: round(seconds * RATE)].astype(np.float32)


def tune(seconds, seed=0):
    """Plucked notes of a pentatonic scale, four a second, over a bass."""
    random, time = np.random.default_rng([seed, 1]), np.arange(RATE // 4) / RATE
    notes = []
    for _ in range(round(seconds * 4)):
        hertz = 220 * 2 ** (random.choice([0, 3, 5, 7, 10], 2) / 12 + random.integers(0, [1, 4]))
        chord = sum(
            np.sin(2 * np.pi * one * overtone * time) / overtone for one in hertz for overtone in (1, 2)
        )
        notes.append(random.uniform(0.03, 0.12) * chord * np.exp(-8 * time))
    return np.concatenate(notes).astype(np.float32)


def at_speed(sound, speed, *, keep_pitch):
    """The sound played faster or slower, as a video editor or a tape would play it."""
    if not keep_pitch:
        return np.interp(np.arange(0, len(sound), speed), np.arange(len(sound)), sound).astype(np.float32)
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono", time_base=Fraction(1, RATE))
    graph.link_nodes(source, graph.add("atempo", str(speed)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    graph.push(frame)
    graph.push(None)
    parts = []
    with suppress(av.EOFError):
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    return np.concatenate(parts)


def speech(text, voice="en-us", words_per_minute=150):
    """Synthetic speech at 16 kHz. Skips the test where espeak-ng is not installed."""
    if shutil.which("espeak-ng") is None:
        pytest.skip("espeak-ng is not installed")
    command = ["espeak-ng", "-v", voice, "-s", str(words_per_minute), "--stdout", "--stdin"]
    wav = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    return decode_sound(io.BytesIO(wav))


def make_audio(
    path, sound=None, *, seconds=2.0, seed=0, rate=None, codec=None, bit_rate=None, cover_art=False
):
    """An audio file in the format that its suffix names, holding `sound` (16 kHz) or else babble."""
    with _create(path) as container:
        stream = _add_sound(container, path, codec, rate, bit_rate)
        if cover_art:
            cover = container.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
            cover.disposition = av.stream.Disposition.attached_pic
            container.mux(cover.encode(av.VideoFrame.from_ndarray(scene(0, 64, 64))) + cover.encode(None))
        container.mux(_encode_sound(stream, babble(seconds, seed) if sound is None else sound, 0))
    return Path(path)


def scene(time, width, height, seed=0):
    """Coloured blocks that drift, and change every second."""
    blocks = np.random.default_rng([seed, int(time)]).integers(30, 200, (6, 8, 3), np.uint8)
    columns = (np.arange(width) * 8 / width + time).astype(int) % 8
    return np.ascontiguousarray(blocks[np.arange(height) * 6 // height][:, columns])


def make_video(
    path,
    seconds=None,
    *,
    sound=None,
    audio=True,
    seed=0,
    size=(160, 120),
    fps=25,
    picture=None,
    frame_times=None,
    video_start=0.0,
    audio_start=0.0,
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    codec=None,
    pix_fmt="yuv420p",
    key_interval=2.0,
    faststart=True,
):
    """A video as long as `seconds`, or as `sound` (16 kHz), or 2 s. `audio=False` leaves the sound out.

    `picture(time, width, height)` returns RGB. `frame_times` gives a variable rate. A stream that starts late
    loses its beginning, so that what is left keeps its place on the timeline.
    """
    seconds = seconds or (2.0 if sound is None else len(sound) / RATE)
    codec = codec or _VIDEO_CODECS.get(Path(path).suffix, "libx264")
    picture = picture or (lambda time, width, height: scene(time, width, height, seed))
    times = np.arange(round(seconds * fps)) / fps if frame_times is None else frame_times
    tick = 1 / Fraction(fps) if frame_times is None else Fraction(1, 600)
    options = {"libx264": {"preset": "superfast", "sc_threshold": "0"}, "libvpx": {"deadline": "realtime"}}
    with _create(path, faststart) as container:
        video = container.add_stream(
            codec, fps, options.get(codec), width=size[0], height=size[1], pix_fmt=pix_fmt
        )
        video.codec_context.time_base = tick
        video.codec_context.gop_size = round(key_interval * fps)
        video.codec_context.thread_count = 1
        if pixel_aspect:
            video.codec_context.sample_aspect_ratio = pixel_aspect
        if rotation or mirrored:
            video.set_display_rotation(rotation, hflip=mirrored)
        packets = []
        if audio:
            sound = babble(seconds, seed) if sound is None else sound
            packets += _encode_sound(
                _add_sound(container, path), sound[round(audio_start * RATE) :], audio_start
            )
        for time in (time for time in times if time >= video_start):
            frame = av.VideoFrame.from_ndarray(picture(time, *size))
            frame.pts, frame.time_base = round(time / tick), tick
            packets += video.encode(frame)
        packets += video.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def make_flash_and_beep(path, seconds, times, **options):
    """Black and silent, but for 0.2 s of white and of tone at each of `times`."""

    def picture(time, width, height):
        lit = any(-1e-6 <= time - flash < 0.2 - 1e-6 for flash in times)
        return np.full((height, width, 3), 255 * lit, np.uint8)

    return make_video(path, seconds, sound=beeps(seconds, times), picture=picture, **options)


def decode_sound(file):
    """A file's sound at 16 kHz, read without the code under test."""
    with av.open(str(file) if isinstance(file, Path) else file) as container:
        resampler = av.AudioResampler("flt", "mono", RATE)
        frames = [out for frame in [*container.decode(audio=0), None] for out in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def decode_pictures(path):
    """(time, RGB array) for each frame, read without the code under test."""
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def first_beep(sound):
    return np.flatnonzero(np.abs(sound) > 0.2)[0] / RATE


def first_flash(path):
    return next(time for time, picture in decode_pictures(path) if picture.mean() > 128)


def _create(path, faststart=True):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"fflags": "+bitexact"}
    if faststart and path.suffix in (".mp4", ".m4a", ".mov"):
        options["movflags"] = "+faststart"
    return av.open(
        str(path.absolute()), "w", "mp4" if path.suffix == ".m4a" else None, container_options=options
    )


def _add_sound(container, path, codec=None, rate=None, bit_rate=None):
    codec = codec or _AUDIO_CODECS.get(Path(path).suffix, "aac")
    options = {"aac_coder": "fast"} if codec == "aac" else None
    stream = container.add_stream(
        codec, rate or (48_000 if codec in ("libopus", "mp2") else RATE), options, layout="mono"
    )
    stream.bit_rate = bit_rate or 48_000
    return stream


def _encode_sound(stream, sound, start):
    packets = []
    for first in range(0, len(sound), RATE):
        chunk = np.asarray(sound[first : first + RATE], np.float32)
        frame = av.AudioFrame.from_ndarray(chunk[None], format="flt", layout="mono")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round(start * RATE) + first
        packets += stream.encode(frame)
    return packets + stream.encode(None)
