"""Tasks on the server follow the workspace, and an answer says which transcript it was given on."""

import json
import random
import re
import shutil

import pytest
from playwright.sync_api import expect

import toxcurate as tc
from tests.annotate.studio.builders import assign, clip_url, judgments, make_items, server_tasks, shown_texts
from tests.annotate.studio.pages import labelling, press, ready, submit
from tests.workflows.test_redacting import heard, record
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.client import Client, open_client
from toxcurate.annotate.studio.contents import HELD_NOTICE
from toxcurate.annotate.studio.form import Answer, to_annotation
from toxcurate.annotate.studio.pulling import Pull, pull
from toxcurate.annotate.studio.revisions import Revision
from toxcurate.annotate.studio.scripted import annotator_session
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.media.probe import probe
from toxcurate.text.masking import REDACTED

MILD = {"severity": "1", "sentiment": "negative"}
BOX = ".toxcurate_transcript textarea"


def wait_for_second(workspace, item, text, roman=None):
    workspace.db.execute("DELETE FROM waiting_transcripts WHERE item = ?", (item,))
    if text is not None:
        row = item, text, roman or text
        workspace.db.execute("INSERT INTO waiting_transcripts VALUES (?, ?, ?)", row)


def said(workspace, name):
    """By item, the transcript that the person was shown, and the one that they typed."""
    query = """SELECT item, shown.text, answer.text FROM latest_judgments AS answer
        JOIN studio_tasks AS shown USING (assignment) WHERE annotator = ?"""
    return {item: (shown, typed) for item, shown, typed in workspace.db.execute(query, (name,))}


def answer_on_open_page(workspace, name, task, text):
    """Submits as a page does that was loaded before any change."""
    with annotator_session(workspace, name) as session:
        body = to_annotation(workspace.recipe, Answer(MILD, text=text))
        session.post(f"/api/tasks/{task['id']}/annotations/", body)


def test_a_waiting_correction_is_shown_to_all_who_have_not_answered(any_studio, workspace):
    item, other = make_items(any_studio.attach(workspace), ["you full", "other"])
    for name in ("early", "leaves", "reverts", "stale", "skips"):
        assign(workspace, name, [item, other])
    send(workspace)
    any_studio.answer(workspace, "early", {item: Answer(MILD, text="तू fool")}.get)  # not pulled yet
    any_studio.answer(workspace, "skips", {item: Answer(skip=True)}.get)
    open_page = server_tasks(workspace, "stale")[0]
    wait_for_second(workspace, item, "तू fool", "tu fool")
    assign(workspace, "late", [item], reason="repeat")
    delivery = send(workspace)
    assert (delivery.updated, delivery.added, delivery.removed, delivery.pulled.answers) == (4, 1, 0, 1)
    assert shown_texts(workspace, "early") == ["you full", "other"]
    for name in ("leaves", "skips", "late"):
        data = server_tasks(workspace, name)[0]["data"]
        assert (data["text"], data["roman"]) == ("तू fool", "tu fool")
    assert server_tasks(workspace, "leaves")[1]["data"]["before"] == "you full"

    any_studio.answer(workspace, "leaves", MILD)
    any_studio.answer(workspace, "late", MILD)
    any_studio.answer(workspace, "reverts", Answer(MILD, text="you full"))
    answer_on_open_page(workspace, "stale", open_page, "you full")
    pull(workspace)
    assert [said(workspace, name)[item] for name in ("early", "leaves", "late", "reverts", "stale")] == [
        ("you full", "तू fool"),
        ("तू fool", None),
        ("तू fool", None),
        ("तू fool", "you full"),
        ("you full", None),
    ]
    assert send(workspace).updated == 1
    assert shown_texts(workspace, "stale")[0] == "you full"
    any_studio.answer(workspace, "stale", {item: MILD | {"severity": "2"}}.get, again=True)
    assert pull(workspace) == Pull(answers=1, changed=1)
    assert said(workspace, "stale")[item] == ("you full", None)


def test_a_task_follows_corrections_back_and_forth_and_so_does_its_context(any_studio, workspace):
    first, second = make_items(any_studio.attach(workspace), ["a", "b"])
    assign(workspace, "one", [first, second])
    send(workspace)
    ids = [task["id"] for task in server_tasks(workspace, "one")]
    for waiting, expected in (("x", "x"), ("y", "y"), (None, "a")):
        wait_for_second(workspace, first, waiting)
        assert send(workspace).updated == 1
        assert shown_texts(workspace, "one") == [expected, "b"]
    add_correction(workspace, first, "mended", "curator")
    assert send(workspace).updated == 2
    tasks = server_tasks(workspace, "one")
    assert [task["id"] for task in tasks] == ids
    assert (tasks[0]["data"]["text"], tasks[1]["data"]["before"]) == ("mended", "mended")
    any_studio.answer(workspace, "one", MILD)
    pull(workspace)
    assert said(workspace, "one") == {first: ("mended", None), second: ("b", None)}


