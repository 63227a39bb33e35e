import random
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, says, truth
from tests.command import configure
from toxcurate.annotate.campaign import release
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.annotate.rounds.planning import EVERYTHING
from toxcurate.errors import CurateError
from toxcurate.workspace.queries.assignments import due_today, mark_stuck


def test_batches_grow_from_100_to_500_and_each_waits_for_the_last(workspace):
    campaign, sizes = Campaign(workspace, 1750), []
    while size := campaign.plan().new_items:
        sizes.append(size)
        assert not campaign.plan().assigned
        campaign.answer(["a", "b"])
        assert not campaign.plan().assigned
        campaign.answer("c")
    assert sizes == [100, 200, 400, 500, 500, 50]
    assert len(campaign.labels()) == 1750
    assert campaign.state.next_command == "curate export DIR"


def test_batches_grow_gradually_by_default(workspace):
    sizes = map(workspace.recipe.annotation.batch_size, [1, 2, 3, 8, 9, 10_000])
    assert list(sizes) == [100, 125, 156, 477, 500, 500]


def test_a_large_team_shares_the_work_evenly_each_in_their_own_order(workspace):
    campaign = Campaign(workspace, 100, team="abcde")
    campaign.plan()
    assert set(campaign.state.open_assignments.values()) == {60}
    panels = {}
    for row in campaign.open():
        panels.setdefault(row["item"], set()).add(row["annotator"])
    assert {len(panel) for panel in panels.values()} == {3}
    assert len({frozenset(panel) for panel in panels.values()}) == 10
    shared = [item for item, panel in panels.items() if {"a", "b"} <= panel]
    first, second = ([row["item"] for row in campaign.open(name) if row["item"] in shared] for name in "ab")
    assert first != second


def test_a_running_round_takes_new_items_up_to_its_size(workspace):
    campaign = Campaign(workspace, 10)
    campaign.plan()
    campaign.add_items(200)
    assert (campaign.plan().new_items, campaign.plan(120).new_items, campaign.plan(120).new_items) == (
        90,
        20,
        0,
    )
    assert campaign.plan(EVERYTHING).new_items == 90
    campaign.add_items(5)
    assert (campaign.plan().new_items, campaign.state.round, campaign.state.unsent) == (0, 1, 5)


def test_held_replaced_and_imported_items_are_not_handed_out(workspace):
    campaign = Campaign(workspace, 5)
    campaign.db.execute("""UPDATE items SET flags = '["music"]' WHERE id = 'i0000'""")
    campaign.db.execute("""UPDATE items SET flags = '["stammer"]' WHERE id = 'i0001'""")
    campaign.db.execute("UPDATE items SET superseded = 1 WHERE id = 'i0002'")
    campaign.db.execute("INSERT INTO labels (item, classes, method) VALUES ('i0003', '{}', 'imported')")
    campaign.run()
    methods = {item: label["method"] for item, label in campaign.labels().items()}
    assert methods == {"i0001": "majority", "i0003": "imported", "i0004": "majority"}


def test_an_edit_takes_open_work_back_and_clearing_a_flag_sends_it_again(workspace):
    campaign = Campaign(workspace, 3)
    campaign.plan()
    campaign.answer("a")
    campaign.db.execute("""UPDATE items SET flags = '["music"]' WHERE id = 'i0000'""")
    campaign.db.execute("UPDATE items SET superseded = 1 WHERE id = 'i0001'")
    campaign.plan()
    assert {row["item"] for row in campaign.open()} == {"i0002"}
    campaign.db.execute("UPDATE items SET flags = '[]'")
    campaign.plan()
    assert sorted(row["annotator"] for row in campaign.open() if row["item"] == "i0000") == ["b", "c"]


