"""Mishaps between commands. Each gets a message with its cause and remedy, and loses nothing."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from tests.annotate.studio.builders import assign, make_items
from tests.subtitled import make_subtitled, send_out
from tests.web import serve_site
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.client import changing_server, open_client
from toxcurate.annotate.studio.connection import save_connection, saved_connection
from toxcurate.annotate.studio.projects import create_project
from toxcurate.annotate.studio.scripted import annotator_session
from toxcurate.files import write_text
from toxcurate.workflows import demo
from toxcurate.workflows.backup import backup
from toxcurate.workspace import Workspace, database


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    cues = ((0.2, 1.4, "Mera naam kya hai?"), (2.2, 3.5, "Yeh office nahi hai."))
    return make_subtitled(tmp_path_factory.mktemp("talk") / "talk.mp4", cues)


@pytest.fixture
def filled(curate, workspace, talk):
    curate(workspace, "run", talk, "--subtitles")
    send_out(workspace, curate(workspace, "list", "items", "--json").rows[0]["id"])
    return workspace


def troubles(result):
    return {row["check"]: row["status"] for row in result.rows if row["status"] in ("repaired", "failed")}


def media(workspace):
    files = (path for path in workspace.path("media").rglob("*") if path.is_file())
    return {workspace.relative(path): path.read_bytes() for path in files}


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def test_a_moved_workspace_works_and_nothing_in_it_names_the_old_place(curate, filled, talk, tmp_path):
    old, files = filled.root, media(filled)
    filled.close()
    with Workspace(old.rename(tmp_path / "नया घर")) as moved:
        assert "curate -w DIR" in curate("-w", old, "status", ok=False).stderr
        assert troubles(curate(moved, "doctor", "--no-speech", "--json")) == {}
        assert {row["status"] for row in curate(moved, "run", talk, "--subtitles", "--json").rows} == {
            "skipped"
        }
        assert media(moved) == files
        assert not any(str(old) in statement for statement in dump(moved.path("curate.db")))


@pytest.mark.parametrize("kept", [0.999, 0.5, 0.0001])
def test_doctor_encodes_clips_that_were_cut_short_or_deleted(curate, filled, kept):
    files = media(filled)
    first, *others = sorted(filled.root.glob("media/clips/*/*"))
    first.unlink()
    for clip in others:
        os.truncate(clip, int(clip.stat().st_size * kept))
    assert troubles(curate(filled, "doctor", "--no-speech", "--json")) == {"clips": "repaired"}
    assert media(filled) == files
    assert troubles(curate(filled, "doctor", "--no-speech", "--json")) == {}


def test_doctor_names_a_source_that_was_cut_short_and_keeps_what_is_left(curate, filled, talk):
    files = media(filled)
    [source], clip = (
        filled.root.glob("media/sources/*/media.mp4"),
        next(filled.root.glob("media/clips/*/*.wav")),
    )
    for file in (source, clip):
        os.truncate(file, file.stat().st_size // 2)
    damaged = media(filled)
    result = curate(filled, "doctor", "--no-speech", "--json", ok=False)
    assert troubles(result) == {"media": "failed", "clips": "failed"}
    assert "delete it and scrape it again" in result.stdout
    assert media(filled) == damaged
    source.unlink()
    curate(filled, "scrape", talk)
    assert troubles(curate(filled, "doctor", "--no-speech", "--json")) == {"clips": "repaired"}
    assert media(filled) == files


def test_only_a_dead_writers_partials_are_deleted(curate, workspace):
    code = """import pathlib, sys, toxcurate.files as files
