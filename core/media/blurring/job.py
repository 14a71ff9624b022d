"""The worker's job. It reads the footage twice, because a blur also reaches back from a later find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from passerby.core.geometry import Look, scaled
from passerby.core.media import cutting
from passerby.core.media.blurring import painting
from passerby.core.media.blurring.finding import Finder
from passerby.core.media.blurring.layout import lay_out
from passerby.core.media.blurring.trails import Trail
from passerby.core.media.footage import Cut
from passerby.core.registry import Registry
from passerby.core.sdk import Picture
from passerby.core.store.packing import from_us

FINDING_SHARE = 0.85
"""Of the time that the job takes."""
ROUNDING_US = 1000
"""A live camera's clip has coarser times than its looks."""


@dataclass(frozen=True)
class Caption:
    camera: str
    start_us: int
    """Of the feed."""
    is_guess: bool
    zone: ZoneInfo

    def at(self, offset_us: int) -> str:
        moment = from_us(self.start_us + offset_us).astimezone(self.zone)
        return f"{self.camera}\n{moment:%Y-%m-%d %H:%M:%S %Z}{' (a guess)' * self.is_guess}"


@dataclass(frozen=True)
class BlurOrder:
    cut: Cut
    is_video: bool
    size_wh: tuple[int, int]
    """Of the picture in which the looks lie."""
    subject: Sequence[Look]
    others: Sequence[Sequence[Look]]
    still_us: int
    caption: Caption
    subject_only: bool
    detectors: Sequence[str]
    """One for every frame, and perhaps a thorough one."""


@dataclass(frozen=True)
class Stills:
    """As JPEGs."""

    person: bytes
    frame: bytes


def blur(registry: Registry, origin: cutting.Origin, order: BlurOrder) -> Iterator[float | Stills | bytes]:
    """Gives the share that is done, now and then; the stills; and a video's clip, in pieces."""
    cut, (quick, *thorough) = order.cut, (registry.detectors[name] for name in order.detectors)
    finder, frames = Finder(quick, next(iter(thorough), None), is_photo=not order.is_video), []
    for picture in cutting.pictures(registry, origin, cut):
        frames.append((picture.at_us, finder.find(picture.at_us, picture.image)))
        height, width = picture.image.shape[:2]
        yield FINDING_SHARE * min((picture.at_us - cut.since_us) / max(cut.until_us - cut.since_us, 1), 1)

    def trail(looks: Sequence[Look]) -> Trail:
        boxes = [scaled(look.box_xyxy, width / order.size_wh[0], height / order.size_wh[1]) for look in looks]
        return Trail([look.at_us for look in looks], boxes, score=1, slack_us=ROUNDING_US)

    layouts = lay_out(frames, trail(order.subject), [trail(looks) for looks in order.others])
    still_us = min((at_us for at_us, _ in frames), key=lambda at_us: abs(at_us - order.still_us))
    stills: list[Stills] = []

    def painted() -> Iterator[Picture]:
        # A file that is still being written may have grown meanwhile. What was not searched is not shown.
        for layout, picture in zip(layouts, cutting.pictures(registry, origin, cut), strict=False):
            image = painting.blurred(picture.image, layout, subject_only=order.subject_only)
            box = layout.subject.box if layout.subject else None
            person = picture.at_us == still_us and cutting.jpeg(painting.cut_out(image, box))
            painting.mark(image, box, order.caption.at(picture.at_us))
            if person:
                stills.append(Stills(person, cutting.jpeg(image)))
            yield Picture(picture.at_us, image)

    pieces = cutting.encoded(painted(), cut.since_us) if order.is_video else (b"" for _ in painted())
    for number, piece in enumerate(pieces):
        yield piece or FINDING_SHARE + (1 - FINDING_SHARE) * number / len(frames)
    yield from stills
