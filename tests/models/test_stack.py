import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from safetensors.torch import load_file, save_file

import toxcurate as tc
from tests.models.tiny import CUES, FILLER, make_text_encoder, text_data
from toxcurate.errors import CurateError
from toxcurate.models.runs import load_run
from toxcurate.text.sounds_alike import rough_spelling


@pytest.mark.parametrize(
    "spellings",
    [
        ["ಚೆನ್ನಾಗಿದೆ", "chennagide", "Chennaagidhe!"],
        ["தமிழ்", "thamizh", "tamil"],
        ["അടിപൊളി", "adipoli", "adipoliiii"],
        ["भारत", "ಭಾರತ", "bhaarata"],
    ],
)
def test_a_word_sounds_alike_in_any_script(spellings):
    assert len({rough_spelling(spelling) for spelling in spellings}) == 1
    assert rough_spelling(spellings[0]) != rough_spelling("ketta")


def test_what_is_learnt_in_one_script_holds_in_another(tmp_path):
    run = tc.train(
        "stack", text_data(120, cues={"non-toxic": ["chennagide"], "toxic": ["kettavanu"]}), tmp_path
    )
    assert [found["toxicity"] for found in tc.predict_texts(run, ["ಚೆನ್ನಾಗಿದೆ", "ಕೆಟ್ಟವನು"])] == list(CUES)


def test_repeated_texts_do_not_make_it_sure_of_noise(tmp_path):
    data, draw = text_data(120), random.Random(0)
    noise = pd.DataFrame(
        {"text": " ".join(draw.choices(FILLER, k=8)), "toxicity": draw.choice(list(CUES))} for _ in range(100)
    )
    rows = pd.concat([noise] * 3, ignore_index=True).assign(id=list(map(str, range(300))), split="train")
    chances = tc.train("stack", replace(data, rows=rows), tmp_path).predict_proba(noise)["toxicity"]
    right = chances[np.arange(100), (noise["toxicity"] == "toxic").astype(int)]
    assert right.mean() < 0.8


def test_an_encoder_brings_words_that_training_never_showed(tmp_path):
    data, encoder = text_data(), tmp_path / "encoder"
    make_text_encoder(encoder, ["zzz", "xxx"])
    weights = load_file(encoder / "model.safetensors")
    table = weights["embeddings.word_embeddings.weight"]
    table[5:-8] = 0  # the filler means nothing; then come three cues of each class, and a synonym of each
    table[-8:-5] = table[-2]
    table[-5:-2] = table[-1]
    (encoder / "model.safetensors").unlink()
    save_file(weights, encoder / "model.safetensors")
    run = tc.train("stack", data, tmp_path / "run", {"encoder": str(encoder)})
    texts = [f"bala dimi {word} kuro sela" for word in ("xxx", "zzz")]
    found = list(tc.predict_texts(tmp_path / "run", texts))
    assert [each["toxicity"] for each in found] == list(CUES)
    assert found == list(tc.predict_texts(run, texts))
    make_text_encoder(encoder, ["zzz", "xxx", "other"])
    with pytest.raises(CurateError, match="have changed since"):
        load_run(run.folder).predict(data.rows)
