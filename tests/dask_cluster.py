"""A real Dask cluster on loopback, and what two imports must have in common."""

import logging
from contextlib import contextmanager

from distributed import LocalCluster
from sqlalchemy import select

from passerby.core.store import tables as t


@contextmanager
def running_cluster():
    """Every address is given. By default Dask listens on all, and finds its own by the route to a public one."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "processes": True, "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    with LocalCluster(scheduler_kwargs=scheduler, **loopback, **workers) as cluster:
        yield cluster


def findings(site):
    """Every sighting's time, path, best view, descriptions and vectors, without the ids, which are random."""
    found = []
    vectors = select(t.blobs.c.data).join(t.vectors, t.vectors.c.blob == t.blobs.c.key).order_by("plugin", "part")
    described = select(t.descriptions.c.layout, t.descriptions.c.probabilities).order_by("plugin")
    with site.store.read() as connection:
        for each in connection.execute(select(t.sightings)).all():
            found.append(
                (
                    (each.camera, each.start_us, each.end_us, each.ended, each.lead_us, each.trail_us, each.view_box),
                    [(look.at_us, look.frame, look.box_xyxy) for look in site.store.sightings.looks(each.number)],
                    connection.scalar(select(t.blobs.c.data).filter_by(key=each.thumbnail)),
                    list(map(tuple, connection.execute(described.filter_by(sighting=each.number)))),
                    connection.scalars(vectors.where(t.vectors.c.sighting == each.number)).all(),
                )
            )
    return sorted(found)
