"""Copies a store while it is in use, and puts a copy back."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from passerby.core.errors import PasserbyError, StoreError, UsageError
from passerby.core.store.events import FeedMoved
from passerby.core.store.flushing import flush
from passerby.core.store.sqlite import FILE, Sqlite
from passerby.core.store.store import UPLOADS, Store

CONFIG, SECRETS = "passerby.toml", "secrets.json"


def back_up(store: Store, config: Path, target: Path) -> None:
    """`target` becomes a data folder of its own. It appears whole or not at all."""
    database = _own_file(store)
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise UsageError(f"{target}: that is inside the data folder, where `erase` could not reach it. Choose another.")
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise UsageError(f"{target}: something is there already. Give a new or empty folder.")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as scratch:
            draft = Path(scratch) / FILE
            draft.touch(mode=0o600)
            database.copy_into(draft)
            flush([draft, *_copy_files(store.folder, config, Path(scratch))])
            # The store last: a folder without it is no backup.
            for path in sorted(Path(scratch).iterdir(), key=lambda path: path == draft):
                path.rename(target / path.name)
        flush([target / FILE])
    except OSError as error:
        raise PasserbyError(f"{target}: {error.strerror or error}. Choose another place for the backup.") from None


def restore(store: Store, source: Path) -> None:
    """Into a store that holds nothing, so that no slip of the hand can replace one."""
    _own_file(store)
    if not (source / FILE).is_file():
        raise UsageError(f"{source}: it holds no {FILE}. Give a folder that `passerby backup` made.")
    if (source / f"{FILE}-wal").exists():
        raise UsageError(f"{source}: this store is in use or was not closed. Run `passerby backup` on it first.")
    if store.position() or store.tokens.get() or store.cameras.get():
        raise UsageError(f"{store.folder}: a store is there already. Move it away, or give another --data folder.")
    try:
        with (
            FileLock(store.folder / "serve.lock", timeout=0),
            tempfile.TemporaryDirectory(prefix=".partial-", dir=store.folder) as scratch,
        ):
            shutil.copyfile(source / FILE, draft := Path(scratch) / FILE)
            draft.chmod(0o600)
            _prepare(draft, source, store.folder)
            copied = _copy_files(source, source / CONFIG, store.folder)
            store.close()
            if (store.folder / f"{FILE}-wal").exists():
                raise UsageError(f"{store.folder}: another program has this store open. Stop it first.")
            flush([draft, *copied])
            draft.replace(store.path)
            flush([store.path])
    except Timeout:
        raise UsageError(f"{store.folder}: passerby is serving this store. Stop it first.") from None
    except OSError as error:
        raise PasserbyError(f"{source}: it could not be restored ({error.strerror or error}).") from None


def _own_file(store: Store) -> Sqlite:
    if not isinstance(store.database, Sqlite):
        raise UsageError(
            f"{store.database.name}: use pg_dump and pg_restore for PostgreSQL. "
            "After a dump, copy the data folder and the place that `blobs` names."
        )
    return store.database


def _prepare(draft: Path, source: Path, folder: Path) -> None:
    """Check the copy, and point it at the new place of its uploads."""
    try:
        if not draft.stat().st_size:
            raise StoreError("its store is empty")
        with closing(Store(draft.parent)) as store:
            if faults := store.damage():
                raise StoreError(faults[0])
            places = {row.id: Path(*Path(row.location).parts[-3:]) for row in store.feeds.inside(Path(UPLOADS))}
            store.append(
                FeedMoved(feed=feed, location=str(folder.resolve() / place))
                for feed, place in places.items()
                if place.parts[0] == UPLOADS and (source / place).is_file()
            )
    except PasserbyError as error:
        cause = str(error).removeprefix(f"{draft}: ").rstrip(".")
        raise StoreError(f"{source}: this backup cannot be restored: {cause}.") from None


def _copy_files(folder: Path, config: Path, target: Path) -> list[Path]:
    """Gives the copies. Settings that are there already stay. An upload may be erased while the others are copied."""
    files = {target / CONFIG: config, target / SECRETS: folder / SECRETS}
    files |= {target / path.relative_to(folder): path for path in folder.glob(f"{UPLOADS}/*/*") if path.is_file()}
    for copy, original in files.items():
        if not copy.exists() and original.exists():
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.touch(mode=0o600)
            try:
                shutil.copyfile(original, copy)
            except FileNotFoundError:
                copy.unlink()
    return [copy for copy in files if copy.exists()]
