"""The search view, over made-up sightings."""

import re
from datetime import timedelta
from zipfile import ZipFile

import numpy as np
import pytest
from browsing import check_accessibility, press, search, visit
from playwright.sync_api import expect
from stores import JPEG, NOON, add_feed, add_sighting
from viewers import OWNER
from worlds import RED

from passerby.core.store.events import FeedStarted

NOT_RED = {"upper_color=red": 0.02}


def shown(page):
    return page.locator(".tile[data-id]").evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")


def test_the_box_the_form_the_chips_and_the_address_follow_each_other(world, sign_in):
    world.sighting()
    page = sign_in()
    box, chips = page.get_by_role("combobox"), page.locator(".chip")
    search(page, "someone in a navy top at the lobby on 26 December 2026 without a hat")
    expect(page.get_by_role("button", name="blue top", exact=True)).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="lobby", exact=True)).to_have_attribute("aria-pressed", "true")

    # Quick clicks all count, the time and place stay, and "no hat" does not reach over the ages.
    page.get_by_text("Person and bags").click()
    for name in ("red top", "child", "young"):
        press(page, name)
    expect(box).to_have_value("dark blue top or red top, child or young, no hat, at the lobby, on 26 December 2026")
    expect(chips).to_have_text(["dark blue top or red top", "child or young", "no hat", "lobby", re.compile("26 Dec")])

    press(page, "Remove lobby")
    press(page, "Any time")
    expect(box).to_have_value("dark blue top or red top, child or young, no hat")
    page.go_back()
    page.reload()
    expect(chips).to_have_count(4)
    visit(page, "Cases")
    expect(page.get_by_text("No cases yet")).to_be_visible()
    page.keyboard.press("/")
    expect(box).to_have_value(re.compile("no hat, on 26 December 2026$"))


def test_every_choice_of_the_form_is_read_back_as_itself(world):
    client = world.client()
    for attribute in client.ok("GET", "/api/attributes")["attributes"]:
        phrases = [value["phrase"] for value in attribute["values"] if not re.match("not? ", value["phrase"])]
        terms = client.ok("POST", "/api/search/reading", {"q": " or ".join(phrases)})["terms"]
        assert [term["words"] for term in terms if term["attribute"] == attribute["name"]] == phrases
        assert len({term["group"] for term in terms}) == 1


