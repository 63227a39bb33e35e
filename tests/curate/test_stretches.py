"""Holds and corrections stay with their stretch of the recording, and a write names what it was based on."""

import csv
import itertools
import json
import random

import pandas as pd
import pytest

import toxcurate as tc
from tests.annotate.studio.builders import assign
from tests.command import configure
from tests.media import make_audio
from tests.subtitled import CUES, make_subtitled, vote
from tests.workspace.test_formats import FORMATS, restore
from toxcurate.annotate.campaign import send
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.editing.history import CostlyEdit
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item, Span
from toxcurate.workspace.queries.corrections import latest_author
from toxcurate.workspace.queries.holds import held_stretches
from toxcurate.workspace.queries.items import add_items, update_item

TEXTS = [text for _, _, text in CUES]
HELD = ["do_not_publish"]
_numbers = itertools.count()


class Table:
    """An exported table, in a file of its own."""

    def __init__(self, workspace):
        self.workspace, self.path = workspace, workspace.root.parent / f"table-{next(_numbers)}.csv"
        tc.edit(workspace, out=self.path)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            self.rows = list(csv.DictReader(file))

    def apply(self, **options):
        with self.path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, self.rows[0])
            writer.writeheader()
            writer.writerows(self.rows)
        return tc.edit(self.workspace, apply=self.path, **options)


def edit(workspace, place, *changes, **options):
    """Replaces a row of a fresh table by a changed copy for each of `changes`."""
    table = Table(workspace)
    table.rows[place : place + 1] = [table.rows[place] | change for change in changes]
    return table.apply(**options)


def merge(workspace, place, **change):
    table = Table(workspace)
    table.rows[place]["item"] += " " + table.rows.pop(place + 1)["item"]
    table.rows[place] |= change
    return table.apply(yes=True)


def undo(workspace):
    return tc.edit(workspace, undo=True, yes=True)


def column(workspace, key):
    return [item[key] for item in tc.list_items(workspace)]


def held(workspace):
    return ["do_not_publish" in flags for flags in column(workspace, "flags")]


def texts(workspace):
    return [
        (item["text"], item["raw_text"], latest_author(workspace, item["id"]))
        for item in tc.list_items(workspace)
    ]


def exported(workspace, folder):
    tc.export(workspace, folder)
    return pd.concat(map(pd.read_parquet, folder.glob("data/*.parquet"))).to_dict("records")


@pytest.fixture
def talk(make_workspace, tmp_path):
    """Three items: 0.35 to 2.2, 2.85 to 4.7 and 5.35 to 7.7 seconds."""
    workspace = make_workspace("detoxy")
    tc.run(workspace, make_subtitled(tmp_path / "talk.wav"), subtitles=True, clips=False)
    workspace.db.execute("UPDATE items SET flags = '[]'")
    workspace.db.execute("UPDATE sources SET flags = '[]'")
    return workspace


@pytest.mark.parametrize(("end", "is_held"), [(2.85, False), (2.99, False), (3.1, True), (5.0, True)])
def test_a_neighbour_is_held_once_it_reaches_past_the_pause_before_a_hold(talk, end, is_held):
    edit(talk, 1, {"flags": "do_not_publish"})
    edit(talk, 0, {"end": end})
    assert held(talk) == [is_held, True, False]


def test_what_a_neighbour_took_from_a_held_item_is_not_exported(talk, tmp_path):
    edit(talk, 1, {"flags": "do_not_publish"})
    edit(talk, 0, {"end": 4.7})
    for item in column(talk, "id"):
        vote(talk, item, [{"toxicity": "toxic"}] * 3)
    assert [row["text"] for row in exported(talk, tmp_path / "dataset")] == [TEXTS[2]]


def test_a_hold_covers_items_that_come_later_and_outlives_a_rewritten_flag(talk):
    edit(talk, 1, {"flags": "do_not_publish"})
    source = column(talk, "source")[0]
    add_items(talk, [Item("imported", source, "import", 4.0, 5.2)])
    update_item(talk, column(talk, "id")[1], flags=("stammer",))
    assert column(talk, "flags") == [[], ["stammer", *HELD], HELD, []]
    assert held_stretches(talk, [source]) == {source: [Span(2.85, 4.7, "do_not_publish")]}


