"""`weft local`. It is given --port, so that no test takes Hadoop's usual one."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import HOST, PATIENCE, PROGRAM, ROOT, Process, Weft, http, is_alive, wait_for


def start_local(weft: Weft, *options: object) -> Process:
    local = weft.start("local", "--port", 0, *options)
    local.wait_for_text("HADOOP_CONF_DIR=")
    return local


def daemons_of(local: Process) -> dict[int, str]:
    """Maps the pid of each to its subcommand."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = path.read_bytes().split(b"\0")
        except OSError:
            continue
        if words[2:4] == [b"--parent", b"%d" % local.pid]:
            found[int(path.parent.name)] = words[1].decode()
    return found


def litter(weft: Weft) -> list[Path]:
    return list(Path(weft.env["TMPDIR"]).iterdir())


def test_commands_find_it_with_no_setting(weft: Weft) -> None:
    local = start_local(weft, "--nodes", 3, "--memory", "2G", "--vcores", 2)
    nodes = json.loads(weft("nodes", "--json").out)["nodes"]
    assert [(n["totalMemoryMB"], n["totalVirtualCores"]) for n in nodes] == [(2048, 2)] * 3
    assert weft("run", "--memory", "2G", "--vcores", 2, "echo", "hello").out == "hello\n"
    assert local.stop().err == ""


def test_what_it_prints_leads_to_it(weft: Weft) -> None:
    port = weft.reserve_port()
    welcome = start_local(weft, "--port", port).out
    (command,) = re.findall(r"Run a command +(.*)", welcome)
    shell = subprocess.run(command, shell=True, env=weft.env, capture_output=True, check=True)
    assert b"[1] hello" in shell.stdout
    (conf,) = re.findall(r"export HADOOP_CONF_DIR=(.*)", welcome)
    assert "RUNNING" in weft("nodes", env={**weft.env, "HADOOP_CONF_DIR": conf, "TMPDIR": "/"}).out
    (path,) = re.findall(rf"REST API +http://{HOST}:{port}(.*)", welcome)
    assert http(port, path).json()["clusterInfo"]["state"] == "STARTED"


@pytest.mark.parametrize("scheduler", ["capacity", "fair"])
def test_several_runs_share_it(weft: Weft, scheduler: str) -> None:
    local = start_local(weft, "--scheduler", scheduler, "--memory", "8G", "--vcores", 8)
    assert len({weft.start_sleeper()[1] for _ in range(6)}) == 6
    assert ("STEADY" in weft("queues").out) == (scheduler == "fair")
    assert local.err == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_leaves_no_process_and_no_file(weft: Weft, number: signal.Signals) -> None:
    local = start_local(weft, "--nodes", 2)
    pids = [weft.start_sleeper()[1], *daemons_of(local)]
    assert len(pids) == 4
    local.stop(number)
    assert not any(map(is_alive, pids))
    assert litter(weft) == []


def test_a_second_one_is_refused(weft: Weft) -> None:
    first = start_local(weft)
    assert f"already runs, as process {first.pid}" in weft("local", "--port=0", status=1).err
    assert weft("run", "echo", "unharmed").out == "unharmed\n"


def test_when_it_is_killed_the_cluster_stops_and_another_can_start(weft: Weft) -> None:
    local = start_local(weft, "--vcores=100000")  # its files are longer than its successor's
    pids = [weft.start_sleeper()[1], *daemons_of(local)]
    local.stop(signal.SIGKILL, status=-signal.SIGKILL)
    wait_for("the end of its processes", lambda: not any(map(is_alive, pids)))
    successor = start_local(weft)
    assert weft("run", "echo", "again").out == "again\n"
    successor.stop()
    assert litter(weft) == []


def test_a_daemon_that_dies_stops_it(weft: Weft) -> None:
    local = start_local(weft)
    container, daemons = weft.start_sleeper()[1], daemons_of(local)
    (node,) = (pid for pid, name in daemons.items() if name == "nodemanager")
    os.kill(node, signal.SIGKILL)
    assert f"`weft nodemanager`, process {node}, ended with status 137" in local.finish(1).err
    assert not any(map(is_alive, [container, *daemons]))
    assert litter(weft) == []


@pytest.mark.parametrize("kind", ["open to others", "a link", "another user's"])
def test_a_place_that_someone_else_could_have_made_is_not_trusted(weft: Weft, kind: str) -> None:
    place = Path(weft.env["TMPDIR"], f"weft-{os.geteuid()}")
    place.mkdir(0o700)
    if kind == "open to others":
        place.chmod(0o777)
    elif kind == "a link":
        place.symlink_to(place.rename(weft.directory / "elsewhere"))
    elif os.geteuid() == 0:
        os.chown(place, 12345, -1)
    else:
        pytest.skip("only root can give a directory away")
    # This comes first: `weft apps` must not be run if the place would be passed over.
    assert "yours alone" in weft("local", "--port=0", status=1).err
    assert "yours alone" in weft("apps", status=1).err
    assert list(place.iterdir()) == []


def test_the_demo(weft: Weft) -> None:
    demo = subprocess.run(
        ROOT / "examples/demo",
        env={**weft.env, "WEFT": str(PROGRAM)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert demo.returncode == 0, demo.stderr
    assert "[3] part 3 of 4" in demo.stdout
    assert litter(weft) == []
