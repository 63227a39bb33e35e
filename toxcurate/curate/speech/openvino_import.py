"""The one place that imports OpenVINO. Its usage reporting is blocked in `toxcurate/__init__.py`."""

import platform
from typing import Any

import openvino as ov
import openvino.opset13 as ops

__all__ = ["compile_for_cpu", "ops", "ov", "usable_threads"]

# On Arm, OpenVINO defaults to 16-bit arithmetic, whose range the graphs' sums and small constants leave, and
# to an 8-bit cache of keys, with which Whisper's logits are NaN.
_ON_ARM = {"INFERENCE_PRECISION_HINT": "f32", "KV_CACHE_PRECISION": "f16"}


def compile_for_cpu(model: Any, **properties: object) -> Any:
    """An inference request for a model or its file. Threads are not pinned: other stages share the cores."""
    precisions = _ON_ARM if platform.machine().lower().startswith(("arm", "aarch")) else {}
    compiled = ov.Core().compile_model(model, "CPU", {"ENABLE_CPU_PINNING": False} | precisions | properties)
    return compiled.create_infer_request()


def usable_threads(most: int | None = None) -> int:
    """How many threads OpenVINO gives a model on this machine, when asked for at most `most`."""
    x = ops.parameter([1], ov.Type.f32)
    request = compile_for_cpu(ov.Model([ops.relu(x)], [x]), INFERENCE_NUM_THREADS=most or 0)
    return int(request.get_compiled_model().get_property("INFERENCE_NUM_THREADS"))
