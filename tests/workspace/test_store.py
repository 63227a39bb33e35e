import os
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import toxcurate as tc
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.schemas.records import Item, Source, Word
from toxcurate.workspace import database
from toxcurate.workspace.queries.items import add_items, get_items
from toxcurate.workspace.queries.sources import get_source, replace_transcript, save_sources, words_of


def add_judged_item(workspace):
    save_sources(workspace, [Source("s")])
    add_items(workspace, [Item("i", "s", "cut", 0, 1, "hello")])
    workspace.db.executescript(
        """INSERT INTO annotators (name) VALUES ('a');
        INSERT INTO assignments (item, annotator) VALUES ('i', 'a');
        INSERT INTO judgments (assignment) VALUES (1);
        INSERT INTO corrections (item, text, roman, author) VALUES ('i', 'hullo', 'hullo', 'a');"""
    )


def test_init_twice_changes_nothing_and_never_overwrites(curate, tmp_path):
    folder = tmp_path / "वीडियो 100%"
    for _ in range(2):
        [row] = curate("init", folder, "--recipe", "toxcmm", "--language", "HI-in", "--json").rows
        assert (row["recipe"], row["language"]) == ("toxcmm", "hi")
    assert "already a workspace" in curate("init", folder, "--recipe", "mmob", ok=False).stderr
    with tc.Workspace(folder) as workspace:
        assert workspace.recipe.name == "toxcmm"


def test_init_with_an_unknown_recipe_lists_the_known_and_makes_nothing(curate, tmp_path):
    assert "detoxy" in curate("init", tmp_path / "w", "--recipe", "toxic", ok=False).stderr
    assert not (tmp_path / "w").exists()


def test_a_folder_that_is_no_workspace_is_left_alone(curate, tmp_path):
    assert "curate init" in curate("-w", tmp_path, "list", "items", ok=False).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_inside_a_workspace_points_to_it(curate, workspace):
    workspace.path("notes").mkdir()
    error = curate("-w", workspace.path("notes"), "status", ok=False).stderr
    assert f"inside the workspace {workspace.root}:" in error


def test_records_come_back_whole_after_a_move(workspace, tmp_path):
    source = Source("-x'y", title='नमस्ते "100%"', has_audio=True, flags=("no_video",), media="media/a.wav")
    item = Item("i", source.id, "cut", 0.5, 1.25, "क्या", flags=("stammer",), extra={"corpus": "x"})
    words = [Word(0.5, 1.25, "क्या", 0.9, ("loop",))]
    save_sources(workspace, [source])
    replace_transcript(workspace, source.id, words)
    add_items(workspace, [item])
    save_sources(workspace, [source])
    workspace.close()
    with tc.Workspace(shutil.move(workspace.root, tmp_path / "moved")) as moved:
        assert get_source(moved, source.id) == source
        assert (get_items(moved, ["i"]), words_of(moved, source.id)) == ([item], words)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM judgments",
        "UPDATE judgments SET answers = '{}'",
        "DELETE FROM corrections",
        "UPDATE corrections SET text = ''",
        "DELETE FROM assignments",
        "DELETE FROM items",
        "UPDATE items SET end = 2",
        "DELETE FROM sources",
    ],
)
def test_the_database_refuses_to_lose_human_work(workspace, statement):
    add_judged_item(workspace)
    with pytest.raises(sqlite3.IntegrityError):
        workspace.db.execute(statement)
    assert workspace.db.execute("SELECT count(*) FROM latest_judgments").fetchone()[0] == 1
    assert get_items(workspace, ["i"])[0].text == "hullo"


def test_a_failed_inner_transaction_leaves_the_outer_one_whole(workspace):
    with workspace.transaction():
        workspace.set_meta("kept", "1")
        with pytest.raises(KeyError), workspace.transaction():
            workspace.set_meta("lost", "1")
            raise KeyError
    assert (workspace.get_meta("kept"), workspace.get_meta("lost")) == ("1", None)


def test_a_newer_or_damaged_database_is_refused_unchanged(workspace, curate):
    workspace.db.execute("PRAGMA user_version = 99")
    workspace.close()
    assert "Upgrade toxcurate" in curate(workspace, "list", "items", ok=False).stderr
    (workspace.root / "curate.db").write_bytes(b"not a database" * 100)
    assert "backup" in curate(workspace, "list", "items", ok=False).stderr
    assert (workspace.root / "curate.db").read_bytes() == b"not a database" * 100


def test_a_migration_is_all_or_nothing_and_keeps_the_records(workspace, tmp_path):
    add_judged_item(workspace)
    workspace.close()
    migrations = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    current = len(list(migrations.iterdir()))
    script = migrations / f"{current + 1:04}" / "step.sql"
    script.parent.mkdir()
    script.write_text("ALTER TABLE items ADD COLUMN mood TEXT DEFAULT 'calm';\nNOT SQL;\n")
    with pytest.raises(CurateError):
        database.connect(workspace.root / "curate.db", migrations)
    script.write_text("ALTER TABLE items ADD COLUMN mood TEXT DEFAULT 'calm';\n")
    db = database.connect(workspace.root / "curate.db", migrations)
    assert database.format_version(db) == current + 1
    assert tuple(db.execute("SELECT text, mood FROM items").fetchone()) == ("hello", "calm")
    db.close()


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", "old")]


def test_pseudonyms_are_stable_private_and_differ_between_workspaces(make_workspace):
    first, second = make_workspace(), make_workspace()
    pseudonym = first.pseudonym("name")
    with tc.Workspace(first.root) as reopened:
        assert reopened.pseudonym("name") == pseudonym != second.pseudonym("name")
    if os.name == "posix":
        assert stat.S_IMODE(first.credentials.path.stat().st_mode) == 0o600


def test_one_activity_runs_once_at_a_time(workspace):
    def enter(activity):
        with workspace.exclusive(activity):
            return activity

    with workspace.exclusive("cut"), ThreadPoolExecutor(1) as other:
        assert enter("cut") == "cut"
        assert other.submit(enter, "sync").result() == "sync"
        with pytest.raises(CurateError, match="Another command"):
            other.submit(enter, "cut").result()
