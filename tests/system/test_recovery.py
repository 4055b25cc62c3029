"""A restart of the ResourceManager, on the SQLite store, with real containers."""

import contextlib
import json
import resource
import select
import signal
import socket
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from harness import HOST, PATIENCE, Cluster, Settings, is_alive, wait_for

RM = "yarn.resourcemanager"
HOUR_MS = 3_600_000
QUEUES = {"root.queues": "default,b", "root.default.capacity": 50, "root.b.capacity": 50}


def settings_of(cluster: Cluster, more: Settings | None = None) -> Settings:
    """The wait for nodes outlasts any test, so scheduling resumes only when they are back."""
    return {
        f"{RM}.recovery.enabled": "true",
        "weft.store.dir": cluster.weft.directory / "store",
        f"{RM}.work-preserving-recovery.scheduling-wait-ms": HOUR_MS,
        f"{RM}.connect.retry-interval.ms": 50,
        "yarn.cluster.max-application-priority": 10,
        **(more or {}),
    }


def start(cluster: Cluster, nodes: int = 1, more: Settings | None = None) -> Cluster:
    return cluster.start(nodes, settings_of(cluster, more), QUEUES)


def restart(cluster: Cluster) -> None:
    cluster.crash("rm")
    cluster.start_resourcemanager()


@contextlib.contextmanager
def store_while_down(cluster: Cluster) -> Iterator[sqlite3.Connection]:
    cluster.crash("rm")
    path = cluster.weft.directory / "store/store.db"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        yield database
    cluster.start_resourcemanager()


def report(cluster: Cluster, app: str) -> Any:
    """None if it is unknown. Until ended applications are loaded, the answer is to ask again."""
    path = f"cluster/apps/{app}"
    wait_for("an answer", lambda: cluster.rest("rm", path).status != 503)
    return cluster.rest("rm", path).json().get("app")


def await_state(cluster: Cluster, app: str, state: str) -> Any:
    wait_for(state, lambda: report(cluster, app)["state"] == state)
    return report(cluster, app)


def start_master(cluster: Cluster, name: str, **fields: object) -> tuple[str, Path]:
    """Its master adds its pid to the file, and exits with 7 once there is a FILE.end."""
    pids = cluster.weft.directory / name
    app = cluster.submit(
        rf"echo \$\$ >>{pids}; until [ -e {pids}.end ]; do sleep 0.05; done; exit 7", None, **fields
    )
    wait_for("its master", lambda: pids.exists() and pids.read_text())
    return app, pids


def test_running_work_goes_on_and_new_work_starts_once_the_node_is_back(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster)
    app, pids = start_master(cluster, "old")
    restart(cluster)
    assert cluster.weft("run", "sh", "-c", "echo $CONTAINER_ID").out.startswith("container_e01_")
    assert report(cluster, app)["runningContainers"] == 1
    assert is_alive(int(pids.read_text()))


def test_an_end_during_the_outage_is_reported(new_cluster: Cluster) -> None:
    cluster = start(new_cluster)
    app, pids = start_master(cluster, "master")
    with store_while_down(cluster):
        pids.with_suffix(".end").touch()
        wait_for("its end", lambda: not is_alive(int(pids.read_text())))
    assert "exitCode: 7" in await_state(cluster, app, "FAILED")["diagnostics"]


def test_the_wait_for_a_missing_node_is_explained_and_ends_with_its_return(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster, nodes=2)
    start_master(cluster, "master")
    cluster.daemons["nm2"].send_signal(signal.SIGSTOP)
    restart(cluster)
    run = cluster.weft.start("run", "true")
    run.wait_for_text("waits for its nodes")
    cluster.daemons["nm2"].send_signal(signal.SIGCONT)
    run.finish()


def test_what_clients_changed_and_how_applications_ended_is_kept(new_cluster: Cluster) -> None:
    cluster = start(new_cluster)
    cluster.weft("run", "--name", "done", "true")
    killed, _ = start_master(cluster, "killed", application_tags={"tag": ["nightly"]})
    cluster.weft("kill", killed)
    refused = cluster.submit("true", queue="nowhere")
    moved, _ = start_master(cluster, "moved")
    for part, value in (("queue", "b"), ("priority", 3)):
        assert (
            cluster.rest("rm", f"cluster/apps/{moved}/{part}", "PUT", {part: value}).status == 200
        )
    kept = [
        *("id", "user", "name", "queue", "priority", "state", "finalStatus", "applicationTags"),
        *("startedTime", "launchTime", "finishedTime", "amHostHttpAddress", "unmanagedApplication"),
    ]
    ended = [cluster.apps()[0]["id"], killed, refused]

    def facts() -> list[object]:
        return [
            [[report(cluster, app).get(name) for name in kept] for app in [*ended, moved]],
            [
                [report(cluster, app)[name] for name in ("diagnostics", "memorySeconds")]
                for app in ended
            ],
            [app["id"] for app in cluster.apps()],
        ]

    before = facts()
    for _ in range(2):
        restart(cluster)
        assert facts() == before


