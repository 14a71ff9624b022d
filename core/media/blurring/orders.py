"""Tells the worker's job what the store knows of a sighting and of those around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from passerby.core.geometry import Look, scaled, shifted
from passerby.core.media.blurring.job import BlurOrder, Caption
from passerby.core.media.blurring.trails import CARRY_US
from passerby.core.media.footage import EVIDENCE, STILL_PX, Cut, Footage, Quality
from passerby.core.sdk import Box, Picture
from passerby.core.store.queries.sightings import no_sighting
from passerby.core.store.store import Store

MOST_OTHERS = 10_000
WHOLE_PHOTO = Quality(0, STILL_PX, 1)


@dataclass(frozen=True)
class BlurOrders:
    store: Store
    zone: ZoneInfo
    detectors: Sequence[str]
    subject_only: bool

    def of_footage(self, footage: Footage) -> BlurOrder:
        store, feed = self.store, footage.feed
        cut = footage.cut(EVIDENCE if footage.has_video else WHOLE_PHOTO)
        with store.read():
            if (row := store.sightings.get(number=footage.number)) is None:
                raise no_sighting(footage.sighting)
            span_us = feed.start_us + cut.since_us - CARRY_US, feed.start_us + cut.until_us + CARRY_US
            near = store.sightings.around(row, *span_us, MOST_OTHERS, feed=row.feed, turn=row.turn)
            own = [piece.number for piece in store.sightings.pieces(row.number) if piece.feed == row.feed]
            looks = [look for number in own for look in store.sightings.looks(number)]
            others = [path for each in near if each.number not in own and (path := store.sightings.looks(each.number))]
        return BlurOrder(
            cut=cut,
            is_video=footage.has_video,
            size_wh=footage.size_wh,
            subject=looks or [Look(footage.view_offset_us, 0, tuple(row.view_box))],
            others=others,
            still_us=footage.view_offset_us,
            caption=Caption(footage.camera, feed.start_us, feed.start_is_guess, self.zone),
            subject_only=self.subject_only,
            detectors=self.detectors,
        )

    def of_crop(self, footage: Footage) -> tuple[Picture, BlurOrder] | None:
        """For want of footage: the stored picture of the person, in which others may show too."""
        at_us, views = footage.view_offset_us, self.store.sightings.views(footage.sighting)
        view = next((view for view in views if view.at_us == at_us), None)
        if view is None or (image := view.widest) is None:
            return None
        (height, width), (left, top, right, bottom) = image.shape[:2], view.box_xyxy
        x1, y1, x2, y2 = inset = view.inset_xyxy or (0, 0, width, height)

        def in_crop(box: Box) -> Box:
            zooms = (x2 - x1) / (right - left), (y2 - y1) / (bottom - top)
            return shifted(scaled(shifted(box, -left, -top), *zooms), x1, y1)

        whole = self.of_footage(footage)
        others = [[replace(look, box_xyxy=in_crop(look.box_xyxy)) for look in path] for path in whole.others]
        return Picture(at_us, image), replace(
            whole,
            cut=Cut(at_us, at_us, WHOLE_PHOTO, 0),
            is_video=False,
            size_wh=(width, height),
            subject=[Look(at_us, 0, inset)],
            others=others,
            subject_only=True,  # Detectors miss someone of whom only a sliver shows.
        )
