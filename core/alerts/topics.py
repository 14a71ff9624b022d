"""The MQTT topics."""

import re
from dataclasses import dataclass
from urllib.parse import quote


def level(name: str) -> str:
    """One topic level. Different names stay different, so a % is encoded where it could be read as an encoding."""
    return re.sub(r"[/#+]|%(?=2[F35B])", lambda match: quote(match[0], safe=""), name)


@dataclass(frozen=True)
class MqttTopics:
    prefix: str = "passerby"

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    def alerts(self, watch: str) -> str:
        return f"{self.prefix}/alerts/{level(watch)}"

    def pictures(self, watch: str) -> str:
        return f"{self.prefix}/pictures/{level(watch)}"

    def state(self, watch: str | None = None) -> str:
        """Without a watch, the filter for all."""
        return f"{self.prefix}/watches/{'+' if watch is None else level(watch)}"

    def switch(self, watch: str | None = None) -> str:
        return f"{self.state(watch)}/set"
