"""From the decoder's probability of each word to the probability that the word is right.

The decoder's own is too low for a word that has several spellings, and too high for a fluent word that does
not exist. The weights are a logistic regression's, fitted on Hindi news and conversation and on English.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from toxcurate.curate.speech.soundtrack import in_long_runs
from toxcurate.schemas.records import Word
from toxcurate.text.devanagari import WORD
from toxcurate.text.normalize import normalize
from toxcurate.text.wordlists import hindi_words

_OWN_WEIGHT, _NEIGHBOURS_WEIGHT, _NO_SUCH_WORD_WEIGHT, _INTERCEPT = 0.56, 2.2, -3.45, -0.4
_NEIGHBOURS = np.array([1, 2, 0, 2, 1]) / 6  # mistakes come in bursts
_LOW_CONFIDENCE, _GIBBERISH = 0.55, 0.4


def calibrate(words: Sequence[Word], language: str) -> list[Word]:
    """One window's words, with confidences that mean the same in every script, and the flags that follow."""
    if not words:
        return []
    own = np.array([word.confidence or 0 for word in words]).clip(0.005, 0.999)
    around = np.convolve(np.pad(own, 2, "edge"), _NEIGHBOURS, "valid")
    unknown = np.array([language == "hi" and _is_no_hindi_word(word.text) for word in words])
    odds = (
        _OWN_WEIGHT * np.log(own / (1 - own)) + _NEIGHBOURS_WEIGHT * around + _NO_SUCH_WORD_WEIGHT * unknown
    )
    confidences = 1 / (1 + np.exp(-odds - _INTERCEPT))
    unlikely = (confidences < _GIBBERISH).tolist()
    gibberish = unlikely if all(unlikely) else in_long_runs(unlikely)
    return [
        replace(
            word,
            confidence=round(confidence, 3),
            flags=(
                *word.flags,
                *["gibberish"] * garbled,
                *["low_confidence"] * (confidence < _LOW_CONFIDENCE),
            ),
        )
        for word, confidence, garbled in zip(words, confidences.tolist(), gibberish, strict=True)
    ]


def _is_no_hindi_word(text: str) -> bool:
    return any(word not in hindi_words() for word in WORD.findall(normalize(text)))
