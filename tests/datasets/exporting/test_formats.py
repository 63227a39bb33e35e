import csv
import hashlib
import io
import json
import tarfile
import wave

import av
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import toxcurate as tc
from tests.command import configure, run_curate
from tests.datasets.annotated import (
    HARMLESS,
    NAMES,
    TOXIC,
    add_clips,
    answer,
    contents,
    label_clips,
    load_with_huggingface,
    make_videos,
)
from tests.datasets.synthetic import add_video, add_videos
from toxcurate.datasets.exporting import annotation, formats
from toxcurate.options import FORMATS, TABLE_FORMATS
from toxcurate.schemas.records import Item
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items

SIZES = {"train": 9, "validation": 2, "test": 2}
AWKWARD = [
    "=1+1",
    "+91 x",
    "-x",
    "@SUM(A1)",
    "'=x",
    "'plain",
    "NA",
    "null",
    " padded ",
    'a "b", c',
    "a\r\nb\u2028c",
]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    with Workspace.create(folder / "workspace", "toxcmm") as workspace:
        configure(workspace, split={"ratios": [4, 1, 1]})
        items = add_clips(workspace, make_videos(folder, 6))
        label_clips(workspace, items)
        add_items(
            workspace,
            [
                Item("idisputed", items[0].source, "cut", 0.5, 1.5, "nobody agrees on its sentiment"),
                Item("inew", items[0].source, "cut"),
            ],
        )
        answer(workspace, "idisputed", [HARMLESS, TOXIC, HARMLESS | {"sentiment": "positive"}])
        yield workspace


@pytest.fixture(scope="module")
def exports(labelled):
    for name in FORMATS:
        run_curate(labelled, "export", labelled.root.parent / name, "--format", name)
    return {name: labelled.root.parent / name for name in FORMATS}


def test_plain_export_resolves_and_counts_what_it_leaves_out(labelled, tmp_path, curate):
    (row,) = curate(labelled, "export", tmp_path / "out", "--json").rows
    assert (row["splits"], row["left_out"]) == (SIZES, {"unlabelled": 1})
    assert tc.read_dataset(tmp_path / "out").manifest["format"] == "huggingface"


def test_huggingface_gives_each_row_both_clips(exports, tmp_path):
    import datasets

    loaded = load_with_huggingface(exports["huggingface"], tmp_path)
    assert isinstance(loaded["test"].features["video"], datasets.Video)
    assert isinstance(loaded["test"].features["audio"], datasets.Audio)
    for row in loaded["test"].with_format("arrow")[:].to_pylist():
        with av.open(io.BytesIO(row["video"]["bytes"])) as video:
            assert len(list(video.decode(video=0))) == 10
        with wave.open(io.BytesIO(row["audio"]["bytes"])) as audio:
            assert audio.getnframes() == audio.getframerate() == 16_000
        assert row["audio"]["path"] == f"clips/{row['id']}.wav"


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_loads_reads_back_and_passes_the_audit(exports, name, tmp_path, curate):
    assert load_with_huggingface(exports[name], tmp_path).num_rows == SIZES
    rows, expected = tc.read_dataset(exports[name]).rows, tc.read_dataset(exports["huggingface"]).rows
    pd.testing.assert_frame_equal(
        rows.drop(columns=["video", "audio"]), expected.drop(columns=["video", "audio"]), check_like=True
    )
    if name != "webdataset":
        assert list(rows["audio"]) == [str(exports[name] / "clips" / f"{id}.wav") for id in rows["id"]]
    assert [row["shared_groups"] for row in curate("audit", exports[name], "--json").rows] == [0, 0]


def test_votes_and_soft_labels_follow_the_order_of_classes(exports):
    rows = tc.read_dataset(exports["csv"]).rows.set_index("id")
    assert rows.loc["i0clip1", "severity_votes"] == [1, 0, 2]
    assert rows.loc["i0clip1", "toxicity_soft"] == [1 / 3, 2 / 3]
    assert rows.loc["i0clip0", "toxicity_soft"] == [1, 0]


@pytest.mark.parametrize("name", FORMATS)
def test_same_workspace_and_seed_give_the_same_bytes(labelled, exports, name, tmp_path):
    tc.export(labelled, tmp_path / "between", tc.ExportOptions("jsonl", seed=5))
    tc.export(labelled, tmp_path / "again", tc.ExportOptions(name))
    assert contents(tmp_path / "again") == contents(exports[name])


