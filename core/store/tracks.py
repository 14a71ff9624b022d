"""Reads the paths and pictures of sightings."""

import numpy as np
from sqlalchemy import Connection, select

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.geometry import Look
from passerby.core.store import tables as t
from passerby.core.store.events import Viewed
from passerby.core.store.feeds import camera_names
from passerby.core.store.packing import LOOK
from passerby.core.store.store import Store


def looks(connection: Connection, number: int) -> list[Look]:
    chunks = connection.scalars(select(t.paths.c.looks).where(t.paths.c.sighting == number).order_by("position"))
    rows = np.frombuffer(b"".join(chunks), LOOK)
    return [Look(int(row["offset_us"]), int(row["frame"]), tuple(row["box_xyxy"].tolist())) for row in rows]


def tracks_of_camera(store: Store, camera: str) -> list[list[Look]]:
    """Frame numbers belong to one file, so the camera must have only one."""
    with store.read() as connection:
        feeds = connection.scalars(select(t.feeds.c.id).where(t.feeds.c.camera == camera)).all()
        if not feeds:
            known = camera_names(connection)[:20]
            raise NotFoundError(
                f"Nothing is indexed for a camera named {camera!r}. There are: {', '.join(known) or 'none'}."
            )
        if len(feeds) > 1:
            raise UsageError(
                f"{camera} has {len(feeds)} files, and MOT rows cover one. "
                "Give that file a camera of its own with `index FILE --camera NAME --again`."
            )
        numbers = select(t.sightings.c.number).where(t.sightings.c.feed == feeds[0]).order_by("start_us", "number")
        return [looks(connection, number) for number in connection.scalars(numbers).all()]


def thumbnail(store: Store, sighting: str) -> bytes:
    best = select(t.sightings.c.thumbnail).where(t.sightings.c.id == sighting).scalar_subquery()
    with store.read() as connection:
        jpeg: bytes | None = connection.scalar(select(t.blobs.c.data).where(t.blobs.c.key == best))
    if jpeg is None:
        raise NotFoundError(f"There is no sighting {sighting!r}. It may have been erased.")
    return jpeg


def face(store: Store, sighting: str) -> bytes:
    """The largest view of the face, or if none was seen, the best view of the person."""
    viewed = select(t.events.c.data).where(t.events.c.sighting == sighting, t.events.c.type == Viewed.type)
    with store.read() as connection:
        views = [Viewed.model_validate_json(data) for data in connection.scalars(viewed)]
    _, key = max(((view.face_px, view.face) for view in views if view.face), default=(0, None))
    return (store.blob(key) if key else None) or thumbnail(store, sighting)
