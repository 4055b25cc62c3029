"""Weft's file systems against a real HDFS, by way of fs-probe, and its label store on one."""

from __future__ import annotations

import random
import subprocess
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from cluster import USER, Cluster, Failure, Settings, installed, open_files
from hdfs_cluster import TOOLS, Hdfs
from jobs import WEFT, expect

KB, MB = 1024, 1024 * 1024
LEASE_RENEWAL_S = 30
ODD_NAME = "a b%20é*[x]{y,z}?\\"
CONTENT = random.Random(1).randbytes(5 * MB + 777)


class Probe:
    """One run of fs-probe, whose input and output the test can hold up."""

    def __init__(self, hdfs: Hdfs, *args: object, conf: Settings | None = None, **env: str) -> None:
        c = hdfs.c
        self.args, self.log = args, ""
        directory = hdfs.conf("probe", conf) if conf else c.work / "conf"
        self.process = subprocess.Popen(
            [WEFT.with_name("fs-probe"), *map(str, args)],
            env={**c.env, "HADOOP_CONF_DIR": str(directory), "TMPDIR": str(c.work / "out"), **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
        c.children[self.process.pid] = self.process

    def feed(self, data: bytes) -> Probe:
        assert self.process.stdin
        self.process.stdin.write(data)
        return self

    def finish(self, data: bytes = b"", status: int = 0) -> bytes:
        out, err = self.process.communicate(data, timeout=200)
        self.log = err.decode()
        if self.process.returncode != status:
            raise Failure(f"{self.args} ended with {self.process.returncode}: {self.log}")
        return out

    def said(self, part: str) -> None:
        if part not in self.log:
            raise Failure(f"{self.args} did not say {part!r}, but {self.log!r}")

    def fails(self, *parts: str) -> None:
        self.finish(status=1)
        for part in parts:
            self.said(part)

    def datanode(self, hdfs: Hdfs) -> str:
        """The one that it is connected to, once it is."""
        names, found = {hdfs.c.port(dn): dn for dn in hdfs.datanodes}, []

        def look() -> bool:
            sockets = open_files(self.process.pid)
            for row in map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:]):
                if f"socket:[{row[9]}]" in sockets and int(row[2][-4:], 16) in names:
                    found.append(names[int(row[2][-4:], 16)])
            return bool(found)

        hdfs.c.wait(f"a connection of {self.args}", look, 60)
        return found[0]


def same(what: str, got: bytes, wanted: bytes) -> None:
    expect(what, (len(got), got == wanted), (len(wanted), True))


def stored(hdfs: Hdfs, path: str, content: bytes) -> None:
    same(f"{path} as Hadoop reads it", hdfs.web("GET", path, "OPEN"), content)


def described(hdfs: Hdfs, path: str) -> str:
    fields = ("type", "length", "permission", "owner", "group", "modificationTime")
    status = hdfs.status(path)
    return "|".join([Path(path).name, *(str(status[field]) for field in fields)]) + "\n"


def check_names(hdfs: Hdfs, root: str) -> None:
    """What each back end must do alike. The sibling is what the odd name matches as a pattern."""
    odd, sibling = f"/names/{ODD_NAME}", "/names/a b%20éxy."
    Probe(hdfs, "put", sibling).finish(b"sibling")
    Probe(hdfs, "put", f"{root}/names/new/one").finish(b"one")
    Probe(hdfs, "put", odd).finish(b"replaced")
    Probe(hdfs, "rename", f"{root}/names/new/one", odd).finish()
    Probe(hdfs, "chmod", root + odd, "640").finish()
    Probe(hdfs, "chown", root + odd, "ann", "staff").finish()
    expect("its status", described(hdfs, odd).split("|")[2:6], ["3", "640", "ann", "staff"])
    listing = "".join(described(hdfs, path) for path in (odd, sibling, "/names/new"))
    expect("the listing", Probe(hdfs, "list", f"{root}/names").finish().decode(), listing)
    expect("an empty listing", Probe(hdfs, "list", f"{root}/names/new").finish(), b"")
    expect("its content", Probe(hdfs, "cat", root + odd).finish(), b"one")
    Probe(hdfs, "cat", root + odd, HADOOP_USER_NAME="bob").fails("denied: ", "user=bob")
    Probe(hdfs, "delete", root + odd).finish()
    Probe(hdfs, "stat", root + odd).fails("not found: ")
    stored(hdfs, sibling, b"sibling")


