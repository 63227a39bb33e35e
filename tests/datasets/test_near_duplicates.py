import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.datasets.synthetic import sentence
from toxcurate.datasets.audit.links import LinkRules, Links
from toxcurate.datasets.audit.near_duplicates import NearIndex

TEN_WORDS = "you will never set foot in this house of mine"


def near_pairs(texts, wanted=lambda left, right: left != right):
    batches = NearIndex(texts, 0.9).pairs(np.arange(len(texts)), wanted)
    return {tuple(sorted(pair)) for left, right in batches for pair in zip(left, right, strict=True)}


def test_planted_edits_are_found_and_nothing_else():
    rng, texts = random.Random(0), []
    for index in range(600):
        text = sentence(rng, 12)
        cut = rng.randrange(len(text))
        texts += [text, [f"{text} bro", f"oh {text}", f"{text[:cut]}x{text[cut + 1 :]}"][index % 3]]
    assert near_pairs(texts) == {(index, index + 1) for index in range(0, 1200, 2)}


@pytest.mark.parametrize(
    ("one", "other", "is_near"),
    [
        ("semma movie thalaiva", "SEMMA movie, thalaivaa!!", True),
        ("யாரும் வேலை கொடுப்பது இல்லை", "யாரும் வேலை கொடுப்பது இல்ல", True),
        ("this movie is good", "this movie is bad", False),
        ("this is comment number 1", "this is comment number 2", False),
        (
            "who is still watching this wonderful song with me in 2019",
            "who is still watching this wonderful song with me in 2020",
            True,
        ),
        (
            f"so then he got up and said {TEN_WORDS}",
            f"{TEN_WORDS.upper()}, and nobody in the hall spoke",
            True,
        ),
        (f"so then he got up and said {TEN_WORDS[4:]}", f"{TEN_WORDS} and nobody in the hall spoke", False),
        ("😂", "😡", False),
        ("", "", False),
    ],
)
def test_what_counts_as_near(one, other, is_near):
    links = Links(pd.DataFrame({"text": [one, other]}), LinkRules())
    assert links.matches(np.array([0, 1])).leaking.tolist() == [False, is_near]
    assert (len(set(links.text_clusters().components(2))) == 1) == is_near


def test_a_template_costs_no_more_pairs_a_text_as_it_grows():
    rng, proposed = random.Random(0), []
    for count in (4000, 8000):
        texts = [f"please like this video and subscribe {sentence(rng, 1)}" for _ in range(count)]
        sizes = []
        near_pairs(texts, lambda left, right, sizes=sizes: sizes.append(len(left)) or left < 0)
        proposed.append(sum(sizes))
    assert 0 < proposed[1] <= 2.2 * proposed[0]


@given(st.lists(st.tuples(st.text("ab 1é😂", max_size=14), st.integers(0, 2)), max_size=12))
def test_whatever_an_audit_matches_is_one_cluster_for_the_splitter(rows):
    links = Links(pd.DataFrame({"text": [text for text, _ in rows]}, dtype="str"), LinkRules())
    ranks = np.array([rank for _, rank in rows], dtype=np.int64)
    clusters = links.text_clusters()
    assert not (links.matches(ranks).leaking & ~clusters.seen_earlier(ranks)).any()
    assert not links.matches(clusters.components(len(rows)) % 3).leaking.any()
