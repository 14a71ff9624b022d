"""Counts the alerts that the real Home Assistant misses around outages: python benchmarks/home_assistant.py PYTHON

PYTHON is that of an environment that has it, such as ha/bin/python after these commands:

    uv venv --python 3.14 ha
    uv pip install --python ha homeassistant==2026.12.4 paho-mqtt==2.1.0 aiohasupervisor==0.11.0

The automation is that of docs/notifications.md.
A stand-in camera raises an alert every second, while Mosquitto is stopped or killed, and Home Assistant restarts.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from passerby import Passerby
from passerby.core.alerts.models import Watch
from passerby.core.store.queries.outbox import BROKER

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
import actors  # noqa: E402
from living import mqtt_settings, serve  # noqa: E402
from servers import PASSWORD, Listener, Mosquitto, until  # noqa: E402

OUTAGES_S = (3, 12, 27, 60)
SWITCH, PROBLEM = "switch.passerby_door", "binary_sensor.passerby_door_problem"


class HomeAssistant:
    def __init__(self, python: str, folder: Path, broker: Mosquitto) -> None:
        (automation,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/notifications.md").read_text(), re.DOTALL)
        login = {"broker": "127.0.0.1", "port": broker.port, "username": "user", "password": PASSWORD, "protocol": "5"}
        settings = json.dumps({"folder": str(folder / "home"), "automation": automation, "broker": login})
        self._command = [python, "-I", str(Path(__file__).with_name("home_assistant_core.py")), settings]
        (folder / "home").mkdir()
        (folder / "home/configuration.yaml").touch()
        self.version, self.states, self.notified = None, dict[str, str](), list[dict]()

    def __enter__(self) -> None:
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __exit__(self, *_: object) -> None:
        self._process.stdin.close()
        self._reader.join()
        self._process.wait()

    def restart(self) -> None:
        self.__exit__()
        self.__enter__()

    def call(self, service: str, entity: str) -> None:
        print(entity.partition(".")[0], service, entity, file=self._process.stdin, flush=True)

    def _read(self) -> None:
        for line in map(json.loads, self._process.stdout):
            self.version = line.get("version", self.version)
            self.notified += [line["notified"]] if "notified" in line else []
            self.states |= {line["entity"]: line["state"]} if "entity" in line else {}


async def measure(site: Passerby, broker: Mosquitto, home: HomeAssistant, cue: Path) -> None:
    async def caught_up(what: str) -> None:
        began_s, before = time.monotonic(), len(home.notified)
        await until(lambda: len(home.notified) > before and not site.store.outbox.count(BROKER), 150)
        print(f"{what}: caught up after {time.monotonic() - began_s:.1f} s", flush=True)
        await asyncio.sleep(3)

    def report(what: str) -> None:
        raised = {each.id for each in site.watches.alerts(limit=10**6)[2:]}  # The newest may be on their way.
        heard = [each["data"]["tag"] for each in home.notified]
        print(f"after {what}: {len(raised - set(heard))} of {len(raised)} missed, {len(heard) - len(set(heard))} twice")

    with Listener(broker) as listener, home:
        # So passerby has never heard of it when the first outage comes.
        await until(lambda: listener.on("homeassistant/status"))
        with serve(site.store.folder) as process:
            await until(lambda: home.states.get(SWITCH) == "off")
            home.call("turn_on", SWITCH)
            await until(lambda: home.states[SWITCH] == "on" and home.notified)
            for count, seconds in enumerate(OUTAGES_S):
                (broker.kill if count % 2 else broker.stop)()
                await asyncio.sleep(seconds)
                broker.start()
                await caught_up(f"broker {'killed' if count % 2 else 'stopped'} for {seconds} s")
            report("broker outages")
            home.restart()
            await caught_up("Home Assistant restarted")
            await asyncio.to_thread(cue.write_text, "raise")
            await until(lambda: home.states[PROBLEM] == "on")
            home.call("turn_off", SWITCH)
            await until(lambda: site.watches.get("door").paused and home.states[SWITCH] == "off")
            await until(lambda: not site.store.outbox.count(BROKER))
            process.terminate()
        await asyncio.sleep(1)

    raised, heard = site.watches.alerts(limit=10**6), [each["data"]["tag"] for each in home.notified]
    print(f"Home Assistant {home.version}; entities: {', '.join(sorted(home.states))}")
    print("the switch paused and resumed the watch, and the sensor showed the camera's failure")
    print(f"last notification: {home.notified[-1]}")
    print(f"alerts: {len(raised)}; missed: {len({each.id for each in raised} - set(heard))}", end="; ")
    print(f"notified twice: {len(heard) - len(set(heard))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", metavar="PYTHON")
    python = parser.parse_args().python
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        folder = Path(scratch)
        actors.install(folder / "plugins", patch)
        with Mosquitto(folder / "broker") as broker:
            (folder / "data").mkdir()
            (folder / "data/passerby.toml").write_text(
                f'attributes = ["paint"]\npublic_url = "https://cameras.example.org"\n{mqtt_settings(broker)}'
                f'[cameras.porch]\nurl = "act://{folder}/cue"'
            )
            with Passerby(folder / "data") as site:
                site.watches.save(Watch(name="door", query="red jacket", visit_s=0))
                site.watches.pause("door")
                asyncio.run(measure(site, broker, HomeAssistant(python, folder, broker), folder / "cue"))


if __name__ == "__main__":
    main()
