"""The jobs. Each starts a cluster, uses it through stock clients, and checks what came out."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluster import (
    HOST,
    NODE_MB,
    USER,
    Cluster,
    Failure,
    Settings,
    installed,
    live_processes,
    write_xml,
)

APPLICATION_ID = r"application_\d+_\d{4}"
CONTAINER_ID = r"container_(?:e\d+_)?(\d+_\d{4})_(\d\d)_\d{6}"

# What each DistributedShell container runs.
# It records its start, waits for a gate file, and records its end.
WORKER = """\
echo "stdout of $CONTAINER_ID"; echo "stderr of $CONTAINER_ID" >&2
{ env; echo "PID=$$"; echo "PAYLOAD=$(cat payload.txt)"; } > "$OUT/$CONTAINER_ID.env"
echo "$CONTAINER_ID" >> "$OUT/started"
until [ -e "$OUT/go" ] || [ -e "$OUT/go.$CONTAINER_ID" ]; do sleep 0.2; done
echo "$CONTAINER_ID" >> "$OUT/ended"
"""


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Failure(f"{what}: wanted {wanted!r:.200}, got {got!r:.200}")


def find(what: str, pattern: str, text: str) -> re.Match[str]:
    if not (match := re.search(pattern, text, re.MULTILINE)):
        raise Failure(f"{what}: no /{pattern}/ in {text[-200:]!r}")
    return match


def status(c: Cluster, application: str) -> dict[str, str]:
    return dict(
        re.findall(
            r"^\t(.+?) : (.*)$", c.run("yarn", "application", "-status", application), re.MULTILINE
        )
    )


def expect_outcome(c: Cluster, application: str, state: str, final: str) -> None:
    report = status(c, application)
    expect(
        "state and final state", (report.get("State"), report.get("Final-State")), (state, final)
    )


class Shell:
    """A DistributedShell application whose containers run WORKER."""

    def __init__(self, c: Cluster, containers: int, megabytes: int) -> None:
        self.c, self.out, self.containers = c, c.work / "out", containers
        (c.work / "worker.sh").write_text(WORKER)
        (c.work / "payload.txt").write_text("localized")
        jar = c.hadoop / "share/hadoop/yarn/distributedshell.jar"
        self.client = c.launch(
            "yarn",
            "org.apache.hadoop.yarn.applications.distributedshell.Client",
            "-jar",
            jar,
            "-appname",
            "workers",
            "-master_memory",
            512,
            "-num_containers",
            containers,
            "-container_memory",
            megabytes,
            "-shell_command",
            "bash worker.sh",
            "-shell_env",
            f"OUT={self.out}",
            "-localize_files",
            f"{c.work}/worker.sh,{c.work}/payload.txt",
        )

    def ids(self, event: str) -> list[str]:
        return (self.out / event).read_text().split() if (self.out / event).exists() else []

    def await_started(self, count: int) -> list[str]:
        self.c.wait(
            f"{count} containers",
            lambda: len(self.ids("started")) >= count or self.client.poll() is not None,
        )
        expect("containers running", len(self.ids("started")), count)
        return self.ids("started")

    def application(self) -> str:
        return "application_" + find("container id", CONTAINER_ID, self.ids("started")[0])[1]

    def env(self, container: str) -> dict[str, str]:
        return dict(
            re.findall(r"^(\w+)=(.*)$", (self.out / f"{container}.env").read_text(), re.MULTILINE)
        )

    def complete(self) -> None:
        """Opens the gate. The first attempt must succeed, with every container run once."""
        (self.out / "go").touch()
        self.c.finish(self.client)
        started = self.ids("started")
        expect(
            "containers started, and distinct ones",
            (len(started), len(set(started))),
            (self.containers,) * 2,
        )
        expect("containers that ran to their end", sorted(self.ids("ended")), sorted(started))
        expect(
            "attempts", {find("container id", CONTAINER_ID, each)[2] for each in started}, {"01"}
        )


def shell(c: Cluster) -> None:
    c.start(nodes=2)
    app = Shell(c, containers=6, megabytes=1024)  # more than one node holds
    used = set()
    for container in app.await_started(6):
        env = app.env(container)
        node = next((n for n in c.nodes if env.get("NM_PORT") == str(c.port(n))), None)
        if node is None:
            raise Failure(f"NM_PORT is {env.get('NM_PORT')}, the port of no node")
        used.add(node)
        wanted = {
            "USER": USER,
            "LOGNAME": USER,
            "NM_HTTP_PORT": str(c.port(f"{node}.webapp")),
            "JAVA_HOME": c.env["JAVA_HOME"],
            "PAYLOAD": "localized",
        }
        for name, value in wanted.items():
            expect(name, env.get(name), value)
        find("NM_HOST", r"\S", env.get("NM_HOST", ""))
        expect("HADOOP_OPTS, which is not whitelisted", env.get("HADOOP_OPTS"), None)
        for name, root in (("PWD", "local"), ("LOCAL_DIRS", "local"), ("LOG_DIRS", "logs")):
            find(name, "^" + re.escape(f"{c.work / node / root}/"), env.get(name, ""))
        expect("token file", Path(env["HADOOP_TOKEN_FILE_LOCATION"]).read_bytes()[:4], b"HDTS")
        expect("stdout", Path(env["LOG_DIRS"], "stdout").read_text(), f"stdout of {container}\n")
    expect("nodes used", used, set(c.nodes))
    app.complete()
    expect_outcome(c, app.application(), "FINISHED", "SUCCEEDED")
    directories = [Path(app.env(container)["PWD"]) for container in app.ids("started")]
    c.wait(
        "the removal of the working directories",
        lambda: not any(d.exists() for d in directories),
        30,
    )


def cli(c: Cluster) -> None:
    c.start(nodes=2)
    app = Shell(c, containers=2, megabytes=1024)
    pids = {int(app.env(container)["PID"]) for container in app.await_started(2)}
    application = app.application()
    find(
        "application -list",
        rf"^{application}\s+workers\s+YARN\s+{USER}\s+(root\.)?default\s+RUNNING\s+UNDEFINED",
        c.run("yarn", "application", "-list"),
    )
    rows = re.findall(
        r"^\s*\S+:(\d+)\s+RUNNING\s+\S+\s+(\d+)$", c.run("yarn", "node", "-list"), re.MULTILINE
    )
    expect("node -list: ports", {int(port) for port, _ in rows}, {c.port(node) for node in c.nodes})
    expect("node -list: containers", sum(int(count) for _, count in rows), 3)
    find(
        "queue -status",
        r"State : RUNNING\s+Capacity : 100\.0+%\s+Current Capacity : 31\.[23]",
        c.run("yarn", "queue", "-status", "default"),
    )

    c.write_queues({"default": 70, "batch": 30})
    c.run("yarn", "rmadmin", "-refreshQueues")
    c.write_queues({"default": 70, "batch": 50})  # more than 100%: refused, and nothing changes
    c.run("yarn", "rmadmin", "-refreshQueues", succeeds=False)
    find("the new queue", r"^\tCapacity : 30\.0+%", c.run("yarn", "queue", "-status", "batch"))

    c.run("yarn", "application", "-kill", application)
    c.wait("the death of the containers", lambda: not pids & live_processes().keys(), 30)
    c.finish(app.client, succeeds=False)
    expect_outcome(c, application, "KILLED", "KILLED")
    find(
        "an unknown application",
        "doesn't exist",
        c.run("yarn", "application", "-status", application[:-4] + "9999", succeeds=False),
    )


def start_with_recovery(c: Cluster) -> None:
    c.start(
        settings={
            "yarn.resourcemanager.recovery.enabled": "true",
            "yarn.resourcemanager.fs.state-store.uri": f"file://{c.work}/rm-state",
            "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": 2000,
            "yarn.nodemanager.recovery.enabled": "true",
        }
    )


def restart(c: Cluster, daemon: str) -> None:
    """One container ends while the daemon is dead, one runs throughout, and two start later."""
    start_with_recovery(c)
    app = Shell(c, containers=4, megabytes=1536)  # two fit at a time
    first, second = app.await_started(2)
    c.crash(daemon)
    (app.out / f"go.{first}").touch()
    c.wait(
        "a container's end without the daemon",
        lambda: int(app.env(first)["PID"]) not in live_processes(),
        30,
    )
    c.start_daemon(daemon)
    c.await_nodes(1)
    app.await_started(3)
    expect("the second container lives", int(app.env(second)["PID"]) in live_processes(), True)
    app.complete()
    expect_outcome(c, app.application(), "FINISHED", "SUCCEEDED")


def logs(c: Cluster) -> None:
    c.start(nodes=2, hdfs=True, settings={"yarn.log-aggregation-enable": "true"})
    app = Shell(c, containers=4, megabytes=1024)
    containers = app.await_started(4)
    app.complete()
    c.wait(
        "log aggregation",
        lambda: status(c, app.application()).get("Log Aggregation Status") == "SUCCEEDED",
        90,
    )
    for node in c.nodes:  # so that the logs can only come from HDFS
        c.crash(node)
    text = c.run("yarn", "logs", "-applicationId", app.application())
    for container in containers:
        for stream in ("stdout", "stderr"):
            find(
                "yarn logs",
                rf"^LogType:{stream}\n(.*\n){{2}}LogContents:\n{stream} of {container}$",
                text,
            )
    find("the application master's log", r"^LogType:AppMaster\.stderr$", text)


def write_words(c: Cluster) -> tuple[str, list[str]]:
    """Puts two files on the cluster's file system. Returns their directory's URL and the counts."""
    words = [f"w{n * n % 1009}" for n in range(40_000)]
    lines = [" ".join(words[n : n + 10]) + "\n" for n in range(0, len(words), 10)]
    (c.work / "input").mkdir()
    for half in (0, 1):
        (c.work / f"input/{half}.txt").write_text("".join(lines[half::2]))
    if c.filesystem != "file://":
        c.run("hdfs", "dfs", "-put", c.work / "input", "/input")
    return url(c, "input"), sorted(f"{word}\t{count}" for word, count in Counter(words).items())


def url(c: Cluster, name: str) -> str:
    return f"file://{c.work}/{name}" if c.filesystem == "file://" else f"{c.filesystem}/{name}"


def expect_counts(c: Cluster, counts: list[str]) -> None:
    if c.filesystem != "file://":
        c.run("hdfs", "dfs", "-get", "/counts", c.work / "counts")
    parts = [part.read_text().splitlines() for part in (c.work / "counts").glob("part-*")]
    expect("output files with content", sum(map(bool, parts)), 2)
    expect("word counts", sorted(line for part in parts for line in part), counts)


def mapreduce(c: Cluster) -> None:
    c.start(nodes=2, hdfs=True, settings={"yarn.nodemanager.aux-services": "mapreduce_shuffle"})
    count_with_mapreduce(c)


def count_with_mapreduce(c: Cluster, more: Settings | None = None) -> None:
    write_xml(
        c.work / "conf/mapred-site.xml",
        {
            "mapreduce.framework.name": "yarn",
            "mapreduce.application.classpath": "$HADOOP_MAPRED_HOME/share/hadoop/common/lib/*",
            "mapreduce.jobhistory.address": "",  # there is no history server
            "mapreduce.jobhistory.webapp.address": c.address("history"),
            "mapreduce.task.io.sort.mb": 16,
            "mapreduce.client.completion.pollinterval": 500,
            "yarn.app.mapreduce.am.resource.mb": 1024,
            "yarn.app.mapreduce.am.command-opts": "-Xmx512m",
            "yarn.resourcemanager.am.max-attempts": 1,
            **{
                f"mapreduce.{task}.maxattempts": 1 for task in ("map", "reduce")
            },  # a retry would hide a fault
            **(more or {}),
        },
    )
    source, counts = write_words(c)
    text = c.run(
        "hadoop",
        "jar",
        c.hadoop / "share/hadoop/mapreduce/examples.jar",
        "wordcount",
        "-Dmapreduce.job.reduces=2",
        source,
        url(c, "counts"),
    )
    find("the job's counters", r"Shuffled Maps =4\s+Failed Shuffles=0", text)
    expect_counts(c, counts)
    expect_final(c, text)


def expect_final(c: Cluster, client_output: str) -> None:
    application = find("the application id", APPLICATION_ID, client_output)[0]
    c.wait(
        f"{application} to be FINISHED",
        lambda: status(c, application).get("State") == "FINISHED",
        90,
    )
    expect_outcome(c, application, "FINISHED", "SUCCEEDED")


def spark(c: Cluster, mode: str, hdfs: bool = False) -> None:
    c.start(hdfs=hdfs)
    spark_count(c, mode, *write_words(c), {})


def spark_count(c: Cluster, mode: str, source: str, counts: list[str], more: Settings) -> str:
    """Counts the words with Spark, and returns the application's id."""
    return finish_spark(c, start_spark(c, mode, source, more), mode, counts)


