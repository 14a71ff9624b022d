"""Reads a list of files or photo URLs, with what the user knows of each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from passerby.core.errors import UsageError
from passerby.core.query.time.ranges import parse_moment
from passerby.core.store.packing import to_us
from passerby.core.text.names import check_name
from passerby.core.text.sheets import SheetRow, read_sheet, read_text

SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
COLUMNS = {
    "file": ("path", "file name", "file path", "url", "image", "image url", "photo", "video"),
    "camera": ("camera name",),
    "start": ("time", "start time", "timestamp", "date time"),
    "date": ("start date",),
    "page": ("page url",),
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
}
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


def read_manifest(path: Path, zone: ZoneInfo) -> list[tuple[str, Overrides]]:
    """Locations, with relative paths read from the list's folder. One row that cannot be read refuses them all."""
    entries = []
    for row in list(_bare_urls(read_text(path))) or read_sheet(path, COLUMNS):
        try:
            entries.append((_location(row.cells["file"], path.parent), _known(row.cells, zone)))
        except UsageError as error:
            raise UsageError(f"{path}, line {row.line}: {error}") from None
    if not entries:
        raise UsageError(f"{path}: the list is empty. Add a row for each file.")
    return entries


def start_us(moment: datetime | str, zone: ZoneInfo) -> int:
    """When a file begins, as a user gives it."""
    exact = parse_moment(moment, zone, datetime.now(UTC)) if isinstance(moment, str) else moment
    if exact.year not in YEARS:
        raise UsageError(f"{moment}: the year must lie between {YEARS[0]} and {YEARS[-1]}.")
    return to_us(exact if exact.tzinfo else exact.replace(tzinfo=zone))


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


def _known(cells: Mapping[str, str], zone: ZoneInfo) -> Overrides:
    when = f"{cells['date']} {cells['start']}".strip()
    # Without them it would be read as a time near today, or as midnight.
    if when and not (re.search(r"\d{4}", when) and re.search(r"\d:\d\d|T\d{4}|\d ?[ap]\.?m", when, re.IGNORECASE)):
        raise UsageError(f'"{when}" needs a year and a time of day. Write it like "2026-12-26 14:00".')
    # It becomes a link, where any other scheme could run a script.
    if cells["page"] and not WEB.match(cells["page"]):
        raise UsageError(f'the page "{cells["page"]}" must start with http:// or https://.')
    placed = cells["latitude"] or cells["longitude"]
    return Overrides(
        camera=check_name("camera", cells["camera"]) if cells["camera"] else None,
        start_us=start_us(when, zone) if when else None,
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
