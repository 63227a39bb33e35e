from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text.ngram import NgramClassifier, count_ngrams

TEXTS = ["you stupid idiot", "stupid fool", "lovely song", "such a lovely day", "बहुत बकवास", "बकवास गाना"]
LABELS = ["rude", "rude", "kind", "kind", "hindi", "hindi"]


@pytest.mark.parametrize("size", [4, 6])
def test_it_learns_two_classes_or_more(size):
    model = NgramClassifier().fit(TEXTS[:size], LABELS[:size])
    assert list(model.predict(["STUPID man", "lovely"])) == ["rude", "kind"]
    assert model.predict_proba(["", "anything"]).sum(axis=1) == pytest.approx([1, 1])


def test_a_rare_class_is_not_drowned():
    texts = [f"nice video number {n}" for n in range(200)] + ["you idiot", "idiot video"]
    assert NgramClassifier().fit(texts, [0] * 200 + [1] * 2).predict(["what an idiot"])[0] == 1


def test_fits_are_identical_from_texts_counts_or_a_file(tmp_path):
    NgramClassifier().fit(count_ngrams(TEXTS), LABELS).save(tmp_path / "model")
    loaded, direct = NgramClassifier.load(tmp_path / "model"), NgramClassifier().fit(TEXTS, LABELS)
    assert np.array_equal(loaded.predict_proba(TEXTS), direct.predict_proba(TEXTS))
    assert list(loaded.classes_) == ["hindi", "kind", "rude"]


@pytest.mark.parametrize("size", [4, 6])
def test_the_solver_for_large_sets_agrees_with_the_exact_one(size, monkeypatch):
    texts, labels = [f"{text} {n}" for n in range(50) for text in TEXTS[:size]], LABELS[:size] * 50
    exact = NgramClassifier().fit(texts, labels).predict_proba(TEXTS[:size])
    monkeypatch.setattr("toxcurate.text.ngram._MOST_CELLS_SOLVED_EXACTLY", 0)
    monkeypatch.setattr("toxcurate.text.ngram._CELLS_PER_CHUNK", 1000)
    first, second = (NgramClassifier().fit(texts, labels).predict_proba(TEXTS[:size]) for _ in range(2))
    assert np.array_equal(first, second)
    assert first == pytest.approx(exact, abs=0.03)


def test_a_text_counts_the_same_in_any_chunk():
    texts = [f"text {n}" for n in range(1100)]
    counts = count_ngrams(texts)
    assert all((counts[n] != count_ngrams([texts[n]])).nnz == 0 for n in (0, 511, 512, 1099))


def test_one_class_and_no_texts():
    model = NgramClassifier().fit(["a", ""], ["kind", "kind"])
    assert model.predict_proba(["b"]).tolist() == [[1.0]]
    assert model.predict_proba([]).shape == (0, 1)
    with pytest.raises(ValueError, match="0 texts"):
        NgramClassifier().fit([], [])


@given(st.lists(st.text("abकि", max_size=12), max_size=5))
def test_counts_match_a_plain_count(texts):
    for row, text in zip(count_ngrams(texts), texts, strict=True):
        padded = f" {text} "
        plain = Counter(padded[at : at + n] for n in range(1, 6) for at in range(len(padded) - n + 1))
        assert sorted(row.data) == sorted(plain.values())
