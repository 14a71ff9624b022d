"""The inbox."""

import asyncio
from contextlib import suppress
from typing import Annotated

from aiohttp import web
from pydantic import Field

from passerby.core.alerts.models import Alert, AlertCounts, AlertFilter, FalseAlerts
from passerby.core.alerts.scenes import scene_of
from passerby.core.errors import NotFoundError, UsageError
from passerby.core.public import Public
from passerby.core.search.answer import Result
from passerby.core.store.events import AlertState
from passerby.web.call import Call
from passerby.web.files import JPEG, jpeg
from passerby.web.route import Input, route


class AlertPage(AlertFilter):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class Alerts(Public):
    alerts: list[Alert]
    counts: AlertCounts
    """Under every filter but `state`, on all pages."""


class NewState(Input):
    state: AlertState


class NewStates(NewState):
    """Give either `ids` or `matching`."""

    ids: Annotated[list[str], Field(max_length=1000)] | None = None
    matching: AlertFilter | None = None


class AlertsChanged(Public):
    changed: int


class HeldSightings(Public):
    results: list[Result]


@route("GET", "/api/alerts", "viewer")
def list_alerts(call: Call, query: AlertPage) -> Alerts:
    """List alerts."""
    inbox = call.watches.inbox
    return Alerts(alerts=inbox.find(**dict(query)), counts=inbox.counts(**query.model_dump(exclude={"limit"})))


@route("PATCH", "/api/alerts", "operator")
def mark_alerts(call: Call, body: NewStates) -> AlertsChanged:
    """Set the state of many alerts. `false` needs `ids`."""
    if body.ids is not None and body.matching is None:
        return AlertsChanged(changed=call.watches.inbox.mark(body.ids, body.state))
    if body.matching is not None and body.ids is None:
        return AlertsChanged(changed=call.watches.inbox.mark_all(body.state, **dict(body.matching)))
    raise UsageError('Say which alerts, with either "ids" or "matching".')


@route("GET", "/api/alerts/{alert}", "viewer")
def get_alert(call: Call, alert: str) -> Alert:
    """Give one alert."""
    return call.watches.inbox.get(alert)


@route("PATCH", "/api/alerts/{alert}", "operator")
def mark_alert(call: Call, alert: str, body: NewState) -> Alert:
    """Set an alert's state, for all users. A false one teaches its watch, until it gets another state."""
    call.watches.inbox.mark(alert, body.state)
    return call.watches.inbox.get(alert)


@route("GET", "/api/alerts/{alert}/picture", "viewer", embedded=True, gives=JPEG)
def alert_picture(call: Call, alert: str) -> web.Response:
    """Give the view that raised an alert."""
    return jpeg(call.watches.picture(alert))


@route("GET", "/api/alerts/{alert}/scene", "viewer", embedded=True, gives=JPEG)
async def alert_scene(call: Call, alert: str) -> web.Response:
    """Give the whole picture with the person outlined, or the view if there is none."""
    inbox = call.watches.inbox
    scene = await scene_of(await asyncio.to_thread(inbox.row, alert), call.site.store, call.server.library)
    return jpeg(scene or await asyncio.to_thread(inbox.picture, alert))


@route("GET", "/api/alerts/{alert}/held", "viewer", searches=True)
def held_sightings(call: Call, alert: str) -> HeldSightings:
    """List the sightings that raised no alert because of this one: its `repeats`, and those that it `silenced`."""
    results = []
    for sighting in call.watches.inbox.held(alert):
        with suppress(NotFoundError):
            results.append(call.site.searcher.sighting(sighting, call.viewer))
    return HeldSightings(results=results)


@route("GET", "/api/watches/{watch}/false-alerts", "viewer")
def list_false_alerts(call: Call, watch: str) -> FalseAlerts:
    """List the false alerts that teach a watch, with the limits of what they teach."""
    return call.watches.inbox.false_alerts(watch)


@route("DELETE", "/api/watches/{watch}/false-alerts", "operator")
def forget_false_alerts(call: Call, watch: str) -> None:
    """Undo all that false alerts have taught a watch. They become `seen`."""
    call.watches.inbox.mark_all("seen", watch=call.watches.get(watch).name, state=["false"])
