import json

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, says, truth
from tests.command import configure
from toxcurate.annotate.disputes import disputed_items
from toxcurate.annotate.people import enrol
from toxcurate.errors import CurateError

ITEM = "i0000"


def voted(workspace, *answers, **settings):
    campaign = Campaign(workspace, 1, team=["one", "two", "three"], **settings)
    enrol(workspace, ["expert"], "expert")
    campaign.plan()
    for name, answer in zip(["one", "two", "three"], answers, strict=False):
        campaign.answer(name, answer)
    campaign.plan()
    return campaign


def test_the_majority_is_the_label_and_the_votes_are_kept(workspace, curate):
    campaign = voted(workspace, says(1), says(1, "negative"), says(0, "negative"))
    (row,) = curate(workspace, "annotate", "resolve", "--json").rows
    assert (row["item"], row["toxicity"], row["severity"], row["sentiment"]) == (
        ITEM,
        "toxic",
        "1",
        "negative",
    )
    (votes,) = campaign.db.execute("SELECT votes FROM labels").fetchone()
    assert json.loads(votes)["severity"] == {"1": 2, "0": 1}
    assert campaign.open() == []


def test_two_of_three_settle_an_item_and_one_does_not(workspace):
    campaign = voted(workspace, says(1))
    assert campaign.labels() == {}
    campaign.answer("two", says(1))
    assert campaign.state.stale
    assert campaign.resolve()[ITEM].state == "labelled"


def test_a_tie_goes_to_the_expert_with_votes_and_without_names(workspace):
    campaign = voted(workspace, says(0), says(1), says(2))
    before = tc.annotate.agreement(workspace)
    assert campaign.resolve()[ITEM].classes == {"toxicity": "toxic", "severity": None, "sentiment": "neutral"}
    assert campaign.labels() == {ITEM: {"toxicity": "toxic", "sentiment": "neutral", "method": "majority"}}
    assert (campaign.state.waiting_for_expert, campaign.state.unresolved) == (1, 1)
    (work,) = campaign.open("expert")
    assert "1 for Non-toxic; 1 for Toxic, not severe; 1 for Severely toxic" in work["note"]
    assert not any(name in work["note"] for name in ("one", "two", "three"))
    campaign.answer("expert", says(0))
    campaign.plan()
    assert campaign.labels()[ITEM] == says(0, toxicity="non-toxic", method="expert")
    assert tc.annotate.agreement(workspace) == before
    assert [(d.item, d.votes["severity"]) for d in disputed_items(workspace)] == [
        (ITEM, dict.fromkeys("012", 1))
    ]


def test_changed_answers_withdraw_and_update_the_label(workspace):
    campaign = voted(workspace, says(1), says(1), says(2))
    campaign.change("one", ITEM, says(0))
    campaign.plan()
    assert ("severity" in campaign.labels()[ITEM], len(campaign.open("expert"))) == (False, 1)
    campaign.change("two", ITEM, says(2))
    campaign.plan()
    assert (campaign.labels()[ITEM]["severity"], campaign.open()) == ("2", [])
    campaign.change("two", ITEM, "withdrawn")
    campaign.plan()
    assert ("severity" in campaign.labels()[ITEM], [row["annotator"] for row in campaign.open()]) == (
        False,
        ["two"],
    )


def test_a_setting_sends_every_disagreement(workspace):
    campaign = voted(workspace, says(1), says(1), adjudicate="disagreement")
    assert (campaign.labels(), campaign.open("expert")) == ({}, [])
    campaign.answer("three", says(2))
    campaign.plan()
    assert ("severity" in campaign.labels()[ITEM], len(campaign.open("expert"))) == (False, 1)


def test_majorities_that_break_a_constraint_go_to_the_expert(workspace):
    tasks = [{"name": name, "question": "?", "classes": ["no", "yes"]} for name in "xyz"]
    rule = {"when": {"x": "yes", "y": "yes"}, "then": {"z": "no"}}
    workspace.path("curate.toml").write_text(
        'name = "own"\nunit = "comment"\nmodalities = ["text"]\nguidelines = "Own."\n'
    )
    configure(workspace, tasks=tasks, constraints=[rule])
    campaign = voted(workspace, *({task: "no" if task == odd else "yes" for task in "xyz"} for odd in "xyz"))
    assert campaign.resolve()[ITEM].classes == dict.fromkeys("xyz")
    assert "break the rule" in campaign.open("expert")[0]["note"]


