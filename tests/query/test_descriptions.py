from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from unittest.mock import ANY

import pytest

from passerby.core.errors import UsageError
from passerby.core.query.description.vocabulary import plain_form
from passerby.core.query.parser import MAX_CHARACTERS
from passerby.core.sdk import Attribute, Phrase, Query, Term, Value
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES

COAT = "upper_kind=coat|upper_kind=jacket"
JACKET = "upper_kind=coat|upper_kind=hoodie|upper_kind=jacket|upper_kind=suit"
PAPERS = {
    "a man with a beard, wearing a blue \u201cLA\u201d baseball cap, a red and blue windbreaker, and blue pants": (
        "gender=man; beard=yes; hat_color=blue; 'la baseball cap'; upper_color=red; upper_color=blue; "
        "lower_color=blue; lower_kind=trousers; upper_kind=jacket"
    ),
    "show me all people with a black and white hat, wearing a red jacket with white and blue shirts": (
        f"hat_color=black; hat_color=white; upper_color=red; upper_color=white; upper_color=blue; {JACKET}"
    ),
    "man with black and white hat, wearing sunglasses, with a black jacket and light blue shirt": (
        "gender=man; hat_color=black; hat_color=white; eyewear=sunglasses; upper_color=black; "
        f"upper_color=blue:light; {JACKET}"
    ),
    "man with white hat": "gender=man; hat_color=white",
    "women with beard": "gender=woman; beard=yes",
    "not bald with sunglasses": "!hair_length=bald; eyewear=sunglasses",
    "smiling men with blond hair and mustaches": "smiling=yes; gender=man; hair_color=blond; mustache=yes",
    "men with mustaches": "gender=man; mustache=yes",
    "young blonde women": "age=young; hair_color=blond; gender=woman",
    "indoor photos of smiling children": "environment=indoor; smiling=yes; age=child",
    "smiling men with glasses": "smiling=yes; gender=man; eyewear=glasses",
    "children outdoors": "age=child; environment=outdoor",
    "children outside": "age=child; environment=outdoor",
    "older men with mustaches": "age=senior; gender=man; mustache=yes",
    "dark-haired people with sunglasses": "hair_color=black|hair_color=brown; eyewear=sunglasses",
}
PETS = {
    "woman in a red jacket": f"gender=woman; upper_color=red; {JACKET}",
    "red and blue jacket": f"upper_color=red; upper_color=blue; {JACKET}",
    "white hat, light blue jacket": f"hat_color=white; upper_color=blue:light; {JACKET}",
    "man in a blue jacket and gray trousers": (
        f"gender=man; upper_color=blue; lower_color=gray; lower_kind=trousers; {JACKET}"
    ),
    "blond hair, black coat": f"hair_color=blond; upper_color=black; {COAT}",
    "black jacket and blue jeans": f"upper_color=black; lower_color=blue; lower_kind=trousers; jeans=yes; {JACKET}",
    "yellow jacket": f"upper_color=yellow; {JACKET}",
}
COLOURS = {
    "red shirt, blue trousers": "upper_color=red; lower_color=blue; lower_kind=trousers",
    "blue shirt, red trousers": "upper_color=blue; lower_color=red; lower_kind=trousers",
    "red or blue jacket": f"upper_color=blue|upper_color=red; {JACKET}",
    "red, white and blue jacket": f"upper_color=red; upper_color=white; upper_color=blue; {JACKET}",
    "red, green or blue hat": "hat_color=blue|hat_color=green|hat_color=red",
    "she had a red coat on, maybe orange": f"gender=woman; upper_color=orange|upper_color=red; {COAT}",
    "black jeans or blue": "lower_color=black|lower_color=blue; lower_kind=trousers; jeans=yes",
    "red jacket or coat": f"upper_color=red; {JACKET}",
    "black hat and coat": f"hat_color=black; upper_color=black; {COAT}",
    "black jacket and jeans": f"upper_color=black; lower_kind=trousers; jeans=yes; {JACKET}",
    "dressed in black": "upper_color=black; lower_color=black",
    "all black, white hat": "upper_color=black; lower_color=black; hat_color=white",
    "show me all people in black": "upper_color=black",
    "woman in red, blue jeans": "gender=woman; upper_color=red; lower_color=blue; lower_kind=trousers; jeans=yes",
    "red dress": "upper_color=red; lower_color=red; lower_kind=skirt; dress=yes",
    "black coat over a red dress": f"upper_color=black; lower_color=red; lower_kind=skirt; dress=yes; {COAT}",
    "red dress with long sleeves": "upper_color=red; lower_color=red; lower_kind=skirt; sleeves=long; dress=yes",
    "greyish blue jacket": f"upper_color=blue|upper_color=gray; {JACKET}",
    "dark jacket": f"upper_color=dark; {JACKET}",
    "navy polo": "upper_color=blue:dark; sleeves=short; upper_kind=t_shirt",
    "maroon top": "upper_color=red:dark",
    "pale-coloured shorts": "lower_color=light; lower_kind=shorts",
    "long black sleeves": "upper_color=black; sleeves=long",
    "long sleeve red t-shirt": "upper_color=red; sleeves=long; upper_kind=t_shirt",
    "black jacket over a white t-shirt": f"upper_color=black; upper_color=white; 't-shirt'; {JACKET}",
    "long curly black hair": "hair_length=long; hair_color=black; 'curly hair'",
    "blonde, red jacket": f"hair_color=blond; upper_color=red; {JACKET}",
    "red backpack": "backpack=yes; bag_color=red",
    "the backpack is red": "backpack=yes; bag_color=red",
    "white shoes jeans": "lower_kind=trousers; jeans=yes; shoe_color=white",
    "red kite, black leather jacket": f"'red kite'; upper_color=black; 'leather jacket'; {JACKET}",
    "purple hair": "'purple hair'",
    "man in black sitting": "gender=man; upper_color=black; 'sitting'",
    "yellow hard hat": "hat_color=yellow; helmet=yes",
    "woman in red pushing a blue pram": "gender=woman; upper_color=red; 'pushing a blue pram'",
    "man holding a red jacket": "gender=man; 'holding a red jacket'",
}
LOGIC = {
    "without glasses": "eyewear=none",
    "without a hat or glasses": "!hat=yes; eyewear=none",
    "neither hat nor beard": "!hat=yes; !beard=yes",
    "no hat, glasses or beard": "!hat=yes; eyewear=none; !beard=yes",
    "no hat, glasses": "!hat=yes; eyewear=glasses",
    "no hat, man or woman": "!hat=yes; gender=man|gender=woman",
    "no hat; glasses or beard": "!hat=yes; beard=yes|eyewear=glasses",
    "no hat and a red jacket": f"!hat=yes; upper_color=red; {JACKET}",
    "not wearing a red jacket": "!upper_color=red",
    "who isn\u2019t wearing a mask": "!mask=yes",
    "the hat is not red": "hat=yes; !hat_color=red",
    "red but not blue hat": "hat_color=red; !hat_color=blue",
    "no blue jeans": "!jeans=yes|!lower_color=blue|!lower_kind=trousers",
    "no red backpack": "!backpack=yes|!bag_color=red",
    "no hat or a black hat": "!hat=yes|hat_color=black",
    "t-shirt, no jacket": (
        "sleeves=short; !upper_kind=coat; !upper_kind=hoodie; !upper_kind=jacket; !upper_kind=suit; upper_kind=t_shirt"
    ),
    "no helmet": "!helmet=yes",
    "no bag": "!backpack=yes; !handbag=yes; !shoulder_bag=yes",
    "clean-shaven": "!beard=yes; !mustache=yes",
    "sunglasses, not glasses": "eyewear=sunglasses; !eyewear=glasses",
    "red top -hat": "upper_color=red; !hat=yes",
    "hat: no, glasses: yes": "!hat=yes; eyewear=glasses",
    "hat or cap": "hat=yes",
    "hat or umbrella": "hat=yes|umbrella=yes",
    "with a hat or without a beard": "!beard=yes|hat=yes",
    "with a backpack, a handbag or a satchel": "backpack=yes|handbag=yes|shoulder_bag=yes",
    "blue jeans or black trousers": (
        "lower_color=black|lower_color=blue; lower_kind=trousers; jeans=yes|lower_color=black"
    ),
    "man or woman in red": "gender=man|gender=woman; upper_color=red",
    "man in red or woman in blue": (
        "gender=man|gender=woman; gender=man|upper_color=blue; gender=woman|upper_color=red; "
        "upper_color=blue|upper_color=red"
    ),
}
PEOPLE = {
    "Male, approx 30s, grey joggers": "gender=man; age=young; lower_color=gray; lower_kind=trousers",
    "Gender: female; Age: 30-45": "gender=woman; age=middle_aged|age=young",
    "my daughter, she's 7": "gender=woman; age=child",
    "70-year-old man": "age=senior; gender=man",
    "boy": "gender=man; age=child|age=young",
    "teenage girl": "gender=woman; age=young",
    "little girl": "gender=woman; age=child",
    "woman with a baby": "gender=woman; 'with a baby'",
    "wearing an old jacket": f"'old jacket'; {JACKET}",
    "short man": "gender=man",
    'shirt saying "red Monday"': "'shirt saying red monday'",
    "show me everyone": "",
}


