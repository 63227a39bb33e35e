import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from toxcurate.annotate.pairs import pair_agreement
from toxcurate.annotate.statistics import coefficients
from toxcurate.annotate.statistics.ratings import Ratings

tables = st.lists(st.lists(st.integers(0, 4), min_size=4, max_size=4), min_size=1, max_size=15).map(np.array)


@given(st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=1, max_size=20))
def test_kappa_equals_statsmodels_when_every_item_has_the_same_number_of_ratings(labels):
    counts, _ = inter_rater.aggregate_raters(labels, n_cat=4)
    assume(not coefficients.why_undefined(counts))
    assert coefficients.fleiss_kappa(counts) == pytest.approx(inter_rater.fleiss_kappa(counts))


@given(tables, st.sampled_from(["nominal", "ordinal"]))
def test_alpha_equals_the_reference_package_with_missing_ratings(counts, level):
    assume(not coefficients.why_undefined(counts))
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    assert coefficients.krippendorff_alpha(counts, level) == pytest.approx(expected)


def test_unequal_ratings_weigh_every_item_the_same_and_single_ratings_not_at_all():
    counts = np.array([[3, 0], [1, 1], [0, 4], [1, 0]])
    # Observed (1 + 0 + 1) / 3; the classes' mean shares are a half each.
    assert coefficients.fleiss_kappa(counts) == pytest.approx((2 / 3 - 0.5) / 0.5)


@pytest.mark.parametrize(
    ("counts", "reason"),
    [([[3, 0], [3, 0]], "same class"), ([[1, 0], [0, 1]], "two or more"), ([[2, 0], [0, 1]], "same class")],
)
def test_undefined_figures_are_none_with_a_reason(counts, reason):
    counts = np.array(counts)
    assert reason in coefficients.why_undefined(counts)
    assert coefficients.fleiss_kappa(counts) is None
    assert coefficients.krippendorff_alpha(counts) is None
    assert coefficients.kappa_interval(counts) is None


def test_the_interval_covers_the_true_kappa_about_95_times_in_100():
    generator, covered = np.random.default_rng(1), 0
    for _ in range(200):
        # Three annotators, each right 9 times in 10 on balanced classes: kappa is 0.8 squared.
        ones = generator.binomial(3, generator.choice([0.1, 0.9], 150))
        low, high = coefficients.kappa_interval(np.stack([ones, 3 - ones], axis=1))
        covered += low <= 0.64 <= high
    assert 180 <= covered <= 198


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from("xyz")), min_size=1, max_size=20))
def test_pairwise_kappa_equals_scikit_learn(labels):
    assume(len({label for pair in labels for label in pair}) > 1)
    rows = [(str(n), name, pair[name == "b"]) for n, pair in enumerate(labels) for name in "ba"]
    (pair,) = pair_agreement(Ratings.collect("task", "xyz", [*rows, ("alone", "c", "x")]))
    assert (pair.first, pair.second, pair.items) == ("a", "b", len(labels))
    assert pair.confusion[0][1] == labels.count(("x", "y"))
    assert pair.cohen_kappa == pytest.approx(cohen_kappa_score(*zip(*labels, strict=True)))
