"""What every command has in common."""

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from passerby.core.site import Passerby

DONE, FAILED, MISUSED = 0, 1, 2


def add_site_options(parser: argparse.ArgumentParser, default: str | None = argparse.SUPPRESS) -> None:
    """Below the top level they have no default, which would overwrite one given before the command."""
    parser.add_argument("--data", metavar="DIR", default=default, help="the store's folder (default: your data folder)")
    parser.add_argument("--config", metavar="FILE", default=default, help="settings (default: passerby.toml in DIR)")


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The options among these that have a value."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


class Commands:
    def __init__(self, parent: argparse.ArgumentParser) -> None:
        self._parsers = parent.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self, name: str, run: "Callable[[Passerby, argparse.Namespace], int]", *, makes_files: bool = False
    ) -> argparse.ArgumentParser:
        """The function's docstring is the command's help. `makes_files` means in the data folder."""
        parser = self._parser(name, run.__doc__)
        parser.set_defaults(run=run, makes_files=makes_files)
        return parser

    def group(self, name: str, about: str) -> "Commands":
        return Commands(self._parser(name, about))

    def _parser(self, name: str, about: str | None) -> argparse.ArgumentParser:
        parser = self._parsers.add_parser(name, help=about, description=about)
        add_site_options(parser)
        return parser
