"""A feed keeps its source, a watch its meaning and a lesson its encoder's model. No table keeps a camera's URL.

A watch's meaning needs the site's settings and plugins, so the site fills it in once this has run.
"""

import json

import numpy as np
import sqlalchemy as sa
from alembic import op
from safetensors.numpy import load, save

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("feeds", sa.Column("source", sa.Text))
    op.add_column("watches", sa.Column("areas", sa.JSON(none_as_null=True)))
    op.add_column("watches", sa.Column("meaning", sa.JSON(none_as_null=True)))
    op.execute("UPDATE feeds SET location = 'camera://' || camera WHERE kind = 'live'")
    _hide_urls_in_alerts(op.get_bind())
    _name_the_lessons_models(op.get_bind())


def _hide_urls_in_alerts(connection: sa.Connection) -> None:
    alerts = sa.table("alerts", sa.column("position"), sa.column("camera"), sa.column("result", sa.JSON))
    page, after = sa.select(alerts).order_by(alerts.c.position).limit(1000), 0
    while rows := connection.execute(page.where(alerts.c.position > after)).all():
        changes = [{"which": row.position, "result": row.result | {"source": f"camera://{row.camera}"}} for row in rows]
        connection.execute(alerts.update().where(alerts.c.position == sa.bindparam("which")), changes)
        after = rows[-1].position


def _name_the_lessons_models(connection: sa.Connection) -> None:
    """It is the model that described the newest of the sightings that the lesson judged, or else the newest of all."""
    newest = sa.text(
        "SELECT model FROM descriptions d JOIN layouts ON layouts.id = d.layout WHERE d.plugin = :plugin "
        "ORDER BY EXISTS (SELECT 1 FROM taught WHERE taught.sighting = d.sighting AND lesson = :lesson) DESC, "
        "d.sighting DESC LIMIT 1"
    )
    for lesson, saved in connection.execute(sa.text("SELECT id, model FROM lessons")).all():
        arrays = load(saved)
        scope = json.loads(arrays["scope"].tobytes())
        scope["shape"]["model"] = connection.scalar(newest, {"plugin": scope["shape"]["encoder"], "lesson": lesson})
        arrays["scope"] = np.frombuffer(json.dumps(scope).encode(), np.uint8)
        change = sa.text("UPDATE lessons SET model = :model WHERE id = :id")
        connection.execute(change, {"model": save(arrays), "id": lesson})
