"""Machines that boot systemd, each in namespaces of its own, on a network with no way out."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ADDRESSES = {"one": "192.0.2.1", "two": "192.0.2.2", "three": "192.0.2.3"}
PATIENCE = 300.0  # seconds for any one step
CGROUPS = Path("/sys/fs/cgroup")


class Failure(Exception):
    """The cluster did not do what the manual says."""


def wait(what: str, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise Failure(f"waited {PATIENCE:.0f} s for {what}")
        time.sleep(0.3)


def call(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True)


def own_cgroups() -> list[Path]:
    """Those of this process in the trees by which systemd tracks its services."""
    unified = CGROUPS / "unified" if (CGROUPS / "unified").exists() else CGROUPS
    trees = {"": unified, "name=systemd": CGROUPS / "systemd"}
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [trees[kind] / path.lstrip("/") for _, kind, path in rows if kind in trees]


class Switch:
    """A bridge, in a namespace of its own."""

    def __init__(self) -> None:
        self.namespace = f"weft-{os.getpid()}"
        call("ip", "netns", "add", self.namespace)
        self.ip("link", "add", "switch", "up", "type", "bridge")

    def ip(self, *words: str) -> None:
        call("ip", "-n", self.namespace, *words)

    def close(self) -> None:
        call("ip", "netns", "delete", self.namespace)


class Machine:
    """Its disk is an overlay on `root`, and keeps what is written to it until close()."""

    def __init__(self, name: str, work: Path, root: Path, switch: Switch) -> None:
        self.name, self.switch = name, switch
        self.namespace = f"{switch.namespace}-{name}"
        self.disk, self.log = work / name / "disk", work / name / "log"
        self.cgroups = [own / self.namespace for own in own_cgroups()]
        self.spawner: subprocess.Popen[bytes] | None = None
        self.init = 0
        self.make_disk(root)
        self.plug_in()

    def make_disk(self, root: Path) -> None:
        upper, scratch = self.disk.with_name("changes"), self.disk.with_name("scratch")
        for directory in (self.disk, upper, scratch):
            directory.mkdir(parents=True)
        layers = f"lowerdir={root},upperdir={upper},workdir={scratch}"
        call("mount", "-t", "overlay", "overlay", "-o", layers, self.disk)
        hosts = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        (self.disk / "etc/hosts").write_text(f"127.0.0.1 localhost\n{hosts}")
        (self.disk / "etc/hostname").write_text(f"{self.name}\n")
        (self.disk / "etc/resolv.conf").write_text("")

    def plug_in(self) -> None:
        call("ip", "netns", "add", self.namespace)
        peer = ("peer", "eth0", "netns", self.namespace)
        self.switch.ip("link", "add", self.name, "master", "switch", "type", "veth", *peer)
        inside = ("ip", "-n", self.namespace)
        call(*inside, "address", "add", f"{ADDRESSES[self.name]}/24", "dev", "eth0")
        for link in ("lo", "eth0"):
            call(*inside, "link", "set", link, "up")

    def enter_cgroups(self) -> None:
        for cgroup in self.cgroups:
            cgroup.mkdir(exist_ok=True)
            (cgroup / "cgroup.procs").write_text("0")

    def boot(self, mounts: Mapping[str, Path]) -> None:
        command = [
            *("systemd-nspawn", "--boot", "--register=no", "--keep-unit", "--console=passive"),
            *("--resolv-conf=off", f"--machine={self.name}", f"--directory={self.disk}"),
            f"--network-namespace-path=/run/netns/{self.namespace}",
            *(f"--bind={source}:{target}" for target, source in mounts.items()),
        ]
        self.switch.ip("link", "set", self.name, "up")
        with self.log.with_name("console").open("ab") as log:
            self.spawner = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                preexec_fn=self.enter_cgroups,
            )  # fmt: skip
        wait(f"the init of {self.name}", self.find_init)
        booted = "systemctl is-system-running | grep -x -e running -e degraded"
        wait(f"the boot of {self.name}", lambda: self.start(booted).wait() == 0)

    def find_init(self) -> bool:
        assert self.spawner is not None
        if self.spawner.poll() is not None:
            raise Failure(f"{self.name} cannot boot: see its console, beside {self.log}")
        listing = ["pgrep", "--parent", str(self.spawner.pid), "--exact", "systemd"]
        self.init = int(subprocess.run(listing, capture_output=True, check=False).stdout or 0)
        return self.init != 0

    def start(self, script: str, output: Path | None = None) -> subprocess.Popen[bytes]:
        """Runs it as root does who has logged in."""
        enter = ["nsenter", "--target", str(self.init), "--all", "env", "-i", "-C", "/root"]
        with (output or self.log).open("ab") as log:
            return subprocess.Popen(
                [*enter, "HOME=/root", "bash", "--login", "-e", "-c", script],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            )  # fmt: skip

    def run(self, script: str) -> str:
        """Returns its output and its errors."""
        with self.log.open("a") as log:
            log.write(f"$ {script}\n")
        begin = self.log.stat().st_size
        status = self.start(script).wait(PATIENCE)
        said = self.log.read_bytes()[begin:].decode(errors="replace")
        if status != 0:
            raise Failure(f"on {self.name}, status {status} from:\n{script}\n{said[-2000:]}")
        return said

    def cut_power(self) -> None:
        """The cable goes first, so that no peer hears its connections close."""
        self.switch.ip("link", "set", self.name, "down")
        if self.spawner is not None and self.spawner.poll() is None:
            os.kill(self.init or self.spawner.pid, signal.SIGKILL)
            self.spawner.wait()
        self.init = 0
        for cgroup in self.cgroups:
            for directory, _, _ in os.walk(cgroup, topdown=False):
                os.rmdir(directory)

    def close(self) -> None:
        self.cut_power()
        call("umount", self.disk)
        call("ip", "netns", "delete", self.namespace)
