import os
import shutil
import time

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import VideoMAEImageProcessorPil

import toxcurate as tc
from tests.media import make_audio, make_video, silence, tone
from tests.models.fusion.architectures import save_checkpoint
from toxcurate.errors import CurateError
from toxcurate.models.encoders.audio import AudioEncoder
from toxcurate.models.encoders.cache import Cache
from toxcurate.models.encoders.pretrained import Tuning, load_model
from toxcurate.models.encoders.text import neighbours
from toxcurate.models.encoders.video import VideoEncoder, uniform_frames
from toxcurate.models.trainer.loop import Loop
from toxcurate.models.trainer.scratch import SCRATCH

FROZEN = Tuning("frozen")


def entries(folder):
    return sorted(folder.glob("*/*.safetensors"))


def test_frames_are_uniform_and_upright(tmp_path):
    def brightening(seconds, width, height):
        return np.full((height, width, 3), round(seconds * 100), np.uint8)

    clip = make_video(
        tmp_path / "a.mp4", 2, audio=False, picture=brightening, size=(64, 32), rotation=90, fps=20
    )
    frames = uniform_frames(clip, 4)
    assert [frame.size for frame in frames] == [(32, 64)] * 4
    assert [np.mean(frame) for frame in frames] == pytest.approx([25, 75, 125, 175], abs=3)
    assert len(uniform_frames(make_video(tmp_path / "b.mp4", 0.12, audio=False), 16)) == 16


def test_pixels_are_those_of_the_checkpoints_own_processor(tiny, clips):
    encoder, clip = VideoEncoder(tiny("videomae"), FROZEN, 4, 1, Cache(0)), clips.rows["video"][0]
    processor = VideoMAEImageProcessorPil.from_pretrained(tiny("videomae"))
    wanted = processor(uniform_frames(clip, 4), return_tensors="pt")["pixel_values"]
    torch.testing.assert_close(encoder.pixels([encoder.read(clip)]), wanted)


@pytest.mark.parametrize("name", ["whisper", "clap", "mms"])
def test_sound_of_any_length_is_heard_to_its_end(tiny, tmp_path, name):
    encoder = AudioEncoder(tiny(name), FROZEN, 8, Cache(0)).eval()
    sounds = [np.concatenate([tone(2, 300), end]) for end in (silence(0.5), tone(0.5, 3000))] + [tone(0.01)]
    paths = [make_audio(tmp_path / f"{number}.wav", sound) for number, sound in enumerate(sounds)]
    quiet, loud, brief, again = encoder([encoder.read(path) for path in [*paths, paths[0]]])
    assert (quiet[-1] - loud[-1]).abs().max() > 0.01
    assert brief.isfinite().all()
    assert torch.equal(quiet, again)


def test_whispers_padding_is_left_out(tiny, tmp_path):
    encoder = AudioEncoder(tiny("whisper"), FROZEN, 8, Cache(0))
    assert len(encoder.encode([encoder.read(make_audio(tmp_path / "a.wav", tone(0.5)))])[0]) == 25


def test_a_checkpoint_with_a_weight_missing_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("dinov2"), tmp_path / "broken")
    weights = load_file(folder / "model.safetensors")
    del weights["layernorm.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(CurateError, match=r"lacks the weight layernorm\.weight"):
        load_model(str(folder))


def test_neighbours_come_from_the_same_recording_and_are_near():
    table = [("a", 4, 5, "two"), ("b", 3, 4, "other"), ("a", 0, 1, "one"), ("a", 6, 7, "three")]
    table += [("a", 90, 91, "far"), ("a", None, None, "untimed")]
    rows = pd.DataFrame(table, columns=["source", "start", "end", "text"], index=[9, 8, 7, 6, 5, 4])
    assert neighbours(rows, 2, 30) == (
        ["one", "", "", "one two", "", ""],
        ["three", "", "two three", "", "", ""],
    )
    assert neighbours(rows[["text"]], 2, 30) == ([""] * 6, [""] * 6)
    whole = [(0, 1, "one"), (4, 5, "two"), (6, 7, "three")]
    assert neighbours(rows[:1].assign(utterances=[whole]), 1, 30) == (["one"], ["three"])


@pytest.mark.parametrize("model", ["toxvidlm", "late-fusion"])
@pytest.mark.parametrize("context", [0, 1])
def test_the_next_utterance_matters_only_as_context(build, clips, model, context):
    network = build(model, modalities="text", text_encoder="hing-gpt", context=context)
    kind, rude = (clips.rows[:2].assign(text=["bala", word]) for word in ("thanks", "idiot"))
    gap = network.predict_proba(kind)["toxicity"][0, 0] - network.predict_proba(rude)["toxicity"][0, 0]
    assert (abs(gap) > 1e-6) == bool(context)


def test_the_hing_encoders_are_given_roman_script(build):
    rows = pd.DataFrame({"text": ["पागल"]})
    for romanize, word in ((None, "pagal"), (False, "[UNK]")):
        encoder = build("late-fusion", modalities="text", romanize=romanize).encoders["text"]
        assert encoder.tokenizer.convert_ids_to_tokens(list(encoder.tokens(rows)[0].words)) == [word]


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("toxvidlm", {"tuning": "frozen", "audio_encoder": "mms", "precision": "bf16"}),
        ("late-fusion", {"tuning": "frozen", "video_tuning": "lora"}),
        ("prompted-clip", {"vision_tokens": 0}),
    ],
)
def test_the_cache_spares_decoding_and_changes_nothing(
    settings_for, clips, tmp_path, own_cache, monkeypatch, model, changes
):
    def weights(name, gigabytes):
        tc.train(model, clips, tmp_path / name, settings_for(model, cache_gigabytes=gigabytes, **changes))
        return load_file(tmp_path / name / "weights.safetensors")

    plain = weights("none", 0)
    assert not own_cache.exists()
    cold = weights("cold", 1)
    monkeypatch.delattr("toxcurate.models.encoders.video.Pictures")
    monkeypatch.delattr("toxcurate.models.encoders.audio.read_audio")
    torch.testing.assert_close([cold, weights("warm", 1)], [plain, plain], rtol=0, atol=0)


