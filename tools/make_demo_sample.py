"""Speaks the demo's script with Piper, and writes the demo's videos.

Run it in an environment of its own: pip install piper-tts av huggingface_hub pillow
"""

import csv
import os
from fractions import Fraction
from itertools import cycle, groupby
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont

SAMPLE = Path(__file__).parents[1] / "toxcurate" / "workflows" / "sample"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"  # trained on public-domain recordings
COLOURS = ("#28536b", "#4f6d3a", "#6b4e71", "#8a5a2b", "#7a3b3b", "#2f6f62")
RATE, FPS, WIDTH, HEIGHT = 22_050, 15, 480, 270
PAUSE_SECONDS = 0.9


def speak(voice, sentences):
    pause = np.zeros(round(PAUSE_SECONDS * RATE), np.float32)
    parts = [pause]
    for sentence in sentences:
        parts += [0.7 * chunk.audio_float_array for chunk in voice.synthesize(sentence)] + [pause]
    return np.concatenate(parts).astype(np.float32)


def draw(title, colour, loudness):
    image = Image.new("RGB", (WIDTH, HEIGHT), colour)
    pen = ImageDraw.Draw(image)
    pen.ellipse((170, 40, 310, 180), fill="#f2d7a0")
    for left in (208, 258):
        pen.ellipse((left, 85, left + 14, 99), fill="#222")
    opening = 2 + min(18, 90 * loudness)
    pen.ellipse((215, 140 - opening, 265, 140 + opening), fill="#222")
    pen.text((WIDTH / 2, 225), f"{title}: synthetic speech", "white", ImageFont.load_default(22), "mm")
    return image


def write_video(path, sound, colour):
    with av.open(str(path), "w", container_options={"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", FPS, {"crf": "30"}, width=WIDTH, height=HEIGHT)
        audio = container.add_stream("aac", RATE, layout="mono", bit_rate=48_000)
        for first in range(0, len(sound), RATE // FPS):
            chunk = sound[first : first + RATE // FPS]
            container.mux(video.encode(av.VideoFrame.from_image(draw(path.stem, colour, chunk.std()))))
            frame = av.AudioFrame.from_ndarray(chunk[None], format="flt", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), first
            container.mux(audio.encode(frame))
        container.mux(video.encode(None) + audio.encode(None))


def main():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Piper loads ONNX Runtime, which reads this on import
    from piper import PiperVoice

    with (SAMPLE / "script.tsv").open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", f) for f in (VOICE, f"{VOICE}.json")))
    colours = cycle(COLOURS)
    for name, scene in groupby(lines, lambda line: line["video"]):
        write_video(SAMPLE / f"{name}.mp4", speak(voice, [line["text"] for line in scene]), next(colours))


if __name__ == "__main__":
    main()
