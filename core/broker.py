"""How to reach the MQTT broker."""

import ssl
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from passerby.core.config import Mqtt
from passerby.core.errors import SourceError, UsageError
from passerby.core.passwords import Login, mask

if TYPE_CHECKING:
    import aiomqtt

PORTS = {"mqtt": 1883, "mqtts": 8883}
TIMEOUT_S = 5
KEEPALIVE_S = 15
"""The broker announces a dead client after one and a half times this."""


class Broker:
    def __init__(self, settings: Mqtt) -> None:
        self.shown = mask(settings.url.get_secret_value())
        try:
            self._logins = Login.readings(settings.url.get_secret_value())
            parts = urlsplit(self._logins[0].address)
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            is_tls = PORTS[parts.scheme] == PORTS["mqtts"]
        except (SourceError, KeyError, ValueError):
            raise UsageError("mqtt.url: write it like mqtt://user:password@host:1883, or mqtts:// for TLS.") from None
        if not is_tls and (settings.ca_file or settings.cert_file):
            raise UsageError("mqtt.url: certificates are given, but mqtt:// does not encrypt. Write mqtts://.")
        self._tls = _tls(settings) if is_tls else None

    def client(self, identifier: str | None = None, will: "aiomqtt.Will | None" = None) -> "aiomqtt.Client":
        """For one `async with`."""
        import aiomqtt

        login = self._logins[0]
        return aiomqtt.Client(
            self._host,
            self._port,
            username=login.user or None,
            password=login.password or None,
            identifier=identifier,
            will=will,
            tls_context=self._tls,
            timeout=TIMEOUT_S,
            keepalive=KEEPALIVE_S,
        )

    def failed(self, error: Exception) -> str:
        """What to tell the user. After a refusal, the next client tries the password's other reading."""
        if getattr(error, "rc", None) in ("Not authorized", "Bad user name or password"):
            self._logins.reverse()
            return f"The broker refused the password ({self.shown}). Check mqtt.url in passerby.toml."
        return f"The broker cannot be reached ({self.shown}): {error}"


def _tls(settings: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise UsageError(f"mqtt: ca_file, cert_file or key_file cannot be read as PEM ({error}).") from None
    return context
