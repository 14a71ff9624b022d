"""Following someone on the page, at a phone's width and by keyboard."""

import re

import numpy as np
from browsing import PHONE, check_accessibility, press
from playwright.sync_api import expect
from stores import add_sighting
from worlds import RED

COAT, DRESS = ({"clothing": outfit} for outfit in np.eye(2))


def test_a_journey_is_refined_and_goes_into_a_case_and_a_box_starts_a_search(world, sign_in):
    start = world.filmed(world.video(), "gate", vectors=COAT)
    feed = world.store.sightings.get(id=start).feed
    add_sighting(world.store, feed, RED, box=(400, 100, 440, 200), vectors=DRESS)
    world.sighting("pier", at_s=600, vectors=COAT)
    world.sighting("lobby", at_s=900, vectors=COAT)
    page = sign_in("operator", **PHONE)
    page.get_by_label("Fold by person").check()
    expect(page.locator(".folded")).to_have_text("and 2 more sightings")

    page.goto(f"{world.url}/#/search?open={start}")
    expect(page.locator(".others button")).to_have_count(1)
    page.keyboard.press("j")
    expect(page.locator(".timeline button")).to_have_text(["1", "2", "3"])
    expect(page.locator(".pin")).to_have_text(["1: gate", "2: pier"])
    page.get_by_role("button", name="Same person: pier").press("Enter")
    expect(page.get_by_role("button", name="Same person: pier", pressed=True)).to_be_focused()
    page.get_by_role("button", name="Someone else: lobby").press("Enter")
    expect(page.locator(".timeline button")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    check_accessibility(page)
    press(page, "Add journey to case")
    page.get_by_label("Name of the new case").fill("Theft")
    press(page, "Add")
    expect(page.get_by_text("Added to Theft.")).to_be_visible()
    assert [case.count for case in world.site.cases.all()] == [2]

    page.go_back()
    press(page, "Search from a box")
    for key in ("ArrowRight", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chip")).to_have_text(["dressed as in the box"])
    expect(page).to_have_url(re.compile(r"108%2C100%2C148%2C208$"))


def test_a_sighting_that_is_too_unlike_to_be_offered_can_be_confirmed(world, sign_in):
    start = world.sighting("gate", vectors=COAT)
    world.sighting("gate", at_s=60, vectors=DRESS)
    page = sign_in("operator")
    page.goto(f"{world.url}/#/journey?id={start}")
    expect(page.locator(".step")).to_have_count(1)
    press(page, "Look further")
    page.get_by_role("button", name="Same person: gate").click()
    expect(page.locator(".timeline button")).to_have_text(["1", "2"])
    expect(page.locator(".step")).to_have_count(2)
