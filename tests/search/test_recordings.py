"""A search of some recordings says nothing of the footage between them."""

from datetime import timedelta

from stores import NOON, add_feed, add_unexplained

from passerby.core.store import events as e


def test_footage_between_the_chosen_recordings_does_not_count_as_searched(database, open_site):
    site = open_site("")
    videos = [add_feed(site.store, start=NOON + timedelta(minutes=at), seconds=60) for at in range(3)]
    photos = [add_feed(site.store, "uploads", kind="photo", seconds=0) for _ in range(3)]
    site.store.append(e.FeedFinished(feed=photo) for photo in photos)
    own, _ = (add_unexplained(site.store, video) for video in videos[:2])
    chosen = [videos[0], videos[2], photos[0]]
    lobby, uploads = site.search(recording=chosen).coverage
    assert (lobby.searched_s, lobby.gap_s, lobby.unexplained, uploads.photos) == (120, 60, 1, 1)
    assert [each.id for each in site.unexplained(recording=chosen).unexplained] == [own]
    assert [(row.searched_s, row.photos) for row in site.counts(by="site", recording=chosen).counts] == [(120, 1)]
