"""Times every command, Python call, route and page on a small and a large store.

    python benchmarks/interfaces.py VIDEO [commands] [calls] [routes] [pages] [--sightings 100000] [--stores DIR]

The stores are those of sites.py. Times are wall times, so run it on an idle machine. A command is a new process. A call
is made on a site that has searched once. Routes and pages are the median of three rounds on one server, where a page
counts from its address until nothing in it is busy. It fails if something is left untimed. Cases are exported
untouched, since evidence.py times the blurring.
"""

import argparse
import asyncio
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from inspect import getmembers, isfunction
from pathlib import Path
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from page import OFFLINE, SIX_TERMS, served
from playwright.sync_api import sync_playwright
from sites import make_stores

from passerby import Passerby
from passerby.cli import parser as command_parser
from passerby.core.store import events as e
from passerby.web.app import STATIC
from passerby.web.routes import ROUTES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from receivers import Webhook

COMMON = "black top"
"""A watch that many sightings match."""
START = "2026-01-01 12:00"
ROUNDS = 3
BOX_XYXY = (200, 100, 260, 250)
IS_DRAWN = """(title) => document.title.startsWith(title) && document.querySelector("main")
  && !document.querySelector("[aria-busy]")"""


def unexplained_movement(site, jpeg):
    """Gives the id of one, which is added if the store has none."""
    if not site.unexplained().unexplained:
        name, key, feed = e.sighting_id(), e.blob_key(), site.store.feeds.find(camera="cam1")[0].id
        seen = {"since_offset_us": 0, "until_offset_us": 10**6, "box_xyxy": BOX_XYXY, "size_wh": (768, 576)}
        event = e.NotRecognised(sighting=name, feed=feed, picture=key, size_bytes=len(jpeg), **seen)
        site.store.append([event], [e.Blob(key, name, jpeg)])
    return site.unexplained().unexplained[0].id


class Run:
    """The times of one store. What a round adds to it, it takes away again, and it removes a few sightings."""

    def __init__(self, folder, scratch):
        self.folder, self.scratch, self.seconds = folder, scratch, defaultdict(list)
        self.clip, self.photo = folder.parent / "clip.mp4", folder.parent / "photo.jpg"
        with Passerby(folder) as site:
            self.filmed, self.photographed, self.copies = (
                [result.id for result in site.search(camera=camera, limit=100).results]
                for camera in ("clip", "photo", "cam0")
            )
            self.recordings = [each.id for each in site.recordings.page(camera="cam2", kind="recording").recordings]
            self.photo_recording = site.recordings.page(camera="photo").recordings[0].id
            self.alert = site.inbox.find(limit=1)[0].id
            self.movement = unexplained_movement(site, self.photo.read_bytes())

    @contextmanager
    def timed(self, name):
        began_s = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - began_s)

    def labels(self):
        return zip(self.copies, ["yes", "no"] * 10, strict=False)


