"""Plays a recording once, as if it were a camera: `replay:///path/clip.mp4`."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from passerby.core.sdk import Feed, Packet, Picture

from .videos import Files

SCHEME = "replay://"
LONGEST_PAUSE_US = 5_000_000
"""A longer break in the recording is skipped, or the camera would count as stalled."""


class Replay:
    def __init__(self, timezone: ZoneInfo) -> None:
        self._files = Files(timezone)

    def find(self, location: str) -> list[str]:
        return [location] if location.lower().startswith(SCHEME) else []

    def open(self, location: str) -> Feed:
        return Feed(location, "live")

    def read(self, feed: Feed) -> Iterator[Packet | Picture]:
        typed = Path(feed.location[len(SCHEME) :]).expanduser()
        path = typed if typed.exists() else Path(unquote(str(typed)))
        start_us = None
        for packet in self._files.read(Feed(str(path.absolute()), "recording")):
            now_us = time.time_ns() // 1000
            if start_us is None or start_us + packet.at_us > now_us + LONGEST_PAUSE_US:
                start_us = now_us - packet.at_us + (0 if start_us is None else LONGEST_PAUSE_US)
            time.sleep(max(start_us + packet.at_us - now_us, 0) / 1e6)
            yield replace(packet, at_us=start_us + packet.at_us)
