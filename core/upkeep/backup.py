"""Copies a store while it is in use, and puts a copy back without what was erased or revoked since."""

import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from passerby.core.access.tokens import ApiTokens
from passerby.core.errors import PasserbyError, StoreError, UsageError
from passerby.core.public import Public
from passerby.core.store.blob_files import CLIPS
from passerby.core.store.flushing import flush
from passerby.core.store.removals import REMOVALS, Removal, read_removals
from passerby.core.store.sqlite import FILE, Sqlite
from passerby.core.store.store import Store
from passerby.core.store.uploads import TICKET, UPLOADS

CONFIG, SECRETS, CONTENTS, NAMED = "passerby.toml", "secrets.json", "backup.json", "named"


class Contents(BaseModel):
    origin: Path | None = None
    """The data folder that it was made of."""
    named: dict[str, str] = {}
    """The copies of the files that the settings name, by the path as it is written there."""


class Restored(Public):
    erased: int
    """Sightings of the backup that had been erased since, and were left out."""
    revoked: tuple[str, ...]
    """Tokens of the backup that no longer work."""
    is_complete: bool
    """Whether the site's record of erasures and revocations was found. If not, every token is revoked."""


def back_up(store: Store, config: Path, target: Path) -> None:
    """`target` becomes a data folder of its own. It appears whole or not at all."""
    database = _own_file(store)
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise UsageError(f"{target}: that is inside the data folder, where `erase` could not reach it. Choose another.")
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise UsageError(f"{target}: something is there already. Give a new or empty folder.")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as name:
            (draft := (scratch := Path(name)) / FILE).touch(mode=0o600)
            database.copy_into(draft)
            with closing(Store(scratch)) as copy:
                files = _files_of(copy, store.folder)
            for path in set(scratch.iterdir()) - {draft}:
                path.unlink()
            named = {text: f"{NAMED}/{n}-{path.name}" for n, (text, path) in enumerate(_named_files(config).items())}
            files |= {Path(named[text]): path for text, path in _named_files(config).items()}
            # The removals last, so that they tell of any file that was erased while the others were copied.
            files |= {Path(CONFIG): config, Path(REMOVALS): store.folder / REMOVALS}
            (scratch / CONTENTS).touch(mode=0o600)
            (scratch / CONTENTS).write_text(Contents(origin=store.folder.resolve(), named=named).model_dump_json())
            flush([draft, scratch / CONTENTS, *_copy(files, scratch)])
            # The store last: a folder without it is no backup.
            for path in sorted(scratch.iterdir(), key=lambda path: path == draft):
                path.rename(target / path.name)
        flush([target / FILE])
    except OSError as error:
        raise PasserbyError(f"{target}: {error.strerror or error}. Choose another place for the backup.") from None


def restore(store: Store, source: Path, previous: Path | None = None) -> Restored:
    """Into a store that holds nothing, so that no slip of the hand can replace one."""
    _own_file(store)
    if not (source / FILE).is_file():
        raise UsageError(f"{source}: it holds no {FILE}. Give a folder that `passerby backup` made.")
    if (source / f"{FILE}-wal").exists():
        raise UsageError(f"{source}: this store is in use or was not closed. Run `passerby backup` on it first.")
    if previous and not (previous / REMOVALS).is_file():
        raise UsageError(
            f"{previous}: it holds no {REMOVALS}. Give the data folder that the backup was made of. "
            "If an earlier version wrote that, run `passerby doctor` on it first, which makes the file."
        )
    if (
        store.log.has_content()
        or store.tokens.get()
        or any(not row.settings.get("remembered") for row in store.cameras.find())
    ):
        raise UsageError(
            f"{store.folder}: a store is there already. Move its {FILE} away, or give another --data folder."
        )
    try:
        with (
            FileLock(store.folder / "serve.lock", timeout=0),
            tempfile.TemporaryDirectory(prefix=".partial-", dir=store.folder) as name,
        ):
            contents, scratch = _contents(source), Path(name)
            removals, is_complete = _removals(source, [store.folder, previous, contents.origin])
            _copy({Path(FILE): source / FILE}, scratch)
            restored, files = _prepare(scratch, source, removals, is_complete)
            store.close()
            if (store.folder / f"{FILE}-wal").exists():
                raise UsageError(f"{store.folder}: another program has this store open. Stop it first.")
            copied = _copy(files, store.folder) + _restore_settings(source, contents, store.folder)
            for clip in set(store.folder.glob(f"{CLIPS}/*/*")) - {store.folder / path for path in files}:
                clip.unlink()  # Of the store that was here. Nothing would ever erase it.
            flush([scratch / FILE, *copied])
            for file in (REMOVALS, FILE):
                flush([(scratch / file).replace(store.folder / file)])
            store.uploads.sweep()
            return restored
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


