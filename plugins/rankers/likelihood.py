"""The default ranker."""

from functools import partial

import numpy as np

from passerby.core.sdk import Candidates, Cost, Floats, Phrase, Query, Scores, Term

LEAST = 1e-3
"""Readers err, so no probability is taken to be nearer to 0 or 1 than this."""


class LikelihoodRanker:
    """A product of probabilities, adapted to the people who are being searched.

    Likely matches score above a half, and all others below.
    """

    def score(self, query: Query, candidates: Candidates) -> Scores:
        settings = zip(query.clauses, _settings(query, candidates), strict=True)
        total = sum(candidates.apply(partial(_evidence, *setting), *clause) for clause, setting in settings)
        scores: Scores = (np.exp(total) + candidates.likely(query)) / 2
        return scores

    def costs(self, query: Query, candidates: Candidates, score: float) -> list[Cost]:
        """A clause costs its share of the least total evidence that can give the score."""
        product = 2 * score - (score > 0.5)
        least_total = np.log(product) if 0 < product < 1 else -np.inf
        return [partial(_evidence, ratio, weight / least_total) for ratio, weight in _settings(query, candidates)]


def _settings(query: Query, candidates: Candidates) -> list[tuple[float, float]]:
    """With weights that add up to one."""
    settings = [_adapt(clause, candidates) for clause in query.clauses]
    weights = sum(weight for _, weight in settings)
    return [(odds_ratio, weight / weights) for odds_ratio, weight in settings]


def _adapt(clause: tuple[Term | Phrase, ...], candidates: Candidates) -> tuple[float, float]:
    """What to multiply a clause's odds by, and its weight.

    Probabilities are calibrated to base rates. Where nearly everyone wears short sleeves, a reading of long ones is
    more often a mistake: Bayes' rule corrects the odds for that. Such a term also singles out fewer people.
    """
    match clause:
        case [Term() as term]:
            here, anywhere = np.clip([candidates.prevalence(term), candidates.base_rate(term)], LEAST, 1 - LEAST)
            return float(here / (1 - here) * (1 - anywhere) / anywhere), float(np.sqrt(1 - here))
        case _:
            return 1, 1


def _evidence(odds_ratio: float, weight: float, probability: Floats) -> Floats:
    held = odds_ratio * (LEAST + probability)
    return weight * np.log(held / (held + LEAST + 1 - probability))
