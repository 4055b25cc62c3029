"""Both daemons and the commands with Kerberos, against a real KDC."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Cluster, Weft, write_xml
from kdc import Kdc

RM, NM = "yarn.resourcemanager", "yarn.nodemanager"


@pytest.fixture(scope="module")
def realm(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kdc]:
    """A KDC of this module's own, since a test freezes it."""
    with Kdc(tmp_path_factory.mktemp("realm") / "kdc") as started:
        yield started


def secure(weft: Weft, realm: Kdc) -> dict[str, object]:
    """Logs the test in as alice, and gives the cluster's settings."""
    weft.env.update(realm.kinit("alice"))
    keytab = realm.keytab("daemons", "rm/localhost", "nm/localhost", "nn/localhost")
    return {
        "hadoop.security.authentication": "kerberos",
        "hadoop.security.authorization": "true",
        "hadoop.rpc.protection": "privacy",
        f"{RM}.principal": f"rm/_HOST@{realm.realm}",
        f"{RM}.keytab": keytab,
        f"{NM}.principal": f"nm/localhost@{realm.realm}",
        f"{NM}.keytab": keytab,
    }


def test_a_job_runs_as_the_ticket_says_and_goes_on_while_the_kdc_hangs(
    weft: Weft, new_cluster: Cluster, realm: Kdc, tmp_path: Path
) -> None:
    weft.env["HADOOP_USER_NAME"] = "mallory"
    new_cluster.start(settings=secure(weft, realm))
    bob = {**weft.env, **realm.kinit("bob")}
    realm.freeze()
    try:
        waiting = weft.start("apps", env=bob)  # it has yet to get a ticket for the service
        weft("run", "touch", tmp_path / "ran")
        assert waiting.poll() is None
    finally:
        realm.thaw()
    waiting.finish()
    assert (tmp_path / "ran").exists()
    assert [(app["user"], app["state"]) for app in new_cluster.apps()] == [("alice", "FINISHED")]


def test_those_without_the_right_login_are_told_why(
    weft: Weft, new_cluster: Cluster, realm: Kdc, tmp_path: Path
) -> None:
    brief = {**weft.env, **realm.kinit("carol", "-l", "1s")}
    expiry = time.time() + 1
    new_cluster.start(nodes=0, settings=secure(weft, realm))
    assert "kinit" in weft("apps", status=1, env={**weft.env, **realm.environment}).err

    write_xml(tmp_path / "open/yarn-site.xml", {f"{RM}.address": new_cluster.address("rm")})
    said = weft("apps", "--config", tmp_path / "open", status=1).err
    assert "SIMPLE authentication is not enabled" in said
    assert "Ask the owner" not in said

    new_cluster.site = {**new_cluster.site, f"{NM}.principal": "nn/localhost"}
    new_cluster.launch_node("nm1")
    cause = f"this port is only for nm/localhost@{realm.realm}, and the caller is nn/localhost"
    assert cause in new_cluster.daemons.pop("nm1").finish(1).err
    assert any(
        "127.0.0.1:" in line and cause in line for line in new_cluster.daemons["rm"].err.split("\n")
    )

    time.sleep(max(expiry + 1 - time.time(), 0))
    assert (
        "expired"
        in weft("apps", status=1, env={**brief, "HADOOP_CONF_DIR": str(new_cluster.conf)}).err
    )


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        (f"{NM}.principal", "", "only that principal may register"),
        (f"{RM}.principal", "rm", "service/host@REALM"),
        ("hadoop.rpc.protection", "privacy,secrecy", '"secrecy" is none of'),
        ("hadoop.security.authorization", "yes", "true or false"),
        ("security.applicationclient.protocol.hosts.blocked", "10.0.0.0/99", "would block nobody"),
    ],
)
def test_a_mistake_stops_the_start_and_check_finds_it(
    weft: Weft, new_cluster: Cluster, realm: Kdc, setting: str, value: str, cause: str
) -> None:
    new_cluster.configure({**secure(weft, realm), setting: value})
    findings = json.loads(weft("check", "--json", status=1).out)["findings"]
    [error] = [finding["message"] for finding in findings if finding["severity"] == "error"]
    assert setting in error
    assert cause in error
    assert cause in weft("resourcemanager", status=1).err


def test_labels_that_hadoop_would_keep_elsewhere_earn_a_warning(
    weft: Weft, new_cluster: Cluster, realm: Kdc
) -> None:
    new_cluster.configure({**secure(weft, realm), "yarn.node-labels.enabled": "true"})
    said = weft("check", status=None).out
    assert "/tmp/hadoop-yarn-USER/node-labels" in said
    assert "set yarn.node-labels.fs-store.root-dir to that directory" in said