@pytest.mark.parametrize(("text", "expected"), (PAPERS | PETS | COLOURS | LOGIC | PEOPLE).items())
def test_description_means_what_it_says(read, text, expected):
    assert read.looks(text) == "; ".join(sorted(expected.split("; ")))


def test_the_first_papers_whole_query(read):
    text = (
        "show me all people with a beard and sunglasses, wearing a white hat and a patterned blue shirt, "
        "from all metro cameras in the downtown area, from 2pm to 4pm last Saturday"
    )
    request = read(text)
    assert read.looks(text) == (
        "beard=yes; eyewear=sunglasses; hat_color=white; upper_color=blue; upper_pattern=patterned"
    )
    assert request.cameras == ("metro-east",)
    assert (request.since, request.until) == tuple(datetime(2026, 12, 26, hour, tzinfo=UTC) for hour in (13, 15))
    assert request.query.sentence.endswith("a patterned blue shirt")
    assert request.notes == ()


def test_every_sentence_of_the_retrieval_protocol(read):
    extras = {"": [], ", with a backpack": ["backpack"], ", with a hat and a shoulder bag": ["hat", "shoulder_bag"]}
    for gender, length, upper, lower, kind, extra in product(
        ("man", "woman"),
        ("short", "long"),
        ("black", "white", "purple"),
        ("black", "brown"),
        ("trousers", "shorts", "skirt"),
        extras,
    ):
        text = f"{gender} with {length} hair wearing a {upper} {length} sleeve shirt and {lower} {kind}{extra}"
        expected = {"gender": gender, "hair_length": length, "upper_color": upper, "sleeves": length}
        expected |= {"lower_color": lower, "lower_kind": kind} | dict.fromkeys(extras[extra], "yes")
        assert read.looks(text) == "; ".join(sorted(map("=".join, expected.items())))


