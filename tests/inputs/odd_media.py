"""Synthetic media that is valid but unusual."""

import os
import struct
import sys
from fractions import Fraction

import av
import numpy as np

from tests.media import babble, make_audio, make_video, scene

SMALL = {"size": (64, 48), "fps": 10}


def make_wav(path, samples, rate=16_000):
    """Float sound, as [sample, channel], with no word on where the channels are."""
    data, channels = samples.astype("<f4").tobytes(), samples.shape[1]
    form = struct.pack("<IHHIIHH", 16, 3, channels, rate, rate * channels * 4 % 2**32, channels * 4, 32)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def make_ycgco_video(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 5, width=64, height=48)
        stream.codec_context.colorspace = 8
        for time in range(10):
            frame = av.VideoFrame.from_ndarray(scene(time, 64, 48)).reformat(format="yuv420p")
            frame.colorspace = 8
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def make_odd_files(folder):
    """By name, the size of the clip's picture, or None for sound alone."""
    damaged = babble(2, 11)
    damaged[100:4000], damaged[9000] = np.nan, np.inf
    made = {
        make_video(folder / "-i leading dash.mp4", seed=1, rotation=90, **SMALL): (48, 64),
        make_video(folder / "100%d %s 'single'.mp4", seed=2, pixel_aspect=Fraction(2), **SMALL): (128, 48),
        make_video(folder / "हिंदी नाम 😀.mkv", seed=3, size=(33, 17), pix_fmt="yuv444p"): (32, 16),
        make_video(folder / "=1+1.mp4", seed=4, size=(2, 2)): (2, 2),
        make_video(folder / "late picture [x].mp4", seed=5, video_start=1.2, **SMALL): (64, 48),
        make_video(folder / "late sound #1.mp4", seed=6, audio_start=1.2, **SMALL): (64, 48),
        make_video(folder / "a.mkv", seed=7, **SMALL).rename(folder / "really video.wav"): (64, 48),
        make_audio(folder / "a.mp3", seed=8, cover_art=True).rename(folder / "cover art.mp4"): None,
        make_wav(folder / "nine channels.wav", np.tile(babble(2, 9)[:, None], 9)): None,
        make_wav(folder / "not numbers.wav", damaged[:, None]): None,
    }
    if sys.platform == "linux":  # other systems cannot hold these names
        name = os.fsdecode(b'<img src=x onerror="alert(3)">\n\x1b[2J concat:\xff.mp4')
        made[make_video(folder / "b.mp4", seed=12, **SMALL).rename(folder / name)] = (64, 48)
    return made
