"""What an annotator's login can and cannot do on the server that we launch."""

import json
from types import SimpleNamespace

import httpx
import pytest

import toxcurate as tc
from tests.annotate.studio.builders import assign, clip_url, make_items, project_of, server_tasks
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.client import Session, open_client
from toxcurate.annotate.studio.projects import Account, log_in
from toxcurate.annotate.studio.scripted import annotator_session
from toxcurate.workspace import Workspace

ANSWER = {"severity": "1", "sentiment": "negative"}


@pytest.fixture(scope="module")
def pair(studio, tmp_path_factory):
    """Two annotators who have each answered a clip, and the first one's session."""
    with Workspace.create(tmp_path_factory.mktemp("guard"), "toxcmm") as workspace:
        tc.annotate.connect(workspace, studio.url, studio.token)
        ids = {}
        for name, item in zip(("own", "other"), make_items(workspace, ["mine", "theirs"]), strict=True):
            assign(workspace, name, [item])
            send(workspace)
            studio.answer(workspace, name, ANSWER)
            (task,) = server_tasks(workspace, name)
            ids[name] = SimpleNamespace(
                project=project_of(workspace, name),
                task=task["id"],
                annotation=task["annotations"][0]["id"],
                user=task["annotations"][0]["completed_by"],
                clip=clip_url(task),
            )
        with annotator_session(workspace, "other") as session:
            ids["other"].draft = session.post(f"/api/tasks/{ids['other'].task}/drafts", {"result": []})["id"]
        with annotator_session(workspace, "own") as session:
            yield SimpleNamespace(workspace=workspace, session=session, ids=ids, **ids)


REFUSED = """
GET /api/projects/{other.project}/
GET /api/projects/{other.project}/next/
GET /api/projects/{other.project}/export?exportType=JSON
GET /api/projects/{other.project}/tasks/
GET /api/projects/{other.project}/summary/
PATCH /api/projects/{other.project}/
DELETE /api/projects/{other.project}/
GET /api/tasks/?project={other.project}
GET /api/tasks/?project={own.project}&project={other.project}
GET /api/tasks/?view=1
GET /api/tasks/{other.task}/?project={own.project}
DELETE /api/tasks/{other.task}/
GET /api/tasks/{other.task}/annotations/
POST /api/tasks/{other.task}/annotations/
POST /api/tasks/{own.task}/annotations/{other.annotation}/drafts
GET /api/annotations/{other.annotation}/
PATCH /api/annotations/{other.annotation}/
DELETE /api/annotations/{other.annotation}/
POST /api/annotations/{other.annotation}/convert-to-draft
GET /api/drafts/{other.draft}/
DELETE /api/drafts/{other.draft}/
GET /api/dm/project?project={other.project}
GET /api/dm/project
POST /api/dm/actions?id=next_task&project={other.project}
GET {other.clip}
GET /toxcurate/projects/{other.project}/answers/
GET /api/users/{other.user}/
PATCH /api/users/{own.user}/
GET /api/organizations/1/memberships
GET /api/invite
GET /api/current-user/token
POST /api/token/
POST /toxcurate/accounts/
POST /toxcurate/erase/
POST /toxcurate/projects/{own.project}/import/
POST /toxcurate/accounts/{other.user}/
POST /api/projects/
PATCH /api/projects/{own.project}/
DELETE /api/projects/{own.project}/
POST /api/projects/{own.project}/import
GET /api/projects/{own.project}/export?exportType=JSON
POST /api/dm/actions?id=delete_tasks&project={own.project}
PATCH /api/tasks/{own.task}/
DELETE /api/annotations/{own.annotation}/
POST /api/annotations/{own.annotation}/convert-to-draft
"""


def test_an_annotator_is_refused_everything_but_labelling_their_own_items(pair):
    before = [server_tasks(pair.workspace, name) for name in pair.ids]
    requests = [line.split() for line in REFUSED.format(**pair.ids).strip().splitlines()]
    statuses = {(method, path): pair.session.send(method, path).status_code for method, path in requests}
    assert statuses == dict.fromkeys(statuses, 403)
    after = [server_tasks(pair.workspace, name) for name in pair.ids]
    assert [task["data"] for (task,) in after] == [task["data"] for (task,) in before]
    assert [len(task["annotations"]) for (task,) in after] == [1, 1]


def test_another_site_can_link_here_but_neither_answer_nor_play(pair):
    def status(method, path, mode):
        headers = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": mode}
        return pair.session.send(method, path, headers=headers).status_code

    assert status("POST", f"/api/tasks/{pair.own.task}/drafts", "navigate") == 403
    assert status("GET", pair.own.clip, "no-cors") == 403
    assert status("GET", "/", "navigate") == 200


