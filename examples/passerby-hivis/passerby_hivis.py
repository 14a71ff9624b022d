"""An attribute for high-visibility clothing, read from the share of fluorescent pixels on the torso."""

from collections.abc import Sequence

import cv2
import numpy as np

from passerby.core.sdk import Attribute, Describer, Provider, Readings, Schema, Value, View, hookimpl

YES = Value("yes", words=("hi-vis", "hi-vis vest", "safety vest"), base_rate=0.03)
NO = Value("no", base_rate=0.97)


class HiVis:
    schema = Schema("hivis-1", (Attribute("hi_vis", "torso", (YES, NO)),))

    def describe(self, views: Sequence[View]) -> Readings:
        yes = np.array([probability(view) for view in views])
        return Readings(np.stack([yes, 1 - yes], axis=1))


def probability(view: View) -> float:
    if view.person is None or view.infrared or "torso" in view.hidden:
        return np.nan  # "Cannot be seen" is not "no".
    torso = cv2.cvtColor(cv2.resize(view.person, (20, 50)), cv2.COLOR_BGR2HSV)[10:25, 4:16]
    share = cv2.inRange(torso, (8, 150, 170), (45, 255, 255)).mean() / 255  # from orange to lime
    return float(1 / (1 + np.exp(-20 * (share - 0.25))))


@hookimpl
def register_attributes() -> list[Provider[Describer]]:
    return [Provider("hivis", HiVis)]