@pytest.mark.parametrize(
    "text",
    [
        "man in a red jacket and gray trousers with a backpack, no hat",
        "MAN IN A RED JACKET AND GREY TROUSERS WITH A RUCKSACK, NO HAT",
        "Male. Red coat. Grey pants. Backpack. No cap.",
        "male red top gray pants backpack no hat",
        "show me all men wearing red jackets and grey slacks, carrying backpacks, without hats",
        "a hatless guy with a rucksack, in a scarlet windbreaker and gray chinos",
        "find a gentleman whose jacket is red and whose trousers are grey, with a backpack but no hat",
        "Gender: male; Top: red; Trousers: grey; Backpack: yes; Hat: no",
        "man, jacket red, trousers gray, backpack, bare-headed",
        "man in red, grey trousers, with a back-pack and without a hat",
        "red-jacket, grey-trousers, backpack, no-hat, man",
        "I\u2019m looking for a man who wasn\u2019t wearing a hat. He had a red coat, grey trousers and a backpack.",
        "bloke w/ rucksack, w/o hat, red anorak & grey trousers",
        "a man not wearing a hat, wearing a red-coloured jacket and grey-colored pants, with a knapsack",
        "backpack + red jacket + gray pants + man + no hat",
        "\ufeffman\r\nred jacket\r\ngrey trousers\r\nbackpack\r\nno hat\r\n",
        "\u201cman with a backpack and no hat in a red jacket and grey trousers\u201d",
        "suspect is a male (red sweater, gray trousers) carrying a backpack; no headwear",
        "please find men with backpacks who are not wearing hats and who wear crimson coats and gray trousers",
        "man wearing a bright red parka with a pair of grey trousers, a backpack on his back, without any cap",
        "man with a jacket in red and trousers in grey, has a backpack, doesn't have a hat",
        "  man ,  red   jacket,gray trousers,backpack,no hat!",
    ],
)
def test_wordings_of_one_description_parse_alike(read, text):
    """They differ only in the kind of top."""
    clauses = [clause for clause in read.looks(text).split("; ") if not clause.startswith("upper_kind")]
    assert (
        "; ".join(clauses)
        == "!hat=yes; backpack=yes; gender=man; lower_color=gray; lower_kind=trousers; upper_color=red"
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("red jaket", 'Did you mean "jacket"?'),
        ("bleu jeans", 'Did you mean "blue"?'),
        ("sunglases", 'Did you mean "sunglasses"?'),
        ("hat yesterdy", 'Did you mean "yesterday"?'),
        ("6ft tall man", '"6ft tall" was left out'),
        ("two men", '"two" was left out'),
        ("man and woman", "any of those"),
        ("a man in white and a woman in red", "either of those"),
        ("without a hat and glasses", '"glasses" was read as ruled out'),
        ("light brown hair", "no shades"),
        ("red top with or without a hat", '"with or without a hat" was left out'),
        ("(red top and hat) or backpack", "Brackets do not group"),
        ("hat at dusk", "not read as a time"),
    ],
)
def test_doubtful_readings_are_explained(read, text, note):
    assert note in " ".join(read(text).notes)


