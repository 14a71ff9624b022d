"""`passerby camera`."""

from __future__ import annotations

import sys
from argparse import Namespace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import say, table

if TYPE_CHECKING:
    from passerby.core.cameras.settings import CameraEntry
    from passerby.core.config import Camera, Line, Turn
    from passerby.core.site import Passerby

URL_HELP = "such as rtsp://host/stream, or - to read one that holds a password from standard input"
TURNS: dict[str, Turn | None] = {"0": 0, "90": 90, "180": 180, "270": 270, "auto": None}
LINE = ("NAME", "X1", "Y1", "X2", "Y2")
LINE_HELP = "a line to cross, in fractions of the picture; drawn from left to right, inward is up"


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
        parser.add_argument("--rotate", choices=TURNS, help="clockwise degrees that make it upright (default: auto)")
        parser.add_argument("--line", dest="drawn", action="append", nargs=5, default=[], metavar=LINE, help=LINE_HELP)
    changing.add_argument("--remove-line", action="append", default=[], metavar="NAME")
    group.add("list", show_all)
    group.add("remove", remove, makes_files=True).add_argument("name", metavar="NAME")


def settings(arguments: Namespace, kept: dict[str, Line] | None = None) -> Camera:
    """`kept` are the lines that those given are added to."""
    from passerby.core.config import Camera, checked

    given = {name: value for name in Camera.model_fields if (value := getattr(arguments, name, None)) is not None}
    typed = {name: sys.stdin.readline().strip() for name in ("url", "sub_url") if given.get(name) == "-"}
    if arguments.rotate:
        given["rotate"] = TURNS[arguments.rotate]
    if arguments.drawn or kept is not None:
        given["lines"] = (kept or {}) | {name: (ends[:2], ends[2:]) for name, *ends in arguments.drawn}
    return checked(Camera, given | typed)


def add(site: Passerby, arguments: Namespace) -> int:
    """Add a camera."""
    site.camera_book.add(arguments.name, settings(arguments))
    return DONE


def change(site: Passerby, arguments: Namespace) -> int:
    """Change some of a camera's settings."""
    from passerby.core.config import Camera
    from passerby.core.errors import UsageError

    entry = site.camera_book.entry(arguments.name)
    rotate = TURNS[arguments.rotate] if arguments.rotate else entry.rotate
    lines = dict(Camera(rotate=entry.rotate, lines=entry.lines).with_rotate(rotate).lines)
    for name in arguments.remove_line:
        if not lines.pop(name, None):
            raise UsageError(f"{entry.name} has no line named {name!r}. `passerby camera list` shows its lines.")
    is_drawing = arguments.drawn or arguments.remove_line
    changed = site.camera_book.change(entry.name, settings(arguments, lines if is_drawing else None))
    if fixed := changed.lines.keys() & set(arguments.remove_line) - {name for name, *_ in arguments.drawn}:
        raise UsageError(f"{entry.name}: the config file sets its line {min(fixed)}. Remove it there, and start again.")
    return DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove a camera. Its sightings stay."""
    site.camera_book.remove(arguments.name)
    return DONE


def show_all(site: Passerby, arguments: Namespace) -> int:
    """List the cameras."""
    from passerby.core.health import BLINDNESS
    from passerby.core.search.coverage import blind_now

    def row(x: CameraEntry) -> tuple[str, ...]:
        url, rotate = "(removed)" if x.removed else x.url or "", "" if x.rotate is None else str(x.rotate)
        return x.name, url, x.area or "", ", ".join(x.zones), ", ".join(x.lines), rotate

    if entries := site.camera_book.entries():
        table(("name", "url", "area", "zones", "lines", "rotate"), map(row, entries))
        for name, why in blind_now(site.store, datetime.now(UTC)).items():
            say(f"{name} is {BLINDNESS[why]}, so nobody can be seen. Check its lens and its light.")
    else:
        say("There are no cameras. Add one with `passerby camera add NAME URL`.")
    return DONE
