"""Secrets are planted wherever a daemon meets one, and sought wherever others can read."""

import base64
import contextlib
from pathlib import Path

from harness import Cluster, http, wait_for
from mock_master import read_token

MARK = "pLaNtEd"
NM = "yarn.nodemanager"
VARIABLES = ["KRB5CCNAME", "KRB5_KTNAME", "HADOOP_TOKEN_FILE_LOCATION", "HADOOP_CREDSTORE_PASSWORD"]
SETTINGS = {
    "hadoop.security.sensitive-config-keys": "secret,misspelt",
    "hadoop.zk.auth": f"digest:rm:{MARK}",
    "hadoop.zk.acl": f"digest:rm:{MARK}:rwcda",
    "ssl.server.keystore.password": MARK,
    "ssl.server.keystore.keypassword": MARK,
    "fs.s3a.secret.key": "${ingredient}",
    "ingredient": MARK,
    "made.of.a.secret": "${env.HADOOP_CREDSTORE_PASSWORD}",
    "made.of.a.token": "${env.HADOOP_TOKEN_FILE_LOCATION}",
    f"{NM}.misspelt.password": MARK,
    f"{NM}.env-whitelist": "PATH,KRB5_CONFIG",
}


def encode(secret: bytes) -> str:
    return base64.urlsafe_b64encode(secret).decode().rstrip("=")


def forms_of(secret: bytes) -> set[bytes]:
    standard = base64.b64encode(secret).rstrip(b"=")
    return {secret, secret.hex().encode(), standard, encode(secret).encode()}


def command_lines(pid: int) -> bytes:
    """Of the process and all below it."""
    text = b""
    with contextlib.suppress(OSError):
        text += Path(f"/proc/{pid}/cmdline").read_bytes()
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            text += b"".join(command_lines(int(child)) for child in children.read_text().split())
    return text


def submit(cluster: Cluster, command: str, token: str) -> tuple[str, bytes]:
    app = cluster.rest("rm", "cluster/apps/new-application", "POST").json()["application-id"]
    credentials = {
        "tokens": {"entry": [{"key": "token", "value": token}]},
        "secrets": {"entry": [{"key": "secret", "value": encode(MARK.encode())}]},
    }
    body = {
        "application-id": app,
        "resource": {"memory": 256, "vCores": 1},
        "am-container-spec": {"commands": {"command": command}, "credentials": credentials},
    }
    return app, cluster.rest("rm", "cluster/apps", "POST", body).body


def test_no_secret_comes_out(new_cluster: Cluster) -> None:
    cluster, weft = new_cluster, new_cluster.weft
    weft.env.update(dict.fromkeys(VARIABLES, f"/absent/{MARK}"))
    weft.env.update(WEFT_LOG_LEVEL="debug", KRB5_CONFIG="/absent/krb5.conf")
    cluster.configure(SETTINGS)
    cluster.start_resourcemanager()
    cluster.launch_node("nm1")
    for name in VARIABLES:
        del weft.env[name]

    out = weft.directory
    token = b"".join(bytes([len(part)]) + part for part in (b"id", MARK.encode(), b"KIND", b"at"))
    script = f"cp $HADOOP_TOKEN_FILE_LOCATION {out}/planted; env >{out}/env; exec sleep 120"
    app, _ = submit(cluster, script, encode(token))
    cluster.submit(f"cp $HADOOP_TOKEN_FILE_LOCATION {out}/own; touch {out}/done; exec sleep 120")
    wait_for("both masters", lambda: (out / "done").exists() and (out / "env").exists())
    wait_for("the variables", (out / "env").read_bytes)
    assert MARK.encode() in (out / "planted").read_bytes()
    assert "KRB5_CONFIG=/absent/krb5.conf" in (out / "env").read_text()
    secrets = [MARK.encode(), token, read_token((out / "own").read_bytes())[1]]

    seen = {"environment": (out / "env").read_bytes()}
    seen["a bad token"] = submit(cluster, "true", MARK)[1]
    seen["bad JSON"] = cluster.rest("rm", "cluster/apps", "POST", f'{{"a" "{MARK}"}}'.encode()).body
    assert b"must be a token" in seen["a bad token"] and b"not valid JSON" in seen["bad JSON"]
    shared = ["/conf", "/jmx", "/metrics"]
    pages = {
        "rm": [*shared, f"/ws/v1/cluster/apps/{app}", f"/ws/v1/cluster/apps/{app}/appattempts"],
        "nm1": [*shared, "/ws/v1/node/containers", "/node"],
    }
    for daemon, paths in pages.items():
        seen[f"{daemon}'s commands"] = command_lines(cluster.daemons[daemon].pid)
        for path in paths:
            for kind in ("application/json", "application/xml"):
                reply = http(cluster.port(f"{daemon}.webapp"), path, headers={"Accept": kind})
                assert reply.status == 200, path
                seen[f"{daemon} {path} {kind}"] = reply.body
    weft("check", status=None)
    weft("status", app)
    cluster.stop("nm1")
    for file in [*out.glob("output/*"), *out.glob("nm1/logs/*/*/*")]:
        seen[str(file)] = file.read_bytes()

    forms = set().union(*map(forms_of, secrets))
    assert [place for place, text in seen.items() if any(form in text for form in forms)] == []
