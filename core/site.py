"""One site: its settings, plugins and store, wired together. This is the Python API."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import platformdirs

from passerby.core.access.tokens import ApiTokens
from passerby.core.alerts.watches import SavedWatches
from passerby.core.cameras.settings import CameraSettings
from passerby.core.config import Camera, Config, checked, load_config
from passerby.core.imports.manifest import Overrides, start_us
from passerby.core.imports.progress import Summary
from passerby.core.imports.resume import IndexOptions
from passerby.core.imports.run import ImportRun, open_reader
from passerby.core.ingest.describe import Describers
from passerby.core.media.mot import mot_rows
from passerby.core.passwords import shown
from passerby.core.registry import Registry
from passerby.core.search.answer import Answer
from passerby.core.search.engine import Searcher
from passerby.core.search.options import Search
from passerby.core.store.audit import audit, local_actor
from passerby.core.store.retiming import correct_clock, set_start
from passerby.core.store.store import Store
from passerby.core.store.tracks import thumbnail, tracks_of_camera
from passerby.core.teaching.teacher import Outcome, Teacher
from passerby.core.text.names import check_name
from passerby.core.upkeep.backup import back_up, restore
from passerby.core.upkeep.erasure import Eraser, Erasure, read_selection
from passerby.core.upkeep.redescribing import Redescribing
from passerby.core.upkeep.retention import Expired, Expiry

StrPath = str | os.PathLike[str]


class Passerby:
    """`data` is the folder of the store, and `config` a settings file: by default, `passerby.toml` in that folder."""

    def __init__(self, data: StrPath | None = None, config: StrPath | None = None) -> None:
        folder = Path(data).expanduser().absolute() if data else platformdirs.user_data_path("passerby")
        self.config_path = Path(config).expanduser() if config else folder / "passerby.toml"
        # `Path.exists` raises in a folder that may not be read, which the store explains.
        self.config = load_config(self.config_path) if config or os.access(self.config_path, os.F_OK) else Config()
        self.store = Store(folder, self.config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.config)

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.store, self.registry, self.cameras)

    @cached_property
    def describers(self) -> Describers:
        return Describers(self.registry)

    @cached_property
    def camera_book(self) -> CameraSettings:
        return CameraSettings(self.store, self.registry)

    @cached_property
    def watches(self) -> SavedWatches:
        return SavedWatches(self.store, self.searcher, self.config)

    @cached_property
    def teacher(self) -> Teacher:
        return Teacher(self.store, self.registry, self.describers, self.searcher)

    @cached_property
    def tokens(self) -> ApiTokens:
        return ApiTokens(self.store)

    def cameras(self) -> dict[str, Camera]:
        """Those that have settings, in the config file or the camera book."""
        return self.camera_book.cameras()

    def index(self, paths: StrPath | Iterable[StrPath] = (), **options: Any) -> Summary:
        """Index files and folders. It takes the options of `index_async`, which is for use inside an event loop."""
        return asyncio.run(self.index_async(paths, **options))

    async def index_async(
        self,
        paths: StrPath | Iterable[StrPath] = (),
        *,
        manifest: StrPath | None = None,
        camera: str | None = None,
        start: datetime | str | None = None,
        detector: str | None = None,
        again: bool = False,
        cluster: str | None = None,
        progress: Callable[[Summary], None] = lambda summary: None,
    ) -> Summary:
        """A file that cannot be read is named in the summary's `failures`, and the rest are done.

        `cluster` is the address of a Dask scheduler, whose workers see the files under the same paths.
        """
        if camera is not None:
            check_name("camera", camera)
        if detector is not None:
            self.registry.detectors[detector]  # raises if there is none such, or its settings are wrong
        known = Overrides(camera, None if start is None else start_us(start, self.config.timezone), detector)
        options, manifests = IndexOptions(known, again), [Path(manifest)] if manifest else []
        locations = [paths] if isinstance(paths, str | os.PathLike) else paths
        async with self.describers, aclosing(await open_reader(self.config, self.describers, cluster)) as reader:
            run = ImportRun(self.store, self.registry, self.describers, self.cameras(), options, progress, reader)
            return await run.run([os.fspath(location) for location in locations], manifests)

    def set_start(self, path: StrPath, start: datetime | str) -> None:
        """Say when an indexed file began. Its sightings move, and no video is read."""
        location = os.fspath(path) if "://" in os.fspath(path) else str(Path(path).resolve())
        set_start(self.store, shown(location), start_us(start, self.config.timezone))

    def correct_clock(self, camera: str) -> int:
        """Apply the camera's `clock_offset_s` to its files that were indexed before. Gives the number that moved."""
        return correct_clock(self.store, camera, self.cameras().get(camera, Camera()).clock_offset_us)

    def search(self, text: str = "", **options: Any) -> Answer:
        """The options are the fields of `Search`, such as `limit`, `camera`, `since` and `like`."""
        search = self._search(text, options)
        self.audit("search", search.model_dump_json(exclude_defaults=True))
        return self.searcher.search(search)

    def mark(self, text: str, sighting: str, right: bool | None, **options: Any) -> None:
        """Say that a result of a search is right or wrong, or with None take that back. The search then re-ranks."""
        self.searcher.mark(self._search(text, options), sighting, right)

    def teach(self, attribute: str, examples: StrPath | None = None, **options: Any) -> Outcome:
        """Learn from a folder or a CSV file. It takes the options of `teacher.teach`, which is for an event loop."""
        self.audit("teach", f"{attribute[:200]} ({options.get('method', 'probe')})")
        return asyncio.run(self.teacher.teach(attribute, None if examples is None else Path(examples), **options))

    def thumbnail(self, sighting: str) -> bytes:
        """The sighting's best view, as a JPEG."""
        return thumbnail(self.store, sighting)

    def export_mot(self, camera: str) -> Iterator[str]:
        """MOTChallenge rows for every frame of the camera's one recording."""
        self.audit("export", f"mot: {camera}")
        return mot_rows(tracks_of_camera(self.store, camera))

    def erase(
        self,
        *,
        sighting: str | None = None,
        camera: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        preview: bool = False,
    ) -> Erasure:
        """Erase for good the sightings that meet all that is given. With `preview`, only count them."""
        eraser = Eraser(self.store, read_selection(self.config.timezone, sighting, camera, since, until))
        return eraser.preview() if preview else eraser.erase(local_actor())

    def expire(self, *, trust_clock: bool = False) -> Expired:
        """Apply the terms of retention now."""
        return Expiry(self.store, self.config.retention).run(trust_clock)

    def backup(self, folder: StrPath) -> None:
        back_up(self.store, self.config_path, Path(folder).expanduser())
        self.audit("backup", shown(os.fspath(folder)))

    def restore(self, folder: StrPath) -> None:
        """The store must be empty. Open the site again afterwards, to read the restored settings."""
        restore(self.store, Path(folder).expanduser())
        self.audit("restore", shown(os.fspath(folder)))

    def describe(self, progress: Callable[[], object] = lambda: None) -> int:
        """Describe stored sightings with the models in use that have not seen them. Gives their number."""

        async def run() -> int:
            async with self.describers:
                return len([progress() async for _ in Redescribing(self.store, self.describers).run()])

        return asyncio.run(run())

    def rebuild(self) -> int:
        """Make the query tables again from the log. Gives the number of events."""
        return self.store.rebuild()

    def audit(self, action: str, detail: str) -> None:
        """Record what the user of this process did."""
        audit(self.store, local_actor(), action, detail)

    def _search(self, text: str, options: dict[str, Any]) -> Search:
        lists = {name: [options[name]] for name in ("camera", "zone") if isinstance(options.get(name), str)}
        return checked(Search, options | lists | {"q": text})