def _contents(backup: Path) -> Contents:
    with suppress(FileNotFoundError, ValidationError):
        return Contents.model_validate_json((backup / CONTENTS).read_bytes())
    return Contents()


def _removals(backup: Path, places: list[Path | None]) -> tuple[list[Removal], bool]:
    """All that are known, and whether they come from the site itself.

    A folder beside one of the places may be the damaged one, moved away. It may also be an old copy.
    """
    own, found, is_complete = read_removals(backup), list[Removal | None](), False
    homes = [place.resolve() for place in places if place]
    for folder in dict.fromkeys([*homes, *(path for home in homes for path in sorted(home.parent.glob("*/")))]):
        with suppress(OSError):
            theirs = read_removals(folder)
            is_same_site = bool(own and own[0] and own[0] in theirs)
            # A backup of an earlier version does not say whose it is. Another site's removals would only bar more.
            found += theirs if is_same_site or folder in homes or not own else []
            is_complete |= is_same_site and folder in homes and None not in theirs and not (folder / CONTENTS).exists()
    return list(filter(None, own + found)), is_complete


def _prepare(
    scratch: Path, source: Path, removals: list[Removal], is_complete: bool
) -> tuple[Restored, dict[Path, Path]]:
    """Check the copy, and take out of it what has been removed. Also gives the files that it then needs."""
    try:
        if not (scratch / FILE).stat().st_size:
            raise StoreError("its store is empty")
        with closing(Store(scratch)) as store:
            if faults := store.damage():
                raise StoreError(faults[0])
            count, tokens = store.bulk.count(), ApiTokens(store)
            names = [token.name for token in tokens.all()]
            store.removals.merge(removals)
            for token in [] if is_complete else tokens.all():
                tokens.revoke(token.name)
            store.sessions.drop()
            store.wipe()
            revoked = tuple(name for name in names if not tokens.named(name))
            restored = Restored(erased=count - store.bulk.count(), revoked=revoked, is_complete=is_complete)
            return restored, _files_of(store, source)
    except PasserbyError as error:
        cause = str(error).removeprefix(f"{scratch / FILE}: ").partition(". ")[0].rstrip(".")
        raise StoreError(f"{source}: this backup cannot be restored: {cause}.") from None


def _files_of(store: Store, folder: Path) -> dict[Path, Path]:
    """Those in `folder` that belong with this copy of its database, by their place in a data folder."""
    uploads = {*store.uploads.feeds(), *(ticket.parent.name for ticket in folder.glob(f"{UPLOADS}/*/{TICKET}"))}
    uploads -= {row.upload for row in store.erased_files.find()}
    sent = [path for name in uploads if "." not in name for path in (folder / UPLOADS / name).glob("*")]
    places = [Path(SECRETS), *store.blob_files.own_files(), *(path.relative_to(folder) for path in sent)]
    return {place: folder / place for place in places}


def _named_files(config: Path) -> dict[str, Path]:
    """Such as the dictionary, a certificate or a plugin's model."""

    def texts(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            yield from (text for each in (value.values() if isinstance(value, dict) else value) for text in texts(each))

    settings = tomllib.loads(config.read_text("utf-8-sig")) if config.exists() else {}
    paths = {text: _path_in(config.parent, text) for text in texts(settings | {"cameras": {}})}
    return {text: path for text, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113 (text may be no path)


def _path_in(folder: Path, text: str) -> Path:
    return (folder / os.path.expanduser(text)).absolute()  # noqa: PTH111 (which raises for an unknown user)


def _restore_settings(source: Path, contents: Contents, folder: Path) -> list[Path]:
    """A named file that is missing goes where the settings say, or if that is outside the folder, they are changed."""
    copied = _copy({Path(CONFIG): source / CONFIG}, folder)
    for text, saved in contents.named.items():
        if (path := _path_in(folder, text)).exists():
            continue
        is_inside = path.resolve().is_relative_to(folder.resolve())
        copied += _copy({path if is_inside else Path(saved): source / saved}, folder)
        if not is_inside:
            settings = (folder / CONFIG).read_text("utf-8-sig")
            for written in (json.dumps(text, ensure_ascii=False), f"'{text}'"):
                settings = settings.replace(written, json.dumps(saved, ensure_ascii=False))
            (folder / CONFIG).write_text(settings, "utf-8")
    return copied


def _copy(files: Mapping[Path, Path], target: Path) -> list[Path]:
    """Gives the copies. A file that is there already stays, and one may be erased while the others are copied."""
    for place, original in files.items():
        if not (copy := target / place).exists() and original.is_file():
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            (draft := target / ".copying").touch(mode=0o600)
            try:
                shutil.copyfile(original, draft).replace(copy)
            except FileNotFoundError:
                draft.unlink()
    return [target / place for place in files if (target / place).exists()]
