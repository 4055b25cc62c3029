"""Jobs about one node: what it downloads, what it leaves behind, and what it says of its health."""

from __future__ import annotations

import os
import signal
import tarfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cluster import PATIENCE, Cluster, Failure, descendants, live_processes, open_files
from jobs import WEFT, expect, find, http

QUICK = {
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
    "yarn.nodemanager.resource-monitor.interval-ms": 200,
}
Resource = Mapping[str, object]


class Master:
    """An application that is only a master's command, which two shells read."""

    def __init__(
        self,
        c: Cluster,
        command: str,
        files: Mapping[str, Resource] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.c = c
        self.id: str = http(c, "rm", "POST", "cluster/apps/new-application")["application-id"]
        self.out: Path = c.work / "out" / self.id
        spec = {
            name: {"entry": [{"key": key, "value": value} for key, value in entries.items()]}
            for name, entries in (("local-resources", files), ("environment", environment))
            if entries
        }
        body = {
            "application-id": self.id,
            "max-app-attempts": 1,
            "resource": {"memory": 256, "vCores": 1},
            "am-container-spec": {**spec, "commands": {"command": f"exec >{self.out}; {command}"}},
        }
        http(c, "rm", "POST", "cluster/apps", 202, body)

    def report(self) -> Any:
        return http(self.c, "rm", "GET", f"cluster/apps/{self.id}")["app"]

    def diagnostics(self) -> str:
        """It never registers, so however it ends the application fails."""
        self.c.wait(f"the end of {self.id}", lambda: self.report()["state"] == "FAILED")
        return str(self.report()["diagnostics"])

    def output(self) -> str:
        find("the master's end", r"exitCode: 0\b", self.diagnostics())
        return self.out.read_text()

    def pids(self, count: int) -> list[int]:
        self.c.wait(
            "the master's processes",
            lambda: self.out.exists() and self.out.read_text().count("\n") == count,
        )
        return [int(word) for word in self.out.read_text().split()]

    def kill(self) -> None:
        http(self.c, "rm", "PUT", f"cluster/apps/{self.id}/state", body={"state": "KILLED"})


def resource(url: str, modified_ms: int, kind: str = "FILE", shared: str = "PRIVATE") -> Resource:
    return {
        "resource": url,
        "timestamp": modified_ms,
        "type": kind,
        "visibility": shared,
        "size": 1,
        "pattern": "lib/.*",
    }


def write_large(path: Path, megabytes: int) -> Path:
    with path.open("wb") as file:
        file.seek((megabytes << 20) - 4)
        file.write(b"end\n")
    return path


def writer_of(path: Path) -> int:
    for pid in descendants():
        if str(path) in open_files(pid):
            return pid
    raise Failure(f"no process is writing {path}")


def halt_download(local: Path, name: str) -> int:
    """Stops the process that writes a copy, once there is some of it, and returns its id."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        for partial in local.glob(f"usercache/*/filecache/*_tmp/{name}"):
            if partial.stat().st_size > 0:
                os.kill(pid := writer_of(partial), signal.SIGSTOP)
                return pid
        time.sleep(0.002)
    raise Failure(f"no download of {name} was seen")


def kill_during_download(c: Cluster, source: Path, large: Resource) -> None:
    """The next container gets the whole file, and nothing of the first attempt remains."""
    local = c.work / "nm1/local"
    first = Master(c, "echo ran", {"large": large})
    downloader = halt_download(local, source.name)
    first.kill()
    c.wait("the end of the download", lambda: downloader not in live_processes(), 30)
    c.wait(
        "the removal of its files",
        lambda: (
            not any(
                name.endswith("_tmp") or name == first.id
                for _, names, _ in os.walk(local)
                for name in names
            )
        ),
        30,
    )
    second = Master(c, "stat -Lc %s large; tail -c 4 large", {"large": large})
    expect("the second copy", second.output(), f"{source.stat().st_size}\nend\n")
    expect("whether the first ran", first.out.exists(), False)


def leave_no_process(c: Cluster) -> None:
    master = Master(c, r"sleep 600 & echo \$\$; echo \$!; wait")
    main, child = master.pids(2)
    os.kill(main, signal.SIGKILL)
    find("the exit status", r"exitCode: 137\b", master.diagnostics())
    expect("whether the child of a killed master lives", child in live_processes(), False)

    master = Master(c, r"trap '' TERM; setsid sleep 600 & echo \$\$; echo \$!; wait")
    pids = set(master.pids(2))
    master.kill()
    c.wait("the death of a child with its own session", lambda: not pids & {*live_processes()}, 30)

    # The stop comes ever later, so that it falls into each step of the launch.
    for delay_ms in range(0, 200, 20):
        master = Master(c, "setsid sleep 600 & sleep 600")
        time.sleep(delay_ms / 1000)
        master.kill()
    daemons = {daemon.pid for daemon in c.daemons.values()}
    c.wait("the containers' release", lambda: node_report(c)["numContainers"] == 0, 30)
    c.wait("the death of all that was launched", lambda: set(descendants()) <= daemons, 30)


def keep_expansion_rules(c: Cluster) -> None:
    environment = {"C": "$B/z", "B": "$A/y", "A": "/x", "X": "1"}
    master = Master(c, r"printenv C; printf '%s ' '$X'; printf %s '\$X'", None, environment)
    expect("the variables and the command", master.output(), "/x/y/z\n1 $X")


def node_report(c: Cluster) -> Any:
    return http(c, "rm", "GET", "cluster/nodes")["nodes"]["node"][0]


def report_use_and_health(c: Cluster, verdict: Path) -> None:
    master = Master(c, r"echo \$\$; while true; do true; done")
    (pid,) = master.pids(1)
    c.wait("a report of use", lambda: all(node_report(c)["resourceUtilization"].values()), 30)

    verdict.write_text("ERROR the fan has stopped\n")
    c.wait("an unhealthy node", lambda: node_report(c)["state"] == "UNHEALTHY", 30)
    text = c.run("yarn", "node", "-status", node_report(c)["id"])
    find("the node's status", "Health-Report : ERROR the fan has stopped", text)
    c.wait("the death of its container", lambda: pid not in live_processes(), 30)
    verdict.write_text("")
    c.wait("a healthy node", lambda: node_report(c)["state"] == "RUNNING", 30)
    expect("a container's output", Master(c, "echo again").output(), "again\n")


def node(c: Cluster) -> None:
    (verdict := c.work / "verdict").touch()
    checker = "yarn.nodemanager.health-checker"
    script = {"script.path": "/bin/cat", "script.opts": verdict, "interval-ms": 200}
    c.start(settings={**QUICK, **{f"{checker}.{name}": value for name, value in script.items()}})
    source = write_large(c.work / "large", 1024)
    modified_ms = source.stat().st_mtime_ns // 1_000_000
    kill_during_download(c, source, resource(f"file://{source}", modified_ms))
    keep_expansion_rules(c)
    leave_no_process(c)
    report_use_and_health(c, verdict)


def write_sources(top: Path) -> None:
    for name in ("plain", "secret", "closed/inside", "tree/a/b", "mixed/secret"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"{name}\n")
    with tarfile.open(top / "bundle.tgz", "w:gz") as tar:
        tar.add(top / "plain", "in/tar")
    with zipfile.ZipFile(top / "job.jar", "w") as jar:
        jar.writestr("lib/wanted", "wanted\n")
        jar.writestr("unwanted", "")
    write_large(top / "large", 256)
    for path in (top, *top.rglob("*")):
        private = path.name in ("secret", "closed")
        path.chmod(0o700 if private else 0o755)
        os.utime(path, (1000, 1000))


def localise_hdfs(c: Cluster) -> None:
    c.start(hdfs=True, settings=QUICK)
    write_sources(c.work / "sources")
    c.run("hdfs", "dfs", "-put", "-p", "-d", c.work / "sources", "/")

    def at(name: str, kind: str = "FILE", shared: str = "PRIVATE", root: str = "") -> Resource:
        return resource(f"{root or c.filesystem}/sources/{name}", 1000_000, kind, shared)

    files = {
        "plain": at("plain", shared="PUBLIC"),
        "tree": at("tree", shared="PUBLIC"),
        "secret": at("secret", root="hdfs://"),
        "tar": at("bundle.tgz", "ARCHIVE", "APPLICATION"),
        "jar": at("job.jar", "PATTERN"),
        "web": at("tree", root=f"webhdfs://{c.address('namenode.http-address')}"),
    }
    master = Master(c, "cat plain tree/a/b secret tar/in/tar jar/lib/* web/a/b; ls jar/", files)
    wanted = ["plain", "tree/a/b", "secret", "plain", "wanted", "tree/a/b", "job.jar", "lib"]
    if Path(c.rm).name == "yarn":  # Hadoop's REST API drops a resource's pattern
        wanted.append("unwanted")
    expect("the files", master.output().split(), wanted)

    for file, cause in (
        (at("missing"), "does not exist"),
        ({**at("plain"), "timestamp": 1}, "changed on src filesystem"),
        (at("secret", shared="PUBLIC"), "not publicly accessible"),
        (at("mixed", shared="PUBLIC"), "not publicly accessible"),
        (at("closed/inside", shared="PUBLIC"), "not publicly accessible"),
    ):
        find("the cause", cause, Master(c, "true", {"file": file}).diagnostics())

    as_bob = ("/usr/bin/env", "HADOOP_USER_NAME=bob", WEFT, "run")
    find("the output", "^plain$", c.run(*as_bob, "--file=hdfs:///sources/plain", "cat", "plain"))
    text = c.run(*as_bob, "--file=hdfs:///sources/secret", "cat", "secret", succeeds=False)
    find("the refusal", "Permission denied: user=bob", text)

    kill_during_download(c, c.work / "sources/large", at("large"))


NODE_JOBS: dict[str, Callable[[Cluster], None]] = {"node": node, "localise-hdfs": localise_hdfs}
