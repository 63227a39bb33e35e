"""An older curate.db is put back, and the server still has all that happened since."""

import json
import sqlite3

import toxcurate as tc
from tests.annotate.studio.builders import assign, make_items, server_tasks, shown_texts
from tests.command import configure
from toxcurate.annotate.campaign import send

POSITIVE = {"sentiment": "positive"}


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
