"""The files that passerby was sent. Each upload has a folder to itself, and may hold several feeds.

A folder is named `ID.part` while it is filled or deleted. Only such a one, or one that was erased, is swept away.
"""

import json
import re
import secrets
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from sqlalchemy import select

from passerby.core.passwords import shown
from passerby.core.sdk.folders import content_of
from passerby.core.store import tables as t
from passerby.core.store.database import SCAN_DEADLINE_S
from passerby.core.store.flushing import flush
from passerby.core.store.queries.base import FEED, Queries, Record
from passerby.core.store.queries.erased_spans import BARS_SOMEONE
from passerby.core.text.filenames import safe_name

if TYPE_CHECKING:
    from passerby.core.store.store import Store

UPLOADS = "uploads"
TICKET = ".job.json"
"""Lies beside an upload until it is indexed, so that a restart takes the job up again."""
PART, FILLING = ".part", ".lock"
ANYWHERE = re.compile(rf".*/{UPLOADS}/(([0-9a-f]{{16}})/.+)", re.DOTALL)
"""An upload in a data folder that has since been moved, or that is mounted under another path too."""


class Uploads(Queries):
    def __init__(self, store: "Store") -> None:
        super().__init__(store)
        self.folder = store.folder.resolve() / UPLOADS

    def id_of(self, location: str) -> str | None:
        if location.startswith(own := shown(f"{self.folder}/")):
            upload, _, name = location.removeprefix(own).partition("/")
            return upload if name else None
        return match[2] if "://" not in location and (match := ANYWHERE.fullmatch(location)) else None

    def current(self, location: str) -> str:
        """Where a feed's file is now. Any other than an upload is where the store says."""
        match = ANYWHERE.fullmatch(location)
        return f"{shown(str(self.folder))}/{match[1]}" if match and (self.folder / match[2]).is_dir() else location

    def feeds(self, upload: str | None = None) -> dict[str, list[Record]]:
        """By upload."""
        found, part = defaultdict[str, list[Record]](list), f"/{UPLOADS}/{upload or ''}"
        for row in self._rows(select(t.feeds).where(FEED.location.contains(part, autoescape=True)), SCAN_DEADLINE_S):
            if name := self.id_of(row.location):
                found[name].append(row)
        return dict(found)

    def holds_only(self, upload: str, feeds: Collection[str]) -> bool:
        """Whether nothing else has been found in it, or may yet be."""
        others = {feed.id for feed in self.feeds(upload).get(upload, ())}.difference(feeds)
        return not others and not (self.folder / upload / TICKET).exists()

    def folders(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*/") if path.is_dir() and path.suffix != PART)

    @contextmanager
    def receiving(self) -> Iterator[Path]:
        """A folder to fill, which goes again unless it is given to `keep`."""
        (part := self.folder / f"{secrets.token_hex(8)}{PART}").mkdir(mode=0o700, parents=True)
        try:
            with FileLock(part / FILLING):
                yield part
        finally:
            shutil.rmtree(part, ignore_errors=True)

    def keep(self, part: Path) -> Path:
        (part / FILLING).unlink()
        flush(list(part.iterdir()))
        flush([whole := part.rename(part.with_suffix(""))])
        return whole

    def remove(self, upload: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree((self.folder / upload).rename(self.folder / f"{upload}{PART}"))

    def forget_erased(self, upload: str | None = None) -> None:
        """Of an upload from which someone was erased, once it is read and shows nobody else, only digests stay."""
        for name, feeds in self.feeds(upload).items():
            ids = [feed.id for feed in feeds]
            if self._value(select(t.blanks.c.feed).where(t.blanks.c.feed.in_(ids), BARS_SOMEONE)):
                with self._store.write():
                    if not any(self._store.sightings.get(feed=feed) for feed in ids) and self._is_read(name, feeds):
                        self.forget(name, feeds)

    def forget(self, upload: str, feeds: Sequence[Record]) -> None:
        """The feeds have no sightings left. Its files go at the next `sweep`, on whichever node they lie."""
        with self._store.write() as connection:
            self._store.erased_spans.replace_feeds(feeds, upload)
            name = feeds[0].location.partition(f"/{upload}/")[2].partition("/")[0]
            for row in self._rows(select(t.audit).where(t.audit.c.action.in_(["upload", "retime"]))):
                if (detail := _without(row, upload, name)) != row.detail:
                    connection.execute(t.audit.update().filter_by(id=row.id).values(detail=detail))
            self._store.owe_wipe()

    def sweep(self) -> None:
        """Delete the files of erased and removed uploads."""
        for column in (t.erased_files.c.upload, t.removed_files.c.upload):
            spent = self._values(select(column).where(column.is_not(None)))
            for upload in {path.name for path in self.folder.glob("*")}.intersection(spent):
                self.remove(upload)

    def sweep_parts(self) -> None:
        """Delete what a killed process left half received or half deleted."""
        for part in self.folder.glob(f"*{PART}"):
            with suppress(Timeout, OSError), FileLock(part / FILLING, timeout=0):
                shutil.rmtree(part)

    def _is_read(self, upload: str, feeds: Sequence[Record]) -> bool:
        """A file that is cut short is never finished, and another node's ticket cannot be seen."""
        names = (feed.head or content_of(feed.fingerprint) or "" for feed in feeds if not feed.finished)
        is_queued = (self.folder / upload / TICKET).exists()
        return not is_queued and all(self._store.database.lock("file", name).is_free() for name in names)


def _without(row: Record, upload: str, name: str) -> str:
    """An audit row's detail, without an upload's name. Only earlier versions noted that on receiving it."""
    if row.action == "retime":
        return re.sub(rf"(?s).*/{re.escape(upload)}/.*(: by [^:]*)$", rf"upload {upload}\1", row.detail)
    noted = json.loads(row.detail)
    is_named = "name" in noted and safe_name(noted.pop("name")) == name
    return json.dumps({"upload": upload} | noted) if is_named else str(row.detail)
