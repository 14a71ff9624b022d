import shutil
import time

import pytest
from stores import add_feed, kept_clip
from traces import add_person, days_ago, files_holding, rebuilds_alike, samples, stored_ids

from passerby.cli import main


@pytest.fixture
def backed_up(site, tmp_path):
    """Someone is erased and a token revoked after the backup, and then the database is damaged."""
    feed = add_feed(site.store)
    gone, kept = add_person(site.store, feed), add_person(site.store, add_feed(site.store))
    needles = samples(site.store, f"{gone}/torso", f"{gone}/clip")
    site.tokens.add("leaver"), site.tokens.add("stayer")
    site.backup(tmp_path / "copy")
    site.erase(sighting=gone)
    site.tokens.revoke("leaver")
    site.close()
    site.store.path.write_bytes(b"damaged" * 1000)
    return kept, needles


@pytest.mark.parametrize(
    ("place", "tokens"),
    [("file moved", ["stayer"]), ("in place", ["stayer"]), ("named", ["stayer"]), ("beside", [])],
)
def test_a_restore_brings_back_nobody_erased_and_no_revoked_token(site, open_at, backed_up, tmp_path, place, tokens):
    target, words = site.store.folder, []
    if place == "file moved":
        site.store.path.rename(tmp_path / "damaged.db")
    elif place == "in place":
        target = tmp_path / "elsewhere/new"
    elif place == "named":
        words = ["--previous", str(target.rename(tmp_path / "damaged"))]
    else:
        target.rename(target.with_name("damaged"))
    assert main(["restore", str(tmp_path / "copy"), "--data", str(target), *words]) == 0
    restored = open_at(target)
    assert (stored_ids(restored.store), [token.name for token in restored.tokens.all()]) == ({backed_up[0]}, tokens)
    assert rebuilds_alike(restored.store)
    restored.close()
    assert files_holding(target, backed_up[1]) == []


def test_a_restore_that_cannot_know_locks_everyone_out_and_says_so(site, open_at, backed_up, tmp_path, capsys):
    shutil.rmtree(site.store.folder)
    assert main(["restore", str(tmp_path / "copy"), "--data", str(site.store.folder)]) == 0
    assert open_at(site.store.folder).tokens.all() == []
    assert "erase again" in capsys.readouterr().err


def test_an_older_database_that_is_put_back_by_hand_catches_up(site, open_at, backed_up, tmp_path):
    shutil.copy(tmp_path / "copy/passerby.db", site.store.path)
    again = open_at(site.store.folder)
    assert (stored_ids(again.store), [token.name for token in again.tokens.all()]) == ({backed_up[0]}, ["stayer"])


def test_what_expired_since_the_backup_stays_expired(site, open_at, tmp_path, monkeypatch):
    add_person(site.store, add_feed(site.store, start=days_ago(20), kind="live"))
    site.expire()
    site.backup(tmp_path / "copy")
    later_ns = time.time_ns() + 15 * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later_ns)
    assert site.expire(trust_clock=True).sightings == 1
    open_at(tmp_path / "new").restore(tmp_path / "copy")
    assert stored_ids(open_at(tmp_path / "new").store) == set()


@pytest.mark.parametrize("written", ["words/local.csv", "../local.csv", "{}/far/local.csv"])
def test_a_backup_holds_the_files_that_the_settings_name(open_at, tmp_path, written):
    written = written.format(tmp_path)
    site = open_at(tmp_path / "site/data", f'dictionary = "{written}"')
    (path := site.store.folder / written).parent.mkdir(exist_ok=True)
    path.write_text("word,means\nhivis,reflective vest\n")
    site.backup(tmp_path / "copy")
    path.unlink()
    assert main(["restore", str(tmp_path / "copy"), "--data", str(tmp_path / "other/new")]) == 0
    assert "hivis" in open_at(tmp_path / "other/new").config.dictionary.read_text()


def test_clips_lie_in_files_that_a_backup_holds_and_erasure_deletes(site, open_at, tmp_path):
    person = add_person(site.store, add_feed(site.store))
    clip, needles = kept_clip(site.store, person).mp4, samples(site.store, f"{person}/clip")
    while site.store.blob_files.move():
        pass
    site.backup(tmp_path / "copy")
    open_at(tmp_path / "new").restore(tmp_path / "copy")
    restored = open_at(tmp_path / "new")
    assert [path.read_bytes() for path in tmp_path.glob("new/clips/*/*")] == [kept_clip(restored.store, person).mp4]
    assert kept_clip(restored.store, person).mp4 == clip
    restored.erase(sighting=person)
    restored.close()
    assert files_holding(tmp_path / "new", needles) == []
