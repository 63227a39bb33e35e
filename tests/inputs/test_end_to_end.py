"""Odd files, names and texts, from `scrape` to an export and a report."""

import csv
import html
import io
import os
import sys

import numpy as np
import pytest

from tests.annotate.campaigns import Campaign
from tests.command import configure
from tests.datasets.annotated import HARMLESS, TOXIC, answer, contents
from tests.inputs.odd_media import make_odd_files, make_wav, make_ycgco_video
from tests.media import babble, decode_sound, make_audio
from toxcurate.annotate.gold_set.sources import list_gold
from toxcurate.curate.media.audio import read_audio
from toxcurate.curate.media.probe import probe
from toxcurate.datasets.reading import read_dataset
from toxcurate.workspace.queries.items import item_id

TEXTS = [
    '=HYPERLINK("x","click here") now',
    "<script>alert(1)</script> and <img src=x onerror=alert(2)>",
    "@SUM(1+1) said so, 100% {sure} $text",
    '+1 for "this", isn\'t it; तुम ठीक हो',
]


def formulas(content):
    cells = (cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")) for cell in row)
    return [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_odd_media_names_and_texts_reach_an_export_as_they_are(curate, make_workspace, tmp_path):
    workspace = configure(make_workspace(name="-100%d कार्य 'x' #?"), transcription={"subtitles": True})
    folder = tmp_path / "in"
    folder.mkdir()
    sizes = make_odd_files(folder)
    texts = {path: f"{TEXTS[number % len(TEXTS)]} {number}" for number, path in enumerate(sizes)}
    for path, text in texts.items():
        cue = f"1\n00:00:00,200 --> 00:00:01,800\n{html.escape(text)}\n"
        path.with_suffix(".srt").write_text(cue, encoding="utf-8")
    (folder / "empty.mp4").touch()
    (folder / "page.mp4").write_text("<html><body>Sign in</body></html>", encoding="utf-8")
    (folder / "head.mp4").write_bytes(next(iter(sizes)).read_bytes()[:300])

    scraped = curate(workspace, "scrape", folder, ok=False)
    assert f"{len(sizes)} done, 3 failed" in scraped.stderr and "\x1b" not in scraped.stdout
    curate(workspace, "transcribe")
    curate(workspace, "cut")
    items = curate(workspace, "list", "items", "--json").rows
    assert sorted(item["text"] for item in items) == sorted(texts.values())

    curate(workspace, "edit", "--out", tmp_path / "edit.csv")
    assert not formulas((tmp_path / "edit.csv").read_bytes())
    curate(workspace, "edit", "--apply", tmp_path / "edit.csv")
    assert curate(workspace, "list", "items", "--json").rows == items

    for item in items:  # disputed, so that the report quotes it
        answer(workspace, item["id"], [TOXIC, TOXIC, HARMLESS])
    for name in ("csv", "paper", "huggingface"):
        out = tmp_path / f"-{name} 100%"
        curate(workspace, "export", out, "--format", name)
        files, rows = contents(out), read_dataset(out).rows.set_index("text")
        assert not [cell for file in files if file.endswith(".csv") for cell in formulas(files[file])]
        assert b"<img" not in files["README.md"] and sorted(rows.index) == sorted(texts.values())
    for path, size in sizes.items():
        row = rows.loc[texts[path]]
        info = probe(row["video"] if size else row["audio"])
        assert (info.width, info.height) == (size or (None, None))
        assert info.duration == pytest.approx(row["end"] - row["start"], abs=0.11)
        assert 0.05 < np.abs(decode_sound(row["audio"])).max() < 0.9

    curate(workspace, "report", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "<img src=x" not in page


def test_colours_that_ffmpeg_cannot_convert_still_give_clips(curate, make_workspace, tmp_path):
    workspace = configure(make_workspace("mmob"), cut={"window_seconds": 2})
    curate(workspace, "scrape", make_ycgco_video(tmp_path / "a.mp4"))
    (tmp_path / "mob.csv").write_text(
        "video_id,start,end,videoClass,audioClass\na,0,2,1,1\n", encoding="utf-8"
    )
    curate(workspace, "cut")
    curate(workspace, "import", "mmob", tmp_path / "mob.csv")
    curate(workspace, "export", tmp_path / "out", "--format", "jsonl")
    assert probe(read_dataset(tmp_path / "out").rows["video"][0]).width == 64


def test_many_channels_are_averaged(tmp_path):
    sound = babble(1)
    path = make_wav(tmp_path / "a.wav", np.stack([sound, *[sound * 0] * 15], axis=1))
    assert read_audio(path, 0.25, 0.75) == pytest.approx(sound[4000:12_000] / 16, abs=1e-4)


def test_a_gold_table_may_have_full_stops_and_a_stray_null(curate, workspace, tmp_path):
    Campaign(workspace, 1)
    (tmp_path / "gold.csv").write_bytes(b"item,severity,sentiment,rationale\ni0000,2.,Negative.,ru\0de\n")
    curate(workspace, "annotate", "gold", tmp_path / "gold.csv")
    (row,) = list_gold(workspace)
    assert (row["severity"], row["sentiment"], row["rationale"]) == ("2", "negative", "rude")


def test_a_mention_of_someone_absent_is_struck_and_changes_no_id(curate, make_workspace, tmp_path):
    workspace, path = make_workspace("dravidian-sentiment"), tmp_path / "comments.csv"
    path.write_text("text\n@absent_person write to a@b.org\n", encoding="utf-8")
    curate(workspace, "scrape", path)
    (item,) = curate(workspace, "list", "items", "--json").rows
    assert item["text"] == "@user write to a@b.org"
    assert item["id"] == item_id("comment", None, "@absent_person write to a@b.org", 1)


def test_subtitles_that_cannot_be_read_stop_no_scrape(curate, workspace, tmp_path):
    path = make_audio(tmp_path / "a.wav")
    path.with_suffix(".srt").write_bytes(bytes(100))
    (row,) = curate(workspace, "scrape", path, "--json").rows
    assert row["status"] == "done" and "subtitles were left out" in row["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems cannot hold such a name")
def test_a_table_whose_name_is_not_utf8_is_imported(curate, make_workspace, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csv")
    path.write_text("text,label\nsuper,positive\n", encoding="utf-8")
    (row,) = curate(
        make_workspace("dravidian-sentiment"), "import", "dravidian-sentiment", path, "--json"
    ).rows
    assert row["added"] == 1
