import json

import pytest

import toxcurate as tc
from tests.datasets.annotated import add_clips, label_clips, make_videos
from toxcurate.datasets.reading import is_export
from toxcurate.errors import CurateError


@pytest.fixture
def exported(workspace, tmp_path):
    label_clips(workspace, add_clips(workspace, make_videos(tmp_path, 1)))
    return lambda name="jsonl": tc.export(workspace, tmp_path / name, tc.ExportOptions(name))[0].folder


def rewrite(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))


def test_a_moved_export_gives_its_recipe_and_its_own_clips(exported, workspace, tmp_path):
    moved = exported().rename(tmp_path / "elsewhere")
    dataset = tc.read_dataset(moved)
    assert dataset.recipe == workspace.recipe
    assert list(dataset.rows["video"]) == [str(moved / "clips" / f"i0clip{n}.mp4") for n in range(2)]
    assert list(dataset.rows["split"]) == ["train", "train"]


@pytest.mark.parametrize("path", ["../video0.mp4", "clips/../../video0.mp4", "{outside}", "C:/video0.mp4"])
def test_a_clip_outside_the_folder_is_refused(exported, tmp_path, path):
    folder = exported()
    named = path.format(outside=(tmp_path / "video0.mp4").as_posix())
    rewrite(folder / "data" / "train.jsonl", "clips/i0clip0.mp4", named)
    with pytest.raises(CurateError, match="outside it"):
        tc.read_dataset(folder)


def test_a_link_or_a_table_outside_the_folder_is_refused(exported, tmp_path):
    folder, other = exported(), exported("csv")
    (folder / "clips" / "i0clip0.mp4").unlink()
    with pytest.raises(CurateError, match=r"lacks 'clips/i0clip0\.mp4'"):
        tc.read_dataset(folder)
    (folder / "clips" / "i0clip0.mp4").symlink_to(tmp_path / "video0.mp4")
    rewrite(other / "manifest.json", "data/train.csv", "../jsonl/data/train.jsonl")
    for dataset in (folder, other):
        with pytest.raises(CurateError, match="outside it"):
            tc.read_dataset(dataset)


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("jsonl", "manifest.json", '"format_version": 2', '"format_version": 3', "Upgrade toxcurate"),
        ("jsonl", "manifest.json", '"columns"', '"other"', "is damaged"),
        ("jsonl", "data/train.jsonl", '"non-toxic"', '"fine"', "row 1: toxicity is 'fine'"),
        ("csv", "data/train.csv", ",", ";", "not as `curate export` wrote it"),
        ("huggingface", "data/train-00000-of-00001.parquet", "PAR1", "", "not as `curate export` wrote it"),
        ("paper", "final_processed_data_one_hot.csv", "train", "test", "has changed since"),
    ],
)
def test_damage_is_named(exported, name, file, old, new, message):
    folder = exported(name)
    rewrite(folder / file, old, new)
    with pytest.raises(CurateError, match=message):
        tc.read_dataset(folder)


def test_another_programs_manifest_makes_no_export(tmp_path):
    assert not is_export(tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 1}))
    assert not is_export(tmp_path)
    with pytest.raises(CurateError, match="is not an export"):
        tc.read_dataset(tmp_path)


def test_a_table_cut_short_at_a_line_is_noticed(exported):
    table = exported() / "data" / "train.jsonl"
    table.write_bytes(table.read_bytes().splitlines(keepends=True)[0])
    with pytest.raises(CurateError, match="1 of its 2 rows"):
        tc.read_dataset(table.parents[1])
