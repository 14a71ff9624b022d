"""Ways to order sightings for a description."""

from passerby.core.sdk import Provider, Ranker, hookimpl

from .likelihood import LikelihoodRanker
from .pairwise import PairwiseRanker
from .product import ProductRanker
from .sentence import SentenceRanker
from .tfidf import TfidfRanker


@hookimpl
def register_rankers() -> list[Provider[Ranker]]:
    return [
        Provider("likelihood", LikelihoodRanker, role="default"),
        Provider("product", ProductRanker),
        Provider("tfidf", TfidfRanker),
        Provider("pairwise", PairwiseRanker),
        Provider("sentence", SentenceRanker),
    ]
