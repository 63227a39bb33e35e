"""Words from other recognisers, and one source's own language."""

import json
import random
import shlex
from contextlib import closing
from itertools import pairwise

import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import make_audio, speech
from tests.records import all_sources
from tests.subtitled import make_subtitled, vote
from tests.workspace.test_formats import FORMATS, restore
from toxcurate.curate.transcription import with_items
from toxcurate.curate.transcripts.overrides import Overrides, last_overrides, transcribe_command
from toxcurate.curate.transcripts.recognisers import OwnRecogniser, Subtitles, Whisper
from toxcurate.curate.transcripts.stage import TranscriptionStage
from toxcurate.curate.transcripts.timed_words import timed_words
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Word
from toxcurate.text.spacing import join_words
from toxcurate.workspace.queries.sources import has_measured_times

TINY = "openai/whisper-tiny"
WHISPER = {
    "text": " Go away, you half-wit.",
    "segments": [
        {
            "start": 1.0,
            "end": 3.0,
            "text": " Go away, you half-wit.",
            "words": [
                {"word": " Go", "start": 1.0, "end": 1.4, "probability": 0.9},
                {"word": " away,", "start": 1.4, "end": 2.0, "probability": 0.8},
                {"word": " you", "start": 2.0, "end": 2.2, "probability": 0.7},
                {"word": " half", "start": 2.2, "end": 2.6, "probability": 0.6},
                {"word": "-wit.", "start": 2.6, "end": 3.0, "probability": 0.1},
            ],
        }
    ],
    "language": "en",
}
_ALIGNED = [
    {"word": "Room", "start": 1.0, "end": 1.5, "score": 0.9, "speaker": "SPEAKER_00"},
    {"word": "101"},
    {"word": "now.", "start": 2.5, "end": 3.0, "score": 0.5, "speaker": "SPEAKER_00"},
]
WHISPERX = {
    "segments": [{"start": 1.0, "end": 3.0, "text": " Room 101 now.", "words": _ALIGNED}],
    "word_segments": _ALIGNED,
}


def listed(curate, workspace, kind, *keys):
    return [tuple(row[key] for key in keys) for row in curate(workspace, "list", kind, "--json").rows]


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (
            WHISPER,
            "Whisper JSON",
            [(1, 1.4, "Go", 0.9), (1.4, 2, "away,", 0.8), (2, 2.2, "you", 0.7), (2.2, 3, "half-wit.", 0.1)],
        ),
        (WHISPERX, "WhisperX JSON", [(1, 1.5, "Room", 0.9), (1.5, 2.5, "101", None), (2.5, 3, "now.", 0.5)]),
    ],
)
def test_timed_words_beside_a_file_come_before_its_subtitles(
    curate, workspace, tmp_path, content, name, words
):
    path = make_subtitled(tmp_path / "talk.wav")
    path.with_suffix(".json").write_text(json.dumps(content))
    curate(workspace, "run", path, "--subtitles", "--no-clips")
    assert listed(curate, workspace, "words", "start", "end", "word", "confidence") == words
    ((text, flags),) = listed(curate, workspace, "items", "text", "flags")
    assert text == content["segments"][0]["text"].strip()
    assert ("low_confidence" in flags) == (content is WHISPER)
    assert listed(curate, workspace, "sources", "recogniser") == [(name,)]
    assert statuses(tc.transcribe(workspace, subtitles=True)) == ["skipped"]


@pytest.mark.parametrize(
    "text",
    ['{"id": "x", "formats": [{"segments": []}]}', '{"segments": [{"start": 0, "end": 9}]}', "[" * 9999, "{"],
    ids=["yt-dlp's", "chapters", "deep", "broken"],
)
def test_other_json_is_no_transcript(curate, workspace, tmp_path, text):
    path = make_audio(tmp_path / "talk.wav")
    path.with_suffix(".json").write_text(text)
    path.with_suffix(".info.json").write_text(json.dumps(WHISPER))
    curate(workspace, "scrape", path)
    assert workspace.db.execute("SELECT subtitles FROM sources").fetchone()[0] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(WHISPER)[:-40], "line 1"),
        (json.dumps(WHISPER).replace('"end": 1.4', '"end": 0.4'), "words.0: Value error, it ends before"),
        (json.dumps(WHISPER).replace("0.9", "90"), "words.0.probability"),
    ],
    ids=["cut short", "backwards", "percent"],
)
def test_a_bad_transcript_names_its_fault(curate, workspace, tmp_path, text, message):
    make_audio(tmp_path / "talk.wav", seconds=4).with_suffix(".json").write_text(text)
    curate(workspace, "scrape", tmp_path / "talk.wav")
    (row,) = curate(workspace, "transcribe", "--subtitles", "--json", ok=False).rows
    assert message in row["detail"]


