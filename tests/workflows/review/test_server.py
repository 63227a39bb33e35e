"""What the review page's server answers, and to whom."""

import io
import json
import signal
import subprocess
import sys
import wave

import httpx
import numpy as np
import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import beeps, make_audio, make_video
from toxcurate.curate.media.audio import read_audio
from toxcurate.curate.media.probe import probe


def client_of(page):
    url = httpx.URL(page.url)
    return httpx.Client(base_url=url.copy_with(query=None), params=url.params, trust_env=False, timeout=120)


@pytest.fixture
def client(served):
    with client_of(served) as client:
        yield client


def column(workspace, key):
    return [item[key] for item in tc.list_items(workspace)]


def listed(client, **parameters):
    return [entry["id"] for entry in client.get("/api/list", params=parameters).json()["entries"]]


def test_the_command_prints_its_address_and_stops_cleanly(workspace):
    command = [sys.executable, "-m", "toxcurate", "-w", workspace.root, "review", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            assert "<title>" in httpx.get(url, trust_env=False, timeout=60).text
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 0)


def test_only_the_page_itself_with_its_token_is_answered(client, served, workspace, curate):
    item = column(workspace, "id")[2]
    change = {"changes": [{"items": [item], "text": "Changed."}]}
    for wrong in (
        {"params": {"token": "é"}},
        {"headers": {"Host": "a.test"}},
        {"headers": {"Origin": "null"}},
    ):
        assert client.post("/api/edit", json=change, **wrong).status_code == 403
        for path in ("/", "/api/sources", "/media/sound"):
            assert client.get(path, **wrong).status_code == 403
    assert client.post("/api/edit", json=change, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert client.get("/api/edit").status_code == 405
    assert client.get("/page/%2e%2e/server.py").status_code == 404
    assert "Changed." not in column(workspace, "text")
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'none'")
    taken = httpx.URL(served.url).port
    assert f"Cannot use port {taken}" in curate(workspace, "review", "--port", taken, ok=False).stderr


@pytest.mark.parametrize("by", ["video", "channel"])
def test_the_yield_counts_labelled_items_in_a_class_of_interest(client, workspace, by):
    [row] = client.get("/api/sources", params={"by": by}).json()["rows"]
    assert (row["items"], row["labelled"], row["found"]) == (4, 2, 1)
    assert (row["title"] == "Roasts") == (by == "channel")
    first = column(workspace, "id")[0]
    client.post("/api/edit", json={"changes": [{"items": [first], "end": 2.5}], "yes": True})
    total = client.get("/api/sources", params={"by": by}).json()["total"]
    assert (total["items"], total["labelled"], total["found"]) == (4, 1, 0)


def test_each_queue_has_its_items(client, workspace):
    first, second, third, fourth = column(workspace, "id")
    assert listed(client, queue="worst")[0] == third
    assert listed(client, queue="held") == [fourth]
    assert (
        listed(client, queue="suspected")
        == [i["id"] for i in tc.list_items(workspace) if i["suspected"]]
        != []
    )
    assert listed(client, queue="disputed") == [second]
    assert listed(client, queue="conflicting") == [first]
    assert sorted(listed(client, queue="sample")) == sorted([first, second])
    assert listed(client, search="bewakuf") == [first, second]


@pytest.mark.parametrize("ruling", [{"text": "Tu to bewakuf hai."}, {"flags": []}])
def test_the_curator_settles_a_conflict_until_that_is_undone(client, workspace, ruling):
    first = column(workspace, "id")[0]
    client.post("/api/edit", json={"changes": [{"items": [first], **ruling}]})
    assert listed(client, queue="conflicting") == []
    tc.annotate.resolve(workspace)
    assert listed(client, queue="conflicting") == []
    tc.edit(workspace, undo=True)
    assert listed(client, queue="conflicting") == [first]


def test_any_range_of_the_sound_is_what_the_transcriber_hears(client, workspace):
    [source] = tc.list_sources(workspace)
    named = {"source": source["id"]}
    whole = client.get("/media/sound", params=named).content
    with wave.open(io.BytesIO(whole)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32767
    assert np.allclose(samples, read_audio(workspace.path(source["media"]), 0, source["duration"]), atol=1e-4)
    for first, last in [(0, 1), (41, 46), (45, 2000), (len(whole) - 3, len(whole) + 9)]:
        part = client.get("/media/sound", params=named, headers={"Range": f"bytes={first}-{last}"})
        assert part.status_code == 206 and len(part.content) == len(whole[first : last + 1])
        assert first > 2000 or part.content == whole[first : last + 1]
    assert client.get("/media/sound", params=named, headers={"Range": "bytes=9999999-"}).status_code == 416


def test_peaks_lie_where_the_sound_is(client, workspace, tmp_path):
    tc.scrape(workspace, make_audio(tmp_path / "beeps.flac", beeps(35, [31.5])))
    levels = client.get("/media/peaks", params={"source": "beeps.flac", "piece": 1}).content
    assert len(levels) == 500 and [n for n, level in enumerate(levels) if level > 100] == list(
        range(150, 170)
    )


def test_a_silent_window_plays_from_its_clip_when_its_source_is_gone(make_workspace, tmp_path):
    workspace = make_workspace("mmob")
    configure(workspace, cut={"window_seconds": 2})
    tc.run(workspace, [make_video(tmp_path / "silent.mp4", seconds=2, audio=False)])
    [source], [item] = tc.list_sources(workspace), column(workspace, "id")
    workspace.path(source["media"]).unlink()
    with tc.review(workspace) as page, client_of(page) as client:
        assert len(client.get("/media/sound", params={"item": item}).content) >= 2 * 2 * 16_000
        piece = client.get("/media/picture", params={"item": item, "piece": 0})
    (tmp_path / "piece.mp4").write_bytes(piece.content)
    assert probe(tmp_path / "piece.mp4").has_video


def test_an_imported_row_plays_its_clip_and_shows_its_label(make_workspace, curate, tmp_path):
    workspace = make_workspace("detoxy")
    make_audio(tmp_path / "clip.flac", seconds=1)
    (tmp_path / "rows.csv").write_text(
        "file,text,toxicity\nclip.flac,you fool,toxic\nlost.flac,hello,non-toxic\n"
    )
    curate(workspace, "import", tmp_path / "rows.csv", "--media-root", tmp_path, ok=None)
    with tc.review(workspace) as page, client_of(page) as client:
        cards = client.get("/api/cards", params={"ids": " ".join(listed(client, queue="sample"))}).json()
        lost, here = sorted(cards, key=lambda card: card["text"])
        assert lost["reel"] is None and here["label"]["classes"][0]["tone"] == "found"
        assert len(client.get("/media/sound", params=here["reel"]["of"]).content) == 44 + 2 * 16_000


def test_an_out_of_date_page_overwrites_nothing(client, workspace):
    *_, third, fourth = column(workspace, "id")
    client.post("/api/edit", json={"changes": [{"items": [third], "text": "Newer."}]})
    last = client.get("/api/overview").json()["undo"]["edit"]
    stale = {"changes": [{"items": [third], "text": "Older."}], "seen": {third: "Yeh ofis nahi, ghar hai."}}
    assert "changed the text meanwhile" in client.post("/api/edit", json=stale).json()["error"]
    client.post("/api/edit", json={"changes": [{"items": [fourth], "end": 10.5}]})
    stale = {"changes": [{"items": [fourth], "flags": []}]}
    assert "replaced that item" in client.post("/api/edit", json=stale).json()["error"]
    assert "now another" in client.post("/api/undo", json={"edit": last}).json()["error"]
    assert column(workspace, "text")[2] == "Newer." and column(workspace, "end")[3] == 10.5


def test_the_page_lifts_only_the_hold_that_it_showed(client, workspace):
    item = column(workspace, "id")[2]

    def flag(flags, seen_holds=()):
        return client.post(
            "/api/edit", json={"changes": [{"items": [item], "flags": flags}], "seen_holds": seen_holds}
        )

    flag(["do_not_publish"])
    [card] = client.get("/api/cards", params={"ids": item}).json()
    assert flag([]).status_code == 400
    assert flag([], card["holds"]).status_code == 200
    flag(["do_not_publish"])
    assert "now held as 'do_not_publish'" in flag([], card["holds"]).json()["error"]
    assert column(workspace, "flags")[2] == ["do_not_publish"]


@pytest.mark.parametrize(
    "body", ["[]", "{", '{"changes": [{"start": NaN}]}', '{"changes": [{}]}', '{"other": 1}']
)
def test_a_malformed_edit_is_explained(client, body):
    reply = client.post("/api/edit", content=body)
    assert reply.status_code == 400 and reply.json()["error"]


def test_a_new_language_leads_to_a_new_transcript_unless_it_is_undone(client, workspace, curate):
    [source] = tc.list_sources(workspace)
    assert (
        "or auto" in client.post("/api/language", json={"source": source["id"], "code": "?"}).json()["error"]
    )
    client.post("/api/language", json={"source": source["id"], "code": "ta"})
    assert tc.status(workspace).to_transcribe == 1
    curate(workspace, "edit", "--undo")
    assert [outcome.status for outcome in tc.transcribe(workspace, subtitles=True)] == ["skipped"]
    client.post("/api/language", json={"source": source["id"], "code": "ta"})
    assert [outcome.status for outcome in tc.transcribe(workspace, subtitles=True)] == ["done"]
    assert next(tc.list_sources(workspace))["language"] == "ta"


def test_a_forgotten_source_leaves_the_page_and_its_edits(client, workspace):
    item, version = column(workspace, "id")[2], client.get("/api/version").json()
    client.post("/api/edit", json={"changes": [{"items": [item], "text": "Secret."}]})
    assert tc.forget(workspace, next(tc.list_sources(workspace))["id"]).unfinished == []
    assert client.get("/api/version").json() != version
    assert client.get("/api/cards", params={"ids": item}).json() == listed(client, search="secret") == []
    assert client.get("/api/overview").json()["undo"] is None
    assert "no longer here" in client.get("/media/sound", params={"item": item}).json()["error"]
