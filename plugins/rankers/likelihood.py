"""The default ranker."""

from functools import partial

import numpy as np

from passerby.core.sdk import Candidates, Floats, Phrase, Query, Scores, Term

LEAST = 1e-3
"""Readers err, so no probability is taken to be nearer to 0 or 1 than this."""


class LikelihoodRanker:
    """A product of probabilities, adapted to the people who are being searched.

    Likely matches score above a half, and all others below.
    """

    def score(self, query: Query, candidates: Candidates) -> Scores:
        settings = [_adapt(clause, candidates) for clause in query.clauses]
        weights = sum(weight for _, weight in settings)
        total = np.zeros(len(candidates), np.float32)
        for clause, (odds_ratio, weight) in zip(query.clauses, settings, strict=True):
            total += candidates.apply(partial(_evidence, odds_ratio, weight / weights), *clause)
        scores: Scores = (np.exp(total) + candidates.likely(query)) / 2
        return scores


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
