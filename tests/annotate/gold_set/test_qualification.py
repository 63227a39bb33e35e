import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, truth
from toxcurate.annotate.gold_set.qualification import purge_feedback, standings
from toxcurate.annotate.gold_set.sources import sample_gold
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.workspace.queries.annotators import active


def training(workspace, candidates, gold, texts=200, **settings):
    campaign = Campaign(workspace, texts, team=[], **settings)
    tc.annotate.read_gold(workspace, campaign.gold_table(campaign.items[:gold]))
    enrol(workspace, candidates, "candidate")
    return campaign


def err_on(campaign, name, count):
    wrong = {row["item"] for row in campaign.open(name)[:count]}
    campaign.answer(name, lambda item: contrary(item) if item in wrong else truth(item))
    return wrong


def test_three_phases_of_50_then_the_best_three_start_on_the_first_round(workspace):
    mistakes = {"a": 20, "b": 0, "c": 5, "d": 30, "e": 10}
    campaign, seen = training(workspace, mistakes, 160), set()
    for _ in range(3):
        assert campaign.plan().assigned == {"qualification": 250}
        seen |= {row["item"] for row in campaign.open()}
        for name, count in mistakes.items():
            err_on(campaign, name, count)
    step = campaign.plan()
    assert len(seen) == 150
    assert sorted(step.qualification.chosen) == active(workspace, "annotator") == ["b", "c", "e"]
    assert [(s.candidate, s.state, s.phase_accuracy) for s in standings(workspace)][2:4] == [
        ("e", "chosen", [0.9] * 3),
        ("a", "not-chosen", [0.8] * 3),
    ]
    assert step.new_items == 40
    assert not seen & {row["item"] for row in campaign.open(reason="gold")}

    with pytest.raises(tc.CurateError, match="annotate add a --role annotator"):
        enrol(workspace, ["a"])
    assert active(workspace, "annotator") == ["b", "c", "e"]
    enrol(workspace, ["a"], "annotator")
    assert "a" in active(workspace, "annotator")


def test_feedback_waits_for_everyone_and_shows_mistakes_with_their_rationale(workspace):
    campaign = training(workspace, ["../a <b>", "b"], 9, texts=["<script>alert(1)</script>"] * 9)
    campaign.plan()
    wrong, _ = sorted(err_on(campaign, "../a <b>", 2))
    assert campaign.plan().qualification.feedback == []
    campaign.answer("b")
    first, second = map(workspace.path, campaign.plan().qualification.feedback)
    page = first.read_text(encoding="utf-8")
    assert (first.parent, second.name) == (workspace.path("feedback"), "b-phase-1.html")
    assert page.count("reason for") == 2 and f"reason for {wrong}" in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    purge_feedback(workspace, [wrong])
    page = first.read_text(encoding="utf-8")
    assert page.count("reason for") == 1 and wrong not in page


def test_feedback_shows_no_item_that_is_held_or_redacted_before_or_after(workspace):
    campaign = training(workspace, "a", 12, texts=["ask Ramesh"] * 12)
    campaign.plan()
    before, after, held, shown = sorted(err_on(campaign, "a", 4))
    tc.redact(workspace, before, ["Ramesh"])
    (page,) = map(workspace.path, campaign.plan().qualification.feedback)
    assert page.read_text(encoding="utf-8").count("Ramesh") == 3
    tc.redact(workspace, after, ["Ramesh"])
    campaign.db.execute("""UPDATE items SET flags = '["do_not_publish"]' WHERE id = ?""", [held])
    campaign.plan()
    text = page.read_text(encoding="utf-8")
    assert (text.count("Ramesh"), shown in text, "differed on 4 of 4" in text) == (1, True, True)


def test_mending_answers_after_feedback_changes_no_score(workspace):
    campaign = training(workspace, "ab", 12)
    campaign.plan()
    wrong = err_on(campaign, "a", 4)
    campaign.answer("b", "skipped")
    campaign.plan()
    for item in wrong:
        campaign.change("a", item, truth(item))
    campaign.plan()
    assert [s.phase_accuracy for s in standings(workspace)] == [[0.5], [0]]


def test_candidates_who_are_level_are_all_chosen_and_a_dropout_holds_nobody_up(workspace):
    campaign = training(workspace, "abcde", 6)
    campaign.run("abcd")
    assert active(workspace, "annotator") == []
    dismiss(workspace, ["e"])
    campaign.run("abcd")
    assert active(workspace, "annotator") == list("abcd")


def test_a_recipe_can_pause_between_phases(workspace):
    campaign = training(workspace, "ab", 6, pause_after_phase=True)
    campaign.run("ab")
    assert campaign.state.next_command == "curate annotate qualify"
    assert campaign.plan(next_phase=True).assigned == {"qualification": 4}


def test_a_late_candidate_takes_the_same_phases_and_fills_the_gap_in_the_team(workspace):
    campaign = training(workspace, "abc", 6, texts=6)
    campaign.run()
    dismiss(workspace, ["c"])
    enrol(workspace, "de", "candidate")
    campaign.plan()
    err_on(campaign, "d", 1)
    campaign.run("de")
    assert active(workspace, "annotator") == list("abe")


def test_nobody_is_judged_on_one_gold_item(workspace):
    campaign = training(workspace, "ab", 1)
    campaign.run("ab")
    assert (active(workspace, "annotator"), campaign.open()) == ([], [])
    assert "at least 6 gold items" in campaign.state.next_step


def test_nobody_is_chosen_while_the_experts_differ_on_gold(workspace):
    campaign = training(workspace, "ab", 6, texts=7)
    campaign.plan()
    enrol(workspace, "xy", "expert")
    sample_gold(workspace, 7)
    for _ in range(5):
        campaign.plan()
        campaign.answer(["a", "b", "x"])
        campaign.answer("y", contrary)
    assert (active(workspace, "annotator"), campaign.state.gold_disputed) == ([], 1)
    assert campaign.plan().qualification.waits_for_gold
    tc.annotate.read_gold(workspace, campaign.gold_table(["i0006"]))
    campaign.run("ab")
    assert active(workspace, "annotator") == ["a", "b"]
