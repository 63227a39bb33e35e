"""A user's own model. Each command is a new process, since what a process has trusted stays trusted."""

import shutil

import pytest

import toxcurate as tc
from tests.command import run_curate
from tests.models.tiny import export_texts
from toxcurate.errors import CurateError

OWN_MODEL = '''
"""Counts the words of each class."""

import json
from collections import Counter
from pathlib import Path

from scipy.special import softmax

import toxcurate as tc

Path("imported").touch()


class CountSettings(tc.Settings):
    scale: float = 0.1


class Counts(tc.Model):
    settings_class = CountSettings
    inputs = ("text",)

    def fit(self, train, validation, folder):
        self.counts = {
            task.name: [
                Counter(" ".join(train.loc[train[task.name] == name, "text"]).split())
                for name in task.class_names
            ]
            for task in self.tasks
        }
        return []

    def predict_proba(self, rows):
        def scores(text, by_class):
            return [self.settings.scale * sum(c.get(word, 0) for word in text.split()) for c in by_class]

        return {
            task: softmax([scores(text, by_class) for text in rows["text"]], axis=1)
            for task, by_class in self.counts.items()
        }

    def save(self, folder):
        (folder / "counts.json").write_text(json.dumps(self.counts))

    def restore(self, folder):
        self.counts = json.loads((folder / "counts.json").read_text())
'''
NAME = "word_counts:Counts"


def curate(*arguments, ok=True):
    return run_curate(*arguments, ok=ok, process=True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Has the model's file, `dataset`, the model's `run`, and `both`, an ensemble with it."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "word_counts.py").write_text(OWN_MODEL)
    export_texts(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PYTHONSAFEPATH", "1")  # as for the `curate` script, the folder is not on the path
        curate("train", NAME, "dataset", "--out", "run", "--set", "scale=0.5")
        members = ("--set", "members=ngram,mine", "--set", f"member.mine.model={NAME}")
        curate("train", "ensemble", "dataset", "--out", "both", *members)
    (folder / "imported").unlink()
    return folder


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(trained, tmp_path / "copy"))
    (folder / "grid.toml").write_text(f'model = "ngram"\naxes.kind.mine = {{ model = "{NAME}" }}')
    return folder


def test_it_is_scored_where_the_user_names_it(here, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    assert curate("evaluate", "run", "--trust", NAME, "--json").rows[0]["accuracy"] == 1
    assert (
        curate("predict", "both", "kettadagide", "--trust", NAME, "--json").rows[0]["sentiment"] == "negative"
    )
    table = curate("grid", "grid.toml", "dataset", "--out", "grid", "--trust", NAME, "--json").rows
    assert (table[-1]["model"], table[-1]["accuracy"]) == ("mine", 1)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate run",
        "predict run text",
        "predict both text",
        "compare run both",
        "grid grid.toml dataset --out grid",
        "train ensemble dataset --out both --set members=ngram",
        "evaluate run --trust word_counts:Other",
    ],
)
def test_no_stored_name_imports_code(here, monkeypatch, command):
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr("toxcurate.models.base._trusted", set())
    assert f"add --trust {NAME}" in run_curate(*command.split(), ok=False).stderr
    assert not (here / "imported").exists()


def test_an_installed_model_needs_no_trust(here):
    (package := here / "word_counts-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: word-counts\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[toxcurate.models]\ncounts = {NAME}\nngram = {NAME}\n")
    listed = {row["model"]: row["summary"] for row in curate("models", "--json").rows}
    assert listed["counts"] == "Counts the words of each class." != listed["ngram"]
    assert not (here / "imported").exists()
    curate("train", "counts", "dataset", "--out", "named")
    assert [row["accuracy"] for row in curate("compare", "run", "named", "--json").rows[-2:]] == [1, 1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_such_module:Mine", "No module named 'no_such_module'"),
        ("json:Mine", "no attribute 'Mine'"),
        ("json:loads", "is not a model"),
        ("toxcurate.models.base:Model", "Give it: fit, inputs, predict_proba, restore, save"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(name, message):
    with pytest.raises(CurateError, match=message):
        tc.presets(name)
