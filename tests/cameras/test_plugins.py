"""The integrator's path: the contracts, and the examples as installed packages."""

import json
import subprocess
import sysconfig
import venv
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import actors
import av
import cv2
import numpy as np
import pytest
import requests
from living import command, serve
from servers import until, web_server

from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import contracts

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("passerby-*"))


@pytest.fixture(scope="module")
def registry():
    return Registry(Config())


@pytest.fixture(scope="module")
def frame(sample_video):
    with av.open(str(sample_video)) as container:
        return next(container.decode(video=0)).to_ndarray(format="bgr24")


def test_built_in_sources_keep_the_contract(registry, clips, frame, tmp_path):
    cv2.imwrite(str(tmp_path / "photo.jpg"), frame)
    contracts.check_source(registry.sources["photos"], str(tmp_path))
    contracts.check_source(registry.sources["files"], str(clips["h264"]))
    contracts.check_source(registry.sources["replay"], f"replay://{clips['h264']}")


@pytest.mark.parametrize("name", ["scout", "whole-person", "whole-face"])
def test_built_in_detectors_keep_the_contract(registry, frame, name):
    contracts.check_detector(registry.detectors[name], frame)


@pytest.mark.parametrize("name", ["siglip", "colours"])
def test_built_in_attribute_plugins_keep_the_contract(registry, name):
    contracts.check_describer(registry.describers[name])


def test_built_in_rankers_keep_the_contract(registry):
    for ranker in registry.rankers.values():
        contracts.check_ranker(ranker)


def test_the_contract_catches_a_plugin_that_claims_to_see_what_is_hidden():
    with pytest.raises(AssertionError, match="hidden part"):
        contracts.check_describer(actors.Moody(actors.Cued()))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_is_under_60_lines(example):
    assert sum(len(path.read_text().splitlines()) for path in [*example.glob("*.py"), example / "pyproject.toml"]) < 60


@pytest.fixture
def python(tmp_path):
    """Of a new environment that holds the examples. It borrows passerby and its dependencies from this one."""
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(home)}))
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    install = ["-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", *EXAMPLES]
    subprocess.run([home / "bin/python", *install], check=True)
    assert {path.name for path in packages.glob("*.py")} == {f"{path.name.replace('-', '_')}.py" for path in EXAMPLES}
    return home / "bin/python"


async def test_the_examples_give_a_new_camera_a_ranker_and_an_attribute_to_search_and_watch(python, frame, tmp_path):
    dressed = frame.copy()
    dressed[232:262, 258:286] = (0, 240, 220)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.count += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(cv2.imencode(".jpg", np.roll(dressed, 4 * (self.server.count % 20), axis=1))[1].tobytes())

    (data := tmp_path / "data").mkdir()
    (data / "passerby.toml").write_text('attributes = ["hivis"]\nranker = "weakest"\n')

    def run(*words):
        return subprocess.run(command(data, *words, python=python), check=True, capture_output=True, text=True).stdout

    listed = {(each["name"], each["package"]) for each in json.loads(run("plugins", "--json")) if not each["problem"]}
    assert listed > {("hivis", "passerby-hivis 0.1.0"), ("snapshots", "passerby-snapshots 0.1.0")}
    with web_server(Camera) as camera, requests.Session() as client:
        camera.count, url = 0, f"snapshot://127.0.0.1:{camera.server_port}/now.jpg"
        checks = f"check_describer(h.HiVis()); check_source(s.Snapshots(s.Options()), {url!r})"
        checks += "; import passerby_weakest as w; check_ranker(w.Weakest())"
        imports = "import passerby_hivis as h, passerby_snapshots as s; from passerby.core.sdk.contracts import *"
        subprocess.run([python, "-c", f"{imports}; {checks}"], check=True)  # noqa: ASYNC221
        client.trust_env, client.headers = (
            False,
            {"Authorization": f"Bearer {run('token', 'add', 't', '--role', 'admin').strip()}"},
        )
        with serve(data, url, python=python):
            log = tmp_path / "serve.log"
            await until(lambda: "Serving on " in log.read_text())
            api = log.read_text().split("Serving on ")[1].split()[0] + "api"
            assert client.post(f"{api}/watches", json={"name": "crew", "query": "someone in a safety vest"}).ok
            (alert, *_) = await until(lambda: client.get(f"{api}/alerts").json()["alerts"])
            assert "hi_vis" in client.get(f"{api}/attributes").text
            answer = client.get(f"{api}/search", params={"q": "hi-vis"}).json()
    assert alert["sighting"]["matches"][0]["attribute"] == "hi_vis"
    assert 1 <= answer["likely"] < answer["total"]
    best = answer["results"][0]
    assert (answer["ranker"], best["score"]) == ("weakest", pytest.approx(best["matches"][0]["probability"], abs=1e-3))


def test_the_tutorial_shows_the_examples_as_they_are():
    tutorial = (ROOT / "docs/plugins.md").read_text()
    assert all(path.read_text() in tutorial for example in EXAMPLES for path in example.glob("*.py"))
