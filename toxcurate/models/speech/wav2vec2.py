"""`wav2vec2`: one speech encoder under a classifier and an auxiliary transcription head.

After "Lightweight Toxicity Detection in Spoken Language: A Transformer-based Approach for Edge Devices".
The presets are the paper's: wav2vec2-base, the mean of the last layer, classification loss plus 0.1 of
the CTC loss, and Adam at 5e-5 in batches of 2 for up to 100 epochs.

Departures:
- All that lies below the transformer layers is frozen, and runs once a clip, on that clip alone. The base
  model normalises its first convolution over time, so there padding would change every frame.
- The classifier starts at zero and has a rate of its own, as a few hundred steps barely move it at 5e-5.
- Rare classes weigh more, the rate warms up, and training stops when validation no longer improves.
- Gradients are clipped to a norm of 1 (`clip_norm`), and the rate decays linearly to zero (`schedule`). The
  paper names neither.
- No frames are masked and no layers are dropped.
"""

import json
import string
import tempfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, Wav2Vec2ForCTC

from toxcurate.errors import CurateError
from toxcurate.files import cache_folder
from toxcurate.models.base import texts_of
from toxcurate.models.runs import load_run
from toxcurate.models.settings import Pretrained, TrainingSettings
from toxcurate.models.speech.waveforms import VARIANCE_FLOOR, read_pieces
from toxcurate.models.trainer.network import Batch, Network, Output
from toxcurate.progress import say, track
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.hub import pretrained, pretrained_file

_WORD_GAP = "|"
_LETTERS = ("<blank>", _WORD_GAP, "'", *string.ascii_lowercase)  # for an encoder that never transcribed


class Wav2Vec2Settings(TrainingSettings):
    encoder: Pretrained = "facebook/wav2vec2-base-960h"
    epochs: int = Field(default=100, ge=0, le=10_000)
    patience: int | None = Field(default=5, ge=1)
    batch_size: int = Field(default=2, ge=1)
    learning_rate: float = Field(default=5e-5, gt=0)
    warmup: float = Field(default=0.01, ge=0, lt=1)
    head_learning_rate: float = Field(default=1e-3, gt=0)
    ctc_weight: float = Field(default=0.1, ge=0)  # the paper's lambda; 0 is its single-task baseline
    layers: int | None = Field(default=None, ge=1)  # keep only so many of the lowest transformer layers
    pooled_layer: int | None = Field(default=None, ge=1)  # counted from 1; none: the last
    frozen_layers: int = Field(default=0, ge=0)  # the lowest; like the front end, they run once a clip
    dropout: float = Field(default=0.1, ge=0, lt=1)  # before the classifier; the encoder keeps its own


@dataclass(frozen=True)
class SpeechExample:
    states: NDArray[np.float16]  # (pieces, frames, width): what the frozen part makes of it
    spelling: list[int]  # empty without a transcript


