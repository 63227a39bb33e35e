"""A Whisper checkpoint's weights as NumPy arrays, without PyTorch where they are safetensors."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from toxcurate.curate.speech.checkpoint import Checkpoint, weight_files
from toxcurate.curate.speech.runtime import Floats
from toxcurate.extras import require_train

Weights = Callable[[str], Floats]  # by name in the checkpoint, without its "model." prefix

# NumPy has no bfloat16, which is why the safetensors library cannot do this reading.
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_TIED = ("proj_out.weight", "decoder.embed_tokens.weight")  # one matrix, which is saved under either name


def read_weights(checkpoint: Checkpoint) -> Weights:
    """A checkpoint's tensors. Each is read from the disk, and widened to 32 bits, when it is asked for."""
    files = weight_files(checkpoint.folder)
    if any(file.suffix == ".bin" for file in files):
        require_train(f"Reading {checkpoint.name}, whose weights are not safetensors,")
        readers = {name: partial(_from_torch, t) for name, t in checkpoint.load_model().state_dict().items()}
    else:
        try:
            readers = {name: read for file in files for name, read in _safetensors(file).items()}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise checkpoint.unreadable(error) from error
    readers = {name.removeprefix("model."): read for name, read in readers.items()}
    if checkpoint.config.get("tie_word_embeddings", True):
        readers = {name: readers[saved] for name in _TIED for saved in _TIED if saved in readers} | readers

    def weights(name: str) -> Floats:
        if name not in readers:
            raise checkpoint.lacking(name)
        return readers[name]()

    _check_sizes(checkpoint, weights)
    return weights


def _check_sizes(checkpoint: Checkpoint, weights: Weights) -> None:
    """Catches a config.json from another size of Whisper."""
    config = checkpoint.config
    for name, sizes in {
        "encoder.conv1.weight": ("d_model", "num_mel_bins"),
        "encoder.embed_positions.weight": ("max_source_positions", "d_model"),
        "decoder.embed_positions.weight": ("max_target_positions", "d_model"),
        "proj_out.weight": ("vocab_size", "d_model"),
    }.items():
        if weights(name).shape[:2] != tuple(config.get(size) for size in sizes):
            raise checkpoint.unreadable(f"{name} does not have the size that config.json gives")


def _safetensors(path: Path) -> dict[str, partial[Floats]]:
    """The file is the length of a JSON header in 8 bytes, the header, and the tensors that it places."""
    content = np.memmap(path, mode="r")
    header_end = 8 + int.from_bytes(content[:8].tobytes(), "little")
    if header_end > len(content):
        raise ValueError(f"{path.name} has no whole header")
    readers = {}
    for name, entry in dict(json.loads(content[8:header_end].tobytes())).items():
        if name != "__metadata__":
            if entry["dtype"] not in _TYPES:
                raise ValueError(f"{name} is stored as {entry['dtype']}, not in 16 to 64 bit floating point")
            start, end = entry["data_offsets"]
            if header_end + end > len(content):
                raise ValueError(f"{path.name} is cut short")
            stored = content[header_end:][start:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
            readers[name] = partial(_widened, stored)
    return readers


def _widened(stored: Any) -> Floats:
    if stored.dtype == _TYPES["BF16"]:  # the upper half of a 32-bit float
        return (np.array(stored, np.uint32) << 16).view(np.float32)
    return np.array(stored, np.float32)


def _from_torch(tensor: Any) -> Floats:
    return np.asarray(tensor.float().numpy())
