import json

import numpy as np
import pytest
from searching import PLAIN, UMBRELLA, Site, Wordless

from passerby.core.errors import PasserbyError, UsageError
from passerby.core.sdk import Provider, Term

RED, BLUE_LEGS, HAT = "upper_color=red", "lower_color=blue", "hat=yes"
BY_ATTRIBUTES = ["likelihood", "product", "tfidf", "pairwise"]


@pytest.mark.parametrize("ranker", BY_ATTRIBUTES)
def test_each_colour_counts_only_on_its_own_garment(site, ranker):
    right = site.add({RED: 0.9, BLUE_LEGS: 0.9, "upper_color=blue": 0.02, "lower_color=red": 0.02})
    reverse = site.add({RED: 0.02, BLUE_LEGS: 0.02, "upper_color=blue": 0.9, "lower_color=red": 0.9})
    results = site.search("red top and blue bottoms", ranker=ranker).results
    assert [(result.id, result.likely) for result in results] == [(right, True), (reverse, False)]
    assert 1 >= results[0].score > results[1].score >= 0


@pytest.mark.parametrize("ranker", BY_ATTRIBUTES)
@pytest.mark.parametrize("words", ["hat", "without a hat"])
def test_what_was_not_seen_ranks_between_yes_and_no_and_alone_is_not_likely(site, words, ranker):
    yes, unseen, no = (site.add({HAT: p, "hat=no": 1 - p}) for p in (0.98, np.nan, 0.02))
    results = site.search(words, ranker=ranker).results
    assert [result.id for result in results] == ([yes, unseen, no] if words == "hat" else [no, unseen, yes])
    assert [result.likely for result in results] == [True, False, False]
    assert [result.matches[0].probability for result in results] == [
        pytest.approx(0.98, abs=0.01),
        None,
        pytest.approx(0.02, abs=0.01),
    ]


def test_a_long_description_keeps_its_likely_matches_but_one_failing_term_rules_one_out(site):
    columns = [RED, BLUE_LEGS, HAT, "backpack=yes", "gender=woman", "sleeves=long", "hair_length=long", "mask=yes"]
    terms = [Term(*column.split("=")) for column in columns]
    fair = site.add(dict.fromkeys(columns, 0.7))
    site.add(dict.fromkeys(columns, 0.99) | {RED: 0.05})
    answer = site.search(terms=terms)
    assert (answer.likely, answer.results[0].id, answer.results[0].likely) == (1, fair, True)


def test_two_colours_may_each_be_weak_but_both_must_be_there(site):
    both = site.add({RED: 0.45, "upper_color=blue": 0.35})
    site.add({RED: 0.99, "upper_color=blue": 0.05})
    answer = site.search("red and blue jacket")
    assert (answer.likely, answer.results[0].id) == (1, both)


def test_nobody_is_likely_when_nobody_fits(site):
    for probability in (0.01, 0.1, 0.2):
        site.add({"upper_color=yellow": probability})
    answer = site.search("yellow jacket")
    assert (answer.total, answer.likely) == (3, 0)


def test_alternatives_of_one_attribute_add_up(site):
    torn = site.add({"lower_kind=shorts": 0.25, "lower_kind=skirt": 0.25})
    site.add({"lower_kind=shorts": 0.45, "lower_kind=skirt": 0.001})
    first = site.search("shorts or skirt", ranker="product").results[0]
    assert (first.id, first.score) == (torn, pytest.approx(0.5, abs=0.02))


def test_one_seen_alternative_is_enough(site):
    site.add({HAT: 0.9})
    assert site.search("hat or backpack").likely == 1


def test_a_shade_narrows_its_colour(site):
    navy = site.add({"upper_color=blue": 0.8, "upper_color=dark": 0.9})
    site.add({"upper_color=blue": 0.95, "upper_color=dark": 0.05})
    answer = site.search("navy jacket")
    assert (answer.likely, answer.results[0].id) == (1, navy)
    assert answer.results[0].matches[0].probability == pytest.approx(0.72, abs=0.02)
    assert site.ids("dark jacket")[0] == navy


