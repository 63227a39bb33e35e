import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, CLIPImageProcessorPil, CLIPModel

import toxcurate as tc
from tests.models.fusion.clips import SOUND_AND_PICTURE, cue_data
from toxcurate.errors import CurateError
from toxcurate.models.base import model_class
from toxcurate.models.encoders.video import uniform_frames
from toxcurate.models.runs import load_run
from toxcurate.models.video.toxvidlm import FusionGate


def encoders(text, audio, video):
    return {"text_encoder": text, "audio_encoder": audio, "video_encoder": video}


VARIANTS = [
    ("toxvidlm", encoders("hing-roberta", "whisper", "videomae")),
    ("toxvidlm", encoders("hing-gpt", "mms", "timesformer") | {"context": 1}),
    ("toxvidlm", encoders("hing-mbert", "clap", "dinov2") | {"gate": False}),
    ("toxvidlm", encoders("indic-bert", "whisper", "resnet") | {"cross_attention": False}),
    ("toxvidlm", encoders("hing-gpt", "mms", "timesformer") | {"tuning": "lora"}),
    ("toxvidlm", encoders("indic-bert", "wavlm", "clip-b32") | {"tuning": "lora"}),
    ("toxvidlm", {"tuning": "frozen", "attend_to": "transcript", "residual": True}),
    *(("toxvidlm", {"modalities": m}) for m in ("text", "audio", "text,video", "audio,video")),
    ("late-fusion", encoders("hing-gpt", "mms", "timesformer") | {"context": 1}),
    ("late-fusion", {"tuning": "lora"}),
    ("late-fusion", {"tuning": "frozen", "modalities": "text,audio"}),
    ("late-fusion", {"modalities": "video"}),
    ("prompted-clip", {"audio_encoder": "clap"}),
    ("prompted-clip", {"clip": "clip-b32", "audio_encoder": "mms", "vision_depth": 0}),
]
each_variant = pytest.mark.parametrize(
    ("model", "changes"), VARIANTS, ids=[f"{m}-{'-'.join(map(str, c.values()))}" for m, c in VARIANTS]
)


def batch_of(network, rows):
    return network.collate(list(network.examples(rows)))


def unsettle(network):
    """Weights that start at zero would hide whatever lies behind them."""
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.requires_grad and not parameter.any():
                parameter.normal_(0, 0.1)
    return network


def learning(network, rows):
    """The names of the parameters that a backward pass moves."""
    logits = network(batch_of(network, rows)).logits
    network.combine_losses(
        {task: each.log_softmax(1)[:, 0].mean() for task, each in logits.items()}
    ).backward()
    return {name for name, p in network.named_parameters() if p.grad is not None and p.grad.any()}


@each_variant
def test_gradients_reach_each_part_and_batches_change_no_prediction(build, clips, model, changes):
    network, rows = unsettle(build(model, **changes)), clips.rows[:4].copy()
    rows.loc[1, "text"], rows.loc[2, "text"] = "", "idiot " * 200
    examples = network.examples(rows)
    network.settings = network.settings.model_copy(update={"batch_size": 4})
    together, backwards = network.predict_examples(examples), network.predict_examples(examples[::-1])
    alone = [network.predict_examples([example]) for example in examples]
    for task in network.tasks:
        assert together[task.name].shape == (4, len(task.classes))
        assert together[task.name].std(0).max() > 1e-4
        np.testing.assert_allclose(backwards[task.name][::-1], together[task.name], atol=1e-5)
        np.testing.assert_allclose([each[task.name][0] for each in alone], together[task.name], atol=1e-5)

    def parts(names):
        return {tuple(name.split(".")[:2]) for name in names}

    trainable = [name for name, parameter in network.named_parameters() if parameter.requires_grad]
    assert parts(learning(network.train(), rows)) == parts(trainable)


def test_lora_starts_as_the_pretrained_model_and_moves_only_adapters(build, clips):
    adapted, frozen = build("late-fusion", tuning="lora"), build("late-fusion", tuning="frozen")
    batches = batch_of(adapted, clips.rows[:2]), batch_of(frozen, clips.rows[:2])
    for name in adapted.inputs:
        torch.testing.assert_close(
            adapted.encoders[name](batches[0][name]), frozen.encoders[name](batches[1][name])
        )
    moved = {name for name in learning(unsettle(adapted), clips.rows[:2]) if name.startswith("encoders.")}
    assert {name.rpartition(".")[2] for name in moved} == {"lora_up", "lora_down"}
    assert not any(encoder.model.training for encoder in frozen.train().encoders.values())


def test_the_gate_is_equation_5():
    gate = FusionGate(1)
    with torch.no_grad():
        gate.video.weight.fill_(1), gate.audio.weight.fill_(-1), gate.bias.fill_(math.log(3) - 4)
    # alpha = sigmoid(6 - 2 + log 3 - 4) = 3/4, and it weighs the sound.
    assert gate(audio=torch.tensor([2.0]), video=torch.tensor([6.0])).item() == pytest.approx(3)


