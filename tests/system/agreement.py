"""The simulator, beside the real cluster whose trace it plays. `make interop` runs this."""

import json
import os
import re
import signal
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from harness import Process, Weft, http, wait_for, write_xml
from pair import ADMIN_PROTOCOL, call
from traced_api import Api

SLOTS = 8
SHARES = {"a": 62.5, "b": 25, "c": 12.5, "hog": 0}
RIVALS = ["c1", "b1", "b2", "a1", "a2", "a3"]  # in the order submitted; the letter is the queue


def start_local(weft: Weft, policy: str) -> tuple[Path, int]:
    """A `weft local` with those queues: its configuration, and its HTTP port."""
    size = ("--memory", f"{SLOTS}G", "--vcores", 64)
    local = weft.start("local", "--port", 0, "--scheduler", policy, *size)
    local.wait_for_text("/ws/v1/cluster")
    conf = Path(re.findall(r"HADOOP_CONF_DIR=(\S+)", local.out)[0])
    if policy == "fair":
        rows = "".join(
            f'<queue name="{name}"><weight>{share or 1}</weight></queue>'
            for name, share in SHARES.items()
        )
        (conf / "fair-scheduler.xml").write_text(f"<allocations>{rows}</allocations>")
    else:
        queues: dict[str, object] = {"queues": ",".join([*SHARES, "default"])}
        for name, share in {**SHARES, "default": 0}.items():
            queues |= {f"{name}.capacity": share, f"{name}.user-limit-factor": -1}
            queues |= {f"{name}.maximum-am-resource-percent": 1, f"{name}.maximum-applications": 9}
        settings = {f"root.{name}": value for name, value in queues.items()}
        settings["resource-calculator"] = (
            "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
        )
        write_xml(
            conf / "capacity-scheduler.xml",
            {f"yarn.scheduler.capacity.{name}": value for name, value in settings.items()},
        )
    site = (conf / "yarn-site.xml").read_text()
    admin, web = (
        int(re.findall(rf"resourcemanager\.{name}\.address<.*?:(\d+)<", site, re.S)[0])
        for name in ("admin", "webapp")
    )
    call(admin, ADMIN_PROTOCOL, "refreshQueues")
    return conf, web


@pytest.mark.parametrize("policy", ["capacity", "fair"])
def test_the_simulator_agrees_with_the_cluster_that_was_traced(
    weft: Weft, api: Api, policy: str
) -> None:
    """One application fills the node, others queue up, and it gives way a container at a time.
    The watch sees each step before the next is made, so the machine's speed does not count."""
    conf, web = start_local(weft, policy)
    api.answer = lambda route: http(web, f"/ws/v1/cluster/{route}")[::2]
    trace = api.trace("--watch", "1h", "--every", "10ms")
    ledger = weft.directory / "ledger"
    ledger.touch()

    def submit(name: str, queue: str, count: int) -> Process:
        script = f"echo {name} $$ >>{ledger}; trap exit USR1; sleep 120 & wait"
        return weft.start("run", "--name", name, "--queue", queue, "-n", count, "sh", "-c", script)

    def await_starts(count: int) -> list[list[str]]:
        wait_for("a start", lambda: ledger.read_text().count("\n") == count)
        api.await_looks(2)
        return [line.split() for line in ledger.read_text().splitlines()]

    def await_pending(count: int) -> None:
        def pending() -> object:
            return http(web, "/ws/v1/cluster/metrics").json()["clusterMetrics"]["containersPending"]

        wait_for("an ask", lambda: pending() == count)
        api.await_looks(2)

    hog = submit("hog", "hog", SLOTS)
    held = await_starts(SLOTS)
    for number, name in enumerate(RIVALS, 1):
        submit(name, name[0], 2)
        await_pending(2 * number)
    for number, (_, pid) in enumerate(held, 1):
        os.kill(int(pid), signal.SIGUSR1)
        starts = [name for name, _ in await_starts(SLOTS + number)[SLOTS:]]
    hog.finish(None)
    api.await_looks(3)
    trace.stop(signal.SIGINT)

    def simulate(*options: object) -> Any:
        words = ("simulate", "-c", conf, "--json", trace.out_path, *options)
        return json.loads(weft(*words).out)["runs"][0]["apps"]

    hog_ended = simulate()[0]["endedMs"]
    rivals = [app for app in simulate("--until", f"{hog_ended + 1}ms")[1:] if app["containers"]]
    rivals.sort(key=lambda app: app["firstTaskMs"])
    assert Counter(name[0] for name in starts) == {"a": 5, "b": 2, "c": 1}
    assert {app["name"]: app["containers"] for app in rivals} == Counter(starts)
    assert [app["name"] for app in rivals] == list(dict.fromkeys(starts))
