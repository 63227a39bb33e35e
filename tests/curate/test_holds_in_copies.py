"""What is held or redacted in a recording does not get out through a copy. All media here is synthetic."""

import numpy as np
import pytest

import toxcurate as tc
from tests.command import configure, run_curate
from tests.curate.test_joins import CALM, WORDS_PER_SECOND, add, said, talk
from tests.curate.test_stretches import Table
from tests.media import RATE, at_speed, babble, make_audio
from tests.subtitled import vote
from toxcurate.errors import CurateError

SECONDS, PER_CUE = 16, 8
WORDS = said(SECONDS, 0)
WORDS[2 * PER_CUE + 3] = NAME = "zorawar"  # in the third of five cues


@pytest.fixture
def spoken(make_workspace):
    return configure(make_workspace("detoxy"), modalities=["text"])


def original(tmp_path):
    return talk(tmp_path / "original.wav", babble(SECONDS), WORDS)


def copy(tmp_path, speed=1.0):
    """Another cue comes first, so the name is in the fourth of six."""
    opening = PER_CUE / WORDS_PER_SECOND
    sound = at_speed(
        np.r_[babble(opening, 5)[: round(opening * RATE)], babble(SECONDS)], speed, keep_pitch=False
    )
    return talk(tmp_path / "copy.wav", sound, said(opening, 5) + WORDS)


def named_item(workspace, source):
    return next(item for item in tc.list_items(workspace, source) if NAME in item["text"])["id"]


def set_flags(workspace, flags):
    """`flags` has the new cell of each item that changes."""
    table = Table(workspace)
    for row in table.rows:
        row["flags"] = flags.get(row["item"], row["flags"])
    table.apply()


def withhold(workspace, source, how):
    if how == "hold":
        set_flags(workspace, {named_item(workspace, source): "do_not_publish"})
    else:
        tc.redact(workspace, named_item(workspace, source), NAME)


def flagged(workspace, source, flag):
    return [item["id"] for item in tc.list_items(workspace, source) if flag in item["flags"]]


def release_and_label(workspace, source):
    items = list(tc.list_items(workspace, source))
    kept = {item["id"]: " ".join(set(item["flags"]) - {"duplicate_recording"}) for item in items}
    set_flags(workspace, kept)
    for item in items:
        vote(workspace, item["id"], [CALM] * 3)


def exported_text(workspace, tmp_path):
    (export,) = tc.export(workspace, tmp_path / "out", select=False)
    return " ".join(tc.read_dataset(export.folder).rows["text"])


@pytest.mark.parametrize("how", ["hold", "redaction"])
@pytest.mark.parametrize("when", ["before the copy", "after its labels"])
@pytest.mark.parametrize("speed", [1.0, 1.25])
def test_a_released_copy_keeps_back_what_its_original_does(spoken, tmp_path, how, when, speed):
    (first,) = add(spoken, [original(tmp_path)])
    if when == "before the copy":
        withhold(spoken, first, how)
    (second,) = add(spoken, [copy(tmp_path, speed)])
    release_and_label(spoken, second)
    if when == "after its labels":
        assert NAME in exported_text(spoken, tmp_path)
        withhold(spoken, first, how)
    text = exported_text(spoken, tmp_path)
    assert NAME not in text and " ".join(WORDS[:PER_CUE]) in text and " ".join(WORDS[-PER_CUE:]) in text


@pytest.mark.parametrize("way", ["lift", "undo", "part"])
def test_the_copy_is_released_in_the_original_or_by_parting_them(spoken, tmp_path, way):
    first, second = add(spoken, [original(tmp_path), copy(tmp_path)])
    withhold(spoken, first, "redaction" if way == "lift" else "hold")
    assert named_item(spoken, second) in flagged(spoken, second, "held_elsewhere")
    with pytest.raises(CurateError, match=f"keep held_elsewhere.*curate joins {second}"):
        set_flags(spoken, {named_item(spoken, second): ""})
    if way == "lift":
        tc.redact(spoken, named_item(spoken, first), lift=True)
    elif way == "undo":
        tc.edit(spoken, undo=True)
    else:
        tc.part(spoken, first, second)
    assert flagged(spoken, second, "held_elsewhere") == []