def start_spark(c: Cluster, mode: str, source: str, more: Settings) -> subprocess.Popen[bytes]:
    home = installed("install-spark")
    c.env["SPARK_HOME"] = str(home)
    (c.work / "separator").write_text(" ")
    with tarfile.open(c.work / "bundle.tar.gz", "w:gz") as bundle:
        bundle.add(c.work / "separator", "nested/separator")
    settings = {
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.driver.memory": "512m",
        "spark.executor.memory": "512m",
        "spark.executor.instances": 2,
        "spark.yarn.maxAppAttempts": 1,
        "spark.task.maxFailures": 1,  # a retry would hide a fault
        "spark.yarn.stagingDir": url(c, "staging"),
        "spark.local.dir": c.work / "tmp",
        **more,
    }
    if (
        c.filesystem == "file://"
    ):  # with HDFS, Spark ships its jars in one archive of several blocks
        settings["spark.yarn.jars"] = f"local:{home}/jars/*"
    return c.launch(
        home / "bin/spark-submit",
        "--master",
        "yarn",
        "--deploy-mode",
        mode,
        *(word for name, value in settings.items() for word in ("--conf", f"{name}={value}")),
        "--archives",
        f"file://{c.work}/bundle.tar.gz#bundle",
        Path(__file__).resolve().with_name("wordcount.py"),
        source,
        url(c, "counts"),
        c.work / "out/driver",
    )


