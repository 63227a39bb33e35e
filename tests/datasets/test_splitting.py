import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.command import configure
from tests.datasets.synthetic import TOXCMM_LABELS, add_video, add_videos, sentence, splits_by_id
from tests.media import babble, make_audio
from toxcurate.curate.copies import store_fingerprint
from toxcurate.curate.media.landmarks import recording_fingerprint
from toxcurate.curate.media.probe import probe
from toxcurate.datasets.audit import audit_frame
from toxcurate.datasets.rows import labelled_rows
from toxcurate.datasets.splitting import repeated_splits, split_workspace
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.items import add_items

CALM = TOXCMM_LABELS[0]
SENTIMENTS = [{"sentiment": name} for name in ("positive", "positive", "negative", "mixed")]
WITHHELD = "withheld, since they would link two splits"


def shares(splitting):
    return splitting.frame["split"].value_counts(normalize=True).to_dict()


def first_in(splitting, split):
    return splitting.frame[splitting.frame["split"] == split].iloc[0]


def assert_clean(splitting):
    assert not audit_frame(splitting.frame, splitting.recipe).leaks
    assert splitting.frame.groupby("source")["split"].nunique().max() == 1


def test_sizes_and_every_task_are_on_target(workspace):
    add_videos(workspace, 300)
    splitting = split_workspace(workspace)
    assert shares(splitting) == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.005)
    for task in workspace.recipe.task_names:
        overall = splitting.frame[task].value_counts(normalize=True).to_dict()
        for _, rows in splitting.frame.groupby("split"):
            assert rows[task].value_counts(normalize=True).to_dict() == pytest.approx(overall, abs=0.015)
    assert (splitting.notes, splitting.left_out) == ([], {})
    assert_clean(splitting)


@pytest.mark.parametrize(
    ("videos", "filled"), [(1, {"train"}), (2, {"train", "test"}), (3, {"train", "validation", "test"})]
)
def test_few_videos_fill_what_they_can_and_say_so(workspace, videos, filled):
    add_videos(workspace, videos, sizes=(3, 6))
    splitting = split_workspace(workspace)
    assert set(shares(splitting)) == filled
    assert shares(splitting)["train"] == max(shares(splitting).values())
    assert "80/10/10 is impossible" in splitting.notes[0]


def test_a_zero_ratio_leaves_its_split_empty(workspace):
    add_videos(configure(workspace, split={"ratios": [3, 0, 1]}), 80)
    assert shares(split_workspace(workspace)) == pytest.approx({"train": 0.75, "test": 0.25}, abs=0.01)


def test_a_rare_class_reaches_every_split(make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 200, SENTIMENTS, sizes=(1, 1))
    add_videos(workspace, 3, [{"sentiment": "unknown"}], sizes=(1, 1), prefix="rare")
    frame = split_workspace(workspace).frame
    assert frame[frame["sentiment"] == "unknown"]["split"].nunique() == 3


def test_the_seed_alone_decides(make_workspace):
    one, other = make_workspace(), make_workspace()
    add_videos(one, 30, prefix="a")
    add_videos(one, 30, prefix="b")
    add_videos(other, 30, prefix="b")
    add_videos(other, 30, prefix="a")
    runs = [splits_by_id(splitting) for splitting in repeated_splits(one, 4, seed=5)]
    assert [splits_by_id(split_workspace(other, seed=seed)) for seed in (7, 5, 7)] == [
        runs[2],
        runs[0],
        runs[2],
    ]
    assert len({frozenset(item for item in run if run[item] == "test") for run in runs}) == 4


def test_copies_and_reuploads_stay_together_but_stock_phrases_link_nothing(workspace, tmp_path):
    rng = random.Random(1)
    add_videos(workspace, 60, also=["Thank you, friends!"])
    for pair in range(15):
        text = sentence(rng)
        sound = make_audio(tmp_path / f"{pair}.wav", babble(4, seed=pair))
        fingerprint = recording_fingerprint(sound, probe(sound))
        add_video(workspace, f"said{pair}", [(text, CALM)])
        add_video(workspace, f"said{pair}again", [(f"{text.upper()} ji!", CALM)])
        for name in (f"file{pair}", f"file{pair}again"):
            add_video(workspace, name, [(sentence(rng), CALM)])
            store_fingerprint(workspace, name, fingerprint)
    for splitting in repeated_splits(workspace, 3):
        split = splits_by_id(splitting)
        assert all(split[item] == split[item.replace("again", "")] for item in split)
        assert (splitting.left_out, shares(splitting)["test"]) == ({}, pytest.approx(0.1, abs=0.01))
        test = audit_frame(splitting.frame, splitting.recipe).splits[1]
        assert (test.leaks, test.stock_phrases > 0) == (False, True)


def test_a_comment_under_every_video_stays_in_one_split_without_joining_them_all(make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 40, SENTIMENTS, sizes=(20, 30), also=["super"])
    for prefix in ("", "later"):
        add_videos(workspace, 40 * bool(prefix), SENTIMENTS, sizes=(20, 30), also=["super"], prefix=prefix)
        splitting = split_workspace(workspace)
        copies = splitting.frame[splitting.frame["text"] == "super"]
        assert copies["split"].nunique() == 1
        assert len(copies) + splitting.left_out[WITHHELD] == 40 + 40 * bool(prefix)
        assert shares(splitting)["test"] == pytest.approx(0.1, abs=0.02)
        assert_clean(splitting)


