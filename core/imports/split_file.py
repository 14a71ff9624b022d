"""Spreads one long recording over idle workers, and gives the same sightings as one worker would.

Analysis forgets everything at a checkpoint, and checkpoints follow the file's clock. So a part that starts in the
middle soon has one in common with the part before it, and takes over from there. If it has none, it is not used.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from passerby.core.analysis.steps import Analysed, Step
from passerby.core.analysis.video import FORCED_CHECKPOINT_US, IDLE_CHECKPOINT_US
from passerby.core.imports.reader import FileJob, Reader
from passerby.core.ingest.describe import Describers
from passerby.core.ingest.writer import Draft, Drafted

TRIAL_S = 1
LEAST_WORK_S = 5
"""A part has to be worth the start of a worker, and the reading of the file up to its place."""
LEAD_IN_US = 20_000_000
HOPELESS_US = 180_000_000
"""A part that has no checkpoint after this much footage is in a scene that never empties."""


@dataclass(eq=False)
class _Part:
    start_us: int
    until_us: int = 0
    steps: deque[Analysed | Drafted] = field(default_factory=deque)
    checkpoints_us: set[int] = field(default_factory=set)
    heir: "_Part | None" = None
    """It goes on from `until_us`."""


class SplitFile:
    """`share` says how many workers the file may have now."""

    def __init__(self, reader: Reader, describers: Describers, reading: FileJob, share: Callable[[], int]) -> None:
        self._reader, self._describers, self._reading, self._share = reader, describers, reading, share
        self._tasks: dict[_Part, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()
        self._trial: tuple[float, int] | None = None

    @property
    def ahead_us(self) -> int:
        """Footage that is analysed but waits for its turn."""
        return sum(max(part.until_us - part.start_us, 0) for part in list(self._tasks)[1:] if part.steps)

    def steps(self) -> AsyncGenerator[Step | Drafted, None]:
        if self._reader.size == 1 or (self._reading.feed.duration_us or 0) <= IDLE_CHECKPOINT_US:
            return self._reader.steps(self._reading)
        return self._in_order()

    async def _in_order(self) -> AsyncGenerator[Step | Drafted, None]:
        part, since_us = self._start(self._reading), 0
        try:
            while True:
                async for step in self._drained(part):
                    yield replace(step, since_us=max(step.since_us, since_us)) if isinstance(step, Analysed) else step
                if part.heir is None:
                    return
                part, since_us = part.heir, part.until_us
                while not (isinstance(step := part.steps.popleft(), Analysed) and _is_checkpoint_at(step, since_us)):
                    pass
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _drained(self, part: _Part) -> AsyncIterator[Analysed | Drafted]:
        while part.steps or not self._tasks[part].done():
            if part.steps:
                yield part.steps.popleft()
            else:
                self._changed.clear()
                await self._changed.wait()
        self._tasks[part].result()

    def _start(self, reading: FileJob) -> _Part:
        part = _Part(reading.options.resume_us)
        self._tasks[part] = asyncio.create_task(self._run(part, reading))
        self._tasks[part].add_done_callback(lambda _: self._changed.set())
        return part

    async def _run(self, part: _Part, reading: FileJob) -> None:
        draft = Draft(self._describers, reading.started.feed)
        async with aclosing(self._reader.steps(reading)) as steps:
            async for step in steps:
                if not isinstance(step, Analysed):
                    await draft.add(step)
                    continue
                part.steps += draft.hand_over(), step
                part.until_us = step.until_us
                self._changed.set()
                if step.checkpoint:
                    part.checkpoints_us.add(step.until_us)
                    later = (other for other in self._tasks if other.start_us > part.start_us)
                    part.heir = next((other for other in later if step.until_us in other.checkpoints_us), None)
                is_hopeless = not part.checkpoints_us and step.until_us > part.start_us + HOPELESS_US
                if part.heir or (reading.options.lead_in_us and is_hopeless):
                    return
                if len(self._tasks) == 1 and step.until_us > part.start_us:
                    self._spread(step.until_us)
        part.steps.append(draft.hand_over())

    def _spread(self, done_us: int) -> None:
        began_s, began_us = self._trial = self._trial or (time.monotonic(), done_us)
        spent_s, left_us = time.monotonic() - began_s, (self._reading.feed.duration_us or 0) - done_us
        if spent_s < TRIAL_S or done_us <= began_us:
            return
        count = min(self._share(), int(spent_s * left_us / (done_us - began_us) / LEAST_WORK_S))
        grid_us = FORCED_CHECKPOINT_US if left_us >= count * FORCED_CHECKPOINT_US else IDLE_CHECKPOINT_US
        starts_us = {round((done_us + left_us * number / count) / grid_us) * grid_us for number in range(1, count)}
        for start_us in sorted(starts_us):
            if done_us + HOPELESS_US < start_us < done_us + left_us - HOPELESS_US:
                options = replace(self._reading.options, resume_us=start_us, lead_in_us=LEAD_IN_US)
                self._start(replace(self._reading, options=options))


def _is_checkpoint_at(step: Analysed, at_us: int) -> bool:
    return step.checkpoint and step.until_us == at_us
