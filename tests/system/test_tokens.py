"""Delegation tokens in a Kerberised cluster: the ResourceManager's own, and an application's."""

from __future__ import annotations

import base64
from pathlib import Path

from harness import Reply, wait_for
from secure_web import Realm, WebCluster, refusal

TOKENS = "/ws/v1/cluster/delegation-token"
RECOVERY = {"yarn.resourcemanager.recovery.enabled": "true"}
KMS = "kms://https@localhost:9600/kms"


def send(cluster: WebCluster, cookie: str, method: str, token: str) -> Reply:
    """POST renews the token, and DELETE cancels it."""
    target = f"{TOKENS}/expiration" if method == "POST" else TOKENS
    return cluster.ask(
        "rm.webapp", target, method, Cookie=cookie, Hadoop_YARN_RM_Delegation_Token=token
    )


def restart(cluster: WebCluster) -> None:
    cluster.crash("rm")
    cluster.start_resourcemanager()


def test_a_token_is_got_renewed_and_cancelled_across_crashes(
    plain: WebCluster, web_realm: Realm
) -> None:
    web_realm.start(plain, 0, RECOVERY)
    alice, boss, mallory = (
        plain.log_in(web_realm.tickets[user]) for user in ("alice", "boss", "mallory")
    )
    assert "renewer" in refusal(plain.rest("rm", "cluster/delegation-token", "POST", {}), 400)
    issued = plain.rest("rm", "cluster/delegation-token", "POST", {"renewer": "boss"}).json()
    token = issued.pop("token")
    expiry = issued["expiration-time"]
    assert issued == {
        "renewer": "boss",
        "owner": f"alice@{web_realm.kdc.realm}",
        "kind": "RM_DELEGATION_TOKEN",
        "expiration-time": expiry,
        "max-validity": expiry + 6 * 86400 * 1000,
    }
    logs = [plain.daemons["rm"]]
    restart(plain)
    assert "may not renew" in refusal(send(plain, alice, "POST", token), 403)
    assert "may not cancel" in refusal(send(plain, mallory, "DELETE", token), 403)
    assert "URL form" in refusal(send(plain, boss, "POST", "?"), 400)
    assert "is missing" in refusal(plain.rest("rm", "cluster/delegation-token", "DELETE"), 400)
    assert send(plain, boss, "POST", token).json()["expiration-time"] > expiry
    assert send(plain, alice, "DELETE", token).status == 200
    logs.append(plain.daemons["rm"])
    restart(plain)
    assert "is unknown" in refusal(send(plain, boss, "POST", token), 400)
    assert not any(token in daemon.err for daemon in logs)


def kms_token(password: bytes) -> str:
    identifier = b"\0\5alice\4yarn\0\0\0\7\1"
    parts = (identifier, password, b"kms-dt", KMS.encode())
    return base64.urlsafe_b64encode(b"".join(bytes([len(part)]) + part for part in parts)).decode()


def test_an_applications_token_goes_through_dtutil_across_a_crash(
    plain: WebCluster, web_realm: Realm, tmp_path: Path
) -> None:
    calls, hadoop = tmp_path / "calls", tmp_path / "hadoop"
    hadoop.write_text(
        "#!/bin/sh\n"
        'grep -q genuine "$9" || { echo "SecretManager\\$InvalidToken: no" >&2; exit 1; }\n'
        f'echo "$6" >>{calls}\n'
        'date -u -d +1day "+Renewedkms-dt:$8 until %-m/%-d/%y, %-I:%M %p" >&2\n'
    )
    hadoop.chmod(0o700)
    settings = {"weft.fs.hadoop-command": hadoop, "hadoop.security.key.provider.path": KMS}
    web_realm.start(plain, 1, {**RECOVERY, **settings})

    def submit(name: str, password: bytes) -> str:
        launch = {
            "commands": {"command": f"touch {tmp_path / name}; exec sleep 120"},
            "credentials": {"tokens": {"entry": [{"key": "kms", "value": kms_token(password)}]}},
        }
        return plain.submit("", am_container_spec=launch)

    def report(app: str) -> dict[str, str]:
        return dict(plain.rest("rm", f"cluster/apps/{app}").json()["app"])

    bad = submit("bad", b"forged")
    wait_for("its failure", lambda: report(bad)["state"] == "FAILED")
    assert "Failed to renew token: the kms-dt 7 of alice" in report(bad)["diagnostics"]
    good = submit("good", b"genuine")
    wait_for("its master", (tmp_path / "good").exists)
    assert calls.read_text() == "renew\n"
    restart(plain)
    plain.daemons["rm"].wait_for_text("renewed the kms-dt 7")
    plain.weft("kill", good)
    plain.daemons["rm"].wait_for_text("cancelled the kms-dt 7")
    assert calls.read_text() == "renew\nrenew\ncancel\n"
    assert not (tmp_path / "bad").exists()
    assert not list((tmp_path / "tmp").glob("weft-dtutil-*"))
