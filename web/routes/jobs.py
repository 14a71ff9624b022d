"""Uploads, indexing of the server's own files, and how those jobs are going."""

import asyncio
import json
import re
import shutil
from datetime import datetime
from pathlib import Path
from typing import Annotated

from aiohttp import web
from pydantic import Field

from passerby.core.errors import NotFoundError, UsageError
from passerby.core.health import TaskHealth
from passerby.core.imports import manifest, queue
from passerby.core.imports.progress import Summary
from passerby.core.passwords import shown
from passerby.core.public import Public
from passerby.core.text.filenames import safe_name
from passerby.web.call import Call
from passerby.web.limits import LARGEST_UPLOAD_BYTES, MOST_WAITING_JOBS, SPARE_DISK_BYTES, too_many
from passerby.web.route import Input, route

CHUNK_BYTES = 2**20
STALLED_S = 120
LISTED_FAILURES = 100


class JobOptions(Input):
    camera: str | None = None
    """By default, as `passerby index` names it. A token that is limited to areas must name one of its own."""
    start: Annotated[str, Field(max_length=200)] | None = None
    """When the footage begins, whatever it says itself."""
    fallback_start: Annotated[str, Field(max_length=200)] | None = None
    """When it begins if it does not say so for certain."""
    fallback_is_guess: bool = False
    """Mark `fallback_start` as a guess, as when it is given for several files. For a zip or folder it is one anyway."""
    detector: str | None = None


class Upload(JobOptions):
    name: Annotated[str, Field(max_length=1000)]
    """The file's name, whose ending tells a photo from a video."""


class ServerPath(JobOptions):
    path: Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
    """The absolute path of a file or folder."""
    again: bool = False


class Reindex(Input):
    detector: str | None = None
    """By default, the one that it had."""


class Progress(Public):
    fraction: float
    files: int
    indexed: int
    skipped: int
    """Files that were in the store already."""
    sightings: int
    cameras: list[str]
    recordings: list[str]
    """The ids of the first 100, whether they were read now or before."""
    failures: list[str]
    passed_over: dict[str, int]
    """What a folder or zip held besides, by kind: a suffix, or words such as "hidden file"."""


class Job(Progress):
    id: str
    name: str
    state: queue.State
    """`failed` when any input failed. The others are done all the same."""
    created: datetime
    upload: str | None
    """The id of its upload, which is a part of the `source` of each of its recordings."""
    can_retry: bool


class Jobs(Public):
    jobs: list[Job]
    """The newest first."""
    startup: Progress | None
    """While the paths that were given to `serve` are being indexed."""
    failing: list[TaskHealth]
    """The background tasks whose last attempt failed."""


@route("POST", "/api/uploads", "operator", takes="application/octet-stream", status=202)
async def upload(call: Call, query: Upload) -> Job:
    """Store and index one clip, photo or zip of them, sent as the body itself."""
    await asyncio.to_thread(_check, call, query)
    if call.request.content_type.startswith("multipart/"):
        raise UsageError("Send the file itself as the body, not a form: `curl --data-binary @FILE`.")
    # A list would have the server read its own files, fetch URLs and name cameras for the sender.
    if Path(name := safe_name(query.name)).suffix.lower() in manifest.SUFFIXES:
        raise UsageError(
            f"{query.name} is a list. Only a clip, a photo or a zip can be uploaded; a list is indexed on the server."
        )
    store, imports, options = call.site.store, call.server.service.imports, query.model_dump(exclude={"name"})
    _check_room(store.folder, call.request.content_length or 0, call.request.content_length or 0)
    with store.uploads.receiving() as folder:
        await _receive(call.request, folder / name)
        # By its id, since its name must be able to go with it.
        noted = {"upload": folder.stem} | query.model_dump(exclude={"name"}, exclude_defaults=True)
        await asyncio.to_thread(call.audit, "upload", json.dumps(noted))
        job = await asyncio.to_thread(imports.keep_upload, folder / name, call.viewer, query.name, options)
    return _start(call, job)


@route("POST", "/api/jobs", "admin", whole_site=True, status=202)
async def index_path(call: Call, body: ServerPath) -> Job:
    """Index a file or folder of the server."""
    await asyncio.to_thread(_check, call, body)
    await asyncio.to_thread(_check_path, Path(body.path))
    await asyncio.to_thread(call.audit, "index", body.model_dump_json(exclude_defaults=True))
    return _start(call, queue.ImportJob(body.path, [body.path], call.viewer, body.model_dump(exclude={"path"})))


@route("POST", "/api/recordings/{recording}/index", "operator", status=202)
async def index_again(call: Call, recording: str, query: Reindex) -> Job:
    """Read a recording again, or finish one that was interrupted."""
    await asyncio.to_thread(_check_queue, call, JobOptions(detector=query.detector))
    found = await asyncio.to_thread(call.recordings.ask_to_index, recording)
    return _start(call, queue.ImportJob(found.name, [], call.viewer, dict(query, recording=recording)))


