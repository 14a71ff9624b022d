"""One `[notify.NAME]`. Its URL is a secret as a whole, so nothing that Apprise says of it is ever repeated."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from passerby.core.config import Notify
from passerby.core.errors import PasserbyError, UsageError

if TYPE_CHECKING:
    from apprise import AppriseResult, NotifyBase

TITLE = "passerby"
"""Users' text goes only into the body, which Apprise escapes for services that read HTML or Markdown."""
TALKATIVE = ("apprise", "urllib3", "oauthlib", "requests_oauthlib")
"""Their log records quote URLs."""
REFUSALS_OF_A_PICTURE = (400, 413, 415, 422)
ADVICE = {
    401: "Check the password or token in",
    403: "Check the password or token in",
    429: "It gets too many messages. Give the watches a cooldown, or change",
}


@dataclass(frozen=True)
class Notification:
    text: str
    link: str | None = None
    jpeg: bytes | None = None


class Target:
    def __init__(self, name: str, settings: Notify) -> None:
        self.name, self._url = name, settings.url

    @cached_property
    def service(self) -> str:
        """Such as "ntfy". It raises if Apprise cannot read the URL."""
        return str(self._plugin().service_name)

    def send(self, message: Notification) -> None:
        """It blocks. A service that refuses the picture gets the text, or that message would hold up all later ones."""
        result = self._notify(message.text, message.link, message.jpeg)
        if not result and message.jpeg and _status(result) in REFUSALS_OF_A_PICTURE:
            result = self._notify(message.text, message.link, None)
        if not result:
            status = _status(result)
            cause = f"answered with HTTP {status}" if status else "cannot be reached, or refused the message"
            advice = ADVICE.get(status or 0, "Check that service, and")
            raise PasserbyError(f"The target {self.name!r} {cause}. {advice} notify.{self.name}.url in passerby.toml.")

    def _notify(self, text: str, link: str | None, jpeg: bytes | None) -> "AppriseResult":
        import apprise
        from apprise.attachment.memory import AttachMemory

        plugin = self._plugin()
        if getattr(plugin, "click", "") is None:  # ntfy opens this when the notification is tapped.
            vars(plugin)["click"] = link
        picture = AttachMemory(jpeg, "alert.jpg", "image/jpeg") if jpeg and plugin.attachment_support else None
        body = f"{text}\n{link}" if link else text
        return apprise.Apprise(plugin, plugin.asset).notify(body, TITLE, body_format="text", attach=picture)

    def _plugin(self) -> "NotifyBase":
        """A new one for each message, so that a test and an alert share no state."""
        import apprise

        for name in TALKATIVE:
            logger = logging.getLogger(name)
            logger.propagate, logger.handlers = False, logger.handlers or [logging.NullHandler()]
            logger.setLevel(logging.WARNING if name == "apprise" else logging.CRITICAL)
        # With a timeout of its own, it would send on a thread that holds up the process's exit.
        asset = apprise.AppriseAsset(
            app_id=TITLE, app_desc=TITLE, image_url_mask="", image_url_logo="", async_mode=False, service_timeout=0
        )
        with suppress(Exception):
            if plugin := apprise.Apprise.instantiate(self._url.get_secret_value().strip(), asset):
                return plugin
        raise UsageError(
            f"notify.{self.name}.url: Apprise cannot read it, or lacks a package for that service. Write it like "
            "ntfys://HOST/TOPIC, or jsons://HOST/PATH for a webhook. Apprise's documentation lists the others."
        )


def _status(result: "AppriseResult") -> int | None:
    """The only thing that is taken from Apprise's log. ntfy adds two digits of its own."""
    found = re.search(r"error[=: ]+([45]\d\d)(\d\d)?\b", " ".join(entry.message for entry in result.logs()))
    return int(found[1]) if found else None