with files.atomic_path(pathlib.Path(sys.argv[1])) as partial:
    partial.touch()
    print(partial, flush=True)
    sys.stdin.read()"""
    folder = workspace.path("notes")
    command = [sys.executable, "-c", code, folder / "a.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        partial = os.fsdecode(writer.stdout.readline().strip())
        os.utime(partial, (0, 0))  # as if its machine had slept
        write_text(folder / "b.txt", "")
        assert troubles(curate(workspace, "doctor", "--no-speech", "--json")) == {}
        writer.kill()
    assert troubles(curate(workspace, "doctor", "--no-speech", "--json")) == {"leftovers": "repaired"}
    assert [path.name for path in folder.iterdir()] == ["b.txt"]


def test_a_download_that_the_site_cuts_short_is_not_stored(curate, workspace, talk, monkeypatch):
    monkeypatch.setattr("toxcurate.curate.scraping.pacing.RETRY_WAITS_SECONDS", ())
    with serve_site() as site:
        url = site.add("/a.mp4", talk.read_bytes()[: talk.stat().st_size // 2])
        [row] = curate(workspace, "scrape", url, "--json", ok=False).rows
        assert (row["reason"], "Try again later" in row["detail"], media(workspace)) == (
            "truncated",
            True,
            {},
        )
        curate(workspace, "scrape", site.add("/a.mp4", talk))
    assert list(media(workspace).values()) == [talk.read_bytes()]


@pytest.mark.parametrize("command", ["status", "doctor --no-speech", "cut", "backup copy", "annotate sync"])
def test_a_newer_workspace_is_refused_for_that_reason_and_left_alone(curate, workspace, command, monkeypatch):
    monkeypatch.chdir(workspace.root)
    recipe = workspace.path("curate.toml")
    recipe.write_text("a_later_setting = 1\n" + recipe.read_text(encoding="utf-8"), encoding="utf-8")
    workspace.db.execute("PRAGMA user_version = 99")
    workspace.close()
    before = workspace.path("curate.db").read_bytes()
    assert "Upgrade toxcurate" in curate(workspace, *command.split(), ok=False).stderr
    assert workspace.path("curate.db").read_bytes() == before


def test_a_lost_database_is_not_replaced_by_an_empty_one_unasked(curate, filled):
    filled.close()
    filled.path("curate.db").unlink()
    assert "Restore it from a backup" in curate(filled, "status", ok=False).stderr
    assert not filled.path("curate.db").exists()
    curate("init", filled.root, "--recipe", filled.path("curate.toml"))
    assert curate(filled, "list", "items", "--json").rows == []


def test_a_damaged_table_is_named_without_a_traceback(curate, filled):
    (page,) = filled.db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'items'").fetchone()
    (page_size,) = filled.db.execute("PRAGMA page_size").fetchone()
    filled.close()
    with filled.path("curate.db").open("r+b") as file:
        file.seek((page - 1) * page_size)
        file.write(b"\xff" * page_size)
    assert "from a backup" in curate(filled, "list", "items", ok=False).stderr
    assert troubles(curate(filled, "doctor", "--no-speech", "--json", ok=False)) == {"database": "failed"}


def test_a_database_that_another_program_holds_is_named(curate, filled, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with filled.transaction():
        assert "Another program" in curate(filled, "annotate", "resolve", ok=False).stderr


def test_commands_that_open_a_new_database_at_once_all_succeed(tmp_path):
    def open_it(path):
        together.wait()
        database.connect(path).close()

    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_it, [tmp_path / f"{number // 4}.db" for number in range(40)]))


def test_a_backup_taken_during_writes_holds_whole_transactions(filled, tmp_path):
    (item,) = filled.db.execute("SELECT item FROM assignments").fetchone()
    done, counts = threading.Event(), []

    def write():
        while not done.is_set():
            with filled.transaction():
                send_out(filled, item)  # an assignment, and then its judgment
        filled.close()

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            while len(set(counts)) < 4 and not writing.done():
                made = backup(filled, tmp_path / f"copy{len(counts)}")
                with Workspace(made.folder) as copy:
                    assert copy.db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
                    assert copy.db.execute("SELECT count(*) FROM assignments").fetchone()[0] == made.judgments
                counts.append(made.judgments)
                shutil.rmtree(made.folder)
        finally:
            done.set()
    writing.result()
    assert counts == sorted(counts)


def test_a_demo_stopped_at_its_start_goes_on_in_the_same_folder(tmp_path, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "run", stop)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, "set_meta", stop)
        demo.demo(tmp_path)
    with pytest.raises(KeyboardInterrupt):  # and not the refusal of a folder that holds other files
        demo.demo(tmp_path)


@pytest.mark.parametrize(
    "words", ["-w {} annotate gates", "annotate -w {} gates", "annotate gates --workspace {}"]
)
def test_the_workspace_may_be_named_anywhere(curate, workspace, words):
    assert curate(*(word.format(workspace.root) for word in words.split()), "--json").rows == []


@pytest.fixture
def answered(studio, make_workspace):
    """Two answers that wait on the server."""
    workspace = studio.attach(make_workspace("dravidian-sentiment"))
    assign(workspace, "one", make_items(workspace, 2))
    send(workspace)
    studio.answer(workspace, "one", {"sentiment": "mixed"})
    return workspace


def test_a_server_that_is_down_or_refuses_the_token_changes_nothing(curate, studio, answered):
    working, before = saved_connection(answered), dump(answered.path("curate.db"))
    with socket.socket() as closed, serve_site() as proxy:
        closed.bind(("127.0.0.1", 0))
        proxy.add("/api/current-user/whoami", "", faults=[502] * 9)
        for change, remedy in (
            ({"url": f"http://127.0.0.1:{closed.getsockname()[1]}"}, "Check the address and the network"),
            ({"url": proxy.url("")}, "Check that it runs"),
            ({"token": "0" * 40}, "curate annotate connect"),
        ):
            save_connection(answered, replace(working, **change))
            for command in ("pull", "sync", "push", "add two", "remove one"):
                assert remedy in curate(answered, "annotate", *command.split(), ok=False).stderr, command
    assert dump(answered.path("curate.db")) == before
    curate(answered, "annotate", "connect", studio.url, "--token", studio.token)
    assert curate(answered, "annotate", "pull", "--json").rows[0]["answers"] == 2


def test_adding_a_person_waits_for_a_sync_to_finish_sending(answered):
    with ThreadPoolExecutor(1) as other:
        with changing_server(answered):
            adding = other.submit(create_account, answered, "one")
            with pytest.raises(TimeoutError):
                adding.result(0.2)
        assert adding.result().name == "one"


def test_the_start_page_passes_over_the_empty_project_of_a_killed_command(studio, make_workspace):
    workspace = studio.attach(make_workspace("dravidian-sentiment"))
    assign(workspace, "one", make_items(workspace, 2))
    with open_client(workspace) as client:
        create_project(workspace, client, "one")
        used = create_project(workspace, client, "one")
    send(workspace)
    with annotator_session(workspace, "one") as session:
        assert f"/projects/{used.id}/" in session.send("GET", "/").text


def test_scraping_a_file_again_keeps_what_later_stages_measured(curate, workspace, tmp_path):
    english = make_subtitled(tmp_path / "english.wav", [(0.2, 1.4, "The printer is broken again.")])
    curate(workspace, "run", english, "--subtitles")
    curate(workspace, "scrape", english)
    [source] = curate(workspace, "list", "sources", "--json").rows
    assert (source["hindi_share"], source["mixing_index"]) == (0, 0)