def test_the_flag_follows_the_stretch_when_the_copy_is_redrawn(spoken, tmp_path):
    first, second = add(spoken, [original(tmp_path), copy(tmp_path)])
    withhold(spoken, first, "hold")
    table = Table(spoken)
    rows = [row for row in table.rows if row["source"] == second]
    rows[3] |= {"start": "17", "end": "18"}
    rows[1]["end"] = "11"
    table.apply()
    is_held = {item["end"]: "held_elsewhere" in item["flags"] for item in tc.list_items(spoken, second)}
    assert (is_held[11], is_held[18]) == (True, False)


@pytest.mark.parametrize(("how", "flag"), [("hold", "do_not_publish"), ("redaction", "redacted_elsewhere")])
@pytest.mark.parametrize("restored", [False, True])
def test_forgetting_the_original_leaves_its_holds_to_the_copy(spoken, tmp_path, how, flag, restored):
    first, second = add(spoken, [original(tmp_path), copy(tmp_path)])
    older = tc.backup(spoken, tmp_path / "backup").folder / "curate.db"
    withhold(spoken, first, how)
    tc.forget(spoken, first)
    spoken.close()
    if restored:
        (spoken.root / "curate.db").write_bytes(older.read_bytes())
    with tc.Workspace(spoken.root) as workspace:
        assert named_item(workspace, second) in flagged(workspace, second, flag)
        release_and_label(workspace, second)
        assert NAME not in exported_text(workspace, tmp_path)
        set_flags(workspace, {named_item(workspace, second): ""})
        assert NAME in exported_text(workspace, tmp_path)


@pytest.mark.parametrize("how", ["hold", "redaction"])
@pytest.mark.parametrize("returning", [["copy"], ["copy", "original"], ["original", "copy"]], ids=str)
def test_a_copy_stays_a_copy_however_it_comes_back_after_a_restore(spoken, tmp_path, how, returning):
    older = tc.backup(spoken, tmp_path / "backup").folder / "curate.db"
    files = {"original": original(tmp_path), "copy": copy(tmp_path)}
    first, second = add(spoken, list(files.values()))
    withhold(spoken, first, how)
    spoken.close()
    (spoken.root / "curate.db").write_bytes(older.read_bytes())
    with tc.Workspace(spoken.root) as workspace:
        for name in returning:
            add(workspace, [files[name]])
        if "original" in returning:
            assert flagged(workspace, first, "duplicate_recording") == []
            assert named_item(workspace, second) in flagged(workspace, second, "duplicate_recording")
        release_and_label(workspace, second)
        assert NAME not in exported_text(workspace, tmp_path)


@pytest.mark.parametrize("how", ["hold", "redaction"])
@pytest.mark.parametrize("copy_has", ["a cold open", "a replay", "the sentence alone"])
def test_one_held_sentence_is_found_anywhere_in_a_joined_source(spoken, tmp_path, how, copy_has):
    sentence, filler = WORDS[2 * PER_CUE : 3 * PER_CUE], said(2 * PER_CUE / WORDS_PER_SECOND, 7)
    words = {
        "a cold open": sentence + filler + WORDS,
        "a replay": WORDS + filler + sentence,
        "the sentence alone": filler + sentence,
    }[copy_has]
    other = talk(tmp_path / "copy.wav", babble(len(words) / WORDS_PER_SECOND, 3), words)
    first, second = add(spoken, [original(tmp_path), other])
    withhold(spoken, first, how)
    if copy_has == "the sentence alone":
        assert flagged(spoken, second, "held_elsewhere") == []
        tc.join(spoken, first, second)
    release_and_label(spoken, second)
    text = exported_text(spoken, tmp_path)
    assert NAME not in text and any(" ".join(filler[at : at + PER_CUE]) in text for at in (0, PER_CUE))


