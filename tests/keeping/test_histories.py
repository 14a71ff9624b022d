"""Runs random histories against a simple model: nothing erased returns, and nothing else is lost.

Only decoding and detection are left out, for speed: a file's bytes stand for a script of who is where.
`PASSERBY_HISTORIES=500 pytest tests/keeping/test_histories.py` runs more seeds.
"""

import asyncio
import copy
import os
import random
import time
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from stores import NOON, add_feed, kept_clip
from traces import add_person, files_holding, rebuilds_alike, samples

from passerby import Passerby
from passerby.core.analysis.steps import Analysed, TrackStep
from passerby.core.cases.cases import CaseFiles
from passerby.core.errors import SourceError
from passerby.core.geometry import Look
from passerby.core.imports.queue import ImportQueue
from passerby.core.ingest.draft import described_batches
from passerby.core.sdk import Feed, View, fingerprint_of, stamp_of
from passerby.core.search.options import Search
from passerby.core.store import events as e
from passerby.core.store.packing import from_us, now_us, to_us
from passerby.core.supervisor import Supervisor

SEEDS, STEPS = int(os.environ.get("PASSERBY_HISTORIES", "2")), 60
FILES, UPLOAD, PEOPLE, LONGEST_S = 3, 2, 8, 60
HEADER_BYTES, S, DAY_S = 20_000, 10**6, 86_400


class Scripted:
    """A reader. Person p of file f walks in a lane of their own, and each second of footage is one byte."""

    size = 1

    def __init__(self, dice):
        starts = {(file, p): dice.randrange(LONGEST_S - 3) for file in range(FILES) for p in range(PEOPLE)}
        self.stays = {who: (start, start + dice.randint(2, 14)) for who, start in starts.items()}
        self.version, self.fails_at_s, self.describers = 0, None, None

    def visible(self, file, seconds):
        stays = {who: (first, min(last, seconds - 1)) for who, (first, last) in self.stays.items() if who[0] == file}
        return {who: stay for who, stay in stays.items() if stay[0] < stay[1]}

    async def open(self, item):
        stamp = stamp_of(path := Path(item.location))
        return Feed(
            item.location, "recording", fingerprint_of(path, stamp), to_us(NOON), True, None, None, "scout", stamp=stamp
        )

    def batches(self, job):
        return described_batches(self._steps(job), job.started.feed, self.describers)

    async def _steps(self, job):
        data, since_s = Path(job.feed.location).read_bytes(), job.options.resume_us // S  # noqa: ASYNC240
        stays = self.visible(data[0], seconds := len(data) - HEADER_BYTES)
        for now_s in range(since_s, seconds):
            if self.fails_at_s is not None and now_s > max(self.fails_at_s, since_s):
                raise SourceError("on cue")
            for (file, p), (first, last) in stays.items():
                left = 100 * (PEOPLE * file + p) + self.version
                looks = [Look(at * S, at, (left, 10 * at, left + 50, 10 * at + 200)) for at in (now_s - 1, now_s)]
                if now_s == first + 1:
                    crop = np.random.default_rng([file, p]).integers(0, 255, (32, 16, 3), np.uint8)
                    yield TrackStep(
                        p, (4000, 1000), tuple(looks), (View(now_s * S, looks[1].box_xyxy, crop),), now_s == last
                    )
                elif first < now_s <= last:
                    yield TrackStep(p, (4000, 1000), (looks[1],), (), now_s == last)
            if now_s % 3 == 0 or now_s in (since_s, seconds - 1, self.fails_at_s):
                is_empty = now_s < seconds - 2 and not any(first <= now_s <= last for first, last in stays.values())
                yield Analysed(since_s * S, now_s * S, is_empty)

    async def load(self):
        pass

    aclose = load


@dataclass
class Stored:
    """What a backup holds."""

    people: set = field(default_factory=set)
    made: dict = field(default_factory=dict)
    """By kind and person: a mark, a label or a note."""
    starts: dict = field(default_factory=dict)
    tokens: set = field(default_factory=set)


