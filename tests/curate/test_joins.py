"""Only shared speech joins two recordings, unless the curator says otherwise. All media here is synthetic."""

import random

import numpy as np
import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import RATE, at_speed, babble, make_audio, make_video, tune
from tests.subtitled import vote
from tests.workspace.test_formats import FORMATS, restore
from toxcurate.curate import phrases
from toxcurate.curate.copies import common_passages, copies_of, copy_pairs
from toxcurate.schemas.flags import DUPLICATE_RECORDING
from toxcurate.workspace.queries.copies import SharedStretch, SpokenWord

CALM = {"toxicity": "non-toxic"}
WORDS_PER_SECOND = 2.5
MUSIC = tune(13)


def said(seconds, seed):
    """Made-up words of one or two syllables."""
    rng = random.Random(seed)
    return [
        "".join(rng.choice("bdgklmnprstv") + rng.choice("aeiou") for _ in range(rng.randint(1, 2)))
        + "n" * (n % 3 == 0)
        for n in range(round(seconds * WORDS_PER_SECOND))
    ]


def misheard(words, seed):
    """One word in seven is another, is missing, or is written together with the next."""
    rng, heard = random.Random(seed), ""
    for word in words:
        heard += rng.choices([f"{word} ", f"{said(1, rng.random())[0]} ", "", word], [18, 1, 1, 1])[0]
    return heard.split()


def write_subtitles(path, words, start, end, per_cue=8):
    step, cues = (end - start) / len(words), ["WEBVTT\n"]
    for at in range(0, len(words), per_cue):
        part = words[at : at + per_cue]
        times = (start + at * step + 0.05, start + (at + len(part)) * step - 0.05)
        edges = " --> ".join(f"{int(time // 60):02}:{time % 60:06.3f}" for time in times)
        cues.append(f"{edges}\n{' '.join(part)}.\n")
    path.with_suffix(".vtt").write_text("\n".join(cues), encoding="utf-8")


def talk(path, sound, words, start=0, per_cue=8, **encoding):
    """The words are spread evenly from `start` to the end."""
    write_subtitles(path, words, start, len(sound) / RATE, per_cue)
    return make_audio(path, sound, **encoding)


@pytest.fixture
def spoken(make_workspace):
    return configure(make_workspace("detoxy"), modalities=["text"], split={"ratios": [34, 33, 33]})


def add(workspace, paths):
    done = tc.run(workspace, paths, subtitles=True, clips=False)
    assert not [outcome for _, outcome in done if outcome.status == "failed"]
    return [outcome.subject for stage, outcome in done if stage == "scrape"]


def held(workspace, source=None):
    return [item["id"] for item in tc.list_items(workspace, source) if DUPLICATE_RECORDING in item["flags"]]


def label(workspace, sources, before=float("inf")):
    """Releases the duplicates too, as a curator may."""
    for source in sources:
        workspace.db.execute("UPDATE items SET flags = '[]' WHERE source = ?", [source])
        for item in list(tc.list_items(workspace, source)):
            if item["end"] <= before:
                vote(workspace, item["id"], [CALM] * 3)


def exported(workspace, tmp_path):
    """The split of each source that has rows."""
    (export,) = tc.export(workspace, tmp_path / "out", select=False)
    rows = tc.read_dataset(export.folder).rows
    assert rows.groupby("source")["split"].nunique().max() == 1
    return dict(zip(rows["source"], rows["split"], strict=True))


def three_talks(workspace, tmp_path, seconds=12):
    """Unrelated sources that an export has put into train, validation and test, by split."""
    paths = [talk(tmp_path / f"{n}.wav", babble(seconds, n), said(seconds, n)) for n in range(3)]
    label(workspace, add(workspace, paths), before=20)
    return {split: source for source, split in exported(workspace, tmp_path).items()}


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("voice", [0, 0.01, 1], ids=["music alone", "faint talk over it", "talk over it"])
def test_music_joins_nothing_and_holds_nothing(spoken, tmp_path, count, voice):
    paths = []
    for n in range(count):
        sound = np.r_[babble(n, n + 9) if n else [], MUSIC + voice * babble(13, n + 20), babble(4, n)]
        start = 0 if voice else n + 13
        paths.append(talk(tmp_path / f"{n}.wav", sound, said(len(sound) / RATE - start, n), start))
    sources = add(spoken, paths)
    assert (tc.joins(spoken), held(spoken)) == ([], [])
    assert bool(spoken.db.execute("SELECT 1 FROM sound_matches").fetchone()) == (voice < 1)
    label(spoken, sources)
    assert len(set(exported(spoken, tmp_path).values())) == min(count, 3)


