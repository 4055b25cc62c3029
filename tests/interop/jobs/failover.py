"""Jobs on a pair: "rm1" is Hadoop's ResourceManager, and "rm2" is the one under test."""

from __future__ import annotations

import functools
import shutil
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

from cluster import HOST, Cluster, Settings, listening, registered_nodes
from jobs import (
    Shell,
    expect,
    expect_outcome,
    find,
    finish_spark,
    http,
    start_spark,
    status,
    write_words,
)

RM = "yarn.resourcemanager"
IDS = ("rm1", "rm2")
STORE_CLASS = "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore"
SERVE_ZOOKEEPER = Path(__file__).resolve().parents[2] / "zookeeper/serve"


def start_manager(c: Cluster, name: str) -> None:
    conf = c.work / name / "conf"
    shutil.copytree(c.work / "conf", conf, dirs_exist_ok=True)
    own = f"<property><name>{RM}.ha.id</name><value>{name}</value></property>\n</configuration>"
    site = conf / "yarn-site.xml"
    site.write_text(site.read_text().replace("</configuration>", own))
    program = c.hadoop / "bin/yarn" if name == "rm1" else c.rm
    c.daemons[name] = c.spawn(name, [program, "resourcemanager"], conf)
    c.wait(f"the start of {name}", lambda: listening(c.port(f"{name}.admin")))


def stop_manager(c: Cluster, name: str) -> None:
    daemon = c.daemons.pop(name)
    daemon.terminate()
    c.wait(f"the end of {name}", lambda: daemon.poll() is not None)


def await_active(c: Cluster, name: str, nodes: int) -> None:
    c.wait(f"{name} with {nodes} nodes", lambda: registered_nodes(c.port(name)) == nodes, 120)


def start_pair(c: Cluster, nodes: int, settings: Settings, *zookeeper_keytab: Path) -> None:
    """Hadoop's is the active one."""
    shared = {
        f"{RM}.ha.enabled": "true",
        f"{RM}.ha.rm-ids": ",".join(IDS),
        f"{RM}.cluster-id": "pair",
        f"{RM}.zk-address": c.address("zookeeper"),  # Hadoop 3.5 elects by no other name
        **{
            f"{RM}{service}.address.{name}": c.address(name + service)
            for name in IDS
            for service in ("", ".scheduler", ".resource-tracker", ".admin", ".webapp")
        },
    }
    c.configure(nodes, False, {**shared, **settings})
    serve = [SERVE_ZOOKEEPER, c.work / "zookeeper", c.port("zookeeper"), *zookeeper_keytab]
    c.daemons["zookeeper"] = c.spawn("zookeeper", serve, c.work / "conf")
    c.wait("ZooKeeper", functools.partial(listening, c.port("zookeeper")))
    start_manager(c, "rm1")
    await_active(c, "rm1", 0)
    start_manager(c, "rm2")
    for node in c.nodes:
        c.start_daemon(node)
    await_active(c, "rm1", nodes)


def force(c: Cluster, *words: str) -> None:
    """The command asks whether one is sure."""
    c.run("/bin/sh", "-c", 'yes Y | "$0" rmadmin "$@"', c.hadoop / "bin/yarn", *words)


def expect_states(c: Cluster, *states: str) -> None:
    lines = c.run("yarn", "rmadmin", "-getAllServiceState")
    for name, state in zip(IDS, states, strict=True):
        find(f"the state of {name}", rf":{c.port(f'{name}.admin')}\s+{state}\s*$", lines)


def expect_redirect(c: Cluster, standby: str, active: str) -> None:
    connection = HTTPConnection(HOST, c.port(f"{standby}.webapp"), timeout=60)
    connection.request("GET", "/ws/v1/cluster/nodes")
    reply = connection.getresponse()
    expect("the standby's status", reply.status, 307)
    target = rf":{c.port(f'{active}.webapp')}/ws/v1/cluster/nodes$"
    find("its redirect", target, reply.headers["Location"])
    connection.close()


