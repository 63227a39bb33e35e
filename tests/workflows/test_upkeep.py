import os
import shutil

import pytest

import toxcurate as tc
from tests.command import configure
from tests.subtitled import make_subtitled, send_out
from toxcurate.annotate.campaign import add_people, push
from toxcurate.annotate.studio.pulling import pull
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.annotate.studio.server import running_server
from toxcurate.curate.speech.checkpoint import find_checkpoint
from toxcurate.curate.speech.openvino_runtime import OpenVinoRuntime


@pytest.fixture
def filled(curate, make_workspace, tmp_path):
    workspace = make_workspace("detoxy")
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav"), "--subtitles")
    return workspace


def troubles(result):
    return [(row["check"], row["status"]) for row in result.rows if row["status"] in ("repaired", "failed")]


def test_doctor_checks_the_installation_outside_a_workspace(curate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [row["check"] for row in curate("doctor", "--no-speech", "--json").rows] == [
        "encoders",
        "downloader",
        "device",
        "cache",
    ]


def test_doctor_hears_a_runtime_that_garbles_larger_batches(curate, workspace, monkeypatch):
    model = find_checkpoint("openai/whisper-tiny").name
    configure(workspace, transcription={"model": model, "runtime": "openvino"})
    finding = curate(workspace, "doctor", "--json").rows[-1]
    assert (finding["check"], finding["status"]) == ("speech", "ok")
    assert finding["detail"].startswith(model)

    start = OpenVinoRuntime.start
    monkeypatch.setattr(OpenVinoRuntime, "start", lambda self, encodings: start(self, encodings[::-1]))
    assert troubles(curate(workspace, "doctor", "--json", ok=False)) == [("speech", "failed")]


def test_doctor_without_a_model_says_that_speech_was_not_checked(curate, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    finding = curate(workspace, "doctor", "--json").rows[-1]
    assert finding["status"] == "warning" and finding["detail"].startswith("Not checked")


def test_doctor_repairs_what_can_be_recomputed(curate, filled):
    clip = filled.path(curate(filled, "list", "items", "--json").rows[0]["audio"])
    content = clip.read_bytes()
    clip.unlink()
    abandoned, in_use = clip.with_name(".partial-1.wav"), clip.with_name(".partial-2.wav")
    abandoned.touch()
    in_use.touch()
    os.utime(abandoned, (0, 0))
    assert troubles(curate(filled, "doctor", "--no-speech", "--json")) == [
        ("clips", "repaired"),
        ("leftovers", "repaired"),
    ]
    assert (clip.read_bytes(), abandoned.exists(), in_use.exists()) == (content, False, True)
    assert troubles(curate(filled, "doctor", "--no-speech", "--json")) == []


def test_doctor_reports_records_that_have_lost_their_parent(curate, filled):
    filled.db.executescript("PRAGMA foreign_keys = OFF; DELETE FROM sources")
    assert troubles(curate(filled, "doctor", "--no-speech", "--json", ok=False)) == [("database", "failed")]


def test_a_backup_becomes_whole_again_once_its_media_is_scraped(curate, filled, tmp_path):
    items = curate(filled, "list", "items", "--json").rows
    send_out(filled, items[0]["id"])
    pseudonym = filled.pseudonym("name")
    assert curate(filled, "backup", tmp_path / "copy", "--json").rows[0]["judgments"] == 1
    assert "never replaces" in curate(filled, "backup", tmp_path / "copy", ok=False).stderr
    with tc.Workspace(tmp_path / "copy") as copy:
        assert copy.pseudonym("name") == pseudonym
        assert troubles(curate(copy, "doctor", "--no-speech", "--json", ok=False)) == [
            ("media", "failed"),
            ("clips", "failed"),
        ]
        assert curate(copy, "status", "--json").rows[0]["next_command"] == "curate doctor"
        curate(copy, "cut", ok=False)
        curate(copy, "scrape", tmp_path / "talk.wav")
        assert troubles(curate(copy, "doctor", "--no-speech", "--json")) == [("clips", "repaired")]
        assert curate(copy, "status", "--json").rows == curate(filled, "status", "--json").rows
        assert curate(copy, "list", "items", "--json").rows == items


def test_a_backup_keeps_answers_that_were_not_pulled_yet(curate, filled, tmp_path):
    with running_server(filled, port=0):
        add_people(filled, ["a", "b", "c"], scripted=True)
        push(filled)
        answer_as(filled, "a", lambda _: Answer({"toxicity": "toxic"}))
        assert curate(filled, "backup", tmp_path / "copy", "--json").rows[0]["judgments"] == 0
    filled.close()
    shutil.rmtree(filled.root)
    with tc.Workspace(tmp_path / "copy") as copy, running_server(copy, port=0):
        assert pull(copy).answers == 3