def finish_spark(c: Cluster, client: subprocess.Popen[bytes], mode: str, counts: list[str]) -> str:
    text = c.finish(client)
    expect_counts(c, counts)
    find(
        "where the driver ran",
        CONTAINER_ID if mode == "cluster" else "client",
        (c.work / "out/driver").read_text(),
    )
    expect_final(c, text)
    return find("the application id", APPLICATION_ID, text)[0]


def spark_labels(c: Cluster) -> None:
    """Executors on a merged label, and on two labels at once. Needs Weft's ResourceManager."""
    c.start(
        nodes=5,
        settings={
            **labels_enabled(c),
            "weft.node-labels.merge.accel": "gpu,fpga",
            "weft.node-labels.tags": "ssd",
        },
    )
    c.write_queues({"default": 100}, partitions=["accel"])
    c.run("yarn", "rmadmin", "-refreshQueues")
    c.run("yarn", "rmadmin", "-addToClusterNodeLabels", "gpu,fpga,ssd")
    labels = {"nm1": "gpu&ssd", "nm2": "gpu", "nm3": "fpga", "nm4": "ssd"}
    mapping = " ".join(f"{c.address(node)}={label}" for node, label in labels.items())
    c.run("yarn", "rmadmin", "-replaceLabelsOnNode", mapping)
    source, counts = write_words(c)
    for expression, executors, memory, nodes in (
        ("accel", 3, "2g", {"nm1", "nm2", "nm3"}),  # a node holds just one of these
        ("gpu&ssd", 2, "512m", {"nm1"}),
    ):
        more = {
            "spark.yarn.executor.nodeLabelExpression": expression,
            "spark.executor.instances": executors,
            "spark.executor.memory": memory,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "200s",
        }
        application = spark_count(c, "client", source, counts, more)
        ran = {log.name: log.parents[2].name for log in c.work.glob(f"nm*/logs/{application}/*")}
        master, *others = (ran[container] for container in sorted(ran))
        expect("the master is in the default partition", master in ("nm4", "nm5"), True)
        expect(f"executors for {expression}", (len(others), set(others)), (executors, nodes))
        shutil.rmtree(c.work / "counts")


