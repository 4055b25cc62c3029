"""`weft trace`, on replies in Hadoop's shapes. agreement.py has it on a real cluster."""

import json
import re
import signal
from typing import Any

import pytest
from harness import ROOT, Weft, write_xml
from traced_api import LOOK, Api

FIXTURE = ROOT / "tests/fixtures/workload-1/trace.txt"
ZERO = 1_700_000_000_000

# A cluster's story, in seconds. Each look is 10 after the last.

NAME = 'say "hi"\nnodes 9 size=1T # é\\'
TASKS = [  # asked, started, ended, megabytes, node
    (2, 2, 25, 2048, "b:1"),
    (2, 25, 45, 2048, "b:1"),  # it waited for the first
    (52, 52, 75, 4096, "a:1"),  # asked for once both had ended
]


def app_id(number: int) -> str:
    return f"application_{ZERO}_{number:04}"


def app(number: int, name: str, start: int, end: int, now: int, **more: object) -> dict[str, Any]:
    return {
        "id": app_id(number),
        "name": name,
        "user": "ann",
        "queue": "root.default",
        "state": "FINISHED" if now >= end else "RUNNING",
        "startedTime": ZERO + start * 1000,
        "launchTime": ZERO + start * 1000,
        "finishedTime": ZERO + end * 1000 if now >= end else 0,
        "elapsedTime": (min(now, end) - start) * 1000,
        **more,
    }


def watched_app(now: int) -> dict[str, Any]:
    asks = [
        {"priority": 20, "resourceName": place, "numContainers": 1, "capability": size}
        for asked, started, _, megabytes, _ in TASKS
        for size in [{"memory": megabytes, "vCores": 1}]
        for place in ("*", "/r1")
        if asked <= now < started
    ]
    usages = [{"partitionName": name, "used": {"memory": 1}} for name in ("", "gpu")]
    return app(2, NAME, 0, 76, now, priority=3, runningContainers=1, resourceRequests=asks) | {
        "memorySeconds": 512 * 76 + sum((t[2] - t[1]) * t[3] for t in TASKS),
        "resourceInfo": {"resourceUsagesByPartition": usages},
    }


def containers(now: int) -> dict[str, Any]:
    """Hadoop quotes these numbers, and gives a list of one as its item."""
    live = [
        {
            "containerId": f"container_{ZERO}_0002_01_{number:06}",
            "allocatedMB": str(megabytes),
            "allocatedVCores": "1",
            "assignedNodeId": node,
            "priority": "20",
            "startedTime": str(ZERO + started * 1000),
            "elapsedTime": str((now - started) * 1000),
        }
        for number, (_, started, ended, megabytes, node) in enumerate(
            [(0, 0, 76, 512, "b:1"), *TASKS], 1
        )
        if started <= now < ended
    ]
    return {"container": live[0] if len(live) == 1 else live}


def story(route: str, now: int) -> object:
    gpus = {"resourceInformation": [{"name": "yarn.io/gpu", "value": 2}]}
    total = {"memory": 8192, "vCores": 8, "resourceInformations": gpus}
    nodes = [
        {"id": "b:1", "rack": "/r1", "usedMemoryMB": 512, "availMemoryMB": 15872}
        | {"usedVirtualCores": 1, "availableVirtualCores": 7},
        {"id": "a:1", "rack": "/r 2", "nodeLabels": ["gpu"], "totalResource": total},
    ]
    seconds = {"memorySeconds": 1024 * 100 + 2048 * 350, "vcoreSeconds": 450}
    lost = {"preemptedMemorySeconds": 2048 * 50, "preemptedVcoreSeconds": 50}
    ended = [
        app(1, "earlier", -200, -100, now, **seconds, **lost),
        app(3, "rejected", -50, -50, now, launchTime=0),
    ]
    attempts = f"apps/{app_id(2)}/appattempts"
    master = f"container_{ZERO}_0002_01_000001"
    return {
        "nodes?states=RUNNING": {"nodes": {"node": nodes}},
        "get-node-labels": {"nodeLabelInfo": {"name": "ssd", "exclusivity": "false"}},
        LOOK: {"apps": {"app": [watched_app(now)]} if now < 76 else None},
        "apps": {"apps": {"app": [watched_app(now), *ended]}},
        attempts: {"appAttempts": {"appAttempt": [{"id": 1, "containerId": master}]}},
        f"{attempts}/appattempt_{ZERO}_0002_000001/containers": containers(now),
    }.get(route)


def reply(document: object) -> tuple[int, bytes]:
    return 404 if document is None else 200, json.dumps(document).encode()


