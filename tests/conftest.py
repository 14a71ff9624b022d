from collections import defaultdict
from pathlib import Path

import pytest

from passerby import Passerby
from passerby.core.config import Config, default_models
from passerby.core.sdk import Runtime
from passerby.core.store import store

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def sample_video():
    path = ROOT / ".tools/vtest.avi"
    assert path.exists(), "Run scripts/test, which obtains the sample video."
    return path


@pytest.fixture
def open_site(tmp_path):
    """With the model-free colours for attributes."""
    sites = []

    def open_site(settings=""):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data/passerby.toml").write_text(
            f'timezone = "Europe/Berlin"\nattributes = ["colours"]\n{settings}'
        )
        sites.append(Passerby(tmp_path / "data"))
        return sites[-1]

    yield open_site
    for site in sites:
        site.close()


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture(scope="session")
def runtime():
    return Runtime(default_models())


@pytest.fixture(scope="session")
def postgres():
    from postgres import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, monkeypatch):
    """Runs a test once on each. On PostgreSQL, every data folder that this process opens has a database of its own."""
    if request.param == "sqlite":
        yield
        return
    server, open_database = request.getfixturevalue("postgres"), store.open_database
    urls, opened = defaultdict(server.new_url), defaultdict(list)

    def let_go(folders):
        for folder in folders:
            for each in opened.pop(folder):
                each.close()
            server.recycle(urls.pop(folder))

    def on_postgres(folder, config):
        let_go([known for known in opened if not known.exists()])
        opened[folder].append(open_database(folder, Config(database=urls[folder])))
        return opened[folder][-1]

    monkeypatch.setattr(store, "open_database", on_postgres)
    yield
    let_go(list(opened))
