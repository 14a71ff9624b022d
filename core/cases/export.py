"""Writes a case as a zip: clips, stills, a CSV, a printable report, and a manifest of what is in it."""

import asyncio
import csv
import hashlib
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import jinja2

from passerby.core.cases.cases import Case, CaseItem, FullCase
from passerby.core.errors import PasserbyError
from passerby.core.media.footage import EVIDENCE, STILL_PX, Footage
from passerby.core.media.library import Library
from passerby.core.public import Public
from passerby.core.sdk import archives
from passerby.core.search.answer import MOVEMENT, Match
from passerby.core.store.store import Store
from passerby.core.text.filenames import safe_name
from passerby.core.viewer import Location, Viewer

COLUMNS = ("number", "id", "camera", "start", "end", "time_is_guess", "source", "offset_s", "query", "evidence", "note")


@dataclass
class ExportedClip:
    file: str
    source: Location
    source_fingerprint: str | None
    offset_s: float
    """Where in the source it begins."""


@dataclass
class Exhibit:
    number: int
    item: CaseItem
    source_fingerprint: str | None
    """For a file, its SHA-256 when it was indexed."""
    clips: list[ExportedClip] = field(default_factory=list)
    """One for each file that the pass spans."""
    files: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Manifest(Public):
    passerby: str
    exported: datetime
    exported_by: str
    case: Case
    sightings: list[Exhibit]
    sha256: dict[str, str]
    """Of every other file in the zip."""


class Export:
    def __init__(self, store: Store, library: Library, zone: ZoneInfo, viewer: Viewer, file: IO[bytes]) -> None:
        self._store, self._library, self._zone, self._viewer = store, library, zone, viewer
        self._zip = ZipFile(file, "w")
        self._hashes: dict[str, str] = {}

    async def write(self, case: FullCase) -> int:
        """Gives how many sightings lack pictures, as their source is gone. The report and the manifest name them."""
        case = FullCase.model_validate_json(self._viewer.json(case))
        with self._zip:
            exhibits = [await self._exhibit(number, item) for number, item in enumerate(case.items, 1)]
            manifest = Manifest(
                passerby=version("passerby"),
                exported=datetime.now(UTC),
                exported_by=self._viewer.name,
                case=case,
                sightings=exhibits,
                sha256={},
            )
            await self._add("sightings.csv", _csv(exhibits, self._zone))
            await self._add("report.html", await asyncio.to_thread(_report, manifest, self._zone))
            manifest = manifest.model_copy(update={"sha256": dict(self._hashes)})
            await self._add("manifest.json", self._viewer.json(manifest, 2).encode())
        return sum(bool(exhibit.problems) for exhibit in exhibits)

    async def _exhibit(self, number: int, item: CaseItem) -> Exhibit:
        footage = await asyncio.to_thread(self._library.footage, item.sighting.id, self._viewer)
        exhibit = Exhibit(number, item, footage.feed.fingerprint)
        try:
            await self._pictures(exhibit, footage)
        except PasserbyError as error:
            exhibit.problems.append(str(error))
        return exhibit

    async def _pictures(self, exhibit: Exhibit, footage: Footage) -> None:
        stem, files = f"{exhibit.number:03}-{safe_name(footage.camera)}", exhibit.files
        person = await asyncio.to_thread(self._store.sightings.picture, footage.sighting)
        files["person"] = await self._add(f"stills/{stem}-person.jpg", person)
        files["frame"] = await self._add(f"stills/{stem}-frame.jpg", await self._library.frame(footage, STILL_PX))
        pieces = await asyncio.to_thread(self._library.pieces, footage) if footage.has_video else []
        for part, piece in enumerate(pieces, 1):
            name = f"clips/{stem}{f'-part{part}' if pieces[1:] else ''}.mp4"
            await self._add(name, await self._library.clip(piece, EVIDENCE))
            offset_s = piece.span_us(EVIDENCE)[0] / 1e6
            exhibit.clips.append(ExportedClip(name, piece.feed.location, piece.feed.fingerprint, offset_s))
        if footage.has_original:
            path = await self._library.original(footage)
            name = f"originals/{exhibit.number:03}-{safe_name(path.name)}"
            files["original"] = await self._add(name, await asyncio.to_thread(archives.read_bytes, path))

    async def _add(self, name: str, data: bytes) -> str:
        self._hashes[name] = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
        await asyncio.to_thread(self._zip.writestr, name, data)
        return name


def _csv(exhibits: list[Exhibit], zone: ZoneInfo) -> bytes:
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet which splits at semicolons cannot start a cell inside a name.
    rows = csv.writer(text, quoting=csv.QUOTE_ALL)
    rows.writerow(COLUMNS)
    for exhibit in exhibits:
        item, seen = exhibit.item, exhibit.item.sighting
        times = (moment.astimezone(zone).isoformat(timespec="seconds") for moment in (seen.start, seen.end))
        evidence = "; ".join(map(_evidence, item.finding.matches))
        cells = (exhibit.number, seen.id, seen.camera, *times, seen.start_is_guess, seen.source, seen.offset)
        rows.writerow(_inert(str(cell)) for cell in (*cells, item.finding.search.q, evidence, item.note))
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel does not read it as UTF-8.


def _inert(cell: str) -> str:
    """Spreadsheets run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r\n")) else cell


def _evidence(match: Match) -> str:
    if match.attribute == MOVEMENT and match.probability is not None:
        return f"{match.words}: {'yes' if match.probability else 'no'}"
    return f"{match.words}: {'not seen' if match.probability is None else format(match.probability, '.0%')}"


def _report(manifest: Manifest, zone: ZoneInfo) -> bytes:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    pages.filters["local"] = lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
    pages.filters["evidence"] = _evidence
    return pages.get_template("report.html").render(dict(manifest)).encode()
