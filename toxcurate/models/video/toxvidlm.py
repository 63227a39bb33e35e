"""`toxvidlm`: sound and picture as soft tokens of a language model.

Maity, Poornash, Saha and Bhattacharyya (2024), "ToxVidLM: A Multimodal Framework for Toxicity Detection in
Code-Mixed Videos". Equation numbers are the paper's. B is the batch, S the soft tokens, T the text tokens,
and d the width of the language model's embeddings.

    clip   -> encoder (1) -> convolution, linear (2) -> attention to words (3, 4) -> gate (5)
    tokens -> [CLS] soft tokens [SEP] words [SEP] -> language model -> mean -> a head per task

The paper writes that (3, 4) attend to the transcript's embeddings, but its authors' code attends to the whole
vocabulary's. `attend_to` chooses, and the preset is the code's, which learns from fewer rows.

Where the paper is silent:
- It gives no shape for the convolution. Each encoder's output is first averaged to S x `conv_stride`
  positions, so that any encoder and any length of clip gives S tokens. Whisper's padding is left out.
- Unconstrained weights in (6) fall to zero or below. Here each stays between 1/4 and 4, and pays
  -log(beta), as in Kendall, Gal and Cipolla (2018).
- Without the gate, both sets of soft tokens are given, one after the other.
- With `attend_to=transcript` and no words, (4) would erase the clip, so its tokens skip that step.

Departures:
- The word embeddings are frozen (`freeze_embeddings`): they are two thirds of HingRoBERTa.
- The epoch and the class boundaries are chosen on validation, and gradients are clipped.
- LoRA, frozen encoders and neighbouring utterances are additions, and are off unless set. So is `residual`:
  by (4) alone a clip can only reweigh words, which takes many rows to learn.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
import torch
from pydantic import Field
from torch import Tensor, nn

from toxcurate.errors import CurateError
from toxcurate.models.encoders.base import Example
from toxcurate.models.encoders.text import Tokens
from toxcurate.models.trainer.network import Batch, Output
from toxcurate.models.video.multimodal import Fusion, FusionSettings
from toxcurate.schemas.recipe import Recipe

_MAX_LOSS_WEIGHT = 4


class ToxVidLMSettings(FusionSettings):
    soft_tokens: int = Field(default=64, ge=1, le=1024)
    conv_stride: int = Field(default=4, ge=1, le=64)  # 24 is close to the authors' code
    attention_heads: int = Field(default=16, ge=1)
    cross_attention: bool = True
    attend_to: Literal["transcript", "vocabulary"] = "vocabulary"
    residual: bool = False  # add the attention's input to its output
    gate: bool = True
    learn_loss_weights: bool = True


class Abstraction(nn.Module):
    """Equation 2: (B, S x stride, width) to (B, S, d)."""

    def __init__(self, width: int, embedding_width: int, stride: int) -> None:
        super().__init__()
        overlap = stride // 2
        self.convolution = nn.Conv1d(width, width, stride + 2 * overlap, stride, padding=overlap)
        self.linear = nn.Linear(width, embedding_width)

    def forward(self, states: Tensor) -> Tensor:
        return self.linear(self.convolution(states.mT).mT)


class FusionGate(nn.Module):
    """Equation 5: a share of sound for every token and channel, and the rest picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.audio, self.video = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, audio: Tensor, video: Tensor) -> Tensor:
        alpha = torch.sigmoid(self.video(video) + self.audio(audio) + self.bias)  # (B, S, d)
        return alpha * audio + (1 - alpha) * video


