"""All that can be searched for, and the words for it. A lesson that is taught or removed makes a new one."""

from dataclasses import replace
from functools import lru_cache

from passerby.core.query.parser import Parser
from passerby.core.registry import Registry
from passerby.core.sdk import Query, Term
from passerby.core.sdk.schema_rules import is_turned_on
from passerby.core.search.index.vectors import Vectors
from passerby.core.search.lessons import Lesson, with_lessons
from passerby.core.search.ranking.candidates import SearchData


class Language:
    def __init__(self, registry: Registry, lessons: list[Lesson], vectors: Vectors) -> None:
        config, every = registry.config, with_lessons(registry.attributes, lessons)
        self.lessons = lessons
        self.data = SearchData({name: each for name, each in every.items() if is_turned_on(each, config)}, vectors)
        self.parser = parser = Parser(self.data.attributes, config)
        self.say = lru_cache(1024)(lambda *terms: parser.say_clause(terms))

    def extend(self, query: Query, terms: list[Term]) -> Query:
        """Add terms, whose groups are their own."""
        first = 1 + max((member.group or 0 for clause in query.clauses for member in clause), default=0)
        groups = dict.fromkeys(term.group for term in terms if term.group is not None)
        taken = any(member.group in groups for clause in query.clauses for member in clause)
        numbers = {group: number for number, group in enumerate(groups, first)} if taken else {}
        added = [replace(term, group=numbers[term.group]) if term.group in numbers else term for term in terms]
        sentence = ", ".join(filter(None, [query.sentence, *map(self.say, added)]))
        affirmed = [
            self.say(term) for term in added if not (term.negated or term.implied or self.data.is_absence(term))
        ]
        kept = [term for term in query.terms if not (term.implied and term in added)]
        return replace(
            query,
            terms=tuple(dict.fromkeys([*kept, *added])),
            sentence=sentence,
            affirmed=", ".join(filter(None, [query.affirmed, *affirmed])),
        )
