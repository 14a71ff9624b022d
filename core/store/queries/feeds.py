"""Files, photos and connections to cameras. An archive of photos has millions."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import false, func, select

from passerby.core.config import Place
from passerby.core.errors import NotFoundError
from passerby.core.health import Blindness
from passerby.core.sdk.arrays import Numbers
from passerby.core.store import events as e
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.functions import joined, unlisted
from passerby.core.store.queries.base import FEED, Record, Rows, Wanted, one_of

if TYPE_CHECKING:
    from passerby.core.store.store import Store

COVERED_UNTIL_US = select(func.max(t.coverage.c.until_us)).filter_by(feed=FEED.id).scalar_subquery()
"""For a statement about `feeds`. Null if nothing of the feed was analysed."""
_FIRST = select(func.min(FEED.camera).label("name")).cte(recursive=True)
_EACH = _FIRST.union_all(
    select(select(func.min(FEED.camera)).where(FEED.camera > _FIRST.c.name).scalar_subquery()).where(
        _FIRST.c.name.is_not(None)
    )
)
NAMES = select(_EACH.c.name).where(_EACH.c.name.is_not(None))
"""It steps through the index from each name to the next."""


class Feeds(Rows):
    """Each row also has `last_us`, up to which it was analysed."""

    def __init__(self, store: "Store") -> None:
        super().__init__(store, t.feeds)
        self._all = select(t.feeds, COVERED_UNTIL_US.label("last_us"))

    def cameras(self, *kinds: str) -> list[str]:
        """In order: all, or those that have a feed of one of these kinds."""
        has_one = select(FEED.id).where(FEED.camera == _EACH.c.name, FEED.kind.in_(kinds)).exists()
        return self._values(NAMES.where(has_one) if kinds else NAMES)

    def newest_file(self, camera: str) -> Record | None:
        files = self._all.where(FEED.camera == camera, FEED.kind != "live").order_by(FEED.start_us.desc())
        return next(iter(self._rows(files.limit(1))), None)

    def beginning_alike(self, head: str | None, location: str) -> Sequence[Record]:
        """Recordings that may be a shorter or longer copy of one. Very short ones and older ones have no `head`."""
        alike = (FEED.location == location) | (FEED.head == head if head else false())
        cut_short = select(FEED.id).where(FEED.head.is_(None), ~FEED.finished, FEED.kind == "recording")
        return self._rows(self._all.where(alike | FEED.id.in_(cut_short), FEED.stamp.is_not(None)))

    def locations_with_sightings(self) -> list[str]:
        stored = self._values(select(FEED.location).where(FEED.id.in_(select(t.sightings.c.feed))), SCAN_DEADLINE_S)
        return list(map(self._store.uploads.current, stored))

    def move(self, moves: Sequence[e.FeedRetimed | e.FeedReassigned]) -> None:
        """Files that now meet others are joined to them, and those that no longer do are parted."""
        with self._store.write():
            for move in moves:
                self._store.joins.part(move.feed)
            self._store.append(moves)
            for move in moves:
                self._store.joins.join(move.feed)

    def at(self, location: str) -> Sequence[Record]:
        """Those that were read from a file there, which may be an upload whose data folder has moved."""
        uploads = self._store.uploads
        if (rows := self.find(location=location)) or not (upload := uploads.id_of(location)):
            return rows
        return [row for row in uploads.feeds(upload).get(upload, ()) if uploads.current(row.location) == location]

    def at_any(self, locations: Sequence[str]) -> Sequence[Record]:
        wanted = select(FEED.id, FEED.location, FEED.stamp, FEED.fingerprint, FEED.finished)
        return self._rows(wanted.where(FEED.location.in_(locations)))

    def repeats_at(self, places: Sequence[str]) -> Sequence[Record]:
        """Rows of `repeats`, with the `location` and `original_stamp` of their finished feeds."""
        wanted = select(t.repeats, FEED.location, FEED.stamp.label("original_stamp"))
        return self._rows(wanted.where(t.repeats.c.place.in_(places), FEED.id == t.repeats.c.feed, FEED.finished))

    def last_at(self, location: str) -> list[str]:
        """The feeds of the last of the files that have lain there in turn."""
        if not (rows := [row for row in self.at(location) if row.kind != "live"]):
            raise NotFoundError(f"{location} is not indexed. Give the path that a search shows as its source.")
        last = max(rows, key=lambda row: int((row.stamp or "0").rpartition(":")[2]))
        return [row.id for row in rows if row.stamp == last.stamp]

    def correct_clock(self, camera: str, offset_us: int) -> int:
        """Give the files that were timed by a camera's clock this correction in place of the old. Says how many."""
        clocked = select(FEED.id, FEED.start_us - FEED.clock_offset_us + offset_us)
        with self._store.write():
            if not self.get(camera=camera):
                raise NotFoundError(f"Nothing is indexed for a camera named {camera!r}.")
            feeds = self._rows(clocked.where(FEED.camera == camera, FEED.clock_offset_us != offset_us))
            self.move([e.FeedRetimed(feed=feed, start_us=us, clock_offset_us=offset_us) for feed, us in feeds])
        return len(feeds)

    def coverage(self, since_us: int, until_us: int, among: Wanted | None = None) -> dict[str, Numbers]:
        """For each camera, rows of since and until that were searched and reach into this time."""
        row = t.coverage.c
        wanted = select(row.camera, joined(row.since_us), joined(row.until_us))
        wanted = wanted.where(row.until_us > row.since_us, row.blind.is_(None), one_of(row.feed, among))
        return self._by_camera(wanted.where(row.until_us > since_us, row.since_us < until_us).group_by(row.camera))

    def blind_time(
        self, since_us: int, until_us: int, among: Wanted | None = None
    ) -> dict[tuple[str, Blindness], Numbers]:
        """Likewise, by camera and reason, those in which nobody could have been seen."""
        row = t.coverage.c
        wanted = select(row.camera, row.blind, joined(row.since_us), joined(row.until_us)).where(row.blind.is_not(None))
        wanted = wanted.where(row.until_us > since_us, row.since_us < until_us, one_of(row.feed, among))
        wanted = wanted.group_by(row.camera, row.blind)
        return {(name, why): np.array([*map(unlisted, edges)]).T for name, why, *edges in self._rows(wanted)}

    def erased_time(self) -> dict[str, Numbers]:
        blank, camera = t.blanks.c, FEED.camera + ""  # An expression, or SQLite would walk every feed by camera.
        edges = (joined(FEED.start_us + edge) for edge in (blank.since_offset_us, blank.until_offset_us))
        return self._by_camera(
            select(camera, *edges).where(blank.feed == FEED.id, FEED.kind != "photo").group_by(camera)
        )

    def photo_times(self, since_us: int, until_us: int, among: Wanted | None = None) -> dict[str, Numbers]:
        wanted = select(FEED.camera, joined(FEED.start_us)).where(FEED.kind == "photo", FEED.finished)
        wanted = wanted.where(FEED.id.not_in(select(t.blanks.c.feed)), FEED.start_us.between(since_us, until_us - 1))
        rows = self._rows(wanted.where(one_of(FEED.id, among)).group_by(FEED.camera))
        return {camera: unlisted(moments) for camera, moments in rows}

    def placed(self, first: int, last: int) -> Iterator[tuple[str, Place, str]]:
        """Where files say that they were made, each place with its camera and the `joined` sightings in this range."""
        number, key = t.sightings.c.number, (FEED.latitude, FEED.longitude, FEED.camera)
        wanted = select(*key, joined(number)).join(t.sightings, t.sightings.c.feed == FEED.id)
        rows = self._rows(wanted.where(FEED.latitude >= -90, number.between(first, last)).group_by(*key))
        return ((camera, (north, east), numbers) for north, east, camera, numbers in rows)

    def _by_camera(self, wanted: Wanted) -> dict[str, Numbers]:
        return {camera: np.array([unlisted(since), unlisted(until)]).T for camera, since, until in self._rows(wanted)}
