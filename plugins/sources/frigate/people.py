"""Turns Frigate's messages about people into tracks with pictures."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from passerby.core.sdk import Box, TrackedPerson

from .api import Api, Detect

LONGEST_SILENCE_S = 65
"""Frigate speaks of each person at least once a minute."""
FORGOTTEN_S = 300
"""Someone of whom it does not was lost when it restarted."""
IN_TRANSIT_S = 1
"""A message about a frame this recent may still be on its way."""


class Snapshot(BaseModel):
    frame_time: float
    box: Box


class State(BaseModel):
    """Only these fields are taken in. Among the others is `sub_label`, which can hold a person's name."""

    id: str
    camera: str
    label: str
    frame_time: float
    start_time: float
    box: Box
    snapshot: Snapshot | None = None
    false_positive: bool = False
    stationary: bool = False
    has_clip: bool = True


class Message(BaseModel):
    type: Literal["new", "update", "end"]
    after: State


@dataclass
class Person:
    state: State
    heard_s: float
    fetched: Snapshot | None = None


class People:
    def __init__(self, api: Api, detect: Detect) -> None:
        self.detect = detect
        self.problem: str | None = None
        self._api = api
        self._open: dict[str, Person] = {}
        self._was_missed = False

    def hear(self, batch: list[Message]) -> Iterator[TrackedPerson]:
        """Frigate keeps only each person's newest snapshot, so pictures are fetched after all news is read."""
        ended = set()
        for message in batch:
            state = message.after
            if state.camera != self._api.camera or state.label != "person" or state.false_positive:
                continue
            if state.id not in self._open and message.type == "new":
                yield self._item(state, state.start_time, state.box)
            person = self._open.setdefault(state.id, Person(state, 0))
            person.state, person.heard_s = state, time.monotonic()
            ended |= {state.id} if message.type == "end" else set()
            yield self._item(state, state.frame_time, state.box)
        for person in list(self._open.values()):
            yield from self._look(person, has_ended=person.state.id in ended)
            if person.state.id in ended or time.monotonic() - person.heard_s > FORGOTTEN_S:
                state = self._open.pop(person.state.id).state
                self._note(is_missed=person.fetched is None)
                yield replace(self._item(state, state.frame_time, state.box), ended=True)

    def still_there(self) -> Iterator[TrackedPerson]:
        """Frigate tells when someone moves or has gone, so those of whom it says nothing stand where they stood."""
        for person in self._open.values():
            state, silent_s = person.state, time.monotonic() - person.heard_s
            # One who has settled cannot leave without a message. Another may have gone, and not be given up yet.
            doubt_s = IN_TRANSIT_S + (0 if state.stationary else self.detect.max_disappeared / self.detect.fps)
            if doubt_s < silent_s < LONGEST_SILENCE_S:
                yield self._item(state, state.frame_time + silent_s - doubt_s, state.box)

    def _note(self, *, is_missed: bool) -> None:
        """One who is gone before their picture is fetched is only a gap in coverage."""
        problem = "Frigate gives no pictures of people. Turn snapshots on for this camera in Frigate"
        self.problem, self._was_missed = problem if is_missed and self._was_missed else None, is_missed

    def _look(self, person: Person, *, has_ended: bool) -> Iterator[TrackedPerson]:
        snapshot = person.state.snapshot
        if snapshot and snapshot != person.fetched:
            # Until the end, the kept one may already be a later picture than the box's, and does not say so.
            image = self._api.kept_snapshot(person.state.id) if has_ended else None
            if image is None:
                image = self._api.snapshot(
                    person.state.id, snapshot.frame_time, (self.detect.height, self.detect.width)
                )
            if image is not None:
                person.fetched = snapshot
                yield replace(self._item(person.state, snapshot.frame_time, snapshot.box), image=image)

    def _item(self, state: State, at_s: float, box: Box) -> TrackedPerson:
        clip_url = self._api.clip_url(state.id)
        return TrackedPerson(round(at_s * 1e6), state.id, box, clip_url=clip_url, has_clip=state.has_clip)
