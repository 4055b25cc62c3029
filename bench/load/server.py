"""The ResourceManager under test, as a process, and what /proc says of a process."""

import http.client
import os
import re
import signal
import socket
import subprocess
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from config import HOST, Config
from generator import Failure, on_core

START_SECONDS = 180


class Usage(NamedTuple):
    cpu_seconds: float
    rss_mb: float
    peak_rss_mb: float


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    members = [pid]
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has ended
            for child in file.read_text().split():
                members += family(int(child))
    return members


def usage(pid: int) -> Usage:
    """What a process and its descendants have used so far."""
    ticks, kilobytes = 0, {"VmRSS": 0, "VmHWM": 0}
    for member in family(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))  # utime, stime, cutime, cstime
            status = Path(f"/proc/{member}/status").read_text()
            for name, amount in re.findall(r"(VmRSS|VmHWM):\s*(\d+)", status):
                kilobytes[name] += int(amount)
    seconds = ticks / os.sysconf("SC_CLK_TCK")
    return Usage(seconds, kilobytes["VmRSS"] / 1024, kilobytes["VmHWM"] / 1024)


class Server:
    def __init__(self, options: Namespace, config: Config) -> None:
        self.config = config
        self.command = [*on_core(options, -1), options.rm, "resourcemanager"]
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, answers: Callable[[], bool]) -> float:
        """Returns the seconds from exec to the first successful call."""
        directory = self.config.directory
        variables = {"HADOOP_CONF_DIR": str(directory), "HADOOP_OPTS": self.config.jvm_flags()}
        begin = time.monotonic()
        with (directory / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | variables,
            )
        while not (self.listens("client") and answers()):
            self.pause(begin)
        seconds = time.monotonic() - begin
        while not (self.listens("tracker") and self.listens("scheduler")):
            self.pause(begin)
        return seconds

    def close(self) -> None:
        """Sends SIGKILL to the process and its descendants, and waits for it."""
        if self.process is not None and self.process.poll() is None:
            for pid in family(self.process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.process.wait()

    def require_alive(self) -> None:
        if self.process is not None and self.process.poll() is not None:
            raise Failure(f"the server exited with status {self.process.returncode}")

    def usage(self) -> Usage:
        assert self.process is not None
        self.require_alive()
        return usage(self.process.pid)

    def loop_lags(self) -> dict[str, int]:
        """For each bound in seconds, how often Weft's loop has lagged by no more."""
        with closing(http.client.HTTPConnection(HOST, self.config.ports["web"], 90)) as web:
            web.request("GET", "/metrics")
            text = web.getresponse().read().decode()
        lines = re.findall(r'^weft_loop_lag_seconds_bucket\{le="(.*)"\} (\d+)$', text, re.MULTILINE)
        return {bound: int(count) for bound, count in lines}

    def is_java(self) -> bool:
        assert self.process is not None
        return Path(f"/proc/{self.process.pid}/comm").read_text() == "java\n"

    def listens(self, name: str) -> bool:
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex((HOST, self.config.ports[name])) == 0

    def pause(self, begin: float) -> None:
        """Polls less often as time passes: the error stays near 1%, and a slow start is not slowed
        further."""
        self.require_alive()
        elapsed = time.monotonic() - begin
        if elapsed > START_SECONDS:
            raise Failure(f"the server did not answer in {START_SECONDS} s")
        time.sleep(0.001 + elapsed / 100)
