import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import toxcurate as tc
from tests.models.tiny import make_text_encoder, text_data
from toxcurate.errors import CurateError
from toxcurate.models.runs import CHECKPOINT, load_run
from toxcurate.models.settings import TrainingSettings
from toxcurate.models.text.encoding import load_tokenizer
from toxcurate.models.text.mbert import Mbert, MbertSettings, preprocess
from toxcurate.models.trainer.loop import Loop, Objective, length_batches, rate_factor

DATA = text_data()


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    encoder = make_text_encoder(tmp_path_factory.mktemp("encoder"))
    return {"encoder": encoder, "learning_rate": 0.01, "epochs": 6, "batch_size": 16, "precision": "fp32"}


def weights(run):
    return load_file(run.folder / "weights.safetensors")


@pytest.mark.parametrize(
    "settings",
    [{}, {"precision": "bf16", "pooling": "first", "freeze_embeddings": False, "learning_rate": 0.005}],
)
def test_mbert_learns_and_reloads_the_same(quick, tmp_path, settings):
    run, rows = tc.train("mbert", DATA, tmp_path, quick | settings), DATA.split("test")
    chances = run.predict_proba(rows)["toxicity"]
    reloaded = load_run(tmp_path)
    np.testing.assert_array_equal(reloaded.predict_proba(rows)["toxicity"], chances)
    np.testing.assert_allclose(reloaded.predict_proba(rows[:1])["toxicity"], chances[:1], atol=1e-5)
    assert tc.evaluate(tmp_path, DATA, baselines=False)[0].macro_f1 >= 0.9
    assert any("word_embeddings" in name for name in weights(run)) == bool(settings)
    assert {path.suffix for path in tmp_path.rglob("?*.*")} == {".json", ".safetensors", ".npz"}


@pytest.mark.parametrize("killed_at", [3, 4, 9])  # an epoch is four steps
def test_a_killed_run_resumes_to_the_same_weights(quick, tmp_path, monkeypatch, killed_at):
    settings = quick | {"epochs": 3, "accumulate": 3, "checkpoint_seconds": 0}
    whole, take_step, steps = tc.train("mbert", DATA, tmp_path / "whole", settings), Loop._step, []

    def mortal_step(loop, batches):
        steps.append(loop.progress.step)
        if len(steps) == killed_at + 1:
            raise KeyboardInterrupt
        take_step(loop, batches)

    monkeypatch.setattr(Loop, "_step", mortal_step)
    with pytest.raises(KeyboardInterrupt):
        tc.train("mbert", DATA, tmp_path / "cut", settings)
    with pytest.raises(CurateError, match="has not finished"):
        load_run(tmp_path / "cut")
    resumed = tc.train("mbert", DATA, tmp_path / "cut", settings | {"checkpoint_seconds": 1})
    assert steps == [*range(killed_at + 1), *range(killed_at, 12)]
    assert resumed.manifest.history == whole.manifest.history
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert not (tmp_path / "cut" / CHECKPOINT).exists()


def test_the_best_epoch_on_validation_is_kept_and_patience_stops(quick, tmp_path):
    rows = DATA.rows.copy()
    held_out = rows["split"] == "validation"
    rows.loc[held_out, "toxicity"] = rows["toxicity"].map({"toxic": "non-toxic", "non-toxic": "toxic"})
    settings = quick | {"epochs": 30, "patience": 4, "tune": False, "metric": "accuracy"}
    manifest = tc.train("mbert", replace(DATA, rows=rows), tmp_path, settings).manifest
    scores = [line["validation"] for line in manifest.history]
    assert len(scores) < 10
    assert manifest.validation["toxicity"]["accuracy"] == max(scores) > scores[-1]


def test_the_test_split_has_no_say(quick, tmp_path):
    other = replace(DATA, rows=DATA.rows[DATA.rows["split"] != "test"])
    first, second = (
        tc.train("mbert", d, tmp_path / n, quick | {"epochs": 1}) for d, n in [(DATA, "a"), (other, "b")]
    )
    torch.testing.assert_close(weights(first), weights(second), rtol=0, atol=0)
    assert first.manifest == second.manifest


def test_a_student_learns_from_its_teacher_alone(quick, tmp_path):
    teacher = tc.train("ngram", DATA, tmp_path / "teacher")
    rows = DATA.rows.copy()
    rows.loc[rows["split"] == "train", "toxicity"] = "toxic"
    settings = quick | {"teacher": str(teacher.folder), "alpha": 1}
    student = tc.train("mbert", replace(DATA, rows=rows), tmp_path / "student", settings)
    assert tc.evaluate(student, DATA, baselines=False)[0].macro_f1 >= 0.9
    with pytest.raises(CurateError, match="in its own folder"):
        tc.train("mbert", DATA, teacher.folder, settings, overwrite=True)


def test_class_weights_even_out_the_classes_and_keep_the_losss_size(quick):
    rows = DATA.rows[:10].assign(toxicity=["toxic"] * 2 + ["non-toxic"] * 8)
    network = Mbert(MbertSettings(**quick, class_weights=1), DATA.recipe)
    assert Objective(network, rows).weights["toxicity"].tolist() == [0.625, 2.5]


