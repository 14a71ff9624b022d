"""The command line. Each module declares its commands, and imports what they need only when they run."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from passerby.cli import camera, export, index, maintain, plugins, search, serve, teach, token, watch
from passerby.cli.commands import FAILED, MISUSED, Commands, add_site_options
from passerby.cli.terminal import warn
from passerby.core.errors import PasserbyError, UsageError
from passerby.core.passwords import mask

INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="passerby", description="Find people in footage and photos by description.")
    add_site_options(root, default=None)
    commands = Commands(root)
    for module in (index, search, serve, watch, teach, camera, token, export, maintain, plugins):
        module.declare(commands)
    return root


def hide_passwords() -> None:
    """Any user of the machine can read a command line."""
    if (shown := [mask(word) for word in sys.orig_argv]) != sys.orig_argv:
        from setproctitle import setproctitle

        setproctitle(" ".join(shown))


def main(argv: Sequence[str] | None = None) -> int:
    hide_passwords()
    arguments = parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    # NumPy's threads would only spin: its arrays here are small, and the workers have the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from passerby.core.site import Passerby

    try:
        with Passerby(arguments.data, arguments.config) as site:
            status: int = arguments.run(site, arguments)
            sys.stdout.flush()
            return status
    except PasserbyError as error:
        warn(str(error))
        return MISUSED if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `passerby export mot | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
