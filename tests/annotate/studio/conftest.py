import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.studio import stock_server


@pytest.fixture(scope="session")
def stock_studio(tmp_path_factory):
    with stock_server(tmp_path_factory.mktemp("stock")) as server:
        yield server


@pytest.fixture(params=["studio", "stock_studio"])
def any_studio(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        # The policy of a person's Chrome: nothing plays with sound until they have used the site.
        policy = "--autoplay-policy=document-user-activation-required"
        yield playwright.chromium.launch(executable_path=chromium, args=[policy])
