"""A real ZooKeeper server of a test's own."""

from __future__ import annotations

import io
import signal
import socket
import struct
from pathlib import Path

from harness import HOST, PATIENCE, ROOT, Child, Weft, wait_for

STORE_CLASS = "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore"


class ZooKeeper:
    """It keeps its port and its data from one start to the next."""

    def __init__(self, weft: Weft, *keytab: Path) -> None:
        """With a keytab it takes Kerberos logins."""
        self.keytab, self.env = keytab, weft.env
        self.directory = weft.directory / "zookeeper"
        self.port = weft.reserve_port()
        self.address = f"{HOST}:{self.port}"
        self.process: Child | None = None

    def start(self) -> ZooKeeper:
        """Call it from a thread that outlives the server."""
        serve = ROOT / "tests/zookeeper/serve"
        self.process = Child([serve, self.directory, str(self.port), *self.keytab], env=self.env)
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


class Client:
    """A session with no credentials, and just enough of the protocol to copy a tree."""

    CREATE, GET_DATA, SET_ACL, GET_CHILDREN = 1, 4, 7, 8
    OPEN_ACL = struct.pack(">ii", 1, 31) + b"\0\0\0\5world\0\0\0\6anyone"

    def __init__(self, server: ZooKeeper) -> None:
        self.connection = socket.create_connection((HOST, server.port), timeout=PATIENCE)
        self.answers = self.connection.makefile("rb")
        self.exchange(struct.pack(">iqiq", 0, 0, 60000, 0) + pack(bytes(16)))

    def close(self) -> None:
        self.answers.close()
        self.connection.close()

    def exchange(self, packet: bytes) -> io.BytesIO:
        self.connection.sendall(pack(packet))
        return io.BytesIO(unpack(self.answers) or b"")

    def call(self, kind: int, path: str, rest: bytes) -> io.BytesIO:
        answer = self.exchange(struct.pack(">ii", 1, kind) + pack(path.encode()) + rest)
        assert struct.unpack(">iqi", answer.read(16))[2] == 0, path
        return answer

    def dump(self, path: str) -> str:
        """A line for it and each znode below: path, version of its access list, and data in
        hexadecimal after an "x", or "-" for none."""
        answer = self.call(self.GET_DATA, path, b"\0")
        data = unpack(answer)
        acl_version = struct.unpack_from(">4q3i", answer.read())[6]
        answer = self.call(self.GET_CHILDREN, path, b"\0")
        names = [unpack(answer) or b"" for _ in range(struct.unpack(">i", answer.read(4))[0])]
        line = f"{path} {acl_version} {'-' if data is None else 'x' + data.hex()}\n"
        return line + "".join(self.dump(f"{path}/{name.decode()}") for name in sorted(names))

    def load(self, dump: str) -> None:
        """Makes those znodes, open to all."""
        for path, acl_version, text in map(str.split, dump.splitlines()):
            data = None if text == "-" else bytes.fromhex(text[1:])
            self.call(self.CREATE, path, pack(data) + self.OPEN_ACL + bytes(4))
            for version in range(int(acl_version)):
                self.call(self.SET_ACL, path, self.OPEN_ACL + struct.pack(">i", version))


def pack(data: bytes | None) -> bytes:
    return struct.pack(">i", -1 if data is None else len(data)) + (data or b"")


def unpack(stream: io.BufferedIOBase) -> bytes | None:
    (size,) = struct.unpack(">i", stream.read(4))
    return None if size < 0 else stream.read(size)
