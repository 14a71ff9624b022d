"""Fills the zip of one export: stills, clips, a spreadsheet, a report and a manifest."""

import asyncio
import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from passerby.core.analysis.jobs import load_detector
from passerby.core.cases.cases import CaseItem, FullCase
from passerby.core.cases.manifest import NOTICES, Exhibit, ExportedClip, ExportMode, Manifest, report, spreadsheet
from passerby.core.errors import DiskFullError, PasserbyError, PluginError
from passerby.core.media import cutting
from passerby.core.media.blurring.job import BlurOrder, Stills, blur
from passerby.core.media.blurring.orders import BlurOrders
from passerby.core.media.footage import EVIDENCE, MARGIN_US, STILL_PX, Footage
from passerby.core.media.library import Library
from passerby.core.registry import Registry
from passerby.core.sdk import archives
from passerby.core.store.store import Store
from passerby.core.text.filenames import safe_name
from passerby.core.viewer import Viewer
from passerby.core.workers.pool import Pool

log = logging.getLogger(__name__)

DEADLINE_S = 1800
"""On a busy machine the worker gets little time, and laying out a long clip is one step."""
LESS_THOROUGH = "The more thorough detector could not be loaded, so look with extra care. `passerby models` fetches it."


@dataclass(frozen=True)
class ExportRequest:
    case: FullCase
    viewer: Viewer
    mode: ExportMode = "blurred"
    progress: Callable[[float], object] = lambda share: None
    """It is told the share that is done, from when the export's turn has come."""


class CaseZip:
    def __init__(self, store: Store, registry: Registry, pool: Pool, request: ExportRequest, archive: ZipFile) -> None:
        self._store, self._registry, self._pool, self._request, self._zip = store, registry, pool, request, archive
        self._library, self._zone = Library(store, registry.config, pool), registry.config.timezone
        self._hashes: dict[str, str] = {}
        self._done_us, self._total_us = 0, 1

    async def write(self) -> Manifest:
        case, viewer, mode = self._request.case, self._request.viewer, self._request.mode
        self._request.progress(0)
        footage = await asyncio.to_thread(lambda: [self._library.footage(x.sighting.id, viewer) for x in case.items])
        passes = await asyncio.to_thread(lambda: [self._library.pieces(x) if x.has_video else [x] for x in footage])
        self._total_us += sum(_work_us(piece) for pieces in passes for piece in pieces)
        wanted = self._wanted_detectors() if footage and mode != "untouched" else []
        detectors = wanted[:1] + [name for name in wanted[1:] if await self._can_load(name)]
        orders = BlurOrders(self._store, self._zone, detectors, subject_only=mode == "subject_only")
        exhibits = []
        for number, (item, best, pieces) in enumerate(zip(case.items, footage, passes, strict=True), 1):
            exhibits.append(exhibit := Exhibit(number, _handed_over(item, mode), _hash_of(best), best.turn))
            for part, piece in enumerate(pieces, 1):
                name = f"clips/{_stem(exhibit)}{f'-part{part}' if pieces[1:] else ''}.mp4"
                if mode == "untouched":
                    await self._add_untouched(exhibit, piece, name, is_best=piece == best)
                else:
                    await self._add_blurred(exhibit, piece, name, orders, is_best=piece == best)
                self._done_us += _work_us(piece)
                self._request.progress(self._done_us / self._total_us)
        manifest = Manifest(
            passerby=version("passerby"),
            exported=datetime.now(UTC),
            exported_by=viewer.name,
            mode=mode,
            notice=NOTICES[mode] + f" {LESS_THOROUGH}" * (detectors != wanted),
            detectors=detectors,
            case=case,
            sightings=exhibits,
            sha256={},
        )
        await self._add("sightings.csv", spreadsheet(exhibits, self._zone))
        await self._add("report.html", await asyncio.to_thread(report, manifest, self._zone))
        manifest = manifest.model_copy(update={"sha256": dict(self._hashes)})
        await self._add("manifest.json", viewer.json(manifest, 2).encode())
        return manifest

    def _wanted_detectors(self) -> list[str]:
        detectors = self._registry.detectors
        thorough = [name for name, provider in detectors.providers.items() if provider.role == "thorough"]
        return [detectors.name_for("default"), *thorough[:1]]

    async def _can_load(self, detector: str) -> bool:
        try:
            async with self._pool.worker() as worker:
                await worker.call(load_detector, detector, deadline_s=None)
        except PasserbyError as error:
            log.warning("An export goes without the detector %s: %s", detector, error)
            return False
        return True

    async def _add_untouched(self, exhibit: Exhibit, piece: Footage, name: str, *, is_best: bool) -> None:
        with _saying_why(exhibit, piece, "Its footage is left out"):
            if is_best:
                person = await asyncio.to_thread(self._store.sightings.picture, piece.sighting)
                await self._add_still(exhibit, "person", person)
                await self._add_still(exhibit, "frame", await self._library.frame(piece, STILL_PX))
            if piece.has_video:
                await self._add_clip(exhibit, piece, name, await self._library.clip(piece, EVIDENCE))
            if piece.has_original:
                path = await self._library.original(piece)
                name = f"originals/{exhibit.number:03}-{safe_name(path.name)}"
                exhibit.files["original"] = await self._add(name, await asyncio.to_thread(archives.read_bytes, path))

    async def _add_blurred(
        self, exhibit: Exhibit, piece: Footage, name: str, orders: BlurOrders, *, is_best: bool
    ) -> None:
        with _saying_why(exhibit, piece, "Its footage is left out"):
            origin = await self._library.origin(piece)
            stills, video = await self._blur(origin, await asyncio.to_thread(orders.of_footage, piece), _work_us(piece))
            if is_best:
                await self._add_still(exhibit, "person", stills.person)
                await self._add_still(exhibit, "frame", stills.frame)
            if video:
                await self._add_clip(exhibit, piece, name, video)
        if is_best and not exhibit.files:
            with _saying_why(exhibit, piece, "The picture of the person is left out"):
                if crop := await asyncio.to_thread(orders.of_crop, piece):
                    await self._add_still(exhibit, "person", (await self._blur(*crop, 0))[0].person)

    async def _blur(self, origin: cutting.Origin, order: BlurOrder, work_us: int) -> tuple[Stills, bytes]:
        stills, pieces = None, []
        async with (
            self._pool.worker() as worker,
            aclosing(worker.stream(blur, origin, order, deadline_s=DEADLINE_S)) as items,
        ):
            async for item in items:
                if isinstance(item, Stills):
                    stills = item
                elif isinstance(item, bytes):
                    pieces.append(item)
                elif work_us:
                    self._request.progress((self._done_us + item * work_us) / self._total_us)
        if stills is None:
            raise PluginError("the source gave other frames when it was read again")
        return stills, await asyncio.to_thread(b"".join, pieces)

    async def _add_still(self, exhibit: Exhibit, kind: str, jpeg: bytes) -> None:
        exhibit.files[kind] = await self._add(f"stills/{_stem(exhibit)}-{kind}.jpg", jpeg)

    async def _add_clip(self, exhibit: Exhibit, piece: Footage, name: str, video: bytes) -> None:
        since_us, length_us = piece.span_us(EVIDENCE)[0], await asyncio.to_thread(cutting.length_us, video)
        source = _file_name(piece.feed.location)
        await self._add(name, video)
        exhibit.clips.append(ExportedClip(name, source, _hash_of(piece), since_us / 1e6, length_us / 1e6))
        if (in_view_us := piece.last_offset_us - piece.first_offset_us) > length_us + MARGIN_US:
            exhibit.problems.append(f"Its clip holds {length_us / 1e6:.0f} s of the {in_view_us / 1e6:.0f} s in view.")

    async def _add(self, name: str, data: bytes) -> str:
        self._hashes[name] = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
        writing = asyncio.ensure_future(asyncio.to_thread(self._zip.writestr, name, data))
        try:
            await asyncio.shield(writing)
        finally:
            await writing  # A zip cannot be closed in mid-write, even when the export is cancelled.
        return name


