"""Reads a file's time from its whole path: recorders spread it over folders and names in many ways."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import PurePath

from .clocks import Claim, Hint
from .stamps import CLOCK, DAY_S, MONTH, Stamp, find_stamp

DEEPEST = 7
"""A dated folder further above a file says nothing of it. Dahua's recorders go this deep."""
NEAR = 3
CHAT_APPS = "whatsapp|signal|telegram|viber|kakaotalk|snapchat|fb_img|received|mmexport"
# In these, @ stands for the time.
_SENT = rf"(?i:^(?:{CHAT_APPS}))|@-WA\d|^photo_(?:\d+[@_])?@|(?:^|\d-)(?:PHOTO|VIDEO)-@"
_UTC = r"^PXL_@|@_iOS|(?<![A-Za-z])(?:UTC|GMT)[-_ ]?@"
_YEAR_FIRST = r"^[AP]@_\d{6}$|^@_\d{3}_[FRB][HL]$|^(?:FILE|EMER)@"
_WITH_MINUTES = r"^\d\dM\d\dS_@$"
_FRIGATE_EXPORT = r"_@-\d{8}_\d{6}_[a-z\d]{6}$"
_REOLINK = r"^Rec[MS]\w\w_(DST)?@"
_DEVICE = r"^(?:VID|IMG|MVIMG|DJI|H?MD[Aa]larm|alarm)_@|_(?:main|extra\d?|0\d)_@|\[0@0\]"
_LENS = (
    r"^(?!DJI)(?:[A-Z]{1,4}_?)?@(?:[-_]\d{1,6})?(?:-\d{14})?[-_]?(?:INF_)?(?:[NEPM]_?)?"
    r"(?P<lens>[A-DFIRT])(?:[HL]|_[NEP])?(?:-\d{14})?$"
)


@dataclass(frozen=True)
class PathTime:
    folders: tuple[str, ...]
    """With those that spell one date joined."""
    stamp: Stamp | None = None
    """The file's own, which may take its day and hour from the folders."""
    claim: Claim | None = None
    hint: Hint | None = None
    is_by_server: bool = False
    """Whether its writer is known to tag a file with its start, in true UTC."""


def shape(stamp: Stamp) -> str:
    return f"{stamp.before}@{stamp.after}"


def lens_of(stamp: Stamp) -> str | None:
    """A dashcam ends a name with a letter for the lens, perhaps after a counter and a letter for the kind of event."""
    is_axis = re.fullmatch(r"\d{8}_\d{6}_[\dA-F]{4}", stamp.text + stamp.after)
    return match["lens"] if (match := re.search(_LENS, shape(stamp))) and not is_axis else None


def read_path(path: PurePath) -> PathTime:
    # What follows a dot is no suffix in "14.04.10".
    stem = path.stem if re.fullmatch(r"\.(?:\d?[a-z]\w{0,4}|26[45])", path.suffix, re.IGNORECASE) else path.name
    folders, day, below = _dated(path.parent)
    stamp = find_stamp(stem)
    if day and day.span_s > 60 and not (stamp and stamp.is_sure):
        # "140410_140422" could be a date and a time too.
        timed = _under_day(day, below, stem) if stamp is None or re.fullmatch(r"(?:\d\d\D?){6}", stamp.text) else None
        stamp = stamp if timed is None or (stamp and stamp.readings[0].date() == timed.readings[0].date()) else timed
    hint = _folder_hint(day, below) if day and len(below) < NEAR + sum(map(str.isdecimal, below)) else None
    if stamp is None:
        return PathTime(folders, hint=hint)
    # The second is when a picture was posted.
    is_sent = bool(re.search(_SENT, shape(stamp)) or re.fullmatch(r"[\d-]{10}_[\d-]{8}_UTC(?:_\d+)?", stem))
    if is_sent or stamp.span_s > 60:
        return PathTime(folders, stamp, hint=Hint(stamp.readings[0], stamp.span_s, may_be_later=is_sent))
    return PathTime(folders, stamp, _claim(stamp), hint, bool(re.search(_FRIGATE_EXPORT, shape(stamp))))


def _claim(stamp: Stamp) -> Claim:
    form, readings, is_sure = shape(stamp), stamp.readings, stamp.is_sure
    if re.search(_YEAR_FIRST, form) or re.search(_WITH_MINUTES, form):
        readings, is_sure = readings[:1], True
    if re.search(_UTC, form):
        readings = tuple(reading.replace(tzinfo=reading.tzinfo or UTC) for reading in readings)
    if readings[0].tzinfo:
        return Claim(readings, is_sure, knows_zone=is_sure)
    if reolink := re.search(_REOLINK, form):
        return Claim(readings, is_sure, is_summer=bool(reolink[1]))
    # A device shows its owner's clock. A program may well run on UTC.
    is_device = (
        re.search(_YEAR_FIRST, form)
        or re.search(_DEVICE, form)
        or lens_of(stamp)
        or re.match(r"\d{4}_\d{4}_", stamp.text)
    )
    return Claim(readings, is_sure, () if is_device else tuple(reading.replace(tzinfo=UTC) for reading in readings))