@pytest.mark.parametrize("attend_to", ["transcript", "vocabulary"])
def test_soft_tokens_are_equations_2_to_4(build, clips, attend_to):
    network = build("toxvidlm", modalities="text,audio", attention_heads=1, attend_to=attend_to)
    batch = batch_of(network, clips.rows[:1])
    embed = network.encoders["text"].model.get_input_embeddings()
    words = embed(batch["text"]["ids"])
    keys = words if attend_to == "transcript" else embed.weight
    abstraction, attention = network.abstractions["audio"], network.attentions["audio"]
    abstract = abstraction.linear(abstraction.convolution(network.encoders["audio"](batch["audio"]).mT).mT)
    assert abstract.shape == (1, 4, 32)
    query, key, value = attention.in_proj_weight.chunk(3)
    weights = (abstract @ query.T @ (keys @ key.T).mT / math.sqrt(32)).softmax(-1)
    torch.testing.assert_close(
        network.soft_tokens(batch, words), attention.out_proj(weights @ keys @ value.T)
    )


@pytest.mark.parametrize(("gate", "soft"), [(True, 4), (False, 8)])
def test_the_language_model_reads_soft_tokens_a_separator_and_the_words(build, clips, gate, soft):
    network, seen = build("toxvidlm", gate=gate), {}
    language = network.encoders["text"]
    language.model.register_forward_pre_hook(lambda _, __, given: seen.update(given), with_kwargs=True)
    network(batch_of(network, clips.rows[:1].assign(text="idiot moron")))
    ids = language.tokenizer.convert_tokens_to_ids(["[CLS]", "[SEP]", "idiot", "moron", "[SEP]"])
    tokens = seen["inputs_embeds"][0]
    assert torch.equal(
        tokens[[0, *range(soft + 1, len(tokens))]], language.model.get_input_embeddings().weight[ids]
    )


def test_a_clip_without_words_is_still_heard(build, clips):
    chances = build("toxvidlm", text_encoder="hing-gpt", attend_to="transcript").predict_proba(
        clips.rows[:2].assign(text="")
    )
    assert abs(chances["toxicity"][0, 0] - chances["toxicity"][1, 0]) > 1e-4


def test_loss_weights_are_learnt_and_cannot_collapse(build):
    network = build("toxvidlm", modalities="text")
    optimizer = torch.optim.Adam([network.loss_balance], 0.05)
    losses = {"toxicity": torch.tensor(0.0), "severity": torch.tensor(0.5), "sentiment": torch.tensor(100.0)}
    for _ in range(200):
        optimizer.zero_grad()
        network.combine_losses(losses).backward()
        optimizer.step()
    assert network.loss_weights.tolist() == pytest.approx([4, 2, 0.25], rel=0.05)


@pytest.mark.parametrize("changes", [{"shots": 0}, {"text_depth": 0, "vision_depth": 0}])
def test_without_prompts_it_is_transformers_clip(build, clips, tiny, changes):
    network = build("prompted-clip", frames=3, tasks="sentiment", template="a {} clip", **changes)
    task, folder = network.tasks[0], tiny("clip-b16")
    texts = [f"a {entry.title or entry.name} clip" for entry in task.classes]
    tokens = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    frames = uniform_frames(clips.rows["video"][0], 3)
    pixels = CLIPImageProcessorPil.from_pretrained(folder)(frames, return_tensors="pt")
    clip = CLIPModel.from_pretrained(folder)
    video = clip.get_image_features(**pixels).pooler_output.mean(0, keepdim=True)
    wanted = clip.logit_scale.exp() * torch.cosine_similarity(video, clip(**tokens, **pixels).text_embeds)
    logits = network(batch_of(network, clips.rows[:1])).logits["sentiment"]
    torch.testing.assert_close(logits[0], wanted, atol=1e-5, rtol=0)


def test_only_prompts_and_the_projection_learn(build, clips):
    network = build("prompted-clip", text_depth=1, vision_depth=12).train()
    prompts = network.text.prompts, network.encoders["video"].prompts
    assert learning(network, clips.rows[:2]) == {
        "text.prompts",
        "encoders.video.prompts",
        "audio_projection.weight",
    }
    assert sum(parameter.requires_grad for parameter in network.parameters()) == 3
    assert [each.shape for each in prompts] == [(1, 3, 32), (2, 2, 32)]
    assert all(each.grad.abs().sum(2).all() for each in prompts)  # every token of every layer


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("toxvidlm", {"tuning": "frozen", "text_tuning": "lora", "context": 1, "precision": "bf16"}),
        ("late-fusion", {"audio_encoder": "mms", "precision": "bf16"}),
        ("prompted-clip", {"shots": 1, "precision": "bf16"}),
        ("prompted-clip", {"shots": 0}),
    ],
)
def test_a_run_reloads_and_predicts_the_same(settings_for, clips, tmp_path, model, changes):
    run = tc.train(model, clips, tmp_path / "run", settings_for(model, **changes))
    assert len(run.manifest.history) == (0 if changes.get("shots") == 0 else 2)
    rows = clips.split("test")
    assert load_run(tmp_path / "run").predict(rows.drop(columns="split")) == run.predict(rows)


