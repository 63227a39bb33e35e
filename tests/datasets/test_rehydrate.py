import json

import pandas as pd
import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import add_clips, contents, label_clips, load_with_huggingface, make_videos
from tests.media import babble, make_video
from tests.web import serve_site
from tests.youtube import PRIVATE, REMOVED, canned_youtube
from toxcurate.curate.scraping import scrape
from toxcurate.datasets import reading
from toxcurate.datasets.reading import read_dataset
from toxcurate.datasets.rehydrate import pipeline as rebuilding
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.workspace import Workspace

QUICK = ("--pause", 0, "--no-transcribe", "--json")
KEPT = ["id", "split", "url", "start", "end", "toxicity", "severity", "sentiment", "severity_votes"]


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("toxcurate.curate.scraping.pacing.RETRY_WAITS_SECONDS", (0, 0))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return make_videos(tmp_path_factory.mktemp("videos"), 3)


@pytest.fixture
def site():
    with serve_site() as running:
        yield running


@pytest.fixture
def release(workspace, site, videos, tmp_path, curate):
    """Three videos, one in each split, with a harmless and a toxic clip each."""
    configure(workspace, split={"ratios": [1, 1, 1]})
    label_clips(workspace, add_clips(workspace, [site.add(f"/{video.name}", video) for video in videos]))
    curate(workspace, "export", tmp_path / "release", "--release", "--format", "csv")
    site.requests.clear()
    return tmp_path / "release"


@pytest.fixture
def rebuilt(tmp_path):
    return tmp_path / "rebuilt"


def lost(result, task):
    return {(r["split"], r["label"]): r["lost"] for r in result.rows if r["task"] == task and r["lost"]}


@pytest.mark.parametrize("name", ["huggingface", "csv"])
def test_a_release_holds_no_text_and_no_media(workspace, release, tmp_path, curate, name):
    curate(workspace, "export", release, "--release", "--format", name)
    rows, files = tc.read_dataset(release).rows, contents(release)
    assert not [file for file in files if file.endswith((".mp4", ".wav"))]
    assert sum(map(len, files.values())) < 150_000
    everything = b"".join(files.values()) + rows.to_csv().encode()
    for (text,) in workspace.db.execute("SELECT text FROM items"):
        assert text.encode() not in everything
    assert rows["fingerprint"].nunique() == 6
    assert load_with_huggingface(release, tmp_path / "cache")["test"].num_rows == 2
    curate("audit", release)


def test_rebuilding_gives_the_same_rows_and_clips_once(workspace, release, rebuilt, site, tmp_path, curate):
    assert not lost(curate("-w", rebuilt, "rehydrate", release, *QUICK), "toxicity")
    curate("-w", rebuilt, "export", tmp_path / "again", "--keep-splits")
    curate(workspace, "export", tmp_path / "original")
    pd.testing.assert_frame_equal(*(tc.read_dataset(tmp_path / n).rows[KEPT] for n in ("again", "original")))
    assert contents(tmp_path / "again" / "clips") == contents(tmp_path / "original" / "clips")
    card = (tmp_path / "again" / "README.md").read_text(encoding="utf-8")
    assert "of whose 6 items 6 could be had" in card
    assert "scripted annotators" in card

    site.requests.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rebuilding, "fingerprint", lambda _: pytest.fail("a clip was checked twice"))
        assert "Rebuilt 6 of 6" in curate("-w", rebuilt, "rehydrate", release, *QUICK).stderr
    assert not site.requests


def test_a_folder_becomes_a_workspace_after_one_reading(release, rebuilt, monkeypatch):
    readings = []
    monkeypatch.setattr(reading, "read_dataset", lambda path: readings.append(path) or read_dataset(path))
    assert tc.rehydrate(rebuilt, release, transcribe=False, pause=0).rebuilt == 6
    assert readings == [release]


def test_loss_is_reported_per_class_and_split_and_made_good_later(
    release, rebuilt, site, videos, tmp_path, curate
):
    split_of = dict(tc.read_dataset(release).rows[["id", "split"]].to_numpy())
    del site.pages["/video0.mp4"]
    # The uploader dubbed the second half, which is the toxic clip.
    dubbed = [*babble(2, seed=1)[:16_000], *babble(1, seed=9)]
    site.add("/video1.mp4", make_video(tmp_path / "dubbed.mp4", sound=dubbed, seed=1, size=(64, 48), fps=10))

    result = curate("-w", rebuilt, "rehydrate", release, *QUICK, ok=False)
    changed = {(split_of["i1clip1"], "toxic"): 1}
    assert lost(result, "toxicity") == changed | {(split_of["i0clip0"], c): 1 for c in ("toxic", "non-toxic")}
    assert "Lost 1: changed." in result.stderr
    curate("-w", rebuilt, "export", tmp_path / "partial", "--keep-splits")
    assert set(tc.read_dataset(tmp_path / "partial").rows["id"]) == {"i1clip0", "i2clip0", "i2clip1"}

    site.add("/video0.mp4", videos[0])
    site.requests.clear()
    assert lost(curate("-w", rebuilt, "rehydrate", release, *QUICK, ok=False), "toxicity") == changed
    assert {path for path, _ in site.requests} == {"/video0.mp4"}


def test_a_release_cannot_name_a_file_on_this_machine(release, rebuilt, site, videos, curate):
    for table in (release / "data").iterdir():
        table.write_bytes(table.read_bytes().replace(site.url("/video0.mp4").encode(), bytes(videos[0])))
    assert "Lost 2: no-address." in curate("-w", rebuilt, "rehydrate", release, *QUICK, ok=False).stderr
    assert len(curate("-w", rebuilt, "list", "sources", "--json").rows) == 2


