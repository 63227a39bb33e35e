"""Redactions, from the command to the decoded sound of an export. A steady tone stands for the speech."""

import csv
import json
import random
import shutil

import numpy as np
import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import HARMLESS, TOXIC, answer, contents
from tests.media import RATE, decode_sound, make_video, tone
from toxcurate.curate.clips import silenced_clips
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.itemizing import fill_in_texts
from toxcurate.curate.redactions import Redactor
from toxcurate.schemas.records import Item, Span, Word
from toxcurate.text.romanize import romanize
from toxcurate.workspace.queries.changes import export_is_current
from toxcurate.workspace.queries.items import add_items, get_items
from toxcurate.workspace.queries.sources import replace_transcript

WORD_SECONDS = 0.5


def record(workspace, folder, *lines, made_from="speech"):
    """A video in which these lines are said without a pause. Each is a labelled item. Returns their ids."""
    said = " ".join(lines).split()
    seconds = len(said) * WORD_SECONDS
    video = make_video(folder / "talk.mp4", seconds, sound=tone(seconds), size=(64, 48), fps=10)
    source = tc.scrape(workspace, [video])[0].subject
    words = [Word(n * WORD_SECONDS, (n + 1) * WORD_SECONDS, text) for n, text in enumerate(said)]
    items, start = [], 0.0
    for number, line in enumerate(lines):
        end = start + len(line.split()) * WORD_SECONDS
        items.append(Item(f"iline{number}", source, "cut", start, end, line, romanize(line)))
        start = end
    replace_transcript(workspace, source, words, [Span(item.start, item.end) for item in items], made_from)
    add_items(workspace, items)
    for item in items:
        answer(workspace, item.id, [TOXIC, TOXIC, HARMLESS])
    return [item.id for item in items]


def exported(workspace, folder, **options):
    (result,) = tc.export(workspace, folder / "out", **{"format": "jsonl", **options})
    assert not result.failures
    return tc.read_dataset(result.folder).rows.sort_values("start").set_index("id")


def heard(clip):
    """A character for the middle of each word's time: "#" for the tone, and "." for silence."""
    sound, step = decode_sound(clip), round(WORD_SECONDS * RATE)
    middles = [
        sound[at + step * 2 // 5 : at + step * 3 // 5] for at in range(0, len(sound) - step // 2, step)
    ]
    return "".join(
        "." if (peak := np.abs(part).max()) < 1e-3 else "#" if peak > 0.3 else "?" for part in middles
    )


def sound_of(row):
    """The same in the WAV file and in the video."""
    assert heard(row["audio"]) == heard(row["video"])
    return heard(row["audio"])


def is_in_any_file(folder, *words):
    return [name for name, data in contents(folder).items() for word in words if word.encode() in data]


def move(workspace, folder, item, **cells):
    """Through an edit table. Returns the id of the item that takes its place, which is given a label."""
    table = folder / "edit.csv"
    tc.edit(workspace, out=table)
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | cells if row["item"] == item else row for row in rows)
    tc.edit(workspace, apply=table, yes=True)
    (new,) = {row["id"] for row in tc.list_items(workspace)} - {row["item"] for row in rows}
    answer(workspace, new, [TOXIC] * 3)
    return new


@pytest.fixture
def workspace(make_workspace):
    return configure(make_workspace(), modalities=["video", "audio", "text"])


def test_a_spoken_number_is_masked_and_silenced_and_its_row_keeps_its_clip(workspace, tmp_path):
    first, second = record(workspace, tmp_path, "call 98765, 43217 like and subscribe", "that is all")
    rows = exported(workspace, tmp_path)
    assert rows.loc[first, ["text", "roman", "raw_text"]].tolist() == ["call <phone> like and subscribe"] * 3
    assert [sound_of(rows.loc[item]) for item in (first, second)] == ["#..###", "###"]
    assert not decode_sound(rows.loc[first, "audio"])[round(0.35 * RATE) : round(1.65 * RATE)].any()
    assert list(rows.loc[first, "silences"]) == [0.35, 1.65] and list(rows.loc[first, "flags"]) == []
    assert not is_in_any_file(tmp_path / "out", "98765", "43217")
    assert "1 clip is silent where" in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")


