"""A forgotten video is known by its sound in another file. All media here is synthetic."""

import numpy as np
import pytest

import toxcurate as tc
from tests.curate.test_joins import MUSIC, add, said, talk
from tests.media import RATE, babble, make_audio, make_video

SOUND = np.r_[MUSIC, babble(30, seed=1)]


@pytest.fixture(params=["transcribed", "not transcribed"])
def forgotten(request, workspace, tmp_path):
    path = talk(tmp_path / "original.wav", SOUND, said(30, 1), start=13)
    (source,) = (
        add(workspace, [path]) if request.param == "transcribed" else [tc.scrape(workspace, path)[0].subject]
    )
    tc.forget(workspace, source)
    return source


def stored(workspace):
    files = [path for path in workspace.path("media").rglob("*") if path.is_file()]
    tables = ("sources", "words", "fingerprints", "phrases", "source_aliases")
    return len(files) + sum(
        workspace.db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables
    )


def test_it_is_refused_in_another_file_and_nothing_is_stored(workspace, curate, tmp_path, forgotten):
    paths = [
        talk(tmp_path / "encoded.mp3", SOUND / 3, said(30, 1), start=13, bit_rate=16_000),
        make_audio(tmp_path / "trimmed.opus", SOUND[20 * RATE + 123 :][: 8 * RATE], bit_rate=24_000),
        make_video(tmp_path / "padded.mp4", sound=np.r_[babble(15, seed=2), SOUND], fps=10),
    ]
    rows = curate(workspace, "scrape", *paths, "--json").rows
    assert [(row["status"], row["reason"]) for row in rows] == [("skipped", "forgotten")] * 3
    assert all(f"curate part {row['source']} {forgotten}" in row["detail"] for row in rows)
    assert stored(workspace) == 0


def test_a_video_with_its_music_is_taken(workspace, tmp_path, forgotten):
    sounds = [np.r_[MUSIC, babble(8, seed=3)], np.r_[MUSIC + babble(13, seed=4), babble(1, seed=5)]]
    done = tc.scrape(workspace, [make_audio(tmp_path / f"{n}.wav", sound) for n, sound in enumerate(sounds)])
    assert [(outcome.status, outcome.reason) for outcome in done] == [("done", None)] * 2


def test_the_music_alone_is_taken_once_a_transcript_has_shown_where_the_speech_was(workspace, tmp_path):
    tc.forget(workspace, *add(workspace, [talk(tmp_path / "original.wav", SOUND, said(30, 1), start=13)]))
    (outcome,) = tc.scrape(workspace, make_audio(tmp_path / "music.mp3", MUSIC))
    assert outcome.status == "done" and "forget" not in outcome.detail


def test_a_video_that_quotes_it_is_taken_and_pointed_out(workspace, tmp_path, forgotten):
    sound = np.r_[babble(30, seed=6), SOUND[20 * RATE : 35 * RATE]]
    (outcome,) = tc.scrape(workspace, make_audio(tmp_path / "reaction.wav", sound))
    assert outcome.status == "done" and f"to 45 s it has the sound of {forgotten}" in outcome.detail


def test_a_wrong_match_is_taken_after_parting_the_two(workspace, curate, tmp_path, forgotten):
    path, another = (make_audio(tmp_path / name, SOUND) for name in ("again.flac", "another.mp3"))
    (refused,) = tc.scrape(workspace, path)
    assert "Give the id" in curate(workspace, "part", "again.flac", forgotten, ok=False).stderr
    assert "itself forgotten" in curate(workspace, "part", forgotten, forgotten, ok=False).stderr
    assert "Scrape the refused video again" in curate(workspace, "part", refused.subject, forgotten).stdout
    outcomes = tc.scrape(workspace, [path, another, tmp_path / "original.wav"])
    assert [outcome.reason for outcome in outcomes] == [None, "forgotten", "forgotten"]


def test_a_copy_that_was_kept_can_have_its_lost_file_back(workspace, tmp_path):
    paths = [make_audio(tmp_path / name, SOUND) for name in ("original.wav", "copy.flac")]
    original, copy = (outcome.subject for outcome in tc.scrape(workspace, paths))
    tc.forget(workspace, original)
    workspace.path(next(tc.list_sources(workspace, copy))["media"]).unlink()
    assert tc.scrape(workspace, paths[1])[0].status == "done"


def test_it_is_refused_after_an_older_database_is_put_back(workspace, tmp_path):
    older = tc.backup(workspace, tmp_path / "backup").folder / "curate.db"
    words = said(30, 1)
    tc.forget(workspace, *add(workspace, [talk(tmp_path / "original.wav", SOUND, words, start=13)]))
    workspace.close()
    (workspace.root / "curate.db").write_bytes(older.read_bytes())
    with tc.Workspace(workspace.root) as restored:
        assert tc.scrape(restored, make_audio(tmp_path / "again.mp3", SOUND))[0].reason == "forgotten"
        outline, speech = restored.db.execute("SELECT outline, speech FROM forgotten_sounds").fetchone()
    assert speech == "[[13, 43]]" and len(outline) < 32 * len(SOUND) / RATE
