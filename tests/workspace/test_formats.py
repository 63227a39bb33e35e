"""A workspace of each released format opens whole. `store_format.py` adds that of a new one."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import toxcurate as tc
from toxcurate.annotate.rounds.planning import plan
from toxcurate.workspace import database
from toxcurate.workspace.queries.sources import transcript_origin

FORMATS = Path(__file__).parent / "formats"
# Format 2 kept counts in these, all of which follow from its other tables.
DERIVED = {
    "changed_items",
    "current_export",
    "tallies",
    "progress_tallies",
    "source_progress",
    "unsent_items",
}
# These say how much each stage has to read again, and what was done with edit tables and the ledger.
BOOKKEEPING = {"item_changes", "sqlite_sequence", "applied_edits", "ledger_files"}
# Format 5 gave these another shape. `test_after_a_restore.py` checks what they say.
RESHAPED = {"split_plans", "placements", "recording_placements", "written_folders"}
OTHER_CHANGES = {"meta": "WHERE key != 'transcribe_overrides'"}
FACTS = {
    "1": {
        "counts": [6, 157, 24, 72, 24],
        "corrected": "Only a fool would miss that goal.",
        "test": 4,
        "kappa": 0.83,
    },
    "2": {"counts": [7, 36, 13, 30, 11], "corrected": "Topic 0 is football.", "test": 1, "kappa": 0.73},
    "3": {"counts": [7, 36, 13, 30, 11], "corrected": "Topic 0 is football.", "test": 1, "kappa": 0.73},
    "4": {"counts": [7, 36, 13, 30, 11], "corrected": "Topic 0 is football.", "test": 1, "kappa": 0.73},
    "5": {"counts": [7, 36, 13, 30, 11], "corrected": "Topic 0 is football.", "test": 1, "kappa": 0.73},
}


def test_every_format_has_its_workspace():
    assert sorted(int(path.name) for path in FORMATS.iterdir()) == [
        int(path.name) for path in sorted(database.MIGRATIONS.glob("[0-9]*"))
    ]


def restore(stored, folder):
    """Returns a connection that knows nothing of migrations."""
    folder.mkdir()
    shutil.copy(stored / "curate.toml", folder)
    db = sqlite3.connect(folder / "curate.db", isolation_level=None)
    db.executescript((stored / "curate.sql").read_text(encoding="utf-8"))
    return closing(db)


@pytest.mark.parametrize("stored", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_a_released_workspace_opens_whole(stored, curate, tmp_path, workspace):
    folder, facts = tmp_path / "old", FACTS[stored.name]
    with restore(stored, folder) as db:
        tables = db.execute(
            "SELECT m.name, group_concat(c.name) FROM sqlite_master AS m, pragma_table_info(m.name) AS c "
            "WHERE m.type = 'table' GROUP BY 1"
        )
        changed = DERIVED | BOOKKEEPING | RESHAPED
        queries = [
            f"SELECT {columns} FROM {table} {OTHER_CHANGES.get(table, '')}"
            for table, columns in tables
            if table not in changed
        ]
        before = [Counter(db.execute(query)) for query in queries]
        [status] = curate("-w", folder, "status", "--json").rows
        queries = [query.replace(",tick ", ",step ") for query in queries]
        assert [Counter(db.execute(query)) for query in queries] == before
        # Editing a released migration, in place of adding one, would leave old workspaces unlike new.
        schema = "SELECT name, sql FROM sqlite_master"
        assert dict(db.execute(schema)) == dict(workspace.db.execute(schema).fetchall())
    kinds = ("sources", "words", "items", "judgments", "labels")
    records = {kind: curate("-w", folder, "list", kind, "--json").rows for kind in kinds}
    counts = [len(rows) for rows in records.values()]
    assert (
        counts == [sum(status["sources"].values()), *(status[kind] for kind in kinds[1:])] == facts["counts"]
    )
    assert facts["corrected"] in [item["text"] for item in records["items"]]
    assert status["splits"] == Counter(label["split"] for label in records["labels"] if label["split"])
    assert (status["splits"]["test"], status["to_transcribe"], status["to_cut"]) == (facts["test"], 0, 0)
    kappa = curate("-w", folder, "annotate", "agreement", "--json").rows[0]["fleiss_kappa"]
    assert kappa == pytest.approx(facts["kappa"], abs=0.005)
    with tc.Workspace(folder) as opened:
        assert plan(opened).assigned == {}
    assert curate("-w", folder, "list", "labels", "--json").rows == records["labels"]


def test_format_1_learns_how_each_transcript_was_made(tmp_path):
    with restore(FORMATS / "1", tmp_path / "old") as db:
        spoken, subtitled, wordless = (
            row[0] for row in db.execute("SELECT id FROM sources LIMIT 3").fetchall()
        )
        db.execute("UPDATE words SET confidence = NULL WHERE source = ?", [subtitled])
        db.execute("DELETE FROM words WHERE source = ?", [wordless])
    with tc.Workspace(tmp_path / "old") as opened:
        origins = [transcript_origin(opened, source) for source in (spoken, subtitled, wordless)]
    assert origins == ["speech", "subtitles", None]


def test_a_correction_that_one_annotator_made_before_format_5_stays(tmp_path):
    with restore(FORMATS / "4", tmp_path / "old") as db:
        assignment, item, name = db.execute("SELECT id, item, annotator FROM assignments").fetchone()
        db.execute(
            "INSERT INTO judgments (assignment, answers, text) "
            "SELECT assignment, answers, 'Mended by one.' FROM judgments WHERE assignment = ?",
            [assignment],
        )
        db.execute(
            "INSERT INTO corrections (item, text, roman, author) VALUES (?1, ?2, ?2, ?3)",
            [item, "Mended by one.", name],
        )
        db.execute("INSERT INTO accepted_corrections SELECT max(id) FROM corrections")
    with tc.Workspace(tmp_path / "old") as opened:
        tc.annotate.resolve(opened)
        (row,) = (row for row in tc.list_items(opened) if row["id"] == item)
    assert row["text"] == "Mended by one." and "disputed_transcript" not in row["flags"]


def test_a_gate_that_failed_in_format_3_can_still_be_described(tmp_path):
    causes = {
        "classes": [{"class": "1", "kappa": 0.1, "confused_with": "2"}],
        "annotators": [],
        "items": [],
    }
    with restore(FORMATS / "3", tmp_path / "old") as db:
        db.execute(
            "UPDATE gates SET verdict = 'failed', kappa = 0.1, reason = NULL, causes = ?",
            [json.dumps(causes)],
        )
    assert "1 (kappa 0.10, mistaken for 2)" in tc.annotate.gates(tmp_path / "old")[0].describe()[1]
