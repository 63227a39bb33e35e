"""IRLab@IITBHU's rule (FIRE 2022): a comment with no word of the language is `not-<language>`.

They ask Google Translate for each word's language, and give an unknown word the benefit of the doubt.
Here the tagger is learnt from the training split, so it works offline, for any language and script: words
that occur in comments of the foreign class are foreign, and a character n-gram model tags unseen words.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toxcurate.text.ngram import NgramClassifier
from toxcurate.text.normalize import normalize

_FOREIGN_CHANCE = 0.5


def _words(text: str) -> list[str]:
    return [word for word in normalize(text).split() if word[0].isalpha()]


class LanguageRule:
    def __init__(self, tagger: NgramClassifier) -> None:
        self._tagger = tagger

    @classmethod
    def learn(cls, texts: Sequence[str], is_foreign: NDArray[np.bool_]) -> Self | None:
        """None when either side has no word to learn from."""
        counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
        for text, foreign in zip(texts, is_foreign.tolist(), strict=True):
            counts[foreign].update(set(_words(text)))
        if not (counts[False] and counts[True]):
            return None
        words, sides = (
            [*counts[False], *counts[True]],
            [False] * len(counts[False]) + [True] * len(counts[True]),
        )
        weights = np.sqrt([*counts[False].values(), *counts[True].values()])
        return cls(NgramClassifier().fit(words, sides, weights))

    def foreign_chances(self, texts: Sequence[str]) -> list[NDArray[np.float64]]:
        """Per text and word, the chance that the word is foreign."""
        split = [_words(text) for text in texts]
        words = list({word for text in split for word in text})
        chances = dict(zip(words, self._tagger.predict_proba(words)[:, 1].tolist(), strict=True))
        return [np.array([chances[word] for word in text]) for text in split]

    def is_foreign(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each text has words, and none of them is of the language."""
        found = self.foreign_chances(texts)
        return np.array([len(words) > 0 and words.min() > _FOREIGN_CHANCE for words in found], dtype=bool)

    def overrule(
        self, texts: Sequence[str], chances: NDArray[np.float64], foreign: int
    ) -> NDArray[np.float64]:
        """Where the rule fires, just over half of the probability moves to class `foreign`."""
        ruled, fires = chances.copy(), self.is_foreign(texts)
        ruled[fires] *= 0.49
        ruled[fires, foreign] += 0.51
        return ruled

    def save(self, path: Path) -> None:
        self._tagger.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(NgramClassifier.load(path))
