import numpy as np
import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, truth
from tests.command import configure
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.annotate.rounds.gates import judge
from toxcurate.annotate.statistics.ratings import Ratings


@pytest.fixture
def failed(workspace):
    campaign = Campaign(workspace, 150)
    campaign.plan()
    campaign.answer(["a", "b"])
    campaign.answer("c", contrary)
    campaign.plan()
    return campaign


def test_a_failed_gate_holds_the_next_round_and_names_its_causes(failed, curate):
    (gate,) = failed.state.failed_gates
    assert (gate.round, gate.task, gate.items, failed.open()) == (1, "sentiment", 100, [])
    assert [gate.kappa, tc.annotate.agreement(failed.workspace)[2].fleiss_kappa] == pytest.approx(
        [0, 0], abs=0.001
    )
    assert gate.causes["annotators"][0] == {"annotator": "c", "agreement": 0, "kappa_without": 1}
    assert (len(gate.causes["classes"]), len(gate.causes["items"])) == (3, 10)
    assert "c (agrees 0%, kappa 1.00 without them)" in curate(failed.workspace, "annotate", "gates").stdout
    assert "Neutral (kappa" in gate.describe()[1]
    assert failed.plan(50).new_items == 0


def test_releasing_starts_the_next_round_and_keeps_the_record(failed, curate):
    curate(failed.workspace, "annotate", "release", "--note", "talked it over")
    assert failed.plan().new_items == 50
    verdicts = [row["verdict"] for row in curate(failed.workspace, "annotate", "gates", "--json").rows]
    assert verdicts == ["passed", "passed", "failed"]
    assert "No failed gate" in curate(failed.workspace, "annotate", "release", ok=False).stderr
    failed.run()
    rows = curate(
        failed.workspace, "annotate", "agreement", "--by", "round", "--task", "sentiment", "--json"
    ).rows
    assert [(row["round"], round(row["fleiss_kappa"])) for row in rows] == [(1, 0), (2, 1)]


def test_releasing_with_adjudicate_sends_that_rounds_disagreements_to_the_expert(failed, curate):
    enrol(failed.workspace, ["e"], "expert")
    curate(failed.workspace, "annotate", "release", "--adjudicate", "--note", "Sarcasm explained")
    assert [label.get("sentiment") for label in failed.labels().values()] == [None] * 100
    assert "Released: Sarcasm explained" in curate(failed.workspace, "annotate", "gates").stdout
    failed.plan()
    assert len(failed.open("e")) == 100


def test_answers_mended_after_a_failure_reach_the_votes_but_not_kappa(failed):
    before = tc.annotate.agreement(failed.workspace)
    for item in failed.labels():
        failed.change("c", item, truth(item))
    assert all(len(r.votes["sentiment"]) == 1 for r in failed.resolve().values())
    assert tc.annotate.agreement(failed.workspace) == before
    assert failed.state.failed_gates


def test_replacing_the_annotator_at_fault_passes_the_gate(failed):
    dismiss(failed.workspace, ["c"], discard=True)
    enrol(failed.workspace, ["d"])
    failed.plan()
    assert (len(failed.open("d")), failed.state.round) == (100, 1)
    failed.answer("d")
    assert {gate.verdict for gate in failed.plan().gates} == {"passed"}
    assert failed.state.round == 2


def test_a_lower_threshold_is_judged_at_once(failed):
    tasks = [task.model_dump(mode="json", exclude_none=True) for task in failed.workspace.recipe.tasks]
    configure(failed.workspace, tasks=[task | {"min_kappa": -0.5} for task in tasks])
    assert failed.plan().new_items == 50


def test_small_batches_are_judged_together(workspace):
    campaign = Campaign(workspace, 60, first_batch=8, batch_growth=1)
    verdicts = []
    campaign.plan()
    while campaign.open():
        campaign.answer(["a", "b"])
        campaign.answer("c", contrary)
        verdicts += [(gate.verdict, gate.items) for gate in campaign.plan().gates if gate.task == "sentiment"]
    assert verdicts == [("undecided", 8), ("undecided", 16), ("failed", 24)]


@pytest.mark.parametrize(
    ("panels", "verdict"),
    [
        ({"nnn": 100}, "waived"),
        ({"nnn": 97, "nny": 3}, "waived"),
        ({"nnn": 480, "nny": 20}, "waived"),
        ({"nnn": 97, "yyy": 3}, "passed"),
        ({"nnn": 80, "nny": 20}, "failed"),
        ({"nnn": 440, "nny": 55, "yyy": 5}, "failed"),
        ({"nny": 5, "nyy": 5}, "undecided"),
        ({"nny": 10, "nyy": 10}, "failed"),
    ],
)
def test_tiny_and_nearly_single_class_batches_hold_nothing_up(panels, verdict):
    ratings = ratings_from(panels)
    gate = judge(ratings, lambda: ratings.counts().sum(axis=0), 1, 0.6, 20)
    assert gate.verdict == verdict
    assert bool(gate.reason) == (verdict in ("waived", "undecided"))
    assert verdict in gate.describe()[0]


@pytest.mark.parametrize(("stray", "verdict"), [(60, "waived"), (200, "failed")])
def test_a_batch_that_ranking_has_drained_is_judged_at_the_campaigns_class_shares(stray, verdict):
    ratings = ratings_from({"nnn": 500 - stray, "nny": stray})
    assert judge(ratings, lambda: np.array([3000, 1500]), 5, 0.6, 20).verdict == verdict


def ratings_from(panels):
    votes = [votes for votes, count in panels.items() for _ in range(count)]
    rows = [(str(item), str(at), vote) for item, panel in enumerate(votes) for at, vote in enumerate(panel)]
    return Ratings.collect("task", "ny", rows)