class ToxVidLM(Fusion):
    settings_class = ToxVidLMSettings

    def __init__(self, settings: ToxVidLMSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe, settings.soft_tokens * settings.conv_stride)
        media = [name for name in self.modalities if name != "text"]
        gated = settings.gate and len(media) == 2
        text = self.add_text_encoder(spare=settings.soft_tokens * (1 if gated else len(media)) + 1)
        width, heads = text.model.get_input_embeddings().embedding_dim, settings.attention_heads
        guided = media if settings.cross_attention and "text" in self.modalities else []
        if guided and width % heads:
            raise CurateError(f"attention_heads must divide {width}, the width of the text's embeddings.")
        self.abstractions = nn.ModuleDict(
            {name: Abstraction(self.encoders[name].width, width, settings.conv_stride) for name in media}
        )
        self.attentions = nn.ModuleDict(
            {name: nn.MultiheadAttention(width, heads, settings.dropout, batch_first=True) for name in guided}
        )
        self.gate = FusionGate(width) if gated else None
        self.heads = nn.ModuleList(nn.Linear(text.width, len(task.classes)) for task in self.tasks)
        learnt = settings.learn_loss_weights and len(self.tasks) > 1
        self.loss_balance = nn.Parameter(torch.zeros(len(self.tasks)), requires_grad=learnt)

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.modalities  # the language model runs even when it is given no words

    @classmethod
    def pretrained_models(cls, settings: FusionSettings, recipe: Recipe) -> set[str]:
        return super().pretrained_models(settings, recipe) | {settings.text_encoder}

    def examples_of(self, modality: str, rows: pd.DataFrame) -> list[Example]:
        if modality == "text":  # its states depend on the soft tokens, so they cannot be cached
            return [Example(tokens) for tokens in self.encoders["text"].tokens(rows)]
        return super().examples_of(modality, rows)

    def collate(self, examples: list[Any]) -> Batch:
        text = self.encoders["text"]
        tokens: Sequence[Tokens] = [e["text"].item if "text" in e else Tokens((), ()) for e in examples]
        return super().collate(examples) | {
            "text": text.pad([text.read(each) for each in tokens]),
            "has_words": torch.tensor([bool(each.words) for each in tokens]),
        }

    def forward(self, batch: Batch) -> Output:
        language, text = self.encoders["text"], batch["text"]
        embed = language.model.get_input_embeddings()
        tokens, present, pooled = embed(text["ids"]), text["present"], text["own"]  # (B, T, d), 2 x (B, T)
        if self.abstractions:
            separator = embed(torch.full_like(text["ids"][:, :1], language.separator))
            added = torch.cat([self.soft_tokens(batch, tokens), separator], 1)  # (B, S + 1, d)
            counted, at = present.new_ones(added.shape[:2]), len(language.start)
            tokens = _insert(tokens, added, at)
            present, pooled = _insert(present, counted, at), _insert(pooled, counted, at)
        states = language.model(inputs_embeds=tokens, attention_mask=present.long()).last_hidden_state
        mean = (states * pooled[..., None]).sum(1) / pooled.sum(1, keepdim=True)  # (B, hidden)
        logits = {task.name: head(mean) for task, head in zip(self.tasks, self.heads, strict=True)}
        return Output(logits, embeddings={"Language model": mean})

    def soft_tokens(self, batch: Batch, words: Tensor) -> Tensor:
        """Equations 1 to 5. `words` is the transcript's embeddings, E_t: (B, T, d)."""
        soft = {}
        for name, abstract in self.abstractions.items():
            soft[name] = abstract(self.encoders[name](batch[name]))  # (B, S, d)
            if name in self.attentions:
                soft[name] = self._attend(self.attentions[name], soft[name], batch, words)
        return self.gate(**soft) if self.gate else torch.cat(list(soft.values()), 1)

    def _attend(self, attention: Any, soft: Tensor, batch: Batch, words: Tensor) -> Tensor:
        """The cross-attention of the paper's equations 3 and 4."""
        skipped = soft if self.settings.residual else 0
        if self.settings.attend_to == "transcript":
            guided, _ = attention(soft, words, words, ~batch["text"]["own"], need_weights=False)
            return torch.where(batch["has_words"][:, None, None], guided + skipped, soft)
        # The whole batch asks as one sequence, so that the vocabulary is projected once.
        vocabulary = self.encoders["text"].model.get_input_embeddings().weight  # (vocabulary, d)
        guided, _ = attention(soft.flatten(0, 1), vocabulary, vocabulary, need_weights=False)
        return guided.reshape(soft.shape) + skipped

    @property
    def loss_weights(self) -> Tensor:
        """Beta of equation 6, in the order of the tasks."""
        return torch.exp(math.log(_MAX_LOSS_WEIGHT) * torch.tanh(self.loss_balance))

    def combine_losses(self, losses: dict[str, Tensor]) -> Tensor:
        beta = self.loss_weights
        return (beta * torch.stack([losses[task.name] for task in self.tasks]) - beta.log()).sum()


def _insert(sequence: Tensor, added: Tensor, at: int) -> Tensor:
    return torch.cat([sequence[:, :at], added.to(sequence.dtype), sequence[:, at:]], 1)
