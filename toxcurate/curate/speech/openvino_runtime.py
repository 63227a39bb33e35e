"""Whisper on a CPU. A checkpoint is converted once and kept in the cache folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from threadpoolctl import threadpool_limits

from toxcurate.curate.speech.checkpoint import Checkpoint, folder_stamp
from toxcurate.curate.speech.openvino_graphs import build_decoder, build_encoder
from toxcurate.curate.speech.openvino_import import compile_for_cpu, ov, usable_threads
from toxcurate.curate.speech.openvino_layers import largest_safe_weight, rotation
from toxcurate.curate.speech.runtime import Encoding, Floats, require_finite
from toxcurate.curate.speech.weights import read_weights
from toxcurate.errors import CurateError
from toxcurate.workspace.files import cache_folder, digest

_GRAPH_VERSION = 4  # raise it whenever the graphs change


class OpenVinoRuntime:
    batch_size = 12  # more rows share each read of the weights, but their encodings outgrow the cache

    def __init__(self, checkpoint: Checkpoint, threads: int | None = None) -> None:
        top = largest_safe_weight()
        key = digest(_GRAPH_VERSION, folder_stamp(checkpoint.folder), top)
        folder = cache_folder() / "whisper" / key
        if not folder.is_dir():
            _convert(checkpoint, top, folder)
        for_decoder = decoder_threads(checkpoint.config["decoder_attention_heads"], usable_threads(threads))
        try:
            with ThreadPoolExecutor(2) as pool:
                self._encoder, self._decoder = pool.map(
                    lambda graph, count: compile_for_cpu(folder / graph, INFERENCE_NUM_THREADS=count),
                    ("encoder.xml", "decoder.xml"),
                    (threads or 0, for_decoder),
                )
        except RuntimeError as error:
            raise CurateError(
                f"The converted model cannot be loaded. Delete {folder} and try again."
            ) from error

    def encode(self, features: Floats) -> Encoding:
        values, scale, mean = self._encoder.infer([features[np.newaxis]]).to_tuple()
        require_finite(scale + mean, other_runtime="torch")  # the decoder's 8-bit rounding could hide them
        return values, scale, mean

    def states(self, encoding: Encoding) -> Floats:
        values, scale, mean = encoding
        return np.asarray((values * scale + mean)[0] @ rotation(values.shape[-1]).T, np.float32)

    def start(self, encodings: Sequence[Encoding]) -> "_Decoder":
        # In OpenVINO 2026.4, a request that is reset garbles a batch with more rows than the one before.
        return _Decoder(self._decoder.get_compiled_model().create_infer_request(), encodings)


def decoder_threads(heads: int, most: int) -> int:
    """The most threads that get whole heads each.

    Threads that share a head of attention add it up in another order, which can change a word.
    """
    return max(count for count in range(1, most + 1) if heads % count == 0)


class _Decoder:
    def __init__(self, request: Any, encodings: Sequence[Encoding]) -> None:
        self._request, self._position = request, 0
        parts = (np.concatenate(part) for part in zip(*encodings, strict=True))
        self._sound = dict(zip(("values", "scale", "mean"), parts, strict=True))
        self._rows = np.arange(len(encodings), dtype=np.int32)

    def step(self, tokens: Sequence[int], hidden: Floats) -> tuple[Floats, Floats]:
        inputs = {
            "tokens": np.array(tokens, np.int32)[:, np.newaxis],
            "position": np.array([self._position], np.int32),
            "hidden": hidden[:, np.newaxis],
            "beam_idx": self._rows,
        }
        outputs = self._request.infer(inputs | self._sound, share_inputs=True, share_outputs=True)
        self._position += 1
        self._rows = np.arange(len(tokens), dtype=np.int32)
        return require_finite(outputs[0][:, 0], other_runtime="torch"), outputs[1]

    def keep(self, rows: Sequence[int]) -> None:
        self._rows = self._rows[list(rows)]
        self._sound = {name: part[list(rows)] for name, part in self._sound.items()}


def _convert(checkpoint: Checkpoint, top: int, folder: Path) -> None:
    partial = folder.with_suffix(".partial")  # a killed conversion's files are overwritten by the next
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if folder.is_dir():
                return
            weights = read_weights(checkpoint)
            partial.mkdir(exist_ok=True)
            # BLAS rounds differently on several threads, and one weight that differs can change a word.
            with threadpool_limits(1, "blas"):
                ov.save_model(build_encoder(checkpoint, weights, top), partial / "encoder.xml", False)
                ov.save_model(build_decoder(checkpoint, weights), partial / "decoder.xml", False)
            partial.rename(folder)
    except (OSError, RuntimeError) as error:
        raise CurateError(
            f"{checkpoint.name} could not be converted into {folder.parent} ({error}). Free some space "
            "there, or set TOXCURATE_CACHE to another folder."
        ) from error
