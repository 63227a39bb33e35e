"""What is particular to YouTube, against the stand-in and against real format lists."""

import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toxcurate as tc
from tests import web
from tests.records import all_sources
from toxcurate.curate.scraping import pacing
from toxcurate.curate.scraping.client import Client
from toxcurate.curate.scraping.failures import FetchError, classify
from toxcurate.curate.scraping.identity import as_url, hide_secrets, source_id_for_url, youtube_id

IDS = [f"video{n}____A" for n in range(6)]
CC = "Creative Commons Attribution license (reuse allowed)"


@given(st.from_regex(r"[A-Za-z0-9_-]{10}[AEIMQUYcgkosw048]", fullmatch=True))
def test_every_spelling_names_one_source(video_id):
    for spelling in (
        "{}",
        "youtu.be/{}?si=abc",
        "HTTP://M.YouTube.com/watch?feature=share&v={}&t=4s",
        "https://www.youtube.com/watch?v={}&list=PL123&index=2",
        "https://youtube.com/shorts/{}/",
        "www.youtube-nocookie.com/embed/{}",
        "https://music.youtube.com/watch?v={}#x",
        "https://www.youtube.com/live/{}?feature=shared",
    ):
        assert source_id_for_url(as_url(spelling.format(video_id))) == f"youtube-{video_id}"


@given(st.text() | st.text("htp:/@[].?=v%0").map("http://{}".format))
def test_any_text_is_an_address_or_is_not(text):
    url = as_url(text)
    assert url is None or source_id_for_url(url).startswith(("web-", "youtube-"))


def test_what_is_not_a_video_has_no_id():
    assert youtube_id("https://www.youtube.com/embed/videoseries?list=PL1") is None
    assert youtube_id("https://notyoutube.com/watch?v=abcdefghijk") is None
    assert [as_url(text) for text in ("my_videos_1", "talk.mp4", "file:///a.mp4")] == [None] * 3
    assert hide_secrets("via http://a:p@ss@host/x?n=1&sig=2") == "via http://host/x?n=1&sig=hidden"


def test_metadata_is_kept_and_a_second_spelling_costs_no_request(workspace, youtube, videos):
    youtube.add(
        IDS[0], videos[0], title="रोस्ट", channel="A", channel_id="UC1", upload_date="20240131", license=CC
    )
    tc.scrape(workspace, [f"https://youtu.be/{IDS[0]}?si=1", f"youtube.com/shorts/{IDS[0]}"])
    [s] = all_sources(workspace)
    assert (s.title, s.channel, s.channel_id, s.published, s.licence) == (
        "रोस्ट",
        "A",
        "UC1",
        "2024-01-31",
        CC,
    )
    assert (s.url, youtube.asked(IDS[0])) == (f"https://www.youtube.com/watch?v={IDS[0]}", 1)


@pytest.mark.parametrize(
    ("message", "reason", "stops"),
    [
        (web.REMOVED, "removed", False),
        (web.PRIVATE, "private", False),
        (web.AGE_GATED, "age-gated", False),
        (web.RATE_LIMITED, "rate-limited", True),
        (web.BOT_CHECK, "bot-check", True),
    ],
)
def test_refusals_are_told_apart_and_a_block_stops_the_list(
    workspace, youtube, videos, message, reason, stops
):
    youtube.refuse(IDS[0], message)
    youtube.add(IDS[1], videos[1])
    outcomes = tc.scrape(workspace, [youtube.add_list("list", IDS[:2])])
    assert [o.reason for o in outcomes] == [reason, "not-tried" if stops else None]
    assert (all_sources(workspace)[0].reason, youtube.asked(IDS[1])) == (reason, 0 if stops else 1)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Video unavailable. The account associated with this video has been terminated.", "removed"),
        ("Video unavailable. This video is private", "private"),
        ("The uploader has not made this video available in your country", "geo-blocked"),
        ("Join this channel to get access to members-only content like this video", "sign-in"),
        ("This live event will begin in 3 hours.", "live"),
        ("Requested format is not available. Use --list-formats", "no-format"),
        ("Unsupported URL: https://example.org/captcha/deleted", "unsupported"),
        ("Something new", "download-failed"),
    ],
)
def test_other_wordings(message, reason):
    assert classify(f"ERROR: [youtube] captcha0000: {message}").reason == reason


