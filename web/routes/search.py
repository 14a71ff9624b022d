"""Searching, and what helps to write a search."""

from typing import Annotated, Any

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from passerby.core.public import Public
from passerby.core.query.completion import Suggestion, complete
from passerby.core.query.parser import MAX_CHARACTERS
from passerby.core.sdk import Term
from passerby.core.search.answer import Answer, ReadQuery
from passerby.core.search.histogram import Histogram
from passerby.core.search.options import Search
from passerby.web.call import Call
from passerby.web.route import Input, route

AS_ANSWERED = {"text": "q", "cameras": "camera", "zones": "zone"}


class SearchParameters(Search):
    terms: SkipJsonSchema[list[Term]] = Field(default=[], max_length=0)
    area: str | None = None


class StructuredSearch(Search):
    """It also takes `terms`, `text`, `cameras` and `zones` as an answer's `query` gives them."""

    @model_validator(mode="before")
    @classmethod
    def _as_answered(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names = {name: own for name, own in AS_ANSWERED.items() if own not in given}
        fields = {names.get(name, name): value for name, value in given.items() if value is not None}
        if isinstance(terms := fields.get("terms"), list):
            fields["terms"] = [_without_words(term) if isinstance(term, dict) else term for term in terms]
        return fields


def _without_words(term: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in term.items() if name != "words"}


class Typed(Input):
    q: Annotated[str, Field(max_length=MAX_CHARACTERS)] = ""


class Completions(Public):
    suggestions: list[Suggestion]


def _question(search: Search) -> str:
    return search.model_dump_json(exclude={"limit", "cursor", "order", "fold"}, exclude_defaults=True)


def answer(call: Call, search: Search) -> Answer:
    call.audit("search", search.model_dump_json(exclude_defaults=True))
    call.server.last_searches[call.viewer.name] = _question(search)
    return call.site.searcher.search(search, call.viewer)


@route("GET", "/api/search", "viewer", searches=True)
def search(call: Call, query: SearchParameters) -> Answer:
    """Find people by description, time and place."""
    return answer(call, query)


@route("POST", "/api/search", "viewer", searches=True)
def structured_search(call: Call, body: StructuredSearch) -> Answer:
    """Search with terms, or with an area on the map."""
    return answer(call, body)


@route("POST", "/api/search/reading", "viewer")
def read_search(call: Call, body: StructuredSearch) -> ReadQuery:
    """Say how a search would be understood, without running it."""
    return call.site.searcher.explain(call.site.searcher.read(body, call.viewer), body.like)


@route("POST", "/api/search/histogram", "viewer", searches=True)
def histogram(call: Call, body: StructuredSearch) -> Histogram:
    """Count a search's sightings and likely matches over time, with the gaps in coverage."""
    # The page asks for it after every search. That is one act of its user, and the trail has it already.
    if call.server.last_searches.pop(call.viewer.name, None) != (question := _question(body)):
        call.audit("search.histogram", question)
    return call.site.searcher.histogram(body, call.viewer)


@route("GET", "/api/search/completions", "viewer")
def completions(call: Call, query: Typed) -> Completions:
    """Suggest how to finish a query."""
    site = call.site
    return Completions(
        suggestions=complete(query.q, site.searcher.attributes, site.searcher.cameras(call.viewer), call.config)
    )
