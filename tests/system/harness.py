"""Runs the built `weft` program, and clusters of its daemons, apart from everything else here."""

from __future__ import annotations

import contextlib
import getpass
import json
import os
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from xml.sax.saxutils import escape

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WEFT", ROOT / "build/weft")).absolute()
HOST = "127.0.0.1"
USER = getpass.getuser()
NODE_MB = 4096
PATIENCE = 60.0  # seconds after which a step counts as hung; no test measures time

Settings = Mapping[str, object]
T = TypeVar("T")


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def write_xml(path: Path, settings: Settings) -> None:
    """Writes a configuration file, with the first setting on line 2 and one a line."""
    rows = "".join(
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in settings.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{rows}</configuration>\n")


def assert_no_crash_report(text: str) -> None:
    for sign in ("Sanitizer", "runtime error:", "-CRITICAL", "-WARNING **", "assertion failed"):
        assert sign not in text, text


class Child(subprocess.Popen[bytes]):
    def send_signal(self, sig: int) -> None:
        """After SIGSTOP it waits, since the threads run on until each has taken the signal."""
        super().send_signal(sig)
        if sig == signal.SIGSTOP and self.returncode is None:
            os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


class Process(Child):
    """A run of the program, whose output goes to files."""

    out_path: Path
    err_path: Path

    @property
    def out(self) -> str:
        return self.out_path.read_bytes().decode(errors="replace")

    @property
    def err(self) -> str:
        return self.err_path.read_bytes().decode(errors="replace")

    def finish(self, status: int | None = 0) -> Process:
        """Waits for the end, which must come with `status`, unless that is None."""
        self.wait(PATIENCE)
        assert status in (None, self.returncode), f"status {self.returncode}: {self.err}"
        return self

    def stop(self, signal_number: int = signal.SIGTERM, status: int | None = 0) -> Process:
        self.send_signal(signal_number)
        return self.finish(status)

    def wait_for(self, what: str, probe: Callable[[], object]) -> None:
        """Waits for something that this process is to bring about before it ends."""
        wait_for(what, lambda: probe() or self.poll() is not None)
        assert probe(), f"status {self.returncode} before {what}: {self.err}"

    def wait_for_text(self, text: str) -> None:
        self.wait_for(repr(text), lambda: text in self.out or text in self.err)


class Weft:
    """Starts the program in a directory and an environment of the test's own."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        (directory / "tmp").mkdir()
        (directory / "output").mkdir()
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HADOOP_", "YARN_", "WEFT_"))
        }
        self.env["TMPDIR"] = str(directory / "tmp")  # where `weft local` is looked for
        self.env["G_SLICE"] = "always-malloc"
        self.processes: list[Process] = []
        self.reserved: list[socket.socket] = []

    def reserve_port(self) -> int:
        """A port that refuses connections until a daemon listens, and that no one else is given."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        self.reserved.append(holder)
        return int(holder.getsockname()[1])

    def start(self, *args: object, **options: Any) -> Process:
        """`options` are Popen's."""
        stem = self.directory / f"output/{len(self.processes)}"
        out_path, err_path = stem.with_suffix(".out"), stem.with_suffix(".err")
        with out_path.open("wb") as out, err_path.open("wb") as err:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            options = {**defaults, "cwd": self.directory, "env": self.env, **options}
            process = Process([str(word) for word in (PROGRAM, *args)], **options)
        process.out_path, process.err_path = out_path, err_path
        self.processes.append(process)
        return process

    def __call__(self, *args: object, status: int | None = 0, **options: Any) -> Process:
        """Runs a command to its end."""
        return self.start(*args, **options).finish(status)

    def start_sleeper(self, *options: object) -> tuple[Process, int]:
        """A `weft run` whose container is running, and the pid of that container's program."""
        run = self.start("run", *options, "sh", "-c", "echo $$; exec sleep 120")
        run.wait_for("a pid", lambda: run.out)
        return run, int(run.out)

    def close(self) -> None:
        """Ends what still runs, the newest first, and looks for signs of a crash in all."""
        for process in reversed(self.processes):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            process.kill()
        for holder in self.reserved:
            holder.close()
        for process in self.processes:
            assert_no_crash_report(process.err)


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def http(
    port: int,
    path: str,
    method: str = "GET",
    body: object = None,
    headers: Mapping[str, str] | None = None,
) -> Reply:
    """One request to a daemon. A `body` that is not bytes is sent as JSON."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    sent = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
    request = urllib.request.Request(f"http://{HOST}:{port}{path}", data, sent, method=method)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        reply = opener.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return Reply(reply.status, reply.headers, reply.read())


class Cluster:
    """A ResourceManager, "rm", and NodeManagers, "nm1" and so on, which `weft` is pointed at."""

    def __init__(self, weft: Weft) -> None:
        self.weft = weft
        self.conf = weft.directory / "conf"
        self.daemons: dict[str, Process] = {}
        self.ports: dict[str, int] = {}
        weft.env["HADOOP_CONF_DIR"] = str(self.conf)

    def port(self, name: str) -> int:
        """Of "rm", "rm.scheduler", "rm.resource-tracker", "rm.admin", "rm.webapp", "nm1" or
        "nm1.webapp"."""
        if name not in self.ports:
            self.ports[name] = self.weft.reserve_port()
        return self.ports[name]

    def address(self, name: str) -> str:
        return f"{HOST}:{self.port(name)}"

    def configure(self, settings: Settings | None = None, queues: Settings | None = None) -> None:
        """`settings` go to yarn-site.xml; `queues`, named from after "yarn.scheduler.capacity.",
        to capacity-scheduler.xml."""
        rm, nm = "yarn.resourcemanager", "yarn.nodemanager"
        self.site = {
            f"{rm}.hostname": HOST,
            f"{rm}.address": self.address("rm"),
            **{
                f"{rm}.{name}.address": self.address(f"rm.{name}")
                for name in ("scheduler", "resource-tracker", "admin", "webapp")
            },
            f"{rm}.nodemanagers.heartbeat-interval-ms": 100,
            "yarn.scheduler.minimum-allocation-mb": 128,
            "yarn.scheduler.maximum-allocation-mb": NODE_MB,
            f"{nm}.hostname": HOST,
            f"{nm}.resource.memory-mb": NODE_MB,
            f"{nm}.resource.cpu-vcores": 8,
            f"{nm}.vmem-check-enabled": "false",
            f"{nm}.container-monitor.interval-ms": 100,
            f"{nm}.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
            "hadoop.tmp.dir": self.weft.directory / "tmp",
            **(settings or {}),
        }
        write_xml(self.conf / "yarn-site.xml", self.site)
        tree = {
            "maximum-am-resource-percent": 0.5,
            **(queues or {"root.queues": "default", "root.default.capacity": 100}),
        }
        write_xml(
            self.conf / "capacity-scheduler.xml",
            {f"yarn.scheduler.capacity.{name}": value for name, value in tree.items()},
        )

    def start(
        self, nodes: int = 1, settings: Settings | None = None, queues: Settings | None = None
    ) -> Cluster:
        """Returns once the nodes have registered."""
        self.configure(settings, queues)
        self.start_resourcemanager()
        for number in range(1, nodes + 1):
            self.start_node(f"nm{number}")
        return self

    def start_resourcemanager(self) -> None:
        self.daemons["rm"] = self.weft.start("resourcemanager")
        self.daemons["rm"].wait_for("the ResourceManager", lambda: self.listens("rm.webapp"))

    def start_node(self, name: str, state: str = "RUNNING") -> None:
        self.launch_node(name)
        self.daemons[name].wait_for("its registration", lambda: self.node_state(name) == state)

    def launch_node(self, name: str) -> None:
        """Its directories are NAME/local and NAME/logs, in the test's."""
        home = self.weft.directory / name
        own = {
            "yarn.nodemanager.address": self.address(name),
            "yarn.nodemanager.webapp.address": self.address(f"{name}.webapp"),
            "yarn.nodemanager.local-dirs": home / "local",
            "yarn.nodemanager.log-dirs": home / "logs",
        }
        write_xml(home / "conf/yarn-site.xml", {**self.site, **own})
        self.daemons[name] = self.weft.start("nodemanager", "--config", home / "conf")

    def listens(self, name: str) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port(name))) == 0

    def node_state(self, name: str) -> str | None:
        nodes = json.loads(self.weft("nodes", "--json").out)["nodes"]
        return next((n["state"] for n in nodes if n["id"] == self.address(name)), None)

    def apps(self) -> list[dict[str, Any]]:
        """As `weft apps --all --json` gives them, the oldest first."""
        return list(json.loads(self.weft("apps", "--all", "--json").out)["apps"])

    def rest(self, daemon: str, path: str, method: str = "GET", body: object = None) -> Reply:
        """A request as this user, for a `path` below /ws/v1/."""
        target = f"/ws/v1/{path}{'&' if '?' in path else '?'}user.name={USER}"
        return http(self.port(f"{daemon}.webapp"), target, method, body)

    def submit(self, command: str, files: Settings | None = None, **fields: object) -> str:
        """Submits by REST an application whose master is `command`, and returns its id. `files`
        maps link names to local resources, and `fields` go into the submission."""
        app = self.rest("rm", "cluster/apps/new-application", "POST").json()["application-id"]
        entries = [{"key": link, "value": file} for link, file in (files or {}).items()]
        submission = {
            "application-id": app,
            "max-app-attempts": 1,
            "resource": {"memory": 256, "vCores": 1},
            "am-container-spec": {
                "commands": {"command": command},
                "local-resources": {"entry": entries},
            },
            **{name.replace("_", "-"): value for name, value in fields.items()},
        }
        reply = self.rest("rm", "cluster/apps", "POST", submission)
        assert reply.status == 202, reply.body
        return str(app)

    def stop(self, name: str) -> Process:
        """SIGTERM, which must end the daemon with status 0."""
        return self.daemons.pop(name).stop()

    def crash(self, name: str) -> None:
        self.daemons.pop(name).stop(signal.SIGKILL, -signal.SIGKILL)

    def close(self) -> None:
        for process in self.weft.processes:
            if process not in self.daemons.values():
                process.stop(status=None)
        for name in reversed(list(self.daemons)):
            assert self.daemons[name].poll() is None, f"{name} ended: {self.daemons[name].err}"
            self.stop(name)
