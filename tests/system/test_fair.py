"""The Fair Scheduler's reports, and real containers of no memory."""

import json
import re
import sys
from typing import Any
from xml.etree import ElementTree

import pytest
from harness import NODE_MB, Cluster, http, wait_for

SETTINGS = {
    "yarn.resourcemanager.scheduler.class": (
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
    ),
    "yarn.scheduler.minimum-allocation-mb": 0,
}
ALLOCATIONS = """<allocations>
  <queue name="a">
    <minResources>512 mb, 1 vcores</minResources>
    <maxResources>2048 mb, 8 vcores</maxResources>
    <maxRunningApps>1</maxRunningApps>
    <schedulingPolicy>fifo</schedulingPolicy>
  </queue>
  <queue name="p">
    <weight>3</weight>
    <allowPreemptionFrom>false</allowPreemptionFrom>
    <queue name="x"/>
  </queue>
  <queue name="empty" type="parent"><weight>0</weight></queue>
  <queuePlacementPolicy><rule name="specified" create="false"/><rule name="reject"/>
  </queuePlacementPolicy>
</allocations>
"""


@pytest.fixture
def fair(new_cluster: Cluster) -> Cluster:
    new_cluster.conf.mkdir()
    (new_cluster.conf / "fair-scheduler.xml").write_text(ALLOCATIONS)
    return new_cluster.start(settings=SETTINGS)


def queues(cluster: Cluster) -> dict[str, Any]:
    info = cluster.rest("rm", "cluster/scheduler").json()["scheduler"]["schedulerInfo"]
    assert info["type"] == "fairScheduler"
    found = [info["rootQueue"]]
    for queue in found:
        found += queue.get("childQueues", {}).get("queue", [])
    return {queue["queueName"]: queue for queue in found}


def test_the_queue_tree(fair: Cluster) -> None:
    fair.weft.start("run", "-n", 3, "--queue", "a", "sleep", 600)
    wait_for("its containers", lambda: queues(fair)["root.a"]["allocatedContainers"] == 2)
    fair.submit("sleep 600", queue="a")
    wait_for("its share", lambda: queues(fair)["root.a"]["fairResources"]["memory"])
    tree = queues(fair)
    a, x = tree["root.a"], tree["root.p.x"]
    memory = {name: value["memory"] for name, value in a.items() if name.endswith("Resources")}
    assert (
        memory.items()
        >= {
            "minResources": 512,
            "maxResources": 2048,
            "usedResources": 2048,
            "demandResources": 2048,
            "steadyFairResources": 1024,
            "fairResources": 2048,
            "clusterResources": NODE_MB,
        }.items()
    )
    assert (a["type"], a["schedulingPolicy"]) == ("fairSchedulerLeafQueueInfo", "FIFO")
    assert (a["maxApps"], a["numActiveApps"], a["numPendingApps"]) == (1, 1, 1)
    assert (a["preemptable"], x["preemptable"]) == (True, False)
    assert (x["maxResources"]["memory"], x["fairResources"]["memory"]) == (NODE_MB, 0)
    assert tree["root.empty"].keys().isdisjoint({"type", "childQueues"})
    target, accept = "/ws/v1/cluster/scheduler", {"Accept": "application/xml"}
    xml = ElementTree.fromstring(http(fair.port("rm.webapp"), target, headers=accept).body)
    assert {name.text for name in xml.iter("queueName")} == tree.keys()

    row = r"^  a +FIFO +1 +512 MB +1 GB +2 GB +2 GB +2 GB +1 +1 +2 +\d$"
    assert re.search(row, fair.weft("queues").out, re.M)
    listed = json.loads(fair.weft("queues", "--json").out)["queues"]
    assert {queue["queuePath"] for queue in listed} == tree.keys()
    assert "maxResources" in fair.weft("why", 1).out
    assert "maxRunningApps" in fair.weft("why", 2).out


def test_the_limits_in_jmx_and_in_the_forecast(fair: Cluster) -> None:
    target = "/jmx?qry=Hadoop:service=ResourceManager,name=QueueMetrics,q0=root,q1=a"
    (bean,) = http(fair.port("rm.webapp"), target).json()["beans"]
    limits = {"MinShareMB": 512, "MaxShareMB": 2048, "SteadyFairShareMB": 1024, "MaxApps": 1}
    assert bean.items() >= limits.items()
    forecast = json.loads(fair.weft("check", "--json", "--nodes", "1x4G").out)["queues"]
    a = next(queue for queue in forecast if queue["queuePath"] == "root.a")
    sizes = [a[name]["memory-mb"] for name in ("minimum", "steadyShare", "maximum")]
    assert (sizes, a["weight"], a["runningApps"]) == ([512, 1024, 2048], 1, 1)


def test_a_container_of_no_memory_runs_and_is_charged_and_refunded(fair: Cluster) -> None:
    def held() -> tuple[int, int, int]:
        queue = queues(fair)["root.p.x"]
        used = queue["usedResources"]
        return queue["allocatedContainers"], used["memory"], used["vCores"]

    options = ["--queue", "p.x", "--memory", 0, "--vcores", 2]
    run = fair.weft.start("run", *options, "sh", "-c", "sleep 0.5; echo polled; sleep 600")
    run.wait_for_text("polled\n")
    assert held() == (1, 0, 2)
    run.stop(status=None)
    wait_for("the refund", lambda: held() == (0, 0, 0))


def test_a_container_of_no_memory_still_has_a_limit(fair: Cluster) -> None:
    hog = "import time; held = b'x' * (300 << 20); time.sleep(120)"
    run = fair.weft("run", "--queue=a", "--memory=0", sys.executable, "-c", hog, status=137)
    assert "of 128 MB physical memory" in run.err
