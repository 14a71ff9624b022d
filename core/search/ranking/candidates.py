"""The sightings inside a search's time and place, as a ranker sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import cv2
import numpy as np

from passerby.core.sdk import Attribute, Cost, Floats, Part, Phrase, Query, Term, Value
from passerby.core.sdk.arrays import Codes, Mask, Numbers
from passerby.core.search.index.table import Index, Table, locate
from passerby.core.search.index.vectors import Vectors
from passerby.core.search.ranking import likely
from passerby.core.search.ranking.prune import Bound, affordable
from passerby.core.store.packing import PROBABILITY

PHRASE_BASE_RATE = 0.05
"""What people put into words is usually something that few have."""
LEAST = 1e-6
SAMPLE = 10_000
"""Enough candidates to take a mean over."""
MOST_COMPARED = 10_000
"""Up to this many, every candidate's own vector is read."""
MOST_PRECISE = 250_000
"""Up to this many get 64 bits, since in 32 two of the best may tie by rounding."""
FEWEST_SIFTED = 10_000
SPARSEST_RUN = 3
MOST_LOCATED = 64
"""A binary search for one row costs as much as a look at this many."""


@dataclass(frozen=True)
class SearchData:
    """All that is known of all sightings."""

    attributes: Mapping[str, Attribute]
    index: Index | None
    """Without it, every value is taken to be as common as its base rate."""
    vectors: Vectors


