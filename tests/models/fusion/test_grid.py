import json
from unittest.mock import Mock

import httpx
import pytest
from huggingface_hub.errors import GatedRepoError

import toxcurate as tc
from tests.datasets.annotated import add_clips, label_clips, make_videos
from toxcurate.errors import CurateError
from toxcurate.models.base import chosen_tasks, model_class
from toxcurate.models.grid import bundled_grids, list_cells, load_grid
from toxcurate.models.trainer import loop
from toxcurate.schemas.recipe_files import load_recipe

QUICK = {"frames": 2, "epochs": 1, "precision": "fp32"}
OWN_GRID = """
model = "late-fusion"
runs = 2

[settings]
tasks = "toxicity"
modalities = "audio,video"
audio_encoder = "whisper"
frames = 2
epochs = 1

[axes.model]
late = { video_encoder = "dinov2", tuning = "frozen" }
CLIP = { model = "prompted-clip", clip = "clip-b32" }
odd = { tasks = "irony" }
"""


@pytest.fixture
def swaps(tiny):
    return lambda *names: {name: tiny(name) for name in names}


def test_each_table_of_the_papers_has_its_cells(curate):
    cells = {row["grid"]: row["cells"] for row in curate("grid", "--json").rows}
    assert cells == {f"mmob-table-{n}": c for n, c in {2: 4, 3: 2, 4: 4, 5: 4, 6: 6}.items()} | {
        f"toxvidlm-table-{n}": c for n, c in {2: 28 * 3, 3: 6 * 6, 4: 4}.items()
    }
    for name in bundled_grids():
        recipe = load_recipe("mmob" if name.startswith("mmob") else "toxcmm")
        settings = [model_class(c.model).settings_class(**c.settings) for c in list_cells(load_grid(name))]
        assert len({each.model_dump_json() for each in settings}) == cells[name]
        assert all(chosen_tasks(each, recipe) for each in settings)


def test_cells_can_be_picked_and_changed(curate):
    choice = ("--only", "RT", "--only", "WP", "--only", "severity", "--swap", "whisper=openai/whisper-tiny")
    rows = curate("grid", "toxvidlm-table-2", "--list", "--json", "--set", "epochs=1", *choice).rows
    assert [row["cell"] for row in rows] == ["WP, severity", "RT, severity"]
    assert rows[0]["settings"]["audio_encoder"] == "openai/whisper-tiny"
    assert rows[1]["settings"]["epochs"] == 1


def test_an_interrupted_grid_resumes_and_trains_nothing_twice(clips, swaps, tmp_path, monkeypatch):
    started, run = [], loop.Loop.run

    def run_or_stop(self):
        started.append(self.checkpoint.parts[-3])
        if len(started) == 3:
            raise KeyboardInterrupt
        return run(self)

    monkeypatch.setattr(loop.Loop, "run", run_or_stop)
    arguments = ("toxvidlm-table-4", clips, tmp_path / "out", QUICK | {"soft_tokens": 2, "tuning": "frozen"})
    options = {"swaps": swaps("hing-roberta", "whisper", "videomae"), "runs": 1, "discard_weights": True}
    with pytest.raises(KeyboardInterrupt):
        tc.grid(*arguments, **options)
    result = tc.grid(*arguments, **options)
    assert tc.grid(*arguments, **options) == result
    assert started == ["toxvidlm", "without-gf", "without-mhca", "without-mhca", "without-mhca-and-gf"]
    models = [row["model"] for row in result.comparison.rows if row["task"] == "severity"]
    assert models[-4:] == ["ToxVidLM", "without GF", "without MHCA", "without MHCA and GF"]
    assert (tmp_path / "out" / "table.md").read_text(encoding="utf-8").strip() == result.comparison.markdown()
    assert not list((tmp_path / "out").rglob("*.safetensors"))


def test_a_failed_cell_stops_no_other(clips, swaps, tmp_path):
    settings, only = QUICK | {"tasks": "toxicity"}, ["0-shot", "2-shot", "16-shot"]
    result = tc.grid("mmob-table-6", clips, tmp_path, settings, swaps=swaps("clip-b16", "clap"), only=only)
    assert [row["model"] for row in result.comparison.rows][-2:] == ["0-shot", "2-shot"]
    assert "Cannot draw 16" in result.failures["16-shot"]
    manifest = json.loads((tmp_path / "0-shot" / "run-01" / "run.json").read_bytes())
    assert (manifest["inputs"], manifest["history"], manifest["shifts"]) == (["video"], [], {})


def test_from_an_export_to_a_table_and_a_prediction(curate, workspace, tiny, tmp_path):
    videos = make_videos(tmp_path, 10, clips=1)
    label_clips(workspace, add_clips(workspace, videos, clips=1))
    curate(workspace, "export", tmp_path / "dataset")
    (tmp_path / "grid.toml").write_text(OWN_GRID)
    changes = [f"--swap={name}={tiny(name)}" for name in ("whisper", "dinov2", "clip-b32")]
    command = ("grid", tmp_path / "grid.toml", tmp_path / "dataset", "--out", tmp_path / "out", *changes)
    done = curate(*command, "--json", ok=False)
    assert [(row["model"], row.get("runs")) for row in done.rows[-3:]] == [
        ("late", 2),
        ("CLIP", 2),
        ("odd", None),
    ]
    assert "no task 'irony'" in done.rows[-1]["error"]
    assert r"\begin{tabular}" in curate(*command, "--only", "late", "--latex").stdout
    for cell in ("late", "clip"):
        [answer] = curate("predict", tmp_path / "out" / cell / "run-02", videos[0], "--json").rows
        assert sum(answer["scores"]["toxicity"].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("model =", {}, "not valid TOML"),
        ('model = "ngram"\nrun = 2\naxes.a.b = {}', {}, "run: Extra inputs"),
        ('model = "ngram"\naxes.a = {}', {}, "an entry on every axis"),
        ('model = "ngram"\naxes.a = { b = {}, c = { sed = 1 } }', {}, r"ngram \(c\) has no setting 'sed'"),
        ('model = "ngram"\naxes.a = { b = {}, "../B" = {} }', {}, "letters or digits of its own"),
        ('model = "ngram"\naxes.a.b = {}', {"only": ["c"]}, "no entry 'c'. It has: b"),
        ('model = "ngram"\naxes.a.b = {}', {"swaps": {"x": "y"}}, "No cell uses 'x'"),
    ],
)
def test_a_faulty_grid_is_refused_before_any_training(clips, tmp_path, text, options, message):
    (tmp_path / "grid.toml").write_text(text)
    with pytest.raises(CurateError, match=message):
        tc.grid(tmp_path / "grid.toml", clips, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_swap_ignores_case_and_hyphens():
    grid = load_grid("toxvidlm-table-4")
    cells = list_cells(grid, {"text_encoder": "hing-roberta"}, {"HingRoBERTa": "mine"})
    assert {cell.settings["text_encoder"] for cell in cells} == {"mine"}


def test_a_gated_encoder_is_named_before_any_cell_starts(clips, tmp_path, monkeypatch, capsys):
    """The hub's client is made to answer as it does for a gated model."""
    refusal = httpx.Response(401, request=httpx.Request("HEAD", "http://localhost"))
    monkeypatch.setattr(
        "transformers.utils.hub.hf_hub_download", Mock(side_effect=GatedRepoError("", response=refusal))
    )
    tc.grid("toxvidlm-table-2", clips, tmp_path, only=["I-BERT"], runs=1)
    assert capsys.readouterr().err.startswith(
        "3 of the 3 cells cannot be trained. The pretrained model 'ai4bharat/indic-bert' is gated."
    )
