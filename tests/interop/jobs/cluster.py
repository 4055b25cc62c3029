"""A throwaway YARN cluster on 127.0.0.1: its configuration, its processes and their teardown."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import functools
import getpass
import os
import random
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

HOST = "127.0.0.1"
USER = getpass.getuser()
NODE_MB = 4096
PATIENCE = 300.0  # seconds for any one step; Java on a busy machine is slow
LIGHT_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
)
PR_SET_CHILD_SUBREAPER, CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 36, 0x40000000, 0x8914, 1

Settings = Mapping[str, object]


class Failure(Exception):
    """The cluster did not do what the job expects."""


@functools.cache
def installed(installer: str) -> Path:
    """Runs one of the installers in ../hadoop and returns the home that it prints."""
    script = Path(__file__).resolve().parent.parent / "hadoop" / installer
    return Path(
        subprocess.run([script], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    )


def leave_network() -> bool:
    """Moves this process into a network namespace with only loopback, if it has the privilege."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
        return False
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True


def write_xml(path: Path, settings: Settings) -> None:
    rows = (
        f"  <property><name>{k}</name><value>{escape(str(v))}</value></property>\n"
        for k, v in settings.items()
    )
    path.write_text(f"<configuration>\n{''.join(rows)}</configuration>\n")


def live_processes() -> dict[int, int]:
    """Maps each process that is not a zombie to its parent."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            state, parent = stat.read_text(errors="replace").rsplit(")", 1)[1].split()[:2]
            if state != "Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


def open_files(pid: int) -> set[str]:
    """What its descriptors lead to. It may close them, or end, while they are read."""
    targets = set()
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                targets.add(str(link.readlink()))
    return targets


def descendants() -> list[int]:
    parents, found = live_processes(), [os.getpid()]
    for ancestor in found:
        found += [pid for pid, parent in parents.items() if parent == ancestor]
    return found[1:]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def registered_nodes(port: int) -> int | None:
    """Calls getClusterMetrics over Hadoop IPC. None means that it is not served yet."""

    def sized(data: bytes) -> bytes:  # all that is sent or read here is shorter than 128 bytes
        return bytes([len(data)]) + data

    def frame(zigzag_call_id: int, *messages: bytes) -> bytes:
        header = bytes([0x08, 2, 0x10, 0, 0x18, zigzag_call_id, 0x22]) + sized(b"weft-acceptance.")
        body = b"".join(map(sized, (header, *messages)))
        return len(body).to_bytes(4, "big") + body

    protocol = sized(b"org.apache.hadoop.yarn.api.ApplicationClientProtocolPB")
    context = frame(5, b"\x12" + sized(b"\x0a" + sized(USER.encode())) + b"\x1a" + protocol)
    call = frame(0, b"\x0a" + sized(b"getClusterMetrics") + b"\x12" + protocol + b"\x18\x01", b"")
    with (
        contextlib.suppress(OSError, IndexError),
        socket.create_connection((HOST, port), 5) as peer,
    ):
        peer.sendall(b"hrpc\x09\x00\x00" + context + call)
        with peer.makefile("rb") as stream:
            reply = stream.read(int.from_bytes(stream.read(4), "big"))
        if reply[1:5] == b"\x08\x00\x10\x00":  # call 0, SUCCESS
            return reply[reply[0] + 5]  # the first field of the response's first field
    return None


class Cluster:
    """Owns every process below this one, from construction until close()."""

    def __init__(self, work: Path, rm: str, nm: str) -> None:
        # Containers leave the NodeManager's process group and may outlive it.
        # As a subreaper we still find them.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.work, self.rm, self.nm = work, rm, nm
        self.hadoop = installed("install")
        self.ports: dict[str, int] = {}
        self.nodes: list[str] = []
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.children: dict[int, subprocess.Popen[bytes]] = {}
        self.outputs: dict[int, Path] = {}
        self.filesystem = "file://"
        for name in ("conf", "home", "out", "tmp"):
            (work / name).mkdir(parents=True)
        java = Path(shutil.which("java") or "java").resolve()
        homes = (
            "HADOOP_HOME",
            "HADOOP_COMMON_HOME",
            "HADOOP_HDFS_HOME",
            "HADOOP_YARN_HOME",
            "HADOOP_MAPRED_HOME",
        )
        self.env = {
            **{
                k: v
                for k, v in os.environ.items()
                if not k.startswith(("HADOOP_", "YARN_", "SPARK_", "PYSPARK_"))
            },
            **dict.fromkeys(homes, str(self.hadoop)),
            "JAVA_HOME": os.environ.get("JAVA_HOME", str(java.parent.parent)),
            "JAVA_TOOL_OPTIONS": LIGHT_JVM,
            "HADOOP_OPTS": f"-Xmx512m -Duser.home={work}/home -Djava.io.tmpdir={work}/tmp",
            "SPARK_LOCAL_IP": HOST,
            "PYSPARK_PYTHON": sys.executable,
        }

    # Configuration

    def port(self, name: str) -> int:
        """A free port for each name, below the range that outgoing connections take theirs from."""
        while name not in self.ports:
            port = random.randrange(15000, 32000)
            with contextlib.suppress(OSError), socket.socket() as probe:
                probe.bind((HOST, port))
                if port not in self.ports.values():
                    self.ports[name] = port
        return self.ports[name]

    def address(self, name: str) -> str:
        return f"{HOST}:{self.port(name)}"

    def write_queues(self, capacities: Mapping[str, int], partitions: Sequence[str] = ()) -> None:
        prefix = "yarn.scheduler.capacity"
        write_xml(
            self.work / "conf/capacity-scheduler.xml",
            {
                f"{prefix}.maximum-am-resource-percent": 0.5,
                f"{prefix}.user-limit-factor": 100,
                f"{prefix}.root.queues": ",".join(capacities),
                **{f"{prefix}.root.{queue}.capacity": share for queue, share in capacities.items()},
                **{
                    f"{prefix}.root.{queue}.accessible-node-labels.{partition}.capacity": share
                    for queue, share in capacities.items()
                    for partition in partitions
                },
            },
        )

    def configure(self, nodes: int, hdfs: bool, extra: Settings) -> None:
        """Writes nmN/conf/ for each NodeManager, and conf/ for all else."""
        conf, rm, nm = self.work / "conf", "yarn.resourcemanager", "yarn.nodemanager"
        if hdfs:
            self.filesystem = f"hdfs://{self.address('namenode')}"
            write_xml(
                conf / "hdfs-site.xml",
                {
                    "dfs.replication": 1,
                    "dfs.datanode.hostname": HOST,
                    **{
                        f"dfs.{name}": self.address(name)
                        for name in (
                            "namenode.http-address",
                            "datanode.address",
                            "datanode.ipc.address",
                            "datanode.http.address",
                        )
                    },
                },
            )
        write_xml(
            conf / "core-site.xml",
            {"fs.defaultFS": f"{self.filesystem}/", "hadoop.tmp.dir": self.work / "tmp"},
        )
        shutil.copy(self.hadoop / "etc/hadoop/log4j.properties", conf)
        self.write_queues({"default": 100})
        site = {
            f"{rm}.hostname": HOST,
            f"{rm}.address": self.address("rm"),
            **{
                f"{rm}.{name}.address": self.address(f"rm.{name}")
                for name in ("scheduler", "resource-tracker", "admin", "webapp")
            },
            f"{rm}.connect.retry-interval.ms": 500,
            "yarn.client.nodemanager-connect.retry-interval-ms": 500,
            "yarn.scheduler.minimum-allocation-mb": 256,
            "yarn.scheduler.maximum-allocation-mb": NODE_MB,
            f"{nm}.hostname": HOST,
            f"{nm}.resource.memory-mb": NODE_MB,
            f"{nm}.resource.cpu-vcores": 8,
            f"{nm}.vmem-check-enabled": "false",
            f"{nm}.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
            f"{nm}.env-whitelist": "JAVA_HOME,JAVA_TOOL_OPTIONS,HADOOP_HOME,"
            "HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_YARN_HOME,HADOOP_MAPRED_HOME,"
            "HADOOP_CONF_DIR,SPARK_LOCAL_IP,PATH,LANG,TZ",
            **extra,
        }
        write_xml(conf / "yarn-site.xml", site)
        self.nodes = [f"nm{n + 1}" for n in range(nodes)]
        for node in self.nodes:
            shutil.copytree(conf, self.work / node / "conf")
            write_xml(
                self.work / node / "conf/yarn-site.xml",
                {
                    **site,
                    f"{nm}.address": self.address(node),
                    **{
                        f"{nm}.{name}.address": self.address(f"{node}.{name}")
                        for name in ("localizer", "collector-service", "webapp")
                    },
                    f"{nm}.local-dirs": self.work / node / "local",
                    f"{nm}.log-dirs": self.work / node / "logs",
                    f"{nm}.recovery.dir": self.work / node / "recovery",
                },
            )
            # In yarn-site.xml Hadoop would ignore this port: mapred-default.xml is read after it.
            shuffle = {"mapreduce.shuffle.port": self.port(f"{node}.shuffle")}
            write_xml(self.work / node / "conf/mapred-site.xml", shuffle)

    # Daemons

    def start(self, nodes: int = 1, hdfs: bool = False, settings: Settings | None = None) -> None:
        self.configure(nodes, hdfs, settings or {})
        self.start_daemon("rm")
        if hdfs:
            self.run("hdfs", "namenode", "-format", "-nonInteractive")
            for name in ("namenode", "datanode"):
                self.daemons[name] = self.spawn(
                    name, [self.hadoop / "bin/hdfs", name], self.work / "conf"
                )
        self.await_nodes(0)
        for node in self.nodes:
            self.start_daemon(node)
        self.await_nodes(nodes)
        if hdfs:
            self.wait("the NameNode", lambda: listening(self.port("namenode")))
            self.wait(
                "the DataNode",
                lambda: "Live datanodes (1)" in self.run("hdfs", "dfsadmin", "-report", "-live"),
            )

    def start_daemon(self, name: str) -> None:
        if name == "rm":
            self.daemons[name] = self.spawn(name, [self.rm, "resourcemanager"], self.work / "conf")
        else:
            self.daemons[name] = self.spawn(
                name, [self.nm, "nodemanager"], self.work / name / "conf"
            )

    def crash(self, name: str) -> None:
        """kill -9 of the daemon alone, not of its children."""
        daemon = self.daemons.pop(name)
        daemon.kill()
        daemon.wait()

    @contextlib.contextmanager
    def paused(self, *names: str) -> Iterator[None]:
        """These daemons keep their connections, and answer nothing."""
        for name in names:
            self.daemons[name].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for name in names:
                self.daemons[name].send_signal(signal.SIGCONT)

    def await_nodes(self, count: int) -> None:
        self.wait(
            f"a ResourceManager with {count} nodes",
            lambda: registered_nodes(self.port("rm")) == count,
            120,
        )
        for node in self.nodes[:count]:
            self.wait(f"the port of {node}", functools.partial(listening, self.port(node)), 120)

    # Clients

    def launch(self, program: str | Path, *args: object) -> subprocess.Popen[bytes]:
        """Starts a client: one of Hadoop's commands by name, or any program by its full path."""
        name = f"client{len(self.outputs):02}-{Path(program).name}"
        return self.spawn(name, [self.hadoop / "bin" / program, *args], self.work / "conf")

    def finish(self, client: subprocess.Popen[bytes], succeeds: bool = True) -> str:
        """Waits for a client and returns its standard output and error."""
        log = self.outputs[client.pid]
        self.wait(f"the end of {log.name}", lambda: client.poll() is not None)
        if (client.returncode == 0) != succeeds:
            raise Failure(f"exit status {client.returncode}, see {log.name}")
        return log.read_text(errors="replace")

    def run(self, program: str | Path, *args: object, succeeds: bool = True) -> str:
        return self.finish(self.launch(program, *args), succeeds)

    # Processes

    def spawn(self, name: str, argv: list[object], conf: Path) -> subprocess.Popen[bytes]:
        log = self.work / f"{name}.log"
        with log.open("ab") as output:
            child = subprocess.Popen(
                [str(word) for word in argv],
                cwd=self.work,
                start_new_session=True,
                env={**self.env, "HADOOP_CONF_DIR": str(conf)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.children[child.pid], self.outputs[child.pid] = child, log
        return child

    def ended(self) -> Iterator[int]:
        with contextlib.suppress(ChildProcessError):
            while zombie := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                yield zombie.si_pid

    def reap(self) -> None:
        """Waits for adopted orphans: a restarted NodeManager takes a zombie for a container."""
        for pid in self.ended():
            child = self.children.pop(pid, None)
            if child and child.returncode is None:
                child.wait()
            else:
                os.waitpid(pid, 0)

    def wait(self, what: str, done: Callable[[], object], seconds: float = PATIENCE) -> None:
        deadline = time.monotonic() + seconds
        while not done():
            self.reap()
            self.check_daemons()
            if time.monotonic() > deadline:
                raise Failure(f"waited {seconds:.0f} s for {what}")
            time.sleep(0.1)

    def check_daemons(self) -> None:
        for name, daemon in self.daemons.items():
            if daemon.poll() is not None:
                raise Failure(f"{name} ended with status {daemon.returncode}, see {name}.log")

    def close(self) -> None:
        while pids := descendants():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)
        self.reap()
