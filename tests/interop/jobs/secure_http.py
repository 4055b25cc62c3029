"""Hadoop's clients against TLS, SPNEGO and the encrypted shuffle, with stores that keytool made."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from cluster import HOST, Cluster, write_xml
from jobs import WEFT, count_with_mapreduce, find
from secure_cluster import NM, RM, Secure

PASSWORD = "for-this-cluster"


def write_stores(c: Cluster) -> None:
    """Every party has the same key, and trusts only that."""
    keys, trust, certificate = (c.work / name for name in ("keys.p12", "trust.p12", "own.crt"))
    names = ("-dname", f"CN={HOST}", "-ext", f"san=dns:localhost,ip:{HOST}")
    for words in (
        ("-genkeypair", "-keyalg", "RSA", *names, "-keystore", keys),
        ("-exportcert", "-file", certificate, "-keystore", keys),
        ("-importcert", "-noprompt", "-file", certificate, "-keystore", trust),
    ):
        keytool = Path(c.env["JAVA_HOME"]) / "bin/keytool"
        command = [keytool, *words, "-storetype", "pkcs12", "-storepass", PASSWORD]
        subprocess.run(list(map(str, command)), check=True, capture_output=True, env=c.env)
    for conf in (c.work / "conf", *(c.work / node / "conf" for node in c.nodes)):
        for side in ("server", "client"):
            stores = {
                f"ssl.{side}.{store}.{part}": value
                for store, path in (("keystore", keys), ("truststore", trust))
                for part, value in (("location", path), ("password", PASSWORD), ("type", "pkcs12"))
            }
            write_xml(conf / f"ssl-{side}.xml", stores)


def https_logs(c: Cluster) -> None:
    """Both kinds of `logs` read a running container, and each daemon takes the other's cookie."""
    s = Secure(c)
    s.core["fs.defaultFS"] = "file:///"
    s.yarn |= {
        "yarn.http.policy": "HTTPS_ONLY",
        "yarn.acl.enable": "true",
        "yarn.log-aggregation-enable": "false",
        f"{RM}.webapp.https.address": c.address("rm.https"),
        f"{NM}.webapp.https.address": c.address("nm1.https"),
        "hadoop.http.authentication.kerberos.principal": f"HTTP/{HOST}@{s.kdc.realm}",
    }
    (c.work / "cookie-secret").write_bytes(bytes(range(255, -1, -1)) + b"\xed\xa0\x80\xe2\x82")
    s.configure(1)
    write_stores(c)
    s.start_yarn()
    curl = (shutil.which("curl") or "curl", "-qsik", "--noproxy", "*")
    apps = f"https://{c.address('rm.https')}/ws/v1/cluster/apps"
    post = (*curl, "--negotiate", "-u:", "-H", "Content-Type: application/json", "-d")
    app = find("an id", r"application_\d+_\d+", c.run(*post, "{}", f"{apps}/new-application"))[0]
    command = f"echo over-$((1+1))-ports ><LOG_DIR>/stdout; touch {c.work}/out/begun; sleep 600"
    submission = {
        "application-id": app,
        "resource": {"memory": 256, "vCores": 1},
        "am-container-spec": {"commands": {"command": command}},
    }
    find("the submission", "^HTTP/1.1 202", c.run(*post, json.dumps(submission), apps))
    c.wait("the master", (c.work / "out/begun").exists)
    find("the log", "over-2-ports", c.run(WEFT, "logs", app))
    # That of Hadoop 3.5 passes over ssl-client.xml, and trusts what its JVM does.
    store = "-Djavax.net.ssl.trustStore"
    c.env["HADOOP_OPTS"] += f" {store}={c.work}/trust.p12 {store}Password={PASSWORD}"
    find("the log", "over-2-ports", c.run("yarn", "logs", "-applicationId", app))

    manager = f"https://{c.address('rm.https')}/ws/v1/cluster/userinfo"
    node = f"https://{c.address('nm1.https')}/ws/v1/node/info"
    for url in (manager, node):
        said = c.run(*curl, "--negotiate", "-u:", url)
        cookie = re.findall(r'Set-Cookie: (hadoop.auth="[^"]+")', said)[-1]
        # Hadoop's two filters refuse each other's type of cookie, where Weft takes both.
        other, program = (node, c.nm) if url == manager else (manager, c.rm)
        if Path(program).name == WEFT.name:
            find("a reply", "^HTTP/1.1 200", c.run(*curl, "-H", f"Cookie: {cookie}", other))


def mapreduce_encrypted(c: Cluster) -> None:
    settings = {
        f"{NM}.aux-services": "mapreduce_shuffle",
        "hadoop.ssl.require.client.cert": "true",
    }
    c.configure(1, False, settings)
    shuffle = {"mapreduce.shuffle.ssl.enabled": "true"}
    port = {"mapreduce.shuffle.port": c.port("nm1.shuffle")}
    write_xml(c.work / "nm1/conf/mapred-site.xml", shuffle | port)
    write_stores(c)
    for name in ("rm", "nm1"):
        c.start_daemon(name)
    c.await_nodes(1)
    count_with_mapreduce(c, shuffle)


HTTP_JOBS: dict[str, Callable[[Cluster], None]] = {
    "https-logs": https_logs,
    "mapreduce-encrypted": mapreduce_encrypted,
}
