"""Listing recordings, putting them right and removing them."""

import asyncio
import io
import json
import threading
from datetime import timedelta
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from serving import Client, running
from stores import NOON, add_feed, add_sighting
from traces import add_person, files_holding, rebuilds_alike, samples, until

from passerby import UsageError
from passerby.cli import main
from passerby.core.errors import ConflictError
from passerby.core.ingest.writer import SightingWriter
from passerby.core.store import events as e


def finished(store, *arguments, **options):
    store.append([e.FeedFinished(feed=(feed := add_feed(store, *arguments, **options)))])
    return feed


def photo(shade):
    return cv2.imencode(".jpg", np.full((64, 64, 3), shade, np.uint8))[1].tobytes()


def test_the_list_is_paged_and_filtered_and_leaves_out_cameras(database, site):
    same = sorted((finished(site.store, "gate", kind="photo", seconds=0) for _ in range(3)), reverse=True)
    late = add_feed(site.store, "Yard", NOON + timedelta(days=1), 90, location="/footage/100%_Late.mp4")
    add_sighting(site.store, late, {"hat=yes": 1})
    add_feed(site.store, "door", kind="live")

    first = site.recordings.page(limit=2)
    second = site.recordings.page(limit=2, cursor=first.next)
    assert [each.id for each in first.recordings + second.recordings] == [late, *same]
    assert (first.total, second.next) == (4, None)
    newest = first.recordings[0]
    assert (newest.name, newest.length_s, newest.sightings, newest.state) == ("100%_Late.mp4", 90, 1, "unfinished")
    for only_it in ({"name": "%_late"}, {"camera": "Yard"}, {"kind": "recording"}, {"since": "2026-12-27"}):
        assert [each.id for each in site.recordings.all(**only_it)] == [late]
    assert [each.id for each in site.recordings.all(state="indexed")] == same


def test_sightings_and_coverage_follow_a_change_and_a_time_can_be_undone(database, site):
    add_sighting(site.store, feed := finished(site.store, "lobby", seconds=60), {"hat=yes": 1}, at_s=10)
    finished(site.store, "Gate", NOON - timedelta(days=9))
    assert site.search().total == 1

    site.recordings.change(feed, start="2026-12-20 08:00")
    changed = site.recordings.change(feed, camera="gate", start="2026-12-20 09:00")
    assert (changed.camera, changed.start_before_correction) == ("Gate", NOON)
    answer = site.search(camera="Gate", since="2026-12-20 09:00", until="2026-12-20 10:00")
    assert ([x.start - changed.start for x in answer.results], answer.coverage[0].searched_s) == (
        [timedelta(seconds=10)],
        60,
    )
    assert list(site.searcher.cameras(site.viewer)) == ["Gate"]

    undone = site.recordings.change(feed, undo_start=True)
    assert (undone.start, undone.start_before_correction) == (NOON, None)
    assert site.search().results[0].start == NOON + timedelta(seconds=10)
    assert rebuilds_alike(site.store)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "Say what to change"),
        ({"start": "2062-12-26 14:00", "camera": "gate"}, "in the future"),
        ({"start": "0026-12-26T14:00"}, "year"),
        ({"start": "2026-02-30 14:00"}, "not a date or time that exists"),
        ({"start": "2026-12-01 14:00", "camera": " "}, "name"),
        ({"undo_start": True}, "nothing to undo"),
    ],
)
def test_an_impossible_change_is_refused_whole(site, changes, cause):
    before = site.recordings.get(feed := finished(site.store))
    with pytest.raises(UsageError, match=cause):
        site.recordings.change(feed, **changes)
    assert (site.recordings.get(feed), site.store.audit.newest(1)) == (before, [])


