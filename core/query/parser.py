"""Reads a query in plain English: who, when, where and doing what."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain

from passerby.core.config import Camera, Config
from passerby.core.errors import RefusedError, UsageError
from passerby.core.query import shorthand
from passerby.core.query.description.clauses import Clause, Formula, all_of, is_hint, to_query
from passerby.core.query.description.grammar import group
from passerby.core.query.description.lexer import QUOTED, Word, check_term, lex
from passerby.core.query.description.meaning import Reading, interpret
from passerby.core.query.description.omissions import leave_out
from passerby.core.query.description.senses import settle
from passerby.core.query.description.vocabulary import Lexicon, plain_form
from passerby.core.query.description.wording import cut, cut_refused, explain, unread
from passerby.core.query.dictionary import load_dictionary
from passerby.core.query.english import PRONOUNS, TIME_WORDS
from passerby.core.query.movement.reading import MovementReading
from passerby.core.query.place.areas import seen_from
from passerby.core.query.place.places import Places, place_names
from passerby.core.query.request import OF_TIME, Movement, Request, Wording
from passerby.core.query.time.ranges import read_time, read_times_told
from passerby.core.query.time.words import MONTHS, PARTS, WEEKDAYS
from passerby.core.query.unsearched import Unsearched, is_statement
from passerby.core.sdk import Attribute, Phrase, Query, Term
from passerby.core.text import refusals
from passerby.core.text.spelling import is_slip, meant
from passerby.core.text.words import blank, forms, tidy, words_of

MAX_CHARACTERS = 1000
MAX_TRANSLATED = 3 * MAX_CHARACTERS
MAX_MEMBERS = 256
"""Terms and phrases together. No statement of 1,000 characters comes near it."""
MAX_REFUSALS = 12
"""How many different ones are taken out of a query to offer the rest. Each costs a reading."""
MAX_QUOTED_WORDS = 4
_PASTED = 'The quotes around the whole query were ignored. To search for it as free text, put "with" before them.'
_TIME_NAMES = frozenset({*WEEKDAYS, *MONTHS, *PARTS, *TIME_WORDS})


class Parser:
    def __init__(self, attributes: Mapping[str, Attribute], config: Config) -> None:
        self._config = config
        self._vocabulary = Lexicon(attributes)
        self._dictionary = load_dictionary(config.dictionary)
        own = (word for entry in self._dictionary.words for word in words_of(entry))
        self._known = frozenset({*self._vocabulary.words, *_TIME_NAMES, *own})

    def parse(self, text: str, now: datetime, cameras: Mapping[str, Camera], *, limited: bool = False) -> Request:
        """`cameras` holds every known camera, configured or merely indexed, or if `limited`, all that may be seen."""
        config = seen_from(self._config, cameras, limited)
        typed = tidy(_limited(text))
        try:
            request = self._parse(_unquoted(typed), now, cameras, config)
        except RefusedError as error:
            error.without = self._without_refused(_unquoted(typed), error, now, cameras, config)
            raise
        return request if _unquoted(typed) == typed else replace(request, notes=(_PASTED, *request.notes))

    def _without_refused(
        self, text: str, error: RefusedError, now: datetime, cameras: Mapping[str, Camera], config: Config
    ) -> str | None:
        """Takes refused words out until the rest passes. They may have been typed in shorthand or another language."""
        names = _own_names(cameras, config)
        with suppress(UsageError):
            for _ in range(MAX_REFUSALS):
                english = shorthand.write_out(self._dictionary.translate(text, names), names, self._vocabulary.words)
                typos = self._typos([english])
                found = ((each, refusals.refused_spans(each, error.words, typos)) for each in (text, english))
                text, spans = next((pair for pair in found if pair[1]), ("", []))
                text = cut_refused(text, lex(text, self._vocabulary), spans)
                try:
                    request = self._parse(_limited(text), now, cameras, config)
                except RefusedError as again:
                    error = again
                else:
                    return (
                        text
                        if request.query.clauses or request.movement or request.words.time or request.words.place
                        else None
                    )
        return None

    def _parse(self, typed: str, now: datetime, cameras: Mapping[str, Camera], config: Config) -> Request:
        names = _own_names(cameras, config)
        english = self._dictionary.translate(typed, names)
        translated = english != typed
        for word in self._dictionary.words if translated else ():
            if word.lower() in typed.lower():
                refusals.check_traits(word)
        english = shorthand.write_out(_limited(english, MAX_TRANSLATED), names, self._vocabulary.words)
        request = self._read(english, now, cameras, config, translated=translated)
        # Left as free text, "wihtout glasses" would ask for glasses.
        slips = self._slips(request.query, english)
        if not slips:
            return request
        request = self._read(shorthand.correct(english, names, slips), now, cameras, config, translated=translated)
        notes = (f'Did you mean "{word}"? "{typo}" was read so; quote it to keep it.' for typo, word in slips.items())
        return replace(request, notes=(*notes, *request.notes))

    def _read(
        self, english: str, now: datetime, cameras: Mapping[str, Camera], config: Config, *, translated: bool
    ) -> Request:
        notes: list[str] = []
        is_told = is_statement(english)
        places = Places(cameras, config, self._vocabulary, notes, is_statement=is_told)
        moving, still = MovementReading(english, cameras, self._vocabulary, notes), english
        for mention in (mention for mention in moving.mentions if not mention.is_verb):
            still = blank(still, mention.start, mention.end)
        rest = places.take_marked(still)
        unquoted = QUOTED.sub(lambda match: "_" * len(match[0]), rest)
        when, spans = (read_times_told if is_told else read_time)(unquoted, self._config.timezone, now, notes)
        timeless = still
        for span in spans:
            rest, timeless = blank(rest, *span), blank(timeless, *span)
        rest = places.take_rest(rest)
        sentence = _closed_up(rest)
        described = "".join(
            was if was != hidden else left for was, hidden, left in zip(english, still, rest, strict=True)
        )
        words = Wording(_closed_up(described), _taken(still, timeless), _taken(timeless, rest))
        refusals.check_traits(sentence)
        moved = [_moved_up(rest, sentence, *span) for span in moving.spans_to_leave_out()]
        query, left_out = self._describe(sentence, notes, translated=translated, moved=moved)
        actions = [said for said, reason in left_out.items() if reason is Unsearched.ACTION]
        movement = moving.settle(bool(query.clauses))
        self.check(query)
        typos = self._typos(phrase.text for phrase in query.phrases)
        notes += [f'"{word}" is searched as free text. Did you mean "{fixed}"?' for word, fixed in typos.items()]
        for phrase in query.phrases:
            if TIME_WORDS.intersection(words_of(phrase.text)):
                notes.append(f'"{phrase.text}" was not read as a time, so it is searched as free text.')
        return Request(
            query=query,
            since=when.since,
            until=when.until,
            weekly=when.weekly,
            cameras=places.cameras,
            zones=places.zones or _stayed_in(movement),
            notes=tuple(dict.fromkeys(notes)),
            regions=places.regions,
            words=words,
            unknown_places=places.unknown,
            movement=movement,
            left_out=(*moving.unread, *left_out),
            unread_movement=(*moving.unread, *actions, *places.left_behind),
        )

    def check(self, query: Query) -> None:
        """Holds all that can reach a model to the limits and refusals, whether it was typed or came structured."""
        self._check_size(query)
        attributes = self._vocabulary.attributes
        for term in query.terms:
            if term.attribute not in attributes:
                refusals.check_traits(_limited(f"{term.attribute} | {term.value}"))
                refusals.check_switches(term.attribute, self._config)
                raise UsageError(f"There is no attribute {term.attribute!r}. Choose from: {', '.join(attributes)}.")
            check_term(term, attributes[term.attribute])
        texts = [tidy(_limited(phrase.text)) for phrase in query.phrases]
        if not all(texts):
            raise UsageError("A phrase is empty. Give it words or leave it out.")
        # Rankers embed the sentences themselves. Known words need no name lists.
        for sentence in (
            tidy(_limited(each, MAX_TRANSLATED)) for each in dict.fromkeys((query.sentence, query.affirmed))
        ):
            refusals.check_traits(sentence)
            if any(word.entry.free for word in self._lex(sentence)):
                texts.append(sentence)
        for text in texts:
            self._lex(text)  # For the refusal of gender and age.
        if texts:
            self._check_free_text(texts, self._typos(texts))

    def say(self, member: Term | Phrase) -> str:
        """Plain words that are read back as this one term or phrase, or else with what it entails."""
        member = replace(member, group=None)
        if isinstance(member, Phrase):
            wordings = [f"no {member.text}" if member.negated else member.text]
            fallback = f'{"without" if member.negated else "with"} "{member.text}"'
        else:
            member = plain_form(member)
            wordings = list(self._wordings(member))
            fallback = f"{'not ' * member.negated}{member.attribute}={member.value}"
            fallback += f":{member.shade}" if member.shade else ""
        exact = (words for words in wordings if self._reads_as(words, member))
        return next(chain(exact, (words for words in wordings if self._entails(words, member))), fallback)

    def say_clause(self, clause: Clause) -> str:
        """Alternatives by the one word that means just them, if there is one: "bag", "dark hair"."""
        first = clause[0]
        attribute = self._vocabulary.attributes.get(first.attribute) if isinstance(first, Term) else None
        if attribute and isinstance(first, Term) and len(clause) > 1:
            for value in (value for value in attribute.values if value.name == first.value):
                own = (" ".join((word, *attribute.nouns[:1])) for word in value.words)
                if words := next((each for each in (*value.broad_words, *own) if self._reads_as(each, *clause)), None):
                    return words
        return " or ".join(map(self.say, clause))

    def _wordings(self, term: Term) -> Iterator[str]:
        attribute = self._vocabulary.attributes.get(term.attribute)
        if attribute is None:
            return
        value = next((value for value in attribute.values if value.name == term.value), None)
        noun = attribute.nouns[:1]
        texts = [" ".join(filter(None, (term.shade, word, *noun))) for word in (value.words if value else [term.value])]
        for text in (*texts, *(value.lone_words if value else ())):
            entry = self._vocabulary.get(*words_of(text))
            yield f"{'no' if entry is None or entry.thing else 'not'} {text}" if term.negated else text
        for word in value.absent_words if value else ():
            yield f"not without {word}" if term.negated else f"no {word}"

    def _reads_as(self, words: str, *members: Term | Phrase) -> bool:
        return self._said_clauses(words) == [set(map(_anywhere, members))]

    def _entails(self, words: str, member: Term | Phrase) -> bool:
        """Whether the words add only terms of other attributes, as "jeans" adds trousers."""
        said = [each for clause in self._said_clauses(words) for each in clause]
        attributes = [each.attribute for each in said if isinstance(each, Term)]
        return member in said and len(set(attributes)) == len(said)

    def _said_clauses(self, words: str) -> list[set[Term | Phrase]]:
        try:
            query, _ = self._describe(words, [], translated=False)
        except UsageError:
            return []
        if query.phrases and (self._slips(query, words) or shorthand.write_out(words, (), ()) != words):
            return []
        return [set(map(_anywhere, clause)) for clause in query.clauses if not is_hint(clause)]

    def _describe(
        self, text: str, notes: list[str], *, translated: bool, moved: Sequence[tuple[int, int]] = ()
    ) -> tuple[Query, dict[str, Unsearched]]:
        """With the words that were left out."""
        words = settle(text, self._lex(text), self._vocabulary)
        kept, omissions = leave_out(text, words, self._vocabulary, moved)
        items = group(text, kept, adjectives_follow=translated and self._dictionary.adjectives_follow_nouns)
        reading = Reading(text, self._vocabulary, omissions)
        formula = all_of([interpret(items, reading)])
        formula += self._gender_of_pronoun(kept, formula)
        unsearched = unread(text, words, omissions, moved)
        notes += [*explain(text, unsearched), *reading.notes]
        unsaid = [(start, end) for start, end, _ in omissions]
        if not self._config.gender:
            unsaid += [(word.start, word.end) for word in words if word.text in (*PRONOUNS, "his", "her", "him")]
        query = to_query(formula, cut(text, words, unsaid), cut(text, words, unsaid + reading.denied))
        return query, {text[start:end].strip(", "): reason for start, end, reason in unsearched}

    def _gender_of_pronoun(self, words: list[Word], formula: Formula) -> Formula:
        nouns = {PRONOUNS[word.text] for word in words if word.text in PRONOUNS}
        noun = self._vocabulary.get(*nouns) if len(nouns) == 1 else None
        said = {member.attribute for clause in formula for member in clause if isinstance(member, Term)}
        return [(replace(term, implied=True),) for term in (noun.genders if noun else ()) if term.attribute not in said]

    def _lex(self, text: str) -> list[Word]:
        """Refuses gender and age where they are off. "Baby blue" and "mom jeans" ask for neither."""
        words = lex(text, self._vocabulary)
        about_people = (word.text for word in words if not (word.role or word.entry.thing or word.entry.describes))
        refusals.check_switches(" ".join(about_people), self._config)
        return words

    def _check_free_text(self, texts: list[str], typos: Mapping[str, str]) -> None:
        for text in dict.fromkeys(texts):
            refusals.check_traits(" ".join(typos.get(word, word) for word in words_of(text)))
            refusals.check_text(text, self._vocabulary.words | typos.keys())

    def _typos(self, texts: Iterable[str]) -> dict[str, str]:
        words = (word for text in texts for word in words_of(text) if self._known.isdisjoint(forms(word)))
        return {word: fixed for word in words if (fixed := meant(word, self._known))}

    def _slips(self, query: Query, text: str) -> dict[str, str]:
        """The typos that are safe to correct. "Crocs" is none, although "cross-body bag" holds a word near it."""
        quoted = words_of(" ".join(QUOTED.findall(text)))
        return {
            typo: word
            for typo, word in self._typos(phrase.text for phrase in query.phrases).items()
            if is_slip(typo, word) and typo not in quoted
            if all(part in _TIME_NAMES or self._vocabulary.get(part) for part in word.split())
        }

    @staticmethod
    def _check_size(query: Query) -> None:
        if len(query.terms) + len(query.phrases) > MAX_MEMBERS:
            raise UsageError(f"The query has more than {MAX_MEMBERS} terms. Split it into several searches.")


def _own_names(cameras: Mapping[str, Camera], config: Config) -> list[str]:
    return [*place_names(cameras, config), *(line for camera in cameras.values() for line in camera.lines)]


def _stayed_in(movement: Sequence[Movement]) -> tuple[str, ...]:
    """In "entering the porch and staying for a minute", it is the time in the porch that counts."""
    moves = [move for each in movement if not each.implied for move in each.moves]
    entered = (x.moves for x in movement if all(move.kind == "entering" and not move.negated for move in x.moves))
    is_timed = any(move.kind in OF_TIME for move in moves)
    return tuple(move.place for move in next(entered, ()) if move.place and is_timed)


def _moved_up(blanked: str, closed: str, start: int, end: int) -> tuple[int, int]:
    """Where a span of a text lies once that is closed up, which takes away only spaces and commas."""
    places = [match.start() for match in re.finditer(r"[^\s,]", closed)]
    first, last = (len(re.findall(r"[^\s,]", blanked[:at])) for at in (start, end))
    return (places[first], places[last - 1] + 1) if first < last else (0, 0)


def _anywhere(member: Term | Phrase) -> Term | Phrase:
    """The same member, whatever its group and its part."""
    return replace(member, group=None, part="person") if isinstance(member, Phrase) else replace(member, group=None)


def _limited(text: str, limit: int = MAX_CHARACTERS) -> str:
    if len(text) > limit:
        raise UsageError(f"The query has {len(text):,} characters and the limit is {limit:,}. Shorten it.")
    return text


def _closed_up(blanked: str) -> str:
    return re.sub(r"\s*,[\s,]*(?=\s)", ",", " ".join(blanked.split())).strip(", ")


def _taken(text: str, blanked: str) -> str:
    """What was blanked, with a comma for each stretch that was left."""
    kept = (was if was != now or was == " " else "\0" for was, now in zip(text, blanked, strict=True))
    return _closed_up(re.sub(r"\0[\0 ]*", ", ", "".join(kept)))


def _unquoted(text: str) -> str:
    """Quotes around a whole statement come from pasting it. Around a few words they ask for free text."""
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"' and text.count('"') == 2
    return text[1:-1] if is_quoted and (len(text.split()) > MAX_QUOTED_WORDS or "," in text) else text