def test_a_number_that_runs_across_two_items_is_redacted_in_both(workspace, tmp_path):
    record(workspace, tmp_path, "नंबर है नौ आठ सात छह", "पाँच चार तीन दो पर फ़ोन")
    rows = exported(workspace, tmp_path)
    assert list(rows["text"]) == ["नंबर है <phone>", "<phone> पर फ़ोन"]
    assert list(rows["roman"]) == [romanize(text) for text in rows["text"]]
    assert [sound_of(row) for _, row in rows.iterrows()] == ["##....", "....##"]


def test_a_number_that_only_two_corrections_show_together_is_redacted(workspace, tmp_path):
    first, second = record(workspace, tmp_path, "ring me on nyne ate", "for tree to right now")
    add_correction(workspace, first, "ring me on 98765", "curator")
    add_correction(workspace, second, "43217 right now", "curator")
    rows = exported(workspace, tmp_path)
    assert list(rows["text"]) == list(rows["raw_text"]) == ["ring me on <phone>", "<phone> right now"]
    assert [sound_of(row) for _, row in rows.iterrows()] == ["###..", "...##"]


def test_a_number_that_was_corrected_away_stays_silent_when_the_edge_moves(workspace, tmp_path):
    item, _ = record(workspace, tmp_path, "ring me on 98765 43217 right now", "so bye")
    add_correction(workspace, item, "ring me on my number right now", "curator")
    moved = move(workspace, tmp_path, item, end="3.45")
    row = exported(workspace, tmp_path).loc[moved]
    assert (row["text"], sound_of(row)) == ("ring me on my number right now", "###..##")


def test_a_number_that_only_an_earlier_correction_showed_stays_silent(workspace, tmp_path):
    (item,) = record(workspace, tmp_path, "ring me on nyne ate sevn right now")
    add_correction(workspace, item, "ring me on 9876543217 right now", "curator")
    add_correction(workspace, item, "ring me right now", "curator")
    moved = move(workspace, tmp_path, item, end="3.95")
    row = exported(workspace, tmp_path).loc[moved]
    assert (row["text"], sound_of(row)) == ("ring me right now", "###...##")


def test_a_number_that_only_a_correction_showed_stays_silent_after_a_restore(workspace, tmp_path):
    (item,) = record(workspace, tmp_path, "ring me on nyne ate sevn right now")
    tc.backup(workspace, tmp_path / "backup")
    add_correction(workspace, item, "ring me on 9876543217 right now", "curator")
    assert len(tc.redact(workspace)) == 1
    workspace.close()
    shutil.copy(tmp_path / "backup" / "curate.db", workspace.root)
    assert get_items(workspace, [item])[0].text == "ring me on nyne ate sevn right now"
    row = exported(workspace, tmp_path).loc[item]
    assert (row["text"], sound_of(row)) == ("ring me on <phone> right now", "###...##")
    tc.redact(workspace, item, lift=True)
    assert tc.redact(workspace) == []


@pytest.mark.parametrize(
    ("name", "corrected", "shown"),
    [
        ("Mohan Lal", "we told about the money to Mohanlal", "we told about the money <redacted>"),
        ("far actor", "we told about the money, Farhan Akhtar", "we told about the money, <redacted>"),
        (
            "far actor",
            "we told him about the money, Farhan",
            "we told <redacted> about the money, <redacted>",
        ),
        (
            "Anita Desai",
            "we told Anita Desai about money, Anita",
            "we told <redacted> about money, <redacted>",
        ),
        ("Anita Desai", "we told Anita Desai about the books", "we told <redacted> about the books"),
    ],
)
def test_a_redacted_name_stays_masked_when_a_correction_moves_it(workspace, tmp_path, name, corrected, shown):
    (item,) = record(workspace, tmp_path, f"we told {name} about the money")
    tc.redact(workspace, item, name)
    add_correction(workspace, item, corrected, "curator")
    assert Redactor(workspace, [item]).mask(item, corrected) == shown


