"""Debian's Chromium, kept off the network, and tabs that note whatever goes wrong in them."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from parts import program
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PATIENCE_MS = 90_000
"""Only a failure waits this long. Models load slowly on a busy machine."""
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*OFFLINE, "--disable-gpu", "--no-first-run"])


@contextmanager
def tab(browser, url, expected=(), **device):
    """On leaving, it checks that there was no console error and no request beyond `url`, but for those expected."""
    faults = []
    options = {"locale": "en-GB", "timezone_id": "Asia/Tokyo", "reduced_motion": "reduce"} | DESKTOP | device
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda said: said.type == "error" and faults.append(f"{said.text} {said.location}"))
        context.on("weberror", lambda thrown: faults.append(str(thrown.error)))
        context.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url))
        yield context.new_page()
    unexpected = [fault for fault in faults if not any(re.search(pattern, fault) for pattern in expected)]
    assert not unexpected, unexpected


def search(page, text):
    page.get_by_role("combobox", name="Describe the person").fill(text)
    with page.expect_response(lambda response: response.url.endswith("/api/search")):
        page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def check_accessibility(page):
    """In both themes. Only contrast differs between them."""
    for scheme, options in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False} | options).response
        serious = [each for each in found["violations"] if each["impact"] in ("serious", "critical")]
        assert not serious, [(node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]]