@lru_cache(64)
def _dated(folder: PurePath) -> tuple[tuple[str, ...], Stamp | None, tuple[str, ...]]:
    """The folders, the date of the innermost that has one, and those below that."""
    text = "".join(f"/{name}" for name in folder.parts if name != "/") + "/"
    text = re.sub(rf"(?i)/((?:19|20)\d\d)(?:[-_/]?(\d\d)|/(\d|{MONTH}))[-/](\d\d?)(?=/)", r"/\1-\2\3-\4", text)
    text = re.sub(r"(?<!-\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/$", r"/\1-\2-\3_\4-\5-\6/", text)
    text = re.sub(r"(/\d{4}-?\d\d-?\d\d)/(\d\d[-_.]\d\d[-_.]\d\d)(?=/)", r"\1_\2", text)
    folders = tuple(filter(None, text.split("/")))
    for depth, name in enumerate(folders[: -DEEPEST - 1 : -1]):
        if stamp := find_stamp(name, is_folder=True):
            return folders, stamp, folders[len(folders) - depth :]
    return folders, None, ()


def _hours(day: Stamp, below: Sequence[str]) -> list[str]:
    """The hour, and perhaps the minute and second, that folders give."""
    own = [f"{day.readings[0]:%H}"] if day.span_s < DAY_S else []
    return own + [name for name in below if re.fullmatch(r"[0-5]\d", name)]


def _folder_hint(day: Stamp, below: Sequence[str]) -> Hint:
    """Words beside the date, as in "2026-12-26 holiday", or other readings of it, leave more open."""
    is_loose = bool(day.before or day.after not in ("", "AM", "PM") or day.readings[1:] or not day.span_s)
    since, span_s = day.readings[0], day.span_s
    if span_s == DAY_S and not is_loose and (hours := _hours(day, below)) and int(hours[0]) < 24 and below[1:]:
        since, span_s = since.replace(hour=int(hours[0])), 3600
    return Hint(since, span_s, may_be_later=True, is_loose=is_loose)


def _under_day(day: Stamp, below: Sequence[str], stem: str) -> Stamp | None:
    """For a name that holds only the time of day, or the end of it."""
    fields, is_utc, is_sure = _hours(day, below), False, not (day.before or day.after or day.readings[1:])
    is_sure &= sum(not name.isdecimal() for name in below) <= 1
    whole = re.search(rf"(?<!\d){CLOCK}(?!\d)", stem, re.IGNORECASE | re.ASCII)
    if whole and not (stem.endswith("-video") or (fields and not whole["colon"] and whole["hour"] != fields[0])):
        before, rest = stem[: whole.start()], stem[whole.start() :]
        # Six digits may be a counter.
        is_sure &= bool(whole["colon"] or fields or re.fullmatch(r"(?!00)\d{6}(?:[-_]\d{6})?", stem))
        if re.fullmatch(r"\d\d-\d\d-\d\d/\d\d-\d\d-\d\d_.+_\d{3}", f"{day.text}/{stem}"):
            day, is_utc, is_sure = replace(day, readings=day.readings[:1]), True, True  # Blink
    elif tail := re.fullmatch(r"(?:E\d)?(\d\d)(?:[-_.M](\d\d))?((?:S\d*|\[.*|-[a-z]+)?)", stem):
        is_utc = bool(len(below) == 2 and fields == [below[0]] and not tail[3] and stem[2:3] == ".")  # Frigate
        fields, before = [*fields, *filter(None, tail.groups()[:2])], ""
        if len(fields) not in (2, 3):
            return None
        # Wyze starts a file each minute. Yi names its folders in a zone of its own choosing.
        is_sure &= "S" not in stem and (len(fields) == 3 or (len(below) == 1 and not tail[2] and day.text.isdecimal()))
        rest = "-".join([*fields, "00"][:3])
    else:
        return None
    found = [stamp for one in day.readings if (stamp := find_stamp(f"{one:%Y%m%d}_{rest}")) and not stamp.span_s]
    readings = tuple(_in(stamp.readings[0], is_utc) for stamp in found)
    return Stamp(readings, 0, is_sure and found[0].is_sure, before, rest, found[0].after) if found else None


def _in(moment: datetime, is_utc: bool) -> datetime:
    return moment.replace(tzinfo=UTC) if is_utc else moment
