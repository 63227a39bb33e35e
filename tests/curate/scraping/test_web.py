"""The real yt-dlp, with its own extractors, against a server on loopback."""

import base64
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import toxcurate as tc
from tests.media import beeps, decode_sound, first_beep, first_flash, make_audio, make_flash_and_beep
from tests.records import all_sources
from tests.web import BROKEN


def summary(outcomes):
    return [(outcome.status, outcome.reason) for outcome in outcomes]


def test_a_plain_file_is_fetched_once(curate, workspace, site, videos):
    url = site.add("/-नमस्ते 100%.mp4", videos[0])
    [row] = curate(workspace, "scrape", url, "--json").rows
    [source] = all_sources(workspace)
    assert (row["source"], row["status"]) == (source.id, "done")
    assert (source.url, source.title, source.duration, source.published) == (url, "-नमस्ते 100%", 2.0, None)
    assert workspace.path(source.media).read_bytes() == videos[0].read_bytes()
    assert [p for p in workspace.path("media").rglob("*") if p.is_file()] == [workspace.path(source.media)]
    site.requests.clear()
    assert summary(tc.scrape(workspace, [f"{url}?utm_source=x#t=1"])) == [("skipped", "already-scraped")]
    assert site.requests == []


def test_one_file_at_two_addresses_and_on_disk_is_one_source(workspace, site, videos):
    inputs = [site.add("/a.mp4", videos[0]), site.add("/b.mp4", videos[0]), videos[0]]
    outcomes = tc.scrape(workspace, inputs)
    assert len({outcome.subject for outcome in outcomes}) == len(all_sources(workspace)) == 1
    assert len(list(workspace.path("media/sources").iterdir())) == 1
    site.requests.clear()
    tc.scrape(workspace, inputs)
    assert site.requests == []


@pytest.mark.parametrize(
    ("picture", "codec", "sound"),
    [("v.mp4", None, "a.m4a"), ("v.mp4", "libsvtav1", "a.webm"), ("v.webm", None, "a.m4a")],
)
def test_separate_streams_are_joined_in_step_without_ffmpeg(
    workspace, site, tmp_path, monkeypatch, picture, codec, sound
):
    site.add(f"/{picture}", make_flash_and_beep(tmp_path / picture, 2, [1.2], audio=False, codec=codec))
    site.add(f"/{sound}", make_audio(tmp_path / sound, beeps(2, [1.2])))
    manifest = f"""<?xml version="1.0"?>
        <MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT2S"><Period>
        <AdaptationSet mimeType="video/mp4"><Representation id="v" codecs="avc1.4d401e" height="120"
            bandwidth="9000"><BaseURL>{picture}</BaseURL></Representation></AdaptationSet>
        <AdaptationSet mimeType="audio/mp4"><Representation id="a" codecs="mp4a.40.2"
            bandwidth="9000"><BaseURL>{sound}</BaseURL></Representation></AdaptationSet></Period></MPD>"""
    monkeypatch.setenv("PATH", "")
    assert summary(tc.scrape(workspace, [site.add("/m.mpd", manifest, "application/dash+xml")])) == [
        ("done", None)
    ]
    joined = workspace.path(all_sources(workspace)[0].media)
    # Matroska has no times below zero, so both streams move by the 64 ms that AAC takes to start.
    assert first_flash(joined) == pytest.approx(1.264 if joined.suffix == ".mkv" else 1.2, abs=0.01)
    assert first_beep(decode_sound(joined)) == pytest.approx(first_flash(joined), abs=0.04)


def test_a_missing_fragment_fails_the_video_and_leaves_no_hole(workspace, site, tmp_path):
    stream = make_flash_and_beep(tmp_path / "all.ts", 4, [3]).read_bytes()
    half = len(stream) // 376 * 188
    site.add("/0.ts", stream[:half])
    url = site.add(
        "/v.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n0.ts\n#EXTINF:2,\n1.ts\n#EXT-X-ENDLIST"
    )
    assert tc.scrape(workspace, [url])[0].status == "failed"
    site.add("/1.ts", stream[half:])
    assert summary(tc.scrape(workspace, [url])) == [("done", None)]
    assert all_sources(workspace)[0].duration == pytest.approx(4, abs=0.1)


