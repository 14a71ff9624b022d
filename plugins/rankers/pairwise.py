"""Learned weights over pairs of attributes, after Siddiquie et al., as Feris et al. (2014) use them in section 3."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from passerby.core.sdk import Candidates, Floats, Phrase, Query, Scores, Term

WEIGHTS = Path(__file__).with_name("pairwise.json")
SUREST = 0.999


def log_odds(probability: Floats) -> Floats:
    clipped = np.clip(probability, 1 - SUREST, SUREST)
    return np.log(clipped / (1 - clipped))


class PairwiseRanker:
    """Attributes that were not asked for count too: a skirt speaks for "woman", and shorts for "short sleeves"."""

    @cached_property
    def _weights(self) -> dict[str, dict[str, float]]:
        """For each `attribute=value`, how much each reading's log-odds above its base rate adds to its own."""
        weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_text("utf-8"))
        return weights

    def score(self, query: Query, candidates: Candidates) -> Scores:
        total = np.zeros(len(candidates), np.float32)
        for clause in query.clauses:
            total += np.log(np.max([self._probability(member, candidates) for member in clause], axis=0))
        return np.exp(total / len(query.clauses))

    def _probability(self, member: Term | Phrase, candidates: Candidates) -> Floats:
        odds = candidates.apply(log_odds, member)
        if isinstance(member, Term):
            for column, weight in self._weights.get(f"{member.attribute}={member.value}", {}).items():
                attribute, value = column.split("=")
                other = Term(attribute, value)
                surprise = candidates.apply(log_odds, other) - log_odds(np.array(candidates.base_rate(other), "f4"))
                odds += (-weight if member.negated else weight) * surprise
        probability: Floats = 1 / (1 + np.exp(-odds))
        return probability
