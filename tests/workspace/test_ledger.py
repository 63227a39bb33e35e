"""The ledger on its own, with a lasting table that has every type of value."""

import errno
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace, ledger
from toxcurate.workspace.queries.lasting import lasting_tables

VALUES = [None, 0, 2**62, 0.1 + 0.2, float("inf"), "", "हाँ\n\u2028'\"", b"", bytes(range(256))]


@pytest.fixture
def root(workspace):
    workspace.db.execute("CREATE TABLE facts (id TEXT NOT NULL PRIMARY KEY, value)")
    workspace.db.execute("INSERT INTO lasting_tables (name) VALUES ('facts')")
    workspace.close()
    shutil.copy(workspace.path("curate.db"), workspace.root.parent / "empty.db")
    return workspace.root


def add(root, *ids, value=None):
    with Workspace(root) as workspace, workspace.transaction() as db:
        db.executemany("INSERT INTO facts VALUES (?, ?)", [(id, value) for id in ids])


def facts(root):
    with Workspace(root) as workspace:
        return dict(workspace.db.execute("SELECT id, value FROM facts").fetchall())


def restored(root, name="empty.db"):
    """The facts that the workspace has after an older database is put back."""
    shutil.copy(root.parent / name, root / "curate.db")
    return facts(root)


def files(root):
    return sorted((root / "ledger").glob("*.jsonl"))


@contextmanager
def failing_writes(error):
    def fail(*_):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ledger, "write_text", fail)
        yield


def test_every_lasting_table_can_be_replayed(workspace):
    for table in lasting_tables(workspace.db):
        workspace.db.execute(f"SELECT rowid FROM {table}")
        assert not workspace.db.execute(f"PRAGMA foreign_key_list({table})").fetchall(), table
        keys = [column for column in workspace.db.execute(f"PRAGMA table_info({table})") if column["pk"]]
        assert keys and [column["type"] for column in keys] != ["INTEGER"], table


def test_values_come_back_exactly(root):
    for number, value in enumerate(VALUES):
        add(root, str(number), value=value)
    assert list(map(repr, restored(root).values())) == list(map(repr, VALUES))


def test_a_workspace_that_is_in_step_opens_without_writing_or_reading_a_file(root, monkeypatch):
    add(root, "a")
    monkeypatch.delattr(ledger.Ledger, "_read")
    monkeypatch.delattr(ledger, "file_hash")
    with Workspace(root) as writer, writer.transaction(), Workspace(root) as reader:
        assert reader.db.total_changes == 0


def test_what_was_rolled_back_never_comes_back(root):
    with Workspace(root) as workspace:
        with pytest.raises(KeyError), workspace.transaction():
            with workspace.transaction() as db:
                db.execute("INSERT INTO facts VALUES ('outer undone', NULL)")
            raise KeyError
        with workspace.transaction() as db:
            with pytest.raises(KeyError), workspace.transaction():
                db.execute("INSERT INTO facts VALUES ('inner undone', NULL)")
                raise KeyError
            db.execute("INSERT INTO facts VALUES ('kept', NULL)")
    assert list(restored(root)) == ["kept"]


