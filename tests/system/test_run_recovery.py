"""`weft run` while its ResourceManager restarts."""

import os
import random
import signal
import time
from contextlib import closing

import pytest
from harness import Cluster, Settings, is_alive, wait_for, write_xml
from relay import Relay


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


def lose(cluster: Cluster, port: str, method: str, is_delivered: bool, restarts: bool) -> None:
    """Runs one container, which must run once, in an application that must succeed."""
    ran = cluster.weft.directory / "ran"
    with closing(Relay(cluster.port(f"rm{port}"), method, is_delivered)) as relay:
        conf = cluster.weft.directory / "relayed"
        site = {**cluster.site, f"yarn.resourcemanager{port}.address": relay.address}
        write_xml(conf / "yarn-site.xml", site)
        run = cluster.weft.start("run", "--config", conf, "sh", "-c", f"echo once >>{ran}")
        run.wait_for(method, relay.lost.is_set)
        if restarts:
            cluster.crash("rm")
            cluster.start_resourcemanager()
        relay.resume.set()
        run.finish()
    assert ran.read_text() == "once\n"
    assert [app["finalStatus"] for app in cluster.apps()] == ["SUCCEEDED"]


@pytest.mark.parametrize("restarts", [False, True], ids=["alone", "in_a_crash"])
@pytest.mark.parametrize("is_delivered", [False, True], ids=["call", "reply"])
@pytest.mark.parametrize(
    ("port", "method"),
    [
        ("", "submitApplication"),
        (".scheduler", "registerApplicationMaster"),
        (".scheduler", "allocate"),
        (".scheduler", "finishApplicationMaster"),
    ],
)
def test_a_lost_message_does_no_harm(
    new_cluster: Cluster, port: str, method: str, is_delivered: bool, restarts: bool
) -> None:
    lose(start(new_cluster, {}), port, method, is_delivered, restarts)


def test_a_submission_that_was_forgotten_is_repeated(cluster: Cluster) -> None:
    lose(cluster, "", "getApplicationReport", is_delivered=False, restarts=True)
