from contextlib import ExitStack

import pytest
from browsing import chromium, tab
from worlds import World

PLACES = """
[cameras.gate]
area = "harbour"
location = [53.54, 9.98]
[cameras.pier]
area = "harbour"
location = [53.56, 10.02]
"""
NO_FILE = r"status of 409.*/frame\?"
"""The pointer may come to rest on a made-up sighting, which has no file to preview."""


# Not for the session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def more_config():
    return ""


@pytest.fixture
def world(tmp_path, more_config):
    with ExitStack() as stack:
        yield World(tmp_path, stack, PLACES + more_config)


@pytest.fixture
def sign_in(browser, world):
    """Gives a tab that is signed in with a new token."""
    with ExitStack() as stack:

        def signed_in(role="admin", *, name=None, url=world.url, before=lambda page: None, expected=(), **options):
            page = stack.enter_context(tab(browser, url, [NO_FILE, *expected], **options))
            before(page)
            page.goto(f"{url}/")
            page.get_by_label("Token").fill(world.site.tokens.add(name or role, role))
            page.keyboard.press("Enter")
            page.locator(".tally strong").wait_for()
            return page

        yield signed_in
