import random

import pandas as pd
import pytest

from tests.command import configure
from tests.datasets.synthetic import add_video, add_videos, sentence, splits_by_id
from toxcurate.datasets.audit import audit_frame
from toxcurate.datasets.selection import few_shot
from toxcurate.datasets.splitting import split_workspace
from toxcurate.errors import CurateError

TOXIC, HARMLESS = {"toxicity": "toxic"}, {"toxicity": "non-toxic"}


def add_corpus(workspace, name, toxic, harmless):
    add_videos(workspace, toxic, [TOXIC], sizes=(1, 1), prefix=f"{name}-toxic", corpus=name)
    add_videos(workspace, harmless, [HARMLESS], sizes=(1, 1), prefix=f"{name}-harmless", corpus=name)


def class_counts(frame):
    return pd.crosstab(frame["corpus"], frame["toxicity"])[["toxic", "non-toxic"]].to_numpy().tolist()


def test_only_clips_whose_classes_agree_are_kept_and_the_rest_keep_their_video(make_workspace):
    workspace = make_workspace("mmob")
    classes = ("benign", "malicious")
    add_videos(
        workspace, 150, [{"video_class": one, "audio_class": other} for one in classes for other in classes]
    )
    selected, everything = split_workspace(workspace), split_workspace(workspace, select=False)
    agree = everything.frame["video_class"] == everything.frame["audio_class"]
    assert selected.frame.equals(everything.frame[agree].reset_index(drop=True))
    assert selected.left_out == {"different in video_class and audio_class": (~agree).sum()}
    assert (selected.frame["split"] == "test").mean() == pytest.approx(0.2, abs=0.01)


def test_each_corpus_is_balanced_on_its_own(make_workspace):
    workspace = make_workspace("detoxy")
    add_corpus(workspace, "a", 20, 200)
    add_corpus(workspace, "b", 40, 130)
    add_corpus(workspace, "c", 20, 30)
    splitting = split_workspace(workspace)
    assert class_counts(splitting.frame) == [[20, 60], [40, 120], [20, 30]]
    assert splitting.left_out == {"surplus to the class balance": 150}
    assert "c cannot be balanced at 1:3 (toxic:non-toxic): it has 20 toxic and 30" in splitting.notes[0]
    assert (splitting.frame["split"] == "test").mean() == pytest.approx(0.15, abs=0.01)
    assert len(split_workspace(workspace, select=False).frame) == 440
    exact = split_workspace(configure(workspace, export={"exact_balance": True}))
    assert class_counts(exact.frame) == [[20, 60], [40, 120], [10, 30]]


@pytest.mark.parametrize("toxic", [0, 1])
def test_balancing_empties_no_split(make_workspace, toxic):
    workspace = make_workspace("detoxy")
    add_corpus(workspace, "a", toxic, 30)
    frame = split_workspace(workspace).frame
    assert (frame["split"].nunique(), len(frame)) == (3, 4 if toxic else 30)


@pytest.mark.parametrize("terms", [[], ["Stupid"]])
def test_the_trigger_test_is_harmless_and_apart_from_every_other_split(make_workspace, terms):
    workspace = make_workspace("detoxy")
    configure(workspace, export={"trigger": {"task": "toxicity", "harmless": "non-toxic", "terms": terms}})
    rng = random.Random(0)
    for video in range(150):
        rows = [(sentence(rng), HARMLESS) for _ in range(2)]
        if video % 2:
            rows.append((f"{sentence(rng)} stupid", TOXIC))
        if video % 10 < 2:
            rows.append((f"that stupid {sentence(rng)}", HARMLESS))
        add_video(workspace, f"v{video}", rows)
    splitting = split_workspace(workspace)
    frame = splitting.frame
    trigger = frame[frame["split"] == "trigger_test"]
    assert len(trigger) == 10
    assert trigger["text"].str.contains("stupid").all() and set(trigger["toxicity"]) == {"non-toxic"}
    assert frame.groupby("source")["split"].nunique().max() == 1
    assert not audit_frame(frame, splitting.recipe).leaks
    assert frame[frame["split"] != "trigger_test"]["toxicity"].value_counts().tolist() == [225, 75]
    assert "these terms: stupid." in splitting.notes[0]
    everything = splits_by_id(split_workspace(workspace, select=False))
    assert {everything[item] for item in trigger["id"]} == {"test"}
    assert split_workspace(workspace).frame.equals(frame)


def test_few_shots_are_nested_and_from_train(workspace):
    add_videos(workspace, 80)
    frame = split_workspace(workspace).frame
    two, eight = (few_shot(frame, "severity", shots, seed=1) for shots in (2, 8))
    assert frame[eight].groupby(["split", "severity"])["source"].nunique().to_dict() == {
        ("train", severity): 8 for severity in "012"
    }
    assert (eight.sum(), (two & eight).sum()) == (24, 6)
    assert not few_shot(frame, "severity", 8, seed=2).equals(eight)
    with pytest.raises(CurateError, match="Cannot draw 500"):
        few_shot(frame, "severity", 500)
