import errno
import json
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import av
import pytest

from tests.command import configure
from tests.media import make_audio, make_video, silence
from tests.subtitled import CUES, make_subtitled, send_out
from toxcurate.curate import pipeline, transcription
from toxcurate.curate.clips import ensure_clips
from toxcurate.schemas.flags import is_held
from toxcurate.schemas.records import Span, Word
from toxcurate.workspace.queries.sources import replace_transcript

SAMPLE = Path(pipeline.__file__).parents[1] / "workflows" / "sample"
MODEL = "openai/whisper-base"
TEXTS = [text for _, _, text in CUES]


def items(curate, workspace):
    return curate(workspace, "list", "items", "--json").rows


def statuses(result):
    return [row["status"] for row in result.rows]


def test_transcribing_makes_items_and_cutting_encodes_them(curate, workspace, tmp_path):
    curate(workspace, "scrape", make_subtitled(tmp_path / "talk.mp4"))
    assert curate(workspace, "cut", "--json").rows[0]["reason"] == "not-transcribed"
    curate(workspace, "transcribe", "--subtitles")
    words = curate(workspace, "list", "words", "--json").rows
    assert " ".join(word["word"] for word in words) == " ".join(TEXTS)
    assert [(item["text"], item["video"], item["audio"]) for item in items(curate, workspace)] == [
        (text, None, None) for text in TEXTS
    ]
    assert curate(workspace, "cut", "--json").rows[0]["clips"] == 3
    for item, (start, end, _) in zip(items(curate, workspace), CUES, strict=True):
        assert start - 0.5 <= item["start"] <= start and end <= item["end"] <= end + 0.5
        for kind in ("video", "audio"):
            with av.open(str(workspace.path(item[kind]))) as clip:
                assert clip.duration / 1e6 == pytest.approx(item["end"] - item["start"], abs=0.08)
    assert items(curate, workspace)[1]["roman"].startswith("tum bahut")
    assert items(curate, workspace)[1]["hindi_share"] == 1


def test_running_twice_does_the_work_once(curate, workspace, tmp_path):
    files = [make_subtitled(tmp_path / f"{seed}.mp4", seed=seed) for seed in range(2)]
    assert statuses(curate(workspace, "run", *files, "--subtitles", "--json")) == ["done"] * 6
    before = {path: path.stat().st_mtime_ns for path in workspace.path("media/clips").rglob("*.*")}
    assert statuses(curate(workspace, "run", *files, "--subtitles", "--json")) == ["skipped"] * 6
    assert statuses(curate(workspace, "transcribe", "--json")) == ["skipped"] * 2
    assert len(before) == 12 and before == {path: path.stat().st_mtime_ns for path in before}


def test_a_deleted_clip_is_made_again(curate, workspace, tmp_path):
    curate(workspace, "run", make_subtitled(tmp_path / "talk.mp4"), "--subtitles")
    clip = workspace.path(items(curate, workspace)[0]["video"])
    content = clip.read_bytes()
    clip.unlink()
    curate(workspace, "cut")
    assert clip.read_bytes() == content


def test_new_words_replace_unsent_items_only(curate, workspace, tmp_path):
    curate(workspace, "run", make_subtitled(tmp_path / "talk.mp4"), "--subtitles")
    first, sent, last = items(curate, workspace)
    send_out(workspace, sent["id"])
    make_subtitled(tmp_path / "talk.mp4", [(1, 2, "One."), (3.2, 4.4, "Two."), (5.5, 7.5, "Three.")])
    curate(workspace, "run", tmp_path / "talk.mp4", "--subtitles")
    after = items(curate, workspace)
    assert [item["text"] for item in after] == ["One.", sent["text"], "Three."]
    assert after[1] == sent and after[2]["id"] == last["id"]
    assert not workspace.path(first["video"]).exists()
    assert len(curate(workspace, "list", "judgments", "--json").rows) == 1


def test_new_cut_settings_cut_again(curate, workspace, tmp_path):
    cues = [(0.5, 6.5, "one two three four five six seven eight nine ten")]
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav", cues), "--subtitles", "--no-clips")
    assert len(items(curate, workspace)) == 1
    configure(workspace, cut={"max_seconds": 3})
    assert curate(workspace, "status", "--json").rows[0]["next_command"] == "curate cut"
    curate(workspace, "cut", "--no-clips")
    assert " ".join(item["text"] for item in items(curate, workspace)) == cues[0][2]
    assert max(item["end"] - item["start"] for item in items(curate, workspace)) <= 3.001