def check_directories(hdfs: Hdfs) -> None:
    Probe(hdfs, "mkdir", "relative", conf={"fs.permissions.umask-mode": "u=rwx,g=rx,o="}).finish()
    expect("the umask's effect", hdfs.status(f"/user/{USER}/relative")["permission"], "750")
    Probe(hdfs, "delete", "/nothing").finish()
    for verb in ("cat", "list"):
        Probe(hdfs, verb, "/nothing").fails("not found: ", "hdfs://ns/nothing")
    Probe(hdfs, "put", "/file").finish()
    Probe(hdfs, "list", "/file").fails("not a directory")


def check_contents(hdfs: Hdfs) -> None:
    for size in (0, 1, 512, 64 * KB + 1, MB, len(CONTENT)):
        Probe(hdfs, "put", "/sized").finish(CONTENT[:size])
        stored(hdfs, "/sized", CONTENT[:size])
        same("what was put", Probe(hdfs, "cat", "/sized").finish(), CONTENT[:size])
    status = hdfs.status("/sized")
    expect("its blocks", (status["blockSize"], status["replication"]), (MB, 3))
    by_name = {"dfs.client.use.datanode.hostname": "true"}
    for offset in (1, MB - 1, 3 * MB + 513, len(CONTENT), 9 * MB):
        tail = Probe(hdfs, "cat", "/sized", offset, conf=by_name).finish()
        same(f"the bytes from {offset}", tail, CONTENT[offset:])
    (hdfs.c.work / "content").write_bytes(CONTENT)
    options = "-Ddfs.checksum.type=CRC32", "-Ddfs.bytes-per-checksum=2048"
    hdfs.c.run("hadoop", "fs", *options, "-put", hdfs.c.work / "content", "/crc32")
    same("a file with CRC32", Probe(hdfs, "cat", "/crc32").finish(), CONTENT)


def begin(hdfs: Hdfs, path: str, packets: bytes, conf: Settings | None = None) -> Probe:
    """A writer that has sent whole packets, which a reader of the open file has seen."""
    Probe(hdfs, "put", path).finish()
    writer = Probe(hdfs, "put", path, conf=conf).feed(packets)
    hdfs.c.wait(f"the start of {path}", lambda: Probe(hdfs, "cat", path).finish() == packets, 60)
    return writer


def check_open_file(hdfs: Hdfs) -> None:
    """The writer's time-out is so short that it counts as idle, and makes its pipeline anew."""
    flushed = CONTENT[: MB + 128 * KB]
    writer = begin(hdfs, "/open", flushed, {"dfs.client.socket-timeout": 2})
    writer.finish(CONTENT[len(flushed) : 2 * MB])
    stored(hdfs, "/open", CONTENT[: 2 * MB])
    expect("whether that happened", "updatePipeline" in hdfs.log(), True)


def put_and_find(hdfs: Hdfs, path: str, content: bytes) -> list[list[Path]]:
    """The replicas of each block of a new file, by the rule that blocks are numbered in order."""
    newest = max(replica.name for replica in hdfs.replicas("dn1"))
    Probe(hdfs, "put", path).finish(content)
    copies = [sorted(r for r in hdfs.replicas(dn) if r.name > newest) for dn in hdfs.datanodes]
    return [list(replicas) for replicas in zip(*copies, strict=True)]


def check_corruption(hdfs: Hdfs) -> None:
    """Each block is left one good replica, and then one block none."""
    content = CONTENT * 3
    copies = put_and_find(hdfs, "/corrupt", content)

    def damage(replica: Path) -> None:
        with replica.open("r+b") as file:
            file.seek(1000)
            file.write(b"damage")

    for index, replicas in enumerate(copies):
        for spoiled in (index % 3, (index + 1) % 3):
            damage(replicas[spoiled])
    reader = Probe(hdfs, "cat", "/corrupt")
    same("a file with corrupt replicas", reader.finish(), content)
    reader.said("a checksum is wrong")
    expect("whether the NameNode was told", "reportBadBlocks" in hdfs.log(), True)

    for replica in put_and_find(hdfs, "/lost", CONTENT[:4321])[0]:
        damage(replica)
    Probe(hdfs, "cat", "/lost", conf={"dfs.client.retry.window.base": 1}).fails("no replica")