def test_a_number_that_is_trimmed_or_mistyped_is_still_masked(workspace, tmp_path):
    first, second = record(workspace, tmp_path, "ring 98765 43217 now", "or 91234 56780 later")
    add_correction(workspace, second, "or 912 umm-something 5 later", "curator")
    trimmed = move(workspace, tmp_path, first, end="1")
    rows = exported(workspace, tmp_path)
    assert (rows.loc[trimmed, "text"], sound_of(rows.loc[trimmed])) == ("ring <phone>", "#.")
    assert rows.loc[second, "text"] == "or <phone> umm-something <phone> later"


@pytest.mark.parametrize("typed", ["ring me on 9876543217 right now", "कॉल करो 9876543217 पर"])
def test_typed_words_that_have_no_place_in_the_sound_withhold_the_clip(workspace, tmp_path, typed):
    item, other = record(workspace, tmp_path, "ring me on right now", "so bye")
    add_correction(workspace, item, typed, "curator")
    rows = exported(workspace, tmp_path)
    assert list(rows.loc[item, "flags"]) == ["withheld_clip"] and "<phone>" in rows.loc[item, "text"]
    assert {path.stem for path in (tmp_path / "out" / "clips").iterdir()} == {other}


@pytest.mark.parametrize("made_from", ["subtitles", "mixed"])
def test_estimated_times_withhold_the_clip(workspace, tmp_path, made_from):
    lines = "it is 98765", "43217 ok", "ask Rahul Verma then", "so bye"
    *_, named, plain = record(workspace, tmp_path, *lines, made_from=made_from)
    assert [row.clip for row in tc.redact(workspace, named, "rahul verma")] == ["withheld"]
    add_correction(workspace, named, "ask Raahul Varma then", "curator")
    rows = exported(workspace, tmp_path)
    assert (
        list(rows["text"])
        == list(rows["raw_text"])
        == ["it is <phone>", "<phone> ok", "ask <redacted> then", "so bye"]
    )
    assert list(map(list, rows["flags"])) == [["withheld_clip"]] * 3 + [[]]
    assert list(exported(workspace, tmp_path, release=True).index) == [plain]
    # Annotators are played the clip without the whole cue.
    clips, _ = silenced_clips(workspace, Redactor(workspace, [named]), [named])
    assert heard(workspace.path(clips[named]["video"])) == "...."


def test_a_curator_redacts_words_after_their_clip_was_made_and_lifts_that(workspace, tmp_path, curate):
    item, _ = record(workspace, tmp_path, "राहुल वर्मा lives here, ask राहुल वर्मा now", "so bye")
    assert sound_of(exported(workspace, tmp_path).loc[item]) == "########" and export_is_current(workspace)
    words = romanize("राहुल वर्मा").split()
    for _ in range(2):
        listed = curate(workspace, "redact", "--json", item, *words).rows
        assert [(row["words"], row["by"], row["start"], row["clip"]) for row in listed] == [
            ("राहुल वर्मा ... राहुल वर्मा", "curator", start, "silenced") for start in (0, 2.35)
        ]
    assert curate(workspace, "redact", "--json").rows == listed and not export_is_current(workspace)
    row = exported(workspace, tmp_path).loc[item]
    assert (row["text"], sound_of(row)) == ("<redacted> lives here, ask <redacted> now", "..###..#")
    assert not is_in_any_file(tmp_path / "out", "राहुल", words[0])
    assert words[0] not in tc.report(workspace).read_text(encoding="utf-8")

    # The curator still has the words and their sound.
    (own,) = get_items(workspace, [item])
    assert own.text.startswith("राहुल") and heard(workspace.path(own.audio)) == "########"
    stored = json.dumps(
        [list(row) for row in workspace.db.execute("SELECT * FROM redactions")], ensure_ascii=False
    )
    assert len(json.loads(stored)) == 2 and "राहुल" not in stored

    assert len(curate(workspace, "redact", "--json", item, "--lift").rows) == 2
    row = exported(workspace, tmp_path).loc[item]
    assert (row["text"], sound_of(row)) == (own.text, "########")
    assert len(tc.redact(workspace, item, words)) == 2