def test_mostly_english_videos_are_held_back_only_in_a_hindi_workspace(curate, make_workspace, tmp_path):
    english = make_subtitled(
        tmp_path / "en.mp4", [(0.5, 2.5, "This is where the weather turns cold.")], seed=1
    )
    for language, held in (("hi", 1), (None, 0)):
        workspace = make_workspace(language=language)
        curate(workspace, "run", english, make_subtitled(tmp_path / "hi.mp4"), "--subtitles", "--no-clips")
        [status] = curate(workspace, "status", "--json").rows
        assert (status["held"], status["campaign"]["unsent"]) == (held, 4 - held)
        assert [s["flags"] for s in curate(workspace, "list", "sources", "--json").rows] == [
            ["mostly_english"] * held,
            [],
        ]


def test_windows_need_no_speech_and_no_sound(curate, make_workspace, tmp_path):
    workspace = make_workspace("mmob")
    long = make_video(tmp_path / "long.mp4", 23, audio=False, size=(32, 32), fps=5)
    curate(workspace, "run", long, make_video(tmp_path / "short.mp4", 2))
    assert [(item["start"], item["end"]) for item in items(curate, workspace)] == [(0, 10), (10, 20)]
    assert curate(workspace, "list", "sources", "--json").rows[1]["flags"] == ["too_short"]


def test_one_bad_source_never_stops_the_rest(curate, workspace, tmp_path):
    (tmp_path / "empty.mp4").touch()
    make_subtitled(tmp_path / "bad.mp4", seed=1).with_suffix(".vtt").write_text("no cues")
    make_subtitled(tmp_path / "good.mp4")
    curate(workspace, "run", *sorted(tmp_path.glob("*.mp4")), "--subtitles", ok=False)
    assert [item["text"] for item in items(curate, workspace)] == TEXTS
    [status] = curate(workspace, "status", "--json").rows
    assert [(f["title"], f["stage"]) for f in status["failures"]] == [
        ("empty.mp4", "scrape"),
        ("bad.mp4", "transcribe"),
    ]
    assert status["next_command"] == "curate annotate serve"


def test_run_cuts_one_source_while_the_next_is_still_being_scraped(workspace, tmp_path, monkeypatch):
    first_is_cut = threading.Event()
    scrape = pipeline.iter_scrape

    def slow_scrape(*arguments):
        for outcome in scrape(*arguments):
            yield outcome
            assert first_is_cut.wait(60)

    monkeypatch.setattr(pipeline, "iter_scrape", slow_scrape)
    files = [make_subtitled(tmp_path / f"{seed}.wav", seed=seed) for seed in range(2)]
    order = []
    for stage, _ in pipeline.iter_run(workspace, files, subtitles=True):
        order.append(stage)
        if stage == "cut":
            first_is_cut.set()
    assert order == ["scrape", "transcribe", "cut"] * 2


def test_speech_becomes_sentences_and_the_rest_is_flagged(curate, workspace, tmp_path):
    quiet = make_audio(tmp_path / "quiet.wav", silence(3))
    mute = make_video(tmp_path / "mute.mp4", audio=False)
    curate(workspace, "run", SAMPLE / "office.mp4", quiet, mute, "--model", MODEL)
    assert [item["text"] for item in items(curate, workspace)] == [
        "The meeting has moved to Tuesday.",
        "Thank you for all your help today.",
        "Nobody cares about your stupid ideas.",
        "This printer is broken again.",
    ]
    sources = curate(workspace, "list", "sources", "--json").rows
    assert [source["flags"][:1] for source in sources] == [[], ["no_speech"], ["no_audio"]]
    assert sources[0]["language"] == "en"
    # Neither the default model nor naming this one in the recipe makes it start again.
    assert statuses(curate(workspace, "transcribe", "--json")) == ["skipped"] * 2
    configure(workspace, transcription={"model": MODEL})
    assert statuses(curate(workspace, "transcribe", "--json")) == ["skipped"] * 2
    assert curate(workspace, "status", "--json").rows[0]["to_transcribe"] == 0


def test_a_table_keeps_its_spans_and_only_missing_text_is_transcribed(curate, make_workspace, tmp_path):
    workspace = make_workspace("detoxy")
    make_subtitled(tmp_path / "talk.wav")
    (tmp_path / "corpus.csv").write_text("file,start,end,text\ntalk.wav,0,2.5,as given\ntalk.wav,5,8,\n")
    curate(workspace, "run", tmp_path / "corpus.csv", "--subtitles")
    assert [(item["start"], item["end"], item["text"]) for item in items(curate, workspace)] == [
        (0, 2.5, "as given"),
        (5, 8, TEXTS[2]),
    ]


def test_a_missing_model_is_one_clear_error_and_the_download_is_kept(curate, workspace, tmp_path):
    result = curate(workspace, "run", make_audio(tmp_path / "a.wav"), "--model", tmp_path / "none", ok=False)
    assert "none" in result.stderr
    assert curate(workspace, "status", "--json").rows[0]["to_transcribe"] == 1


