import json

import numpy as np
import pytest

import toxcurate as tc
from tests.media import RATE, babble, beeps, make_audio, make_video, silence, tone
from toxcurate.curate.copies import copies_of, copy_pairs
from toxcurate.schemas.flags import DUPLICATE_RECORDING

TALK = babble(60, seed=1)
# 15 s from the 31st second of the talk, after 9 s of other sound.
SHORT = np.r_[babble(9, seed=2), TALK[30 * RATE + 77 :][: 15 * RATE] / 3, babble(6, seed=3)]


def scraped(workspace, paths):
    return [outcome.subject for outcome in tc.scrape(workspace, paths)]


def subtitled(path, sound, **encoding):
    """With a sentence every three seconds."""
    starts = range(0, len(sound) // RATE, 3)
    cues = (
        f"1\n00:00:{at:02},200 --> 00:00:{at + 2:02},700\nyeh {path.stem} bahut accha hai.\n" for at in starts
    )
    path.with_suffix(".srt").write_text("\n".join(cues), encoding="utf-8")
    return make_audio(path, sound, **encoding)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    return {
        "talk": subtitled(folder / "talk.wav", TALK),
        "short": subtitled(folder / "short.mp3", SHORT, bit_rate=16_000),
    }


def held(workspace):
    """The second at which each held item starts, by its source's title."""
    query = "SELECT title, start, items.flags FROM items JOIN sources ON sources.id = source ORDER BY start"
    found = {}
    for title, start, flags in workspace.db.execute(query):
        if DUPLICATE_RECORDING in json.loads(flags):
            found.setdefault(title, []).append(round(start))
    return found


@pytest.mark.parametrize(
    ("first", "second", "starts"), [("talk", "short", range(9, 24, 3)), ("short", "talk", range(30, 45, 3))]
)
def test_an_excerpt_is_announced_and_held_until_its_original_goes(
    workspace, curate, files, first, second, starts
):
    done = curate(workspace, "run", files[first], files[second], "--subtitles", "--json")
    original, copy = (row for row in done.rows if row["stage"] == "scrape")
    assert (original["reason"], copy["reason"]) == (None, None)  # it is only a part of each
    assert f"sounds like {original['source']} ({files[first].name})" in copy["detail"]
    assert held(workspace) == {files[second].name: list(starts)}
    assert copies_of(workspace, original["source"]) == [copy["source"]]
    tc.forget(workspace, original["source"])
    assert held(workspace) == {}
    assert workspace.db.execute("SELECT count(DISTINCT fingerprint) FROM landmarks").fetchone()[0] == 1


def test_a_released_item_stays_released(workspace, curate, files, tmp_path):
    tc.run(workspace, [files["talk"], files["short"]], subtitles=True, clips=False)
    table = tmp_path / "items.csv"
    curate(workspace, "edit", "--out", table)
    table.write_text(table.read_text("utf-8").replace(DUPLICATE_RECORDING, "", 2), "utf-8")
    curate(workspace, "edit", "--apply", table)
    for (media,) in workspace.db.execute("SELECT media FROM sources").fetchall():
        workspace.path(media).unlink()
    workspace.db.execute("DELETE FROM stage_runs")
    tc.run(workspace, [files["short"], files["talk"]], subtitles=True, clips=False)
    assert held(workspace) == {"short.mp3": [15, 18, 21]}


def test_older_sources_catch_up_and_keep_their_labelled_items(workspace, files, capsys):
    tc.run(workspace, [files["talk"], files["short"]], subtitles=True, clips=False)
    workspace.db.executescript(
        """DELETE FROM fingerprints; DELETE FROM sound_matches; DELETE FROM shared_stretches;
        INSERT INTO sources_to_fingerprint SELECT id FROM sources;
        INSERT INTO labels (item, classes, method) SELECT id, '{}', 'imported' FROM items WHERE start < 14"""
    )
    media = workspace.path(
        workspace.db.execute("SELECT media FROM sources ORDER BY rowid DESC").fetchone()[0]
    )
    aside = media.rename(media.with_name("aside"))
    assert copy_pairs(workspace) == [] and "1 older source is missing" in capsys.readouterr().err
    aside.rename(media)
    assert len(copy_pairs(workspace)) == 1
    assert held(workspace) == {"short.mp3": [15, 18, 21]}


def test_the_audit_of_published_splits_sees_an_excerpt(make_workspace, curate, files, tmp_path):
    workspace, table = make_workspace("detoxy"), tmp_path / "published.csv"
    rows = (
        "file,text,toxicity,split",
        "talk.wav,good morning,non-toxic,train",
        "short.mp3,get out,toxic,test",
    )
    table.write_text("\n".join(rows), encoding="utf-8")
    curate(workspace, "import", "detoxy", table, "--media-root", files["talk"].parent)
    curate(workspace, "export", tmp_path / "out", "--keep-splits")
    for command in ((workspace, "audit", "--published"), ("audit", tmp_path / "out")):
        assert [row["shared_groups"] for row in curate(*command, "--json", ok=False).rows] == [1]


def test_jingles_tones_and_silence_join_nothing(workspace, tmp_path):
    opening, closing = babble(8, seed=9), babble(4, seed=8)
    sounds = [silence(20), silence(21), tone(20), tone(21), beeps(20, range(19)), beeps(21, range(20))]
    sounds += [np.r_[opening, babble(6, seed), closing] for seed in (3, 4)]  # a series made from a template
    sounds += [np.r_[opening[: 4 * RATE], silence(12), babble(5, seed)] for seed in (5, 6)]
    scraped(workspace, [make_audio(tmp_path / f"{n}.wav", sound) for n, sound in enumerate(sounds)])
    assert copy_pairs(workspace) == []


def test_silent_videos_are_matched_by_their_pictures(workspace, tmp_path):
    paths = [
        make_video(tmp_path / "a.mp4", 6, audio=False),
        make_video(tmp_path / "b.mp4", 6, audio=False, seed=1),
        make_video(tmp_path / "a.webm", sound=silence(6), size=(320, 240), fps=30),
    ]
    first, _, copy = scraped(workspace, paths)
    assert copy_pairs(workspace) == [(first, copy)]


def test_many_short_copies_are_all_joined_at_a_bounded_cost(workspace, tmp_path):
    sound = babble(3)
    first, *copies = scraped(workspace, [make_audio(tmp_path / f"{n}.wav", sound / n) for n in range(1, 41)])
    assert copies_of(workspace, first) == sorted(copies)
    assert len(copy_pairs(workspace)) <= 16 * len(copies)
