import re
from contextlib import suppress

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from passerby.core.errors import UsageError
from passerby.core.query.time.ranges import parse_moment
from passerby.core.text.words import listed

LOOKS = listed("""
    man woman boy old red dark light navy striped long short blonde jacket t-shirt jeans dress hat helmet hair glasses
    bag backpack smiling shoes leather bright
""")
LINKS = (*listed("a the with in wearing carrying is on all person and but"), ",", ":")
LOGIC = listed("or / maybe no not without neither nor either with-or-without")
TIMES = (
    *listed("""
        yesterday today tonight last this since from to until between after before at 2 11 30 2pm 9:30 midnight night
        morning Monday sat weekdays week hours ago now 26 December 2026-12-26 9999-12-31 0001-01-01 every
    """),
    *("2026-10-25T02:30Z", "29 February", "-", '"', "=", "30s"),
)
PLACES = listed("lobby gate-3 camera cameras downtown till zone area within 200-m-of 52.5 entrance")
UNKNOWN = ("kazoo", "ukulele", "juggling", "pogo")


def sentences(*words):
    return st.lists(st.sampled_from(words), max_size=10).map(" ".join)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.one_of(sentences(*LOOKS, *LINKS, *LOGIC, *TIMES, *PLACES, *UNKNOWN), sentences(*TIMES), st.text()))
def test_any_text_gives_a_sound_request_or_a_message(read, text):
    with suppress(UsageError):
        parse_moment(text, read.zone, read.now)
    try:
        request = read(text)
    except UsageError:
        return
    for term in request.query.terms:
        assert read.parser.say(term)
    assert all(phrase.text.strip() for phrase in request.query.phrases)
    assert not (request.since and request.until) or request.since < request.until


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    sentences(*LOOKS, *LINKS, *UNKNOWN),
    st.sampled_from(("teal", "no teal", "xylophone", "without a xylophone")),
    sentences(*LOOKS, *LINKS, *UNKNOWN),
)
def test_no_colour_or_unknown_word_is_lost(read, before, words, after):
    """Alternatives are left out, since "hat, or hat and xylophone" rightly comes to "hat"."""
    text = f"{before} {words} {after}"
    assume(not re.search(r"(?:red|navy) teal|teal (?:red|navy)", text))  # "Teal blue" is either.
    with suppress(UsageError):
        notes = " ".join(read(text).notes)
        assert words.split()[-1] in read.looks(text) + notes or "either" in notes


@settings(derandomize=True, max_examples=300, deadline=None)
@given(sentences(*LOOKS, *LINKS, *LOGIC))
def test_case_and_spacing_do_not_matter(read, text):
    with suppress(UsageError):
        assert read.looks(text) == read.looks(f" {text.upper().replace(' ', '  ')}\n")
