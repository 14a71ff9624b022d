"""Reads a query in plain English: who, when and where."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from passerby.core.config import Camera, Config
from passerby.core.errors import UsageError
from passerby.core.query import shorthand
from passerby.core.query.description.clauses import MAX_CLAUSES, to_query
from passerby.core.query.description.grammar import NEGATIONS, group
from passerby.core.query.description.lexer import QUOTED, Word, check_term, lex
from passerby.core.query.description.meaning import interpret
from passerby.core.query.description.vocabulary import Lexicon, plain_form
from passerby.core.query.dictionary import load_dictionary
from passerby.core.query.english import TIME_WORDS
from passerby.core.query.place.areas import seen_from
from passerby.core.query.place.places import Places, place_names
from passerby.core.query.request import Request, Wording
from passerby.core.query.time.ranges import read_time
from passerby.core.query.time.words import MONTHS, PARTS, WEEKDAYS
from passerby.core.sdk import Attribute, Phrase, Query, Term
from passerby.core.text import refusals
from passerby.core.text.spelling import is_slip, meant
from passerby.core.text.words import blank, forms, tidy, words_of

MAX_CHARACTERS = 1000
MAX_TRANSLATED = 3 * MAX_CHARACTERS
MAX_PHRASES = 12
"""Each costs a run of the text encoder and a pass over the stored vectors."""
_TIME_NAMES = frozenset({*WEEKDAYS, *MONTHS, *PARTS, *TIME_WORDS})


class Parser:
    def __init__(self, attributes: Mapping[str, Attribute], config: Config) -> None:
        self._config = config
        self._vocabulary = Lexicon(attributes)
        self._dictionary = load_dictionary(config.dictionary)

    def parse(self, text: str, now: datetime, cameras: Mapping[str, Camera], *, limited: bool = False) -> Request:
        """`cameras` holds every known camera, configured or merely indexed, or if `limited`, all that may be seen."""
        typed, config = _unquoted(tidy(_limited(text))), seen_from(self._config, cameras, limited)
        names = place_names(cameras, config)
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
        places = Places(cameras, config, self._vocabulary, notes)
        rest = places.take_marked(english)
        unquoted = QUOTED.sub(lambda match: "_" * len(match[0]), rest)
        when, spans = read_time(unquoted, self._config.timezone, now, notes)
        timeless = english
        for span in spans:
            rest, timeless = blank(rest, *span), blank(timeless, *span)
        rest = places.take_rest(rest)
        sentence = _closed_up(rest)
        words = Wording(sentence, _taken(english, timeless), _taken(timeless, rest))
        refusals.check_traits(sentence)
        query = self._describe(sentence, notes, translated=translated)
        self._check_size(query)
        query = replace(query, affirmed=self._affirmed(query))
        if query.phrases:
            typos = self._typos(phrase.text for phrase in query.phrases)
            self._check_free_text([*(phrase.text for phrase in query.phrases), sentence], typos)
            notes += [f'"{word}" is searched as free text. Did you mean "{fixed}"?' for word, fixed in typos.items()]
            for phrase in query.phrases:
                if TIME_WORDS.intersection(words_of(phrase.text)):
                    notes.append(f'"{phrase.text}" was not read as a time, so it is searched as free text.')
        unique = tuple(dict.fromkeys(notes))
        where = places.cameras, places.zones
        return Request(
            query, when.since, when.until, when.weekly, *where, unique, places.regions, words, places.unknown
        )

    def _affirmed(self, query: Query) -> str:
        if not any(word.role in NEGATIONS for word in self._lex(query.sentence, [])):
            return query.sentence
        said = (self.say(member) for clause in query.clauses for member in clause)
        return ", ".join(words for words in said if words_of(words)[0] not in ("no", "not", "without"))

    def check(self, query: Query) -> None:
        """Holds a structured query to the same names, limits and refusals as a typed one."""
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
        # The `sentence` ranker searches the sentence itself. Known words need no name lists.
        sentence = tidy(_limited(query.sentence, MAX_TRANSLATED))
        refusals.check_traits(sentence)
        if any(word.entry.free for word in self._lex(sentence, [])):
            texts.append(sentence)
        for text in texts:
            self._lex(text, [])  # For the refusal of gender and age.
        if texts:
            self._check_free_text(texts, self._typos(texts))

    def say(self, member: Term | Phrase) -> str:
        """Plain words that are read back as this one term or phrase."""
        member = replace(member, group=None)
        if isinstance(member, Phrase):
            wordings = [f"no {member.text}" if member.negated else member.text]
            fallback = f'{"without" if member.negated else "with"} "{member.text}"'
        else:
            member = plain_form(member)
            wordings = list(self._wordings(member))
            fallback = f"{'not ' * member.negated}{member.attribute}={member.value}"
            fallback += f":{member.shade}" if member.shade else ""
        return next((words for words in wordings if self._reads_as(words, member)), fallback)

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

    def _reads_as(self, words: str, member: Term | Phrase) -> bool:
        try:
            query = self._describe(words, [], translated=False)
        except UsageError:
            return False
        if query.phrases and (self._slips(query, words) or shorthand.write_out(words, (), ()) != words):
            return False
        return [tuple(map(_anywhere, clause)) for clause in query.clauses] == [(_anywhere(member),)]

    def _describe(self, sentence: str, notes: list[str], *, translated: bool) -> Query:
        follow = translated and self._dictionary.adjectives_follow_nouns
        items = group(sentence, self._lex(sentence, notes), adjectives_follow=follow)
        return to_query(interpret(items, self._vocabulary, notes), sentence)

    def _lex(self, text: str, notes: list[str]) -> list[Word]:
        """Refuses gender and age where they are off. "Baby blue" and "mom jeans" ask for neither."""
        words = lex(text, self._vocabulary, notes)
        about_people = (word.text for word in words if not (word.role or word.entry.thing or word.entry.describes))
        refusals.check_switches(" ".join(about_people), self._config)
        return words

    def _check_free_text(self, texts: list[str], typos: Mapping[str, str]) -> None:
        for text in dict.fromkeys(texts):
            refusals.check_traits(" ".join(typos.get(word, word) for word in words_of(text)))
            refusals.check_text(text, self._vocabulary.words | typos.keys())

    def _typos(self, texts: Iterable[str]) -> dict[str, str]:
        own = (word for entry in self._dictionary.words for word in words_of(entry))
        known = {*self._vocabulary.words, *_TIME_NAMES, *own}
        words = (word for text in texts for word in words_of(text) if known.isdisjoint(forms(word)))
        return {word: fixed for word in words if (fixed := meant(word, known))}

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
        if len({phrase.text for phrase in query.phrases}) > MAX_PHRASES:
            raise UsageError(f"The query has more than {MAX_PHRASES} free-text phrases. Keep those that matter most.")
        if len(query.terms) + len(query.phrases) > 4 * MAX_CLAUSES:
            raise UsageError(f"The query has more than {4 * MAX_CLAUSES} terms. Split it into several searches.")


def _anywhere(member: Term | Phrase) -> Term | Phrase:
    return replace(member, part="person") if isinstance(member, Phrase) else member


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
    """Quotes around a whole query come from pasting it, and do not ask for free text."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' and text.count('"') == 2 else text
