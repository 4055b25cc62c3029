"""Fixtures. $WEFT names the program under test; by default it is build/weft."""

from collections.abc import Iterator

import pytest

pytest.register_assert_rewrite("harness", "secure_web")

import fixtures  # noqa: E402
from harness import Weft  # noqa: E402
from kdc import Kdc  # noqa: E402
from secure_web import Authority, Realm, WebCluster  # noqa: E402
from traced_api import Api  # noqa: E402
from zookeeper import ZooKeeper  # noqa: E402

weft, new_cluster, cluster = fixtures.weft, fixtures.new_cluster, fixtures.cluster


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