def test_local_files_are_found_by_content_and_transcribed_afresh(workspace, rebuilt, tmp_path, curate):
    (video,) = make_videos(tmp_path, 1)
    cues = "1\n00:00:00,100 --> 00:00:00,900\nनमस्ते दोस्त\n\n2\n00:00:01,100 --> 00:00:01,900\ngo away\n"
    video.with_suffix(".srt").write_text(cues, encoding="utf-8")
    configure(workspace, transcription={"subtitles": True})
    label_clips(workspace, add_clips(workspace, [video]))
    assert (
        "2 items have no web address" in curate(workspace, "export", tmp_path / "release", "--release").stdout
    )
    assert "scrape that" in curate("-w", rebuilt, "rehydrate", tmp_path / "release", ok=False).stderr
    curate("-w", rebuilt, "scrape", video)
    curate("-w", rebuilt, "rehydrate", tmp_path / "release")
    assert [row["text"] for row in curate("-w", rebuilt, "list", "items", "--json").rows] == [
        "नमस्ते दोस्त",
        "go away",
    ]
    with Workspace(rebuilt) as again:  # as if a recogniser had heard the words
        again.db.execute("UPDATE items SET text = ''")
        again.db.execute(
            """UPDATE words SET confidence = 0.3, flags = '["gibberish"]', sounds_like = '["saale"]'
            WHERE text = 'away'"""
        )
    curate("-w", rebuilt, "rehydrate", tmp_path / "release")
    rows = curate("-w", rebuilt, "list", "items", "--json").rows
    doubts = [(row["confidence"], row["flags"], row["suspected"]) for row in rows]
    assert doubts == [(None, [], []), (0.3, ["gibberish"], ["saale"])]


def test_comments_come_back_unless_deleted_or_edited(make_workspace, rebuilt, tmp_path, curate):
    workspace = make_workspace("dravidian-sentiment")
    comments = [{"id": str(n), "text": f"padam number {n}", "author": f"@fan{n}"} for n in range(4)]
    with canned_youtube() as youtube:
        scrape(workspace, [youtube.add("abcdefghijk", comments=comments)])
        positive = json.dumps({"sentiment": "positive"})
        workspace.db.execute("INSERT INTO labels SELECT id, ?, '{}', 'imported', '{}' FROM items", [positive])
        tc.export(workspace, tmp_path / "release", tc.ExportOptions("jsonl", release=True))
        youtube.add("abcdefghijk", comments=[*comments[:2], comments[2] | {"text": "edited"}])
        result = curate("-w", rebuilt, "rehydrate", tmp_path / "release", "--json", ok=False)
    assert b"padam" not in b"".join(contents(tmp_path / "release").values())
    assert lost(result, "sentiment") == {("train", "positive"): 2}
    curate("-w", rebuilt, "export", tmp_path / "again", "--keep-splits")
    assert sorted(tc.read_dataset(tmp_path / "again").rows["text"]) == ["padam number 0", "padam number 1"]


def test_mob_csv_is_rebuilt_with_the_lists_beside_it(rebuilt, tmp_path, curate):
    header = ",".join(column.heading for column in load_recipe("mmob").layout.columns)
    clips = [("-aaaaaaaaaa", 0, 1), ("-aaaaaaaaaa", 20, 1), ("bbbbbbbbbbb", 0, 0), ("ccccccccccc", 0, 1)]
    lines = [f"{video},{start},{start + 10},{'no,' * 11}{bad},{bad}" for video, start, bad in clips]
    (tmp_path / "mob.csv").write_text("\n".join([header, *lines]))
    (tmp_path / "train_list_multimodal.txt").write_text("malicious/_aaaaaaaaaa_0/1\nbenign/bbbbbbbbbbb_0/2\n")
    (tmp_path / "test_list_multimodal.txt").write_text("malicious/ccccccccccc_0/1\n")
    with canned_youtube() as youtube:
        youtube.add("-aaaaaaaaaa", make_video(tmp_path / "a.mp4", 11, size=(64, 48), fps=10))
        youtube.refuse("bbbbbbbbbbb", REMOVED)
        youtube.refuse("ccccccccccc", PRIVATE)
        result = curate("-w", rebuilt, "rehydrate", tmp_path / "mob.csv", "--json", ok=False)
    assert lost(result, "video_class") == {
        ("train", "benign"): 1,
        ("test", "malicious"): 1,
        (None, "malicious"): 1,
    }
    for line in ("Lost 1: removed.", "Lost 1: private.", "Lost 1: bad-span.", "1 clip had no fingerprint"):
        assert line in result.stderr
    with Workspace(rebuilt) as workspace:
        (done,) = tc.export(workspace, tmp_path / "out", tc.ExportOptions(keep_splits=True))
    assert (done.splits, done.missing_media) == ({"train": 1}, 0)


def test_what_is_no_release_is_refused(workspace, release, make_workspace, rebuilt, tmp_path, curate):
    curate(workspace, "export", tmp_path / "whole")
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    for path, message in (
        ("whole", "nothing to rebuild"),
        ("other.csv", "neither"),
        ("absent", "no release"),
    ):
        assert message in curate("-w", rebuilt, "rehydrate", tmp_path / path, ok=False).stderr
    assert not rebuilt.exists()
    assert "other items or tasks" in curate(make_workspace("mmob"), "rehydrate", release, ok=False).stderr
