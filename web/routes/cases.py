"""Cases and their export."""

import asyncio
from typing import IO, Annotated, TypeVar

from aiohttp import web
from pydantic import Field

from passerby.core.cases.case_zip import ExportRequest
from passerby.core.cases.cases import MOST_ITEMS, Case, CaseFiles, FullCase
from passerby.core.cases.export_jobs import ExportProgress
from passerby.core.cases.manifest import ExportMode
from passerby.core.public import Public
from passerby.core.search.options import Search
from passerby.web.call import Call
from passerby.web.edits import Edit
from passerby.web.files import ZIP, attachment, zipped
from passerby.web.route import Input, route

C = TypeVar("C", bound=Case)
Note = Annotated[str, Field(max_length=10_000)]


class Heading(Input):
    name: str
    note: Note = ""


class CaseChange(Heading, Edit):
    """A note that is left out stays."""


class Reason(Input):
    search: Search = Search()
    """The search that found it, which the export records with its evidence."""
    note: Note = ""


class Collection(Reason):
    sightings: Annotated[list[str], Field(min_length=1, max_length=MOST_ITEMS)]


class NoteChange(Input):
    note: str
    was: str | None = None
    """The note as you last read it. If someone has changed it since, the change is refused."""


class Cases(Public):
    cases: list[Case]


class ExportChoice(Input):
    mode: ExportMode = "blurred"
    """`blurred` hides other people, `subject_only` all but the subject, and `untouched` nothing."""


class CaseExport(Public):
    export: ExportProgress | None
    """Null if you have none."""


def cases_of(call: Call) -> CaseFiles:
    return CaseFiles(call.site.store, call.site.searcher, call.viewer)


async def export_request(call: Call, case: str, choice: ExportChoice) -> ExportRequest:
    return ExportRequest(await asyncio.to_thread(cases_of(call).get, case), call.viewer, choice.mode)


def shown(call: Call, case: C) -> C:
    call.server.cases.shown(call.viewer.name, case.id, case)
    return case


@route("GET", "/api/cases", "viewer")
def list_cases(call: Call) -> Cases:
    """List the cases, newest first."""
    return Cases(cases=[shown(call, case) for case in cases_of(call).all()])


@route("POST", "/api/cases", "operator", status=201)
def open_case(call: Call, body: Heading) -> FullCase:
    """Open a case."""
    return shown(call, cases_of(call).open(body.name, body.note))


@route("GET", "/api/cases/{case}", "viewer")
def get_case(call: Call, case: str) -> FullCase:
    """Give a case with its sightings."""
    return shown(call, cases_of(call).get(case))


@route("PUT", "/api/cases/{case}", "operator")
def change_case(call: Call, case: str, body: CaseChange) -> FullCase:
    """Replace a case's name and note."""
    cases, wanted = cases_of(call), body.model_dump(exclude={"was"}, exclude_unset=True)
    with call.site.store.write():
        cases.change(case, **call.server.cases.settle(call.viewer.name, case, wanted, body.was, cases.heading(case)))
    return shown(call, cases.get(case))


@route("DELETE", "/api/cases/{case}", "operator")
def remove_case(call: Call, case: str) -> None:
    """Remove a case. Its sightings stay."""
    cases_of(call).remove(case)


@route("POST", "/api/cases/{case}/sightings", "operator", searches=True)
def collect_many(call: Call, case: str, body: Collection) -> None:
    """Put several sightings into a case: all of them, or none."""
    cases_of(call).collect(case, body.sightings, body.search, body.note)


@route("PUT", "/api/cases/{case}/sightings/{sighting}", "operator", searches=True)
def collect(call: Call, case: str, sighting: str, body: Reason) -> None:
    """Put a sighting into a case. If it is there already, a new note is added to the old one."""
    cases_of(call).collect(case, sighting, body.search, body.note)


@route("PATCH", "/api/cases/{case}/sightings/{sighting}", "operator")
def change_note(call: Call, case: str, sighting: str, body: NoteChange) -> None:
    """Replace a sighting's note in a case."""
    cases_of(call).set_note(case, sighting, body.note, body.was)


@route("DELETE", "/api/cases/{case}/sightings/{sighting}", "operator")
def discard(call: Call, case: str, sighting: str) -> None:
    """Take a sighting out of a case."""
    cases_of(call).discard(case, sighting)


@route("POST", "/api/cases/{case}/sightings/{sighting}/return", "operator")
def put_back(call: Call, case: str, sighting: str) -> None:
    """Put back a sighting that was taken out, with its note and the search that found it."""
    cases_of(call).put_back(case, sighting)


@route("GET", "/api/cases/{case}/export", "operator", gives=ZIP)
async def export_case(call: Call, case: str, query: ExportChoice) -> web.Response:
    """Wait for a zip of clips, stills, a CSV, a printable report and a manifest of hashes.

    `X-Incomplete` counts the sightings whose pictures could not all be had.
    """
    request, headers = await export_request(call, case, query), {}

    async def write(file: IO[bytes]) -> None:
        manifest = await call.server.service.exports.exporter.write(request, file)
        headers["X-Incomplete"] = str(sum(bool(exhibit.problems) for exhibit in manifest.sightings))

    response = await zipped(call.site.store.folder, f"{request.case.name}.zip", write)
    response.headers.update(headers)
    return response


@route("POST", "/api/cases/{case}/export", "operator", status=202)
async def start_export(call: Call, case: str, body: ExportChoice) -> CaseExport:
    """Make that zip in the background, in place of your earlier one."""
    request = await export_request(call, case, body)
    return CaseExport(export=await call.server.service.exports.start(request, cases_of(call)))


@route("GET", "/api/cases/{case}/export/progress", "operator")
def export_progress(call: Call, case: str) -> CaseExport:
    """Say how your export is going."""
    cases_of(call).heading(case)
    return CaseExport(export=call.server.service.exports.progress(call.viewer, case))


@route("GET", "/api/cases/{case}/export/zip", "operator", gives=ZIP)
async def download_export(call: Call, case: str) -> web.Response:
    """Download your finished export. It is kept for an hour."""
    heading = await asyncio.to_thread(cases_of(call).heading, case)
    size_bytes, pieces = await call.server.service.exports.zip(call.viewer, case)
    headers = attachment(f"{heading.name}.zip") | {"Content-Length": str(size_bytes)}
    return web.Response(body=pieces, content_type=ZIP, headers=headers)


@route("DELETE", "/api/cases/{case}/export", "operator")
async def cancel_export(call: Call, case: str) -> None:
    """Stop your export, or drop its zip."""
    await asyncio.to_thread(cases_of(call).heading, case)
    await call.server.service.exports.cancel(call.viewer, case)
