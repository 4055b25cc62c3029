"""Jobs on the logs that NodeManagers upload, to the directory "remote" of the job's own."""

from __future__ import annotations

import os
import re
import shutil
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path

from cluster import USER, Cluster, Settings, installed, listening, write_xml
from jobs import expect, find, http

NM = "yarn.nodemanager"
FORMATS = "yarn.log-aggregation.file-formats"
CONTROLLERS = "org.apache.hadoop.yarn.logaggregation.filecontroller"
MB = 1024 * 1024


def start(c: Cluster, settings: Settings) -> None:
    remote = {f"{NM}.remote-app-log-dir": c.work / "remote"}
    c.start(settings={"yarn.log-aggregation-enable": "true", **remote, **settings})


class Master:
    """An application whose master runs `script` in its log directory, and then waits."""

    def __init__(
        self, c: Cluster, script: str, context: Settings | None = None, viewer: str = ""
    ) -> None:
        self.c = c
        self.id = http(c, "rm", "POST", "cluster/apps/new-application")["application-id"]
        ready, file = c.work / f"out/{self.id}", c.work / f"{self.id}.sh"
        file.write_text(
            f"cd $LOG_DIRS\nexec >stdout\n{script}\n"
            f"echo $CONTAINER_ID >{ready}.new; mv {ready}.new {ready}; sleep 600\n"
        )
        submission = {
            "application-id": self.id,
            "max-app-attempts": 1,
            "resource": {"memory": 256, "vCores": 1},
            "am-container-spec": {
                "commands": {"command": f"bash {file}"},
                "application-acls": {"entry": [{"key": "VIEW_APP", "value": viewer}]},
            },
            "log-aggregation-context": context or {},
        }
        http(c, "rm", "POST", "cluster/apps", 202, submission)
        c.wait("the master", ready.exists, 60)
        self.container = ready.read_text().strip()
        self.link = f"/node/containerlogs/{self.container}/{USER}/stdout?start=-4096"
        self.logs = c.work / "nm1/logs" / self.id

    def kill(self) -> None:
        http(self.c, "rm", "PUT", f"cluster/apps/{self.id}/state", 200, {"state": "KILLED"})

    def await_status(self, wanted: str) -> None:
        def status() -> object:
            return http(self.c, "rm", "GET", f"cluster/apps/{self.id}")["app"][
                "logAggregationStatus"
            ]

        self.c.wait(f"the log status {wanted}", lambda: status() == wanted, 90)

    def await_removal(self) -> None:
        self.c.wait("the removal of the local logs", lambda: not self.logs.exists(), 60)

    def uploads(self) -> list[Path]:
        files = (self.c.work / "remote").glob(f"*/*/*/{self.id}/[!.]*")
        return [file for file in files if file.suffix != ".tmp"]


def page(c: Cluster, path: str) -> str:
    """What a browser gets from the node, after any redirects."""
    url = f"http://{c.address('nm1.webapp')}{path}"
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return str(reply.read().decode(errors="replace"))


def start_history_server(c: Cluster) -> None:
    prefix = "mapreduce.jobhistory"
    write_xml(
        c.work / "conf/mapred-site.xml",
        {
            f"{prefix}.address": c.address("history"),
            f"{prefix}.admin.address": c.address("history.admin"),
            f"{prefix}.webapp.address": c.address("history.webapp"),
            "yarn.app.mapreduce.am.staging-dir": c.work / "staging",
        },
    )
    c.env["HADOOP_CLASSPATH"] = str(installed("install-history"))
    c.daemons["history"] = c.spawn(
        "history",
        [c.hadoop / "bin/mapred", "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer"],
        c.work / "conf",
    )
    c.wait("the history server", lambda: listening(c.port("history")))