def test_a_lift_frees_only_the_contact_that_it_names(workspace, tmp_path):
    item, other = record(workspace, tmp_path, "in 2019 2020 call 98765 43217", "or 91234 56780")
    assert [row.words for row in tc.redact(workspace, item, "2019", lift=True)] == ["2019 2020"]
    assert [(row.item, row.words, row.by) for row in tc.redact(workspace)] == [
        (item, "98765 43217", "rule"),
        (other, "91234 56780", "rule"),
    ]
    tc.redact(workspace, other, lift=True)
    moved = move(workspace, tmp_path, item, start="0.05")
    rows = exported(workspace, tmp_path)
    assert list(rows["text"]) == ["in 2019 2020 call <phone>", "or 91234 56780"]
    assert [sound_of(row) for _, row in rows.iterrows()] == ["####..", "###"]
    add_correction(workspace, moved, "in 9812 3456 call 98765 43217", "curator")
    assert exported(workspace, tmp_path).loc[moved, "text"] == "in <phone> call <phone>"


def test_the_recipe_can_turn_the_rule_off_but_not_a_curators_redaction(workspace, tmp_path):
    (item,) = record(workspace, tmp_path, "ask Rahul on 98765 43217")
    tc.redact(workspace, item, "Rahul")
    row = exported(configure(workspace, export={"mask_personal": False}), tmp_path).loc[item]
    assert (row["text"], sound_of(row)) == ("ask <redacted> on 98765 43217", "#.###")


@pytest.mark.parametrize("format", ["huggingface", "csv", "webdataset", "paper"])
def test_every_format_is_masked_and_silenced(workspace, tmp_path, format):
    item, _ = record(workspace, tmp_path, "ask Rahul on 98765 43217", "so bye")
    tc.redact(workspace, item, "Rahul")
    rows = exported(workspace, tmp_path, format=format)
    assert rows.loc[item, "text"] == "ask <redacted> on <phone>"
    assert not is_in_any_file(tmp_path / "out", "Rahul", "98765")
    (silenced,) = workspace.path("media/clips").glob(f"*/{item}*.wav")
    assert heard(silenced) == "#.#.."
    assert any(silenced.read_bytes() in data for data in contents(tmp_path / "out").values())


@pytest.mark.parametrize("format", ["huggingface", "csv"])
def test_a_rebuilt_release_is_redacted_as_the_dataset_was(workspace, make_workspace, tmp_path, format):
    item, _ = record(workspace, tmp_path, "ask Rahul Verma about it", "so bye")
    tc.redact(workspace, item, "Rahul Verma")
    tc.export(workspace, tmp_path / "release", release=True, format=format)
    other = configure(make_workspace(), modalities=["video", "audio", "text"])
    source = tc.scrape(other, [tmp_path / "talk.mp4"])[0].subject
    for _ in range(2):
        assert tc.rehydrate(other, tmp_path / "release", transcribe=False).rebuilt == 2
    said = "ask Raul Burma about it".split()  # noqa: SIM905
    replace_transcript(other, source, [Word(n / 2 + 0.05, n / 2 + 0.55, text) for n, text in enumerate(said)])
    fill_in_texts(other, source)
    row = exported(other, tmp_path, keep_splits=True).loc[item]
    assert (row["text"], sound_of(row)) == ("ask <redacted> about it", "#..##")


