"""Files that the real yt-dlp fetched on another machine."""

import json
import shutil
from dataclasses import replace
from unittest.mock import patch

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.networking import Request
from yt_dlp.postprocessor import FFmpegMergerPP

import toxcurate as tc
from tests.media import make_audio, make_video
from tests.records import all_sources, items_of
from tests.youtube import BOT_CHECK
from toxcurate.curate.scraping import local

VIDEO = "abcdefghijk"
URL = f"https://www.youtube.com/watch?v={VIDEO}"


def download(folder, urls=(URL,), **parameters):
    parameters |= {"paths": {"home": str(folder)}, "writeinfojson": True, "quiet": True, "noprogress": True}
    with YoutubeDL(parameters) as ydl:
        ydl.download(urls)
    return folder


@pytest.fixture
def talk(youtube, tmp_path):
    file = make_video(tmp_path / "talk.mp4", 21, size=(64, 48), fps=10)
    youtube.add(VIDEO, file, title="रोस्ट", channel="A", date="2024-01-31", seconds=21, licence="CC BY")
    return file


def test_a_download_is_the_source_that_fetching_makes_and_its_release_rehydrates(
    curate, make_workspace, youtube, talk, tmp_path
):
    here, there, rebuilt = (make_workspace("mmob") for _ in range(3))
    tc.scrape(here, URL)
    download(tmp_path / "fetched")
    youtube.block = BOT_CHECK
    assert tc.scrape(there, URL)[0].reason == "bot-check"
    curate(there, "run", tmp_path / "fetched")
    [fetched], [copied] = all_sources(here), all_sources(there)
    assert copied == fetched and (copied.id, copied.title) == (f"youtube-{VIDEO}", "रोस्ट")
    assert [o.reason for o in tc.scrape(there, [URL, tmp_path / "fetched"])] == ["already-scraped"] * 2

    classes = json.dumps({task.name: task.class_names[0] for task in there.recipe.tasks})
    there.db.execute(
        "INSERT INTO labels (item, classes, method) SELECT id, ?, 'imported' FROM items", [classes]
    )
    tc.export(there, tmp_path / "release", tc.ExportOptions(release=True))
    tc.scrape(rebuilt, tmp_path / "fetched")
    assert tc.rehydrate(rebuilt, tmp_path / "release").rebuilt == 2
    youtube.block = None
    assert tc.rehydrate(tmp_path / "afresh", tmp_path / "release").rebuilt == 2


def test_a_download_is_probed_once_and_never_again(workspace, youtube, talk, tmp_path):
    folder = download(tmp_path / "fetched")
    with patch.object(local, "probe", wraps=local.probe) as probe:
        outcomes = [tc.scrape(workspace, folder)[0] for _ in range(2)]
    assert [(o.subject, o.status) for o in outcomes] == [(f"youtube-{VIDEO}", s) for s in ("done", "skipped")]
    assert probe.call_count == 1


def test_a_name_proves_nothing_and_a_description_may_come_later(workspace, youtube, talk, tmp_path):
    [file] = download(tmp_path / "fetched").glob("*.mp4")
    [outcome] = tc.scrape(workspace, shutil.copy(file, tmp_path))
    assert VIDEO in file.name and outcome.subject.startswith("file-")
    assert all_sources(workspace)[0].url is None
    outcomes = tc.scrape(workspace, [file, URL])
    assert [(o.subject, o.reason) for o in outcomes] == [(outcome.subject, "already-scraped")] * 2
    assert [(source.url, source.title) for source in all_sources(workspace)] == [(URL, "रोस्ट")]


@pytest.mark.parametrize("fault", ["a part", "damaged"])
def test_a_file_that_its_description_does_not_fit_stands_alone(workspace, youtube, talk, tmp_path, fault):
    [file] = download(tmp_path / "fetched").glob("*.mp4")
    make_video(file, 5) if fault == "a part" else file.with_suffix(".info.json").write_text("[1")
    [outcome] = tc.scrape(workspace, file)
    assert (outcome.status, outcome.subject[:5], all_sources(workspace)[0].url) == ("done", "file-", None)
    assert "stands as a file" in outcome.detail


