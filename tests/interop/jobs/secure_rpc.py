"""RPC under Kerberos at each level of protection, with no HDFS."""

from __future__ import annotations

import shutil
from collections.abc import Callable

from cluster import Cluster, write_xml
from jobs import WEFT, Shell, expect, find
from secure_cluster import ALICE, LEVELS, RM, Secure

PROTECTION = "hadoop.rpc.protection"


def start(c: Cluster, levels: str) -> Secure:
    """Daemons and masters speak the first of the levels, and accept them all."""
    s = Secure(c)
    s.core |= {
        "fs.defaultFS": "file:///",
        "hadoop.security.authorization": "true",
        PROTECTION: levels,
    }
    s.yarn[f"{RM}.principal"] = f"rm/_HOST@{s.kdc.realm}"
    s.configure(1)
    s.start_yarn()
    return s


def at_level(s: Secure, level: str) -> str:
    """A configuration directory that gives a client this level alone."""
    conf = shutil.copytree(s.c.work / "conf", s.c.work / level, dirs_exist_ok=True)
    write_xml(conf / "core-site.xml", {**s.core, PROTECTION: level})
    return str(conf)


def check_policy(s: Secure) -> None:
    c = s.c
    blocked = {"security.applicationclient.protocol.acl.blocked": "bob"}
    write_xml(c.work / "conf/hadoop-policy.xml", blocked)
    c.run("yarn", "rmadmin", "-refreshServiceAcl")
    c.env |= s.tickets["bob"]
    text = c.run("yarn", "node", "-list", succeeds=False)
    find("the refusal of a blocked user", "User bob.* is not authorized for protocol", text)
    c.env |= s.tickets[ALICE]


def run_shell(c: Cluster) -> None:
    """Its master logs in to both daemons with tokens, and the ResourceManager to the node."""
    app = Shell(c, containers=2, megabytes=512)
    expect("a container's user", app.env(app.await_started(2)[0])["USER"], ALICE)
    app.complete()


def secure_rpc(c: Cluster) -> None:
    s = start(c, LEVELS)
    for level in LEVELS.split(","):
        text = c.run("yarn", "--config", at_level(s, level), "node", "-list")
        find(f"the nodes at the level {level}", "Total Nodes:1", text)
    run_shell(c)
    check_policy(s)


def secure_rpc_signed(c: Cluster) -> None:
    s = start(c, "integrity")
    run_shell(c)
    text = c.run(WEFT, "nodes", "--config", at_level(s, "privacy"), succeeds=False)
    find("the refusal of another level", "no level of protection is common", text)


def secure_rpc_commands(c: Cluster) -> None:
    """For Hadoop's ResourceManager, which under Kerberos cannot have an unmanaged master."""
    s = start(c, LEVELS)
    for level in LEVELS.split(","):
        text = c.run(WEFT, "nodes", "--config", at_level(s, level))
        find(f"the node at the level {level}", "RUNNING", text)
    find("why it cannot run", "master no token", c.run(WEFT, "run", "true", succeeds=False))


SECURE_RPC_JOBS: dict[str, Callable[[Cluster], None]] = {
    "secure-rpc": secure_rpc,
    "secure-rpc-signed": secure_rpc_signed,
    "secure-rpc-commands": secure_rpc_commands,
}
