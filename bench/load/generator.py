"""A load generator, as a process: the Java one in src/, or the C one in native/.

It plays the nodes and the masters, and checks all that the server tells them. It takes a command
on each line, and answers with a line of JSON: after a failed check with {"error": WHY}, its last.

    listed                      {"nodes": how many the server has, or -1 if it does not answer}
    register                    registers every node
    submit QUEUE                submits an application; they are numbered from 0
    attach APP                  {"attached": whether its master had a token yet, and registered}
    beat                        starts everyone's heartbeats
    ask TOTAL                   all ask for lasting containers, in equal shares
    keep-asking APPS COUNT      the first APPS renew each ask that is met, for COUNT brief ones
    withdraw                    all cancel their asks for good
    probe APP brief|lasting     asks for one and polls for it: {"seconds", "calls"}
    counts                      {"heartbeats", "granted", "completed"} so far
    each                        {"granted", "completed"}, as lists by application

Only the C one:

    waits                       for each bound in seconds, the heartbeats answered within it

Only the Java one:

    end QUEUE                   submits an application and kills it
    restarting true|false       whether calls may fail, and the server ask for new registrations
    registrations               {"nodes", "apps"} so far
"""

import json
import os
import resource
import subprocess
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
JAVA_CONNECTIONS = 16  # each has a thread
MOST_CONNECTIONS = 15_000
SPARE_DESCRIPTORS = 1000  # more than a ResourceManager keeps for itself: see docs/limits.md


class Failure(Exception):
    pass


def node_connections(options: Namespace) -> int:
    """One for each node, as far as the descriptors go that the masters leave."""
    if not options.native:
        return JAVA_CONNECTIONS
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    room = min(limit * 3 // 4, limit - options.apps - SPARE_DESCRIPTORS)  # Weft's limit for a port
    if room < 1:
        raise Failure(f"{options.apps} masters need more than {limit} descriptors")
    return int(min(options.nodes, MOST_CONNECTIONS, room))


def on_core(options: Namespace, index: int) -> list[str]:
    """What goes before a command. Either way its process does not outlive this one."""
    prefix = ["setpriv", "--pdeathsig", "KILL"]
    if not options.pin:
        return prefix
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise Failure("--pin needs two cores")
    return [*prefix, "taskset", "--cpu-list", str(cores[index])]


def program(options: Namespace) -> Path:
    if not options.native:
        return HERE / "java-generator"
    for directory in (Path(options.rm).parent, ROOT / "build"):
        if (directory / "load-generator").exists():
            return directory.absolute() / "load-generator"
    raise Failure("there is no build/load-generator: run make")


class Generator:
    def __init__(self, options: Namespace, ports: dict[str, int]) -> None:
        numbers = {
            **{name: ports[name] for name in ("client", "scheduler", "tracker")},
            "nodes": options.nodes,
            "slots": options.slots,
            "connections": node_connections(options),
            "node-ms": options.node_ms,
            "master-ms": options.master_ms,
        }
        flags = [f"--{name}={value}" for name, value in numbers.items()]
        command = [*on_core(options, 0), str(program(options)), *flags]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe)

    def __call__(self, *words: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):  # it has left its last word
            os.write(self.process.stdin.fileno(), f"{' '.join(map(str, words))}\n".encode())
        line = self.process.stdout.readline()
        if not line:
            raise Failure(f"the generator exited with status {self.process.wait()}")
        answer = dict(json.loads(line))
        if "error" in answer:
            raise Failure(answer["error"])
        return answer

    def close(self) -> None:
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
