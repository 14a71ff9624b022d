import io
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from stores import add_feed
from traces import add_person, days_ago, stored_ids

from passerby.cli import main

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize("words", [[], ["--yes"]])
def test_a_day_ago_is_24_hours_ago_and_the_stretch_is_shown_first(site, monkeypatch, capsys, words):
    _, young = (add_person(site.store, add_feed(site.store, start=days_ago(days))) for days in (1.001, 0.9999))
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert main(["erase", "--data", str(site.store.folder), "--until", "1 day ago", *words]) == 0
    assert stored_ids(site.store) == {young}
    shown = re.search(r"1 sighting of every camera from the beginning until (\S+ [\d:+]+)", capsys.readouterr().err)
    assert abs(datetime.fromisoformat(shown[1]) - days_ago(1)) < timedelta(seconds=8)


@pytest.mark.parametrize(
    ("since", "until", "read"),
    [
        (None, "1 day ago", [None, "03-30 00:30+0200"]),
        ("2 days ago", "1.5 days ago", ["03-28 23:30+0100", "03-29 12:30+0200"]),
        (None, "2 Weeks ago", [None, "03-16 23:30+0100"]),
        (None, "2 months ago", [None, "01-30 23:30+0100"]),
        (None, "yesterday", [None, "03-30 00:00+0200"]),
        (None, "last 2 hours", [None, "03-30 22:30+0200"]),
        ("2026-03-01", "2026-03-03", ["03-01 00:00+0100", "03-03 00:00+0100"]),
        ("yesterday", "yesterday", ["03-30 00:00+0200", "03-31 00:00+0200"]),
        ("2026-03-01 09:00", "3pm", ["03-01 09:00+0100", "03-01 15:00+0100"]),
        ("2025-10-26 02:30", None, ["10-26 02:30+0100", None]),
        ("2025-10-26 02:30+02:00", None, ["10-26 02:30+0200", None]),
        (None, "2025-10-26 02:30", [None, "10-26 02:30+0200"]),
    ],
)
def test_no_time_is_read_more_widely_than_it_was_typed(since, until, read):
    from passerby.core.query.time.narrow import parse_narrow_span

    span = parse_narrow_span(since, until, BERLIN, datetime(2026, 3, 30, 22, 30, tzinfo=UTC))
    assert [moment and f"{moment.astimezone(BERLIN):%m-%d %H:%M%z}" for moment in span] == read


def test_expire_says_what_goes(site, capsys):
    add_person(site.store, add_feed(site.store, start=days_ago(40), kind="live"))
    assert main(["expire", "--data", str(site.store.folder)]) == 0
    assert (
        f"lobby: erasing 1 sighting from before {days_ago(30).astimezone(BERLIN):%Y-%m-%d}" in capsys.readouterr().err
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("budget", ["", "total_gb = 100"])
def test_expiry_reads_only_a_small_part_of_the_store(open_at, tmp_path, budget):
    def read_bytes():
        return int(Path("/proc/self/io").read_text().split()[1])

    site = open_at(tmp_path, f"[retention]\n{budget}")
    young = add_feed(site.store, start=days_ago(1), kind="live")
    for number in range(100):
        add_person(site.store, young, number, clip_bytes=300_000)
    site.expire()
    add_person(site.store, add_feed(site.store, "yard", days_ago(40), kind="live"))
    site.close()
    before = read_bytes()
    assert site.expire().sightings == 1
    assert read_bytes() - before < site.store.path.stat().st_size / 20
