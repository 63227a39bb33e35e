"""Tables of someone's own predictions, and the error analysis of any answers."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import toxcurate as tc
from tests.command import run_curate
from tests.models.tiny import export_texts, levels_data, text_data
from toxcurate.errors import CurateError

DATA = text_data()
DATA = replace(DATA, rows=DATA.rows.assign(published_id=[str(n % 200) for n in range(240)]))
TEST = DATA.split("test")
TOXIC = (TEST["toxicity"] == "toxic").to_numpy()
P = (0.3 * TOXIC + 0.7 * np.random.default_rng(0).random(len(TEST))).round(4)
NAMES = np.where(P >= 0.5, "toxic", "non-toxic")


def scored(table, data=DATA, **options):
    (result,) = tc.evaluate(table, data, baselines=False, **options)
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    export_texts(folder := tmp_path_factory.mktemp("predictions"))
    run_curate("train", "ngram", folder / "dataset", "--out", folder / "run", "--set", "shots=1")
    return folder


def test_what_predict_writes_scores_as_the_run_does(folder, tmp_path):
    dataset, table = folder / "dataset", tmp_path / "answers.jsonl"
    done = run_curate("predict", folder / "run", dataset, "--json")
    assert [row["id"] for row in done.rows] == tc.read_dataset(dataset).rows["id"].tolist()
    table.write_text(done.stdout, encoding="utf-8")
    tc.predict(folder / "run", dataset, split="test").to_frame().to_csv(tmp_path / "frame.csv")
    own = run_curate("evaluate", folder / "run", "--json").rows
    for file in (table, tmp_path / "frame.csv"):
        assert run_curate("evaluate", file, dataset, "--json").rows == own
    rows = run_curate(
        "compare", folder / "run", table, "--dataset", dataset, "--json", "--plots", tmp_path
    ).rows
    assert [(row["model"], row["p"]) for row in rows[2:]] == [("run", None), ("answers.jsonl", 1)]
    assert (tmp_path / "sentiment-roc-compared.png").exists()
    assert "Name the one to score on" in run_curate("evaluate", table, ok=False).stderr
    assert "no file" in run_curate("evaluate", "lost/answers.csv", dataset, ok=False).stderr


def test_predictions_with_conditions_score_as_the_run_does(tmp_path):
    data = levels_data()
    run, rows = tc.train("ngram", data, tmp_path, {"strength": 0.01}), data.split("test")
    data.rows.loc[301, "text"] = rows.loc[1, "text"] = "lovely"
    table = pd.DataFrame(run.predict(rows)).assign(id=rows["id"])
    assert pd.isna(table["target"][1])
    assert tc.evaluate(table, data, baselines=False) == tc.evaluate(run, data, baselines=False)


@pytest.mark.parametrize(
    ("columns", "has_probabilities"),
    [
        ({"toxicity": np.where(P >= 0.5, "TOXIC", "Not toxic")}, False),
        ({"Toxicity": (P >= 0.5) * 1.0}, False),
        ({"toxicity": TEST["toxicity"], "prediction": NAMES}, False),
        ({"label": NAMES, "score": np.maximum(P, 1 - P)}, False),
        ({"toxicity": TEST["toxicity"], "y_pred": NAMES}, False),
        ({"label": np.where(P >= 0.5, "LABEL_1", "LABEL_0")}, False),
        ({"toxicity": P}, True),
        ({"probability": [str(p).replace(".", ",") for p in P]}, True),
        ({"toxicity": NAMES, "p_toxic": P}, True),
        ({"toxicity_toxic": P, "toxicity_non-toxic": 1 - P}, True),
        ({"prob_0": 1 - P, "prob_1": P}, True),
        ({"toxicity": [json.dumps([1 - p, p]) for p in P]}, True),
        ({"toxicity": [json.dumps({"Toxic": p, "non_toxic": 1 - p}) for p in P]}, True),
    ],
)
def test_each_way_to_write_answers(columns, has_probabilities, tmp_path):
    TEST[["id"]].assign(**columns)[::-1].to_csv(tmp_path / "table.csv", index=False)
    result = scored(tmp_path / "table.csv")
    assert result.macro_f1 == pytest.approx(f1_score(TOXIC, P >= 0.5, average="macro"))
    assert result.auc == (pytest.approx(roc_auc_score(TOXIC, P)) if has_probabilities else None)


@pytest.mark.parametrize("rival", [{"score": np.maximum(P, 1 - P)}, {"label": NAMES[::-1]}])
def test_an_unread_column_of_classes_is_asked_about(rival):
    table = TEST[["id"]].assign(bert=NAMES, **rival)
    with pytest.raises(tc.CurateError, match="--column toxicity=bert"):
        scored(table)
    assert scored(table, columns={"toxicity": "bert"}).accuracy == np.mean((P >= 0.5) == TOXIC)
    assert scored(TEST[["id"]].assign(label=NAMES, y_true=TEST["toxicity"])).accuracy == np.mean(
        (P >= 0.5) == TOXIC
    )


def test_a_cell_that_is_no_probability_is_named():
    with pytest.raises(tc.CurateError, match=r"p_toxic .* holds '#DIV/0!'"):
        scored(TEST[["id"]].assign(p_toxic=["#DIV/0!", *map(str, P[1:])]))


def test_answers_as_shared_tasks_and_pandas_write_them(tmp_path):
    table = pd.DataFrame({"published_id": TEST["published_id"].astype(float), "toxicity": NAMES})
    table.to_csv(tmp_path / "submission.csv", header=False, index=False)
    expected = scored(TEST[["id"]].assign(toxicity=NAMES))
    assert scored(tmp_path / "submission.csv") == scored(table) == expected
    assert scored(table.set_index("published_id")) == expected
    assert scored(table.assign(prediction="toxic", mine=NAMES), mapping={"mine": "toxicity"}) == expected
    renamed = table.set_axis(["key", "mine"], axis=1).assign(prediction="toxic")
    assert scored(renamed, columns={"id": "key", "toxicity": "mine"}) == expected


def test_the_truth_in_a_copy_of_the_test_set_is_not_scored(folder, tmp_path):
    rows = tc.read_dataset(folder / "dataset").rows.query("split == 'test'")
    wrong = rows["sentiment"].map({"positive": "negative"}).fillna("positive")
    rows[["id"]].assign(label=rows["sentiment"], bert=wrong).to_csv(tmp_path / "a.csv", index=False)
    asked = run_curate("evaluate", tmp_path / "a.csv", folder / "dataset", ok=False)
    assert asked.suggestion[-2:] == ["--column", "sentiment=bert"]
    assert run_curate(*asked.suggestion, "--json").rows[0]["accuracy"] == 0


def test_predict_asks_which_column_is_the_text(folder, tmp_path):
    (tmp_path / "a.csv").write_text("tweet,comment\nwhat a lovely song,checked\n")
    asked = run_curate("predict", folder / "run", tmp_path / "a.csv", ok=False)
    assert [row["text"] for row in run_curate(*asked.suggestion, "--json").rows] == ["what a lovely song"]


def test_of_several_tasks_the_one_whose_labels_stand_beside_the_predictions():
    data = levels_data()
    first = data.recipe.tasks[0]
    table = data.split("test")[["id", first.name]].assign(prediction=first.class_names[0])
    assert scored(table, data).accuracy == (table[first.name].dropna() == first.class_names[0]).mean() < 1


def test_a_lone_probability_is_that_of_the_harmful_class(tmp_path):
    lines = [f"{n},{'calm day' if n % 2 else 'you fool'} {n},{'NOT' if n % 2 else 'OFF'}\n" for n in range(6)]
    (tmp_path / "test.csv").write_text("".join(["id,text,label\n", *lines]))
    tc.import_(tmp_path / "new", "table", tmp_path / "test.csv")
    with tc.Workspace(tmp_path / "new") as workspace:
        tc.export(workspace, tmp_path / "dataset", keep_splits=True)
    assert scored(pd.DataFrame({"id": range(6), "label": [0.9, 0.2] * 3}), tmp_path / "dataset").accuracy == 1


@pytest.mark.parametrize("header", ["id\ttweet", "text_id\ttext", "Tweet ID\tcomment_text"])
def test_predict_reads_the_tables_that_import_does(folder, tmp_path, header):
    (tmp_path / "unseen.tsv").write_text(f"{header}\n15923\tlovely song\n")
    (row,) = tc.predict(folder / "run", tmp_path / "unseen.tsv")
    assert (row["id"], row["text"]) == ("15923", "lovely song")


def test_published_ids_are_joined_within_the_split():
    table = pd.DataFrame({"id": TEST["published_id"].astype(int), "toxicity": NAMES})
    assert scored(table) == scored(table.assign(id=TEST["id"]))
    with pytest.raises(CurateError, match="several rows of the split share: 1"):
        scored(table[1:2], replace(DATA, rows=DATA.rows.assign(published_id="1")))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[2:], "no answer to toxicity for 2 of the 40 test rows: row200, row201"),
        (lambda table: table[:1].assign(id="row0"), "answers no test row"),
        (lambda table: table.assign(pred=NAMES, y_pred=NAMES), "'pred' and 'y_pred' could each be"),
        (lambda table: pd.concat([table, table[:1]]), "1 id more than once: row200"),
        (lambda table: table.replace("row207", "rov207"), "the dataset lacks: rov207. It lacks 1 .*: row207"),
        (lambda table: table.replace("toxic", "rude"), "answers 'rude' for toxicity"),
        (lambda table: table.assign(toxicity=P - 2), "logits"),
        (lambda table: table.assign(toxicity="[0.2, 0.3, 0.5]"), "a probability for each class"),
        (lambda table: table.assign(toxicity="{oops"), "cannot read toxicity"),
        (lambda table: table.rename(columns={"toxicity": "mine"}), "--column toxicity=mine"),
    ],
)
def test_a_faulty_table_is_refused_by_name(change, message):
    with pytest.raises(CurateError, match=message):
        scored(change(TEST[["id"]].assign(toxicity=NAMES)))


def test_numbers_that_can_be_read_two_ways_need_a_mapping():
    (task,) = DATA.recipe.tasks
    task = task.model_copy(update={"classes": task.classes[::-1]})  # "1" still spells toxic
    data = replace(DATA, recipe=DATA.recipe.model_copy(update={"tasks": (task,)}))
    table = TEST[["id"]].assign(mine=1 - TOXIC)
    with pytest.raises(CurateError, match="as a ClassLabel number"):
        scored(table, data, mapping={"mine": "toxicity"})
    assert scored(table, data, mapping={"mine": "toxicity", "0": "toxic", "1": "non-toxic"}).accuracy == 1


def test_error_analysis(tmp_path):
    rows = DATA.rows.assign(corpus=["a", "b", None, "b"] * 60)
    rows["toxicity_votes"] = [[3, 0], [0, 3], [2, 1], None] * 60
    rows.loc[200:202, "text"] = ["this is a good song", "yeh song bahut good hai", "123"]
    chances = np.where(TOXIC, 0.9, 0.1)
    chances[:3] = 0.95, 0.45, 0.99  # all wrong, the second only just
    table, data = TEST[["id"]].assign(toxicity=chances), replace(DATA, rows=rows)
    files = {"errors": tmp_path / "errors.csv", "suspects": tmp_path / "suspects.csv"}
    slices = scored(table, data, by="all", **files).slices
    figures = {
        name: {k: (v["rows"], v["accuracy"]) for k, v in each.items()} for name, each in slices.items()
    }
    assert list(figures) == ["corpus", "code-mixing", "agreement"]
    assert figures["corpus"] == {"b": (20, 0.95), "a": (10, 0.9), "unknown": (10, 0.9)}
    assert figures["agreement"] == {"unanimous": (20, 0.9), "majority": (10, 0.9), "unknown": (10, 1)}
    assert figures["code-mixing"]["unknown"] == (1, 0)
    errors = pd.read_csv(files["errors"])
    assert (len(errors), errors["id"][:3].tolist()) == (40, ["row202", "row200", "row201"])
    assert errors.iloc[0].tolist() == [
        *(
            "row202",
            2,
            "toxicity",
            "non-toxic",
            "toxic",
            "no",
            0.99,
            0.01,
            "non-toxic: 2; toxic: 1",
            "no",
            "123",
        )
    ]
    assert pd.read_csv(files["suspects"])["id"].tolist() == ["row202", "row200"]
    files["suspects"].write_text("my notes")
    with pytest.raises(CurateError, match="may hold edits"):
        scored(table, data, **files)
    with pytest.raises(CurateError, match="Cannot score by 'colour'"):
        scored(table, data, by="colour")
