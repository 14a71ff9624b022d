"""Turns the times that devices write into moments, and tells a real one from a clock that was never set."""

import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

YEARS = range(1981, 2100)
"""A device with no clock counts from 1904, 1970 or 1980."""
HINT_WITHIN_S = 900


def settle(written: datetime, zone: ZoneInfo, *hints_s: float) -> tuple[float, bool]:
    """Seconds since 1970, and whether that is a guess. A time without an offset is read in `zone`.

    Where summer time ends, an hour comes twice. The first hint that lies near either reading then decides.
    """
    readings_s = [written.replace(tzinfo=written.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)]
    near_s = [reading for hint in hints_s for reading in readings_s if abs(reading - hint) < HINT_WITHIN_S]
    return (near_s[0], False) if near_s else (readings_s[0], readings_s[0] != readings_s[1])


def plausible(modified_s: float) -> float:
    """A file's modification time, or now if that is absurd."""
    first_s, last_s = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (YEARS.start, YEARS.stop))
    return modified_s if first_s <= modified_s < last_s else time.time()
