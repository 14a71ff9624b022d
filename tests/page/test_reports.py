import csv
import re
from datetime import timedelta

from browsing import PHONE, check_accessibility, search
from playwright.sync_api import expect
from stores import NOON, add_feed, add_sighting
from worlds import RED


def test_a_search_is_counted_and_exported_and_a_result_described_on_a_phone(world, sign_in):
    feed = add_feed(world.store)
    stayed = add_sighting(
        world.store, feed, RED | {"upper_color=dark": 0.9, "hat=yes": 0.3, "hat=no": 0.7}, seconds=900
    )
    add_sighting(world.store, add_feed(world.store, start=NOON + timedelta(hours=2)), {"upper_color=red": 0.02})
    page = sign_in("operator", expected=["status of 409"], **PHONE)
    search(page, "red top")
    page.locator(".bars:not([aria-busy])").focus()
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_have_text(re.compile("13:02 . 13:06: 1 sighting, 1 likely"))
    expect(page.locator(".lane .name")).to_have_text("lobby")

    page.locator(f"[data-id='{stayed}'] .open").click()
    page.get_by_text("Full description").click()
    expect(page.locator(".description dd")).to_have_text(["Red 97%Dark 90%", "No 69%"])
    expect(page.locator(".description")).to_contain_text("Not seen: ")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Counts and export").click()
    expect(page.locator("tbody tr")).to_have_text(
        [re.compile(x) for x in ("14:001160 min", "Not searched", "0160 min")]
    )
    check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    page.get_by_label("And by").select_option("area")
    expect(page.locator("tbody tr").first).to_contain_text("downtown/station")
    with page.expect_download() as download:
        page.get_by_role("link", name="Likely matches").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [stayed]
