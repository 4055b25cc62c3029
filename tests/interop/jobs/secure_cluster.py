"""A Cluster under Kerberos: a KDC, an HDFS, and either kind of each of YARN's daemons.

Clients are alice, by her ticket. No daemon has a ticket in its environment, and so no container.
"""

from __future__ import annotations

import functools
import re
import sys
from pathlib import Path

from cluster import HOST, Cluster, Settings, listening, write_xml

sys.path.append(str(Path(__file__).resolve().parents[2] / "system"))
from kdc import Kdc

ALICE = "alice"
LEVELS = "privacy,integrity,authentication"
NAME_RULES = "RULE:[2:$1](rm|nm)s/.*/yarn/ RULE:[2:$1](nn|dn)s/.*/hdfs/ DEFAULT"
RM, NM = "yarn.resourcemanager", "yarn.nodemanager"


def is_weft(program: str) -> bool:
    return Path(program).name != "yarn"


class Secure:
    """Change `core`, `hdfs` and `yarn`, which are the settings of each file, and then start()."""

    def __init__(self, c: Cluster) -> None:
        self.c = c
        self.kdc = kdc = Kdc(c.work / "kdc").start()
        self.tickets = {user: kdc.kinit(user) for user in (ALICE, "bob", "nn/localhost")}
        self.tickets["rm"] = kdc.kinit("rm/localhost")
        c.env["JAVA_TOOL_OPTIONS"] += f" -Djava.security.krb5.conf={kdc.krb5_conf}"
        c.env |= self.tickets[ALICE]
        c.filesystem = f"hdfs://{c.address('namenode')}"
        web = kdc.keytab("web", "HTTP/localhost", f"HTTP/{HOST}")
        (c.work / "cookie-secret").write_text("for this cluster only")
        self.core: dict[str, object] = {
            "fs.defaultFS": c.filesystem,
            "hadoop.tmp.dir": c.work / "tmp",
            "hadoop.security.authentication": "kerberos",
            "hadoop.security.auth_to_local": NAME_RULES,
            "hadoop.rpc.protection": "privacy",
            "hadoop.proxyuser.yarn.hosts": "*",
            "hadoop.proxyuser.yarn.users": ALICE,
        }
        self.hdfs: dict[str, object] = {
            "dfs.replication": 1,
            "dfs.block.access.token.enable": "true",
            "dfs.data.transfer.protection": "privacy",
            "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
            "ignore.secure.ports.for.testing": "true",  # or the DataNode wants HTTPS
            "dfs.namenode.safemode.extension": 0,
            "dfs.namenode.kerberos.principal": f"nn/localhost@{kdc.realm}",
            "dfs.namenode.keytab.file": kdc.keytab("nn", "nn/localhost"),
            "dfs.datanode.kerberos.principal": f"dn/localhost@{kdc.realm}",
            "dfs.datanode.keytab.file": kdc.keytab("dn", "dn/localhost"),
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{kdc.realm}",
            "dfs.web.authentication.kerberos.keytab": web,
            "dfs.datanode.hostname": HOST,
            "dfs.namenode.http-address": c.address("namenode.http"),
            "dfs.datanode.address": c.address("datanode"),
            "dfs.datanode.ipc.address": c.address("datanode.ipc"),
            "dfs.datanode.http.address": c.address("datanode.http"),
        }
        http = "hadoop.http.authentication"
        self.yarn: dict[str, object] = {
            f"{RM}.principal": f"rm/localhost@{kdc.realm}",
            f"{RM}.keytab": kdc.keytab("rm", "rm/localhost"),
            f"{NM}.principal": f"nm/localhost@{kdc.realm}",
            f"{NM}.keytab": kdc.keytab("nm", "nm/localhost"),
            "yarn.admin.acl": f"yarn,{ALICE}",
            "hadoop.http.filter.initializers": "org.apache.hadoop.security."
            "AuthenticationFilterInitializer",
            f"{http}.type": "kerberos",
            f"{http}.kerberos.principal": "*",
            f"{http}.kerberos.keytab": web,
            f"{http}.signature.secret.file": c.work / "cookie-secret",
        }

    def configure(self, nodes: int) -> None:
        c = self.c
        c.configure(nodes, False, self.yarn)
        for conf in (c.work / "conf", *(c.work / node / "conf" for node in c.nodes)):
            write_xml(conf / "core-site.xml", self.core)
            write_xml(conf / "hdfs-site.xml", self.hdfs)

    def start(self, nodes: int = 1) -> None:
        self.configure(nodes)
        self.start_hdfs()
        self.start_yarn()

    def start_hdfs(self) -> None:
        """The first time it opens the root directory to everyone."""
        c = self.c
        is_new = not (c.work / "tmp/dfs/name").exists()
        if is_new:
            c.run("hdfs", "namenode", "-format", "-nonInteractive")
        reports = self.said("namenode", "processReport .* from storage")
        for name in ("namenode", "datanode"):
            self.start_daemon(name)
        c.wait(
            "the DataNode", lambda: self.said("namenode", "processReport .* from storage") > reports
        )
        if is_new:
            c.env |= self.tickets["nn/localhost"]
            c.run("hdfs", "dfs", "-chmod", "1777", "/")
            c.env |= self.tickets[ALICE]

    def start_yarn(self) -> None:
        c = self.c
        counts = [self.registrations(node) for node in c.nodes]
        for name in ("rm", *c.nodes):
            self.start_daemon(name)
        for node, earlier in zip(c.nodes, counts, strict=True):
            self.await_registration(node, earlier)
        c.wait("the ResourceManager", functools.partial(listening, c.port("rm")))
        if not is_weft(c.rm):  # which takes nodes before it takes an administrator's calls
            c.wait("its activation", lambda: self.said("rm", "Transitioned to active state"))

    def start_daemon(self, name: str) -> None:
        c = self.c
        c.env |= self.kdc.environment
        if name in ("namenode", "datanode"):
            c.daemons[name] = c.spawn(name, [c.hadoop / "bin/hdfs", name], c.work / "conf")
        else:
            c.start_daemon(name)
        c.env |= self.tickets[ALICE]

    def said(self, daemon: str, pattern: str) -> int:
        """How often its log has this."""
        log = self.c.work / f"{daemon}.log"
        return len(re.findall(pattern, log.read_text(errors="replace"))) if log.exists() else 0

    def registrations(self, node: str) -> int:
        return self.said(node, "Registered with (the )?ResourceManager")

    def await_registration(self, node: str, earlier: int) -> None:
        self.c.wait(f"the registration of {node}", lambda: self.registrations(node) > earlier, 120)

    def client_conf(self, settings: Settings) -> Path:
        """A configuration directory for a client of HDFS, with some settings of its own."""
        conf = self.c.work / "client/conf"
        conf.mkdir(parents=True, exist_ok=True)
        write_xml(conf / "core-site.xml", {**self.core, **self.hdfs, **settings})
        write_xml(conf / "hdfs-site.xml", {**self.core, **self.hdfs, **settings})
        return conf
