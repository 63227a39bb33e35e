"""What the real transcriber makes of the held-out speech, before and after."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from toxcurate.curate.adaptation.examples import PAUSE_SECONDS, KnownUtterance, total_seconds
from toxcurate.curate.adaptation.truth import is_romanized
from toxcurate.curate.media.encoding import write_wav
from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber
from toxcurate.errors import CurateError
from toxcurate.progress import track
from toxcurate.text.normalize import normalize
from toxcurate.text.romanize import romanize

Hypotheses = dict[str, list[tuple[float, float, str]]]  # by language: each word's start, end and text


@dataclass(frozen=True)
class Score:
    """Case and punctuation count for nothing."""

    cer: float
    wer: float
    cer_by_language: dict[str, float]


def transcribe_held_out(
    transcriber: Transcriber, utterances: Sequence[KnownUtterance], scratch: Path, activity: str
) -> Hypotheses:
    """Each language's utterances are played as one recording, which fills the windows."""
    heard: Hypotheses = {}
    with track(activity, total_seconds(utterances) + PAUSE_SECONDS * len(utterances)) as advance:
        for language in sorted({utterance.language for utterance in utterances}):
            write_wav(scratch, (each.samples() for each in utterances if each.language == language))
            (result,) = transcriber.transcribe([Recording(language, scratch, language)], advance)
            if isinstance(result, Failure):
                raise CurateError(f"The held-out speech could not be transcribed. {result.detail}")
            heard[language] = [(word.start, word.end, word.text) for word in result.words]
    return heard


def score(heard: Hypotheses, utterances: Sequence[KnownUtterance]) -> Score:
    pairs = {}
    for language, words in heard.items():
        said = [utterance for utterance in utterances if utterance.language == language]
        found = " ".join(text for *_, text in words)
        # A change of script alone must not pass for better hearing.
        found = romanize(found) if is_romanized(said[0]) else found
        pairs[language] = normalize(" ".join(utterance.text for utterance in said)), normalize(found)
    return Score(
        _error_rate(list(pairs.values())),
        _error_rate([(truth.split(), found.split()) for truth, found in pairs.values()]),
        {language: _error_rate([pair]) for language, pair in pairs.items()},
    )


def time_shift(before: Hypotheses, after: Hypotheses) -> float | None:
    """The median seconds by which the edges of words moved, among those that both transcripts have."""
    shifts = []
    for language, old in before.items():
        new = after[language]
        texts = ([normalize(romanize(text)) for *_, text in words] for words in (old, new))
        for first, second, size in Levenshtein.opcodes(*texts).as_matching_blocks():
            shifts += [np.subtract(old[first + n][:2], new[second + n][:2]) for n in range(size)]
    return round(float(np.median(np.abs(shifts))), 3) if shifts else None


def _error_rate(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> float:
    errors = sum(Levenshtein.distance(truth, found) for truth, found in pairs)
    return round(errors / max(sum(len(truth) for truth, _ in pairs), 1), 4)
