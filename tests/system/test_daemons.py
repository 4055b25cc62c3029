"""Starting and stopping the daemons, and bad peers on their ports."""

import contextlib
import json
import random
import signal
import socket

import pytest
from harness import HOST, PATIENCE, Cluster, is_alive, wait_for

DAEMONS = ["resourcemanager", "nodemanager"]
RPC_PORTS = ["rm", "rm.scheduler", "rm.resource-tracker", "rm.admin", "nm1"]
HTTP_PORTS = ["rm.webapp", "nm1.webapp"]
HELLO = b"hrpc\x09\x00\x00"
CLIENT_PROTOCOL = b"org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
ADMIN_PROTOCOL = b"org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB"


def sized(data: bytes) -> bytes:
    """`data` after its length, as a varint."""
    length, prefix = len(data), b""
    while length >= 0x80:
        prefix += bytes([length & 0x7F | 0x80])
        length >>= 7
    return prefix + bytes([length]) + data


def frame(zigzag_call_id: int, *messages: bytes) -> bytes:
    header = bytes([0x08, 2, 0x10, 0, 0x18, zigzag_call_id, 0x22]) + sized(bytes(16))
    body = b"".join(map(sized, (header, *messages)))
    return len(body).to_bytes(4, "big") + body


def call(method: bytes, request: bytes, protocol: bytes = CLIENT_PROTOCOL) -> bytes:
    names = b"\x0a" + sized(method) + b"\x12" + sized(protocol) + b"\x18\x01"
    return frame(0, names, request)


LOGIN = HELLO + frame(
    5, b"\x12" + sized(b"\x0a" + sized(b"ann")) + b"\x1a" + sized(CLIENT_PROTOCOL)
)


def connect(cluster: Cluster, port: str) -> socket.socket:
    return socket.create_connection((HOST, cluster.port(port)), PATIENCE)


def receive_frame(peer: socket.socket) -> bytes:
    with peer.makefile("rb") as stream:
        return stream.read(int.from_bytes(stream.read(4), "big"))


def assert_it_works(cluster: Cluster) -> None:
    assert cluster.weft("run", "echo", "fine").out == "fine\n"


@pytest.mark.parametrize("daemon", DAEMONS)
def test_malformed_xml_stops_the_start(new_cluster: Cluster, daemon: str) -> None:
    new_cluster.configure()
    site = new_cluster.conf / "yarn-site.xml"
    site.write_text("<configuration>\n<property>\n<name>a</value>\n</property>\n</configuration>\n")
    assert f"{site}:3: " in new_cluster.weft(daemon, status=1).err


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_bad_value_stops_the_start(new_cluster: Cluster, daemon: str) -> None:
    name = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
    new_cluster.configure({name: "soon"})
    line = 2 + list(new_cluster.site).index(name)
    complaint = new_cluster.weft(daemon, status=1).err
    assert f"{new_cluster.conf}/yarn-site.xml:{line}: {name}: " in complaint
    assert "soon" in complaint


def test_a_bad_queue_tree_stops_the_start(new_cluster: Cluster) -> None:
    new_cluster.configure(
        queues={"root.queues": "a,b", "root.a.capacity": 70, "root.b.capacity": 70}
    )
    assert "capacity-scheduler.xml:" in new_cluster.weft("resourcemanager", status=1).err


def test_a_taken_port_stops_the_start(new_cluster: Cluster) -> None:
    new_cluster.configure()
    with socket.create_server((HOST, new_cluster.port("rm.admin"))):
        complaint = new_cluster.weft("resourcemanager", status=1).err
    assert new_cluster.address("rm.admin") in complaint


def test_a_node_waits_for_its_resourcemanager(new_cluster: Cluster) -> None:
    new_cluster.start().stop("rm")
    new_cluster.daemons["nm1"].wait_for_text("still trying")
    new_cluster.start_resourcemanager()
    wait_for("the node's return", lambda: new_cluster.node_state("nm1") == "RUNNING")
    assert_it_works(new_cluster)


def test_a_node_stops_while_it_waits_for_its_resourcemanager(new_cluster: Cluster) -> None:
    new_cluster.configure({"yarn.nodemanager.webapp.address": new_cluster.address("nm1.webapp")})
    node = new_cluster.weft.start("nodemanager")
    node.wait_for_text("still trying")
    node.stop(signal.SIGINT)