class Wav2Vec2(Network):
    settings_class = Wav2Vec2Settings
    inputs = ("audio",)

    def __init__(self, settings: Wav2Vec2Settings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        config = pretrained(AutoConfig, settings.encoder)
        self.pooled_layer = _check_depth(settings, config)
        config.num_hidden_layers = settings.layers or config.num_hidden_layers
        if not settings.ctc_weight:
            config.num_hidden_layers = self.pooled_layer
        config.mask_time_prob = config.mask_feature_prob = 0.0
        self.alphabet = _alphabet(settings.encoder, config)
        options = {"config": config, "dtype": torch.float32, "attn_implementation": "sdpa"}
        loaded = pretrained(Wav2Vec2ForCTC, settings.encoder, **options)
        self.config, self.encoder = config, loaded.wav2vec2.requires_grad_(False)
        self.layers[settings.frozen_layers :].requires_grad_(True)
        self.transcriber = loaded.lm_head if settings.ctc_weight else None
        self.dropout = nn.Dropout(settings.dropout)
        self.heads = nn.ModuleList(nn.Linear(config.hidden_size, len(task.classes)) for task in self.tasks)
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)

    @property
    def layers(self) -> Any:
        return self.encoder.encoder.layers

    def prepare(self, train: pd.DataFrame) -> None:
        if self.settings.ctc_weight and not any(map(self.spell, texts_of(train))):
            say("No training row has a transcript that the encoder can spell, so there is no CTC loss.")
        teacher = load_run(self.settings.teacher).model if self.settings.teacher else None
        if isinstance(teacher, Wav2Vec2) and teacher.settings.encoder == self.settings.encoder:
            taught = teacher.learnt_state()
            for name, tensor in self.learnt_state().items():
                if name.startswith("encoder.") and name in taught:
                    tensor.copy_(taught[name])

    def parameter_groups(self) -> list[dict[str, Any]]:
        rest = [parameter for name, parameter in self.named_parameters() if not name.startswith("heads.")]
        heads = {"params": list(self.heads.parameters()), "lr": self.settings.head_learning_rate}
        return [{"params": rest}, heads]

    def spell(self, text: str) -> list[int]:
        """The CTC targets of a text, which is romanised if the encoder's alphabet lacks its script."""
        known = self.alphabet
        if any(sign.isalpha() and sign not in known for sign in text.lower()):
            from toxcurate.text.romanize import romanize

            text = max(text, romanize(text), key=lambda way: sum(sign in known for sign in way.lower()))
        words = text.lower().replace("’", "'").replace(_WORD_GAP, " ").split()
        kept = ("".join(sign for sign in word if sign in known) for word in words)
        return [known[sign] for sign in _WORD_GAP.join(filter(None, kept)) if sign in known]

    def examples(self, rows: pd.DataFrame) -> list[SpeechExample]:
        """The states go to a nameless file, as they take 280 MB for each hour of sound."""
        cache_folder().mkdir(parents=True, exist_ok=True)
        shapes = []
        with tempfile.TemporaryFile(dir=cache_folder()) as spool, track("Listening", len(rows)) as advance:
            for path in rows["audio"]:
                for piece in (pieces := read_pieces(path)):
                    states = self.frozen_part(torch.from_numpy(piece).to(self.device))
                    spool.write(states.half().cpu().numpy().tobytes())
                shapes.append((len(pieces), *states.shape[1:]))
                advance(1)
            spool.flush()
            stored = np.split(np.memmap(spool, np.float16, "r"), np.cumsum(np.prod(shapes, axis=1))[:-1])
        texts = texts_of(rows) if self.settings.ctc_weight else [""] * len(rows)
        return [
            SpeechExample(values.reshape(shape), self.spell(text))
            for values, shape, text in zip(stored, shapes, texts, strict=True)
        ]

    def frozen_part(self, sound: Tensor) -> Tensor:
        encoder = self.encoder
        with torch.no_grad():
            sound = functional.layer_norm(sound[None], sound.shape, eps=VARIANCE_FLOOR)  # (1, samples)
            features = encoder.feature_extractor(sound).transpose(1, 2)  # (1, frames, channels)
            states = encoder.feature_projection(features)[0]  # (1, frames, width)
            states = states + encoder.encoder.pos_conv_embed(states)
            if not self.config.do_stable_layer_norm:
                states = encoder.encoder.layer_norm(states)
            for layer in self.layers[: self.settings.frozen_layers]:
                states = layer(states)
        return states

    def length(self, example: SpeechExample) -> float:
        return int(example.states.shape[1])

    def collate(self, examples: list[SpeechExample]) -> Batch:
        pieces = [torch.from_numpy(np.array(piece, np.float32)) for clip in examples for piece in clip.states]
        states = nn.utils.rnn.pad_sequence(pieces, batch_first=True)
        return {
            "states": states,
            "mask": torch.arange(states.shape[1]) < torch.tensor([len(piece) for piece in pieces])[:, None],
            "pieces": [len(clip.states) for clip in examples],
            "spellings": [torch.tensor(clip.spelling) for clip in examples],
        }

    def forward(self, batch: Batch) -> Output:
        mask, first = batch["mask"], self.settings.frozen_layers  # the mask is (pieces, frames)
        states = self._run(batch["states"], mask, self.layers[first : self.pooled_layer])
        pooled = self.dropout(_clip_means(self._finish(states), batch))
        logits = {task.name: head(pooled) for task, head in zip(self.tasks, self.heads, strict=True)}
        frozen = {f"Layer {first}" if first else "CNN": _clip_means(batch["states"], batch)}
        output = Output(logits, embeddings=frozen | {"Transformer": pooled})
        if self.training and self.transcriber and any(map(len, batch["spellings"])):
            states = self._finish(self._run(states, mask, self.layers[self.pooled_layer :]))
            letters = self.transcriber(states).float().log_softmax(-1)  # (pieces, frames, alphabet)
            output.losses["ctc"] = self.settings.ctc_weight * self._ctc_loss(letters, batch)
        return output

    def _run(self, states: Tensor, mask: Tensor, layers: Any) -> Tensor:
        attended = None if mask.all() else mask[:, None, None, :]
        for layer in layers:
            states = layer(states, attention_mask=attended)
        return states

    def _finish(self, states: Tensor) -> Tensor:
        """The large encoders normalise after their layers, where the base one does so before them."""
        return self.encoder.encoder.layer_norm(states) if self.config.do_stable_layer_norm else states

    def _ctc_loss(self, letters: Tensor, batch: Batch) -> Tensor:
        """The CTC loss per letter. A row without a transcript adds none: it is not known to be silent."""
        counts, losses = batch["pieces"], []
        # On the CPU, since Apple's GPU has no CTC loss. An alphabet is small, so the copy costs little.
        for own, mask, spelling in zip(
            letters.cpu().split(counts), batch["mask"].cpu().split(counts), batch["spellings"], strict=True
        ):
            if len(spelling):
                frames = own[mask]  # (frames, alphabet), the pieces end to end
                sizes, blank = ((len(frames),), (len(spelling),)), self.config.pad_token_id
                pair = frames[:, None], spelling[None].cpu()
                losses.append(functional.ctc_loss(*pair, *sizes, blank, zero_infinity=True))
        return torch.stack(losses).sum().to(letters.device) / len(counts)


