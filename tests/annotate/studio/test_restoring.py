"""An older curate.db is put back, and the server still has all that happened since."""

import json
import sqlite3
from dataclasses import replace

import pytest

import toxcurate as tc
from tests.annotate.studio.builders import assign, make_items, server_tasks, shown_texts
from tests.command import configure
from tests.media import make_video, tone
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.connection import save_connection, saved_connection
from toxcurate.annotate.studio.form import Answer
from toxcurate.annotate.studio.keys import SealedAssignment, TaskCipher
from toxcurate.curate.editing.history import restore_span
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.tombstones import unfinished_takedowns

POSITIVE = {"sentiment": "positive"}
MILD = {"severity": "1", "sentiment": "negative"}


def copy_of_database(workspace):
    workspace.db.backup(copy := sqlite3.connect(":memory:"))
    return copy


def answers(workspace):
    query = """SELECT item, annotator, round, reason, answers, guidelines.text FROM latest_judgments
        JOIN guidelines ON version = guideline_version"""
    return sorted(map(tuple, workspace.db.execute(query)))


def test_every_newer_answer_comes_back_and_a_takedown_leaves_nothing(any_studio, make_workspace, capsys):
    workspace = any_studio.attach(make_workspace("dravidian-sentiment"))
    configure(workspace, annotation={"annotators": 2, "first_batch": 4, "selection": "random"})
    make_items(workspace, 2, "old")
    tc.annotate.add(workspace, ["one"])
    backup = copy_of_database(workspace)
    tc.annotate.add(workspace, ["two"], scripted=True)
    for source in ("new", "newest"):
        make_items(workspace, 4, source)
    for guidelines in ("First", "Second"):
        tc.annotate.sync(configure(workspace, guidelines=guidelines))
        for name in ("one", "two"):
            any_studio.answer(workspace, name, POSITIVE)
    tc.annotate.sync(configure(workspace, guidelines="Third"))
    before, queue = answers(workspace), shown_texts(workspace, "one")
    assert len(before) == 18

    backup.backup(workspace.db)
    tc.annotate.pull(workspace)
    assert "scrape, transcribe and cut the same videos again" in capsys.readouterr().err
    for source in ("newest", "new"):
        make_items(workspace, 4, source)
    step = tc.annotate.sync(workspace)
    assert answers(workspace) == before
    assert (step.delivery.added, shown_texts(workspace, "one")) == (0, queue)
    assert workspace.db.execute("SELECT count(*) FROM labels").fetchone()[0] == 9
    assert workspace.db.execute("SELECT name FROM annotators WHERE scripted").fetchone()[0] == "two"

    backup.backup(workspace.db)
    make_items(workspace, 1, "new")  # not cut as it was, and never synced
    assert tc.forget(workspace, "new").studio_tasks == 8
    assert not [text for text in shown_texts(workspace, "two") if text.startswith("new ")]


def test_a_task_joins_the_assignment_that_a_restored_workspace_planned_alike(studio, make_workspace):
    workspace = studio.attach(make_workspace("dravidian-sentiment"))
    first, second = make_items(workspace, 2)
    backup = copy_of_database(workspace)
    assign(workspace, "one", [first, second], reason="ranked")
    send(workspace)
    studio.answer(workspace, "one", POSITIVE)
    backup.backup(workspace.db)
    assign(workspace, "one", [second])
    assign(workspace, "one", [first], reason="repeat")
    assert send(workspace).added == 1
    tc.annotate.pull(workspace)
    assert [row[:4] for row in answers(workspace)] == sorted(
        [(first, "one", 1, "ranked"), (second, "one", 1, "random")]
    )


def test_keys_are_alike_in_length_and_share_nothing(studio, make_workspace):
    workspace = studio.attach(make_workspace("dravidian-sentiment"))
    items = make_items(workspace, 1)
    for reason in ("random", "random", "gold", "repeat", "qualification"):
        assign(workspace, "one", items, reason=reason)
    send(workspace)
    keys = [task["data"]["key"] for task in server_tasks(workspace, "one")]
    assert len({len(key) for key in keys}) == 1
    pieces = [key[at : at + 6] for key in keys for at in range(len(key) - 5)]
    assert len(set(pieces)) == len(pieces)
    assert items[0] not in json.dumps(keys)


def test_keys_of_version_0_4_still_open(workspace):
    cipher = TaskCipher(workspace, "One")
    key = cipher.seal("i0123456789abcdef 0123456789ab 2 gold 0".ljust(56))
    assert cipher.read_key(key) == SealedAssignment("i0123456789abcdef", "0123456789ab", 2, "gold")


LINES = ["you are a full today.", "we all go home now.", "it is very late here."]


