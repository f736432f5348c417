"""Headless Chromium, for the tests of the pages."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    """One for each module, because Playwright holds the thread's event loop, which Dask's tests need."""
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip(f"no browser on PATH: install one of {', '.join(NAMES)}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser):
    """`open_page(path)` shows a file offline, and gives Playwright's `Page`.

    The test fails if a page throws an error, opens a dialog or asks the network for anything.
    """
    faults, contexts = [], []

    def show(path, fragment="", width=1100, height=900):
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=size, offline=True, reduced_motion="reduce"))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"a dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(path.resolve().as_uri() + fragment)
        return page

    yield show
    for context in contexts:
        context.close()
    assert faults == []