class History:
    def __init__(self, seed, folder, postgres, monkeypatch):
        self.dice, self.root, self.postgres = random.Random(seed), folder, postgres
        self.reader, self.stored, self.backups = Scripted(self.dice), Stored(), []
        self.erased, self.expired, self.erased_times, self.revoked = set(), set(), [], set()
        self.live_us, self.needles, self.count, self.ahead_s = {}, {}, 0, 0
        self.paths, self.seconds = [folder / f"{file}.ts" for file in range(FILES)], [20, 35, LONGEST_S]
        for file in range(FILES):
            self.write(file)

        async def open_reader(config, describers, cluster):
            self.reader.describers = describers
            return self.reader

        real_ns = time.time_ns
        monkeypatch.setattr("passerby.core.imports.importer._open_reader", open_reader)
        monkeypatch.setattr(time, "time_ns", lambda: real_ns() + self.ahead_s * 10**9)
        self.url = postgres and postgres.new_url()
        self.open(folder / "data")
        self.case = self.cases().open("case", "").id

    def open(self, folder):
        folder.mkdir(exist_ok=True)
        settings = 'timezone = "UTC"\nattributes = []\n' + (f"database = '{self.url}'" if self.url else "")
        (folder / "passerby.toml").write_text(settings)
        self.site = Passerby(folder)
        self.store = self.site.store

    def cases(self):
        return CaseFiles(self.store, self.site.searcher, self.site.viewer)

    def fresh(self, name):
        self.count += 1
        return self.root / f"{name}{self.count}"

    def write(self, file):
        self.paths[file].write_bytes(bytes([file]) * (HEADER_BYTES + self.seconds[file]))

    def rows(self):
        rows = self.store.sightings.find()
        found = {x.id if x.camera == "live" else divmod(int(x.view_box[0]) // 100, PEOPLE): x for x in rows}
        assert len(found) == len(rows), "someone is listed twice"
        return found

    def someone(self):
        rows = self.rows()
        return self.dice.choice(sorted(rows.items(), key=lambda pair: pair[1].number)) if rows else (None, None)

    def is_in_erased_time(self, who, stay):
        return any(file == who[0] and stay[0] < until and stay[1] >= since for file, since, until in self.erased_times)

    def is_doubtful(self, who):
        """After the detector has changed, someone beside an erased person may be taken for them."""
        (first, last), stays = self.reader.stays[who], self.reader.stays
        beside = (x for x in stays if x[0] == who[0] and stays[x][0] <= last and stays[x][1] >= first and x != who)
        return self.reader.version and any(x in self.erased or self.is_in_erased_time(x, stays[x]) for x in beside)

    def is_cut_off(self, who):
        """A longer analysis may reach into erased time."""
        return self.is_in_erased_time(who, self.reader.stays[who])

    def index(self, again=False, fails=False):
        file = self.dice.randrange(UPLOAD if again or fails else FILES)
        self.reader.fails_at_s = self.dice.randrange(self.seconds[file]) if fails else None
        if file == UPLOAD:
            asyncio.run(self.upload())
        else:
            summary = self.site.index(self.paths[file], again=again, camera=f"camera {file}")
            assert all(failure.cause == "on cue" for failure in summary.failures)
        found = {who for who in self.rows() if who[0] == file}
        feed = next((row for row in self.store.feeds.find() if row.location == str(self.paths[file])), None)
        if file == UPLOAD or (feed and feed.finished):
            visible = self.reader.visible(file, self.seconds[file]).keys() - self.erased
            sure = {who for who in visible if not self.is_cut_off(who)}
            is_refused = file == UPLOAD and self.store.erased_files.get() and not found
            assert (
                is_refused or {who for who in sure if who in self.stored.people or not self.is_doubtful(who)} <= found
            )
        self.stored.people = {who for who in self.stored.people if who[0] != file} | found

    async def upload(self):
        queue = ImportQueue(self.site.importer, Supervisor(self.root))
        queue.resume_uploads({})
        with self.store.uploads.receiving() as folder:
            (folder / "sent.ts").write_bytes(self.paths[UPLOAD].read_bytes())
            queue.add(queue.keep_upload(folder / "sent.ts", self.site.viewer, "sent.ts", {"camera": "sent"}))
        while not all(job.is_over for job in queue.jobs.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        await queue.aclose()
        assert len(list(self.store.uploads.folder.iterdir())) <= 1

    def again(self):
        self.index(again=True)

    def interrupt(self):
        self.index(again=self.dice.random() < 0.5, fails=True)

    def grow(self):
        file = self.dice.randrange(UPLOAD)
        self.seconds[file] = min(self.seconds[file] + self.dice.randint(1, 20), LONGEST_S)
        self.write(file)

    def upgrade(self):
        self.reader.version += self.dice.random() < 0.4

    def rename(self):
        file = self.dice.randrange(UPLOAD)
        self.paths[file] = self.paths[file].rename(self.fresh("moved").with_suffix(".ts"))

    def record(self):
        feed = add_feed(self.store, "live", from_us(now_us()), 10, "live")
        who = add_person(self.store, feed, clip_bytes=6000)
        self.store.append([e.FeedFinished(feed=feed)])
        self.stored.people.add(who)
        self.live_us[who], self.needles[who] = now_us(), samples(self.store, f"{who}/torso", f"{who}/clip")
        while self.dice.random() < 0.7 and self.store.blob_files.move():
            pass

    def retime(self):
        who, row = self.someone()
        if row and row.camera != "live":
            self.stored.starts[who[0]] = start = NOON + timedelta(hours=self.dice.randint(1, 99))
            self.site.set_start(self.store.uploads.current(self.store.feeds.get(id=row.feed).location), start)

    def reassign(self):
        if (row := self.someone()[1]) and row.camera != "live":
            self.site.recordings.change(row.feed, camera=self.fresh("camera").name)

    def remove(self):
        who, row = self.someone()
        # A copy of PostgreSQL's database holds no uploads, so it could not bring this one's file back.
        if row and row.camera != "live" and not (self.postgres and who[0] == UPLOAD):
            self.site.recordings.remove(row.feed)
            self.forget({other for other in self.stored.people if other[0] == who[0]}, set())
            self.stored.starts.pop(who[0], None)
            assert who[0] != UPLOAD or not list(self.store.uploads.folder.iterdir())
            assert all(path.exists() for path in self.paths)

    def mark(self):
        if (chosen := self.someone())[1]:
            self.stored.made["mark", chosen[0]] = right = self.dice.random() < 0.5
            self.store.append([e.Marked(sighting=chosen[1].id, search="red top", right=right)])

    def label(self):
        if (chosen := self.someone())[1]:
            self.stored.made["label", chosen[0]] = value = self.dice.choice(["yes", "no"])
            self.site.teacher.label("apron", chosen[1].id, value)

    def collect(self):
        if (chosen := self.someone())[1]:
            note = self.stored.made.setdefault(("note", chosen[0]), self.fresh("note").name)
            self.cases().collect(self.case, chosen[1].id, Search(), note)

    def erase(self):
        who, row = self.someone()
        if not row:
            return
        for key, each in self.rows().items():
            self.needles.setdefault(key, samples(self.store, each.thumbnail)[-1:])
        if row.camera == "live" or self.dice.random() < 0.7:
            self.site.erase(sighting=row.id)
            self.forget({who}, self.erased)
            return
        feed = self.store.feeds.get(id=row.feed)
        since, until = sorted(self.dice.sample(range(LONGEST_S + 5), 2))
        since_us, until_us = (feed.start_us + edge * S for edge in (since, until))
        inside = {
            k for k, x in self.rows().items() if x.feed == row.feed and x.start_us < until_us and x.end_us >= since_us
        }
        self.site.erase(camera=row.camera, since=from_us(since_us), until=from_us(until_us))
        self.forget(inside, self.erased)
        # What a finished file gains later was not there to be erased.
        end = (feed.last_us - feed.start_us) // S if feed.finished else until
        self.erased_times += [(who[0], since, min(until, end) + (since == end))] * (since <= end)

    def expire(self):
        self.ahead_s += 11 * DAY_S
        self.site.expire(trust_clock=True)
        old = {who for who, at_us in self.live_us.items() if now_us() - at_us > 30 * DAY_S * S}
        self.forget({who for who in old & self.stored.people if ("note", who) not in self.stored.made}, self.expired)

    def forget(self, people, into):
        into |= people
        self.stored.people -= people
        self.stored.made = {key: value for key, value in self.stored.made.items() if key[1] not in people}

    def token(self):
        if self.stored.tokens and self.dice.random() < 0.5:
            self.site.tokens.revoke(name := min(self.stored.tokens))
            self.revoked.add(name)
            self.stored.tokens.remove(name)
        else:
            self.site.tokens.add(name := self.fresh("token").name)
            self.stored.tokens.add(name)

    def backup(self):
        if self.postgres:
            self.site.close()
            place = self.postgres.new_url(template=self.url.rpartition("/")[2])
        else:
            self.site.backup(place := self.fresh("backup"))
        self.backups.append((place, copy.deepcopy(self.stored)))

    def restore(self):
        if not self.backups:
            return
        (place, stored), folder = self.dice.choice(self.backups), self.store.folder
        self.site.close()
        if self.postgres:
            self.url = self.postgres.new_url(template=place.rpartition("/")[2])
        else:
            previous, folder = (None, folder) if self.dice.random() < 0.5 else (folder, self.fresh("data"))
            self.store.path.unlink()
            with Passerby(folder) as empty:
                assert empty.restore(place, previous=previous).is_complete
        self.open(folder)
        self.site.expire()
        self.stored, found = copy.deepcopy(stored), self.rows().keys()
        self.stored.tokens -= self.revoked
        self.expired -= {who for kind, who in self.stored.made if kind == "note"}
        missing = self.stored.people - found
        is_upload_gone = any(row.upload for row in self.store.erased_files.find())
        for who in missing - self.erased - self.expired:
            if isinstance(who, str):  # It was put into a case after the backup.
                assert now_us() - self.live_us[who] > 30 * DAY_S * S
            else:
                assert self.is_doubtful(who) or self.is_cut_off(who) or (who[0] == UPLOAD and is_upload_gone), who
        self.forget(missing, set())
        self.stored.starts = {
            file: start for file, start in self.stored.starts.items() if file != UPLOAD or not is_upload_gone
        }

    def move(self):
        self.site.close()
        self.open(self.store.folder.rename(self.fresh("data")))

    def rebuild(self):
        assert rebuilds_alike(self.store)

    def check(self):
        rows, store = self.rows(), self.store
        assert rows.keys() == self.stored.people
        assert not rows.keys() & (self.erased | self.expired)
        who = {row.number: key for key, row in rows.items()}
        made = {("mark", who[x.sighting]): x.right for x in store.marks.find()}
        made |= {("label", who[x.sighting]): x.value for x in store.labels.find()}
        made |= {("note", who[x.sighting]): x.note for x in store.cases.items(self.case)}
        assert made == self.stored.made
        assert {token.name for token in self.site.tokens.all()} == self.stored.tokens
        for key, row in rows.items():
            assert self.site.thumbnail(row.id)
            if row.camera == "live":
                assert not store.clips.get(sighting=row.number) or kept_clip(store, row.id).mp4
                continue
            start_us = to_us(self.stored.starts.get(key[0], NOON))
            assert row.start_us == start_us + self.reader.stays[key][0] * S
            assert not self.is_in_erased_time(key, [(us - start_us) // S for us in (row.start_us, row.end_us)])
            assert key[0] != UPLOAD or Path(store.uploads.current(store.feeds.get(id=row.feed).location)).exists()

    def finish(self):
        self.rebuild()
        assert {result.id for result in self.site.search(limit=200).results} == {x.id for x in self.rows().values()}
        self.site.close()
        needles = [needle for who in self.erased | self.expired for needle in self.needles.get(who, ())]
        assert files_holding(self.store.folder, needles) == []


WEIGHTS = {"index": 6, "again": 2, "interrupt": 2, "grow": 2, "upgrade": 1, "rename": 1, "record": 2, "retime": 1}
WEIGHTS |= {"mark": 2, "label": 2, "collect": 2, "erase": 3, "expire": 2, "token": 1}
WEIGHTS |= {"backup": 2, "restore": 2, "move": 1, "rebuild": 1, "reassign": 1, "remove": 1}


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_nothing_erased_returns_and_nothing_else_is_lost(kind, seed, tmp_path, request, monkeypatch):
    postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
    history = History(seed, tmp_path, postgres, monkeypatch)
    try:
        for action in history.dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            print(action, end=" ")
            getattr(history, action)()
            history.check()
        history.finish()
    finally:
        history.site.close()