def test_changed_frozen_weights_and_damaged_files_are_refused(quick, tmp_path):
    encoder = make_text_encoder(tmp_path / "encoder")
    run = tc.train("mbert", DATA, tmp_path / "run", quick | {"encoder": encoder, "epochs": 0})
    file = tmp_path / "encoder" / "model.safetensors"
    changed = {name: tensor + 1 for name, tensor in load_file(file).items()}
    file.unlink()
    save_file(changed, file)
    with pytest.raises(CurateError, match="have changed since"):
        load_run(run.folder).predict(DATA.rows)
    (run.folder / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(CurateError, match="is damaged"):
        load_run(run.folder).predict(DATA.rows)


def test_a_first_attempt_that_fails_does_not_hold_the_folder(quick, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(CurateError, match="Cannot load the pretrained model"):
        tc.train("mbert", DATA, tmp_path / "run", quick | {"encoder": str(tmp_path / "empty")})
    with pytest.raises(CurateError, match="Lower learning_rate"):
        tc.train("mbert", DATA, tmp_path / "run", quick | {"learning_rate": 1e30})
    assert tc.train("mbert", DATA, tmp_path / "run", quick | {"epochs": 1}).manifest.finished


def test_an_ensemble_trusts_the_member_that_is_right(quick, tmp_path):
    members = {"members": "ngram,untrained", "member": {"untrained": quick | {"model": "mbert", "epochs": 0}}}
    tc.train("ensemble", DATA, tmp_path, members)
    good, bad = json.loads((tmp_path / "blend.json").read_text())["toxicity"][:2]
    assert good > 2 * bad
    assert tc.evaluate(tmp_path, DATA, baselines=False)[0].macro_f1 == 1
    assert tc.evaluate(tmp_path / "members" / "untrained", DATA, baselines=False)[0].macro_f1 < 0.8
    with pytest.raises(CurateError, match="mbert has no setting 'epoch'"):
        tc.train("ensemble", DATA, tmp_path / "other", {"member": {"mbert": {"epoch": 1}}})


def test_two_processes_train_one_model(quick, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from tests.models.tiny import text_data\n"
        "from toxcurate.models.training import train\n"
        f"run = train('mbert', text_data(), {str(tmp_path / 'run')!r}, {quick | {'batch_size': 7}!r})\n"
        "print(sum(parameter.sum().item() for parameter in run.model.parameters()))\n",
        encoding="utf-8",
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    shared = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2"}
    shared |= {"LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    processes = [
        subprocess.Popen(
            [sys.executable, script], env=shared | {"RANK": n, "LOCAL_RANK": n}, stdout=subprocess.PIPE
        )
        for n in "01"
    ]
    try:
        sums = [float(process.communicate(timeout=300)[0].split()[-1]) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert sums[0] == sums[1]
    assert tc.evaluate(tmp_path / "run", DATA, baselines=False)[0].macro_f1 >= 0.9


@given(st.lists(st.integers(1, 200), max_size=300), st.integers(1, 9))
def test_batches_hold_every_row_once(lengths, size):
    batches = length_batches(np.array(lengths), size, np.random.default_rng(0))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_batches_need_little_padding():
    lengths = np.random.default_rng(0).geometric(1 / 20, 6400)
    batches = length_batches(lengths, 32, np.random.default_rng(1))
    assert sum(lengths[batch].max() * len(batch) for batch in batches) < 1.15 * lengths.sum()


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        ("constant", [0.5, 1, 1, 1, 1]),
        ("linear", [0.5, 1, 1, 2 / 3, 1 / 3]),
        ("cosine", [0.5, 1, 1, 0.75, 0.25]),
    ],
)
def test_schedules(schedule, factors):
    settings = TrainingSettings(schedule=schedule, warmup=0.4)
    assert [rate_factor(settings, step, 5) for step in range(5)] == pytest.approx(factors)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Suuuuper!!!  movie 100% @some_one #trending https://a.example/x?y=1", "Suuper movie"),
        ("mass🔥🔥🔥🔥 ❤️", "mass fire fire red heart"),
        ("ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ, ൧൨ സൂപ്പർ", "ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ സൂപ്പർ"),
        ("you &amp; me www.example.org", "you me"),
        ("123 ...", ""),
    ],
)
def test_the_papers_preprocessing(text, clean):
    assert preprocess(text) == clean


def test_an_untrained_head_is_never_scored_without_a_word(quick, tmp_path, curate, monkeypatch):
    members = {"members": "blank", "member": {"blank": quick | {"model": "mbert", "epochs": 0}}}
    blank = tc.train("ensemble", DATA, tmp_path / "blank", members).folder
    trained = tc.train("ngram", DATA, tmp_path / "trained").folder
    monkeypatch.setattr("toxcurate.models.answers.gathering.read_versions", lambda dataset: [DATA])
    for run, untrained in ((blank, True), (blank / "members" / "blank", True), (trained, False)):
        done = curate("evaluate", run, "dataset", "--json")
        assert (done.rows[0]["untrained"], "is untrained for toxicity" in done.stderr) == (
            untrained,
            untrained,
        )
    table = tc.compare([blank, trained], DATA).markdown()
    assert "| blank (untrained) |" in table and "| **trained** |" in table


@pytest.mark.parametrize("model", ["mbert", "stack"])
def test_vowel_signs_are_kept_but_not_by_runs_that_learnt_without_them(tmp_path, model):
    encoder = make_text_encoder(tmp_path / "encoder", ["कुल", "कल"])  # its tokenizer is uncased
    settings = {"encoder": encoder} | ({"epochs": 0} if model == "mbert" else {})
    folder = tc.train(model, text_data(90), tmp_path / "run", settings).folder

    def tokens():
        loaded = load_run(folder).model
        return (loaded if model == "mbert" else loaded._encoder).tokenizer.tokenize("कुल")

    assert tokens() == ["कुल"]
    stored = json.loads((folder / "run.json").read_bytes())
    del stored["settings"]["keep_accents"]
    (folder / "run.json").write_text(json.dumps(stored), encoding="utf-8")
    assert tokens() == ["कल"]


def test_vowel_signs_that_the_vocabulary_lacks_make_no_word_unknown(tmp_path):
    assert load_tokenizer(make_text_encoder(tmp_path, ["कल"]), keep_accents=True).tokenize("कुल") == ["कल"]
