"""The form in a real browser, used by keyboard as an annotator would."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.annotate.studio.builders import assign, judgments, make_items
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.pulling import pull
from toxcurate.datasets.reading import read_dataset

expect.set_options(timeout=60_000)
PLAYED = "document.querySelector('.toxcurate-form :is(video, audio)')?.currentTime > 0"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        # The policy of a person's Chrome: nothing plays with sound until they have used the site.
        policy = "--autoplay-policy=document-user-activation-required"
        yield playwright.chromium.launch(executable_path=chromium, args=[policy])


@contextmanager
def labelling(browser, login):
    """A page on the person's first item. Fails if it contacts another host, or is refused anything."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(60_000)
    hosts, refused = set(), []
    page.on(
        "request", lambda request: request.url.startswith("http") and hosts.add(urlsplit(request.url).netloc)
    )
    page.on("response", lambda response: response.status in (401, 403, 500) and refused.append(response.url))
    page.route("**/heidi-tips*", lambda route: route.abort())  # A stock server would ask GitHub for these.
    page.goto(login.url)
    page.fill("[name=email]", login.email)
    page.fill("[name=password]", login.password)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Content warning.")).to_be_visible()
    if page.locator("#start").count():
        assert page.locator("video, audio").count() == 0
        expect(page.locator("#start")).to_be_focused()
        page.keyboard.press("Enter")
    else:
        expect(page.locator(".toxcurate-form")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_text("Content warning.")).to_be_hidden()
    ready(page)
    yield page
    assert hosts == {urlsplit(login.url).netloc}
    assert refused == []
    page.close()


def ready(page, text=None):
    if text:
        expect(page.locator(".toxcurate-text")).to_have_text(text)
    expect(page.locator('button[name="submit"]')).to_be_visible()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def submit(page, keys):
    with page.expect_response(
        lambda response: "/annotations" in response.url and "draft" not in response.url
    ):
        press(page, keys)


