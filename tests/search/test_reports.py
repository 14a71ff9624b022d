"""Counts, the histogram and exports say what a search of the same time and place would."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from stores import NOON, add_feed, add_sighting

from passerby import Passerby, UsageError
from passerby.cli import main
from passerby.core.search import engine
from passerby.core.search.options import Search
from passerby.core.store.queries import sightings as queries

RED = {"upper_color=red": 0.97, "upper_color=blue": 0.02, "upper_color=dark": 0.8}
BLUE = {"upper_color=red": 0.02, "upper_color=blue": 0.97}
HOUR = timedelta(hours=1)
PLACES = """
[cameras.lobby]
area = "station"
zones = {left = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], right = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
[cameras.hall]
area = "station"
"""


@pytest.fixture
def site(open_site):
    return open_site(PLACES)


def add(site, feed, values=RED, **more):
    return add_sighting(site.store, feed, values, plugin="colours", **more)


def table(counts, *names):
    return [tuple(getattr(row, name) for name in names) for row in counts.counts]


def exported(site, text="", **options):
    return list(csv.DictReader(io.StringIO("".join(site.export_sightings(text, **options)))))


def test_each_sighting_counts_once_and_an_hour_that_was_not_searched_says_so(site):
    first, second = add_feed(site.store, seconds=5400), add_feed(site.store, start=NOON + 3 * HOUR)
    add(site, first, at_s=3590, seconds=60)
    add(site, first, BLUE, at_s=3600)
    add(site, second, at_s=10, box=(500, 100, 540, 200))
    add(site, add_feed(site.store, "hall"))
    add(site, add_feed(site.store, "yard"))
    lobby = site.counts("red top", camera="lobby")
    assert table(lobby, "sightings", "likely", "searched_s") == [(1, 1, 3600), (1, 0, 1800), (0, 0, 0), (1, 1, 3600)]
    assert table(lobby, "since") == [(NOON + hours * HOUR,) for hours in range(4)]
    assert table(site.counts(every="day", by="area"), "area", "sightings", "searched_s") == [
        ("station", 4, 12600),
        (None, 1, 3600),
    ]
    assert table(site.counts(every="day", by="site"), "camera", "sightings") == [(None, 5)]
    zones = site.counts("red top", every="day", by="zone")
    assert table(zones, "camera", "zone", "sightings", "likely") == [("lobby", "left", 2, 1), ("lobby", "right", 1, 1)]
    # The one who came at 13:59:50 on the site's clock was still there at 14:00.
    for asked in ({"since": NOON + HOUR, "until": NOON + 2 * HOUR}, {"text": "Saturdays 2pm to 3pm"}):
        assert table(site.counts(camera="lobby", **asked), "since", "sightings")[0] == (NOON + HOUR, 2)
    with pytest.raises(UsageError, match="None of these cameras has a zone"):
        site.counts(by="zone", camera="hall")


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("Asia/Kolkata", "2026-10-25", 24),
        ("America/Santiago", "2026-09-06", 23),  # It has no midnight.
        ("Australia/Lord_Howe", "2026-10-04", 23.5),
    ],
)
def test_hours_and_days_are_those_of_the_sites_clock(tmp_path, zone, day, hours):
    (tmp_path / "passerby.toml").write_text(f'timezone = "{zone}"\nattributes = ["colours"]')
    with Passerby(tmp_path) as site:
        feed = add_feed(site.store, start=datetime.fromisoformat(day).replace(tzinfo=UTC) - 48 * HOUR, seconds=432_000)
        add(site, feed, at_s=53 * 3600)

        def that_day(every):
            rows = site.counts(every=every).counts
            return [row for row in rows if str(row.since.astimezone(site.config.timezone).date()) == day]

        (whole,), hourly = that_day("day"), that_day("hour")
        assert (whole.until - whole.since, whole.searched_s, whole.sightings) == (hours * HOUR, hours * 3600, 1)
        assert len(hourly) == round(hours)
        assert sum(row.searched_s for row in hourly) == whole.searched_s
        assert sum(row.since.astimezone(site.config.timezone).minute > 0 for row in hourly) == (hours == 23.5)


def test_a_bar_holds_whoever_a_search_of_its_stretch_finds(site):
    feed = add_feed(site.store, seconds=100)
    add(site, feed, at_s=3.5, seconds=57)
    add(site, feed, BLUE, at_s=20, seconds=2)
    bins = site.searcher.histogram(Search(q="red top"), site.viewer).bins
    for each in bins[1:65:3]:
        found = site.search("red top", since=each.since, until=each.until)
        assert (each.total, each.likely) == (found.total, found.likely)
    assert [sum(getattr(each, name) for each in bins) for name in ("arrived", "arrived_likely")] == [2, 1]


def test_the_days_between_unrelated_clips_are_no_gap_and_have_no_counts(site):
    for days in (0, 9):
        add(site, add_feed(site.store, "phone", NOON - 24 * days * HOUR, seconds=20))
    chart = site.searcher.histogram(Search(camera=["phone"]), site.viewer)
    assert chart.coverage[0].gap_count == 0
    assert [until - since for since, until in chart.footage[0].stretches] == [timedelta(seconds=20)] * 2
    assert table(site.counts(), "sightings", "searched_s") == [(1, 20)] * 2


def test_an_export_read_in_parts_holds_the_searchs_results_in_order_of_time(database, site, monkeypatch):
    feeds = [add_feed(site.store, camera) for camera in ("lobby", "hall")]
    for number in range(23):
        add(site, feeds[number % 2], RED if number % 3 else BLUE, at_s=number * 7 % 10 * 60)
    wrong = site.search("red top").results[0].id
    site.mark("red top", wrong, False)
    whole = exported(site, "red top")
    assert {row["id"]: float(row["score"]) for row in whole} == {
        result.id: result.score for result in site.search("red top", limit=99).results
    }
    monkeypatch.setattr(engine, "MOST_COMPARED", 5)
    monkeypatch.setattr(engine, "RESULTS_AT_ONCE", 2)
    monkeypatch.setattr(queries, "KEYS_AT_ONCE", 2)
    for options in ({}, {"zone": "left"}, {"area": "station", "since": "2026-12-26 13:03"}, {"until": NOON}):
        rows, found = exported(site, "red top", **options), site.search("red top", limit=99, **options)
        assert sorted((x["id"], x["likely"] == "true") for x in rows) == sorted((x.id, x.likely) for x in found.results)
        assert [row["start"] for row in rows] == sorted(row["start"] for row in rows)
    assert len(exported(site, "red top", likely=True)) == site.search("red top").likely == 14

    pieces = site.export_sightings(format="jsonl")
    next(pieces)
    site.erase(sighting=whole[3]["id"])
    assert len(lines := "".join(pieces).splitlines()) == 20
    assert whole[3]["id"] not in str(lines)


def test_the_command_writes_descriptions_and_keeps_text_from_becoming_a_formula(site, capsys):
    sighting = add(site, add_feed(site.store, '=SUM(1,"2")', location="@süd\n.mp4"))

    def run(*words):
        assert main(["--data", str(site.store.folder), "export", *words]) == 0
        return capsys.readouterr().out

    (row,), (counted,) = (csv.DictReader(io.StringIO(run(what))) for what in ("sightings", "counts"))
    assert (row["camera"], row["source"], counted["camera"]) == ('\'=SUM(1,"2")', "'@süd\n.mp4", row["camera"])
    assert (row["start"], row["upper_color"], row["lower_color"]) == ("2026-12-26T13:00:00+01:00", "red", "")
    line = json.loads(run("sightings", "--format", "jsonl"))
    assert (line["camera"], line["description"]["lower_color"]) == ('=SUM(1,"2")', None)
    assert line["description"]["upper_color"]["red"] == float(row["upper_color_probability"]) > 0.96
    assert json.loads(run("description", sighting)) == {name: line[name] for name in ("description", "shades")}


def test_no_formula_begins_after_a_semicolon_where_that_parts_the_cells(site):
    add(site, add_feed(site.store, "a;=1+1;b", location='/c; "@d\n-2.mp4'))
    (row,) = exported(site)
    assert (row["camera"], row["source"]) == ("a;'=1+1;b", "/c;' \"@d\n'-2.mp4")


def test_the_command_warns_of_options_that_leave_nothing_to_export(site, capsys):
    add(site, add_feed(site.store, "yard"))
    assert main(["--data", str(site.store.folder), "export", "sightings", "--camera", "yard", "--area", "station"]) == 0
    assert "No camera lies in the place" in capsys.readouterr().err
