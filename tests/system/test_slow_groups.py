"""A directory of users that is slow to name their groups."""

import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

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


def test_questions_about_others_leave_room_for_callers(
    new_cluster: Cluster, tmp_path: Path
) -> None:
    cluster, gate, program = new_cluster, tmp_path / "gate", tmp_path / "weft-lookup"
    program.write_text(LOOKUP.format(python=sys.executable, gate=gate))
    program.chmod(0o755)
    cluster.configure(
        {
            "weft.nodemanager.program-dir": tmp_path,
            "hadoop.security.group.mapping": "example.Slow",
            "hadoop.user.group.static.mapping.overrides": "ann=staff",
        }
    )
    cluster.start_resourcemanager()

    def status(query: str) -> int:
        return http(cluster.port("rm.webapp"), f"/ws/v1/cluster/{query}").status

    gate.touch()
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
