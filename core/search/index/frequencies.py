"""How common each attribute value is on each camera, day by day: people wear more sunglasses on sunny days."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passerby.core.sdk import Floats
from passerby.core.sdk.arrays import Codes, Numbers
from passerby.core.store.packing import PROBABILITY, UNKNOWN

PERIOD_US = 24 * 3600 * 1_000_000
PRIOR_SIGHTINGS = 50
"""A day's frequency leans on its camera's, and that on the base rate, with the weight of this many sightings."""
CHUNK = 2**16

# One whole number holds both totals, which then take one pass and do not depend on the order of changes.
_CERTAIN, _SEEN = 2**14, 2**38
_TALLY = np.round(np.nan_to_num(PROBABILITY) * _CERTAIN).astype(np.int64) + _SEEN * (np.arange(256) != UNKNOWN)


class Frequencies:
    """Totals for each period, which is one day of one camera. A column is counted from when it is first asked for."""

    def __init__(self) -> None:
        self._periods: dict[tuple[int, int], int] = {}
        self._camera_of_period = np.zeros(0, np.int64)
        self._totals: dict[str, NDArray[np.int64]] = {}

    def keep_only(self, columns: Container[str]) -> None:
        self._totals = {column: totals for column, totals in self._totals.items() if column in columns}

    def periods(self, camera: NDArray[Any], start_us: NDArray[Any]) -> NDArray[Any]:
        """Number the periods that some sightings lie in."""
        day = start_us // PERIOD_US
        _, first, inverse = np.unique((day << 32) + camera, return_index=True, return_inverse=True)
        keys = list(zip(camera[first].tolist(), day[first].tolist(), strict=True))
        new = [key for key in keys if key not in self._periods]
        if new:
            self._periods.update((key, number) for number, key in enumerate(new, len(self._periods)))
            self._camera_of_period = np.append(self._camera_of_period, [camera for camera, _ in new])
            self._totals = {column: np.pad(totals, (0, len(new))) for column, totals in self._totals.items()}
        return np.array([self._periods[key] for key in keys], np.int32)[inverse]

    def count(self, period: NDArray[Any], codes: Mapping[str, Codes], rows: Numbers, sign: int) -> None:
        """Add the sightings in some rows of the columns, or with a `sign` of -1 take them away."""
        for column in self._totals.keys() & codes.keys():
            np.add.at(self._totals[column], period, sign * _TALLY.take(codes[column][rows]))

    def of(self, column: str, base_rate: float, period: NDArray[Any], codes: NDArray[np.uint8]) -> Floats:
        """A column's frequency in each period. `period` and `codes` are those of all sightings so far."""
        if column not in self._totals:
            totals = np.zeros(len(self._periods), np.int64)
            for chunk in (slice(first, first + CHUNK) for first in range(0, len(codes), CHUNK)):
                np.add.at(totals, period[chunk], _TALLY.take(codes[chunk]))
            self._totals[column] = totals
        seen, held = self._totals[column] // _SEEN, self._totals[column] % _SEEN / _CERTAIN
        cameras = self._camera_of_period
        usual = _shrink(np.bincount(cameras, held), np.bincount(cameras, seen), base_rate)
        return _shrink(held, seen, usual[cameras]).astype(np.float32)


def _shrink(held: NDArray[Any], seen: NDArray[Any], prior: NDArray[Any] | float) -> Floats:
    shrunk: Floats = (held + PRIOR_SIGHTINGS * prior) / (seen + PRIOR_SIGHTINGS)
    return shrunk
