"""Reads when a pause is to end. A search looks back in time, and this looks ahead."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from passerby.core.errors import UsageError
from passerby.core.query.time.ranges import parse_moment
from passerby.core.query.time.words import moment_ago

LONGEST = timedelta(days=366)


def read_end(until: str | datetime, zone: ZoneInfo, now: datetime) -> datetime:
    """A length counts from now. A time of day, a weekday or a date without a year is the next one."""
    text, end = str(until), None
    with suppress(UsageError, OverflowError, ValueError):
        length = re.sub(r"^(in|for) ", "", text.strip().lower())
        if re.match(r"\w+(\.\d+)?( an| of)? ?[a-z]+$", length) and (ago := moment_ago(f"{length} ago", now)):
            end = now + (now - ago)
        elif not re.search(r"(?i)\b(ago|last|today|yesterday|now)\b", text):
            moments = (parse_moment(text, zone, now + timedelta(days=days)) for days in (0, 1, 7, 365))
            end = next((moment for moment in moments if moment > now), None)
        else:
            end = parse_moment(text, zone, now)
    if end is None or not now < end <= now + LONGEST:
        raise UsageError(
            f'"{text[:100]}" is not a time within the coming year. Write it like "2 hours", "7am" or "tomorrow 8:00".'
        )
    return end