def test_the_work_of_someone_who_leaves_goes_to_others_and_their_answers_stand(workspace):
    campaign = Campaign(workspace, 40, team="abcd")
    campaign.plan()
    done = {row["item"] for row in campaign.open("d")[:10]}
    campaign.answer("d", lambda item: item in done and truth(item))
    assert len(campaign.open("d")) == 20
    dismiss(workspace, ["D"])
    assert not campaign.open("d")
    campaign.run()
    votes = campaign.votes()
    assert {len(answers) for answers in votes.values()} == {3}
    assert {item for item, answers in votes.items() if any(a.annotator == "d" for a in answers)} == done


def test_a_short_team_starts_no_further_round_until_someone_joins(workspace):
    campaign = Campaign(workspace, 150)
    campaign.plan()
    dismiss(workspace, ["c"])
    campaign.run(["a", "b"])
    assert (campaign.state.round, campaign.state.labelled) == (1, 100)
    assert "Add 1" in campaign.state.next_step
    enrol(workspace, ["d"])
    campaign.run(["a", "b", "d"])
    assert Counter(map(len, campaign.votes().values())) == {3: 150}


def test_one_annotator_settles_nothing_until_the_recipe_asks_for_one(workspace):
    campaign = Campaign(workspace, 5, team="a")
    campaign.run(["a"])
    assert (campaign.labels(), campaign.state.in_progress) == ({}, 5)
    campaign.configure(annotators=1)
    campaign.plan()
    assert len(campaign.labels()) == 5


def test_discarded_answers_stay_stored_and_are_asked_of_someone_else(workspace):
    campaign = Campaign(workspace, 9)
    campaign.plan()
    campaign.answer(["a", "b"])
    campaign.answer("c", says(2))
    dismiss(workspace, ["c"], discard=True)
    enrol(workspace, ["d"])
    campaign.run(["d"])
    assert [task.fleiss_kappa for task in tc.annotate.agreement(workspace)] == [1, 1, 1]
    assert campaign.db.execute("SELECT count(*) FROM judgments").fetchone()[0] == 36


@pytest.mark.parametrize("outcome", ["skipped", "bad-clip"])
def test_a_declined_item_goes_to_someone_else(workspace, outcome):
    campaign = Campaign(workspace, 1, team="abcd")
    campaign.plan()
    first, *others = (row["annotator"] for row in campaign.open())
    campaign.answer(first, outcome)
    campaign.plan()
    assert {row["annotator"] for row in campaign.open()} == set("abcd") - {first} > set(others)


def test_an_invalid_answer_is_asked_for_again_once(workspace):
    campaign = Campaign(workspace, 1)
    campaign.plan()
    asked = []
    for _ in range(3):
        asked.append(len(campaign.open("a")))
        campaign.answer("a", "invalid")
        campaign.plan()
    assert asked == [1, 1, 0]


def test_the_third_annotator_is_asked_only_on_disagreement_and_kappa_rests_on_full_panels(workspace):
    campaign = Campaign(workspace, 100, third_on_disagreement=True)
    campaign.plan()
    seats = Counter(row["item"] for row in campaign.open())
    assert Counter(seats.values()) == {2: 80, 3: 20}
    disputed = {
        row["item"] for row in campaign.open("a") if seats[row["item"]] == 2 and row["item"] < "i0030"
    }
    campaign.answer("a", lambda item: says((int(item[1:]) + 1) % 3) if item in disputed else truth(item))
    campaign.answer(["b", "c"])
    campaign.plan()
    assert {row["item"] for row in campaign.open()} == disputed != set()
    campaign.run()
    assert all(label["severity"] == truth(item)["severity"] for item, label in campaign.labels().items())
    assert len(campaign.labels()) == 100
    assert [(task.items, task.fleiss_kappa) for task in tc.annotate.agreement(workspace)] == [(20, 1)] * 3


def test_changed_guidelines_are_a_new_version_for_what_is_still_open(workspace):
    campaign = Campaign(workspace, 2)
    campaign.plan()
    campaign.answer("a")
    configure(workspace, guidelines="Sarcasm counts.")
    campaign.run()
    versions = {a.annotator: a.guideline_version for a in campaign.votes()["i0000"]}
    assert versions == {"a": 1, "b": 2, "c": 2}