def test_a_stop_before_the_file_is_mended_by_the_next_command(root):
    with failing_writes(KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        add(root, "a")
    assert not files(root)
    assert list(facts(root)) == list(restored(root)) == ["a"]


def test_a_stop_after_the_file_doubles_no_row(root, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ledger, "_sync_folder", stop)
        add(root, "a")
    assert len(files(root)) == 1
    assert list(facts(root)) == list(restored(root)) == ["a"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_an_unwritable_ledger_fails_a_write_but_no_reading_or_backup(root, curate, code):
    with failing_writes(OSError(code, "Refused")):
        with pytest.raises(OSError, match="Refused"):
            add(root, "a")
        assert "ledger/ could not be brought up to date" in curate("-w", root, "status").stderr
        found = curate("-w", root, "doctor", "--no-speech", "--json", ok=False).rows
        assert [row["check"] for row in found if row["status"] == "failed"] == ["ledger"]
        curate("-w", root, "backup", root.parent / "backup")
    assert list(facts(root.parent / "backup")) == list(facts(root)) == list(restored(root)) == ["a"]


def test_commands_that_write_and_open_at_once_lose_nothing(root, monkeypatch):
    monkeypatch.setattr(ledger, "_MOST_FILES", 5)
    ids = [str(number) for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: add(root, id), ids))
        assert len(files(root)) <= 10
        shutil.copy(root.parent / "empty.db", root / "curate.db")
        assert all(set(found) == set(ids) for found in pool.map(facts, [root] * 4))


@pytest.mark.parametrize("harm", ["torn", "emptied", "file deleted", "folder deleted", "older"])
def test_a_harmed_ledger_is_filled_again(root, harm):
    add(root, "a")
    shutil.copytree(root / "ledger", root.parent / "older")
    add(root, "b")
    last = files(root)[-1]
    if harm in ("torn", "emptied"):
        last.write_bytes(last.read_bytes()[:20] if harm == "torn" else b"")
    elif harm == "file deleted":
        last.unlink()
    else:
        shutil.rmtree(root / "ledger")
    if harm == "older":
        shutil.copytree(root.parent / "older", root / "ledger")
    assert list(facts(root)) == list(restored(root)) == ["a", "b"]


def ledger_findings(curate, root):
    found = curate("-w", root, "doctor", "--no-speech", "--json", ok=None).rows
    return [row["status"] for row in found if row["check"] == "ledger"]


def test_doctor_finds_a_changed_byte(root, curate):
    add(root, "right")
    (file,) = files(root)
    file.write_bytes(file.read_bytes().replace(b"right", b"wrong"))
    assert ledger_findings(curate, root) == ["repaired"]
    assert ledger_findings(curate, root) == ["ok"]
    assert list(restored(root)) == ["right"]


def test_damage_that_meets_a_restore_gives_what_is_left_and_is_reported(root, curate):
    add(root, *map(str, range(1500)))
    (file,) = files(root)
    whole = file.read_bytes()
    file.write_bytes(whole[:-5])
    shutil.copy(root.parent / "empty.db", root / "curate.db")
    assert "may not have come back" in curate("-w", root, "status").stderr
    assert (len(facts(root)), ledger_findings(curate, root)) == (1000, ["failed"])
    file.write_bytes(whole)
    file.with_name(f"{file.name}.damaged").unlink()
    assert (len(facts(root)), ledger_findings(curate, root)) == (1500, ["ok"])


def test_each_database_gets_the_work_done_with_the_others(root):
    add(root, "a")
    shutil.copy(root / "curate.db", root.parent / "first.db")
    add(root, "b")
    shutil.copy(root / "curate.db", root.parent / "second.db")
    assert set(restored(root, "first.db")) == {"a", "b"}
    add(root, "c")
    for name in ("second.db", "empty.db", "first.db"):
        assert set(restored(root, name)) == {"a", "b", "c"}


@pytest.mark.parametrize("how", ["curate backup", "plain copy"])
def test_a_whole_backup_copied_over_the_workspace_takes_nothing_back(root, curate, how):
    backup = root.parent / "backup"
    add(root, "before")
    if how == "plain copy":
        shutil.copytree(root, backup)
    else:
        curate("-w", root, "backup", backup)
    add(root, "after")
    assert list(facts(backup)) == ["before"]  # A copy is a workspace of its own.
    shutil.copytree(backup, root, dirs_exist_ok=True)
    assert set(facts(root)) == {"before", "after"}


def test_a_row_that_another_program_inserted_is_copied_too(root):
    with closing(sqlite3.connect(root / "curate.db")) as db, db:
        db.execute("INSERT INTO facts VALUES ('a', NULL)")
    assert list(facts(root)) == list(restored(root)) == ["a"]


def test_the_ledger_of_a_newer_release_is_refused_and_left_alone(root):
    file = root / "ledger" / f"000000001-{'0' * 16}.jsonl"
    file.parent.mkdir()
    file.write_text('{"format": 99}\n', encoding="utf-8")
    with pytest.raises(CurateError, match="Upgrade toxcurate"):
        Workspace(root)
    assert list(file.parent.iterdir()) == [file]
