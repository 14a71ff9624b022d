import asyncio
import io
import re
from zipfile import ZipFile

from browsing import press, visit
from playwright.sync_api import expect


def test_an_uploads_row_says_what_was_passed_over(world, sign_in):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name in ("a.CR2", "b.cr2", "Player.exe"):
            archive.writestr(name, name)
    page = sign_in()
    page.get_by_role("link", name="Upload").first.click()
    upload = {"name": "raw.zip", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.get_by_label("Choose clips or photos").set_input_files(upload)
    expect(page.locator(".jobs")).to_contain_text("Passed over: .cr2 (2), .exe (1)")


def test_uploads_are_cancelled_and_retried_and_a_reload_names_those_not_sent(world, sign_in):
    files = [{"name": f"{name}.mp4", "mimeType": "video/mp4", "buffer": name.encode()} for name in "abc"]
    asyncio.run_coroutine_threadsafe(world.server.service.imports.aclose(), world.loop).result()  # No job runs.
    page = sign_in("operator")
    page.route(re.compile(r"uploads.*name=[ab]"), lambda request: None)  # These never arrive.
    page.on("dialog", lambda asking: asking.accept())
    visit(page, "Upload")
    page.get_by_label("Camera").fill("gate")
    page.get_by_label("Choose clips or photos").set_input_files(files)
    press(page, "Cancel c.mp4")
    press(page, "Retry c.mp4")
    press(page, "Cancel b.mp4")
    press(page, "Cancel a.mp4")
    expect(page.locator(".jobs li").last).to_contain_text("c.mp4Waiting to be indexed")
    press(page, "Retry a.mp4")

    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.get_by_text("2 files were not sent.")).to_be_visible()
    with page.expect_file_chooser() as choosing:
        press(page, "Choose them again")
    choosing.value.set_files(files)
    expect(page.get_by_text("Waiting to be indexed")).to_have_count(3)
    jobs = world.server.service.imports.jobs.values()
    assert [(job.name, job.options["camera"]) for job in jobs] == [(f"{name}.mp4", "gate") for name in "cab"]
    press(page, "Cancel b.mp4")
    press(page, "Retry b.mp4")
    expect(page.get_by_text("Waiting to be indexed")).to_have_count(3)
    assert sorted(path.name for path in world.store.folder.glob("uploads/*/*.mp4")) == ["a.mp4", "b.mp4", "c.mp4"]
