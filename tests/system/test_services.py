"""Auxiliary services: the shuffle across a restart, and what stops a node's start."""

import base64
import hmac
import struct
import zlib
from pathlib import Path

from harness import Cluster, Reply, http, wait_for

SERVICES = "yarn.nodemanager.aux-services"
SECRET = b"the job's secret"


def fetch(port: int, app: str, secret: bytes) -> Reply:
    target = f"/mapOutput?job={app.replace('application', 'job')}&reduce=0&map=m"
    signature = base64.b64encode(hmac.digest(secret, f"{port}{target}".encode(), "sha1"))
    headers = {"UrlHash": signature.decode(), "name": "mapreduce", "version": "1.0.0"}
    return http(port, target, headers=headers)


def test_the_shuffle_knows_a_job_across_restarts_until_it_ends(new_cluster: Cluster) -> None:
    cluster, home = new_cluster, new_cluster.weft.directory
    port = cluster.port("shuffle")
    settings = {
        SERVICES: "mapreduce_shuffle,timeline_collector",
        "mapreduce.shuffle.port": port,
        "yarn.nodemanager.recovery.enabled": "true",
        "yarn.nodemanager.recovery.dir": home / "state",
    }
    cluster.start(1, settings)
    assert "timeline_collector is skipped" in cluster.daemons["nm1"].err
    token = b"".join(bytes([len(part)]) + part for part in (b"id", SECRET, b"kind", b""))
    data = {"key": "mapreduce_shuffle", "value": base64.b64encode(token).decode()}
    told = home / "told"
    told.touch()
    command = f"echo $LOCAL_DIRS $NM_AUX_SERVICE_mapreduce_shuffle >{told}; sleep 600"
    launch = {"commands": {"command": command}, "service-data": {"entry": [data]}}
    app = cluster.submit(command, am_container_spec=launch)
    local, metadata = wait_for("the master", lambda: told.read_text() or None).split()
    assert base64.b64decode(metadata) == struct.pack(">i", port)

    output, index = Path(local) / "output/m", struct.pack(">3q", 0, 4, 4)
    output.mkdir(parents=True)
    (output / "file.out").write_text("rows")
    (output / "file.out.index").write_bytes(index + struct.pack(">q", zlib.crc32(index)))
    cluster.crash("nm1")
    cluster.start_node("nm1")
    cluster.daemons["nm1"].wait_for_text("Recovered 1 applications")
    assert fetch(port, app, SECRET).body == b"\1m\4\4\0rows"
    assert fetch(port, app, b"a guess").status == 401
    web, beans = cluster.port("nm1.webapp"), "/jmx?qry=*:name=ShuffleMetrics,*"
    wait_for("the count", lambda: http(web, beans).json()["beans"][0]["ShuffleOutputsOK"] == 1)
    assert b'weft_shuffle_requests_total{outcome="succeeded"} 1\n' in http(web, "/metrics").body

    cluster.rest("rm", f"cluster/apps/{app}/state", "PUT", {"state": "KILLED"})
    wait_for("the job's end", lambda: fetch(port, app, SECRET).status == 401)
    cluster.stop("nm1")
    cluster.launch_node("nm1")
    cluster.daemons["nm1"].wait_for_text("Recovered")
    assert fetch(port, app, SECRET).status == 401


def test_an_encrypted_shuffle_needs_a_key(new_cluster: Cluster) -> None:
    new_cluster.configure({SERVICES: "mapreduce_shuffle", "mapreduce.shuffle.ssl.enabled": "true"})
    assert "ssl.server.keystore.location" in new_cluster.weft("check", status=1).out
    new_cluster.launch_node("nm1")
    assert "ssl.server.keystore.location" in new_cluster.daemons.pop("nm1").finish(1).err


def test_a_java_service_without_java_stops_the_start(new_cluster: Cluster) -> None:
    new_cluster.weft.env["JAVA_HOME"] = str(new_cluster.weft.directory)
    new_cluster.configure({SERVICES: "spark_shuffle", f"{SERVICES}.spark_shuffle.class": "Spark"})
    new_cluster.launch_node("nm1")
    assert "bin/java: set JAVA_HOME" in new_cluster.daemons.pop("nm1").finish(1).err
