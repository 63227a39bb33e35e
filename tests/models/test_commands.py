"""From an export to a table, through the command line."""

import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import toxcurate as tc
from tests.command import run_curate
from tests.models.tiny import FILLER, text_data
from toxcurate.errors import CurateError
from toxcurate.models.grid import Grid
from toxcurate.models.runs import FORMAT, load_run, load_runs
from toxcurate.models.settings import parse_assignments
from toxcurate.models.text.language_rule import LanguageRule

ENGLISH = "the this song which watching thought awesome show who what should through".split()  # noqa: SIM905
CUES = {"Positive": "chennagide", "Negative": "kettadagide", "Mixed_feelings": "parvagilla"}


def comments(count, draw):
    """Synthetic: half are positive, and one label in ten is wrong."""
    for number in range(count):
        label = ["Positive"] * 3 + ["Negative", "Mixed_feelings", "not-Kannada"]
        label = label[number % 6]
        words = [*draw.choices(FILLER, k=6), CUES[label]] if label in CUES else draw.choices(ENGLISH, k=8)
        draw.shuffle(words)
        yield " ".join(words), "Negative" if draw.random() < 0.1 else label


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has `dataset`, in whose test split 6 of 66 rows are training rows, and the `ngram` run."""
    folder, draw = tmp_path_factory.mktemp("models"), random.Random(0)
    rows = {name: list(comments(count, draw)) for name, count in [("train", 240), ("dev", 60), ("test", 60)]}
    rows["test"] += rows["train"][:6]
    for name, part in rows.items():
        pd.DataFrame(part, columns=["text", "category"]).to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    run_curate("init", folder / "work", "--recipe", "dravidian-sentiment")
    run_curate("-w", folder / "work", "import", "dravidian-sentiment", *folder.glob("*.tsv"))
    run_curate("-w", folder / "work", "export", folder / "dataset", "--keep-splits")
    run_curate("train", "ngram", folder / "dataset", "--out", folder / "ngram")
    return folder


def test_evaluate_prints_a_line_per_task_that_predict_bears_out(folder, tmp_path):
    (line,) = run_curate("evaluate", folder / "ngram", folder / "dataset", "--json", "--plots", tmp_path).rows
    answers = [
        row["sentiment"]
        for row in run_curate("predict", folder / "ngram", folder / "test.tsv", "--json").rows
    ]
    names = {
        "Positive": "positive",
        "Negative": "negative",
        "Mixed_feelings": "mixed",
        "not-Kannada": "not-language",
    }
    labels = pd.read_csv(folder / "test.tsv", sep="\t")["category"].map(names)
    right = labels == answers
    assert (line["task"], line["rows"], line["leaking_rows"]) == ("sentiment", 66, 6)
    assert line["accuracy"] == pytest.approx(right.mean())
    assert line["without_leaks"]["accuracy"] == pytest.approx(right[:60].mean())
    assert line["floors"]["majority"]["accuracy"] == pytest.approx((labels == "positive").mean())
    assert 0.8 < line["weighted_f1"] == line["floors"]["ngram"]["weighted_f1"]
    assert line["intervals"]["macro_f1"][0] < line["macro_f1"] < line["intervals"]["macro_f1"][1]
    assert line["classes"]["unknown"] == {"precision": 0, "recall": 0, "f1": 0, "support": 0, "auc": None}
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "sentiment-confusion.png",
        "sentiment-roc.png",
    ]
    assert "without 6 leaking rows" in run_curate("evaluate", folder / "ngram").stdout


def test_the_stack_learns_and_reports_the_rule(folder, tmp_path):
    run_curate("train", "stack", folder / "dataset", "--out", tmp_path, "--set", "language_rule=on")
    (line,) = run_curate("evaluate", tmp_path, "--json").rows
    assert 0.8 < line["weighted_f1"] == line["language_rule"]["with"]["weighted_f1"]
    assert set(line["language_rule"]) == {"with", "without"}
    (held_out,) = tc.evaluate(tmp_path, split="validation", baselines=False)
    assert held_out.leaking_rows == held_out.rows  # it was refitted on them
    assert held_out.accuracy == load_run(tmp_path).manifest.validation["sentiment"]["accuracy"] < 1


@pytest.mark.parametrize("texts", [None, ["x", *[""] * 239]])
def test_the_stack_takes_two_classes_and_empty_texts(tmp_path, texts):
    data = text_data()
    data = replace(data, rows=data.rows.assign(text=texts or data.rows["text"]))
    tc.train("stack", data, tmp_path)
    answers = load_run(tmp_path).predict(data.split("test"))
    assert np.mean([row["toxicity"] for row in answers] == data.split("test")["toxicity"]) == (
        0.5 if texts else 1
    )


def test_the_rule_fires_only_without_a_word_of_the_language():
    native = ["ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ", "tumba chennagide song", "nimma haadu chennagi ide", "ನಿಮ್ಮ ಹಾಡು"]
    foreign = ["what a good song", "this is the best show", "watching this song"]
    rule = LanguageRule.learn(native + foreign, np.arange(7) >= 4)
    texts = ["the best song!", "the best haadu", "best ಹಾಡುಗಳು", "chennagidhe", "😀 100", ""]
    assert rule.is_foreign(texts).tolist() == [True, False, False, False, False, False]
    assert rule.overrule(texts[:2], np.array([[1.0, 0], [1, 0]]), 1).argmax(axis=1).tolist() == [1, 0]
    assert LanguageRule.learn(native, np.zeros(4, dtype=bool)) is None


def test_training_twice_does_the_work_once_and_never_replaces_a_run_unasked(folder, tmp_path):
    command = ("train", "ngram", folder / "dataset", "--out", tmp_path / "run")
    first = run_curate(*command, "--json").rows
    written = (tmp_path / "run" / "run.json").stat().st_mtime_ns
    assert run_curate(*command, "--json").rows == first
    assert "holds a run with strength=4.0" in run_curate(*command, "--set", "strength=1", ok=False).stderr
    assert (tmp_path / "run" / "run.json").stat().st_mtime_ns == written
    before = run_curate("evaluate", tmp_path / "run", "--json").rows
    run_curate(*command, "--set", "strength=0.001", "--overwrite")
    assert run_curate("evaluate", tmp_path / "run", "--json").rows[0]["auc"] != before[0]["auc"]


def test_an_overwrite_that_is_killed_leaves_nothing_of_the_old_run_in_use(tmp_path, monkeypatch):
    data = text_data(60)
    tc.train("ngram", data, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("toxcurate.models.runs.remove", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            tc.train("ngram", data, tmp_path, {"strength": 0.001}, overwrite=True)
    with pytest.raises(CurateError, match="has not finished"):
        load_run(tmp_path)
    run, rows = tc.train("ngram", data, tmp_path, {"strength": 0.001}), data.split("validation")
    assert run.raw_proba(rows)["toxicity"].max() < 0.51  # not the old run's stored answers
    (tmp_path / "checkpoint.safetensors").touch()
    tc.train("ngram", data, tmp_path, {"strength": 0.001})
    assert not (tmp_path / "checkpoint.safetensors").exists()


@pytest.mark.parametrize("name", ["notes.txt", "run.json"])
def test_a_folder_of_other_things_is_never_emptied(folder, tmp_path, name):
    (tmp_path / name).write_text("{}")
    (tmp_path / "thesis.tex").write_text("mine")
    run_curate("train", "ngram", folder / "dataset", "--out", tmp_path, "--overwrite", ok=False)
    assert (tmp_path / name).read_text() + (tmp_path / "thesis.tex").read_text() == "{}mine"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("bert", [], "Choose one of: ngram"),
        ("ngram", ["--set", "strenght=2"], "no setting 'strenght'"),
        ("ngram", ["--set", "strength=-1"], "greater than 0"),
        ("ngram", ["--set", "strength"], "key=value"),
        ("ngram", ["--set", "tasks=mood"], "It has: sentiment"),
        ("ngram", ["--runs", "0"], "from 1 to 100"),
    ],
)
def test_bad_requests_name_the_cause(folder, tmp_path, model, options, message):
    assert (
        message
        in run_curate("train", model, folder / "dataset", "--out", tmp_path, *options, ok=False).stderr
    )


def test_assignments():
    assert parse_assignments(["a=2e-5", "b.c=x/y", "b.d-e=true", "f=None", "g=[1, 2]", "h=a=b"]) == {
        "a": 2e-5, "b": {"c": "x/y", "d_e": True}, "f": None, "g": [1, 2], "h": "a=b",
    }  # fmt: skip


def test_repeated_runs_have_their_own_clean_splits_and_compare(folder, tmp_path):
    good, poor = tmp_path / "good", tmp_path / "one_shot"
    run_curate("train", "ngram", folder / "dataset", "--out", good, "--runs", 3)
    run_curate("train", "ngram", folder / "dataset", "--out", poor, "--runs", 3, "--set", "shots=1")
    assert len({frozenset(run.splits["test"]) for run in load_runs(good)}) == 3
    singles = [tc.evaluate(run, baselines=False)[0] for run in load_runs(good)]
    assert [single.leaking_rows for single in singles] == [0, 0, 0]
    scores = [single.macro_f1 for single in singles]
    (line,) = run_curate("evaluate", good, folder / "dataset", "--json").rows
    assert (line["macro_f1"], line["deviations"]["macro_f1"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )

    rows = run_curate("compare", poor, good, "--json").rows
    assert [(row["model"], row["best"], row["test"]) for row in rows] == [
        ("majority (baseline)", False, None),
        ("ngram (baseline)", False, None),
        ("one_shot", False, "corrected-t"),
        ("good", True, None),
    ]
    assert f"| **good** | 3 | {line['accuracy']:.3f} ± " in run_curate("compare", poor, good).stdout
    assert r"sentiment & one\_shot & 3 &" in run_curate("compare", poor, good, "--latex").stdout
    assert "different rows" in run_curate("compare", good, folder / "ngram", ok=False).stderr
    assert "run-01" in run_curate("predict", good, "text", ok=False).stderr


def test_an_export_of_several_splittings_gives_each_run_its_own(folder, tmp_path):
    dataset, out = tmp_path / "dataset", tmp_path / "runs"
    run_curate("-w", folder / "work", "export", dataset, "--runs", 2)
    assert "--runs 2" in run_curate("train", "ngram", dataset, "--out", out, ok=False).stderr
    run_curate("train", "ngram", dataset, "--out", out, "--runs", 2)
    (result,) = tc.evaluate(out, dataset, baselines=False)
    assert (result.runs, result.leaking_rows) == (2, 0)
    assert [run.manifest.dataset[-6:] for run in load_runs(out)] == ["run-01", "run-02"]


def test_rows_that_a_run_trained_on_leak_in_any_dataset(tmp_path):
    data = text_data()
    run = tc.train("ngram", data, tmp_path)
    swapped = data.rows["split"].map({"train": "test", "test": "train", "validation": "validation"})
    (result,) = tc.evaluate(run, replace(data, rows=data.rows.assign(split=swapped)), baselines=False)
    assert (result.leaking_rows, result.without_leaks) == (160, None)
    with pytest.raises(CurateError, match="was not trained for homophobia"):
        tc.evaluate(run, text_data(cues={"homophobic": ["a"]}, recipe="dravidian-homophobia"))
    with pytest.raises(CurateError, match="ngram reads text"):
        tc.train("ngram", replace(data, rows=data.rows.assign(text="")), tmp_path / "silent")


def test_predict_takes_texts_files_and_stdin_and_goes_on_after_a_failure(folder, tmp_path):
    (tmp_path / "lines.txt").write_bytes("kettadagide\r\n\r\nparvagilla\r\n".encode("utf-16"))
    (tmp_path / "table.csv").write_text("Comments of May\nID;Comment\nc1;chennagide\n")
    inputs = ["chennagide", "missing.txt", tmp_path, "-", "kettadagide " * 500, "", "." * 3]
    result = run_curate("predict", folder / "ngram", *inputs, "--json", stdin="what the song\n", ok=False)
    assert [(row.get("line"), row.get("sentiment") or row["error"]) for row in result.rows[:-2]] == [
        (None, "positive"),
        (None, "There is no file missing.txt."),
        (1, "negative"),
        (3, "mixed"),
        (3, "positive"),
        (1, "not-language"),
        (None, "negative"),
    ]
    assert result.rows[4]["id"] == "c1"
    assert sum(result.rows[-1]["scores"]["sentiment"].values()) == pytest.approx(1, abs=1e-4)
    assert run_curate("predict", folder / "ngram", "--text", "a.txt", "--json").rows[0]["text"] == "a.txt"
    assert "positive (0." in run_curate("predict", folder / "ngram", "chennagide").stdout


def test_a_moved_run_predicts_without_torch(folder, tmp_path):
    moved = shutil.copytree(folder / "ngram", tmp_path / "moved")
    script = (
        "import sys; from toxcurate.models.prediction import predict;"
        "print(next(predict(sys.argv[1], 'kettadagide'))['sentiment'], 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, moved], text=True).split() == [
        "negative",
        "False",
    ]
    manifest = json.loads((moved / "run.json").read_bytes())
    (moved / "run.json").write_text(json.dumps(manifest | {"format": FORMAT + 1}))
    with pytest.raises(CurateError, match="newer toxcurate"):
        load_run(moved)


def test_an_unknown_class_is_refused_and_an_empty_cell_is_unlabelled(tmp_path):
    data = text_data(60)

    def with_last_label(label):
        return replace(data, rows=data.rows.assign(toxicity=[*data.rows["toxicity"][:-1], label]))

    for label in ("Toxic", 1):
        with pytest.raises(CurateError, match=f"row 60: toxicity is '{label}', not one of non-toxic"):
            with_last_label(label)
    run = tc.train("ngram", data, tmp_path)
    assert [tc.evaluate(run, with_last_label(label))[0].rows for label in ("toxic", None, "")] == [10, 9, 9]


def test_a_bare_placeholder_stays_text():
    assert parse_assignments(["template={}"]) == {"template": "{}"}


def test_validation_rows_that_leak_count_in_no_choice(tmp_path):
    """The copies carry the wrong label, so boundaries or a score that heeded them would show it."""
    data = text_data(360)
    copies = data.split("train").query("toxicity == 'toxic'")
    copies = copies.assign(id="copy" + copies["id"], split="validation", toxicity="non-toxic")
    members = {"members": "ngram"}
    clean = tc.train("ensemble", data, tmp_path / "clean", members)
    leaky = tc.train(
        "ensemble", replace(data, rows=pd.concat([data.rows, copies])), tmp_path / "leaky", members
    )
    assert (clean.manifest.validation_leaks, leaky.manifest.validation_leaks) == (0, 120)
    assert leaky.manifest.validation == clean.manifest.validation
    assert leaky.predict(data.rows) == clean.predict(data.rows)
    only_copies = replace(data, rows=pd.concat([data.split("train"), copies]))
    assert tc.train("ngram", only_copies, tmp_path / "copies").manifest.validation_leaks == 0


def test_training_without_validation_rows_prints_no_empty_table(tmp_path, curate, monkeypatch):
    data = text_data(60)
    data = replace(data, rows=data.split("train"))
    monkeypatch.setattr("toxcurate.models.training.read_data", lambda dataset: data)
    assert curate("train", "ngram", "dataset", "--out", tmp_path).stdout.startswith(f"Trained {tmp_path}. It")


def test_an_answer_that_another_task_forces_says_so(tmp_path, curate, monkeypatch):
    found = {"toxicity": "non-toxic", "scores": {"toxicity": {"non-toxic": 0.35, "toxic": 0.65}}}
    monkeypatch.setattr(tc, "predict_texts", lambda run, texts: [found])
    shown = curate("predict", tmp_path, "--text", "x").stdout
    assert "non-toxic, to fit the other tasks (alone: toxic 0.65)" in shown


def test_the_list_of_models_says_what_each_is(curate):
    summaries = {row["model"]: row["summary"] for row in curate("models", "--json").rows}
    assert summaries["two-step"] == "transcribe each clip, then classify its words with any text model."
    assert all(summaries.values())


def test_presets_are_printed_unrounded(curate, monkeypatch):
    presets = {"learning_rate": 2e-5, "rates": [0.00125, {"head": 1.5e-4}]}
    monkeypatch.setitem(vars(tc), "presets", lambda name: presets)
    shown = [line.split() for line in curate("models", "any").stdout.splitlines()[1:]]
    assert shown == [["learning_rate", "2e-05"], ["rates", "0.00125,", "head=0.00015"]]


def test_runs_over_several_splits_compare_only_with_runs_over_the_same(tmp_path):
    data = text_data(120)
    first = tc.train_repeatedly("ngram", data, tmp_path / "three", 3)[0].folder
    tc.train_repeatedly("ngram", data, tmp_path / "two", 2)
    for runs in (
        [tmp_path / "three", first],
        [first, tmp_path / "two"],
        [tmp_path / "two", tmp_path / "three"],
    ):
        with pytest.raises(CurateError, match="scored on different rows"):
            tc.compare(runs, data)
    seeds = tc.train_repeatedly("ngram", data, tmp_path / "seeds", 2, keep_splits=True)
    assert [row["runs"] for row in tc.compare([tmp_path / "seeds", seeds[0].folder], data).rows[-2:]] == [
        2,
        1,
    ]


def test_a_grid_replaces_its_own_table_and_no_other(tmp_path):
    grid, data = Grid(model="ngram", axes={"strength": {"one": {"strength": 1}, "four": {}}}), text_data(60)
    table = tmp_path / "table.md"
    tc.grid(grid, data, tmp_path, only="one")
    whole = tc.grid(grid, data, tmp_path).comparison.markdown() + "\n"
    assert table.read_text(encoding="utf-8") == whole
    table.write_text("my notes")
    tc.grid(grid, data, tmp_path)
    assert (table.read_text(), (tmp_path / "table-2.md").read_text(encoding="utf-8")) == ("my notes", whole)


def test_an_overwrite_deletes_the_old_run_and_no_file_of_the_users(tmp_path):
    data, members = text_data(90), {"members": "ngram,stack"}
    tc.evaluate(tc.train("ensemble", data, tmp_path, members), data)
    own = {"notes.md", "checkpoint.txt", "scores-mine.json", "ngram-mine.npz", ".cache/pip", "plots/roc.png"}
    own |= {"probabilities/mine.npz", "members/stack/notes.md"}
    for name in own:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    tc.train("ngram", data, tmp_path, overwrite=True)
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("?*.*")} - {".cache"}
    assert {name for name in left - own if not name.startswith("probabilities/")} == {
        *("run.json", "splits.json", "fingerprints.npz", "ngram-toxicity.npz", "members/stack/run.json")
    }
    assert tc.train("ensemble", data, tmp_path, members, overwrite=True).manifest.finished
    assert {(tmp_path / name).read_text() for name in own} == {"mine"}
