"""A long recording is analysed in stretches, and whoever is in view at the end of one stays one sighting."""

from datetime import timedelta

from stores import NOON, add_feed, add_sighting, projections

from passerby.core.store import events as e

LEFT, RIGHT = (100, 100, 140, 200), (400, 100, 440, 200)


def spans_s(site):
    return sorted(((x.start - NOON).total_seconds(), (x.end - NOON).total_seconds()) for x in site.search().results)


def test_people_are_joined_across_a_stretchs_end_and_nowhere_else(site):
    feed = add_feed(site.store, seconds=7000)
    pieces = [(1700, 101.5, LEFT), (1802, 1798.5, LEFT), (3601, 99, LEFT), (1790, 11.5, RIGHT), (1802, 8, RIGHT)]
    strangers = [(900, 9.5, LEFT), (910, 5, LEFT), (5390, 10.5, LEFT), (5401, 5, RIGHT)]
    for at_s, seconds, box in pieces + strangers:
        add_sighting(site.store, feed, {}, at_s=at_s, seconds=seconds, box=box)
    site.store.append([e.FeedFinished(feed=feed)])
    assert site.store.joins.join(feed) == 3
    expected = [(900, 909.5), (910, 915), (1700, 3700), (1790, 1810), (5390, 5400.5), (5401, 5406)]
    assert spans_s(site) == expected
    before = projections(site.store)
    site.rebuild()
    assert projections(site.store) == before

    site.recordings.change(feed, start=NOON + timedelta(seconds=7))
    assert spans_s(site) == [(since + 7, until + 7) for since, until in expected]
    site.store.reanalysis.clear(feed, site.store.feeds.get(id=feed).start_us + 3601 * 10**6)
    assert len(spans_s(site)) == 6
