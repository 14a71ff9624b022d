import asyncio

from servers import transcode

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.service import Service


async def test_a_watch_alerts_on_an_attribute_that_another_process_taught(site, draw, sample_video, tmp_path):
    clip = transcode(sample_video, tmp_path / "campus.mp4", frames=30)
    service = Service(site, [f"replay://{clip}"])
    draw(tmp_path / "in/yes", 6, top_bgr=(25, 25, 25))
    draw(tmp_path / "in/no", 6, top_bgr=(0, 140, 255))
    with Passerby(site.store.folder) as other:
        await other.teacher.teach("livery", tmp_path / "in")
        other.watches.save(Watch(name="staff", query="livery"))
    async with service, asyncio.timeout(60):
        while not (alerts := site.watches.alerts()):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
    assert [match.attribute for match in alerts[0].sighting.matches] == ["livery"]
