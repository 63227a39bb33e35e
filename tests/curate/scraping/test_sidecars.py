"""Subtitles are used only where they fit the file. Otherwise the speech is heard, and the user is told."""

import json

import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import make_audio, speech
from tests.records import all_sources

URL = "https://www.youtube.com/watch?v=abcdefghijk"
HEARD = "Heard."


class Listener:
    name = "listener"

    def transcribe(self, path, language):
        return [tc.Word(0.5, 1.5, HEARD)]


@pytest.fixture
def talk(tmp_path):
    return make_audio(tmp_path / "in" / "talk.wav", seconds=10)


def describe(media, **facts):
    media.with_suffix(".info.json").write_text(json.dumps({"webpage_url": URL, "duration": 10} | facts))


def subtitle(media, ending, start=1, end=3, language=None):
    """Writes a file whose only word is its own ending."""
    if ending.endswith(".json"):
        word = {"word": ending, "start": start, "end": end}
        text = json.dumps({"segments": [{"words": [word]}], "language": language})
    else:
        header = f"Kind: captions\nLanguage: {language}\n" if language else ""
        text = f"WEBVTT\n{header}\n00:{start:06.3f} --> 00:{end:06.3f}\n{ending}\n"
    media.with_suffix(ending).write_text(text)
    return media.with_suffix(ending)


def words(workspace):
    tc.transcribe(workspace, subtitles=True, transcriber=Listener())
    return " ".join(word["word"] for word in tc.list_words(workspace))


@pytest.mark.parametrize(
    ("recipe", "described", "endings", "used"),
    [
        (None, "en", [".de.vtt"], HEARD),
        (None, "en-US", [".de.vtt", ".en-de.vtt", ".en.vtt", ".vtt"], ".en.vtt"),
        (None, "en", [".en-GB.srt"], ".en-GB.srt"),
        (None, "en", [".eng-US.vtt"], ".eng-US.vtt"),
        ("de", None, [".ger.srt"], ".ger.srt"),
        ("de", None, [".und.srt"], ".und.srt"),
        (None, "und", [".en.vtt", ".hi-orig.vtt"], ".hi-orig.vtt"),
        (None, None, [".de.vtt"], ".de.vtt"),
        (None, "und", [".de.vtt"], HEARD),
        (None, None, [".de.vtt", ".en.vtt"], HEARD),
        (None, None, [".de.vtt", ".wav.srt"], ".wav.srt"),
        ("en", None, [".de.vtt"], HEARD),
        ("hi", None, [".en.srt", ".hi.srt"], ".hi.srt"),
        ("hi", "en", [".en.vtt", ".hi.vtt"], HEARD),
    ],
)
def test_subtitles_must_be_in_the_language_that_is_spoken(
    curate, make_workspace, talk, recipe, described, endings, used
):
    workspace = make_workspace("detoxy", recipe)
    if described:
        describe(talk, language=described)
    for ending in endings:
        subtitle(talk, ending)
    [row] = curate(workspace, "scrape", talk, "--json").rows
    assert words(workspace) == used
    assert (f"talk{endings[0]} is not used" in row["detail"]) == (used == HEARD)


@pytest.mark.parametrize("ending", [".vtt", ".json"])
@pytest.mark.parametrize("language", ["en", "de"])
def test_a_file_may_state_its_own_language(make_workspace, talk, ending, language):
    workspace = make_workspace("detoxy")
    describe(talk, language="en")
    subtitle(talk, ending, language=language)
    tc.scrape(workspace, talk)
    assert words(workspace) == (ending if language == "en" else HEARD)


def test_the_curator_settles_the_language_either_way(curate, make_workspace, talk):
    workspace = make_workspace("detoxy", "hi")
    describe(talk, language="en")
    subtitle(talk, ".de.srt")
    [row] = curate(workspace, "scrape", talk, "--json").rows
    assert f"`curate transcribe --source {row['source']} --language de`" in row["detail"]
    tc.transcribe(workspace, row["source"], language="de", transcriber=Listener())
    curate(workspace, "scrape", talk)
    assert words(workspace) == ".de.srt"
    [outcome] = tc.transcribe(workspace, row["source"], subtitles=True, transcriber=Listener(), language="ta")
    assert (outcome.reason, words(workspace)) == ("unfit-subtitles", HEARD)
    assert "its language is de, and the speech is stated to be in ta" in outcome.detail


