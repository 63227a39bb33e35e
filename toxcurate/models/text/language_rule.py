"""IRLab@IITBHU's rule (FIRE 2022): a comment with no word of the language is `not-<language>`.

They ask Google Translate for each word's language, and give an unknown word the benefit of the doubt.
Here the tagger is learnt from the training split, so it works offline, for any language and script: words
that occur in comments of the foreign class are foreign, and a character n-gram model tags unseen words.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from toxcurate.models.scoring.metrics import Floats
from toxcurate.text.ngram import NgramClassifier
from toxcurate.text.normalize import normalize

_FOREIGN_ABOVE = 0.5  # a word's probability


def _words(text: str) -> list[str]:
    return [word for word in normalize(text).split() if word[0].isalpha()]


class LanguageRule(NgramClassifier):
    """A classifier of single words, as foreign or not."""

    @classmethod
    def learn(cls, texts: Sequence[str], is_foreign: NDArray[np.bool_]) -> Self | None:
        """The rule, or None if the native or the foreign texts have no word to learn from."""
        counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
        for text, foreign in zip(texts, is_foreign.tolist(), strict=True):
            counts[foreign].update(set(_words(text)))
        if not (counts[False] and counts[True]):
            return None
        words = [*counts[False], *counts[True]]
        sides = [False] * len(counts[False]) + [True] * len(counts[True])
        weights = np.sqrt([*counts[False].values(), *counts[True].values()])
        return cls().fit(words, sides, weights)

    def word_probs(self, texts: Sequence[str]) -> list[Floats]:
        """Per text and word, the probability that the word is foreign."""
        split = [_words(text) for text in texts]
        words = list({word for text in split for word in text})
        probs = dict(zip(words, self.predict_proba(words)[:, 1].tolist(), strict=True))
        return [np.array([probs[word] for word in text]) for text in split]

    def is_foreign(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each text has words, and none of them is of the language."""
        found = self.word_probs(texts)
        return np.array([len(words) > 0 and words.min() > _FOREIGN_ABOVE for words in found], dtype=bool)

    def overrule(self, texts: Sequence[str], probs: Floats, foreign: int) -> Floats:
        """Where the rule fires, just over half of the probability moves to class `foreign`."""
        ruled, fires = probs.copy(), self.is_foreign(texts)
        ruled[fires] *= 0.49
        ruled[fires, foreign] += 0.51
        return ruled