def test_what_a_recogniser_hears_in_music_joins_nothing(spoken, tmp_path):
    looped = ["thanks", "for", "watching", "friends"] * 8
    sounds = [np.r_[tune(13, seed=n), babble(8, n)] for n in range(2)]
    add(spoken, [talk(tmp_path / f"{n}.wav", sounds[n], looped + said(8, n)) for n in range(2)])
    assert tc.joins(spoken) == []


@pytest.mark.parametrize(
    ("speed", "keep_pitch"),
    [(0.9, True), (0.9, False), (1.05, True), (1.05, False), (1.25, True), (1.25, False)],
)
def test_a_short_from_the_unlabelled_half_of_a_test_video_stays_out_of_train(
    spoken, curate, tmp_path, speed, keep_pitch
):
    video = three_talks(spoken, tmp_path, seconds=44)["test"]
    seed = int(next(tc.list_sources(spoken, video))["title"][0])
    sound = at_speed(babble(44, seed)[24 * RATE : 40 * RATE], speed, keep_pitch=keep_pitch)
    words = misheard(said(44, seed)[60:100], seed=speed + keep_pitch)
    path = talk(tmp_path / "short.mp3", sound, words, per_cue=5, bit_rate=24_000)
    done = curate(spoken, "run", path, "--subtitles", "--no-clips", "--json")
    (heard,) = (row for row in done.rows if row["stage"] == "transcribe")
    assert video in heard["detail"]
    (row,) = curate(spoken, "joins", "short.mp3", "--json").rows
    assert (row["source"], row["other"], row["joined"], row["reason"]) == (
        heard["source"],
        video,
        True,
        "words",
    )
    # Words that were misheard at either end are not counted as shared.
    assert 23 <= row["other_start"] < row["other_end"] - 10 <= 31
    assert held(spoken) and held(spoken) == held(spoken, heard["source"])
    label(spoken, [heard["source"]])
    assert exported(spoken, tmp_path)[heard["source"]] == "test"


def test_a_channel_is_split_by_video_and_its_intro_and_sponsor_are_exported_once(spoken, tmp_path):
    """The intro is one recording. The sponsor's text is read afresh each time, at another place."""
    paths = []
    for n in range(4):
        own, at = said(32, n), 20 * n
        words = said(16, "intro") + own[:at] + said(16, "sponsor") + own[at:]
        paths.append(talk(tmp_path / f"{n}.wav", np.r_[babble(16, 7), babble(48, n)], words, per_cue=10))
    short = talk(tmp_path / "short.wav", babble(48, 1)[32 * RATE :], said(32, 1)[40:], per_cue=10)
    *videos, short = add(spoken, [*paths, short])
    assert copy_pairs(spoken) == [(videos[1], short)]
    assert {row.reason for row in tc.joins(spoken, videos[3])} == {"common"}
    assert [len(held(spoken, video)) for video in videos] == [0, 8, 8, 8]

    label(spoken, [*videos, short])
    (export,) = tc.export(spoken, tmp_path / "out", select=False)
    assert list(export.left_out) == ["in an intro or another passage that many videos have"]
    texts = tc.read_dataset(export.folder).rows.query("source != @short")["text"]
    # Words place an edge less surely than sound does, so a neighbour may go with a passage.
    assert texts.is_unique and len(texts) >= 4 * 8 + 8 - 2
    split = exported(spoken, tmp_path)
    assert len({split[video] for video in videos}) == 3 and split[short] == split[videos[1]]


def test_a_stock_phrase_joins_nothing(spoken, tmp_path):
    phrase = "hello friends welcome back to my channel please like and subscribe"
    add(spoken, [talk(tmp_path / f"{n}.wav", babble(12, n), phrase.split() + said(8, n)) for n in range(2)])
    assert (tc.joins(spoken), held(spoken)) == ([], [])


def everywhere(starts, seconds):
    """The stretches among sources 0, 1, ... that have one passage from these seconds on."""
    return [
        SharedStretch(str(later), start, start + seconds, str(earlier), starts[earlier])
        for later, start in enumerate(starts)
        for earlier in range(later)
    ]


