"""A pair on an ensemble that takes Kerberos logins. Most needs `make zookeeper-sasl`."""

from collections.abc import Iterator

import pytest
from harness import PROGRAM, Settings, Weft, wait_for
from kdc import Kdc
from pair import RM, Pair
from zookeeper import STORE_CLASS, Client, ZooKeeper

HAS_SASL = b"zookeeper_init_sasl" in PROGRAM.read_bytes()


def login(principal: str, keytab: object) -> Settings:
    return {
        f"{RM}.recovery.enabled": "true",
        f"{RM}.store.class": STORE_CLASS,
        "hadoop.zk.acl": "sasl:rm:rwcda",
        "hadoop.zk.retry-interval-ms": 100,
        "hadoop.zk.kerberos.principal": principal,
        "hadoop.zk.kerberos.keytab": keytab,
    }


@pytest.fixture
def own_kdc(weft: Weft) -> Iterator[Kdc]:
    with Kdc(weft.directory / "kdc") as kdc:
        weft.env |= kdc.environment
        yield kdc


@pytest.fixture
def pair(weft: Weft, own_kdc: Kdc) -> Iterator[Pair]:
    server = ZooKeeper(weft, own_kdc.keytab("zookeeper", "zookeeper/localhost")).start()
    cluster = Pair(weft, server)
    yield cluster
    cluster.close()
    server.kill()


@pytest.mark.skipif(HAS_SASL, reason="the client has SASL")
def test_a_client_without_sasl_stops_the_start(weft: Weft) -> None:
    Pair(weft, ZooKeeper(weft)).configure(login("rm/localhost", "/dev/null"))
    assert "`make zookeeper-sasl`" in weft("resourcemanager", "--config", "rm1", status=1).err


@pytest.mark.skipif(not HAS_SASL, reason="the client has no SASL")
def test_a_login_outlasts_outages_and_keeps_others_out(pair: Pair, own_kdc: Kdc) -> None:
    assert pair.zookeeper
    keytab = own_kdc.keytab("both", "rm/localhost", "stranger")
    pair.configure(login("rm/localhost", keytab))
    own_kdc.stop()
    pair.start_manager("rm1")
    pair.daemons["rm1"].wait_for_text("Cannot contact any KDC")
    own_kdc.start()
    pair.wait_until_active("rm1")
    first = pair.submit("true")

    pair.zookeeper.kill()
    wait_for("a standby", lambda: not pair.is_active("rm1"))
    pair.zookeeper.start()
    pair.wait_until_active("rm1")
    second = pair.submit("true")
    pair.stop("rm1")
    pair.start_manager("rm2")
    pair.wait_until_active("rm2")
    assert [app["id"] for app in pair.apps()] == [first, second]
    pair.stop("rm2")

    anonymous = Client(pair.zookeeper)
    with pytest.raises(AssertionError, match="/rmstore"):
        anonymous.dump("/rmstore")
    anonymous.close()
    for changes, cause in (
        ({"hadoop.zk.kerberos.principal": "stranger"}, "not authenticated"),
        ({"hadoop.zk.server.principal": "other"}, "gets no ticket for other/localhost"),
    ):
        pair.configure({**login("rm/localhost", keytab), **changes})
        pair.start_manager("rm1")
        pair.daemons["rm1"].wait_for_text(cause)
        assert pair.state("rm1") == "standby"
        pair.stop("rm1")

    # The server has only the old keys, and so refuses a ticket that the KDC has just made.
    own_kdc.admin("cpw -randkey zookeeper/localhost")
    pair.configure(login("rm/localhost", keytab))
    pair.start_manager("rm1")
    pair.daemons["rm1"].wait_for_text("cannot take part in the election")
    assert pair.state("rm1") == "standby"
