"""Reads a list of files or photo URLs, with what the user knows of each."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from passerby.core.config import zone_in_any_case
from passerby.core.errors import UsageError
from passerby.core.query.time.ranges import parse_moment
from passerby.core.store.packing import DAY_US, now_us, to_us
from passerby.core.text.names import check_name
from passerby.core.text.sheets import SheetRow, read_sheet, read_text

SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
_OF = ("", "recording", "clip", "video", "photo", "file", "local")
_STARTS = ("start", "begin", "started", "recorded", "taken", "captured", "capture", "time", "timestamp", "date time")
COLUMNS = {
    "file": (
        *("path", "file name", "file path", "url", "image", "image url", "photo", "video", "clip", "recording"),
        *("clip name", "video file", "image file"),
    ),
    "camera": ("camera name", "cam", "channel", "channel name"),
    "start": tuple(
        f"{of} {start} {end}" for of in _OF for start in _STARTS for end in ("", "time", "at", "date time", "local")
    ),
    "start utc": tuple(f"{start} {end} utc" for start in _STARTS for end in ("", "time", "at")),
    "date": ("start date", "recording date", "date taken", "date recorded", "day"),
    "timezone": ("tz",),
    "page": ("page url",),
    "latitude": ("lat", "gps latitude"),
    "longitude": ("lon", "lng", "long", "gps longitude"),
}
NO_START = re.compile(
    r"end|stop|until|finish|export|modif|updat|upload|download|note|comment|duration|length", re.IGNORECASE
)
TIME = re.compile(r"\d:\d\d|T\d{4}|\d ?[ap]\.?m\b", re.IGNORECASE)
DAY = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
"""A date in numbers, unless it begins with a whole year."""
WEB = re.compile(r"https?://[^\s/]", re.IGNORECASE)
YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Overrides:
    """The fields of `FeedStarted` that a user may set. They overrule what the file says."""

    camera: str | None = None
    start_us: int | None = None
    detector: str | None = None
    page: str | None = None
    latitude: float | None = None
    longitude: float | None = None

    def fields(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


def read_manifest(path: Path, zone: ZoneInfo, passed_over: Counter[str] | None = None) -> list[tuple[str, Overrides]]:
    """Locations, with relative paths read from the list's folder. One row that cannot be read refuses them all."""
    entries, rows = [], list(_bare_urls(read_text(path))) or read_sheet(path, COLUMNS)
    orders = _orders(rows)
    for row in rows:
        try:
            entries.append(
                (_location(row.cells["file"], path.parent), _known(row.cells, _start(row.cells, orders, zone)))
            )
        except UsageError as error:
            raise UsageError(f"{path}, line {row.line}: {error}") from None
    if not entries:
        raise UsageError(f"{path}: the list is empty. Add a row for each file.")
    others = {heading: cell for row in rows for heading, cell in row.others.items()}
    for heading, cell in others.items():
        is_time = TIME.search(cell) and not NO_START.search(heading) and (DAY.search(cell) or re.search(r"\d{4}", cell))
        if is_time and not any(known.start_us is not None for _, known in entries):
            raise UsageError(
                f"{path}: the column {heading!r} holds times. Head it 'start' if the files begin then, or else 'note'."
            )
    if passed_over is not None:
        passed_over.update(f"column {heading[:40]!r}" for heading in others)
    return entries


def start_us(moment: datetime | str, zone: ZoneInfo) -> int:
    """When a file begins, as a user gives it."""
    exact = parse_moment(moment, zone, datetime.now(UTC)) if isinstance(moment, str) else moment
    if exact.year not in YEARS:
        raise UsageError(f"{moment}: the year must lie between {YEARS[0]} and {YEARS[-1]}.")
    return to_us(exact if exact.tzinfo else exact.replace(tzinfo=zone))


def past_us(moment: datetime | str, zone: ZoneInfo) -> int:
    """As `start_us`, of footage that exists. A day to spare allows for a clock or zone that is a little off."""
    if (at_us := start_us(moment, zone)) > now_us() + DAY_US:
        today = f"{datetime.now(zone):%Y-%m-%d}"
        raise UsageError(f"{moment} lies in the future, so no footage can be from then. Check it: today is {today}.")
    return at_us


