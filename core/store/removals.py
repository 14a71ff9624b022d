"""Notes what was erased or revoked in a file apart from the database, so that no older copy of that brings it back.

The database knows how much of the file it has applied. A restored one, or one whose erasure was cut off, has applied
less, and catches up when it is opened. The file holds digests and offsets: no name, picture or secret.
"""

import errno
import os
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from passerby.core.errors import DiskFullError, StoreError
from passerby.core.store import events as e
from passerby.core.store.flushing import flush

if TYPE_CHECKING:
    from passerby.core.store.store import Store

REMOVALS = "removals.jsonl"
CLOCK = "clock"
"""The row of `followers` that holds the latest time that retention believed."""


class Removal(BaseModel, frozen=True):
    """One line, which sets one of these, or a blank with its file."""

    site: str | None = None
    """The first line. It tells this file, and its copies in backups, from another site's."""
    blank: e.FeedBlanked | None = None
    file: e.FileErased | None = None
    others: tuple[str, ...] | None = None
    """The names of the other tracks in the blank's time."""
    token_hash: str | None = None
    clock_us: int | None = None


def read_removals(folder: Path, after_bytes: int = 0) -> list[Removal | None]:
    """None stands for a line that is damaged."""

    def read(line: bytes) -> Removal | None:
        with suppress(ValidationError):
            return Removal.model_validate_json(line)
        return None

    with suppress(FileNotFoundError, NotADirectoryError), (folder / REMOVALS).open("rb") as file:
        file.seek(after_bytes)
        return [read(line) for line in file if line.strip()]
    return []


class Removals:
    def __init__(self, store: "Store") -> None:
        self._store, self.path = store, store.folder / REMOVALS

    def add(self, removals: Iterable[Removal]) -> None:
        """In the transaction that makes the change."""
        if removals := list(removals):
            with self._store.write():
                self._write(removals if self._size_bytes() else [*self._beginning(), *removals])
                self._store.followers.put(name=self._follower(), position=self._size_bytes())

    def catch_up(self) -> None:
        store = self._store
        if not self._size_bytes():
            with suppress(StoreError), store.write():  # A full disk stops no search.
                self.add([] if self._size_bytes() else [Removal()])
        elif (store.log.place(self._follower()) or 0) != self._size_bytes():
            with suppress(DiskFullError):
                with store.write():
                    done_bytes = store.log.place(self._follower()) or 0
                    self._apply(read_removals(store.folder, done_bytes if done_bytes <= self._size_bytes() else 0))
                store.wipe()

    def merge(self, removals: Sequence[Removal]) -> None:
        """Take over and apply those of another copy of the store."""
        with self._store.write():
            own = set(known := read_removals(self._store.folder))
            self._write(new := [removal for removal in dict.fromkeys(removals) if removal not in own])
            self._apply([*known, *new])

    def _apply(self, removals: Iterable[Removal | None]) -> None:
        store = self._store
        for removal in filter(None, removals):
            if removal.file or removal.blank:
                store.erased_spans.erase_again(removal)
            if token := removal.token_hash and store.tokens.get(hash=removal.token_hash):
                store.tokens.drop(name=token.name)
                store.sessions.drop(token=token.name)
            if removal.clock_us and removal.clock_us > (store.log.place(CLOCK) or 0):
                store.followers.put(name=CLOCK, position=removal.clock_us)
        store.followers.put(name=self._follower(), position=self._size_bytes())

    def _beginning(self) -> list[Removal]:
        return [Removal(site=secrets.token_hex(8)), *self._store.erased_spans.so_far()]

    def _follower(self) -> str:
        """Nodes that share a database may each have a file."""
        with self.path.open("rb") as file:
            return f"removals {file.read(32).hex()}"

    def _size_bytes(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _write(self, removals: Sequence[Removal]) -> None:
        """An empty line comes first, in case a power cut tore the last."""
        lines = [each.model_dump_json(exclude_none=True) for each in removals if each != Removal()]
        size_bytes = self._size_bytes()
        try:
            with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                if not size_bytes and os.geteuid() == 0:  # As after `sudo passerby search` on a service's data.
                    os.fchown(file.fileno(), self._store.folder.stat().st_uid, -1)
                file.write("\n".join(["", *lines, ""]).encode())
            flush([self.path])
        except OSError as error:
            with suppress(OSError):
                os.truncate(self.path, size_bytes)
            kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else StoreError
            raise kind(f"{self.path}: {error.strerror}. Free some space, or check who owns the file.") from None
