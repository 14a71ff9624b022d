"""Commands that look after the store."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import count, say

if TYPE_CHECKING:
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    commands.add("rebuild", rebuild)


def rebuild(site: Passerby, arguments: Namespace) -> int:
    """Make the query tables again from the event log."""
    say(f"Rebuilt the tables from {count(site.rebuild(), 'event')}.")
    return DONE