def test_a_change_that_shows_nowhere_costs_no_request_and_no_write(studio, workspace, monkeypatch):
    (item,) = make_items(studio.attach(workspace), 1)
    assign(workspace, "one", [item])
    send(workspace)
    requests, call = [], Client.call
    monkeypatch.setattr(Client, "call", lambda *a, **k: requests.append(a[1:]) or call(*a, **k))
    writes = workspace.db.total_changes
    send(workspace)
    assert workspace.db.total_changes == writes
    idle = len(requests)
    workspace.db.execute("INSERT INTO labels (item, classes, method) VALUES (?, '{}', 'expert')", (item,))
    send(workspace)
    assert requests[idle:] == requests[:idle]


def test_tasks_of_format_4_are_checked_once_and_changed_only_if_outdated(any_studio, workspace):
    items = make_items(any_studio.attach(workspace), ["a", "b"])
    assign(workspace, "one", items)
    send(workspace)
    wait_for_second(workspace, items[0], "x")
    workspace.db.execute("UPDATE studio_tasks SET content = NULL")
    workspace.db.execute("DELETE FROM item_changes")
    assert (send(workspace).updated, shown_texts(workspace, "one")) == (1, ["x", "b"])


class Killed(BaseException):
    pass


@pytest.mark.parametrize("is_received", [False, True])
def test_an_update_that_is_killed_is_resumed_even_if_its_cause_has_gone(
    any_studio, workspace, monkeypatch, is_received
):
    first, second = make_items(any_studio.attach(workspace), ["a", "b"])
    assign(workspace, "one", [first, second])
    send(workspace)
    wait_for_second(workspace, first, "x")
    wait_for_second(workspace, second, "y")
    call = Client.call

    def call_and_die(self, method, path, **options):
        is_update = method == "PATCH" or path.endswith("/update/")
        reply = call(self, method, path, **options) if is_received or not is_update else None
        if is_update:
            raise Killed
        return reply

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Client, "call", call_and_die)
        send(workspace)
    any_studio.answer(workspace, "one", {first: MILD}.get)
    wait_for_second(workspace, second, None)
    send(workspace)
    seen = "x" if is_received else "a"
    assert shown_texts(workspace, "one") == [seen, "b"]
    assert said(workspace, "one") == {first: (seen, None)}


def files_with(folder, needle):
    return [file for file in folder.rglob("*") if file.is_file() and needle.encode() in file.read_bytes()]


def test_a_hold_takes_words_and_sound_off_the_server_and_a_lift_brings_them_back(any_studio, workspace):
    items = make_items(any_studio.attach(workspace), ["a", "hold-needle", "c", "d"])
    assign(workspace, "one", items)
    send(workspace)
    answers = {items[1]: Answer(MILD, text="hold-needle typed"), items[2]: MILD}
    any_studio.answer(workspace, "one", answers.get)
    before = [task["data"] for task in server_tasks(workspace, "one")]
    workspace.db.execute("""UPDATE items SET flags = '["do_not_publish"]' WHERE id = ?""", (items[1],))
    send(workspace)
    tasks = server_tasks(workspace, "one")
    assert "needle" not in json.dumps([task["data"] for task in tasks])
    assert (tasks[1]["data"]["player"], tasks[1]["data"]["note"]) == ("", HELD_NOTICE)
    with open_client(workspace) as client:
        assert not client.send("GET", clip_url({"data": before[1]})).is_success
    if any_studio.workspace:
        assert files_with(any_studio.workspace.root / "studio", "hold-needle") == []
        assert "lead-in" not in tasks[2]["data"]["player"]
        assert tasks[3]["data"]["player"] != before[3]["player"]
        assert len(list(workspace.root.glob("media/clips/*/*lead-in*"))) == 1
    assert pull(workspace) == Pull()

    workspace.db.execute("UPDATE items SET flags = '[]'")
    send(workspace)
    tasks = server_tasks(workspace, "one")
    for field in ("text", "before", "after", "note"):
        assert [task["data"][field] for task in tasks] == [data[field] for data in before]
    assert "hold-needle typed" in json.dumps(tasks[1]["annotations"])
    with open_client(workspace) as client:
        assert client.send("GET", clip_url(tasks[1])).content[4:8] == b"ftyp"
    assert judgments(workspace, "one")[items[1]]["text"] == "hold-needle typed"