@pytest.mark.parametrize("text", ["これはiPhone Proです。", "สวัสดี ครับ"])
def test_letters_timed_one_by_one_keep_the_segments_spacing(text):
    letters = [{"word": c, "start": n / 10, "end": (n + 1) / 10} for n, c in enumerate(text) if c != " "]
    assert join_words(timed_words({"segments": [{"text": text, "words": letters}]}, 9).words) == text


def test_a_transcriber_s_times_must_be_seconds():
    with pytest.raises(ValueError, match="times are in seconds"):
        timed_words({"segments": [{"start": 1000, "end": 3000, "text": "Hi"}]}, 4)


def test_segments_without_word_times_are_cues():
    found = timed_words({"segments": [{"start": 1, "end": 2, "text": " go on"}]}, 9)
    assert (found.words, found.origin) == ([Word(1, 1.5, "go"), Word(1.5, 2, "on")], "subtitles")


class Scripted:
    name = "scripted-1"

    def __init__(self, *results):
        self.results, self.languages = list(results), []

    def transcribe(self, path, language):
        assert path.is_file()
        self.languages.append(language)
        result = self.results.pop(0) if self.results else [Word(0.2, 1.5, "Please leave the house today.")]
        if isinstance(result, Exception):
            raise result
        return result


@pytest.fixture
def ids(curate, workspace, tmp_path):
    for seed in range(4):
        make_audio(tmp_path / "in" / f"{seed}.wav", seconds=4, seed=seed)
    return [row["source"] for row in curate(workspace, "scrape", tmp_path / "in", "--json").rows]


def test_a_transcriber_object_works_once_and_fails_one_source_at_a_time(curate, workspace, ids):
    own = Scripted(OSError("no reply"), "plain text", [{"start": 1, "end": 2, "word": "Hi."}], WHISPER)
    outcomes = tc.transcribe(workspace, transcriber=own)
    assert statuses(outcomes) == ["failed", "failed", "done", "done"]
    assert "no reply" in outcomes[0].detail and "cannot be used" in outcomes[1].detail
    assert listed(curate, workspace, "items", "text") == [("Hi.",), ("Go away, you half-wit.",)]
    assert statuses(tc.transcribe(workspace, transcriber=own)) == ["skipped", "skipped", "done", "done"]
    assert statuses(tc.transcribe(workspace)) == ["skipped"] * 4
    assert listed(curate, workspace, "sources", "recogniser") == [("scripted-1",)] * 4
    own.name = "scripted-2"
    assert statuses(tc.transcribe(workspace, transcriber=own)) == ["done"] * 4
    for wrong in (
        {"transcriber": len},
        {"transcriber": own, "model": TINY},
        {"transcriber": own, "ray": True},
    ):
        with pytest.raises(CurateError, match="transcriber"):
            tc.transcribe(workspace, **wrong)


def test_a_chosen_language_outlasts_an_interruption_and_the_recipe(curate, workspace, ids):
    def waiting():
        return curate(workspace, "status", "--json").rows[0]["to_transcribe"]

    configure(workspace, language="hi", cut={"min_hindi_share": 0.5})
    own = Scripted()
    tc.transcribe(workspace, transcriber=own)
    with closing(TranscriptionStage(workspace, transcriber=own).run(ids[:2], language="en-IN")) as running:
        next(with_items(workspace, running))
    assert waiting() == 1
    assert statuses(tc.transcribe(workspace, transcriber=own)) == ["skipped"] * 3 + ["done"]
    assert (own.languages[4:], waiting()) == (["en", "en"], 0)
    held = ["mostly_english" in flags for (flags,) in listed(curate, workspace, "sources", "flags")]
    assert held == [False, False, True, True]

    configure(workspace, language="ta")
    assert statuses(tc.transcribe(workspace, transcriber=own)) == ["skipped", "skipped", "done", "done"]
    assert statuses(tc.transcribe(workspace, ids[:1], language="auto", transcriber=own)) == ["done"]
    languages = listed(curate, workspace, "sources", "language", "chosen_language")
    assert (languages, waiting()) == ([("ta", None), ("en", "en"), ("ta", None), ("ta", None)], 0)


