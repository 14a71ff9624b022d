"""The one form in which every failure is answered."""

import logging
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from passerby.core.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    PasserbyError,
    RefusedError,
    SourceError,
    UsageError,
)
from passerby.core.passwords import mask
from passerby.core.public import Public

log = logging.getLogger(__name__)

CODES = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "source_unavailable",
    413: "too_large",
    416: "bad_range",
    429: "too_many_requests",
    500: "internal",
    503: "unavailable",
}
STATUSES = (
    (ForbiddenError, 403),
    (NotFoundError, 404),
    (ConflictError, 409),
    (UsageError, 400),
    (SourceError, 409),
    (PasserbyError, 503),
)
OWN_CODES: dict[type, str] = {RefusedError: "refused", ConflictError: "conflict"}
KEPT_HEADERS = ("Allow", "Content-Range", "Retry-After", "WWW-Authenticate")


class Fault(Public):
    code: str
    """For programs: the word for the status, `refused` for what passerby will not do, or `conflict`."""
    message: str
    """For people: the thing, the cause and the next step."""
    without: str | None = None
    """Only where a typed query is `refused`: the same less the refused words, ready to search for."""


class Failure(Public):
    error: Fault


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        response = _failure(error.status, error.text or error.reason)
        response.headers.update({name: error.headers[name] for name in KEPT_HEADERS if name in error.headers})
        return response
    except PasserbyError as error:
        status = next(status for kind, status in STATUSES if isinstance(error, kind))
        without = error.without if isinstance(error, RefusedError) else None
        return _failure(status, str(error), OWN_CODES.get(type(error)), without)
    except (web.RequestPayloadError, ConnectionError):
        return _failure(400, "The request's body is cut short or damaged. Send it again.")
    except Exception:
        log.exception("%s %s failed.", request.method, request.rel_url.raw_path)
        return _failure(500, "The server met a fault of its own. Its log has the details.")


def _failure(status: int, message: str, code: str | None = None, without: str | None = None) -> web.Response:
    text = mask(message).encode(errors="backslashreplace").decode()
    fault = Fault(code=code or CODES.get(status, HTTPStatus(status).name.lower()), message=text, without=without)
    return web.json_response(text=Failure(error=fault).model_dump_json(exclude_none=True), status=status)
