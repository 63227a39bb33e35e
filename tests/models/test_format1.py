"""`format1/run` was trained on 72 synthetic rows by the first release, which also gave `answers.json`.

Never make either again: runs of format 1 must answer the same for ever.
"""

import json
from pathlib import Path

import pytest

from toxcurate.models.prediction import predict_texts

FOLDER = Path(__file__).parent / "format1"
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_run_answers_as_it_did(name):
    found = predict_texts(FOLDER / "run" / name, [old["text"] for old in ANSWERS[name]])
    for new, old in zip(found, ANSWERS[name], strict=True):
        assert new["sentiment"] == old["sentiment"]
        assert new["scores"]["sentiment"] == pytest.approx(old["scores"]["sentiment"], abs=1e-5)