def test_words_of_a_comment_are_redacted_in_its_corrections_and_its_columns(make_workspace, tmp_path, curate):
    workspace = make_workspace("dravidian-sentiment")
    table = tmp_path / "rows.csv"
    table.write_text(
        "text,label,note,score\n"
        "@fan ask Rahul Verma or 98765 43217,Positive,about rahul,0.8734123456\n"
        "Rahul Verma acts well,Negative,tel 91234 56780,0.5\n"
    )
    curate(
        workspace, "import", table, "--text", "text", "--label", "label", "--keep", "note", "--keep", "score"
    )
    item, other = (row["id"] for row in sorted(tc.list_items(workspace), key=lambda row: row["text"]))
    assert {row.clip for row in tc.redact(workspace, item, "Rahul Verma")} == {None}
    add_correction(workspace, item, "@fan do ask Raahul or 98765 43217", "curator")
    rows = exported(workspace, tmp_path).loc[[item, other], ["text", "note", "score"]]
    assert rows.to_numpy().tolist() == [
        ["@user do ask <redacted> or <phone>", "about <redacted>", "0.8734123456"],
        ["Rahul Verma acts well", "tel <phone>", "0.5"],
    ]
    assert list(exported(workspace, tmp_path, release=True).index) == [other]


def test_a_redaction_outlives_a_second_transcription(workspace, tmp_path):
    (item,) = record(workspace, tmp_path, "ask Rahul Verma about it", made_from="subtitles")
    tc.redact(workspace, item, "Rahul Verma")
    source = get_items(workspace, [item])[0].source
    replace_transcript(workspace, source, [Word(0, 1, "Oscar"), Word(1, 2.5, "hauled")])
    add_correction(workspace, item, "ask Raahul about it", "curator")
    row = exported(workspace, tmp_path).loc[item]
    assert row["text"] == row["raw_text"] == "ask <redacted> about it" and "withheld_clip" in row["flags"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing", "word"], "There is no item"),
        (["iline0", "absent"], "does not have the words 'absent'. Its text is: so bye"),
        (["iline0", "?!"], "does not have the words"),
        (["iline0", "--lift"], "has no redaction"),
        (["--lift"], "Name the item"),
    ],
)
def test_what_cannot_be_done_is_refused(workspace, tmp_path, curate, arguments, message):
    record(workspace, tmp_path, "so bye")
    assert message in curate(workspace, "redact", *arguments, ok=False).stderr


@pytest.mark.parametrize("seed", range(40))
def test_no_redrawing_or_correction_shows_or_plays_a_redacted_word(workspace, seed):
    rng = random.Random(seed)
    said = [f"w{letter}" for letter in "abcdefghijklmnopqrst"]
    secret = rng.choice([["98765", "43217"], ["nine", "eight", "7654", "double", "two"], ["Rahul", "Verma"]])
    at = rng.randrange(len(said))
    said[at:at] = secret
    workspace.db.execute("INSERT INTO sources (id) VALUES ('talk')")
    replace_transcript(workspace, "talk", [Word(n, n + 0.8, text) for n, text in enumerate(said)])
    add_items(workspace, [Item("whole", "talk", "cut", 0, len(said), " ".join(said))])
    if secret[0] == "Rahul":
        tc.redact(workspace, "whole", secret)
    for number in range(8):
        first = rng.randrange(len(said) - 1)
        last = rng.randrange(first + 1, len(said) + 1)
        add_items(workspace, [Item(f"i{number}", "talk", "edit", first, last, " ".join(said[first:last]))])
        typed = [
            rng.choice([word, word, word.upper(), "other"]) for word in said[first:last] if rng.random() > 0.1
        ]
        add_correction(workspace, f"i{number}", " ".join(typed), "curator")
    redactor = Redactor(workspace, ["whole"])
    for item in get_items(workspace, [f"i{number}" for number in range(8)]):
        raw = " ".join(said[int(item.start) : int(item.end)])
        shown = f"{redactor.mask(item.id, item.text)} {redactor.mask(item.id, raw)}".lower().split()
        assert not {word.lower() for word in secret} & set(shown)
        if item.start < at + len(secret) - 0.2 and at < item.end:
            assert any(a <= at and at + len(secret) - 0.2 <= b for a, b in redactor.items[item.id].silences)
        else:
            assert redactor.mask(item.id, raw) == raw
