"""What the page does with the words of a search: a refusal, and one word for several values."""

from browsing import press, search
from playwright.sync_api import expect
from worlds import RED


def test_one_click_searches_without_the_refused_words(world, sign_in):
    wanted = world.sighting(values=RED)
    page = sign_in(expected=["status of 400"])
    search(page, "A tall Asian person in a red top. They have light skin.")
    expect(page.get_by_role("alert")).to_contain_text("profiling")
    press(page, "Search without those words")
    expect(page.get_by_role("combobox")).to_have_value("A tall person in a red top.")
    expect(page.locator(f".tile[data-id='{wanted}']")).to_be_visible()
    expect(page.get_by_text('"tall" was left out')).to_be_visible()
    search(page, "Asian")
    expect(page.get_by_role("alert")).to_contain_text("profiling")
    expect(page.get_by_role("button", name="Search without those words")).to_have_count(0)


def test_only_a_refusal_carries_the_rest_of_the_query(world):
    errors = [world.client().get("/api/search", params={"q": q}).json()["error"] for q in ("asian man", "hat without")]
    assert [error.get("without", "absent") for error in errors] == ["man", "absent"]


def test_a_word_for_several_values_is_one_chip_and_survives_an_edit(world, sign_in):
    world.sighting()
    page = sign_in()
    search(page, "someone with a bag and a hat")
    expect(page.locator(".chip")).to_have_text(["bag", "hat"])
    press(page, "Remove hat")
    expect(page.get_by_role("combobox")).to_have_value("bag")
