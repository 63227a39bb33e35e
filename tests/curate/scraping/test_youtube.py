"""What is particular to YouTube, with its real extractor on canned replies, and on real format lists."""

import json
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toxcurate as tc
from tests.media import beeps, decode_sound, first_beep, first_flash, make_audio, make_video
from tests.records import all_sources
from tests.youtube import AGE_GATED, BOT_CHECK, CHANNEL_ID, EMPTY, PRIVATE, RATE_LIMITED, REMOVED
from toxcurate.curate.media.encoding import write_clip
from toxcurate.curate.scraping import pacing
from toxcurate.curate.scraping.client import YtdlpClient, chosen_formats
from toxcurate.curate.scraping.failures import FetchError, classify
from toxcurate.schemas.addresses import as_url, hide_secrets, source_id_for_url, youtube_id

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
    youtube.add(IDS[0], videos[0], title="रोस्ट", channel="A", date="2024-01-31", licence=CC)
    tc.scrape(workspace, [f"https://youtu.be/{IDS[0]}?si=1", f"youtube.com/shorts/{IDS[0]}"])
    [s] = all_sources(workspace)
    assert (s.title, s.channel, s.channel_id, s.published, s.licence) == (
        "रोस्ट",
        "A",
        CHANNEL_ID,
        "2024-01-31",
        CC,
    )
    assert (s.url, youtube.asked(IDS[0])) == (f"https://www.youtube.com/watch?v={IDS[0]}", 1)


@pytest.mark.parametrize(
    ("message", "reason", "stops"),
    [
        (REMOVED, "removed", False),
        (PRIVATE, "private", False),
        (AGE_GATED, "age-gated", False),
        (RATE_LIMITED, "rate-limited", True),
        (BOT_CHECK, "bot-check", True),
    ],
)
def test_refusals_are_told_apart_and_a_block_stops_the_list(
    workspace, youtube, videos, message, reason, stops
):
    youtube.refuse(IDS[0], message)
    youtube.add(IDS[1], videos[1])
    outcomes = tc.scrape(workspace, [youtube.add_list("PL0123456789", IDS[:2])])
    assert [o.reason for o in outcomes] == [reason, "not-tried" if stops else None], outcomes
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
        ("Video unavailable", "refused"),
        ("Something new", "download-failed"),
    ],
)
def test_other_wordings(message, reason):
    assert classify(f"ERROR: [youtube] captcha0000: {message}").reason == reason


def test_a_block_that_was_only_warned_of_is_a_block():
    assert classify("No video formats found", "Unable to download webpage: HTTP Error 429").nature == "block"


def test_a_removed_video_is_asked_for_again_only_on_request(curate, workspace, youtube, videos):
    url = youtube.refuse(IDS[0], REMOVED)
    tc.scrape(workspace, [url])
    youtube.add(IDS[0], videos[0])
    assert "--retry" in curate(workspace, "scrape", url, ok=False).stdout
    curate(workspace, "scrape", url, "--retry")
    [source] = all_sources(workspace)
    assert (source.state, source.reason, source.detail, youtube.asked(IDS[0])) == ("ready", None, None, 2)


MANY = [f"video{n:05}A" for n in range(25)]
BLOCKS = [
    "Video unavailable. This content isn’t available.",
    "This video is restricted. Please check the network administrator restrictions.",
    "Words that nobody has seen yet",
    REMOVED,
]


@pytest.mark.parametrize("wording", BLOCKS)
def test_a_block_in_any_words_stops_the_list_and_is_not_remembered(workspace, youtube, wording):
    channel, youtube.block = youtube.add_list("@someone/videos", MANY), wording
    assert [outcome.reason for outcome in tc.scrape(workspace, channel)][2:] == ["blocked", "not-tried"]
    assert sum(map(youtube.asked, MANY)) == 3
    assert {source.reason for source in all_sources(workspace)} == {"blocked"}
    youtube.block = None
    assert {outcome.reason for outcome in tc.scrape(workspace, channel, dry_run=True)} == {"dry-run"}


def test_refusals_in_a_row_are_no_block_while_a_known_video_works(workspace, youtube, videos):
    tc.scrape(workspace, youtube.add(IDS[5], videos[5]))
    urls = [*(youtube.refuse(id, "Video unavailable") for id in IDS[:4]), youtube.add(IDS[4], videos[4])]
    assert [outcome.reason for outcome in tc.scrape(workspace, urls)] == ["refused"] * 4 + [None]
    assert youtube.asked(IDS[5]) == 2
    assert tc.scrape(workspace, youtube.add(IDS[0], videos[0]))[0].status == "done"


