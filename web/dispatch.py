"""Takes a request through a route's guard and models to its handler."""

import asyncio
import inspect
from functools import partial
from typing import get_origin

from aiohttp import web
from pydantic import BaseModel, ValidationError

from passerby.core.config import explain
from passerby.core.errors import UsageError
from passerby.web.call import Call, Server
from passerby.web.guard import KEY_PARAMETER
from passerby.web.route import Route


async def dispatch(server: Server, route: Route, request: web.Request) -> web.StreamResponse:
    call = Call(server, request)
    if route.role:
        call.viewer = await server.guard.admit(request, route)
    arguments = await _arguments(route, request)
    if inspect.iscoroutinefunction(route.handler):
        answer = await route.handler(call, **arguments)
    elif route.searches:
        answer = await server.searches.run(call.viewer.name, partial(route.handler, call, **arguments))
    else:
        answer = await asyncio.to_thread(route.handler, call, **arguments)
    if isinstance(answer, web.StreamResponse):
        return answer
    if answer is None:
        return web.Response(status=204, headers=call.headers)
    return web.json_response(text=call.viewer.json(answer), status=route.status, headers=call.headers)


async def _arguments(route: Route, request: web.Request) -> dict[str, object]:
    arguments: dict[str, object] = dict(request.match_info)
    try:
        request.raw_path.encode()
        if model := route.models.get("query"):
            arguments["query"] = _parameters(model, request)
        if model := route.models.get("body"):
            arguments["body"] = model.model_validate_json(await request.read())
    except UnicodeEncodeError:
        raise UsageError("The URL is not UTF-8. Percent-encode it.") from None
    except ValidationError as error:
        raise UsageError(explain(error).removeprefix(": ")) from None
    return arguments


def _parameters(model: type[BaseModel], request: web.Request) -> BaseModel:
    """An empty parameter, as a form sends for a blank field, is one not given."""
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    fields: dict[str, object] = {}
    for name in set(request.query) - {KEY_PARAMETER}:
        if values := [value for value in request.query.getall(name) if value]:
            if values[1:] and name not in lists:
                raise UsageError(f"{name}: give it only once.")
            fields[name] = values if name in lists else values[0]
    return model.model_validate(fields)