@pytest.mark.parametrize(("seconds", "timeout"), [(7200, " in 1h59m "), (-1, " never ")])
def test_a_draining_node_shows_what_it_waits_for(
    new_cluster: Cluster, seconds: int, timeout: str
) -> None:
    excluded = new_cluster.weft.directory / "excluded"
    excluded.touch()
    rm = "yarn.resourcemanager"
    cluster = new_cluster.start(
        settings={
            f"{rm}.nodes.exclude-path": excluded,
            f"{rm}.nodemanager-graceful-decommission-timeout-secs": seconds,
        }
    )
    run, _ = cluster.weft.start_sleeper()
    assert "DRAINING" not in cluster.weft("nodes").out
    excluded.write_text(HOST)
    with connect(cluster, "rm.admin") as peer:
        peer.sendall(LOGIN + call(b"refreshNodes", b"\x08\x02", ADMIN_PROTOCOL))
        receive_frame(peer)
    (node,) = json.loads(cluster.weft("nodes", "--json").out)["nodes"]
    draining = node["draining"]
    assert draining["applications"] == [cluster.apps()[0]["id"]]
    assert (draining["containerCount"], draining["applicationCount"]) == (1, 1)
    assert ("deadline" in draining) == (seconds > 0)
    row = cluster.weft("nodes").out.splitlines()[-1]
    assert timeout in row and f"1 ({draining['containers'][0]})" in row
    run.stop(status=None)
    cluster.daemons.pop("nm1").finish()


def test_sigterm_ends_a_node_with_its_containers(cluster: Cluster) -> None:
    run, pid = cluster.weft.start_sleeper()
    cluster.stop("nm1")
    assert not is_alive(pid)
    assert cluster.node_state("nm1") == "SHUTDOWN"
    run.finish(137)


def test_junk_costs_only_its_connection(cluster: Cluster) -> None:
    noise = random.Random(1).randbytes(5000)
    openings = [
        b"",
        noise,
        b"GET / HTTP/1.1\r\n\r\n",
        b"hrpc\x08\x00\x00",
        HELLO + b"\x7f\xff\xff\xff",  # a frame that is too large
        HELLO + b"\xff\xff\xff\xff",
        HELLO + b"\x00\x00\x00\x00",
        HELLO + len(noise).to_bytes(4, "big") + noise,
        b"hrpc\x09\x00\xdf" + frame(0x41, noise),  # in place of a token login
        LOGIN[:-5],
        LOGIN + call(b"getApplications", noise)[:-1],
    ]
    for port in RPC_PORTS + HTTP_PORTS:
        for opening in openings:
            with connect(cluster, port) as peer, contextlib.suppress(ConnectionError):
                peer.sendall(opening)
                with contextlib.suppress(OSError):  # it may have been reset already
                    peer.shutdown(socket.SHUT_WR)
                while peer.recv(65536):
                    pass
    assert_it_works(cluster)


def test_a_bad_request_costs_only_its_call(cluster: Cluster) -> None:
    nested = b""
    for _ in range(5000):
        nested = b"\x0a" + sized(nested)
    with connect(cluster, "rm") as peer:
        peer.sendall(LOGIN)
        for request in (
            call(b"submitApplication", nested),
            call(b"submitApplication", b""),
            call(b"getApplicationReport", b"\x0a\x7f"),
            call(b"noSuchMethod", b""),
        ):
            peer.sendall(request)
            assert b"Exception" in receive_frame(peer)
        peer.sendall(call(b"getClusterMetrics", b""))
        assert b"Exception" not in (reply := receive_frame(peer))
        assert reply


def test_slow_peers_hold_up_no_one(cluster: Cluster) -> None:
    with contextlib.ExitStack() as peers:
        for port in RPC_PORTS + HTTP_PORTS:
            start = b"GET /ws/v1" if port in HTTP_PORTS else HELLO + b"\x00\x10\x00\x00abc"
            for count in range(50):
                peers.enter_context(connect(cluster, port)).sendall(start[:count])
        deaf = peers.enter_context(connect(cluster, "rm"))
        deaf.sendall(LOGIN)
        deaf.setblocking(False)
        deaf.send(call(b"getClusterNodes", b"") * 50000)  # and never reads a reply
        assert_it_works(cluster)
