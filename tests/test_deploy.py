"""What can be checked of the Compose file without Docker."""

import getpass
import re
import textwrap
from pathlib import Path

import paho.mqtt.publish
from parts import program
from servers import Server

COMPOSE = (Path(__file__).parents[1] / "deploy/compose.yaml").read_text()


def test_compose_asks_for_the_time_zone_and_leaves_time_to_stop():
    assert "${TZ:?" in COMPOSE
    assert "stop_grace_period: 1m" in COMPOSE


def test_composes_broker_keeps_its_messages_over_a_restart(tmp_path):
    broker = Server(tmp_path)
    settings = textwrap.dedent(re.search(r"content: \|\n( +listener.*?)\n\n", COMPOSE, re.DOTALL)[1])
    volume = re.search(r'"mosquitto:(/.*)"', COMPOSE)[1]
    settings = settings.replace("1883", f"{broker.port} 127.0.0.1").replace(volume, str(tmp_path))
    (tmp_path / "mosquitto.conf").write_text(f"{settings}\nuser {getpass.getuser()}\n")
    broker.command = [program("mosquitto"), "-c", "mosquitto.conf"]
    with broker:
        paho.mqtt.publish.single("kept", "yes", qos=1, retain=True, hostname="127.0.0.1", port=broker.port)
        broker.stop()
        assert b"kept" in (tmp_path / "mosquitto.db").read_bytes()
