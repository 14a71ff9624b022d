"""Cameras by their stream's URL, through ONVIF, or on USB."""

from passerby.core.sdk import Provider, Source, hookimpl

from .network import Streams
from .onvif import Onvif
from .options import StreamOptions, TlsOptions
from .usb import Usb, UsbOptions


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [
        Provider("streams", Streams, StreamOptions),
        Provider("onvif", Onvif, TlsOptions),
        Provider("usb", Usb, UsbOptions),
    ]