class ThreeSentences:
    name = "three-sentences"

    def transcribe(self, path, language):
        return [
            tc.Word(4 * line + 0.5 * (place + 1), 4 * line + 0.5 * (place + 2), word)
            for line, text in enumerate(LINES)
            for place, word in enumerate(text.split())
        ]


def add_video(workspace, video):
    (outcome,) = tc.scrape(workspace, [video])
    tc.transcribe(workspace, transcriber=ThreeSentences())
    tc.cut(workspace, clips=False)
    return outcome.subject


def current_items(workspace):
    query = "SELECT id, start, end, text FROM current_items ORDER BY start"
    return list(map(tuple, workspace.db.execute(query)))


@pytest.fixture
def talk(tmp_path):
    return make_video(tmp_path / "talk.mp4", 12, sound=tone(12), size=(64, 48), fps=10)


@pytest.mark.parametrize("backup_has_video", [False, True])
def test_answers_on_spans_edited_since_the_backup_come_back(any_studio, workspace, talk, backup_has_video):
    configure(any_studio.attach(workspace), annotation={"annotators": 2, "selection": "random"})
    tc.annotate.add(workspace, ["one", "two"])
    backup = copy_of_database(workspace)
    source = add_video(workspace, talk)
    if backup_has_video:
        tc.annotate.sync(workspace)
        backup = copy_of_database(workspace)
    first, second, _ = current_items(workspace)
    with workspace.transaction():  # One item is moved and corrected, and the next is split.
        moved = restore_span(
            workspace, source, first[1], first[2] + 0.25, "you are a fool today.", [first[0]]
        )
        restore_span(workspace, source, second[1], 5.5, "we all", [second[0]])
        restore_span(workspace, source, 5.5, second[2], "go home now.", [])
    for _ in range(2):
        tc.annotate.sync(workspace)
        for name in ("one", "two"):
            typed = Answer(MILD, text="you are a fool, too, today.")
            any_studio.answer(workspace, name, lambda item, typed=typed: typed if item == moved else MILD)
    tc.annotate.sync(workspace)
    before = answers(workspace), current_items(workspace)
    assert (len(before[0]), before[1][0][3]) == (8, "you are a fool, too, today.")

    backup.backup(workspace.db)
    add_video(workspace, talk)
    step = tc.annotate.sync(workspace)
    assert (answers(workspace), current_items(workspace)) == before
    assert (step.delivery.added, step.delivery.waiting, step.failures) == (0, 0, [])
    assert workspace.db.execute("SELECT count(*) FROM labels").fetchone()[0] == 4
    assert all(task["data"]["player"] for task in server_tasks(workspace, "one"))
    assert tc.annotate.sync(workspace).is_idle


def test_a_restored_span_waits_for_the_cut_and_replaces_no_answered_item(studio, workspace, talk, capsys):
    studio.attach(workspace)
    backup = copy_of_database(workspace)
    source = add_video(workspace, talk)
    first, second, third = current_items(workspace)
    assign(workspace, "two", [first[0]])
    send(workspace)
    studio.answer(workspace, "two", MILD)
    with workspace.transaction():  # It now reaches a little into its neighbour.
        moved = restore_span(workspace, source, first[1], second[1] + 0.2, first[3], [first[0]])
    assign(workspace, "one", [moved])
    send(workspace)
    studio.answer(workspace, "one", MILD)

    backup.backup(workspace.db)
    tc.scrape(workspace, [talk])
    assert (tc.annotate.pull(workspace).answers, current_items(workspace)) == (0, [])
    add_video(workspace, talk)
    capsys.readouterr()
    assert tc.annotate.pull(workspace).answers == 2
    assert {item[0] for item in current_items(workspace)} == {first[0], moved, second[0], third[0]}
    printed = capsys.readouterr().err
    assert f"both stay: {moved} and {first[0]}." in printed
    assert "stay on the server" not in printed


def test_a_takedown_that_a_restore_repeats_is_finished_and_brings_nothing_back(studio, workspace, talk):
    source = add_video(studio.attach(workspace), talk)
    backup = copy_of_database(workspace)
    first = current_items(workspace)[0]
    with workspace.transaction():
        moved = restore_span(workspace, source, first[1], first[2] + 0.25, first[3], [first[0]])
    assign(workspace, "one", [moved])
    send(workspace)
    studio.answer(workspace, "one", MILD)
    connection = saved_connection(workspace)
    save_connection(workspace, replace(connection, token="revoked"))
    assert tc.forget(workspace, source).unfinished
    save_connection(workspace, connection)

    backup.backup(workspace.db)
    with Workspace(workspace.root) as restored:
        assert tc.annotate.pull(restored).answers == 0
        assert (current_items(restored), server_tasks(restored, "one")) == ([], [])
        assert unfinished_takedowns(restored) == []