@contextmanager
def _saying_why(exhibit: Exhibit, footage: Footage, consequence: str) -> Iterator[None]:
    """In words that may leave the site."""
    try:
        yield
    except PluginError as error:
        log.warning("The sighting %s could not be exported: %s", footage.sighting, error)
        exhibit.problems.append(f"{consequence}. It could not be processed, and the server's log says why.")
    except DiskFullError:
        raise
    except PasserbyError as error:
        location = footage.feed.location
        cause = str(error).replace(location, _file_name(location))
        for folder in Path(location).parents[:-1]:  # It may name the zip that holds the file.
            cause = cause.replace(f"{folder}{os.sep}", "")
        exhibit.problems.append(f"{consequence}. {re.sub(r'[^ ]*/', '', cause)}")


def _handed_over(item: CaseItem, mode: ExportMode) -> CaseItem:
    """Without the server's paths. Only an untouched export tells where a file came from or was made."""
    less = dict.fromkeys(() if mode == "untouched" else ("page", "location"))
    less |= {"source": _file_name(item.sighting.source), "clip_url": None}
    return item.model_copy(update={"sighting": item.sighting.model_copy(update=less)})


def _file_name(location: str) -> str:
    """Of a URL, neither the host nor the query."""
    if location.startswith("camera://"):
        return location
    if "://" in location:
        location = re.sub(r"^\w+://[^/]*|[?#].*", "", location)
    return re.split(r"[/\\]", location)[-1]


def _hash_of(footage: Footage) -> str | None:
    """Another system's recording is known by its address."""
    fingerprint = footage.feed.fingerprint
    return None if not fingerprint or "://" in fingerprint else fingerprint


def _stem(exhibit: Exhibit) -> str:
    return f"{exhibit.number:03}-{safe_name(exhibit.item.sighting.camera)}"


def _work_us(piece: Footage) -> int:
    since_us, until_us = piece.span_us(EVIDENCE)
    return max(until_us - since_us, 0) if piece.has_video else MARGIN_US
