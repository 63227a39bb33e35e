"""Faults of a runtime, which would otherwise pass for silence or for poor speech."""

import shutil

import numpy as np
import pytest

from tests.media import make_audio, speech
from toxcurate.curate.speech.checkpoint import find_checkpoint
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.curate.speech.transcriber import Recording, Transcriber
from toxcurate.errors import CurateError

SENTENCE = "Thank you for your help."


@pytest.fixture(scope="module")
def tiny():
    return find_checkpoint("openai/whisper-tiny")


def test_every_batch_is_decoded_as_the_first_was(tiny, tokenize):
    runtime = load_runtime(tiny, "openvino")
    [encoding] = runtime.encode([log_mel(speech(SENTENCE), 80)])
    tokens = tokenize(f"<|startoftranscript|><|en|><|transcribe|><|notimestamps|> {SENTENCE}")

    def decode(rows):
        decoder, hidden = runtime.start([encoding] * rows), np.zeros((rows, 1500), np.float32)
        return np.array([decoder.step([token] * rows, hidden)[0].copy() for token in tokens])

    for rows in (1, 2, 4, 3):  # OpenVINO 2026.4 goes wrong when a batch outgrows the one before it
        assert decode(rows)[3:-1, :, :50257].argmax(2).T.tolist() == [tokens[4:]] * rows


def test_the_precisions_for_arm_give_the_same_words(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    recording = Recording("a", make_audio(tmp_path / "a.wav", speech(SENTENCE)), "en")
    (result,) = Transcriber(tiny.name, runtime="openvino").transcribe([recording])
    assert " ".join(word.text for word in result.words) == SENTENCE


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("runtime", "half", "remedy"),
    [("torch", "encoder", "openvino"), ("openvino", "encoder", "torch"), ("openvino", "decoder", "torch")],
)
def test_values_that_are_not_numbers_are_an_error(tiny, tmp_path, monkeypatch, runtime, half, remedy):
    from safetensors.numpy import load_file, save_file

    monkeypatch.setenv("TOXCURATE_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(tiny.folder, tmp_path / "damaged")
    weights = load_file(folder / "model.safetensors")
    weights[f"model.{half}.layer_norm.bias"][:] = np.nan
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    recording = Recording("a", make_audio(tmp_path / "a.wav", speech(SENTENCE)), "en")
    with pytest.raises(CurateError, match=f'not numbers.* runtime = "{remedy}"'):
        list(Transcriber(str(folder), runtime=runtime).transcribe([recording]))