def test_status_advises_the_model_of_the_command_that_did_not_finish(curate, workspace, tmp_path):
    def advice():
        return curate(workspace, "status", "--json").rows[0]["next_command"]

    (tmp_path / "my model").mkdir()
    curate(workspace, "run", make_audio(tmp_path / "a.wav"), "--model", tmp_path / "my model", ok=False)
    assert shlex.split(advice()) == ["curate", "transcribe", "--model", str(tmp_path / "my model")]
    configure(workspace, transcription={"model": "/recipe's"})
    assert advice() == "curate transcribe"
    curate(workspace, "transcribe", "--subtitles", "--model", "/other", ok=False)
    assert advice() == "curate transcribe --model /other --subtitles"
    assert "An earlier command had --model /other" in curate(workspace, "transcribe", ok=False).stderr
    assert advice() == "curate transcribe"


def test_a_rerun_cuts_the_words_that_were_left_without_items(curate, workspace, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    curate(workspace, "scrape", make_subtitled(tmp_path / "talk.wav"))
    with monkeypatch.context() as patched:
        patched.setattr(transcription, "update_items", full_disk)
        curate(workspace, "transcribe", "--subtitles", ok=False)
    [status] = curate(workspace, "status", "--json").rows
    assert (status["transcribed"], status["items"], status["next_command"]) == (1, 0, "curate cut")
    [mended] = curate(workspace, "transcribe", "--subtitles", "--json").rows
    assert (mended["status"], mended["items"]) == ("done", len(TEXTS))
    assert [item["text"] for item in items(curate, workspace)] == TEXTS
    configure(workspace, cut={"max_seconds": 9})  # new settings are for `cut` to apply
    assert curate(workspace, "transcribe", "--subtitles", "--json").rows[0]["status"] == "skipped"


def test_a_failure_to_encode_is_forgotten_once_the_clips_are_there(curate, workspace, tmp_path):
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav"), "--subtitles", "--no-clips")
    [media] = workspace.path("media/sources").rglob("*.wav")
    media.rename(tmp_path / "away")
    curate(workspace, "cut", ok=False)
    assert [f["reason"] for f in curate(workspace, "status", "--json").rows[0]["failures"]] == ["missing"]
    (tmp_path / "away").rename(media)
    ensure_clips(workspace, [item["id"] for item in items(curate, workspace)])
    assert statuses(curate(workspace, "cut", "--json")) == ["skipped"]
    assert curate(workspace, "status", "--json").rows[0]["failures"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C on Windows")
def test_ctrl_c_during_transcription_ends_cleanly(curate, workspace):
    arguments = ["-w", str(workspace.root), "run", str(SAMPLE), "--model", MODEL, "--json"]
    process = subprocess.Popen(
        [sys.executable, "-m", "toxcurate", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    first = next(row for row in map(json.loads, process.stdout) if row["stage"] == "transcribe")
    process.send_signal(signal.SIGINT)
    _, said = process.communicate()
    assert process.returncode == 130
    assert said.endswith("Stopped. Finished work is kept: run the same command to go on.\n")
    assert curate(workspace, "list", "words", "--source", first["source"], "--json").rows


def test_run_alone_finishes_what_waits_and_transcribes_nothing_again(curate, workspace, tmp_path):
    done, waiting = (make_subtitled(tmp_path / f"{seed}.wav", seed=seed) for seed in range(2))
    curate(workspace, "run", done, "--subtitles", "--no-clips")
    curate(workspace, "scrape", waiting)
    configure(workspace, cut={"max_seconds": 10})
    stages = [row["stage"] for row in curate(workspace, "run", "--subtitles", "--json").rows]
    assert sorted(stages) == ["cut", "cut", "transcribe"]
    assert [item["text"] for item in items(curate, workspace) if item["audio"]] == TEXTS * 2


def test_a_voice_that_got_no_words_becomes_an_item_to_listen_to(curate, workspace, tmp_path):
    curate(workspace, "scrape", make_audio(tmp_path / "talk.wav", silence(60)))
    (source,) = curate(workspace, "list", "sources", "--json").rows
    curate(workspace, "transcribe", "--model", MODEL)
    words = [Word(1, 2, "Go", 0.9), Word(2, 3, "home", 0.4, sounds_like=("idiot",)), Word(3, 4, "now.", 0.8)]
    doubts = [Span(4, 4.6, "missed_speech"), Span(10, 40, "missed_speech")]
    replace_transcript(workspace, source["id"], words, [Span(1, 4), *doubts])
    curate(configure(workspace, cut={"max_seconds": 16}), "cut", "--no-clips")
    spoken, *wordless = items(curate, workspace)
    assert (spoken["text"], spoken["confidence"], spoken["suspected"]) == ("Go home now.", 0.7, ["idiot"])
    assert [(item["start"], item["end"], item["text"]) for item in wordless] == [(10, 25, ""), (25, 40, "")]
    assert all("missed_speech" in item["flags"] and not is_held(item["flags"]) for item in wordless)
