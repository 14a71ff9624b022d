"""Files are found by their place, and PostgreSQL's planner keeps no samples of what can be erased."""

from alembic import op

revision = "0003"
down_revision = "0002"

PERSONAL = {
    "events": ["data"],
    "blobs": ["data"],
    "paths": ["looks"],
    "descriptions": ["probabilities"],
    "taught": ["probabilities"],
    "supports": ["vector"],
    "examples": ["readings"],
    "snapshots": ["data"],
    "case_items": ["note", "finding"],
}


def upgrade() -> None:
    op.create_index("ix_feeds_location", "feeds", ["location"], postgresql_using="hash")
    if op.get_bind().dialect.name == "postgresql":
        for table, columns in PERSONAL.items():
            for column in columns:
                # Giving a column its own type again rewrites nothing, and drops the samples that it has.
                kind = "text" if table in ("events", "case_items") else "bytea"
                op.execute(f"ALTER TABLE {table} ALTER {column} TYPE {kind}, ALTER {column} SET STATISTICS 0")