def test_people_are_joined_across_files_only_while_those_meet(site):
    first, second = (finished(site.store, name, NOON + timedelta(seconds=s), 10) for name, s in (("a", 0), ("b", 10)))
    stays = add_sighting(site.store, first, {"hat=yes": 1}, at_s=5)
    add_sighting(site.store, second, {"hat=yes": 1})
    totals = []
    for camera in ("a", "b", "a"):
        site.recordings.change(second, camera=camera)
        totals.append(site.search().total)
    assert totals == [1, 2, 1]
    site.recordings.remove(second)
    assert [(x.id, (x.end - x.start).seconds) for x in site.search().results] == [(stays, 5)]
    assert rebuilds_alike(site.store)


def test_a_removed_recording_leaves_no_picture_name_or_coverage(site):
    who = add_person(site.store, feed := finished(site.store, "wrong", location="/footage/holiday.mp4"))
    add_sighting(site.store, finished(site.store), {"hat=yes": 1})
    site.teacher.label("apron", who, "yes")
    needles = samples(site.store, f"{who}/torso")
    due = site.recordings.remove(feed, preview=True)
    assert (due.sightings, due.labelled, due.originals_kept, site.search().total) == (1, 1, 1, 2)

    assert site.recordings.remove(feed) == due
    answer = site.search()
    assert (answer.total, [each.camera for each in answer.coverage], site.store.labels.find()) == (1, ["lobby"], [])
    assert json.loads(site.store.audit.newest(1, action="recording.remove")[0].detail)["file"] == "/footage/holiday.mp4"
    assert rebuilds_alike(site.store)
    site.close()
    assert files_holding(site.store.folder, needles) == []


