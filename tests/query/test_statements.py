"""Statements as witnesses give them. The schema is a small one, so that only the parser is under test."""

from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.errors import UsageError
from passerby.core.sdk import Attribute, Value
from passerby.core.text.words import listed, words_of

COLOURS = tuple(Value(name, (name,)) for name in listed("red blue black white gray gold"))


def colour(name, part, nouns, **more):
    return Attribute(name, part, COLOURS, listed(nouns), exclusive=False, shades=("light", "dark"), **more)


def kind(name, part, **words):
    return Attribute(name, part, tuple(Value(value, listed(text)) for value, text in words.items()))


def present(name, part, words, **more):
    return Attribute(name, part, (Value("yes", listed(words), **more), Value("no")))


SCHEMA = (
    colour("top", "torso", "top shirt hoodie jacket coat long-sleeved clothes", telling_nouns=("cardigan",)),
    colour("legs", "legs", "bottom trousers pants jeans shorts clothes"),
    colour("shoes", "legs", "shoe sneaker boot"),
    colour("bag", "person", "bag backpack handbag", implies_noun=True),
    colour("hat_color", "head", "hat helmet", implies_noun=True),
    Attribute("hair", "head", (Value("short", ("short",)), Value("long", ("long",))), ("hair",)),
    Attribute("pattern", "torso", (Value("striped", listed("striped stripe")), Value("plain")), listed("shirt jacket")),
    kind("top_kind", "torso", hoodie="hoodie", jacket="jacket coat"),
    kind("shoe_kind", "legs", sneakers="sneaker", boots="boot"),
    kind("sleeves", "torso", long="long-sleeved", none="sleeveless"),
    kind("gender", "person", man="man men", woman="woman women wife"),
    Attribute(
        "age",
        "person",
        (Value("child", listed("child baby"), span=(0, 13)), Value("adult", ("old",), span=(13, 120))),
        units=("years old",),
    ),
    present("hat", "head", "hat helmet"),
    present("helmet", "head", "helmet"),
    present("backpack", "person", "backpack", broad_words=("bag",)),
    present("handbag", "person", "handbag", broad_words=("bag",)),
    present("pram", "person", "pram"),
    present("dog", "person", "dog"),
)


@pytest.fixture(scope="module")
def read(reader_with):
    return reader_with(SCHEMA)