def test_filters_and_takedowns_reach_downloads(workspace, youtube, talk, tmp_path):
    folder = download(tmp_path / "fetched")
    assert tc.scrape(workspace, folder, after="2025-01-01")[0].reason == "date"
    tc.scrape(workspace, URL)
    tc.forget(workspace, URL)
    make_video(next(folder.glob("*.mp4")), 5)
    assert tc.scrape(workspace, folder)[0].reason == "forgotten"


def test_a_row_gives_its_file_an_address_unless_several_files_share_it(workspace, videos, tmp_path):
    other = "https://youtu.be/bbbbbbbbbbb"
    rows = [(videos[0], f"youtu.be/{VIDEO}"), (videos[1], other), (videos[2], other), (videos[3], "")]
    (tmp_path / "files.csv").write_text("\n".join(["file,url", *(f"{file},{url}" for file, url in rows)]))
    outcomes = tc.scrape(workspace, tmp_path / "files.csv")
    assert [outcome.subject.partition("-")[0] for outcome in outcomes] == ["youtube", "file", "file", "file"]
    assert [source.url for source in all_sources(workspace) if source.url] == [URL]


def test_saved_comments_are_those_that_fetching_gives(make_workspace, youtube, talk, tmp_path):
    youtube.videos[VIDEO]["comments"] = [{"id": "c1", "text": "@kavi padam semma", "author": "@kavi"}]
    here, there = (make_workspace("dravidian-sentiment") for _ in range(2))
    tc.scrape(here, URL)
    [outcome] = tc.scrape(there, download(tmp_path / "fetched", getcomments=True, skip_download=True))
    [fetched], [copied] = (items_of(each, outcome.subject) for each in (here, there))
    assert copied == replace(fetched, speaker=copied.speaker) and copied.text == "@user padam semma"


def test_a_channel_s_own_file_and_comments_that_are_off_are_no_failures(
    curate, make_workspace, youtube, talk, tmp_path
):
    youtube.videos[VIDEO]["comments"] = [{"id": "c1", "text": "padam semma"}]
    youtube.add("bbbbbbbbbbb", talk)
    channel = youtube.add_list("@kitchen/videos", [VIDEO, "bbbbbbbbbbb"])
    folder = download(tmp_path / "fetched", [channel], getcomments=True, skip_download=True)
    for inputs in ([folder], sorted(folder.iterdir())):
        rows = curate(make_workspace("dravidian-sentiment"), "scrape", *inputs, "--json").rows
        assert [(row["status"], row["reason"]) for row in rows] == [
            ("skipped", "playlist"),
            ("skipped", "no-comments"),
            ("done", None),
        ]


@pytest.mark.parametrize(("count", "statuses"), [(3, ["failed", "failed"]), ("", ["skipped", "failed"])])
def test_comments_that_were_never_asked_for_are_a_failure(
    make_workspace, youtube, talk, tmp_path, count, statuses
):
    youtube.videos[VIDEO]["comment_count"] = count
    folder = download(tmp_path / "fetched", skip_download=True)
    outcomes = tc.scrape(make_workspace("dravidian-sentiment"), folder)
    assert [outcome.status for outcome in outcomes] == statuses
    assert all("--write-comments" in outcome.detail for outcome in outcomes)


def test_a_playlist_s_description_is_no_video_s(curate, workspace, youtube, talk, tmp_path):
    folder = download(tmp_path / "fetched", [youtube.add_list("@kitchen/videos", [VIDEO])])
    [playlist] = folder.glob("@kitchen*")
    shutil.copy(playlist, talk.with_suffix(".info.json"))
    rows = curate(workspace, "scrape", playlist, talk, "--json").rows
    assert [(row["status"], row["reason"]) for row in rows] == [("skipped", "playlist"), ("done", None)]
    assert rows[1]["detail"] == "talk.mp4 (21.0 s)."


