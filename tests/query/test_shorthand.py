"""Queries as they stand in reports and logs read the same as their plain English."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.config import Camera
from passerby.core.errors import UsageError
from passerby.core.query.shorthand import write_out


def meaning(read, text):
    request = read(text)
    return read.looks(text), request.since, request.until, request.weekly, request.cameras


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("Subj: M, 30s, LSW blk jkt, blu jeans", "young man, black jacket, blue jeans"),
        ("F 30-35 brn hair grn jkt", "young woman, brown hair, green jacket"),
        ("lt. blue s/s shirt, dk. pants", "light blue short-sleeved shirt, dark pants"),
        ("male, 45 y/o, 6'2, 200 lbs, b&w top", "middle-aged man, black and white top"),
        ("twenty-five year old woman w backpack", "young woman with a backpack"),
        ("man in his mid to late 60s", "senior man"),
        ("male 18-20 red top yesterday", "young man, red top, yesterday"),
        ("red top, 18-20, hat, yesterday", "red top, young, hat, yesterday"),
        ("wasn't carrying anything, red coat", "no bag, red coat"),
        ("any colour but black jacket", "not black jacket"),
        ("red jacket !hat", "red jacket, no hat"),
        ("Hat: unknown; Beard: yes", "beard"),
        ("not sure if wearing glasses, red top", "red top"),
        ("dark blonde woman", "blond woman"),
        ("woman in red, man in blue", "woman in red or man in blue"),
        ("man wihtout glases", "man without glasses"),
        ("blackhoodie yesterdy", "black hoodie yesterday"),
        ("26DEC26 1400", "26 December 2026 at 2pm"),
        ("26-Dec-2026 14:00", "26 December 2026 at 2pm"),
        ("20261226", "26 December 2026"),
        ("fri 10p-2a", "Friday 10pm to 2am"),
        ("yday 14.30", "yesterday at 2:30pm"),
        ("yesterday pm", "yesterday 12:00 to 24:00"),
        ("mon-wed", "Monday to Wednesday"),
        ("next Monday", "2027-01-04"),
        ("2 nights ago", "Thursday night"),
        ("early hours of Friday", "Friday 00:00 to 06:00"),
        ("last hour and a half", "last 90 minutes"),
        ("past forty-eight hours", "last 48 hours"),
        ("gate 3 or lobby 2-4pm", "at gate 3 or lobby, 2pm to 4pm"),
        ("all cameras but the lobby", "not at the lobby"),
        ("from lobby to garden", "at lobby or garden"),
        ("cameras 02 and 7", "cam 2 or camera 7"),
    ],
)
def test_shorthand_reads_as_plain_english(read, typed, plain):
    assert meaning(read, typed) == meaning(read, plain)


@pytest.mark.parametrize("text", ["outside 9am-5pm", "after hours", "yesterday 14:00Z", "wasn't there, red coat"])
def test_what_could_be_read_as_its_opposite_is_an_error(read, text):
    with pytest.raises(UsageError):
        read(text)


@pytest.mark.parametrize("word", ["crocs", '"jaket"', '"jkt"', "asics"])
def test_brands_and_quoted_words_are_searched_as_typed(read, word):
    assert read.looks(f"hat, {word}") == f"'{word.strip(chr(34))}'; hat=yes"
    (phrase,) = read(f"hat, {word}").query.phrases
    assert read(read.parser.say(phrase)).query.phrases == (phrase,)


@pytest.mark.parametrize(
    ("text", "cameras"),
    [
        ("white logo on the back", None),
        ("man seen from the back", None),
        ("man in office clothes", None),
        ("man in North Face", None),
        ("man at the back", ("back",)),
        ("red coat in the office", ("office",)),
        ("red coat at Blk 5", ("Blk 5",)),
        ("channel 1", ("ch01",)),
    ],
)
def test_cameras_named_like_words(read, text, cameras):
    known = dict.fromkeys(["back", "office", "north", "Blk 5", "ch01"], Camera())
    assert read.parser.parse(text, read.now, known).cameras == cameras


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["blk", "w", "M", "lt.", "forty", "eİght", "3p", "30ish", "red", "hat", ",", "25"])))
def test_quotes_keep_any_shorthand_and_the_words_of_a_reading_read_the_same(read, words):
    text = " ".join(words)
    assert write_out(f'a "{text}"', (), ()) == f'a "{text}"'
    try:
        request = read(text)
    except UsageError:
        return
    if not request.query.phrases and not request.words.time:
        again = read(request.words.description).query
        assert again.clauses == request.query.clauses
