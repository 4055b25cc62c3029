"""`weft run` while its ResourceManager restarts."""

import os
import random
import signal
import time

from harness import Cluster, Settings, is_alive, wait_for


def start(cluster: Cluster, settings: Settings) -> Cluster:
    return cluster.start(settings={"yarn.resourcemanager.recovery.enabled": "true", **settings})


def test_crashes_lose_and_repeat_no_container(new_cluster: Cluster) -> None:
    cluster = start(new_cluster, {})
    count, ran = 100, cluster.weft.directory / "ran"
    run = cluster.weft.start(
        "run", "-n", count, "sh", "-c", f"echo $WEFT_INDEX >>{ran}; sleep 0.05"
    )
    run.wait_for("a start", ran.exists)
    chance = random.Random(1)
    for _ in range(15):
        cluster.crash("rm")
        cluster.start_resourcemanager()
        time.sleep(chance.uniform(0, 0.5))
    run.finish()
    assert sorted(map(int, ran.read_text().split())) == list(range(count))
    assert cluster.apps()[0]["finalStatus"] == "SUCCEEDED"


def test_a_container_that_went_with_its_node_meanwhile_is_not_waited_for(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster, {"yarn.client.nodemanager-connect.max-wait-ms": 1000})
    run, pid = cluster.weft.start_sleeper()
    cluster.crash("rm")
    cluster.crash("nm1")
    os.kill(pid, signal.SIGKILL)
    wait_for("its end", lambda: not is_alive(pid))
    cluster.start_resourcemanager()
    assert "was lost with its node" in run.finish(137).err


def test_a_grant_of_the_earlier_resourcemanager_is_replaced(new_cluster: Cluster) -> None:
    cluster = start(new_cluster, {"yarn.scheduler.skip.node.multiplier": 10000})
    cluster.crash("nm1")  # it takes grants until it has been silent for a while
    run = cluster.weft.start("run", "sh", "-c", "echo $CONTAINER_ID")
    wait_for("the grant", lambda: cluster.apps() and cluster.apps()[0]["runningContainers"] == 1)
    cluster.crash("rm")
    cluster.start_resourcemanager()
    cluster.start_node("nm1")
    assert run.finish().out.startswith("container_e")
