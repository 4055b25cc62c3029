"""A directory of users that is slow to name their groups."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from harness import Cluster, http

# In place of the JVM that runs a Java group mapping. It holds its answers while the gate is there.
LOOKUP = """#!{python}
import os, socket, time
daemon = socket.socket(fileno=0)
for question in daemon.makefile():
    while question.startswith("groups") and os.path.exists("{gate}"):
        time.sleep(0.02)
    daemon.sendall(b"ok Zw==\\n")
"""
INQUIRIES = 100


@pytest.fixture
def gate(new_cluster: Cluster, tmp_path: Path) -> Iterator[Path]:
    """Starts the ResourceManager. Until this file is removed, it learns nobody's groups."""
    cluster, gate, program = new_cluster, tmp_path / "gate", tmp_path / "weft-lookup"
    program.write_text(LOOKUP.format(python=sys.executable, gate=gate))
    program.chmod(0o755)
    cluster.configure(
        {
            "weft.nodemanager.program-dir": tmp_path,
            "hadoop.security.group.mapping": "example.Slow",
            "hadoop.user.group.static.mapping.overrides": "ann=staff",
            "hadoop.http.filter.initializers": "org.apache.hadoop.security.authentication.server."
            "ProxyUserAuthenticationFilterInitializer",
        }
    )
    cluster.start_resourcemanager()
    gate.touch()
    yield gate
    gate.unlink(missing_ok=True)


@pytest.mark.usefixtures("gate")
def test_who_is_no_proxy_user_is_refused_without_a_look_up(new_cluster: Cluster) -> None:
    reply = http(new_cluster.port("rm.webapp"), "/ws/v1/cluster/info?user.name=ann&doAs=bob")
    assert reply.status == 403
    assert b"ann is not allowed to impersonate bob" in reply.body


def test_questions_about_others_leave_room_for_callers(new_cluster: Cluster, gate: Path) -> None:
    def status(query: str) -> int:
        return http(new_cluster.port("rm.webapp"), f"/ws/v1/cluster/{query}").status

    with ThreadPoolExecutor(INQUIRIES + 2) as pool:
        try:
            inquiries = [
                pool.submit(status, f"queues/default/access?user.name=ann&user=u{number}")
                for number in range(INQUIRIES + 1)
            ]
            assert next(as_completed(inquiries)).result() == 503
            caller = pool.submit(status, "apps?user.name=bob")
        finally:
            gate.unlink()
    assert caller.result() == 200
    assert [inquiry.result() for inquiry in inquiries].count(200) == INQUIRIES
