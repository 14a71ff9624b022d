"""Where notifications go. Only passerby.toml sets that, and no answer holds a target's URL."""

from functools import partial

from passerby.core.alerts.notify.notifier import on_own_thread
from passerby.core.alerts.notify.targets import NotifyTargets
from passerby.core.health import TargetHealth
from passerby.core.public import Public
from passerby.web.call import Call
from passerby.web.limits import too_many
from passerby.web.route import route


class Targets(Public):
    targets: list[TargetHealth]
    public_url: str | None
    """Without it, notifications have no link."""


@route("GET", "/api/targets", "viewer")
def list_targets(call: Call) -> Targets:
    """List the notification targets."""
    return Targets(targets=call.server.service.health(call.viewer).targets, public_url=call.site.config.public_url)


@route("POST", "/api/targets/{target}/test", "operator")
async def try_target(call: Call, target: str) -> None:
    """Send a test notification, and wait until the target has taken it."""
    targets, testing = NotifyTargets(call.site.store, call.site.config, call.viewer), call.server.tested_targets
    if (name := targets.get(target).name) in testing:
        raise too_many(f"A test of {name!r} is under way.")
    testing.add(name)
    try:
        await on_own_thread(partial(targets.test, name), name)
    finally:
        testing.remove(name)
