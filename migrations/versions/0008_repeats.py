"""Files that only repeat another are remembered, so that they are not read at every run."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "repeats",
        sa.Column("place", sa.Text, primary_key=True),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("feed", sa.Text, nullable=False, index=True),
        sa.Column("passed_over_as", sa.Text),
    )