def check_silent_datanode(hdfs: Hdfs) -> None:
    Probe(hdfs, "put", "/many").finish(CONTENT * 3)
    with hdfs.c.paused(*hdfs.datanodes[:2]):
        reader = Probe(hdfs, "cat", "/many", conf={"dfs.client.socket-timeout": 1000})
        same("a file with silent replicas", reader.finish(), CONTENT * 3)
        reader.said("no answer within")


def check_failover(hdfs: Hdfs) -> None:
    writer = begin(hdfs, "/failover", CONTENT[: MB + 128 * KB])
    hdfs.c.crash("nn2")
    waiting = Probe(hdfs, "cat", "/crc32")
    hdfs.activate("nn1")
    writer.finish(CONTENT[MB + 128 * KB :])
    stored(hdfs, "/failover", CONTENT)
    same("a file asked for during the failover", waiting.finish(), CONTENT)
    waiting.said("state standby")


def check_dead_datanode(hdfs: Hdfs) -> None:
    """It dies under a reader, and at the head and further down of blocks in their middle or end."""
    large, head = CONTENT * 8, CONTENT[: 256 * KB]
    Probe(hdfs, "put", "/large", conf={"dfs.blocksize": "64m"}).finish(large)
    reader = Probe(hdfs, "cat", "/large")
    victim = reader.datanode(hdfs)
    writers: dict[str, tuple[Probe, bytes]] = {}
    for is_first in (True, False):
        for rest in (b"", CONTENT):
            path = f"/dying-{len(writers)}"
            writer = begin(hdfs, path, head)
            while (writer.datanode(hdfs) == victim) != is_first:
                writer.finish()
                writer = begin(hdfs, path, head)
            writers[path] = writer, rest
    hdfs.c.crash(victim)
    same("a file whose DataNode died", reader.finish(), large)
    reader.said(f"DataNode {hdfs.c.address(victim)}")
    writers["/after"] = Probe(hdfs, "put", "/after").feed(head), CONTENT
    for path, (writer, rest) in writers.items():
        writer.finish(rest)
        writer.said(f"without DataNode {hdfs.c.address(victim)}")
        expect(f"the DataNodes that {path} dropped", writer.log.count("without DataNode"), 1)
        same(path, Probe(hdfs, "cat", path).finish(), head + rest)
        expect(f"the size of {path}", hdfs.status(path)["length"], len(head + rest))


def check_token(hdfs: Hdfs) -> None:
    tokens = str(hdfs.c.work / "tokens")
    hdfs.c.run("hdfs", f"{TOOLS}.DelegationTokenFetcher", "--renewer", USER, tokens)
    Probe(hdfs, "mkdir", "/t", HADOOP_USER_NAME="bob", HADOOP_TOKEN_FILE_LOCATION=tokens).finish()
    expect("who a token's holder is", hdfs.status("/t")["owner"], USER)


def native(c: Cluster) -> None:
    """The native client, on a pair of NameNodes of which the first is the standby."""
    c.configure(0, False, {})
    extra = {
        "dfs.ls.limit": 2,
        "dfs.namenode.delegation.token.always-use": "true",
        "weft.fs.hadoop-command": "false",
    }
    hdfs = Hdfs(c, 2, 3, extra)
    hdfs.start()
    check_names(hdfs, "hdfs://ns")
    check_directories(hdfs)
    expect("a listing on port 8020", Probe(hdfs, "list", "hdfs://ns:8020/names/new").finish(), b"")
    check_contents(hdfs)
    slow = begin(hdfs, "/slow", CONTENT[: 64 * KB])
    renewal = time.monotonic() + LEASE_RENEWAL_S
    check_open_file(hdfs)
    check_token(hdfs)
    check_corruption(hdfs)
    check_silent_datanode(hdfs)
    check_failover(hdfs)
    check_dead_datanode(hdfs)
    time.sleep(max(renewal - time.monotonic(), 0))
    slow.finish(CONTENT[64 * KB :])
    same("a file that took long", Probe(hdfs, "cat", "/slow").finish(), CONTENT)


