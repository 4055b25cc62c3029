"""What the daemons tell a service manager, which a socket stands in for."""

import contextlib
import signal
import socket
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import PATIENCE, Cluster


@pytest.fixture(params=["path", "abstract"])
def manager(
    request: pytest.FixtureRequest, new_cluster: Cluster, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[socket.socket]:
    is_path = request.param == "path"
    name = str(tmp_path_factory.mktemp("n") / "socket") if is_path else f"@weft-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name if is_path else "\0" + name[1:])
        listener.settimeout(PATIENCE)
        new_cluster.weft.env["NOTIFY_SOCKET"] = name
        yield listener


def drain(manager: socket.socket) -> list[bytes]:
    heard = []
    manager.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            heard.append(manager.recv(100))
    manager.settimeout(PATIENCE)
    return heard


def test_ready_means_listening_and_a_container_cannot_say_it(
    new_cluster: Cluster, manager: socket.socket
) -> None:
    cluster = new_cluster
    cluster.configure({"yarn.nodemanager.env-whitelist": "PATH,NOTIFY_SOCKET"})
    cluster.daemons["rm"] = cluster.weft.start("resourcemanager")
    assert manager.recv(100) == b"READY=1"
    assert cluster.listens("rm")
    assert cluster.listens("rm.webapp")
    cluster.launch_node("nm1")
    assert manager.recv(100) == b"READY=1"
    assert cluster.listens("nm1")
    assert cluster.weft("run", "sh", "-c", "echo ${NOTIFY_SOCKET:-none}").out == "none\n"
    assert drain(manager) == []


def test_the_watchdog_is_fed_while_the_loop_turns(
    new_cluster: Cluster, manager: socket.socket
) -> None:
    new_cluster.weft.env["WATCHDOG_USEC"] = "150000"
    new_cluster.configure()
    new_cluster.launch_node("nm1")
    assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    new_cluster.daemons["nm1"].send_signal(signal.SIGSTOP)
    drain(manager)
    new_cluster.daemons["nm1"].send_signal(signal.SIGCONT)
    assert manager.recv(100) == b"WATCHDOG=1"


def test_a_daemon_that_cannot_start_is_never_ready(
    new_cluster: Cluster, manager: socket.socket, tmp_path: Path
) -> None:
    (tmp_path / "file").touch()
    new_cluster.configure(
        {"yarn.resourcemanager.recovery.enabled": "true", "weft.store.dir": tmp_path / "file/store"}
    )
    new_cluster.weft("resourcemanager", status=1)
    assert drain(manager) == []


def test_a_standby_is_ready(new_cluster: Cluster, manager: socket.socket) -> None:
    cluster, rm = new_cluster, "yarn.resourcemanager"
    ports = ("address", "scheduler.address", "resource-tracker.address", "admin.address")
    cluster.configure(
        {
            f"{rm}.ha.enabled": "true",
            f"{rm}.ha.automatic-failover.enabled": "false",
            f"{rm}.ha.rm-ids": "a,b",
            f"{rm}.ha.id": "a",
            **{
                f"{rm}.{port}.{who}": cluster.address(f"{who}.{port}")
                for who in "ab"
                for port in (*ports, "webapp.address")
            },
        }
    )
    cluster.daemons["rm"] = cluster.weft.start("resourcemanager")
    assert manager.recv(100) == b"READY=1"
    assert cluster.listens("a.admin.address")
    assert not cluster.listens("a.address")