def history(c: Cluster) -> None:
    """The node's links lead to the history server, which shows the logs, and later deletes them."""
    server = f"http://{c.address('history.webapp')}"
    start(
        c,
        {
            f"{NM}.log-aggregation.compression-type": "gz",
            "yarn.log.server.url": f"{server}/jobhistory/logs",
            "yarn.log.server.web-service.url": f"{server}/ws/v1/history",
            "yarn.log-aggregation.retain-seconds": 3600,
            "yarn.log-aggregation.retain-check-interval-seconds": 1,
            "yarn.acl.enable": "true",
            "yarn.admin.acl": USER,
        },
    )
    private = Master(c, "echo secret", viewer="alice")
    private.kill()
    app = Master(c, "seq 100000; echo the end", viewer="dr.who")  # as whom a browser counts
    app.kill()
    start_history_server(c)
    app.await_status("SUCCEEDED")
    app.await_removal()
    private.await_removal()
    find("a viewer's page", "^100000\nthe end$", page(c, app.link))
    find("a stranger's page", "not authorized", page(c, private.link))
    text = page(c, f"/ws/v1/node/containers/{app.container}/logs/stdout")
    find("the log by REST", "^LogAggregationType: AGGREGATED$", text)
    expect("its lines", len(re.findall(r"^\d+$", text, re.MULTILINE)), 100000)

    (upload,) = app.uploads()
    for path in (upload, upload.parent):
        os.utime(path, (time.time() - 7200,) * 2)
    c.wait("the deletion of the old upload", lambda: not upload.parent.exists(), 60)
    expect("newer uploads", len(private.uploads()), 1)


def rolling(c: Cluster) -> None:
    """`yarn logs` reads the uploads of a long job, at a site whose first format is IFile."""
    start(
        c,
        {
            FORMATS: "IFile,TFile",
            "yarn.log-aggregation.file-controller.IFile.class": f"{CONTROLLERS}.ifile."
            "LogAggregationIndexedFileController",
            f"{NM}.log-aggregation.roll-monitoring-interval-seconds": 2,
            f"{NM}.log-aggregation.roll-monitoring-interval-seconds.min": 1,
        },
    )
    context = {"rolled-log-include-pattern": r"\.old$", "log-exclude-pattern": "secret"}
    app = Master(c, "echo line 1 >a.old; echo line 2; echo line 3 >secret", context)
    c.wait("a rolling upload", lambda: not list(app.logs.glob("*/a.old")), 60)
    read = ("yarn", "logs", "-applicationId", app.id)
    find("the running log", "^line 2$", c.run(*read, "-log_files", "stdout"))
    app.kill()
    app.await_status("SUCCEEDED")
    app.await_removal()
    lines = re.findall(r"^line \d$", c.run(*read), re.MULTILINE)
    expect("the lines", sorted(lines), ["line 1", "line 2"])


def full_disk(c: Cluster) -> None:
    """YARN-3850: the logs on a disk that has filled up are still served, and are uploaded."""
    checker = f"{NM}.disk-health-checker"
    free_mb = shutil.disk_usage(c.work).free // MB
    start(
        c,
        {f"{checker}.min-free-space-per-disk-mb": free_mb - 512, f"{checker}.interval-ms": 200},
    )
    app = Master(c, "printf %01000d 7")
    content = r"^LogLength:1000\nLogContents:\n0{999}7"
    with (c.work / "ballast").open("wb") as ballast:
        os.unlink(ballast.name)
        # Once it hears of the disk it ends the application, and the local logs go.
        with c.paused("rm"):
            os.posix_fallocate(ballast.fileno(), 0, 1024 * MB)
            c.wait(
                "an unhealthy node",
                lambda: not http(c, "nm1", "GET", "node")["nodeInfo"]["nodeHealthy"],
                60,
            )
            find("the log", content, page(c, f"/ws/v1/node/containers/{app.container}/logs/stdout"))
        app.kill()
        app.await_removal()
    find("yarn logs", content, c.run("yarn", "logs", "-applicationId", app.id))


def refused(c: Cluster) -> None:
    """YARN-4096: logs that cannot be uploaded stay for the retention time, and not for ever."""
    (c.work / "file").touch()
    start(c, {f"{NM}.remote-app-log-dir": c.work / "file/remote", f"{NM}.log.retain-seconds": 10})
    app = Master(c, "echo kept")
    app.kill()
    app.await_status("RUNNING_WITH_FAILURE")
    find("the log", "^kept$", page(c, f"/ws/v1/node/containers/{app.container}/logs/stdout"))
    app.await_status("FAILED")
    app.await_removal()


AGGREGATION_JOBS: dict[str, Callable[[Cluster], None]] = {
    "logs-history": history,
    "logs-rolling": rolling,
    "logs-full-disk": full_disk,
    "logs-refused": refused,
}
