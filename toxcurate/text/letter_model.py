"""What the words of a language look like, for judging words that no list holds."""

import math
from collections import Counter
from collections.abc import Iterable

_CONTEXT = 3  # letters, at most
_ALPHABET = 27  # a to z, and the end of the word
_DISCOUNT = 0.8


def train(words: Iterable[str], context: int = _CONTEXT) -> dict[str, float]:
    """Return a letter n-gram model with absolute discounting, as natural logarithms.

    The key "abc" holds the probability of c after ab; "ab*" holds the share left to letters unseen after ab.
    """
    counts = Counter(
        padded[start:end]
        for padded in (f"^{word}$" for word in words)
        for end in range(2, len(padded) + 1)
        for start in range(max(0, end - context - 1), end)
    )
    totals: Counter[str] = Counter()
    for gram, count in counts.items():
        totals[gram[:-1]] += count
    kinds = Counter(gram[:-1] for gram in counts)
    model = {f"{before}*": _DISCOUNT * kinds[before] / total for before, total in totals.items()}
    for gram in sorted(counts, key=len):
        before = gram[:-1]
        shorter = model[gram[1:]] if before else 1 / _ALPHABET
        model[gram] = (counts[gram] - _DISCOUNT) / totals[before] + model[f"{before}*"] * shorter
    return {gram: round(math.log(probability), 3) for gram, probability in model.items()}


def probability(model: dict[str, float], word: str) -> float:
    """The probability that a new word of the model's language is `word`."""
    padded, total = f"^{word}$", 0.0
    for end in range(2, len(padded) + 1):
        gram = padded[max(0, end - _CONTEXT - 1) : end]
        while gram and gram not in model:
            total += model.get(f"{gram[:-1]}*", 0.0)
            gram = gram[1:]
        total += model[gram] if gram else -math.log(_ALPHABET)
    return math.exp(total)
