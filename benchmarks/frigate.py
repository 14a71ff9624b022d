"""Whether time in which Frigate looks for nobody is a gap: python benchmarks/frigate.py

Stand-ins for Frigate 0.16, 0.17 and 0.18 run at their real pace, behind Mosquitto. Each has cameras that fail in one
way for 30 s. They send no `status/detect`, which 0.16 lacks and which could only bring the news sooner.
"""

import asyncio
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from passerby import Passerby
from passerby.core.service import Service

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from frigates import Frigate
from living import mqtt_settings, state
from servers import Listener, Mosquitto, until

FAULT_S = 30
FAULTS = ("steady", "lost", "lost_1080p", "detect_off", "disabled")
"""Frigate's error picture is 1080p too."""


def set_fault(frigate: Frigate, camera: str, is_faulty: bool) -> None:
    fault = camera.partition("-")[0]
    if fault in ("detect_off", "disabled"):
        frigate.switch(camera, "detect" if fault == "detect_off" else "enabled", not is_faulty)
    if is_faulty and fault not in ("steady", "detect_off"):
        frigate.lost_s[camera] = time.time()
    else:
        frigate.lost_s.pop(camera, None)


async def measure(folder: Path, stack: ExitStack) -> None:
    broker = stack.enter_context(Mosquitto(folder / "broker"))
    client, cameras = stack.enter_context(Listener(broker)).client, dict[str, Frigate]()
    for label, version, has_previews in (("16", 16, False), ("17", 17, False), ("18", 18, False), ("18p", 18, True)):
        frigate = stack.enter_context(Frigate(version).serving())
        frigate.has_previews = has_previews
        for fault in FAULTS:
            frigate.add(f"{fault}-{label}", (1920, 1080) if fault == "lost_1080p" else (320, 240))
            cameras[f"{fault}-{label}"] = frigate
        frigate.connect(client)
    settings = [f'[cameras.{name}]\nurl = "{frigate.root}/{name}"' for name, frigate in cameras.items()]
    (folder / "passerby.toml").write_text("\n".join(['attributes = ["colours"]', mqtt_settings(broker), *settings]))
    site = stack.enter_context(Passerby(folder))
    async with Service(site) as service:
        await until(lambda: all(state(service, name).state == "live" for name in cameras), 120)
        await asyncio.sleep(5)
        for name, frigate in cameras.items():
            set_fault(frigate, name, True)
        since, down_s = datetime.now(UTC), dict[str, float]()
        while (waited_s := time.time() - since.timestamp()) < FAULT_S:
            down_s = {name: down_s.get(name, waited_s) for name in cameras if state(service, name).state == "down"}
            await asyncio.sleep(0.1)
        until_ = datetime.now(UTC)
        for name, frigate in cameras.items():
            set_fault(frigate, name, False)
        await until(lambda: all(state(service, name).state == "live" for name in cameras))
    print(f"camera          down after   counted as searched, of {FAULT_S} s")
    for name in cameras:
        searched_s = site.search(camera=name, since=since, until=until_).coverage[0].searched_s
        print(f"{name:16}{f'{down_s[name]:.1f} s' if name in down_s else 'never':13}{searched_s:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        asyncio.run(measure(Path(scratch), stack))
