"""The one place that imports ONNX Runtime, which otherwise reports its use to Microsoft.

Run as a module, it times a model in a process that holds nothing else.
"""

import json
import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf, NoSuchFile

from toxcurate.curate.media.audio import SAMPLE_RATE, Samples
from toxcurate.errors import CurateError
from toxcurate.models.compressed.graph import Graph
from toxcurate.models.speech.waveforms import read_pieces

onnxruntime.disable_telemetry_events()  # for Windows' own tracing, which ignores the variable


@cache
def _byte_products_overflow() -> bool:
    """True on x86 without VNNI, which needs the exact 8-bit kernel. That kernel is half as fast."""
    graph, options = Graph(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    ones = np.ones((64, 64), np.float32)
    graph.output("product", graph.linear(graph.input("ones", [64, 64]), ones, None, bits=8), [64, 64])
    session = onnxruntime.InferenceSession(graph.model.SerializeToString(), options, ["CPUExecutionProvider"])
    return not np.allclose(session.run(None, {"ones": ones})[0], 64, rtol=1e-3)


class OnnxSession:
    """An exported speech model. It uses OMP_NUM_THREADS threads, as PyTorch does, or else every core."""

    def __init__(self, path: Path) -> None:
        options, threads = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        options.enable_mem_pattern = False  # it plans for one length, and every clip has its own
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.x64quantprecision", str(int(_byte_products_overflow())))
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (Fail, InvalidArgument, InvalidProtobuf, NoSuchFile) as error:
            raise CurateError(f"{path} is missing or damaged. Copy it, or compress the run again.") from error

    def logits(self, pieces: Samples) -> list[NDArray[np.float64]]:
        """Each task's logits. The classifier is linear, so averaging the pieces equals pooling them."""
        found = [self._session.run(None, {"sound": piece}) for piece in pieces]
        return [np.concatenate(task).mean(axis=0, dtype=np.float64) for task in zip(*found, strict=True)]


def measure(model: Path, clips: list[str]) -> dict[str, float | None]:
    """Loading the model and decoding the clips are not timed."""
    session, sound, seconds, cpu_seconds = OnnxSession(model), 0.0, 0.0, 0.0
    session.logits(read_pieces(clips[0]))
    for pieces in map(read_pieces, clips):
        began, cpu_began = time.perf_counter(), time.process_time()
        session.logits(pieces)
        seconds += time.perf_counter() - began
        cpu_seconds += time.process_time() - cpu_began
        sound += pieces.size / SAMPLE_RATE
    return {
        "peak_ram_mb": _peak_bytes() / 1e6,
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "real_time_factor": seconds / sound,
    }


def _peak_bytes() -> int:
    if sys.platform == "linux":  # where getrusage would count the parent's memory too
        return int(Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split()[0]) * 1024
    elif sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), json.load(sys.stdin))))
