import json

import pytest

from tests.annotate.studio.builders import (
    assign,
    clip_url,
    judgments,
    make_items,
    project_of,
    server_tasks,
    shown_texts,
)
from tests.command import configure
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio import tasks
from toxcurate.annotate.studio.archive import store_project
from toxcurate.annotate.studio.client import Client, StudioError, open_client
from toxcurate.annotate.studio.delivery import deliver
from toxcurate.annotate.studio.form import DOUBT_NOTICE
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.pulling import pull
from toxcurate.annotate.studio.purging import purge_copies
from toxcurate.annotate.studio.scripted import annotator_session
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.media.probe import probe
from toxcurate.workspace.queries.studio import held_copies

POSITIVE = {"sentiment": "positive"}


@pytest.fixture
def comments(studio, make_workspace):
    return studio.attach(make_workspace("dravidian-sentiment"))


def withdraw(workspace):
    workspace.db.execute("UPDATE assignments SET withdrawn = 1")


def test_each_person_gets_their_own_order_once(any_studio, make_workspace):
    workspace = any_studio.attach(make_workspace("dravidian-sentiment"))
    items = make_items(workspace, ["a", "b", "c"])
    assign(workspace, "one", items, positions=[2, 0, 1])
    assign(workspace, "two", [*items, items[0]])
    assert (send(workspace).added, send(workspace).added, send(workspace).waiting) == (7, 0, 7)
    assert shown_texts(workspace, "one") == ["b", "c", "a"]
    assert shown_texts(workspace, "two") == ["a", "b", "c", "a"]


def test_tasks_do_not_tell_why_an_item_was_chosen(comments):
    items = make_items(comments, 4)
    comments.db.execute("""UPDATE items SET flags = '["stammer"]', extra = '{"score": 0.987}'""")
    for item, reason in zip(items, ["gold", "repeat", "ranked", "qualification"], strict=True):
        assign(comments, "one", [item], reason=reason, note="the answer is positive")
    send(comments)
    sent = server_tasks(comments, "one")
    assert {tuple(task["data"]) for task in sent} == {
        ("key", "player", "text", "roman", "before", "after", "note", "batch", "asked", "later")
    }
    for secret in ("gold", "repeat", "ranked", "qualification", "stammer", "0.987", "the answer"):
        assert secret not in json.dumps([[task["data"], task["meta"], task["predictions"]] for task in sent])


def test_a_doubtful_transcript_has_a_notice_that_tells_nothing_else(studio, workspace):
    studio.attach(workspace)
    sure, doubtful, gold, wordless = make_items(workspace, ["a", "b", "c", ""])
    workspace.db.execute("""UPDATE items SET sounds_like = '["bhadwe"]', confidence = 0.987""")
    workspace.db.execute("""UPDATE items SET flags = '["gibberish"]' WHERE id != ?""", (sure,))
    add_correction(workspace, gold, "corrected", "expert")
    assign(workspace, "one", [sure, doubtful, wordless], reason="ranked")
    assign(workspace, "one", [gold], reason="gold", positions=[3])
    send(workspace)
    sent = server_tasks(workspace, "one")
    assert [task["data"]["note"] for task in sent] == ["", *[DOUBT_NOTICE] * 3]
    assert shown_texts(workspace, "one") == ["a", "b", "", "corrected"]
    with open_client(workspace) as client:
        shown = json.dumps([[task["data"], task["meta"]] for task in sent] + list(client.projects()))
    for secret in ("bhadwe", "suspected", "sounds_like", "gibberish", "0.987"):
        assert secret not in shown


class Killed(BaseException):
    pass


@pytest.mark.parametrize("path", ["/api/projects/", "/import/", "/api/dm/actions/"])
def test_a_push_killed_before_it_hears_back_resumes_without_duplicates(comments, monkeypatch, path):
    items = make_items(comments, ["a", "b", "c"])
    assign(comments, "one", items)
    if "actions" in path:
        send(comments)
    comments.db.execute("UPDATE assignments SET withdrawn = 1 WHERE item = ?", (items[2],))
    post = Client.post

    def post_and_die(self, target, *arguments, **parameters):
        reply = post(self, target, *arguments, **parameters)
        if target.endswith(path):
            raise Killed
        return reply

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Client, "post", post_and_die)
        send(comments)
    assert send(comments).waiting == 2
    assert shown_texts(comments, "one") == ["a", "b"]
    with open_client(comments) as client:
        descriptions = [project["description"] for project in client.projects()]
    assert len(descriptions) == len(set(descriptions))


