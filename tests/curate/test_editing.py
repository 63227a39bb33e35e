import csv
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.command import configure
from tests.subtitled import CUES, make_subtitled, send_out, vote
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.editing.span_text import tidy
from toxcurate.curate.editing.table import read_edit_table, write_edit_table
from toxcurate.schemas.records import Item
from toxcurate.tables import read_table, write_table
from toxcurate.text.lexicon import Lexicon
from toxcurate.workspace.queries.items import add_items

TEXTS = [text for _, _, text in CUES]


class Sheet:
    """The exported table, as a curator holds it."""

    def __init__(self, curate, workspace, path):
        self.curate, self.workspace, self.path = curate, workspace, path
        curate(workspace, "edit", "--out", path)
        with path.open(encoding="utf-8-sig", newline="") as file:
            self.rows = list(csv.DictReader(file))

    def apply(self, *options, ok=True, encoding="utf-8", **dialect):
        with self.path.open("w", encoding=encoding, errors="replace", newline="") as file:
            writer = csv.DictWriter(file, self.rows[0], **dialect)
            writer.writeheader()
            writer.writerows(self.rows)
        result = self.curate(self.workspace, "edit", "--apply", self.path, "--json", *options, ok=ok)
        return (
            {name: n for name, n in result.rows[0].items() if n and name != "rows"} if ok else result.stderr
        )

    def undo(self, *options, ok=True):
        return self.curate(self.workspace, "edit", "--undo", *options, ok=ok)

    def listed(self, records):
        return self.curate(self.workspace, "list", records, "--json").rows

    def items(self, *keys):
        rows = self.listed("items")
        return [tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]] for row in rows]


@pytest.fixture
def sheet(curate, make_workspace, tmp_path):
    workspace = make_workspace("detoxy")
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav"), "--subtitles", "--no-clips")
    return Sheet(curate, workspace, tmp_path / "items.csv")


def test_a_table_saved_with_semicolons_and_decimal_commas_changes_nothing(sheet):
    for row in sheet.rows:
        row["start"], row["end"] = row["start"].replace(".", ","), row["end"].replace(".", ",") + "0"
    sheet.rows.reverse()
    assert sheet.apply(delimiter=";", encoding="utf-16") == {}


def test_text_and_flags_outlive_cutting_again(sheet, curate):
    sheet.rows[0]["text"] = "मेरा नाम"
    sheet.rows[1]["flags"] = "Off-topic"
    assert sheet.apply() == {"corrected": 1, "reflagged": 1}
    assert sheet.apply() == {}
    configure(sheet.workspace, cut={"max_seconds": 1})
    curate(sheet.workspace, "cut", "--no-clips")
    first, second, *rest = sheet.items("text", "roman", "raw_text", "flags")
    assert first == ("मेरा नाम", "mera naam", TEXTS[0], [])
    assert (second[0], second[3]) == (TEXTS[1], ["off_topic"])
    assert len(rest) > 1
    assert curate(sheet.workspace, "status", "--json").rows[0]["item_flags"]["off_topic"] == 1


def test_splitting_a_sent_item_makes_successors_and_keeps_its_judgment(sheet, curate):
    last = sheet.rows[2]
    send_out(sheet.workspace, last["item"])
    sheet.rows[2:] = [last | {"end": "6.75"}, last | {"start": "0:06.75"}]
    assert sheet.apply() == {"created": 2, "superseded": 1}
    assert sheet.apply() == {}
    assert sheet.items("text")[2:] == ["Yeh office nahi,", "ghar hai."]
    assert [row["item"] for row in curate(sheet.workspace, "list", "judgments", "--json").rows] == [
        last["item"]
    ]
    assert curate(sheet.workspace, "cut", "--json").rows[0]["clips"] == 4


def test_merging_keeps_a_correction(sheet):
    first, second, _ = sheet.rows
    first["text"] = "Corrected."
    sheet.apply()
    first["item"] += f" {second['item']}"
    assert sheet.apply() == {"created": 1, "superseded": 2}
    assert sheet.items("start", "end", "text")[0] == (
        float(first["start"]),
        float(second["end"]),
        f"Corrected. {TEXTS[1]}",
    )
    assert sheet.apply() == {}
    assert len(sheet.items("id")) == 2


def test_a_row_without_an_item_adds_one(sheet):
    sheet.rows.append({"source": sheet.rows[0]["source"], "start": 2.4, "end": 2.6, "text": "Oh!"})
    assert sheet.apply() == {"created": 1}
    assert sheet.items("text") == [TEXTS[0], "Oh!", *TEXTS[1:]]


