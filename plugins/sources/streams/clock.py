"""Puts a stream's packets on this machine's clock."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from passerby.core.sdk import Packet, SourceError

if TYPE_CHECKING:
    import av

BURST_S = 0.3
JUMP_US = 5_000_000
MOST_EARLY_US, MOST_LATE_US = 3_000_000, 20_000_000
SLEW_US = 1000


def stamped(packets: Iterator["av.Packet[av.VideoStream]"]) -> Iterator[Packet]:
    # What was buffered while the stream opened comes all at once. The newest of it tells how the two clocks stand.
    burst, deadline = [], time.monotonic() + BURST_S
    arrivals = ((packet, time.time_ns() // 1000, _own_us(packet)) for packet in packets)
    for arrival in arrivals:
        burst.append(arrival)
        if time.monotonic() > deadline:
            break
    clock = CameraClock([(now_us, own_us) for _, now_us, own_us in burst if own_us is not None])
    for packet, now_us, own_us in chain(burst, arrivals):
        yield Packet(clock.read(now_us, own_us), packet)


def _own_us(packet: "av.Packet[av.VideoStream]") -> int | None:
    return None if packet.pts is None else round(packet.pts * packet.time_base * 10**6)


class CameraClock:
    """Spaces frames as the camera does, and holds them to this machine's clock, since cameras' own are often wrong."""

    def __init__(self, samples: list[tuple[int, int]]) -> None:
        """The samples are pairs of a packet's arrival and its own time."""
        self._anchor_us = min((now_us - own_us for now_us, own_us in samples), default=None)
        self._last_us = None if self._anchor_us is None else self._anchor_us + samples[0][1] - 2 * SLEW_US

    def read(self, now_us: int, own_us: int | None) -> int:
        if own_us is None:  # RTSP's first packet has no time either.
            earliest_us = now_us if self._last_us is None else self._last_us + SLEW_US
            self._last_us = max(earliest_us, now_us) if self._anchor_us is None else earliest_us
            return self._last_us
        if self._anchor_us is None or abs(self._anchor_us + own_us - (self._last_us or 0)) > JUMP_US:
            self._anchor_us = now_us - own_us
        late_us = now_us - self._anchor_us - own_us
        if not -MOST_EARLY_US < late_us < MOST_LATE_US:  # A new connection sets the clock afresh.
            raise SourceError("The stream's clock does not keep pace with this machine's.")
        # A network only ever delays, so a packet that seems early counts for more than one that seems late.
        self._anchor_us += max(-SLEW_US, min(late_us, SLEW_US // 10))
        self._last_us = self._anchor_us + own_us
        return self._last_us
