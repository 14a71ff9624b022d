"""Compares the clothing of every pair of some sightings. Each matrix has a row and a column for each."""

import numpy as np

from passerby.core.sdk import Floats, Part, Term
from passerby.core.sdk.arrays import Mask
from passerby.core.search.ranking.candidates import IndexedCandidates
from passerby.core.search.ranking.examples import GARMENTS

CLASH = 0.4
"""Two views of one garment hardly ever disagree this much. Black against gray does."""
MOST_BY_GARMENTS, GARMENTS_ELSEWHERE = 6.0, 0.7
"""Without a `clothing` vector, strangers are now and then very alike, and all the more across cameras."""


def disagreements(some: IndexedCandidates) -> Floats:
    """From 0 to 1, on the attribute of the garments on which two differ most. NaN if there is none that both show."""
    disagreement = np.full((len(some), len(some)), np.nan)
    for attribute in (each for each in some.data.attributes.values() if each.part in GARMENTS):
        seen = np.array([some.observed(Term(attribute.name, value.name)) for value in attribute.values])
        shares = np.nan_to_num(seen) + 1e-3
        roots = np.sqrt(shares / np.where(np.isnan(seen).all(axis=0), np.nan, shares.sum(axis=0)))
        # Bhattacharyya's coefficient, by which two who are both torn between gray and black agree.
        disagreement = np.fmax(disagreement, 1 - roots.T @ roots)
    return disagreement


def looks_among(some: IndexedCandidates, is_here: Mask) -> Floats:
    """As `Likeness.looks` gives them, and NaN without vectors. `is_here` says which pairs share a camera."""
    looks = _looks_of(some, "clothing")
    if (lacks_outfit := np.isnan(looks.diagonal())).any() and _has_only_garments(some, lacks_outfit):
        garments = np.ma.masked_invalid([_looks_of(some, part) for part in GARMENTS])
        garments = np.minimum(garments.mean(axis=0).filled(np.nan), MOST_BY_GARMENTS)
        looks = np.where(np.isnan(looks), garments * np.where(is_here, 1, GARMENTS_ELSEWHERE), looks)
    return np.asarray((looks + looks.T) / 2)


def _has_only_garments(some: IndexedCandidates, lacks_outfit: Mask) -> bool:
    """Mostly those that lack an outfit show no garment either, and the others' need not be read."""
    return not all(np.isnan(some.data.vectors.load(part, some.numbers[lacks_outfit])).all() for part in GARMENTS)


def _looks_of(some: IndexedCandidates, part: Part) -> Floats:
    vectors, looks = some.data.vectors.load(part, some.numbers), np.full((len(some), len(some)), np.nan)
    for row in np.flatnonzero(~np.isnan(vectors[:, 0])):
        probe = some.data.vectors.probe_example(vectors[row], part)
        looks[row] = probe.scale * (vectors @ probe.vector) + probe.bias
    return looks