def test_a_playlist_goes_on_past_a_removed_video(curate, workspace, site, videos):
    urls = [site.add("/0.mp4", videos[0]), site.url("/gone.mp4"), site.add("/2.mp4", videos[2])]
    rows = curate(workspace, "scrape", site.add_playlist("/list", urls), "--json", ok=False).rows
    assert [row["reason"] for row in rows] == [None, "removed", None]
    assert [(s.title, s.state) for s in all_sources(workspace)] == [
        ("Part 1", "ready"),
        ("Part 2", "unavailable"),
        ("Part 3", "ready"),
    ]


def test_a_playlist_goes_on_past_an_entry_that_is_no_address(workspace, site, videos):
    playlist = site.add_playlist("/list", ["http://[", site.add("/a.mp4", videos[0])])
    assert [outcome.status for outcome in tc.scrape(workspace, [playlist])] == ["failed", "done"]


def test_each_video_in_a_page_is_a_source(workspace, site, videos):
    tags = "".join(f'<video src="{site.add(f"/{n}.mp4", videos[n])}"></video>' for n in range(2))
    page = site.add("/page.html", f"<html><title>Two</title><body>{tags}</body></html>")
    assert summary(tc.scrape(workspace, [page])) == [("done", None)] * 2
    assert [source.duration for source in all_sources(workspace)] == [2, 3]


@pytest.mark.parametrize("faults", [[429], [None, 429]], ids=["asking", "downloading"])
def test_a_429_stops_the_site_and_a_second_run_goes_on(curate, workspace, site, videos, faults):
    urls = [site.add(f"/{n}.mp4", videos[n], faults=faults if n == 1 else ()) for n in range(4)]
    inputs = [site.add_playlist("/list", urls[:3]), urls[3], videos[4]]
    rows = curate(workspace, "scrape", *inputs, "--json", ok=False).rows
    assert [row["reason"] for row in rows] == [None, "rate-limited", "not-tried", "not-tried", None]
    assert "run the same command again" in rows[1]["detail"]
    assert (site.hits("/1.mp4"), site.hits("/2.mp4"), site.hits("/3.mp4")) == (len(faults), 0, 0)
    rows = curate(workspace, "scrape", *inputs, "--json").rows
    assert [row["status"] for row in rows] == ["skipped", "done", "done", "done", "skipped"]
    assert {source.state for source in all_sources(workspace)} == {"ready"}


@pytest.mark.parametrize("faults", [[503, 500], [None, BROKEN, BROKEN], [None, 403]])
def test_passing_faults_are_retried(workspace, site, videos, faults):
    assert summary(tc.scrape(workspace, [site.add("/a.mp4", videos[3], faults=faults)])) == [("done", None)]
    assert workspace.path(all_sources(workspace)[0].media).read_bytes() == videos[3].read_bytes()


def test_a_broken_transfer_is_not_stored_and_is_resumed(workspace, site, videos):
    url = site.add("/a.mp4", videos[5], faults=[None, BROKEN, *[503] * 20])
    assert summary(tc.scrape(workspace, [url])) == [("failed", "network")]
    assert all_sources(workspace)[0].media is None
    site.add("/a.mp4", videos[5])
    assert summary(tc.scrape(workspace, [url])) == [("done", None)]
    assert site.requests[-1][1]["Range"] not in (None, "bytes=0-")
    assert workspace.path(all_sources(workspace)[0].media).read_bytes() == videos[5].read_bytes()


def test_a_site_that_keeps_failing_is_left_alone(workspace, site, videos):
    urls = [site.add(f"/{n}.mp4", videos[0], faults=[503] * 3) for n in range(6)]
    assert [outcome.reason for outcome in tc.scrape(workspace, urls)] == ["network"] * 5 + ["not-tried"]


