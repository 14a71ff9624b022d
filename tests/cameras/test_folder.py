import asyncio
import os
import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import av
import pytest
from living import state
from servers import until

from passerby.core.alerts.models import Watch
from passerby.core.config import Camera
from passerby.core.imports import watched_folder as folder
from passerby.core.imports.freshness import is_fresh
from passerby.core.service import Service


async def test_a_file_is_imported_once_it_is_complete(make_site, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_S", 1.5)
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.1)
    whole, inbox = tmp_path / "whole.ts", tmp_path / "inbox"
    with av.open(str(clips["h264"])) as given, av.open(str(whole), "w") as made:
        stream = made.add_stream_from_template(given.streams.video[0])
        for packet in (packet for packet in given.demux() if packet.size):
            packet.stream = stream
            made.mux(packet)
    content = whole.read_bytes()
    site = make_site(gate=f"folder://{inbox}")
    async with Service(site) as service:
        await until(lambda: "no folder" in (state(service, "gate").problem or ""))
        inbox.mkdir()
        with (inbox / "a.ts").open("wb", buffering=0) as file:
            for first in range(20):
                file.write(content[first * len(content) // 30 : (first + 1) * len(content) // 30])
                await asyncio.sleep(0.1)
            assert site.search().total == 0
            # The writer pauses for so long that the half is taken for the whole.
            half = {result.id for result in await until(lambda: site.search().results)}
            file.write(content[20 * len(content) // 30 :])
        await until(lambda: (found := site.search().results) and half.isdisjoint(result.id for result in found))
        await until(lambda: site.search().coverage[0].searched_s > 3.5)
    assert {result.camera for result in site.search().results} == {"gate"}


async def test_a_failed_file_is_tried_again_and_an_unreadable_subfolder_is_named(
    make_site, clips, tmp_path, monkeypatch
):
    for name, value in {"SETTLE_S": 0, "SCAN_EVERY_S": 0.1, "RETRY_AFTER_S": (0.5,) * 100}.items():
        monkeypatch.setattr(folder, name, value)
    (tmp_path / "inbox/locked").mkdir(parents=True)
    shutil.copy(clips["h264"], tmp_path / "inbox")
    (cue := tmp_path / "cue").write_text("raise")
    site, scandir = (
        make_site(f'[plugins.moody]\ncue = "{cue}"', ["moody"], gate=f"folder://{tmp_path}/inbox"),
        os.scandir,
    )

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    async with Service(site) as service:
        await until(lambda: "on cue" in (state(service, "gate").problem or ""))
        assert "locked (Permission denied)" in state(service, "gate").problem
        cue.unlink()
        await until(lambda: site.search("cape").likely and "on cue" not in state(service, "gate").problem)
        assert state(service, "gate").state == "impaired"
        monkeypatch.setattr(os, "scandir", scandir)
        await until(lambda: state(service, "gate").state == "live")


async def test_a_fresh_clip_alerts_and_an_old_one_never_does(make_site, clips, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_S", 0)
    (inbox := tmp_path / "inbox").mkdir()
    site = make_site(door=f"folder://{inbox}")
    site.watches.save(Watch(name="anyone", query="anyone"))
    now = datetime.now(site.config.timezone).replace(microsecond=0) + timedelta(seconds=1)
    # Both are later than the watch, which alerts for nothing before its own time.
    for clip, start in ((clips["h264"], now), (clips["h265"], now + timedelta(minutes=1))):
        late = shutil.copy(clip, inbox / f"door_{start:%Y%m%d_%H%M%S}.mp4")
    os.utime(late, (time.time() - 3600,) * 2)
    async with Service(site):
        await until(lambda: len(site.store.feeds.find(finished=True)) == 2 and site.watches.alerts())
    assert {alert.sighting.start < now + timedelta(seconds=5) for alert in site.watches.alerts()} == {True}
    assert len({result.source for result in site.search().results}) == 2


@pytest.mark.parametrize(
    ("began_min", "length_min", "written_min", "fresh"),
    [(-1, 1, 0, True), (-70, 60, -10, True), (-61, 1, 0, False), (60, 1, 0, False), (0, 1, -60, False)],
)
def test_a_clip_is_fresh_if_it_has_just_ended_and_just_been_written(
    tmp_path, began_min, length_min, written_min, fresh
):
    (path := tmp_path / "a.mp4").touch()
    os.utime(path, (time.time() + 60 * written_min,) * 2)
    assert is_fresh(str(path), round((time.time() + 60 * began_min) * 1e6), length_min * 60 * 10**6) == fresh


async def test_new_clips_pass_a_backlog_and_a_wrong_clock_is_named(make_site, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_S", 0)
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.01)
    (inbox := tmp_path / "inbox").mkdir()
    for number in range(20):
        (inbox / f"{number}.mp4").touch()
        os.utime(inbox / f"{number}.mp4", (time.time() - 100 + number,) * 2)
    jobs = []
    queue = Mock(line_up=lambda _, job: jobs.append(job))
    runner = folder.FolderRunner("door", Camera(url=f"folder://{inbox}"), make_site().registry, queue)
    running = asyncio.create_task(runner.run())
    new, backlog = await until(lambda: jobs)
    assert ([int(Path(path).stem) for path in new.paths], len(backlog.paths)) == ([*range(12, 20)], 12)
    for number, fresh in enumerate([0, 0, 0, 1]):
        assert (
            (runner.health().state == "impaired") == ("clock_offset_s" in str(runner.health().problem)) == bool(fresh)
        )
        new.state, new.summary.indexed, new.summary.fresh = "done", 1, fresh
        jobs.clear()
        (inbox / f"next{number}.mp4").touch()
        (new,) = await until(lambda: jobs)
    await until(lambda: runner.health().state == "live")
    running.cancel()
