"""`passerby export`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands

if TYPE_CHECKING:
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    formats = commands.group("export", "Write sightings out for other tools.")
    formats.add("mot", mot).add_argument("--camera", required=True, metavar="NAME")


def mot(site: Passerby, arguments: Namespace) -> int:
    """Print MOTChallenge rows for every frame of a camera's one file."""
    for row in site.export_mot(arguments.camera):
        print(row)
    return DONE
