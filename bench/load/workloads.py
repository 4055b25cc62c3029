"""The workloads, for either generator. Each adds its figures to the result."""

import math
import random
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from config import Config
from generator import Failure, Generator
from server import Server, usage

WORKLOADS = ("churn", "idle", "latency", "full", "busy", "failover")
PROGRESS_SECONDS = 10
STALL_SECONDS = 90
WAIT_SECONDS = 900


class Tally(NamedTuple):
    """The counters at one moment, or their growth between two."""

    seconds: float
    server_cpu: float
    generator_cpu: float
    heartbeats: float
    granted: float
    completed: float

    def since(self, earlier: "Tally") -> "Tally":
        return Tally(*(now - then for now, then in zip(self, earlier, strict=True)))


def ratio(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else math.nan


def wait_until(what: str, count: Callable[[], int], target: int) -> None:
    """Waits until the count reaches the target. Fails if it stands still for long."""
    begin = moved = time.monotonic()
    last = None
    while (reached := count()) < target:
        now = time.monotonic()
        if reached != last:
            last, moved = reached, now
        if now - moved > STALL_SECONDS or now - begin > WAIT_SECONDS:
            raise Failure(f"stuck at {reached} of {target} {what}")
        time.sleep(0.005 + (now - begin) / 200)


def describe_histogram(name: str, before: dict[str, int], after: dict[str, int]) -> dict[str, Any]:
    """What was added to a cumulative histogram. A percentile is known only by its bucket, whose
    upper bound is given."""
    within = {1000 * float(bound): count - before[bound] for bound, count in after.items()}
    total = within.get(math.inf, 0)
    if total == 0:
        return {}
    return {
        f"{name}_samples": total,
        f"{name}_p99_within_ms": min(ms for ms, count in within.items() if count >= 0.99 * total),
        f"{name}_max_within_ms": min(ms for ms, count in within.items() if count == total),
        f"{name}_over_20ms_percent": 100 * (total - within[20]) / total,
    }


class Workloads:
    def __init__(
        self,
        options: Namespace,
        config: Config,
        server: Server,
        generator: Generator,
        result: dict[str, Any],
    ) -> None:
        self.options = options
        self.config = config
        self.server = server
        self.tell = generator
        self.result = result
        self.probes = 0

    def run(self) -> None:
        self.tell("counts")  # so that its own start is over
        self.result["start_s"] = self.start_server()
        self.result["start_rss_mb"] = self.server.usage().rss_mb
        self.join()
        getattr(self, self.options.workload)()
        self.tell("counts")  # which fails if any check has

    def churn(self) -> None:
        options = self.options
        self.tell("keep-asking", options.apps, options.capacity // options.apps)
        self.repeat(options.warmup, self.rest)

        def progress() -> int:
            counts = self.tell("counts")
            return int(options.capacity + 1 if counts["completed"] else counts["granted"])

        # A slow server may still be filling the cluster, which is no steady state.
        wait_until("grants, and no completion yet", progress, options.capacity + 1)
        window = self.measure_churn(options.apps)
        containers = (window.granted + window.completed) / 2
        self.result["cpu_us_per_container"] = ratio(1e6 * window.server_cpu, containers)
        self.result["generator_us_per_container"] = ratio(1e6 * window.generator_cpu, containers)
        self.drain(lasting=0)

    def idle(self) -> None:
        self.fill_to(self.options.apps)
        self.repeat(self.options.warmup, self.rest)
        window = self.measure(self.rest)
        self.result["cpu_us_per_heartbeat"] = ratio(1e6 * window.server_cpu, window.heartbeats)

    def latency(self) -> None:
        self.fill_to(self.options.apps)
        self.repeat(self.options.warmup, self.probe)
        waits: list[dict[str, Any]] = []
        self.measure(lambda: waits.append(self.probe()))
        millis = sorted(1000 * wait["seconds"] for wait in waits)
        met_in_call = sum(wait["calls"] == 1 for wait in waits)
        self.result.update(
            samples=len(waits),
            met_in_call=met_in_call,
            met_in_call_percent=100 * met_in_call / len(waits),
            p50_ms=millis[len(millis) // 2],
            p99_ms=millis[len(millis) * 99 // 100],
            max_ms=millis[-1],
        )

    def full(self) -> None:
        empty_mb = self.server.usage().rss_mb
        self.result["fill_s"] = self.fill_to(self.options.capacity)
        self.add_backlog()
        self.repeat(self.options.warmup, self.rest)
        window = self.measure(self.rest)
        self.describe_lasting(self.count("granted"), empty_mb, window)

    def busy(self) -> None:
        """Five sixths of the slots are taken for good, and a tenth of the applications churn."""
        lasting, churning = self.options.capacity * 5 // 6, math.ceil(self.options.apps / 10)
        empty_mb = self.server.usage().rss_mb
        self.result["fill_s"] = self.fill_to(lasting)
        self.tell("keep-asking", churning, 1)
        self.repeat(self.options.warmup, self.rest)
        wait_until("completions", partial(self.count, "completed"), 1)
        self.describe_lasting(lasting, empty_mb, self.measure_churn(churning))
        self.drain(lasting)

    def failover(self) -> None:
        options, result = self.options, self.result
        self.fill_to(options.capacity // 2)
        result["running"] = self.count("granted")
        time.sleep(3 * options.node_ms / 1000)  # Every container is reported as running.
        self.tell("restarting", "true")
        self.server.close()
        begin = time.monotonic()
        result["restart_s"] = self.start_server()
        self.await_registrations("nodes", 2 * options.nodes)
        result["nodes_back_s"] = time.monotonic() - begin
        self.tell("probe", 0, "lasting")
        result["first_grant_s"] = time.monotonic() - begin
        result["recovery_cpu_s"] = self.server.usage().cpu_seconds
        self.await_registrations("apps", 2 * options.apps)
        self.tell("restarting", "false")
        self.record_memory()

        # A server that forgot a running container now over-commits its node.
        self.fill_to(options.capacity)
        self.add_backlog()
        time.sleep(2 * (options.node_ms + options.master_ms) / 1000)

    def start_server(self) -> float:
        return self.server.start(lambda: self.listed() >= 0)

    def join(self) -> None:
        for app in range(self.options.ended):
            self.tell("end", self.config.queue_of(app))
        self.tell("register")
        for app in range(self.options.apps):
            self.tell("submit", self.config.queue_of(app))
        for app in range(self.options.apps):
            wait_until("tokens for a new application", partial(self.attach, app), 1)
        wait_until("nodes listed by the server", self.listed, self.options.nodes)
        self.tell("beat")

    def attach(self, app: int) -> int:
        return int(self.tell("attach", app)["attached"])

    def listed(self) -> int:
        return int(self.tell("listed")["nodes"])

    def count(self, name: str) -> int:
        return int(self.tell("counts")[name])

    def await_registrations(self, kind: str, target: int) -> None:
        wait_until(f"registrations of {kind}", lambda: self.tell("registrations")[kind], target)

    def fill_to(self, total: int) -> float:
        """Brings the lasting containers up to the total. Returns the seconds that took."""
        begin = time.monotonic()
        self.tell("ask", total - self.count("granted"))
        wait_until("containers granted", partial(self.count, "granted"), total)
        return time.monotonic() - begin

    def add_backlog(self) -> None:
        """Asks for a whole cluster more."""
        self.tell("ask", self.options.capacity // self.options.apps * self.options.apps)

    def drain(self, lasting: int) -> None:
        """Waits for the end of every brief container, so that the server can have lost none."""
        self.tell("withdraw")
        while (counts := self.tell("counts"))["completed"] < counts["granted"] - lasting:
            wait_until("completions", partial(self.count, "completed"), counts["granted"] - lasting)

    def probe(self) -> dict[str, Any]:
        """Times one ask, of each application in turn, after a random pause that unties it from
        the heartbeats."""
        time.sleep(random.uniform(0.005, 0.015))
        self.probes += 1
        return self.tell("probe", self.probes % self.options.apps, "brief")

    def rest(self) -> None:
        time.sleep(0.5)
        self.tell("counts")

    def measure_churn(self, apps: int) -> Tally:
        """The measured window, in which each of the first applications must make progress."""
        before = self.tell("each")
        window = self.measure(self.rest)
        after = self.tell("each")
        self.result["granted_per_s"] = window.granted / window.seconds
        self.result["completed_per_s"] = window.completed / window.seconds
        starved = sum(any(after[n][app] == before[n][app] for n in after) for app in range(apps))
        if starved:
            raise Failure(f"{starved} applications made no progress in {self.options.seconds} s")
        return window

    def describe_lasting(self, running: int, empty_mb: float, window: Tally) -> None:
        self.result.update(
            running=running,
            cpu_us_per_heartbeat=ratio(1e6 * window.server_cpu, window.heartbeats),
            rss_bytes_per_container=(self.result["rss_mb"] - empty_mb) * 2**20 / running,
        )

    def loop_lags(self) -> dict[str, int]:
        return self.server.loop_lags() if self.options.native and not self.server.is_java() else {}

    def heartbeat_waits(self) -> dict[str, int]:
        return self.tell("waits") if self.options.native else {}

    def measure(self, step: Callable[[], object]) -> Tally:
        """Repeats the step through the measured window, and records what all workloads share."""
        lags = self.loop_lags()  # first and last, since an overloaded server is slow to give them
        waits = self.heartbeat_waits()
        print(f"measuring for {self.options.seconds} s", file=sys.stderr)
        window = self.repeat(self.options.seconds, step)
        self.result["server_cores"] = window.server_cpu / window.seconds
        self.result["generator_cores"] = window.generator_cpu / window.seconds
        self.result["heartbeats_per_s"] = window.heartbeats / window.seconds
        self.record_memory()
        self.result.update(describe_histogram("heartbeat_wait", waits, self.heartbeat_waits()))
        self.result.update(describe_histogram("loop_lag", lags, self.loop_lags()))
        return window

    def record_memory(self) -> None:
        used = self.server.usage()
        self.result.update(rss_mb=used.rss_mb, peak_rss_mb=used.peak_rss_mb)

    def repeat(self, seconds: int, step: Callable[[], object]) -> Tally:
        """Repeats the step. The progress lines show whether the server has warmed up."""
        first = last = self.tally()
        while time.monotonic() - first.seconds < seconds:
            step()
            if time.monotonic() - last.seconds >= PROGRESS_SECONDS:
                previous, last = last, self.tally()
                lap = last.since(previous)
                print(
                    f"server {lap.server_cpu / lap.seconds:.3f} cores,",
                    f"generator {lap.generator_cpu / lap.seconds:.3f} cores,",
                    f"{lap.heartbeats / lap.seconds:.0f} heartbeats/s,",
                    f"{lap.granted / lap.seconds:.0f} grants/s",
                    file=sys.stderr,
                )
        return self.tally().since(first)

    def tally(self) -> Tally:
        counts = self.tell("counts")
        server, generator = self.server.usage(), usage(self.tell.process.pid)
        return Tally(time.monotonic(), server.cpu_seconds, generator.cpu_seconds, **counts)