def spark_preempted(c: Cluster) -> None:
    """Another queue takes back its room from an executor in the middle of a task."""
    preemption = "yarn.resourcemanager.monitor.capacity.preemption"
    c.start(
        settings={
            "yarn.resourcemanager.scheduler.monitor.enable": "true",
            f"{preemption}.monitoring_interval": 500,
            f"{preemption}.max_wait_before_kill": 2000,
            f"{preemption}.natural_termination_factor": 1,
            f"{preemption}.total_preemption_per_round": 1,
        }
    )
    c.write_queues({"default": 50, "urgent": 50})
    c.run("yarn", "rmadmin", "-refreshQueues")
    source, counts = write_words(c)
    gate = c.work / "out/gate"
    gate.mkdir()
    more = {"spark.executor.instances": 3, "spark.executorEnv.GATE": gate}  # which fill the node
    client = start_spark(c, "client", source, more)
    c.wait("a task in each executor", lambda: len(list(gate.iterdir())) == 3 or client.poll())

    rm = functools.partial(http, c, "rm")
    claimant = rm("POST", "cluster/apps/new-application")["application-id"]
    submission = {
        "application-id": claimant,
        "queue": "urgent",
        "resource": {"memory": NODE_MB // 2, "vCores": 1},
        "am-container-spec": {"commands": {"command": f"touch {gate}/open; sleep 600"}},
    }
    rm("POST", "cluster/apps", 202, submission)
    c.wait("the claimant's master", (gate / "open").exists, 60)
    application = finish_spark(c, client, "client", counts)
    report = rm("GET", f"cluster/apps/{application}")["app"]
    lost = (report["numNonAMContainerPreempted"], report["numAMContainerPreempted"])
    expect("executors and masters preempted", lost, (2, 0))


def labels_enabled(c: Cluster) -> Settings:
    return {
        "yarn.node-labels.enabled": "true",
        "yarn.node-labels.fs-store.root-dir": f"file://{c.work}/labels",
    }


def node_labels(c: Cluster) -> None:
    """A node reports its own label, and Hadoop's commands show it."""
    provider = "yarn.nodemanager.node-labels"
    c.start(
        settings={
            **labels_enabled(c),
            "yarn.node-labels.configuration-type": "distributed",
            f"{provider}.provider": "config",
            f"{provider}.provider.configured-node-partition": "gpu",
            f"{provider}.resync-interval-ms": 500,
        }
    )
    c.run("yarn", "rmadmin", "-addToClusterNodeLabels", "gpu(exclusive=false)")
    find("the labels", "<gpu:exclusivity=false>", c.run("yarn", "cluster", "--list-node-labels"))
    c.wait(
        "the node's label",
        lambda: http(c, "rm", "GET", "cluster/nodes")["nodes"]["node"][0].get("nodeLabels"),
        30,
    )
    node = http(c, "rm", "GET", "cluster/nodes")["nodes"]["node"][0]["id"]
    find("its report", r"Node-Labels : gpu$", c.run("yarn", "node", "-status", node))


def http(
    c: Cluster, daemon: str, method: str, path: str, code: int = 200, body: object = None
) -> Any:
    request = urllib.request.Request(
        f"http://{c.address(f'{daemon}.webapp')}/ws/v1/{path}"
        f"{'&' if '?' in path else '?'}user.name={USER}",
        None if body is None else json.dumps(body).encode(),
        {"Accept": "application/json", "Content-Type": "application/json"},
        method=method,
    )
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=60
        )
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        if (method, reply.status) != (
            "PUT",
            202,
        ):  # a change of state is 202 while under way and 200 once done
            expect(f"status of {method} {path}", reply.status, code)
        return json.loads(reply.read() or "null")


