"""Jobs under Kerberos.

Maven does not carry Hadoop's native library, without which its NodeManager neither shuffles nor
serves or uploads logs in secure mode. So those are tried only on Weft's.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster, Failure, Settings
from hdfs import CONTENT, MB, same
from jobs import (
    APPLICATION_ID,
    WEFT,
    Shell,
    count_with_mapreduce,
    expect,
    find,
    spark_count,
    status,
    write_words,
)
from secure_cluster import ALICE, LEVELS, NM, RM, Secure, is_weft
from users import ALICE as TENANT
from users import DAEMON
from users import SETTINGS as USERS_SETTINGS

SUITE = "dfs.encrypt.data.transfer.cipher.suites"
TOKENS = "dfs.namenode.delegation.token"
SAMPLE = CONTENT[: MB + 777]


def probe(
    s: Secure,
    *args: object,
    who: str | Path = ALICE,
    conf: Settings | None = None,
    data: bytes = b"",
    fails: str = "",
    **env: str,
) -> bytes:
    """Runs fs-probe with a user's ticket, or with a file of tokens and no ticket."""
    if isinstance(who, Path):
        env |= {**s.kdc.environment, "HADOOP_TOKEN_FILE_LOCATION": str(who)}
    else:
        env |= s.tickets.get(who, s.kdc.environment)
    directory = s.client_conf({"weft.fs.hadoop-command": "false", **(conf or {})})
    done = subprocess.run(
        [WEFT.with_name("fs-probe"), *map(str, args)],
        env={**s.c.env, "HADOOP_CONF_DIR": str(directory), **env},
        input=data,
        capture_output=True,
        timeout=200,
        check=False,
    )
    if bool(done.returncode) != bool(fails) or fails not in done.stderr.decode():
        raise Failure(f"{args} with {conf} ended with {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def owner(s: Secure, path: str) -> str:
    return probe(s, "stat", path).decode().split("|")[4]


def new_token(s: Secure, root: str = "/", conf: Settings | None = None) -> Path:
    path = s.c.work / "out/tokens"
    path.write_bytes(probe(s, "token", root, "yarn", conf=conf))
    return path


def round_trip(s: Secure, who: str | Path, conf: Settings) -> None:
    probe(s, "put", "/sample", who=who, conf={"dfs.blocksize": "1m", **conf}, data=SAMPLE)
    same(f"a file with {conf}", probe(s, "cat", "/sample", 3, who=who, conf=conf), SAMPLE[3:])


def check_levels(s: Secure) -> None:
    for who in (ALICE, new_token(s)):
        for level in LEVELS.split(","):
            conf = {"hadoop.rpc.protection": level, "dfs.data.transfer.protection": level}
            round_trip(s, who, conf)
            expect("the file's owner", owner(s, "/sample"), ALICE)
    round_trip(s, ALICE, {SUITE: ""})
    few = {"dfs.data.transfer.protection": "", "dfs.client.max.block.acquire.failures": 0}
    probe(s, "cat", "/sample", conf=few, fails="dfs.data.transfer.protection not set")
    probe(s, "stat", "/", who="nobody", fails="no ticket")
    probe(s, "delete", "/sample", who="bob", fails="Permission denied")
    wrong = {"dfs.namenode.kerberos.principal.pattern": "rm/*"}
    probe(s, "stat", "/", conf=wrong, fails="nn/localhost")


def check_open_file(s: Secure) -> None:
    """Its size takes a call to the DataNode's IPC port, with the block's token."""
    flushed = CONTENT[: 128 * 1024]
    env = {**s.c.env, "HADOOP_CONF_DIR": str(s.c.work / "conf")}
    probe(s, "put", "/open")
    command = [str(WEFT.with_name("fs-probe")), "put", "/open"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, bufsize=0) as writer:
        assert writer.stdin
        writer.stdin.write(flushed)
        s.c.wait("the start of an open file", lambda: probe(s, "cat", "/open") == flushed, 60)


def check_tokens(s: Secure) -> None:
    """The name service's first NameNode is down."""
    c = s.c
    pair = {
        "fs.defaultFS": "hdfs://ns",
        "dfs.nameservices": "ns",
        "dfs.ha.namenodes.ns": "down,up",
        "dfs.namenode.rpc-address.ns.down": c.address("down"),
        "dfs.namenode.rpc-address.ns.up": c.address("namenode"),
        "dfs.client.failover.proxy.provider.ns": "org.apache.hadoop.hdfs.server.namenode.ha."
        "ConfiguredFailoverProxyProvider",
    }
    tokens = new_token(s, conf=pair)
    expect("a name service's token", b"ha-hdfs:ns" in tokens.read_bytes(), True)
    by_java = {
        **pair,
        "dfs.trustedchannel.resolver.class": "org.apache.hadoop.hdfs.protocol."
        "datatransfer.TrustedChannelResolver",
        "weft.fs.hadoop-command": c.hadoop / "bin/hadoop",
    }
    for who in (tokens, ALICE):
        same("what `hadoop fs` reads", probe(s, "cat", "/sample", who=who, conf=by_java), SAMPLE)
    held = {"HADOOP_TOKEN_FILE_LOCATION": str(tokens)}
    expiry = probe(s, "renew", "-", who="rm", conf=pair, data=b"", fails="", **held)
    expect("whether it lasts for a day", round(int(expiry) / 1000 - time.time(), -3), 86000)
    probe(s, "renew", "-", who="bob", conf=pair, data=b"", fails="denied: ", **held)
    probe(s, "renew", "-", who="rm", conf=None, data=b"", fails="the name service ns", **held)
    probe(s, "cancel", "-", who="rm", conf=pair, data=b"", fails="", **held)
    probe(s, "stat", "/", who=tokens, conf=pair, fails="can't be found in cache")

    tokens.write_bytes(probe(s, "token", "/", "yarn", who="rm", HADOOP_PROXY_USER=ALICE))
    probe(s, "mkdir", "/by-proxy", who=tokens)
    expect("whose a proxy's token is", owner(s, "/by-proxy"), ALICE)
    probe(s, "token", "/", "yarn", who="rm", HADOOP_PROXY_USER="bob", fails="impersonate")


def secure_hdfs(c: Cluster) -> None:
    """The native client. The daemons take every level, so that the client's settings choose."""
    s = Secure(c)
    s.core["hadoop.rpc.protection"] = s.hdfs["dfs.data.transfer.protection"] = LEVELS
    s.configure(0)
    s.start_hdfs()
    check_levels(s)
    check_open_file(s)
    check_tokens(s)

    for name in ("namenode", "datanode"):
        c.crash(name)
    s.hdfs |= {"dfs.encrypt.data.transfer": "true", f"{SUITE[:-7]}.key.bitlength": 256}
    s.configure(0)
    s.start_hdfs()
    for suite in ("AES/CTR/NoPadding", ""):
        round_trip(s, ALICE, {SUITE: suite, "dfs.data.transfer.protection": ""})


def aggregate(s: Secure) -> None:
    s.yarn |= {"yarn.log-aggregation-enable": "true", f"{NM}.remote-app-log-dir": "/app-logs"}


def await_upload(s: Secure, application: str) -> None:
    s.c.wait(
        f"the upload of the logs of {application}",
        lambda: status(s.c, application).get("Log Aggregation Status") == "SUCCEEDED",
        90,
    )


def check_weft_run(s: Secure) -> None:
    """Its container has a file from HDFS, and a token with which to read another."""
    c = s.c
    probe(s, "put", "/private", data=b"alice's own\n")
    probe(s, "chmod", "/private", "600")
    script = f"cat private; {WEFT.with_name('fs-probe')} cat /private"
    text = c.run(WEFT, "run", "--file", f"{c.filesystem}/private", "sh", "-c", script)
    expect("what it read", text.count("alice's own"), 2)
    application = find("the application id", APPLICATION_ID, text)[0]
    await_upload(s, application)
    expect("`weft logs`", c.run(WEFT, "logs", application).count("alice's own"), 2)
    find("`yarn logs`", "alice's own", c.run("yarn", "logs", "-applicationId", application))


def secure_spark(c: Cluster) -> None:
    s = Secure(c)
    s.yarn |= {"yarn.node-labels.enabled": "true", "yarn.node-labels.fs-store.root-dir": "/labels"}
    if is_weft(c.nm):
        aggregate(s)
    s.start()
    c.run(WEFT, "labels", "add", "gpu")
    expect("whose the label store is", owner(s, "/labels"), "yarn")
    if is_weft(c.nm) and is_weft(c.rm):  # Hadoop's gives an unmanaged master no token
        check_weft_run(s)
    application = spark_count(c, "cluster", *write_words(c), {})
    if is_weft(c.nm):
        await_upload(s, application)
        find("`weft logs`", "Final app status: SUCCEEDED", c.run(WEFT, "logs", application))


def secure_mapreduce(c: Cluster) -> None:
    s = Secure(c)
    s.yarn[f"{NM}.aux-services"] = "mapreduce_shuffle"
    s.start()
    count_with_mapreduce(c)


def prepare_users(s: Secure) -> None:
    c = s.c
    aggregate(s)
    s.core["hadoop.user.group.static.mapping.overrides"] = "yarn=supergroup"  # to delete logs
    s.yarn |= {
        f"{NM}.container-executor.class": USERS_SETTINGS[f"{NM}.container-executor.class"],
        "weft.nodemanager.user": DAEMON,
        "weft.nodemanager.log-retention.enabled": "true",
        "yarn.log-aggregation.retain-seconds": 5,
    }
    (c.work / "conf/container-executor.cfg").write_text(f"allowed.system.users={TENANT}\n")
    for name in ("local", "logs"):
        (c.work / "nm1" / name).mkdir(parents=True)
    for name in ("nm1/local", "nm1/logs", "kdc/nm.keytab", "kdc/web.keytab"):
        shutil.chown(c.work / name, DAEMON)


def secure_users(c: Cluster) -> None:
    """LinuxContainerExecutor, with `limit-users` at its default, and the deletion of old logs."""
    if os.geteuid() != 0:
        print("note: `secure-users` is skipped: only root can act as other users", file=sys.stderr)
        return
    s = Secure(c)
    prepare_users(s)
    s.start()
    find("a user without an account", "not found", c.run(WEFT, "run", "true", succeeds=False))
    s.tickets[TENANT] = s.kdc.kinit(TENANT)
    c.env |= s.tickets[TENANT]
    probe(s, "put", "/own", who=TENANT, data=b"its own\n")
    probe(s, "chmod", "/own", "600", who=TENANT)
    script = f"id -un; cat own {s.yarn[f'{NM}.keytab']} 2>&1; true"
    text = c.run(WEFT, "run", "--file", f"{c.filesystem}/own", "sh", "-c", script)
    find("who it ran as", f"^{TENANT}\nits own\ncat: .*Permission denied", text)
    c.wait("the upload", lambda: s.said("nm1", f"Uploaded .*/app-logs/{TENANT}/"), 60)
    c.wait("the logs' deletion", lambda: s.said("nm1", "Deleted the aggregated logs"), 60)


def pass_time(c: Cluster, seconds: float) -> None:
    end = time.monotonic() + seconds
    c.wait("time to pass", lambda: time.monotonic() > end)


def copy_tokens(app: Shell, container: str) -> Path:
    tokens = app.c.work / "out/tokens"
    tokens.write_bytes(Path(app.env(container)["HADOOP_TOKEN_FILE_LOCATION"]).read_bytes())
    return tokens


def secure_renewal(c: Cluster) -> None:
    """A job outlives its token's renewal interval, and a crash of each daemon."""
    s, interval = Secure(c), 25 if is_weft(c.rm) else 60
    aggregate(s)
    s.hdfs[f"{TOKENS}.renew-interval"] = interval * 1000
    s.yarn |= {
        f"{RM}.recovery.enabled": "true",
        f"{RM}.fs.state-store.uri": f"file://{c.work}/rm-state",
        f"{NM}.recovery.enabled": "true",
        "yarn.nm.liveness-monitor.expiry-interval-ms": 20000,
    }
    s.start()
    app = Shell(c, containers=1, megabytes=512)
    (container,) = app.await_started(1)
    tokens = copy_tokens(app, container)
    for daemon in ("rm", "nm1"):
        earlier = s.registrations("nm1")
        c.crash(daemon)
        s.start_daemon(daemon)
        s.await_registration("nm1", earlier)
    pass_time(c, interval + 1)
    probe(s, "stat", "/", who=tokens)
    app.complete()
    await_upload(s, app.application())
    find("`weft logs`", f"stdout of {container}", c.run(WEFT, "logs", app.application()))
    c.wait("the token's cancellation", lambda: s.said("namenode", "Token cancell?ation"), 90)


def secure_lifetime(c: Cluster) -> None:
    """A job outlives its token, and its logs go up with one that the ResourceManager has got."""
    s, lifetime = Secure(c), 30 if is_weft(c.rm) else 50
    aggregate(s)
    s.hdfs |= {f"{TOKENS}.renew-interval": 15000, f"{TOKENS}.max-lifetime": lifetime * 1000}
    s.yarn[f"{RM}.proxy-user-privileges.enabled"] = "true"
    s.start()
    app = Shell(c, containers=1, megabytes=512)
    (container,) = app.await_started(1)
    tokens = copy_tokens(app, container)
    pass_time(c, lifetime)
    probe(s, "stat", "/", who=tokens, fails="has expired")
    app.complete()
    await_upload(s, app.application())
    find("`weft logs`", f"stdout of {container}", c.run(WEFT, "logs", app.application()))


def secure_dtutil(c: Cluster) -> None:
    """Hadoop's `dtutil` renews and cancels a token of WebHDFS for the ResourceManager."""
    s, service = Secure(c), c.address("namenode.http")
    s.core |= {name: value for name, value in s.yarn.items() if name.startswith("hadoop.http.")}
    s.yarn |= {
        "weft.fs.hadoop-command": c.hadoop / "bin/hadoop",
        "weft.tokens.renewed-services": service,
    }
    s.start(nodes=0)
    curl = (shutil.which("curl") or "curl", "-qs", "--noproxy", "*")
    as_alice = (*curl, "--negotiate", "-u:", "-H", "Content-Type: application/json")
    files = f"http://{service}/webhdfs/v1/?op="
    wish = f"renewer=yarn&kind=WEBHDFS+delegation&service={service}"
    token = json.loads(c.run(*as_alice, f"{files}GETDELEGATIONTOKEN&{wish}"))["Token"]["urlString"]

    def use_token() -> str:
        return c.run(*curl, f"{files}GETFILESTATUS&delegation={token}")

    apps = f"http://{c.address('rm.webapp')}/ws/v1/cluster/apps"
    app = find("an id", APPLICATION_ID, c.run(*as_alice, "-d{}", f"{apps}/new-application"))[0]
    credentials = {"tokens": {"entry": [{"key": service, "value": token}]}}
    submission = {
        "application-id": app,
        "resource": {"memory": 256, "vCores": 1},
        "am-container-spec": {"commands": {"command": "true"}, "credentials": credentials},
    }
    c.run(*as_alice, "-d", json.dumps(submission), apps)
    name = f"the WEBHDFS delegation 1 of {ALICE}"
    c.wait("the renewal", lambda: s.said("rm", f"renewed {name}.* until "), 90)
    find("the root directory", "DIRECTORY", use_token())
    c.run(WEFT, "kill", app)
    c.wait("the cancellation", lambda: s.said("rm", f"cancelled {name}"), 90)
    find("the cancelled token", "InvalidToken", use_token())


SECURE_JOBS: dict[str, Callable[[Cluster], None]] = {
    "secure-hdfs": secure_hdfs,
    "spark-secure": secure_spark,
    "secure-mapreduce": secure_mapreduce,
    "secure-users": secure_users,
    "secure-renewal": secure_renewal,
    "secure-lifetime": secure_lifetime,
    "secure-dtutil": secure_dtutil,
}
