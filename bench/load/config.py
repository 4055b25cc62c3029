"""The throwaway configuration directory, which is the same whichever server reads it."""

import math
import os
import socket
from argparse import Namespace
from pathlib import Path
from xml.sax.saxutils import escape

HOST = "127.0.0.1"
USER = "load"
RM = "yarn.resourcemanager."
CAPACITY = "yarn.scheduler.capacity."
FAIR = "yarn.scheduler.fair."
SCHEDULERS = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
ADDRESSES = {
    "client": "address",
    "scheduler": "scheduler.address",
    "tracker": "resource-tracker.address",
    "admin": "admin.address",
    "web": "webapp.address",
    "https": "webapp.https.address",
}

# A JVM trades memory for speed, so Hadoop gets a roomy heap where speed is judged and a lean one
# elsewhere.
ROOMY_JVM = "-XX:+UseParallelGC -Xms4g -Xmn3g -XX:+UseTransparentHugePages"
LEAN_JVM = "-XX:+UseSerialGC -Xms64m -Xmn48m -XX:MinHeapFreeRatio=10"

# Hadoop's fastest known settings. Every per-heartbeat budget is unlimited.
TUNING = {
    "capacity": {
        CAPACITY + "per-node-heartbeat.multiple-assignments-enabled": "true",
        CAPACITY + "per-node-heartbeat.maximum-container-assignments": "-1",
        CAPACITY + "per-node-heartbeat.maximum-offswitch-assignments": str(2**31 - 1),
        CAPACITY + "schedule-asynchronously.enable": "false",
    },
    "fair": {
        FAIR + "assignmultiple": "true",
        FAIR + "dynamic.max.assign": "false",
        FAIR + "max.assign": "-1",
    },
}

# The audit log is written at INFO, so WARN turns it off too.
LOGGING = """log4j.rootLogger={level},out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d{{ISO8601}} %p %c: %m%n
"""


class Config:
    def __init__(self, options: Namespace, directory: Path) -> None:
        self.options = options
        self.directory = directory
        self.parents = math.ceil(math.sqrt(options.queues))
        self.holders: list[socket.socket] = []
        self.ports = {name: self.reserve_port() for name in ADDRESSES}
        self.settings: dict[str, object] = {
            **{RM + ADDRESSES[name]: f"{HOST}:{port}" for name, port in self.ports.items()},
            RM + "hostname": HOST,
            RM + "bind-host": HOST,
            RM + "nodemanagers.heartbeat-interval-ms": options.node_ms,
            "hadoop.tmp.dir": directory / "tmp",
            "hadoop.user.group.static.mapping.overrides": f"{USER}={USER}",
        }
        if options.policy == "capacity":
            self.add_capacity_queues()
        else:
            self.add_fair_queues()
        if options.workload == "failover":
            self.settings[RM + "recovery.enabled"] = "true"
            self.settings[RM + "fs.state-store.uri"] = (directory / "store").as_uri()
        if options.ended > 0:
            self.settings[RM + "max-completed-applications"] = options.ended
        if not options.stock:
            self.settings.update(TUNING[options.policy])
            self.settings[RM + "work-preserving-recovery.scheduling-wait-ms"] = 0
        self.settings.update(options.set)

        self.write("core-site.xml", "hadoop", "ipc")
        self.write("capacity-scheduler.xml", CAPACITY)
        self.write("yarn-site.xml", "")
        level = "INFO" if options.stock else "WARN"
        (directory / "log4j.properties").write_text(LOGGING.format(level=level))

    def queue_of(self, app: int) -> str:
        """Leaves hang under about the square root of their number of parents."""
        leaf = app % self.options.queues
        return f"root.p{leaf % self.parents}.q{leaf}"

    def jvm_flags(self) -> str:
        tuned = LEAN_JVM if self.options.workload in ("idle", "full") else ROOMY_JVM
        return os.environ.get("HADOOP_OPTS", "" if self.options.stock else tuned)

    def reserve_port(self) -> int:
        """A port that the server may listen on, and that no one else is given."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        self.holders.append(holder)
        return int(holder.getsockname()[1])

    def leaves_of(self, parent: int) -> range:
        return range(parent, self.options.queues, self.parents)

    def add_capacity_queues(self) -> None:
        """Equal queues that may each use the whole cluster. Ordering is fair, since FIFO starves
        later applications by design."""
        self.settings[RM + "scheduler.class"] = SCHEDULERS + "capacity.CapacityScheduler"
        queues: dict[str, object] = {
            "maximum-applications": 1_000_000,
            "maximum-am-resource-percent": 1,
            "root.queues": ",".join(f"p{parent}" for parent in range(self.parents)),
        }
        for parent in range(self.parents):
            leaves = self.leaves_of(parent)
            queues[f"root.p{parent}.capacity"] = 100 * len(leaves) / self.options.queues
            queues[f"root.p{parent}.queues"] = ",".join(f"q{leaf}" for leaf in leaves)
            for path in map(self.queue_of, leaves):
                queues[f"{path}.capacity"] = 100 / len(leaves)
                queues[f"{path}.user-limit-factor"] = 2 * self.options.queues
                queues[f"{path}.ordering-policy"] = "fair"
        self.settings.update({CAPACITY + name: value for name, value in queues.items()})

    def add_fair_queues(self) -> None:
        lines = ["<allocations>"]
        for parent in range(self.parents):
            leaves = self.leaves_of(parent)
            lines += [f'  <queue name="p{parent}">', f"    <weight>{len(leaves)}</weight>"]
            lines += [f'    <queue name="q{leaf}"/>' for leaf in leaves]
            lines.append("  </queue>")
        file = self.directory / "fair-scheduler.xml"
        file.write_text("\n".join([*lines, "</allocations>\n"]))
        self.settings[RM + "scheduler.class"] = SCHEDULERS + "fair.FairScheduler"
        self.settings[FAIR + "allocation.file"] = file

    def write(self, file: str, *prefixes: str) -> None:
        """Moves the settings whose names have one of the prefixes into the file."""
        lines = [
            f"  <property><name>{escape(name)}</name>"
            f"<value>{escape(str(self.settings.pop(name)))}</value></property>\n"
            for name in sorted(self.settings)
            if name.startswith(prefixes)
        ]
        (self.directory / file).write_text(f"<configuration>\n{''.join(lines)}</configuration>\n")
