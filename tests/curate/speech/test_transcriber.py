"""The whole transcriber, with whisper-base on synthetic speech."""

import re
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.media import make_audio, silence, speech, tone
from toxcurate.curate.speech.decoding import Decoding
from toxcurate.curate.speech.openvino_runtime import decoder_threads
from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber, Transcript
from toxcurate.errors import CurateError

SENTENCES = ["Good morning, everybody.", "I love this music.", "Thank you for your help."]


def bare(text):
    return re.findall(r"[a-z']+", text.lower())


def said(transcript):
    return bare(" ".join(word.text for word in transcript.words))


def with_pauses(texts, seconds):
    """The sound, and where each text is heard in it."""
    sound, spans = silence(seconds), []
    for text in texts:
        part = speech(text)
        loud = np.flatnonzero(np.abs(part) > 0.005)
        spans.append((len(sound) + loud[[0, -1]]) / 16_000)
        sound = np.concatenate([sound, part, silence(seconds)])
    return sound, spans


@pytest.fixture
def hear(transcriber, tmp_path):
    def transcribe(sound, language="en"):
        (result,) = transcriber.transcribe([Recording("a", make_audio(tmp_path / "a.wav", sound), language)])
        return result

    return transcribe


def test_words_keep_their_times_across_long_silences(hear):
    sound, spans = with_pauses(SENTENCES, 20)
    result = hear(sound, language=None)
    assert (result.language, said(result), result.doubts) == ("en", bare(" ".join(SENTENCES)), [])
    assert result.duration == pytest.approx(len(sound) / 16_000)
    assert all(a.start < a.end <= b.start for a, b in pairwise(result.words))
    words = iter(result.words)
    for text, span in zip(SENTENCES, spans, strict=True):
        own = [next(words) for _ in text.split()]
        assert [own[0].start, own[-1].end] == pytest.approx(span.tolist(), abs=0.15)


def test_english_stays_english_when_hindi_is_set(hear):
    result = hear(with_pauses(SENTENCES, 0.3)[0], language="hi-IN")
    assert (result.language, said(result)) == ("hi", bare(" ".join(SENTENCES)))


def test_hindi_is_never_written_in_urdu_script(hear):
    result = hear(speech("आज मौसम बहुत अच्छा है और हम बाज़ार जा रहे हैं।", voice="hi"), language="hi")
    assert result.words
    assert not re.search("[\u0600-\u06ff]", "".join(word.text for word in result.words))


def test_profanity_is_verbatim(hear):
    text = "What the fuck is this shit? You are a fucking asshole."
    assert said(hear(speech(text))) == bare(text)


def test_a_repeated_insult_is_kept_as_often_as_it_is_said(hear):
    result = hear(np.tile(speech("You are so stupid!"), 9))
    assert said(result).count("stupid") == 9


@pytest.mark.parametrize(
    "sound",
    [
        silence(0.005),
        silence(40),
        np.random.default_rng(0).normal(0, 0.1, 160_000).astype(np.float32),
        np.concatenate([tone(0.4, 220 * 2 ** (step / 12)) for step in [0, 4, 7, 12, 7, 4] * 4]),
    ],
    ids=["an instant", "silence", "noise", "a tune"],
)
def test_nothing_is_invented(hear, sound):
    result = hear(sound, language=None)
    assert (result.words, result.doubts, result.language) == ([], [], None)


@pytest.mark.parametrize("gain", [0.002, 0.02])
def test_a_quiet_recording_is_heard_as_a_loud_one_is(hear, gain):
    sound, spans = with_pauses(SENTENCES, 2)
    result = hear(sound * gain)
    assert (said(result), result.duration) == (bare(" ".join(SENTENCES)), pytest.approx(len(sound) / 16_000))
    assert result.words[-1].end == pytest.approx(spans[-1][1], abs=0.15)
    assert not any("faint_speech" in word.flags for word in result.words)


def test_a_quiet_voice_after_a_loud_one_is_heard(hear):
    result = hear(
        np.concatenate([speech(SENTENCES[0]), silence(4), 0.004 * speech(SENTENCES[2]), silence(2)])
    )
    assert said(result) == bare(f"{SENTENCES[0]} {SENTENCES[2]}")


def test_a_window_that_hits_the_token_limit_is_continued(hear, transcriber, monkeypatch):
    monkeypatch.setattr(transcriber._decoding, "_max_tokens", 16)
    result = hear(with_pauses(SENTENCES, 0.5)[0])
    assert (said(result), result.doubts) == (bare(" ".join(SENTENCES)), [])


def test_speech_that_never_gets_words_is_reported(hear, monkeypatch):
    decode = Decoding.decode
    monkeypatch.setattr(Decoding, "decode", lambda *given: [replace(d, tokens=[]) for d in decode(*given)])
    sound, (span,) = with_pauses(SENTENCES[1:2], 2)
    (doubt,) = hear(sound).doubts
    assert (doubt.reason, [doubt.start, doubt.end]) == ("missed_speech", pytest.approx(span, abs=0.3))


