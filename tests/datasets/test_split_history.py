"""A recording keeps its split, whatever happens to its items and to the settings."""

import json
import random

import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.synthetic import TOXCMM_LABELS, add_video, add_videos, sentence
from tests.workspace.test_formats import FORMATS, restore
from toxcurate.datasets.audit import audit_frame
from toxcurate.datasets.splitting import repeated_splits, split_workspace
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.copies import SharedStretch, add_stretches
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources
from toxcurate.workspace.queries.splits import SplitPlan

CALM = TOXCMM_LABELS[0]


def by_video(splitting):
    assert not audit_frame(splitting.frame, splitting.recipe, splitting.copies).leaks
    return dict(zip(splitting.frame["source"], splitting.frame["split"], strict=True))


def videos_in(split, places):
    return {video for video in places if places[video] == split}


def sizes(splitting):
    shares = splitting.frame["split"].value_counts(normalize=True) * 100
    return [shares.get(name, 0) for name in ("train", "validation", "test")]


def with_ratios(workspace, *ratios):
    return configure(workspace, split={"ratios": list(ratios)})


def label_new_items(workspace, videos, rng):
    items = [Item(sentence(rng, 3), video, "cut", 500, 505, sentence(rng)) for video in sorted(videos)]
    add_items(workspace, items)
    labels = [(item.id, json.dumps(rng.choice(TOXCMM_LABELS))) for item in items]
    workspace.db.executemany("INSERT INTO labels (item, classes, method) VALUES (?, ?, 'majority')", labels)


def tie(workspace, copy, original):
    add_stretches(workspace, [SharedStretch(copy, 900, 920, original, 0)])


def test_a_recording_keeps_its_split_when_all_its_items_are_replaced(workspace):
    add_videos(workspace, 60)
    before = [by_video(run) for run in repeated_splits(workspace, 2)]
    workspace.db.execute("DELETE FROM items")
    add_videos(workspace, 5, prefix="meanwhile")
    split_workspace(workspace)
    label_new_items(workspace, before[0], random.Random(0))
    for earlier, run in zip(before, repeated_splits(workspace, 2), strict=True):
        assert earlier.items() <= by_video(run).items()


@pytest.mark.parametrize(
    ("ratios", "reached", "moved"),
    [
        ((70, 10, 20), (70, 10, 20), 10),
        ((70, 15, 15), (70, 15, 15), 10),
        ((80, 5, 15), (80, 5, 15), 5),
        ((80, 15, 5), (80, 15, 5), 5),
        ((90, 0, 10), (90, 0, 10), 10),
        ((90, 5, 5), (90, 5, 5), 15),  # half of test can only go to validation, and all of that to train
        ((100, 0, 0), (90, 0, 10), 10),
    ],
)
def test_new_ratios_move_few_recordings_and_no_test_to_train(workspace, ratios, reached, moved):
    add_videos(workspace, 300)
    before = by_video(split_workspace(workspace))
    splitting = split_workspace(changed := with_ratios(workspace, *ratios))
    after = by_video(splitting)
    assert sizes(splitting) == pytest.approx(reached, abs=1)
    assert sum(before[video] != after[video] for video in before) / 3 == pytest.approx(moved, abs=2.5)
    assert videos_in("test", before).isdisjoint(videos_in("train", after))
    assert any("once test stays out of train" in note for note in splitting.notes) == (ratios != reached)
    assert by_video(split_workspace(changed)) == after


def test_going_back_restores_the_test_set_and_only_a_new_seed_forgets(workspace):
    add_videos(workspace, 200)
    first = by_video(split_workspace(workspace))
    split_workspace(with_ratios(workspace, 60, 30, 10))
    assert by_video(split_workspace(with_ratios(workspace, 80, 10, 10))) == first
    wider = videos_in("test", by_video(split_workspace(with_ratios(workspace, 70, 10, 20))))
    back = split_workspace(workspace := with_ratios(workspace, 80, 10, 10))
    assert videos_in("test", by_video(back)) == videos_in("test", first)
    assert wider.isdisjoint(videos_in("train", by_video(back)))
    assert sizes(back) == pytest.approx([80, 10, 10], abs=1)
    assert wider & videos_in("train", by_video(split_workspace(workspace, seed=1)))


def test_a_coarser_grouping_withholds_what_was_test_in_a_train_channel(workspace):
    for channel in range(30):
        add_videos(workspace, 6, prefix=f"c{channel}v", channel=f"channel{channel}")
    before = by_video(split_workspace(workspace))
    splitting = split_workspace(workspace, group_by="channel")
    tested, after = videos_in("test", before), by_video(splitting)
    assert tested.isdisjoint(videos_in("train", after)) and tested > before.keys() - after.keys()
    assert sizes(splitting) == pytest.approx([80, 10, 10], abs=3)
    label_new_items(workspace, tested, random.Random(0))
    for video in before.keys() - after.keys():
        add_video(workspace, f"{video}again", [(sentence(random.Random(video)), CALM)])
        tie(workspace, f"{video}again", video)
    later = by_video(split_workspace(workspace, group_by="channel"))
    assert after.items() <= later.items() and videos_in("train", later) == videos_in("train", after)
    assert tested.isdisjoint(videos_in("train", by_video(split_workspace(workspace))))