def test_the_command_sets_one_sources_language(curate, workspace, tmp_path):
    configure(workspace, language="de", transcription={"model": TINY})
    path = make_audio(tmp_path / "a.wav", speech("Thank you for your help."))
    source = curate(workspace, "scrape", path, "--json").rows[0]["source"]
    assert "--source" in curate(workspace, "transcribe", "--language", "en", ok=False).stderr
    command = ("transcribe", "--source", source, "--json", "--language")
    assert "language code" in curate(workspace, *command, "English", ok=False).stderr
    assert "does not know the language zu" in curate(workspace, *command, "zu", ok=False).stderr
    assert listed(curate, workspace, "sources", "chosen_language") == [(None,)]
    assert [curate(workspace, *command, "en").rows[0]["status"] for _ in range(2)] == ["done", "skipped"]
    assert listed(curate, workspace, "items", "text") == [("Thank you for your help.",)]
    assert listed(curate, workspace, "sources", "language", "recogniser") == [("en", TINY)]
    # A longer lexicon is no reason to transcribe a whole workspace again.
    (workspace.root / "words.txt").write_text("chump", encoding="utf-8")
    configure(workspace, lexicon={"file": "words.txt"})
    assert [row["status"] for row in curate(workspace, "transcribe", "--json").rows] == ["skipped"]


def test_setting_a_language_keeps_the_model_that_was_last_given(curate, workspace, tmp_path):
    configure(workspace, language="de", transcription={"model": "./absent"})
    path = make_audio(tmp_path / "a.wav", speech("Thank you for your help."))
    source = curate(workspace, "run", path, "--model", TINY, "--json").rows[0]["source"]
    curate(workspace, "transcribe", "--source", source, "--language", "en")
    assert listed(curate, workspace, "sources", "language", "recogniser") == [("en", TINY)]


@pytest.mark.parametrize(("language", "remedy"), [("ger", "Use de"), ("HIN", "Use hi"), ("xx", "such as hi")])
def test_an_unknown_language_is_refused_before_anything_is_stored(curate, workspace, ids, language, remedy):
    tc.transcribe(workspace, transcriber=Scripted())
    before = list(workspace.db.iterdump())
    options = ("--source", ids[0], "--language", language, "--subtitles")
    assert remedy in curate(workspace, "transcribe", *options, ok=False).stderr
    assert list(workspace.db.iterdump()) == before


def test_a_user_s_recogniser_may_know_languages_that_whisper_lacks(workspace, ids):
    own = Scripted()
    assert statuses(tc.transcribe(workspace, ids[:1], language="bho", transcriber=own)) == ["done"]
    assert own.languages == ["bho"]


def said(speaker, start, text, seconds=0.4):
    return [
        Word(round(start + n * seconds, 3), round(start + (n + 1) * seconds, 3), word, speaker=speaker)
        for n, word in enumerate(text.split())
    ]


def as_whisperx(words):
    timed = [{"word": w.text, "start": w.start, "end": w.end, "speaker": w.speaker} for w in words]
    return {"segments": [{"words": timed, "speaker": words[0].speaker}]}


@pytest.mark.parametrize("form", [list, as_whisperx])
def test_a_user_s_speakers_cut_turns_as_those_of_subtitles_do(curate, workspace, tmp_path, form):
    plan, insult = "I was trying to explain the whole plan.", "Shut up, you idiot."
    words = said("Asha", 0.5, plan) + said("Ravi", 1.3, insult) + said("Asha", 5, "that was rude and")
    words += said("Ravi", 6.6, "so what", 0.1) + said("Asha", 6.8, "you know it is")
    tc.scrape(workspace, make_audio(tmp_path / "talk.wav", seconds=10))
    tc.transcribe(workspace, transcriber=Scripted(form(sorted(words, key=lambda word: word.start))))
    items = listed(curate, workspace, "items", "speaker", "text", "flags")
    assert [(speaker, text, "overlapping_speech" in flags) for speaker, text, flags in items] == [
        ("Asha", plan, True),
        ("Ravi", insult, True),
        ("Asha", "that was rude and", False),
        ("Ravi", "so what", False),
        ("Asha", "you know it is", False),
    ]