def test_a_stored_hold_alone_flags_the_items_of_another_cut(talk):
    source = column(talk, "source")[0]
    insert = "INSERT INTO holds (id, first_hold, flag, source, start, end) VALUES (?1, ?1, ?2, ?3, 7, 7.5)"
    talk.db.execute("INSERT INTO lifted_holds (hold, source) VALUES ('gone', ?)", (source,))
    talk.db.executemany(insert, [("gone", "music", source), ("here", "do_not_publish", source)])
    configure(talk, cut={"max_seconds": 1.2})
    tc.cut(talk, clips=False)
    assert held(talk) == [end > 7 for end in column(talk, "end")] and len(held(talk)) > 3
    assert not any("music" in flags for flags in column(talk, "flags"))


def test_releasing_an_item_frees_only_its_own_stretch(talk):
    edit(talk, 2, {"flags": "do_not_publish"})
    edit(talk, 2, {"end": 6.75}, {"start": 6.75})
    edit(talk, 2, {"flags": ""})
    assert held(talk) == [False, False, False, True]
    edit(talk, 3, {"start": 7.2, "flags": ""})
    assert not any(held(talk))
    edit(talk, 2, {"end": 7.1})
    assert held(talk) == [False, False, True, False]
    for _ in range(3):
        undo(talk)
    assert held(talk) == [False, False, True, True]
    undo(talk), undo(talk)
    assert (held(talk), held_stretches(talk)) == ([False] * 3, {})


def test_a_row_without_times_is_held_alone_and_takes_its_hold_into_its_recording(talk, tmp_path):
    (tmp_path / "rows.csv").write_text("text,toxicity\nyou fool,toxic\nhello,non-toxic\n")
    tc.import_(talk.root, "detoxy", tmp_path / "rows.csv")
    table = Table(talk)
    [row] = [row for row in table.rows if row["text"] == "you fool"]
    row["flags"] += " do_not_publish"
    table.apply()
    assert (sum(held(talk)), held_stretches(talk)) == (1, {})
    update_item(talk, row["item"], source=column(talk, "source")[0], start=3.0, end=4.0, flags=())
    assert held(talk) == [False, True, True, False, False]


@pytest.mark.parametrize("seed", range(4))
def test_held_sound_stays_held_through_any_redrawing(talk, seed):
    rng = random.Random(seed)
    edit(talk, 1, {"flags": "do_not_publish"})
    edit(talk, 2, {"text": "Yeh daftar nahi, ghar hai."})
    edits = 0
    for _ in range(10):
        spans = list(zip(column(talk, "start"), column(talk, "end"), strict=True))
        place = rng.randrange(len(spans))
        start, end = spans[place]
        inside = round(rng.uniform(start + 0.06, end - 0.06), 3) + 0.001
        action = rng.choice(["grow", "trim", "split", "merge", "undo"])
        if action == "undo" and edits:
            undo(talk)
            edits -= 1
        elif action == "merge" and place + 1 < len(spans):
            edits += merge(talk, place).changes != "no change"
        elif action == "grow":
            edits += edit(talk, place, {"end": min(end + rng.uniform(0.1, 2), 7.987)}).changes != "no change"
        elif end - start > 0.3:
            parts = [{"end": inside}, {"start": inside}] if action == "split" else [{"start": inside}]
            edits += edit(talk, place, *parts).changes != "no change"
        words = list(tc.list_words(talk))
        for item in tc.list_items(talk):
            assert (item["flags"] == HELD) == (item["start"] < 4.498 and item["end"] > 3.002)
            said = [w["word"] for w in words if item["start"] <= (w["start"] + w["end"]) / 2 < item["end"]]
            assert item["raw_text"] == " ".join(said)
            assert item["text"] == item["raw_text"].replace("office", "daftar")


def test_a_moved_edge_keeps_the_correction_as_a_correction(talk, tmp_path):
    edit(talk, 2, {"text": "Yeh ghar hai."})
    edit(talk, 2, {"start": 5.1})
    assert texts(talk)[2] == ("Yeh ghar hai.", TEXTS[2], "curator")
    vote(talk, column(talk, "id")[2], [{"toxicity": "toxic"}] * 3)
    [row] = exported(talk, tmp_path / "dataset")
    assert (row["text"], row["raw_text"], row["corrected"]) == ("Yeh ghar hai.", TEXTS[2], "yes")


def test_a_typed_word_that_the_edge_cut_through_is_not_doubled_when_the_edge_moves(talk):
    edit(talk, 2, {"start": 6.0, "end": 7.0})
    assert column(talk, "text")[2] == "office nahi, ghar"
    edit(talk, 2, {"text": "Yeh daftar nahi, ghar hai."})
    edit(talk, 2, {"start": 5.35})
    assert column(talk, "text")[2] == "Yeh daftar nahi, ghar hai."
    edit(talk, 2, {"end": 7.7})
    assert texts(talk)[2] == ("Yeh daftar nahi, ghar hai.", TEXTS[2], "curator")


