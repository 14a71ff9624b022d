"""Turns labels into the probabilities that a head should give."""

import numpy as np

from passerby.core.sdk import Attribute, Floats

UNSURE = {
    "teenager": {"child": 0.3, "young": 0.7},
    "minor": {"child": 0.65, "young": 0.35},
    "adult": {"young": 0.65, "middle_aged": 0.35},
}
"""Labels that span several values."""

KINDRED = {
    "teal": ("green", "blue"),
    "beige": ("brown", "white"),
    "pink": ("red",),
    "orange": ("red", "yellow"),
    "light gray": ("white",),
    "dark gray": ("black",),
    "dark blue": ("black",),
}
"""What else people call a colour. A search for a green coat should not pass over a teal one."""
KINDRED_VESTS = {"yellow": ("green",), "green": ("yellow",), "red": ("orange",)}
KINDRED_SHARE = 0.4


def targets(attribute: Attribute, labels: list[dict[str, str]]) -> Floats:
    """Examples x the attribute's columns, NaN where not labelled."""
    return np.array([_target(attribute, row) for row in labels], np.float32)


def _target(attribute: Attribute, labels: dict[str, str]) -> list[float]:
    label = labels.get(attribute.name, "")
    shade = labels.get(attribute.name.replace("_color", "_shade"), "")
    shares = UNSURE.get(label, dict.fromkeys(label.split("+"), 1.0)) if label else {}
    if not attribute.exclusive:
        shares = dict.fromkeys(KINDRED.get(label) or KINDRED.get(f"{shade} {label}", ()), KINDRED_SHARE) | shares
    if vest := labels.get("vest_color") if shares else None:
        # A vest's colour is not that of the top beneath, but some witnesses would call it so.
        also = {"upper_color": (vest,), "vest_color": KINDRED_VESTS.get(vest, ())}.get(attribute.name, ())
        shares = dict.fromkeys(also, KINDRED_SHARE) | shares
    values = [shares.get(value.name, 0.0) if shares else np.nan for value in attribute.values]
    return values + [float(shade == name) if shade else np.nan for name in attribute.shades]
