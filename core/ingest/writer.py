"""Writes sightings, whether they come from a file or a camera, or are described again."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from passerby.core.ingest.coverage import covered
from passerby.core.ingest.describe import Batch, Describers
from passerby.core.store import events as e
from passerby.core.store.store import Store


@dataclass(frozen=True)
class SightingWriter:
    store: Store
    describers: Describers
    described: Callable[[Collection[str]], None]
    """Called with the sightings in the transaction that describes them."""

    def write(self, feed: str, batch: Batch) -> None:
        store, events = self.store, list(batch.events)
        if step := batch.analysed:
            events.append(covered(feed, step))
        described = {event.sighting for event in events if isinstance(event, e.Described | e.Viewed)}
        with store.write():
            store.append(x for x in self.describers.layouts if described and not store.layouts.get(id=x.layout))
            store.erased_spans.append_unless_erased(feed, events, batch.blobs)
            store.scenes.keep(batch.scenes)
            if described:
                self.described(described)
            # A node that was taken for dead may still write to a feed that another has finished. No track stays open.
            if store.database.is_shared and store.feeds.get(id=feed, kind="live", finished=True):
                store.append(e.TrackEnded(sighting=row.id) for row in store.sightings.find(feed=feed, ended=False))

    async def write_when_room(self, feed: str, batch: Batch) -> None:
        await self.store.disk_space.wait_for(lambda: self.write(feed, batch))
