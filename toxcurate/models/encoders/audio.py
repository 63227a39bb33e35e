"""A clip's sound through Whisper's encoder, MMS or another wav2vec 2.0, CLAP, or the like."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import AutoFeatureExtractor

from toxcurate.curate.media.audio import read_audio
from toxcurate.curate.media.probe import probe
from toxcurate.errors import CurateError
from toxcurate.models.encoders.base import Encoder
from toxcurate.models.encoders.cache import Cache, Tensors
from toxcurate.models.encoders.pretrained import Tuning, load_model, require_input
from toxcurate.text.hub import pretrained

MAX_CLIP_SECONDS = 600
_MIN_CLIP_SECONDS = 0.1  # shorter sound is padded, since a convolution needs a few frames
_WINDOW_SECONDS = 30  # for a model that takes any length: attention's cost grows with its square
_AST_FRAME_SECONDS = 0.01


class AudioEncoder(Encoder):
    """Sound that outlasts the model's window is encoded in equal parts, so that none is dropped."""

    def __init__(self, name: str, tuning: Tuning, positions: int, cache: Cache) -> None:
        model = load_model(name)
        self.kind = model.config.model_type
        model = model.encoder if self.kind == "whisper" else getattr(model, "audio_model", model)
        require_input(model, name, "sound", "input_features", "input_values")
        # Its masks need 0.2 s of sound, and the papers use none.
        model.config.apply_spec_augment = False
        tuning.apply(model, name)
        super().__init__(model, positions, cache)
        self.width = model.config.hidden_size
        self.extractor = pretrained(AutoFeatureExtractor, name)
        self.rate = self.extractor.sampling_rate
        self.window = round(self.rate * self._window_seconds())  # in samples

    def _window_seconds(self) -> float:
        if self.kind == "audio-spectrogram-transformer":
            return float(self.extractor.max_length * _AST_FRAME_SECONDS)
        attribute = {"whisper": "chunk_length", "clap": "max_length_s"}.get(self.kind)
        return float(getattr(self.extractor, attribute) if attribute else _WINDOW_SECONDS)

    def preprocessing(self) -> object:
        return self.extractor.to_json_string()

    def read(self, item: str) -> Tensors:
        if (seconds := probe(item).duration) > MAX_CLIP_SECONDS:
            raise CurateError(f"{item} lasts over {MAX_CLIP_SECONDS} s, too long for one row. Cut it up.")
        samples = read_audio(item, 0, max(seconds, _MIN_CLIP_SECONDS), self.rate)
        count = math.ceil(len(samples) / self.window)
        parts = np.pad(samples, (0, -len(samples) % count)).reshape(count, -1)
        made = self.extractor(list(parts), sampling_rate=self.rate, return_tensors="pt")
        # Whisper is given silence up to the end of its window.
        filled = parts.shape[1] / self.window if self.kind == "whisper" else 1.0
        return {"parts": made[self.model.main_input_name].float(), "filled": torch.tensor(filled)}

    def encode(self, inputs: list[Tensors]) -> Sequence[Tensor]:
        parts = [row["parts"] for row in inputs]
        if len({each.shape[1:] for each in parts}) == 1:
            states = self._encode_parts(torch.cat(parts)).split([len(each) for each in parts])
        else:  # padding would move wav2vec 2.0's normalisation
            states = [self._encode_parts(each) for each in parts]
        return [
            each[:, : math.ceil(each.shape[1] * row["filled"].item())].flatten(0, 1)
            for each, row in zip(states, inputs, strict=True)
        ]

    def _encode_parts(self, parts: Tensor) -> Tensor:
        """The encoder's states for each part of a clip, of shape (parts, time, width)."""
        if self.kind != "clap":
            return self.model(parts).last_hidden_state
        is_longer = parts.new_zeros(len(parts), 1, dtype=torch.bool)
        grid = self.model(parts, is_longer=is_longer).last_hidden_state  # (parts, width, bands, time)
        return grid.mean(2).mT
