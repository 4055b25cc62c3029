"""Both stores under a real ResourceManager, and the stores that earlier releases wrote.

A release that changes a format adds a fixture, and keeps the old ones. To make one, run
test_what_this_release_writes_can_be_a_fixture with --basetemp, and copy its folder `fixture`.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, Cluster, Settings, Weft, http, wait_for
from zookeeper import STORE_CLASS, Client, ZooKeeper

RM = "yarn.resourcemanager"
QUEUES = {"root.queues": "default,b", "root.default.capacity": 50, "root.b.capacity": 50}
SETTINGS = {f"{RM}.recovery.enabled": "true", "yarn.cluster.max-application-priority": 10}
FIXTURES = sorted(
    path.name
    for kind in ("sqlite", "zookeeper")
    for path in (ROOT / "tests/fixtures").glob(f"{kind}-store-*")
)


class InSqlite:
    def __init__(self, weft: Weft) -> None:
        self.path = weft.directory / "store/store.db"
        self.settings: Settings = {**SETTINGS, "weft.store.dir": self.path.parent}

    def save(self, folder: Path) -> None:
        with contextlib.closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copy(self.path, folder)

    def load(self, folder: Path) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)
        self.path.parent.mkdir(0o700)
        shutil.copy(folder / "store.db", self.path)

    def keys(self) -> object:
        with contextlib.closing(sqlite3.connect(self.path)) as database:
            return database.execute("SELECT master_keys FROM cluster").fetchone()[0]


class InZooKeeper:
    def __init__(self, server: ZooKeeper) -> None:
        self.server = server
        self.settings: Settings = {
            **SETTINGS,
            f"{RM}.store.class": STORE_CLASS,
            "hadoop.zk.address": server.address,
        }

    def dump(self, path: str) -> str:
        with contextlib.closing(Client(self.server)) as client:
            return client.dump(path)

    def save(self, folder: Path) -> None:
        (folder / "znodes.txt").write_text(self.dump("/rmstore"))

    def load(self, folder: Path) -> None:
        self.server.kill()
        shutil.rmtree(self.server.directory)
        with contextlib.closing(Client(self.server.start())) as client:
            client.load((folder / "znodes.txt").read_text())

    def keys(self) -> object:
        return self.dump("/rmstore/ZKRMStateRoot/AMRMTokenSecretManagerRoot")


Place = InSqlite | InZooKeeper


def place_for(kind: str, request: pytest.FixtureRequest, weft: Weft) -> Place:
    return InSqlite(weft) if kind == "sqlite" else InZooKeeper(request.getfixturevalue("zookeeper"))


def facts(cluster: Cluster) -> list[dict[str, Any]]:
    """What a restart must not change, of each application and its attempts."""
    of_app = [
        *("id", "user", "name", "queue", "priority", "state", "finalStatus", "applicationTags"),
        *("applicationType", "startedTime", "launchTime", "finishedTime", "unmanagedApplication"),
    ]
    of_attempt = ["id", "startTime", "finishedTime", "containerId", "nodeId"]
    found = []
    for app in cluster.apps():
        path = f"cluster/apps/{app['id']}"
        report = cluster.rest("rm", path).json()["app"]
        attempts = cluster.rest("rm", f"{path}/appattempts").json()["appAttempts"]
        found.append({name: report[name] for name in of_app})
        if report["launchTime"]:  # one that waits for its master is not stored
            found[-1]["attempts"] = [
                {name: one[name] for name in of_attempt} for one in attempts["appAttempt"]
            ]
    return found


def submit(cluster: Cluster, name: str, command: str, **fields: object) -> str:
    port, query = cluster.port("rm.webapp"), "?user.name=alice"
    new = http(port, f"/ws/v1/cluster/apps/new-application{query}", "POST").json()
    body = {
        "application-id": new["application-id"],
        "application-name": name,
        "resource": {"memory": 256, "vCores": 1},
        "am-container-spec": {"commands": {"command": command}},
        **{key.replace("_", "-"): value for key, value in fields.items()},
    }
    assert http(port, f"/ws/v1/cluster/apps{query}", "POST", body).status == 202
    return str(new["application-id"])


def run_one_of_each_kind(cluster: Cluster) -> None:
    def await_report(app: str, field: str, value: object) -> None:
        path = f"cluster/apps/{app}"
        wait_for(f"{field} {value}", lambda: cluster.rest("rm", path).json()["app"][field] == value)

    cluster.weft.env["HADOOP_USER_NAME"] = "alice"
    cluster.weft("run", "--name", "finished", "true")
    await_report(submit(cluster, "failed twice", "exit 3", max_app_attempts=2), "state", "FAILED")
    await_report(submit(cluster, "refused", "true", queue="nowhere"), "state", "FAILED")
    killed = submit(cluster, "killed", "true", unmanaged_AM=True)
    cluster.weft("kill", killed)
    tags = {"tag": ["nightly"]}
    running = submit(cluster, "running", "sleep 120", queue="b", priority=3, application_tags=tags)
    wait_for("its launch", lambda: facts(cluster)[-1]["launchTime"])
    await_report(running, "state", "ACCEPTED")
    large = {"memory": 4096, "vCores": 1}
    await_report(submit(cluster, "waiting", "true", resource=large), "state", "ACCEPTED")


def assert_opens_whole(cluster: Cluster, place: Place, folder: Path) -> None:
    expected = json.loads((folder / "expected.json").read_text())
    place.load(folder)
    keys = place.keys()
    soon = {"yarn.nm.liveness-monitor.expiry-interval-ms": 100}
    cluster.start(0, {**place.settings, **soon}, QUEUES)
    rm = cluster.daemons["rm"]
    rm.wait_for_text("recovered 2 applications from")
    rm.wait_for_text("in epoch 1\n")
    rm.wait_for_text(f"node {expected['node']} has not registered since the restart")
    wait_for("the history", lambda: len(cluster.apps()) == len(expected["apps"]))
    assert facts(cluster) == expected["apps"]
    assert "damaged" not in cluster.stop("rm").err
    assert place.keys() == keys


@pytest.mark.parametrize("name", FIXTURES)
def test_the_store_of_every_release_opens_whole(
    name: str, request: pytest.FixtureRequest, weft: Weft, new_cluster: Cluster
) -> None:
    place = place_for(name.split("-")[0], request, weft)
    assert_opens_whole(new_cluster, place, ROOT / "tests/fixtures" / name)


@pytest.mark.parametrize("kind", ["sqlite", "zookeeper"])
def test_what_this_release_writes_can_be_a_fixture(
    kind: str, request: pytest.FixtureRequest, weft: Weft, new_cluster: Cluster
) -> None:
    place = place_for(kind, request, weft)
    at_once = {f"{RM}.work-preserving-recovery.scheduling-wait-ms": 0}
    cluster = new_cluster.start(1, {**place.settings, **at_once}, QUEUES)
    run_one_of_each_kind(cluster)
    expected = {"node": cluster.address("nm1"), "apps": facts(cluster)}
    cluster.crash("rm")
    folder = weft.directory / "fixture"
    folder.mkdir()
    place.save(folder)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    cluster.stop("nm1")
    assert_opens_whole(cluster, place, folder)


def test_check_and_the_start_refuse_to_pass_over_hadoops_store(
    weft: Weft, new_cluster: Cluster
) -> None:
    hadoops = weft.directory / "tmp/yarn/system/rmstore/FSRMStateRoot"
    (hadoops / "RMAppRoot").mkdir(parents=True)
    new_cluster.configure(SETTINGS)
    assert f"{hadoops} is not empty" in weft("check", status=1).out
    assert "set weft.store.start-empty to true" in weft("resourcemanager", status=None).err
    new_cluster.configure(
        {**SETTINGS, "weft.store.dir": "/var/tmp/a", "weft.store.start-empty": "true"}
    )
    assert "warning: weft.store.dir: /var/tmp/a/store.db lies in a temporary" in weft("check").out


def test_a_second_resourcemanager_on_one_sqlite_store_is_refused(
    weft: Weft, new_cluster: Cluster
) -> None:
    first = new_cluster.start(0, SETTINGS)
    first.daemons["rm"].wait_for_text("in epoch 0")
    Cluster(weft).configure(SETTINGS)
    second = weft("resourcemanager", status=None)
    assert second.returncode > 0
    assert "another process has the store in" in second.err


def test_an_idle_resourcemanager_stops_when_another_claims_its_zookeeper_store(
    zookeeper: ZooKeeper, weft: Weft, new_cluster: Cluster
) -> None:
    settings = InZooKeeper(zookeeper).settings
    first = Cluster(weft).start(0, settings).daemons["rm"]
    first.wait_for_text("in epoch 0")
    new_cluster.start(0, settings)
    assert first.finish(None).returncode > 0
    assert "another ResourceManager has claimed the store" in first.err
