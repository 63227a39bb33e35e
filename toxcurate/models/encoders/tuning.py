"""How much of a pretrained encoder learns: all of it, low-rank adapters, or nothing."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

from toxcurate.errors import CurateError

Mode = Literal["full", "lora", "frozen"]

_QUERIES = {"query", "q_proj", "q_lin", "query_proj", "linear_q"}
_VALUES = {"value", "v_proj", "v_lin", "value_proj", "linear_v"}
_FUSED = {"qkv", "c_attn", "qkv_proj", "query_key_value"}  # one matrix for queries, keys and values


class Lora(nn.Module):
    """W x + (alpha / rank) B A x, with B starting at zero. Hu et al. (2021), "LoRA"."""

    def __init__(self, base: Any, rank: int, alpha: float) -> None:
        super().__init__()
        # GPT-2's Conv1D is a linear layer that stores its matrix transposed.
        inputs, outputs = base.weight.shape if isinstance(base, Conv1D) else base.weight.T.shape
        self.base, self.scale = base, alpha / rank
        self.lora_down = nn.Parameter(torch.empty(rank, inputs).uniform_(-(inputs**-0.5), inputs**-0.5))
        self.lora_up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, states: Tensor) -> Tensor:
        narrow = functional.linear(states, self.lora_down) * self.scale  # (..., rank)
        return self.base(states) + functional.linear(narrow, self.lora_up)

    # Some attention layers, such as WavLM's, read a linear layer's tensors and never call it.
    @property
    def weight(self) -> Tensor:
        return self.base.weight + self.scale * self.lora_up @ self.lora_down

    @property
    def bias(self) -> Tensor | None:
        return self.base.bias


@dataclass(frozen=True)
class Tuning:
    mode: Mode
    rank: int = 8
    alpha: float = 16

    def apply(self, model: Any, name: str) -> None:
        if self.mode != "full":
            model.requires_grad_(False)
        if self.mode != "lora":
            return
        targets = [
            (parent, key, layer)
            for parent in model.modules()
            for key, layer in parent.named_children()
            if key in _QUERIES | _VALUES | _FUSED and isinstance(layer, nn.Linear | Conv1D)
        ]
        if not targets:
            raise CurateError(f"{name} has no attention layers for LoRA. Tune it as full or frozen.")
        for parent, key, layer in targets:
            setattr(parent, key, Lora(layer, self.rank, self.alpha))