def rest(c: Cluster) -> None:
    c.start()
    rm = functools.partial(http, c, "rm")
    fresh = rm("POST", "cluster/apps/new-application")
    application, proof = fresh["application-id"], c.work / "out/proof"
    expect("largest container", fresh["maximum-resource-capability"]["memory"], NODE_MB)
    # Two shells read the command, so \$\$ is the process id of the inner one.
    command = rf"echo $GREETING $CONTAINER_ID \$\$ >{proof}.new; mv {proof}.new {proof}; sleep 600"
    rm(
        "POST",
        "cluster/apps",
        202,
        {
            "application-id": application,
            "application-name": "by-rest",
            "application-type": "REST",
            "queue": "default",
            "max-app-attempts": 1,
            "resource": {"memory": 300, "vCores": 1},
            "application-tags": {"tag": ["nightly"]},
            "am-container-spec": {
                "environment": {
                    "entry": [
                        {"key": "GREETING", "value": "{{WORD}}<CPS>$USER"},
                        {"key": "WORD", "value": "hello"},
                    ]
                },
                "commands": {"command": command},
            },
        },
    )
    c.wait("the application master", proof.exists, 60)
    greeting, container, pid = proof.read_text().split()
    expect("environment", greeting, f"hello:{USER}")

    app = rm("GET", f"cluster/apps/{application}")["app"]
    wanted = {
        "name": "by-rest",
        "user": USER,
        "applicationType": "REST",
        "applicationTags": "nightly",
        "state": "ACCEPTED",
        "allocatedMB": 512,
        "runningContainers": 1,
    }  # it never registers; 300 is rounded up
    expect("the application", {key: app.get(key) for key in wanted}, wanted)
    expect(
        "the list",
        [a["id"] for a in rm("GET", "cluster/apps?states=ACCEPTED")["apps"]["app"]],
        [application],
    )
    expect(
        "nodes",
        [(n["state"], n["usedMemoryMB"]) for n in rm("GET", "cluster/nodes")["nodes"]["node"]],
        [("RUNNING", 512)],
    )
    on_node = http(c, "nm1", "GET", "node/containers")["containers"]["container"]
    expect("the node's containers", [each["id"] for each in on_node], [container])

    rm("PUT", f"cluster/apps/{application}/state", body={"state": "KILLED"})
    c.wait(
        "the state KILLED",
        lambda: rm("GET", f"cluster/apps/{application}/state")["state"] == "KILLED",
        30,
    )
    c.wait("the death of the application master", lambda: int(pid) not in live_processes(), 30)
    c.wait(
        "the memory's return",
        lambda: rm("GET", "cluster/metrics")["clusterMetrics"]["availableMB"] == NODE_MB,
        30,
    )
    expect("appsKilled", rm("GET", "cluster/metrics")["clusterMetrics"]["appsKilled"], 1)
    expect(
        "error",
        rm("GET", f"cluster/apps/{application[:-4]}9999", 404)["RemoteException"]["exception"],
        "NotFoundException",
    )
    rm("GET", "cluster/apps?states=BOGUS", 400)


