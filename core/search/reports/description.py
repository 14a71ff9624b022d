"""All that the attribute plugins and lessons say of sightings."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from passerby.core.public import Public
from passerby.core.sdk import Attribute, Floats, Term
from passerby.core.sdk.arrays import Mask
from passerby.core.search.answer import Result
from passerby.core.search.ranking.candidates import IndexedCandidates

Probabilities: TypeAlias = dict[str, float | None]
WORTH_SAYING = 0.2
"""Every colour of a bag that is not there lies below it."""


class FullDescription(Public):
    description: dict[str, Probabilities | None]
    """For each attribute, the probability of each value. Null for what could not be seen."""
    shades: dict[str, Probabilities | None]
    """The same for the shades, such as light and dark, of the attributes that have some."""


class DescribedResult(FullDescription, Result):
    pass


def describe(sightings: IndexedCandidates) -> list[FullDescription]:
    attributes = sightings.data.attributes.values()
    values = {each.name: _by_name(sightings, each, [value.name for value in each.values]) for each in attributes}
    shades = {each.name: _by_name(sightings, each, each.shades) for each in attributes if each.shades}
    return [
        FullDescription.model_construct(
            description={name: column[at] for name, column in values.items()},
            shades={name: column[at] for name, column in shades.items()},
        )
        for at in range(len(sightings))
    ]


def likeliest(sightings: IndexedCandidates, attribute: Attribute) -> tuple[list[str | None], list[float | None]]:
    """Each sighting's most probable value, unless it is improbable, and its probability, unless it was not seen."""
    names = [value.name for value in attribute.values]
    probabilities = np.nan_to_num(_read(sightings, attribute, names), nan=-1)
    most, best = probabilities.max(axis=1), np.array(names, object)[probabilities.argmax(axis=1)]
    return _unless(most < WORTH_SAYING, best), _unless(most < 0, most)


def _by_name(sightings: IndexedCandidates, attribute: Attribute, names: Sequence[str]) -> list[Probabilities | None]:
    probabilities = _read(sightings, attribute, names)
    is_unseen = np.isnan(probabilities)
    rows = zip(_unless(is_unseen, probabilities), np.asarray(is_unseen.all(axis=1)).tolist(), strict=True)
    return [None if is_hidden else dict(zip(names, row, strict=True)) for row, is_hidden in rows]


def _read(sightings: IndexedCandidates, attribute: Attribute, names: Sequence[str]) -> Floats:
    """Sightings x names."""
    return np.array([sightings.observed(Term(attribute.name, name)) for name in names], float).T.round(4)


def _unless(is_missing: Mask, values: NDArray[Any]) -> list[Any]:
    return list(np.where(is_missing, np.array(None), values).tolist())
