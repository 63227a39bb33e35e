"""A label belongs to one task: questions that are added, renamed, removed, conditional or doubted."""

import json
import random

import pytest

import toxcurate as tc
from tests.annotate.campaigns import TEAM, Campaign
from tests.command import configure
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.annotate.rounds.adjudication import refer_labels
from toxcurate.errors import CurateError

ITEM = "i0000"


def task(name, *classes, **others):
    return {"name": name, "question": f"{name}?", "classes": list(classes or ("no", "yes")), **others}


RUDE, JOKE = task("rude"), task("joke")
AIMED = task("aimed", only_if={"rude": "yes"})
TARGET = task("target", "person", "group", only_if={"aimed": "yes"})
LOUD = {"name": "loud", "question": "Loud?"}
ALL = {"rude": "yes", "aimed": "yes", "target": "person", "joke": "yes", "loud": "yes"}


def own(workspace, tasks, items=1, **settings):
    workspace.path("curate.toml").write_text(
        'name = "own"\nunit = "comment"\nmodalities = ["text"]\nguidelines = "Own."\n'
    )
    configure(workspace, tasks=tasks)
    campaign = Campaign(workspace, items, **settings)
    enrol(workspace, ["expert"], "expert")
    return campaign


def give(campaign, names=TEAM, **changes):
    """Answers what is open with `ALL`, but for the changes, and plans."""
    allowed = campaign.workspace.recipe.allowed_answers
    campaign.answer(names, {name: value for name, value in (ALL | changes).items() if name in allowed})
    campaign.plan()


def labelled(workspace, tasks=(RUDE,), items=1, **settings):
    campaign = own(workspace, list(tasks), items, **settings)
    campaign.plan()
    while campaign.open():
        give(campaign)
    return campaign


@pytest.mark.parametrize("settings", [{}, {"adjudicate": "disagreement"}, {"consensus": "dawid-skene"}])
def test_a_new_task_and_box_go_out_alone_and_withdraw_nothing(workspace, settings):
    campaign = labelled(workspace, items=30, **settings)
    before = campaign.labels()
    configure(workspace, tasks=[RUDE, JOKE], features=[LOUD])
    campaign.resolve()
    assert (campaign.state.to_follow_up, campaign.state.next_command) == (30, "curate annotate sync")
    assert [campaign.plan().assigned for _ in range(2)] == [{"follow-up": 90}, {}]
    assert (campaign.labels(), campaign.state.labelled, campaign.asked()) == (before, 30, {("joke", "loud")})
    give(campaign, "a", rude="no")
    assert campaign.labels() == before
    give(campaign, rude="no")
    assert campaign.labels() == {
        item: label | {"joke": "yes", "loud": "yes"} for item, label in before.items()
    }
    assert [(t.items, t.ratings) for t in tc.annotate.agreement(workspace)] == [(30, 90)] * 2
    assert [gate.task for gate in tc.annotate.gates(workspace)] == ["rude", "joke"]
    assert campaign.state.next_command == "curate export DIR"


def test_follow_ups_go_out_a_batch_at_a_time_and_can_be_called_off(workspace):
    campaign = labelled(workspace, items=12, first_batch=5, largest_batch=5)
    configure(workspace, tasks=[RUDE, JOKE])
    assert campaign.plan().assigned == {"follow-up": 15}
    give(campaign)
    assert (campaign.state.following_up, campaign.state.to_follow_up) == (5, 2)
    campaign.configure(follow_up=False)
    campaign.plan()
    assert (campaign.open(), campaign.state.labelled) == ([], 12)
    assert [label.get("joke") for label in campaign.labels().values()].count(None) == 7


def test_a_task_added_mid_round_is_asked_only_of_those_who_missed_it(workspace):
    campaign = own(workspace, [RUDE])
    campaign.plan()
    give(campaign, "a")
    configure(workspace, tasks=[RUDE, JOKE])
    campaign.plan()
    assert [campaign.asked(name) for name in TEAM] == [{("joke",)}, {None}, {None}]


