"""Alerts have a state and go to several targets, watches pause, and fresh files alert."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("feeds", sa.Column("fresh", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sightings", sa.Column("clipless_url", sa.Text))
    given = sa.text("clipless_url IS NOT NULL")
    op.create_index(
        "ix_sightings_clipless_url", "sightings", ["clipless_url"], sqlite_where=given, postgresql_where=given
    )
    op.add_column("watches", sa.Column("asked_us", sa.BigInteger))
    op.add_column("alerts", sa.Column("state", sa.Text, nullable=False, server_default="new"))
    op.add_column("alerts", sa.Column("scene", sa.Text))
    op.create_index("ix_alerts_state", "alerts", ["state", "watch"])
    op.create_table(
        "holds",
        sa.Column("sighting", NUMBER, primary_key=True),
        sa.Column("watch", sa.Text, primary_key=True),
        sa.Column("alert", sa.Text, nullable=False, index=True),
        sa.Column("reason", sa.Text, nullable=False),
    )
    op.create_table(
        "pauses", sa.Column("watch", sa.Text, primary_key=True), sa.Column("until_us", sa.BigInteger, nullable=False)
    )
    op.create_table(
        "troubles",
        sa.Column("watch", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("told", sa.Text),
    )
    op.create_table(
        "scenes",
        sa.Column("sighting", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("jpeg", sa.LargeBinary, nullable=False),
    )
    waiting = op.get_bind().scalars(sa.text("SELECT alert FROM outbox ORDER BY alert")).all()
    op.drop_table("outbox")
    outbox = op.create_table(
        "outbox",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("target", sa.Text, nullable=False, server_default=""),
        sa.Column("alert", NUMBER, index=True),
        sa.Column("watch", sa.Text),
        sa.Column("notice", sa.Text),
        sa.Index("ix_outbox_target", "target", "id"),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(outbox, [{"alert": alert} for alert in waiting])
