"""Gives each file of a run its camera: one name however it is spelt, and one for each recorder's `ch01`."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePath

from passerby.core.imports.inputs import InputFile
from passerby.core.passwords import path_of, shown
from passerby.core.registry import Registry
from passerby.core.sdk import CameraName, NamesCameras, archives
from passerby.core.store.store import Store
from passerby.core.text.names import LONGEST_NAME

UPLOADED = "uploads"
"""The camera of an upload whose name tells none."""


class CameraNames:
    def __init__(self, store: Store, registry: Registry, configured: Iterable[str]) -> None:
        self._store, self._sources, self._uploads = store, registry.sources, store.uploads.folder
        self._known = dict.fromkeys([*configured, *store.feeds.cameras()])
        self._spellings = {_plain(name): name for name in reversed(self._known)}
        self._holder = cache(self._find_holder)

    def spelt(self, name: str) -> str:
        """As the site has it already, in whatever letter case."""
        return name if name in self._known else self._spellings.setdefault(_plain(name), name)

    def assign(self, inputs: Sequence[InputFile], chosen: str | None) -> list[InputFile]:
        """`chosen` is the user's name for all those whose row in a list gives none."""
        said = [
            None if chosen or item.known.camera else self._said(item.source, item.location, item.alone)
            for item in inputs
        ]
        cameras = list(dict.fromkeys(filter(None, said)))
        shared = Counter(_plain(name) for camera in cameras if camera.recorder for name in _longer(camera))
        names = {camera: self._choose(camera, shared) for camera in cameras}
        return [
            replace(item, known=replace(item.known, camera=self.spelt(given)))
            if (given := item.known.camera or chosen)
            else replace(item, camera=names[camera] if camera else self.spelt(item.camera))
            for item, camera in zip(inputs, said, strict=True)
        ]

    def _said(self, source: str | None, location: str, alone: bool) -> CameraName | None:
        plugin = self._sources[source] if source and source in self._sources else None
        if not isinstance(plugin, NamesCameras) or "://" in location:
            return None
        path = PurePath(location)
        # The name of an upload's folder is random.
        if path.is_relative_to(self._uploads):
            path = PurePath(*path.relative_to(self._uploads).parts[1:])
        camera = plugin.camera_of(path, alone)
        return camera if camera.name else CameraName("camera" if path.is_absolute() else UPLOADED)

    def _choose(self, camera: CameraName, shared: Counter[str]) -> str:
        names = _longer(camera)
        for name in names:
            if (holder := self._holder(name)) and (holder == camera or not camera.recorder):
                return self.spelt(name)
        # The settings of a camera, such as its masks and its area, go by its name.
        if kept := next((name for name in camera.others if self._holder(name) == camera), None):
            return self.spelt(kept)
        for name in names:
            is_taken = (holder := self._holder(name)) and holder.recorder and not self._has_moved(name, camera)
            if not is_taken and shared[_plain(name)] < 2:
                break
        return self.spelt(name)

    def _find_holder(self, name: str) -> CameraName | None:
        """What the path of that camera's newest file says."""
        if not (row := self._store.feeds.newest_file(self._spellings.get(_plain(name), name))):
            return None
        source = row.source or self._sources.name_for("default")
        return self._said(source, str(path_of(row.location)) if "://" not in row.location else row.location, False)

    def _has_moved(self, name: str, camera: CameraName) -> bool:
        row, holder = self._store.feeds.newest_file(self.spelt(name)), self._holder(name)
        is_alike = holder and holder.recorder[-1:] == camera.recorder[-1:]
        return bool(row and is_alike and not archives.exists(path_of(row.location)))


def _longer(camera: CameraName) -> list[str]:
    """Its name, and then that with more and more of its recorder's folders in front."""
    parts = [*camera.recorder, camera.name or ""]
    names = (shown("-".join(parts[-count:])) for count in range(1, len(parts) + 1))
    return ["".join(filter(str.isprintable, name))[-LONGEST_NAME:].strip() or "camera" for name in names]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
