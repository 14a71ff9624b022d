"""Alerts on a real broker."""

import asyncio
import json
import subprocess

import pytest
from living import command, mqtt_settings, serve
from servers import PASSWORD, Listener, Mosquitto, until
from sqlalchemy import select
from viewers import OWNER

from passerby import UsageError
from passerby.core.alerts.delivery import REJOIN_S
from passerby.core.alerts.models import Watch
from passerby.core.service import Service
from passerby.core.store import tables as t

RED = Watch(name="red", query="red jacket", visit_s=0)


def recorded(site):
    return [alert.id for alert in site.watches.alerts(after=0, limit=1000)]


def heard(listener):
    return list(dict.fromkeys(alert["id"] for alert in listener.alerts()))


def sightings(site):
    with site.store.read() as connection:
        return connection.execute(select(t.sightings)).all()


async def test_an_alert_arrives_over_tls_with_its_picture_while_the_person_is_still_there(make_site, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    with Mosquitto(tmp_path / "broker", tls=True) as broker, Listener(broker) as listener:
        site = make_site(mqtt_settings(broker), door=f"act://{cue}")
        site.watches.save(Watch(name="a/b #1+", query="red jacket"))
        async with Service(site):
            (message,) = await until(lambda: listener.on("passerby/alerts/"))
            assert [sighting.ended for sighting in sightings(site)] == [False]
            assert listener.status() == "online"
        await until(lambda: listener.status() == "offline")
        alert = json.loads(message.payload)
        assert (message.topic, message.qos) == ("passerby/alerts/a%2Fb %231%2B", 1)
        assert (alert["watch"], alert["sighting"]["camera"]) == ("a/b #1+", "door")
        assert [picture.payload for picture in listener.on("passerby/pictures/")] == [site.watches.picture(alert["id"])]
        assert [sighting.ended for sighting in sightings(site)] == [True]
        assert len(listener.alerts()) == 1
        with Listener(broker, "latecomer") as latecomer:
            await until(lambda: latecomer.status() and latecomer.on("passerby/watches/"))
            assert {message.topic for message in latecomer.on("passerby/")} == {
                "passerby/status",
                "passerby/watches/a%2Fb %231%2B",
            }


async def test_alerts_raised_while_the_broker_is_down_arrive_after_it_returns(make_site, broker, tmp_path):
    site = make_site(mqtt_settings(broker), door=f"act://{tmp_path}/cue")
    site.watches.save(RED)
    with Listener(broker) as listener:
        async with Service(site) as service:
            await until(listener.alerts)
            broker.stop()
            await until(lambda: service.health(OWNER).broker.waiting >= 2)
            assert "cannot be reached" in service.health(OWNER).broker.problem
            assert PASSWORD not in service.health(OWNER).model_dump_json()
            broker.start()
            await until(lambda: service.health(OWNER).broker.connected and listener.status() == "online")
            before = len(listener.alerts())
            await asyncio.sleep(REJOIN_S + 0.5)
            assert len(listener.alerts()) == before, "Home Assistant may not be back yet"
            listener.client.publish("homeassistant/status", "online")
            await until(lambda: not service.health(OWNER).broker.waiting, 5)
        await until(lambda: heard(listener) == recorded(site))
    assert len(recorded(site)) == len(sightings(site))


async def test_kill_9_between_match_and_publish_loses_no_alert_and_doubles_none(make_site, broker, tmp_path):
    (cue := tmp_path / "cue").write_text("stay")
    site = make_site(mqtt_settings(broker))
    with Listener(broker) as listener:
        with serve(site.store.folder, f"act://{cue}") as process:
            await until(lambda: listener.status() == "online" and sightings(site))
            broker.freeze()
            subprocess.run(command(site.store.folder, "watch", "add", "red", "red jacket"), check=True)  # noqa: ASYNC221
            await until(lambda: recorded(site))
            process.kill()
        broker.thaw()
        await until(lambda: listener.status() == "offline")
        assert not sightings(site)[0].ended
        async with Service(site):
            await until(lambda: listener.alerts() and sightings(site)[0].ended)
        assert heard(listener) == recorded(site)
        assert len(recorded(site)) == 1


async def test_a_person_whom_kill_9_left_undescribed_alerts_at_the_next_start(make_site, tmp_path):
    (stage := tmp_path / "stage").write_text("stay")
    (mood := tmp_path / "mood").write_text("hang")
    site = make_site(f'[plugins.moody]\ncue = "{mood}"', attributes=["moody"])
    site.watches.save(Watch(name="cape", query="cape"))
    with serve(site.store.folder, f"act://{stage}") as process:
        await until(lambda: any(sighting.thumbnail for sighting in sightings(site)))
        process.kill()
    assert recorded(site) == []
    mood.unlink()
    async with Service(site):
        await until(lambda: recorded(site) and sightings(site)[0].ended)


async def test_home_assistant_learns_of_watches_and_forgets_removed_ones(make_site, broker):
    site = make_site(mqtt_settings(broker))
    site.watches.save(RED)

    def configs():
        latest = {m.topic: m.payload for m in listener.on("homeassistant/") if m.topic.endswith("/config")}
        return {
            (topic.split("/")[1], json.loads(text)["name"]): json.loads(text) for topic, text in latest.items() if text
        }

    with Listener(broker) as listener:
        async with Service(site):
            await until(lambda: len(configs()) == 4)
            assert configs()["switch", "red"]["command_topic"] == "passerby/watches/red/set"
            assert configs()["event", "red"]["state_topic"] == "passerby/alerts/red"
            assert configs()["event", "red"]["event_types"] == ["alert"]
            assert configs()["image", "red"]["image_topic"] == "passerby/pictures/red"
            listener.messages.clear()
            listener.client.publish("homeassistant/status", "online")
            await until(lambda: len(configs()) == 4)
        site.watches.remove("red")
        site.watches.save(Watch(name="blue", query="blue jacket"))
        async with Service(site):
            await until(lambda: {name for _, name in configs()} == {"blue", "blue problem"})


async def test_a_refused_password_and_an_untrusted_certificate_are_named(make_site, broker, tmp_path):
    async with Service(make_site(f'[mqtt]\nurl = "mqtt://user:wrong one@127.0.0.1:{broker.port}"')) as service:
        problem = await until(lambda: service.health(OWNER).broker.problem)
    assert f"refused the password (mqtt://user:***@127.0.0.1:{broker.port})" in problem
    with Mosquitto(tmp_path / "tls", tls=True) as secure:
        async with Service(make_site(f'[mqtt]\nurl = "{secure.url}"')) as service:
            assert "CERTIFICATE_VERIFY_FAILED" in await until(lambda: service.health(OWNER).broker.problem)


@pytest.mark.parametrize("url", ["127.0.0.1:1883", "http://user:hunter2@127.0.0.1", "mqtt://user:hunter2"])
def test_a_malformed_broker_url_is_refused_without_being_repeated(make_site, url):
    with pytest.raises(UsageError, match=r"mqtt\.url") as refusal:
        Service(make_site(f'[mqtt]\nurl = "{url}"'))
    assert "hunter2" not in str(refusal.value)
