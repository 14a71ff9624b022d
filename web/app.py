"""Puts the routes and the page together, and serves them."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from passerby.core.errors import PasserbyError, UsageError
from passerby.core.service import Service
from passerby.core.site import Passerby
from passerby.web.call import Server
from passerby.web.dispatch import dispatch
from passerby.web.errors import explain_failures
from passerby.web.guard import Guard
from passerby.web.limits import LARGEST_BODY_BYTES, LONGEST_URL_BYTES
from passerby.web.openapi import describe
from passerby.web.routes import ROUTES
from passerby.web.search_queue import SearchQueue

STATIC = Path(__file__).parent / "static"
SERVER = web.AppKey("server", Server)
FINISH_REQUESTS_S = 1
POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    # Browsers draw a video's controls from data URLs.
    "img-src 'self' data:"
)
HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # A browser's cache would keep pictures of people after their erasure, or after signing out.
    "Cache-Control": "no-store",
}


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise UsageError(f"There is no port {port}. Choose one from 1 to 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise PasserbyError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None


@asynccontextmanager
async def serving(site: Passerby, listener: socket.socket, locations: Sequence[str] = ()) -> AsyncIterator[Server]:
    """Run the cameras, the alerts and the API until the block is left."""
    await asyncio.to_thread(getattr, site, "searcher")  # Made before threads can race to make it.
    async with Service(site, locations) as service:
        server = Server(site, service, Guard(site), service.library, SearchQueue(), describe(ROUTES))
        runner = web.AppRunner(
            make_app(server),
            access_log=None,
            shutdown_timeout=FINISH_REQUESTS_S,
            max_line_size=LONGEST_URL_BYTES,
            handler_cancellation=True,  # so that previews which nobody waits for any more do not hold up a clip
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield server
        finally:
            server.stopping.set()
            server.searches.close()
            with site.searcher.interrupted():
                await runner.cleanup()


def make_app(server: Server) -> web.Application:
    app = web.Application(middlewares=[_measure, explain_failures], client_max_size=LARGEST_BODY_BYTES)
    app[SERVER] = server
    tiles = server.site.config.map
    policy = f"{POLICY} {URL(tiles.tiles).origin()}" if tiles else POLICY
    app.on_response_prepare.append(partial(_add_headers, HEADERS | {"Content-Security-Policy": policy}))
    for route in ROUTES:
        # aiohttp's own pattern for a parameter leaves out braces, which a name may hold.
        app.router.add_route(route.method, route.path.replace("}", ":[^/]+}"), partial(dispatch, server, route))
    app.router.add_get("/", partial(_static, STATIC / "index.html"))
    for path in STATIC.rglob("*"):
        if path.is_file():
            app.router.add_get(f"/{path.relative_to(STATIC).as_posix()}", partial(_static, path))
    return app


async def _static(path: Path, request: web.Request) -> web.FileResponse:
    return web.FileResponse(path, headers={"Cache-Control": "no-cache"})


async def _add_headers(headers: dict[str, str], request: web.Request, response: web.StreamResponse) -> None:
    for name, value in headers.items():
        response.headers.setdefault(name, value)


@web.middleware
async def _measure(request: web.Request, handler: Handler) -> web.StreamResponse:
    began_s = time.monotonic()
    response = await handler(request)
    if resource := request.match_info.route.resource:
        seconds = request.app[SERVER].traffic.seconds
        seconds.labels(request.method, resource.canonical, response.status).observe(time.monotonic() - began_s)
    return response