def test_a_lead_in_leaves_out_a_hold_where_no_item_is(studio, workspace):
    first, second = make_items(studio.attach(workspace), 2, seconds=3)
    workspace.db.execute("DELETE FROM items WHERE id = ?", (first,))
    assign(workspace, "one", [second])
    send(workspace)
    hold = "INSERT INTO holds (id, first_hold, flag, source, start, end) VALUES (1, 1, 'x', 'source', 1, 2)"
    lift = "INSERT INTO lifted_holds (hold, source) VALUES (1, 'source')"
    for statement, seconds in ((hold, 1), (lift, 3)):
        workspace.db.execute(statement)
        assert send(workspace).updated == 1
        (lead_in,) = workspace.root.glob("media/clips/*/*lead-in*")
        assert probe(lead_in).duration == pytest.approx(seconds, abs=0.05)


def sound_on_server(workspace, task, attribute, folder):
    url = re.search(f'{attribute}="(.*?)"', task["data"]["player"])[1]
    with open_client(workspace) as client:
        (file := folder / url.rpartition("/")[2]).write_bytes(client.send("GET", url).content)
    return heard(file)


def test_a_redaction_reaches_every_text_and_sound_of_tasks_sent_before(any_studio, workspace, tmp_path):
    lines = "ask Zorawar about this full", "then we go on"
    item, following = record(any_studio.attach(workspace), tmp_path, *lines)
    workspace.db.execute("UPDATE annotators SET state = 'left'")
    for name in ("early", "corrects", "leaves"):
        assign(workspace, name, [item, following])
    assign(workspace, "expert", [item], "expert", "adjudication", note="Someone heard: Zorawar is a fool")
    send(workspace)
    typed = "ask Zorawar about that full"
    any_studio.answer(workspace, "early", {item: Answer(MILD, text=typed)}.get)
    old_url = clip_url(server_tasks(workspace, "early")[0])
    tc.redact(workspace, item, "Zorawar")
    wait_for_second(workspace, item, typed)
    assign(workspace, "late", [item])
    assert send(workspace).failures == []
    for name in ("early", "corrects", "leaves", "expert", "late"):
        tasks = server_tasks(workspace, name)
        assert "zorawar" not in json.dumps([task["data"] for task in tasks]).lower()
        assert clip_url(tasks[0]) != old_url
    tasks = server_tasks(workspace, "corrects")
    masked = tasks[0]["data"]["text"]
    assert masked == f"ask {REDACTED} about that full"
    assert sound_on_server(workspace, tasks[0], "src", tmp_path) == "#.###"
    with open_client(workspace) as client:
        assert not client.send("GET", old_url).is_success
    if any_studio.workspace:
        assert sound_on_server(workspace, tasks[1], "data-lead-in", tmp_path) == "#.###"
        assert files_with(any_studio.workspace.root / "studio", "Zorawar") == []

    any_studio.answer(workspace, "corrects", {item: Answer(MILD, text=masked.replace("full", "fool"))}.get)
    any_studio.answer(workspace, "leaves", MILD)
    any_studio.answer(workspace, "late", MILD)
    pull(workspace)
    assert [said(workspace, name)[item] for name in ("early", "corrects", "leaves", "late")] == [
        (lines[0], typed),
        (typed, "ask Zorawar about that fool"),
        (typed, None),
        (typed, None),
    ]
    tc.redact(workspace, item, "Zorawar", lift=True)
    send(workspace)
    task = server_tasks(workspace, "expert")[0]
    assert (task["data"]["text"], task["data"]["note"]) == (typed, "Someone heard: Zorawar is a fool")
    assert sound_on_server(workspace, task, "src", tmp_path) == "#####"


def test_our_server_gives_annotators_only_the_silenced_copy_and_makes_it_again(studio, tmp_path):
    workspace = studio.workspace
    (item,) = make_items(workspace, ["ring 98765 43217 now"], "contact")
    assign(workspace, "caller", [item])
    send(workspace)
    (task,) = server_tasks(workspace, "caller")
    assert task["data"]["text"] == "ring <phone> now"
    shutil.rmtree(workspace.path("media/clips/contact"))
    assert send(workspace).failures == []
    with annotator_session(workspace, "caller") as session:
        assert session.send("GET", clip_url(task)).content[4:8] == b"ftyp"
        assert session.send("GET", f"/toxcurate/clips/media/clips/contact/{item}.mp4").status_code == 403


