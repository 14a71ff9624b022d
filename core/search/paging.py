"""Pages of ranked results that neither repeat nor skip a sighting while scores change underneath."""

import base64
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Annotated

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from passerby.core.errors import UsageError
from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Numbers
from passerby.core.search.index.table import locate
from passerby.core.search.ranking.candidates import IndexedCandidates

REMEMBERED = 4096
Count = Annotated[int, Field(ge=0, lt=2**62)]


class Cursor(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    search: str
    """A digest of the search that it continues."""
    newest: Count
    """Sightings that came after the first page are left to a new search."""
    since: AwareDatetime | None
    until: AwareDatetime | None
    """As read for the first page, since "the last hour" moves."""
    count: Count = 0
    pages: str = ""
    """A digest of the sightings served so far."""

    def encode(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str, search: str) -> "Cursor":
        try:
            cursor = cls.model_validate_json(base64.urlsafe_b64decode(text + "=="))
        except ValueError:
            raise UsageError("The cursor cannot be read. Pass an answer's `next` as it is.") from None
        if cursor.search != search or not all(_plausible(moment) for moment in (cursor.since, cursor.until)):
            raise UsageError("The cursor belongs to another search. Repeat that search, or leave the cursor out.")
        return cursor


def _plausible(moment: datetime | None) -> bool:
    return moment is None or MINYEAR < moment.year < MAXYEAR


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


class Pages:
    """Remembers which sightings recent cursors have served.

    A place in the order would not do: open tracks get better views, and marks re-rank. A cursor that is not
    remembered, as after a restart, still works by its count.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._served: OrderedDict[str, tuple[Numbers, ...]] = OrderedDict()

    def turn(
        self, cursor: Cursor, scores: Floats | Numbers, candidates: IndexedCandidates, limit: int
    ) -> tuple[Numbers, Cursor | None]:
        """The places of the best candidates that the cursor has not served, and the cursor after them."""
        with self._lock:
            served = self._served.get(cursor.pages)
        if served is None:
            served = (candidates.numbers[best(scores, cursor.count, candidates.start_us)],) if cursor.count else ()
        left = len(candidates)
        if served:
            gone = locate(candidates.numbers, np.concatenate(served))
            scores = scores.astype(np.result_type(scores, np.float32))
            scores[gone] = -np.inf
            left -= len(gone)
        places = best(scores, limit, candidates.start_us)[:left]
        if left <= limit:
            return places, None

        served = (*served, candidates.numbers[places])
        pages = digest(cursor.pages.encode() + served[-1].tobytes())
        with self._lock:
            self._served[pages] = served
            self._served.move_to_end(pages)
            if len(self._served) > REMEMBERED:
                self._served.popitem(last=False)
        return places, cursor.model_copy(update={"count": sum(map(len, served)), "pages": pages})


def best(scores: Floats | Numbers, count: int, start_us: Callable[[Numbers], Numbers]) -> Numbers:
    """The places of the highest scores, in order. Of equals the newest comes first, and then the last to arrive."""
    places: Numbers = _contenders(scores, count)
    if len(places) > 2 * count:
        tied = scores[places] == scores[places].min()
        places = np.append(places[~tied], places[tied][_contenders(start_us(places[tied]), count)])
    return places[np.lexsort((places, start_us(places), scores[places]))[::-1][:count]]


def _contenders(values: Floats | Numbers, count: int) -> Numbers:
    """The places of the highest values, with all that equal the last of them."""
    if len(values) <= count:
        return np.arange(len(values))
    # The bar of a sample is at most the true bar, and clears nearly everything away in one cheap pass.
    sample = values[:: max(1, int((len(values) / count) ** 0.5))]
    places = np.flatnonzero(values >= np.partition(sample, -count)[-count])
    return np.extract(values[places] >= np.partition(values[places], -count)[-count], places)
