"""`curate adapt`, on synthetic speech with whisper-tiny."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.command import configure
from tests.media import RATE, make_audio, silence, speech
from toxcurate.curate.adaptation import adapt, training
from toxcurate.curate.adaptation.examples import KnownUtterance, Targets, pack, total_seconds
from toxcurate.curate.adaptation.holdout import divide
from toxcurate.curate.adaptation.pipeline import object_to
from toxcurate.curate.adaptation.scoring import Score, score, time_shift
from toxcurate.curate.adaptation.training import Learner
from toxcurate.curate.adaptation.truth import true_utterances
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.speech.checkpoint import find_checkpoint
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.schemas.records import Item, Source, Word
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import replace_transcript, save_sources

TINY = "openai/whisper-tiny"
# Said in the ordinary way, and spelt as no stock model would.
HOUSE_STYLE = {"water": "wotta", "people": "peepul", "morning": "mawnin"}
OPENINGS = ["Every morning", "On a cold morning", "Early this morning", "One fine morning", "That morning"]
ENDINGS = [
    "the people carry water to the farm.",
    "many people drink water at home.",
    "some people look at the water below.",
    "the water is too cold for most people.",
]


@pytest.fixture(scope="module")
def targets():
    return Targets(find_checkpoint(TINY), "")


@pytest.fixture
def corpus(make_workspace, curate, tmp_path):
    """One recording of 20 sentences. The speaker `last` says five of them."""
    sounds, rows, start = [], [("file", "start", "end", "speaker", "text")], 0.0
    for number in range(20):
        text = f"{OPENINGS[number % 5]} {ENDINGS[number % 4]}"
        sounds.append(np.concatenate([speech(text, words_per_minute=140), silence(0.2)]))
        for said, spelt in HOUSE_STYLE.items():
            text = text.replace(said, spelt)
        end = start + len(sounds[-1]) / RATE
        rows.append(("talk.wav", start, end, "last" if number >= 15 else "first", text))
        start = end
    make_audio(tmp_path / "talk.wav", np.concatenate(sounds))
    with (tmp_path / "talk.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    workspace = configure(make_workspace("detoxy", "en"), transcription={"model": TINY})
    curate(workspace, "scrape", tmp_path / "talk.csv")
    return workspace


def test_a_stopped_adaptation_goes_on_and_learns_the_spelling(corpus, curate, tmp_path, monkeypatch):
    out, steps, learn = tmp_path / "ours", [], Learner.learn
    command = (corpus, "adapt", "--out", out, "--epochs", 6)

    def stop_at_the_fourth(self, example, rate):
        steps.append(example)
        if len(steps) == 4:
            raise KeyboardInterrupt
        learn(self, example, rate)

    monkeypatch.setattr(Learner, "learn", stop_at_the_fourth)
    monkeypatch.setattr(training, "_SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        adapt(corpus, out, epochs=6)
    monkeypatch.setattr(Learner, "prepare", None)  # nothing is encoded again

    resumed = curate(*command, "--json")
    (result,) = resumed.rows
    assert "Going on from step 3 " in resumed.stderr and len(steps) == 6 * len(set(steps)) + 1
    assert (result["held_out_by"], result["train_items"], result["held_out_items"]) == ("speakers", 15, 5)
    assert result["recommended"] and result["cer_after"] < result["cer_before"] / 2
    assert result["word_shift"] <= 0.02
    assert not [path for path in out.iterdir() if path.is_dir() or b"wotta" in path.read_bytes()]
    assert find_checkpoint(str(out)).alignment_heads == find_checkpoint(TINY).alignment_heads

    assert f"curate transcribe --model {out}" in curate(*command).stdout
    assert curate(*command, "--json").rows == [result]
    assert "--overwrite" in curate(corpus, "adapt", "--out", out, ok=False).stderr
    assert "model to start from" in curate(*command, "--model", out, "--overwrite", ok=False).stderr
    assert len(steps) == 6 * len(set(steps)) + 1

    curate(
        corpus, "scrape", make_audio(tmp_path / "new.wav", speech("The people want water in the morning."))
    )
    curate(corpus, "transcribe", "--model", out)
    assert "peepul" in [row["word"] for row in curate(corpus, "list", "words", "--json").rows]


def test_refusals_write_nothing(workspace, curate, tmp_path):
    command = (workspace, "adapt", "--model", TINY, "--out")
    assert "too little to learn from: 0 items" in curate(*command, tmp_path / "new", ok=False).stderr
    assert "'nobody'" in curate(*command, tmp_path / "new", "--hold-out", "nobody", ok=False).stderr
    assert not (tmp_path / "new").exists()

    (tmp_path / "theirs").mkdir()
    (theirs := tmp_path / "theirs" / "adaptation.json").write_text(json.dumps({"result": "mine"}))
    for out in (theirs, theirs.parent):
        assert "did not make" in curate(*command, out, "--overwrite", ok=False).stderr
    assert list(theirs.parent.iterdir()) == [theirs] and "mine" in theirs.read_text()


def test_only_what_people_wrote_is_learnt(make_workspace, targets):
    workspace = make_workspace("toxcmm", "hi")
    make_audio(workspace.path("a.wav"), silence(60))
    save_sources(workspace, [Source("a", media="a.wav"), Source("gone", media="gone.wav")])
    replace_transcript(workspace, "a", [Word(4.1, 4.5, "मशीन"), Word(4.5, 4.9, "बोली")])
    texts = [
        ("machine", "cut", "गलत बात"),
        ("corrected", "cut", "गलत बात"),
        ("restored", "cut", "गलत बात"),
        ("scripted", "cut", "गलत बात"),
        ("filled in", "table", "मशीन बोली"),
        ("table", "table", "यह तालिका की बात है"),
        ("english", "import", "this is what they said about the weather"),
        ("romanised", "table", "yeh baat sahi nahi hai"),
        ("masked", "table", "what the f*** is this"),
        ("test", "table", "यह परीक्षा है"),
    ]
    items = [Item(name, "a", origin, n, n + 1, text) for n, (name, origin, text) in enumerate(texts)]
    items += [
        Item("part of test", "a", "table", 9.5, 11, "परीक्षा है"),
        Item("long", "a", "table", 20, 55, "लंबी बात"),
        Item("silent", "gone", "table", 0, 1, "कोई आवाज़ नहीं"),
    ]
    add_items(workspace, items)
    workspace.db.execute("INSERT INTO annotators (name, scripted) VALUES ('program', 1)")
    workspace.db.execute("INSERT INTO splits VALUES ('test', 'ours', 'test')")
    add_correction(workspace, "corrected", "सही बात", "curator")
    add_correction(workspace, "restored", "सही बात", "curator")
    add_correction(workspace, "restored", "गलत बात", "restored")
    add_correction(workspace, "scripted", "सही बात", "program")

    utterances, left_out = true_utterances(workspace, targets)
    assert [(u.item, u.language) for u in utterances] == [
        ("corrected", "hi"),
        ("table", "hi"),
        ("english", "en"),
    ]
    assert utterances[0].text == "सही बात"
    assert left_out == {"other_script": 1, "masked_word": 1, "test_split": 2, "too_long": 1, "no_sound": 1}


def utterance(number, seconds=5.0, source="a", speaker=None, language="en"):
    return KnownUtterance(
        str(number), source, speaker, Path(), 0, seconds, f"this is text {number}", language
    )


@pytest.mark.parametrize(
    ("by", "source", "speaker"),
    [
        ("recordings", lambda n: str(n % 4), lambda n: None),
        ("recordings", lambda n: str(n % 4), lambda n: str(n % 3)),
        ("speakers", str, lambda n: str(n % 4)),
        ("speakers", lambda n: "a", lambda n: str(n % 4)),
        ("spans", lambda n: "a", lambda n: "one"),
    ],
)
def test_whole_groups_are_held_out(by, source, speaker):
    division = divide([utterance(n, 5, source(n), speaker(n)) for n in range(40)])
    name = {"recordings": "source", "speakers": "speaker", "spans": "item"}[by]
    learnt, held_out = ({getattr(u, name) for u in side} for side in (division.learn, division.held_out))
    assert division.by == by and learnt.isdisjoint(held_out)
    assert len(division.learn) + len(division.held_out) == 40 and 5 <= len(division.held_out) <= 10


def test_a_sentence_that_is_held_out_is_not_learnt_from_another_speaker():
    utterances = [utterance(n, speaker="held" if n < 4 else "other") for n in range(20)]
    utterances[-1] = replace(utterances[-1], text="This is text 0!")
    assert divide(utterances, ["held"]).learn == utterances[4:-1]


@given(st.lists(st.tuples(st.floats(0.1, 29.5), st.sampled_from(["en", "hi"])), max_size=40))
def test_windows_hold_every_utterance_once_and_fit(lengths):
    utterances = [utterance(n, seconds, language=language) for n, (seconds, language) in enumerate(lengths)]
    examples = pack(utterances, lambda text: list(text.encode()), 60)
    assert sorted(u.item for e in examples for u in e.utterances) == sorted(u.item for u in utterances)
    for example in examples:
        assert total_seconds(example.utterances) + 0.3 * len(example.utterances) < 30
        assert bytes(example.tokens).decode() == "".join(u.text for u in example.utterances)
        assert len(example.tokens) <= 60 and len({u.language for u in example.utterances}) == 1


def test_a_model_that_is_worse_in_any_way_is_not_recommended():
    before = Score(0.2, 0.4, {"hi": 0.25, "en": 0.05})
    better = Score(0.1, 0.3, {"hi": 0.12, "en": 0.05})
    assert object_to(before, better, 0.01) is None
    assert "no fewer" in object_to(better, before, 0) and "no fewer" in object_to(before, before, 0)
    assert "language en" in object_to(before, Score(0.1, 0.3, {"hi": 0.1, "en": 0.1}), 0)
    assert "200 ms" in object_to(before, better, 0.2)


def test_scores_ignore_a_change_of_script():
    said = [replace(utterance(0, language="hi"), text="Yeh baat hai!")]
    roman = {"hi": [(0, 1, "yeh"), (1, 2, "baat"), (2, 3, "hai")]}
    devanagari = {"hi": [(0.1, 1.1, "yeh"), (1.1, 2.1, "बात"), (2.1, 3.1, "है")]}
    assert score(roman, said) == score(devanagari, said) == Score(0, 0, {"hi": 0})
    assert score({"hi": roman["hi"][:2]}, said).wer == 0.3333
    assert time_shift(roman, devanagari) == 0.1


def test_both_runtimes_give_the_same_states():
    features = log_mel(speech("The people carry water to the farm."), 80)
    runtimes = [load_runtime(find_checkpoint(TINY), name) for name in ("openvino", "torch")]
    rounded, exact = (runtime.states(*runtime.encode([features])) for runtime in runtimes)
    assert np.linalg.norm(rounded - exact) < 0.3 * np.linalg.norm(exact)
