"""What users made or erased, when a file is read again, grows, moves or is sent again."""

import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from living import serve
from serving import Client, running
from stores import projections
from traces import collect, files_holding, rebuilds_alike, until


def people(site):
    return sorted(site.search().results, key=lambda result: result.box)


def upload(client, name, data):
    job = client.post("/api/uploads", params={"name": name}, data=data).json()
    return until(lambda: (now := client.ok("GET", f"/api/jobs/{job['id']}"))["state"] in ("done", "failed") and now)


@pytest.mark.parametrize("how", ["grown", "again", "again with another detector's boxes"])
def test_what_users_made_and_erased_outlives_a_new_analysis(open_site, video, tmp_path, monkeypatch, how):
    site, (whole, half) = open_site(), video
    (path := tmp_path / "yard.ts").write_bytes(half if how == "grown" else whole)
    site.index(path)
    erased, marked, labelled = people(site)[:3]
    site.set_start(path, "2026-12-26 14:00")
    site.erase(sighting=erased.id)
    site.mark("", marked.id, False)
    site.teacher.label("apron", labelled.id, "yes")
    if how != "again":
        collect(site.store, labelled.id, "the one")
    before = people(site)
    if how == "again with another detector's boxes":
        monkeypatch.setattr("passerby.core.ingest.draft.rounded", lambda box: tuple(side + 1.0 for side in box))

    path.write_bytes(whole)
    assert site.index(path, again=how != "grown", camera="gate").failures == []

    now = [result for result in people(site) if result.start <= max(old.start for old in before)]
    assert [(result.camera, result.mark) for result in now] == [("gate", result.mark) for result in before]
    assert [result.start for result in now] == [result.start for result in before]
    assert [topic.labels for topic in site.teacher.topics()] == [{"yes": 1}]
    assert [item.note for item in projections(site.store)["case_items"]] == ["the one"] * (how != "again")
    if how == "grown":
        assert all(new.end > old.end + timedelta(seconds=1) for new, old in zip(now[:2], before, strict=False))
    else:
        assert {marked.id, labelled.id} <= {result.id for result in now}
    assert rebuilds_alike(site.store)


def test_a_recording_is_followed_when_another_takes_its_place(site, video, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    (path := archive / "current.ts").write_bytes(video[1])
    site.index(archive)
    first = {result.id for result in people(site)}
    path.rename(archive / "monday.ts")
    path.write_bytes(video[1].replace(b"x264", b"x265"))
    site.index(archive)
    assert {(result.id in first, Path(result.source).name) for result in people(site)} == {
        (True, "monday.ts"),
        (False, "current.ts"),
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_cut_short_copy_and_the_whole_file_list_everyone_once(site, video, tmp_path, order):
    for name, data in [("cut.ts", video[1]), ("whole.ts", video[0])][::order]:
        (tmp_path / name).write_bytes(data)
        site.index(tmp_path / name)
    assert {Path(result.source).name for result in people(site)} == {"whole.ts"}


def test_an_upload_plays_and_is_erased_after_its_folder_has_moved(site, open_at, video, tmp_path):
    secret = site.tokens.add("root", "admin")
    with running(site) as (url, *_):
        upload(Client(url, secret), "a.ts", video[1])
    site.close()
    moved = open_at(site.store.folder.rename(tmp_path / "moved"))
    first = people(moved)[0]
    with running(moved) as (url, *_):
        assert Client(url, secret).get(f"/api/sightings/{first.id}/frame").status_code == 200
    assert moved.erase(camera=first.camera).uploads_removed == (first.source,)
    assert list(tmp_path.glob("moved/uploads/*")) == []


def test_an_erased_upload_leaves_no_name_and_is_not_stored_again(site, video):
    with running(site) as (url, *_):
        client = Client(url, site.tokens.add("root", "admin"))
        upload(client, "Jane Roe leaving.ts", video[1])
        client.ok("PUT", f"/api/sightings/{people(site)[0].id}/start", {"start": "2026-12-26 14:00"})
        for result in people(site):
            client.ok("POST", "/api/erasures", {"sighting": result.id})
        job = upload(client, "Jane Roe leaving.ts", video[1])
    assert (list(site.store.folder.glob("uploads/*")), people(site), job["skipped"]) == ([], [], 0)
    assert "was erased" in job["failures"][0]
    assert rebuilds_alike(site.store)
    site.close()
    assert files_holding(site.store.folder, [b"Jane Roe"]) == []


def test_half_an_upload_is_in_no_backup_and_goes_at_the_next_start(site, tmp_path):
    folder, log = site.store.folder, site.store.folder.parent / "serve.log"
    head = f"Authorization: Bearer {site.tokens.add('desk')}\r\nHost: here\r\nContent-Length: 9000000\r\n\r\n"
    with serve(folder) as process:
        url = urlsplit(until(lambda: log.read_text().partition("Serving on ")[2].split())[0])
        with socket.create_connection((url.hostname, url.port)) as sender:
            sender.sendall(f"POST /api/uploads?name=half.mp4 HTTP/1.1\r\n{head}".encode() + bytes(2_000_000))
            until(lambda: [path for path in folder.glob("uploads/*/half.mp4") if path.stat().st_size])
            process.kill()
            process.wait()
    site.backup(tmp_path / "copy")
    assert list(tmp_path.glob("copy/uploads/*")) == []
    with running(site):
        assert list(folder.glob("uploads/*")) == []


def test_what_a_watched_folder_stores_expires_and_an_import_stays(open_at, video, tmp_path, monkeypatch):
    monkeypatch.setattr("passerby.core.imports.watched_folder.SETTLE_S", 0)
    (drop := tmp_path / "drop").mkdir()
    site = open_at(tmp_path / "data", f'[cameras.gate]\nurl = "folder://{drop}"')
    ages = {"imported": 40, "old": 40, "young": 20, "reset clock": 4000}
    for number, (name, days) in enumerate(ages.items()):
        path = drop / f"{name}.{datetime.now(UTC) - timedelta(days):%Y%m%d_%H%M%S}Z.ts"
        path.write_bytes(video[1].replace(b"x264", b"x26%d" % number))
        if name == "imported":
            site.index(path, camera="gate")
    with running(site):
        until(lambda: sum(feed.finished for feed in projections(site.store)["feeds"]) == 4)
    site.expire()
    assert site.index(drop).skipped == 4
    assert {Path(result.source).name.partition(".")[0] for result in people(site)} == ages.keys() - {"old"}
    assert rebuilds_alike(site.store)
