"""Ways to order sightings for a description."""

from passerby.core.sdk import Provider, Ranker, hookimpl
from passerby.plugins.rankers.likelihood import LikelihoodRanker
from passerby.plugins.rankers.pairwise import PairwiseRanker
from passerby.plugins.rankers.product import ProductRanker
from passerby.plugins.rankers.sentence import SentenceRanker
from passerby.plugins.rankers.tfidf import TfidfRanker


@hookimpl
def register_rankers() -> list[Provider[Ranker]]:
    return [
        Provider("likelihood", LikelihoodRanker),
        Provider("product", ProductRanker),
        Provider("tfidf", TfidfRanker),
        Provider("pairwise", PairwiseRanker),
        Provider("sentence", SentenceRanker),
    ]