def test_judgments_read_on_another_core_give_the_same_bytes(labelled, exports, tmp_path, monkeypatch):
    monkeypatch.setattr(annotation, "MANY_JUDGMENTS", 0)
    tc.export(labelled, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(exports["huggingface"])


def test_another_process_gives_the_same_bytes(labelled, exports, tmp_path, curate):
    curate(labelled, "export", tmp_path / "out", process=True)
    assert contents(tmp_path / "out") == contents(exports["huggingface"])


@pytest.mark.parametrize("name", FORMATS)
def test_checksums_cover_every_file_and_none_names_a_person_or_path(labelled, exports, name):
    files = contents(exports[name])
    listed = files.pop("SHA256SUMS").decode()
    assert listed == "".join(f"{hashlib.sha256(files[n]).hexdigest()}  {n}\n" for n in sorted(files))
    rows = tc.read_dataset(exports[name]).rows.drop(columns=["video", "audio"])
    everything = b"".join(files.values()) + rows.to_csv().encode()
    for secret in (*NAMES, labelled.root.parent.name, "video0", labelled.credentials.get("pseudonym_key")):
        assert secret.encode() not in everything


@pytest.mark.parametrize("name", FORMATS)
def test_mlcroissant_validates_and_reads_the_rows(exports, name):
    import mlcroissant

    records = list(mlcroissant.Dataset(exports[name] / "croissant.json").records("test"))
    rows = tc.read_dataset(exports[name]).rows.query("split == 'test'")
    assert [(r["test/id"].decode(), r["test/toxicity"].decode(), r["test/end"]) for r in records] == list(
        zip(rows["id"], rows["toxicity"], rows["end"], strict=True)
    )


def test_webdataset_reads_the_shards(exports):
    import webdataset

    shard = str(exports["webdataset"] / "data" / "test-00000.tar")
    samples = list(webdataset.WebDataset(shard, shardshuffle=False))
    assert len(samples) == 2
    for sample in samples:
        clip = exports["jsonl"] / "clips" / json.loads(sample["json"])["id"]
        assert sample["mp4"] == clip.with_suffix(".mp4").read_bytes()
        assert sample["wav"] == clip.with_suffix(".wav").read_bytes()


def test_large_splits_are_cut_into_shards(labelled, exports, tmp_path, monkeypatch):
    import mlcroissant

    monkeypatch.setattr(formats, "SHARD_BYTES", 150_000)
    monkeypatch.setattr(formats, "ROW_GROUP_BYTES", 50_000)
    tc.export(labelled, tmp_path / "parquet")
    tc.export(labelled, tmp_path / "tar", tc.ExportOptions("webdataset"))
    ids = list(tc.read_dataset(exports["jsonl"]).rows.query("split == 'train'")["id"])
    assert len(list((tmp_path / "parquet" / "data").glob("train-*"))) > 1
    assert list(load_with_huggingface(tmp_path / "parquet", tmp_path / "cache")["train"]["id"]) == ids
    records = mlcroissant.Dataset(tmp_path / "parquet" / "croissant.json").records("train")
    assert [record["train/id"].decode() for record in records] == ids
    members = []
    for shard in (shards := sorted((tmp_path / "tar" / "data").glob("train-*"))):
        with tarfile.open(shard) as archive:
            members += archive.getnames()
    assert len(shards) > 1
    assert len(set(members)) == 3 * len(ids)


def test_the_card_has_the_tables_kappa_and_the_scripted_annotators(exports, curate):
    card = (exports["huggingface"] / "README.md").read_text(encoding="utf-8")
    assert "| Total | 13 | 6 | 0:00:13 | 7 | 6 | 7 | 0 | 6 |" in card
    assert "The answers come from scripted annotators" in card
    assert "| unlabelled | 1 |" in card and "| sentiment | 12 |" in card
    assert "| not stated | 6 | 13 |" in card
    judgments = exports["huggingface"] / "provenance" / "judgments.csv"
    for row in curate("annotate", "agreement", judgments, "--json").rows:
        assert f"| {row['task']} | {row['fleiss_kappa']:.3f} |" in card
    assert {name.partition("-")[0] for name in pd.read_csv(judgments)["annotator"]} == {"scripted"}


def test_the_loader_does_not_answer_with_an_earlier_export(make_workspace, tmp_path):
    workspace = make_workspace("dravidian-sentiment")
    for prefix in "ab":
        add_videos(workspace, 10, [{"sentiment": "mixed"}], prefix=prefix)
        (result,) = tc.export(workspace, tmp_path / "out")
        assert load_with_huggingface(tmp_path / "out", tmp_path / "cache").num_rows == result.splits


def test_no_csv_cell_is_a_formula_and_the_loader_keeps_texts_such_as_na(make_workspace, tmp_path):
    workspace = configure(make_workspace("dravidian-sentiment"), export={"mask_personal": False})
    add_video(workspace, "video", [(text, {"sentiment": "mixed"}) for text in AWKWARD], title="=TITLE()")
    tc.export(workspace, tmp_path / "out", tc.ExportOptions("csv"))
    for path in (tmp_path / "out").rglob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [
                cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@\t\r"))
            ]
    assert sorted(tc.read_dataset(tmp_path / "out").rows["text"]) == sorted(AWKWARD)
    assert {"NA", "null"} < set(load_with_huggingface(tmp_path / "out", tmp_path / "cache")["train"]["text"])


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(st.text("=+-@'\"\t\r\n ,\\aनि\u2028\x85\ufeff😀", max_size=6), min_size=8, max_size=20),
    name=st.sampled_from(TABLE_FORMATS),
)
def test_any_text_reads_back_the_same(make_workspace, texts, name):
    workspace = configure(make_workspace("dravidian-sentiment"), export={"mask_personal": False})
    add_video(workspace, "video", [(text, {"sentiment": "mixed"}) for text in texts])
    tc.export(workspace, workspace.root / "out", tc.ExportOptions(name))
    rows = tc.read_dataset(workspace.root / "out").rows
    assert dict(zip(rows["id"], rows["text"], strict=True)) == {f"video-{n}": t for n, t in enumerate(texts)}


