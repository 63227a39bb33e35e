"""A quick text classifier: TF-IDF over character n-grams, and class-balanced logistic regression."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize as unit_rows

LONGEST_NGRAM = 5
_HASH_BITS = 22
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: Knuth's hashing constant
_TEXTS_PER_CHUNK = 2000  # bounds the working arrays, which take about 150 bytes a character


def count_ngrams(texts: Iterable[str]) -> sparse.csr_matrix:
    """Count each text's hashed character 1- to 5-grams, one row a text.

    Rows do not depend on each other, so a caller that refits often can count once and pass slices.
    """
    padded = [f" {' '.join(unicodedata.normalize('NFKC', t).casefold().split())} " for t in texts]
    starts = range(0, len(padded), _TEXTS_PER_CHUNK)
    chunks = [_count_chunk(padded[start : start + _TEXTS_PER_CHUNK]) for start in starts]
    if not chunks:
        return sparse.csr_matrix((0, 1 << _HASH_BITS), dtype=np.float32)
    return sparse.vstack(chunks, format="csr")


def _count_chunk(texts: list[str]) -> sparse.csr_matrix:
    encoded = "".join(texts).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(encoded, dtype="<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) for text in texts])
    hashes = np.zeros(len(codes), dtype=np.uint64)
    cells = []
    for offset in range(min(LONGEST_NGRAM, len(codes))):
        count = len(codes) - offset
        hashes = (hashes[:count] + codes[offset:]) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        cell = rows[:count] << np.uint64(_HASH_BITS) | hashes >> np.uint64(64 - _HASH_BITS)
        cells.append(cell[rows[:count] == rows[offset:]])
    found, counts = np.unique(np.concatenate(cells).astype(np.int64), return_counts=True)
    row_starts = np.searchsorted(found, np.arange(len(texts) + 1) << _HASH_BITS)
    return sparse.csr_matrix(
        (counts.astype(np.float32), found & ((1 << _HASH_BITS) - 1), row_starts),
        shape=(len(texts), 1 << _HASH_BITS),
    )


class NgramClassifier:
    """Classifies texts in any script. The same examples always give the same model.

    Texts are a sequence of strings, or rows of `count_ngrams`. `strength` is the inverse of the
    L2 penalty (scikit-learn's `C`).
    """

    classes_: NDArray[Any]

    def __init__(self, strength: float = 4.0) -> None:
        self.strength = strength

    def fit(
        self,
        texts: Iterable[str] | sparse.csr_matrix,
        labels: Sequence[Hashable] | NDArray[Any],
        sample_weight: Sequence[float] | NDArray[Any] | None = None,
    ) -> Self:
        """Learn from labelled texts. With one class only, every text gets that class."""
        counts = _as_counts(texts)
        if counts.shape[0] != len(labels) or len(labels) == 0:
            raise ValueError(
                f"Fitting needs at least one text and a label for each; "
                f"got {counts.shape[0]} texts and {len(labels)} labels."
            )
        self.classes_, targets = np.unique(list(labels), return_inverse=True)
        texts_with = np.bincount(counts.indices, minlength=counts.shape[1])
        self._ngrams = np.flatnonzero(texts_with)
        self._idf = np.log((1 + len(targets)) / (1 + texts_with[self._ngrams])) + 1
        self._weights = np.zeros((len(self._ngrams), len(self.classes_)), dtype=np.float32)
        self._biases = np.zeros(len(self.classes_))
        if len(self.classes_) > 1:
            self._solve(self._features(counts), targets, sample_weight)
        return self

    def _solve(self, features: sparse.csr_matrix, targets: NDArray[Any], given: Any) -> None:
        """Fit each class against the rest, in the dual: there are far more n-grams than texts."""
        weights = np.ones(len(targets)) if given is None else np.asarray(given, dtype=float)
        totals = np.bincount(targets, weights)
        weights = weights * totals.sum() / (len(totals) * totals[targets].clip(1e-12))
        solver = LogisticRegression(
            C=self.strength, solver="liblinear", dual=True, tol=0.01, max_iter=1000, random_state=0
        )
        for target in range(1 if len(totals) == 2 else 0, len(totals)):
            solver.fit(features, targets == target, sample_weight=weights)
            self._weights[:, target], self._biases[target] = solver.coef_[0], solver.intercept_[0]
        if len(totals) == 2:
            self._weights[:, 0], self._biases[0] = -self._weights[:, 1], -self._biases[1]

    def predict_proba(self, texts: Iterable[str] | sparse.csr_matrix) -> NDArray[np.float64]:
        """Return a row a text and a column a class, in the order of `classes_`."""
        scores = self._features(_as_counts(texts)) @ self._weights + self._biases
        probabilities: NDArray[np.float64] = np.exp(-np.logaddexp(0, -scores))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, texts: Iterable[str] | sparse.csr_matrix) -> NDArray[Any]:
        """Return the likeliest class of each text."""
        return np.asarray(self.classes_[self.predict_proba(texts).argmax(axis=1)])

    def _features(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        features = counts[:, self._ngrams].astype(np.float64)
        features.data = (1 + np.log(features.data)) * self._idf[features.indices]
        return unit_rows(features, copy=False) if features.shape[0] else features

    def save(self, path: Path) -> None:
        """Write the fitted model as plain arrays, which load without running any code."""
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                classes=self.classes_,
                ngrams=self._ngrams,
                idf=self._idf,
                weights=self._weights,
                biases=self._biases,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a model that `save` wrote."""
        model = cls()
        with np.load(path) as arrays:
            model.classes_, model._ngrams = arrays["classes"], arrays["ngrams"]
            model._idf, model._weights = arrays["idf"], arrays["weights"]
            model._biases = arrays["biases"]
        return model


def _as_counts(texts: Iterable[str] | sparse.csr_matrix) -> sparse.csr_matrix:
    return texts if sparse.issparse(texts) else count_ngrams(texts)