@pytest.mark.parametrize(
    ("ruling", "joke"), [({"rude": "no", "joke": "no"}, {"joke": "no"}), ("bad-clip", {})]
)
def test_an_expert_on_one_task_overrules_nothing_on_the_others(workspace, ruling, joke):
    campaign = labelled(workspace)
    configure(workspace, tasks=[RUDE, JOKE])
    campaign.plan()
    for name, answer in zip(TEAM, [{"joke": "yes"}, {"joke": "no"}, "skipped"], strict=True):
        campaign.answer(name, answer)
    campaign.plan()
    assert campaign.asked() == {("joke",)} and "rude? Settled: yes" in campaign.open("expert")[0]["note"]
    campaign.answer("expert", ruling)
    campaign.plan()
    assert (campaign.labels()[ITEM], campaign.open()) == ({"rude": "yes", "method": "expert"} | joke, [])
    assert json.loads(campaign.db.execute("SELECT methods FROM labels").fetchone()[0]) == {"rude": "majority"}


def test_a_new_task_that_breaks_a_rule_gives_way_to_the_old_label(workspace):
    campaign = labelled(workspace)
    configure(workspace, tasks=[RUDE, JOKE], constraints=[{"when": {"rude": "yes"}, "then": {"joke": "no"}}])
    campaign.plan()
    give(campaign)
    assert (campaign.labels()[ITEM], campaign.asked()) == (
        {"rude": "yes", "method": "majority"},
        {("rude", "joke")},
    )


def test_a_task_that_follows_from_old_answers_is_asked_of_nobody(workspace):
    campaign = labelled(workspace)
    rules = [{"when": {"rude": a}, "then": {"polite": b}} for a, b in (("yes", "no"), ("no", "yes"))]
    configure(workspace, tasks=[RUDE, task("polite", asked=False)], constraints=rules)
    assert (campaign.plan().assigned, campaign.labels()[ITEM]["polite"]) == ({}, "no")


def test_renaming_and_removing_a_task_lose_nothing(workspace):
    campaign = labelled(workspace, [RUDE, JOKE])
    configure(workspace, tasks=[task("abusive", aliases=["rude"])])
    assert (campaign.plan().assigned, campaign.labels()[ITEM]) == (
        {},
        {"abusive": "yes", "method": "majority"},
    )
    configure(workspace, tasks=[RUDE, JOKE])
    assert not campaign.plan().assigned
    assert campaign.labels()[ITEM] == {"rude": "yes", "joke": "yes", "method": "majority"}


def test_a_level_is_settled_among_those_who_reached_it(workspace):
    campaign = own(workspace, [RUDE, AIMED, TARGET])
    campaign.plan()
    give(campaign, "c", rude="no")
    give(campaign)
    assert campaign.labels()[ITEM] == {
        "rude": "yes",
        "aimed": "yes",
        "target": "person",
        "method": "majority",
    }


def test_a_tie_on_a_level_sends_the_expert_that_one_and_those_below(workspace):
    campaign = own(workspace, [RUDE, AIMED, TARGET])
    campaign.plan()
    give(campaign, "a", rude="no")
    give(campaign, "b", aimed="no")
    give(campaign, "c")
    assert (campaign.labels()[ITEM], campaign.asked()) == (
        {"rude": "yes", "method": "majority"},
        {("aimed", "target")},
    )
    give(campaign, "expert", target="group")
    assert campaign.labels()[ITEM] == {"rude": "yes", "aimed": "yes", "target": "group", "method": "expert"}


@pytest.mark.parametrize("settings", [{}, {"consensus": "dawid-skene"}, {"third_on_disagreement": True}])
def test_levels_that_are_added_later_go_only_where_they_apply(workspace, settings):
    def right(item):
        allowed = workspace.recipe.allowed_answers
        answer = ALL | {"rude": "no" if int(item[1:]) % 4 else "yes"}
        return {name: value for name, value in answer.items() if name in allowed}

    campaign = own(workspace, [RUDE], 40, **settings)
    campaign.run(answer=right)
    configure(workspace, tasks=[RUDE, AIMED, TARGET])
    campaign.plan()
    assert ({row["item"] for row in campaign.open()}, campaign.asked()) == (
        set(campaign.items[::4]),
        {("aimed", "target")},
    )
    campaign.run(answer=right)
    assert [label.get("target") for label in campaign.labels().values()].count("person") == 10
    assert (campaign.state.labelled, campaign.state.next_command) == (40, "curate export DIR")
    shares = {(p.task, p.name): (p.share, p.sample, p.unresolved) for p in tc.annotate.prevalence(workspace)}
    assert (shares["rude", "yes"], shares["target", "person"]) == ((0.25, 40, 0), (1, 10, 0))


