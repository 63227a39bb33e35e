import csv
import shlex

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, says, truth
from toxcurate.annotate.gold_set.settling import usable_gold
from toxcurate.annotate.gold_set.sources import sample_gold
from toxcurate.annotate.people import enrol
from toxcurate.tables import write_table


def test_experts_label_blind_then_see_their_differences_and_the_curator_settles_the_rest(workspace, curate):
    campaign = Campaign(workspace, 20, team=[])
    enrol(workspace, ["x", "y"], "expert")
    assert (sample_gold(workspace, 6), sample_gold(workspace, 6)) == (6, 0)
    campaign.plan()
    assert [row["note"] for row in campaign.open()] == [None] * 12
    yielded, stubborn, *agreed = sorted({row["item"] for row in campaign.open()})
    campaign.answer("x", rationale="plain")
    campaign.answer("y", lambda item: truth(item) if item in agreed else contrary(item), rationale="by tone")
    campaign.plan()
    assert {item: gold.rationale for item, gold in usable_gold(workspace).items()} == dict.fromkeys(
        agreed, "plain / by tone"
    )
    assert all("(by tone)" in row["note"] for row in campaign.open()) and len(campaign.open()) == 4
    campaign.answer("x")
    campaign.answer("y", lambda item: truth(item) if item == yielded else contrary(item))
    campaign.plan()
    assert usable_gold(workspace)[yielded].rationale == "plain"
    assert (campaign.open(), campaign.state.gold, campaign.state.gold_disputed) == ([], 5, 1)

    path = workspace.path("gold.csv")
    assert campaign.state.next_command == "curate annotate gold --out gold.csv"
    for _ in range(2):
        curate(workspace, "annotate", "gold", "--out", path)
    *command, advised = shlex.split(campaign.state.next_command)
    assert command == ["curate", "annotate", "gold"] and path.samefile(advised)
    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    (row,) = (row for row in rows if not row["severity"])
    assert row["item"] == stubborn and "y: How toxic is the utterance? " in row["expert_opinions"]
    row |= truth(stubborn)
    write_table(path, list(row), (row.values() for row in rows))
    assert "may hold edits" in curate(workspace, "annotate", "gold", "--out", path, ok=False).stderr
    assert curate(workspace, "annotate", "gold", path, "--json").rows[0]["stored"] == 1
    assert [label["method"] for label in campaign.labels().values()] == ["gold"] * 6


def test_a_gold_table_takes_any_spelling_and_derives_what_follows(workspace):
    campaign = Campaign(workspace, 2)
    path = workspace.path("gold.csv")
    path.write_text("ID;Severity;SENTIMENT;Why\ni0000;Very Harmful;NEGATIVE;a threat\ni0001;0.0;neutral;\n")
    assert (tc.annotate.read_gold(workspace, path), tc.annotate.read_gold(workspace, path)) == (2, 0)
    assert campaign.labels()["i0000"] == says(2, "negative", toxicity="toxic", method="gold")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nothing,toxic,1,neutral", "no item 'nothing'"),
        ("i0001,toxic,3,neutral", "not one of 0, 1, 2"),
        ("i0001,toxic,0,neutral", "break the rule"),
        ("i0000,toxic,2,neutral", "earlier line"),
    ],
)
def test_a_wrong_row_stores_nothing(workspace, curate, row, message):
    Campaign(workspace, 2)
    workspace.path("gold.csv").write_text(f"item,toxicity,severity,sentiment\ni0000,toxic,1,neutral\n{row}\n")
    error = curate(workspace, "annotate", "gold", workspace.path("gold.csv"), ok=False).stderr
    assert "line 3" in error and message in error
    assert usable_gold(workspace) == {}


