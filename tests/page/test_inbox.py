"""An operator's day with alerts and watches."""

import re
import secrets
from datetime import UTC, datetime, timedelta

import pytest
from browsing import PHONE, press, visit
from playwright.sync_api import expect
from receivers import SECRET, Webhook
from stores import add_feed, add_sighting
from worlds import RED

from passerby.core.alerts.models import Watch
from passerby.core.store import events as e
from passerby.core.store.packing import now_us


@pytest.fixture
def hook():
    with Webhook() as listening:
        yield listening


@pytest.fixture
def more_config(hook):
    return f'[notify.phone]\nurl = "{hook.url}"'


def alert_now(world, sighting, watch="red"):
    """Only an alert that is younger than its watch can teach it."""
    result, alert = world.site.searcher.sighting(sighting, world.site.viewer), secrets.token_hex(8)
    fields = {"camera": result.camera, "at_us": now_us(), "result": result.model_dump(mode="json")}
    world.store.append(
        [e.AlertRaised(sighting=sighting, alert=alert, watch=watch, picture=f"{sighting}/view", **fields)]
    )
    return alert


def states(world):
    return [alert.state for alert in world.site.watches.alerts()]


def test_alerts_are_filtered_marked_by_keyboard_and_in_bulk_and_what_they_teach_is_undone(world, sign_in):
    world.site.watches.save(Watch(name="red", query="red top"))
    oldest, *_ = (alert_now(world, world.sighting(camera)) for camera in ("gate", "lobby", "lobby", "lobby"))
    page = sign_in("operator")
    expect(page.locator(".rail .badge")).to_have_text("4")
    visit(page, "Alerts")
    page.get_by_label("Camera", exact=True).select_option("lobby")
    expect(page.locator(".alert")).to_have_count(3)

    page.locator(".alert .open").first.focus()
    for key in ("f", "ArrowDown", "Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    press(page, "Mark seen")
    expect(page.get_by_role("group", name="State").get_by_role("button")).to_have_text(
        ["All", "New 0", "Seen 2", "False 1"]
    )
    assert states(world) == ["false", "seen", "seen", "new"]
    page.locator(".toast", has_text="Marked 2 alerts seen").get_by_role("button", name="Undo").click()
    expect(page.locator(".alert[data-state=new]")).to_have_count(2)
    expect(page.locator(".rail .badge")).to_have_text("3")
    press(page, "Mark all seen")
    expect(page.locator(".rail .badge")).to_have_text("1")
    assert states(world) == ["false", "seen", "seen", "new"]

    press(page, "Taught by 1 false alert")
    expect(page.get_by_role("dialog")).to_contain_text(world.site.inbox.false_alerts("red").limits)
    page.locator(".lesson").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("No false alert teaches this watch now.")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_label("Camera", exact=True).select_option("gate")
    expect(page.locator(".alert")).to_have_count(1)
    expect(page.locator(".alert")).to_have_attribute("data-state", "new")
    world.client().ok("PATCH", f"/api/alerts/{oldest}", {"state": "false"})
    expect(page.locator(".alert")).to_have_attribute("data-state", "false")

    hide = "is => Object.defineProperty(document, 'hidden', {value: is, configurable: true})"
    for is_hidden in (True, False):
        page.evaluate(f"is => ({hide})(is).dispatchEvent(new Event('visibilitychange'))", is_hidden)
        if is_hidden:
            world.site.inbox.mark(oldest, "seen")
    expect(page.locator(".alert")).to_have_attribute("data-state", "seen")


def test_a_notifications_link_opens_its_alert_whose_clip_follows_and_back_stays_in_the_inbox(world, sign_in):
    sighting = add_sighting(world.store, add_feed(world.store, kind="live"), RED)
    alert, page = alert_now(world, sighting), sign_in("operator", **PHONE)
    page.goto(f"{world.url}/#/alerts?open={alert}")
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text(world.site.inbox.get(alert).sentence)
    expect(page.get_by_role("dialog").get_by_role("button", name="Seen")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".player img")).to_have_attribute("src", re.compile("/scene$"))
    clip = e.Blob(f"{sighting}/clip", sighting, world.video().read_bytes())
    world.store.append([e.ClipKept(sighting=sighting, blob=clip.key, start_offset_us=0)], [clip])
    expect(page.locator("video")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".alert")).to_have_attribute("data-state", "seen")


def test_a_watch_shows_what_it_inherits_is_saved_on_one_click_paused_and_its_target_tested(world, sign_in, hook):
    world.sighting("vault")
    page = sign_in("operator", expected=["status of 503"])
    page.goto(f"{world.url}/#/search?q=red+top&camera=vault&zone=strongroom")
    expect(page.locator(".chip")).to_have_count(3)
    press(page, "Alert me")
    expect(page.get_by_label("vault", exact=True)).to_be_checked()
    page.get_by_label("strongroom", exact=True).uncheck()
    page.get_by_role("checkbox", name="phone").check()
    expect(page.locator(".trial")).to_contain_text("1 alert")
    words, save = page.get_by_label("Alert when someone matches"), page.get_by_role("button", name="Save watch")
    place = save.bounding_box()
    words.fill(" ")
    save.click(delay=50)
    expect(page.get_by_role("alert")).to_contain_text("type “anyone”")
    assert save.bounding_box() == place
    words.fill("blue top")
    save.click(delay=300)
    expect(page.get_by_role("dialog")).to_have_count(0)
    (watch,) = world.site.watches.list()
    assert (watch.search.q, watch.reading.cameras, watch.reading.zones) == ("blue top", ["vault"], [])

    visit(page, "Alerts")
    press(page, "Pause red top")
    page.get_by_label("How long").select_option("Until a time")
    page.get_by_label("Until, in Europe/Berlin").fill(f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}T07:30")
    press(page, "Pause")
    expect(page.locator(".watch")).to_contain_text(re.compile("Paused until .*07:30"))
    press(page, "Resume red top")
    expect(page.get_by_role("button", name="Pause red top")).to_be_focused()
    assert not world.site.watches.get("red top").paused

    expect(page.locator(".watch")).to_contain_text("notifies phone")
    press(page, "Send a test to phone")
    expect(page.locator(".target")).to_contain_text("accepted")
    assert len(hook.posts) == 1
    hook.status = 401
    press(page, "Send a test to phone")
    expect(page.locator(".target .trouble")).to_contain_text("401")
    assert SECRET not in page.content()