@pytest.mark.parametrize(
    ("starts", "durations", "seconds", "is_common"),
    [
        pytest.param([0, 0, 0], [45, 50, 55], 30, True, id="long intro of short videos"),
        pytest.param([40, 315, 170], [600, 500, 700], 60, True, id="sponsor's read"),
        pytest.param([0, 0, 0, 0], [600, 600, 600, 20], 20, True, id="intro uploaded alone"),
        pytest.param([300, 0], [600, 200], 20, False, id="compilation"),
        pytest.param([300, 1, 3, 0, 2], [600, 22, 25, 20, 24], 20, False, id="Shorts of one excerpt"),
        pytest.param([0, 0, 0], [30, 31, 32], 30, False, id="re-uploads"),
        pytest.param([0, 100, 200], [900, 900, 900], 180, False, id="three minutes in common"),
    ],
)
def test_a_passage_is_common_if_three_recordings_have_it_among_other_things(
    starts, durations, seconds, is_common
):
    stretches = everywhere(starts, seconds)
    common = common_passages(stretches, {str(source): length for source, length in enumerate(durations)})
    assert common == set(stretches if is_common else ())


def test_re_uploads_do_not_make_a_short_common():
    stretches = everywhere([0, 0, 0], 100) + [SharedStretch("short", 0, 20, str(n), 50) for n in range(3)]
    assert common_passages(stretches, {"0": 100, "1": 100, "2": 100, "short": 20}) == set()


def passages(*texts):
    """What two lists of words share. Each word starts at the second that is its position."""
    ours, theirs = ([SpokenWord(n, n + 1, word) for n, word in enumerate(words)] for words in texts)
    stored = dict(phrases.sampled_phrases(theirs))
    hits = [(place, stored[digest]) for digest, place in phrases.sampled_phrases(ours) if digest in stored]
    return list(phrases.shared_passages(ours, hits, lambda places: theirs[places.start : places.stop]))


@pytest.mark.parametrize("seed", range(20))
def test_a_planted_passage_is_found_where_it_is_and_nothing_else(seed):
    rng, theirs = random.Random(seed), said(400, seed)
    at, before = rng.randrange(900), said(rng.randrange(30), f"{seed} before")
    passage = misheard(theirs[at : at + 60], seed)
    ours = before + passage + said(rng.randrange(30), f"{seed} after")
    found = {position for _, matched in passages(ours, theirs) for position, _, _ in matched}
    assert len(found & set(range(at, at + 60))) >= 50 and found <= set(range(at - 3, at + 63))
    assert passages(said(400, f"{seed} other"), theirs) == []


def test_the_two_scripts_of_hindi_are_compared():
    written = """कल शाम को हम सब लोग बाज़ार गए थे और वहाँ से बहुत सारा सामान खरीद कर
        जल्दी वापस घर लौट आए क्योंकि बारिश शुरू हो गई थी"""
    typed = """kal sham ko hum sab log bazaar gaye the aur wahan se bahut sara saman khareed kar
        jaldi wapas ghar laut aaye kyunki baarish shuru ho gayi thi"""
    ((found, _),) = passages(written.split(), typed.split())
    assert len(found) >= 25


def test_without_transcripts_the_pictures_tell_an_excerpt_from_shared_music(make_workspace, tmp_path):
    workspace, sounds = make_workspace("mmob"), [np.r_[MUSIC, babble(8, n)] for n in range(3)]
    paths = [
        make_video(tmp_path / "first.mp4", sound=sounds[0], fps=10),
        make_video(tmp_path / "same_music.mp4", sound=sounds[1], seed=1, fps=10),
        make_video(tmp_path / "compilation.mp4", sound=sounds[2], size=(320, 240), fps=10),
        make_video(tmp_path / "upload.webm", sound=sounds[1], seed=5, fps=10),  # with other pictures
    ]
    first, same_music, compilation, upload = add(workspace, paths)
    found = {(row.source, row.other, row.reason) for row in tc.joins(workspace)}
    assert found == {(compilation, first, "pictures"), (upload, same_music, "sound")}
    assert held(workspace, same_music) == [] and len(held(workspace, upload)) == 2


def test_a_new_transcript_ends_the_join_that_the_old_one_made(spoken, tmp_path):
    paths = [talk(tmp_path / f"{n}.wav", babble(16, n), said(16, 0)) for n in range(2)]
    first, second = add(spoken, paths)
    assert copies_of(spoken, first) == [second] and held(spoken, second)
    write_subtitles(paths[0], said(16, 1), 0, 16)
    add(spoken, paths)
    assert (tc.joins(spoken), held(spoken)) == ([], [])