def test_merging_keeps_every_author(talk):
    add_correction(talk, column(talk, "id")[0], "Tera naam kya hai?", "asha")
    edit(talk, 1, {"text": "Tum bahut acche ho."})
    merge(talk, 0)
    assert texts(talk)[0] == ("Tera naam kya hai? Tum bahut acche ho.", " ".join(TEXTS[:2]), "curator, asha")


def test_splitting_gives_each_part_its_share_of_a_correction(talk):
    add_correction(talk, column(talk, "id")[2], "Yeh mera daftar nahi, ghar hai.", "asha")
    edit(talk, 2, {"end": 6.75}, {"start": 6.75})
    assert texts(talk)[2:] == [
        ("Yeh mera daftar nahi,", "Yeh office nahi,", "asha"),
        ("ghar hai.", "ghar hai.", None),
    ]


@pytest.mark.parametrize("text", ["यह दफ़्तर नहीं, घर है।", "Yeh office nahi, mera ghar hai."])
def test_words_that_may_lie_on_either_side_of_an_edge_must_be_typed(talk, text):
    edit(talk, 2, {"text": text})
    with pytest.raises(CurateError, match="no word times"):
        edit(talk, 2, {"end": 6.75}, {"start": 6.75})
    edit(talk, 2, {"end": 6.75, "text": "One."}, {"start": 6.75, "text": "Two."})
    edit(talk, 3, {"end": 7.9})
    assert texts(talk)[2:] == [("One.", "Yeh office nahi,", "curator"), ("Two.", "ghar hai.", "curator")]


def test_a_span_takes_the_corrections_of_any_item_that_it_reaches(talk):
    edit(talk, 2, {"text": "Yeh nahi, ghar hai."})
    edit(talk, 2, {"start": 6.75})
    edit(talk, 1, {"end": 6.75})
    assert texts(talk)[1] == (f"{TEXTS[1]} Yeh nahi,", f"{TEXTS[1]} Yeh office nahi,", "curator")


def test_undoing_keeps_what_was_corrected_on_the_span_that_goes(talk):
    merge(talk, 0)
    add_correction(talk, column(talk, "id")[0], f"Tera naam kya hai? {TEXTS[1]}", "asha")
    undo(talk)
    assert texts(talk)[:2] == [("Tera naam kya hai?", TEXTS[0], "asha"), (TEXTS[1], TEXTS[1], None)]
    merge(talk, 1)
    add_correction(talk, column(talk, "id")[1], "Something else altogether.", "asha")
    undo(talk)
    assert column(talk, "flags") == [[], ["disputed_transcript"], ["disputed_transcript"]]


def test_a_correction_outlives_another_transcript(talk, tmp_path):
    edit(talk, 0, {"text": "Tera naam kya hai?"})
    [source] = tc.list_sources(talk)
    subtitles = talk.path(talk.db.execute("SELECT subtitles FROM sources").fetchone()[0])
    subtitles.write_text(subtitles.read_text("utf-8").replace("Mera naam", "Mere nam"), "utf-8")
    talk.db.execute("DELETE FROM stage_runs WHERE source = ?", (source["id"],))
    tc.transcribe(talk, subtitles=True)
    tc.cut(talk, clips=False)
    edit(talk, 0, {"end": 2.4})
    assert texts(talk)[0] == ("Tera naam kya hai?", "Mere nam kya hai?", "curator")


def test_text_typed_before_transcribing_gets_the_machines_words_under_it(make_workspace, tmp_path):
    workspace = make_workspace("detoxy")
    [scraped] = tc.scrape(workspace, make_subtitled(tmp_path / "talk.wav"))
    [source] = tc.list_sources(workspace)
    (tmp_path / "add.csv").write_text(f"item,source,start,end,text\n,{source['id']},0.4,2.1,Typed.\n")
    tc.edit(workspace, apply=tmp_path / "add.csv")
    tc.transcribe(workspace, subtitles=True)
    tc.cut(workspace, clips=False)
    assert (scraped.status, texts(workspace)[0]) == ("done", ("Typed.", TEXTS[0], "curator"))


