"""Finding a Whisper checkpoint, by Hugging Face name or in a folder, and reading what describes it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toxcurate.errors import CurateError
from toxcurate.files import digest

_DESCRIPTIONS = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "vocab.json",
    "added_tokens.json",
]
# In order of preference. Many repositories hold the same weights in several of these forms.
_WEIGHTS = (
    ["model.safetensors"],
    ["model.safetensors.index.json", "model-*.safetensors"],
    ["pytorch_model.bin"],
    ["pytorch_model.bin.index.json", "pytorch_model-*.bin"],
)
_MAX_ALIGNMENT_HEADS = 32
_HUB_ANSWER_SECONDS = 10


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: dict[str, Any]
    generation: dict[str, Any]

    @property
    def alignment_heads(self) -> list[tuple[int, int]]:
        """The (layer, head) pairs whose cross-attention follows the sound, by layer."""
        layers, heads = self.config["decoder_layers"], self.config["decoder_attention_heads"]
        # A distilled model may keep its teacher's list, which names layers that it no longer has.
        listed = [(a, b) for a, b in self.generation.get("alignment_heads") or [] if a < layers and b < heads]
        upper_half = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
        return sorted(listed or upper_half[:: 1 + (len(upper_half) - 1) // _MAX_ALIGNMENT_HEADS])

    def load_model(self) -> Any:
        """The transformers model, in the precision that it was saved in."""
        from transformers import WhisperForConditionalGeneration
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            model, report = WhisperForConditionalGeneration.from_pretrained(
                self.folder, dtype="auto", local_files_only=True, output_loading_info=True
            )
        except Exception as error:  # each weight format fails in a way of its own
            raise self.unreadable(error) from error
        if report["missing_keys"]:
            raise self.lacking(min(report["missing_keys"]))
        return model.eval().requires_grad_(False)

    def unreadable(self, cause: object) -> CurateError:
        return CurateError(
            f"The weights of {self.name} cannot be read ({cause}). Download or save the model again."
        )

    def lacking(self, weight: str) -> CurateError:
        return CurateError(
            f"{self.name} lacks weights such as {weight}. Save the whole model, "
            "with any adapter merged into it."
        )


def find_checkpoint(model: str) -> Checkpoint:
    """Uses the network only for a name that is not in the Hugging Face cache yet."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = cached_folder(model) or _download(model)
    if not _is_complete(folder):
        raise CurateError(
            f"{model} is not a Whisper checkpoint in the transformers format. It needs config.json, the "
            "weights and the tokenizer's files, as `save_pretrained` writes them."
        )
    config = read_json(folder / "config.json")
    if config.get("model_type") != "whisper":
        raise CurateError(f"{model} is not a Whisper model. Name one, such as openai/whisper-large-v3-turbo.")
    generation = folder / "generation_config.json"
    return Checkpoint(model, folder, config, read_json(generation) if generation.exists() else config)


def checkpoint_files(folder: Path) -> list[Path]:
    patterns = _DESCRIPTIONS + [pattern for form in _WEIGHTS for pattern in form]
    return sorted(file for pattern in patterns for file in folder.glob(pattern) if file.exists())


def folder_stamp(folder: Path) -> str:
    """Changes when the checkpoint in the folder is saved again, but not when the folder moves."""
    files = checkpoint_files(folder)
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise CurateError(f"{path} cannot be read ({error}). Download or save the model again.") from error


def weight_files(folder: Path) -> list[Path]:
    """The weights in the best format that the folder has: one file, or the shards that an index names."""
    for name, *shards in _WEIGHTS:
        if (folder / name).exists():
            parts = read_json(folder / name).get("weight_map", {}).values() if shards else [name]
            return [folder / part for part in sorted(set(parts))]
    return []


def _has_weights(folder: Path) -> bool:
    return bool(files := weight_files(folder)) and all(file.exists() for file in files)


def _is_complete(folder: Path) -> bool:
    has_tokens = (folder / "tokenizer.json").exists() or (folder / "vocab.json").exists()
    return (folder / "config.json").exists() and has_tokens and _has_weights(folder)


def cached_folder(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise CurateError(
            f"The model {name} is neither a folder nor a Hugging Face name. Check it."
        ) from None
    return Path(config).parent if isinstance(config, str) and _is_complete(Path(config).parent) else None


def _download(name: str) -> Path:
    from huggingface_hub import model_info, snapshot_download

    try:
        # A download's own first request has no time limit, and hangs on a network that drops it.
        model_info(name, timeout=_HUB_ANSWER_SECONDS)
        # The weights come last, so that a snapshot that has them is whole.
        folder = Path(snapshot_download(name, allow_patterns=_DESCRIPTIONS))
        config = folder / "config.json"
        if config.exists() and read_json(config).get("model_type") != "whisper":
            raise CurateError("it is not a Whisper model")
        for form in _WEIGHTS:
            if not _has_weights(folder):
                folder = Path(snapshot_download(name, allow_patterns=form))
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        cause = str(error).strip().partition("\n")[0]
        raise CurateError(
            f"The model {name} is not a folder and could not be downloaded ({cause}). Check the name and the "
            "connection, or name a folder that holds the checkpoint."
        ) from error
    return folder
