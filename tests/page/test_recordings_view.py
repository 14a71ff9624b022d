"""Putting recordings right, and erasing, on the page."""

from browsing import PHONE, check_accessibility, press, visit
from playwright.sync_api import expect


def test_a_recording_is_changed_and_removed_and_a_sighting_erased_on_a_phone(world, sign_in):
    name = "<b>door.mp4"
    kept, erased = world.sighting("gate"), world.filmed(world.video(name), "pier")
    page = sign_in(**PHONE)
    visit(page, "Recordings")
    row, dialog = page.locator(".recordings li", has_text=name), page.get_by_role("dialog").last
    press(page, f"Change {name}")
    dialog.get_by_label("Camera").fill("lobby")
    dialog.get_by_label("When it begins").fill("2026-07-01T09:30")
    page.keyboard.press("Enter")
    expect(row).to_contain_text("lobby1 Jul 2026, 09:30:00 (corrected)")
    expect(page.get_by_role("button", name=f"Change {name}")).to_be_focused()
    check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(page, "Undo")
    expect(row).to_contain_text("pier26 Dec 2026, 13:00:00")

    row.get_by_role("link", name="1 sighting").click()
    expect(page.locator(".tile[data-id]")).to_have_attribute("data-id", erased)
    page.locator(".tile .open").click()
    press(page, "Erase")
    press(page, "Erase for good")
    expect(dialog).to_contain_text(f"{name}, which passerby never changes or deletes.")
    dialog.get_by_role("link", name=name).click()
    expect(page.locator(".recordings li")).to_have_count(1)
    expect(row).to_contain_text("no sightings")
    press(page, f"Remove {name}")
    dialog.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No recording fits")).to_be_visible()
    assert ([each.id for each in world.site.search().results], (world.folder / name).exists()) == ([kept], True)