@pytest.mark.parametrize("ending", [".srt", ".json"])
@pytest.mark.parametrize(("start", "end", "fits"), [(8, 12, True), (8, 19, False), (10.5, 12, False)])
def test_subtitles_must_end_with_the_media(curate, workspace, talk, ending, start, end, fits):
    subtitle(talk, ending, start, end)
    [row] = curate(workspace, "scrape", talk, "--json").rows
    assert words(workspace) == (ending if fits else HEARD)
    assert (f"it runs to {end} s, and the media lasts 10 s" in row["detail"]) != fits


def test_a_transcript_that_does_not_fit_gives_way_to_subtitles_that_do(workspace, talk):
    subtitle(talk, ".json", 15, 16)
    subtitle(talk, ".srt")
    assert "talk.json is not used" in tc.scrape(workspace, talk)[0].detail
    assert words(workspace) == ".srt"


@pytest.mark.parametrize(
    ("facts", "is_whole"),
    [
        ({"duration": 20, "section_start": 10, "section_end": 20}, False),
        ({"duration": 20, "section_start": 0, "section_end": 10}, False),
        ({"duration": 11, "section_start": 1}, False),
        ({"duration": None, "section_start": 0, "section_end": 10}, False),
        ({"duration": 15}, False),
        ({"section_start": 0, "section_end": 10}, True),
    ],
)
def test_a_section_takes_neither_the_video_s_subtitles_nor_its_address(
    curate, workspace, talk, facts, is_whole
):
    describe(talk, language="en", **facts)
    subtitle(talk, ".en.vtt")
    [row] = curate(workspace, "scrape", talk, "--json").rows
    assert (words(workspace), all_sources(workspace)[0].url) == (
        (".en.vtt", URL) if is_whole else (HEARD, None)
    )
    assert ("talk.en.vtt is not used" in row["detail"]) != is_whole
    for ending in (".json",) if is_whole else (".srt", ".json"):  # made for this file, and not by yt-dlp
        subtitle(talk, ending)
        curate(workspace, "scrape", talk)
        assert words(workspace) == ending


@pytest.mark.slow
def test_the_speech_model_hears_what_has_only_a_translation(curate, make_workspace, tmp_path):
    workspace = make_workspace("detoxy", "en")
    media = make_audio(tmp_path / "talk.wav", speech("Thank you for your help."))
    subtitle(media, ".de.vtt", 0, 1)
    curate(workspace, "run", media, "--subtitles", "--model", "openai/whisper-tiny", "--no-clips")
    assert [item["text"] for item in tc.list_items(workspace)] == ["Thank you for your help."]


@pytest.fixture
def store_unchecked(make_workspace, talk):
    """Leaves a workspace as 0.4.0 did: it has words from subtitles that were stored without a language."""

    def store(given):
        workspace = configure(make_workspace("detoxy"), transcription={"subtitles": True})
        subtitle(talk, ".vtt")
        tc.scrape(workspace, talk)
        assert words(workspace) == ".vtt"
        talk.with_suffix(".vtt").unlink()
        workspace.path(all_sources(workspace)[0].subtitles).write_bytes(given().read_bytes())
        return workspace

    return store


def test_stored_subtitles_that_are_too_long_give_way_to_speech(store_unchecked, talk):
    workspace = store_unchecked(lambda: subtitle(talk, ".en.vtt", 15, 17))
    assert words(workspace) == HEARD
    assert [outcome.status for outcome in tc.transcribe(workspace)] == ["skipped"]


@pytest.mark.parametrize(("described", "used"), [("en", HEARD), (None, ".de.vtt")])
def test_scraping_again_drops_stored_subtitles_only_if_they_are_known_not_to_fit(
    store_unchecked, talk, described, used
):
    workspace = store_unchecked(lambda: subtitle(talk, ".de.vtt"))
    describe(talk, language=described)
    tc.scrape(workspace, talk)
    assert tc.status(workspace).to_transcribe == (used == HEARD)
    assert words(workspace) == used
