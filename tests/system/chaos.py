#!/usr/bin/env python3
"""Kills and pauses ResourceManagers, NodeManagers and ZooKeeper under a stream of jobs.

No acknowledged application may be lost, no container run twice, no node be over-committed, and no
two ResourceManagers be active at once. The seed fixes the faults, but not what they happen to
interrupt. $WEFT names the program. A run that fails keeps its directory, with each process's log.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

sys.dont_write_bytecode = True

from harness import USER, Process, Weft, wait_for  # noqa: E402
from pair import IDS, RM, Pair, other  # noqa: E402
from zookeeper import STORE_CLASS, ZooKeeper  # noqa: E402

NODES = ("nm1", "nm2")
VICTIMS = ("active",) * 4 + ("standby", "zookeeper", "zookeeper", *NODES)
SESSION_MS = 1000
PROBE_SECONDS = 0.3
SLOTS, SLOT_MB = 3, 256  # of a node; the jobs always want more than all nodes have
RUNS, RUN_SIZE, BACKLOG = 2, 3, 4
ENDED = ("FINISHED", "FAILED", "KILLED")

# What each container runs. It locks one of its node's slots for as long as it lives.
WORK = f"""\
cd "$(dirname "$0")"
exec 8>"door.$NM_PORT"; flock 8
for slot in $(seq {SLOTS}) none; do exec 9>"slot.$NM_PORT.$slot"; flock -n 9 && break; done
exec 8>&-
attempt=${{CONTAINER_ID%_*}}
echo "$CONTAINER_ID $slot $1/${{WEFT_INDEX:-${{attempt##*_}}}}" >>ledger
sleep "0.$((RANDOM % 9 + 1))"
"""

SETTINGS = {
    f"{RM}.recovery.enabled": "true",
    f"{RM}.store.class": STORE_CLASS,
    f"{RM}.max-completed-applications": 100_000,
    f"{RM}.connect.retry-interval.ms": 100,
    "hadoop.zk.retry-interval-ms": 50,
    "weft.client.silence-ms": 500,
    "yarn.client.nodemanager-connect.retry-interval-ms": 100,
    "yarn.nodemanager.recovery.enabled": "true",
    "yarn.nodemanager.resource.memory-mb": SLOTS * SLOT_MB,
    "yarn.scheduler.maximum-allocation-mb": SLOT_MB,
}


class Start(NamedTuple):
    """A line of the ledger."""

    container: str
    slot: str
    task: str  # a run and an index, or an application and an attempt


class Claim(NamedTuple):
    """An answer that said "active"."""

    term: int  # when that activation began
    name: str
    asked: float
    answered: float


class Chaos:
    def __init__(self, directory: Path, seed: int) -> None:
        self.random = random.Random(seed)
        self.weft = Weft(directory)
        self.zookeeper = ZooKeeper(self.weft)
        self.pair = Pair(self.weft, self.zookeeper, SESSION_MS)
        self.script = directory / "work/work.sh"
        self.runs: list[Process] = []
        self.acknowledged: list[str] = []
        self.claims: list[Claim] = []
        self.is_over = threading.Event()

    def start(self) -> None:
        self.script.parent.mkdir()
        self.script.write_text(WORK)
        self.script.with_name("ledger").touch()
        self.zookeeper.start()
        self.pair.start(len(NODES), SETTINGS)

    def close(self) -> None:
        for process in self.weft.processes:
            process.send_signal(signal.SIGCONT)
        try:
            self.weft.close()
        finally:
            self.zookeeper.kill()

    # Jobs

    def ledger(self) -> list[Start]:
        lines = self.script.with_name("ledger").read_text().split("\n")[:-1]
        return [Start(*line.split()) for line in lines]

    def keep_runs_going(self) -> None:
        """Each is an unmanaged master, which must carry its containers through every fault."""
        while sum(run.poll() is None for run in self.runs) < RUNS:
            options = ("-n", RUN_SIZE, "--memory", f"{SLOT_MB}M")
            task = f"run{len(self.runs)}"
            self.runs.append(self.weft.start("run", *options, "bash", self.script, task))

    def await_a_start(self) -> None:
        count = len(self.ledger())

        def has_started() -> bool:
            self.keep_runs_going()
            return len(self.ledger()) > count

        wait_for("a container to start", has_started)

    def submit(self, name: str) -> None:
        """An application whose master is the script. It counts only if it is acknowledged."""
        apps = "/ws/v1/cluster/apps"
        reply = self.pair.ask(name, f"{apps}/new-application", "POST", timeout=PROBE_SECONDS)
        if reply.status != 200:
            return
        app = reply.json()["application-id"]
        submission = {
            "application-id": app,
            "max-app-attempts": 2,  # with 1, even the cluster's own faults are final
            "resource": {"memory": SLOT_MB, "vCores": 1},
            "am-container-spec": {"commands": {"command": f"bash {self.script} {app}"}},
        }
        body = json.dumps(submission).encode()
        if self.pair.ask(name, f"{apps}?user.name={USER}", "POST", body).status == 202:
            self.acknowledged.append(app)

    def unstarted(self) -> set[str]:
        return set(self.acknowledged) - {start.task.split("/")[0] for start in self.ledger()}

    def keep_submitting(self, name: str) -> None:
        while not self.is_over.wait(0.1):
            if len(self.unstarted()) < BACKLOG:
                with contextlib.suppress(OSError, HTTPException):
                    self.submit(name)

    def keep_asking(self, name: str) -> None:
        while not self.is_over.wait(0.01):
            with contextlib.suppress(OSError, HTTPException):
                asked = time.monotonic()
                reply = self.pair.ask(name, "/ws/v1/cluster/info", timeout=PROBE_SECONDS)
                info = reply.json()["clusterInfo"]
                if info["haState"] == "ACTIVE":
                    self.claims.append(Claim(info["id"], name, asked, time.monotonic()))

    # Faults

    def strike(self, name: str, number: signal.Signals) -> Callable[[], object]:
        """Returns what undoes it."""
        if number == signal.SIGSTOP:
            daemon = self.pair.daemons.get(name)
            deliver = daemon.send_signal if daemon else self.zookeeper.signal
            deliver(number)
            return lambda: deliver(signal.SIGCONT)
        if name == "zookeeper":
            self.zookeeper.kill()
            return self.zookeeper.start
        self.pair.crash(name)
        return lambda: (self.pair.start_manager if name in IDS else self.pair.launch_node)(name)

    def play_round(self) -> str:
        """One fault or two, which last from no time to twice a session."""
        victims = dict.fromkeys(self.random.choices(VICTIMS, k=self.random.choice((1, 1, 2))))
        signals = [self.random.choice((signal.SIGKILL, signal.SIGSTOP)) for _ in victims]
        outage = self.random.uniform(0, 2 * SESSION_MS / 1000)
        awaits_work, calm = self.random.random() < 0.5, self.random.uniform(0, 0.2)

        active = self.pair.active()
        names = [{"active": active, "standby": other(active)}.get(v, v) for v in victims]
        faults = list(zip(names, signals, strict=True))
        remedies = [self.strike(name, number) for name, number in faults]
        time.sleep(outage)
        for remedy in remedies:
            remedy()
        self.keep_runs_going()
        if awaits_work:  # or else the next fault falls into the recovery from this one
            self.await_a_start()
        time.sleep(calm)
        for name, daemon in self.pair.daemons.items():
            assert daemon.poll() is None, f"{name} has ended: see {daemon.err_path}"
        return ", ".join(f"{number.name} {name}" for name, number in faults) + f", {outage:.1f} s"

    def play(self, rounds: int) -> None:
        with ThreadPoolExecutor(2 * len(IDS)) as pool, contextlib.ExitStack() as at_end:
            at_end.callback(self.is_over.set)
            tasks = (self.keep_asking, self.keep_submitting)
            threads = [pool.submit(task, name) for task in tasks for name in IDS]
            for number in range(1, rounds + 1):
                self.keep_runs_going()
                faults = self.play_round()
                print(f"{time.strftime('%T')} round {number}: {faults}", flush=True)
                self.check_safety()
        for thread in threads:
            thread.result()

    # Checks

    def check_safety(self) -> None:
        starts = self.ledger()
        assert not (extra := [s for s in starts if s.slot == "none"]), f"over-committed: {extra}"
        for counts in (Counter(s.container for s in starts), Counter(s.task for s in starts)):
            assert not (again := [k for k, n in counts.items() if n > 1]), f"ran twice: {again}"
        for run in self.runs:
            assert not run.poll(), f"a run ended with status {run.poll()}: see {run.err_path}"

    def check_one_active(self) -> None:
        """No activation may answer a question that was put after a later one had answered."""
        first_answers: dict[int, Claim] = {}
        for claim in sorted(self.claims, key=lambda claim: claim.answered):
            first_answers.setdefault(claim.term, claim)
        last_questions = {c.term: c for c in sorted(self.claims, key=lambda claim: claim.asked)}
        for old in last_questions.values():
            for new in first_answers.values():
                assert old.term >= new.term or old.asked < new.answered, f"active: {old}, {new}"

    def unended(self) -> set[str]:
        """Those that were acknowledged and are not listed as ended, and any that still run."""
        states = {app["id"]: app["state"] for app in self.pair.apps()}
        return {app for app in (*self.acknowledged, *states) if states.get(app) not in ENDED}

    def check_nothing_lost(self) -> None:
        for run in self.runs:
            run.finish()
        with contextlib.suppress(AssertionError):
            wait_for("the end of all applications", lambda: not self.unended())
        assert not self.unended(), f"lost or stuck: {self.unended()}"
        assert not self.unstarted(), f"acknowledged, and never run: {self.unstarted()}"
        tasks = {start.task for start in self.ledger()}
        wanted = {f"run{run}/{i}" for run in range(len(self.runs)) for i in range(RUN_SIZE)}
        assert wanted <= tasks, f"never run: {wanted - tasks}"

    def summary(self) -> str:
        return (
            f"{len({claim.term for claim in self.claims})} activations, "
            f"{len(self.acknowledged) + len(self.runs)} applications, "
            f"{len(self.ledger())} containers"
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=1, help="of the faults (default: 1)")
    args = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # unwinds through the teardown
    directory = Path(tempfile.mkdtemp(prefix="weft-chaos-"))
    try:
        with contextlib.closing(Chaos(directory, args.seed)) as chaos:
            chaos.start()
            chaos.play(args.rounds)
            chaos.check_one_active()
            chaos.check_nothing_lost()
            chaos.check_safety()
    except AssertionError as failure:
        print(f"FAIL  seed {args.seed}: {failure} (kept {directory})")
        return 1
    print(f"ok    seed {args.seed}: {args.rounds} rounds, {chaos.summary()}")
    shutil.rmtree(directory)
    return 0


if __name__ == "__main__":
    sys.exit(main())
