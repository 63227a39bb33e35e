"""The review page's main paths, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import toxcurate as tc
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.editing.changes import Change
from toxcurate.workflows.review import edits

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
PATIENCE = 60_000  # milliseconds


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """visit(url, device) gives a page. It must raise no error, and ask no other server for anything."""
    contexts, faults = [], []

    def visit(url, device=LAPTOP):
        contexts.append(browser.new_context(**device))
        page, own = contexts[-1].new_page(), url.partition("?")[0]
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on(
            "request", lambda asked: own in asked.url or asked.url[:5] == "data:" or faults.append(asked.url)
        )
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def column(workspace, key):
    return [item[key] for item in tc.list_items(workspace)]


def rows(page):
    return page.locator(".transcript li")


def select(page, number):
    """And leaves the playhead near its start."""
    rows(page).nth(number).locator("time").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.locator(".heading code")).to_have_text(rows(page).nth(number).get_attribute("data-id"))


def point(page, seconds):
    """On the waveform of a source that fits on it whole."""
    box = page.locator("canvas").bounding_box()
    length = page.locator("audio").evaluate("audio => audio.duration")
    return box["x"] + box["width"] * seconds / length, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end), steps=3)
    page.mouse.up()


def test_a_video_that_browsers_cannot_play_is_played_and_corrected(visit, served, workspace):
    page = visit(served.url)
    expect(page.locator("tbody tr")).to_contain_text("50%")
    page.get_by_role("link", name="<img src=x").click()
    expect(page.locator(".word.doubtful")).to_have_text("ofis")
    expect(page.locator(".votes")).to_contain_text("Toxic, not severe")
    expect(page.locator("video")).to_have_js_property("videoWidth", 160)
    page.keyboard.press("Space")
    expect(page.locator(".word.spoken")).to_be_visible()
    expect(rows(page).first).not_to_have_attribute("aria-current", "true")

    select(page, 2)
    page.keyboard.press("Enter")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("यह घर है, सच में")
    page.keyboard.press("Enter")
    expect(rows(page).nth(2)).to_contain_text("यह घर है, सच में")
    page.keyboard.press("f")
    page.keyboard.press("Enter")
    expect(rows(page).nth(2)).to_contain_text("do not publish")
    assert (column(workspace, "text")[2][-6:], column(workspace, "flags")[2]) == ("सच में", ["do_not_publish"])

    page.mouse.click(*point(page, 6.5))
    page.keyboard.press("s")  # a text in another script has no word times to divide it by
    page.locator("dialog input").nth(1).fill("The rest.")
    page.keyboard.press("Enter")
    expect(rows(page).nth(3)).to_contain_text("The rest.")
    for key in "zzz":
        page.keyboard.press(key)
    expect(page.locator("#undo")).to_be_disabled()
    assert column(workspace, "text")[2] == "Yeh ofis nahi, ghar hai."


def test_spans_are_dragged_split_and_merged_and_dropping_a_label_is_confirmed(visit, served, workspace):
    before = list(tc.list_items(workspace))
    page = visit(f"{served.url}#source={before[0]['source']}")
    select(page, 2)
    drag(page, before[2]["end"], 8.0)
    expect(page.locator(".heading")).to_contain_text(re.compile(r"to 0:0(7\.9|8\.0)"))
    page.mouse.click(*point(page, 6.7))
    page.keyboard.press("s")
    expect(rows(page).locator(".said")).to_contain_text(["Yeh ofis nahi,", "ghar hai.", "Ofis"])
    expect(page.locator("textarea")).to_have_value("Yeh ofis nahi,")
    page.keyboard.press("m")
    expect(page.locator("textarea")).to_have_value("Yeh ofis nahi, ghar hai.")

    for button, labels in (("Cancel", 2), ("Go ahead", 1)):
        drag(page, before[0]["end"], 2.5)
        expect(page.locator("dialog")).to_contain_text("1 label and 3 answers")
        page.get_by_role("button", name=button).click()
        expect(rows(page).locator(".chip[title=toxicity]")).to_have_count(labels)
    page.get_by_role("button", name="Undo").click()
    expect(rows(page).locator(".chip[title=toxicity]")).to_have_count(2)


def test_each_place_that_a_search_finds_is_offered_and_only_exact_ones_are_ticked(visit, served, workspace):
    first, second = column(workspace, "id")[:2]
    add_correction(workspace, first, "I'll be ill, very ill", "curator")
    add_correction(workspace, second, "School, स्कूल or skool", "curator")
    page = visit(f"{served.url}#search=ill")
    expect(page.locator(".word.wanted")).to_have_count(3)
    page.keyboard.press("w")
    page.get_by_label("Should be").fill("sick")
    boxes = page.locator(".preview input")
    expect(boxes).to_have_count(3)
    assert [box.is_checked() for box in boxes.all()] == [False, True, True]
    boxes.last.uncheck()
    page.get_by_role("button", name="Mend 1 item").click()
    expect(page.locator("textarea")).to_have_value("I'll be sick, very ill")

    page.keyboard.press("w")
    page.get_by_label("Heard as").fill("school")
    page.get_by_label("Should be").fill("college")
    expect(page.locator("del")).to_have_text(["School", "स्कूल"])
    boxes.last.check()
    with page.expect_response(lambda reply: "/api/edit" in reply.url):
        page.get_by_role("button", name="Mend 1 item").click()
    assert column(workspace, "text")[1] == "College, college or skool"


def test_a_word_is_mended_everywhere_and_typing_outlives_another_commands_write(visit, served, workspace):
    page = visit(f"{served.url}#search=ofis")
    expect(page.locator(".word.wanted")).to_have_text(["ofis", "Ofis"])
    page.keyboard.press("w")
    page.get_by_label("Should be").fill("office")
    expect(page.locator("ins")).to_have_text(["office", "Office"])
    page.get_by_role("button", name="Mend 2 items").click()
    expect(page.locator("textarea")).to_have_value("Yeh office nahi, ghar hai.")
    assert column(workspace, "text")[3] == "Office kal band hai kutte."

    page.locator("textarea").fill("Mine.")
    add_correction(workspace, column(workspace, "id")[2], "Theirs.", "expert")
    expect(rows(page).first).to_contain_text("Theirs.")
    page.keyboard.press("Enter")
    expect(page.locator(".heading")).to_contain_text("Not saved")
    expect(page.locator("textarea")).to_have_value("Mine.")
    assert column(workspace, "text")[2] == "Theirs."
    page.get_by_role("link", name="Sources").click()
    page.locator("#unsaved").get_by_role("link", name="Mine.").click()
    expect(page.locator("textarea")).to_have_value("Mine.")
    page.keyboard.press("Enter")
    page.keyboard.type(" Still.\n")
    expect(page.locator("li[aria-current]")).to_contain_text("Mine. Still.")
    expect(page.locator("#unsaved")).to_be_empty()
    served.close()
    expect(page.locator("#offline")).to_contain_text("does not answer")


def test_undo_names_an_edit_from_elsewhere_and_asks_first(visit, served, workspace):
    address = f"{served.url}#search=ghar"
    mine, other = visit(address), visit(address)
    other.locator("textarea").fill("Theirs, at the ghar.")
    other.keyboard.press("Enter")
    expect(mine.locator("#undo")).to_be_enabled()
    for button, text in (("Cancel", "Theirs, at the ghar."), ("Take it back", "Yeh ofis nahi, ghar hai.")):
        mine.keyboard.press("z")
        expect(mine.locator("dialog")).to_contain_text(re.compile("1 text corrected.*Theirs, at the ghar"))
        mine.get_by_role("button", name=button).click()
        expect(mine.locator("textarea")).to_have_value(text)
        assert column(workspace, "text")[2] == text


def test_a_key_works_as_soon_as_a_dialog_has_closed(visit, served):
    page = visit(f"{served.url}#search=ghar")
    expect(page.locator("textarea")).to_be_visible()
    page.keyboard.press("f")
    # The browser announces the closing in a later task, and a key can come before that.
    page.get_by_role("dialog").evaluate(
        """(dialog) => {
            dialog.close();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "?", bubbles: true }));
        }"""
    )
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_letters_are_no_commands_after_the_item_is_redrawn_under_the_cursor(visit, served, workspace):
    third = list(tc.list_items(workspace))[2]
    page = visit(f"{served.url}#source={third['source']}&item={third['id']}")
    page.locator("textarea").click()
    edits.edit(workspace, [Change([third["id"]], end=8.0)])
    expect(page.locator("#toast")).to_contain_text("changed while you were typing")
    before = column(workspace, "id")
    page.keyboard.type("m nz\n")
    page.keyboard.press("Escape")
    page.keyboard.press("f")
    page.get_by_role("dialog").get_by_role("button", name="Flag").click()
    # Edits are sent in turn, so any that the letters had made would be stored by now.
    expect(rows(page).nth(2)).to_contain_text("do not publish")
    assert column(workspace, "id") == before


@pytest.mark.parametrize("view", ["queue=held", "source={source}&item={id}"])
def test_a_key_just_after_a_clip_ends_does_not_act_on_the_next(visit, served, workspace, view):
    items = list(tc.list_items(workspace))
    edits.edit(workspace, [Change([items[2]["id"]], flags=("off_topic",))])
    page = visit(f"{served.url}#{view.format(**items[2])}")
    heading = page.locator(".heading code")
    first = heading.inner_text()
    page.locator(".heading").evaluate(
        """heading => new MutationObserver((_, observer) => {
            if (heading.textContent.includes("%s")) return;
            observer.disconnect();
            const key = { key: "u", code: "KeyU", bubbles: true };
            document.body.dispatchEvent(new KeyboardEvent("keydown", key));
        }).observe(heading, { childList: true })""".replace("%s", first)
    )
    page.keyboard.press("Space")
    expect(page.locator("#toast")).to_contain_text("Nothing was changed")
    expect(heading).to_have_text(first)
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("1 item reflagged")
    held = {item["id"] for item in tc.list_items(workspace) if "off_topic" in item["flags"]}
    assert held == {items[2]["id"], items[3]["id"]} - {first}


def test_back_from_a_source_returns_to_the_same_sample_and_item(visit, served):
    page = visit(f"{served.url}#queue=sample")
    page.get_by_role("button", name="Play on").click()
    rows(page).last.locator("time").click()
    sample = [row.get_attribute("data-id") for row in rows(page).all()]
    expect(page.locator(".heading code")).to_have_text(sample[-1])
    page.get_by_role("button", name="Open in source").click()
    expect(rows(page)).to_have_count(4)
    page.go_back()
    expect(rows(page)).to_have_count(len(sample))
    expect(page.locator(".heading code")).to_have_text(sample[-1])
    assert [row.get_attribute("data-id") for row in rows(page).all()] == sample


def test_words_are_redacted_and_lifted(visit, served, workspace):
    page = visit(f"{served.url}#search=ghar")
    page.get_by_role("button", name="Redact").click()
    page.get_by_label("Words, as the text").fill("ghar hai")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("“ghar hai” is redacted")
    assert [found.words for found in tc.redact(workspace)] == ["ghar hai"]
    page.keyboard.press("d")
    page.get_by_role("button", name="Lift").click()
    expect(page.locator("#toast")).to_contain_text("no longer redacted")
    assert tc.redact(workspace) == []


def test_on_a_phone_a_queue_plays_item_after_item_and_an_item_is_released(visit, served, workspace):
    page = visit(served.url, PHONE)
    page.get_by_role("link", name="Random sample").tap()
    page.get_by_role("button", name="Play", exact=True).tap()
    expect(rows(page).nth(1)).to_have_attribute("aria-current", "true")
    expect(page.locator(".votes dt")).to_contain_text(["Label", "a", "b", "c"])
    assert page.locator("main").evaluate("main => main.scrollWidth") <= 390
    page.get_by_role("link", name="Held back").tap()
    page.get_by_role("button", name="Release").tap()
    expect(page.locator("#toast")).to_contain_text("1 item reflagged")
    assert column(workspace, "flags")[3] == []
    page.get_by_role("button", name="Open in source").tap()
    expect(rows(page).nth(3)).to_have_attribute("aria-current", "true")
    # Chromium's `played` counts from 0 if Play comes before the sound has loaded.
    audio = page.locator("audio")
    audio.evaluate("audio => { audio.onplaying = () => (audio.dataset.start ??= audio.currentTime); }")
    page.get_by_role("button", name="Play", exact=True).tap()
    expect(rows(page).nth(3).locator(".spoken")).to_be_visible()
    assert float(audio.get_attribute("data-start")) > 8


def test_comments_are_read_and_corrected_without_a_player(visit, make_workspace, tmp_path):
    workspace = make_workspace("dravidian-sentiment")
    (tmp_path / "comments.csv").write_text("text\n<b>nalla</b> padam\nsecond\n")
    tc.scrape(workspace, from_file=tmp_path / "comments.csv")
    with tc.review(workspace) as served:
        page = visit(f"{served.url}#source=comments.csv")
        expect(rows(page).locator(".said")).to_have_text(["<b>nalla</b> padam", "second"])
        expect(page.locator(".deck")).to_be_hidden()
        page.locator("textarea").fill("nalla padam")
        rows(page).nth(1).click()  # leaving the box saves it
        expect(rows(page).first).to_contain_text("corrected")
    assert column(workspace, "text") == ["nalla padam", "second"]