def test_a_removal_that_is_cut_off_leaves_nothing_that_counts_as_searched(site, monkeypatch):
    add_sighting(site.store, feed := finished(site.store), {"hat=yes": 1})
    monkeypatch.setattr(site.store.log, "forget", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        site.recordings.remove(feed)
    monkeypatch.undo()
    assert (site.recordings.get(feed).state, site.search().coverage[0].searched_s) == ("unfinished", 0)
    site.recordings.remove(feed)
    assert site.recordings.page().total == 0


def test_one_that_is_being_indexed_is_not_removed(site):
    feed = add_feed(site.store)
    with site.store.database.lock("file", feed):
        assert site.recordings.get(feed).state == "indexing"
        with pytest.raises(ConflictError, match="being indexed"):
            site.recordings.remove(feed)


def test_the_command_line_changes_reads_again_and_removes_but_keeps_the_file(site, video, tmp_path, capsys):
    def run(*words, status=0):
        assert main(["--data", str(site.store.folder), "recording", *words]) == status
        return capsys.readouterr()

    (path := tmp_path / "yard_20261226_140000.ts").write_bytes(video[1])
    people = site.index(path).sightings
    (listed,) = json.loads(run("list", "--json").out)
    assert (listed["camera"], listed["state"], listed["sightings"]) == ("yard", "indexed", people)
    assert "in the future" in run("change", listed["id"], "--start", "2062-12-26 14:00", status=2).err
    assert (
        "gate    2026-12-25 09:00:00"
        in run("change", listed["id"], "--camera", "gate", "--start", "2026-12-25 9:00").out
    )
    assert site.index(path).skipped == 1

    before = {result.id for result in site.search().results}
    assert "Indexed 1 file" in run("index", listed["id"]).out
    after = site.search(camera="gate", since="2026-12-25 09:00", until="2026-12-25 09:01").results
    assert len(after) == people > 0
    assert not before & {result.id for result in after}

    assert "Your own files are not changed" in run("remove", listed["id"], "--yes").out
    assert (path.read_bytes(), run("list", "--json").out) == (video[1], "[]\n")


def test_an_upload_is_cancelled_retried_and_removed_with_its_file(site, video, monkeypatch):
    reached, let_go, write = threading.Event(), threading.Event(), SightingWriter.write_when_room

    async def never_finish(*arguments):
        if not let_go.is_set():
            reached.set()
            await asyncio.Event().wait()
        await write(*arguments)

    def ended(job):
        return until(lambda: (now := client.ok("GET", f"/api/jobs/{job['id']}"))["state"] in ("done", "failed") and now)

    monkeypatch.setattr(SightingWriter, "write_when_room", never_finish)
    with running(site) as (url, *_):
        client = Client(url, site.tokens.add("desk"))
        sent = (("Jane Roe.ts", video[1]), ("waits.ts", video[0]), ("broken.mp4", b"no video"))
        job, waiting, broken = (client.post("/api/uploads", params={"name": x}, data=data).json() for x, data in sent)
        assert reached.wait(60)
        for each in (waiting, job):
            client.ok("DELETE", f"/api/jobs/{each['id']}")
        assert "Send it again" in client.post(f"/api/jobs/{waiting['id']}/retry").json()["error"]["message"]
        assert ended(broken)["failures"][0].startswith("broken.mp4: ")
        (partial,) = client.ok("GET", "/api/recordings", name=job["upload"])["recordings"]
        assert partial["state"] == "unfinished"

        let_go.set()
        assert ended(client.ok("POST", f"/api/jobs/{job['id']}/retry"))["recordings"] == [partial["id"]]
        assert client.ok("GET", f"/api/recordings/{partial['id']}")["state"] == "indexed"
        assert Client(url, site.tokens.add("other")).delete(f"/api/recordings/{partial['id']}").status_code == 403
        assert client.ok("POST", "/api/removals", {"recordings": [partial["id"]]})["uploads_removed"] == ["Jane Roe.ts"]
    trail = {(row.action, row.detail) for row in site.store.audit.newest(99)}
    assert {(action, json.dumps({"upload": job["upload"]})) for action in ("index.cancel", "index.retry")} <= trail
    assert (list(site.store.folder.glob("uploads/*")), site.search().total) == ([], 0)
    site.close()
    assert files_holding(site.store.folder, [b"Jane Roe.ts"]) == []


def test_uploaded_photos_share_a_camera_and_keep_their_own_time_and_a_zip_goes_with_the_last(site):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("IMG_20261220_100000.jpg", photo(1))
        archive.writestr("b.jpg", photo(90))
    with running(site) as (url, *_):
        desk, options = (
            Client(url, site.tokens.add("desk")),
            {"fallback_start": "2026-12-01T10:00", "detector": "whole-person"},
        )
        for name, data in (("alice.jpg", photo(200)), ("both.zip", content.getvalue())):
            desk.post("/api/uploads", params=options | {"name": name}, data=data)
        until(lambda: all(job["state"] == "done" for job in desk.ok("GET", "/api/jobs")["jobs"]))
    found = {each.name: each for each in site.recordings.all()}
    assert {name: (f"{each.start:%d %H}", each.start_is_guess) for name, each in found.items()} == {
        "IMG_20261220_100000.jpg": ("20 09", False),
        "alice.jpg": ("01 09", False),
        "b.jpg": ("01 09", True),
    }
    assert found["alice.jpg"].camera == "uploads"
    zipped = site.search(recording=site.store.uploads.id_of(found["b.jpg"].source)).results
    assert {result.source for result in zipped} == {each.source for each in found.values() if ".zip/" in each.source}
    first, last = (site.recordings.remove(found[name].id) for name in ("b.jpg", "IMG_20261220_100000.jpg"))
    assert (first.uploads_kept, last.uploads_removed) == (["both.zip"], ["both.zip"])
    assert [path.name for path in site.store.folder.glob("uploads/*/*")] == ["alice.jpg"]


def test_a_watched_folder_passes_over_what_was_removed_until_someone_indexes_it(open_at, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("passerby.core.imports.watched_folder.SETTLE_S", 0)
    (path := tmp_path / "door/a.jpg").parent.mkdir()
    path.write_bytes(photo(1))
    site = open_at(tmp_path / "data", f"[cameras.door]\nurl = 'folder://{path.parent}'\ndetector = 'whole-person'")
    site.recordings.remove(*site.index(path, camera="door").recordings)
    with running(site):
        until(lambda: "door: passed over removed recording (1)" in caplog.text)
    assert site.recordings.page().total == 0
    assert site.index(path, camera="door").sightings == 1