def test_toxvidlm_learns_a_label_that_needs_all_three(settings_for, tmp_path):
    """Without `residual` it takes four times the clips, and that is left to benchmarks/video_models.py."""
    data = cue_data(tmp_path, train=240, held_out=48)
    changes = {"tuning": "frozen", "text_tuning": "full", "epochs": 20, "batch_size": 8, "residual": True}
    settings = settings_for("toxvidlm", tasks="toxicity", new_learning_rate=2e-3, **changes)
    run = tc.train("toxvidlm", data, tmp_path / "run", settings)
    assert tc.evaluate(run, data, baselines=False)[0].accuracy >= 0.9


def test_prompted_clip_needs_its_sound(settings_for, tmp_path):
    data, accuracy = cue_data(tmp_path, 48, 48, SOUND_AND_PICTURE), {}
    for modalities in ("audio,video", "video"):
        changes = {
            "modalities": modalities,
            "tasks": "toxicity",
            "epochs": 12,
            "batch_size": 8,
            "learning_rate": 0.01,
        }
        run = tc.train("prompted-clip", data, tmp_path / modalities, settings_for("prompted-clip", **changes))
        accuracy[modalities] = tc.evaluate(run, data, baselines=False)[0].accuracy
    assert accuracy["audio,video"] >= 0.9 > 0.8 >= accuracy["video"]


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("toxvidlm", {"text_encoder": "whisper"}, "cannot encode text"),
        ("toxvidlm", {"text_encoder": "clip-b16"}, "text|language model"),
        ("toxvidlm", {"audio_encoder": "hing-gpt"}, "cannot encode sound"),
        ("toxvidlm", {"video_encoder": "mms"}, "cannot encode video"),
        ("toxvidlm", {"frames": 3}, "2 at a time"),
        ("toxvidlm", {"soft_tokens": 64}, "Lower soft_tokens"),
        ("toxvidlm", {"attention_heads": 5}, "must divide 32"),
        ("late-fusion", {"video_encoder": "resnet", "tuning": "lora"}, "no attention layers"),
        ("prompted-clip", {"clip": "dinov2"}, "Name a CLIP"),
        ("prompted-clip", {"modalities": "audio"}, "needs video"),
        ("prompted-clip", {"template": "a " * 80 + "{}"}, "reads 77 tokens"),
        ("prompted-clip", {"class_texts": {"rude": "rude"}}, "the classes are: non-toxic, toxic"),
    ],
)
def test_settings_that_cannot_work_say_why(build, model, changes, message):
    with pytest.raises(CurateError, match=message):
        build(model, **changes)


def test_encoders_go_by_the_papers_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "HingGPT").mkdir()  # as a run of that name would make
    settings = model_class("toxvidlm").settings_class(text_encoder="HingGPT", video_encoder="TimeSformer")
    assert settings.text_encoder == "l3cube-pune/hing-gpt"
    assert settings.video_encoder == "facebook/timesformer-base-finetuned-k400"


@pytest.mark.parametrize("model", ["toxvidlm", "late-fusion", "prompted-clip"])
def test_whisper_trains_in_bf16_on_sound_that_is_not_cached(model, settings_for, clips, tmp_path):
    settings = settings_for(model, precision="bf16", cache_gigabytes=0, epochs=1)
    (epoch,) = tc.train(model, clips, tmp_path / "run", settings).manifest.history
    assert math.isfinite(epoch["validation_loss"])


@pytest.mark.parametrize("model", ["toxvidlm", "late-fusion", "prompted-clip"])
def test_video_networks_learn_from_partial_labels(settings_for, clips, tmp_path, model):
    rows = clips.rows.assign(sentiment=None, severity=clips.rows["severity"].mask(clips.rows.index % 3 > 0))
    data = replace(clips, rows=rows)
    run = tc.train(model, data, tmp_path / "run", settings_for(model, epochs=1))
    results = tc.evaluate(run, data, baselines=False, plots=tmp_path if model == "toxvidlm" else None)
    assert [(result.task, result.rows) for result in results] == [("toxicity", 3), ("severity", 1)]
    assert np.isfinite(list(run.manifest.history[0].values())).all()


def test_a_run_from_before_attend_to_attends_to_its_transcript(settings_for, clips, tmp_path):
    run = tc.train("toxvidlm", clips, tmp_path, settings_for("toxvidlm", epochs=0, attend_to="transcript"))
    stored = json.loads((tmp_path / "run.json").read_bytes())
    del stored["settings"]["attend_to"]
    (tmp_path / "run.json").write_text(json.dumps(stored), encoding="utf-8")
    assert load_run(tmp_path).predict(clips.rows[:2]) == run.predict(clips.rows[:2])
