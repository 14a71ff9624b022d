"""The sightings inside a search's time and place, as a ranker sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import cv2
import numpy as np

from passerby.core.sdk import Attribute, Floats, Phrase, Query, Term, Value
from passerby.core.search import likely
from passerby.core.search.index import Codes, Index, Mask, Numbers, Table
from passerby.core.search.vectors import Vectors
from passerby.core.store.packing import PROBABILITY, UNKNOWN

PHRASE_BASE_RATE = 0.05
"""What people put into words is usually something that few have."""
LEAST = 1e-6
SAMPLE = 10_000
"""Enough candidates to take a mean over."""


@dataclass(frozen=True)
class Catalogue:
    """All that is known of all sightings."""

    attributes: Mapping[str, Attribute]
    index: Index
    vectors: Vectors


class IndexedCandidates:
    def __init__(self, catalogue: Catalogue, table: Table, rows: Numbers) -> None:
        """`rows` ascend."""
        self.catalogue = catalogue
        self._table = table
        self._rows = rows
        # An unbroken run, as in a search of everything, needs no copies.
        unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
        self._picked = slice(rows[0], rows[-1] + 1) if unbroken else rows
        self._columns: dict[str, Codes] = {}
        self._phrases: dict[str, Floats] = {}
        self._likely: dict[Query, Mask] = {}

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def numbers(self) -> Numbers:
        return self._table.number[self._picked]

    def start_us(self, places: Numbers) -> Numbers:
        return self._table.start_us[self._rows[places]]

    def subset(self, places: Numbers) -> "IndexedCandidates":
        subset = IndexedCandidates(self.catalogue, self._table, self._rows[places])
        subset._phrases = {text: probabilities[places] for text, probabilities in self._phrases.items()}
        return subset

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
            product = np.ones(len(self), np.float32)
            shared = [self._shared_attribute(clause) for clause in query.clauses]
            for clause, attribute in zip(query.clauses, shared, strict=True):
                support = partial(likely.support, sharing=shared.count(attribute) if attribute else 1)
                # What could not be seen speaks neither for a term nor for its negation.
                product *= self._evaluate(support, clause, lambda _: 0.0)
            self._likely[query] = product >= likely.bar(len(query.clauses))
        return self._likely[query]

    def base_rate(self, term: Term) -> float:
        value = self._value(term)
        rate = (value.base_rate if value else 0.5) * self._shade_rate(term)
        return 1 - rate if term.negated else rate

    def frequency(self, term: Term) -> Floats:
        value = self._value(term)
        if value is None or not len(self):
            return np.full(len(self), self.base_rate(term), np.float32)
        rates = self.catalogue.index.frequencies(f"{term.attribute}={term.value}", value.base_rate)
        rates *= self._shade_rate(term)
        return (1 - rates if term.negated else rates).take(self._table.period[self._picked])

    def prevalence(self, term: Term) -> float:
        sample = self.subset(np.arange(0, len(self), 1 + len(self) // SAMPLE))
        return float(sample.frequency(term).mean()) if len(sample) else self.base_rate(term)

    def accuracy(self, term: Term) -> float:
        value = self._value(term)
        return value.accuracy if value else 0.5

    def similarity(self, sentence: str) -> Floats:
        return np.nan_to_num(self.catalogue.vectors.similarity(sentence, self.numbers), nan=-1)

    def _evaluate(
        self,
        function: Callable[[Floats], Floats],
        alternatives: Sequence[Term | Phrase],
        unseen: Callable[[Term | Phrase], float],
    ) -> Floats:
        """A function of the probability that any alternative holds. `unseen` gives one that could not be seen."""

        def any_of(read: Callable[[str], Floats]) -> Floats:
            # Values of one exclusive attribute never hold together, so they add. The rest count as independent.
            sums: dict[object, Floats] = {}
            for place, member in enumerate(dict.fromkeys(alternatives)):
                held = self._holds(member, read)
                held = np.where(np.isnan(held), np.float32(unseen(member)), held)
                key = member.attribute if isinstance(member, Term) and self._excludes_others(member) else place
                sums[key] = np.minimum(sums[key] + held, 1) if key in sums else held
            return function(reduce(lambda one, other: one + other - one * other, sums.values()))

        match alternatives:
            case [Term(shade=None) as term]:
                # One column has only 256 cases, so each is worked out once and looked up.
                return _look_up(any_of(lambda _: PROBABILITY), self._codes(f"{term.attribute}={term.value}"))
            case _:
                return any_of(lambda column: _look_up(PROBABILITY, self._codes(column)))

    def _holds(self, member: Term | Phrase, read: Callable[[str], Floats]) -> Floats:
        if isinstance(member, Phrase):
            if member.text not in self._phrases:
                self._phrases[member.text] = self.catalogue.vectors.probability(member.text, self.numbers)
            held = self._phrases[member.text]
        else:
            held = read(f"{member.attribute}={member.value}")
            if member.shade:
                held = held * np.nan_to_num(read(f"{member.attribute}={member.shade}"), nan=self._shade_rate(member))
        return 1 - held if member.negated else held

    def _codes(self, column: str) -> Codes:
        if column not in self._columns:
            place = self.catalogue.index.columns.get(column)
            absent = place is None or place >= len(self._table.codes)
            self._columns[column] = (
                np.full(len(self), UNKNOWN, np.uint8) if absent else self._table.codes[place][self._picked]
            )
        return self._columns[column]

    def _prior(self, member: Term | Phrase) -> float:
        if isinstance(member, Term):
            return self.base_rate(member)
        return 1 - PHRASE_BASE_RATE if member.negated else PHRASE_BASE_RATE

    def _value(self, term: Term) -> Value | None:
        attribute = self.catalogue.attributes.get(term.attribute)
        if attribute is None:
            return None
        if term.value in attribute.shades:
            return Value(term.value, base_rate=_share_of_a_shade(attribute))
        return next((value for value in attribute.values if value.name == term.value), None)

    def _shade_rate(self, term: Term) -> float:
        attribute = self.catalogue.attributes.get(term.attribute)
        return _share_of_a_shade(attribute) if attribute and term.shade else 1.0

    def _shared_attribute(self, clause: Sequence[Term | Phrase]) -> str | None:
        """The attribute of a clause that asks for one of several values which can hold at once."""
        match clause:
            case [Term(negated=False) as term] if attribute := self.catalogue.attributes.get(term.attribute):
                return None if attribute.exclusive else attribute.name
            case _:
                return None

    def _excludes_others(self, term: Term) -> bool:
        attribute = self.catalogue.attributes.get(term.attribute)
        return bool(attribute and attribute.exclusive and not term.negated and term.value not in attribute.shades)


def _look_up(table: Floats, codes: Codes) -> Floats:
    """Like `table[codes]`, in a third of the time."""
    return np.asarray(cv2.LUT(codes[None], table.astype(np.float32))[0], np.float32) if len(codes) else table[:0]


def _share_of_a_shade(attribute: Attribute) -> float:
    """Schemas give shades no base rate, so each gets an equal share with "neither"."""
    return 1 / (len(attribute.shades) + 1)