def test_a_watch_saves_asks_stages_and_estimates(api: Api) -> None:
    api.answer = lambda route: reply(story(route, api.looks * 10))
    trace = api.trace("--watch", "1h", "--every", "10ms", "--since", "2020-01-01")
    api.await_looks(9)
    assert trace.stop(signal.SIGINT).out == FIXTURE.read_text()
    assert "2 nodes and 2 applications, with 3 tasks seen" in trace.err
    assert re.search(r"Estimated in part.*: 1\n.*Left out.*: 1\n", trace.err)


def test_the_saved_format_is_still_read(weft: Weft) -> None:
    site = {"yarn.node-labels.enabled": "true", "yarn.resource-types": "yarn.io/gpu"}
    write_xml(weft.directory / "conf/yarn-site.xml", site)
    queues = {"queues": "default", "default.capacity": 100}
    queues["default.accessible-node-labels.gpu.capacity"] = 100
    write_xml(
        weft.directory / "conf/capacity-scheduler.xml",
        {f"yarn.scheduler.capacity.root.{name}": value for name, value in queues.items()},
    )
    run = json.loads(weft("simulate", "-c", "conf", "--json", FIXTURE).out)["runs"][0]
    assert [(p["name"], p["nodes"]) for p in run["partitions"]] == [("", 1), ("gpu", 1)]
    assert [(a["name"], a["containers"], a["endedMs"]) for a in run["apps"]] == [
        ("earlier", 4, 100_000),
        (NAME, 4, 253_000),  # sooner than it was, since its second task does not wait
    ]


@pytest.mark.parametrize(
    ("used", "label"),
    [
        ({"": 512, "accel": 4096}, " label=accel"),  # the master is on a node without labels
        ({"": 512 + 4096}, ""),  # gpu is a tag
        ({"": 512 + 4096, "accel": 1024}, ""),
        ({"": 512, "accel": 4096, "other": 1024}, ""),
    ],
)
def test_a_merged_partition_is_known_by_its_use(api: Api, used: dict[str, int], label: str) -> None:
    usages = [{"partitionName": name, "used": {"memory": mb}} for name, mb in used.items()]
    seen = watched_app(60) | {"resourceInfo": {"resourceUsagesByPartition": usages}}
    api.answer = lambda route: reply(
        {"apps": {"app": [seen]}} if route in (LOOK, "apps") else story(route, 60)
    )
    assert re.findall(r"size=4096M.* priority=20(.*)", api.trace().finish().out) == [label]


@pytest.mark.parametrize(
    "overview",
    [
        {"minimumAllocation": {"memory": "256"}, "maximumAllocation": {"memory": "768"}},
        {"scheduler": {"minimumAllocation": {"memory": 256}, "maximumAllocation": {"memory": 768}}},
    ],
    ids=["Hadoop 3.4", "Hadoop 3.5"],
)
def test_estimates_keep_to_the_clusters_sizes(api: Api, overview: object) -> None:
    ended = app(1, "earlier", -200, -100, 0, memorySeconds=2048 * 400, vcoreSeconds=400)
    own = {"scheduler-overview": overview, "apps": {"apps": {"app": [ended]}}, LOOK: {"apps": None}}
    api.answer = lambda route: reply(own.get(route, story(route, 0)))
    out = api.trace("--since", "2020-01-01").finish().out
    assert re.findall(r"(?:master|tasks \d+ size)=(\w+)", out) == ["768M", "768M"]


def test_a_watch_that_breaks_off_keeps_what_it_saw(api: Api) -> None:
    api.answer = lambda route: reply(story(route, 10)) if api.looks < 2 else (500, b"")
    trace = api.trace("--watch", "1h", "--every", "10ms").finish(1)
    assert "the watch ended early" in trace.err
    assert "it had not ended" in trace.out
    assert "# still waiting" in trace.out


@pytest.mark.parametrize("odd", [None, -(2**63), 2**63 - 1, "x", [[]]])
def test_odd_replies_give_a_workload_all_the_same(api: Api, odd: object) -> None:
    def spoil(value: object) -> object:
        if isinstance(value, dict):
            return {key: spoil(member) for key, member in value.items()}
        if isinstance(value, list):
            return [spoil(item) for item in value]
        return odd if isinstance(value, int) or str(value).isdigit() else value

    api.answer = lambda route: reply(spoil(story(route, 10)))
    assert api.trace().finish().out.startswith("weft-workload 1\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            ["--watch", "soon"],
            '--watch takes a time of at least 10ms, such as 5s or 1h, not "soon"',
        ),
        (["--watch", "1m", "--every", "0"], "--every takes a time of at least 10ms"),
        (["--every", "1s"], "--every needs --watch"),
    ],
)
def test_mistakes_are_named(api: Api, options: list[str], cause: str) -> None:
    assert cause in api.trace(*options).finish(2).err
