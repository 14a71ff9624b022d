"""What the page says when something has stopped working."""

from playwright.sync_api import expect
from traces import until

from passerby.core.alerts.models import Watch
from passerby.core.config import Camera
from passerby.core.errors import StoreError


def test_a_failing_task_shows_on_every_view(world, sign_in, monkeypatch):
    def broken():
        raise StoreError("the <b>disk</b> hiccuped")

    monkeypatch.setattr(world.store.blob_files, "move", broken)
    until(lambda: any(task.problem for task in world.server.service.supervisor.health()))
    page = sign_in()
    for view in ("Search", "Cameras"):
        page.get_by_role("link", name=view).click()
        expect(page.locator(".faults")).to_contain_text("moving pictures. the <b>disk</b> hiccuped")


def test_saving_a_watch_whose_zone_is_gone_does_not_drop_the_zone(world, sign_in):
    world.site.camera_book.change("gate", Camera(zones={"till": [(0, 0), (1, 0), (1, 1)]}))
    world.site.watches.save(Watch(name="queue", query="anyone", zones=["till"]))
    world.site.camera_book.change("gate", Camera(zones={}))
    page = sign_in(expected=["status of 400"])
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".watch")).to_contain_text("no zone named 'till' any more")
    page.get_by_role("button", name="Change queue").click()
    expect(page.get_by_label("till (gone)")).to_be_checked()
    expect(page.locator(".trial")).to_contain_text("no zone named 'till'")
    with page.expect_response("**/api/watches/queue") as saving:
        page.get_by_role("button", name="Save watch").click()
    assert (saving.value.status, world.site.watches.get("queue").zones) == (400, ["till"])


def test_a_cameras_page_follows_it_and_nothing_looks_healthy_without_the_server(world, sign_in):
    admin = world.client("admin")
    admin.ok("POST", "/api/cameras", {"name": "dock"})
    admin.ok("POST", "/api/watches", {"name": "red", "query": "red jacket"})
    world.sighting("dock")
    page = sign_in(expected=["ERR_CONNECTION_REFUSED", "ERR_INCOMPLETE", "status of 409"])
    page.goto(f"{world.url}/#/camera?name=dock")
    expect(page.locator(".heading")).to_contain_text("Files only")
    admin.ok("DELETE", "/api/cameras/dock")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.get_by_role("link", name="See all cameras").click()
    expect(page.locator(".removed")).to_contain_text("1 removed camera")
    expect(page.locator(".camera", has_text="dock")).to_have_count(0)

    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".watch .pill")).not_to_have_text("Unknown")
    world.loop.call_soon_threadsafe(world.server.stopping.set)
    expect(page.get_by_role("alert").first).to_contain_text("No answer from the server since")
    expect(page.locator(".watch .pill")).to_have_text("Unknown")