def import_label(campaign, classes):
    statement = "INSERT INTO labels (item, classes, method) VALUES (?, ?, 'imported')"
    campaign.db.execute(statement, (ITEM, json.dumps(classes)))


def test_an_imported_label_is_completed_on_request_and_comes_back_whole(workspace):
    campaign = own(workspace, [RUDE, JOKE])
    import_label(campaign, {"rude": "no"})
    assert not campaign.plan().assigned
    assert "annotate push --imported" in tc.status(workspace).next_step
    assert [campaign.plan(work="imported").assigned for _ in range(2)] == [{"follow-up": 3}, {}]
    assert campaign.asked() == {("joke",)}
    give(campaign)
    assert campaign.labels()[ITEM] == {"rude": "no", "joke": "yes", "method": "majority"}
    dismiss(workspace, TEAM, discard=True)
    campaign.plan()
    assert campaign.labels()[ITEM] == {"rude": "no", "method": "imported"}


@pytest.mark.parametrize("imported", [False, True])
def test_a_doubted_label_stands_until_the_expert_rules(workspace, imported):
    campaign = own(workspace, [RUDE, JOKE]) if imported else labelled(workspace, [RUDE, JOKE])
    if imported:
        import_label(campaign, {"rude": "yes", "joke": "yes"})
    before, path = campaign.labels(), workspace.path("doubted.csv")
    path.write_text(f"id,task,confidence\n{ITEM},rude,0.9\nnothing,rude,0.8\n")
    assert [outcome.status for outcome in refer_labels(workspace, path)] == ["done", "failed"]
    campaign.plan()
    assert (campaign.labels(), campaign.asked("expert")) == (before, {("rude",)})
    give(campaign, "expert", rude="no", joke="no")
    assert campaign.labels()[ITEM] == {"rude": "no", "joke": "yes", "method": "expert"}
    assert [outcome.status for outcome in refer_labels(workspace, path, size=1)] == ["skipped"]
    assert not campaign.plan().assigned
    with pytest.raises(CurateError, match="no task 'other'"):
        refer_labels(workspace, path, ["other"])


@pytest.mark.parametrize("seed", range(10))
def test_no_change_to_the_questions_moves_a_settled_task_and_all_are_settled_in_the_end(workspace, seed):
    chance = random.Random(seed)
    settings = {
        "third_on_disagreement": seed % 2 == 1,
        "first_batch": 4,
        "largest_batch": 6,
        "gate_min_items": 99,
    }
    settings["adjudicate"] = chance.choice(["no-majority", "disagreement"])
    campaign, people = own(workspace, [RUDE], 14, team="abcd", **settings), [*"abcd", "expert"]

    def erratic(item):
        allowed = workspace.recipe.allowed_answers
        answer = {name: ALL[name] if chance.random() < 0.8 else values[0] for name, values in allowed.items()}
        return chance.choice([*[answer] * 8, "skipped", "invalid", None])

    def tasks_of_labels():
        return {
            (item, *pair)
            for item, label in campaign.labels().items()
            for pair in label.items()
            if pair[0] != "method"
        }

    for _ in range(12):
        campaign.plan()
        assert not campaign.plan().assigned
        before, kept = tasks_of_labels(), set(workspace.recipe.allowed_answers)
        tasks = [RUDE, AIMED, TARGET][: chance.randint(1, 3)] + [JOKE] * chance.randrange(2)
        configure(workspace, tasks=tasks, features=[LOUD] * chance.randrange(2))
        campaign.plan()
        kept &= workspace.recipe.allowed_answers.keys()
        # A tick box alone is no label.
        with_a_task = {item for item, name, _ in before if name in kept - {"loud"}}
        assert {
            entry for entry in before if entry[1] in kept and entry[0] in with_a_task
        } <= tasks_of_labels()
        campaign.answer(chance.sample("abcd", 3), erratic)
        give(campaign, "expert")
    while campaign.open():
        give(campaign, people)
    recipe = workspace.recipe
    for label in campaign.labels().values():
        assert label.keys() >= set(recipe.task_names) - recipe.ruled_out(label)
    assert (campaign.state.labelled, campaign.state.next_command) == (14, "curate export DIR")