# $WEFT names the program whose commands are the clients.
WEFT = Path(os.environ.get("WEFT", Path(__file__).parents[3] / "build/weft")).absolute()


def weft_run_restart(c: Cluster) -> None:
    """`weft run` goes on through a crash of each daemon, and runs each of its containers once."""
    start_with_recovery(c)
    ran = c.work / "ran"
    ran.touch()
    script = f"echo $WEFT_INDEX >>{ran}; until [ -e {c.work}/go.$WEFT_INDEX ]; do sleep 0.1; done"
    client = c.launch(WEFT, "run", "-n", 5, "--memory=1536M", "sh", "-c", script)

    def await_started(count: int) -> None:
        c.wait(f"{count} starts", lambda: len(ran.read_text().split()) >= count)

    for index, daemon in enumerate(("rm", "nm1")):
        await_started(index + 2)
        c.crash(daemon)
        (c.work / f"go.{index}").touch()
        c.start_daemon(daemon)
    await_started(4)
    for index in range(5):
        (c.work / f"go.{index}").touch()
    expect_final(c, c.finish(client))
    expect("the containers that ran", sorted(ran.read_text().split()), list("01234"))


def weft_run(c: Cluster) -> None:
    """Weft's own commands as the clients."""
    polling = {
        "yarn.nodemanager.container-monitor.interval-ms": 500,
        "yarn.nodemanager.resource.memory.enforced": "false",  # or Hadoop leaves it to cgroups
    }
    c.start(nodes=2, settings=polling)
    expect("nodes", len(json.loads(c.run(WEFT, "nodes", "--json"))["nodes"]), 2)

    words = ["", "a  b", "$HOME `id`", "'\"\\", '{"a":{{"b":1}}}', "<LOG_DIR><CPS>", "é\t*"]
    text = c.run(WEFT, "run", "printf", r"(%s)\n", *words)
    expect("arguments", re.findall(r"^\((.*)\)$", text, re.MULTILINE), words)

    (c.work / "count.sh").write_text("seq 20000; sleep 1; seq 20001 40000\n")
    text = c.run(WEFT, "run", "-n", 5, "--memory=3G", "--file=count.sh", "sh", "count.sh")
    for index in range(5):  # two fit at a time
        lines = re.findall(rf"^\[{index}\] (\d+)$", text, re.MULTILINE)
        expect(f"the output of container {index}", list(map(int, lines)), list(range(1, 40001)))
    expect_final(c, text)

    hog = "import time; held = b'x' * (400 << 20); time.sleep(30)"
    for arguments, code, complaint in (
        (["sh", "-c", "echo why >&2; exit 3"], 3, r"^why\n.* exited with status 3$"),
        (["--queue=nowhere", "true"], 125, "nowhere"),
        (["--memory=256M", sys.executable, "-c", hog], 137, "too much memory"),
    ):
        client = c.launch(WEFT, "run", *arguments)
        find("the complaint", complaint, c.finish(client, succeeds=False))
        expect("exit status", client.returncode, code)

    def start_sleeper() -> tuple[subprocess.Popen[bytes], int]:
        client = c.launch(WEFT, "run", "sh", "-c", "echo pid $$; exec sleep 600")
        c.wait("live output", lambda: "\npid " in c.outputs[client.pid].read_text())
        return client, int(find("the pid", r"^pid (\d+)", c.outputs[client.pid].read_text())[1])

    (interrupted, first), (killed, second) = start_sleeper(), start_sleeper()
    interrupted.send_signal(signal.SIGINT)
    c.finish(interrupted, succeeds=False)
    (running,) = json.loads(c.run(WEFT, "apps", "--json"))["apps"]
    find("the queues", r"^  default +RUNNING .* 1 GB +1 +1 +0$", c.run(WEFT, "queues"))
    find("the reasons", r"\(sh, of .*\) is RUNNING\.$", c.run(WEFT, "why", running["id"]))
    c.run(WEFT, "kill", running["id"].rsplit("_", 1)[1])
    find("the news of the kill", "was killed", c.finish(killed, succeeds=False))
    c.wait("the death of the containers", lambda: not {first, second} & live_processes().keys(), 30)


JOBS: dict[str, Callable[[Cluster], None]] = {
    "shell": shell,
    "cli": cli,
    "rest": rest,
    "weft-run": weft_run,
    "spark-cluster": lambda c: spark(c, "cluster"),
    "spark-client": lambda c: spark(c, "client"),
    "spark-hdfs": lambda c: spark(c, "cluster", hdfs=True),
    "spark-labels": spark_labels,
    "spark-preempted": spark_preempted,
    "node-labels": node_labels,
    "mapreduce": mapreduce,
    "logs": logs,
    "rm-restart": lambda c: restart(c, "rm"),
    "nm-restart": lambda c: restart(c, "nm1"),
    "weft-run-restart": weft_run_restart,
}
