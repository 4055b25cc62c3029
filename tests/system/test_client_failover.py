"""The NodeManager and the commands, among ResourceManagers of which only the last is of use."""

import json
import socket
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import HOST, Cluster, Settings

RM = "yarn.resourcemanager"
PORTS = {
    "address": "rm",
    **{
        f"{name}.address": f"rm.{name}"
        for name in ("scheduler", "resource-tracker", "admin", "webapp")
    },
}


@pytest.fixture
def silent() -> Iterator[int]:
    """A port that takes connections and says nothing, like a process that has been stopped."""
    with socket.create_server((HOST, 0), backlog=1000) as server:
        yield server.getsockname()[1]


def among(cluster: Cluster, others: dict[str, int], settings: Settings | None = None) -> None:
    """Points all but the ResourceManager itself at `others`, by id, and only then at it."""
    site = {f"{RM}.ha.enabled": "true", f"{RM}.ha.rm-ids": ",".join([*others, "real"])}
    for setting, name in PORTS.items():
        site[f"{RM}.{setting}.real"] = cluster.address(name)
        site.update({f"{RM}.{setting}.{id}": f"{HOST}:{port}" for id, port in others.items()})
    cluster.configure({**site, "weft.client.silence-ms": 300, **(settings or {})})


def test_the_dead_and_the_silent_are_passed_over(new_cluster: Cluster, silent: int) -> None:
    labels = new_cluster.weft.directory / "labels"
    cluster = new_cluster.start(
        0, {"yarn.node-labels.enabled": "true", "yarn.node-labels.fs-store.root-dir": labels}
    )
    among(cluster, {"dead": cluster.port("dead"), "silent": silent})
    cluster.start_node("nm1")
    assert cluster.weft("run", "echo", "fine").out == "fine\n"
    assert "default" in cluster.weft("queues").out
    cluster.weft("labels", "add", "gpu")
    cluster.stop("nm1")
    assert cluster.node_state("nm1") == "SHUTDOWN"


def test_http_goes_to_the_one_that_rpc_has_found(cluster: Cluster) -> None:
    cluster.weft("run", "true")
    with socket.create_server((HOST, 0)) as web:
        own = {f"{RM}.webapp.address.dead": f"{HOST}:{web.getsockname()[1]}"}
        among(cluster, {"dead": cluster.port("dead")}, own)
        assert "SUCCEEDED" in cluster.weft("why", "1").out
        web.setblocking(False)
        with pytest.raises(BlockingIOError):
            web.accept()


@pytest.mark.parametrize(("status", "header"), [(307, "Location"), (200, "Refresh"), (503, "X")])
def test_a_standby_sends_no_command_elsewhere(
    new_cluster: Cluster, status: int, header: str
) -> None:
    paths = []

    class Standby(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            paths.append(self.path)
            self.send_response(status)
            self.send_header(header, f"http://{HOST}:{server.server_port}/elsewhere")
            self.end_headers()

    cluster = new_cluster.start(0)
    with HTTPServer((HOST, 0), Standby) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        among(cluster, {"standby": server.server_port})
        queues = cluster.weft("queues", "--json", status=None)
        server.shutdown()
    assert queues.returncode == 0, queues.err
    assert json.loads(queues.out)
    assert paths and not any("elsewhere" in path for path in paths)


@pytest.mark.parametrize("command", ["apps", "queues", "nodemanager"])
def test_with_none_active_it_gives_up_as_configured(new_cluster: Cluster, command: str) -> None:
    settings = {
        "yarn.client.failover-max-attempts": 2,
        "yarn.client.failover-sleep-base-ms": 25,
        "yarn.nodemanager.webapp.address": new_cluster.address("nm1.webapp"),
    }
    among(new_cluster, {"dead": new_cluster.port("dead")}, settings)
    complaint = new_cluster.weft(command, status=1).err
    assert new_cluster.address("dead") in complaint
    assert "no ResourceManager is active at" in complaint
    assert command == "nodemanager" or "why it stands by" in complaint


def test_a_command_waits_for_one_to_become_active(new_cluster: Cluster) -> None:
    among(new_cluster, {"dead": new_cluster.port("dead")})
    commands = [new_cluster.weft.start(name) for name in ("apps", "queues")]
    for command in commands:
        command.wait_for_text("still trying")
        assert "no ResourceManager is active" in command.err
    new_cluster.start(0)
    for command in commands:
        command.finish()
