"""`format1/` holds exports of four synthetic clips, as toxcurate 0.3.0 wrote them. Never write them anew."""

import shutil
from pathlib import Path

import pytest

import toxcurate as tc
from tests.datasets.annotated import HARMLESS, TOXIC, contents
from tests.datasets.synthetic import add_videos
from tests.media import make_video

STORED = Path(__file__).with_name("format1")


@pytest.mark.parametrize("name", ["huggingface", "csv"])
def test_an_export_opens_whole(name, curate):
    dataset = tc.read_dataset(STORED / name)
    rows = dataset.rows.set_index("id").sort_index()
    assert dataset.manifest["format_version"] == 1
    assert list(rows.index) == ["i0clip0", "i0clip1", "i1clip0", "i1clip1"]
    assert rows[list(TOXIC)].to_dict("records") == [HARMLESS, TOXIC] * 2
    assert list(rows["split"]) == ["test", "test", "train", "train"]
    assert list(rows["severity_votes"]) == [[3, 0, 0], [1, 0, 2]] * 2
    assert rows["text"]["i1clip0"] == "hrbd amtm ann dbsbneu lpb mns enh bkno eipstd"
    assert list(rows["video"]) == [str(STORED / name / "clips" / f"{item}.mp4") for item in rows.index]
    curate("audit", STORED / name)


def test_a_release_is_rebuilt(tmp_path, curate):
    rebuilt = tmp_path / "rebuilt"
    curate("init", rebuilt, "--recipe", STORED / "release" / "recipe.toml")
    video = make_video(tmp_path / "video.mp4", 1.0, seed=0, size=(64, 48), fps=10)
    curate("-w", rebuilt, "scrape", video)
    (source,) = curate("-w", rebuilt, "list", "sources", "--json").rows
    # A local source's id is a digest of its bytes, which depend on the encoder's version.
    release = shutil.copytree(STORED / "release", tmp_path / "release")
    table = release / "data" / "test.jsonl"
    table.write_bytes(table.read_bytes().replace(b"file-e6e951686eaeabf3", source["id"].encode()))
    result = tc.rehydrate(rebuilt, release, transcribe=False)
    assert (result.items, result.rebuilt, result.unchecked, result.reasons) == (4, 2, 0, {"no-address": 2})


def test_a_new_export_replaces_it(workspace, tmp_path):
    out = shutil.copytree(STORED / "csv", tmp_path / "out")
    add_videos(workspace, 3)
    tc.export(workspace, out, format="jsonl")
    assert "data/train.csv" not in contents(out)