def _bare_urls(text: str) -> Iterator[SheetRow]:
    """The lines of a list with no headings: a URL, and perhaps its page. Nothing, if the text is no such list."""
    lines = [(number, line.strip(' \t",;')) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if lines and WEB.match(lines[0][1]):
        for number, line in lines:
            url, *page = re.split(r'(?<![\s",;|])[\s",;|]+(?=https?://)', line, maxsplit=1, flags=re.IGNORECASE)
            yield SheetRow(number, dict.fromkeys(COLUMNS, "") | {"file": url, "page": "".join(page)})


def _location(cell: str, folder: Path) -> str:
    if WEB.match(cell):
        return cell
    if not cell:
        raise UsageError("the row names no file. Fill it in, or remove the row.")
    if "://" in cell:
        raise UsageError("only http and https URLs can be listed.")
    return str(folder / Path(cell.replace("\\", "/")))


def _when(cells: Mapping[str, str]) -> str:
    time = cells["start"] or cells["start utc"]
    # A spreadsheet gives a date its midnight, and an export may repeat the date beside the time.
    day = re.sub(r"[ T]0?0:00(:00)?$", "", cells["date"]) if time else cells["date"]
    return time if time.startswith(day) else f"{day} {time}".strip()


def _days(when: str) -> dict[str, date]:
    """What a date in numbers means, by each order in which it can be read."""
    found: dict[str, date] = {}
    if match := DAY.search(when):
        first, other, last = int(match[1]), int(match[3]), int(match[4])
        year = last if len(match[4]) == 4 else datetime.strptime(match[4], "%y").replace(tzinfo=UTC).year
        orders = {"day first": (year, other, first), "month first": (year, first, other)}
        if match[2] == "." and other <= 12:  # No country puts the month first with dots.
            del orders["month first"]
        elif match[2] == "-" and len(match[4]) == len(match[1]) == 2:
            orders["year first"] = (2000 + first, other, last)
        for order, numbers in orders.items():
            with suppress(ValueError):
                found[order] = date(*numbers)
    return found


def _orders(rows: Sequence[SheetRow]) -> set[str]:
    """Those that fit every row: one date such as 26/12/2026 settles them all."""
    return {"day first", "month first", "year first"}.intersection(
        *filter(None, (_days(_when(row.cells)) for row in rows))
    )


def _start(cells: Mapping[str, str], orders: set[str], zone: ZoneInfo) -> int | None:
    if not (when := _when(cells)):
        return None
    if re.fullmatch(r"1\d{9}(\.\d+)?", when):
        return round(float(when) * 1e6)
    if possible := _days(when):
        days = {day for order, day in possible.items() if order in orders or not orders}
        if len(days) > 1 or not orders:
            cause = (
                f"could be {' or '.join(f'{day:%d %B %Y}' for day in sorted(days))}"
                if len(days) > 1
                else "has its day and month in another order than other rows"
            )
            raise UsageError(f'"{when}" {cause}. Write it like "2026-12-26 14:00".')
        when = DAY.sub(str(days.pop()), when, count=1)
    when = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", when)  # EXIF's form
    when = re.sub(r"^(\d\d?)-([^\W\d]+)-(?:20)?(\d\d)\b", r"\1 \2 20\3", when)  # Excel's 26-Dec-26
    # Without them it would be read as a time near today, or as midnight.
    if not (re.search(r"\d{4}", when) and TIME.search(when)):
        raise UsageError(f'"{when}" needs a year and a time of day. Write it like "2026-12-26 14:00".')
    try:
        name = "UTC" if cells["start utc"] and not cells["start"] else cells["timezone"]
        return start_us(when, ZoneInfo(str(zone_in_any_case(name))) if name else zone)
    except (KeyError, ValueError, OSError):
        raise UsageError(f'there is no time zone "{cells["timezone"]}". Write it like "Europe/Berlin".') from None


def _known(cells: Mapping[str, str], begins_us: int | None) -> Overrides:
    # It becomes a link, where any other scheme could run a script.
    if cells["page"] and not WEB.match(cells["page"]):
        raise UsageError(f'the page "{cells["page"]}" must start with http:// or https://.')
    placed = cells["latitude"] or cells["longitude"]
    return Overrides(
        camera=check_name("camera", cells["camera"]) if cells["camera"] else None,
        start_us=begins_us,
        page=cells["page"] or None,
        latitude=_degrees(cells, "latitude", 90) if placed else None,
        longitude=_degrees(cells, "longitude", 180) if placed else None,
    )


def _degrees(cells: Mapping[str, str], name: str, limit: int) -> float:
    # No angle reaches a thousand, so a comma can only be a decimal one.
    number = cells[name].replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d\d?)?", number) or abs(float(number)) > limit:
        raise UsageError(f'the {name} "{cells[name]}" must be a number of degrees from -{limit} to {limit}.')
    return float(number)
