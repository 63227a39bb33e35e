"""Choosing the runtime: PyTorch where it can use a GPU, and otherwise OpenVINO."""

import sys

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.runtime import Runtime
from toxcurate.devices import Device, cpu, find_device
from toxcurate.errors import CurateError
from toxcurate.extras import require_train


def load_runtime(checkpoint: Checkpoint, runtime: str = "auto", threads: int | None = None) -> Runtime:
    if runtime not in ("auto", "openvino", "torch"):
        raise CurateError(f"There is no runtime {runtime}. Choose auto, openvino or torch.")
    device = whisper_device(runtime)
    if runtime == "torch" or device.kind != "cpu":
        require_train('Transcribing with runtime = "torch"')
        from toxcurate.curate.speech.torch_runtime import TorchRuntime

        device.announce("Transcribing with PyTorch")
        return TorchRuntime(checkpoint, on_gpu=device.kind != "cpu")
    from toxcurate.curate.speech.openvino_runtime import OpenVinoRuntime

    device.announce("Transcribing with OpenVINO")
    return OpenVinoRuntime(checkpoint, threads)


def whisper_device(runtime: str = "auto") -> Device:
    if runtime == "openvino":
        return cpu('the recipe sets runtime = "openvino"')
    if sys.platform == "darwin":
        return cpu("toxcurate does not run Whisper on Apple's GPU")
    if (device := find_device()).kind in ("cpu", "cuda"):
        return device
    return cpu(f"toxcurate does not run Whisper on {device.description}")


def has_gpu() -> bool:
    return whisper_device().kind != "cpu"
