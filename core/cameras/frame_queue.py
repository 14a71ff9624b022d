"""Reads a live feed on a thread of its own, so that the camera never waits for the analysis."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import TypeAlias

from passerby.core.cameras.clip_buffer import ClipBuffer
from passerby.core.errors import PasswordError, SourceError, StalledError
from passerby.core.sdk import Idle, Item, Packet, Picture, TrackedPerson, Waiting
from passerby.core.workers.process import sendable

LONGEST_LAG_S = 3
"""Frames that have waited this long are dropped, as far as a later one can be decoded without them."""
LONGEST_QUEUE_S = 20
"""And if none can, all are."""
BURST_S = 0.2
"""Packets are taken in bursts. A decoder that works on finds its last frames in the cache, and takes less CPU."""
SUB_HEAD_START_S = 5
"""Were the main stream to come first, the change to the sub-stream would split the sightings in view."""
SUB_RETRY_S = 5
SLOW_KEYFRAME_S, NO_KEYFRAME_S = 5, 120
KEYFRAME_ADVICE = "Set the camera's I-frame interval to a second or two, and turn its smart codec off"
LONGEST_WAIT_AFTER_REFUSAL_S = 120
"""Cameras lock an account that keeps trying a wrong password."""


Read: TypeAlias = Callable[[], Iterator[Item]]


class FrameQueue:
    """Items come out with times counted from the first one's, which is `start_us`."""

    def __init__(
        self, read: Read, read_sub: Read | None, clip_buffer: ClipBuffer, finish: threading.Event, stall_s: float
    ) -> None:
        self.start_us, self.is_started = 0, False
        self.frames = self.dropped = 0
        self.lost: deque[tuple[int, int]] = deque()
        """The stretches that were dropped, for whoever reports them to take out."""
        self.problem: str | None = None
        """As the source tells it."""
        self.sub_problem: str | None = None
        self._read_sub = read_sub
        self._read, self._clip_buffer, self._finish, self._stall_s = read, clip_buffer, finish, stall_s
        self._queue: deque[tuple[float, Item]] = deque()
        self._lock = threading.RLock()
        self._sub_has_answered = threading.Event()
        self._failure: SourceError | None = None
        self._is_over = False
        self._broken_s: dict[str, float] = {}
        """Since when each stream has waited for a keyframe."""
        self._dropped_s = -float("inf")
        self._unbroken: set[str] = set()
        """The streams that have lost nothing since their last keyframe."""

    @property
    def lag_s(self) -> float:
        """Dropping frames empties the queue, but is not catching up."""
        has_just_dropped = time.monotonic() - self._dropped_s < LONGEST_LAG_S
        return max(self._waited_s(), LONGEST_LAG_S * has_just_dropped)

    def _waited_s(self) -> float:
        with self._lock:
            return time.monotonic() - self._queue[0][0] if self._queue else 0

    def items(self) -> Generator[Item, None, None]:
        """They end when the source does or `finish` is set."""
        try:
            if self._read_sub:
                threading.Thread(target=self._fill_from_sub, args=(self._read_sub,), daemon=True).start()
                self._sub_has_answered.wait(SUB_HEAD_START_S)
            threading.Thread(target=self._fill, daemon=True).start()
            while item := self._next():
                yield item
        finally:
            self._finish.set()

    def _next(self) -> Item | None:
        deadline = time.monotonic() + self._stall_s
        while not self._finish.is_set():
            with self._lock:
                if self._queue:
                    return self._queue.popleft()[1]
                if self._failure:
                    raise self._failure
                if self._is_over:
                    break
                if time.monotonic() > deadline:
                    raise StalledError(f"its source has given nothing for {self._stall_s:g} s")
            self._finish.wait(BURST_S)
        return None

    def _fill(self) -> None:
        try:
            for item in self._read():
                if self._finish.is_set():
                    break
                self._put(item)
        except BaseException as error:
            # As a SourceError, on which the analysis ends its tracks in order.
            self._failure = error if isinstance(error, SourceError) else SourceError(str(sendable(error)))
        self._is_over = True

    def _fill_from_sub(self, read: Read) -> None:
        """The camera goes on without its sub-stream, so this one reconnects by itself."""
        wait_s = 0
        while not self._finish.wait(wait_s):
            problem, wait_s = "It has ended.", SUB_RETRY_S
            try:
                for item in read():
                    if self._finish.is_set():
                        return
                    if isinstance(item, Waiting):
                        continue
                    if not isinstance(item, Packet):
                        raise SourceError("It is not a stream of video.")
                    self.sub_problem = None
                    self._put(replace(item, role="sub"))
                    self._sub_has_answered.set()
            except Exception as error:
                problem = str(sendable(error))
                wait_s = LONGEST_WAIT_AFTER_REFUSAL_S if isinstance(error, PasswordError) else wait_s
            self.sub_problem = problem
            self._sub_has_answered.set()

    def _put(self, item: Item) -> None:
        role = item.role if isinstance(item, Packet) else "main"
        stands_alone = isinstance(item, Picture) or (isinstance(item, Packet) and item.data.is_keyframe)
        with self._lock:
            if not self.is_started and (stands_alone or not isinstance(item, Packet | Waiting)):
                self.start_us, self.is_started = item.at_us, True
        item = replace(item, at_us=item.at_us - self.start_us)
        self._clip_buffer.add(item)
        with self._lock:
            if isinstance(item, Packet | Picture):
                self.frames += 1
                if self._waited_s() > (LONGEST_LAG_S if stands_alone else LONGEST_QUEUE_S):
                    self._drop(item.at_us)
                if stands_alone:
                    self._unbroken.add(role)
                    self._broken_s.pop(role, None)
                elif role not in self._unbroken:
                    self.dropped += bool(self.dropped)
                    if not (waiting := self._await_keyframe(role, item.at_us)):
                        return
                    item = waiting
            if role == "main" and not isinstance(item, TrackedPerson):
                self.problem = item.problem if isinstance(item, Idle | Waiting) else None
            self._queue.append((time.monotonic(), item))

    def _await_keyframe(self, role: str, at_us: int) -> Waiting | None:
        """Packets that cannot be decoded yet still show that the camera lives."""
        waited_s = time.monotonic() - self._broken_s.setdefault(role, time.monotonic())
        if waited_s > NO_KEYFRAME_S:
            del self._broken_s[role]
            raise SourceError(f"The camera has sent no keyframe for {NO_KEYFRAME_S} s. {KEYFRAME_ADVICE}.")
        is_slow = waited_s > SLOW_KEYFRAME_S and role == "main"
        return Waiting(at_us, f"It waits for the camera's next keyframe. {KEYFRAME_ADVICE}") if is_slow else None

    def _drop(self, until_us: int) -> None:
        kept = deque(entry for entry in self._queue if not isinstance(entry[1], Packet | Picture))
        frames = (item for _, item in self._queue if isinstance(item, Packet | Picture))
        self.lost.append((next((frame.at_us for frame in frames), until_us), until_us))
        self.dropped += len(self._queue) - len(kept)
        self._queue, self._unbroken, self._dropped_s = kept, set(), time.monotonic()