def test_what_is_not_whole_media_is_refused(workspace, site, videos):
    urls = [
        site.add("/half.mp4", videos[5].read_bytes()[:30_000]),
        site.add("/text.mp4", "not a video" * 50),
        site.add("/page.html", "<html><body>Nothing here</body></html>"),
        site.add_playlist("/empty", []),
    ]
    reasons = [outcome.reason for outcome in tc.scrape(workspace, urls)]
    assert reasons == ["truncated", "unreadable", "unsupported", "no-videos"]
    assert not [path for path in workspace.path("media").rglob("*") if path.is_file()]


def test_lists_that_hold_themselves_or_nest_for_ever_end(workspace, site, videos):
    loop = site.add_playlist("/loop", [site.url("/loop"), site.add("/a.mp4", videos[0])])
    deep = [site.add_playlist(f"/{n}", [site.url(f"/{n + 1}")]) for n in range(9)]
    assert summary(tc.scrape(workspace, [loop, deep[0]])) == [("done", None), ("failed", "too-deep")]


def test_a_lost_file_is_fetched_again_unless_it_has_changed(workspace, site, videos):
    url = site.add("/a.mp4", videos[0])
    tc.scrape(workspace, [url])
    before = all_sources(workspace)
    shutil.rmtree(workspace.path("media"))
    site.add("/a.mp4", videos[1])
    assert summary(tc.scrape(workspace, [url])) == [("failed", "changed")]
    site.add("/a.mp4", videos[0])
    assert summary(tc.scrape(workspace, [url])) == [("done", None)]
    assert all_sources(workspace) == before and workspace.path(before[0].media).is_file()


def test_cookies_and_the_proxy_are_used_and_never_kept(
    curate, workspace, site, videos, tmp_path, stored_bytes
):
    cookies = tmp_path / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tSID\tSECRET-cookie\nbad line SECRET-other\n")
    before = cookies.read_bytes()
    site.add("/a.mp4", videos[0])
    urls = [f"http://ann:SECRET-login@127.0.0.1:{site.server_port}/{n}.mp4?token=SECRET-token" for n in "ab"]
    proxy = f"http://bob:SECRET-proxy@127.0.0.1:{site.server_port}"
    result = curate(workspace, "scrape", *urls, "--cookies", cookies, "--proxy", proxy, ok=False)
    headers = site.requests[0][1]
    assert headers["Cookie"] == "SID=SECRET-cookie"
    assert base64.b64decode(headers["Proxy-Authorization"].split()[1]) == b"bob:SECRET-proxy"
    assert [source.state for source in all_sources(workspace)] == ["ready", "unavailable"]
    assert b"SECRET" not in stored_bytes(workspace) + (result.stdout + result.stderr).encode()
    assert cookies.read_bytes() == before


def test_other_options_pass_through(curate, workspace, site, videos):
    playlist = site.add_playlist("/list", [site.add(f"/{n}.mp4", videos[n]) for n in range(3)])
    passed = "--add-headers 'X-Study:one two' --playlist-items 2:3 --match-filters 'title!*=3'"
    rows = curate(workspace, "scrape", playlist, "--ytdlp", passed, "--json").rows
    assert [row["reason"] for row in rows] == [None, "ytdlp-filter"]
    assert site.requests[-1][1]["X-Study"] == "one two"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--ytdlp", "--no-such-option"], "no such option"),
        (["--ytdlp", "--extract-audio"], "post-processing"),
        (["--ytdlp", "-f '(('"], "does not accept"),
        (["--ytdlp", "'open"], "closing quotation"),
        (["--cookies", "nowhere.txt"], "no file nowhere.txt"),
        (["--limit", "0"], "--limit must be 1 or more"),
        (["--after", "2024-02-01", "--before", "2024-01-01"], "Swap them"),
    ],
)
def test_bad_options_are_refused_before_any_request(curate, workspace, site, arguments, message):
    assert message in curate(workspace, "scrape", site.url("/a.mp4"), *arguments, ok=False).stderr
    assert site.requests == []


def test_it_runs_in_another_thread(workspace, site, videos):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(tc.scrape, workspace, [site.add("/a.mp4", videos[0])], tc.ScrapeOptions()).result()
        pool.submit(workspace.close).result()
    assert all_sources(workspace)[0].state == "ready"
