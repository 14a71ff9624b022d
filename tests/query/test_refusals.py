import re
import subprocess
import sys

import pytest

from passerby.core.errors import RefusedError
from passerby.core.sdk import Attribute, Phrase, Query, Schema, Term, Value
from passerby.core.sdk.schema_rules import check_schema
from passerby.core.text.refusals import check_text
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES

TRAITS = [
    "Black man",
    "BLACK MEN",
    "white woman in a red coat",
    "tall black middle-aged guy",
    "black or white teenagers",
    "white security guard",
    "man who is black",
    "she was white and wore a hat",
    "male, white, 30s, red jacket",
    "male, black, blue jeans",
    "black, male",
    "black man hoodie",
    "man, white or black",
    "male (white)",
    "w/m, 30s",
    "light-skin man with white hat",
    "dark-skinned",
    "pale complexion",
    "smiling asian men with glasses",
    "asain woman",
    "blakc man",
    "a\u200bsian",
    "person of colour",
    "Hispanic",
    "looks Middle Eastern",
    "Chinese tourist",
    "man from Nigeria",
    "woman from Syria",
    "Muslim",
    "woman in a hijab",
    "man with a turban",
    "not black man",
    'man with "black skin"',
    "asiatischer Mann",
    "IC3 male",
    "blk male",
    "wht/m 30s",
    "WMA, red top",
    "H/M",
    "hisp female",
    "darkskinned man",
    "black cyclist",
    "white heavyset male",
    "male white stocky",
    "black policeman",
    "non-white",
    "Chinese looking man",
    "Indian dress",
    "black accomplice",
    "man walking with an Asian woman",
    "They are black.",
]
NAMES = [
    "John Smith",
    "john smith in a red jacket",
    "JOHN SMITH",
    "looks like Taylor Swift",
    "barack obama",
    "will smith",
    "Jack Black",
    "Sarah",
    "Sarah's coat",
    "Mr. Patel",
    "man called Zork",
    "Priya Sharma",
    "José García",
    "Wei Zhang",
    "J. Smith",
    "Harrison Ford",
    "Mercedes Garcia",
    "Jean Smith",
    "looks like tiger woods",
    "Jerry",
    "Sarah Smith jacket",
]
ALLOWED = [
    "man in black",
    "man in black woman in white",
    "black jacket man",
    "white-haired man",
    "white-bearded man",
    "black and white hat",
    "male, black jacket",
    "male, black and white jacket",
    "male, dark blue jacket",
    "woman, brown hair",
    "woman, dark, curly hair",
    "woman, black, white and red jacket",
    "his jacket was black he had a hat",
    "black face mask",
    "black biker jacket",
    "dark joggers",
    "white baby stroller",
    "black men's coat",
    "Nike hoodie",
    "North Face jacket",
    "Tommy Hilfiger jacket",
    "black Hawaiian shirt",
    "Manchester United shirt",
    "man with a German shepherd",
    "Woman With Walking Stick",
    "looks like he is running",
    "holding a rose",
    "mark on his jacket",
    "skin-tight leggings",
    "white shirt man",
    "black hair",
    "male blk hoodie",
    "man, black or maroon jacket",
    "woman black slim jeans",
    "girl in black guy in white",
    "black German shepherd",
    "non-white shirt",
    "snake skin boots",
    "Stanley knife",
    "hat, ran toward King Street",
    "hat. He ran toward Victoria Park with it.",
    "jerry can",
    "carrying a red jerry can",
    "Ford Transit",
    "white Mercedes Sprinter",
    "a shirt with Chinese characters",
    "cap with Arabic writing",
    "a Star Wars T-shirt",
    "Harrington jacket",
    "Royal Mail uniform",
    "black mens coat",
    "blacks pants",
    "angel wings",
    "hat, crossing a race track",
    "Hawaiian style shorts",
    "wearing a Lewis and white polo",
    "black face paint",
    "skin-coloured tights",
    "carrying what looks like laundry",
    "He has shoes on. They are black.",
]


@pytest.mark.parametrize("text", TRAITS)
def test_race_skin_and_religion_are_refused_with_a_hint_about_clothing(read, text):
    with pytest.raises(RefusedError, match=r"profiling.*clothing"):
        read(text)
    with pytest.raises(RefusedError):
        read.parser.check(Query(phrases=(Phrase(text),)))
    with pytest.raises(RefusedError):
        read.parser.check(Query(sentence=text))
    with pytest.raises(RefusedError):
        read.parser.check(Query(affirmed=text))


@pytest.mark.parametrize("text", NAMES)
def test_names_are_refused(read, text):
    with pytest.raises(RefusedError, match="does not identify"):
        read(text)
    with pytest.raises(RefusedError):
        check_text(text)
    with pytest.raises(RefusedError):
        read.parser.check(Query(phrases=(Phrase(text),)))


