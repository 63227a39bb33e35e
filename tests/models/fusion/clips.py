"""Synthetic clips in which the words, the sound and the picture each show a cue or do not."""

import numpy as np
import pandas as pd

from tests.media import RATE, make_audio, make_video
from tests.models.tiny import CUES, FILLER
from toxcurate.models.data import Data
from toxcurate.schemas.recipe_files import load_recipe

# (text, sound, picture), and whether that is toxic. Any one or two cues give at most 2/3 of the answers.
TWO_OF_THREE = [
    *(((1, 1, 0), True), ((1, 0, 0), False), ((1, 0, 1), True)),
    *(((0, 1, 0), False), ((0, 1, 1), True), ((0, 0, 1), False)),
]
# The picture alone gives at most 3/4.
SOUND_AND_PICTURE = [((0, 1, 1), True), ((0, 0, 1), False), ((0, 1, 1), True), ((0, 1, 0), False)]


def cue_data(folder, train, held_out, patterns=TWO_OF_THREE, seconds=(0.4, 0.9), size=(48, 32)):
    """The cues: a rude word or a kind one, a high tone or a low one, and a red box or a blue one.

    Everything else is random: other words, pitch, loudness, noise, length, and the box's place and shade.
    """
    random, records = np.random.default_rng(0), []
    splits = ["train"] * train + ["validation"] * held_out + ["test"] * held_out
    for number, split in enumerate(splits):
        (rude, high, red), toxic = patterns[number % len(patterns)]
        words = [*random.choice(FILLER[:24], random.integers(2, 7))]
        words.insert(random.integers(len(words)), random.choice(CUES["toxic" if rude else "non-toxic"]))
        length = round(random.uniform(*seconds), 1)
        time = np.arange(round(length * RATE)) / RATE
        hertz = random.uniform(*((1800, 2200) if high else (300, 400)))
        sound = random.uniform(0.2, 0.5) * np.sin(2 * np.pi * hertz * time) + random.normal(
            0, 0.01, len(time)
        )
        video = make_video(
            folder / f"{number}.mp4", length, audio=False, size=size, fps=10, picture=_box(random, red)
        )
        records.append(
            {"id": f"row{number}", "split": split, "source": f"{split}{number // 3}", "text": " ".join(words)}
            | {"start": 2.0 * number, "end": 2.0 * number + length, "video": str(video)}
            | {"audio": str(make_audio(folder / f"{number}.wav", sound))}
            | {"toxicity": "toxic" if toxic else "non-toxic", "severity": str(int(toxic))}
            | {"sentiment": "negative" if toxic else "neutral"}
        )
    return Data(pd.DataFrame(records), load_recipe("toxcmm"))


def _box(random, red):
    grey, (top, left) = random.integers(90, 130), random.uniform(0.2, 0.3, 2)
    colour = random.integers(0, 50, 3) + np.array([190, 0, 0] if red else [0, 0, 190])

    def picture(time, width, height):
        pixels = random.normal(grey, 6, (height, width, 3)).astype(np.uint8)
        y, x = int(top * height), int((left + 0.05 * np.sin(5 * time)) * width)
        pixels[y : y + height // 2, x : x + width // 2] = colour
        return pixels

    return picture
