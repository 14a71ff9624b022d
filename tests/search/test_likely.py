"""Who is likely, why, and what the answer says when nobody is."""

from zoneinfo import ZoneInfo

import numpy as np
import pytest
from searching import PLAIN, UMBRELLA, KnowsParts, Site
from viewers import OWNER

from passerby.cli.search import show
from passerby.core.sdk import Phrase, Query, Term
from passerby.core.search.options import Search
from passerby.core.search.ranking import candidates

RED, WOMAN, HAT = "upper_color=red", "gender=woman", "hat=yes"
HER = {RED: 0.9, WOMAN: 0.9}
SUITS = np.eye(8)[2]


def verdicts(answer):
    return {result.id: (result.verdict, result.failed, result.unconfirmed) for result in answer.results}


@pytest.fixture
def comparing(tmp_path):
    site = Site(tmp_path, {"siglip": KnowsParts()})
    yield site
    site.store.close()


def test_each_result_fits_fits_as_far_as_was_seen_or_fails_on_a_named_term(site):
    seen, hidden, hatted = (site.add(HER | {HAT: p}) for p in (0.02, np.nan, 0.95))
    other, nothing = site.add({RED: 0.01, WOMAN: 0.9}), site.add({"mask=yes": 0.5})
    answer = site.search("woman in a red top, no hat")
    found = verdicts(answer)
    assert [result.id for result in answer.results if result.likely] == [seen, hidden]
    assert found[seen] == ("fits", [], [])
    assert found[hidden] == ("fits_as_seen", [], ["no hat"])
    assert found[hatted] == ("fails", ["no hat"], [])
    assert found[other] == ("fails", ["red top"], ["no hat"])
    assert found[nothing][:2] == ("unseen", [])
    assert (answer.likely, answer.obstacle, answer.exact) == (2, None, True)


@pytest.mark.parametrize("more", ['"holding papers"', '"tall", "slim", "walking"', "no glasses", "beard", "t-shirt"])
def test_a_weak_phrase_a_hint_or_an_unseen_part_rules_nobody_out(site, more):
    random = np.random.default_rng(0)
    for red, woman in random.random((30, 2)):
        site.add({RED: red, WOMAN: woman, "sleeves=short": 0.01}, vectors={"person": PLAIN})

    def likely(text):
        return {result.id for result in site.search(text, limit=30).results if result.likely}

    assert 3 < len(likely("woman in a red top")) < 27
    assert likely(f"woman in a red top, {more}") == likely("woman in a red top")


def test_likely_does_not_depend_on_who_else_was_found(comparing):
    random, looks = np.random.default_rng(0), ("person", "torso", "legs")
    own = [
        comparing.add({RED: red, WOMAN: woman}, vectors=dict(zip(looks, random.random((3, 8)), strict=True)))
        for red, woman in random.random((20, 2))
    ]
    searches = [{"q": "woman in a red top"}, {"q": 'woman in a red top, "striding"'}, {"like": own[0]}]
    before = [verdicts(comparing.search(limit=99, **search)) for search in searches]
    for _ in range(60):
        comparing.add({RED: 0.99, WOMAN: 0.99}, vectors=dict.fromkeys(looks, SUITS))
    for search, earlier in zip(searches, before, strict=True):
        assert {verdict for verdict, *_ in earlier.values()} > {"fails"}
        assert verdicts(comparing.search(limit=99, **search)).items() >= earlier.items()


@pytest.mark.parametrize("text", ['"kite"', 'woman with a "kite"', 'woman with no hat, with a "kite"'])
def test_a_phrase_that_is_all_that_sets_someone_apart_is_needed(site, text):
    with_it, without = (site.add({WOMAN: 0.9, HAT: 0.01}, vectors={"person": x}) for x in (UMBRELLA, PLAIN))
    no_picture = site.add({WOMAN: 0.9, HAT: 0.01})
    assert verdicts(site.search(text)) == {
        with_it: ("fits", [], []),
        without: ("fails", ["kite"], []),
        no_picture: ("unseen", [], ["kite"]),
    }


def test_something_that_was_denied_rules_out_whoever_clearly_has_it(site):
    without, with_it = (site.add(HER, vectors={"person": x}) for x in (PLAIN, UMBRELLA))
    found = verdicts(site.search('woman in a red top, without "kite"'))
    assert (found[without][0], found[with_it][:2]) == ("fits", ("fails", ["not kite"]))


def test_the_whole_sentence_helps_a_doubtful_term_but_not_a_contradicted_one(comparing):
    suits, plain = (comparing.add({RED: 0.25, WOMAN: 0.8}, vectors={"person": x}) for x in (SUITS, PLAIN))
    contradicted = comparing.add({RED: 0.02, WOMAN: 0.99}, vectors={"person": SUITS})
    answer = comparing.search('woman in a red top, "striding"')
    results = {result.id: result for result in answer.results}
    assert [results[each].likely for each in (suits, plain, contradicted)] == [True, False, False]
    assert (results[suits].resemblance, results[plain].resemblance) == (pytest.approx(1, abs=0.001), 0.5)
    assert results[plain].failed == results[contradicted].failed == ["red top"]


