"""A NodeManager with recovery, killed and started again."""

import random
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from harness import PROGRAM, ROOT, Cluster, Process, Settings, is_alive, wait_for

RECOVERY = "yarn.nodemanager.recovery"


def start(cluster: Cluster, settings: Settings | None = None) -> Cluster:
    home = cluster.weft.directory / "state"
    own = {f"{RECOVERY}.enabled": "true", f"{RECOVERY}.dir": home}
    return cluster.start(1, {**own, **(settings or {})})


@pytest.fixture
def cluster(new_cluster: Cluster) -> Cluster:
    return start(new_cluster)


def database(cluster: Cluster) -> Path:
    return cluster.weft.directory / "state/weft-nm-state/state.db"


def change(cluster: Cluster, statement: str) -> None:
    with closing(sqlite3.connect(database(cluster))) as connection, connection:
        connection.execute(statement)


def start_waiter(cluster: Cluster, name: str, status: int) -> tuple[Process, int, str]:
    """A run that exits with `status` once the file `name` exists; its pid, and its container."""
    go = cluster.weft.directory / name
    script = (
        f"echo $$ $CONTAINER_ID; until [ -e {go} ]; do sleep 0.02; done; echo end; exit {status}"
    )
    run = cluster.weft.start("run", "sh", "-c", script)
    run.wait_for("a pid", lambda: run.out)
    pid, container = run.out.split()
    return run, int(pid), container


def refusal(cluster: Cluster) -> str:
    return cluster.weft("nodemanager", "--config", "nm1/conf", status=1).err


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["crash", "supervised"])
def test_containers_run_on_and_keep_their_status(new_cluster: Cluster, how: int) -> None:
    cluster = start(new_cluster, {f"{RECOVERY}.supervised": "true"})
    early, early_pid, _ = start_waiter(cluster, "early", 3)
    late, late_pid, _ = start_waiter(cluster, "late", 4)
    cluster.daemons.pop("nm1").stop(how, 0 if how == signal.SIGTERM else -how)
    (cluster.weft.directory / "early").touch()
    wait_for("the first's end", lambda: not is_alive(early_pid))
    assert cluster.node_state("nm1") == "RUNNING"
    cluster.start_node("nm1")
    assert early.finish(3).out.endswith("\nend\n")
    assert is_alive(late_pid)
    (cluster.weft.directory / "late").touch()
    assert late.finish(4).out.endswith("\nend\n")


def test_an_application_that_was_killed_meanwhile_is_cleaned_up(cluster: Cluster) -> None:
    run, pid = cluster.weft.start_sleeper()
    cluster.crash("nm1")
    cluster.weft("kill", 1)
    run.finish(137)
    assert is_alive(pid)
    cluster.start_node("nm1")
    wait_for("its end", lambda: not is_alive(pid))
    local = cluster.weft.directory / "nm1/local"
    wait_for("its files to go", lambda: not list(local.glob("usercache/*/appcache/*")))


def test_a_download_that_was_cut_short_is_done_again(new_cluster: Cluster, tmp_path: Path) -> None:
    programs = tmp_path / "bin"
    programs.mkdir()
    built = PROGRAM.parent
    (programs / "weft-shim").symlink_to(built / "weft-shim")
    (programs / "weft-fetch").write_text(
        f"#!/bin/sh\ncd {tmp_path}\n"
        "if mkdir first; then while kill -0 $PPID; do sleep 0.02; done; exit 1; fi\n"
        f'exec {built}/weft-fetch "$@"\n'
    )
    (programs / "weft-fetch").chmod(0o755)
    (tmp_path / "input").write_text("whole\n")
    cluster = start(new_cluster, {"weft.nodemanager.program-dir": programs})
    run = cluster.weft.start("run", "--file", "input", "cat", "input")
    wait_for("the download", (tmp_path / "first").exists)
    cluster.crash("nm1")
    cluster.start_node("nm1")
    assert run.finish().out == "whole\n"


def test_crashes_under_a_stream_of_containers_lose_and_repeat_none(cluster: Cluster) -> None:
    # A node that comes back with no application is a new one, and its grants are void.
    cluster.weft.start_sleeper()
    count, ran = 100, cluster.weft.directory / "ran"
    (cluster.weft.directory / "input").write_text("text")
    script = f"echo $WEFT_INDEX >>{ran}; cat input >/dev/null && sleep 0.1"
    run = cluster.weft.start("run", "-n", count, "--file=input", "sh", "-c", script)
    chance = random.Random(1)
    while run.poll() is None:
        time.sleep(chance.uniform(0, 0.2))
        cluster.crash("nm1")
        cluster.start_node("nm1")
    run.finish()
    assert sorted(map(int, ran.read_text().split())) == list(range(count))


def test_a_damaged_record_costs_its_container_only(cluster: Cluster) -> None:
    victim, victim_pid, container = start_waiter(cluster, "never", 0)
    other, _, _ = start_waiter(cluster, "go", 0)
    cluster.crash("nm1")
    change(cluster, f"UPDATE records SET value = value || x'5001' WHERE name = '{container}'")
    cluster.start_node("nm1")
    assert f"its record of {container} is damaged" in victim.finish(137).err
    assert not is_alive(victim_pid)
    (cluster.weft.directory / "go").touch()
    other.finish()


