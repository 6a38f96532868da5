"""Opens a report in the system's Chromium."""

import contextlib
import os
import shutil

from playwright.sync_api import sync_playwright

NAMES = "chromium", "chromium-browser", "google-chrome"


@contextlib.contextmanager
def opened(path):
    """Yields the page, and then fails if it asked for anything or complained of anything."""
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    assert program, "install Chromium, or name it in $CHROMIUM"
    address, events = path.absolute().as_uri(), []

    def route(asked):
        if asked.request.url == address:
            asked.continue_()
        else:
            events.append(asked.request.url)
            asked.abort()

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1150, "height": 900})
        page.route("**/*", route)
        # What the page's own policy blocks shows on the console.
        for kind in "console", "pageerror", "dialog":
            page.on(kind, lambda event: events.append(str(event)))
        page.goto(address)
        assert page.evaluate("[...document.images].every(each => each.naturalWidth > 0)")
        yield page
        browser.close()
    assert not events, events
