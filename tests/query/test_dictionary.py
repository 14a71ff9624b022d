import pytest

from passerby.core.errors import RefusedError, UsageError

SPANISH = """
adjectives_follow_nouns = true
[words]
hombre = "man"
con = "with"
sin = "without"
y = "and"
ni = "nor"
chaqueta = "jacket"
"pantalón" = "trousers"
gafas = "glasses"
gorra = "cap"
roja = "red"
negro = "black"
"azul claro" = "light blue"
"de negro" = "in black"
ayer = "yesterday"
"en el vestíbulo" = "at lobby"
"""


@pytest.fixture
def with_dictionary(reader_with, tmp_path):
    def make(text, encoding="utf-8"):
        path = tmp_path / "words.toml"
        path.write_text(text, encoding, newline="\r\n")
        return reader_with(dictionary=path)

    return make


def test_another_language_with_adjectives_after_nouns(with_dictionary):
    read = with_dictionary(SPANISH, "utf-8-sig")
    text = "Hombre con chaqueta roja y PANTALÓN azul claro, sin gafas ni gorra, ayer en el vestíbulo"
    assert read.looks(text) == read.looks("man, red jacket, light blue trousers, no glasses, no hat")
    assert (read(text).since, read(text).cameras) == (read("yesterday").since, ("lobby",))
    assert read.looks("chaqueta roja gorra") == read.looks("red jacket, hat")
    assert read.looks("hombre de negro") == "gender=man; upper_color=black"
    assert read.looks("top, red hat") == "'top'; hat_color=red"


def test_script_without_spaces(with_dictionary):
    read = with_dictionary('[words]\n"红色" = "red"\n"夹克" = "jacket"\n"男人" = "man"\n"穿" = "wearing"\n"的" = ""')
    assert read.looks("穿红色夹克的男人") == read.looks("man in a red jacket")


def test_own_words_leave_longer_words_and_camera_names_alone(with_dictionary):
    read = with_dictionary('[words]\nkit = "green top and white shorts"\ngate = "door"')
    assert read.looks("in kit with a kite") == "'kite'; lower_color=white; lower_kind=shorts; upper_color=green"
    assert read("at gate-3").cameras == ("gate-3",)


@pytest.mark.parametrize("text", ["hombre negro", "code9", "asian", "boss"])
def test_dictionary_cannot_get_round_a_refusal(with_dictionary, text):
    read = with_dictionary(SPANISH + 'code9 = "black man"\nasian = "black hair"\nboss = "John Smith"')
    with pytest.raises(RefusedError):
        read(text)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ('rot = "red"', "utf-8", r"under \[words\]"),
        ('[words]\ngrün = "green"', "utf-8", "needs quotes"),
        ('[words]\n"grün" = "green"', "utf-16", "Save it as UTF-8"),
    ],
)
def test_bad_dictionary_names_the_cause(with_dictionary, text, encoding, message):
    with pytest.raises(UsageError, match=message):
        with_dictionary(text, encoding)


def test_missing_dictionary_names_the_setting(reader_with, tmp_path):
    with pytest.raises(UsageError, match="`dictionary`"):
        reader_with(dictionary=tmp_path / "none.toml")
