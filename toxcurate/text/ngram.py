"""A quick text classifier: TF-IDF over character n-grams, and class-balanced logistic regression."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

LONGEST_NGRAM = 5
_HASH_BITS = 22
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: Knuth's hashing constant
_TEXTS_PER_CHUNK = 1 << (31 - _HASH_BITS)  # so that a text's number and a hash fit in 31 bits together
_CELLS_PER_CHUNK = 1 << 22  # bounds numpy's working copies of a matrix's cells
# A cell is one n-gram of one text. Beyond this many, about 35,000 comments, the exact solver is too costly.
_MOST_CELLS_SOLVED_EXACTLY = 8_000_000
_EPOCHS, _EPOCHS_AVERAGED = 6, 3


def count_ngrams(texts: Iterable[str]) -> sparse.csr_matrix:
    """Count each text's hashed character 1- to 5-grams, one row a text.

    Rows do not depend on each other, so a caller that refits often can count once and pass slices.
    """
    padded = [f" {' '.join(unicodedata.normalize('NFKC', t).casefold().split())} " for t in texts]
    # Room for the most cells that there can be: joining chunks would take twice the memory.
    room = LONGEST_NGRAM * sum(map(len, padded))
    counts, ngrams = np.empty(room, np.float32), np.empty(room, np.int32)
    row_starts, filled = np.zeros(len(padded) + 1, np.int64), 0
    for start in range(0, len(padded), _TEXTS_PER_CHUNK):
        chunk = padded[start : start + _TEXTS_PER_CHUNK]
        cells, times = np.unique(_cells(chunk), return_counts=True)
        ends = np.searchsorted(cells >> _HASH_BITS, np.arange(len(chunk), dtype=np.int32), "right")
        row_starts[start + 1 : start + 1 + len(chunk)] = filled + ends
        own = slice(filled, filled := filled + len(cells))
        counts[own], ngrams[own] = times, cells & ((1 << _HASH_BITS) - 1)
    shape = (len(padded), 1 << _HASH_BITS)
    return sparse.csr_matrix((counts[:filled], ngrams[:filled], row_starts), shape)


def _cells(texts: list[str]) -> NDArray[np.int32]:
    """For each n-gram that occurs: its text's number, followed by the bits of its hash."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32) << _HASH_BITS, [len(text) for text in texts])
    hashes = np.zeros(len(codes), dtype=np.uint64)
    cells = []
    for offset in range(min(LONGEST_NGRAM, len(codes))):
        count = len(codes) - offset
        hashes = (hashes[:count] + codes[offset:]) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        cell = rows[:count] | (hashes >> np.uint64(64 - _HASH_BITS)).astype(np.int32)
        cells.append(cell[rows[:count] == rows[offset:]])
    return np.concatenate(cells)


def _in_chunks(matrix: sparse.csr_matrix) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Views of the cells' values and of their columns."""
    for start in range(0, matrix.nnz, _CELLS_PER_CHUNK):
        chunk = slice(start, start + _CELLS_PER_CHUNK)
        yield matrix.data[chunk], matrix.indices[chunk]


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
        counts = texts.copy() if isinstance(texts, sparse.csr_matrix) else count_ngrams(texts)
        if counts.shape[0] != len(labels) or len(labels) == 0:
            raise ValueError(
                f"Fitting needs at least one text and a label for each; "
                f"got {counts.shape[0]} texts and {len(labels)} labels."
            )
        self.classes_, targets = np.unique(list(labels), return_inverse=True)
        texts_with = np.zeros(counts.shape[1], np.int64)
        for _, ngrams in _in_chunks(counts):
            texts_with += np.bincount(ngrams, minlength=len(texts_with))
        self._ngrams = np.flatnonzero(texts_with)
        self._idf = np.log((1 + len(targets)) / (1 + texts_with[self._ngrams])) + 1
        self._weights = np.zeros((len(self._ngrams), len(self.classes_)), dtype=np.float32)
        self._biases = np.zeros(len(self.classes_))
        if len(self.classes_) > 1:
            # The unused columns are dropped in place, as the counts are most of the memory in use.
            places = np.cumsum(texts_with > 0, dtype=np.int32) - 1
            for _, ngrams in _in_chunks(counts):
                ngrams[:] = places.take(ngrams)
            shape = (len(targets), len(self._ngrams))
            counts = sparse.csr_matrix((counts.data, counts.indices, counts.indptr), shape)
            self._solve(self._tf_idf(counts), targets, sample_weight)
        return self

    def _solve(self, features: sparse.csr_matrix, targets: NDArray[Any], given: Any) -> None:
        """Fit each class against the rest. Both solvers minimise the same loss."""
        # Imported here, as it takes over a second that predicting can do without.
        from sklearn.linear_model import LogisticRegression, SGDClassifier
        from sklearn.preprocessing import normalize as unit_rows

        features = unit_rows(features, copy=False)
        weights = np.ones(len(targets)) if given is None else np.asarray(given, dtype=float)
        totals = np.bincount(targets, weights)
        weights = weights * totals.sum() / (len(totals) * totals[targets].clip(1e-12))
        fitted = range(1 if len(totals) == 2 else 0, len(totals))
        if features.nnz <= _MOST_CELLS_SOLVED_EXACTLY:  # in the dual: there are far more n-grams than texts
            solver = LogisticRegression(
                C=self.strength, solver="liblinear", dual=True, tol=0.01, max_iter=1000, random_state=0
            )
            for target in fitted:
                solver.fit(features, targets == target, sample_weight=weights)
                self._weights[:, target], self._biases[target] = solver.coef_[0], solver.intercept_[0]
        else:
            solver = SGDClassifier(
                "log_loss",
                alpha=1 / (self.strength * len(targets)),
                max_iter=_EPOCHS,
                average=(_EPOCHS - _EPOCHS_AVERAGED) * len(targets),
                tol=None,
                n_jobs=-1,
                random_state=0,
            ).fit(features, targets, sample_weight=weights)
            self._weights[:, fitted], self._biases[fitted] = solver.coef_.T, solver.intercept_
        if len(totals) == 2:
            self._weights[:, 0], self._biases[0] = -self._weights[:, 1], -self._biases[1]

    def predict_proba(self, texts: Iterable[str] | sparse.csr_matrix) -> NDArray[np.float64]:
        """Return a row a text and a column a class, in the order of `classes_`."""
        counts = texts if isinstance(texts, sparse.csr_matrix) else count_ngrams(texts)
        features = self._tf_idf(counts[:, self._ngrams].astype(np.float64))
        lengths = np.sqrt(np.asarray(features.power(2).sum(axis=1))).clip(1e-12)
        scores = features @ self._weights / lengths + self._biases
        probabilities: NDArray[np.float64] = np.exp(-np.logaddexp(0, -scores))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, texts: Iterable[str] | sparse.csr_matrix) -> NDArray[Any]:
        """Return the likeliest class of each text."""
        return np.asarray(self.classes_[self.predict_proba(texts).argmax(axis=1)])

    def _tf_idf(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Overwrites `counts`, which has a column for each known n-gram."""
        idf = self._idf.astype(counts.dtype)
        for values, columns in _in_chunks(counts):
            values[:] = (1 + np.log(values)) * idf.take(columns)
        return counts

    def save(self, path: Path) -> None:
        """Write the fitted model as plain arrays, which load without running any code."""
        with path.open("wb") as file:
            np.savez(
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
