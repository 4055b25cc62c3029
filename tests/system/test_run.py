"""`weft run`."""

import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, Cluster, is_alive, wait_for

AWAIT_GATE = 'until [ -e "$0" ]; do sleep 0.02; done'


def test_output_and_errors_stay_apart(cluster: Cluster) -> None:
    run = cluster.weft("run", "--", "sh", "-c", "printf out; printf err >&2")
    assert run.out == "out"
    assert "\nerr\nweft: the container succeeded" in run.err
    (app,) = cluster.apps()
    assert (app["state"], app["finalStatus"]) == ("FINISHED", "SUCCEEDED")
    assert app["id"] in run.err


def test_arguments_arrive_as_typed(cluster: Cluster) -> None:
    words = ["", "a  b", "$HOME `id`", "'\"\\", '{"a":{{"b":1}}}', "<LOG_DIR><CPS>", "é\n*", "--"]
    run = cluster.weft("run", "printf", r"%s\0", *words)
    assert run.out.split("\0")[:-1] == words


def test_a_large_output_is_whole_for_a_reader_that_starts_late(
    cluster: Cluster, tmp_path: Path
) -> None:
    data = random.Random(1).randbytes(1 << 20) * 80
    (tmp_path / "data").write_bytes(data)
    script = f"head -c 9 data; sleep 0.1; cat data; touch {tmp_path}/written"
    run = cluster.weft.start("run", "--file", "data", "sh", "-c", script, stdout=subprocess.PIPE)
    run.wait_for("the container's end", (tmp_path / "written").exists)
    is_whole = run.communicate(timeout=PATIENCE)[0] == data[:9] + data
    assert is_whole
    run.finish()


def test_heartbeats_go_on_while_the_reader_stalls(new_cluster: Cluster, tmp_path: Path) -> None:
    weft = new_cluster.start(settings={"yarn.am.liveness-monitor.expiry-interval-ms": 3000}).weft
    script = f"seq 100000; sleep 4; touch {tmp_path}/slept"
    run = weft.start("run", "sh", "-c", script, stdout=subprocess.PIPE)
    run.wait_for("the container's end", (tmp_path / "slept").exists)
    assert run.communicate(timeout=PATIENCE)[0].count(b"\n") == 100000
    run.finish()


def test_output_is_live(cluster: Cluster, tmp_path: Path) -> None:
    gate = tmp_path / "gate"
    run = cluster.weft.start("run", "sh", "-c", f"printf before; {AWAIT_GATE}; echo after", gate)
    run.wait_for_text("before")
    gate.touch()
    assert run.finish().out == "beforeafter\n"


def test_several_containers_have_indexes_and_labels(new_cluster: Cluster) -> None:
    script = 'printf "$WEFT_INDEX of "; sleep 0.1; echo $WEFT_COUNT; printf $NM_PORT >&2'
    run = new_cluster.start(nodes=2).weft("run", "-n", 4, "sh", "-c", script)
    assert sorted(run.out.splitlines()) == [f"[{n}] {n} of 4" for n in range(4)]
    ports = {int(line.split()[1]) for line in run.err.splitlines() if line.startswith("[")}
    assert ports == {new_cluster.port("nm1"), new_cluster.port("nm2")}


def test_more_containers_than_fit_run_in_waves(cluster: Cluster) -> None:
    run = cluster.weft("run", "-n", 25, "--memory", "2G", "printenv", "WEFT_INDEX")
    assert sorted(run.out.splitlines()) == sorted(f"[{n}] {n}" for n in range(25))
    assert "25 of 25 containers succeeded" in run.err


def test_the_status_is_that_of_the_first_failure(cluster: Cluster) -> None:
    run = cluster.weft("run", "-n", 3, "sh", "-c", "exit $((WEFT_INDEX * 7))", status=7)
    assert "exited with status 14" in run.err
    assert "2 of 3 containers failed" in run.err
    assert cluster.apps()[0]["finalStatus"] == "FAILED"


def test_a_missing_program_and_a_signal_read_as_in_a_shell(cluster: Cluster) -> None:
    assert "not found" in cluster.weft("run", "no-such-program", status=127).err
    assert "SIGUSR1" in cluster.weft("run", "sh", "-c", "kill -USR1 $$", status=138).err


def test_a_killed_shim_is_not_taken_for_a_signal(cluster: Cluster) -> None:
    errors = cluster.weft("run", "sh", "-c", "kill -KILL $PPID; exec sleep 120", status=154).err
    assert "weft-shim was killed" in errors
    assert "SIG" not in errors


def test_a_log_that_the_command_empties_has_no_hole(cluster: Cluster) -> None:
    script = "echo a long first line; echo b >/dev/stdout; echo c"
    assert cluster.weft("run", "sh", "-c", script).out.endswith("b\nc\n")


