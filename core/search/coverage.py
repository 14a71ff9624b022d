"""Which footage a search looked at, so that "nobody" is never mistaken for "not analysed"."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from passerby.core.config import Camera
from passerby.core.health import BLINDNESS, Blindness
from passerby.core.query.request import Request
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.answer import Coverage, Gap
from passerby.core.search.filters import overlapping, weekly_spans_us
from passerby.core.search.options import searched_cameras
from passerby.core.store.packing import DAY_US, from_us, span_us, to_us
from passerby.core.store.queries.base import Wanted
from passerby.core.store.store import Store
from passerby.core.viewer import Viewer

LISTED_GAPS = 20
SHORTEST_GAP_US = 1_000_000
"""A recorder's files rarely meet exactly, and nobody passes in less."""
LATELY_US = 30_000_000
"""A running camera writes its coverage more often."""
NO_SPANS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class SearchedTime:
    """Of one camera. Spans are rows of since and until, in order and apart."""

    camera: str
    spans: Numbers
    photos_us: Numbers
    gaps: Numbers
    reasons: Mapping[int, Blindness] = field(default_factory=dict)
    """Of the gaps in which the camera was blind, by their beginning."""
    unexplained: int = 0


def in_recordings(
    store: Store, request: Request, ids: Collection[str], viewer: Viewer
) -> tuple[Request, Wanted | None]:
    """The part of the request's time and place that they span, and their feeds. Without any, it is all of them."""
    if not ids:
        return request, None
    cameras, since_us, until_us = store.recordings.extent(feeds := store.recordings.named(ids, viewer))
    asked_since_us, asked_until_us = span_us(request.since, request.until)
    since_us, until_us = max(since_us, asked_since_us), min(until_us, asked_until_us)
    names = tuple(name for name in cameras if request.cameras is None or name in request.cameras)
    return replace(request, cameras=names, since=from_us(since_us), until=from_us(max(since_us, until_us))), feeds


def read_coverage(
    store: Store, request: Request, cameras: Mapping[str, Camera], zone: ZoneInfo, now: datetime
) -> list[Coverage]:
    return list(map(summarise, searched_time(store, request, cameras, zone, now)))


def searched_time(
    store: Store,
    request: Request,
    cameras: Mapping[str, Camera],
    zone: ZoneInfo,
    now: datetime,
    among: Wanted | None = None,
) -> Iterator[SearchedTime]:
    """One entry for each camera that the request covers, from the feeds `among`. Time still to come is no gap."""
    since_us = to_us(request.since) if request.since else None
    until_us = to_us(request.until) if request.until else None
    with store.read():
        asked_us = span_us(request.since, request.until)
        video, photos = store.feeds.coverage(*asked_us, among), store.feeds.photo_times(*asked_us, among)
        blind_time, erased = store.feeds.blind_time(*asked_us, among), store.feeds.erased_time()
        unexplained = store.unexplained.spans(*asked_us, among)
    for name, camera in sorted(searched_cameras(request, cameras).items()):
        # Time from which someone was erased must not read as "nobody there".
        spans, taken_us = _less(video.get(name, NO_SPANS), erased.get(name)), photos.get(name, NO_SPANS[:, 0])
        blind = {why: _less(blind_time[name, why], erased.get(name)) for why in BLINDNESS if (name, why) in blind_time}
        moved = unexplained.get(name, NO_SPANS)
        moments_us = np.concatenate([spans, taken_us, moved, *blind.values()], axis=None)
        if not len(moments_us) and since_us is None:
            yield SearchedTime(name, NO_SPANS, taken_us, NO_SPANS)
            continue
        # An open end stops where the footage does, unless the camera should be running now.
        first_us = int(moments_us.min()) if since_us is None else since_us
        newest_us = int(moments_us.max(initial=first_us))
        is_expected = bool(request.since or request.until or camera.url)
        last_us = max(newest_us, to_us(now)) if is_expected else newest_us
        last_us = last_us if until_us is None else min(last_us, until_us)
        asked = np.array([[first_us, last_us]])
        if request.weekly:
            asked = weekly_spans_us(request.weekly, zone, first_us, last_us)
            taken_us = taken_us[overlapping(asked, taken_us, taken_us)]
            moved = moved[overlapping(asked, *moved.T)]
        searched, gaps = _split(asked, spans)
        for why in blind:
            blind[why], gaps = _split(gaps, blind[why])
        # Photos promise nothing about the time between them, and neither do short clips from different days.
        longest_us = np.inf if is_expected else max(DAY_US // 2, np.diff(searched).sum())
        lengths_us = np.diff(gaps)[:, 0]
        gaps = gaps[(lengths_us >= SHORTEST_GAP_US) & (lengths_us <= longest_us)]
        gaps = np.concatenate([NO_SPANS if len(taken_us) and not len(spans) else gaps, *blind.values()])
        reasons = {since_us: why for why in blind for since_us in blind[why][:, 0].tolist()}
        yield SearchedTime(name, searched, taken_us, gaps[np.argsort(gaps[:, 0])], reasons, len(moved))


def blind_now(store: Store, now: datetime) -> dict[str, Blindness]:
    """The live cameras that could see nobody when they last reported. Any process can tell."""
    lately_us = to_us(now) - LATELY_US, to_us(now)
    with store.read():
        seen, blind = store.feeds.coverage(*lately_us), store.feeds.blind_time(*lately_us)
    newest_last = sorted(blind.items(), key=lambda entry: int(entry[1].max()))
    return {name: why for (name, why), spans in newest_last if spans.max() > seen.get(name, NO_SPANS).max(initial=0)}


def _less(spans: Numbers, taken: Numbers | None) -> Numbers:
    return spans if taken is None else _split(spans, taken)[1]


def _split(asked: Numbers, analysed: Numbers) -> tuple[Numbers, Numbers]:
    """Cut the asked spans into those that were analysed and those that were not. `analysed` may overlap."""
    edges = np.sort(np.concatenate([asked, analysed]), axis=None)

    def holds(spans: Numbers) -> Mask:
        opened, closed = (side.searchsorted(edges, "right") for side in np.sort(spans.T))
        return np.asarray(opened > closed)

    def join(chosen: Mask) -> Numbers:
        chosen[1:] ^= chosen[:-1]
        return edges[chosen].reshape(-1, 2)

    wanted, covered = holds(asked), holds(analysed)
    return join(wanted & covered), join(wanted & ~covered)


def summarise(time: SearchedTime) -> Coverage:
    searched, taken_us, gaps = time.spans, time.photos_us, time.gaps
    lengths_us = gaps[:, 1] - gaps[:, 0]
    longest = gaps[np.sort(np.argsort(-lengths_us, kind="stable")[:LISTED_GAPS])]
    moments_us = np.append(searched, taken_us)
    return Coverage(
        camera=time.camera,
        since=from_us(int(moments_us.min())) if len(moments_us) else None,
        until=from_us(int(moments_us.max())) if len(moments_us) else None,
        searched_s=int((searched[:, 1] - searched[:, 0]).sum()) / 1e6,
        photos=len(taken_us),
        gaps=[Gap(since=from_us(a), until=from_us(b), reason=time.reasons.get(a)) for a, b in longest.tolist()],
        gap_count=len(gaps),
        gap_s=int(lengths_us.sum()) / 1e6,
        blind_s=sum(b - a for a, b in gaps.tolist() if a in time.reasons) / 1e6,
        unexplained=time.unexplained,
    )