ONE_NOUN_SAYS_TWO_THINGS = {
    "black hoodie": "top=black; top_kind=hoodie",
    "white sneakers": "shoes=white; shoe_kind=sneakers",
    "red backpack": "bag=red; backpack=yes",
    "red bag": "bag=red",
    "white hat": "hat_color=white",
    "white helmet": "hat_color=white; helmet=yes",
    "red cardigan": "top=red; 'cardigan'",
    "carrying a red backpack": "bag=red; backpack=yes",
    "pushing a blue pram": "pram=yes; 'blue pram'",
    "black jacket over a gray hoodie": "top=black; top_kind=jacket; top=gray; 'hoodie'",
}
NOTHING_VANISHES = {
    "carrying something": "'carrying something'",
    "holding something red": "'holding something red'",
    "wearing something red": "top=red",
    "something gold around her wrist": "'something gold around her wrist'",
    '"red hoodie"': "'red hoodie'",
    "red can": "'red can'",
    "shirt with a picture on the front": "'shirt with a picture on the front'",
    "man with a missing tooth": "gender=man; 'missing tooth'",
    "what he wore was a hat": "gender=man; hat=yes",
}
DETAILS = {
    "black shoes with white soles": "shoes=black; 'shoes with white soles'",
    "gray sneakers with white bottoms": "shoes=gray; shoe_kind=sneakers; 'sneakers with white bottoms'",
    "all in black except for white shoes": "top=black; legs=black; shoes=white",
    "white-soled shoes": "'white-soled shoes'",
    "blue shirt with white stripes": "top=blue; pattern=striped; 'shirt with white stripes'",
    "blue shirt with a white stripe": "top=blue; 'shirt with a white stripe'",
    "black shirt with white down the sides": "top=black; 'shirt with white down the sides'",
    "white shirt with a dog on it": "top=white; 'shirt with a dog on it'",
    "red shirt with a picture of a dog": "top=red; 'shirt with a picture of a dog'",
    "long hair pulled back": "hair=long; 'hair pulled back'",
    "tattoo on his left arm": "'tattoo on his left arm'",
    "red jacket over her arm": "'red jacket over her arm'",
    "red hoodie tied around the waist": "'red hoodie tied around the waist'",
    "a black, zip-up, long-sleeved shirt": "top=black; sleeves=long; 'zip-up long-sleeved shirt'",
    "long-sleeved, red shirt and black, flat shoes": "top=red; sleeves=long; shoes=black; 'flat shoes'",
    "a dark pair of jeans": "legs=dark",
    "blue-gray shirt": "top=blue|top=gray",
    "gray khaki pants": "legs=gray; 'khaki pants'",
    "black pants and shoes": "legs=black; shoes=black",
    "blue jeans and sneakers": "legs=blue; shoe_kind=sneakers",
    "red on top and blue on the bottom": "top=red; legs=blue",
    "The bag was big. It was red.": "bag=red; 'bag was big'",
    "Her top was either red or blue.": "top=blue|top=red",
    "His clothes were all dark.": "top=dark; legs=dark",
    "Gender: man; Carrying: nothing": "gender=man; !backpack=yes; !handbag=yes",
    "Shirt: striped, red; Hat: white": "pattern=striped; top=red; hat_color=white",
    "a no-sleeve blue shirt": "sleeves=none; top=blue",
    "wearing a red top with black jean and white sneakers": "top=red; legs=black; shoes=white; shoe_kind=sneakers",
    "gray shirt at waistline": "top=gray; 'shirt at waistline'",
    "He was 40.": "gender=man; age=adult",
    "had a hat on, which was red": "hat_color=red",
    "man missing his hat": "gender=man; !hat=yes",
    "a short man with short hair": "gender=man; hair=short",
    "slim jeans, tall boots": "'slim jeans'; shoe_kind=boots; 'tall boots'",
    "walking boots": "shoe_kind=boots; 'walking boots'",
    "person lying on the ground": "'lying on the ground'",
    "a man of 30 years old": "gender=man; age=adult",
}


@pytest.mark.parametrize(("text", "expected"), (ONE_NOUN_SAYS_TWO_THINGS | NOTHING_VANISHES | DETAILS).items())
def test_words_mean_what_they_say(read, text, expected):
    assert read.looks(text) == "; ".join(sorted(expected.split("; ")))