def test_a_block_that_an_earlier_release_stored_as_a_removal_is_asked_again(workspace, youtube, videos):
    tc.scrape(workspace, youtube.refuse(IDS[0], BLOCKS[0]))
    workspace.db.execute("UPDATE sources SET reason = 'removed', detail = 'It has been removed. ' || detail")
    assert tc.scrape(workspace, youtube.add(IDS[0], videos[0]))[0].status == "done"


def test_a_stream_that_was_not_found_is_asked_for_again(workspace, youtube, videos):
    url = youtube.add(IDS[0], videos[0])
    youtube.site.faults["/media/100"] = [404]
    assert [tc.scrape(workspace, url)[0].status for _ in range(2)] == ["failed", "done"]


@pytest.mark.parametrize(("name", "asked"), [("@someone/videos", 7), ("PL0123456789", 25)])
def test_a_date_ends_a_channel_but_not_a_playlist(workspace, youtube, videos, name, asked):
    for place, id in enumerate(MANY):
        youtube.add(id, videos[place % 6], date="2024-06-01" if place in (0, 1, 3) else "2019-01-01")
    for status in ("done", "skipped"):
        outcomes = tc.scrape(workspace, youtube.add_list(name, MANY), after="2024-01-01")
        assert [outcome.status for outcome in outcomes if outcome.reason != "date"] == [status] * 3
        assert sum(map(youtube.asked, MANY)) == asked


@pytest.mark.parametrize(("fault", "reason"), [(EMPTY, "incomplete-list"), (503, "network")])
def test_a_listing_that_breaks_off_is_a_failure(curate, workspace, youtube, fault, reason):
    youtube.faults["@someone/videos", 1] = fault
    channel = youtube.add_list("@someone/videos", MANY)
    rows = curate(workspace, "scrape", channel, "--dry-run", "--json", ok=False).rows
    assert [row["reason"] for row in rows] == ["dry-run"] * 10 + [reason]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    return make_video(folder / "a.mp4", audio=False, size=(64, 48)), make_audio(folder / "a.m4a")


@pytest.mark.parametrize(("condition", "status"), [("language=hi", "done"), ("height>400", "skipped")])
def test_filters_see_the_chosen_format(workspace, youtube, parts, condition, status):
    track = {"id": "hi.4", "displayName": "Hindi original"}
    streams = [youtube.stream(parts[0], "picture"), youtube.stream(parts[1], "sound", audioTrack=track)]
    url = youtube.add(IDS[0], streams={"adaptiveFormats": streams})
    assert tc.scrape(workspace, url, ytdlp=f"--match-filters {condition}")[0].status == status


@pytest.mark.parametrize("offered", [0, 1], ids=["picture", "sound"])
def test_a_reply_that_lacks_a_stream_is_tried_again(workspace, youtube, parts, offered):
    streams = [youtube.stream(parts[0], "picture"), youtube.stream(parts[1], "sound")]
    url = youtube.add(IDS[0], streams={"adaptiveFormats": [streams[offered]]})
    assert [(o.status, o.reason) for o in tc.scrape(workspace, url)] == [("failed", "no-format")]
    tc.scrape(workspace, youtube.add(IDS[0], streams={"adaptiveFormats": streams}))
    assert [(source.has_video, source.has_audio) for source in all_sources(workspace)] == [(True, True)]


@pytest.mark.parametrize("tagged", [True, False])
def test_separate_hls_sound_keeps_in_step_with_a_late_clock(workspace, youtube, tmp_path, tagged):
    def flash(time, width, height):
        return np.full((height, width, 3), 255 * (time >= 11), np.uint8)

    picture = make_video(tmp_path / "a.ts", 12, audio=False, picture=flash, video_start=10, size=(64, 48))
    lead = 0.5 * tagged  # the tag says that the sound starts so long before the picture
    sound = make_audio(tmp_path / "a.aac", beeps(2, [1 + lead]), rate=48_000).read_bytes()
    owner = b"com.apple.streaming.transportStreamTimestamp\0" + round((10 - lead) * 90_000).to_bytes(8)
    tag = b"ID3\4\0\0" + (10 + len(owner)).to_bytes(4) + b"PRIV" + len(owner).to_bytes(4) + b"\0\0" + owner

    def playlist(name, segment):
        lines = ["#EXTM3U", "#EXTINF:2,", youtube.site.add(f"/{name}", segment), "#EXT-X-ENDLIST"]
        return youtube.site.add(f"/itag/{len(name)}/a.m3u8", "\n".join(lines))

    master = [
        "#EXTM3U",
        f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="a",URI="{playlist("a.aac", tag * tagged + sound)}"',
        '#EXT-X-STREAM-INF:BANDWIDTH=1,CODECS="avc1.4D401E,mp4a.40.2",RESOLUTION=64x48,AUDIO="a"',
        playlist("a.ts", picture),
    ]
    manifest = youtube.site.add("/file/index.m3u8", "\n".join(master))
    [outcome] = tc.scrape(workspace, youtube.add(IDS[0], streams={"hlsManifestUrl": manifest}))
    assert outcome.status == "done", outcome.detail
    [source] = all_sources(workspace)
    write_clip(workspace.path(source.media), 0, 2, video=tmp_path / "clip.mp4")
    beep = first_beep(decode_sound(tmp_path / "clip.mp4"))
    assert [first_flash(tmp_path / "clip.mp4"), beep] == pytest.approx([1 + lead] * 2, abs=0.05)


