"""The page says what a search could not see, and keeps shapes on a turned picture."""

from browsing import PHONE, check_accessibility, press
from playwright.sync_api import expect
from stores import add_feed, add_unexplained

from passerby.core.store import tables as t


def test_unexplained_movement_is_shown_and_a_drawn_zone_fixes_the_turn(world, sign_in):
    feed = add_feed(world.store, "pier")
    for at_s in range(26):
        add_unexplained(world.store, feed, at_s=10 * at_s)
    world.filmed(world.video(), "gate")
    with world.store.write() as connection:
        connection.execute(t.sightings.update().values(turn=90))
    page = sign_in(**PHONE)
    expect(page.locator(".note.warning")).to_contain_text("moved through 26 times and was not recognised")
    press(page, "See the pictures")
    page.locator(".unexplained img").first.evaluate("image => image.decode()")
    check_accessibility(page)
    press(page, "Show more")
    expect(page.locator(".unexplained li")).to_have_count(26)
    page.keyboard.press("Escape")

    page.goto(f"{world.url}/#/camera?name=gate")
    expect(page.locator(".canvas img")).to_have_js_property("naturalWidth", 120)
    press(page, "Draw a zone")
    for x, y in ((30, 30), (120, 30), (120, 110)):
        page.locator(".canvas").click(position={"x": x, "y": y})
    page.get_by_label("Name").fill("step")
    press(page, "Save")
    page.get_by_role("link", name="step").wait_for()
    assert world.site.cameras()["gate"].rotate == 90
    press(page, "Turn")
    page.get_by_label("Turn the picture").select_option("180")
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        press(page, "Save")
    assert world.site.cameras()["gate"].rotate == 180
