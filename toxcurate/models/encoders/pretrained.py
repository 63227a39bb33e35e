"""Loading pretrained models by name. What is cached loads without a request to the hub."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import torch
from huggingface_hub import try_to_load_from_cache
from pydantic import BeforeValidator
from transformers import AutoModel
from transformers.utils import cached_file, logging

from toxcurate.errors import CurateError
from toxcurate.models.settings import Pretrained
from toxcurate.schemas.tasks import spelling_key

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
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model")


def _full_name(name: object) -> object:
    return _BY_KEY.get(spelling_key(name), name) if isinstance(name, str) else name


# A short name, a Hugging Face name or a folder. A folder that bears a short name is `./NAME`.
EncoderName = Annotated[Pretrained, BeforeValidator(_full_name)]


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`. It never runs a repository's own code, since a stranger's run may name it."""

    def load(*, local_files_only: bool) -> Any:
        # With no vocabulary in the cache, transformers would quietly make a tokenizer that knows no words.
        if "Tokenizer" in kind.__name__ and local_files_only:
            local_files_only = any(isinstance(try_to_load_from_cache(name, f), str) for f in _VOCABULARIES)
        return kind.from_pretrained(
            name, local_files_only=local_files_only, trust_remote_code=False, **options
        )

    return _cache_first(name, load)


def pretrained_file(name: str, file: str) -> Path:
    return Path(_cache_first(name, partial(cached_file, name, file)))


def _cache_first(name: str, load: Callable[..., Any]) -> Any:
    """Loads quietly, and offline if it can: transformers asks the hub about every file, cached or not."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with suppress(OSError, ValueError):
            return load(local_files_only=True)
        return load(local_files_only=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CurateError(
            f"Cannot load the pretrained model {name!r}: {cause} Check the name or folder, and the network. "
            "To use another, `curate models MODEL` shows the setting that names it."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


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