def test_a_block_that_was_only_warned_of_is_a_block():
    assert classify("No video formats found", "Unable to download webpage: HTTP Error 429").nature == "block"


def test_a_removed_video_is_asked_for_again_only_on_request(curate, workspace, youtube, videos):
    url = youtube.refuse(IDS[0], web.REMOVED)
    tc.scrape(workspace, [url])
    youtube.add(IDS[0], videos[0])
    assert "--retry" in curate(workspace, "scrape", url, ok=False).stdout
    curate(workspace, "scrape", url, "--retry")
    [source] = all_sources(workspace)
    assert (source.state, source.reason, source.detail, youtube.asked(IDS[0])) == ("ready", None, None, 2)


def test_filters_give_reasons_are_remembered_and_can_be_lifted(curate, workspace, youtube, videos):
    fits = {"license": CC, "upload_date": "20240601", "duration": 5}
    changes = [{"duration": 1}, {"duration": 99}, {"upload_date": "20240531"}, {"license": None}]
    for id, video, change in zip(IDS, videos, [*changes, {"live_status": "is_live"}, {}], strict=True):
        youtube.add(id, video, **fits | change)
    channel = youtube.add_list(
        "@someone", [youtube.add_list("tab1", IDS[:3]), youtube.add_list("tab2", IDS[3:])]
    )
    filters = ["--min-duration", 2, "--max-duration", 60, "--after", "2024-06-01", "--creative-commons"]
    for last in (None, "already-scraped"):
        rows = curate(workspace, "scrape", "@someone", *filters, "--json").rows
        assert [row["reason"] for row in rows] == ["too-short", "too-long", "date", "licence", "live", last]
    assert [youtube.asked(id) for id in IDS] == [1, 1, 1, 1, 2, 1]
    assert [o.status for o in tc.scrape(workspace, [channel])] == ["done"] * 4 + ["skipped"] * 2


def test_a_limit_counts_what_passes_and_what_is_here(curate, workspace, youtube, videos):
    for n in range(5):
        youtube.add(IDS[n], videos[n], duration=2 + n)
    youtube.add_list("हिंदी roast", IDS)
    for _ in range(2):
        curate(workspace, "scrape", "--search", "हिंदी roast", "--limit", 2, "--min-duration", 3)
    assert [youtube.asked(id) for id in IDS] == [1, 1, 1, 0, 0, 0]


def test_a_dry_run_stores_nothing(curate, workspace, youtube, videos):
    urls = [youtube.add(IDS[0], videos[0], title="A talk"), youtube.refuse(IDS[1], web.PRIVATE)]
    result = curate(workspace, "scrape", *urls, videos[1], "--dry-run", ok=False)
    assert "Would fetch A talk" in result.stdout and "Would copy video1.mp4" in result.stdout
    assert all_sources(workspace) == [] and not workspace.path("media").exists()


def test_a_forgotten_video_stays_out_under_any_name(workspace, youtube, videos):
    url = youtube.add(IDS[0], videos[0])
    tc.scrape(workspace, [url])
    workspace.db.execute("INSERT INTO tombstones (source, content_hash) SELECT id, content_hash FROM sources")
    workspace.db.execute("DELETE FROM sources")
    for _ in range(2):
        outcomes = tc.scrape(workspace, [url, youtube.add(IDS[1], videos[0]), videos[0]])
        assert [outcome.reason for outcome in outcomes] == ["forgotten"] * 3
    assert (all_sources(workspace), youtube.asked(IDS[0]), youtube.asked(IDS[1])) == ([], 1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "# to fetch\r\n\r\nhttps://youtu.be/{0}  the first\r\n{1}\r\n",
        "\ufeffMy list;;\nNo;Video URL;Title\n1;youtu.be/{0};a, b\n;;\n2;youtu.be/{1};c\n",
        "id\tlabel\n{0}\t1\n{1}\t0\n",
        "id,video_id,audio\n1,{0},benign\n2,{1},malicious\n",
    ],
)
def test_list_files(curate, workspace, youtube, videos, tmp_path, text):
    for n in range(2):
        youtube.add(IDS[n], videos[n])
    (tmp_path / "list").write_bytes(text.format(*IDS).encode())
    rows = curate(workspace, "scrape", "--from-file", tmp_path / "list", "--json").rows
    assert [row["source"] for row in rows] == [f"youtube-{id}" for id in IDS[:2]]