def test_the_daily_cap_counts_what_was_answered_today(workspace):
    campaign = Campaign(workspace, 10, daily_cap=4)
    campaign.plan()
    queue = [row["id"] for row in campaign.open("a")]
    done = {row["item"] for row in campaign.open("a")[:3]}
    campaign.answer("a", lambda item: item in done and truth(item))
    assert due_today(workspace) & set(queue) == {queue[3]}
    assert len(due_today(workspace)) == 9
    assert due_today(workspace, datetime.now() + timedelta(days=2)) & set(queue) == set(queue[3:7])


@pytest.mark.parametrize(("stuck", "rounds"), [(2, 2), (8, 1)])
def test_a_few_items_without_a_clip_hold_up_no_round(workspace, stuck, rounds):
    campaign = Campaign(workspace, 20, first_batch=10)
    campaign.plan()
    broken = {row["item"] for row in campaign.open("a")[:stuck]}
    mark_stuck(workspace, broken)
    campaign.answer(answer=lambda item: item not in broken and truth(item))
    campaign.plan()
    assert campaign.state.round == rounds


@pytest.mark.parametrize("name", ["", " ", "a,b", "x" * 61, "bell\a", "--"])
def test_a_name_that_cannot_be_one_is_refused_with_the_rest(workspace, name):
    with pytest.raises(CurateError):
        enrol(workspace, ["fine", name])
    assert workspace.db.execute("SELECT count(*) FROM annotators").fetchone()[0] == 0


def test_the_state_needs_no_heavy_library(workspace):
    code = (
        "import sys; from toxcurate.workspace import Workspace; from toxcurate.annotate import state; "
        "state.campaign_state(Workspace(sys.argv[1])); light = set(sys.modules); "
        "from toxcurate.annotate.rounds.planning import plan; plan(Workspace(sys.argv[1])); "
        "print(*{'numpy'} & light, *{'pandas', 'scipy', 'sklearn', 'statsmodels', 'av'} & set(sys.modules))"
    )
    Campaign(workspace, 30).run()
    done = subprocess.run([sys.executable, "-c", code, workspace.root], capture_output=True, check=True)
    assert done.stdout.split() == []


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_mishaps_ends_with_every_item_settled_and_nobody_asked_twice(workspace, seed):
    chance = random.Random(seed)
    settings = {
        "first_batch": 8,
        "third_on_disagreement": seed % 2 == 1,
        "annotators": (3, 3, 2, 5)[seed % 4],
    }
    settings |= {"adjudicate": chance.choice(["no-majority", "disagreement"]), "repeat_share": 0.2}
    team = list("abcde")
    campaign = Campaign(
        workspace, 40, team=team, consensus=chance.choice(["majority", "dawid-skene"]), **settings
    )
    enrol(workspace, ["expert"], "expert")

    def erratic(item):
        return chance.choice(
            [*[truth(item)] * 8, says(chance.randrange(3)), "skipped", "bad-clip", "invalid", None]
        )

    for step in range(200):
        campaign.plan()
        assert not campaign.plan().assigned
        if campaign.state.failed_gates:
            release(workspace, adjudicate=chance.random() < 0.5)
        elif not campaign.open():
            break
        campaign.answer(chance.sample(team, 3), erratic)
        campaign.answer("expert")
        if chance.random() < 0.15 and step < 20:
            dismiss(workspace, [team.pop(0)], discard=chance.random() < 0.5)
            team.append(f"new{step}")
            enrol(workspace, team[-1:])
    assert {r.state for r in campaign.resolve().values()} <= {"labelled", "bad-clip"}
    assert campaign.state.labelled + campaign.state.bad_clips == 40
    asked = """SELECT count(*) FROM latest_judgments WHERE outcome != 'invalid'
        GROUP BY item, annotator, reason, (SELECT questions FROM assignments WHERE id = assignment)"""
    assert {row[0] for row in campaign.db.execute(asked)} == {1}
