"""`weft trace` on whichever ResourceManager, and the simulator on what it saved."""

from __future__ import annotations

import json
import re
import signal

from cluster import Cluster
from jobs import WEFT, Shell, expect, find, http


def trace(c: Cluster) -> None:
    """A DistributedShell has room for two of its three containers."""
    c.start()
    watch = c.launch(WEFT, "trace", "--watch", "1h", "--every", "200ms")
    shell = Shell(c, containers=3, megabytes=1536)
    shell.await_started(2)
    now = c.run(WEFT, "trace")
    find("the node", rf"^nodes 1 name=\S+-{c.port('nm1')} size=4096M,\d+ ", now)
    # Hadoop may count one that is on its way to the master twice.
    find("the third", r"^  tasks [12] size=1536M,1 .*# still waiting", now)
    shell.complete()
    watch.send_signal(signal.SIGINT)
    watched = c.finish(watch)
    find("its master", r"^app \S+ queue=root\.default user=\S+ master=512M,1", watched)
    find("a task", r"^  tasks 1 size=1536M,1 time=\d+ms after=\d+ms$", watched)

    held = http(c, "rm", "GET", f"cluster/apps/{shell.application()}")["app"]["memorySeconds"]
    for name, text in (("watched", watched), ("estimated", c.run(WEFT, "trace"))):
        path = c.work / f"{name}.txt"
        path.write_text(re.sub(r"^weft: .*\n( {6}.*\n)*", "", text, flags=re.M))  # the messages
        run = json.loads(c.run(WEFT, "simulate", "--json", path))["runs"][0]
        expect(f"the fate of what was {name}", [a["fate"] for a in run["apps"]], ["finished"])
        memory = run["partitions"][0]["resources"][0]
        simulated = memory["utilisation"] * memory["capacity"] * run["durationMs"] / 1000
        expect(f"{name}: {simulated:.0f} MB-seconds for {held}", 0.7 < simulated / held < 1.3, True)


TRACE_JOBS = {"trace": trace}
