"""The load test in bench/: that it runs, that its checks catch a lying server, and its table."""

import contextlib
import json
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import HOST, PATIENCE, PROGRAM, ROOT, Cluster, Weft, wait_for
from mock_master import delimited, message

SMALL = ["--nodes=6", "--slots=8", "--apps=3", "--queues=3", "--node-ms=20", "--master-ms=20"]


def load(weft: Weft, *options: str) -> tuple[int, dict[str, Any]]:
    command = [sys.executable, str(ROOT / "bench/load/run"), f"--rm={PROGRAM}", "--native", *SMALL]
    command += ["--warmup=0", "--seconds=1", *options]
    run = subprocess.run(command, stdout=subprocess.PIPE, env=weft.env, timeout=2 * PATIENCE)
    return run.returncode, json.loads(run.stdout)


def test_churn_grants_and_completes(weft: Weft) -> None:
    status, result = load(weft, "churn")
    assert (status, result["ok"], result["node_connections"]) == (0, True, 6)
    assert result["granted_per_s"] > 0 and result["completed_per_s"] > 0
    assert not list((weft.directory / "tmp").iterdir())


def test_a_busy_cluster_is_filled_and_timed(weft: Weft) -> None:
    status, result = load(weft, "--policy=fair", "busy")
    assert (status, result["running"]) == (0, 40)
    assert result["completed_per_s"] > 0 and result["rss_mb"] > 0
    assert result["heartbeat_wait_samples"] > 0


def test_a_starved_application_fails_the_run(weft: Weft) -> None:
    too_small_for_one = "--set=yarn.scheduler.capacity.root.p1.maximum-capacity=1"
    shares = [f"--set=yarn.scheduler.capacity.root.p{n}.capacity={99 - 98 * n}" for n in (0, 1)]
    status, result = load(weft, too_small_for_one, *shares, "churn")
    assert (status, result["error"]) == (1, "1 applications made no progress in 1 s")


# ---- A server that lies: the real one, behind a relay that changes its replies ----

Fields = dict[int, list[Any]]
Lie = Callable[[Fields], object]
RESPONSE_ID, GRANTED, COMPLETED, NODE_LOGINS = 2, 3, 4, 9  # of an AllocateReply


def take_varint(data: bytes) -> tuple[int, bytes]:
    size = next(i for i, byte in enumerate(data) if byte < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[:size])), data[size:]


def take_delimited(data: bytes) -> tuple[bytes, bytes]:
    size, data = take_varint(data)
    return data[:size], data[size:]


def parse(data: bytes) -> Fields:
    fields: Fields = {}
    while data:
        key, data = take_varint(data)
        value, data = take_delimited(data) if key & 7 == 2 else take_varint(data)
        fields.setdefault(key >> 3, []).append(value)
    return fields


def encode(fields: Fields) -> bytes:
    return b"".join(message({tag: value}) for tag, values in fields.items() for value in values)


def changed(record: bytes, path: list[int], value: int | bytes) -> bytes:
    fields = parse(record)
    fields[path[0]] = [changed(fields[path[0]][0], path[1:], value) if path[1:] else value]
    return encode(fields)


def in_each_grant(path: list[int], value: int | bytes) -> Lie:
    def lie(reply: Fields) -> None:
        reply[GRANTED] = [changed(grant, path, value) for grant in reply.get(GRANTED, [])]

    return lie


def for_each(source: int, target: int, make: Callable[[bytes], bytes]) -> Lie:
    return lambda reply: reply.setdefault(target, []).extend([*map(make, reply.get(source, []))])


def completion_of(grant: bytes) -> bytes:
    return message({1: parse(grant)[1][0], 2: 3, 4: 0})


def no_lie(_: Fields) -> None:
    pass


def copy_calls(client: socket.socket, server: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := client.recv(1 << 16):
            server.sendall(data)
        server.shutdown(socket.SHUT_RDWR)


def relay(listener: socket.socket, port: int, honest: int, lie: Lie) -> None:
    """Serves one connection, and changes the replies that come after its login and first calls."""
    with (
        contextlib.suppress(OSError),
        listener.accept()[0] as client,
        socket.create_connection((HOST, port)) as server,
        server.makefile("rb") as frames,
    ):
        threading.Thread(target=copy_calls, args=(client, server), daemon=True).start()
        while size := frames.read(4):
            header, body = take_delimited(frames.read(struct.unpack(">I", size)[0]))
            if honest <= parse(header)[1][0] < 2**31:
                reply = parse(take_delimited(body)[0])
                lie(reply)
                body = delimited(encode(reply))
            frame = delimited(header) + body
            client.sendall(struct.pack(">I", len(frame)) + frame)


@contextlib.contextmanager
def lying(port: int, honest: int, lie: Lie) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=relay, args=(listener, port, honest, lie), daemon=True).start()
        yield listener.getsockname()[1]