def test_a_corpus_keeps_its_own_text_under_a_correction(make_workspace, tmp_path):
    workspace = make_workspace("detoxy")
    make_audio(tmp_path / "one.wav", seconds=4)
    (tmp_path / "corpus.csv").write_text("file,start,end,text\none.wav,0.5,3,Call 98765 43210 now\n")
    tc.scrape(workspace, tmp_path / "corpus.csv")
    edit(workspace, 0, {"end": 3.253})
    assert texts(workspace) == [("Call 98765 43210 now", "Call 98765 43210 now", None)]
    edit(workspace, 0, {"text": "Call now"})
    edit(workspace, 0, {"end": 1.503})
    edit(workspace, 0, {"end": 3.753})
    assert texts(workspace) == [("Call now", "Call 98765 43210 now", "curator")]


@pytest.mark.parametrize("keeps_checks", [True, False])
def test_an_older_table_lifts_no_later_hold_and_overwrites_no_later_text(talk, keeps_checks):
    old = Table(talk)
    edit(talk, 0, {"flags": "do_not_publish"})
    edit(talk, 1, {"text": "Newer."})
    old.rows[0]["flags"], old.rows[1]["text"], old.rows[2]["text"] = "music", "Older.", "Harmless."
    for row in old.rows if not keeps_checks else ():
        del row["check"]
    with pytest.raises(CurateError, match=r"(?s)'do_not_publish'.*'music'.*'Newer.'.*'Older.'"):
        old.apply(yes=True)
    assert (held(talk)[0], column(talk, "text")[1:]) == (True, ["Newer.", TEXTS[2]])
    del old.rows[:2]
    assert old.apply().corrected == 1


def test_a_table_lifts_only_the_hold_that_it_showed(talk):
    edit(talk, 0, {"flags": "do_not_publish"})
    old = Table(talk)
    edit(talk, 0, {"flags": ""})
    edit(talk, 0, {"flags": "do_not_publish"})
    old.rows[0]["flags"] = ""
    with pytest.raises(CurateError, match="without seeing that hold"):
        old.apply()
    assert held(talk)[0]


def test_typing_a_merged_text_needs_to_have_seen_both_items(talk):
    edit(talk, 1, {"text": "Seen."})
    old = Table(talk)
    old.rows[0] |= {"item": f"{old.rows[0]['item']} {old.rows.pop(1)['item']}", "text": "Both."}
    assert old.apply(dry_run=True).created == 1
    edit(talk, 1, {"text": "Unseen."})
    with pytest.raises(CurateError, match=r"'Unseen.', and you wrote 'Both.'"):
        old.apply()


@pytest.mark.parametrize("keeps_checks", [True, False])
def test_a_curator_goes_on_working_in_one_file(talk, keeps_checks):
    table = Table(talk)
    for row in table.rows if not keeps_checks else ():
        del row["check"]
    for text, flags in [("One.", "low_confidence"), ("Two.", ""), ("One.", "music")]:
        table.rows[0] |= {"text": text, "flags": flags}
        table.apply()
        assert (column(talk, "text")[0], column(talk, "flags")[0]) == (text, flags.split())
    for end in (2.413, 2.613):
        table.rows[0]["end"] = end
        table.apply()
        assert column(talk, "end") == [end, 4.7, 7.7]
    assert table.apply().changes == "no change"


def test_an_added_row_can_be_moved_in_the_same_file(talk):
    table = Table(talk)
    table.rows.append(dict.fromkeys(table.rows[0], "") | {"source": table.rows[0]["source"], "text": "Bye."})
    for span in ((7.712, 7.912), (7.752, 7.912), (7.752, 7.962)):
        table.rows[-1] |= dict(zip(("start", "end"), span, strict=True))
        table.apply()
        assert [(item["start"], item["end"]) for item in tc.list_items(talk)][3:] == [span]


def test_the_parts_of_a_split_can_be_worked_on_in_the_same_file(talk):
    table = Table(talk)
    last = table.rows[2] | {"flags": "do_not_publish"}
    table.rows[2:] = [last | {"end": 6.75}, last | {"start": 6.75}]
    table.apply()
    table.rows[2]["end"] = table.rows[3]["start"] = 6.351
    table.apply()
    assert (column(talk, "text")[2:], held(talk)[2:]) == (["Yeh office", "nahi, ghar hai."], [True, True])
    table.rows[3]["text"] = "Mended."
    table.apply()
    assert column(talk, "text")[2:] == ["Yeh office", "Mended."]


