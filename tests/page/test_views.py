"""Every view: who sees what, on which device, and with which names."""

import asyncio
import re
from contextlib import contextmanager

import aiohttp
import numpy as np
import pytest
from aiohttp import web
from browsing import DESKTOP, PHONE, check_accessibility, press, search, tab, visit
from playwright.sync_api import expect
from serving import segment
from stores import add_feed, add_sighting
from worlds import RED

NAME = "=<img src=x onerror=alert(1)><b>../\"a\" 'b' #c +d&e ?f 100%"


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_view_is_accessible_fits_the_screen_and_shows_names_as_text(world, sign_in, device):
    sighting, client = world.filmed(world.video("<b>#+'.mp4"), NAME), world.client("admin")
    client.ok("PATCH", f"/api/cameras/{segment(NAME)}", {"area": NAME, "zones": {NAME: [[0, 0], [1, 0], [1, 1]]}})
    client.ok("POST", "/api/watches", {"name": NAME, "query": "red jacket"})
    case = client.ok("POST", "/api/cases", {"name": NAME, "note": NAME})["id"]
    client.ok("PUT", f"/api/cases/{case}/sightings/{sighting}", {"note": NAME, "search": {"q": "red jacket"}})
    world.alert(sighting, NAME)
    page = sign_in(name=NAME, **device)

    def check(selector, text=NAME):
        expect(page.locator(selector).first).to_contain_text(text)
        expect(page.locator("b, [onerror]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
        check_accessibility(page)

    search(page, "red jacket")
    if device is PHONE:
        press(page, "Filters")
    page.locator(".places .choice", has_text=NAME).click()
    expect(page.locator(".chip").last).to_have_text(NAME)
    check(".tile[data-id]")
    page.locator(".tile .open").click()
    expect(page.locator("video")).to_be_visible()
    check(".viewer .facts", "<b>#+'.mp4")
    page.keyboard.press("Escape")
    visit(page, "Alerts")
    check(".alert")
    if device is PHONE:
        press(page, "Watches")
        check(".watch")
    visit(page, "Cameras")
    check(".camera")
    page.locator(".camera", has_text=NAME).click()
    expect(page.locator(".canvas img")).to_have_js_property("naturalWidth", 160)
    check(".shapes")
    visit(page, "Cases")
    check(".case")
    page.locator(".case").click()
    check(".exhibit")
    visit(page, "Upload")
    page.get_by_label("Choose clips or photos").set_input_files(
        {"name": f"{NAME}.mp4", "mimeType": "video/mp4", "buffer": b"text"}
    )
    expect(page.locator(".jobs .trouble")).to_contain_text("not a video")
    check(".jobs")
    visit(page, "Teach")
    check(".note", "not for identifying people")
    visit(page, "Access")
    check("tbody")
    page.get_by_role("combobox", name="What").select_option("Watch: save")
    expect(page.locator(".detail")).to_have_text([f"Words red jacketName {NAME}"])


def test_a_wrong_link_says_so_and_signing_out_or_revoking_ends_the_session(browser, world, sign_in):
    with tab(browser, world.url, expected=["status of 401"]) as page:
        page.goto(f"{world.url}/#code=used")
        expect(page.get_by_role("alert")).to_contain_text("wrong, used or expired")
        check_accessibility(page)

    page = sign_in(expected=["status of 401"])
    press(page, "Account")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()

    page = sign_in("viewer", expected=["status of 401"])
    world.site.tokens.revoke("viewer")
    page.evaluate("location.hash = '#/cases'")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_viewer_is_offered_nothing_that_would_be_refused(world, sign_in):
    world.alert(world.filmed(world.video()))
    world.client().ok("POST", "/api/watches", {"name": "red", "query": "red jacket"})
    page = sign_in("viewer")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Search", "Alerts1", "Cameras", "Cases", "Recordings"]
    )
    search(page, "red jacket")
    page.locator(".tile.likely .open").click()
    expect(page.locator("video")).to_be_visible()
    offered = ["Follow this person", "More like this", "Search from a box", "Its recording"]
    expect(page.locator(".details :is(a, button)")).to_have_text(offered)
    expect(page.locator(".tick, .marks, :text('Alert me')")).to_have_count(0)
    page.goto(f"{world.url}/#/alerts")
    expect(page.locator(".alert, .watch")).to_have_count(2)
    expect(page.locator("main :is(button, input):not(.segments *, .open):visible")).to_have_count(0)
    for view in ("cameras", "cases", "camera?name=lobby"):
        page.goto(f"{world.url}/#/{view}")
        expect(page.locator("h1")).to_have_text(re.compile(view.rpartition("=")[2], re.IGNORECASE))
        expect(page.locator("main button:not(.map *)")).to_have_count(0)


def test_an_alert_arrives_on_whichever_view_is_open(world, sign_in):
    sighting, page = world.sighting(), sign_in()
    with page.expect_response("**/api/alerts?limit=1"):
        page.reload()
    world.alert(sighting, "first")
    expect(page.get_by_text("first: someone at lobby")).to_be_visible()
    visit(page, "Alerts")
    expect(page.locator(".alert")).to_have_count(1)
    world.alert(sighting, "second")
    expect(page.locator(".alert strong")).to_have_text(["second", "first"])


def test_zones_lines_and_masks_are_drawn_by_pointer_and_by_keyboard(world, sign_in):
    world.filmed(world.video())
    page = sign_in()
    page.goto(f"{world.url}/#/camera?name=lobby")
    expect(page.locator(".canvas img")).to_have_js_property("naturalWidth", 160)
    press(page, "Draw a zone")
    corners, size = [(0.2, 0.2), (0.8, 0.2), (0.5, 0.7)], page.locator(".canvas").bounding_box()
    for x, y in corners:
        page.locator(".canvas").click(position={"x": x * size["width"], "y": y * size["height"]})
    page.get_by_label("Name").fill("till")
    check_accessibility(page)
    press(page, "Save")
    press(page, "Draw a mask")
    for key in ("Enter", "Enter", "Enter", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    press(page, "Save")
    press(page, "Draw a line")
    for key in ("Enter", "Enter", "Enter"):
        page.keyboard.press(key)
    press(page, "Turn the arrow")
    page.get_by_label("Name").fill("door")
    press(page, "Save")
    expect(page.locator(".shapes li")).to_have_text(["till", "door", "Mask 1"])
    camera = world.site.cameras()["lobby"]
    assert np.allclose(camera.zones["till"], corners, atol=0.005)
    assert camera.masks == [[(0.4, 0.4), (0.46, 0.4), (0.52, 0.44)]]
    assert np.allclose(camera.lines["door"], [(0.46, 0.4), (0.4, 0.4)])

    world.client().ok("POST", "/api/watches", {"name": "queue", "query": "anyone", "zones": ["till"]})
    press(page, "Remove till")
    expect(page.get_by_role("dialog")).to_contain_text("stop alerting on this camera: queue")
    assert "till" in world.site.cameras()["lobby"].zones
    press(page, "Remove")
    expect(page.locator(".shapes li")).to_have_text(["door", "Mask 1"])


def test_an_attribute_is_taught_from_labels_and_can_then_be_searched(world, sign_in):
    feed, random, truth = add_feed(world.store), np.random.default_rng(0), {}
    for has_badge in [True, False] * 7:
        vectors = {part: random.normal(size=8) for part in ("person", "torso", "legs")}
        vectors["torso"][0] = 4 if has_badge else -4
        truth[add_sighting(world.store, feed, RED, vectors=vectors)] = has_badge
    page = sign_in("operator")
    visit(page, "Teach")
    page.get_by_label("What to teach").fill("Name badge!")
    press(page, "Start labelling")
    for sighting, has_badge in truth.items():
        example = page.locator(".example", has=page.locator(f"img[src*='{sighting}']"))
        example.get_by_role("button", name="Yes" if has_badge else "No").dispatch_event("click")
    expect(page.locator(".heading")).to_contain_text("7 no · 7 yes")
    page.reload()
    page.get_by_label("Show").select_option("yes")
    labelled = page.locator(".example [aria-pressed=true]")
    expect(labelled).to_have_text(["Yes"] * 7)
    check_accessibility(page)
    for choice, tally in (("No", "8 no · 6 yes"), ("No", "7 no · 6 yes"), ("Yes", "7 no · 7 yes")):
        page.locator(".example").first.get_by_role("button", name=choice).dispatch_event("click")
        expect(page.locator(".heading")).to_contain_text(tally)
    press(page, "Teach")
    page.get_by_role("link", name="name badge", exact=True).click()
    expect(page.locator(".tile.likely")).to_have_count(7)
    assert all(truth[tile.get_attribute("data-id")] for tile in page.locator(".tile.likely").all())


@contextmanager
def under_a_sub_path(world):
    """A proxy on the server's own event loop, which answers only under /cctv/."""

    async def forward(request):
        url, body = world.url + request.raw_path.removeprefix("/cctv"), await request.read()
        async with aiohttp.request(request.method, url, headers=request.headers, data=body or None) as answer:
            response = web.StreamResponse(status=answer.status, headers=answer.headers)
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
            return response

    def run(work):
        return asyncio.run_coroutine_threadsafe(work, world.loop).result()

    app = web.Application()
    app.router.add_route("*", "/cctv/{rest:.*}", forward)
    runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
    run(runner.setup())
    run(web.TCPSite(runner, "127.0.0.1", 0).start())
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/cctv"
    finally:
        run(runner.cleanup())


def test_the_page_works_under_a_sub_path(world, sign_in):
    world.filmed(world.video())
    with under_a_sub_path(world) as url:
        page = sign_in(url=url)
        expect(page.locator(".tile img")).to_have_js_property("naturalWidth", 32)
        page.locator(".tile .open").click()
        expect(page.locator("video")).to_have_js_property("paused", False)
        page.close()


def test_two_tabs_overwrite_neither_a_zone_nor_a_note_unseen(world, sign_in):
    world.filmed(world.video())
    page, other = sign_in(expected=["status of 409"]), world.client("admin")
    page.goto(f"{world.url}/#/camera?name=lobby")
    press(page, "Draw a zone")
    other.ok("PATCH", "/api/cameras/lobby", {"zones": {"door": [[0, 0], [1, 0], [1, 1]]}})
    for _ in range(3):
        page.keyboard.press("Enter")
    page.get_by_label("Name").fill("till")
    press(page, "Save")
    expect(page.locator(".shapes li")).to_have_text(["door", "till"])

    case = other.ok("POST", "/api/cases", {"name": "theft"})["id"]
    page.goto(f"{world.url}/#/case?id={case}")
    for field, typed, note in (("Name", "burglary", "newer"), ("Note", "mine", "newest")):
        press(page, "Change the case")
        other.ok("PUT", f"/api/cases/{case}", {"name": other.ok("GET", f"/api/cases/{case}")["name"], "note": note})
        page.get_by_label(field).fill(typed)
        press(page, "Save")
        expect(page.locator("p.quote" if field == "Name" else "dialog")).to_contain_text(note)
    press(page, "Save")
    expect(page.locator("p.quote")).to_have_text("mine")
