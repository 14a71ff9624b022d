"""Recordings can be listed, corrected and removed, pictures may be turned, and what could not be seen is kept."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("feeds", sa.Column("uploader", sa.Text))
    op.add_column("feeds", sa.Column("correction", sa.JSON))
    op.create_index("ix_feeds_start", "feeds", ["start_us", "id"])
    op.create_table("removed_files", sa.Column("fingerprint", sa.Text, primary_key=True), sa.Column("upload", sa.Text))
    op.add_column("sightings", sa.Column("turn", sa.Integer, nullable=False, server_default="0"))
    op.add_column("coverage", sa.Column("blind", sa.Text))
    op.create_table(
        "unexplained",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("feed", sa.Text, nullable=False),
        sa.Column("camera", sa.Text, nullable=False),
        sa.Column("start_us", sa.BigInteger, nullable=False),
        sa.Column("end_us", sa.BigInteger, nullable=False),
        sa.Column("box_xyxy", sa.JSON, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("picture", sa.Text, nullable=False),
        sa.Column("size_bytes", sa.Integer, nullable=False),
        sa.Index("ix_unexplained_feed", "feed", "start_us"),
        sa.Index("ix_unexplained_time", "end_us", "start_us", "camera"),
    )