def test_a_phone_number_is_held_in_a_copy_whose_transcript_lacks_it(spoken, tmp_path):
    with_number = talk(tmp_path / "original.wav", babble(SECONDS), [*WORDS[:20], "9876543216", *WORDS[21:]])
    first, second = add(spoken, [with_number, talk(tmp_path / "copy.wav", babble(SECONDS) / 2, WORDS)])
    assert flagged(spoken, second, "held_elsewhere") == [named_item(spoken, second)]
    tc.redact(spoken, named_item(spoken, first), lift=True)
    assert flagged(spoken, second, "held_elsewhere") == []


def test_an_undo_makes_no_duplicate_of_a_forgotten_original(spoken, tmp_path):
    first, second = add(spoken, [original(tmp_path), copy(tmp_path)])
    release_and_label(spoken, second)
    tc.forget(spoken, first)
    tc.edit(spoken, undo=True, yes=True)
    assert flagged(spoken, second, "duplicate_recording") == []


@pytest.mark.parametrize("how", ["hold", "redaction"])
def test_what_is_withheld_in_the_later_source_reaches_the_earlier(spoken, tmp_path, how):
    first, second = add(spoken, [original(tmp_path), copy(tmp_path)])
    withhold(spoken, second, how)
    release_and_label(spoken, first)
    text = exported_text(spoken, tmp_path)
    assert NAME not in text and " ".join(WORDS[:PER_CUE]) in text


def test_words_that_are_redacted_in_both_hold_neither(spoken, tmp_path):
    sources = add(spoken, [original(tmp_path), copy(tmp_path)])
    for source in sources:
        withhold(spoken, source, "redaction")
    assert flagged(spoken, None, "held_elsewhere") == []
    tc.redact(spoken, named_item(spoken, sources[0]), lift=True)
    assert flagged(spoken, None, "held_elsewhere") == [named_item(spoken, sources[0])]


def test_a_number_in_three_copies_leaves_the_first_its_row(spoken, tmp_path):
    words = [*WORDS[:20], "9876543216", *WORDS[21:]]
    paths = [talk(tmp_path / f"{n}.wav", babble(SECONDS) / (n + 1), words) for n in range(3)]
    first, *_ = add(spoken, paths)
    release_and_label(spoken, first)
    assert "<phone>" in exported_text(spoken, tmp_path)


@pytest.mark.parametrize("imported_first", [True, False])
@pytest.mark.parametrize("held_in", ["clip", "video"])
@pytest.mark.parametrize("has_times", [True, False])
def test_holds_pass_between_imported_clips_and_a_re_upload(
    make_workspace, tmp_path, imported_first, held_in, has_times
):
    workspace, sound, words = make_workspace("detoxy"), babble(36), said(36, 0)
    words[45] = NAME
    lines = ["file,text,toxicity" + ",video_id,start,end" * has_times]
    for n in range(3):
        make_audio(tmp_path / f"clip{n}.wav", sound[12 * n * RATE : 12 * (n + 1) * RATE])
        place = f",talk,{12 * n + 100},{12 * n + 112}" * has_times
        lines.append(f"clip{n}.wav,{' '.join(words[30 * n : 30 * n + 30])},toxic{place}")
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    steps = [
        lambda: run_curate(workspace, "import", tmp_path / "rows.csv", "--media-root", tmp_path),
        lambda: add(workspace, [talk(tmp_path / "again.wav", sound / 2, words, per_cue=10)]),
    ]
    for step in steps if imported_first else reversed(steps):
        step()
    items = list(tc.list_items(workspace))
    named = {
        "clip" if len(item["text"].split()) == 30 else "video": item for item in items if NAME in item["text"]
    }
    set_flags(workspace, {named.pop(held_in)["id"]: "do_not_publish"})
    held = flagged(workspace, None, "held_elsewhere")
    (other,) = named.values()
    assert other["id"] in held and len(held) <= (5 if held_in == "clip" else 1)