def test_a_join_by_hand_keeps_new_and_placed_sources_out_of_train(spoken, curate, tmp_path):
    placed = three_talks(spoken, tmp_path)
    unlabelled, new = add(spoken, [talk(tmp_path / f"{n}.wav", babble(12, n), said(12, n)) for n in (3, 4)])
    assert curate(spoken, "join", "3.wav", placed["test"], "--json").rows[0]["joined"]
    tc.join(spoken, new, unlabelled)
    label(spoken, [new])
    assert exported(spoken, tmp_path)[new] == "test"
    tc.join(spoken, placed["train"], placed["test"])
    assert placed["train"] not in exported(spoken, tmp_path)
    for other in (unlabelled, placed["train"]):
        assert not tc.part(spoken, placed["test"], other).joined
    after = exported(spoken, tmp_path)
    assert [after[source] for source in (new, placed["test"], placed["train"])] == ["test", "test", "train"]


def test_a_parting_beats_what_is_found_and_says_what_still_joins(spoken, curate, tmp_path):
    paths = [talk(tmp_path / f"{n}.wav", babble(12) / (n + 1), said(12, n)) for n in range(3)]
    first, second = add(spoken, paths[:2])
    assert held(spoken, second)
    assert "Parted" in curate(spoken, "part", second, first).stdout
    assert (copy_pairs(spoken), held(spoken)) == ([], [])
    write_subtitles(paths[1], said(12, 0), 0, 12)
    add(spoken, paths[:2])
    assert [(row.joined, row.reason) for row in tc.joins(spoken)] == [(False, "by hand")]
    third = add(spoken, paths)[2]
    answer = curate(spoken, "part", first, second).stdout
    assert "still stay in one split" in answer and f"joined through {third}" in answer
    assert "4 items have nearly the same text" in answer
    tc.join(spoken, first, second)
    assert held(spoken, second) and second in copies_of(spoken, first)


def test_a_parting_names_the_recipes_grouping(spoken, tmp_path):
    sources = add(spoken, [talk(tmp_path / f"{n}.wav", babble(4, n), said(4, n)) for n in range(2)])
    spoken.db.execute("UPDATE sources SET channel = 'news'")
    assert not tc.part(spoken, *sources).joined
    by_channel = configure(spoken, split={"group_by": "channel"})
    assert tc.part(by_channel, *sources).still_joined_by == [
        "They have the same channel, and each channel stays in one split."
    ]


@pytest.mark.parametrize("command", ["join", "part"])
def test_a_decision_needs_two_sources_that_are_here(spoken, curate, tmp_path, command):
    (source,) = add(spoken, [talk(tmp_path / "a.wav", babble(4), said(4, 0))])
    assert "Name two different sources" in curate(spoken, command, source, "a.wav", ok=False).stderr
    assert "There is no source 'b.wav'" in curate(spoken, command, source, "b.wav", ok=False).stderr
    assert tc.joins(spoken) == []


def test_decisions_outlive_the_database(spoken, tmp_path):
    older = tc.backup(spoken, tmp_path / "backup").folder / "curate.db"
    paths = [talk(tmp_path / f"{n}.wav", babble(12, n // 2) / (n + 1), said(12, n)) for n in range(3)]
    first, copy, other = add(spoken, paths)
    tc.part(spoken, first, other)
    tc.join(spoken, first, other)
    tc.part(spoken, first, copy)
    spoken.close()
    (spoken.root / "curate.db").write_bytes(older.read_bytes())
    with tc.Workspace(spoken.root) as restored:
        add(restored, paths)
        assert (copies_of(restored, first), held(restored)) == ([other], [])


def test_what_an_earlier_release_matched_is_judged_by_its_words(tmp_path):
    with restore(FORMATS / "4", tmp_path / "old") as db:
        words = {"long": said(60, 0), "music": said(60, 1), "faster": said(60, 0)[100:]}
        for source in words:
            db.execute(
                "INSERT INTO sources (id, duration, media, transcribed_from) VALUES (?, ?, 'gone', 'speech')",
                (source, len(words[source]) * 0.4),
            )
            db.executemany(
                "INSERT INTO words (source, position, start, end, text) "
                "VALUES (?1, ?2, ?2 * 0.4, ?2 * 0.4 + 0.4, ?3)",
                [(source, *word) for word in enumerate(words[source])],
            )
        db.execute("INSERT INTO shared_stretches VALUES ('music', 0, 13, 'long', 0)")
    with tc.Workspace(tmp_path / "old") as workspace:
        assert copies_of(workspace, "long") == ["faster"]
