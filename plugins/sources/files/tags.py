"""When and where a video says that it was made, in its container's tags and its stream's own clock."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from .clocks import YEARS, Claim
from .exif import on_earth
from .stamps import FIRST_EPOCH_S

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer


def tags_of(container: "InputContainer", video: "VideoStream") -> dict[str, str]:
    own = {"handler_name": video.metadata.get("handler_name", "")}
    return own | {name.lower(): value for name, value in container.metadata.items()}


def created(tags: Mapping[str, str], duration_s: float, is_by_server: bool) -> Claim | None:
    # An iPhone keeps this through an export.
    if moment := _moment(tags.get("com.apple.quicktime.creationdate", "")):
        return Claim((moment,), knows_zone=bool(moment.tzinfo))
    if not (moment := _moment(tags.get("creation_time", ""))):
        return None
    length = timedelta(seconds=duration_s)
    # Android tags a file as it closes it.
    if tags["handler_name"] == "VideoHandle" or any(re.match(r"com\.(samsung\.)?android\.", name) for name in tags):
        rate = re.match(r"\d+", tags.get("com.android.capture.fps", "30"))
        is_real_time = bool(rate and 15 <= int(rate[0]) <= 60)
        return Claim((moment - length,), is_real_time, (moment,), knows_zone=is_real_time)
    # FFmpeg adds no zone where the format has none, as in AVI. Cameras that have none mark their own time as UTC.
    local = moment.replace(tzinfo=None)
    slips = () if is_by_server else (local, moment - length, local - length)
    is_sure = moment.tzinfo is None or tags.get("encoder", "").startswith("Lavf")
    return Claim((moment,), is_sure, slips, may_be_export=True)


def stream_clock(container: "InputContainer", video: "VideoStream") -> Claim | None:
    """Dahua stamps each frame with its own time of day. Some programs stamp them with the time since 1970."""
    start_s = float((video.start_time or 0) * (video.time_base or 0))
    if container.format.name == "dhav" and start_s > 0:
        return Claim((datetime.fromtimestamp(start_s, UTC).replace(tzinfo=None),))
    return Claim((datetime.fromtimestamp(start_s, UTC),), knows_zone=True) if FIRST_EPOCH_S < start_s < 4e9 else None


def place(tags: Mapping[str, str]) -> tuple[float, float] | None:
    text = tags.get("com.apple.quicktime.location.iso6709") or tags.get("location", "")
    match = re.match(r"([-+]\d{1,2}\.\d+)([-+]\d{1,3}\.\d+)", text)
    return on_earth(float(match[1]), float(match[2])) if match else None


def _moment(text: str) -> datetime | None:
    # A file that was copied with its tags may have one twice, with a semicolon between.
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text.partition(";")[0])).year in YEARS:
            return moment
    return None
