"""One peer, from the nodes' own address, holds all the connections and buffers that it can."""

import contextlib
import re
import resource
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import HOST, PATIENCE, PROGRAM, Cluster
from mock_master import CONTEXT_CALL, delimited, message

CONNECTIONS = 10_000
DESCRIPTORS = 2048  # of each daemon
BUFFER_MB = 32
MEMORY_MB = 512  # less than the flood sends
PART = bytes(128 * 1024)

HEADER = message({1: 2, 2: 0, 3: -CONTEXT_CALL * 2 - 1, 4: b"flood"})
CONTEXT = delimited(HEADER) + delimited(message({2: message({1: "eve"})}))
LOGIN = b"hrpc\x09\0\0" + struct.pack(">I", len(CONTEXT)) + CONTEXT
RPC = [
    b"",
    b"hr",
    LOGIN,
    LOGIN + struct.pack(">I", 100 << 20) + PART,
    LOGIN + b"\0\0\1\0" + PART[:9],
]
HTTP = [
    b"",
    b"GET /",
    b"GET /isActive HTTP/1.1\r\n\r\n",
    b"PUT / HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n" + PART,
]
OPENINGS = {
    **dict.fromkeys(["rm", "rm.scheduler", "rm.resource-tracker", "rm.admin", "nm1"], RPC),
    **dict.fromkeys(["rm.webapp", "nm1.webapp", "shuffle"], HTTP),
}


@pytest.fixture
def flood() -> Iterator[list[socket.socket]]:
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    if usual[1] < CONNECTIONS + 1000:
        pytest.skip("too few descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
    peers: list[socket.socket] = []
    yield peers
    for peer in peers:
        peer.close()
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def send_some(peer: socket.socket, data: bytes) -> None:
    with contextlib.suppress(BlockingIOError, ConnectionError):
        peer.send(data)


def pour(cluster: Cluster, flood: list[socket.socket], count: int) -> None:
    ports = list(OPENINGS.items())
    for number in range(count):
        name, openings = ports[number % len(ports)]
        peer = socket.create_connection((HOST, cluster.port(name)), PATIENCE)
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.setblocking(False)
        flood.append(peer)
        send_some(peer, openings[number // len(ports) % len(openings)])


def start_within(cluster: Cluster, descriptors: int, monkeypatch: pytest.MonkeyPatch) -> None:
    """A sanitizer maps more than any limit on memory would allow."""
    is_sanitized = b"__asan_init" in PROGRAM.read_bytes()

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
        if not is_sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB << 20, MEMORY_MB << 20))

    start = cluster.weft.start
    with monkeypatch.context() as patch:
        patch.setattr(cluster.weft, "start", lambda *a, **k: start(*a, **k, preexec_fn=limit))
        settings = {
            "weft.server.buffer-mb": BUFFER_MB,
            "yarn.nm.liveness-monitor.expiry-interval-ms": 10_000,
            "yarn.nodemanager.aux-services": "mapreduce_shuffle",
            "mapreduce.shuffle.port": cluster.port("shuffle"),
        }
        cluster.start(settings=settings)


def connections_to(port: int) -> set[str]:
    """Each established one's own address."""
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {row[1] for row in rows if row[2].endswith(f":{port:04X}") and row[3] == "01"}


@pytest.mark.parametrize("descriptors", [DESCRIPTORS, CONNECTIONS + 1000])
def test_nodes_stay_and_a_job_runs(
    flood: list[socket.socket],
    new_cluster: Cluster,
    descriptors: int,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    cluster = new_cluster
    start_within(cluster, descriptors, monkeypatch)
    heartbeats = connections_to(cluster.port("rm.resource-tracker"))
    assert len(heartbeats) == 1

    pour(cluster, flood, CONNECTIONS)
    run = cluster.weft.start("run", "echo", "through")
    for peer in flood:
        send_some(peer, b"\0")
    assert run.finish().out == "through\n"

    assert cluster.node_state("nm1") == "RUNNING"
    assert heartbeats <= connections_to(cluster.port("rm.resource-tracker"))
    assert cluster.rest("rm", "cluster/metrics").json()["clusterMetrics"]["lostNodes"] == 0
    assert cluster.rest("nm1", "node/info").status == 200
    for daemon in cluster.daemons.values():
        assert re.search(rf"(closing|refusing) the connection from {HOST}", daemon.err)
        assert daemon.err.count("\n") < 300
        assert "Too many open files" not in daemon.err