def test_no_frame_outlasts_training(settings_for, clips, tmp_path, monkeypatch):
    out, held, judge = tmp_path / "runs", [], Loop._finish_epoch
    monkeypatch.setenv("TOXCURATE_CACHE", str(tmp_path / "user"))
    monkeypatch.chdir(tmp_path)

    def judge_or_stop(loop):
        held.append(len(entries(out / SCRATCH)))
        if len(held) == 2:
            raise KeyboardInterrupt
        judge(loop)

    def files():
        return [path.name for path in tmp_path.rglob("*.safetensors")]

    monkeypatch.setattr(Loop, "_finish_epoch", judge_or_stop)
    settings = settings_for("late-fusion", modalities="video", epochs=1)
    with pytest.raises(KeyboardInterrupt):
        tc.train_repeatedly("late-fusion", clips, out, 2, settings, keep_splits=True)
    assert held[0] == held[1] > 0 and files() == ["weights.safetensors"]
    run = tc.train("late-fusion", clips, tmp_path / "single", settings)
    run.predict(clips.rows)
    tc.evaluate(run.folder, clips, baselines=False)
    assert files() == ["weights.safetensors"] * 2


def test_entries_are_keyed_on_content_and_encoder(clips, tmp_path, own_cache):
    first, second = clips.rows["video"][:2]
    folder, clip = save_checkpoint("dinov2", tmp_path / "a"), shutil.copy(first, tmp_path / "clip.mp4")

    def key(path, name=folder, frames=2, positions=1):
        return VideoEncoder(str(name), FROZEN, frames, positions, Cache(1)).examples([path])[0].key

    keys = [key(first)]
    assert key(clip, shutil.copytree(folder, tmp_path / "b")) == keys[0]
    keys += [key(shutil.copy(second, clip)), key(first, frames=4), key(first, positions=2)]
    keys.append(key(first, save_checkpoint("dinov2", folder, seed=1)))
    assert len(set(keys)) == 5


def test_a_damaged_or_full_cache_changes_no_prediction(build, clips, own_cache, capsys):
    wanted = build("late-fusion", tuning="frozen", cache_gigabytes=0).predict_proba(clips.rows[:3])
    cramped = build("late-fusion", tuning="frozen", cache_gigabytes=1e-6)
    np.testing.assert_equal(cramped.predict_proba(clips.rows[:3]), wanted)
    assert "no room" in capsys.readouterr().err
    assert 0 < sum(path.stat().st_size for path in entries(own_cache)) <= 1000
    for path in entries(own_cache):
        path.write_bytes(path.read_bytes()[:-9])
    np.testing.assert_equal(build("late-fusion", tuning="frozen").predict_proba(clips.rows[:3]), wanted)


def test_the_least_used_entries_make_room(own_cache):
    entry, days = {"features": torch.zeros(250)}, {"aa": 40, "bb": 3, "cc": 2, "dd": 1}
    for key in days:
        assert Cache(1).write(key, entry)
    for path in entries(own_cache):
        os.utime(path, (time.time() - days[path.stem] * 86_400,) * 2)
    cache = Cache(3.5e-6)
    assert cache.claim("bb")
    assert cache.write("ee", entry)
    assert [path.stem for path in entries(own_cache)] == ["bb", "dd", "ee"]
    assert [cache.write(key, entry) for key in ("ff", "gg")] == [True, False]
