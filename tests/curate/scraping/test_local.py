import shutil

import toxcurate as tc
from tests.media import make_audio, make_video
from tests.records import all_sources
from toxcurate.curate.transcripts.subtitles import storing
from toxcurate.workspace.queries.sources import get_source


def test_a_folder_is_copied_once_whatever_its_files_are_called(curate, make_workspace, tmp_path, videos):
    workspace, folder = make_workspace(name="in/work"), tmp_path / "in"
    (folder / "sub").mkdir()
    names = ["-dash.MP4", "100%d 'q'.mp4", "sub/हिंदी.mp4", "sub/same.wav", "._hidden.mp4"]
    for name, video in zip(names, [*videos[:3], videos[0], videos[3]], strict=True):
        shutil.copy(video, folder / name)
    (folder / "notes.txt").write_text("not media")
    rows = curate(workspace, "scrape", folder, "--json").rows
    assert [row["status"] for row in rows] == ["done", "done", "skipped", "done"]
    assert [outcome.status for outcome in tc.scrape(workspace, [folder])] == ["skipped"] * 4
    (folder / names[0]).write_bytes(b"changed afterwards")
    sources = all_sources(workspace)
    assert [source.title for source in sources] == ["-dash.MP4", "100%d 'q'.mp4", "हिंदी.mp4"]
    assert workspace.path(sources[0].media).read_bytes() == videos[0].read_bytes()


def test_bad_files_get_their_reason_and_stop_nothing(curate, workspace, tmp_path, videos):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("hello\n" * 99)
    (tmp_path / "half.mp4").write_bytes(videos[5].read_bytes()[:30_000])
    make_video(tmp_path / "mute.mp4", audio=False)
    (tmp_path / "bare").mkdir()
    names = ["empty.mp4", "text.mp4", "absent.mp4", "x" * 5000, "bare", "half.mp4", "mute.mp4"]
    rows = curate(
        workspace, "scrape", *(tmp_path / name for name in names), videos[0], "--json", ok=False
    ).rows
    reasons = ["empty", "unreadable", "not-found", "not-found", "no-videos", "truncated", "no-audio", None]
    assert [row["reason"] for row in rows] == reasons
    assert get_source(workspace, rows[5]["source"]).flags == ("truncated",)


def test_subtitles_in_the_right_language_come_along(make_workspace, tmp_path, videos):
    workspace = make_workspace(language="hi")
    video = shutil.copy(videos[0], tmp_path / "a.talk.mp4")
    for name in (None, "a.talk.en.srt", "a.talk.VTT", "a.talk.hi-IN.srt"):
        if name:
            (tmp_path / name).write_text(name)
        tc.scrape(workspace, [video])
        stored = all_sources(workspace)[0].subtitles
        expected = None if name == "a.talk.en.srt" else name
        assert (stored and workspace.path(stored).read_text()) == expected


def test_adding_subtitles_keeps_what_another_command_wrote_meanwhile(workspace, tmp_path, monkeypatch):
    path, write = make_audio(tmp_path / "a.wav"), storing.write_text
    tc.scrape(workspace, [path])
    path.with_suffix(".srt").write_text("cues")

    def write_beside_a_transcription(*arguments):
        workspace.db.execute("UPDATE sources SET language = 'ta'")
        return write(*arguments)

    monkeypatch.setattr(storing, "write_text", write_beside_a_transcription)
    tc.scrape(workspace, [path])
    (source,) = all_sources(workspace)
    assert source.language == "ta" and source.subtitles