def test_a_recording_without_labels_still_binds_its_copies(workspace):
    add_videos(workspace, 40)
    before, rng = by_video(split_workspace(workspace)), random.Random(0)
    tested, trained = min(videos_in("test", before)), min(videos_in("train", before))
    workspace.db.execute("DELETE FROM labels WHERE item IN (SELECT id FROM items WHERE source = ?)", [tested])
    save_sources(workspace, [Source("long")])
    shorts = [f"short{number}" for number in range(12)]
    for name in (*shorts, "reupload"):
        add_video(workspace, name, [(sentence(rng), CALM)])
        tie(workspace, name, tested if name == "reupload" else "long")
    tie(workspace, trained, tested)
    after = by_video(split_workspace(workspace))
    assert after["reupload"] == "test" and trained not in after
    assert len({after[name] for name in shorts}) == 1


def test_a_split_follows_items_to_another_source(workspace):
    add_videos(workspace, 30)
    tested = min(videos_in("test", by_video(split_workspace(workspace))))
    save_sources(workspace, [Source("scraped")])
    workspace.db.execute("UPDATE items SET source = 'scraped' WHERE source = ?", [tested])
    workspace.db.execute("DELETE FROM sources WHERE id = ?", [tested])
    assert by_video(split_workspace(with_ratios(workspace, 50, 10, 40)))["scraped"] == "test"


def test_each_split_gets_its_share_of_a_task_that_few_items_have(workspace):
    add_videos(workspace, 300, [{"toxicity": labels["toxicity"]} for labels in TOXCMM_LABELS], sizes=(1, 2))
    add_videos(workspace, 100, prefix="full", sizes=(1, 1))
    splitting = split_workspace(workspace)
    counts = splitting.frame.groupby("split")["sentiment"].count().to_dict()
    assert counts == pytest.approx({"train": 80, "validation": 10, "test": 10}, abs=1)
    assert sizes(splitting) == pytest.approx([80, 10, 10], abs=1)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("recipe", ["toxcmm", "dravidian-sentiment"])
def test_no_sequence_of_changes_brings_test_into_train(make_workspace, recipe, seed):
    workspace, rng, tested = make_workspace(recipe), random.Random(seed), set()
    labels = [{"sentiment": name} for name in ("positive", "negative")]
    for step in range(8):
        for channel in rng.sample(range(12), 4):
            groups = {"channel": f"c{channel}", "speaker": f"s{rng.randrange(20)}"}
            add_videos(workspace, 2, labels, prefix=f"{step}c{channel}v", **groups)
        videos = [video for (video,) in workspace.db.execute("SELECT id FROM sources")]
        tie(workspace, *rng.sample(videos, 2))
        if rng.random() < 0.6:
            workspace = with_ratios(workspace, rng.randint(4, 12), rng.randint(0, 2), rng.randint(0, 3))
        group_by = rng.choice(["video", "video", "channel", "speaker"])
        places = by_video(splitting := split_workspace(workspace, group_by=group_by))
        assert tested.isdisjoint(videos_in("train", places))
        assert split_workspace(workspace, group_by=group_by).frame.equals(splitting.frame)
        tested |= videos_in("test", places)
        workspace.db.execute("DELETE FROM labels WHERE item LIKE ?", [f"{rng.choice(videos)}-%"])


@pytest.mark.parametrize("version", "123")
def test_an_older_workspace_keeps_its_splits_by_recording(version, tmp_path):
    with restore(FORMATS / version, tmp_path / "old") as db:
        query = "SELECT source, split FROM splits JOIN items ON id = item WHERE splits.origin = 'ours'"
        before = dict(db.execute(query))
        # Other ratios were tried later, and the curator went back.
        db.execute(
            "INSERT INTO split_plans VALUES (99, ?)",
            [json.dumps(SplitPlan(0, [0.5, 0, 0.5], "video")._asdict())],
        )
        db.execute("INSERT INTO placements SELECT DISTINCT item, 99, 'test' FROM placements")
    with tc.Workspace(tmp_path / "old") as workspace:
        workspace.db.execute("UPDATE items SET superseded = 1")
        label_new_items(workspace, before, random.Random(0))
        assert by_video(split_workspace(workspace)) == before


def test_the_copies_of_a_forgotten_test_recording_stay_out_of_train(workspace):
    add_videos(workspace, 60)
    before = by_video(split_workspace(workspace))
    tested = [video for video, split in before.items() if split == "test"]
    for video in tested:
        add_video(workspace, f"{video}copy", [])
        tie(workspace, f"{video}copy", video)
        tc.forget(workspace, video)
    add_videos(workspace, 20, prefix="meanwhile")
    split_workspace(workspace)
    label_new_items(workspace, [f"{video}copy" for video in tested], random.Random(0))
    after = by_video(split_workspace(workspace))
    assert {after[f"{video}copy"] for video in tested} == {"test"}