def ha_admin(c: Cluster) -> None:
    """The election, redirects and `yarn rmadmin`, with each kind as the standby."""
    start_pair(c, 1, {})
    expect_states(c, "active", "standby")
    expect_redirect(c, "rm2", "rm1")
    c.run("yarn", "rmadmin", "-checkHealth", "rm2")

    force(c, "-transitionToStandby", "--forcemanual", "rm1")  # Hadoop's keeps the lock
    force(c, "-transitionToActive", "--forcemanual", "rm2")
    await_active(c, "rm2", 1)
    find("its state", "^active$", c.run("yarn", "rmadmin", "-getServiceState", "rm2"))
    expect_redirect(c, "rm1", "rm2")
    c.run("yarn", "rmadmin", "-refreshQueues")

    force(c, "-transitionToStandby", "--forcemanual", "rm2")
    await_active(c, "rm1", 1)
    expect_states(c, "active", "standby")


def spark_failover(c: Cluster) -> None:
    """Spark runs from Hadoop to the other and back. So does a job that the other has accepted."""
    start_pair(
        c,
        2,
        {
            f"{RM}.recovery.enabled": "true",
            f"{RM}.store.class": STORE_CLASS,
            f"{RM}.work-preserving-recovery.scheduling-wait-ms": 2000,
        },
    )
    source, counts = write_words(c)
    gate = c.work / "out/gate"
    gate.mkdir()
    client = start_spark(c, "cluster", source, {"spark.executorEnv.GATE": gate})
    c.wait("a task in each executor", lambda: len(list(gate.iterdir())) == 2 or client.poll())

    def containers(name: str) -> int:
        metrics = http(c, name, "GET", "cluster/metrics")["clusterMetrics"]
        return int(metrics["containersAllocated"])

    stop_manager(c, "rm1")
    await_active(c, "rm2", 2)
    c.wait("the adoption of Spark's containers", lambda: containers("rm2") == 3, 60)
    shell = Shell(c, containers=2, megabytes=512)
    start_manager(c, "rm1")
    shell.await_started(2)
    expect_states(c, "standby", "active")

    c.crash("rm2")
    await_active(c, "rm1", 2)
    c.wait("Hadoop's adoption of all containers", lambda: containers("rm1") == 6, 60)
    shell.complete()
    (gate / "open").touch()
    application = finish_spark(c, client, "cluster", counts)
    expect("executors that Spark has had", len(list(gate.glob("container_*"))), 2)
    c.wait("Spark's end", lambda: status(c, application).get("State") == "FINISHED", 60)

    start_manager(c, "rm2")
    stop_manager(c, "rm1")
    await_active(c, "rm2", 2)
    for ended in (application, shell.application()):
        expect_outcome(c, ended, "FINISHED", "SUCCEEDED")


def token_failover(c: Cluster) -> None:
    """Each renews what the other has issued, which takes the same key and the same identifier."""
    settings = {
        f"{RM}.recovery.enabled": "true",
        f"{RM}.store.class": STORE_CLASS,
        f"{RM}.zk-delegation-token-node.split-index": 1,
    }
    start_pair(c, 0, settings)
    java = ["java", "-cp", c.run("yarn", "classpath").splitlines()[-1]]
    service = ",".join(c.address(name) for name in IDS)
    hadoops, ours, cancelled = (c.work / f"out/{name}" for name in ("hadoops", "ours", "cancelled"))

    def issue(*files: Path) -> None:
        c.run("/usr/bin/env", *java, Path(__file__).with_name("Tokens.java"), *files)

    def dtutil(verb: str, *files: Path, succeeds: bool = True) -> str:
        return c.run("hadoop", "dtutil", verb, "-alias", service, *files, succeeds=succeeds)

    issue(hadoops, cancelled)
    copy = Path(shutil.copy(cancelled, c.work / "out/copy"))  # dtutil empties what it cancels
    stop_manager(c, "rm1")
    await_active(c, "rm2", 0)
    issue(ours)
    find("the form of its time", r" until \d+/\d+/\d\d,? \d+:\d\d.[AP]M$", dtutil("renew", hadoops))
    dtutil("cancel", copy)

    c.crash("rm2")
    start_manager(c, "rm1")
    await_active(c, "rm1", 0)
    said = dtutil("renew", hadoops, ours, cancelled, succeeds=False)
    find("the third renewal", "unknown token .*sequenceNumber=2,", said)


FAILOVER_JOBS: dict[str, Callable[[Cluster], None]] = {
    "ha-admin": ha_admin,
    "spark-failover": spark_failover,
    "token-failover": token_failover,
}
