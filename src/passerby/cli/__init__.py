"""The command line. Each module declares its commands, and imports what they need only when they run."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from passerby.cli import (
    camera,
    case,
    export,
    follow,
    index,
    maintain,
    plugins,
    recording,
    search,
    serve,
    teach,
    token,
    unexplained,
    watch,
)
from passerby.cli.commands import FAILED, MISUSED, Commands, add_site_options
from passerby.cli.terminal import warn
from passerby.core.errors import PasserbyError, UsageError
from passerby.core.passwords import mask

INTERRUPTED = 130


class ShowVersion(argparse.Action):
    """argparse's own action needs the version at once, and looking it up would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"passerby {version('passerby')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="passerby", description="Find people in footage and photos by description.")
    add_site_options(root, default=None)
    root.add_argument("--version", action=ShowVersion, nargs=0, help="print the version")
    commands = Commands(root)
    for module in (
        *(index, recording, search, follow, unexplained, serve, watch),
        *(teach, camera, token, case, export, maintain, plugins),
    ):
        module.declare(commands)
    return root


def hide_passwords() -> None:
    """Any user of the machine can read a command line."""
    if (shown := [mask(word) for word in sys.orig_argv]) != sys.orig_argv:
        from setproctitle import setproctitle

        setproctitle(" ".join(shown))


def keep_root_out(store: Path) -> None:
    """As after `sudo passerby index` on a service's data."""
    if sys.platform != "win32" and os.geteuid() == 0 and store.exists() and (owner := store.stat().st_uid):
        raise UsageError(
            f"{store.parent} belongs to another user, whom files made by root would lock out. "
            f"Run this as that user: sudo -u '#{owner}' ..."
        )


def main(argv: Sequence[str] | None = None) -> int:
    hide_passwords()
    arguments = parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    # NumPy's threads would only spin: its arrays here are small, and the workers have the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # The imports make many objects and no garbage.
    from passerby.core.site import Passerby

    gc.freeze()
    gc.enable()
    try:
        with Passerby(arguments.data, arguments.config) as site:
            if arguments.makes_files:
                keep_root_out(site.store.path)
            status: int = arguments.run(site, arguments)
            sys.stdout.flush()
            return status
    except PasserbyError as error:
        warn(str(error))
        return MISUSED if isinstance(error, UsageError) else FAILED
    except PermissionError as error:
        warn(f"{error.filename}: {error.strerror}. Run this as its owner, or give it to this user with chown.")
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `passerby export mot | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
