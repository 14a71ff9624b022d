"""The way in for every file, whether it is named, uploaded or found in a watched folder."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from passerby.core.config import Camera, Config
from passerby.core.errors import UsageError
from passerby.core.imports.manifest import Overrides, past_us
from passerby.core.imports.progress import Summary
from passerby.core.imports.reader import LocalReader, Reader
from passerby.core.imports.resume import IndexOptions
from passerby.core.imports.run import ImportRun
from passerby.core.ingest.describe import Describers
from passerby.core.ingest.writer import SightingWriter
from passerby.core.registry import Registry
from passerby.core.text.names import check_name
from passerby.core.viewer import Viewer

StrPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Importer:
    writer: SightingWriter
    registry: Registry
    cameras: Callable[[], Mapping[str, Camera]]

    def overrides(self, camera: str | None, start: datetime | str | None, detector: str | None) -> Overrides:
        """It raises if one cannot be used."""
        if detector is not None:
            self.registry.detectors[detector]  # raises if there is none such, or its settings are wrong
        camera = None if camera is None else check_name("camera", camera)
        return Overrides(camera, None if start is None else past_us(start, self.registry.config.timezone), detector)

    async def run(
        self,
        viewer: Viewer,
        paths: StrPath | Iterable[StrPath],
        *,
        manifest: StrPath | None = None,
        camera: str | None = None,
        start: datetime | str | None = None,
        fallback_start: datetime | str | None = None,
        fallback_is_guess: bool = False,
        detector: str | None = None,
        again: bool = False,
        recording: str | None = None,
        uploaded: bool = False,
        skip_removed: bool = False,
        expires: bool = False,
        alerts: bool = False,
        cluster: str | None = None,
        progress: Callable[[Summary], None] = lambda summary: None,
    ) -> Summary:
        """A file that cannot be read is named in the summary's `failures`, and the rest are done.

        `cluster` is the address of a Dask scheduler, whose workers see the files under the same paths. With
        `expires`, retention applies to the files that are new. With `alerts`, those just recorded raise alerts.
        `fallback_start` is for the new files that do not say when they begin, and is a guess if there are several.
        `recording` is the id of one to read again, or to finish, in place of any paths.
        """
        row = None if recording is None else self.writer.store.recordings.require([recording], viewer)[0]
        if not viewer.sees(row.camera if row and not camera else camera):
            raise UsageError(f"There is no camera named {camera!r} in your areas.")
        options = IndexOptions(
            self.overrides(camera, start, detector),
            again or bool(row and row.finished),
            viewer,
            expires=expires,
            alerts=alerts,
            uploaded=uploaded,
            skip_removed=skip_removed,
            fallback_us=self.overrides(None, fallback_start, None).start_us,
            fallback_is_guess=fallback_is_guess,
            recording=row,
        )
        describers = self.writer.describers
        locations = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        async with describers, aclosing(await _open_reader(self.registry.config, describers, cluster)) as reader:
            run = ImportRun(self.writer, self.registry, self.cameras(), options, progress, reader)
            return await run.run(locations, [Path(manifest)] if manifest else [])


async def _open_reader(config: Config, describers: Describers, cluster: str | None) -> Reader:
    if cluster is None:
        return LocalReader(config, describers)
    try:
        from passerby.core.imports.dask import ClusterReader
    except ImportError:
        raise UsageError(
            "A Dask cluster needs an extra. In passerby's folder, run `pip install '.[cluster]'`."
        ) from None
    return await ClusterReader.connect(cluster, config, describers)