def test_a_user_s_speakers_reach_the_export(make_workspace, tmp_path):
    workspace = configure(make_workspace("detoxy"), modalities=["text"])
    (scraped,) = tc.scrape(workspace, make_audio(tmp_path / "talk.wav", seconds=6))
    words = said("Asha", 0.5, "That was rude and") + said("SPEAKER_01", 2.1, "so what if it was.")
    tc.transcribe(workspace, transcriber=Scripted(words))
    for item in list(tc.list_items(workspace)):
        vote(workspace, item["id"], [{"toxicity": "non-toxic"}] * 3)
    tc.export(workspace, tmp_path / "out", select=False, format="csv")
    speakers = tc.read_dataset(tmp_path / "out").rows["speaker"]
    assert sorted(speakers) == ["Asha", f"SPEAKER_01 in {scraped.subject}"]


@pytest.mark.parametrize("seed", range(20))
def test_every_timed_word_keeps_its_speaker_and_only_flagged_words_overlap(seed):
    rng = random.Random(seed)
    starts = sorted(round(rng.uniform(0, 20), 2) for _ in range(40))
    words = [
        Word(
            start, start + rng.choice([0, 0.2, 0.6]), f"w{n}{rng.choice(['', '.'])}", speaker=rng.choice("AB")
        )
        for n, start in enumerate(starts)
    ]
    found = timed_words(as_whisperx(words), 30).words
    assert sorted((w.text, w.speaker) for w in found) == sorted((w.text, w.speaker) for w in words)
    alone = [word for word in found if "overlapping_speech" not in word.flags]
    assert all(one.end <= other.start for one, other in pairwise(alone))


def test_whether_word_times_are_measured_does_not_depend_on_confidences(workspace, ids):
    def with_numerals(*numerals):
        return {"segments": [{"words": [_ALIGNED[0], *({"word": n} for n in numerals), _ALIGNED[2]]}]}

    cues = {"segments": [{"start": 1, "end": 2, "text": "go on"}]}
    results = said(None, 1, "no confidence here"), with_numerals("101"), with_numerals("98765", "43210"), cues
    tc.transcribe(workspace, transcriber=Scripted(*results))
    assert [has_measured_times(workspace, source) for source in ids] == [True, True, False, False]


@pytest.mark.parametrize(
    ("typed", "overrides"),
    [
        ("", Overrides()),
        ("--no-subtitles", Overrides(None, False)),
        ("--model 'my models/ours'", Overrides("my models/ours")),
        ("--model openai/whisper-tiny --subtitles", Overrides(TINY, True)),
    ],
)
def test_format_4_keeps_its_last_options(tmp_path, typed, overrides):
    with restore(FORMATS / "4", tmp_path / "old") as db:
        (stored,) = db.execute("SELECT value FROM meta WHERE key = 'transcribe_overrides'").fetchone()
        words = json.dumps(dict.fromkeys(json.loads(stored), shlex.split(typed)))
        db.execute("UPDATE meta SET value = ? WHERE key = 'transcribe_overrides'", [words])
    with tc.Workspace(tmp_path / "old") as opened:
        assert last_overrides(opened) == overrides
        assert transcribe_command(opened) == f"curate transcribe {typed}".strip()


def test_what_earlier_releases_transcribed_is_not_transcribed_again(workspace, tmp_path):
    """A change to these digests has every workspace transcribed again."""
    tc.scrape(workspace, make_subtitled(tmp_path / "talk.wav", [(1, 2, "Hello there.")]))
    (source,) = all_sources(workspace)
    recognisers = Whisper(workspace, TINY), Subtitles(workspace), OwnRecogniser(workspace, Scripted())
    assert [recogniser.method(source) for recogniser in recognisers] == [
        "3a1b73c6806ca6fd",
        "1f731e0b966cd547",
        "02feb2ebc9fb6739",
    ]
