"""Questions about feeds, of which an archive of photos has millions."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from passerby.core.store import tables as t

COVERED_UNTIL_US = select(func.max(t.coverage.c.until_us)).filter_by(feed=t.feeds.c.id).scalar_subquery()
"""For a statement about `feeds`. Null if nothing of the feed was analysed."""

_CAMERA = t.feeds.c.camera
_FIRST = select(func.min(_CAMERA).label("name")).cte(recursive=True)
_EACH = _FIRST.union_all(
    select(select(func.min(_CAMERA)).where(_FIRST.c.name < _CAMERA).scalar_subquery()).where(_FIRST.c.name.is_not(None))
)
NAMES = select(_EACH.c.name).where(_EACH.c.name.is_not(None))
"""It steps through the index from each name to the next."""
WITH_FILES = NAMES.where(select(t.feeds.c.id).where(_EACH.c.name == _CAMERA, t.feeds.c.kind != "live").exists())


def camera_names(connection: Connection) -> Sequence[str]:
    """In order."""
    return connection.scalars(NAMES).all()
