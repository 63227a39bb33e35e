"""A script stands in for NVIDIA's driver, and patches for what PyTorch says beside a GPU."""

import sys
from unittest.mock import Mock

import pytest

from tests.command import configure
from tests.models.tiny import text_data
from toxcurate import devices
from toxcurate.curate.speech.devices import whisper_device
from toxcurate.models.training import train

OLD_DRIVER = (
    "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver"
)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """machine(build) has a GPU's driver, and that build of PyTorch, or none."""

    def install(build):
        (tmp_path / "nvidia-smi").touch(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(devices, "has_train", lambda: build is not None)
        monkeypatch.setattr(devices, "version", lambda package: build)
        torch = Mock(**{"accelerator.current_accelerator.return_value.type": "cuda"})
        torch.get_device_module.return_value.get_device_name.return_value = "A card"
        monkeypatch.setitem(sys.modules, "torch", torch)
        devices.find_device.cache_clear()
        return torch

    yield install
    devices.find_device.cache_clear()


@pytest.mark.parametrize(
    ("build", "visible", "reason"),
    [
        (None, None, "pip install '.[train]'"),
        ("2.9.0+cpu", None, "CPU build"),
        ("2.9.0", "", "hides every GPU"),
    ],
)
def test_the_common_reasons_need_no_pytorch(machine, monkeypatch, build, visible, reason):
    torch = machine(build)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert whisper_device().kind == "cpu" and reason in whisper_device().description
    assert not torch.mock_calls


def test_doctor_warns_of_a_driver_that_is_too_old(machine, curate, workspace):
    machine("2.9.0").ones.side_effect = RuntimeError(OLD_DRIVER)
    [found] = [
        row for row in curate(workspace, "doctor", "--no-speech", "--json").rows if row["check"] == "device"
    ]
    assert (
        found["status"] == "warning" and "too old (found version 11040). Update the driver" in found["detail"]
    )


def test_doctor_says_when_the_recipe_keeps_whisper_off_the_gpu(machine, curate, workspace):
    machine("2.9.0")
    configure(workspace, transcription={"runtime": "openvino"})
    details = [row["detail"] for row in curate(workspace, "doctor", "--no-speech", "--json").rows]
    assert (
        'Transcribing runs on the CPU, as the recipe sets runtime = "openvino". '
        "Training runs on the GPU (A card)."
    ) in details


@pytest.mark.parametrize(("macos", "kind"), [("14.7.1", "cpu"), ("15.1", "mps"), ("26.0", "mps")])
def test_apples_gpu_trains_and_does_not_transcribe(machine, monkeypatch, macos, kind):
    machine("2.9.0").accelerator.current_accelerator.return_value.type = "mps"
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("platform.mac_ver", lambda: (macos, (), "arm64"))
    assert (devices.find_device().kind, whisper_device().kind) == (kind, "cpu")


def test_the_device_is_named_on_stderr(curate, tmp_path, capsys):
    train("ngram", text_data(60), tmp_path)
    assert "Training ngram on the CPU, as it needs no GPU." in capsys.readouterr().err
    done = curate("predict", tmp_path, "idiot", "--json")
    assert "Running ngram on the CPU" in done.stderr and len(done.rows) == 1