@pytest.mark.parametrize("mine", [{"flags": "do_not_publish"}, {"text": "Mended."}])
@pytest.mark.parametrize("theirs", [{}, {"end": 2.413}])
def test_an_older_copy_saved_under_the_same_name_takes_nothing_back(talk, mine, theirs):
    table = Table(talk)
    older = table.rows[0] | theirs
    table.rows[0] |= mine
    table.apply()
    before = list(tc.list_items(talk))
    table.rows[0] = older
    with pytest.raises(CurateError, match=r"(?s)without seeing that.*export a new table"):
        table.apply()
    assert list(tc.list_items(talk)) == before


def test_tasks_on_a_server_that_cannot_be_reached_count_in_the_cost(talk):
    def hand_out(item):
        talk.db.executemany("INSERT OR IGNORE INTO annotators (name) VALUES (?)", "abc")
        for name in "abc":
            asked = talk.db.execute("INSERT INTO assignments (item, annotator) VALUES (?, ?)", (item, name))
            statement = "INSERT INTO studio_tasks (assignment, key, task, text) VALUES (?1, ?1, ?1, '')"
            talk.db.execute(statement, (asked.lastrowid,))

    hand_out(column(talk, "id")[0])
    with pytest.raises(CostlyEdit, match="would drop any answers to 3 tasks on the server"):
        edit(talk, 0, {"end": 2.413})
    assert edit(talk, 0, {"end": 2.413}, yes=True).open_tasks_dropped == 3
    hand_out(column(talk, "id")[0])
    with pytest.raises(CostlyEdit, match="3 tasks"):
        tc.edit(talk, undo=True)


def test_answers_that_wait_on_the_server_are_pulled_and_counted(talk, studio):
    studio.attach(talk)
    for name in ("one", "two", "three"):
        assign(talk, name, column(talk, "id")[:1])
    send(talk)
    for name in ("one", "two"):
        studio.answer(talk, name, {"toxicity": "toxic"})
    with pytest.raises(CostlyEdit) as refusal:
        edit(talk, 0, {"end": 2.413})
    assert refusal.value.summary.cost == "1 label, 2 answers and any answers to 1 task on the server"
    assert column(talk, "end")[0] == 2.2


def test_format_4_has_its_holds_and_typed_words_moved_to_their_stretches(tmp_path):
    def replace_item(old, new, start, end, text, flags):
        db.execute(
            "INSERT INTO items (id, source, origin, start, end, text, roman, flags) "
            "SELECT ?, source, 'edit', ?, ?, ?4, ?4, ? FROM items WHERE id = ?",
            (new, start, end, text, json.dumps(flags), old),
        )
        db.execute("UPDATE items SET superseded = 1 WHERE id = ?", (old,))
        db.execute("INSERT INTO successions (predecessor, successor) VALUES (?, ?)", (old, new))

    with restore(FORMATS / "4", tmp_path / "old") as db:
        ids = dict(db.execute("SELECT text, id FROM items"))
        for text in ("weather again.", "Topic 2 is cinema."):
            db.execute("UPDATE items SET flags = ? WHERE text = ?", (json.dumps(HELD), text))
        replace_item(ids["Topic 0 is cricket."], "moved", 0.6, 2.2, "Topic 0 is football.", [])
        replace_item(ids["Topic 1 is weather."], "dragged", 0.85, 3.5, "Topic 1 is weather. weather", [])
        replace_item(ids["Topic 2 is cinema."], "released", 0.85, 1.58, "Typed.", [])
        db.execute("INSERT INTO assignments (item, annotator) SELECT 'released', min(name) FROM annotators")
        db.execute(
            "INSERT INTO corrections (item, text, roman, author) VALUES ('released', 'Later.', '', 'x')"
        )
    with tc.Workspace(tmp_path / "old") as workspace:
        items = {item["id"]: item for item in tc.list_items(workspace)}
        shown = [
            (items[id]["text"], items[id]["raw_text"], latest_author(workspace, id), items[id]["flags"])
            for id in ("moved", "dragged", "released")
        ]
        assert shown == [
            ("Topic 0 is football.", "Topic 0 is cricket.", "curator", []),
            ("Topic 1 is weather. weather", "Topic 1 is weather. weather", None, HELD),
            ("Later.", "Topic 2 is", "x", []),
        ]
        assert sorted(held_stretches(workspace).values(), key=lambda spans: spans[0].start) == [
            [Span(1.58, 2.2, "do_not_publish")],
            [Span(2.85, 4.2, "do_not_publish")],
        ]
