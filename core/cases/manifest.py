"""What an export says of itself: as a manifest, a spreadsheet and a report to print."""

import csv
import io
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

from passerby.core.cases.cases import Case, CaseItem
from passerby.core.config import Turn
from passerby.core.public import Public
from passerby.core.search.answer import MOVEMENT, Match
from passerby.core.text.sheets import inert

ExportMode: TypeAlias = Literal["blurred", "subject_only", "untouched"]
CHECK = (
    "The blurring is automatic and can miss someone. Watch every clip and look at every still before you hand it over."
)
NOTICES: dict[ExportMode, str] = {
    "blurred": f"The subject is outlined, and other people are blurred. {CHECK}",
    "subject_only": f"The subject is outlined, and all else is blurred. {CHECK}",
    "untouched": "Nobody is blurred, so bystanders can be recognised. The audit trail records this export.",
}
COLUMNS = ("number", "id", "camera", "start", "end", "time_is_guess", "source", "offset_s", "query", "evidence", "note")


@dataclass
class ExportedClip:
    file: str
    source: str
    """The file's name, without its folder."""
    source_fingerprint: str | None
    offset_s: float
    """Where in the source it begins."""
    length_s: float


@dataclass
class Exhibit:
    number: int
    item: CaseItem
    source_fingerprint: str | None
    """For a file, its SHA-256 when it was indexed."""
    turn: Turn
    """Clockwise degrees by which its stills and clips were turned to be upright."""
    clips: list[ExportedClip] = field(default_factory=list)
    """One for each file that the pass spans."""
    files: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """What is left out, and why."""


class Manifest(Public):
    passerby: str
    exported: datetime
    exported_by: str
    mode: ExportMode
    notice: str
    """What to know before handing it over."""
    detectors: list[str]
    """Those that looked for people to blur."""
    case: Case
    sightings: list[Exhibit]
    sha256: dict[str, str]
    """Of every other file in the zip."""

    @property
    def problems(self) -> list[str]:
        """Each after its sighting's number and camera."""
        return [f"{x.number}. {x.item.sighting.camera}: {problem}" for x in self.sightings for problem in x.problems]


def spreadsheet(exhibits: list[Exhibit], zone: ZoneInfo) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, quoting=csv.QUOTE_ALL)
    rows.writerow(COLUMNS)
    for exhibit in exhibits:
        item, seen = exhibit.item, exhibit.item.sighting
        times = (moment.astimezone(zone).isoformat(timespec="seconds") for moment in (seen.start, seen.end))
        evidence = "; ".join(map(_evidence, item.finding.matches))
        cells = (exhibit.number, seen.id, seen.camera, *times, seen.start_is_guess, seen.source, seen.offset)
        rows.writerow(inert(str(cell)) for cell in (*cells, item.finding.search.q, evidence, item.note))
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel does not read it as UTF-8.


def _evidence(match: Match) -> str:
    if match.attribute == MOVEMENT and match.probability is not None:
        return f"{match.words}: {'yes' if match.probability else 'no'}"
    return f"{match.words}: {'not seen' if match.probability is None else format(match.probability, '.0%')}"


def report(manifest: Manifest, zone: ZoneInfo) -> bytes:
    import jinja2

    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    pages.filters["local"] = lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
    pages.filters["evidence"] = _evidence
    return pages.get_template("report.html").render(dict(manifest)).encode()
