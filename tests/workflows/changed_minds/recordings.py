"""Small synthetic recordings with subtitles. Copies have other words, so that only their sound ties them."""

import random
from dataclasses import dataclass
from pathlib import Path

import toxcurate as tc
from tests.media import RATE, babble, make_audio
from tests.subtitled import make_subtitled

_SPEAKERS = ("Asha", "Ravi", "Meena", "SPEAKER_00")


@dataclass(frozen=True)
class Recording:
    path: Path
    talk: int  # the same for a recording, its copies and its excerpts
    cues: tuple[tuple[float, float, str], ...]
    is_published: bool  # a table of labels names it


def make_recordings(folder):
    """By file name."""
    talks = [babble(9, seed) for seed in range(8)]
    sounds = [(f"talk{talk}.wav", talk, sound) for talk, sound in enumerate(talks)]
    sounds += [(f"copy{talk}.mp3", talk, talks[talk] / 2) for talk in (0, 1)]
    sounds += [(f"excerpt{talk}.flac", talk, talks[talk][3 * RATE :]) for talk in (1, 2)]
    recordings = {}
    for name, talk, sound in sounds:
        rng = random.Random(name)
        cues = tuple(
            (
                at + rng.randrange(200, 450) / 1000,
                at + rng.randrange(2200, 2450) / 1000,
                sentence(rng.random()),
            )
            for at in range(0, len(sound) // RATE, 3)
        )
        spoken = [(start, end, f"<v {_SPEAKERS[min(talk // 2, 3)]}>{text}") for start, end, text in cues]
        path = make_audio(make_subtitled(folder / name, spoken), sound)
        recordings[name] = Recording(path, talk, cues, is_published=talk >= 6)
    return recordings


def sentence(seed):
    rng = random.Random(seed)
    words = ("".join(rng.choice("bdgklmnprt") + rng.choice("aiou") for _ in range(3)) for _ in range(6))
    return " ".join(words).capitalize() + "."


@dataclass
class Recogniser:
    """Hears a recording's sentences `delay` seconds late, which gives its items other ids."""

    recording: Recording
    delay: float

    @property
    def name(self):
        return f"late by {self.delay}"

    def transcribe(self, path, language):
        for start, end, text in self.recording.cues:
            words = text.split()
            step = (end - start) / len(words)
            for place, word in enumerate(words):
                at = start + self.delay + place * step
                yield tc.Word(at, at + step, f" {word}")
