import json
import random

import numpy as np
import pytest

from tests.annotate.campaigns import Campaign, says
from tests.models.tiny import FILLER, make_text_encoder
from toxcurate.annotate.rounds.selection import pick
from toxcurate.curate.corrections import add_correction
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.text.pretrained_classifier import PretrainedClassifier


def planted(workspace, **settings):
    """Synthetic texts, of which every fifth holds a made-up insult."""
    chance = random.Random(0)
    texts = [
        " ".join(["".join(chance.choices("aeiklmnst", k=5)) for _ in range(4)] + ["Grawlix!"] * (n % 5 == 0))
        for n in range(2000)
    ]
    return Campaign(workspace, texts, selection="ranked", **settings)


def is_toxic(item):
    return int(item[1:]) % 5 == 0


def toxic_share(campaign, reason):
    return np.mean([is_toxic(row["item"]) for row in campaign.open("a", reason)])


def test_ranking_finds_the_rare_class_while_prevalence_stays_unbiased(workspace, curate):
    campaign = planted(workspace)
    assert campaign.plan().assigned == {"random": 300}
    campaign.answer(answer=lambda item: says(int(is_toxic(item))))
    assert campaign.plan().assigned == {"ranked": 480, "random": 120, "repeat": 12}
    assert toxic_share(campaign, "ranked") >= 0.8  # the rest are the uncertain ones
    first, second = (
        [row["item"] for row in campaign.open(name) if row["reason"] != "repeat"] for name in "ab"
    )
    assert set(first[:100]) == set(second[:100]) and first[:100] != second[:100]
    for _ in range(2):
        campaign.answer(answer=lambda item: says(int(is_toxic(item))))
        campaign.plan()
    rows = curate(workspace, "annotate", "prevalence", "--json").rows
    toxic = next(row for row in rows if row["class"] == "toxic")
    assert toxic["labelled_share"] > 0.5
    assert toxic["interval"][0] < 0.2 < toxic["interval"][1] < 0.3
    # The sample also holds the ranked items that drew low lots, or it would be short of toxic ones.
    assert toxic["sample"] > 100 + 40 + 80


def test_seed_words_rank_the_first_batch(workspace):
    campaign = planted(workspace, seed_words="words.txt")
    with pytest.raises(CurateError, match="seed_words"):
        campaign.plan()
    workspace.path("words.txt").write_text("# insults\n\nGRAWLIX\nnot in any text\n", encoding="utf-8")
    assert campaign.plan().assigned == {"ranked": 240, "random": 60}
    assert toxic_share(campaign, "ranked") == 1


def test_suspected_words_rank_the_first_batch_and_doubt_holds_nothing_back(workspace):
    texts = ["तू साले", "", "misheard", *(f"sentence {n}" for n in range(200))]
    campaign = Campaign(workspace, texts, selection="ranked", first_batch=10)
    workspace.db.execute("""UPDATE items SET sounds_like = '["bhadwe"]' WHERE text IN ('', 'misheard')""")
    workspace.db.execute("UPDATE items SET flags = ?", (json.dumps(sorted(DOUBT_FLAGS)),))
    assert campaign.plan().assigned == {"ranked": 9, "random": 21}
    assert {row["item"] for row in campaign.open("a", "ranked")} == set(campaign.items[:3])


def test_items_without_text_are_drawn_at_random(make_workspace):
    campaign = Campaign(make_workspace("mmob"), [""] * 30, selection="ranked", first_batch=10, repeat_share=0)
    campaign.plan()
    campaign.answer(
        answer=lambda item: dict.fromkeys(
            ["video_class", "audio_class"], ("benign", "malicious")[is_toxic(item)]
        )
    )
    campaign.add_items([""] * 30)
    assert campaign.plan().assigned == {"random": 60}


def test_a_fifth_of_the_ranked_items_are_the_uncertain_ones():
    assert pick(np.array([0.99, 0.1, 0.98, 0.52, 0.97, 0.96, 0.95, 0]), 5) == [0, 2, 4, 5, 3]
    assert pick(np.array([0, 0.3, 0]), 2) == [1]


def test_a_ready_made_classifier_ranks_the_first_batch_and_scores_each_text_once(workspace, monkeypatch):
    from transformers import AutoModelForSequenceClassification

    folder = make_text_encoder(workspace.path("model"))
    AutoModelForSequenceClassification.from_pretrained(folder, id2label={0: "ok", 1: "bad"}).save_pretrained(
        folder
    )
    texts = [" ".join(FILLER[n : n + 3]) for n in range(60)]
    likeliest = np.argsort(-PretrainedClassifier(folder).predict_proba(texts)[:, 1])
    campaign = Campaign(workspace, texts, selection="ranked", first_batch=5, classifier="model")
    with pytest.raises(CurateError, match="some of ok, bad"):
        campaign.plan()
    campaign.configure(classifier_labels=["bad"])
    campaign.plan()
    random = {row["item"] for row in campaign.open(reason="random")}
    best = [campaign.items[n] for n in likeliest if campaign.items[n] not in random]
    assert {row["item"] for row in campaign.open(reason="ranked")} == set(best[:4])

    scored, predict = [], PretrainedClassifier.predict_proba
    monkeypatch.setattr(PretrainedClassifier, "predict_proba", lambda c, t: scored.extend(t) or predict(c, t))
    add_correction(workspace, best[-1], "lovely", "curator")
    campaign.run()
    assert scored == ["lovely"]