def photograph(page, name):
    """TOXCURATE_SCREENSHOTS=DIR keeps a picture of each form."""
    if folder := os.environ.get("TOXCURATE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def test_three_annotators_label_by_keyboard_and_the_labels_are_exported(studio, browser, curate, tmp_path):
    workspace = studio.workspace
    texts = ["Yeh movie bilkul boring thi.", "तू तो <b>एकदम</b> बेवकूफ है $text", "Bahut accha kaam kiya."]
    items = [make_items(workspace, [text], f"keyboard-{n}", seconds=3)[0] for n, text in enumerate(texts)]
    keys = {"first": ["1 e", "2 e", "1 q"], "second": ["1 e", "2 e", "1 q"], "third": ["1 w", "3 e", "1 q"]}
    for name in keys:
        assign(workspace, name, items)
    send(workspace)
    for name, presses in keys.items():
        with labelling(browser, create_account(workspace, name)) as page:
            for text, two_keys in zip(texts, presses, strict=True):
                ready(page, text)
                page.wait_for_function(PLAYED)
                photograph(page, f"toxcmm-{texts.index(text)}")
                submit(page, f"{two_keys} Enter")

    (pulled,) = curate(workspace, "annotate", "pull", "--json").rows
    assert (pulled["answers"], pulled["invalid"], pulled["corrections"]) == (9, 0, 0)
    third = judgments(workspace, "third")[items[1]]
    assert third["answers"] == {"toxicity": "toxic", "severity": "2", "sentiment": "negative"}
    assert third["seconds"] > 0
    curate(workspace, "export", tmp_path / "dataset")
    rows = read_dataset(tmp_path / "dataset").rows.set_index("id").loc[items]
    assert rows[["toxicity", "severity", "sentiment"]].to_numpy().tolist() == [
        ["non-toxic", "0", "negative"],
        ["toxic", "1", "negative"],
        ["non-toxic", "0", "positive"],
    ]


def test_an_expert_reaches_everything_by_keyboard(studio, browser, make_workspace):
    workspace = studio.attach(make_workspace("detoxy"))
    texts = ["you are a full", "static", "no idea", "last"]
    items = make_items(workspace, texts, seconds=3)
    assign(workspace, "expert", items, "expert", "adjudication", note="toxic 1, <i>non-toxic</i> 1")
    send(workspace)
    with labelling(browser, create_account(workspace, "expert")) as page:
        expect(page.locator(".toxcurate-note")).to_have_text("toxic 1, <i>non-toxic</i> 1")
        page.wait_for_function("document.querySelector('audio').ended")
        press(page, "Space")
        page.wait_for_function("!document.querySelector('audio').paused")
        press(page, "?")
        expect(page.get_by_text("Content warning.")).to_be_visible()
        press(page, "Escape")
        expect(page.get_by_text("Content warning.")).to_be_hidden()
        press(page, "Enter")
        expect(page.get_by_text("Please answer:")).to_be_visible()
        press(page, "Enter")
        expect(page.get_by_text("Please answer:")).to_be_hidden()
        press(page, "F2")
        expect(page.locator(".toxcurate_transcript textarea")).to_be_focused()
        press(page, "End Backspace Backspace Backspace o o l Enter F4")
        page.keyboard.type("1 insult, x 2?")
        press(page, "Enter 1")
        photograph(page, "detoxy")
        submit(page, "Enter")
        ready(page, "static")
        submit(page, "2 x Enter")
        ready(page, "no idea")
        press(page, "ArrowLeft")
        ready(page, "static")
        press(page, "ArrowLeft")
        ready(page, "you are a full")
        press(page, "F2")
        expect(page.locator(".toxcurate_transcript textarea")).to_be_focused()
        press(page, "End ! Enter")
        submit(page, "2 Enter")
        page.goto(page.url.partition("?")[0] + "?labeling=1")
        ready(page, "no idea")
        submit(page, "Control+Space")
        ready(page, "last")
        page.get_by_text("Projects").first.click()
        expect(page.get_by_text("1 item waiting")).to_be_visible()
        photograph(page, "start")

    pull(workspace)
    stored = judgments(workspace, "expert")
    assert [row["outcome"] for row in stored.values()] == ["answered", "bad-clip", "skipped"]
    first = stored[items[0]]
    assert (first["answers"], first["text"]) == ({"toxicity": "toxic"}, "you are a fool!")
    assert first["rationale"] == "1 insult, x 2?"


def test_every_feature_key_works_on_a_stock_server_with_uploaded_clips(stock_studio, browser, make_workspace):
    workspace = stock_studio.attach(make_workspace("mmob"))
    (item,) = make_items(workspace, [""], seconds=3)
    assign(workspace, "viewer", [item])
    send(workspace)
    features = workspace.recipe.features
    with labelling(browser, create_account(workspace, "viewer")) as page:
        page.wait_for_function(PLAYED)
        press(page, "2 q " + " ".join(box.hotkey for box in features[1:]))
        photograph(page, "mmob")
        submit(page, "Control+Enter")
    pull(workspace)
    ticks = {box.name: "yes" for box in features} | {"anime": "no"}
    expected = {"video_class": "malicious", "audio_class": "benign", **ticks}
    assert judgments(workspace, "viewer")[item]["answers"] == expected


def test_a_users_own_comment_recipe_gets_keys_and_keeps_its_text(studio, browser, make_workspace, tmp_path):
    (tmp_path / "own.toml").write_text(
        """name = "own"
        unit = "comment"
        modalities = ["text"]
        guidelines = "Be <script>document.title = 'ran'</script> careful."
        features = [{ name = "spam", question = "Spam" }]
        [[tasks]]
        name = "cost"
        question = 'Is it "<b>" & $dear?'
        classes = ["$5, or less", "a < b & c"]
        """,
        encoding="utf-8",
    )
    workspace = studio.attach(make_workspace(tmp_path / "own.toml"))
    comment = "Padam vera level 🔥 <img src=x onerror=alert(1)> படம் அருமை"
    (item,) = make_items(workspace, [comment])
    assign(workspace, "reader", [item])
    send(workspace)
    with labelling(browser, create_account(workspace, "reader")) as page:
        ready(page, comment)
        expect(page.get_by_text(re.compile('Is it "<b>" & .[$].dear'))).to_be_visible()
        photograph(page, "comment")
        press(page, "3 Enter")
        expect(page.get_by_text("Please answer:")).to_be_visible()
        submit(page, "1 Enter")
    pull(workspace)
    assert judgments(workspace, "reader")[item]["answers"] == {"cost": "$5, or less", "spam": "yes"}
