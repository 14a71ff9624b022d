import asyncio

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
