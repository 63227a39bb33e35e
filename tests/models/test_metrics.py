import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn import metrics as reference

from toxcurate.models.comparing import corrected_t_test
from toxcurate.models.scoring import metrics
from toxcurate.models.scoring.decisions import decide, shifted, tune_shifts
from toxcurate.schemas.recipe_files import load_recipe


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_scores_equal_scikit_learns(pairs):
    labels, answers = np.array(pairs).T
    assert metrics.overall(metrics.confusion(labels, answers, 5)) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(labels, answers),
            "weighted_f1": reference.f1_score(labels, answers, average="weighted", zero_division=0),
            "macro_f1": reference.f1_score(labels, answers, average="macro", zero_division=0),
            "weighted_accuracy": reference.recall_score(
                labels, answers, labels=[*{*labels}], average="macro"
            ),
            "macro_precision": reference.precision_score(labels, answers, average="macro", zero_division=0),
            "macro_recall": reference.recall_score(labels, answers, average="macro", zero_division=0),
        }
    )


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0, 0.2, 0.5, 1])), max_size=30))
def test_auc_equals_scikit_learns(pairs):
    labels, chances = np.array([*pairs, (0, 0.5), (1, 0.5)]).T
    found = metrics.class_auc(labels, np.stack([1 - chances, chances], axis=1))
    assert found == pytest.approx([reference.roc_auc_score(labels, chances)] * 2)


def test_a_class_without_rows_has_no_auc():
    chances = np.array([[0.9, 0.1, 0], [0.6, 0.4, 0], [0.65, 0.35, 0], [0.2, 0.8, 0]])
    assert metrics.class_auc(np.array([0, 0, 1, 1]), chances) == [0.75, 0.75, None]


def test_intervals_widen_when_errors_come_by_group():
    labels, groups = np.zeros(400, dtype=int), np.arange(400) // 16
    answers = groups % 2
    by_row, by_group = (
        metrics.score(metrics.resampled(labels, answers, 2, each), "accuracy").std()
        for each in (np.arange(400), groups)
    )
    assert by_row == pytest.approx(0.5 / np.sqrt(400), rel=0.1)
    assert by_group == pytest.approx(0.5 / np.sqrt(25), rel=0.1)


def test_the_corrected_t_test_is_the_paired_one_with_more_variance():
    gaps = np.array([0.02, 0.01, 0.03, -0.01, 0.02, 0.015])
    plain = stats.ttest_1samp(gaps, 0)
    assert corrected_t_test(gaps, 0) == pytest.approx(plain.pvalue)
    assert corrected_t_test(gaps, 0.5) == pytest.approx(2 * stats.t.sf(plain.statistic / 2, 5))
    assert corrected_t_test(np.zeros(4), 0.1) is None


def test_tuning_undoes_a_planted_bias_on_new_rows():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=1200)
    fair = softmax(2 * (2 * np.eye(3)[labels] + random.normal(size=(1200, 3))), axis=1)
    biased = shifted(fair, [3, 0, 0])
    mended = shifted(biased, tune_shifts(labels[:600], biased[:600], "macro_f1"))
    right = [(chances.argmax(axis=1) == labels)[600:].mean() for chances in (biased, mended, fair)]
    assert right[0] + 0.05 < right[1] == pytest.approx(right[2], abs=0.015)


def test_tuning_leaves_alone_what_is_right_or_too_small_to_judge():
    labels = np.arange(90) % 3
    chances = softmax(3 * np.eye(3)[labels], axis=1)
    assert tune_shifts(labels, chances, "macro_f1") == [0, 0, 0]
    assert tune_shifts(labels[:12], shifted(chances[:12], [4, 0, 0]), "macro_f1") == [0, 0, 0]


def test_answers_obey_the_recipes_constraints():
    recipe = load_recipe("toxcmm")
    chances = {
        "toxicity": np.array([[0.1, 0.9], [0.6, 0.4], [0.9, 0.1]]),
        "severity": np.array([[0.5, 0.1, 0.4], [0.05, 0.9, 0.05], [0.3, 0.4, 0.3]]),
        "sentiment": np.eye(3),
    }
    answers = {task: found.tolist() for task, found in decide(chances, recipe.tasks, recipe).items()}
    assert answers == {"toxicity": [1, 1, 0], "severity": [2, 1, 0], "sentiment": [0, 1, 2]}
