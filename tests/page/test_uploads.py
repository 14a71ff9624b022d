import io
from zipfile import ZipFile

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
