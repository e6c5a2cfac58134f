import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH.")
    # The second also holds for what no page asks for: the browser's own updates and checks.
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A page that reaches only files and loopback. Asking for more fails the test."""
    outside = []
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        context.route(
            lambda url: not url.startswith(("file:", "http://127.0.0.1:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield context.new_page()
    assert outside == []
