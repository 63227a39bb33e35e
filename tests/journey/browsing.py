"""The labelling page and the report in Chromium. The step's output is the addresses that they asked for."""

import shutil

from playwright.sync_api import expect, sync_playwright

STEP = "Chromium:"
# What a page's policy stops never becomes a request, so the page has to report it.
_REPORT_BLOCKED = "addEventListener('securitypolicyviolation', e => asked(window.blocked = e.blockedURI))"
_NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_HINTS = "[...document.querySelectorAll('link[href]')].map(link => link.href)"


def browse(diary, login, report, control):
    """Returns the cookies that the server set. The page is made to ask for the address `control` too."""
    if not (chromium := shutil.which("chromium")):
        return []
    addresses, cookies = [], []
    with diary.step(STEP, "the labelling page and the report") as step, sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium, args=[_NO_LOOKUPS]).new_context()
        context.set_default_timeout(180_000)
        context.on("request", lambda request: addresses.append(request.url))
        context.expose_function("asked", lambda address: addresses.append(address))
        context.add_init_script(_REPORT_BLOCKED)
        page = context.new_page()
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("domcontentloaded", lambda _: addresses.append(page.url))

        page.goto(login["url"])
        addresses += page.evaluate(_HINTS)
        page.fill("[name=email]", login["email"])
        page.fill("[name=password]", login["password"])
        page.keyboard.press("Enter")
        page.click("#start")
        expect(page.locator('button[name="submit"]')).to_be_visible(timeout=180_000)
        page.evaluate("address => fetch(address).catch(() => {})", control)
        page.wait_for_load_state("networkidle")
        page.wait_for_function("window.blocked")
        addresses += page.evaluate(_HINTS)
        cookies += [cookie["value"] for cookie in context.cookies()]

        page.goto(report.absolute().as_uri(), wait_until="networkidle")
        addresses += page.evaluate(_HINTS)
        step.output = "\n".join(sorted({address[:200] for address in addresses}))
    return cookies
