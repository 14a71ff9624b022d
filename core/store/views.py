"""Reads a sighting's stored views, so that they can be described again."""

import cv2
import numpy as np
from sqlalchemy import Connection, select

from passerby.core.sdk import Image, View
from passerby.core.store import tables as t
from passerby.core.store.events import Viewed


def stored_views(connection: Connection, sighting: str) -> list[View]:
    def image(key: str | None) -> Image | None:
        jpeg = connection.scalar(select(t.blobs.c.data).where(t.blobs.c.key == key)) if key else None
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None

    def view(seen: Viewed) -> View:
        same = seen.model_dump(include={"box_xyxy", "face_px", "quality", "infrared", "face_quality"})
        return View(
            seen.offset_us, person=image(seen.person), face=image(seen.face), hidden=frozenset(seen.hidden), **same
        )

    viewed = select(t.events.c.data).filter_by(sighting=sighting, type=Viewed.type).order_by("position")
    return [view(Viewed.model_validate_json(data)) for data in connection.scalars(viewed).all()]
