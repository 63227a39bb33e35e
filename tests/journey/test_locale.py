"""Devanagari names and texts under locales that are not UTF-8. The journey is taken under C."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.journey.steps import RECORDING
from tests.subtitled import CUES, make_subtitled

LATIN_1 = "en_US.ISO-8859-1"


def test_every_step_ends_as_it_should(journey):
    assert {str(step): step.output[-1500:] for step in journey.steps if not step.as_expected} == {}


def test_names_and_texts_come_out_as_they_went_in(journey):
    assert {str(step): step.output[:300] for step in journey.steps if "\\udc" in step.output} == {}
    printed = "".join(step.output for step in journey.steps if step.arguments[0] == "list")
    assert RECORDING in printed and "तुम बहुत अच्छे हो।" in printed


@pytest.fixture(scope="module")
def in_latin_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    make = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", folder / LATIN_1]
    if not shutil.which("localedef") or subprocess.run(make, capture_output=True, check=False).returncode:
        pytest.skip("localedef and the locales' sources are not installed")
    variables = {"LOCPATH": str(folder), "LC_ALL": LATIN_1, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def python(*arguments, stdin=b""):
        command, env = [sys.executable, *arguments], os.environ | variables
        return subprocess.run(
            command, input=stdin, env=env, stdout=subprocess.PIPE, check=True
        ).stdout.decode()

    assert python("-c", "import sys; print(sys.getfilesystemencoding())").strip() == "iso8859-1"
    return lambda *arguments, **options: python("-m", "toxcurate", *arguments, **options)


def test_devanagari_under_latin_1(in_latin_1, tmp_path):
    workspace = tmp_path / "बातचीत"
    in_latin_1("init", workspace, "--recipe", "detoxy")
    in_latin_1("-w", workspace, "run", "--subtitles", make_subtitled(tmp_path / f"{RECORDING}.wav"))
    assert RECORDING in json.loads(in_latin_1("-w", workspace, "list", "sources", "--json"))["title"]
    assert CUES[1][2] in in_latin_1("-w", workspace, "list", "items")
    assert in_latin_1("text", "romanize", stdin="नाम\n".encode()) == "naam\n"


def test_a_name_that_really_is_latin_1(in_latin_1, tmp_path):
    workspace = bytes(tmp_path) + "/café".encode("latin-1")
    assert "café" in in_latin_1("init", workspace, "--recipe", "detoxy")
