"""The commands and a NodeManager, across failovers between two real ResourceManagers."""

import json
import signal
from collections.abc import Iterator

import pytest
from harness import Weft
from pair import RM, Pair, other
from zookeeper import STORE_CLASS, ZooKeeper


@pytest.fixture
def pair(zookeeper: ZooKeeper, weft: Weft) -> Iterator[Pair]:
    pair = Pair(weft, zookeeper)
    pair.start(
        settings={
            f"{RM}.recovery.enabled": "true",
            f"{RM}.store.class": STORE_CLASS,
            "yarn.node-labels.enabled": "true",
            "yarn.node-labels.fs-store.root-dir": f"file://{weft.directory}/labels",
            "weft.client.silence-ms": 1000,
        }
    )
    yield pair
    for daemon in pair.daemons.values():
        daemon.send_signal(signal.SIGCONT)
    pair.close()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_commands_go_on_there_and_back(pair: Pair, weft: Weft, how: int) -> None:
    ran, gate = weft.directory / "ran", weft.directory / "gate"
    script = f"echo $WEFT_INDEX >>{ran}; until [ -e {gate} ]; do sleep 0.1; done; exit 7"
    run = weft.start("run", "-n", 6, "sh", "-c", script)
    run.wait_for("a full node", lambda: ran.exists() and len(ran.read_text().split()) == 4)
    app = pair.apps()[0]["id"]

    for active in ("rm1", "rm2"):
        pair.daemons[active].send_signal(how)
        commands = {
            app: weft.start("apps"),
            "default": weft.start("queues"),
            f"{app} (sh": weft.start("why", app),
            "": weft.start("labels", "add", f"after-{active}"),
        }
        for text, command in commands.items():
            assert text in command.finish().out
        pair.wait_until_active(other(active))
        run.wait_for("the adoption", lambda: pair.apps()[0]["runningContainers"] == 4)
        assert json.loads(weft("nodes", "--json").out)["nodes"][0]["numContainers"] == 4
        if how == signal.SIGSTOP:
            pair.daemons[active].send_signal(signal.SIGCONT)
        else:
            pair.daemons[active].finish(None)
            pair.start_manager(active)
        assert not pair.is_active(active)

    gate.touch()
    assert "6 of 6 containers failed" in run.finish(7).err
    assert sorted(map(int, ran.read_text().split())) == list(range(6))
    labels = weft("labels").out
    assert "after-rm1" in labels and "after-rm2" in labels