def test_an_import_that_drops_tasks_is_noticed_and_mended(comments, monkeypatch):
    assign(comments, "one", make_items(comments, ["a", "b"]))
    post = Client.post

    def lossy_post(self, target, body, **parameters):
        return post(self, target, body[:1] if target.endswith("/import/") else body, **parameters)

    with monkeypatch.context() as patch, pytest.raises(StudioError, match="confirmed 1 of the 2"):
        patch.setattr(Client, "post", lossy_post)
        send(comments)
    assert send(comments).added == 1
    assert shown_texts(comments, "one") == ["a", "b"]


def test_deleted_and_duplicated_tasks_and_a_deleted_project_are_put_right(any_studio, make_workspace):
    workspace = any_studio.attach(make_workspace("dravidian-sentiment"))
    items = make_items(workspace, ["a", "b", "c"])
    assign(workspace, "one", items)
    send(workspace)
    any_studio.answer(workspace, "one", {items[0]: POSITIVE}.get)
    pull(workspace)
    first, second, _ = server_tasks(workspace, "one")
    project = project_of(workspace, "one")
    with open_client(workspace) as client:
        client.call("DELETE", f"/api/tasks/{second['id']}/")
        assert send(workspace).added == 1
        client.post(f"/api/projects/{project}/import", [{"data": first["data"]}])
        assert send(workspace).added == 0
        assert shown_texts(workspace, "one") == ["a", "c", "b"]
        client.call("DELETE", f"/api/projects/{project}/")
    assert pull(workspace).answers == 0
    assert send(workspace).added == 2
    assert shown_texts(workspace, "one") == ["b", "c"]
    any_studio.answer(workspace, "one", POSITIVE)
    assert pull(workspace).answers == 2
    assert list(judgments(workspace, "one")) == items


def test_a_withdrawn_task_goes_unless_it_is_answered(any_studio, make_workspace):
    workspace = any_studio.attach(make_workspace("dravidian-sentiment"))
    items = make_items(workspace, ["a", "b"])
    assign(workspace, "one", items)
    send(workspace)
    any_studio.answer(workspace, "one", {items[0]: POSITIVE}.get)
    withdraw(workspace)
    delivery = send(workspace)
    assert (delivery.removed, delivery.waiting, delivery.pulled.answers) == (1, 0, 1)
    assert shown_texts(workspace, "one") == ["a"]


def test_an_answer_given_during_the_removal_survives(studio, comments):
    assign(comments, "one", make_items(comments, ["a"]))
    send(comments)
    studio.answer(comments, "one", POSITIVE)
    sent = dict(comments.db.execute("SELECT assignment, task FROM studio_tasks").fetchall())
    with open_client(comments) as client:
        assert tasks.remove_unanswered(comments, client, find_projects(comments, client)["one"], sent) == 0
    assert (send(comments).added, pull(comments).answers) == (0, 1)


def test_a_page_left_open_on_a_removed_task_cannot_answer_another_item(comments):
    old, new = make_items(comments, ["old", "new"])
    assign(comments, "one", [old])
    send(comments)
    (stale,) = server_tasks(comments, "one")
    withdraw(comments)
    assign(comments, "one", [new])
    send(comments)
    assert shown_texts(comments, "one") == ["new"]
    with annotator_session(comments, "one") as session:
        assert session.send("POST", f"/api/tasks/{stale['id']}/annotations/", json={}).status_code == 403


def test_judgments_record_the_guidelines_that_were_on_show(studio, comments):
    items = make_items(comments, 2)
    assign(comments, "one", items)
    comments.db.execute("INSERT INTO guidelines (version, text) VALUES (1, ?)", (comments.recipe.guidelines,))
    send(comments)
    studio.answer(comments, "one", {items[0]: POSITIVE}.get)
    configure(comments, guidelines="**New** rules")
    comments.db.execute("INSERT INTO guidelines (version, text) VALUES (2, '**New** rules')")
    send(comments)
    studio.answer(comments, "one", POSITIVE)
    pull(comments)
    assert [row["guideline_version"] for row in judgments(comments, "one").values()] == [1, 2]
    with annotator_session(comments, "one") as session:
        assert "<strong>New</strong> rules" in session.send("GET", "/").text


def test_the_form_follows_the_recipe_and_the_role_after_answers_exist(studio, comments):
    assign(comments, "one", make_items(comments, 1))
    send(comments)
    studio.answer(comments, "one", POSITIVE)
    configure(comments, features=[{"name": "spam", "question": "Spam"}])
    comments.db.execute("UPDATE annotators SET role = 'expert'")
    assert send(comments).pulled.answers == 1
    with open_client(comments) as client:
        config = find_projects(comments, client)["one"].label_config
    assert 'alias="spam"' in config
    assert 'name="_rationale"' in config


