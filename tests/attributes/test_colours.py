import numpy as np
import pytest

from passerby.core.config import Config
from passerby.core.registry import Registry
from passerby.core.sdk import View
from passerby.plugins.attributes.siglip.schema import PALETTE


def read(upper, lower="#1a1a1a", yoke=None, **view):
    person = np.empty((160, 64, 3), np.uint8)
    for rows, colour in ((np.s_[:80], upper), (np.s_[:53], yoke or upper), (np.s_[80:], lower)):
        person[rows] = list(bytes.fromhex(colour[1:]))[::-1]
    describer = Registry(Config()).describers["colours"]
    readings = describer.describe([View(0, (0, 0, 64, 160), person, **view)])
    return dict(zip(describer.schema.columns, readings.probabilities[0], strict=True))


def named(readings, attribute):
    return {column.split("=")[1] for column, p in readings.items() if column.startswith(attribute) and p > 0.5}


@pytest.mark.parametrize("value", PALETTE, ids=lambda value: value.name)
def test_each_swatch_gets_its_own_name(value):
    assert named(read(value.swatch), "upper") - {"light", "dark"} == {value.name}


def test_each_garment_keeps_its_own_colour_and_shade():
    readings = read("#9cc8f0", "#14204a")
    assert (named(readings, "upper"), named(readings, "lower")) == ({"blue", "light"}, {"blue", "dark"})


def test_a_garment_may_have_two_colours():
    assert named(read("#1e63c8", yoke="#d32f2f"), "upper") == {"red", "blue"}


def test_hidden_legs_and_infrared_are_unknown():
    readings = read("#d32f2f", hidden=frozenset({"legs"}))
    assert all(np.isnan(p) == column.startswith("lower") for column, p in readings.items())
    assert np.isnan(list(read("#808080", infrared=True).values())).all()
