import pytest

import toxcurate as tc
from tests.media import decode_sound, make_audio
from tests.records import all_sources, items_of
from toxcurate.curate.clips import ensure_clips


@pytest.fixture
def workspace(make_workspace, tmp_path):
    for seed, name in enumerate("abc"):
        make_audio(tmp_path / "wav" / f"{name}.wav", seconds=4, seed=seed)
    return make_workspace("detoxy")


def test_rows_with_text_or_times_become_items(curate, workspace, tmp_path):
    table = tmp_path / "corpus.csv"
    table.write_text(
        "id;Path;Transcript;Speaker;Start;End;Corpus\n"
        "1;wav/a.wav;good morning;s1;0,5;0:02;calls\n2;wav/a.wav;;s2;2;4.2;calls\n"
        "3;wav\\b.wav;whole file;s3;;;plays\n4;wav/c.wav;;s4;;;plays\n"
    )
    assert [row.get("items") for row in curate(workspace, "scrape", table, "--json").rows] == [2, 1, None]
    sources = all_sources(workspace)
    items = [item for source in sources for item in items_of(workspace, source.id)]
    assert [(item.start, item.end, item.text, item.speaker, item.origin) for item in items] == [
        (0.5, 2, "good morning", "s1", "table"),
        (2, 4, "", "s2", "table"),
        (0, 4, "whole file", "s3", "table"),
    ]
    assert [(s.corpus, s.channel) for s in sources] == [("calls", None), ("plays", None), ("plays", "s4")]
    assert [outcome.status for outcome in tc.scrape(workspace, [table])] == ["skipped"] * 3
    ensure_clips(workspace, [items[0].id])
    clip = decode_sound(workspace.path(items_of(workspace, sources[0].id)[0].audio))
    assert (clip == decode_sound(tmp_path / "wav/a.wav")[8000:32_000]).all()


def test_half_a_span_is_not_guessed(workspace, tmp_path):
    (tmp_path / "corpus.csv").write_text("file,start,end\nwav/a.wav,,2\n")
    assert "only one of start and end" in tc.scrape(workspace, [tmp_path / "corpus.csv"])[0].detail


def test_each_bad_row_is_named(workspace, tmp_path):
    table = tmp_path / "corpus.csv"
    table.write_text(
        "file,start,end,text\n,0,1,no file\nwav/a.wav,0,1,one, two\nwav/a.wav,500,1500,milliseconds\n"
        "wav/a.wav,soon,1,x\nwav/a.wav,0,1,good\nwav/a.wav,0,1,other\nwav/z.wav,0,1,absent\n"
    )
    outcomes = tc.scrape(workspace, [table])
    assert [o.subject[-6:] for o in outcomes if o.reason == "bad-row"] == [
        f"line {n}" for n in (2, 3, 4, 5, 7)
    ]
    assert outcomes[-1].reason == "not-found"
    assert [item.text for item in items_of(workspace, all_sources(workspace)[0].id)] == ["good"]
