"""Whisper on a CPU. A checkpoint is converted once and kept in the cache folder."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from toxcurate.curate.speech.checkpoint import Checkpoint, folder_stamp
from toxcurate.curate.speech.openvino_graphs import build_decoder, build_encoder
from toxcurate.curate.speech.openvino_import import compile_for_cpu, ov, usable_threads
from toxcurate.curate.speech.openvino_layers import largest_safe_weight, rotation
from toxcurate.curate.speech.runtime import LANES, POSITIONS, Arrays, Encoding, Floats, require_finite
from toxcurate.curate.speech.weights import read_weights
from toxcurate.errors import CurateError
from toxcurate.files import cache_folder, digest

_GRAPH_VERSION = 4  # raise it whenever the graphs change
_TRIED_ROWS = (2, 7, 33)


class OpenVinoRuntime:
    name, arrays = "openvino", Arrays()
    batch_size = 20  # more rows share each read of the weights, but their encodings outgrow the cache

    def __init__(self, checkpoint: Checkpoint, threads: int | None = None) -> None:
        top = largest_safe_weight()
        key = digest(_GRAPH_VERSION, folder_stamp(checkpoint.folder), top)
        folder = cache_folder() / "whisper" / key
        if not folder.is_dir():
            _convert(checkpoint, top, folder)
        self._width = checkpoint.config["d_model"]
        # The encoder keeps every core busy, but a decoder's small steps cannot, so the lanes share them out.
        cores = usable_threads(threads)
        lanes = min(LANES, cores)
        for_decoder = lanes * decoder_threads(checkpoint.config["decoder_attention_heads"], cores // lanes)

        def load(graph: str, streams: int, threads: int) -> Any:
            request = compile_for_cpu(folder / graph, NUM_STREAMS=streams, INFERENCE_NUM_THREADS=threads)
            return request.get_compiled_model()

        try:
            with ThreadPoolExecutor(2) as pool:
                self._encoder, self._decoder = pool.map(
                    load, ("encoder.xml", "decoder.xml"), (1, lanes), (cores, for_decoder)
                )
        except RuntimeError as error:
            raise CurateError(
                f"The converted model cannot be loaded. Delete {folder} and try again."
            ) from error

    @cached_property
    def mixes_recordings(self) -> bool:
        """Only if a row's result does not depend on the number of rows, which decides the kernels used.

        Their rounding can tip a close choice of token, so a recording's words would depend on its neighbours.
        """
        random, width = np.random.default_rng(0), self._width
        values = random.integers(-60, 60, (1, POSITIONS, width), np.int8)
        encoding = (values, *random.random((2, 1, 1, width), np.float32) / 60)
        results = set()
        for rows in _TRIED_ROWS:
            hidden = np.zeros((rows, POSITIONS), np.float32)
            logits, _ = self.start([encoding] * rows).step([0] * rows, hidden)
            results.add(logits[-1].tobytes())
        return len(results) == 1

    def encode(self, features: Sequence[Floats]) -> Iterator[Encoding]:
        request = self._encoder.create_infer_request()
        for window in features:
            values, scale, mean = request.infer([window[np.newaxis]]).to_tuple()
            require_finite(scale + mean, self)  # the decoder's 8-bit rounding could hide them
            yield values, scale, mean

    def states(self, encoding: Encoding) -> Floats:
        values, scale, mean = encoding
        return np.asarray((values * scale + mean)[0] @ rotation(values.shape[-1]).T, np.float32)

    def start(self, encodings: Sequence[Encoding]) -> "_OpenVinoDecoder":
        # In OpenVINO 2026.4, a request that is reset garbles a batch with more rows than the one before.
        return _OpenVinoDecoder(self._decoder.create_infer_request(), encodings)


def decoder_threads(heads: int, most: int) -> int:
    """The most threads that get whole heads each.

    Threads that share a head of attention add it up in another order, which can change a word.
    """
    return max(count for count in range(1, most + 1) if heads % count == 0)


class _OpenVinoDecoder:
    """A lone row is computed twice over, since the kernels for one row round differently."""

    def __init__(self, request: Any, encodings: Sequence[Encoding]) -> None:
        self._request, self._encodings, self._position = request, encodings, 0
        self._windows = list(range(len(encodings)))  # each row's
        self._rows = self._windows  # each row's place in the previous step
        self._loaded: list[int] = []  # the window in each row of `_sound`, or -1
        self._sound: list[NDArray[Any]] = []

    def step(self, tokens: Sequence[int], hidden: Floats) -> tuple[Floats, Floats]:
        count = len(tokens)
        copies = 2 if count == 1 else 1
        inputs = {
            "tokens": np.array([*tokens] * copies, np.int32)[:, np.newaxis],
            "position": np.array([self._position], np.int32),
            "hidden": hidden.repeat(copies, 0)[:, np.newaxis],
            "beam_idx": np.array(self._rows * copies, np.int32),
        }
        inputs |= zip(("values", "scale", "mean"), self._load(self._windows * copies), strict=True)
        outputs = self._request.infer(inputs, share_inputs=True, share_outputs=True)
        self._position += 1
        self._rows = list(range(count))
        return outputs[0][:count, 0], outputs[1][:count]

    def keep(self, rows: Sequence[int]) -> None:
        self._rows, self._windows = ([each[row] for row in rows] for each in (self._rows, self._windows))

    def _load(self, windows: list[int]) -> list[NDArray[Any]]:
        """The windows' encodings, stacked. Each is a megabyte or more, so only changed rows are copied."""
        if len(windows) > len(self._loaded):
            self._loaded = [-1] * 2 * len(windows)
            self._sound = [np.empty((len(self._loaded), *p.shape[1:]), p.dtype) for p in self._encodings[0]]
        for row, window in enumerate(windows):
            if self._loaded[row] != window:
                self._loaded[row] = window
                for stacked, part in zip(self._sound, self._encodings[window], strict=True):
                    stacked[row] = part[0]
        return [stacked[: len(windows)] for stacked in self._sound]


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
