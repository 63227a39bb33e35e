"""Pretrained encoders, by their short names or any other."""

from typing import Annotated, Any

import torch
from pydantic import BeforeValidator
from transformers import AutoModel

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
