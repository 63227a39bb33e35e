"""Models with other classes than the dataset's: runs of another recipe, and ready-made classifiers."""

from dataclasses import replace

import numpy as np
import pytest

import toxcurate as tc
from tests.command import run_curate
from tests.models.tiny import export_texts, make_text_encoder, text_data
from toxcurate.errors import CurateError

TOXICITY = text_data()
CUES = {"homophobic": ["idiot"], "transphobic": ["moron"], "non-anti-LGBT+": ["lovely"]}
HATE = text_data(seed=1, cues=CUES, recipe="dravidian-homophobia")
HATE = replace(HATE, rows=HATE.rows.assign(id="h" + HATE.rows["id"], source="h" + HATE.rows["source"]))
MAPPING = {"toxic": ["homophobic", "transphobic"], "non-toxic": "non-anti-LGBT+"}


def test_one_mapping_gives_a_table_of_each_run_on_each_dataset(tmp_path):
    tc.train_repeatedly("ngram", TOXICITY, tmp_path / "toxicity", 2, keep_splits=True)
    tc.train("ngram", HATE, tmp_path / "hate")
    runs, datasets = [tmp_path / "toxicity", tmp_path / "hate"], {"a": TOXICITY, "b": HATE}
    table = tc.compare(runs, datasets, mapping=MAPPING)
    found = {(row["model"], row["dataset"]): row["accuracy"] for row in table.rows}
    rows = TOXICITY.split("test")
    said_harmless = [
        each["homophobia"] == "non-anti-LGBT+" for each in tc.predict_texts(runs[1], rows["text"])
    ]
    assert found["hate", "a"] == np.mean(said_harmless == (rows["toxicity"] == "non-toxic"))
    assert found["toxicity", "a"] == found["toxicity", "b"] == found["hate", "b"] == 1
    assert "| Model | a: toxicity | b: homophobia |" in table.markdown()
    assert r"toxicity & \textbf{1.000 $\pm$ 0.000} &" in table.latex()


def test_repeated_runs_with_their_own_splits_are_scored_on_another_dataset(tmp_path):
    tc.train_repeatedly("ngram", TOXICITY, tmp_path, 2)
    (result,) = tc.evaluate(tmp_path, HATE, mapping=MAPPING, by="agreement", suspects=tmp_path / "s.csv")
    assert (result.runs, result.rows, result.accuracy, result.leaking_rows) == (2, 40, 1, 0)
    assert list(result.classes) == ["homophobic or transphobic", "non-anti-LGBT+"]
    for mapping, message in [
        ({"toxic": "homophobic"}, "was not trained for homophobia"),
        (MAPPING | {"x": "transfobic"}, "x=transfobic names no task or class"),
        ({"toxic": list(CUES)}, "makes one class"),
    ]:
        with pytest.raises(CurateError, match=message):
            tc.evaluate(tmp_path, HATE, mapping=mapping)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    pytest.importorskip("torch")
    return make_text_encoder(tmp_path_factory.mktemp("encoder"), ["chennagide", "kettadagide"])


def make_classifier(encoder, folder, labels, problem_type):
    """Saves a random classifier, and returns transformers' own pipeline for it."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

    options = {"id2label": dict(enumerate(labels)), "problem_type": problem_type}
    model = AutoModelForSequenceClassification.from_pretrained(encoder, **options)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return pipeline("text-classification", str(folder), top_k=None)


def test_a_multi_label_classifier_is_scored_with_its_own_head(encoder, tmp_path):
    from sklearn.metrics import roc_auc_score

    reference = make_classifier(encoder, tmp_path, ["insult", "toxic", "spam"], "multi_label_classification")
    rows = TOXICITY.split("test")
    scores = [{each["label"]: each["score"] for each in row} for row in reference(rows["text"].tolist())]
    for mapping, labels in (({}, ["toxic"]), ({"insult": "toxic"}, ["toxic", "insult"])):
        chances, toxic = np.array([max(map(row.get, labels)) for row in scores]), rows["toxicity"] == "toxic"
        (result,) = tc.evaluate(tmp_path, TOXICITY, mapping=mapping, baselines=False)
        assert result.auc == pytest.approx(roc_auc_score(toxic, chances))
        assert (result.accuracy, result.leaks_checked) == (np.mean((chances >= 0.5) == toxic), False)
    predicted = tc.predict_texts(tmp_path, rows["text"]).to_frame().assign(id=rows["id"])
    assert predicted["scores"][0]["label"] == pytest.approx(scores[0], abs=1e-5)
    assert tc.evaluate(predicted, TOXICITY, mapping=mapping, baselines=False)[0].confusion == result.confusion
    with pytest.raises(CurateError, match="only one class can go without"):
        tc.evaluate(tmp_path, HATE, mapping={"toxic": "homophobic"})
    with pytest.raises(CurateError, match="no trained head"):
        tc.evaluate(encoder, TOXICITY)


def test_a_single_label_classifier_through_the_commands(encoder, tmp_path):
    export_texts(tmp_path)
    model, dataset = tmp_path / "model", tmp_path / "dataset"
    reference = make_classifier(encoder, model, ["BAD", "POSITIVE"], "single_label_classification")
    assert "label (BAD, POSITIVE)" in run_curate("evaluate", model, dataset, ok=False).stderr
    rows = tc.read_dataset(dataset).rows.query("split == 'test'")
    answers = [row[0]["label"] for row in reference(rows["text"].tolist())]
    predicted = run_curate("predict", model, dataset, "--split", "test", "--json").rows
    assert [row["label"] for row in predicted] == answers
    line = run_curate("compare", model, "--dataset", dataset, "--map", "BAD=negative", "--json").rows[-1]
    assert line["accuracy"] == np.mean((np.array(answers) == "BAD") == (rows["sentiment"] == "negative"))
