"""Tests for what no attribute covers."""

from passerby.core.sdk import Floats, Probe

from .towers import TextTower, unit

PROMPT = "a photo of a person with {}."
EVEN_ODDS_AT = 4.0
"""Standard deviations above ordinary people. Each one more or less multiplies the odds by e."""


def make_probe(text: TextTower, phrase: str, neutral: Floats, ordinary: Floats) -> Probe:
    """`neutral` is the prompt's mean vector over everyday things, and `ordinary` holds the vectors of everyday people.

    Cosines mean nothing alone, since each phrase has its own level and spread. How unusual one is does.
    """
    contrast = unit(text(PROMPT.format(phrase)) - neutral)
    cosines = ordinary @ contrast
    mean, spread = float(cosines.mean()), float(cosines.std())
    return Probe(contrast, 1 / spread, -mean / spread - EVEN_ODDS_AT)
