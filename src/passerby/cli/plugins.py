"""`passerby plugins`."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import table

if TYPE_CHECKING:
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    commands.add("plugins", plugins).add_argument("--json", action="store_true")


def plugins(site: Passerby, arguments: Namespace) -> int:
    """List the installed sources, detectors, attribute plugins and rankers."""
    from passerby.core.upkeep.plugins import inventory

    found = inventory(site.registry)
    if arguments.json:
        print(json.dumps([vars(plugin) for plugin in found]))
    else:
        rows = ((each.kind, each.name, each.package, each.problem or each.note) for each in found)
        table(("kind", "name", "package", "notes"), rows)
    return DONE
