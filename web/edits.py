"""Keeps two people who edit one thing from overwriting each other unseen.

An edit is based on the `was` that it gives, or else on what its token was last shown.
"""

import json
import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, TypeAlias

from pydantic import BaseModel

from passerby.core.cameras.settings import DRAWN
from passerby.core.errors import ConflictError
from passerby.web.route import Input

Fields: TypeAlias = Mapping[str, Any]
REMEMBERED = 50_000


class Edit(Input):
    was: dict[str, Any] | None = None
    """The fields as you last read them. What others have changed since is then kept, and a clash is refused."""


class Edits:
    """Of one kind of thing, which has the fields of `model`."""

    def __init__(self, kind: str, model: type[BaseModel]) -> None:
        self._kind, self._names = kind, set(model.model_fields)
        self._shown, self._turn = OrderedDict[tuple[str, str], Fields](), threading.Lock()

    def shown(self, token: str, key: str, state: BaseModel) -> None:
        self._remember(token, key, self._fields(state))

    def saved(self, token: str, key: str, state: BaseModel) -> None:
        """A program that has never read it means what it writes, whatever is there."""
        if (token, key) in self._shown:
            self.shown(token, key, state)

    def settle(self, token: str, key: str, wanted: Fields, was: Fields | None, state: BaseModel) -> dict[str, Any]:
        """The fields to save. Without `was`, it is unknown which of them the editor means, so nothing is merged."""
        now, clashes = self._fields(state), dict[str, Any]()
        if was is None:
            seen, fields = self._shown.get((token, key), now), dict(wanted)
            clashes = {
                name: now[name] for name in wanted if name in now and now[name] not in (seen[name], wanted[name])
            }
            if clashes:
                self._remember(token, key, {**seen, **clashes})
        else:
            fields = _merged(wanted, was, now, clashes)
        if clashes:
            changes = "; ".join(_in_words(name, value) for name, value in clashes.items())
            raise ConflictError(
                f"Someone else has changed this {self._kind} meanwhile: {changes}. "
                "Nothing was saved. Save again to replace that."
            )
        return fields

    def _fields(self, state: BaseModel) -> Fields:
        return state.model_dump(mode="json", include=self._names)

    def _remember(self, token: str, key: str, fields: Fields) -> None:
        with self._turn:
            self._shown[token, key] = fields
            self._shown.move_to_end((token, key))
            if len(self._shown) > REMEMBERED:
                self._shown.popitem(last=False)


def _merged(wanted: Fields, was: Fields, now: Fields, clashes: dict[str, Any], inside: str = "") -> dict[str, Any]:
    """A camera's zones and lines merge by name, and its masks by outline."""
    fields = dict(wanted)
    for name in filter(lambda name: name in was and name in now, wanted):
        sides = mine, old, theirs = wanted[name], was[name], now[name]
        if theirs in (old, mine):
            continue
        if mine == old:
            fields[name] = theirs
        elif name in DRAWN and all(isinstance(side, dict) for side in sides):
            own, before, others = ({shape: side.get(shape) for shape in {**theirs, **mine}} for side in sides)
            fields[name] = {
                shape: x for shape, x in _merged(own, before, others, clashes, f"{DRAWN[name]} ").items() if x
            }
        elif name == "masks" and not inside and isinstance(old, list):
            kept = [mask for mask in theirs if mask in mine or mask not in old]
            fields[name] = kept + [mask for mask in mine if mask not in old and mask not in kept]
        else:
            clashes[inside + name] = theirs
    return fields


def _in_words(name: str, value: object) -> str:
    if isinstance(value, dict | list):
        return f"its {name} changed"
    return f"its {name} is " + ("gone" if value is None else f"now {json.dumps(value, ensure_ascii=False)}")
