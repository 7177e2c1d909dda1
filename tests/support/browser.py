"""Headless Chromium, for tests of pages. Import the `browser` fixture into a test module to use it."""

import os
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

PHONE = 390  # widths in pixels
A4 = 703  # within the margins


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, else Playwright's own. With neither, tests are skipped, or fail under CI."""
    from playwright.sync_api import Error, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    installed = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=installed)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("no Chromium starts: install it, or run `playwright install chromium`")
        yield launched
        launched.close()


@contextmanager
def visit(browser, path, width=1100):
    """Opens a file, and yields `.page` and the `.requests` made so far.

    On leaving, asserts that there was no console error, no dialog and no request outside the disk.
    Such a request is stopped before it is sent.
    """
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, faults = [], []

    def outside(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def dialog(shown):
        faults.append(f"dialog: {shown.message}")
        shown.dismiss()

    page.route(lambda url: not url.startswith(("file:", "data:")), outside)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", dialog)
    try:
        page.goto(path.resolve().as_uri())
        yield SimpleNamespace(page=page, requests=requests)
        assert not faults, faults
    finally:
        page.close()


def overflows(page):
    """Whether the page as a whole scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
