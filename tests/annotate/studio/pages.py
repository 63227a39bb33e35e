"""Using the labelling page as an annotator would."""

import os
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

expect.set_options(timeout=60_000)
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 780}
PLAYER = "document.querySelector('.toxcurate-form :is(video, audio)')"
PLAYED = f"{PLAYER}?.currentTime > 0"


def log_in(page, login):
    page.fill("[name=email]", login.email)
    page.fill("[name=password]", login.password)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Content warning.")).to_be_visible()


def start(page):
    """From the guidelines to the first item."""
    if page.locator("#start").count():
        assert page.locator("video, audio").count() == 0
        expect(page.locator("#start")).to_be_focused()
        page.keyboard.press("Enter")
    else:
        expect(page.locator(".toxcurate-form")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_text("Content warning.")).to_be_hidden()
    ready(page)


@contextmanager
def labelling(browser, login, size=LAPTOP, expected=()):
    """A page on the person's first item. Fails if it contacts another host, or has an unexpected refusal."""
    page = browser.new_context(viewport=size, has_touch=size is PHONE).new_page()
    page.set_default_timeout(60_000)
    hosts, refusals, errors = set(), {401, 403, 500} - set(expected), []
    page.on("request", lambda sent: sent.url.startswith("http") and hosts.add(urlsplit(sent.url).netloc))
    page.on("response", lambda response: response.status in refusals and errors.append(response.url))
    page.on("pageerror", lambda error: "/toxcurate/" in (error.stack or "") and errors.append(error.stack))
    if "next=" in login.url:  # A stock server would ask GitHub for these.
        page.route("**/heidi-tips*", lambda route: route.abort())
    page.goto(login.url)
    log_in(page, login)
    start(page)
    yield page
    assert hosts == {urlsplit(login.url).netloc}
    assert errors == []
    page.context.close()


def ready(page, text=None):
    if text:
        expect(page.locator(".toxcurate-text")).to_have_text(text)
    expect(page.locator(".lsf-controls button").first).to_be_visible()
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def submit(page, keys):
    with page.expect_response(lambda reply: "/annotations" in reply.url and "draft" not in reply.url):
        press(page, keys)


def ticked(page):
    return page.locator(".toxcurate-question label:has(:checked) b")


def photograph(page, name):
    """TOXCURATE_SCREENSHOTS=DIR keeps a picture of each form."""
    if folder := os.environ.get("TOXCURATE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{page.viewport_size['width']}.png"))