def test_bad_files_do_not_stop_the_others_and_nothing_is_mixed_up(transcriber, tmp_path, monkeypatch):
    monkeypatch.setattr(transcriber._runtime, "batch_size", 2)
    good = [
        Recording(text, make_audio(tmp_path / f"{i}.wav", speech(text)), "en")
        for i, text in enumerate(SENTENCES)
    ]
    (tmp_path / "text.mp4").write_text("not a video")
    bad = [
        Recording("unreadable", tmp_path / "text.mp4"),
        Recording("missing", tmp_path / "gone.wav"),
        Recording("unknown-language", good[0].path, "klingon"),
    ]
    seconds = []
    results = list(
        transcriber.transcribe((r for pair in zip(bad, good, strict=True) for r in pair), seconds.append)
    )
    assert [(r.key, r.reason) for r in results if isinstance(r, Failure)] == [(r.key, r.key) for r in bad]
    transcripts = [r for r in results if isinstance(r, Transcript)]
    assert {r.key: said(r) for r in transcripts} == {text: bare(text) for text in SENTENCES}
    assert sum(seconds) == pytest.approx(sum(r.duration for r in transcripts))


def test_a_transcript_depends_on_neither_its_neighbours_nor_the_threads(tmp_path):
    # Rounding shows only where the model is unsure.
    hard = (
        "The committee wrangled for hours over a peculiar quay, "
        "whose warehouses smelt of tar, cloves and wet rope"
    )
    recordings = [
        Recording(text, make_audio(tmp_path / f"{i}.wav", speech(f"{text} {hard}", words_per_minute=220)))
        for i, text in enumerate(SENTENCES)
    ]
    together = list(Transcriber("openai/whisper-tiny", runtime="openvino").transcribe(recordings))
    transcriber = Transcriber("openai/whisper-tiny", runtime="openvino", threads=1)
    alone = [result for recording in recordings[::-1] for result in transcriber.transcribe([recording])]
    assert all(result.words for result in together)
    assert together == alone[::-1]


@pytest.fixture
def shorts(tmp_path):
    return [
        Recording(f"{i}", make_audio(tmp_path / f"{i}.wav", speech(text)), "en")
        for i, text in enumerate(SENTENCES * 2)
    ]


def test_pytorch_batches_short_recordings_and_fetches_no_logits(shorts, monkeypatch):
    transcriber = Transcriber("openai/whisper-tiny", runtime="torch")
    runtime, batches, fetched = transcriber._runtime, [], []
    encode, to_host = runtime.encode, runtime.arrays.to_host
    monkeypatch.setattr(runtime, "encode", lambda windows: batches.append(len(windows)) or encode(windows))
    watched = replace(runtime.arrays, to_host=lambda values: fetched.append(values.shape) or to_host(values))
    monkeypatch.setattr(transcriber._decoding, "_arrays", watched)
    assert [said(result) for result in transcriber.transcribe(shorts)] == [*map(bare, SENTENCES * 2)]
    assert max(batches) > 1
    # The attention comes once a batch. All else is a few numbers a row.
    assert [shape[-1] for shape in fetched if shape[-1] > 100] == [1500] * len(batches)


@pytest.mark.parametrize("room", [0, 1])
def test_running_out_of_memory_halves_the_batch_or_is_explained(transcriber, shorts, monkeypatch, room):
    runtime, start = transcriber._runtime, transcriber._runtime.start

    def start_if_there_is_room(encodings):
        if len(encodings) > room:
            raise MemoryError
        return start(encodings)

    monkeypatch.setattr(runtime, "mixes_recordings", True)
    monkeypatch.setattr(runtime, "batch_size", 12)
    monkeypatch.setattr(runtime, "start", start_if_there_is_room)
    if room:
        assert [said(result) for result in transcriber.transcribe(shorts)] == [*map(bare, SENTENCES * 2)]
        assert runtime.batch_size == 1
    else:
        with pytest.raises(CurateError, match="Transcribing ran out of memory"):
            list(transcriber.transcribe(shorts))


def test_no_two_threads_share_a_head_of_attention():
    assert [decoder_threads(20, cores) for cores in (1, 2, 3, 4, 8, 16, 64)] == [1, 2, 2, 4, 5, 10, 20]


def test_a_long_recording_is_not_held_in_memory(transcriber, tmp_path):
    sound = silence(20 * 60)
    path = make_audio(tmp_path / "long.wav", sound)
    tracemalloc.start()
    (result,) = transcriber.transcribe([Recording("a", path)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.duration == 20 * 60
    assert peak < sound.nbytes / 10


def test_real_speech_gets_its_words_at_the_right_times(transcriber, shared_data, tmp_path):
    from toxcurate.curate.media.audio import read_audio

    sound = read_audio(shared_data / "speech" / "timed.opus", 0, 26)
    (result,) = transcriber.transcribe([Recording("a", make_audio(tmp_path / "a.wav", sound), "en")])
    rows = (shared_data / "speech" / "timed.words.tsv").read_text(encoding="utf-8").splitlines()[1:]
    truth = [(float(start), float(end), text) for start, end, _, text in map(str.split, rows)]
    errors = [
        abs(word.start - start) + abs(word.end - end)
        for word in result.words
        for start, end, text in truth
        if bare(word.text) == [text] and abs(word.start - start) < 0.5
    ]
    assert len(errors) > 0.8 * sum(end < 26 for _, end, _ in truth)
    assert np.mean(errors) / 2 < 0.045
