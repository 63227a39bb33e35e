"""Choosing the runtime: PyTorch where it can use a GPU, and otherwise OpenVINO."""

import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.runtime import Runtime
from toxcurate.errors import CurateError
from toxcurate.extras import INSTALL_TRAIN, has_train, require_train
from toxcurate.progress import say
from toxcurate.workspace.files import cache_folder, write_text


def load_runtime(checkpoint: Checkpoint, runtime: str = "auto", threads: int | None = None) -> Runtime:
    if runtime not in ("auto", "openvino", "torch"):
        raise CurateError(f"There is no runtime {runtime}. Choose auto, openvino or torch.")
    if runtime == "torch" or (runtime == "auto" and has_gpu()):
        require_train('Transcribing with runtime = "torch"')
        from toxcurate.curate.speech.torch_runtime import TorchRuntime

        return TorchRuntime(checkpoint)
    from toxcurate.curate.speech.openvino_runtime import OpenVinoRuntime

    if runtime == "auto":
        _mention_an_unused_gpu()
    return OpenVinoRuntime(checkpoint, threads)


def has_gpu() -> bool:
    """Whether PyTorch is here and can use one."""
    # Importing torch takes seconds, so rule out the common cases without it.
    if sys.platform == "darwin" or not has_train() or version("torch").endswith("+cpu"):
        return False
    if sys.platform == "linux" and not any(
        Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg")
    ):
        return False
    import torch

    return bool(torch.cuda.is_available())


def _mention_an_unused_gpu() -> None:
    """Once for each cache folder. NVIDIA's driver comes with the program that lists its cards."""
    mentioned = cache_folder() / "gpu-mentioned"
    with suppress(OSError, subprocess.SubprocessError):
        if not mentioned.exists() and subprocess.run(
            ["nvidia-smi", "--list-gpus"], capture_output=True, check=True, timeout=10
        ).stdout.startswith(b"GPU"):
            remedy = "Install a build that suits the GPU's driver." if has_train() else INSTALL_TRAIN
            say(f"This machine has a GPU, which transcribing can use only through PyTorch. {remedy}")
            write_text(mentioned, "")