def _clip_means(states: Tensor, batch: Batch) -> Tensor:
    """(batch, width), from the states of every piece: (pieces, frames, width)."""
    mask = batch["mask"]
    means = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    return torch.stack([own.mean(0) for own in means.split(batch["pieces"])])


def _check_depth(settings: Wav2Vec2Settings, config: Any) -> int:
    """Checks that the settings fit the encoder, and returns the number of the pooled layer."""
    if config.model_type != "wav2vec2" or config.add_adapter or config.adapter_attn_dim:
        raise CurateError(f"{settings.encoder} is not a wav2vec 2.0 encoder without adapters. Choose one.")
    depth: int = settings.layers or config.num_hidden_layers
    pooled = settings.pooled_layer or depth
    if not settings.frozen_layers <= pooled <= depth <= config.num_hidden_layers:
        raise CurateError(
            f"{settings.encoder} has {config.num_hidden_layers} layers. Keep frozen_layers "
            f"({settings.frozen_layers}), pooled_layer ({pooled}) and layers ({depth}) within it, in order."
        )
    return pooled


def _alphabet(encoder: str, config: Any) -> dict[str, int]:
    """Each lower-case sign's number. For a checkpoint without a CTC head, it fits `config` to a new one."""
    if "Wav2Vec2ForCTC" not in (config.architectures or ()):
        config.vocab_size, config.pad_token_id = len(_LETTERS), 0
        return {sign: number for number, sign in enumerate(_LETTERS)}
    signs = json.loads(pretrained_file(encoder, "vocab.json").read_bytes())
    return {sign.lower(): number for sign, number in signs.items() if len(sign) == 1}
