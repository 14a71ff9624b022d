"""Recordings and photos: on the disk, on the web, or played as if they were live."""

from passerby.core.sdk import Provider, Source, hookimpl

from .photos import Photos
from .replay import Replay
from .videos import Files
from .web_photos import Limits, WebPhotos


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [
        Provider("files", Files, role="default"),
        Provider("photos", Photos, role="photos"),
        Provider("web-photos", WebPhotos, Limits, role="web_photos"),
        Provider("replay", Replay),
    ]