def test_the_papers_layout_imports_back_with_its_clips(exports, make_workspace, tmp_path, curate):
    other = make_workspace()
    curate(other, "import", "toxcmm", exports["paper"], "--media-root", exports["paper"])
    (result,) = tc.export(other, tmp_path / "back", tc.ExportOptions("jsonl", keep_splits=True))
    assert (result.splits, result.missing_media) == (SIZES, 0)
    compared = ["text", "split", "toxicity", "severity", "sentiment"]
    ours, back = (
        tc.read_dataset(folder).rows[compared].fillna("") for folder in (exports["paper"], tmp_path / "back")
    )
    assert sorted(back.to_numpy().tolist()) == sorted(ours.to_numpy().tolist())


@pytest.mark.parametrize("name", FORMATS)
def test_columns_that_are_empty_in_train_still_load(make_workspace, tmp_path, name):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 20, [{"sentiment": "mixed"}])
    tc.export(workspace, tmp_path / "out", tc.ExportOptions("jsonl"))
    in_test = "(SELECT item FROM splits WHERE split = 'test')"
    workspace.db.execute(f"UPDATE items SET speaker = 'x', flags = '[\"stammer\"]' WHERE id IN {in_test}")
    votes = json.dumps({"sentiment": {"mixed": 3}})
    workspace.db.execute(f"UPDATE labels SET votes = ? WHERE item IN {in_test}", [votes])
    (result,) = tc.export(workspace, tmp_path / "out", tc.ExportOptions(name))
    assert load_with_huggingface(tmp_path / "out", tmp_path / "cache").num_rows == result.splits
    rows = tc.read_dataset(tmp_path / "out").rows
    assert list(rows["sentiment_votes"].notna()) == list(rows["split"] == "test")
    assert list(rows["sentiment_soft"]) == [[0, 0, 1, 0, 0]] * len(rows)


def test_votes_follow_a_renamed_class_and_none_is_dropped(make_workspace, tmp_path):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 5, [{"sentiment": "mixed"}])
    (alias, *_) = workspace.recipe.task("sentiment").classes[2].aliases
    workspace.db.execute(
        "UPDATE labels SET votes = ?", [json.dumps({"sentiment": {alias: 2, "positive": 1}})]
    )
    tc.export(workspace, tmp_path / "out")
    assert tc.read_dataset(tmp_path / "out").rows["sentiment_votes"][0] == [1, 0, 2, 0, 0]
    workspace.db.execute("UPDATE labels SET votes = ?", [json.dumps({"sentiment": {"mixed": 2, "bored": 1}})])
    with pytest.raises(tc.CurateError, match="'bored'"):
        tc.export(workspace, tmp_path / "out")
