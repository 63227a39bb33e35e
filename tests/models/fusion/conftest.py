from functools import cache

import pytest
import torch

from tests.models.fusion.architectures import save_checkpoint
from tests.models.fusion.clips import cue_data
from toxcurate.models.base import model_class
from toxcurate.models.trainer.scratch import SCRATCH, scratch_in


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # layers this small only wait for other threads
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def own_cache(tmp_path):
    """The whole test is as one training command."""
    with scratch_in(tmp_path):
        yield tmp_path / SCRATCH


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """tiny(name) is the folder of a tiny random checkpoint of that architecture."""
    return cache(lambda name: save_checkpoint(name, tmp_path_factory.mktemp("encoders") / name))


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return cue_data(tmp_path_factory.mktemp("clips"), train=6, held_out=3)


@pytest.fixture
def settings_for(tiny):
    """A model's settings, with tiny checkpoints for the encoders that are named."""

    def settings(model, **changes):
        if model == "prompted-clip":
            values = {"clip": "clip-b16", "audio_encoder": "whisper", "text_tokens": 3, "vision_tokens": 2}
        else:
            values = {"text_encoder": "hing-roberta", "audio_encoder": "whisper", "video_encoder": "videomae"}
        if model == "toxvidlm":
            values |= {"soft_tokens": 4, "attention_heads": 2}
        values |= {"frames": 4, "epochs": 2, "learning_rate": 1e-3, "precision": "fp32"} | changes
        return values | {key: tiny(name) for key, name in values.items() if key.endswith(("encoder", "clip"))}

    return settings


@pytest.fixture
def build(settings_for, clips):
    def built(model, **changes):
        kind, settings = model_class(model), settings_for(model, **changes)
        torch.manual_seed(0)
        return kind(kind.settings_class(**settings), clips.recipe).eval()

    return built