def test_an_item_without_a_clip_does_not_stop_the_rest(studio, workspace):
    studio.attach(workspace)
    good, bad = make_items(workspace, ["good"], "kept") + make_items(workspace, ["bad"], "lost")
    workspace.path("media/sources/lost/a.mp4").unlink()
    assign(workspace, "one", [bad, good])
    unencoded = deliver(workspace)
    assert ([failure.subject for failure in unencoded.failures], unencoded.added) == ([bad, good], 0)
    assert [failure.subject for failure in send(workspace).failures] == [bad]
    assert shown_texts(workspace, "one") == ["good"]


def test_clips_are_uploaded_once_and_again_if_their_project_is_deleted(stock_studio, workspace):
    items = make_items(stock_studio.attach(workspace), 1)
    assign(workspace, "one", items)
    send(workspace)
    assign(workspace, "one", items, reason="repeat")
    send(workspace)
    assert len({clip_url(task) for task in server_tasks(workspace, "one")}) == 1
    with open_client(workspace) as client:
        client.call("DELETE", f"/api/projects/{store_project(workspace, client)['id']}/")
        assert send(workspace).added == 2
        clip = client.send("GET", clip_url(server_tasks(workspace, "one")[0]))
    assert clip.content[4:8] == b"ftyp"


def test_a_clip_that_goes_missing_under_a_waiting_task_is_made_again(studio):
    assign(studio.workspace, "patient", make_items(studio.workspace, 1, "swept"))
    send(studio.workspace)
    (clip,) = studio.workspace.root.glob("media/clips/swept/*.mp4")
    clip.unlink()
    assert send(studio.workspace).added == 0
    assert clip.exists()


def test_the_daily_cap_holds_back_the_rest(studio, comments):
    configure(comments, annotation={"daily_cap": 2})
    assign(comments, "one", make_items(comments, ["a", "b", "c"]))
    send(comments)
    assert shown_texts(comments, "one") == ["a", "b"]
    studio.answer(comments, "one", POSITIVE)
    with annotator_session(comments, "one") as session:
        progress = session.get("/toxcurate/progress", since="2020-01-01T00:00:00Z")
    assert (progress["batch"], progress["today"]) == ({"done": 2, "left": 1}, {"done": 2, "left": 0})


def test_context_leaves_out_what_is_held_and_the_recipe_can_switch_it_off(studio, workspace):
    first, held, after_held, last = make_items(studio.attach(workspace), ["a", "secret", "c", "d"])
    workspace.db.execute("""UPDATE items SET flags = '["do_not_publish"]' WHERE id = ?""", (held,))
    assign(workspace, "one", [first, after_held, last])
    send(workspace)
    assign(configure(workspace, annotation={"context": False}), "one", [last], reason="repeat")
    send(workspace)
    shown = [task["data"] for task in server_tasks(workspace, "one")]
    assert [(data["before"], data["after"], "lead-in" in data["player"]) for data in shown] == [
        ("", "", False),
        ("", "d", False),
        ("c", "", True),
        ("", "", False),
    ]
    (lead_in,) = workspace.root.glob("media/clips/*/*lead-in*")
    assert probe(lead_in).duration == pytest.approx(1, abs=0.05)


def test_purging_leaves_no_trace_on_the_server(studio, workspace):
    studio.attach(workspace)
    gone, kept = make_items(workspace, ["takedown-needle"], "gone") + make_items(workspace, ["harmless"])
    for name in ("one", "two"):
        assign(workspace, name, [gone, kept])
    send(workspace)
    studio.answer(workspace, "one", {"severity": "0", "sentiment": "neutral"})
    data = studio.workspace.root / "studio"
    with open_client(workspace) as client:
        client.get(f"/api/projects/{project_of(workspace, 'one')}/export", exportType="JSON")

    def traces():
        return [
            file for file in data.rglob("*") if file.is_file() and b"takedown-needle" in file.read_bytes()
        ]

    uploads = set(data.glob("media/upload/*/*"))
    assert traces()
    assert purge_copies(workspace, held_copies(workspace, [gone])) == 2
    assert traces() == []
    assert len(uploads - set(data.glob("media/upload/*/*"))) == 1
    assert shown_texts(workspace, "one") == shown_texts(workspace, "two") == ["harmless"]


def test_purging_on_a_stock_server_says_what_is_left_to_do(stock_studio, workspace, capsys):
    stock_studio.attach(workspace)
    (item,) = make_items(workspace, 1)
    assign(workspace, "one", [item])
    send(workspace)
    assert purge_copies(workspace, held_copies(workspace, [item])) == 1
    assert "cannot erase files" in capsys.readouterr().err
    with open_client(workspace) as client:
        assert (
            client.get(f"/api/projects/{store_project(workspace, client)['id']}/file-uploads", all=True) == []
        )


def test_purging_what_was_never_sent_needs_no_server(workspace):
    assert purge_copies(workspace, held_copies(workspace, make_items(workspace, 1))) == 0
