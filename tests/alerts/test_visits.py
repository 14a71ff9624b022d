"""One visitor is one alert, and false alerts teach their watch, on made-up sightings."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from searching import KnowsParts
from stores import add_feed, add_sighting, projections

from passerby.core.alerts import false_alerts
from passerby.core.alerts.models import Watch
from passerby.core.alerts.watcher import Watcher
from passerby.core.sdk import Probe

RED = {"upper_color=red": 0.6, "upper_color=black": 0.3}
REDDER = {"upper_color=red": 0.95, "upper_color=black": 0.04}
BLACK = {"upper_color=red": 0.01, "upper_color=black": 0.95}
AT_THE_DOOR, ON_THE_LAWN, AT_THE_GATE = (100, 100, 140, 200), (300, 100, 340, 200), (600, 300, 640, 400)


def clothes(looks):
    """Vectors that are this many standard deviations like `clothes(10)`."""
    return dict.fromkeys(("torso", "legs"), np.array([looks / 10, np.sqrt(1 - (looks / 10) ** 2), 0]))


class Camera:
    def __init__(self, site, query="anyone", **rule):
        self.site = site
        site.watches.save(Watch(name="w", query=query, **rule))
        self._feeds = {x: add_feed(site.store, x, datetime.now(UTC) + timedelta(seconds=1), kind="live") for x in "ab"}

    def alerts_for(self, at_s, values=RED, box=AT_THE_DOOR, camera="a", **more):
        self.last = add_sighting(self.site.store, self._feeds[camera], values, at_s=at_s, box=box, **more)
        return bool(Watcher(self.site.store, self.site.searcher, self.site.config).catch_up())


@pytest.fixture
def site(make_site):
    site = make_site(attributes=["siglip"])
    site.registry.active_describers = {"siglip": Scaled()}
    return site


class Scaled(KnowsParts):
    """Equal vectors are 10 standard deviations alike."""

    def probe_example(self, vector, part):
        return Probe(vector, 10, 0, part)


@pytest.mark.usefixtures("database")
def test_a_visitor_who_keeps_coming_back_is_one_alert_until_a_minute_has_passed(site):
    camera = Camera(site)
    assert camera.alerts_for(0)
    assert not camera.alerts_for(15, box=ON_THE_LAWN)
    assert not camera.alerts_for(70, box=ON_THE_LAWN)
    (alert,) = site.watches.alerts()
    assert (alert.repeats, site.inbox.held(alert.id)[0]) == (2, camera.last)
    assert camera.alerts_for(140, box=ON_THE_LAWN)
    before = projections(site.store)
    site.rebuild()
    assert projections(site.store) == before
    site.erase(camera="a")
    assert not site.store.holds.find()


@pytest.mark.parametrize(
    ("second", "alerts"),
    [
        ({"vectors": clothes(3)}, False),
        ({"vectors": clothes(1)}, True),
        ({"vectors": clothes(9), "values": BLACK}, True),
        ({"vectors": clothes(9), "camera": "b"}, True),
        ({"vectors": clothes(9), "at_s": 2, "box": ON_THE_LAWN}, True),
        ({"vectors": clothes(9), "at_s": 2}, False),
        ({"vectors": clothes(5), "box": AT_THE_GATE}, True),
        ({"vectors": clothes(9), "box": AT_THE_GATE}, False),
    ],
    ids=["back", "unlike", "other colour", "other camera", "a twin", "tracked twice", "another way in", "walked round"],
)
def test_a_different_person_still_alerts(site, second, alerts):
    camera = Camera(site)
    assert camera.alerts_for(0, REDDER, vectors=clothes(10))
    assert camera.alerts_for(**{"at_s": 10, "values": REDDER} | second) == alerts


def test_in_company_only_a_clear_likeness_is_a_repeat(site):
    camera = Camera(site)
    assert camera.alerts_for(0, REDDER, vectors=clothes(10))
    assert camera.alerts_for(1, BLACK, ON_THE_LAWN, vectors=clothes(0))
    assert not camera.alerts_for(10, REDDER, vectors=clothes(10))
    assert camera.alerts_for(25, REDDER, vectors=clothes(8))


def test_a_false_alert_silences_its_like_in_its_place_until_that_is_undone(site):
    camera = Camera(site, visit_s=0)
    assert camera.alerts_for(0, REDDER, vectors=clothes(10))
    site.inbox.mark(false := site.watches.alerts()[0].id, "false")
    assert not camera.alerts_for(100, REDDER, vectors=clothes(10))
    assert camera.alerts_for(200, REDDER, ON_THE_LAWN, vectors=clothes(10))
    assert camera.alerts_for(300, REDDER, camera="b", vectors=clothes(10))
    assert camera.alerts_for(400, REDDER, vectors=clothes(3))
    assert camera.alerts_for(500, BLACK, vectors=clothes(10))
    assert [(each.id, each.silenced) for each in site.inbox.false_alerts("w").alerts] == [(false, 1)]
    site.inbox.mark(false, "seen")
    assert camera.alerts_for(600, REDDER, vectors=clothes(10))


def test_a_false_alert_never_silences_a_better_match_elsewhere_and_teaches_within_limits(site, monkeypatch):
    camera = Camera(site, "red top", visit_s=0)
    assert camera.alerts_for(0, vectors=clothes(10))
    site.inbox.mark(site.watches.alerts()[0].id, "false")
    assert not camera.alerts_for(100, box=ON_THE_LAWN, vectors=clothes(9))
    assert camera.alerts_for(200, REDDER, ON_THE_LAWN, vectors=clothes(9))
    site.inbox.mark(site.watches.alerts()[0].id, "false")
    assert site.watches.save(Watch(name="w", query="red top", cooldown_s=5), replace=True).false_alerts == 2
    monkeypatch.setattr(false_alerts, "MOST", 1)
    assert site.watches.get("w").false_alerts == 1
    monkeypatch.setattr(false_alerts, "DAYS", -1)
    assert site.watches.get("w").false_alerts == 0
