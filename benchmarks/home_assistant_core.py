"""Runs Home Assistant for `home_assistant.py`, in its own environment: python home_assistant_core.py SETTINGS

These are its real core, MQTT integration and automations, without its web server. It prints each notification and each
change of state as a line of JSON, and calls the service that each line of its input names.
"""

import asyncio
import json
import sys
from types import MappingProxyType, SimpleNamespace

import yaml
from homeassistant import bootstrap, config_entries, const, core, loader
from homeassistant.setup import async_setup_component


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


async def main(settings: dict) -> None:
    hass = core.HomeAssistant(settings["folder"])
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = {"automation": [yaml.safe_load(settings["automation"])]}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    hass.http = SimpleNamespace(register_view=lambda view: None)
    for name in ("http", "file_upload", "websocket_api"):
        hass.config.components.add(name)

    @core.callback
    def changed(event: core.Event) -> None:
        if state := event.data["new_state"]:
            say(entity=state.entity_id, state=state.state)

    @core.callback
    def notified(call: core.ServiceCall) -> None:
        say(notified=call.data)

    hass.bus.async_listen(const.EVENT_STATE_CHANGED, changed)
    hass.services.async_register("notify", "mobile_app_my_phone", notified)
    for name in ("homeassistant", "automation"):
        assert await async_setup_component(hass, name, config), name
    empty = {"discovery_keys": MappingProxyType({}), "options": {}, "subentries_data": None, "unique_id": None}
    about = {"domain": "mqtt", "title": "broker", "source": "user", "version": 2, "minor_version": 1}
    if hass.config_entries.async_entries("mqtt"):
        await async_setup_component(hass, "mqtt", config)
    else:
        await hass.config_entries.async_add(config_entries.ConfigEntry(data=settings["broker"], **about, **empty))
    await hass.async_start()
    say(version=const.__version__)
    while line := await asyncio.to_thread(sys.stdin.readline):
        domain, service, entity = line.split()
        await hass.services.async_call(domain, service, {"entity_id": entity}, blocking=True)
    await hass.async_stop()


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
