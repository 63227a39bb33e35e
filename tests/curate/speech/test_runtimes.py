"""Both runtimes against transformers' own Whisper."""

import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.media import make_audio, speech
from toxcurate.curate.speech.checkpoint import find_checkpoint, weight_files
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.curate.speech.transcriber import Recording, Transcriber, settings_key
from toxcurate.curate.speech.weights import read_weights
from toxcurate.errors import CurateError

SENTENCE = "Thank you for your help."
PROMPT = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"


@pytest.fixture(scope="module")
def tiny():
    return find_checkpoint("openai/whisper-tiny")


@pytest.fixture(scope="module")
def reference(tiny, tokenize):
    import torch
    from transformers import WhisperForConditionalGeneration

    model = WhisperForConditionalGeneration.from_pretrained(tiny.folder, attn_implementation="eager")
    features, tokens = log_mel(speech(SENTENCE), 80), tokenize(f"{PROMPT} {SENTENCE}")
    with torch.no_grad():
        output = model(
            torch.tensor(features[None]), decoder_input_ids=torch.tensor([tokens]), output_attentions=True
        )
    attention = np.stack([output.cross_attentions[layer][0, head] for layer, head in tiny.alignment_heads], 1)
    return features, tokens, output.logits[0].softmax(-1).numpy(), attention


@pytest.mark.parametrize("bins", [80, 128])
def test_features_match_transformers(bins):
    from transformers import WhisperFeatureExtractor

    sound = speech(SENTENCE)
    expected = WhisperFeatureExtractor(feature_size=bins)(sound, sampling_rate=16_000).input_features[0]
    assert np.abs(log_mel(sound, bins) - expected).max() < 1e-3


