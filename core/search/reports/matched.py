"""All the sightings of a search, for counting."""

from collections.abc import Sequence
from dataclasses import dataclass

from passerby.core.query.request import Request
from passerby.core.sdk.arrays import Mask, Numbers
from passerby.core.search.coverage import SearchedTime


@dataclass(frozen=True)
class Matched:
    """The arrays have an entry for each sighting."""

    request: Request
    searched: Sequence[SearchedTime]
    start_us: Numbers
    end_us: Numbers
    likely: Mask
    camera: Numbers
    """Counts in `camera_names`."""
    camera_names: Sequence[str]
    weight: int
    """How many sightings each of these stands for."""
    is_exact: bool

    def extent_us(self) -> list[int]:
        """Moments among which are the first and the last of all footage, gaps and arrivals."""
        spans = [each for time in self.searched for each in (time.spans, time.gaps) if len(each)]
        instants = [each for each in (self.start_us, *(time.photos_us for time in self.searched)) if len(each)]
        ends = [(each[0, 0], each[-1, 1]) for each in spans] + [(each.min(), each.max() + 1) for each in instants]
        return [int(moment_us) for pair in ends for moment_us in pair]
