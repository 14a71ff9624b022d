"""`passerby camera`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import say, table

if TYPE_CHECKING:
    from passerby.core.config import Camera
    from passerby.core.site import Passerby

URL_HELP = "such as rtsp://host/stream, or - to read one that holds a password from standard input"


def declare(commands: Commands) -> None:
    group = commands.group("camera", "Cameras beside those of the config file. A running `serve` follows changes.")
    adding, changing = group.add("add", add, makes_files=True), group.add("change", change, makes_files=True)
    for parser, url in ((adding, "url"), (changing, "--url")):
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(url, metavar="URL", help=URL_HELP)
        parser.add_argument("--sub-url", metavar="URL", help="the camera's small stream; - reads the next line")
        parser.add_argument("--area", metavar="NAME")
        parser.add_argument("--location", type=float, nargs=2, metavar=("LATITUDE", "LONGITUDE"))
        parser.add_argument("--detector", metavar="NAME")
    group.add("list", show_all)
    group.add("remove", remove, makes_files=True).add_argument("name", metavar="NAME")


def settings(arguments: Namespace) -> Camera:
    from passerby.core.config import Camera, checked

    given = {name: value for name in Camera.model_fields if (value := getattr(arguments, name, None)) is not None}
    typed = {name: sys.stdin.readline().strip() for name in ("url", "sub_url") if given.get(name) == "-"}
    return checked(Camera, given | typed)


def add(site: Passerby, arguments: Namespace) -> int:
    """Add a camera."""
    site.camera_book.add(arguments.name, settings(arguments))
    return DONE


def change(site: Passerby, arguments: Namespace) -> int:
    """Change some of a camera's settings."""
    site.camera_book.change(arguments.name, settings(arguments))
    return DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove a camera. Its sightings stay."""
    site.camera_book.remove(arguments.name)
    return DONE


def show_all(site: Passerby, arguments: Namespace) -> int:
    """List the cameras."""
    if entries := site.camera_book.entries():
        rows = ((entry.name, entry.url or "", entry.area or "", ", ".join(entry.zones)) for entry in entries)
        table(("name", "url", "area", "zones"), rows)
    else:
        say("There are no cameras. Add one with `passerby camera add NAME URL`.")
    return DONE
