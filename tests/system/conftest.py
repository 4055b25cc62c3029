"""Fixtures. $WEFT names the program under test; by default it is build/weft."""

from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "secure_web")

from harness import Cluster, Weft  # noqa: E402
from kdc import Kdc  # noqa: E402
from secure_web import Authority, Realm, WebCluster  # noqa: E402
from traced_api import Api  # noqa: E402
from zookeeper import ZooKeeper  # noqa: E402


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


@pytest.fixture
def zookeeper(weft: Weft) -> Iterator[ZooKeeper]:
    """A running server. Name it before a cluster, which then stops first."""
    server = ZooKeeper(weft)
    yield server.start()
    server.kill()


@pytest.fixture
def api(weft: Weft) -> Iterator[Api]:
    """A running server, which needs its `answer`."""
    server = Api(weft)
    yield server
    server.close()


@pytest.fixture(scope="session")
def kdc(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kdc]:
    """A running KDC, which tests share. One that stops it makes a Kdc of its own."""
    with Kdc(tmp_path_factory.mktemp("kdc")) as server:
        yield server


@pytest.fixture(scope="session")
def authority(tmp_path_factory: pytest.TempPathFactory) -> Authority:
    """It has issued "server", for loopback's address."""
    made = Authority(tmp_path_factory.mktemp("authority"))
    made.issue("server")
    return made


@pytest.fixture(scope="session")
def web_realm(kdc: Kdc) -> Realm:
    return Realm(kdc)


@pytest.fixture
def https(weft: Weft, authority: Authority) -> Iterator[WebCluster]:
    """As new_cluster, with TLS."""
    cluster = WebCluster(weft, authority)
    yield cluster
    cluster.close()


@pytest.fixture
def plain(weft: Weft) -> Iterator[WebCluster]:
    """The same without it."""
    cluster = WebCluster(weft)
    yield cluster
    cluster.close()