@pytest.mark.usefixtures("database")
def test_free_text_joins_the_other_terms_and_explains_itself(site):
    both = site.add({RED: 0.9}, vectors={"person": UMBRELLA})
    red_only = site.add({RED: 0.99}, vectors={"person": PLAIN})
    site.add({RED: 0.01}, vectors={"person": UMBRELLA})
    no_vector = site.add({RED: 0.9})
    answer = site.search("red top with a kite")
    evidence = {result.id: result.matches[-1] for result in answer.results}
    assert (answer.query.text, answer.results[0].id) == ("kite", both)
    assert [result.verdict for result in answer.results] == ["fits", "fits_as_seen", "fits_as_seen", "fails"]
    assert (evidence[both].value, evidence[no_vector].probability) == ("kite", None)
    assert evidence[both].probability > 0.9
    assert site.ids("red top without a kite")[0] == red_only


@pytest.mark.usefixtures("database")
def test_vectors_of_another_model_are_not_compared_with_words(site):
    site.add(vectors={"person": UMBRELLA}, plugin="other")
    site.add(vectors={"person": np.ones(3)})
    assert [result.matches[0].probability for result in site.search("kite").results] == [None, None]


def test_free_text_without_a_text_encoder_says_what_to_do(tmp_path):
    site = Site(tmp_path, {"colours": Wordless()})
    site.add()
    with pytest.raises(UsageError, match=r"kite.*siglip"):
        site.search("kite")


@pytest.mark.usefixtures("database")
def test_the_sentence_ranker_sees_only_vectors(site):
    near = site.add({RED: 0.01}, vectors={"person": UMBRELLA})
    far = site.add({RED: 0.99}, vectors={"person": PLAIN})
    assert site.ids("red top", ranker="sentence") == [near, far]


def test_tfidf_counts_what_is_rare_on_that_camera_for_more(site):
    for _ in range(40):
        site.add({HAT: 0.99}, "dock")
        site.add({HAT: 0.01}, "lobby")
    rare = site.add({HAT: 0.9}, "lobby")
    assert site.ids("hat", ranker="tfidf")[0] == rare


def test_the_default_ranker_forgives_a_doubt_about_what_everyone_there_has(site):
    for _ in range(60):
        site.add({"sleeves=short": 0.99, HAT: 0.01})
    hat_sure, sleeves_sure = site.add({"sleeves=short": 0.6, HAT: 0.9}), site.add({"sleeves=short": 0.95, HAT: 0.6})
    assert site.ids("short sleeves and hat", ranker="product")[:2] == [sleeves_sure, hat_sure]
    assert site.ids("short sleeves and hat")[:2] == [hat_sure, sleeves_sure]


def test_pairwise_doubts_a_woman_whose_other_attributes_are_those_of_men(site):
    agreeing = site.add({"gender=woman": 0.6, "lower_kind=skirt": 0.95, "hair_length=long": 0.95})
    site.add({"gender=woman": 0.62, "lower_kind=skirt": 0.01, "hair_length=long": 0.01})
    assert site.ids("woman", ranker="pairwise")[0] == agreeing


def test_a_form_and_words_make_one_description(site):
    site.add()
    terms = [Term("hat", "yes", group=1), Term("mask", "yes", group=1)]
    read = site.search("red or blue jacket", terms=terms).query.terms
    assert read[0].group == read[1].group != read[2].group == read[3].group
    with pytest.raises(UsageError, match="mauve"):
        site.search(terms=[Term("hat", "mauve")])


def test_a_broken_or_unknown_ranker_is_named(site):
    class Short:
        def score(self, query, candidates):
            return np.zeros(len(candidates) - 1)

    site.add()
    site.registry.rankers.providers["short"] = Provider("short", Short)
    with pytest.raises(PasserbyError, match="short"):
        site.search("hat", ranker="short")
    with pytest.raises(UsageError, match="likelihood"):
        site.search(ranker="best")


def test_the_answer_has_the_public_names(site):
    sighting = site.add({RED: 0.93}, at_s=12.4)
    answer = json.loads(site.search("red top", since="2026-12-26T13:00").model_dump_json())
    (result,) = answer["results"]
    assert (answer["total"], answer["likely"], answer["next"]) == (1, 1, None)
    assert answer["query"]["since"] == "2026-12-26T12:00:00Z"
    assert answer["query"]["terms"][0].items() >= {"attribute": "upper_color", "value": "red", "negated": False}.items()
    expected = {"id": sighting, "camera": "lobby", "start": "2026-12-26T12:00:12.400000Z", "offset": 12.4}
    expected |= {"box": [100, 100, 140, 200], "thumbnail": f"/api/sightings/{sighting}/thumbnail", "likely": True}
    assert result.items() >= expected.items()