def test_an_item_that_cannot_be_silenced_is_not_played_until_it_can(studio, workspace, tmp_path):
    (item,) = record(studio.attach(workspace), tmp_path, "ask Zorawar about this")
    assign(workspace, "one", [item])
    send(workspace)
    tc.redact(workspace, item, "Zorawar")
    assign(workspace, "two", [item])
    (media,) = workspace.root.glob("media/sources/*/*.mp4")
    media.rename(tmp_path / "away.mp4")
    delivery = send(workspace)
    assert ([failure.subject for failure in delivery.failures], delivery.added) == ([item], 0)
    assert server_tasks(workspace, "one")[0]["data"]["player"] == ""
    (tmp_path / "away.mp4").rename(media)
    delivery = send(workspace)
    assert (delivery.failures, delivery.updated, delivery.added) == ([], 1, 1)


MASKED = Revision("call 98765 43210, you full", "", "call <phone>, you full", "call 98765 43210, you full")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (None, None),
        ("", ""),
        ("call <phone>, you fool", "call 98765 43210, you fool"),
        ("ring <phone> u full", "ring 98765 43210, u full"),
        ("call you full", None),
        ("call <phone> <phone>, you full", None),
        ("now call <phone>, you full", "now call 98765 43210, you full"),
    ],
)
def test_a_correction_of_a_masked_transcript_leaves_the_masked_words(typed, meant):
    assert MASKED.correction(typed) == meant


def test_any_edit_beside_masks_is_the_same_edit_without_them():
    chance = random.Random(0)
    for _ in range(500):
        words = [f"w{n}" for n in range(chance.randint(1, 12))]
        masked = {word for word in words[::2] if chance.random() < 0.4}
        edited = [
            new
            for word in words
            for new in ([word] if word in masked else chance.choice([[word], [word], ["x"], [word, "y"]]))
        ]
        box, typed = (" ".join("<phone>" if w in masked else w for w in text) for text in (words, edited))
        text = " ".join(words)
        assert (Revision(text, "", box, text).correction(typed) or text) == " ".join(edited)


def test_open_pages_reloads_and_drafts_make_no_false_correction(any_studio, workspace, browser):
    items = make_items(any_studio.attach(workspace), ["open", "ahead", "draft", "typed", "last"])
    assign(workspace, "one", items)
    send(workspace)
    ours = any_studio.workspace is not None

    def revise(number):
        wait_for_second(workspace, items[number], f"new {number}")
        send(workspace)

    def reload(page, text):
        if not ours:
            page.wait_for_event("response", lambda reply: "/drafts" in reply.url)
        page.reload()
        expect(page.locator(".toxcurate-text")).to_have_text(text)
        if not ours:
            page.keyboard.press("Escape")
            expect(page.get_by_text("Content warning.")).to_be_hidden()
        ready(page, text)

    with labelling(browser, create_account(workspace, "one")) as page:
        revise(0)
        revise(1)
        submit(page, "2 e Control+Enter")
        ready(page, "new 1")
        expect(page.locator(BOX)).to_have_value("new 1")
        revise(2)
        submit(page, "2 e Control+Enter")
        ready(page, "new 2")
        wait_for_second(workspace, items[2], "newer")
        send(workspace)
        press(page, "2 e")
        reload(page, "newer")
        expect(page.locator(BOX)).to_have_value("newer")
        submit(page, "Control+Enter")
        ready(page, "typed")
        if ours:  # A team's server keeps no draft of a text box.
            revise(3)
            press(page, "2 e F2 End s Enter")
            reload(page, "new 3")
            expect(page.locator(BOX)).to_have_value("typeds")
            submit(page, "Enter")
            ready(page, "last")
    pull(workspace)
    expected = [("open", None), ("new 1", None), ("newer", None), ("typed", "typeds")]
    assert said(workspace, "one") == dict(zip(items, expected if ours else expected[:3], strict=False))


def test_going_back_to_an_answer_keeps_its_transcript_and_a_held_item_is_gone(studio, workspace, browser):
    items = make_items(studio.attach(workspace), ["first", "second", "third"])
    assign(workspace, "one", items)
    send(workspace)
    with labelling(browser, create_account(workspace, "one")) as page:
        wait_for_second(workspace, items[0], "newer")
        send(workspace)
        submit(page, "2 e Enter")
        ready(page, "second")
        press(page, "ArrowLeft")
        ready(page, "newer")
        expect(page.locator(BOX)).to_have_value("first")
        submit(page, "3 Enter")
        expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
        ready(page)
        press(page, "ArrowRight")
        ready(page, "second")
        workspace.db.execute("""UPDATE items SET flags = '["do_not_publish"]' WHERE id = ?""", (items[0],))
        send(workspace)
        press(page, "ArrowLeft")
        expect(page.locator("#toxcurate-screen")).to_contain_text(HELD_NOTICE)
    assert said(workspace, "one") == {items[0]: ("first", None)}
    assert judgments(workspace, "one")[items[0]]["answers"]["severity"] == "2"