def test_the_sentence_orders_equals_and_the_text_model_never_sees_what_it_denies(comparing):
    suits, plain = (comparing.add(HER | {HAT: 0.1}, vectors={"person": x}) for x in (SUITS, PLAIN))
    encoder = comparing.registry.active_describers["siglip"]
    assert (comparing.ids("woman in a red top, no hat"), encoder.sentences) == ([plain, suits], [])
    assert comparing.ids('woman in a red top, "striding", no hat', terms=[Term("mask", "no")]) == [suits, plain]
    (sentence,) = encoder.sentences
    assert ("red" in sentence, "hat" in sentence, "mask" in sentence) == (True, False, False)


def test_a_doubtful_detail_rules_nobody_out_unless_it_is_all_that_sets_them_apart(site):
    her = site.add(HER | {"lower_color=blue": 0.9, "shoe_color=white": 0.15})
    assert verdicts(site.search("woman in a red top, blue bottoms and white shoes"))[her][0] == "fits_as_seen"
    assert verdicts(site.search("woman in white shoes"))[her][:2] == ("fails", ["white shoes"])


def test_a_long_description_counts_whole_and_attributes_stay_exact_in_a_large_store(comparing, monkeypatch):
    text = "The woman has long hair and is wearing a red top, blue bottoms and a hat."
    plain, suiting = (comparing.add(HER, at_s=-n, vectors={"person": x}) for n, x in enumerate((PLAIN, SUITS)))
    two_colours = comparing.add(HER | {"upper_color=green": 0.95}, at_s=1, vectors={"person": PLAIN})
    assert comparing.ids(text) == [suiting, plain, two_colours]
    monkeypatch.setattr(candidates, "MOST_COMPARED", 2)
    answer = comparing.search(text)
    assert (answer.exact, {result.resemblance for result in answer.results}) == (True, {None})


def test_a_phrase_is_compared_with_the_part_that_it_describes(comparing):
    on_legs = comparing.add(vectors={"person": PLAIN, "legs": UMBRELLA})
    elsewhere, cut_off = comparing.add(vectors={"person": UMBRELLA, "legs": PLAIN}), comparing.add()
    query = Query(phrases=(Phrase("ripped", part="legs"),))
    found = [comparing.searcher.sighting(each, OWNER, query).verdict for each in (on_legs, elsewhere, cut_off)]
    assert found == ["fits", "fails", "unseen"]


def test_with_no_likely_match_the_answer_names_the_term_that_excluded_most(site, capsys):
    for woman in (0.99, 0.99, 0.99, 0.01):
        site.add({WOMAN: woman, "upper_color=yellow": 0.01})
    obstacle = (answer := site.search("woman in a yellow top")).obstacle
    assert (obstacle.words, obstacle.share, obstacle.unseen) == ("yellow top", 1, False)
    show(answer, ZoneInfo("UTC"))
    printed = capsys.readouterr().out
    assert '"yellow top" ruled out 100% of them' in printed
    assert "fails on woman, yellow top" in printed

    obstacle = site.search("beard").obstacle
    assert (obstacle.words, obstacle.share, obstacle.unseen) == ("beard", 1, True)
    assert site.search("beard", camera=["dock"]).obstacle is None


@pytest.mark.parametrize("text", ["", "red top"])
def test_someone_who_was_marked_wrong_fails_on_no_term(site, text):
    her = site.add(HER)
    site.searcher.mark(Search(q=text), her, False, OWNER)
    answer = site.search(text)
    assert (verdicts(answer), answer.obstacle) == ({her: ("fails", [], [])}, None)


@pytest.mark.parametrize(
    ("search", "is_exact"),
    [
        ({"q": "woman in a red top"}, True),
        ({"q": '"kite"'}, False),
        ({"q": 'red top, without "kite"'}, False),
        ({"q": "red top", "ranker": "sentence"}, False),
        ({}, False),
    ],
)
def test_an_answer_that_rests_on_estimates_says_so(site, monkeypatch, search, is_exact):
    sightings = [site.add(HER, vectors=dict.fromkeys(("person", "torso", "legs"), x)) for x in np.eye(8)]
    search = search or {"like": sightings[0]}
    assert (site.search(**search).exact, site.search(**search).query.notes) == (True, [])
    monkeypatch.setattr(candidates, "MOST_COMPARED", 4)
    answer = site.search(**search)
    assert answer.exact == site.searcher.histogram(Search(**search), OWNER).exact == is_exact
    assert any("can be missed" in note for note in answer.query.notes) != is_exact