def test_an_item_that_the_expert_skips_waits_for_another(workspace):
    campaign = voted(workspace, says(0), says(1), says(2))
    campaign.answer("expert", "skipped")
    assert not campaign.plan().assigned
    enrol(workspace, ["second"], "expert")
    assert campaign.plan().assigned == {"adjudication": 1}


@pytest.mark.parametrize(
    ("answers", "state"),
    [
        (["bad-clip", "bad-clip"], "bad-clip"),
        (["bad-clip", says(1), says(1)], "labelled"),
        (["bad-clip", says(1), says(2)], "needs-expert"),
        (["skipped", "skipped", says(1)], "needs-expert"),
    ],
)
def test_bad_clips_and_skips(workspace, answers, state):
    campaign = voted(workspace, *answers)
    assert campaign.resolve()[ITEM].state == state
    assert [row["annotator"] for row in campaign.open()] == ["expert"] * (state == "needs-expert")


def test_features_take_the_majority_and_never_need_an_expert(make_workspace):
    workspace = make_workspace("mmob")
    first, second, third = (box.name for box in workspace.recipe.features[:3])
    classes = {"video_class": "benign", "audio_class": "benign"}
    ticks = [{first: "yes", second: "yes"}, {first: "yes", second: "not-sure"}, {}]
    campaign = voted(workspace, *(classes | ticked for ticked in ticks), adjudicate="disagreement")
    label = campaign.labels()[ITEM]
    assert ([label[first], label[second], label[third]], campaign.open()) == (["yes", "not-sure", "no"], [])


def test_dawid_skene_stays_in_force_until_the_next_resolve(workspace):
    campaign = Campaign(workspace, 30)
    campaign.run()
    campaign.resolve("dawid-skene")
    campaign.plan()
    assert {label["method"] for label in campaign.labels().values()} == {"dawid-skene"}
    assert all(label["severity"] == truth(item)["severity"] for item, label in campaign.labels().items())
    assert {resolution.method for resolution in campaign.resolve().values()} == {"majority"}


def test_a_renamed_class_is_followed_through_its_alias_and_a_lost_one_is_refused(workspace):
    campaign = voted(workspace, *[contrary(ITEM)] * 3)
    path = workspace.path("curate.toml")
    text = path.read_text(encoding="utf-8").partition("[layout")[0]
    path.write_text(text.replace('name = "neutral"', 'name = "flat"'), encoding="utf-8")
    configure(workspace)
    with pytest.raises(CurateError, match="aliases"):
        campaign.resolve()
    path.write_text(
        text.replace('name = "neutral"', 'name = "flat", aliases = ["neutral"]'), encoding="utf-8"
    )
    configure(workspace)
    assert campaign.resolve()[ITEM].classes["sentiment"] == "flat"


def test_status_asks_for_new_labels_when_the_rules_change(workspace, curate):
    voted(workspace, says(1), says(1), says(0))
    assert curate(workspace, "status", "--json").rows[0]["next_command"] == "curate export DIR"
    configure(workspace, annotation={"adjudicate": "disagreement"})
    assert curate(workspace, "status", "--json").rows[0]["next_command"] == "curate annotate resolve"
    curate(workspace, "annotate", "resolve")
    assert curate(workspace, "status", "--json").rows[0]["campaign"]["waiting_for_expert"] == 1


def test_an_invalid_answer_that_names_no_known_class_stops_nothing(workspace):
    campaign = Campaign(workspace, 1)
    campaign.plan()
    campaign.answer("a", "invalid", answers='{"severity": "1 and 2"}')
    campaign.answer(["b", "c"])
    campaign.plan()
    assert campaign.labels()["i0000"]["severity"] == "0"
    assert [row["annotator"] for row in campaign.open()] == ["a"]
