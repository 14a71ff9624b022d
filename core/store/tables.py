"""The tables. `events` and `blobs` are the truth, projections follow from them, and the rest stand apart.

All times are microseconds: `*_us` since 1970 in UTC, and `*_offset_us` after the start of a feed.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    func,
    select,
    text,
)

from passerby.core.store.packs import Erasable

metadata, sqlite_only = MetaData(), MetaData()

# 64 bits in both databases. SQLite makes a key the row's own id only if its type is spelt INTEGER.
Position = BigInteger().with_variant(Integer(), "sqlite")

events = Table(
    "events",
    metadata,
    Column("position", Position, primary_key=True),
    Column("type", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("recorded_us", BigInteger, nullable=False),
    # The sighting that the event is about, by which erasure finds it.
    Column("sighting", Text, index=True),
    Column("data", Text, nullable=False),
    sqlite_autoincrement=True,
)

# On SQLite this is a view of `packed` and `packs`, so it is changed only through `Database`.
blobs = Table(
    "blobs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("sighting", Text, nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)

packs = Table(
    "packs",
    sqlite_only,
    Column("id", Integer, primary_key=True),
    # See `packs.padded`.
    Column("data", LargeBinary, nullable=False),
)

# Where in its pack each blob lies. `start` counts from 1.
packed = Table(
    "packed",
    sqlite_only,
    Column("key", Text, primary_key=True),
    Column("sighting", Text, nullable=False, index=True),
    Column("pack", Integer, nullable=False),
    Column("start", Integer, nullable=False),
    Column("size_bytes", Integer, nullable=False),
    sqlite_with_rowid=False,
)

feeds = Table(
    "feeds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("fingerprint", Text, unique=True),
    Column("location", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("camera", Text, nullable=False, index=True),
    Column("detector", Text, nullable=False),
    Column("start_us", BigInteger, nullable=False),
    Column("start_is_guess", Boolean, nullable=False),
    Column("resume_offset_us", BigInteger, nullable=False),
    Column("finished", Boolean, nullable=False),
    # The camera's clock correction that `start_us` includes. Null when the time is not from that clock.
    Column("clock_offset_us", BigInteger),
    # Where the file itself says that it was made.
    Column("latitude", Float, index=True),
    Column("longitude", Float),
    Column("page", Text),
    Column("stamp", Text),
    Column("source", Text),
    # A digest of a recording's first bytes, which its shorter and longer copies share.
    Column("head", Text),
    Index("ix_feeds_head", "head", "kind", "finished"),
    # Whether retention applies to it.
    Column("expires", Boolean, nullable=False, server_default=false()),
    Index("ix_feeds_expires", "camera", "start_us", sqlite_where=text("expires = 1"), postgresql_where=text("expires")),
    # Whether it is a file that arrived soon enough after it was recorded to raise alerts.
    Column("fresh", Boolean, nullable=False, server_default=false()),
    Column("uploader", Text),
    # See `events.Correction`.
    Column("correction", JSON(none_as_null=True)),
    Index("ix_feeds_start", "start_us", "id"),
    # A B-tree of PostgreSQL's refuses a long path or URL.
    Index("ix_feeds_location", "location", postgresql_using="hash"),
)

coverage = Table(
    "coverage",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("since_us", BigInteger, primary_key=True),
    Column("until_us", BigInteger, nullable=False),
    Column("camera", Text, nullable=False),
    # See `events.Covered`.
    Column("blind", Text),
    Index("ix_coverage_camera_until", "camera", "until_us"),
)

# See `events.NotRecognised`.
unexplained = Table(
    "unexplained",
    metadata,
    Column("id", Text, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("camera", Text, nullable=False),
    Column("start_us", BigInteger, nullable=False),
    Column("end_us", BigInteger, nullable=False),
    Column("box_xyxy", JSON, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("picture", Text, nullable=False),
    Column("size_bytes", Integer, nullable=False),
    Index("ix_unexplained_feed", "feed", "start_us"),
    Index("ix_unexplained_time", "end_us", "start_us", "camera"),
)

# See `events.FeedBlanked`. Whoever reads `coverage` takes these out of it.
blanks = Table(
    "blanks",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("since_offset_us", BigInteger, primary_key=True),
    Column("bars", Text, primary_key=True),
    Column("until_offset_us", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# See `events.FileErased`.
erased_files = Table(
    "erased_files",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("stamp", Text),
    Column("head", Text, index=True),
    Column("upload", Text),
)

# See `events.FileRemoved`.
removed_files = Table(
    "removed_files",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("upload", Text),
)

sightings = Table(
    "sightings",
    metadata,
    # The position of its first event: small, never reused, and in order of arrival.
    Column("number", Position, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    # The position of the last event that changed it, by which the search index follows the log.
    Column("changed", BigInteger, nullable=False, index=True),
    Column("feed", Text, nullable=False, index=True),
    Column("camera", Text, nullable=False),
    Column("start_us", BigInteger, nullable=False),
    Column("end_us", BigInteger, nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    # See `events.TrackStarted`.
    Column("turn", Integer, nullable=False, server_default="0"),
    Column("clip_url", Text),
    # In its place, if the other system kept no footage. It still tells which of that system's events this is.
    Column("clipless_url", Text),
    # The best view. All are null until the sighting has one.
    Column("view_offset_us", BigInteger),
    Column("view_box", JSON),
    Column("view_quality", Float),
    Column("thumbnail", Text),
    # See `events.Joined`. The other columns are about this row's own feed alone.
    Column("whole", Position),
    Column("lead_us", BigInteger, nullable=False, server_default="0"),
    Column("trail_us", BigInteger, nullable=False, server_default="0"),
    Index(
        "ix_sightings_whole",
        "whole",
        sqlite_where=text("whole IS NOT NULL"),
        postgresql_where=text("whole IS NOT NULL"),
    ),
    Index(
        "ix_sightings_clip_url",
        "clip_url",
        sqlite_where=text("clip_url IS NOT NULL"),
        postgresql_where=text("clip_url IS NOT NULL"),
    ),
    Index(
        "ix_sightings_clipless_url",
        "clipless_url",
        sqlite_where=text("clipless_url IS NOT NULL"),
        postgresql_where=text("clipless_url IS NOT NULL"),
    ),
    Index("ix_sightings_camera_start", "camera", "start_us"),
)

paths = Table(
    "paths",
    metadata,
    Column("sighting", Position, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    # Rows of `packing.LOOK`.
    Column("looks", LargeBinary, nullable=False),
)

layouts = Table(
    "layouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("plugin", Text, nullable=False),
    Column("model", Text, nullable=False),
    # `attribute=value` for each byte of a description.
    Column("columns", JSON, nullable=False),
)

descriptions = Table(
    "descriptions",
    metadata,
    Column("sighting", Position, primary_key=True),
    Column("plugin", Text, primary_key=True),
    Column("layout", Text, nullable=False),
    # See `packing.pack_probabilities`.
    Column("probabilities", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

vectors = Table(
    "vectors",
    metadata,
    Column("sighting", Position, primary_key=True),
    Column("plugin", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    # The key of a blob made by `packing.pack_vector`.
    Column("blob", Text, nullable=False),
    sqlite_with_rowid=False,
)

marks = Table(
    "marks",
    metadata,
    Column("search", Text, primary_key=True),
    Column("sighting", Position, primary_key=True, index=True),
    Column("right", Boolean, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("attribute", Text, primary_key=True),
    Column("sighting", Position, primary_key=True, index=True),
    Column("value", Text, nullable=False),
)

cases = Table(
    "cases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("author", Text, nullable=False),
    # Those of the token that opened it. Null means every area.
    Column("areas", JSON(none_as_null=True)),
    Column("opened_us", BigInteger, nullable=False),
)

case_items = Table(
    "case_items",
    metadata,
    Column("case", Text, primary_key=True),
    Column("sighting", Position, primary_key=True, index=True),
    Column("note", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("finding", Text, nullable=False),
)

clips = Table(
    "clips",
    metadata,
    Column("sighting", Position, primary_key=True, autoincrement=False),
    # The key of an MP4 blob.
    Column("blob", Text, nullable=False),
    Column("start_offset_us", BigInteger, nullable=False),
)

watches = Table(
    "watches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("saved_us", BigInteger, nullable=False),
    Column("settings", JSON, nullable=False),
    # The cameras that its maker was allowed. Null means every camera.
    Column("allowed", JSON(none_as_null=True)),
    Column("areas", JSON(none_as_null=True)),
    Column("meaning", JSON(none_as_null=True)),
    Column("asked_us", BigInteger),
)

alerts = Table(
    "alerts",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("watch", Text, nullable=False),
    Column("sighting", Position, nullable=False, index=True),
    Column("camera", Text, nullable=False),
    Column("at_us", BigInteger, nullable=False),
    Column("picture", Text, nullable=False),
    Column("result", JSON, nullable=False),
    Column("state", Text, nullable=False, server_default="new"),
    Column("scene", Text),
    Index("ix_alerts_watch_camera_at", "watch", "camera", "at_us"),
    Index("ix_alerts_state", "state", "watch"),
)

# See `events.AlertHeld`.
holds = Table(
    "holds",
    metadata,
    Column("sighting", Position, primary_key=True),
    Column("watch", Text, primary_key=True),
    Column("alert", Text, nullable=False, index=True),
    Column("reason", Text, nullable=False),
)

pauses = Table(
    "pauses", metadata, Column("watch", Text, primary_key=True), Column("until_us", BigInteger, nullable=False)
)

# Readers that keep a copy of the projections learn here what to drop.
erasures = Table(
    "erasures",
    metadata,
    Column("sighting", Position, primary_key=True, autoincrement=False),
    Column("position", BigInteger, nullable=False, index=True),
)

BLOCK = 2**17
"""The sightings whose numbers have the same quotient by this form a block."""

# A cache of what search reads of each block. Whatever changes or erases a sighting deletes its block's rows.
snapshots = Table(
    "snapshots",
    metadata,
    Column("block", BigInteger, primary_key=True),
    Column("sheet", Text, primary_key=True),
    # A digest of the settings that `data` depends on.
    Column("recipe", Text, nullable=False),
    # A safetensors file.
    Column("data", Erasable, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    # Null means every area.
    Column("areas", JSON(none_as_null=True)),
    Column("created_us", BigInteger, nullable=False),
)

# Signed-in browsers, and sign-in links that have not been used yet, which have no `key_hash`.
sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("key_hash", Text),
    Column("token", Text, nullable=False),
    Column("expires_us", BigInteger, nullable=False),
)

# What a target has not yet taken: the position of an alert, or a notice about a watch.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Position, primary_key=True),
    Column("target", Text, nullable=False, server_default=""),
    Column("alert", Position, index=True),
    Column("watch", Text),
    Column("notice", Text),
    Index("ix_outbox_target", "target", "id"),
    sqlite_autoincrement=True,
)

# What `serve` has found wrong with each watch, and the last problem of which the watch's targets were `told`.
troubles = Table(
    "troubles",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("problem", Text),
    Column("told", Text),
)

# The whole picture around live sightings that may yet alert. An alert keeps a copy as a blob.
scenes = Table(
    "scenes",
    metadata,
    Column("sighting", Position, primary_key=True, autoincrement=False),
    Column("jpeg", Erasable, nullable=False),
)

# How far each follower of the log has come, and each task of upkeep.
followers = Table(
    "followers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)

# Settings made outside the config file. URLs are not here but in the secrets file.
cameras = Table(
    "cameras",
    metadata,
    Column("name", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
)

# Taught models are not in the log, from which nothing of them could be erased. `model` is a safetensors file.
lessons = Table(
    "lessons",
    metadata,
    Column("attribute", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("about", Text, nullable=False),
    Column("model", LargeBinary, nullable=False),
)

# What each lesson makes of each sighting. See `packing.pack_probabilities`.
taught = Table(
    "taught",
    metadata,
    Column("sighting", Position, primary_key=True),
    Column("lesson", Text, primary_key=True),
    Column("probabilities", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# Support vectors show faces, so each goes with the sighting or the indexed file that it came from.
supports = Table(
    "supports",
    metadata,
    Column("lesson", Text, primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("sighting", Position, index=True),
    Column("fingerprint", Text, index=True),
    Column("vector", Erasable, nullable=False),
)

# What the attribute plugins read in pictures given as examples, so that each is encoded once. It holds no pixels.
examples = Table(
    "examples",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("reader", Text, nullable=False),
    Column("readings", Erasable, nullable=False),
)

# A cache of the files that add nothing to a feed, by a digest of their path: copies, and videos of Live Photos.
repeats = Table(
    "repeats",
    metadata,
    Column("place", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("feed", Text, nullable=False, index=True),
    # The kind under which a run counts it. A copy has none, and counts as skipped.
    Column("passed_over_as", Text),
)

# The blobs that may have a file. See `blob_files.py`.
shelved = Table(
    "shelved",
    metadata,
    Column("key", Text, primary_key=True),
    Column("sighting", Text, nullable=False, index=True),
    Column("size_bytes", Integer, nullable=False),
    # The blob has been deleted, and the file has yet to be.
    Column("is_spent", Boolean, nullable=False, server_default=false()),
    Index("ix_shelved_is_spent", "key", sqlite_where=text("is_spent = 1"), postgresql_where=text("is_spent")),
)

# What each sighting that may expire takes. It is kept up only while retention has a budget.
sizes = Table(
    "sizes",
    metadata,
    Column("sighting", Position, primary_key=True, autoincrement=False),
    Column("camera", Text, nullable=False),
    Column("end_us", BigInteger, nullable=False, index=True),
    Column("size_bytes", BigInteger, nullable=False),
    Index("ix_sizes_camera_end", "camera", "end_us"),
)

# The `serve` processes that share a database. A row counts while its node holds the lock of its name.
nodes = Table(
    "nodes",
    metadata,
    Column("name", Text, primary_key=True),
    # Those whose URLs it knows.
    Column("cameras", JSON, nullable=False),
    Column("health", Text, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Position, primary_key=True),
    Column("at_us", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),
    sqlite_autoincrement=True,
)


NEWEST = select(func.max(events.c.position))
