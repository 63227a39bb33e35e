import json
import random

import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import add_clips, contents, label_clips, make_videos
from tests.datasets.synthetic import TOXCMM_LABELS, add_videos, sentence, splits_by_id
from toxcurate.curate.corrections import add_correction
from toxcurate.datasets.splitting import split_workspace
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.splits import save_published


def flag(workspace, items, *flags):
    workspace.db.executemany(
        "UPDATE items SET flags = ? WHERE id = ?", [(json.dumps(flags), i) for i in items]
    )


@pytest.mark.parametrize("options", [{}, {"release": True}, {"keep_splits": True}])
def test_a_held_item_is_in_no_file_and_is_counted_as_held(workspace, tmp_path, options):
    held, *others = items = add_clips(workspace, make_videos(tmp_path, 2))
    label_clips(workspace, items)
    save_published(workspace, [(item.id, "train") for item in items])
    add_items(
        workspace, [Item("short", held.source, "cut", flags=("too_short",)), Item("new", held.source, "cut")]
    )
    flag(workspace, [held.id], "do_not_publish")
    flag(workspace, [others[0].id], "missing_media", "stammer")
    (result,) = tc.export(workspace, tmp_path / "out", format="jsonl", **options)
    assert result.left_out == {"unlabelled": 1, "held by a flag": 2}
    assert sorted(tc.read_dataset(tmp_path / "out").rows["id"]) == [item.id for item in others]
    for name, content in contents(tmp_path / "out").items():
        assert held.id not in name and held.id.encode() not in content and held.text.encode() not in content


def test_a_recording_stays_in_test_while_its_items_are_held(workspace):
    add_videos(workspace, 60)
    before = split_workspace(workspace).frame
    tested, rng = before[before["split"] == "test"], random.Random(0)
    flag(workspace, tested["id"], "do_not_publish")
    later = [
        Item(f"{video}-later", video, "cut", 500, 505, sentence(rng)) for video in tested["source"].unique()
    ]
    add_items(workspace, later)
    workspace.db.executemany(
        "INSERT INTO labels (item, classes, method) VALUES (?, ?, 'majority')",
        [(item.id, json.dumps(TOXCMM_LABELS[0])) for item in later],
    )
    add_videos(workspace, 5, prefix="w")
    during = splits_by_id(split_workspace(workspace))
    assert {during[item.id] for item in later} == {"test"} and during.keys().isdisjoint(tested["id"])
    flag(workspace, tested["id"])
    after = splits_by_id(split_workspace(workspace))
    assert {after[item] for item in tested["id"]} == {"test"}


def test_nothing_is_split_when_everything_is_held(workspace):
    add_videos(workspace, 2, sizes=(1, 1))
    flag(workspace, ["v0-0", "v1-0"], "do_not_publish")
    with pytest.raises(CurateError, match=r"2 items are held by a flag.*curate edit"):
        split_workspace(workspace)


def test_contacts_without_word_times_are_masked_and_their_clips_withheld(workspace, tmp_path):
    items = add_clips(workspace, make_videos(tmp_path, 2))
    phone, email, mended, plain = (item.id for item in items)
    workspace.db.execute("UPDATE items SET text = 'it is 91234 56780' WHERE id = ?", [mended])
    label_clips(workspace, items)
    add_correction(workspace, phone, "मेरा नंबर ९८७६५ ४३२१० है", "curator")
    add_correction(workspace, email, "write to raj@example.org today", "curator")
    add_correction(workspace, mended, "it is that one", "curator")
    add_correction(workspace, plain, "that @ss paid 250000 rupees in 2019", "curator")
    out = tmp_path / "out"
    (result,) = tc.export(workspace, out, format="jsonl")
    rows = tc.read_dataset(out).rows.set_index("id").sort_index()
    assert list(rows["text"]) == [
        "मेरा नंबर <phone> है",
        "write to <email> today",
        "it is that one",
        "that @ss paid 250000 rupees in 2019",
    ]
    # The first two raw texts may hold the contact in a form that masking does not find.
    assert list(rows["raw_text"].fillna("")) == ["<phone>", "<email>", "it is <phone>", items[3].text]
    assert "<phone>" in rows["roman"][phone] and "<email>" in rows["roman"][email]
    assert list(rows["flags"]) == [["withheld_clip"]] * 3 + [[]]
    assert {path.stem for path in (out / "clips").iterdir()} == {plain} and result.missing_media == 0
    assert "Masking changed 2 texts" in (out / "README.md").read_text(encoding="utf-8")

    (result,) = tc.export(workspace, out, release=True)
    assert list(tc.read_dataset(out).rows["id"]) == [plain]
    assert result.left_out == {"held for redacted words without times": 3}

    tc.export(configure(workspace, export={"mask_personal": False}), out, format="jsonl")
    assert {path.stem for path in (out / "clips").iterdir()} == set(rows.index)


def test_rows_and_card_say_where_each_transcript_came_from(workspace, tmp_path):
    corrected, untouched = items = add_clips(workspace, make_videos(tmp_path, 1))
    workspace.db.execute("UPDATE sources SET recogniser = '/home/someone/my-whisper'")
    label_clips(workspace, items)
    add_correction(workspace, corrected.id, "what was really said", "curator")
    tc.export(workspace, tmp_path / "out", format="csv")
    assert tc.read_dataset(tmp_path / "out").rows[["text", "raw_text", "corrected"]].to_numpy().tolist() == [
        ["what was really said", corrected.text, "yes"],
        [untouched.text, untouched.text, "no"],
    ]
    card = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    assert "The transcripts come from my-whisper (2 items). 1 transcript was corrected" in card

    tc.export(workspace, tmp_path / "out", format="csv", release=True)
    assert corrected.text.encode() not in b"".join(contents(tmp_path / "out").values())


def test_a_text_that_annotators_rejected_is_marked(workspace, tmp_path):
    add_videos(workspace, 1, sizes=(2, 2))
    flag(workspace, ["v0-1"], "disputed_transcript")
    (result,) = tc.export(workspace, tmp_path / "out")
    assert list(tc.read_dataset(result.folder).rows["doubtful_text"]) == ["no", "yes"]
    assert "Annotators rejected 1 of those" in (result.folder / "README.md").read_text(encoding="utf-8")
