"""Loading a pretrained encoder by any of its names, and choosing how much of it learns."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import torch
from pydantic import BeforeValidator
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel
from transformers.pytorch_utils import Conv1D

from toxcurate.errors import CurateError
from toxcurate.models.settings import Pretrained
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.hub import pretrained

CHECKPOINTS = {
    "hing-roberta": "l3cube-pune/hing-roberta",
    "hing-gpt": "l3cube-pune/hing-gpt",
    "hing-mbert": "l3cube-pune/hing-mbert",
    "indic-bert": "ai4bharat/indic-bert",
    "whisper": "openai/whisper-small",
    "mms": "facebook/mms-300m",
    "clap": "laion/clap-htsat-unfused",
    "videomae": "MCG-NJU/videomae-base",
    "timesformer": "facebook/timesformer-base-finetuned-k400",
    "dinov2": "facebook/dinov2-small",
    "clip-b16": "openai/clip-vit-base-patch16",
    "clip-b32": "openai/clip-vit-base-patch32",
}
_BY_KEY = {spelling_key(name): checkpoint for name, checkpoint in CHECKPOINTS.items()}
# Checkpoints often leave these out, and no model here reads them.
_UNUSED_WEIGHTS = ("pooler.", "masked_spec_embed", "mask_token")
Mode = Literal["full", "lora", "frozen"]

_QUERIES = {"query", "q_proj", "q_lin", "query_proj", "linear_q"}
_VALUES = {"value", "v_proj", "v_lin", "value_proj", "linear_v"}
_FUSED = {"qkv", "c_attn", "qkv_proj", "query_key_value"}  # one matrix for queries, keys and values


def _full_name(name: object) -> object:
    return _BY_KEY.get(spelling_key(name), name) if isinstance(name, str) else name


# A short name, a Hugging Face name or a folder. A folder that bears a short name is `./NAME`.
EncoderName = Annotated[Pretrained, BeforeValidator(_full_name)]


def load_model(name: str, **config: Any) -> Any:
    """A pretrained encoder. One that lacks a weight is refused, as transformers would fill it with noise."""
    model, report = pretrained(AutoModel, name, dtype=torch.float32, output_loading_info=True, **config)
    for key, parameter in model.named_parameters():
        if any(unused in key for unused in _UNUSED_WEIGHTS):
            parameter.requires_grad_(False).zero_()  # so that every load gives the same model
        elif key in report["missing_keys"]:
            raise CurateError(f"{name} lacks the weight {key}. Name a whole checkpoint.")
    return model


def require_input(model: Any, name: str, kind: str, *accepted: str) -> None:
    if model.main_input_name not in accepted:
        raise CurateError(
            f"{name} is a {model.config.model_type} model, which cannot encode {kind}. Name one that can."
        )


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