def test_hidden_gold_and_repeats_show_who_is_careless_and_stay_out_of_kappa(workspace, curate):
    campaign = Campaign(workspace, 330, repeat_share=0.05)
    tc.annotate.read_gold(workspace, campaign.gold_table(campaign.items[:30]))
    assert campaign.plan().assigned == {"random": 300, "gold": 15}
    places = [at for at, row in enumerate(campaign.open("a")) if row["reason"] == "gold"]
    assert places != list(range(5)) and places != list(range(100, 105))
    campaign.answer()
    assert campaign.plan().assigned == {"random": 600, "gold": 30, "repeat": 30}
    checks = {row["item"] for row in campaign.open("c") if row["reason"] != "random"}
    campaign.answer("c", lambda item: contrary(item) if item in checks else truth(item), seconds=1.5)
    campaign.run()
    first, _, third = curate(workspace, "annotate", "quality", "--json").rows
    assert (first["gold_accuracy"], first["self_consistency"], first["concerns"]) == (1, 1, [])
    assert (third["gold_items"], third["repeats"], third["median_seconds"]) == (15, 10, 1.5)
    assert third["concerns"] == [
        "67% right on hidden gold",
        "50% the same on repeats",
        "68% of answers rushed",
    ]
    assert [(task.items, task.fleiss_kappa) for task in tc.annotate.agreement(workspace)] == [(300, 1)] * 3


def rewrite(path, change):
    rows = [row | change(row) for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())]
    write_table(path, list(rows[0]), (row.values() for row in rows))


def sampled(workspace, items=1):
    campaign = Campaign(workspace, items, team=[])
    enrol(workspace, ["x", "y"], "expert")
    sample_gold(workspace, items)
    campaign.plan()
    return campaign


def test_a_partial_table_leaves_the_other_tasks_to_the_votes(workspace):
    campaign = Campaign(workspace, 1)
    campaign.run()
    campaign.add_items(1)
    path = workspace.path("gold.csv")
    path.write_text("item,severity\ni0000,2\ni0001,1\n")
    tc.annotate.read_gold(workspace, path)
    assert campaign.labels()["i0000"] == says(2, "positive", toxicity="toxic", method="gold")
    campaign.plan()
    assert campaign.asked() == {("sentiment",)}
    campaign.run()
    assert campaign.labels()["i0001"] == says(1, "positive", toxicity="toxic", method="gold")
    assert usable_gold(workspace)["i0001"].classes == {"toxicity": "toxic", "severity": "1"}


def test_the_curator_fills_in_only_the_disputed_task_and_the_overruled_reason_goes(workspace):
    campaign, path = sampled(workspace), workspace.path("gold.csv")
    for _ in range(2):
        campaign.answer("x", says(1), rationale="an insult")
        campaign.answer("y", says(0), rationale="a joke")
        campaign.plan()
        assert all("? Toxic, not severe" in row["note"] for row in campaign.open())
    tc.annotate.write_gold(workspace, path)
    rewrite(path, lambda row: {"severity": "1"})
    tc.annotate.read_gold(workspace, path)
    (gold,) = usable_gold(workspace).values()
    assert (gold.classes, gold.rationale) == (says(1, toxicity="toxic"), "an insult")


def test_a_table_keeps_experts_corrections_and_takes_the_curators(workspace):
    campaign, path = sampled(workspace, 2), workspace.path("gold.csv")
    tc.annotate.write_gold(workspace, path)
    campaign.answer("x", text="what the expert heard")
    campaign.answer("y")
    campaign.plan()
    rewrite(path, lambda row: says(2) | ({"text": "the curator's"} if row["item"] == "i0001" else {}))
    assert [tc.annotate.read_gold(workspace, path) for _ in range(2)] == [2, 0]
    campaign.plan()
    assert list(map(campaign.text, campaign.items)) == ["what the expert heard", "the curator's"]


def test_experts_who_correct_differently_lose_neither_and_one_settles_it(workspace):
    campaign = sampled(workspace)
    campaign.answer("x", text="one way")
    campaign.answer("y", text="another way")
    campaign.plan()
    assert (campaign.text("i0000"), campaign.flags("i0000")) == ("another way", ["disputed_transcript"])
    (work,) = campaign.open()
    assert work["questions"] == "[]" and "one way" in work["note"] and "another way" in work["note"]
    campaign.answer(["x", "y"], text="one way")
    campaign.plan()
    assert (campaign.text("i0000"), campaign.flags("i0000"), campaign.open()) == ("one way", [], [])


def test_gold_goes_round_as_a_workbook(workspace):
    campaign, path = Campaign(workspace, ["=1+1", "007"]), workspace.path("gold.xlsx")
    tc.annotate.read_gold(workspace, campaign.gold_table(campaign.items))
    assert (tc.annotate.write_gold(workspace, path), tc.annotate.read_gold(workspace, path)) == (2, 0)
