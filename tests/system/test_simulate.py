"""`weft simulate` as a command. tests/unit/sim checks what it works out."""

import json
import os
import pty
import re
import select
import signal

import pytest
from harness import Weft, write_xml

PREFIX = "yarn.scheduler.capacity."
BUSY = """\
nodes 12 size=16G,8 racks=3 name=h
nodes 3 size=16G,8 lost=20m
app etl queue=a user=ann rate=30/h copies=20
  tasks 20..90 size=2G time=1m..9m prefer=h-1,h-2
  then 3 size=7G time=2m
app query queue=b user=bob every=1m..5m copies=15
  tasks 5..40 size=3G time=10s..2m
"""


def configure(weft: Weft, name: str, *, preempts: bool = False) -> None:
    queues = {"root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50}
    settings = {PREFIX + key: value for key, value in {**queues, "user-limit-factor": 2}.items()}
    write_xml(weft.directory / name / "capacity-scheduler.xml", settings)
    site = {"yarn.resourcemanager.scheduler.monitor.enable": str(preempts).lower()}
    write_xml(weft.directory / name / "yarn-site.xml", site)


def test_the_same_seed_gives_the_same_result_in_every_process(weft: Weft) -> None:
    configure(weft, "now")
    configure(weft, "new", preempts=True)
    (weft.directory / "busy").write_text(BUSY)
    words = ("simulate", "-c", "now", "-c", "new", "--json", "busy")
    first = weft(*words)
    assert first.err == ""
    assert json.loads(first.out)
    assert [weft(*words).out for _ in range(3)] == [first.out] * 3
    assert weft(*words, "--seed=2").out.replace('"seed":2', '"seed":1') != first.out


def test_nodes_come_from_any_file_or_the_command_line(weft: Weft) -> None:
    (weft.directory / "work").write_text("app\ntasks 6 size=1G time=1m\n")
    (weft.directory / "nodes").write_text("nodes 2 size=2G\n")
    from_file = weft("simulate", "--json", "work", "nodes")
    assert weft("simulate", "--json", "--nodes=2x2G,8", "work").out == from_file.out
    assert "the workload has no nodes" in weft("simulate", "work", status=1).err
    assert "the workload has no application" in weft("simulate", "nodes", status=1).err


def test_what_can_never_finish_ends_with_the_reasons(weft: Weft) -> None:
    configure(weft, "conf", preempts=True)
    (weft.directory / "work").write_text(
        'nodes 1 size=4G\napp "big\\x1b\\n" queue=a\ntasks 1 size=4G time=1s\n'
    )
    result = weft("simulate", "-c", "conf", "work", status=1)
    assert "under conf, 1 application can never finish" in result.err
    assert "big\\x1b\\n, in root.a: An ask for 1 x <memory:4096, vCores:1> waits. " in result.err
    assert "root.a" in result.out
    assert weft("simulate", "-c", "conf", "--until=5s", "work").err == ""


def test_a_name_stays_on_its_line(weft: Weft) -> None:
    (weft.directory / "work").write_text('nodes 1 size=4G\napp "a\\nb" queue=none\n')
    assert "\n  a\\nb, rejected: " in weft("simulate", "work").out


def test_a_long_preemption_timeout_is_honoured(weft: Weft) -> None:
    """Rounds that are skipped would start the timeout again."""
    seconds = 10_000
    package = "org.apache.hadoop.yarn.server.resourcemanager.scheduler"
    site = {
        "yarn.resourcemanager.scheduler.class": f"{package}.fair.FairScheduler",
        "yarn.scheduler.fair.preemption": "true",
    }
    write_xml(weft.directory / "conf/yarn-site.xml", site)
    (weft.directory / "conf/fair-scheduler.xml").write_text(
        f"<allocations><defaultFairSharePreemptionTimeout>{seconds}"
        "</defaultFairSharePreemptionTimeout></allocations>"
    )
    (weft.directory / "work").write_text(
        "nodes 1 size=4G\napp queue=a master=none\ntasks 4 size=1G time=3000d\n"
        "app queue=b master=none at=1s\ntasks 1 size=1G time=1s\n"
    )
    run = json.loads(weft("simulate", "-c", "conf", "--json", "work").out)["runs"][0]
    assert run["apps"][1]["firstTaskMs"] == (1 + seconds + 15) * 1000  # 15 is the grace


def test_a_long_run_shows_its_progress_on_a_terminal(weft: Weft) -> None:
    (weft.directory / "work").write_text(
        "nodes 1 size=4G\napp copies=100\ntasks 10000000 size=1G time=1s\n"
    )
    terminal, slave = pty.openpty()
    with open(terminal, "rb", buffering=0) as screen:
        run = weft.start("simulate", "work", stderr=slave)
        os.close(slave)
        run.wait_for("progress", lambda: select.select([screen], [], [], 0)[0])
        line = screen.read(200).decode()
        run.stop(signal.SIGKILL, None)
    assert re.match(r"\r\S+ played, \d+ of 100 applications ended, \d+ containers", line)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["bad"], 1, 'bad:2: time: "5" is not a time'),
        (["missing"], 1, "missing: "),
        (["good", "-c", "nowhere"], 1, "nowhere"),
        (["good", "--html", "no/page.html"], 1, "cannot write no/page.html"),
        ([], 2, "name a workload's file"),
        (["good", "--until=soon"], 2, "--until takes a time"),
        (["good", "--nodes=many"], 2, "--nodes many"),
        (["good", "-c.", "-c.", "-c."], 2, "at most two configurations"),
    ],
)
def test_mistakes(weft: Weft, words: list[str], status: int, cause: str) -> None:
    (weft.directory / "good").write_text("nodes 1 size=4G\napp lasts=1s\n")
    (weft.directory / "bad").write_text("app\ntasks 1 size=1G time=5\n")
    assert cause in weft("simulate", *words, status=status).err
