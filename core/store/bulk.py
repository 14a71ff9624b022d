"""Moves many numbers between SQL and NumPy as one text, since a row or parameter for each costs far more."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, func, select

from passerby.core.sdk.arrays import Numbers

BATCH = 20_000
"""Sightings to a statement."""


def listed(numbers: Numbers) -> Select[Any]:
    """For `in_`."""
    return select(func.json_each(json.dumps(numbers.tolist())).table_valued("value").c.value)


def unlisted(text: str | None) -> NDArray[np.int64]:
    """What `group_concat` made of whole numbers."""
    return np.fromstring(text or "", np.int64, sep=",")