@pytest.mark.parametrize("word", ["pram", "cane", "cart", "bread", "bat", "boat", "mat", "vape", "selfie"])
def test_real_words_are_not_typos(read, word):
    request = read(f"with a {word}")
    assert (request.query.phrases, request.notes) == ((Phrase(word),), ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("red jacket without", "rules out"),
        ("x" * (MAX_CHARACTERS + 1), "limit is 1,000"),
        ("upper_color=plaid", "Choose from: black"),
        (" or ".join(f"person with a{n}, b{n}, c{n}, d{n}, e{n}" for n in range(3)), "alternatives make more than"),
    ],
)
def test_what_cannot_be_read_is_an_error(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (Term("shoes", "red"), "no attribute 'shoes'"),
        (Term("hat", "red"), "Choose from: yes, no"),
        (Term("upper_color", "red", shade="neon"), "Choose from: light, dark"),
        (Term("hair_color", "red", shade="dark"), "Leave it out"),
    ],
)
def test_structured_query_is_checked(read, term, message):
    read.parser.check(Query((Term("upper_color", "dark"), Term("hat_color", "red", shade="dark")), (Phrase("cane"),)))
    with pytest.raises(UsageError, match=message):
        read.parser.check(Query((term,)))


def test_every_term_is_said_in_words_that_parse_back(read):
    for attribute, negated in product(ATTRIBUTES, (False, True)):
        terms = [Term(attribute.name, shade, negated) for shade in attribute.shades]
        for value, shade in product(attribute.values, (None, *attribute.shades)):
            terms.append(Term(attribute.name, value.name, negated, shade))
        for term in terms:
            words = read.parser.say(term)
            entailed = {"dress": "lower_kind", "jeans": "lower_kind", "upper_kind": "sleeves"}.get(attribute.name)
            query = read(words).query
            assert [each for each in query.terms if each.attribute != entailed] == [
                replace(plain_form(term), group=ANY)
            ]
            assert not query.phrases
            assert "=" not in words or term == Term("eyewear", "none", negated=True)


@pytest.mark.parametrize("phrase", [Phrase("suitcase"), Phrase("red backpack"), Phrase("red backpack", negated=True)])
def test_phrases_are_said_in_words_that_parse_back(read, phrase):
    assert read(read.parser.say(phrase)).query.clauses == [(phrase,)]


def test_another_plugins_attributes_are_searchable(reader_with):
    own = (
        Attribute("glove_color", "person", (Value("white", ("white",)), Value("red", ("red",))), nouns=("glove",)),
        Attribute("badge", "torso", (Value("yes", ("lanyard", "id badge")), Value("no"))),
        Attribute("pose", "person", (Value("p1"), Value("p2"))),
    )
    read = reader_with((*ATTRIBUTES, *own))
    assert read.looks("red top, white gloves, no ID badges") == "!badge=yes; glove_color=white; upper_color=red"
    assert read.looks(read.parser.say(Term("pose", "p2"))) == "pose=p2"
    assert reader_with(own).looks("red gloves, red hat") == "'red hat'; glove_color=red"
