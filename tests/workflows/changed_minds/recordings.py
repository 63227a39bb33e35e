"""Small synthetic recordings with subtitles. Copies have other words, so only their sound joins them."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import toxcurate as tc
from tests.media import RATE, babble, make_audio
from tests.subtitled import make_subtitled

_SPEAKERS = ("Asha", "Ravi", "Meena", "SPEAKER_00")
# By talk, a contact that is spoken in its second sentence, and the words of it that must not get out.
_CONTACTS = {
    1: ("98765 93217", ("98765", "93217")),
    3: ("zenobia at gmail.com", ("zenobia",)),
    4: ("9876543216", ("9876543216",)),
    6: ("97531, 96421", ("97531", "96421")),
}
DELAYS = (0.05, 0.11, 0.17)  # seconds by which a recogniser may be late


@dataclass(frozen=True)
class Recording:
    path: Path
    talk: int  # the same for a recording, its copies and its excerpts
    cues: tuple[tuple[float, float, str], ...]
    is_published: bool  # a table of labels names it
    contact: tuple[str, ...]

    @property
    def words(self):
        """Each word, with the times at which it is really said."""
        for start, end, text in self.cues:
            step = (end - start) / len(text.split())
            for place, word in enumerate(text.split()):
                yield start + place * step, start + (place + 1) * step, word

    @property
    def text(self):
        return " ".join(text for *_, text in self.cues)

    def time_of(self, words):
        """When these words are said, by every recogniser's account. None if they are not the recording's."""
        times = [(start, end) for start, end, word in self.words if words_in(word)[0] in words]
        return (times[0][0] + max(DELAYS), times[-1][1]) if times else None

    def has_speech(self, start, end):
        """Whether every recogniser hears some speech between the two times."""
        return any(min(end, last) - max(start, first + max(DELAYS)) > 0.01 for first, last, _ in self.cues)


def make_recordings(folder):
    """By file name."""
    talks = [babble(9, seed) for seed in range(8)]
    sounds = [(f"talk{talk}.wav", talk, sound) for talk, sound in enumerate(talks)]
    sounds += [(f"copy{talk}.mp3", talk, talks[talk] / 2) for talk in (0, 1)]
    sounds += [(f"excerpt{talk}.flac", talk, talks[talk][3 * RATE :]) for talk in (1, 2)]
    recordings = {}
    for name, talk, sound in sounds:
        rng = random.Random(name)
        contact, private = _CONTACTS.get(talk, ("", ())) if name.startswith("talk") else ("", ())
        cues = tuple(
            (
                at + rng.randrange(200, 450) / 1000,
                at + rng.randrange(2200, 2450) / 1000,
                sentence(rng.random(), contact if at == 3 else ""),
            )
            for at in range(0, len(sound) // RATE, 3)
        )
        spoken = [(start, end, f"<v {_SPEAKERS[min(talk // 2, 3)]}>{text}") for start, end, text in cues]
        path = make_audio(make_subtitled(folder / name, spoken), sound)
        recordings[name] = Recording(path, talk, cues, is_published=talk >= 6, contact=private)
    return recordings


def sentence(seed, contact=""):
    """Its words are long enough to be in no other sentence."""
    rng = random.Random(seed)
    words = ["".join(rng.choice("bdgklmnprt") + rng.choice("aiou") for _ in range(5)) for _ in range(6)]
    words[2 : 2 + len(contact.split())] = contact.split()
    return " ".join(words).capitalize() + "."


def words_in(text):
    return re.findall(r"\w+", text.lower())


@dataclass
class Recogniser:
    """Hears a recording's sentences `delay` seconds late, which gives its items other ids."""

    recording: Recording
    delay: float

    @property
    def name(self):
        return f"late by {self.delay}"

    def transcribe(self, path, language):
        for start, end, word in self.recording.words:
            yield tc.Word(start + self.delay, end + self.delay, f" {word}")
