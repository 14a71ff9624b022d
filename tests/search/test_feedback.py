from types import SimpleNamespace

import numpy as np
import pytest
from searching import Site
from viewers import OWNER

from passerby.core.errors import UsageError
from passerby.core.sdk import Schema
from passerby.core.search.options import Search
from passerby.plugins.attributes.siglip.schema import PALETTE

RED = "upper_color=red"
NO_OTHER = {f"upper_color={value.name}": 0.01 for value in PALETTE}
COAT, SHIRT, JEANS, FACE, OTHER_FACE = np.eye(16)[:5]


def wearing(top, seed, **more):
    noise = np.random.default_rng(seed).normal(0, 0.03, (2, 16))
    return {"torso": top + noise[0], "legs": JEANS + noise[1], **more}


@pytest.fixture
def crowd(site):
    """The shirts look a little redder than the coats."""
    shirts = [site.add({RED: 0.9}, vectors=wearing(SHIRT, seed)) for seed in range(5)]
    coats = [site.add({RED: 0.8}, "dock", vectors=wearing(COAT, 10 + seed)) for seed in range(5)]
    return shirts, coats


@pytest.mark.usefixtures("database")
def test_marks_bring_up_those_like_the_right_ones_under_any_wording(site, crowd):
    shirts, coats = crowd
    assert set(site.ids("red top")[:5]) == set(shirts)
    site.searcher.mark(Search(q="red top"), coats[0], True, OWNER)
    site.searcher.mark(Search(q="someone in a RED shirt", camera=["lobby"]), shirts[0], False, OWNER)
    answer = site.search("red top")
    first, *_, last = answer.results
    assert {result.id for result in answer.results[:5]} == set(coats)
    assert (first.id, first.mark, last.id, last.mark, last.likely) == (coats[0], True, shirts[0], False, False)
    assert [result.score for result in answer.results] == sorted((r.score for r in answer.results), reverse=True)


@pytest.mark.parametrize("ranker", ["likelihood", "product"])
@pytest.mark.parametrize("right", [True, False])
def test_a_mark_hands_nobody_the_score_of_another(site, ranker, right):
    first, again = (site.add({RED: p}, vectors=wearing(COAT, seed)) for seed, p in enumerate((0.99, 0.95)))
    in_black = [site.add({RED: 0.01 * seed}, vectors=wearing(SHIRT, seed)) for seed in range(1, 6)]
    before = {result.id: result.score for result in site.search("red top", ranker=ranker).results}
    site.searcher.mark(Search(q="red top"), first, right, OWNER)
    after = {result.id: result.score for result in site.search("red top", ranker=ranker).results}
    assert before[again] <= after[again] <= before[first]
    assert max(map(after.get, in_black)) <= max(map(before.get, in_black)) < 0.1


def test_marks_touch_no_other_description_and_can_be_taken_back(site, crowd):
    before, other = site.search("red top"), site.search("red top and hat")
    site.searcher.mark(Search(q="red top"), crowd[1][0], True, OWNER)
    assert site.search("red top and hat") == other
    site.searcher.mark(Search(q="red top"), crowd[1][0], None, OWNER)
    assert site.search("red top") == before


def test_marks_on_hidden_cameras_change_nothing(site, crowd):
    before = site.search("red top", allowed=["lobby"])
    site.searcher.mark(Search(q="red top"), crowd[1][0], True, OWNER)
    assert site.search("red top", allowed=["lobby"]) == before


def test_marks_work_where_there_are_no_vectors(site):
    strong, weak = site.add({RED: 0.9}), site.add({RED: 0.6})
    site.searcher.mark(Search(q="red top"), strong, False, OWNER)
    assert site.ids("red top") == [weak, strong]


def test_marks_work_where_there_are_no_attributes(tmp_path):
    site = Site(tmp_path, {"none": SimpleNamespace(schema=Schema("made-up", ()))})
    older, newer = site.add(), site.add(at_s=9)
    site.searcher.mark(Search(), newer, False, OWNER)
    assert (site.searcher.attributes, site.ids()) == ({}, [older, newer])
    site.store.close()


@pytest.mark.usefixtures("database")
def test_more_like_this_finds_the_same_clothes_on_other_cameras(site, crowd):
    example = site.add({RED: 0.9}, "roof", vectors=wearing(COAT, 99))
    answer = site.search(like=example, camera=["lobby", "dock"])
    assert {result.id for result in answer.results[:5]} == set(crowd[1])
    assert [(term.attribute, term.value) for term in answer.query.terms] == [("upper_color", "red")]


def test_more_like_this_calls_likely_those_who_look_alike_and_not_all_in_that_colour(site):
    example, in_blue = (
        site.add(NO_OTHER | {RED: 0.9}, "roof", vectors=wearing(COAT, 99)),
        {RED: 0.01, "upper_color=blue": 0.99},
    )
    # What the example wears is read with doubt in this one, which is no reason to rule it out.
    doubtful = site.add(NO_OTHER | {RED: 0.35}, vectors=wearing(COAT, 98))
    blue = site.add(in_blue, vectors={"torso": SHIRT, "legs": SHIRT})
    same_but_for_colour = site.add(NO_OTHER | in_blue, vectors=wearing(COAT, 97))
    no_clothes = site.add({"beard=yes": 0.9})
    others = [site.add(NO_OTHER | {RED: 0.9}, vectors={"torso": SHIRT, "legs": FACE}) for _ in range(5)]
    results = {result.id: result for result in site.search(like=example, limit=99).results}
    assert all(results[each].likely and results[each].score > 0.5 for each in (example, doubtful))
    assert all(results[each].failed == ["dressed like the example"] for each in (blue, same_but_for_colour, *others))
    assert all(results[each].score < 0.5 for each in (blue, no_clothes, *others))
    assert results[no_clothes].verdict == "unseen"


def test_words_overrule_the_example(site, crowd):
    blue = site.add({RED: 0.01, "upper_color=blue": 0.95}, vectors=wearing(COAT, 50))
    answer = site.search("blue top", like=crowd[1][0])
    assert (answer.results[0].id, [term.value for term in answer.query.terms]) == (blue, ["blue"])


def test_more_like_this_is_blind_to_the_head_and_face(site):
    head = {"beard=yes": 0.99, "hat=yes": 0.99, "gender=man": 0.99}
    example = site.add({RED: 0.9} | head, vectors=wearing(COAT, 0, person=FACE, face=FACE, head=FACE))
    site.add({RED: 0.9} | dict.fromkeys(head, 0.01), vectors=wearing(COAT, 0, person=OTHER_FACE, face=OTHER_FACE))
    one, other = site.search(like=example).results
    assert one.score == other.score
    with pytest.raises(UsageError, match="faces are never compared"):
        site.search(like=site.add(head, vectors={"person": FACE, "face": FACE}))
