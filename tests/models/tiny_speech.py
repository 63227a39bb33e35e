"""Synthetic clips whose rhythm gives their class away, and tiny random wav2vec 2.0 encoders."""

import json

import numpy as np
import pandas as pd

from tests.media import RATE, make_audio
from toxcurate.models.data import Data
from toxcurate.schemas.recipe_files import load_recipe

SOUNDING = {"non-toxic": 1, "toxic": 0.25}  # the share of each tenth of a second
WORDS = {"non-toxic": "ab", "toxic": "ba"}
QUICK = {"epochs": 4, "batch_size": 8, "learning_rate": 2e-3, "head_learning_rate": 2e-2, "precision": "fp32"}


def hum(label, seconds, seed=0):
    random, time = np.random.default_rng(seed), np.arange(round(seconds * RATE)) / RATE
    wave = np.sin(2 * np.pi * random.uniform(300, 900) * time) * (time * 10 % 1 < SOUNDING[label])
    return (random.uniform(0.1, 0.5) * (wave + random.normal(0, 0.02, len(time)))).astype(np.float32)


def speech_data(folder, rows=48):
    records = []
    for number in range(rows):
        label = list(SOUNDING)[number % 2]
        path = folder / f"{number}.wav"
        make_audio(path, hum(label, 0.2 + number % 7 / 20, number))
        split = "train" if number < rows * 2 // 3 else "validation" if number < rows * 5 // 6 else "test"
        records.append(
            {"id": f"row{number}", "split": split, "source": f"call{number}", "audio": str(path)}
            | {"text": WORDS[label], "toxicity": label}
        )
    return Data(pd.DataFrame(records), load_recipe("detoxy"))


def make_speech_encoder(folder, *, large=False, transcribes=True):
    """Shaped like wav2vec2-base, or with `large` like XLS-R, which normalises in other places."""
    import torch
    from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

    torch.manual_seed(0)
    config = Wav2Vec2Config(
        vocab_size=4,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=128,
        conv_dim=(16, 16, 16),
        conv_kernel=(10, 12, 8),
        conv_stride=(5, 8, 8),
        conv_bias=large,
        num_conv_pos_embeddings=7 if large else 8,
        num_conv_pos_embedding_groups=2,
        feat_extract_norm="layer" if large else "group",
        do_stable_layer_norm=large,
        initializer_range=0.1,
    )
    model = Wav2Vec2ForCTC(config)
    with torch.no_grad():  # norms start as ones and zeros, which would hide a mix-up between them
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter) * (parameter.ndim == 1)
    (model if transcribes else model.wav2vec2).save_pretrained(folder)
    if transcribes:
        (folder / "vocab.json").write_text(json.dumps({"<pad>": 0, "|": 1, "A": 2, "B": 3}))
    return str(folder)


def untrained(encoder, recipe, **settings):
    """With a random classifier, since the usual one of zeros gives every clip the same answer."""
    import torch

    from toxcurate.models.speech.wav2vec2 import Wav2Vec2, Wav2Vec2Settings

    model = Wav2Vec2(Wav2Vec2Settings(encoder=encoder, **settings), recipe).eval()
    torch.manual_seed(0)
    for parameter in model.heads.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return model
