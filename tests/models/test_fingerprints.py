"""A run knows its own rows in any dataset, or says that it cannot."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import toxcurate as tc
from tests.models.tiny import text_data
from toxcurate.datasets.audit.links import LinkRules
from toxcurate.errors import CurateError
from toxcurate.models.fingerprints import fingerprints, recognised
from toxcurate.models.runs import FINGERPRINTS, load_run

OWN = text_data(120)


def other_data(data=None):
    """Shares no id, recording or text with `OWN`. Rows 100 to 119 are its test split."""
    data = data or text_data(120, seed=1)
    return replace(data, rows=data.rows.assign(id="o" + data.rows["id"], source="o" + data.rows["source"]))


@pytest.fixture
def run(tmp_path):
    return tc.train("ngram", OWN, tmp_path / "run").folder


def test_a_run_knows_its_texts_and_recordings_under_other_ids(run):
    other = other_data()
    assert tc.evaluate(run, other, baselines=False)[0].leaking_rows == 0
    texts = OWN.split("train")["text"]
    long = texts[texts.str.count(" ") > 7].tolist()
    other.rows.loc[100:102, "text"] = [long[0], long[1].upper() + "!", OWN.rows["text"][119]]
    other.rows.loc[103:104, "source"] = ["video0", "video29"]  # of the run's train and test splits
    other.rows.loc[[100, 101, 103], "toxicity"] = ["toxic", "non-toxic", "non-toxic"]
    (result,) = tc.evaluate(run, other, baselines=False)
    (clean,) = tc.evaluate(run, replace(other, rows=other.rows.drop([100, 101, 103])), baselines=False)
    assert (result.leaking_rows, result.leaks_checked, clean.leaking_rows) == (3, True, 0)
    assert result.accuracy < result.without_leaks["accuracy"] == clean.accuracy
    assert not any(long[0].encode() in path.read_bytes() for path in run.rglob("*.*"))


def test_what_gives_a_row_away(tmp_path):
    for name, content in {"a": "one", "copy": "one", "b": "two"}.items():
        (tmp_path / name).write_text(content)
    table, rules = "table-" + "0" * 16, LinkRules(stock_phrase_words=1)
    own = [{"text": "बहुत अच्छा", "roman": "bahut accha", "video_id": "v"}, {"text": "yes", "source": table}]
    own.append({"audio": str(tmp_path / "a")})
    known = fingerprints(pd.DataFrame(own), LinkRules(), ["audio"])
    same = [{"text": "Bahut accha."}, {"video_id": "v"}, {"audio": str(tmp_path / "copy")}]
    unlike = [{"text": "yes"}, {"source": table}, {"audio": str(tmp_path / "b")}, {"source": "v"}, {}]
    assert (
        recognised(pd.DataFrame(same + unlike), known, rules, ["audio"]).tolist() == [True] * 3 + [False] * 5
    )


def test_a_run_has_seen_what_its_parents_have(run, tmp_path, monkeypatch):
    monkeypatch.setattr("toxcurate.models.text.ngram.Ngram.parent_runs", (run,))
    child = tc.train("ngram", other_data(), tmp_path / "child")
    assert set(load_run(run).read_fingerprints()["train"]) < set(child.read_fingerprints()["train"])
    (run / FINGERPRINTS).unlink()
    assert tc.train("ngram", other_data(), tmp_path / "second").read_fingerprints() is None


def test_scores_on_another_dataset_leave_the_runs_own(run):
    tc.evaluate(run, OWN, baselines=False)
    own = (run / "scores-test.json").read_bytes()
    for other in (other_data(), text_data(120, seed=2), replace(OWN, rows=OWN.rows[:-1])):
        tc.evaluate(run, other, baselines=False)
    assert (run / "scores-test.json").read_bytes() == own
    assert sorted(json.loads(path.read_bytes())[0]["rows"] for path in run.glob("scores-test-*")) == [
        19,
        20,
        20,
    ]


def test_a_run_without_fingerprints_says_when_it_cannot_tell(run, curate, monkeypatch):
    (run / FINGERPRINTS).unlink()
    (own,) = tc.evaluate(run, OWN, baselines=False)
    assert (own.leaks_checked, own.leaking_rows) == (True, 0)
    monkeypatch.setattr("toxcurate.models.answers.gathering.read_versions", lambda dataset: [other_data()])
    done = curate("evaluate", run, "other", "--json")
    assert [done.rows[0][key] for key in ("leaks_checked", "leaking_rows", "without_leaks")] == [
        False,
        None,
        None,
    ]
    assert "Leaks could not be checked" in done.stderr
    assert "Leaks could not be checked" in curate("compare", run, "--dataset", "other").stdout


def test_a_run_of_format_1_is_scored(tmp_path):
    run = shutil.copytree(Path(__file__).parent / "format1" / "run", tmp_path / "run")
    data = text_data(120, cues={"positive": ["super"], "negative": ["bad"]}, recipe="dravidian-sentiment")
    (result,) = tc.evaluate(run, other_data(data), baselines=False)
    assert (result.rows, result.leaks_checked, result.leaking_rows) == (20, False, None)


def test_damaged_fingerprints_are_refused(run):
    (run / FINGERPRINTS).write_bytes(b"cut short")
    with pytest.raises(CurateError, match="is damaged"):
        tc.evaluate(run, OWN)