def test_the_store_keeps_no_launch_of_an_ended_application_and_only_the_newest(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster, nodes=0, more={f"{RM}.state-store.max-completed-applications": 2})
    apps = [cluster.submit("echo a-secret") for _ in range(4)]
    for app in apps[:3]:
        cluster.weft("kill", app)
    with store_while_down(cluster) as database:
        rows = database.execute("SELECT number, record FROM apps ORDER BY number").fetchall()
        assert [(number, b"a-secret" in record) for number, record in rows] == [
            (2, False),
            (3, False),
            (4, True),
        ]
    assert [report(cluster, app) is not None for app in apps] == [False, True, True, True]


@pytest.mark.parametrize("table", ["apps", "attempts"])
def test_a_damaged_record_fails_its_own_application_by_name(
    new_cluster: Cluster, table: str
) -> None:
    cluster = start(new_cluster)
    (bad, bad_pids), (good, good_pids) = (start_master(cluster, name) for name in ("bad", "good"))
    with store_while_down(cluster) as database:
        database.execute(f"UPDATE {table} SET record = x'ffffff' WHERE number = 1")
    assert "damaged" in await_state(cluster, bad, "FAILED")["diagnostics"]
    assert bad in cluster.daemons["rm"].err
    wait_for("the end of its master", lambda: not is_alive(int(bad_pids.read_text())))
    restart(cluster)
    assert report(cluster, bad)["state"] == "FAILED"
    assert report(cluster, good)["state"] == "ACCEPTED"
    assert is_alive(int(good_pids.read_text()))


def test_with_a_full_disk_nothing_is_acknowledged_and_running_work_goes_on(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster)
    old, pids = start_master(cluster, "master")
    rm = cluster.daemons["rm"]
    _, most = resource.prlimit(rm.pid, resource.RLIMIT_FSIZE)
    size = (cluster.weft.directory / "store/store.db-wal").stat().st_size
    resource.prlimit(rm.pid, resource.RLIMIT_FSIZE, (size, most))
    with ThreadPoolExecutor() as pool:
        held = pool.submit(cluster.submit, f"touch {pids}.second; sleep 600")
        rm.wait_for_text("waits until that is mended")
        with pytest.raises(AssertionError, match="cannot be stored now"):
            cluster.submit("true")
        assert cluster.rest("rm", f"cluster/apps/{old}/queue", "PUT", {"queue": "b"}).status == 503
        assert cluster.node_state("nm1") == "RUNNING"
        assert not held.done()
        assert not pids.with_suffix(".second").exists()
        resource.prlimit(rm.pid, resource.RLIMIT_FSIZE, (most, most))
        app = held.result()
    restart(cluster)
    wait_for("its master", pids.with_suffix(".second").exists)
    assert report(cluster, app)["state"] == "ACCEPTED"


def test_a_node_keeps_an_end_that_it_registered_with_until_that_is_stored(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster)
    app, pids = start_master(cluster, "master")
    witness, witness_pids = start_master(cluster, "witness")
    node = cluster.daemons["nm1"]
    cluster.crash("rm")
    pids.with_suffix(".end").touch()
    node.wait_for_text("ended with status 7")
    node.send_signal(signal.SIGSTOP)
    try:
        cluster.start_resourcemanager()
        resource.prlimit(cluster.daemons["rm"].pid, resource.RLIMIT_FSIZE, (4096, 4096))
    finally:
        node.send_signal(signal.SIGCONT)
    cluster.daemons["rm"].wait_for_text(f"{app} is FAILED")
    witness_pids.with_suffix(".end").touch()  # which a later heartbeat reports
    cluster.daemons["rm"].wait_for_text(f"{witness} is FAILED")
    restart(cluster)
    assert "exitCode: 7" in await_state(cluster, app, "FAILED")["diagnostics"]


