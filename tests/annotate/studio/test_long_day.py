"""All that happens off the plain path in a day of labelling, on a laptop and on a phone.

Loading the page is the costly part, so the tests of a size share one. Each starts on the next waiting item.
"""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.annotate.studio.builders import assign, judgments, make_items, server_tasks
from tests.annotate.studio.pages import (
    LAPTOP,
    PHONE,
    PLAYED,
    PLAYER,
    labelling,
    log_in,
    photograph,
    press,
    ready,
    start,
    ticked,
)
from tests.command import configure
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.pulling import pull
from toxcurate.workspace import Workspace

ITEMS = 26
MILD = {"toxicity": "toxic", "severity": "1", "sentiment": "negative"}
KIND = {"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}


@pytest.fixture(scope="module", params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def desk(request, studio, browser, tmp_path_factory):
    with Workspace.create(tmp_path_factory.mktemp("day"), "toxcmm") as workspace:
        items = make_items(studio.attach(workspace), [f"line {n}" for n in range(ITEMS)])
        assign(workspace, "expert", items, "expert", "adjudication")
        send(workspace)
        login = create_account(workspace, "expert")
        with labelling(browser, login, request.param, expected=[401]) as page:
            yield SimpleNamespace(workspace=workspace, items=items, login=login, page=page)


@pytest.fixture
def day(desk):
    """The desk, with the number of the item on show."""
    ready(desk.page)
    desk.n = int(desk.page.locator(".toxcurate-text").inner_text().split()[1])
    return desk


def go(day, keys, offset):
    """Presses the keys, and waits for the item that lies `offset` from the test's first."""
    press(day.page, keys)
    ready(day.page, f"line {day.n + offset}")


def stored(day, offset=0):
    pull(day.workspace)
    return judgments(day.workspace, "expert").get(day.items[day.n + offset])


def button(page, name):
    return page.get_by_role("button", name=name)


def notice(page, text):
    return page.get_by_role("alert").filter(has_text=text)


def test_everything_is_in_reach_of_a_finger_or_a_mouse(day):
    page = day.page
    photograph(page, "form")
    for name in ("Submit", "skip", "Lead-in", "Speed", "Blur", "Break", "Guidelines"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    overflowing = "all => all.filter(part => part.getBoundingClientRect().right > innerWidth).length"
    assert page.locator(".toxcurate-form :is(label, video, textarea)").evaluate_all(overflowing) == 0
    expect(page.get_by_text("Insults, mockery or vulgar remarks.")).to_be_visible()
    for title in ("Toxic, not severe", "Negative"):
        page.get_by_text(title, exact=True).click()
    button(page, "Submit").click()
    ready(page, f"line {day.n + 1}")
    assert stored(day)["answers"] == MILD
    expect(page.locator("#toxcurate-batch")).to_contain_text(f"{day.n + 1} done, {ITEMS - day.n - 1} left")


def test_an_answer_replaces_a_skip_and_a_skip_never_erases_an_answer(day):
    go(day, "-", 1)
    assert stored(day)["outcome"] == "skipped"
    go(day, "ArrowLeft", 0)
    day.page.get_by_text("Cancel skip").click()
    expect(button(day.page, "Submit")).to_be_visible()
    go(day, "2 e Enter", 1)
    go(day, "ArrowLeft", 0)
    press(day.page, "Control+Space")
    expect(day.page.get_by_text("a skip does not erase")).to_be_visible()
    go(day, "ArrowRight", 1)
    assert stored(day)["answers"] == MILD


def test_a_correction_outlasts_going_back_and_a_reload(day):
    press(day.page, "2 F2 End Space o k Enter")
    go(day, "ArrowLeft", -1)
    go(day, "ArrowRight", 0)
    expect(day.page.locator(".toxcurate_transcript textarea")).to_have_value(f"line {day.n} ok")
    day.page.wait_for_function(f"{PLAYER}.ended")
    day.page.reload()
    ready(day.page, f"line {day.n}")
    go(day, "e Enter", 1)
    assert (stored(day)["answers"], stored(day)["text"]) == (MILD, f"line {day.n} ok")
    assert stored(day)["seconds"] > 0.9  # The clip lasts a second, and was heard before the reload.


def test_a_changed_answer_is_marked_until_it_is_saved(day):
    go(day, "2 e Enter", 1)
    go(day, "ArrowLeft", 0)
    press(day.page, "1 q")
    expect(notice(day.page, "Your earlier answer counts")).to_be_visible()
    photograph(day.page, "unsaved")
    go(day, "ArrowRight", 1)
    expect(notice(day.page, "Not saved")).to_contain_text("1 earlier answer")
    assert stored(day)["answers"] == MILD
    button(day.page, "Show me").click()
    ready(day.page, f"line {day.n}")
    expect(ticked(day.page)).to_have_text(["Non-toxic", "Positive"])
    press(day.page, "Enter")
    expect(notice(day.page, "Not saved")).to_be_hidden()
    ready(day.page)
    assert stored(day)["answers"] == KIND
    go(day, "Enter", 1)


def test_offline_the_form_is_kept_and_a_lost_reply_does_no_harm(day):
    page = day.page
    page.context.set_offline(True)
    press(page, "2 e Enter")
    expect(notice(page, "Not saved")).to_be_visible()
    expect(ticked(page)).to_have_text(["Toxic, not severe", "Negative"])
    photograph(page, "offline")
    page.context.set_offline(False)
    page.route("**/annotations", lambda route: (route.fetch(), route.abort()), times=1)
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/annotations")):
        button(page, "Try again").click()
    ready(page)
    go(day, "Enter", 1)
    assert stored(day)["answers"] == MILD
    assert len(server_tasks(day.workspace, "expert")[day.n]["annotations"]) == 1


def test_a_failure_to_fetch_the_next_item_is_an_error_with_a_retry(day):
    day.page.route("**/api/dm/actions*", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    press(day.page, "2 e Enter")
    expect(day.page.get_by_text("error 502")).to_be_visible()
    expect(day.page.get_by_text("completed")).to_be_hidden()
    button(day.page, "Try again").click()
    ready(day.page, f"line {day.n + 1}")


def test_the_next_clip_is_loaded_ahead_and_one_that_fails_is_tried_again(day):
    page, failed = day.page, []
    page.wait_for_function(PLAYED)
    with page.expect_response(
        lambda reply: ".mp4" in reply.url and reply.request.resource_type == "fetch"
    ) as ahead:
        go(day, "2 e Enter", 1)
    go(day, "2 e Enter", 2)
    assert page.evaluate(f"{PLAYER}.src") == ahead.value.url
    assert "vary" not in ahead.value.headers and "max-age" in ahead.value.headers["cache-control"]

    def fail_once(route):
        if route.request.resource_type == "media" and not failed:
            failed.append(route.abort())
        else:
            route.continue_()

    page.route("**/*.mp4", fail_once)
    go(day, "2 e Enter", 3)
    page.wait_for_function(PLAYED)
    page.unroute("**/*.mp4")
    assert failed


def test_keys_scroll_the_open_guidelines_and_change_nothing(day):
    page = day.page
    press(page, "? 1 End")
    page.wait_for_function("document.querySelector('#toxcurate-guidelines article').scrollTop > 0")
    photograph(page, "guidelines")
    press(page, "Escape")
    expect(page.get_by_text("Content warning.")).to_be_hidden()
    expect(ticked(page)).to_have_count(0)


def test_shift_enter_in_a_rationale_is_a_new_line(day):
    go(day, "2 e F4 a Shift+Enter 1 q Enter Enter", 1)
    assert (stored(day)["answers"], stored(day)["rationale"]) == (MILD, "a\n1q")


def test_no_key_is_lost_between_items_and_a_hindi_layout_has_the_same_keys(day):
    go(day, "2 e Enter Enter 1 q Enter 2", 2)
    day.page.locator("body").dispatch_event("keydown", {"key": "ा", "code": "KeyE"})
    go(day, "Enter", 3)
    assert [stored(day, offset)["answers"] for offset in range(3)] == [MILD, KIND, MILD]


def test_a_rationale_typed_before_its_item_has_loaded_chooses_nothing(day):
    held = []
    day.page.route("**/api/dm/actions*", lambda route: held.append(route), times=1)
    with day.page.expect_request("**/api/dm/actions*"):
        press(day.page, "2 e Enter")
    press(day.page, "F4 x 3 3 Backspace Shift+Enter w Escape 1 q")
    held[0].continue_()
    expect(ticked(day.page)).to_have_text(["Non-toxic", "Positive"])
    go(day, "Enter", 2)
    assert (stored(day, 1)["answers"], stored(day, 1)["rationale"]) == (KIND, "x3\nw")


def test_context_lead_in_speed_blur_and_a_break(day):
    page = day.page
    expect(page.locator(".toxcurate-context")).to_have_text([f"line {day.n - 1}", f"line {day.n + 1}"])
    page.wait_for_function(f"{PLAYER}.ended")
    press(page, ". . . ; ,")
    assert page.evaluate(f"[{PLAYER}.paused, {PLAYER}.currentTime]") == [True, 0]
    page.wait_for_function(PLAYED)
    press(page, "= 1")
    expect(page.get_by_text("On a break")).to_be_visible()
    press(page, "Enter")
    expect(ticked(page)).to_have_count(0)
    press(page, "=")
    # Within one frame, while the button of the closed dialog still has the focus.
    page.evaluate(
        """["Enter", "2", "e", "Enter"].forEach(key =>
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""
    )
    ready(page, f"line {day.n + 1}")
    assert stored(day)["answers"] == MILD
    page.wait_for_function(
        f"{PLAYER}.playbackRate == 2 && getComputedStyle({PLAYER}).filter.includes('blur')"
    )
    press(page, ";")


def test_an_answer_in_another_tab_is_named(day, studio):
    studio.answer(day.workspace, "expert", {day.items[day.n]: KIND}.get)
    press(day.page, "2 e Enter")
    expect(notice(day.page, "already answered in another tab")).to_be_visible()
    assert stored(day)["answers"] == KIND
    button(day.page, "Use this one instead").click()
    ready(day.page, f"line {day.n + 1}")
    assert stored(day)["answers"] == MILD


def test_being_logged_out_is_named_and_new_guidelines_come_before_the_next_item(day):
    page, before = day.page, day.workspace.recipe.guidelines
    page.context.clear_cookies()
    press(page, "2 e Enter")
    expect(notice(page, "You are logged out")).to_be_visible()
    button(page, "Log in").click()
    log_in(page, day.login)
    start(page)
    expect(ticked(page)).to_have_text(["Toxic, not severe", "Negative"])
    send(
        configure(
            day.workspace, guidelines="Sarcasm counts.", features=[{"name": "song", "question": "Song"}]
        )
    )
    press(page, "Enter")
    expect(notice(page, "The guidelines have changed")).to_be_visible()
    expect(page.get_by_text("Sarcasm counts.")).to_be_visible()
    photograph(page, "changed")
    start(page)
    go(day, "2 e Enter", 2)
    texts = dict(
        day.workspace.db.execute("SELECT version, text FROM guidelines").fetchall() if stored(day, 1) else ()
    )
    given = [(row["answers"], texts[row["guideline_version"]]) for row in (stored(day), stored(day, 1))]
    assert given == [(MILD, before), (MILD | {"song": "no"}, "Sarcasm counts.")]


def test_the_finish_screen_notices_the_next_batch(day, studio):
    page = day.page
    studio.answer(day.workspace, "expert", dict.fromkeys(day.items[day.n + 1 :], KIND).get)
    press(page, "2 e Enter")
    expect(page.get_by_text(f"You have done {ITEMS} items today.")).to_be_visible()
    photograph(page, "finished")
    assign(day.workspace, "expert", day.items[:1], reason="repeat")
    send(day.workspace)
    expect(page.get_by_text("1 new item for you.")).to_be_visible()
    press(page, "Enter")
    ready(page, "line 0")
