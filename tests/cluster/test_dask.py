"""Imports on a real Dask cluster."""

import os
import shutil
import signal
import socket

import psutil
import pytest
from dask_cluster import findings, running_cluster

from passerby import PasserbyError
from passerby.core.imports import dask as spreading


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        yield cluster


def test_a_cluster_finds_what_a_local_import_does_though_a_worker_dies_and_a_file_is_broken(
    cluster, open_site, archive, tmp_path, monkeypatch
):
    monkeypatch.setattr(spreading, "STRETCH_S", 0)
    folder = shutil.copytree(archive, tmp_path / "archive")
    (folder / "broken.mp4").write_text("no video")
    local, spread, killed = open_site("local"), open_site("spread"), []

    def kill_a_busy_worker(summary):
        busy = [name.name for name in cluster.scheduler.workers.copy().values() if name.processing]
        if summary.sightings and busy and not killed:
            killed.append(cluster.workers[busy[0]].pid)
            os.kill(killed[0], signal.SIGKILL)

    expected = local.index(folder)
    summary = spread.index(folder, cluster=cluster.scheduler_address, progress=kill_a_busy_worker)
    assert findings(spread) == findings(local) != []
    assert (summary.indexed, summary.sightings, summary.failures) == (2, expected.sightings, expected.failures)
    assert spread.search().coverage == local.search().coverage
    assert len(summary.failures) == 1
    assert spread.index(archive, cluster=cluster.scheduler_address).skipped == 2


def test_the_cluster_listens_on_loopback_alone(cluster):
    # This process holds the scheduler, and may also still hold the connection of an earlier test's model download.
    sockets = [each for each in psutil.Process().net_connections() if not (each.raddr and each.raddr.port == 443)]
    for nanny in cluster.workers.values():
        sockets += psutil.Process(nanny.pid).net_connections() if nanny.pid else []
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_scheduler_that_is_not_there_is_named(open_site, archive, monkeypatch):
    monkeypatch.setattr(spreading, "CONNECT_S", 0.2)
    with socket.socket() as deaf, pytest.raises(PasserbyError, match="no Dask scheduler answers"):  # noqa: PT012
        deaf.bind(("127.0.0.1", 0))
        open_site("a").index(archive, cluster=f"127.0.0.1:{deaf.getsockname()[1]}")
