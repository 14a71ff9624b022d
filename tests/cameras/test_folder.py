import asyncio
import os
import shutil

import av
from living import state
from servers import until

from passerby.core.alerts.models import Watch
from passerby.core.imports import watched_folder as folder
from passerby.core.service import Service


async def test_a_file_is_imported_once_it_is_complete_and_never_alerts(make_site, clips, tmp_path, monkeypatch):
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
    site.watches.save(Watch(name="anyone", query="anyone"))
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
    assert site.watches.alerts() == []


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
