"""The fixtures that tests/system and tests/browser share."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Cluster, Weft


@pytest.fixture
def weft(tmp_path: Path) -> Iterator[Weft]:
    """Runs the program. At the end no process may have reported a crash or a leak."""
    runner = Weft(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def new_cluster(weft: Weft) -> Iterator[Cluster]:
    """A cluster for the test to start. At the end its daemons must be alive, and stop cleanly."""
    cluster = Cluster(weft)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(new_cluster: Cluster) -> Cluster:
    """A running cluster of one node."""
    return new_cluster.start()
