"""A pair of Hadoop's ResourceManager and the one under test, on znodes closed to others."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster, Settings
from failover import RM, STORE_CLASS, await_active, start_manager, start_pair, stop_manager
from jobs import Shell, expect_outcome, find

sys.path.append(str(Path(__file__).resolve().parents[2] / "system"))

from kdc import Kdc

STORED = {
    f"{RM}.recovery.enabled": "true",
    f"{RM}.store.class": STORE_CLASS,
    f"{RM}.work-preserving-recovery.scheduling-wait-ms": 2000,
}


def expect_closed(c: Cluster, *paths: str) -> None:
    """ZooKeeper's own shell, with no login, is refused each."""
    jars = f"{c.hadoop}/share/hadoop/common/lib/*"
    shell = ["/usr/bin/env", "java", "-cp", jars, "org.apache.zookeeper.ZooKeeperMain"]
    for path in paths:
        said = c.run(*shell, "-server", c.address("zookeeper"), "get", path, succeeds=False)
        find("the refusal", f"Insufficient permission : {path}", said)


def there_and_back(c: Cluster, while_second_is_active: Callable[[], None]) -> None:
    """Each takes the store and the lock from the other, and an application goes with them."""
    stop_manager(c, "rm1")
    await_active(c, "rm2", 1)
    while_second_is_active()
    shell = Shell(c, containers=1, megabytes=512)
    start_manager(c, "rm1")
    shell.await_started(1)
    application = f"/rmstore/ZKRMStateRoot/RMAppRoot/{shell.application()}"
    expect_closed(c, application, "/yarn-leader-election/pair/ActiveStandbyElectorLock")
    stop_manager(c, "rm2")
    await_active(c, "rm1", 1)
    shell.complete()
    expect_outcome(c, shell.application(), "FINISHED", "SUCCEEDED")


def zk_digest(c: Cluster) -> None:
    """The password is only in a credential provider, which Hadoop's own command has made."""
    provider = f"jceks://file{c.work}/secrets.jceks"
    c.configure(0, False, {})
    secret = ["hadoop.zk.auth", "-value", "digest:yarn:hush"]
    shell = "org.apache.hadoop.security.alias.CredentialShell"
    c.run("hadoop", shell, "create", *secret, "-provider", provider)
    settings = {
        "hadoop.security.credential.provider.path": provider,
        "hadoop.zk.acl": "auth::rwcda",
    }
    start_pair(c, 1, {**STORED, **settings})
    there_and_back(c, lambda: None)


def kerberos_settings(c: Cluster, kdc: Kdc) -> Settings:
    """Hadoop's elector takes its login only from a JAAS file."""
    keytab = kdc.keytab("rm", "rm/localhost")
    jaas = c.work / "jaas.conf"
    jaas.write_text(
        "Client { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true "
        f'storeKey=true keyTab="{keytab}" principal="rm/localhost"; }};\n'
    )
    c.env |= kdc.environment
    c.env["HADOOP_OPTS"] += (
        f" -Djava.security.auth.login.config={jaas} -Djava.security.krb5.conf={kdc.krb5_conf}"
    )
    return {
        "hadoop.zk.kerberos.principal": f"rm/localhost@{kdc.realm}",
        "hadoop.zk.kerberos.keytab": keytab,
        "hadoop.zk.acl": "sasl:rm:rwcda",
    }


def zk_kerberos(c: Cluster) -> None:
    """It needs the build of `make zookeeper-sasl`."""
    with Kdc(c.work / "kdc") as kdc:
        server_keytab = kdc.keytab("zookeeper", "zookeeper/localhost")
        start_pair(c, 1, {**STORED, **kerberos_settings(c, kdc)}, server_keytab)

        def start_while_the_kdc_is_down() -> None:
            stop_manager(c, "rm2")
            kdc.stop()
            start_manager(c, "rm2")
            log = c.work / "rm2.log"
            c.wait("a complaint", lambda: "Cannot contact any KDC" in log.read_text(), 60)
            kdc.start()
            await_active(c, "rm2", 1)

        there_and_back(c, start_while_the_kdc_is_down)


ZOOKEEPER_JOBS: dict[str, Callable[[Cluster], None]] = {
    "zk-digest": zk_digest,
    "zk-kerberos": zk_kerberos,
}