def complaint(cluster: Cluster, to_master: Lie = no_lie, to_nodes: Lie = no_lie) -> str:
    """What the generator says of two full nodes' churn, or "none" if that goes on for long."""
    cluster.start(nodes=0, settings={"yarn.scheduler.minimum-allocation-mb": 1024})
    with (
        lying(cluster.port("rm.scheduler"), 1, to_master) as scheduler,
        lying(cluster.port("rm.resource-tracker"), 2, to_nodes) as tracker,
        subprocess.Popen(
            [str(PROGRAM.with_name("load-generator")), f"--client={cluster.port('rm')}"]
            + [f"--scheduler={scheduler}", f"--tracker={tracker}", "--connections=1"]
            + ["--nodes=2", "--slots=4", "--node-ms=5", "--master-ms=5"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        ) as generator,
    ):

        def tell(command: str) -> dict[str, Any]:
            assert generator.stdin and generator.stdout
            with contextlib.suppress(BrokenPipeError):
                generator.stdin.write(command.encode() + b"\n")
            return dict(json.loads(generator.stdout.readline()))

        def outcome() -> str | None:
            counts = tell("counts")
            return counts.get("error") or ("none" if counts["completed"] >= 32 else None)

        assert tell("register") == tell("submit default") == {}
        wait_for("the master's token", lambda: tell("attach 0")["attached"] or None)
        assert tell("keep-asking 1 4") == tell("beat") == {}
        return wait_for("an outcome", outcome)


@pytest.mark.parametrize(
    ("words", "lie"),
    [
        ("none", no_lie),
        ("was granted twice", for_each(GRANTED, GRANTED, bytes)),
        ("was not asked for", for_each(GRANTED, GRANTED, lambda grant: changed(grant, [1, 3], 99))),
        ("has the wrong size", in_each_grant([4, 1], 2048)),
        ("belongs to another application", in_each_grant([1, 2, 1, 1], 7)),
        ("is over-committed", in_each_grant([2, 1], b"127.1.0.1")),
        ("no such node", in_each_grant([2, 1], b"127.1.0.3")),
        ("is not genuine", in_each_grant([6, 2], bytes(20))),
        ("came without its tokens", lambda reply: reply.pop(NODE_LOGINS, None)),
        ("was ended by the server", for_each(GRANTED, COMPLETED, completion_of)),
        ("completed twice", for_each(COMPLETED, COMPLETED, bytes)),
        ("the wrong response id", lambda reply: reply.update({RESPONSE_ID: [0]})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lie_to_a_master_is_caught(new_cluster: Cluster, words: str, lie: Lie) -> None:
    assert words in complaint(new_cluster, to_master=lie)


@pytest.mark.parametrize(("words", "fields"), [("response id", {1: [0]}), ("RESYNC", {4: [1]})])
def test_a_lie_to_a_node_is_caught(new_cluster: Cluster, words: str, fields: Fields) -> None:
    assert words in complaint(new_cluster, to_nodes=lambda reply: reply.update(fields))


def test_an_order_to_kill_is_caught(new_cluster: Cluster) -> None:
    ids: list[bytes] = []
    said = complaint(
        new_cluster,
        to_master=lambda reply: ids.extend(parse(grant)[1][0] for grant in reply.get(GRANTED, [])),
        to_nodes=lambda reply: reply.update({5: list(ids)}),
    )
    assert "the server had it killed" in said


# ---- The table ----


def test_the_table_judges_what_is_kept(tmp_path: Path) -> None:
    kept: dict[str, dict[str, object]] = {
        "churn-capacity-weft": {"cpu_us_per_container": 2},
        "churn-capacity-hadoop": {"cpu_us_per_container": 100},
        "churn-fair-weft": {"cpu_us_per_container": 4, "sitting": "Tuesday"},
        "churn-fair-hadoop": {"cpu_us_per_container": 100},
        "growth-base-fair-weft": {"cpu_us_per_container": 4},
        "growth-apps-fair-weft": {"cpu_us_per_container": 9},
        "scale-rate-fair-weft": {"granted_per_s": 200000, "ok": False, "error": "it lied"},
    }
    for name, result in kept.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"ok": 1, "sitting": "Monday", **result}))
    page = tmp_path / "page.md"
    before = (ROOT / "docs/performance.md").read_text()
    page.write_text(before)
    command = [sys.executable, str(ROOT / "bench/compare"), str(PROGRAM), "--table"]
    subprocess.run([*command, f"--results={tmp_path}", f"--page={page}"], check=True)

    text = page.read_text()
    assert "| Capacity | 2 | 100 | 50 | ≥ 30 | met |" in text
    assert "| Fair | 4 | 100 | 25 | ≥ 30 | **missed** |" in text
    assert "| Fair | 9 | 4 | 2.25 | ≤ 2 | **missed** |" in text
    assert "| Fair | - | ≥ 100,000 | not measured |" in text
    assert "- Missed: `churn`: CPU per container, µs (Fair)" in text
    assert "- The run `scale-rate-fair-weft` failed: it lied" in text
    assert "- `churn-fair-weft`: Tuesday.\n- The rest: Monday." in text
    assert text.split("<!--")[0] == before.split("<!--")[0]
    assert text.split("-->")[-1] == before.split("-->")[-1]
