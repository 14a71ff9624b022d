"""A real server on loopback, on a thread of its own, and clients for it."""

import asyncio
import json
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from urllib.parse import quote

import requests

from passerby.core.upkeep.redescribing import Redescribing
from passerby.web.app import listen, serving


@contextmanager
def running(site, locations=(), *, describe=False):
    """Gives its address, its shared parts and its event loop. Made-up descriptions stay unless it may `describe`."""
    if not describe:
        Redescribing(site.writer).note_done()
    started = Future()

    async def serve(listener):
        try:
            async with serving(site, listener, locations) as server:
                started.set_result((server, asyncio.get_running_loop()))
                await server.stopping.wait()
        except Exception as error:
            started.set_exception(error)

    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=asyncio.run, args=(serve(listener),))
        thread.start()
        server, loop = started.result()
        try:
            yield url, server, loop
        finally:
            if not server.stopping.is_set():
                loop.call_soon_threadsafe(server.stopping.set)
            thread.join()


class Client(requests.Session):
    """Takes paths, and speaks to that one server only."""

    def __init__(self, url, secret=None):
        super().__init__()
        self.url, self.trust_env = url, False
        if secret:
            self.headers["Authorization"] = f"Bearer {secret}"

    def request(self, method, url, **options):
        return super().request(method, self.url + url.removeprefix(self.url), **{"timeout": 60} | options)

    def ok(self, method, path, body=None, **parameters):
        response = self.request(method, path, json=body, params=parameters)
        assert response.ok, response.text
        return response.json() if response.content else None


def segment(name):
    return quote(name, safe="")


def events(response):
    """Server-sent events, as id, type and data."""
    fields = {}
    for line in response.iter_lines(decode_unicode=True):
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            yield int(fields["id"]), fields["event"], json.loads(fields["data"])
            fields = {}