@pytest.mark.parametrize("kind", ["run", "keys", "app", "copy"])
def test_other_damage_costs_no_container(cluster: Cluster, tmp_path: Path, kind: str) -> None:
    (tmp_path / "input").write_text("text\n")
    script = f"echo up; until [ -e {tmp_path}/go ]; do sleep 0.02; done; cat input"
    run = cluster.weft.start("run", "--file=input", "sh", "-c", script)
    run.wait_for_text("up\n")
    cluster.crash("nm1")
    change(cluster, f"UPDATE records SET value = x'ff' WHERE kind = '{kind}'")
    cluster.start_node("nm1")
    cluster.daemons["nm1"].wait_for_text(f"record of {kind} ")
    assert cluster.weft("run", "echo", "fine").out == "fine\n"
    (tmp_path / "go").touch()
    assert run.finish().out == "up\ntext\n"


def test_a_later_version_is_refused_untouched(cluster: Cluster) -> None:
    run, pid, _ = start_waiter(cluster, "go", 0)
    cluster.crash("nm1")
    change(cluster, "PRAGMA user_version = 2")
    before = database(cluster).read_bytes()
    assert "has version 2, from a later release" in refusal(cluster)
    assert database(cluster).read_bytes() == before
    assert is_alive(pid)
    change(cluster, "PRAGMA user_version = 1")
    cluster.start_node("nm1")
    (cluster.weft.directory / "go").touch()
    run.finish()


def test_a_file_that_is_no_database_is_named(cluster: Cluster) -> None:
    cluster.stop("nm1")
    database(cluster).write_text("something else entirely\n" * 100)
    assert f"{database(cluster)}: file is not a database" in refusal(cluster)


def test_a_second_process_is_refused(cluster: Cluster) -> None:
    second = {**cluster.site, "yarn.nodemanager.address": cluster.address("nm2")}
    cluster.configure(second)
    complaint = cluster.weft("nodemanager", status=1).err
    assert f"another NodeManager is using {database(cluster).parent}" in complaint


def test_a_port_that_changes_is_refused(new_cluster: Cluster) -> None:
    new_cluster.configure({f"{RECOVERY}.enabled": "true"})
    assert "must have a fixed port" in new_cluster.weft("nodemanager", status=1).err
    assert "must have a fixed port" in new_cluster.weft("check", "nodemanager", status=1).out


def test_hadoops_state_is_left_alone(new_cluster: Cluster, tmp_path: Path) -> None:
    theirs = tmp_path / "state/yarn-nm-state/CURRENT"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("MANIFEST-000002\n")
    start(new_cluster).weft("run", "true")
    new_cluster.stop("nm1")
    assert list(theirs.parent.iterdir()) == [theirs]
    assert theirs.read_text() == "MANIFEST-000002\n"
    assert database(new_cluster).parent.stat().st_mode & 0o077 == 0


def test_a_directory_that_was_open_to_others_is_closed(new_cluster: Cluster) -> None:
    directory = database(new_cluster).parent
    directory.mkdir(parents=True)
    directory.chmod(0o755)
    start(new_cluster)
    assert directory.stat().st_mode & 0o077 == 0


def test_a_full_disk_acknowledges_nothing_and_is_recovered_from(cluster: Cluster) -> None:
    cluster.stop("nm1")
    node = cluster.weft.start("nodemanager", "--config", "nm1/conf", restore_signals=False)
    cluster.daemons["nm1"] = node  # it ignores SIGXFSZ, as Python does
    node.wait_for("its registration", lambda: cluster.node_state("nm1") == "RUNNING")

    unlimited = resource.prlimit(node.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
    run = cluster.weft.start("run", "touch", cluster.weft.directory / "ran")
    wait_for("the node to give way", lambda: cluster.node_state("nm1") == "UNHEALTHY")
    assert "cannot store its state" in cluster.weft("nodes", "--json").out
    run.stop(status=None)
    assert not (cluster.weft.directory / "ran").exists()

    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, unlimited)
    wait_for("the node's health", lambda: cluster.node_state("nm1") == "RUNNING")
    assert cluster.weft("run", "echo", "fine").out == "fine\n"


def test_the_state_of_the_first_release_opens(new_cluster: Cluster, tmp_path: Path) -> None:
    shutil.copytree(ROOT / "tests/fixtures/node-state-1", tmp_path / "state")
    # With no ResourceManager to say that the application is over, all of it stays in sight.
    new_cluster.configure(
        {
            f"{RECOVERY}.enabled": "true",
            f"{RECOVERY}.dir": tmp_path / "state",
            "yarn.nodemanager.address": new_cluster.address("nm1"),
            "yarn.nodemanager.webapp.address": new_cluster.address("nm1.webapp"),
            "yarn.nodemanager.log.retain-seconds": 10**10,
        }
    )
    node = new_cluster.daemons["nm1"] = new_cluster.weft.start("nodemanager")
    node.wait_for_text("listens")

    def statuses() -> dict[str, int] | None:
        found = new_cluster.rest("nm1", "node/containers").json()["containers"]["container"]
        done = all(each["state"] == "DONE" for each in found)
        return {each["id"][-6:]: each["exitCode"] for each in found} if done else None

    assert wait_for("the ends", statuses) == {"000002": 3, "000003": -100, "000005": -100}
    apps = new_cluster.rest("nm1", "node/apps").json()["apps"]["app"]
    assert {(app["id"], app["user"], app["state"]) for app in apps} == {
        ("application_1798225000000_0001", "alice", "RUNNING"),
        ("application_1798225000000_0002", "alice", "FINISHED"),
    }
    assert "damaged" not in node.err
