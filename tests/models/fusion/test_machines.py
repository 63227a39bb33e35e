"""Hardware that the tests do not have: a GPU with little memory, and Apple's."""

from pathlib import Path

import numpy as np
import pytest
import torch
import torchgen
from torch.nn.functional import adaptive_avg_pool1d
from torch.utils._python_dispatch import TorchDispatchMode

import toxcurate as tc
from tests.models.tiny import make_text_encoder, text_data
from tests.models.tiny_speech import make_speech_encoder
from toxcurate.models.grid import Grid
from toxcurate.models.runs import load_run
from toxcurate.models.text.mbert import Mbert
from toxcurate.models.trainer.loop import Loop

ON_THE_CPU = {"_ctc_loss", "_ctc_loss_backward"}  # `wav2vec2` moves their inputs there


def operators_without_a_kernel_for_apple():
    """From the list that PyTorch is built from. Those that it picks only on a CPU are left out."""
    listed = (Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml").read_text(
        "utf-8"
    )
    entries = {}
    for entry in listed.split("\n- func: ")[1:]:
        name = entry.partition("(")[0].partition(".")[0]
        entries[name] = entries.get(name, "") + entry
    return {
        name
        for name, text in entries.items()
        if "CUDA" in text and not ("MPS" in text or "Composite" in text)
    }


class AsOnApple(TorchDispatchMode):
    lacking = operators_without_a_kernel_for_apple() - ON_THE_CPU

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        name, result = operator.overloadpacket.__name__, operator(*arguments, **options or {})
        assert name not in self.lacking
        assert getattr(result, "dtype", None) != torch.float64, name
        if name == "_adaptive_avg_pool2d":
            assert not any(np.remainder(arguments[0].shape[-2:], arguments[1]))
        return result


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("toxvidlm", {"soft_tokens": 3}),
        ("late-fusion", {"text_encoder": "hing-gpt", "audio_encoder": "mms", "video_encoder": "timesformer"}),
        ("prompted-clip", {"audio_encoder": "clap"}),
        ("wav2vec2", None),
        ("mbert", None),
    ],
)
def test_a_step_needs_nothing_that_apples_gpu_lacks(
    settings_for, clips, tmp_path, monkeypatch, model, changes
):
    def step_as_on_apple(loop, batches, step=Loop._step):
        with AsOnApple(), monkeypatch.context() as patch:
            patch.setattr("torch.nn.utils.clip_grad._device_has_foreach_support", lambda device: False)
            step(loop, batches)

    monkeypatch.setattr(Loop, "_step", step_as_on_apple)
    make_encoder = make_speech_encoder if model == "wav2vec2" else make_text_encoder
    settings = settings_for(model, **changes) if changes else {"encoder": make_encoder(tmp_path / "encoder")}
    settings |= {"epochs": 1, "batch_size": 6, "precision": "fp32"}
    assert tc.train(model, clips, tmp_path / "run", settings).manifest.finished


@pytest.mark.parametrize("length", [1, 5, 16, 49, 1500])
def test_states_are_resized_as_adaptive_pooling_did_for_stored_runs(build, length):
    encoder, states = build("toxvidlm", modalities="audio").encoders["audio"], torch.randn(length, 8)
    torch.testing.assert_close(encoder._resize(states), adaptive_avg_pool1d(states.T, 16).T)


@pytest.fixture
def small_memory(tmp_path, monkeypatch):
    """Gives mbert's settings. A batch of over 5 rows does not fit, nor does any with `pooling=first`."""

    def forward(network, batch, original=Mbert.forward):
        if len(batch["input_ids"]) > 5 or network.settings.pooling == "first":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return original(network, batch)

    monkeypatch.setattr(Mbert, "forward", forward)
    return {"encoder": make_text_encoder(tmp_path / "encoder"), "epochs": 1, "precision": "fp32"}


def test_a_halved_batch_takes_the_same_steps(small_memory, tmp_path, monkeypatch, capsys):
    data, settings = text_data(60), small_memory | {"batch_size": 15, "learning_rate": 1e-3}
    monkeypatch.setattr(Mbert, "train", lambda network, mode=True: torch.nn.Module.train(network, False))
    halved = tc.train("mbert", data, tmp_path / "halved", settings)
    answers = load_run(halved.folder).predict_proba(data.rows)["toxicity"]
    assert "no memory for 7 rows at once, so going on with 3" in capsys.readouterr().err
    monkeypatch.setattr(Mbert, "forward", Mbert.forward.__defaults__[0])
    whole = tc.train("mbert", data, tmp_path / "whole", settings)
    assert halved.manifest.history[0] == pytest.approx(whole.manifest.history[0], abs=1e-5)
    np.testing.assert_allclose(answers, whole.predict_proba(data.rows)["toxicity"], atol=1e-5)


def test_lack_of_memory_or_of_an_encoder_fails_only_its_cell(small_memory, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    cells = {"huge": {"pooling": "first"}, "small": {}, "absent": {"encoder": str(tmp_path / "empty")}}
    grid = Grid(model="mbert", settings=small_memory, axes={"kind": cells})
    capsys.readouterr()
    result = tc.grid(grid, text_data(60), tmp_path / "out")
    assert result.comparison.rows[-1]["model"] == "small"
    assert "Training mbert ran out of memory" in result.failures["huge"]
    assert capsys.readouterr().err.startswith("1 of the 3 cells cannot be trained. Cannot load")