def by_command(c: Cluster) -> None:
    """What goes through `hadoop fs`: erasure coding, encryption and another scheme."""
    c.configure(0, False, {})
    counting, runs = c.work / "hadoop", c.work / "runs"
    counting.write_text(f'#!/bin/sh\necho >>{runs}\nexec {c.hadoop}/bin/hadoop "$@"\n')
    counting.chmod(0o755)
    keys = f"jceks://file{c.work}/keys.jceks"
    extra = {"weft.fs.hadoop-command": counting, "hadoop.security.key.provider.path": keys}
    hdfs = Hdfs(c, 1, 3, extra)
    c.run("hadoop", "org.apache.hadoop.crypto.key.KeyShell", "create", "key", "-provider", keys)
    hdfs.start()
    for directory in ("/coded", "/zone"):
        Probe(hdfs, "mkdir", directory).finish()
    hdfs.web("PUT", "/", "ENABLEECPOLICY", ecpolicy="XOR-2-1-1024k")
    hdfs.web("PUT", "/coded", "SETECPOLICY", ecpolicy="XOR-2-1-1024k")
    c.run("hdfs", f"{TOOLS}.CryptoAdmin", "-createZone", "-keyName", "key", "-path", "/zone")
    for path, mark in ((f"/coded/{ODD_NAME}", "ecBit"), ("/zone/file", "encBit")):
        Probe(hdfs, "put", path).finish(CONTENT)
        expect(f"{mark} of {path}", hdfs.status(path).get(mark), True)
        same(path, Probe(hdfs, "cat", path, 5).finish(), CONTENT[5:])
    Probe(hdfs, "put", "/coded/second").finish(b"second")
    runs.unlink()
    expect("a directory's size", int(Probe(hdfs, "drain", "/coded").finish()), len(CONTENT) + 6)
    expect("the runs of `hadoop fs` for it", runs.read_text(), "\n")

    missing = {"weft.fs.hadoop-command": "/nowhere"}
    Probe(hdfs, "cat", "/zone/file", conf=missing).fails("this needs `hadoop fs`")
    check_names(hdfs, f"webhdfs://{c.address('nn1.http')}")
    expect("what is left in the scratch directory", list((c.work / "out").iterdir()), [])


def label_store(c: Cluster) -> None:
    """Hadoop's ResourceManager and Weft's take turns on one store, given as a bare path."""
    labels = "yarn.node-labels"
    c.configure(0, False, {f"{labels}.enabled": "true", f"{labels}.fs-store.root-dir": "/labels"})
    Hdfs(c, 1, 1, {}).start()
    hadoop, known = str(installed("install") / "bin/yarn"), ""
    for c.rm, label in ((hadoop, "gpu"), (str(WEFT), "ssd"), (hadoop, "")):
        c.start_daemon("rm")
        c.await_nodes(0)
        if label:
            c.run("yarn", "rmadmin", "-addToClusterNodeLabels", label)
            c.run("yarn", "rmadmin", "-replaceLabelsOnNode", f"{label}-host={label}")
            known += f" {label}"
        found = label_hosts(c)
        expect(f"the labels under {c.rm}", found, {f"{x}-host:0": x for x in known.split()})
        c.crash("rm")


def label_hosts(c: Cluster) -> dict[str, str]:
    url = f"http://{c.address('rm.webapp')}/ws/v1/cluster/get-node-to-labels"
    request = urllib.request.Request(url, headers={"Accept": "application/xml"})
    with urllib.request.urlopen(request) as reply:
        entries = ElementTree.parse(reply).iter("entry")
        return {e.findtext("key", ""): e.findtext(".//name", "") for e in entries}


HDFS_JOBS: dict[str, Callable[[Cluster], None]] = {
    "hdfs": native,
    "hdfs-command": by_command,
    "hdfs-labels": label_store,
}
