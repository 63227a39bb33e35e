import json
import random
import shutil
import subprocess
import sys

import pytest
import yaml

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import (
    HARMLESS,
    add_clips,
    answer,
    contents,
    label_clips,
    load_with_huggingface,
    make_videos,
)
from tests.datasets.synthetic import add_video, add_videos, sentence
from toxcurate.annotate.resolving import resolve
from toxcurate.datasets.exporting import clips, pipeline, writing
from toxcurate.datasets.exporting.folder import replacing
from toxcurate.datasets.exporting.licences import hub_metadata, standard_name
from toxcurate.datasets.reading import is_exported_clip, read_manifest
from toxcurate.errors import CurateError

SENTIMENTS = [{"sentiment": "positive"}, {"sentiment": "negative"}]


@pytest.fixture
def comments(make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 30, SENTIMENTS)
    return workspace


@pytest.fixture
def out(tmp_path):
    return tmp_path / "exports" / "out"


def card_of(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


def test_an_export_replaces_an_earlier_one_entirely(comments, out):
    tc.export(comments, out, tc.ExportOptions("csv", runs=2))
    tc.export(comments, out, tc.ExportOptions("jsonl"))
    assert sorted(path.name for path in (out / "data").iterdir()) == [
        "test.jsonl",
        "train.jsonl",
        "validation.jsonl",
    ]
    assert not (out / "run-01").exists()
    assert list(out.parent.iterdir()) == [out]


def test_a_failed_export_leaves_the_earlier_one(comments, out, monkeypatch):
    tc.export(comments, out)
    before = contents(out)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(writing, "write_checksums", full_disk)
    with pytest.raises(OSError, match="No space"):
        tc.export(comments, out, tc.ExportOptions(seed=1))
    assert contents(out) == before
    assert list(out.parent.iterdir()) == [out]


def test_a_kill_between_the_renames_loses_nothing(comments, out):
    tc.export(comments, out)
    before = contents(out)
    killed = f"""
import os, pathlib
from toxcurate.datasets.exporting.folder import replacing
rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, to: os._exit(9) if path.name == "new" else rename(path, to)
with replacing(pathlib.Path({str(out)!r})) as folder:
    (folder / "half").touch()
"""
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 9
    with pytest.raises(CurateError, match="Cannot draw"):
        tc.export(comments, out, tc.ExportOptions(shots=10_000))
    assert contents(out) == before


def test_two_commands_cannot_write_one_folder(comments, out):
    with replacing(out), pytest.raises(CurateError, match="Another command is exporting"):
        tc.export(comments, out)


@pytest.mark.parametrize("own_file", ["notes.txt", "manifest.json", "data/train.csv"])
def test_a_folder_that_is_no_export_is_left_alone(comments, out, curate, own_file):
    (out / own_file).parent.mkdir(parents=True)
    (out / own_file).write_bytes(b"{}")
    assert "is not an export" in curate(comments, "export", out, ok=False).stderr
    assert contents(out) == {own_file: b"{}"}


@pytest.mark.parametrize("name", ["results/scores.txt", "README.md", "data/test-00000-of-00001.parquet"])
def test_work_added_to_an_export_is_not_thrown_away(comments, out, name):
    tc.export(comments, out)
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_bytes(b"my own")
    with pytest.raises(CurateError, match="Move it away"):
        tc.export(comments, out)
    assert (out / name).read_bytes() == b"my own"


def test_the_workspace_and_the_current_folder_are_refused(comments, out, monkeypatch):
    for folder in (comments.root, comments.root.parent, comments.root / "media" / "clips"):
        with pytest.raises(CurateError, match="workspace's own files"):
            tc.export(comments, folder)
    out.mkdir(parents=True)
    monkeypatch.chdir(out)
    with pytest.raises(CurateError, match="this command runs in"):
        tc.export(comments, ".")


def test_an_empty_workspace_says_what_to_do_and_leaves_nothing(workspace, out, curate):
    assert "no labelled item" in curate(workspace, "export", out, ok=False).stderr
    assert not list(out.parent.iterdir())


def test_a_published_leak_is_exported_only_on_request(make_workspace, tmp_path, out, curate):
    rng, workspace = random.Random(0), make_workspace("dravidian-sentiment")
    texts = [sentence(rng) for _ in range(40)]
    for name, rows in (("train.tsv", texts[:30]), ("test.tsv", texts[27:])):
        (tmp_path / name).write_text("text\tcategory\n" + "".join(f"{t}\tPositive\n" for t in rows), "utf-8")
        curate(workspace, "import", "dravidian-sentiment", tmp_path / name)

    curate(workspace, "export", out)
    curate("audit", out)
    assert "splits leak" not in card_of(out)

    assert "splits leak" in curate(workspace, "export", out, "--keep-splits").stdout
    assert "| test | 13 | 3 |" in card_of(out)
    assert load_with_huggingface(out, tmp_path / "cache").num_rows == {"train": 30, "test": 13}
    assert curate("audit", out, "--json", ok=False).rows[0]["exact_duplicates"] == 3


def test_a_fresh_split_that_leaks_is_refused(comments, out, monkeypatch):
    honest = pipeline.repeated_splits

    def leaky(*arguments, **settings):
        (splitting,) = honest(*arguments, **settings)
        splitting.frame["recording"] = "one video"
        return [splitting]

    monkeypatch.setattr(pipeline, "repeated_splits", leaky)
    with pytest.raises(CurateError, match="validation would leak"):
        tc.export(comments, out)
    assert not out.exists()


def test_runs_are_the_exports_of_consecutive_seeds(comments, out, tmp_path, curate):
    assert len(curate(comments, "export", out, "--runs", 3, "--seed", 4, "--json").rows) == 3
    tc.export(comments, tmp_path / "single", tc.ExportOptions(seed=5))
    assert read_manifest(out)["runs"] == ["run-01", "run-02", "run-03"]
    assert contents(out / "run-02") == contents(tmp_path / "single") != contents(out / "run-01")
    assert tc.read_dataset(out / "run-03").recipe.split.seed == 6
    with pytest.raises(CurateError, match="Name one"):
        tc.read_dataset(out)


def test_shots_thin_train_alone(comments, out):
    (whole,) = tc.export(comments, out)
    (few,) = tc.export(comments, out, tc.ExportOptions(shots=4))
    assert few.splits == whole.splits | {"train": 8}
    assert list(tc.read_dataset(out).rows.query("split == 'train'")["sentiment"].value_counts()) == [4, 4]


def test_the_trigger_test_is_a_split_of_its_own(make_workspace, out, tmp_path):
    trigger = {"task": "toxicity", "harmless": "non-toxic", "terms": ["killer"], "share": 0.2}
    workspace = configure(make_workspace("detoxy"), export={"trigger": trigger})
    add_videos(workspace, 40, [{"toxicity": "toxic"}, *[{"toxicity": "non-toxic"}] * 3])
    add_video(workspace, "party", [("that was a killer song to end with", {"toxicity": "non-toxic"})])
    (result,) = tc.export(workspace, out)
    assert result.splits["trigger_test"] == 1
    assert load_with_huggingface(out, tmp_path / "cache").num_rows == result.splits


def test_labels_follow_late_answers_by_the_method_last_chosen(workspace, tmp_path, out):
    items = add_clips(workspace, make_videos(tmp_path, 2))
    label_clips(workspace, items[:3])
    resolve(workspace, "dawid-skene")
    answer(workspace, items[3].id, [HARMLESS] * 3)
    tc.export(workspace, out)
    assert list(tc.read_dataset(out).rows["method"]) == ["dawid-skene"] * 4


def test_a_lost_source_is_reported_and_the_rest_is_exported(workspace, tmp_path, out, curate):
    items = add_clips(workspace, make_videos(tmp_path, 2))
    label_clips(workspace, items)
    shutil.rmtree(workspace.path("media/sources") / items[0].source)
    assert "2 clips could not be made" in curate(workspace, "export", out, ok=False).stderr
    rows = tc.read_dataset(out).rows.sort_values("id")
    assert list(rows["video"].isna()) == [True, True, False, False]
    assert list(rows["flags"]) == [["missing_media"]] * 2 + [[]] * 2
    assert sum(load_with_huggingface(out, tmp_path / "cache").num_rows.values()) == 4


def test_runs_share_their_clips_but_not_with_the_workspace(workspace, tmp_path, out):
    label_clips(workspace, add_clips(workspace, make_videos(tmp_path, 1)))
    tc.export(workspace, out, tc.ExportOptions("jsonl", runs=2))
    first, second = (out / run / "clips" / "i0clip0.mp4" for run in ("run-01", "run-02"))
    assert first.samefile(second)
    assert not first.samefile(next(workspace.root.rglob("i0clip0.mp4")))


@pytest.mark.parametrize("name", ["csv", "paper", "webdataset"])
def test_secrets_names_and_paths_stay_behind(make_workspace, out, name):
    workspace = make_workspace("dravidian-sentiment")
    configure(
        workspace,
        transcription={"model": "/home/secret-user/whisper"},
        annotation={"seed_words": "~/secret/w"},
    )
    url = "https://me:secret-password@example.org/v.mp4?id=7&Policy=secret-signature#key=secret"
    texts = ["@secret_handle super", "write to secret@example.org now"]
    add_video(workspace, "web", [(text, SENTIMENTS[0]) for text in texts], speaker="Secret Name", url=url)
    add_video(
        workspace, "file", [("fine", SENTIMENTS[0])], url=None, title="secret.csv", corpus="C:\\secret\\set"
    )
    workspace.db.execute(
        "UPDATE items SET extra = ? WHERE source = 'file'", [json.dumps({"name": "/secret/a.wav"})]
    )
    tc.export(workspace, out, tc.ExportOptions(name))
    rows = tc.read_dataset(out).rows
    assert b"secret" not in (b"".join(contents(out).values()) + rows.to_csv().encode()).lower()
    assert set(rows["url"].dropna()) == {"https://example.org/v.mp4?id=7"}
    assert set(rows["name"].dropna()) == {"a.wav"}


def test_the_card_credits_sources_whose_titles_stay_text(comments, out, curate):
    title = "<script>x</script> | ![a](http://example.org/a.png)\n# heading"
    licence = "Creative Commons Attribution license (reuse allowed)"
    rows = [(f"distinct remark {word}", SENTIMENTS[0]) for word in "abcdefghijkl"]
    add_video(comments, "big", rows, title=title, channel="A channel", licence=licence)
    comments.set_meta("synthetic", "Its words are random letters.")
    curate(comments, "export", out, "--licence", "CC-BY", "--note", "Collected for a test.")
    card = card_of(out)
    assert r"| &lt;script>x&lt;/script> \| !\[a\](http://example.org/a.png) # heading | A channel |" in card
    assert f"| {licence} | 1 | 12 |" in card
    assert "**The data is synthetic. Its words are random letters.**" in card
    assert "Collected for a test." in card
    assert yaml.safe_load(card.split("---\n")[1])["license"] == "cc-by-4.0"


@pytest.mark.parametrize(
    ("spellings", "entries"),
    [
        ("CC-BY|cc by 4.0|CC_BY_4|Creative Commons Attribution 4.0 International", ["cc-by-4.0"]),
        ("https://creativecommons.org/licenses/by-nc-sa/3.0/|CC BY-NC-SA 3.0", ["cc-by-nc-sa-3.0"]),
        ("Creative Commons Attribution-NonCommercial|cc-by-nc", ["cc-by-nc-4.0"]),
        ("CC0|cc-zero|CC0 1.0 Universal", ["cc0-1.0"]),
        ("Apache|Apache License, Version 2.0|apache2", ["apache-2.0"]),
        ("GPLv3|GNU GPL 3.0", ["gpl-3.0"]),
        ("ODbL-1.0|odbl", ["odbl"]),
        ("The MIT License", ["mit"]),
        ("CC BY-SA 2.0", ["other", "cc-by-sa-2.0"]),
        ("Research use only", ["other", "research-use-only"]),
    ],
)
def test_a_licence_gets_an_id_that_the_hub_accepts(spellings, entries):
    for spelling in spellings.split("|"):
        assert list(hub_metadata(standard_name(spelling)).values()) == entries


def test_many_clips_are_spread_over_folders(workspace, tmp_path, out, monkeypatch):
    monkeypatch.setattr(clips, "ITEMS_PER_FOLDER", 3)
    label_clips(workspace, add_clips(workspace, make_videos(tmp_path, 2)))
    tc.export(workspace, out)
    assert {folder.name: len(list(folder.iterdir())) for folder in (out / "clips").iterdir()} == {
        "000": 6,
        "001": 2,
    }
    rows = tc.read_dataset(out).rows.set_index("id")
    assert rows["audio"]["i1clip1"] == str(out / "clips" / "001" / "i1clip1.wav")
    assert is_exported_clip(out / "clips" / "001" / "i1clip1.wav")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--licence", "CDLA"], "cdla-permissive-2.0, cdla-sharing-1.0"),
        (["--release", "--format", "paper"], "A release is a table alone"),
        (["--keep-splits", "--runs", "2"], "the same in every run"),
        (["--keep-splits"], "No labelled item has an imported split"),
        (["--shots", "1", "--shots-task", "colour"], "no task 'colour'"),
        (["--runs", "0"], "number of runs"),
    ],
)
def test_options_that_cannot_work_are_explained(comments, out, curate, arguments, message):
    assert message in curate(comments, "export", out, *arguments, ok=False).stderr
