"""The usual way to search pictures with words, kept as the baseline."""

from passerby.core.sdk import Candidates, Query, Scores


class SentenceRanker:
    """Orders sightings by the cosine between their vector and that of the description as it was typed."""

    def score(self, query: Query, candidates: Candidates) -> Scores:
        return (1 + candidates.similarity(query.sentence)) / 2