def test_files_and_directories_are_copied(cluster: Cluster, tmp_path: Path) -> None:
    (tmp_path / "job.sh").write_text("#!/bin/sh\ncat 'my data/a'\n")
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/a").write_text("payload")
    assert (
        cluster.weft("run", "--file", "job.sh", "--file", "my data/", "./job.sh").out == "payload"
    )


def test_a_file_that_cannot_be_sent_is_refused_before_submission(cluster: Cluster) -> None:
    weft = cluster.weft
    os.mkfifo(weft.directory / "pipe")
    assert "cannot read absent" in weft("run", "--file=absent", "true", status=125).err
    assert "not a file" in weft("run", "--file=pipe", "true", status=125).err
    assert "both" in weft("run", "--file=conf", "--file=nm1/conf", "true", status=2).err
    assert "of its own" in weft("run", "--file=data/tmp", "true", status=2).err
    assert cluster.apps() == []


def test_what_the_cluster_cannot_give_is_explained(cluster: Cluster) -> None:
    weft = cluster.weft
    assert "at most 4 GB" in weft("run", "--memory=5G", "true", status=125).err
    assert "at most 4 vcores" in weft("run", "--vcores=5", "true", status=125).err
    assert "nowhere" in weft("run", "--queue=nowhere", "true", status=125).err


def test_a_scheduler_that_ignores_gpus_is_explained(new_cluster: Cluster) -> None:
    gpus = {"yarn.resource-types": "yarn.io/gpu", "yarn.nodemanager.resource-type.yarn.io/gpu": 2}
    complaint = new_cluster.start(settings=gpus).weft("run", "--gpus", 1, "true", status=125).err
    assert "weft: the scheduler grants no GPUs" in complaint


def test_a_wait_is_explained_and_ends_when_there_is_room(cluster: Cluster) -> None:
    hog, _ = cluster.weft.start_sleeper("--memory=4G")
    run = cluster.weft.start("run", "echo", "at last")
    run.wait_for_text("waiting for 1 container\n      ")
    hog.stop(status=-signal.SIGTERM)
    assert run.finish().out == "at last\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_kills_the_application(cluster: Cluster, number: signal.Signals) -> None:
    run, pid = cluster.weft.start_sleeper()
    run.stop(number, status=-number)
    assert cluster.apps()[0]["state"] == "KILLED"
    wait_for("the container's end", lambda: not is_alive(pid))


def test_a_signal_kills_an_application_that_waits(new_cluster: Cluster) -> None:
    run = new_cluster.start(nodes=0).weft.start("run", "true")
    run.wait_for_text("waiting for 1 container")
    run.stop(signal.SIGINT, status=-signal.SIGINT)
    assert new_cluster.apps()[0]["state"] == "KILLED"


def test_a_closed_pipe_kills_the_application(cluster: Cluster) -> None:
    script = "while echo y; do sleep 0.02; done"
    run = cluster.weft.start("run", "sh", "-c", script, stdout=subprocess.PIPE)
    assert run.stdout is not None
    assert run.stdout.readline() == b"y\n"
    run.stdout.close()
    run.finish(-signal.SIGPIPE)
    assert cluster.apps()[0]["state"] == "KILLED"


def test_a_full_disk_is_a_failure(cluster: Cluster) -> None:
    with open("/dev/full", "wb") as full:
        run = cluster.weft("run", "echo", "lost", stdout=full, status=125)
    assert "cannot write the output: No space left" in run.err


def test_a_log_that_was_removed_is_a_failure(cluster: Cluster) -> None:
    run = cluster.weft("run", "sh", "-c", "echo lost; rm $LOG_DIRS/stdout", status=125)
    assert "may be missing" in run.err


def test_a_lost_node_is_explained(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(settings={"yarn.nm.liveness-monitor.expiry-interval-ms": 3000})
    run, pid = cluster.weft.start_sleeper()
    cluster.crash("nm1")
    try:
        assert "was lost with its node" in run.finish(137).err
    finally:
        cluster.start_node("nm1")  # which ends what its predecessor left
    wait_for("the container's end", lambda: not is_alive(pid))


def test_a_resourcemanager_that_stays_away_is_given_up(new_cluster: Cluster) -> None:
    patience = {
        "yarn.resourcemanager.connect.max-wait.ms": 200,
        "yarn.nodemanager.resourcemanager.connect.max-wait.ms": -1,
    }
    cluster = new_cluster.start(settings=patience)
    run, pid = cluster.weft.start_sleeper()
    cluster.stop("rm")
    assert f"ResourceManager is gone: {cluster.address('rm.scheduler')}" in run.finish(125).err
    cluster.start_resourcemanager()  # which knows nothing of the container
    wait_for("the container's end", lambda: not is_alive(pid))


def test_a_resourcemanager_that_has_forgotten_the_run_is_explained(cluster: Cluster) -> None:
    run, _ = cluster.weft.start_sleeper()
    cluster.crash("rm")
    cluster.start_resourcemanager()
    assert "has forgotten application_" in run.finish(125).err
    assert "may still run" not in run.err
