"""The discovery messages that give each watch an event and an image in Home Assistant."""

import hashlib
import json
from collections.abc import Iterable

from passerby.core.alerts.topics import MqttTopics

STATUS = "homeassistant/status"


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
        entities: dict[str, dict[str, object]] = {
            "event": {"state_topic": topics.alerts(watch), "event_types": ["alert"]},
            "image": {"image_topic": topics.pictures(watch), "content_type": "image/jpeg"},
        }
        for component, fields in entities.items():
            common = {"name": watch, "unique_id": f"{node}_{_slug(watch)}_{component}", "device": device, "qos": 1}
            payload = json.dumps(common | {"availability_topic": topics.status} | fields)
            messages[f"homeassistant/{component}/{node}/{_slug(watch)}/config"] = payload
    return messages
