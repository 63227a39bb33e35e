"""A row without a label for a task counts for nothing in that task, and in full for the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import toxcurate as tc
from tests.models.tiny import levels_data, make_text_encoder, text_data
from toxcurate.errors import CurateError
from toxcurate.models.scoring.decisions import decide
from toxcurate.schemas.tasks import Constraint

DATA = levels_data()
TEST = DATA.split("test")


@pytest.mark.parametrize("model", ["ngram", "stack", "ensemble", "mbert"])
def test_each_task_is_learnt_and_scored_on_its_own_rows(model, tmp_path):
    settings = {"members": "ngram"} if model == "ensemble" else {}
    if model == "mbert":
        pytest.importorskip("torch")
        settings = {"encoder": make_text_encoder(tmp_path / "encoder"), "learning_rate": 3e-3, "epochs": 8}
        settings |= {"batch_size": 16, "freeze_embeddings": False, "precision": "fp32"}
    run = tc.train(model, DATA, tmp_path / "run", settings)
    results = tc.evaluate(run, DATA, plots=tmp_path if model == "mbert" else None)
    assert [(r.task, r.rows) for r in results] == [("offensive", 48), ("target", 40)]
    assert min(result.accuracy for result in results) > 0.9
    assert results[1].floors["majority"]["accuracy"] == 0.5
    assert (tmp_path / "target-embeddings.png").exists() == (model == "mbert")
    for answer in run.predict(TEST):
        assert (answer["target"] is None) == (answer["offensive"] == "no")
        assert "mood" not in answer


def test_unlabelled_rows_change_no_score_interval_or_test(tmp_path):
    random = np.random.default_rng(0)
    guesses = [TEST[["id"]].assign(target=random.choice(["person", "group"], len(TEST))) for _ in range(2)]
    without = replace(DATA, rows=DATA.rows.dropna(subset="target"))
    labelled = [guess[TEST["target"].notna()] for guess in guesses]
    assert tc.evaluate(guesses[0], DATA) == tc.evaluate(labelled[0], without)
    assert tc.compare(guesses, DATA).rows == tc.compare(labelled, without).rows


def test_the_language_rule_does_not_take_unlabelled_rows_for_native(tmp_path):
    data = text_data(90, cues={"positive": ["super"], "not-language": ["song"]}, recipe="dravidian-sentiment")
    extra = data.split("train").assign(id=lambda rows: "x" + rows["id"], text="song", sentiment=None)
    plain, padded = (
        tc.train("ngram", replace(data, rows=rows), tmp_path / str(len(rows)), {"language_rule": "on"})
        for rows in (data.rows, pd.concat([data.rows, extra]))
    )
    assert plain.rule.word_probs(["song"]) == padded.rule.word_probs(["song"])


def test_a_task_without_labels_in_the_split_is_not_scored(tmp_path):
    data = replace(
        DATA, rows=DATA.rows.assign(target=DATA.rows["target"].where(DATA.rows["split"] == "train"))
    )
    run = tc.train("ngram", data, tmp_path / "both")
    assert (
        list(run.manifest.validation) == [result.task for result in tc.evaluate(run, data)] == ["offensive"]
    )
    with pytest.raises(CurateError, match="No test row has a label for target"):
        tc.evaluate(tc.train("ngram", data, tmp_path / "one", {"tasks": "target"}), data)


def test_a_cascade_that_stops_early_is_wrong_and_a_gap_is_refused():
    table = TEST[["id", "target"]].assign(offensive=np.where(TEST["target"].notna(), "yes", "no"))
    table.loc[1, "target"] = None
    with pytest.raises(CurateError, match=r"no answer to target for 1 of the 40 test rows: row301\."):
        tc.evaluate(table, DATA)
    table.loc[1, "offensive"] = "no"
    target = tc.evaluate(table, DATA, baselines=False)[1]
    assert (target.accuracy, target.unanswered, target.macro_precision) == (39 / 40, 1, 1)


def test_a_task_that_does_not_apply_forces_no_other_answer():
    rule = Constraint(when={"target": ["person", "group"]}, then={"offensive": "yes"})
    recipe = DATA.recipe.model_copy(update={"constraints": (rule,)})
    probs = {"offensive": np.array([[0.9, 0.1]]), "target": np.array([[0.2, 0.8]])}
    assert decide(probs, recipe.tasks[:2], recipe) == {"offensive": [0], "target": [1]}