@pytest.mark.parametrize(
    ("text", "left_out", "reason"),
    [
        ("tall woman in a red top", "tall", "Height and build"),
        ("woman, slim, heavy set, red top", "slim, heavy set", "Height and build"),
        ("woman of medium build in a red top", "of medium build", "Height and build"),
        ("woman, 5 to 6 feet tall, red top", "5 to 6 feet tall", "Height and build"),
        ("The woman was not very big. Her top was red.", "not very big", "Height and build"),
        ("woman walking in a red top", "walking", "gait"),
        ("woman in a red top heading north", "heading north", "gait"),
        ("woman in red walks with a slight limp", "walks with a slight limp", "gait"),
        ("woman in a red top, arms crossed", "arms crossed", "pose"),
        ("woman in red looks down at the black tiles", "looks down at the black tiles", "pose"),
        ("woman in red who got into a white Ford Transit", "got into a white Ford Transit", "Movement"),
        ("woman in red who wasn't walking with a dog", "wasn't walking with a dog", "Movement"),
        ("woman in red against a blue wall", "against a blue wall", "surroundings"),
        ("It was dark and raining. The woman wore red.", "It was dark and raining", "surroundings"),
        ("woman in red with a deep voice", "with a deep voice", "Voice"),
        ("woman in red with man in blue", "with man in blue", "one at a time"),
        ("A woman with a man in blue is wearing red.", "with a man in blue", "one at a time"),
        ("The woman wore red. The man wore blue.", "The man wore blue", "one at a time"),
        ("The woman wore red. Another woman had a hat.", "Another woman had a hat", "one at a time"),
        ("I was wearing a blue hat when I saw a woman in a red top.", "I was wearing a blue hat", "witness"),
        ("A man reported that a woman wore red.", "A man reported that", "witness"),
        ("woman in a red top whose child wore a hat", "child wore a hat", "one at a time"),
        ("The woman in red took my black bag.", "took my black bag", "Movement"),
        ("The woman wore red. I couldn't see if she had a hat.", "couldn't see if she had a hat", "unknown"),
        ("The woman wore red. Her shoes were not visible.", "Her shoes were not visible", "unknown"),
        ("woman in red who took off her blue hat", "took off her blue hat", "changed"),
        ("The woman in red had a hat but wasn't wearing it.", "hat but wasn't wearing it", "changed"),
        ("The woman had a red top and a pair of blue.", "blue", "which garment"),
    ],
)
def test_what_no_picture_shows_is_left_out_with_a_note(read, text, left_out, reason):
    request = read(text)
    assert read.looks(text) == "gender=woman; top=red"
    (note,) = request.notes
    assert reason in note
    assert note.endswith(f'so "{left_out}" was left out.')
    assert words_of(left_out)[-1] not in words_of(request.query.sentence)
    assert request.words.description == text


def test_a_whole_statement(read):
    text = (
        "I was waiting with my dog at the lobby around 3pm yesterday when I saw a man run out. He was about 6 feet "
        "tall, slim build. He was wearing a black hoodie with a white logo on the back, gray trousers and white "
        "sneakers. He had a red backpack over his left shoulder, and no hat. I didn't see his face. He was with his "
        "wife, who was wearing a blue coat. She was pushing a pram. He walked with a limp and headed north."
    )
    request = read(text)
    assert read.looks(text) == (
        "!hat=yes; 'hoodie with a white logo on the back'; backpack=yes; bag=red; gender=man; legs=gray; "
        "shoe_kind=sneakers; shoes=white; top=black; top_kind=hoodie"
    )
    assert (request.cameras, request.since.astimezone(read.zone).hour) == (("lobby",), 14)
    assert request.query.affirmed == (
        "when I saw a man. He was wearing a black hoodie with a white logo on the back, gray trousers and white "
        "sneakers. He had a red backpack."
    )
    assert request.query.sentence == request.query.affirmed.replace("backpack.", "backpack, and no hat.")
    assert len(request.notes) == 8


@pytest.mark.parametrize(
    ("text", "affirmed"),
    [
        ("man with no hat and a red top", "man with a red top"),
        ("He is not wearing a hat or a backpack. His top is red.", "His top is red."),
        ("the hat is not red", "the hat"),
        ("hat: no, top: red", "top: red"),
        ("without a hat", ""),
    ],
)
def test_affirmed_sentence_holds_nothing_that_is_ruled_out(read, text, affirmed):
    assert (read(text).query.sentence, read(text).query.affirmed) == (text, affirmed)


def test_a_wrapped_line_is_no_item_of_a_list(read):
    text = "The man was seen again later on, and at that point he was wearing no\r\nhat and a red top.\r\nWhite shoes."
    assert read(text).query == read(text.replace("\r\n", " ")).query


def test_a_schemas_words_are_never_left_out(reader_with):
    words = ("walking", "tall", "limp", "logo", "in profile", "hooded", "drunk")
    read = reader_with(
        (*SCHEMA, *(present(f"a{at}", "person", word.replace(" ", "-")) for at, word in enumerate(words)))
    )
    for at, word in enumerate(words):
        assert read.looks(f"The man wore a red top, {word}.") == f"a{at}=yes; gender=man; top=red"
    assert "a3=yes" in read.looks("shirt with a logo")


