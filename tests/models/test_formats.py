"""Each `formatN/run` was trained on a few synthetic rows by a release, which also gave its `answers.json`.

Never make them again: stored runs must answer the same for ever.
"""

import json
import shutil
from pathlib import Path

import pytest

import toxcurate as tc
from tests.models.tiny import text_data
from toxcurate.errors import CurateError
from toxcurate.models.run_formats import FORMAT

FOLDER = Path(__file__).parent / "format1"


@pytest.mark.parametrize("stored", ["format1", "format2", "format3"])
@pytest.mark.parametrize("name", [".", "members/stack", "members/ngram"])
def test_a_stored_run_answers_as_it_did(stored, name):
    answers = json.loads((FOLDER.with_name(stored) / "answers.json").read_bytes())[name]
    found = tc.predict_texts(FOLDER.with_name(stored) / "run" / name, [old["text"] for old in answers])
    for new, old in zip(found, answers, strict=True):
        for task, scores in old["scores"].items():
            assert new[task] == old[task]
            assert new["scores"][task] == pytest.approx(scores, abs=1e-5)


def test_a_setting_that_is_newer_than_a_run_tells_them_apart(tmp_path):
    run = shutil.copytree(FOLDER / "run" / "members" / "stack", tmp_path / "run")
    with pytest.raises(CurateError, match="holds a run with encoder=None"):
        tc.train("stack", text_data(60), run, {"encoder": "any"})


def test_new_repeats_are_not_added_to_old_ones(tmp_path):
    shutil.copytree(FOLDER / "run" / "members" / "stack", tmp_path / "run-01")
    (tmp_path / "runs.json").write_text('{"runs": 1}', encoding="utf-8")
    with pytest.raises(CurateError, match=r"holds runs of toxcurate 0\.1\.0"):
        tc.train_repeatedly("stack", text_data(90), tmp_path, 2, keep_splits=True)
    runs = tc.train_repeatedly("stack", text_data(90), tmp_path, 2, keep_splits=True, overwrite=True)
    assert [run.manifest.format for run in runs] == [FORMAT, FORMAT]