def test_a_bad_line_is_named_and_the_rest_are_fetched(workspace, youtube, videos, tmp_path):
    youtube.add(IDS[0], videos[0])
    (tmp_path / "a.csv").write_text(f"video_id\n#NAME?\n{IDS[0]}\n")
    (tmp_path / "b.csv").write_text("title,views\nx,1\n")
    bad, good, useless = tc.scrape(workspace, [tmp_path / "a.csv", tmp_path / "b.csv"])
    assert (bad.status, good.status) == ("failed", "done") and bad.subject.endswith("line 2")
    assert "column called url" in useless.detail


def test_videos_are_paced_by_default(monkeypatch):
    waits = []
    monkeypatch.setattr(pacing.time, "sleep", waits.append)
    pacer = pacing.Pacer(None)
    for site in ("youtube.com", "127.0.0.1", "127.0.0.1", "youtube.com"):
        pacer.wait_turn(site)
    assert len(waits) == 1 and 9 < waits[0] <= 20
    assert pacer.request_pause("youtube.com") == 0.75


def choose(workspace, info, **options):
    with closing(Client(workspace.recipe, tc.ScrapeOptions(**options))) as client:
        return client.choose_formats({"id": "x", "title": "x", "extractor": "youtube"} | info)


def stream(name, vcodec="none", acodec="none", **fields):
    return {"format_id": name, "url": f"http://127.0.0.1/{name}", "vcodec": vcodec, "acodec": acodec} | fields


def test_the_original_sound_beats_a_better_dub(workspace, make_workspace, youtube):
    pictures = [stream(f"{c}{h}", c, height=h) for c in ("avc1", "av01") for h in (360, 480, 1080)]
    dub = stream("dub", acodec="mp4a", abr=256, language_preference=5, format_note="English (default)")
    original = stream("original", acodec="opus", abr=48, language_preference=10)
    muxed = stream("muxed", "avc1", "mp4a", height=360, language_preference=10)

    def names(workspace, formats, **options):
        return [part["format_id"] for part in choose(workspace, {"formats": formats}, **options)]

    assert names(workspace, [*pictures, original, dub, muxed]) == ["avc1480", "original"]
    assert names(workspace, [*pictures, original], height=400) == ["avc1360", "original"]
    assert names(workspace, [*pictures, dub, muxed]) == ["muxed"]
    assert names(make_workspace("detoxy"), [*pictures, original, dub, muxed]) == ["original"]
    with pytest.raises(FetchError, match="Only dubbed"):
        names(workspace, [*pictures, dub | {"url": "http://127.0.0.1/?xtags=acont%3Ddubbed-auto"}])


@pytest.mark.parametrize("name", ["KdsN9YhkDrY", "tubesync_2023"])
def test_real_format_lists(workspace, make_workspace, youtube, shared_data, name):
    saved = json.loads((shared_data / "youtube" / f"{name}.info.json").read_bytes())
    # The stand-in's address in place of each format's own, since yt-dlp may try a format that it doubts.
    info = {"formats": [entry | {"url": youtube.site.url("/unused")} for entry in saved["formats"]]}
    picture, sound = choose(workspace, info)
    assert (picture["height"], picture["vcodec"][:4], picture["protocol"]) == (480, "avc1", "https")
    assert (sound["format_id"], sound["vcodec"]) == ("140", "none")
    assert [part["format_id"] for part in choose(make_workspace("detoxy"), info)] == ["140"]
