from contextlib import ExitStack

import pytest
from worlds import World


@pytest.fixture
def world(tmp_path):
    with ExitStack() as stack:
        yield World(tmp_path, stack)
