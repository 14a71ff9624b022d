"""The inside of a worker: it runs each job on a thread and sends back what the job yields.

Messages are pickles behind their length, on the process's own standard input and output.
"""

import logging
import os
import pickle
import struct
import sys
import threading
import traceback
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from passerby.core.errors import PasserbyError, PluginError
from passerby.core.passwords import mask
from passerby.core.registry import Registry

LENGTH = struct.Struct("<Q")
RUN_AHEAD = 64
"""How many items a job may send before the core has taken one."""


def framed(*message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body


@dataclass
class JobControl:
    """A running job's tie to the core."""

    slack: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(RUN_AHEAD))
    stopped: bool = False
    finish: threading.Event = field(default_factory=threading.Event)
    note: Any = None
    """The latest that the core has sent."""


def sendable(error: BaseException) -> PasserbyError:
    """Other exceptions may not survive pickling, and those of PyAV hold the camera's password."""
    if isinstance(error, PasserbyError):
        return type(error)(mask(str(error)))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return PluginError(mask(f"{type(error).__name__}: {error} (at {place.filename}:{place.lineno})"))


class JobRunner:
    def __init__(self, registry: Registry, replies: BinaryIO) -> None:
        self._registry = registry
        self._replies = replies
        self._sending = threading.Lock()
        self._controls: dict[int, JobControl] = {}

    def handle(self, command: str, number: int, *arguments: Any) -> None:
        if command == "start":
            self._controls[number] = JobControl()
            threading.Thread(target=self._run, args=(number, *arguments), daemon=True).start()
        elif control := self._controls.get(number):
            control.stopped |= command == "stop"
            if command == "more":
                (control.note,) = arguments
            else:
                control.finish.set()
            control.slack.release()

    def _run(
        self, number: int, job: Callable[..., Generator[object, None, None]], finishes: bool, *arguments: object
    ) -> None:
        control = self._controls[number]
        arguments += (control,) if finishes else ()
        try:
            with closing(job(self._registry, *arguments)) as items:
                for item in items:
                    self._send(number, "item", item)
                    control.slack.acquire()
                    if control.stopped:
                        break
            self._send(number, "done", None)
        except BaseException as error:
            self._send(number, "error", sendable(error))
        finally:
            del self._controls[number]

    def _send(self, *message: object) -> None:
        data = framed(*message)
        with self._sending:
            try:
                self._replies.write(data)
                self._replies.flush()
            except BrokenPipeError:
                os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a plugin which prints cannot garble the replies

    def receive() -> Any:
        header = sys.stdin.buffer.read(LENGTH.size)
        if not header:
            os._exit(0)  # The core is gone. An orderly exit would wait for jobs that may never end.
        return pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(header)))

    logging.disable(logging.WARNING)  # The core has already named the plugins that do not load.
    host = JobRunner(Registry(*receive()), replies)
    logging.disable(logging.NOTSET)
    while True:
        host.handle(*receive())


if __name__ == "__main__":
    main()
