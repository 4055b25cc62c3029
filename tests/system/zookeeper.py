"""A real ZooKeeper server of a test's own."""

from __future__ import annotations

import signal
import socket
import subprocess

from harness import HOST, PATIENCE, ROOT, Weft, wait_for

STORE_CLASS = "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore"


class ZooKeeper:
    """It keeps its port and its data from one start to the next."""

    def __init__(self, weft: Weft) -> None:
        self.directory = weft.directory / "zookeeper"
        self.port = weft.reserve_port()
        self.address = f"{HOST}:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> ZooKeeper:
        """Call it from a thread that outlives the server."""
        self.process = subprocess.Popen(
            [ROOT / "tests/zookeeper/serve", self.directory, str(self.port)]
        )
        wait_for("ZooKeeper", self.is_serving)
        return self

    def is_serving(self) -> bool:
        assert self.process and self.process.poll() is None, (self.directory / "log").read_text()
        try:
            with socket.create_connection((HOST, self.port), timeout=1) as connection:
                connection.sendall(b"srvr")
                return b"Mode:" in connection.makefile("rb").read()
        except OSError:
            return False

    def signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def kill(self) -> None:
        if self.process:
            self.signal(signal.SIGKILL)
            self.process.wait(PATIENCE)
            self.process = None
