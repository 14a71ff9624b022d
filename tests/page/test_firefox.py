"""The main path in Debian's Firefox, with the real server and models. Playwright cannot drive a stock Firefox."""

import json
import socket
from zipfile import ZipFile

import pytest
from browsing import PATIENCE_MS
from parts import program
from selenium import webdriver
from selenium.common import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


@pytest.fixture
def nowhere():
    """An address that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield "{}:{}".format(*held.getsockname())


@pytest.fixture
def firefox(nowhere, tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.enable_bidi = True
    # All but loopback goes to a proxy that is not there, so that nothing leaves the machine.
    options.proxy = webdriver.Proxy({"proxyType": "manual", "httpProxy": nowhere, "sslProxy": nowhere})
    options.set_preference("network.proxy.failover_direct", False)
    options.set_preference("network.proxy.allow_bypass", False)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


def test_from_an_upload_to_an_evidence_file(link, firefox, clip, tmp_path):
    faults = []
    firefox.script.add_javascript_error_handler(lambda error: faults.append(error.text))
    passing = (ElementClickInterceptedException, StaleElementReferenceException)
    until = WebDriverWait(firefox, PATIENCE_MS / 1000, 0.1, passing).until

    def find(xpath):
        return until(lambda _: firefox.find_elements(By.XPATH, xpath), xpath)[-1]

    def press(text):
        until(lambda _: find(f"//*[self::a or self::button][normalize-space()='{text}']").click() or True)

    def field(label):
        return find(f"//label[contains(., '{label}')]//input")

    firefox.get(link)
    press("Upload clips or photos")
    field("Camera").send_keys("path")
    field("Choose clips or photos").send_keys(str(clip))
    find("//*[starts-with(text(), 'Done: ')]")

    press("Search")
    find("//input[@role='combobox']").send_keys("black top", Keys.ENTER)
    find("//*[contains(@class, 'tally')][contains(., 'likely match')]")
    find("//*[@class='lane']/*[text()='path']")
    firefox.find_element(By.CSS_SELECTOR, ".tile.likely .open").click()
    until(lambda _: firefox.execute_script("return document.querySelector('video')?.currentTime > 0.5"))
    assert find("//video").get_property("videoWidth") > 0
    assert "black top" in find("//*[@class='evidence']").text

    press("Add to case")
    field("Name of the new case").send_keys("Stolen bicycle", Keys.ENTER)
    press("Open case")
    press("Export evidence")
    press("Export")
    saved = tmp_path / "Stolen bicycle.zip"
    until(lambda _: saved.exists() and saved.stat().st_size and not list(tmp_path.glob("*.part")))
    with ZipFile(saved) as evidence:
        assert "clips/001-path.mp4" in json.loads(evidence.read("manifest.json"))["sha256"]
    # Firefox also reports the requests that the page itself gives up, as it does at each key typed.
    assert [fault for fault in faults if not fault.startswith("AbortError")] == []