@route("GET", "/api/jobs", "viewer")
def list_jobs(call: Call) -> Jobs:
    """List your jobs since the server started. An admin of the whole site sees everyone's."""
    given, jobs = call.server.service.startup, list(call.server.service.imports.jobs.values())[::-1]
    startup = _progress(call, given.summary) if given and not given.is_over and not call.viewer.is_limited else None
    failing = [task for task in call.server.service.health(call.viewer).tasks if task.problem]
    return Jobs(failing=failing, jobs=[_shown(call, job) for job in jobs if _may_see(call, job)], startup=startup)


@route("GET", "/api/jobs/{job}", "operator")
async def get_job(call: Call, job: str) -> Job:
    """Say how a job is going."""
    return _shown(call, _find(call, job))


@route("DELETE", "/api/jobs/{job}", "operator")
async def cancel_job(call: Call, job: str) -> None:
    """Cancel a job. What it has found stays, as unfinished recordings."""
    await call.server.service.imports.cancel(found := _find(call, job))
    await _audit(call, "index.cancel", found)


@route("POST", "/api/jobs/{job}/retry", "operator", status=202)
async def retry_job(call: Call, job: str) -> Job:
    """Go on with a job that failed or was cancelled."""
    again = await call.server.service.imports.retry(_find(call, job))
    await _audit(call, "index.retry", again)
    return _shown(call, again)


async def _audit(call: Call, action: str, job: queue.ImportJob) -> None:
    """An upload goes by its id, since its name must be able to go with it."""
    about = {"upload": job.upload, "recording": job.options.get("recording")}
    about = {name: value for name, value in about.items() if value} or {"path": job.name}
    await asyncio.to_thread(call.audit, action, json.dumps(about))


def _find(call: Call, job: str) -> queue.ImportJob:
    found = call.server.service.imports.jobs.get(job)
    if found is None or not _may_see(call, found):
        raise NotFoundError(f"There is no job {job!r}. Jobs are forgotten when the server stops.")
    return found


def _check(call: Call, options: JobOptions) -> None:
    """Refuse now what would otherwise fail only after the whole upload."""
    if not call.viewer.sees(options.camera):
        raise web.HTTPForbidden(text="Your token is limited to areas. Name one of their cameras.")
    _check_queue(call, options)


def _check_queue(call: Call, options: JobOptions) -> None:
    if call.server.service.imports.waiting >= MOST_WAITING_JOBS:
        raise too_many(f"{MOST_WAITING_JOBS} jobs are waiting already.")
    call.site.importer.overrides(options.camera, options.start, options.detector)
    call.site.importer.overrides(None, options.fallback_start, None)


def _check_path(path: Path) -> None:
    if not path.is_absolute():
        raise UsageError(f"{path}: the path must be absolute.")
    try:
        path.stat()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Give a file or folder that the server can read.") from None


def _check_room(folder: Path, total_bytes: int, more_bytes: int) -> None:
    if total_bytes > LARGEST_UPLOAD_BYTES:
        cause = f"An upload may hold {LARGEST_UPLOAD_BYTES / 2**30:g} GiB. Index a larger file by its path."
    elif shutil.disk_usage(folder).free - more_bytes < SPARE_DISK_BYTES:
        cause = "The server's disk has no room for this file. Free some, and send it again."
    else:
        return
    raise web.HTTPRequestEntityTooLarge(LARGEST_UPLOAD_BYTES, total_bytes, text=cause)


async def _receive(request: web.Request, path: Path) -> None:
    with await asyncio.to_thread(path.open, "xb") as file:
        try:
            while chunk := await asyncio.wait_for(request.content.read(CHUNK_BYTES), STALLED_S):
                _check_room(path.parent, file.tell() + len(chunk), len(chunk))
                await asyncio.to_thread(file.write, chunk)
        except TimeoutError:
            raise web.HTTPRequestTimeout(text=f"Nothing came for {STALLED_S} s. Send the file again.") from None
        if not file.tell():
            raise UsageError("The body is empty. Send the file itself as the body.")


def _start(call: Call, job: queue.ImportJob) -> Job:
    call.server.service.imports.add(job)
    return _shown(call, job)


def _may_see(call: Call, job: queue.ImportJob) -> bool:
    return job.owner.name == call.viewer.name or (call.viewer.acts_as("admin") and not call.viewer.is_limited)


def _shown(call: Call, job: queue.ImportJob) -> Job:
    fields = dict(_progress(call, job.summary))
    fields["fraction"] = 1 if job.state in ("done", "failed") else fields["fraction"]
    fields |= {name: getattr(job, name) for name in ("id", "name", "state", "created", "upload", "can_retry")}
    return Job(**fields)


def _progress(call: Call, summary: Summary) -> Progress:
    # Whoever sent a file knows it by its name, and not by where the server put it.
    folder = re.compile(rf"{re.escape(shown(str(call.site.store.uploads.folder)))}/[^/]+/")
    return Progress(
        fraction=min(summary.done_bytes / max(summary.total_bytes, 1), 1),
        files=summary.inputs,
        indexed=summary.indexed,
        skipped=summary.skipped,
        sightings=summary.sightings,
        cameras=sorted(summary.cameras),
        recordings=list(summary.recordings),
        failures=[folder.sub("", str(failure)) for failure in summary.failures[:LISTED_FAILURES]],
        passed_over=dict(summary.passed_over.most_common()),
    )
