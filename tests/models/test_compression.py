import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from scipy.special import softmax

import toxcurate as tc
from tests.models.tiny import text_data
from tests.models.tiny_speech import QUICK, make_speech_encoder, speech_data, untrained
from toxcurate.errors import CurateError
from toxcurate.models.compressed.export import export_onnx
from toxcurate.models.compressed.graph import Graph, prune, to_four_bits
from toxcurate.models.compressed.session import OnnxSession
from toxcurate.models.runs import load_run
from toxcurate.models.speech.waveforms import read_pieces

VARIANTS = ["int8", "smallest"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return speech_data(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    encoder = make_speech_encoder(tmp_path_factory.mktemp("encoder"))
    return tc.train("wav2vec2", data, tmp_path_factory.mktemp("run"), QUICK | {"encoder": encoder})


@pytest.fixture(scope="module")
def table(run, data):
    return tc.compress(run, data, variants=VARIANTS, student={"layers": 1})


@pytest.mark.parametrize("large", [False, True])
def test_the_graph_computes_what_pytorch_does(data, tmp_path, large):
    model = untrained(make_speech_encoder(tmp_path, large=large), data.recipe, pooled_layer=2)
    rows, errors = data.split("test"), []
    expected = model.predict_proba(rows)["toxicity"]
    for bits, sparsity in ((32, 0), (8, 0), (4, 0), (32, 0.5)):
        export_onnx(
            model, model.tasks, tmp_path / "model.onnx", data.split("train")["audio"][:4], bits, sparsity
        )
        session = OnnxSession(tmp_path / "model.onnx")
        found = [softmax(session.logits(read_pieces(path))[0]) for path in rows["audio"]]
        errors.append(np.abs(found - expected).max())
    assert errors[0] < 1e-3 and errors[1] < 0.02 and errors[1] < errors[2] < 0.15 and errors[3] > 0.01
    tensors = map(onnx.numpy_helper.to_array, onnx.load(tmp_path / "model.onnx").graph.initializer)
    assert [np.mean(values == 0) for values in tensors if values.shape == (32, 128)] == [0.5, 0.5]


def test_one_huge_channel_does_not_drown_the_others(data, tmp_path):
    model = untrained(make_speech_encoder(tmp_path), data.recipe)
    for layer in model.layers:
        wide, narrow = layer.feed_forward.intermediate_dense, layer.feed_forward.output_dense
        wide.bias.data[0], narrow.weight.data[:, 0] = 3000, 1e-4
    rows = data.split("test")
    export_onnx(model, model.tasks, tmp_path / "model.onnx", data.split("train")["audio"][:4], bits=8)
    found = [
        softmax(OnnxSession(tmp_path / "model.onnx").logits(read_pieces(path))[0]) for path in rows["audio"]
    ]
    assert np.array(found) == pytest.approx(model.predict_proba(rows)["toxicity"], abs=0.02)


@pytest.mark.parametrize(("bits", "error"), [(8, 0.02), (4, 0.15)])
def test_a_quiet_frame_beside_a_loud_one_keeps_its_precision(tmp_path, bits, error):
    random = np.random.default_rng(0)
    weights = random.normal(size=(128, 33)).astype(np.float32)
    frames = (random.normal(size=(3, 128)) * [[1e3], [1e-3], [0]]).astype(np.float32)
    graph = Graph()
    graph.output("out", graph.linear(graph.input("sound", [3, 128]), weights, None, bits), [3, 33])
    onnx.save(graph.model, tmp_path / "linear.onnx")
    found, expected = (
        OnnxSession(tmp_path / "linear.onnx")._session.run(None, {"sound": frames})[0],
        frames @ weights,
    )
    assert (np.linalg.norm(found - expected, axis=1) <= error * np.linalg.norm(expected, axis=1)).all()


def test_pruned_weights_stay_zero_in_four_bits():
    weights = np.array([[1, -4], [-3, 3], [2, 0.5], [0.1, 1]], np.float32)
    assert prune(weights, 0.5).tolist() == [[0, -4], [-3, 3], [2, 0], [0, 0]]
    assert (to_four_bits(prune(weights, 0.5))[0][0] != 0).tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]


def test_every_variant_is_a_smaller_run_that_still_knows_the_task(table, run):
    assert [line.variant for line in table] == ["fp32", *VARIANTS]
    assert table[0].size_mb > table[1].size_mb > table[2].size_mb
    assert [(line.macro_f1, line.agreement) for line in table] == [(1, 1)] * 3
    assert table[0].floors["majority"] == pytest.approx(1 / 3)  # of two classes of one size
    assert all(10 < line.peak_ram_mb < 300 for line in table)  # this process, with PyTorch, holds more
    student = load_run(run.folder / "compressed" / "student").manifest.settings
    assert [student[key] for key in ("teacher", "alpha", "temperature")] == [str(run.folder), 0.5, 4]


def test_the_student_starts_from_the_teachers_layers(run, data, tmp_path):
    settings = run.manifest.settings | {"teacher": str(run.folder), "layers": 1, "epochs": 0}
    student = tc.train("wav2vec2", data, tmp_path, settings).model
    pairs = zip(student.layers[0].parameters(), run.model.layers[0].parameters(), strict=True)
    assert all(own.equal(taught) for own, taught in pairs)


def test_a_copy_of_the_result_predicts_without_pytorch(table, data, tmp_path):
    shutil.copytree(table[-1].run, tmp_path / "edge")
    script = (
        "import json, os, sys; from toxcurate.models.prediction import predict;"
        "found = [answer['toxicity'] for answer in predict(sys.argv[1], sys.argv[2:])];"
        "print(json.dumps([found, 'torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY']]))"
    )
    command = [sys.executable, "-c", script, tmp_path / "edge", *data.split("test")["audio"][:2]]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(output) == [["non-toxic", "toxic"], False, "1"]
    (tmp_path / "edge" / "model.onnx").write_bytes(b"half a download")
    with pytest.raises(CurateError, match="damaged"):
        load_run(tmp_path / "edge").predict(data.split("test"))


def test_the_command_keeps_what_is_made(table, run, data, curate, monkeypatch):
    monkeypatch.setattr("toxcurate.models.answers.gathering.read_versions", lambda dataset: [data])
    graph = Path(table[0].run) / "model.onnx"
    written = graph.stat().st_mtime_ns
    (line,) = curate("compress", run.folder, "dataset", "--variant", "fp32", "--json").rows
    assert (line["macro_f1"], line["size_mb"], graph.stat().st_mtime_ns) == (1, table[0].size_mb, written)


def test_what_cannot_be_compressed_is_refused(table, run, data, tmp_path, curate):
    tc.train("ngram", text_data(24), tmp_path / "words")
    assert "Only wav2vec2" in curate("compress", tmp_path / "words", ok=False).stderr
    assert "no variant" in curate("compress", run.folder, "--variant", "int8-int4", ok=False).stderr
    with pytest.raises(CurateError, match="something else"):
        tc.compress(run, data, tmp_path)
    other = tc.train("wav2vec2", data, tmp_path / "other", run.manifest.settings | {"epochs": 0})
    with pytest.raises(CurateError, match="another run"):
        tc.compress(other, data, run.folder / "compressed")
