"""A cluster with two ResourceManagers, and the calls that `yarn rmadmin` makes to one of them."""

from __future__ import annotations

import socket
import struct
from http.client import HTTPConnection, HTTPException

from harness import HOST, PATIENCE, USER, Cluster, Reply, Settings, Weft, wait_for, write_xml
from zookeeper import ZooKeeper

RM = "yarn.resourcemanager"
IDS = ("rm1", "rm2")
SERVICES = ("", ".scheduler", ".resource-tracker", ".admin", ".webapp")
HA_PROTOCOL = b"org.apache.hadoop.ha.HAServiceProtocol"
CLIENT_PROTOCOL = b"org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
ADMIN_PROTOCOL = b"org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB"
BY_USER, BY_FORCE, BY_CONTROLLER = range(3)


def other(name: str) -> str:
    return IDS[1 - IDS.index(name)]


class Refusal(Exception):
    """The reply to an RPC, which holds the Java class and the message."""


def sized(data: bytes) -> bytes:
    assert len(data) < 128
    return bytes([len(data)]) + data


def call(port: int, protocol: bytes, method: str, request: bytes = b"", user: str = USER) -> bytes:
    """One call of Hadoop IPC with short messages. Returns the bytes of the reply."""

    def frame(zigzag_id: int, *messages: bytes) -> bytes:
        header = b"\x08\x02\x10\x00\x18" + bytes([zigzag_id]) + b"\x22" + sized(bytes(16))
        body = b"".join(map(sized, (header, *messages)))
        return struct.pack(">I", len(body)) + body

    context = b"\x12" + sized(b"\x0a" + sized(user.encode()))
    wanted = b"\x0a" + sized(method.encode()) + b"\x12" + sized(protocol) + b"\x18\x01"
    with socket.create_connection((HOST, port), PATIENCE) as connection:
        connection.sendall(b"hrpc\x09\x00\x00" + frame(5, context) + frame(0, wanted, request))
        with connection.makefile("rb") as stream:
            reply = stream.read(struct.unpack(">I", stream.read(4))[0])
    if reply[1:5] != b"\x08\x00\x10\x00":
        raise Refusal(reply.decode(errors="replace"))
    return reply[reply[0] + 2 :]


class Pair(Cluster):
    """Its ResourceManagers are "rm1" and "rm2". With no ZooKeeper, failover is manual."""

    def __init__(self, weft: Weft, zookeeper: ZooKeeper | None, timeout_ms: int = 3000) -> None:
        super().__init__(weft)
        self.zookeeper = zookeeper
        self.timeout_ms = timeout_ms

    def configure(self, settings: Settings | None = None, queues: Settings | None = None) -> None:
        shared = {
            f"{RM}.ha.enabled": "true",
            f"{RM}.ha.rm-ids": ",".join(IDS),
            f"{RM}.cluster-id": "pair",
            f"{RM}.ha.automatic-failover.enabled": self.zookeeper is not None,
            "hadoop.zk.address": self.zookeeper.address if self.zookeeper else "",
            "hadoop.zk.timeout-ms": self.timeout_ms,
            **{
                f"{RM}{service}.address.{name}": self.address(name + service)
                for name in IDS
                for service in SERVICES
            },
        }
        super().configure({**shared, **(settings or {})}, queues)
        for name in IDS:
            own = self.weft.directory / name
            write_xml(own / "yarn-site.xml", {**self.site, f"{RM}.ha.id": name})
            scheduler = "capacity-scheduler.xml"
            (own / scheduler).write_text((self.conf / scheduler).read_text())

    def start_manager(self, name: str) -> None:
        self.daemons[name] = self.weft.start("resourcemanager", "--config", name)
        self.daemons[name].wait_for(name, lambda: self.listens(f"{name}.webapp"))

    def start_resourcemanager(self) -> None:
        """Both, with rm1 as the active one."""
        self.start_manager("rm1")
        if self.zookeeper is None:
            self.transition("rm1", "Active", BY_USER)
        self.wait_until_active("rm1")
        self.start_manager("rm2")

    def ask(
        self,
        name: str,
        target: str,
        method: str = "GET",
        body: bytes | None = None,
        timeout: float = PATIENCE,
    ) -> Reply:
        """It follows no redirect."""
        connection = HTTPConnection(HOST, self.port(f"{name}.webapp"), timeout=timeout)
        try:
            connection.request(
                method, target, body, dict.fromkeys(("Accept", "Content-Type"), "application/json")
            )
            reply = connection.getresponse()
            return Reply(reply.status, dict(reply.headers), reply.read())
        finally:
            connection.close()

    def is_active(self, name: str) -> bool:
        try:
            return self.ask(name, "/isActive").status == 200
        except (OSError, HTTPException):
            return False

    def wait_until_active(self, name: str) -> None:
        self.daemons[name].wait_for(f"{name} to be active", lambda: self.is_active(name))

    def active(self) -> str:
        """Waits until one is."""
        return wait_for("an active one", lambda: next(filter(self.is_active, IDS), None))

    def launch_node(self, name: str) -> None:
        self.site["yarn.nodemanager.recovery.dir"] = self.weft.directory / name / "recovery"
        super().launch_node(name)

    def rest(self, daemon: str, path: str, method: str = "GET", body: object = None) -> Reply:
        """Here "rm" is the active one."""
        return super().rest(self.active() if daemon == "rm" else daemon, path, method, body)

    def ha_call(self, name: str, method: str, request: bytes = b"", user: str = USER) -> bytes:
        return call(self.port(f"{name}.admin"), HA_PROTOCOL, method, request, user)

    def state(self, name: str) -> str:
        return {1: "active", 2: "standby"}[self.ha_call(name, "getServiceStatus")[1]]

    def transition(self, name: str, state: str, source: int, user: str = USER) -> None:
        self.ha_call(name, f"transitionTo{state}", b"\x0a\x02\x08" + bytes([source]), user)