class IndexedCandidates:
    def __init__(self, data: SearchData, table: Table, rows: Numbers, *, may_estimate: bool = False) -> None:
        """`rows` ascend."""
        self.data = data
        self.is_estimated = False
        """Whether any cosine so far came from sketches."""
        self._may_estimate = may_estimate and len(rows) > MOST_COMPARED
        self._table = table
        self._rows = rows
        self._whole: IndexedCandidates | None = None
        self._columns: dict[str, Codes] = {}
        self._cosines: dict[tuple[Part, bytes], Floats] = {}
        self._likely: dict[Query, Mask] = {}
        self._prevalences: dict[Term, float] = {}

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def numbers(self) -> Numbers:
        return self._table.number.take(self._rows)

    def start_us(self, places: Numbers | slice) -> Numbers:
        return self._table.start_us[self._rows[places]]

    def subset(self, places: Numbers | slice, *, exact: bool = False) -> "IndexedCandidates":
        """It keeps the `prevalence` of the whole. With `exact`, it keeps no estimate and makes none."""
        subset = IndexedCandidates(self.data, self._table, self._rows[places])
        subset._whole = self._whole or self
        if not exact:
            subset._may_estimate, subset.is_estimated = self._may_estimate, self.is_estimated
        if not (exact and self.is_estimated):
            subset._cosines = {key: cosines[places] for key, cosines in self._cosines.items()}
        return subset

    def affordable(self, query: Query, costs: Sequence[Cost], *, seen: bool = False) -> Numbers | slice:
        """The places of all whose clauses' costs add up to no more than 1, and of some others.

        With `seen`, what could not be seen is taken not to hold.
        """
        if len(self) < FEWEST_SIFTED:
            return slice(None)
        # Where few rows lie between the candidates, sifting those too costs less than picking the candidates out.
        run = slice(self._rows[0], self._rows[-1] + 1)
        is_close = not query.phrases and run.stop - run.start < SPARSEST_RUN * len(self)
        bounds = [
            [self._bound(member, run if is_close else None, 0 if seen else self._prior(member)) for member in clause]
            for clause in query.clauses
        ]
        passing = affordable(bounds, costs)
        if is_close and np.count_nonzero(passing) < len(self) // MOST_LOCATED:
            return locate(self._rows, run.start + np.flatnonzero(passing))
        places = np.flatnonzero(np.pad(passing, (run.start, 0)).take(self._rows) if is_close else passing)
        return places if 2 * len(places) < len(self) else slice(None)

    def cosines(self, vector: Floats, part: Part) -> Floats:
        """NaN for one that lacks the part."""
        key, vectors = (part, vector.tobytes()), self.data.vectors
        if key not in self._cosines and self._may_estimate and len(self):
            self._cosines[key] = vectors.sketches(part, len(vector)).cosines(vector, self.numbers, self._table.number)
            self.is_estimated = True
        elif key not in self._cosines:
            self._cosines[key] = vectors.cosines(vector, part, self.numbers)
        return self._cosines[key]

    def lacks_vectors(self) -> bool:
        """Whether any was passed over in the comparisons so far."""
        return any(np.isnan(cosines).any() for cosines in self._cosines.values())

    def log_odds(self, phrase: Phrase) -> Floats:
        """That it holds, without its negation; NaN for a sighting with no vector."""
        probe = self.data.vectors.probe(phrase.text)
        return probe.scale * self.cosines(probe.vector, "person") + probe.bias

    def probability(self, *alternatives: Term | Phrase) -> Floats:
        return self.apply(lambda probability: probability, *alternatives)

    def log_probability(self, *alternatives: Term | Phrase) -> Floats:
        return self.apply(lambda probability: np.log(np.maximum(probability, LEAST)), *alternatives)

    def apply(self, function: Callable[[Floats], Floats], *alternatives: Term | Phrase) -> Floats:
        return self._evaluate(function, alternatives, self._prior)

    def observed(self, member: Term | Phrase) -> Floats:
        """Like `probability`, but NaN where it could not be seen."""
        return self._evaluate(lambda probability: probability, [member], lambda _: np.nan)

    def likely(self, query: Query) -> Mask:
        if query not in self._likely:
            shared = [self._shared_attribute(clause) for clause in query.clauses]
            sharing = [shared.count(attribute) if attribute else 1 for attribute in shared]
            costs = [partial(likely.cost, sharing=count, clauses=len(sharing)) for count in sharing]
            places = self.affordable(query, costs, seen=True) if costs else slice(None)
            some = self if isinstance(places, slice) else self.subset(places)
            product = np.ones(len(some), np.float32)
            for clause, count in zip(query.clauses, sharing, strict=True):
                # What could not be seen speaks neither for a term nor for its negation.
                product *= some._evaluate(partial(likely.support, sharing=count), clause, lambda _: 0.0)
            self._likely[query] = np.zeros(len(self), np.bool_)
            self._likely[query][places] = product >= likely.bar(len(sharing))
        return self._likely[query]

    def base_rate(self, term: Term) -> float:
        value = self._value(term)
        rate = (value.base_rate if value else 0.5) * self._shade_rate(term)
        return 1 - rate if term.negated else rate

    def frequency(self, term: Term) -> Floats:
        value = self._value(term)
        if value is None or not len(self) or not self.data.index:
            return np.full(len(self), self.base_rate(term), np.float32)
        rates = self.data.index.frequencies(f"{term.attribute}={term.value}", value.base_rate)
        rates *= self._shade_rate(term)
        return (1 - rates if term.negated else rates).take(self._table.period.take(self._rows))

    def prevalence(self, term: Term) -> float:
        if self._whole:
            return self._whole.prevalence(term)
        if term not in self._prevalences:
            sample = self.subset(slice(None, None, 1 + len(self) // SAMPLE))
            self._prevalences[term] = float(sample.frequency(term).mean()) if len(self) else self.base_rate(term)
        return self._prevalences[term]

    def accuracy(self, term: Term) -> float:
        value = self._value(term)
        return value.accuracy if value else 0.5

    def similarity(self, sentence: str) -> Floats:
        return np.nan_to_num(self.cosines(self.data.vectors.embed(sentence), "person"), nan=-1)

    def _bound(self, member: Term | Phrase, run: slice | None, unseen: float) -> Bound:
        """For the candidates, or for a run of the table's rows. A shade can only lower its colour's probability."""
        if isinstance(member, Phrase):
            return Bound.of_log_odds(self.log_odds(member), member.negated, unseen)
        name = f"{member.attribute}={member.value}"
        most = (1 - PROBABILITY * (not member.shade)) if member.negated else PROBABILITY
        return Bound(self._table.column(name)[run] if run else self._codes(name), np.nan_to_num(most, nan=unseen))

    def _evaluate(
        self,
        function: Callable[[Floats], Floats],
        alternatives: Sequence[Term | Phrase],
        unseen: Callable[[Term | Phrase], float],
    ) -> Floats:
        """A function of the probability that any alternative holds. `unseen` gives one that could not be seen."""

        table: Floats = PROBABILITY.astype(np.float64 if len(self) <= MOST_PRECISE else np.float32)

        def any_of(read: Callable[[str], Floats]) -> Floats:
            # Values of one exclusive attribute never hold together, so they add. The rest count as independent.
            sums: dict[object, Floats] = {}
            for place, member in enumerate(dict.fromkeys(alternatives)):
                held = self._holds(member, read)
                held = np.where(np.isnan(held), float(unseen(member)), held)
                key = member.attribute if isinstance(member, Term) and self._excludes_others(member) else place
                sums[key] = np.minimum(sums[key] + held, 1) if key in sums else held
            return function(reduce(lambda one, other: one + other - one * other, sums.values()))

        match alternatives:
            case [Term(shade=None) as term]:
                # One column has only 256 cases, so each is worked out once and looked up.
                return _look_up(
                    any_of(lambda _: table).astype(table.dtype), self._codes(f"{term.attribute}={term.value}")
                )
            case _:
                return any_of(lambda column: _look_up(table, self._codes(column)))

    def _holds(self, member: Term | Phrase, read: Callable[[str], Floats]) -> Floats:
        if isinstance(member, Phrase):
            held: Floats = 1 / (1 + np.exp(-np.clip(self.log_odds(member), -30, 30)))
        else:
            held = read(f"{member.attribute}={member.value}")
            if member.shade:
                held = held * np.nan_to_num(read(f"{member.attribute}={member.shade}"), nan=self._shade_rate(member))
        return 1 - held if member.negated else held

    def _codes(self, column: str) -> Codes:
        if column not in self._columns:
            self._columns[column] = self._table.column(column).take(self._rows)
        return self._columns[column]

    def _prior(self, member: Term | Phrase) -> float:
        if isinstance(member, Term):
            return self.base_rate(member)
        return 1 - PHRASE_BASE_RATE if member.negated else PHRASE_BASE_RATE

    def _value(self, term: Term) -> Value | None:
        attribute = self.data.attributes.get(term.attribute)
        if attribute is None:
            return None
        if term.value in attribute.shades:
            return Value(term.value, base_rate=_share_of_a_shade(attribute))
        return next((value for value in attribute.values if value.name == term.value), None)

    def _shade_rate(self, term: Term) -> float:
        attribute = self.data.attributes.get(term.attribute)
        return _share_of_a_shade(attribute) if attribute and term.shade else 1.0

    def _shared_attribute(self, clause: Sequence[Term | Phrase]) -> str | None:
        """The attribute of a clause that asks for one of several values which can hold at once."""
        match clause:
            case [Term(negated=False) as term] if attribute := self.data.attributes.get(term.attribute):
                return None if attribute.exclusive else attribute.name
            case _:
                return None

    def _excludes_others(self, term: Term) -> bool:
        attribute = self.data.attributes.get(term.attribute)
        return bool(attribute and attribute.exclusive and not term.negated and term.value not in attribute.shades)


def _look_up(table: Floats, codes: Codes) -> Floats:
    """Like `table[codes]`, in a third of the time."""
    return np.asarray(cv2.LUT(codes[None], table)[0], table.dtype) if len(codes) else table[:0]


def _share_of_a_shade(attribute: Attribute) -> float:
    """Schemas give shades no base rate, so each gets an equal share with "neither"."""
    return 1 / (len(attribute.shades) + 1)
