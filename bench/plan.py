"""The runs of the load test that bench/compare makes, and the figures that it takes from them."""

from typing import NamedTuple

POLICIES = ("capacity", "fair")


class Run(NamedTuple):
    part: str
    case: str
    policy: str
    server: str
    options: str  # for load/run

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.part, self.case, self.policy, self.server)))


# Hadoop's JIT needs a minute; filling the cluster is a part of that. Weft is level in seconds, and
# its longer warm-ups are for the JIT of the Java generator.
BESIDE_HADOOP = {  # a workload, and the seconds of warm-up and window for Weft and for Hadoop
    ("churn", ""): ("churn", (10, 10), (60, 15)),
    ("idle", ""): ("idle", (3, 12), (60, 15)),
    ("full", ""): ("full", (3, 10), (45, 15)),
    ("latency", "java"): ("latency", (20, 10), (60, 15)),
    ("latency", "native"): ("--native latency", (2, 15), (60, 15)),
}
GROWTH = "--slots 64 --apps 200 --warmup 4 --seconds 10"
ALONE = {
    ("growth", "base"): f"{GROWTH} churn",
    ("growth", "nodes"): f"{GROWTH} --nodes 10000 churn",
    ("growth", "apps"): f"{GROWTH} --apps 2000 churn",
    ("growth", "queues"): f"{GROWTH} --queues 200 churn",
    ("scale", "rate"): "--nodes 4000 --apps 400 --warmup 5 --seconds 10 churn",
    ("scale", "size"): "--nodes 50000 --slots 48 --apps 10000 --queues 200 --node-ms 3000 "
    "--warmup 6 --seconds 15 busy",
}
RUNS = [
    *(
        Run(*what, policy, server, f"--warmup {warmup} --seconds {seconds} {workload}")
        for what, (workload, *times) in BESIDE_HADOOP.items()
        for policy in POLICIES
        for server, (warmup, seconds) in zip(("weft", "hadoop"), times, strict=True)
    ),
    *(Run("failover", "", "capacity", server, "failover") for server in ("weft", "hadoop")),
    *(
        Run(*what, policy, "weft", f"--native --pin {options}")
        for what, options in ALONE.items()
        for policy in POLICIES
    ),
]


class Figure(NamedTuple):
    """Its bounds are for the table's last number: a ratio, if the table has two runs."""

    run: str  # a name, less its policy and server
    key: str
    label: str
    at_least: float | None = None
    at_most: float | None = None


class Table(NamedTuple):
    """Each row has a figure of Weft's, beside that of the run which `other` names, if any."""

    caption: str
    columns: tuple[str, ...]
    other: str | None
    figures: list[Figure]


CPU, MEMORY = "CPU per container, µs", "memory, MB"
TABLES = [
    Table(
        "Beside Hadoop 3.4.2 with its fastest known settings, on 1,000 nodes with 100 applications"
        " in 20 queues:",
        ("Weft", "Hadoop", "Hadoop ÷ Weft"),
        "{run}-{policy}-hadoop",
        [
            Figure("churn", "cpu_us_per_container", f"`churn`: {CPU}", 30),
            Figure("idle", "cpu_us_per_heartbeat", "`idle`: CPU per heartbeat, µs", 5),
            Figure("idle", "rss_mb", f"`idle`: {MEMORY}", 10),
            Figure("full", "rss_bytes_per_container", "`full`: bytes per container", 5),
            Figure("full", "server_cores", "`full`: cores", 5),
            Figure("latency-java", "p50_ms", "`latency`: median, ms", 5),
            Figure("latency-native", "p99_ms", "`latency --native`: 99th percentile, ms", 10),
            Figure("failover", "first_grant_s", "`failover`: from a restart to a grant, s"),
            Figure("failover", "recovery_cpu_s", "`failover`: CPU until then, s"),
            Figure("failover", "start_s", "From exec to the first answer, s"),
        ],
    ),
    Table(
        "Growth, in `churn` on one core, from 1,000 nodes of 64 slots with 200 applications in 20"
        " queues:",
        ("With ten times", "Before", "Ratio"),
        "growth-base-{policy}-weft",
        [
            Figure(f"growth-{case}", key, f"{noun}: {label}", at_most=bound)
            for case, noun in (("nodes", "Nodes"), ("apps", "Applications"), ("queues", "Queues"))
            for key, label, bound in (("cpu_us_per_container", CPU, 2), ("rss_mb", MEMORY, 10))
        ],
    ),
    Table(
        "The most containers, in `churn` on one core, on 4,000 nodes with 400 applications:",
        ("Weft",),
        None,
        [
            Figure("scale-rate", "granted_per_s", "Granted a second", 100_000),
            Figure("scale-rate", "completed_per_s", "Completed a second", 100_000),
            Figure("scale-rate", "server_cores", "The server's cores"),
            Figure("scale-rate", "generator_cores", "The generator's cores"),
        ],
    ),
    Table(
        "The largest cluster, in `busy` on one core: 50,000 nodes that beat every 3 s, 10,000"
        " applications in 200 queues, 2,000,000 running containers, and 2,000 more a second:",
        ("Weft",),
        None,
        [
            Figure("scale-size", "peak_rss_mb", "Peak memory, MB", at_most=2000),
            Figure(
                "scale-size",
                "loop_lag_p99_within_ms",
                "Loop lag: 99% are within, ms",
                at_most=20,
            ),
            Figure("scale-size", "heartbeat_wait_p99_within_ms", "Heartbeats: 99% take within, ms"),
            Figure("scale-size", "heartbeats_per_s", "Heartbeats a second, of 16,667", 16_500),
            Figure("scale-size", "server_cores", "The server's cores"),
            Figure("scale-size", "generator_cores", "The generator's cores"),
        ],
    ),
]
