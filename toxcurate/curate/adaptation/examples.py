"""Utterances with their true text, packed into windows as full as those that the transcriber hears."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples, read_audio
from toxcurate.workspace.files import digest

LONGEST_SECONDS = 29.5  # half a second stays empty: Whisper parks idle attention on the padding
PAUSE_SECONDS = 0.3  # between utterances that are joined
_OPEN_WINDOWS = 8  # the latest, in which an utterance may still find room


@dataclass(frozen=True)
class Utterance:
    item: str
    source: str
    speaker: str | None
    path: Path
    start: float  # seconds into the file
    end: float
    text: str
    language: str

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def samples(self) -> Samples:
        """With the pause that follows it."""
        sound = read_audio(self.path, self.start, self.end).clip(-1, 1)
        return np.pad(sound, (0, round(PAUSE_SECONDS * SAMPLE_RATE)))


@dataclass
class Example:
    """One window to learn from, all in one language."""

    utterances: list[Utterance]
    tokens: list[int]

    @property
    def language(self) -> str:
        return self.utterances[0].language

    @property
    def key(self) -> str:
        return digest([(u.item, u.start, u.end, u.language) for u in self.utterances], self.tokens)

    def samples(self) -> Samples:
        return np.concatenate([utterance.samples() for utterance in self.utterances])


def total_seconds(utterances: Iterable[Utterance]) -> float:
    return sum(utterance.seconds for utterance in utterances)


def pack(
    utterances: Sequence[Utterance], tokenize: Callable[[str], list[int]], most_tokens: int
) -> list[Example]:
    """A speaker's utterances stay near each other. Each must fit in a window by itself."""
    examples: list[Example] = []
    for utterance in sorted(
        utterances, key=lambda u: (u.language, u.speaker or "", u.source, u.start, u.item)
    ):
        tokens = tokenize(utterance.text)
        for example in examples[-_OPEN_WINDOWS:]:
            taken = total_seconds(example.utterances) + PAUSE_SECONDS * len(example.utterances)
            if (
                example.language == utterance.language
                and taken + utterance.seconds <= LONGEST_SECONDS
                and len(example.tokens) + len(tokens) <= most_tokens
            ):
                example.utterances.append(utterance)
                example.tokens += tokens
                break
        else:
            examples.append(Example([utterance], tokens))
    return examples