@pytest.mark.parametrize(("name", "tolerance"), [("torch", 1e-3), ("openvino", 0.1)])
def test_a_runtime_matches_transformers_while_rows_branch_and_leave(tiny, reference, name, tolerance):
    features, tokens, chances, attention = reference
    runtime = load_runtime(tiny, name)
    other, wanted = runtime.encode([np.roll(features, 500, 1), features])
    decoder, rows = runtime.start([other, wanted, other]), 3
    differences = []
    for position, token in enumerate(tokens):
        if kept := {2: [2, 1, 1], 4: [1, 2, 0], 6: [1]}.get(position):
            decoder.keep(kept)
            rows = len(kept)
        hidden = runtime.arrays.to_device(np.zeros((rows, 1500), np.float32))
        given = [token] if rows == 1 else [0, token, token]
        logits, heads = map(runtime.arrays.to_host, decoder.step(given, hidden))
        found = np.exp(logits[rows // 2] - logits[rows // 2].max())
        found /= found.sum()
        moved = np.abs(heads[rows // 2] - attention[position]).sum(1).mean()
        differences.append((np.abs(found - chances[position]).sum() / 2, moved / 2))
    assert np.mean(differences, 0).max() < tolerance


@pytest.mark.parametrize("name", ["torch", "openvino"])
def test_hidden_frames_get_no_attention(tiny, reference, name):
    runtime = load_runtime(tiny, name)
    hidden = np.where(np.arange(1500) < 700, -50, 0).astype(np.float32)[None]
    decoder = runtime.start(list(runtime.encode([reference[0]])))
    heads = runtime.arrays.to_host(decoder.step(reference[1][:1], runtime.arrays.to_device(hidden))[1])
    assert heads[0, :, :700].sum() < 1e-3
    assert heads[0].sum(1) == pytest.approx(1, abs=0.02)


def test_an_older_processor_converts_and_transcribes_with_no_network_torch_or_telemetry(tiny, tmp_path):
    program = """
import sys
from toxcurate.curate.speech.transcriber import Recording, Transcriber
events = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and events.append(event))
transcriber = Transcriber("openai/whisper-tiny", runtime="openvino")
(result,) = transcriber.transcribe([Recording("a", sys.argv[1], "en")])
print(*(w.text for w in result.words), events, "torch" in sys.modules, sys.modules["openvino_telemetry"])
"""
    command = [sys.executable, "-c", program, make_audio(tmp_path / "a.wav", speech(SENTENCE))]
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "OV_CPU_MAX_ISA": "AVX2"}
    environment = os.environ | older | {"TOXCURATE_CACHE": str(tmp_path / "cache")}
    graphs = set()
    for _ in range(2):
        output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
        assert output.strip() == f"{SENTENCE} [] False None"
        graphs |= {(file, file.stat().st_mtime_ns) for file in tmp_path.rglob("encoder.bin")}
    assert len(graphs) == 1


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
def test_sharded_weights_are_read_as_transformers_reads_them(tiny, tmp_path, precision):
    import torch

    tiny.load_model().to(getattr(torch, precision)).save_pretrained(tmp_path, max_shard_size="45MB")
    shutil.copy(tiny.folder / "tokenizer.json", tmp_path)
    saved = find_checkpoint(str(tmp_path))
    assert len(weight_files(tmp_path)) > 1
    weights = read_weights(saved)
    for name, tensor in saved.load_model().state_dict().items():
        assert np.array_equal(weights(name.removeprefix("model.")), tensor.float().numpy()), name


def test_weights_in_pytorchs_own_format_need_the_train_extra(tiny, tmp_path, monkeypatch):
    import torch

    torch.save(tiny.load_model().state_dict(), tmp_path / "pytorch_model.bin")
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(tiny.folder / name, tmp_path)
    saved, name = find_checkpoint(str(tmp_path)), "proj_out.weight"
    assert np.array_equal(read_weights(saved)(name), read_weights(tiny)(name))
    monkeypatch.setitem(sys.modules, "accelerate", None)
    with pytest.raises(CurateError, match=r"not safetensors, needs PyTorch.* pip install '\.\[train\]'"):
        Transcriber(str(tmp_path))


@pytest.mark.parametrize(
    ("kept_bytes", "settings", "message"),
    [
        (0, {}, "cannot be read"),
        (100, {}, "no whole header"),
        (10**6, {}, "cut short"),
        (None, {"num_mel_bins": 128}, "size that config.json gives"),
        (None, {"tie_word_embeddings": False}, "lacks weights such as proj_out.weight"),
    ],
)
def test_damaged_weights_are_explained(tiny, tmp_path, kept_bytes, settings, message):
    with (tiny.folder / "model.safetensors").open("rb") as file:
        (tmp_path / "model.safetensors").write_bytes(file.read(kept_bytes))
    with pytest.raises(CurateError, match=message):
        read_weights(replace(tiny, folder=tmp_path, config=tiny.config | settings))


def test_the_runtime_names_its_device(tiny, monkeypatch, capsys):
    load_runtime(tiny, "openvino")
    assert "Transcribing with OpenVINO on the CPU, as the recipe sets" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "accelerate", None)
    with pytest.raises(CurateError, match='runtime = "torch" needs PyTorch'):
        load_runtime(tiny, "torch")


def test_a_fine_tuned_folder_without_alignment_heads_works_in_pytorch(tiny, tmp_path):
    import torch

    model = tiny.load_model().to(torch.bfloat16)
    model.generation_config.alignment_heads = None
    model.save_pretrained(tmp_path / "tuned", max_shard_size="45MB")
    shutil.copy(tiny.folder / "tokenizer.json", tmp_path / "tuned")
    sound = np.pad(speech(SENTENCE), (48_000, 0))
    transcriber = Transcriber(str(tmp_path / "tuned"), runtime="torch", prompt="<|en|><|transcribe|>")
    (result,) = transcriber.transcribe([Recording("a", make_audio(tmp_path / "a.wav", sound), "hi")])
    assert " ".join(word.text for word in result.words) == SENTENCE
    assert result.words[0].start == pytest.approx(3, abs=0.15)


def test_the_settings_key_follows_the_checkpoint_and_the_prompt(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    keys = [
        settings_key("a/b"),
        settings_key("a/c"),
        settings_key("a/b", "<|en|>"),
        settings_key(str(tmp_path)),
    ]
    assert settings_key(str(tmp_path)) == keys[-1]
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert len({*keys, settings_key(str(tmp_path))}) == 5


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "never answered"])
def test_a_model_that_is_missing_offline_is_a_clear_error(tmp_path, listening):
    program = """
from toxcurate.curate.speech import checkpoint
checkpoint._HUB_ANSWER_SECONDS = 0.2
checkpoint.find_checkpoint("openai/whisper-tiny")
"""
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if listening:
            hub.listen()
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | offline,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert (
        "CurateError: The model openai/whisper-tiny is not a folder and could not be downloaded"
        in done.stderr
    )


def test_bad_models_are_explained(tiny, tmp_path):
    with pytest.raises(CurateError, match="neither a folder nor"):
        Transcriber(str(tmp_path / "missing"))
    with pytest.raises(CurateError, match="not a Whisper checkpoint"):
        Transcriber(str(tmp_path))
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(tiny.folder / name, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CurateError, match=r"weights of .* cannot be read"):
        Transcriber(str(tmp_path))
    with pytest.raises(CurateError, match=r"no token <\|hinglish\|>"):
        Transcriber(tiny.name, prompt="<|hinglish|>")
    with pytest.raises(CurateError, match="no runtime"):
        Transcriber(tiny.name, runtime="cuda")
