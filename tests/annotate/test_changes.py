"""A plan that reads only what has changed ends where one that reads everything does."""

import random

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, says, truth
from tests.effort import database_steps
from toxcurate.annotate import panels
from toxcurate.annotate.campaign import release
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds import selection
from toxcurate.annotate.rounds.planning import plan
from toxcurate.curate.corrections import add_correction
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.assignments import count_unsent, mark_stuck
from toxcurate.workspace.queries.labels import label_standing

RECORDS = (
    "SELECT item, annotator, round, reason, note, questions, withdrawn FROM assignments ORDER BY id",
    "SELECT * FROM labels ORDER BY item",
    "SELECT * FROM item_states ORDER BY item",
    "SELECT * FROM gates ORDER BY round, task",
    "SELECT id, text FROM corrected_items ORDER BY id",
)


def do_something(campaign, rng):
    workspace, db, item = campaign.workspace, campaign.db, rng.choice(campaign.items)
    people = [person.name for person in everyone(workspace)]

    def reply(item):
        return rng.choice(
            [truth(item)] * 14 + [contrary(item), says(2, "negative"), "skipped", "bad-clip", None]
        )

    def change_answer():
        given = db.execute("SELECT annotator, item FROM latest_judgments ORDER BY id").fetchall()
        name, answered = rng.choice(given)
        text = rng.choice([None, "one wording", "another wording"])
        campaign.change(
            name, answered, rng.choice([contrary(answered), truth(answered), "withdrawn"]), text=text
        )

    def set_on_item(column, value):
        db.execute(f"UPDATE items SET {column} = ? WHERE id = ?", (value, item))

    def resolve_under_passing_settings():
        campaign.configure(annotators=2)
        campaign.resolve()
        campaign.configure(annotators=3)

    def make_gold():
        standing = label_standing(workspace, item)
        if not (standing["superseded"] or standing["imported"]):
            tc.annotate.read_gold(workspace, campaign.gold_table([item]))

    action = rng.choice(
        [
            *[lambda: campaign.answer(people, reply)] * 8,
            *[change_answer] * 6,
            *[lambda: set_on_item("flags", '["music"]'), lambda: db.execute("UPDATE items SET flags = '[]'")]
            * 2,
            lambda: set_on_item("superseded", True),
            lambda: mark_stuck(workspace, rng.sample(campaign.items, rng.choice([0, 6]))),
            lambda: add_correction(workspace, item, "the curator's wording", "curator"),
            lambda: db.execute(
                "REPLACE INTO labels (item, classes, method) VALUES (?, '{}', 'imported')", [item]
            ),
            lambda: db.execute("DELETE FROM labels WHERE method = 'imported'"),
            lambda: dismiss(workspace, ["d"], discard=rng.random() < 0.5),
            lambda: enrol(workspace, ["d"]),
            lambda: campaign.resolve(rng.choice([None, None, "dawid-skene"])),
            lambda: resolve_changes(workspace),
            resolve_under_passing_settings,
            make_gold,
        ]
    )
    action()
    if campaign.state.failed_gates:
        release(workspace, adjudicate=rng.random() < 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_reading_only_the_changes_gives_the_same_campaign(make_workspace, seed):
    def history(*, afresh):
        rng = random.Random(seed)
        settings = {"first_batch": 4, "largest_batch": 5, "gate_min_items": 8, "repeat_share": 0.2}
        campaign = Campaign(make_workspace(), 40, "abcd", third_on_disagreement=seed % 2 == 1, **settings)
        enrol(campaign.workspace, ["e"], "expert")
        campaign.plan()
        campaign.answer("a")
        for _ in range(90):
            do_something(campaign, rng)
            if afresh:
                campaign.db.execute("DELETE FROM meta WHERE key GLOB 'checkpoint *'")
            if rng.random() < 0.8:
                campaign.plan()
                yield [list(map(tuple, campaign.db.execute(query))) for query in RECORDS]

    for step, (quick, thorough) in enumerate(zip(history(afresh=False), history(afresh=True), strict=True)):
        assert quick == thorough, step
    assert len(quick[1]) > 15


def test_a_sync_does_no_more_work_after_a_long_campaign(make_workspace, monkeypatch):
    monkeypatch.setattr(panels, "_RECENT_ASSIGNMENTS", 90)

    def steps(labelled):
        campaign = Campaign(make_workspace(), labelled, first_batch=labelled, largest_batch=labelled)
        campaign.run()
        campaign.add_items(60)
        campaign.plan(30)
        idle = database_steps(campaign.workspace, plan)
        campaign.answer("a")
        answers = database_steps(campaign.workspace, plan)
        campaign.answer(["b", "c"])
        # Starting a round also looks through the items for unsent ones: to count them, and to list them.
        search = database_steps(campaign.workspace, count_unsent)
        return idle, answers, database_steps(campaign.workspace, plan) - 2 * search

    for short, long in zip(steps(60), steps(600), strict=True):
        assert long < 1.1 * short


def test_ranking_a_huge_pool_scores_a_fresh_draw_for_each_batch(workspace, monkeypatch):
    monkeypatch.setattr(selection, "_CANDIDATES", 100)
    (workspace.root / "seeds.txt").write_text("idiot", encoding="utf-8")
    texts = [f"{'idiot' if n % 10 == 0 else 'friend'} {n}" for n in range(1000)]
    campaign = Campaign(workspace, texts, selection="ranked", seed_words="seeds.txt")
    for size in range(5, 55, 5):
        campaign.plan(size)
    ranked = {row["item"] for row in campaign.open(reason="ranked")}
    assert len(ranked) > 35 and all(item.endswith("0") for item in ranked)
