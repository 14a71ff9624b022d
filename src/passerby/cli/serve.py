"""`passerby serve`."""

from __future__ import annotations

import asyncio
import shlex
import signal
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import say, warn
from passerby.core.errors import DiskFullError

if TYPE_CHECKING:
    from passerby.core.site import Passerby

HOST, PORT = "127.0.0.1", 8470
M_ARENA_MAX = -8
USUAL_URL = f"http://{HOST}:{PORT}/"


def declare(commands: Commands) -> None:
    parser = commands.add("serve", serve, makes_files=True)
    parser.add_argument("locations", nargs="*", metavar="PATH|URL", help="footage to index, or a camera to follow")
    parser.add_argument("--host", default=HOST, help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=PORT, help="default: %(default)s")


def serve(site: Passerby, arguments: Namespace) -> int:
    """Serve the page and the API, follow the cameras and send alerts."""
    share_freed_memory()
    asyncio.run(run(site, arguments))
    return DONE


def share_freed_memory() -> None:
    """glibc would otherwise keep what a large search has freed apart for each thread."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


async def run(site: Passerby, arguments: Namespace) -> None:
    from ipaddress import ip_address

    from yarl import URL

    from passerby.web.app import listen, serving

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with listen(arguments.host, arguments.port) as listener:
        host, port, *_ = listener.getsockname()
        address = ip_address(host)
        url = str(URL.build(scheme="http", host="localhost" if address.is_unspecified else host, port=port, path="/"))
        async with serving(site, listener, arguments.locations) as server:
            if not address.is_loopback:
                warn("Other machines can reach this server, and it does not encrypt. Put a TLS proxy in front of it.")
            say(f"Serving on {url}")
            try:
                if code := await asyncio.to_thread(server.guard.sessions.first_link):
                    say(f"Sign in, once and within an hour: {sign_in_link(url, code)}")
            except DiskFullError as error:
                warn(f"{error} Until then, only tokens and browsers that are signed in already can search.")
            say(f"For a new sign-in link, run `{link_command(site, arguments, url)}`.")
            sys.stdout.flush()
            await stop.wait()


def link_command(site: Passerby, arguments: Namespace, url: str) -> str:
    """Without these options, the link would be for another store or port."""
    words = ["passerby", "token", "link"]
    words += ["--data", str(site.store.folder)] if arguments.data else []
    words += ["--config", str(site.config_path.absolute())] if arguments.config else []
    words += ["--url", url] if url != USUAL_URL else []
    return shlex.join(words)


def sign_in_link(url: str, code: str) -> str:
    """Browsers send a fragment to no server, so it reaches no access log and no Referer."""
    return f"{url.rstrip('/')}/#code={code}"
