"""Flink, Tez and Skein. Each has a client and an application master of its own."""

from __future__ import annotations

import json
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

from cluster import HOST, Cluster, installed, write_xml
from jobs import (
    APPLICATION_ID,
    expect,
    expect_counts,
    expect_final,
    find,
    url,
    write_words,
)

HERE = Path(__file__).resolve().parent
HADOOP_JARS = "$HADOOP_CONF_DIR,$HADOOP_HOME/share/hadoop/common/lib/*"


def containers_run(c: Cluster) -> int:
    return len(list(c.work.glob("nm*/logs/application_*/container_*")))


def build_flink_job(c: Cluster, flink_jars: str) -> Path:
    javac, jar = Path(c.env["JAVA_HOME"]) / "bin/javac", c.work / "count.jar"
    c.run(javac, "-proc:none", "-cp", flink_jars, "-d", c.work / "tmp", HERE / "FlinkCount.java")
    with zipfile.ZipFile(jar, "w") as archive:
        archive.write(c.work / "tmp/FlinkCount.class", "FlinkCount.class")
    return jar


def flink(c: Cluster) -> None:
    """Application mode: the JobManager is the master, and asks for two TaskManagers."""
    c.start(nodes=2, settings={"yarn.application.classpath": HADOOP_JARS})
    home, conf = installed("install-flink"), c.work / "flink"
    settings = {
        **{f"{name}manager.memory.process.size": "1024m" for name in ("job", "task")},
        **dict.fromkeys(
            (
                "jobmanager.bind-host",
                "rest.bind-address",
                "taskmanager.bind-host",
                "taskmanager.host",
            ),
            HOST,
        ),
        "env.java.opts.all": "--add-opens=java.base/java.util=ALL-UNNAMED",
        "io.tmp.dirs": c.work / "tmp",
        "parallelism.default": 2,
        "jobmanager.scheduler": "Default",
        "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED",  # so both run at once
        "restart-strategy.type": "none",  # a retry would hide a fault
        "yarn.application-attempts": 1,
        "yarn.staging-directory": url(c, "staging"),
    }
    conf.mkdir()
    (conf / "config.yaml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
    (conf / "log4j.properties").write_text(
        "rootLogger = INFO, out\nappender.out.name = out\nappender.out.type = Console\n"
    )
    c.env |= {"FLINK_CONF_DIR": str(conf), "FLINK_LIB_DIR": f"{home}/lib"}
    jar = build_flink_job(c, f"{home}/lib/*")
    source, counts = write_words(c)
    text = c.run(  # what bin/flink does, which the package lacks
        Path(c.env["JAVA_HOME"]) / "bin/java",
        f"-Dlog4j.configurationFile={conf}/log4j.properties",
        "-cp",
        f"{home}/lib/*:{c.run('hadoop', 'classpath').strip()}",
        "org.apache.flink.client.cli.CliFrontend",
        *("run", "--target", "yarn-application", "--class", "FlinkCount", jar),
        source,
        url(c, "counts"),
    )
    expect_final(c, text)
    expect_counts(c, counts)
    expect("containers", containers_run(c), 3)


def tez(c: Cluster) -> None:
    """A graph of two vertices, whose edge goes through MapReduce's shuffle service."""
    c.start(nodes=2, settings={"yarn.nodemanager.aux-services": "mapreduce_shuffle"})
    jars = installed("install-tez")
    write_xml(
        c.work / "conf/tez-site.xml",
        {
            "tez.lib.uris": f"file://{jars}",
            "tez.use.cluster.hadoop-libs": "true",
            "yarn.application.classpath": HADOOP_JARS,
            "tez.staging-dir": url(c, "staging"),
            "tez.am.tez-ui.webservice.enable": "false",
            "tez.am.resource.memory.mb": 1024,
            "tez.task.resource.memory.mb": 512,
            **{f"tez.{name}.launch.cmd-opts": "-server" for name in ("am", "task")},
            "tez.runtime.io.sort.mb": 16,
            "tez.runtime.optimize.local.fetch": "false",  # which would pass the service by
            "tez.am.max.app.attempts": 1,
            "tez.am.task.max.failed.attempts": 1,  # a retry would hide a fault
        },
    )
    c.env["HADOOP_CLASSPATH"] = f"{jars}/*"
    source, counts = write_words(c)
    example = "org.apache.tez.examples.WordCount"
    text = c.run("hadoop", example, "-counter", source, url(c, "counts"), 2)
    find("the bytes that were fetched", r"SHUFFLE_BYTES_TO_MEM=[1-9]", text)
    find("the fetches that failed", r"NUM_FAILED_SHUFFLE_INPUTS=0$", text)
    expect_counts(c, counts)
    expect_final(c, text)


def skein(c: Cluster) -> None:
    """A service with a file of its own, which is scaled up while it runs."""
    # Skein cannot submit where the default file system has no host.
    c.start(nodes=2, hdfs=True, settings={"yarn.application.classpath": HADOOP_JARS})
    program, out = installed("install-skein") / "bin/skein", c.work / "out"
    c.env |= {
        "PATH": f"{c.hadoop}/bin{os.pathsep}{c.env['PATH']}",
        "SKEIN_CONFIG": f"{c.work}/skein",
        "SKEIN_DRIVER_JAVA_OPTIONS": c.env["HADOOP_OPTS"],
        "no_proxy": "*",
    }
    (c.work / "payload.txt").write_text("localized")
    script = f"cp payload.txt {out}/$CONTAINER_ID; until [ -e {out}/go ]; do sleep 0.2; done"
    worker = {
        "instances": 1,
        "resources": {"memory": 256, "vcores": 1},
        "files": {"payload.txt": f"{c.work}/payload.txt"},
        "script": script,
    }
    (c.work / "spec.json").write_text(json.dumps({"name": "pair", "services": {"worker": worker}}))

    def results() -> list[str]:
        return [path.read_text() for path in out.glob("container_*")]

    c.run(program, "driver", "start")
    text = c.run(program, "application", "submit", c.work / "spec.json")
    application = find("the application id", APPLICATION_ID, text)[0]
    c.wait("the first worker", lambda: results() == ["localized"], 90)
    find("the list", rf"^{application} +pair +RUNNING", c.run(program, "application", "ls"))
    c.run(program, "container", "scale", application, "--service", "worker", "--number", 3)
    c.wait("two more workers", lambda: results() == ["localized"] * 3, 90)
    (out / "go").touch()
    expect_final(c, text)
    expect("containers", containers_run(c), 4)


FRAMEWORK_JOBS: dict[str, Callable[[Cluster], None]] = {"flink": flink, "tez": tez, "skein": skein}
