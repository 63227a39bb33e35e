"""The one place that imports OpenVINO, which otherwise reports the import to Google Analytics."""

import sys
from typing import Any

# With this module unimportable, OpenVINO uses a stub that sends nothing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["compile_for_cpu", "ops", "ov"]


def compile_for_cpu(model: Any, **properties: object) -> Any:
    """An inference request for a model or its file. Threads are not pinned: other stages share the cores."""
    compiled = ov.Core().compile_model(model, "CPU", {"ENABLE_CPU_PINNING": False, **properties})
    return compiled.create_infer_request()