def command_names(parser, words=()):
    groups = [action.choices for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not groups:
        return [" ".join(words)]
    return [name for word, below in groups[0].items() for name in command_names(below, (*words, word))]


def commands(run):
    def command(name, *words, data=run.folder):
        line = [sys.executable, "-m", "passerby.cli", *name.partition(",")[0].split(), *words, "--data", data]
        with run.timed(name):
            subprocess.run(line, check=True, stdout=subprocess.DEVNULL)

    with Passerby(run.folder) as site:
        for sighting, value in run.labels():
            site.teacher.label("badge", sighting, value)
    command("teach", "badge")
    command("teach, --remove", "badge", "--remove")
    command("index, a known file", run.clip)
    command("recording index", run.photo_recording)
    command("index", run.photo, "--again")
    command("recording change", run.recordings[-1], "--start", START)
    command("recording remove", run.recordings.pop(), "--yes")
    command("retime", run.clip, "--start", START)
    command("search", SIX_TERMS)
    command("mark", SIX_TERMS, "clear", run.copies[0])
    command("export mot", "--camera", "clip")
    command("export sightings", SIX_TERMS)
    command("export counts", SIX_TERMS)
    command("export description", run.copies[0])
    command("follow", run.copies[0])
    command("case open", "new")
    command("case add", "new", run.filmed[0])
    command("case note", "new", run.filmed[0], "a note")
    command("case take-out", "new", run.filmed[0])
    command("case put-back", "new", run.filmed[0])
    command("case export", "new", run.scratch / "case.zip", "--mode", "untouched")
    command("watch add", "new", SIX_TERMS)
    command("watch mark", "seen", run.alert)
    command("watch notify", "hook")
    command("watch test", COMMON)
    command("camera add", "new", f"folder://{run.scratch}")
    command("camera change", "new", "--area", "site")
    command("token add", "new")
    for name in ("watch list", "watch alerts", "camera list", "token list", "plugins", "models", "doctor", "describe"):
        command(name)
    for name in ("recording list", "case list", "unexplained"):
        command(name)
    for name in ("watch pause", "watch resume", "case show", "token link"):
        command(name, "new")
    for name in ("token revoke", "watch remove", "camera remove", "case remove"):
        command(name, "new")
    command("erase", "--sighting", run.copies.pop(), "--yes")
    command("expire")
    command("rebuild")
    command("backup", run.scratch / "backup")
    command("restore", run.scratch / "backup", data=run.scratch / "restored")
    began_s = time.perf_counter()
    with served(run.folder):
        run.seconds["serve"].append(time.perf_counter() - began_s)
    return command_names(command_parser())


def calls(run):
    def call(name, *arguments, on=None, then=lambda answer: None, **options):
        with run.timed(name):
            then(getattr(on or site, name.partition(",")[0])(*arguments, **options))

    with run.timed("Passerby"):
        site = Passerby(run.folder)
    call("search, the first", SIX_TERMS)
    call("search", SIX_TERMS)
    call("search, in a zone", SIX_TERMS, zone="door")
    call("cameras")
    call("mark", SIX_TERMS, run.copies[0], None)
    call("thumbnail", run.copies[0])
    call("description", run.copies[0])
    call("counts", SIX_TERMS)
    call("export_sightings", SIX_TERMS, then=lambda pieces: sum(map(len, pieces)))
    call("follow", run.copies[0])
    call("draw_box", run.filmed[0], BOX_XYXY)
    call("unexplained")
    call("unexplained_picture", run.movement)
    call("unexplained_for", site.viewer)
    case = site.cases.open("new").id
    site.cases.collect(case, run.filmed[0])
    call("export_case", case, run.scratch / "case.zip", mode="untouched")
    site.cases.remove(case)
    call("index, a known file", run.clip)
    call("index_again", run.photo_recording)
    call("index_async", run.photo, again=True, then=asyncio.run)
    call("set_start", run.clip, START)
    call("correct_clock", "cam0")
    call("export_mot", "clip", then=list)
    for sighting, value in run.labels():
        site.teacher.label("badge", sighting, value)
    call("teach", "badge")
    site.teacher.remove("badge")
    call("erase, a preview", since="1 day ago", preview=True)
    call("erase", sighting=run.copies.pop())
    call("audit", "benchmark", "")
    for name in ("describe", "expire", "rebuild"):
        call(name)
    call("backup", run.scratch / "backup")
    with Passerby(run.scratch / "restored") as empty:
        call("restore", run.scratch / "backup", on=empty)
    call("close")
    return [name for name, _ in getmembers(Passerby, isfunction) if not name.startswith("_")]


def routes(run):
    def ask(name, /, *places, body=None, **query):
        method, path = name.partition(",")[0].split()
        address = url + re.sub(r"{\w+}", "{}", path).format(*map(quote, places)) + "?" + urlencode(query, doseq=True)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
        with run.timed(name), urlopen(Request(address, data, headers, method=method)) as response:
            answer = response.readline() if path == "/api/events" else response.read()
        return json.loads(answer) if response.headers.get_content_type() == "application/json" else None

    def finish(job):
        while (job := ask("GET /api/jobs/{job}", job["id"]))["state"] not in ("done", "failed"):
            time.sleep(0.1)
        return job

    def look(filmed):
        for name in ("attributes", "cameras", "watches", "jobs", "cases", "lessons", "session", "tokens", "audit"):
            ask(f"GET /api/{name}")
        for path in ("/healthz", "/metrics", "/api/health", "/api/openapi.json", "/api/recordings", "/api/targets"):
            ask(f"GET {path}")
        ask("GET /api/recordings/{recording}", run.recordings[0])
        ask("GET /api/unexplained/{movement}/picture", run.movement)
        ask("GET /api/audit, of a rare actor", actor="nobody")
        ask("GET /api/events", after=0)
        for path in ("search", "counts", "export/counts", "export/sightings", "unexplained"):
            ask(f"GET /api/{path}", q=SIX_TERMS)
        ask("GET /api/search/completions", q="red ja")
        for path in ("search", "search/reading", "search/histogram", "search/unexplained"):
            ask(f"POST /api/{path}", body={"q": SIX_TERMS})
        for part in ("", "/thumbnail", "/frame", "/clip", "/footage", "/footage/clip", "/company"):
            ask("GET /api/sightings/{sighting}" + part, filmed)
        ask("GET /api/sightings/{sighting}/journey", run.copies[0])
        ask("POST /api/sightings/{sighting}/boxes", filmed, body={"box": BOX_XYXY})
        ask("GET /api/sightings/{sighting}/original", run.photographed[0])
        ask("GET /api/pictures", sighting=run.copies[:50])
        ask("GET /api/cameras/{camera}/picture", "clip")
        ask("GET /api/alerts")
        for part in ("", "/picture", "/scene", "/held"):
            ask("GET /api/alerts/{alert}" + part, run.alert)
        ask("GET /api/alerts, of one watch", watch="shorts")
        ask("POST /api/trials", body={"query": COMMON})
        ask("POST /api/trials, in a zone", body={"query": COMMON, "zones": ["door"], "dwell_s": 2})

    def change(filmed):
        ask("PUT /api/sightings/{sighting}/start", filmed, body={"start": START})
        ask("PUT /api/sightings/{sighting}/mark", filmed, body={"search": {"q": SIX_TERMS}, "right": None})
        ask("POST /api/cameras", body={"name": "new"})
        ask("PATCH /api/cameras/{camera}", "new", body={"area": "site"})
        ask("POST /api/watches", body={"name": "new", "query": SIX_TERMS})
        ask("PUT /api/watches/{watch}", "new", body={"query": COMMON})
        ask("GET /api/watches/{watch}", "new")
        ask("POST /api/watches/{watch}/pause", "new", body={})
        ask("POST /api/watches/{watch}/resume", "new")
        ask("GET /api/watches/{watch}/false-alerts", "new")
        ask("DELETE /api/watches/{watch}/false-alerts", "new")
        ask("PATCH /api/alerts/{alert}", run.alert, body={"state": "seen"})
        ask("PATCH /api/alerts", body={"state": "new", "ids": [run.alert]})
        ask("POST /api/targets/{target}/test", "hook")
        ask("PUT /api/sightings/{sighting}/journey/{step}", *run.filmed[:2], body={"right": None})
        ask("POST /api/tokens", body={"name": "new"})
        for path in ("cameras/{camera}", "watches/{watch}", "tokens/{token}"):
            ask(f"DELETE /api/{path}", "new")
        ask("POST /api/session", body={"secret": secret})
        ask("DELETE /api/session")
        ask("POST /api/erasures", body={"sighting": run.copies.pop()})

    def collect(filmed):
        case = ask("POST /api/cases", body={"name": "new"})["id"]
        ask("PUT /api/cases/{case}/sightings/{sighting}", case, filmed, body={"search": {"q": SIX_TERMS}})
        ask("PATCH /api/cases/{case}/sightings/{sighting}", case, filmed, body={"note": "a note"})
        ask("GET /api/cases/{case}/export", case, mode="untouched")
        ask("POST /api/cases/{case}/export", case, body={"mode": "untouched"})
        while ask("GET /api/cases/{case}/export/progress", case)["export"]["state"] not in ("done", "failed"):
            time.sleep(0.1)
        ask("GET /api/cases/{case}/export/zip", case)
        ask("DELETE /api/cases/{case}/export", case)
        ask("POST /api/cases/{case}/sightings", case, body={"sightings": run.copies[:50]})
        ask("PUT /api/cases/{case}", case, body={"name": "newer"})
        ask("GET /api/cases/{case}", case)
        ask("DELETE /api/cases/{case}/sightings/{sighting}", case, filmed)
        ask("POST /api/cases/{case}/sightings/{sighting}/return", case, filmed)
        ask("DELETE /api/cases/{case}", case)

    def teach():
        for sighting, value in run.labels():
            ask("PUT /api/lessons/{attribute}/labels/{sighting}", "badge", sighting, body={"value": value})
        ask("GET /api/lessons/{attribute}/labels", "badge")
        ask("GET /api/lessons/{attribute}/next", "badge")
        ask("POST /api/lessons/{attribute}", "badge", body={})
        ask("DELETE /api/lessons/{attribute}", "badge")

    def import_files():
        finish(ask("POST /api/jobs", body={"path": str(run.clip)}))
        # The byte at its end makes it a file that the store does not hold.
        (uploaded,) = finish(ask("POST /api/uploads", body=run.photo.read_bytes() + b"0", name="new.jpg"))["recordings"]
        job = ask("POST /api/recordings/{recording}/index", uploaded)
        ask("DELETE /api/jobs/{job}", job["id"])
        finish(ask("POST /api/jobs/{job}/retry", job["id"]))
        ask("PATCH /api/recordings/{recording}", uploaded, body={"start": START})
        ask("PATCH /api/recordings", body={"recordings": [uploaded], "camera": "cam2"})
        ask("DELETE /api/recordings/{recording}", uploaded)
        ask("POST /api/removals", body={"recordings": [run.recordings.pop()]})

    with Passerby(run.folder) as site:
        secret = site.tokens.add(f"benchmark {time.time_ns()}", "admin")
    with served(run.folder) as link:
        url = link.partition("/#")[0]
        for filmed in run.filmed[:ROUNDS]:
            look(filmed)
            change(filmed)
            collect(filmed)
            teach()
            import_files()
    return [f"{route.method} {route.path}" for route in ROUTES]


def pages(run):
    views = dict(re.findall(r'name: "(\w+)", title: "([^"]+)"', (STATIC / "main.js").read_text()))
    with served(run.folder) as link, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(link)
        page.wait_for_function(IS_DRAWN, arg="Search")
        page.goto(f"{link.partition('#')[0]}#/cases")
        case = page.get_attribute("a[href^='#/case?']", "href").partition("?")[2]
        queries = dict.fromkeys(("search", "counts"), urlencode({"q": SIX_TERMS}))
        queries |= {"camera": "name=cam0", "case": case, "journey": f"id={run.copies[0]}"}
        for name in [*views] * ROUNDS:
            page.goto("about:blank")
            with run.timed(name):
                page.goto(f"{link.partition('#')[0]}#/{name}?{queries.get(name, '')}")
                page.wait_for_function(IS_DRAWN, arg=f"{views[name]} ")
            assert not page.query_selector("main .problem"), name
    return list(views)


def medians_ms(kind, folder):
    with tempfile.TemporaryDirectory() as scratch, Webhook() as hook:
        (folder / "passerby.toml").write_text(f'[notify.hook]\nurl = "{hook.url}"')
        names = kind(run := Run(folder, Path(scratch)))
    if untimed := set(names) - {name.partition(",")[0] for name in run.seconds}:
        sys.exit(f"Not timed: {', '.join(sorted(untimed))}")
    return {name: 1000 * statistics.median(times) for name, times in run.seconds.items()}


def report(kind, stores, sizes):
    small, large = (medians_ms(kind, stores / str(size)) for size in sizes)
    print(f"{kind.__name__ + ', in ms':52}{sizes[0]:9,}{sizes[1]:9,}  ratio")
    for name in sorted(large, key=large.get, reverse=True):
        print(f"  {name:50}{small[name]:9,.0f}{large[name]:9,.0f}{large[name] / small[name]:7.1f}", flush=True)


if __name__ == "__main__":
    kinds = {kind.__name__: kind for kind in (commands, calls, routes, pages)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("kinds", nargs="*", help="by default, all four")
    parser.add_argument("--sightings", type=int, default=100_000, help="of the large store")
    parser.add_argument("--stores", type=Path, help="keep the stores in this folder, or take those that are there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        stores, sizes = (arguments.stores or Path(temporary)).resolve(), (1000, arguments.sightings)
        make_stores(arguments.video, stores, sizes)
        for name in arguments.kinds or kinds:
            report(kinds[name], stores, sizes)
