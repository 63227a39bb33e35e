"""How much of a text is Hindi, and how mixed it is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from toxcurate.text.tagging import ENGLISH, HINDI, NEUTRAL, tag_words


@dataclass(frozen=True)
class Mixing:
    """Words counted by language. Items add up to their video: `sum(mixings, Mixing())`."""

    counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, words: Sequence[str], tags: Sequence[str]) -> "Mixing":
        tagged = zip(words, tags, strict=True)
        return cls(
            dict(Counter(tag for word, tag in tagged if tag != NEUTRAL and any(map(str.isalpha, word))))
        )

    def __add__(self, other: "Mixing") -> "Mixing":
        return Mixing(dict(Counter(self.counts) + Counter(other.counts)))

    @property
    def words(self) -> int:
        """How many words belong to a language: numbers, symbols, mentions and links do not."""
        return sum(self.counts.values())

    def share(self, language: str) -> float:
        """The share of words that have this tag, from 0 to 1; 0 when there are no words."""
        return self.counts.get(language, 0) / self.words if self.words else 0.0

    @property
    def hindi_share(self) -> float:
        return self.share(HINDI)

    @property
    def english_share(self) -> float:
        return self.share(ENGLISH)

    @property
    def mixing_index(self) -> float:
        """Das and Gambäck's code-mixing index (2014): the percentage of words outside the main language."""
        return 100 * (self.words - max(self.counts.values())) / self.words if self.words else 0.0


def measure_mixing(text: str) -> Mixing:
    """Count the words of one item by language."""
    words = text.split()
    return Mixing.of(words, tag_words(words))
