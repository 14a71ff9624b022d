"""Movement in the form, the chips and the evidence."""

import re

from browsing import press, search
from playwright.sync_api import expect
from stores import add_feed, add_sighting
from worlds import RED

from passerby.core.config import Camera
from passerby.core.store.events import Detected


def test_a_crossing_is_chosen_in_the_form_kept_by_other_edits_and_timed_in_the_evidence(world, sign_in):
    # Drawn downwards, so inward is to the right.
    world.site.camera_book.change("gate", Camera(lines={"Front step": [(0.5, 0), (0.5, 1)]}))
    feed = add_feed(world.store, "gate")
    walker, _ = (add_sighting(world.store, feed, RED, at_s=at_s, seconds=1) for at_s in (0, 60))
    looks = tuple((n * 500_000, 10 * n, (50 + 25 * n, 100, 90 + 25 * n, 200)) for n in range(3, 20))
    world.store.append([Detected(sighting=walker, looks=looks)])
    page = sign_in(expected=["status of 409"])
    search(page, "red top, no hat, for more than 2 seconds")
    page.locator("summary", has_text="Movement").click()
    press(page, "Outward")
    expect(page.get_by_text("Nobody moved like that")).to_be_visible()
    press(page, "Inward")
    expect(page.get_by_role("button", name="Inward", exact=True)).to_have_attribute("aria-pressed", "true")
    press(page, "Remove no hat")
    expect(page.locator(".chip")).to_have_text(["red top", re.compile("2 seconds"), "crossing the Front step inward"])
    page.locator(".tile .open").click()
    assert f"open={walker}" in page.url
    expect(page.locator(".evidence li").last).to_have_text(re.compile(r"inward\s*yes, at 13:00:0[56]"))
