import sqlite3

import pytest

from tests.annotate.studio.builders import assign, judgments, make_items, server_tasks
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.client import open_client
from toxcurate.annotate.studio.form import Answer, to_annotation
from toxcurate.annotate.studio.pulling import Pull, pull
from toxcurate.workspace.queries.studio import record_tasks

POSITIVE, NEGATIVE = {"sentiment": "positive"}, {"sentiment": "negative"}


def pushed(studio, workspace, count):
    items = make_items(studio.attach(workspace), count)
    assign(workspace, "one", items)
    send(workspace)
    return items


def test_every_kind_of_answer_is_stored_once(any_studio, workspace):
    items = pushed(any_studio, workspace, 6)
    mild = {"severity": "1", "sentiment": "negative"}
    given = [
        Answer(mild, text="  source says\nnumber 0", seconds=7.5),
        Answer(mild, text="सही शब्द"),
        Answer(mild, bad_clip=True),
        Answer(skip=True),
        Answer({"severity": "9", "sentiment": "negative"}),
    ]
    any_studio.answer(workspace, "one", dict(zip(items, given, strict=False)).get)
    assert pull(workspace) == Pull(answers=2, skips=1, bad_clips=1, invalid=1, corrections=1)
    assert pull(workspace) == Pull()
    rows = list(judgments(workspace, "one").values())
    assert [row["outcome"] for row in rows] == ["answered", "answered", "bad-clip", "skipped", "invalid"]
    assert (rows[0]["answers"], rows[0]["seconds"]) == (mild | {"toxicity": "toxic"}, 7.5)
    assert [row["text"] for row in rows[:2]] == [None, "सही शब्द"]
    assert rows[2]["answers"] == {}
    assert rows[4]["problem"] == "severity is '9', not one of 0, 1, 2"


def test_a_changed_answer_is_a_new_row_and_an_unchanged_one_is_not(any_studio, make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    items = pushed(any_studio, workspace, 2)
    any_studio.answer(workspace, "one", POSITIVE)
    pull(workspace)
    any_studio.answer(workspace, "one", {items[0]: NEGATIVE, items[1]: POSITIVE}.get, again=True)
    assert pull(workspace) == Pull(answers=1, changed=1)
    assert [row["answers"] for row in judgments(workspace, "one").values()] == [NEGATIVE, POSITIVE]
    assert workspace.db.execute("SELECT count(*) FROM judgments").fetchone()[0] == 3


def test_what_someone_else_writes_never_counts(any_studio, make_workspace, capsys):
    workspace = make_workspace("dravidian-sentiment")
    items = pushed(any_studio, workspace, 3)
    any_studio.answer(workspace, "one", {items[0]: POSITIVE}.get)
    pull(workspace)
    any_studio.answer(workspace, "one", {items[1]: POSITIVE}.get)
    forged = to_annotation(workspace.recipe, Answer(NEGATIVE))
    *answered, untouched = server_tasks(workspace, "one")
    with open_client(workspace) as someone_else:
        for task in answered:
            someone_else.call("PATCH", f"/api/annotations/{task['annotations'][0]['id']}/", json=forged)
        someone_else.post(f"/api/tasks/{untouched['id']}/annotations/", forged)
    assert pull(workspace) == Pull(invalid=2, overwritten=3)
    assert "someone else wrote or changed 3" in capsys.readouterr().err
    kept, lost, never_given = judgments(workspace, "one").values()
    assert kept["answers"] == POSITIVE
    assert "overwritten by" in lost["problem"]
    assert (never_given["outcome"], never_given["answers"]) == ("invalid", {})
    assert pull(workspace) == Pull()


def test_a_pull_that_fails_while_storing_loses_nothing(studio, make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    pushed(studio, workspace, 2)
    studio.answer(workspace, "one", POSITIVE)
    workspace.db.execute(
        "CREATE TEMP TRIGGER full_disk BEFORE UPDATE OF cursor ON studio_projects "
        "BEGIN SELECT RAISE(ABORT, 'disk full'); END"
    )
    with pytest.raises(sqlite3.IntegrityError):
        pull(workspace)
    workspace.db.execute("DROP TRIGGER full_disk")
    assert pull(workspace) == Pull(answers=2)


def test_an_answer_that_commits_after_a_later_one_is_still_pulled(studio, make_workspace):
    workspace = make_workspace("dravidian-sentiment")
    items = pushed(studio, workspace, 2)
    studio.answer(workspace, "one", {items[0]: POSITIVE}.get)
    pull(workspace)
    studio.answer(workspace, "one", NEGATIVE)
    late = server_tasks(workspace, "one")[1]["annotations"][0]["id"]
    server = sqlite3.connect(studio.workspace.root / "studio" / "label_studio.sqlite3")
    with server:
        server.execute("UPDATE task_completion SET updated_at = '2020-01-01 00:00:00' WHERE id = ?", (late,))
    server.close()
    assert pull(workspace) == Pull(answers=1)


def test_keys_of_earlier_releases_keep_working_and_stay_text(any_studio, make_workspace):
    workspace = any_studio.attach(make_workspace("dravidian-sentiment"))
    assign(workspace, "one", make_items(workspace, 2))
    record_tasks(workspace, [(1, "1234567890123456", ""), (2, "1234567890123e45", "")])
    send(workspace)
    any_studio.answer(workspace, "one", POSITIVE)
    assert pull(workspace) == Pull(answers=2)