def test_comments_that_differ_only_in_what_is_masked_stay_together(make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 80, SENTIMENTS, sizes=(1, 1))
    for video in range(20):
        add_video(workspace, f"reply{video}", [(f"@{sentence(random.Random(video), 1)} ok", SENTIMENTS[0])])
    frame = split_workspace(workspace).frame
    assert frame[frame["text"] == "@user ok"]["split"].value_counts().tolist() == [20]


def test_one_sentence_in_two_scripts_is_a_duplicate(workspace):
    add_videos(workspace, 20)
    add_video(workspace, "hindi", [("यह फिल्म बिल्कुल अच्छी नहीं थी", CALM)])
    workspace.db.execute(
        "UPDATE items SET roman = 'yah film bilkul achchhi nahin thi' WHERE source = 'hindi'"
    )
    add_video(workspace, "roman", [("Yah film bilkul achchi nahin thi.", CALM)])
    for splitting in repeated_splits(workspace, 12):
        assert splits_by_id(splitting)["hindi-0"] == splits_by_id(splitting)["roman-0"]


@pytest.mark.parametrize("group_by", ["channel", "speaker"])
def test_grouping_by_channel_or_speaker(workspace, group_by):
    for group in range(25):
        add_videos(workspace, 3, prefix=f"g{group}v", **{group_by: f"name{group}"})
    splitting = split_workspace(workspace, group_by=group_by)
    assert splitting.frame.groupby(group_by)["split"].nunique().max() == 1
    assert (len(shares(splitting)), splitting.recipe.split.group_by) == (3, group_by)
    assert audit_frame(split_workspace(workspace, seed=1).frame, splitting.recipe).leaks


def test_growth_moves_nothing_and_withholds_a_bridge(workspace):
    add_videos(workspace, 50)
    before = split_workspace(workspace)
    train, test = first_in(before, "train"), first_in(before, "test")
    add_videos(workspace, 100, prefix="new")
    rng = random.Random(2)
    add_video(workspace, "quote", [(test["text"], CALM), (sentence(rng), CALM)])
    add_video(workspace, "bridge", [(test["text"], CALM), (train["text"], CALM), (sentence(rng), CALM)])
    after = split_workspace(workspace)
    assert splits_by_id(before).items() <= splits_by_id(after).items()
    assert splits_by_id(after)["quote-1"] == "test"
    assert after.left_out == {WITHHELD: 1}
    assert shares(after)["test"] == pytest.approx(0.1, abs=0.01)
    assert_clean(after)
    assert split_workspace(workspace).frame.equals(after.frame)


def test_a_correction_that_makes_a_leak_costs_the_train_item(workspace):
    add_videos(workspace, 30)
    before = split_workspace(workspace)
    train, test = first_in(before, "train"), first_in(before, "test")
    workspace.db.execute(
        "INSERT INTO corrections (item, text, roman, author) VALUES (?, ?, '', 'curator')",
        (test["id"], train["text"]),
    )
    after = split_workspace(workspace)
    assert splits_by_id(before).items() - splits_by_id(after).items() == {(train["id"], "train")}
    assert after.left_out == {WITHHELD: 1}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=5), min_size=1, max_size=7), max_size=3
    )
)
def test_any_growth_is_stable_clean_and_accounted_for(make_workspace, waves):
    workspace, placed, total = make_workspace("dravidian-sentiment"), {}, 0
    for wave, videos in enumerate(waves):
        for video, picks in enumerate(videos):
            texts = [sentence(random.Random(pick // 2), 5) + " da" * (pick % 2) for pick in picks]
            add_video(workspace, f"w{wave}v{video}", [(text, SENTIMENTS[len(text) % 4]) for text in texts])
            total += len(texts)
        splitting = split_workspace(workspace)
        assert placed.items() <= (placed := splits_by_id(splitting)).items()
        assert len(placed) + sum(splitting.left_out.values()) == total
        assert_clean(splitting)


def test_items_without_a_fitting_label_are_counted(workspace):
    add_video(workspace, "v", [("one", CALM), ("two", {"former_task": "yes"})])
    add_items(workspace, [Item("waiting", "v", "cut"), Item("tied", "v", "cut")])
    workspace.db.execute("INSERT INTO annotators (name) VALUES ('a')")
    workspace.db.execute("INSERT INTO assignments (item, annotator) VALUES ('tied', 'a')")
    workspace.db.execute("INSERT INTO judgments (assignment) VALUES (1)")
    rows = labelled_rows(workspace)
    assert rows.frame["id"].tolist() == ["v-0"]
    assert (rows.left_out["unresolved"], rows.left_out["unlabelled"], sum(rows.left_out.values())) == (
        1,
        1,
        3,
    )


def test_a_class_that_the_recipe_lacks_is_refused(workspace):
    add_video(workspace, "v", [("one", CALM), ("two", CALM | {"sentiment": "bored"})])
    with pytest.raises(CurateError, match=r"'bored'.*aliases"):
        split_workspace(workspace)


def test_refusals_name_the_cause(workspace):
    with pytest.raises(CurateError, match="no labelled item"):
        split_workspace(workspace)
    add_videos(workspace, 3)
    for options, message in [
        ({"keep_splits": True}, "imported split"),
        ({"group_by": "speaker"}, "known speaker"),
        ({"group_by": "colour"}, "'video', 'channel' or 'speaker'"),
        ({"seed": -1}, "seed"),
    ]:
        with pytest.raises(CurateError, match=message):
            split_workspace(workspace, **options)


def test_small_groups_make_room_for_a_huge_one(make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    add_videos(workspace, 1, SENTIMENTS, sizes=(6000, 6000), prefix="huge")
    add_videos(workspace, 4000, SENTIMENTS, sizes=(1, 1))
    splitting = split_workspace(workspace)
    assert shares(splitting) == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.005)
    assert splitting.notes == []