def test_an_old_table_never_undoes_what_annotators_corrected(sheet):
    add_correction(sheet.workspace, sheet.rows[0]["item"], "Newer.", "annotators")
    assert sheet.apply() == {}
    sheet.rows[0]["text"] = "Mine."
    assert "line 2: annotators have since corrected" in sheet.apply(ok=False)
    assert sheet.items("text")[0] == "Newer."


def test_text_destroyed_by_a_code_page_is_refused(sheet):
    assert "line 3: saving has damaged its text" in sheet.apply(ok=False, encoding="cp1252")
    assert sheet.items("text") == TEXTS


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"end": "1"}, "end must come"),
        ({"end": "99"}, "its source lasts 8.0 s"),
        ({"start": "soon"}, "'soon' is not a time"),
        ({"item": "i0"}, "there is no item 'i0'"),
        ({"item": "", "source": "none"}, "a new item needs source"),
    ],
)
def test_one_faulty_row_stops_the_whole_table(sheet, change, message):
    sheet.rows[0]["text"] = "Changed."
    sheet.rows[2] |= change
    error = sheet.apply(ok=False)
    assert "line 4" in error and message in error
    assert sheet.items("text") == TEXTS


def test_faults_of_every_kind_are_named_at_once(sheet):
    sheet.rows[0]["end"], sheet.rows[1]["start"] = "99", "soon"
    assert [line.split(":")[0] for line in sheet.apply(ok=False).splitlines()[1:]] == ["  line 2", "  line 3"]


def test_exporting_can_be_repeated_but_never_overwrites_an_edited_table(sheet, curate):
    curate(sheet.workspace, "edit", "--out", sheet.path)
    edited = sheet.path.read_bytes().replace(b"flags", b"FLAGS")
    sheet.path.write_bytes(edited)
    assert "may hold edits" in curate(sheet.workspace, "edit", "--out", sheet.path, ok=False).stderr
    assert sheet.path.read_bytes() == edited


