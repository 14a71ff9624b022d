"""The player, and a case from its notes to its export."""

import re

from browsing import PHONE, check_accessibility, press
from playwright.sync_api import expect

from passerby.core.store.events import Covered


def test_the_player_goes_on_and_a_case_is_mended_and_exported_on_a_phone(world, sign_in):
    sighting, client = world.filmed(world.video(), at_s=4, seconds=1), world.client()
    feed = world.store.sightings.get(id=sighting).feed
    world.store.append([Covered(feed=feed, since_offset_us=0, until_offset_us=10**7)])
    case = client.ok("POST", "/api/cases", {"name": "theft"})["id"]
    client.ok("PUT", f"/api/cases/{case}/sightings/{sighting}", {"note": "frist"})
    page = sign_in(**PHONE)
    page.goto(f"{world.url}/#/case?id={case}&open={sighting}")
    clock = page.locator(".player .time")
    expect(clock).to_have_text(re.compile(r"13:00:0[3-6]$"))
    press(page, "Later")
    expect(clock).to_have_text(re.compile(r"13:00:0[89]$"))
    expect(page.get_by_role("button", name="Later")).to_be_disabled()
    press(page, "Earlier")
    press(page, "Pause")
    page.get_by_role("slider", name="Time").press("End")
    expect(clock).to_have_text(re.compile(r"13:00:09$"))
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Change the note").click()
    page.get_by_label("Note", exact=True).fill("first")
    press(page, "Save")
    expect(page.locator(".exhibit .quote")).to_have_text("first")
    page.get_by_role("button", name="Take out lobby").click()
    press(page, "Take out")
    expect(page.get_by_text("Nothing in this case yet")).to_be_visible()
    press(page, "Undo")
    expect(page.locator(".exhibit .quote")).to_have_text("first")

    press(page, "Export evidence")
    with page.expect_download():
        press(page, "Export")
    page.reload()
    expect(page.get_by_text("Watch every clip")).to_be_visible()
    check_accessibility(page)
