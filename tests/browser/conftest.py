import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import ROOT

AXE = ROOT / "build" / "node" / "node_modules" / "axe-core" / "axe.min.js"
NAMES = ("chromium", "chromium-browser", "google-chrome")
expect.set_options(timeout=120_000)  # the first game of a test run has to compile


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    assert path, "these tests need Chromium: put it on the PATH, or set CHROMIUM"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def page(browser):
    """Yields a page. The test fails if its script does, or if it asks for anything from afar."""
    page, problems = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", problems.append)
    page.on("request", lambda request: problems.extend(_if_afar(request.url)))
    yield page
    page.close()
    assert not problems


def _if_afar(url):
    return [] if url.startswith(("file:", "data:", "about:", "http://127.0.0.1:")) else [url]


@pytest.fixture
def check_everywhere(page):
    """Returns a check of the page as it stands: on a phone and a desktop, both light and dark."""

    def check():
        page.evaluate(AXE.read_text(encoding="utf-8"))
        for width, scheme in ((340, "dark"), (1200, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(HIDDEN_CORNERS) == []
            found = page.evaluate("axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa']})")
            assert [(x["id"], x["nodes"][0]["html"]) for x in found["violations"]] == []

    return check


# This lists the cards whose rank or suit, in the top left corner, lies under something else.
HIDDEN_CORNERS = """() => [...document.querySelectorAll("svg.card[aria-label]")].filter((card) => {
  card.scrollIntoView({block: "center"});
  const {left, top, width} = card.getBoundingClientRect();
  const isSeenAt = (y) =>
    card.contains(document.elementFromPoint(left + 0.2 * width, top + y * width));
  return !(isSeenAt(0.2) && isSeenAt(0.5));
}).map((card) => card.ariaLabel)"""