def test_the_keyboard_alone_completes_opens_marks_and_selects(world, sign_in):
    feed = add_feed(world.store)
    first, second = (world.filmed(world.video(f"{p}.mp4"), values={"upper_color=red": p}) for p in (0.99, 0.8))
    other = add_sighting(world.store, feed, NOT_RED)
    page = sign_in()
    page.keyboard.type("red jac")
    expect(page.get_by_role("option").first).to_contain_text("red jacket")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".grid h2")).to_have_text([re.compile("Likely matches"), re.compile("Everyone else")])
    assert shown(page) == [first, second, other]

    for key in ("ArrowDown", "Enter", "ArrowRight", "n"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog").get_by_role("button", name="Wrong")).to_have_attribute("aria-pressed", "true")
    assert f"open={second}" in page.url
    page.keyboard.press("Escape")
    expect(page.locator(f"[data-id='{second}'] .open")).to_be_focused()
    assert (
        world.site.searcher.sighting(second, OWNER, world.site.searcher.parser.parse("red jacket", NOON, {}).query).mark
        is False
    )

    for key in ("Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").press("Enter")
    with ZipFile(download.value.path()) as pictures:
        assert pictures.namelist() == [f"001-lobby-{second}.jpg", f"002-lobby-{other}.jpg"]
    press(page, "Rank again by your marks")
    expect(page.locator(".tile.likely")).to_have_count(1)

    # A pointer that rests on a tile leaves no preview behind in the next view.
    page.locator(".tile.likely .open").press("Enter")
    page.keyboard.press("c")
    page.get_by_label("Name of the new case").fill("theft")
    page.keyboard.press("Enter")
    case = page.get_by_role("link", name="Open case").get_attribute("href")
    page.keyboard.press("Escape")
    page.locator(".tile.likely .open").hover()
    expect(page.locator(".preview")).to_be_visible()
    page.evaluate("href => location.hash = href", case)
    page.get_by_role("button", name="Take out lobby").click()
    expect(page.get_by_role("dialog")).to_contain_text("leaves this case")
    expect(page.locator(".preview")).to_have_count(0)


def test_results_say_why_they_fit_or_not_and_an_empty_answer_names_its_obstacle(world, sign_in):
    feed, red = add_feed(world.store), {"upper_color=red": 0.9, "upper_color=yellow": 0.01}
    world.filmed(world.video(), values=red)
    for hat in (0.01, 0.99):
        add_sighting(world.store, feed, red | {"hat=yes": hat})
    page = sign_in()
    search(page, "red top, no hat")
    expect(page.locator(".tile .verdict")).to_have_text(["Fits", "Not confirmed: no hat", "Fails on: no hat"])
    check_accessibility(page)
    page.locator(".tile .open").nth(1).click()
    expect(page.get_by_role("dialog")).to_contain_text("Fits as far as could be seen")
    page.locator(".player").wait_for()
    assert page.locator(".evidence li", has_text="not visible").bounding_box()["width"] > 100
    page.keyboard.press("Escape")
    search(page, "yellow top")
    expect(page.get_by_text("“yellow top” ruled out 100% of the sightings")).to_be_visible()


def test_more_like_this_is_one_chip_that_can_be_taken_out(world, sign_in):
    feed, looks = add_feed(world.store), {"torso": np.ones(8), "legs": np.ones(8)}
    alike, _, example = (
        add_sighting(world.store, feed, v, at_s=n, vectors=looks) for n, v in enumerate((RED, NOT_RED, RED))
    )
    page = sign_in(expected=["status of 409"])
    page.locator(f"[data-id='{example}'] .open").click()
    page.get_by_role("link", name="More like this").click()
    expect(page.locator(".chip")).to_have_text(["dressed like this"])
    assert set(shown(page)[:2]) == {alike, example}
    press(page, "Remove dressed like this")
    expect(page.locator(".chip")).to_have_count(0)
    page.go_back()
    expect(page.locator(".chip")).to_have_count(1)
    search(page, "blue top")
    expect(page.locator(".chip")).to_have_text(["blue top"])


def test_scrolling_reaches_everyone_once_newest_first(world, sign_in):
    feed = add_feed(world.store)
    sightings = [add_sighting(world.store, feed, RED, at_s=second) for second in range(150)]
    page = sign_in()
    for number in (59, 119, 149):
        page.locator(".tile[data-id]").nth(number).scroll_into_view_if_needed()
    assert shown(page) == sightings[::-1]


def test_times_are_the_sites_and_the_histogram_shows_gaps_and_narrows(world, sign_in):
    early = add_sighting(world.store, add_feed(world.store), RED)
    add_sighting(world.store, add_feed(world.store, start=NOON + timedelta(hours=3)), RED)
    page = sign_in()
    search(page, "red top")
    # Noon in UTC is 13:00 in Berlin. The browser is in Tokyo.
    expect(page.locator(f"[data-id='{early}']")).to_contain_text("13:00:00")
    expect(page.locator(".lane .gap")).to_have_attribute("title", re.compile("lobby: not analysed, .*14:00 . 16:00"))
    expect(page.get_by_text("Some of this time was not analysed on 1 camera")).to_be_visible()
    page.locator(".bars:not([aria-busy]) span").first.click()
    expect(page.locator(".tally")).to_contain_text("among 1 sighting")
    assert shown(page) == [early]

    # Digits that are being typed search nothing, and a refinement keeps the stretch.
    page.get_by_text("Exact times").click()
    page.get_by_label("To", exact=True).fill("2026-12-26T01:00")
    page.get_by_label("To", exact=True).fill("2026-12-26T17:00")
    press(page, "Search these times")
    expect(page.locator(".tally")).to_contain_text("among 2 sightings")
    search(page, "red top, hat")
    expect(page.locator(".chip")).to_have_text(["red top", "hat", re.compile("17:00")])


def test_a_guessed_time_is_said_to_be_one_and_can_be_corrected(world, sign_in):
    found = world.site.registry.sources["files"].open(str(world.video()))
    world.store.append(
        [FeedStarted.model_validate(vars(found) | {"feed": "f", "camera": "lobby", "detector": "scout"})]
    )
    add_sighting(world.store, "f", RED, at_s=4)
    page = sign_in("operator")
    page.locator(".tile .open").click()
    expect(page.get_by_text("this time is a guess")).to_be_visible()
    press(page, "Correct the time")
    page.get_by_label("When this person appeared").fill("2162-07-01T09:30:15")
    press(page, "Save")
    page.get_by_label("When this person appeared").fill("2026-07-01T09:30:15")
    press(page, "Save")
    expect(page.locator(".tile[data-id]")).to_contain_text("09:30:15")
    assert world.site.search().results[0].start.isoformat() == "2026-07-01T07:30:15+00:00"


def test_a_refusal_and_a_missing_source_are_explained(world, sign_in):
    sighting = world.sighting()
    page = sign_in(expected=["status of 40[049]"])
    page.locator(".tile .open").click()
    expect(page.get_by_text("If the file has moved, index it again")).to_be_visible()
    page.keyboard.press("Escape")
    search(page, "asian man")
    expect(page.get_by_role("alert")).to_have_text(
        world.client().get("/api/search?q=asian+man").json()["error"]["message"]
    )
    assert shown(page) == []
    press(page, "red top")
    expect(page.locator(".chip")).to_have_text(["man", "red top"])

    case = world.client().ok("POST", "/api/cases", {"name": "theft"})["id"]
    world.client().ok("PUT", f"/api/cases/{case}/sightings/{sighting}", {})
    page.goto(f"{world.url}/#/case?id={case}")
    press(page, "Export evidence")
    press(page, "Export")
    expect(page.get_by_text("1. lobby: Its footage is left out")).to_be_visible()
    world.client().ok("DELETE", f"/api/cases/{case}")
    expect(page.get_by_role("alert")).to_contain_text("There is no case")


def test_cameras_are_chosen_by_area_and_on_a_map_that_needs_no_tiles(world, sign_in):
    gate, pier, _ = (world.sighting(camera) for camera in ("gate", "pier", "lobby"))
    page = sign_in()
    press(page, "harbour")
    expect(page.locator(".tally")).to_contain_text("2 sightings")
    page.locator(".pin", has_text="gate").click()
    expect(page.locator(".chip")).to_have_text("pier")
    assert shown(page) == [pier]
    press(page, "Search this part of the map")
    expect(page.locator(".chip")).to_have_text(re.compile(r"within [\d.]+ km: gate, pier"))
    assert set(shown(page)) == {gate, pier}


@pytest.mark.parametrize("more_config", ['[map]\ntiles = "http://tiles.test/{z}/{x}/{y}.jpg"\ncredit = "Mapmakers"'])
def test_map_tiles_are_fetched_once_they_are_configured(sign_in):
    page = sign_in(
        expected=["http://tiles.test/"],
        before=lambda page: page.route("**/tiles.test/**", lambda route: route.fulfill(body=JPEG)),
    )
    expect(page.get_by_text("Mapmakers")).to_be_visible()
    expect(page.locator(".map img").first).to_have_js_property("naturalWidth", 32)
    # Hamburg lies in tile 67, 41 of zoom 7.
    zoom, x, y = map(int, re.findall(r"\d+", page.locator(".map img").last.get_attribute("src")))
    assert (x >> zoom - 7, y >> zoom - 7) == (67, 41)