@pytest.mark.parametrize(("text", "words"), [("a bag", "bag"), ("hat or dog", "hat or dog"), ("hat", "hat")])
def test_alternatives_are_said_by_the_word_that_means_them(read, text, words):
    (clause,) = read(text).query.clauses
    assert read.parser.say_clause(clause) == words


def test_the_time_of_another_sighting_narrows_nothing(read):
    assert read("He wore the same hat as last week.").since is None


def test_a_word_for_several_kinds_is_denied_with_care(reader_with):
    loose = kind("top_kind", "torso", hoodie="hoodie jacket", jacket="jacket coat")
    read = reader_with([*(each for each in SCHEMA if each.name != loose.name), loose])
    assert read.looks("not wearing a red jacket") == "!top=red"
    assert read.looks("hoodie, no jacket") == "!top_kind=jacket; top_kind=hoodie"


def test_a_carried_child_stays_but_not_its_clothes(read):
    assert read.looks("woman holding a baby in a red top") == "'holding a baby'; gender=woman"
    assert read.looks("woman with a baby in a pram") == "'with a baby'; gender=woman; pram=yes"


@pytest.mark.parametrize(
    ("text", "implied"),
    [
        ("He has a hat.", {"gender"}),
        ("The man has a hat. He is old.", set()),
        ("white shirt under a black jacket", {"top"}),
        ("black shirt under a black jacket", set()),
        ("black pants and shoes", {"shoes"}),
    ],
)
def test_what_is_only_inferred_is_marked(read, text, implied):
    assert {term.attribute for term in read(text).query.terms if term.implied} == implied


def test_phrases_know_their_part(read):
    phrases = read("ripped jeans, white socks, a red scarf, curly hair, an umbrella").query.phrases
    assert [phrase.part for phrase in phrases] == ["legs", "legs", "torso", "head", "person"]


def test_only_the_length_limits_the_phrases(read):
    assert len(read(", ".join(f"item{number}" for number in range(110))).query.phrases) == 110


def test_two_people_with_too_much_to_multiply_out_are_cut_to_the_first(read):
    clothes = "{0} top, {0} jeans, {0} shoes, {0} hat, {0} bag, {0} scarf, {0} gloves and {0} socks"
    request = read(f"a man in a {clothes.format('red')} and a woman in a {clothes.format('blue')}")
    assert {term.value for term in request.query.terms} >= {"man", "red"}
    assert "blue" not in request.query.sentence
    assert "one at a time" in request.notes[0]


def test_quotes_around_a_pasted_statement_are_explained(read):
    request = read('"a man in a red top with a hat"')
    assert not request.query.phrases
    assert "quotes" in request.notes[0]


def test_several_times_give_the_days_that_hold_them(read):
    request = read("On Monday evening a man came in. He was back on Tuesday at 3pm, and left at 3:15.")
    assert (request.since, request.until) == tuple(datetime(2026, 12, day, tzinfo=read.zone) for day in (28, 30))
    assert "Several times" in request.notes[0]


UNKNOWN = listed("kazoo ukulele juggling quilted")
PIECES = (
    *listed("""
        a the his I he she it was is has with in on wearing carrying and but not no who that man woman baby friend red
        dark short tall slim build walking took-off looks-at didn't-see jacket hoodie bag hair logo stripes pushing pram
        in-her-left-hand on-the-front around-his-waist arms-crossed street wall something my of
    """),
    *UNKNOWN,
    *(",", "."),
)


@settings(derandomize=True, max_examples=800, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_no_word_vanishes_and_none_that_is_left_out_is_searched(read, text):
    with suppress(UsageError):
        request = read(text)
        phrases, notes = " ".join(phrase.text for phrase in request.query.phrases), " ".join(request.notes)
        for word in {*UNKNOWN, "tall", "slim", "walking", "logo", "street", "wall"}:
            if words_of(text).count(word) == 1 and "either" not in notes:
                assert word in phrases + notes
                assert (word in notes) != (word in request.query.sentence)
