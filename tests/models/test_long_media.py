import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toxcurate as tc
from tests.media import RATE, decode_sound, make_audio, make_video, silence, speech
from tests.models.tiny import CUES, text_data
from tests.models.tiny_speech import QUICK, hum, make_speech_encoder, speech_data
from toxcurate.errors import CurateError
from toxcurate.models.runs import load_run
from toxcurate.models.speech.long_media import media_rows
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.tables.own_exports import KIND

SENTENCES = ["Thanks, that is a lovely song.", "This is rubbish, you idiot."]


def changed(recipe, unit=None, **cut):
    update = {"cut": recipe.cut.model_copy(update=cut), "unit": unit or recipe.unit, "language": "en"}
    update["transcription"] = recipe.transcription.model_copy(update={"model": "openai/whisper-tiny"})
    return recipe.model_copy(update=update)


def stretches(path, inputs, unit=None, **cut):
    recipe = changed(load_recipe("detoxy"), unit, **cut)
    frames = []
    for rows in media_rows(path, inputs, recipe, path.parent):
        lengths = [len(decode_sound(clip)) / RATE for clip in rows[inputs[0]]]
        assert lengths == pytest.approx((rows["end"] - rows["start"]).tolist(), abs=0.05)
        frames.append(rows)
    rows = pd.concat(frames)
    assert rows["id"].is_unique and not any(Path(clip).exists() for clip in rows[inputs[0]])
    return rows[["start", "end"]].to_numpy()


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """The file, and the middle of the pause between its two sentences."""
    first, second = (speech(sentence) for sentence in SENTENCES)
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    make_audio(path, np.concatenate([silence(1), first, silence(2), second, silence(1)]))
    return path, 2 + len(first) / RATE


def test_windows_cover_the_whole_file(tmp_path):
    make_video(tmp_path / "film.mp4", 2.4, size=(32, 32), fps=10)
    found = stretches(tmp_path / "film.mp4", ("audio", "video"), "window", window_seconds=1)
    assert found == pytest.approx(np.array([[0, 1], [1, 2], [1.4, 2.4]]), abs=0.05)
    make_audio(tmp_path / "long.wav", hum("toxic", 20))
    assert stretches(tmp_path / "long.wav", ("audio",), "window", window_seconds=0.5)[:, 0].tolist() == [
        number / 2 for number in range(40)
    ]


def test_a_short_file_is_cut_only_if_it_holds_several_utterances(talk, tmp_path):
    assert len(stretches(talk[0], ("audio",))) == 2
    make_audio(tmp_path / "one.wav", sound := np.concatenate([silence(1), speech(SENTENCES[0]), silence(1)]))
    assert stretches(tmp_path / "one.wav", ("audio",)).tolist() == [
        [0, pytest.approx(len(sound) / RATE, abs=0.01)]
    ]


def test_sound_alone_is_cut_in_the_pauses(talk):
    path, pause = talk
    (start, before), (after, _) = stretches(path, ("audio",), max_seconds=5)
    assert 0.5 < start <= 1 and before < pause - 0.5 and pause + 0.5 < after <= pause + 1


def test_talk_without_a_pause_is_cut_to_the_longest_utterance(tmp_path):
    make_audio(tmp_path / "rant.wav", sound := speech("we were all along on a long and lonely way " * 3))
    found = stretches(tmp_path / "rant.wav", ("audio",), max_seconds=2)
    assert np.diff(found).max() <= 2.01 and np.diff(found).sum() > 0.9 * len(sound) / RATE
    assert (found[1:, 0] >= found[:-1, 1]).all()


def test_a_file_that_lacks_what_the_run_reads_says_so(tmp_path):
    make_audio(tmp_path / "quiet.wav", silence(3))
    make_video(tmp_path / "mute.mp4", 1, audio=False, size=(32, 32))
    for name, inputs, cause in (
        ("quiet.wav", ("audio",), "No speech"),
        ("quiet.wav", ("video",), "no picture"),
        ("mute.mp4", ("audio",), "no sound"),
    ):
        with pytest.raises(CurateError, match=cause):
            stretches(tmp_path / name, inputs, max_seconds=2)


def test_a_speech_run_scores_each_window(tmp_path):
    data = speech_data(tmp_path)
    data = replace(data, recipe=changed(data.recipe, "window", window_seconds=0.5))
    run = tc.train(
        "wav2vec2", data, tmp_path / "run", QUICK | {"encoder": make_speech_encoder(tmp_path / "net")}
    )
    labels = ["non-toxic", "toxic", "non-toxic"]
    make_audio(tmp_path / "call.wav", np.concatenate([hum(label, 0.5) for label in labels]))
    found = [(answer["start"], answer["toxicity"]) for answer in tc.predict(run, tmp_path / "call.wav")]
    assert found == list(zip([0, 0.5, 1], labels, strict=True))


def test_a_text_run_scores_each_transcribed_sentence(talk, tmp_path):
    data = text_data(60)
    run = tc.train("ngram", replace(data, recipe=changed(data.recipe)), tmp_path)
    kind, rude = tc.predict(run, talk[0])
    assert (kind["toxicity"], rude["toxicity"]) == ("non-toxic", "toxic")
    assert kind["end"] < talk[1] < rude["start"] and "lovely" in kind["text"]
    (rows,) = media_rows(talk[0], ("text",), run.manifest.recipe, tmp_path)
    assert rows["utterances"][0] == [(each["start"], each["end"], each["text"]) for each in (kind, rude)]
    (uncut,) = tc.predict(run, talk[0], whole=True)
    (tmp_path / "clips").mkdir()
    (tmp_path / "manifest.json").write_text(json.dumps({"kind": KIND}))
    (exported,) = tc.predict(run, shutil.copy(talk[0], tmp_path / "clips"))
    assert (
        (exported["start"], exported["text"]) == (0, uncut["text"]) == (0, f"{kind['text']} {rude['text']}")
    )
    (failure,) = tc.predict(run, talk[0], transcriber=str(tmp_path / "no-whisper"))
    assert "no-whisper" in failure["error"]


def test_two_step_learns_from_text_and_answers_from_sound(tmp_path):
    data = text_data(60)
    clips = [tmp_path / f"{label}.wav" for label in CUES]
    for clip, sentence in zip(clips, SENTENCES, strict=True):
        make_audio(clip, speech(sentence))
    # The validation rows' own text is wrong, so that only their sound gives the score.
    rows = data.rows.assign(audio=[str(clip) for clip in clips] * 30)
    rows.loc[rows["split"] != "train", "text"] = "lovely"
    run = tc.train(
        "two-step",
        replace(data, rows=rows, recipe=changed(data.recipe)),
        tmp_path / "run",
        {"text_model": "ngram"},
    )
    assert run.manifest.validation["toxicity"]["macro_f1"] == 1
    assert [answer["toxicity"] for answer in tc.predict(load_run(run.folder), clips)] == list(CUES)
    assert not (run.folder / "transcripts.json").exists()
