"""Teaching an attribute from labelled sightings. A lesson holds for every camera, so these are for the whole site."""

import asyncio
from typing import Annotated

from pydantic import Field

from passerby.core.public import Public
from passerby.core.search.answer import Result
from passerby.core.search.lessons import Method
from passerby.core.teaching.teacher import Labels, Outcome, Topic
from passerby.web.call import Call
from passerby.web.route import Input, Position, route

Word = Annotated[str, Field(min_length=1, max_length=60)]


class Topics(Public):
    attributes: list[Topic]


class Label(Input):
    value: Word | None
    """`yes`, `no` or a named value. Null takes the label back."""


class LabelsQuery(Input):
    value: Word | None = None
    before: Position | None = None
    """The `next` of the page before."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class Few(Input):
    limit: Annotated[int, Field(ge=1, le=100)] = 12


class Suggestions(Public):
    results: list[Result]


class Teaching(Input):
    method: Method = "probe"
    words: Annotated[tuple[Word, ...], Field(max_length=20)] = ()
    """Other words for a new attribute of yes and no."""


@route("GET", "/api/lessons", "viewer", whole_site=True)
def list_lessons(call: Call) -> Topics:
    """List the attributes that have labels or have been taught."""
    return Topics(attributes=call.site.teacher.topics())


@route("GET", "/api/lessons/{attribute}/next", "operator", searches=True, whole_site=True)
def suggest(call: Call, attribute: str, query: Few) -> Suggestions:
    """Give the sightings that are most worth labelling next. The attribute may be one that is yet to be taught."""
    results = call.site.teacher.suggest(attribute, query.limit)
    call.audit("teach.next", attribute)
    return Suggestions(results=results)


@route("GET", "/api/lessons/{attribute}/labels", "operator", whole_site=True)
def list_labels(call: Call, attribute: str, query: LabelsQuery) -> Labels:
    """List the labels that sightings have been given."""
    return call.site.teacher.labels(attribute, **dict(query))


@route("PUT", "/api/lessons/{attribute}/labels/{sighting}", "operator", whole_site=True)
def label(call: Call, attribute: str, sighting: str, body: Label) -> None:
    """Give, change or take back a sighting's label. Searches change only when the attribute is taught."""
    call.site.teacher.label(attribute, sighting, body.value)


@route("POST", "/api/lessons/{attribute}", "operator", whole_site=True)
async def teach(call: Call, attribute: str, body: Teaching) -> Outcome:
    """Teach an attribute from its labels, in place of any earlier lesson, and apply it to the stored sightings."""
    await asyncio.to_thread(call.audit, "teach", f"{attribute[:200]} ({body.method})")
    return await call.site.teacher.teach(attribute, method=body.method, words=body.words)


@route("DELETE", "/api/lessons/{attribute}", "operator", whole_site=True)
def remove_lesson(call: Call, attribute: str) -> None:
    """Remove an attribute's lesson and labels."""
    call.site.teacher.remove(attribute)
    call.audit("teach.remove", attribute)
