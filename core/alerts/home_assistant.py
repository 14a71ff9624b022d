"""The discovery messages that give each watch its entities in Home Assistant, and the waits that it needs."""

import hashlib
import json
import time
from collections.abc import Iterable

from passerby.core.alerts.topics import MqttTopics

STATUS = "homeassistant/status"
RETRY_S = 13
"""It tries a lost broker every 10 s, and then takes half a second to subscribe."""
BIRTH_S = 20
"""It says `online` some 5 s after that."""
RESTART_S = 120


class Presence:
    """Its sessions are clean, so it never gets what is published while it is away. So alerts wait for it a while."""

    def __init__(self) -> None:
        self._is_known, self._back_by_s = False, 0.0

    @property
    def wait_s(self) -> float:
        return max(self._back_by_s - time.monotonic(), 0)

    def broker_returned(self) -> None:
        """One that connected before we did has never been heard, and there may be none."""
        self._back_by_s = time.monotonic() + (BIRTH_S if self._is_known else RETRY_S)

    def hear(self, status: bytes) -> None:
        self._is_known = True
        self._back_by_s = time.monotonic() + RESTART_S if status == b"offline" else 0


def _slug(name: str) -> str:
    """Ids in discovery topics may hold only letters, digits, - and _."""
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _node(topics: MqttTopics) -> str:
    return f"passerby_{_slug(topics.prefix)}"


def own_configs(topics: MqttTopics) -> str:
    """The filter for every discovery topic of this site."""
    return f"homeassistant/+/{_node(topics)}/+/config"


def configs(topics: MqttTopics, watches: Iterable[str]) -> dict[str, str]:
    """Payloads by topic."""
    node = _node(topics)
    device = {"identifiers": [node], "name": topics.prefix, "manufacturer": "passerby"}
    messages = {}
    for watch in watches:
        state = topics.state(watch)
        entities: dict[str, dict[str, object]] = {
            "event": {"state_topic": topics.alerts(watch), "event_types": ["alert"]},
            "image": {"image_topic": topics.pictures(watch), "content_type": "image/jpeg"},
            "switch": {
                "state_topic": state,
                "value_template": "{{ 'OFF' if value_json.paused else 'ON' }}",
                "command_topic": topics.switch(watch),
            },
            "binary_sensor": {
                "name": f"{watch} problem",
                "device_class": "problem",
                "state_topic": state,
                "value_template": "{{ 'ON' if value_json.problem else 'OFF' }}",
                "json_attributes_topic": state,
            },
        }
        for component, fields in entities.items():
            common = {"name": watch, "unique_id": f"{node}_{_slug(watch)}_{component}", "device": device, "qos": 1}
            payload = json.dumps(common | {"availability_topic": topics.status} | fields)
            messages[f"homeassistant/{component}/{node}/{_slug(watch)}/config"] = payload
    return messages
