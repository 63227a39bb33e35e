"""Files that the real yt-dlp fetched on another machine."""

import json
import shutil
from dataclasses import replace

import pytest
from yt_dlp import YoutubeDL

import toxcurate as tc
from tests.media import make_video
from tests.records import all_sources, items_of
from tests.youtube import BOT_CHECK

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
