"""The API, one module for each resource."""

from passerby.web.route import Route
from passerby.web.routes import (
    alerts,
    attributes,
    audit,
    cameras,
    cases,
    erasures,
    events,
    following,
    jobs,
    lessons,
    playback,
    recordings,
    reports,
    search,
    session,
    sightings,
    status,
    targets,
    tokens,
    unexplained,
    watches,
)

ROUTES = tuple(
    value
    for module in (
        *(search, reports, unexplained, attributes, sightings, playback, cameras, watches, alerts, targets),
        *(following, recordings, jobs, cases, lessons, events, session, tokens, erasures, audit, status),
    )
    for value in vars(module).values()
    if isinstance(value, Route)
)