@given(
    st.lists(
        st.text("=+-@'\",;\t\n 01/aक") | st.sampled_from(["007", "TRUE", "May 5"]), min_size=1, max_size=4
    )
)
def test_any_text_comes_back_and_no_cell_is_a_formula_or_a_number(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    path.unlink(missing_ok=True)  # the table of the last example would not be overwritten
    write_edit_table(path, [Item(f"i{n}", "s", "cut", 0, 1, text) for n, text in enumerate(texts)], Lexicon())
    assert [row.text for row in read_edit_table(path)[0]] == list(map(tidy, texts))
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            assert not row["text"].startswith(tuple("=+-@")) and not row["text"].isdigit()


@pytest.mark.parametrize(
    "first_edit",
    [{"text": "First.", "flags": "off_topic"}, {"end": "2.3"}, {"item": "", "check": "", "end": "2.3"}],
    ids=["mended", "moved", "added"],
)
def test_a_table_applied_again_keeps_what_a_later_table_did(sheet, curate, tmp_path, first_edit):
    sheet.rows[0] |= first_edit
    sheet.apply()
    later = Sheet(curate, sheet.workspace, tmp_path / "later.csv")
    [row] = [row for row in later.rows if row["end"] == sheet.rows[0]["end"]]
    row |= {"text": "Second.", "flags": "checked"}
    assert later.apply() == {"corrected": 1, "reflagged": 1}
    sheet.rows[2]["text"] = "Another row."
    assert sheet.apply() == {"corrected": 1}
    assert (row["item"], "Second.", ["checked"]) in sheet.items("id", "text", "flags")
    sheet.rows[0]["text"] = "Third."
    assert "corrected it to 'Second.', and you wrote 'Third.'" in sheet.apply(ok=False)
    assert (row["item"], "Second.", ["checked"]) in sheet.items("id", "text", "flags")


def test_an_old_table_does_not_bring_back_an_added_item_that_was_replaced(sheet, curate, tmp_path):
    sheet.rows.append({"source": sheet.rows[0]["source"], "start": 2.4, "end": 2.6, "text": "Oh!"})
    sheet.apply()
    later = Sheet(curate, sheet.workspace, tmp_path / "later.csv")
    later.rows[1]["end"] = "2.7"
    later.apply()
    assert sheet.apply() == {}
    assert [end for start, end in sheet.items("start", "end") if start == 2.4] == [2.7]


def test_a_fresh_table_can_repeat_an_edit_that_was_undone(sheet, curate, tmp_path):
    for number, flags in enumerate(["off_topic", "", "off_topic"]):
        fresh = Sheet(curate, sheet.workspace, tmp_path / f"{number}.csv")
        fresh.rows[0]["flags"] = flags
        assert fresh.apply() == {"reflagged": 1}


@pytest.mark.parametrize(("flag", "limits"), [("too_long", (0.5, 2)), ("too_short", (2, 20))])
def test_an_edit_that_mends_a_length_releases_the_item(sheet, curate, tmp_path, flag, limits):
    for row in sheet.rows:
        row["flags"] = f"{flag} stammer"
    sheet.apply()
    configure(sheet.workspace, cut=dict(zip(("min_seconds", "max_seconds"), limits, strict=True)))
    fresh = Sheet(curate, sheet.workspace, tmp_path / "fresh.csv")
    fresh.rows[0] |= {"start": "0", "end": "2.4"}
    fresh.rows[1] |= {"start": "3", "end": "4"}
    fresh.apply()
    assert [flag in flags for flags in sheet.items("flags")[:2]] == [flag == "too_long", flag == "too_short"]


def test_speech_added_where_none_was_found_is_not_held(sheet):
    sheet.workspace.db.execute("""UPDATE sources SET flags = '["no_speech", "no_video"]'""")
    sheet.rows.append({"source": sheet.rows[0]["source"], "start": 2.4, "end": 2.6, "text": "Oh!"})
    sheet.apply()
    assert sheet.items("flags")[1] == ["no_video"]


def test_a_workbook_keeps_text_as_typed(sheet, curate, tmp_path):
    curate(sheet.workspace, "edit", "--out", tmp_path / "items.xlsx", "--source", "talk.wav")
    table = read_table(tmp_path / "items.xlsx", ["item"])
    for record, text in zip(table.records, ["007", "'1/2", "=SUM(1)"], strict=True):
        record[table.headings.index("text")] = text
    write_table(tmp_path / "items.xlsx", table.headings, table.records)
    curate(sheet.workspace, "edit", "--apply", tmp_path / "items.xlsx")
    assert sheet.items("text") == ["007", "'1/2", "=SUM(1)"]
    curate(sheet.workspace, "edit", "--out", tmp_path / "again.xlsx")
    assert read_table(tmp_path / "again.xlsx", ["text"]).column("text")[0] == "007"


@pytest.fixture
def long_sheet(curate, sheet, tmp_path):
    """Thirty more items, whose times need all their digits."""
    rng, source = random.Random(0), sheet.rows[0]["source"]
    sheet.workspace.db.execute("UPDATE sources SET duration = 2000")
    starts = [round(60 * n + 10 + rng.random(), 3) for n in range(30)]
    spans = [(start, round(start + 3 + rng.random(), 3)) for start in starts]
    add_items(
        sheet.workspace, [Item(f"i{n}x", source, "cut", *span, "words") for n, span in enumerate(spans)]
    )
    return Sheet(curate, sheet.workspace, tmp_path / "long.csv")


FORMATS = {
    "two decimals": "{:.2f}".format,
    "one decimal": "{:.1f}".format,
    "whole seconds": "{:.0f}".format,
    "cut off": lambda time: str(math.floor(time)),
    "a clock": lambda time: f"0:{time // 60:02.0f}:{time % 60:04.1f}",
    "six digits": "{:g}".format,
    "scientific": "{:.2E}".format,
    "a decimal comma": lambda time: f"{time:.1f}".replace(".", ","),
}


def reformat(rows, name, columns=("start", "end")):
    for row in rows:
        row |= {column: FORMATS[name](float(row[column])) for column in columns}


@pytest.mark.parametrize("name", FORMATS)
def test_rounding_is_no_edit_and_a_move_among_rounded_times_is(long_sheet, name):
    before = long_sheet.items("start", "end")
    reformat(long_sheet.rows, name)
    assert long_sheet.apply() == {}
    long_sheet.rows[3]["end"] = "16"
    assert long_sheet.apply() == {"created": 1, "superseded": 1}
    assert long_sheet.items("start", "end") == [*before[:3], (before[3][0], 16), *before[4:]]


@pytest.mark.parametrize(("rows", "columns"), [(slice(None), ["end"]), (slice(3, 12), ["start", "end"])])
def test_rounding_a_part_of_the_table_is_no_edit(long_sheet, rows, columns):
    reformat(long_sheet.rows[rows], "one decimal", columns)
    assert long_sheet.apply() == {}


def test_each_column_may_have_its_own_format(long_sheet):
    reformat(long_sheet.rows, "one decimal", ["start"])
    reformat(long_sheet.rows, "whole seconds", ["end"])
    assert long_sheet.apply() == {}


def test_shifting_a_whole_rounded_column_is_an_edit(long_sheet):
    long_sheet.rows = long_sheet.rows[3:]
    for row in long_sheet.rows:
        row["start"] = float(row["start"]) - 0.1
    reformat(long_sheet.rows, "one decimal")
    assert long_sheet.apply() == {"created": 30, "superseded": 30}


def test_a_table_of_one_rounded_row_is_no_edit(long_sheet):
    long_sheet.rows = long_sheet.rows[5:6]
    reformat(long_sheet.rows, "whole seconds")
    assert long_sheet.apply() == {}


@pytest.mark.parametrize("move", [lambda time: time + 0.002, lambda time: round(time, 1), round])
def test_a_small_move_is_an_edit_even_to_a_round_time(long_sheet, move):
    long_sheet.rows[5]["start"] = start = round(move(float(long_sheet.rows[5]["start"])), 3)
    assert long_sheet.apply() == {"created": 1, "superseded": 1}
    assert long_sheet.items("start")[5] == start


def test_an_edit_that_drops_labels_waits_for_a_yes_and_can_be_undone(sheet, curate, tmp_path):
    for row in sheet.rows:
        vote(sheet.workspace, row["item"], [{"toxicity": "toxic"}] * 3)
    curate(sheet.workspace, "export", tmp_path / "dataset")
    before = [sheet.listed(records) for records in ("items", "labels", "judgments")]
    sheet.rows[0]["end"] = "2.4"
    sheet.rows[1] |= {"text": "Mended.", "flags": "off_topic"}
    assert "would drop 1 label and 3 answers" in sheet.apply(ok=False)
    counts = {"corrected": 1, "reflagged": 1, "created": 1, "superseded": 1}
    counts |= {"labels_dropped": 1, "answers_dropped": 3}
    assert sheet.apply("--dry-run") == counts
    assert sheet.listed("items") == before[0]
    for _ in range(2):  # an undone table can be applied again
        assert sheet.apply("--yes") == counts
        curate(sheet.workspace, "annotate", "resolve")
        assert len(sheet.listed("labels")) == 2
        sheet.undo()
        assert sheet.listed("items") == before[0] and sheet.listed("judgments") == before[2]
        assert sheet.listed("labels") == before[1]
    assert "no edit to undo" in sheet.undo(ok=False).stderr
    assert sheet.workspace.db.execute("SELECT count(*) FROM corrections").fetchone()[0] == 2


def test_undoing_asks_before_it_drops_answers_given_since(sheet, curate):
    sheet.rows[0]["end"] = "2.4"
    sheet.apply()
    vote(sheet.workspace, sheet.items("id")[0], [{"toxicity": "toxic"}])
    assert "would drop 1 answer" in sheet.undo(ok=False).stderr
    sheet.undo("--yes")
    configure(sheet.workspace, cut={"max_seconds": 9})
    curate(sheet.workspace, "cut", "--no-clips")
    assert sheet.items("id")[0] == sheet.rows[0]["item"]
    assert len(sheet.listed("judgments")) == 1


def test_undoing_keeps_what_others_did_since(sheet):
    sheet.rows[0] |= {"text": "Mine.", "flags": "off_topic"}
    sheet.apply()
    add_correction(sheet.workspace, sheet.rows[0]["item"], "Theirs.", "expert")
    sheet.workspace.db.execute("""UPDATE items SET flags = json_insert(flags, '$[#]', 'truncated')""")
    sheet.undo()
    assert sheet.items("text", "flags")[0] == ("Theirs.", ["truncated"])


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_edits_is_undone_step_by_step(sheet, curate, tmp_path, seed):
    rng, history = random.Random(seed), []
    for step in range(6):
        fresh = Sheet(curate, sheet.workspace, tmp_path / f"{step}.csv")
        place = rng.randrange(len(fresh.rows))
        row, middle = (
            fresh.rows[place],
            (float(fresh.rows[place]["start"]) + float(fresh.rows[place]["end"])) / 2,
        )
        fresh.rows[place : place + 1] = rng.choice(
            [
                [row | {"text": f"Step {step}."}],
                [row | {"flags": f"flag{step}"}],
                [
                    row | {"end": middle, "text": f"One {step}."},
                    row | {"start": middle, "text": f"Two {step}."},
                ],
                [row | {"item": " ".join(other["item"] for other in fresh.rows[place : place + 2])}],
            ]
        )
        before = sheet.listed("items")
        history += [before] * bool(fresh.apply())
    for before in reversed(history):
        sheet.undo()
        assert sheet.listed("items") == before
