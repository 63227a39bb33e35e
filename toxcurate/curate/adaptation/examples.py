"""Utterances with their true text as tokens, packed into windows as full as those of the transcriber."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples, read_audio
from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.vocabulary import Vocabulary
from toxcurate.errors import CurateError
from toxcurate.files import digest

LONGEST_SECONDS = 29.5  # half a second stays empty: Whisper parks idle attention on the padding
PAUSE_SECONDS = 0.3  # between utterances that are joined
_OPEN_WINDOWS = 8  # the latest, in which an utterance may still find room


@dataclass(frozen=True)
class KnownUtterance:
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
        """The utterance's sound, with the pause that follows it."""
        sound = read_audio(self.path, self.start, self.end).clip(-1, 1)
        return np.pad(sound, (0, round(PAUSE_SECONDS * SAMPLE_RATE)))


@dataclass
class TrainingWindow:
    """One window to learn from, all in one language."""

    utterances: list[KnownUtterance]
    tokens: list[int]

    @property
    def language(self) -> str:
        return self.utterances[0].language

    @property
    def key(self) -> str:
        return digest([(u.item, u.start, u.end, u.language) for u in self.utterances], self.tokens)

    def samples(self) -> Samples:
        return np.concatenate([utterance.samples() for utterance in self.utterances])


class Targets:
    """What the model should write. `prompt` is the recipe's, for a checkpoint with its own special tokens."""

    def __init__(self, checkpoint: Checkpoint, prompt: str) -> None:
        self.checkpoint = checkpoint
        self.vocabulary = Vocabulary(checkpoint, prompt)
        around_text = len(self.vocabulary.prompt("en")) + 1
        self.most_tokens: int = checkpoint.config["max_target_positions"] - around_text

    def tokenize(self, text: str) -> list[int]:
        """A corpus in capitals is not shouting, and text that looks like a special token stays text."""
        cased = text.capitalize() if text.isupper() and text.isascii() else text
        return self.vocabulary.encode(f" {cased}")

    def language_code(self, language: str | None) -> str | None:
        """Whisper's code for the language, or None if the model lacks it."""
        try:
            return self.vocabulary.language_code(language) if language else None
        except CurateError:
            return None


def total_seconds(utterances: Iterable[KnownUtterance]) -> float:
    return sum(utterance.seconds for utterance in utterances)


def pack(
    utterances: Sequence[KnownUtterance], tokenize: Callable[[str], list[int]], most_tokens: int
) -> list[TrainingWindow]:
    """A speaker's utterances stay near each other. Each must fit in a window by itself."""
    examples: list[TrainingWindow] = []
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
            examples.append(TrainingWindow([utterance], tokens))
    return examples
