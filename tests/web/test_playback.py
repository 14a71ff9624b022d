"""The player's footage: the whole pass, and what came before and after, upright."""

import io
import secrets
from datetime import timedelta

import av
import cv2
import numpy as np
from stores import NOON, add_feed, add_sighting

from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.packing import to_us


def spans(client, sighting):
    parts = client.ok("GET", f"/api/sightings/{sighting}/footage")["parts"]
    return [(part["offset"], part["offset"] + part["length_s"], part["is_pass"]) for part in parts]


def test_parts_hold_a_long_pass_whole_and_stop_short_of_someone_who_was_erased(world):
    client, feed = world.client("viewer"), add_feed(world.store, seconds=200)
    sighting, erased = (add_sighting(world.store, feed, {}, at_s=at_s, seconds=57) for at_s in (22, 100))
    whole = [(0, 5, False), (5, 20, False), (20, 50, True), (50, 80, True), (80, 81, True), (81, 96, False)]
    assert spans(client, sighting)[:6] == whole
    assert spans(client, sighting)[-1] == (186, 200, False)
    world.site.erase(sighting=erased)
    assert spans(client, sighting) == [*whole, (96, 100, False)]


def test_the_player_goes_on_into_the_next_file_and_everything_is_turned_upright(world):
    client, feeds = world.client(), [secrets.token_hex(8) for _ in range(2)]
    for number, feed in enumerate(feeds):
        found = world.site.registry.sources["files"].open(str(world.video(f"{number}.mp4")))
        fields = {"location": found.location, "kind": "recording", "fingerprint": found.fingerprint, "camera": "lobby"}
        start_us = to_us(NOON + timedelta(seconds=10 * number))
        world.store.append(
            [e.FeedStarted(feed=feed, detector="scout", start_us=start_us, start_is_guess=False, **fields)]
        )
        world.store.append([e.Covered(feed=feed, since_offset_us=0, until_offset_us=10**7), e.FeedFinished(feed=feed)])
    sighting = add_sighting(world.store, feeds[0], {}, at_s=1, seconds=1)
    with world.store.write() as connection:
        connection.execute(t.sightings.update().values(turn=90))

    assert spans(client, sighting) == [(0, 4, True), (4, 10, False), (0, 10, False)]
    *_, later, following = client.ok("GET", f"/api/sightings/{sighting}/footage")["parts"]
    assert following["start"] == "2026-12-26T12:00:10Z"
    for part, bar_px in ((later, 60), (following, 20)):
        with av.open(io.BytesIO(client.get(part["url"]).content)) as container:
            pixels = next(container.decode(video=0)).to_ndarray(format="bgr24")
        assert (pixels.shape, np.count_nonzero(pixels[:, 60, 1] > 128)) == ((160, 120, 3), bar_px)
    assert client.get(f"/api/sightings/{sighting}/footage/clip", params={"start_us": 1}).status_code == 404
    frame = cv2.imdecode(np.frombuffer(client.get(f"/api/sightings/{sighting}/frame").content, np.uint8), 1)
    assert frame[10, -10, 0] > 200