def test_our_script_comes_before_label_studios_however_slowly_the_page_loads(pair):
    pair.session.send("GET", "/")
    page = pair.session.send("GET", f"/projects/{pair.own.project}/data?labeling=1").text
    assert page.index("/toxcurate/static/main.js") < page.index("/react-app/runtime.js")


def test_other_pages_lead_to_the_start_page(pair):
    pages = [
        "/projects/",
        "/organization",
        "/user/account/",
        "/admin/",
        f"/projects/{pair.own.project}/settings/",
    ]
    for page in [*pages, f"/projects/{pair.other.project}/data?labeling=1"]:
        assert pair.session.send("GET", page).headers["Location"] == "/"


def test_listings_hold_only_their_own(pair):
    listed = pair.session.get("/api/projects/", ids=pair.other.project)["results"]
    assert [project["id"] for project in listed] == [pair.own.project]
    assert pair.session.get("/api/users/") == []
    body = {"project": pair.other.project, "selectedItems": {"all": False, "included": [pair.other.task]}}
    reply = pair.session.call(
        "GET", "/api/tasks/", params={"project": pair.own.project, "query": json.dumps(body)}, json=body
    )
    assert [task["data"]["text"] for task in reply["tasks"]] == ["mine"]
    assert pair.session.send("GET", pair.own.clip).status_code == 200


def test_an_answer_cannot_be_moved_or_signed_with_another_name(pair):
    body = {"task": pair.other.task, "project": pair.other.project, "completed_by": pair.other.user}
    reply = pair.session.call("PATCH", f"/api/annotations/{pair.own.annotation}/", json=body)
    assert [reply[field] for field in body] == [pair.own.task, pair.own.project, pair.own.user]


def test_neither_a_second_answer_nor_a_skip_buries_the_first(pair):
    second = pair.session.send("POST", f"/api/tasks/{pair.own.task}/annotations/", json={"result": []})
    skip = pair.session.send(
        "PATCH", f"/api/annotations/{pair.own.annotation}/", json={"was_cancelled": True}
    )
    assert (second.status_code, skip.status_code) == (409, 409)


def test_workspace_clips_are_served_only_to_those_who_have_them(studio):
    workspace = studio.workspace
    mine, theirs = make_items(workspace, 2, "guarded")
    assign(workspace, "watcher", [mine])
    assign(workspace, "colleague", [theirs])
    send(workspace)
    own, other = (clip_url(server_tasks(workspace, name)[0]) for name in ("watcher", "colleague"))
    with annotator_session(workspace, "watcher") as session:
        part = session.send("GET", own, headers={"Range": "bytes=4-7"})
        assert (part.status_code, part.content) == (206, b"ftyp")
        for path in (
            other,
            "/toxcurate/clips/credentials.json",
            "/toxcurate/clips/media/sources/guarded/a.mp4",
        ):
            assert session.send("GET", path).status_code == 403
    assert httpx.get(studio.url + own, trust_env=False).status_code == 401


def test_strangers_can_neither_sign_up_nor_read_and_tips_are_off(studio):
    with httpx.Client(base_url=studio.url, trust_env=False) as stranger:
        assert stranger.get("/user/signup/").headers["Location"] == "/user/login/"
        assert stranger.post("/user/signup/", data={"email": "a@example.org"}).status_code == 401
        assert stranger.get("/api/projects/", headers={"Authorization": "Token wrong"}).status_code == 401
        assert stranger.get("/heidi-tips").json() == {"detail": "Tips are switched off."}
        assert "http" not in stranger.get("/user/login/").headers["Content-Security-Policy"]


def test_a_reset_or_leaving_ends_open_sessions(studio, make_workspace):
    workspace = studio.attach(make_workspace("dravidian-sentiment"))
    assign(workspace, "Zoë O'Neil", make_items(workspace, 1))
    old = create_account(workspace, "Zoë O'Neil")

    def is_in(session):
        return session.send("GET", "/api/current-user/whoami").status_code == 200

    with annotator_session(workspace, old.name) as session:
        assert create_account(workspace, "zoë o'neil") == old
        assert is_in(session)
        new = create_account(workspace, old.name, reset=True)
        assert not is_in(session)
    with open_client(workspace) as client, Session(client.connection) as session:
        assert not log_in(session, Account(old.email, old.password))
        assert log_in(session, Account(new.email, new.password))
        workspace.db.execute("UPDATE annotators SET state = 'left'")
        send(workspace)
        assert not is_in(session)
        workspace.db.execute("UPDATE annotators SET state = 'active'")
        send(workspace)
        assert is_in(session)
