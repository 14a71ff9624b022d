import numpy as np
import pytest
from viewers import OWNER

from passerby.core.errors import UsageError
from passerby.core.search.options import Search

RED = "upper_color=red"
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
    assert set(site.ids("red jacket")[:5]) == set(shirts)
    site.searcher.mark(Search(q="red jacket"), coats[0], True, OWNER)
    site.searcher.mark(Search(q="someone in a RED coat", camera=["lobby"]), shirts[0], False, OWNER)
    answer = site.search("red top")
    first, *_, last = answer.results
    assert {result.id for result in answer.results[:5]} == set(coats)
    assert (first.id, first.mark, last.id, last.mark, last.likely) == (coats[0], True, shirts[0], False, False)
    assert [result.score for result in answer.results] == sorted((r.score for r in answer.results), reverse=True)


def test_marks_touch_no_other_description_and_can_be_taken_back(site, crowd):
    before, other = site.search("red jacket"), site.search("red jacket and hat")
    site.searcher.mark(Search(q="red jacket"), crowd[1][0], True, OWNER)
    assert site.search("red jacket and hat") == other
    site.searcher.mark(Search(q="red jacket"), crowd[1][0], None, OWNER)
    assert site.search("red jacket") == before


def test_marks_on_hidden_cameras_change_nothing(site, crowd):
    before = site.search("red jacket", allowed=["lobby"])
    site.searcher.mark(Search(q="red jacket"), crowd[1][0], True, OWNER)
    assert site.search("red jacket", allowed=["lobby"]) == before


def test_marks_work_where_there_are_no_vectors(site):
    strong, weak = site.add({RED: 0.9}), site.add({RED: 0.6})
    site.searcher.mark(Search(q="red jacket"), strong, False, OWNER)
    assert site.ids("red jacket") == [weak, strong]


@pytest.mark.usefixtures("database")
def test_more_like_this_finds_the_same_clothes_on_other_cameras(site, crowd):
    example = site.add({RED: 0.9}, "roof", vectors=wearing(COAT, 99))
    answer = site.search(like=example, camera=["lobby", "dock"])
    assert {result.id for result in answer.results[:5]} == set(crowd[1])
    assert [(term.attribute, term.value) for term in answer.query.terms] == [("upper_color", "red")]


def test_words_overrule_the_example(site, crowd):
    blue = site.add({RED: 0.01, "upper_color=blue": 0.95}, vectors=wearing(COAT, 50))
    answer = site.search("blue jacket", like=crowd[1][0])
    assert (answer.results[0].id, [term.value for term in answer.query.terms]) == (blue, ["blue"])


def test_more_like_this_is_blind_to_the_head_and_face(site):
    head = {"beard=yes": 0.99, "hat=yes": 0.99, "gender=man": 0.99}
    example = site.add({RED: 0.9} | head, vectors=wearing(COAT, 0, person=FACE, face=FACE, head=FACE))
    site.add({RED: 0.9} | dict.fromkeys(head, 0.01), vectors=wearing(COAT, 0, person=OTHER_FACE, face=OTHER_FACE))
    one, other = site.search(like=example).results
    assert one.score == other.score
    with pytest.raises(UsageError, match="faces are never compared"):
        site.search(like=site.add(head, vectors={"person": FACE, "face": FACE}))