@pytest.fixture(params=[".mp4", ".webm"])
def parts(request, youtube, tmp_path):
    """The picture and the sound that yt-dlp leaves where it finds no ffmpeg."""
    picture = make_video(tmp_path / f"picture{request.param}", 4, audio=False, size=(64, 48))
    kind = {"mimeType": 'video/webm; codecs="vp8"'} if request.param == ".webm" else {}
    streams = [
        youtube.stream(picture, "picture", **kind),
        youtube.stream(make_audio(tmp_path / "sound.m4a", seconds=4), "sound"),
    ]
    youtube.add(VIDEO, title="A talk", seconds=4, streams={"adaptiveFormats": streams})
    with patch.object(FFmpegMergerPP, "available", False):
        folder = download(tmp_path / "fetched", format="bv+ba", ignoreerrors=True, no_warnings=True)
    return sorted(folder.glob("*.f1??.*"))


def test_unmerged_parts_are_the_source_that_fetching_makes(curate, make_workspace, parts):
    fetched = make_workspace("mmob")
    tc.scrape(fetched, URL)
    for inputs in ([parts[0].parent], parts[::-1], parts[:1], parts[1:]):
        workspace = make_workspace("mmob")
        curate(workspace, "scrape", *inputs, "--dry-run")
        assert not any(workspace.root.rglob("*.m??"))
        curate(workspace, "scrape", *inputs)
        assert {row["reason"] for row in curate(workspace, "scrape", *inputs, "--json").rows} == {
            "already-scraped"
        }
        [source] = all_sources(workspace)
        assert (source.url, source.has_video, source.has_audio) == (URL, True, True)
        assert [source] == all_sources(fetched)
        assert list(workspace.path(source.media).parent.iterdir()) == [workspace.path(source.media)]


@pytest.mark.parametrize("lost", [0, 1])
def test_half_of_a_download_waits_for_the_other(curate, workspace, parts, tmp_path, lost):
    away = parts[lost].rename(tmp_path / "away")
    [row] = curate(workspace, "scrape", parts[0].parent, "--json", ok=False).rows
    assert row["reason"] == "missing-part" and parts[lost].suffixes[-2] in row["detail"]
    assert all_sources(workspace) == []
    away.rename(parts[lost])
    curate(workspace, "scrape", parts[0].parent)
    assert [(source.has_video, source.has_audio) for source in all_sources(workspace)] == [(True, True)]


def test_subtitles_and_takedowns_reach_unmerged_parts(curate, make_workspace, parts):
    workspace, folder = make_workspace("detoxy", "en"), parts[0].parent
    (folder / f"A talk [{VIDEO}].en.vtt").write_text("00:01.000 --> 00:03.000\nGo away.\n")
    curate(workspace, "run", folder, "--subtitles", "--no-clips")
    assert [item["text"] for item in tc.list_items(workspace)] == ["Go away."]
    tc.forget(workspace, URL)
    assert [outcome.reason for outcome in tc.scrape(workspace, folder)] == ["forgotten"] * 2
    assert not any(workspace.root.rglob("*.m??"))


@pytest.mark.parametrize(
    ("name", "clean", "kept"), [("/short", True, False), ("/short", False, True), ("/talk.mp4", True, True)]
)
def test_the_address_at_which_a_redirect_ends_is_not_kept(
    curate, workspace, site, videos, tmp_path, name, clean, kept
):
    signed, real = site.add("/talk.mp4", videos[0]) + "?Expires=1", YoutubeDL.urlopen

    def urlopen(ydl, request):
        return real(ydl, Request(signed) if request.url.endswith("/short") else request)

    with patch.object(YoutubeDL, "urlopen", urlopen):
        folder = download(tmp_path / "fetched", [site.url(name)], clean_infojson=clean)
    [row] = curate(workspace, "scrape", folder, "--json").rows
    assert all_sources(workspace)[0].url == (site.url(name) if kept else None)
    assert ("--no-clean-info-json" in row["detail"]) != kept
