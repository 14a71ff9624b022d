"""Cameras on the network, by their stream's URL or through ONVIF."""

from passerby.core.sdk import Provider, Source, hookimpl

from .network import StreamOptions, Streams
from .onvif import Onvif


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [Provider("streams", Streams, StreamOptions), Provider("onvif", Onvif, StreamOptions)]