def test_rest_shows_no_end_that_is_not_stored(new_cluster: Cluster) -> None:
    cluster = start(new_cluster)
    app, pids = start_master(cluster, "master")
    rm = cluster.daemons["rm"]
    _, most = resource.prlimit(rm.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(rm.pid, resource.RLIMIT_FSIZE, (4096, most))  # enough only for its log
    pids.with_suffix(".end").touch()
    rm.wait_for_text(f"{app} is FAILED")
    rm.wait_for_text("waits until that is mended")
    assert "Success" not in rm.err
    with socket.create_connection((HOST, cluster.port("rm.webapp")), PATIENCE) as asker:
        asker.sendall(f"GET /ws/v1/cluster/apps/{app} HTTP/1.0\r\n\r\n".encode())
        assert cluster.node_state("nm1") == "RUNNING"  # by when the request has been read
        assert select.select([asker], [], [], 0)[0] == []
        resource.prlimit(rm.pid, resource.RLIMIT_FSIZE, (most, most))
        with asker.makefile("rb") as answer:
            assert b"FAILED" in answer.read()


def test_a_master_whose_end_was_never_stored_gets_to_finish_again(new_cluster: Cluster) -> None:
    cluster = start(new_cluster, more={"weft.client.silence-ms": 100})
    rm, gate = cluster.daemons["rm"], cluster.weft.directory / "gate"
    run = cluster.weft.start(
        "run", "sh", "-c", f"echo up; until [ -e {gate} ]; do sleep 0.05; done"
    )
    run.wait_for_text("up\n")
    resource.prlimit(rm.pid, resource.RLIMIT_FSIZE, (4096, 4096))  # enough only for its log
    said = len(run.err)
    gate.touch()
    rm.wait_for_text("is FINISHED")
    run.wait_for("its second try", lambda: "still trying" in run.err[said:])
    restart(cluster)
    run.finish()


def test_a_lost_node_has_nothing_adopted_after_a_restart(new_cluster: Cluster) -> None:
    cluster = start(new_cluster, more={"yarn.nm.liveness-monitor.expiry-interval-ms": 1500})
    run, pid = cluster.weft.start_sleeper()
    run.send_signal(signal.SIGSTOP)  # so that the application outlasts its container's loss
    cluster.daemons["nm1"].send_signal(signal.SIGSTOP)
    wait_for("its expiry", lambda: cluster.node_state("nm1") == "LOST")
    cluster.submit("true", queue="nowhere")  # all before it is stored once it is acknowledged
    restart(cluster)
    cluster.daemons["nm1"].send_signal(signal.SIGCONT)
    wait_for("the container's end", lambda: not is_alive(pid))
    run.send_signal(signal.SIGCONT)


def test_a_master_logs_in_with_a_key_that_was_rolled_before_the_restart(
    new_cluster: Cluster,
) -> None:
    cluster = start(new_cluster, more={f"{RM}.am-rm-tokens.master-key-rolling-interval-secs": 2})
    gate = cluster.weft.directory / "gate"
    run = cluster.weft.start(
        "run",
        "sh",
        "-c",
        f"echo up; sleep 4.5; echo late; until [ -e {gate} ]; do sleep 0.05; done",
    )
    run.wait_for_text("late\n")
    restart(cluster)
    gate.touch()
    run.finish()


def test_without_work_preservation_a_master_gets_its_next_attempt(new_cluster: Cluster) -> None:
    cluster = start(new_cluster, more={f"{RM}.work-preserving-recovery.enabled": "false"})
    _, pids = start_master(cluster, "master", max_app_attempts=2)
    restart(cluster)
    wait_for("a second master", lambda: len(pids.read_text().split()) == 2)
    wait_for("the first one's end", lambda: not is_alive(int(pids.read_text().split()[0])))


def test_weft_local_lists_what_ran_before_it_was_killed(new_cluster: Cluster) -> None:
    weft = new_cluster.weft
    del weft.env["HADOOP_CONF_DIR"]
    first = weft.start("local", "--port", 0)
    first.wait_for_text("ready")
    weft("run", "--name", "earlier", "true")
    first.stop(signal.SIGKILL, -signal.SIGKILL)
    weft.start("local", "--port", 0).wait_for_text("ready")
    weft("run", "--name", "later", "true")
    apps = json.loads(weft("apps", "--all", "--json").out)["apps"]
    assert [app["name"] for app in apps] == ["earlier", "later"]
