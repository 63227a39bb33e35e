import numpy as np
import pandas as pd
import pytest
import torch
from transformers import Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

import toxcurate as tc
from tests.media import RATE, decode_sound, make_audio, silence
from tests.models.tiny_speech import QUICK, hum, make_speech_encoder, speech_data, untrained
from toxcurate.errors import CurateError
from toxcurate.models.runs import load_run
from toxcurate.models.speech.waveforms import read_pieces


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return speech_data(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return make_speech_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize("settings", [{}, {"ctc_weight": 0, "pooled_layer": 2, "frozen_layers": 1}])
def test_it_learns_and_loads_again(data, encoder, tmp_path, settings):
    run = tc.train("wav2vec2", data, tmp_path, QUICK | settings | {"encoder": encoder})
    rows = data.split("test")[["id", "audio"]]
    assert run.predict(rows) == load_run(tmp_path).predict(rows)
    assert tc.evaluate(run, data, baselines=False)[0].macro_f1 == 1


@pytest.mark.parametrize("large", [False, True])
def test_a_padded_batch_gives_what_the_library_gives_each_clip_alone(data, tmp_path, large):
    encoder, rows = make_speech_encoder(tmp_path, large=large), data.split("test")
    model, reference = untrained(encoder, data.recipe, batch_size=8), Wav2Vec2ForCTC.from_pretrained(encoder)
    expected = []
    with torch.no_grad():
        for path in rows["audio"]:
            sound = Wav2Vec2FeatureExtractor()(decode_sound(path), sampling_rate=RATE, return_tensors="pt")
            pooled = reference.wav2vec2(sound.input_values).last_hidden_state.mean(1)
            expected.append(model.heads[0](pooled).softmax(-1)[0].numpy())
    together = model.predict_proba(rows)["toxicity"]
    assert np.ptp(together[:, 0]) > 0.05
    assert together == pytest.approx(np.array(expected), abs=1e-3)
    for part in (rows[::-1], rows[:1], rows[3:6]):
        assert model.predict_proba(part)["toxicity"] == pytest.approx(together[part.index], abs=1e-5)


def test_the_pooled_layer_is_the_one_named(data, encoder):
    rows = data.split("test")
    found = [
        untrained(encoder, data.recipe, **settings).predict_proba(rows)["toxicity"]
        for settings in ({"pooled_layer": 2}, {"layers": 2}, {"pooled_layer": 2, "frozen_layers": 2}, {})
    ]
    assert found[0] == pytest.approx(found[1]) and found[0] == pytest.approx(found[2], abs=1e-3)
    assert found[0] != pytest.approx(found[3], abs=1e-2)
    assert len(untrained(encoder, data.recipe, pooled_layer=2, ctc_weight=0).layers) == 2
    with pytest.raises(CurateError, match="has 3 layers"):
        untrained(encoder, data.recipe, pooled_layer=4)


def test_the_ctc_loss_is_the_librarys_and_skips_rows_without_text(data, encoder):
    model, reference = (
        untrained(encoder, data.recipe, pooled_layer=1),
        Wav2Vec2ForCTC.from_pretrained(encoder),
    )
    reference.config.ctc_loss_reduction = "mean"
    rows = data.split("test")[:2].assign(text=["Ab, b!", ""])
    sound = Wav2Vec2FeatureExtractor()(
        decode_sound(rows["audio"][0]), sampling_rate=RATE, return_tensors="pt"
    )
    expected = reference(sound.input_values, labels=torch.tensor([[2, 3, 1, 3]])).loss.item()
    batch = model.collate(model.examples(rows))
    model.training = True  # not its parts, so that there is no dropout in them
    assert model(batch).losses["ctc"].item() == pytest.approx(0.1 * expected / 2, rel=1e-2)


def test_an_encoder_without_a_ctc_head_learns_to_spell_any_script(data, tmp_path):
    encoder = make_speech_encoder(tmp_path / "encoder", transcribes=False)
    run = tc.train("wav2vec2", data, tmp_path / "run", QUICK | {"encoder": encoder, "ctc_weight": 1})
    assert run.manifest.history[-1]["loss"] < run.manifest.history[0]["loss"] / 2
    assert run.model.spell("तुम 2 OK?") == run.model.spell("tum ok") != run.model.spell("ok")


def test_clips_that_are_tiny_silent_or_long(data, encoder, tmp_path):
    sounds = [hum("toxic", 0.01), silence(1), hum("toxic", 31)]
    paths = [tmp_path / f"{number}.wav" for number in range(3)]
    for path, sound in zip(paths, sounds, strict=True):
        make_audio(path, sound)
    model, rows = untrained(encoder, data.recipe, batch_size=3), pd.DataFrame({"audio": map(str, paths)})
    together = model.predict_proba(rows)["toxicity"]
    assert read_pieces(paths[2]).shape == (2, 31 * RATE // 2)
    assert together.sum(axis=1) == pytest.approx([1, 1, 1])
    assert model.predict_proba(rows[2:])["toxicity"] == pytest.approx(together[2:], abs=1e-5)


def test_embeddings_follow_the_rows_whatever_their_lengths(encoder, data):
    model, rows = untrained(encoder, data.recipe, batch_size=2), data.rows[:5]
    together, alone = model.embeddings(rows), model.embeddings(rows[3:4])
    assert list(together) == ["CNN", "Transformer"]
    for layer, vectors in together.items():
        assert vectors[3] == pytest.approx(alone[layer][0], abs=1e-3)