def test_a_browser_without_cookies_is_explained(curate, workspace, youtube, tmp_path):
    result = curate(workspace, "scrape", IDS[0], "--cookies-from-browser", f"firefox:{tmp_path}", ok=False)
    assert "The cookies could not be read (could not find firefox cookies" in result.stderr


def test_filters_give_reasons_are_remembered_and_can_be_lifted(curate, workspace, youtube, videos):
    fits = {"licence": CC, "date": "2024-06-01", "seconds": 5}
    changes = [{"seconds": 1}, {"seconds": 99}, {"date": "2024-05-31"}, {"licence": ""}]
    for id, video, change in zip(IDS, videos, [*changes, {"live": True}, {}], strict=True):
        youtube.add(id, video, **fits | change)
    youtube.add_list("@someone/videos", IDS[:3])
    youtube.add_list("@someone/shorts", IDS[3:])
    filters = ["--min-duration", 2, "--max-duration", 60, "--after", "2024-06-01", "--creative-commons"]
    for last in (None, "already-scraped"):
        rows = curate(workspace, "scrape", "@someone", *filters, "--json").rows
        assert [row["reason"] for row in rows] == ["too-short", "too-long", "date", "licence", "live", last]
    assert [youtube.asked(id) for id in IDS] == [1, 1, 1, 1, 2, 1]
    assert [o.status for o in tc.scrape(workspace, "@someone")] == ["done"] * 4 + ["skipped"] * 2


def test_a_limit_counts_what_passes_and_what_is_here(curate, workspace, youtube, videos):
    for n in range(5):
        youtube.add(IDS[n], videos[n], seconds=2 + n)
    youtube.add_list("हिंदी roast", IDS)
    for _ in range(2):
        curate(workspace, "scrape", "--search", "हिंदी roast", "--limit", 2, "--min-duration", 3)
    assert [youtube.asked(id) for id in IDS] == [1, 1, 1, 0, 0, 0]


def test_a_dry_run_stores_nothing(curate, workspace, youtube, videos):
    urls = [youtube.add(IDS[0], videos[0], title="A talk"), youtube.refuse(IDS[1], PRIVATE)]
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
        "id\tsite\tlabel\n{0}\tYouTube\t1\n{1}\tyoutube.com\t0\n",
        "id,youtube_id,audio\n1,{0},benign\n2,{1},malicious\n",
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
    bad, good, useless = tc.scrape(workspace, [tmp_path / "a.csv", tmp_path / "b.csv"], site="youtube")
    assert (bad.status, good.status) == ("failed", "done") and bad.subject.endswith("line 2")
    assert "name its column of url" in useless.detail


def test_videos_are_paced_by_default(monkeypatch):
    waits = []
    monkeypatch.setattr(pacing.time, "sleep", waits.append)
    pacer = pacing.Pacer(None)
    for site in ("youtube.com", "127.0.0.1", "127.0.0.1", "youtube.com"):
        pacer.wait_turn(site)
    assert len(waits) == 1 and 9 < waits[0] <= 20
    assert pacer.request_pause("youtube.com") == 0.75


def choose(workspace, info, **options):
    with closing(YtdlpClient(workspace.recipe, tc.ScrapeOptions(**options))) as client:
        return chosen_formats(client.choose({"id": "x", "title": "x", "extractor": "youtube"} | info))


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
    # A loopback address in place of each format's own, since yt-dlp may try a format that it doubts.
    info = {"formats": [entry | {"url": youtube.site.url("/unused")} for entry in saved["formats"]]}
    picture, sound = choose(workspace, info)
    assert (picture["height"], picture["vcodec"][:4], picture["protocol"]) == (480, "avc1", "https")
    assert (sound["format_id"], sound["vcodec"]) == ("140", "none")
    assert [part["format_id"] for part in choose(make_workspace("detoxy"), info)] == ["140"]