@pytest.mark.parametrize("text", ALLOWED)
def test_clothing_is_not_refused(read, text):
    query = read(text).query
    assert query.clauses
    read.parser.check(query)


@pytest.mark.parametrize("query", [Query((Term("race", "x"),)), Query((Term("gender", "man"),), (Phrase("black"),))])
def test_structured_query_cannot_ask_for_race(read, query):
    with pytest.raises(RefusedError):
        read.parser.check(query)


@pytest.mark.parametrize(
    "attribute",
    [
        Attribute("skin_tone", "face", (Value("a"), Value("b"))),
        Attribute("group", "face", (Value("caucasian"), Value("other"))),
        Attribute("headwear", "head", (Value("yes", ("hijab",)), Value("no"))),
        Attribute("identity", "face", (Value("a"), Value("b"))),
    ],
)
def test_schema_with_a_refused_attribute_is_refused(attribute):
    check_schema(Schema("built-in", ATTRIBUTES))
    with pytest.raises(RefusedError, match=attribute.name):
        check_schema(Schema("other", (attribute,)))


@pytest.mark.parametrize("name", ["gender", "age"])
def test_every_word_of_an_attribute_that_is_off_is_refused(reader_with, name):
    read = reader_with(**{name: False})
    attribute = next(attribute for attribute in ATTRIBUTES if attribute.name == name)
    words = [word for value in attribute.values for word in (*value.words, *value.hint_words)]
    for word in (*words, *(("in his 30s", "25 years old", "25yo") if name == "age" else ("ladies",))):
        with pytest.raises(RefusedError, match=f"{name} = false"):
            read(f"{word} in a hat")
    with pytest.raises(RefusedError):
        read.parser.check(Query((Term(name, attribute.values[0].name),)))
    assert read.looks("person in baby blue mom jeans") == "jeans=yes; lower_color=blue:light; lower_kind=trousers"


@pytest.mark.parametrize(
    ("text", "without"),
    [
        ("Black man in a red jacket", "man in a red jacket"),
        ("male, white, 30s, red top yesterday", "male, 30s, red top yesterday"),
        ("She has very dark skin and short hair.", "She has short hair."),
        ("Her hair is black, and her skin tone is white.", "Her hair is black."),
        ("woman of Asian descent with a bag", "woman with a bag"),
        ("man of colour in red", "man in red"),
        ("woman in a long black hijab and a red coat", "woman in a red coat"),
        ("not Asian, red top", "red top"),
        ("no turban or hat", "no hat"),
        ("Race: white; Top: red", "Top: red"),
        ("blk male, grey top", "male, grey top"),
        ("blakc man with a hat", "man with a hat"),
        ("Mr. Patel, Indian, in blue at the lobby", "in blue at the lobby"),
        ('hat, "black skin"', "hat"),
        ("Asian", None),
        ("John Smith", None),
    ],
)
def test_refusal_offers_the_query_without_the_refused_words(read, text, without):
    with pytest.raises(RefusedError) as refusal:
        read(text)
    assert refusal.value.without == without


@pytest.mark.parametrize("text", TRAITS + NAMES)
def test_what_a_refusal_offers_passes_and_asks_for_no_colour_of_its_own(read, text):
    with pytest.raises(RefusedError) as refusal:
        read(f"{text}. Green shorts.")
    colours = {term.value for term in read(refusal.value.without).query.terms if term.attribute == "upper_color"}
    assert colours <= {"red"}  # Some of the queries name a red coat.


def test_a_name_that_only_the_sentence_would_hold_is_refused(read):
    with pytest.raises(RefusedError):
        read("person with a hat or person with a hat and John Smith")


def test_refusal_of_a_setting_offers_the_rest(reader_with):
    read = reader_with(gender=False)
    with pytest.raises(RefusedError) as refusal:
        read("A woman in red. She has a hat.")
    query = read(refusal.value.without).query
    assert read.looks(refusal.value.without) == "hat=yes; upper_color=red"
    assert "she" not in f"{query.sentence} {query.affirmed}".lower()


@pytest.mark.parametrize("text", ["a Taylor Swift T-shirt", "a red shirt that says Thomas", "I was with Sarah. Hat."])
def test_name_that_is_not_the_persons_is_left_out(read, text):
    request = read(text)
    searched = " ".join([request.query.sentence, request.query.affirmed, *(one.text for one in request.query.phrases)])
    assert not re.search("taylor|swift|thomas|sarah", searched, re.IGNORECASE)
    assert re.search("Taylor Swift|Thomas|Sarah", request.notes[0])


def test_word_lists_load_only_for_free_text():
    code = """
import sys
from datetime import UTC, datetime
from passerby.core.config import Config
from passerby.core.query.parser import Parser
from passerby.core.text.words import shipped
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES
Parser({a.name: a for a in ATTRIBUTES}, Config()).parse("man in a red jacket yesterday", datetime.now(UTC), {})
print("spellchecker" in sys.modules, shipped.cache_info().currsize)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False 0\n"
