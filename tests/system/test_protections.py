"""What the compiler and the linker protect, and what the daemons say and hide of themselves."""

import ctypes
import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAM, Cluster, Settings, Weft, write_xml

RM, NM = "yarn.resourcemanager", "yarn.nodemanager"
PR_CAPBSET_DROP = 24
CAPABILITIES = {"SYS_PTRACE": 19, "SYS_ADMIN": 21, "PERFMON": 38}
RUNS_COMMANDS = "without authentication: anyone who reaches it can run commands"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def introspect(name: str) -> list[dict[str, object]]:
    path = PROGRAM.parent / f"meson-info/intro-{name}.json"
    if not path.exists():
        pytest.skip("the program is not in its build directory")
    return list(json.loads(path.read_text()))


def test_every_installed_program_is_protected() -> None:
    options = {option["name"]: option["value"] for option in introspect("buildoptions")}
    is_fortified = options["optimization"] in tuple("123s") and options["b_sanitize"] == "none"
    targets = [t for t in introspect("targets") if t["type"] == "executable" and t["installed"]]
    assert len(targets) >= 4
    for program in (PROGRAM.with_name(str(target["name"])) for target in targets):
        elf = output_of("readelf", "-W", "--headers", "--dynamic", "--dyn-syms", program)
        assert re.search(r"FLAGS_1.*\bNOW\b.*\bPIE\b", elf), program
        assert "GNU_RELRO" in elf and "TEXTREL" not in elf, program
        assert re.search(r"GNU_STACK.* RW +0x", elf), program
        assert "__stack_chk_fail" in elf, program
        assert not is_fortified or re.search(r"__\w+_chk\b", elf), program
        if "X86-64" in elf:
            assert "endbr64" in output_of("objdump", "--disassemble=main", program), program


def test_a_large_stack_frame_is_probed_page_by_page() -> None:
    """This function reads into 64 KiB of its stack, or else has been inlined."""
    code = output_of("objdump", "--disassemble=channel_receive", PROGRAM)
    if "x86-64" not in code or "<channel_receive>:" not in code or "__asan" in code:
        pytest.skip("this build has no such frame to look at")
    assert re.search(r"sub +\$0x1000,%rsp", code)


def test_a_container_cannot_look_into_a_daemon_of_its_own_user(
    new_cluster: Cluster, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Root may look into anything, so the daemons and their containers lose those rights."""
    cluster, prctl, start = new_cluster, ctypes.CDLL(None).prctl, new_cluster.weft.start

    def drop() -> None:
        for number in CAPABILITIES.values():
            prctl(PR_CAPBSET_DROP, number, 0, 0, 0)

    monkeypatch.setattr(cluster.weft, "start", functools.partial(start, preexec_fn=drop))
    cluster.start()
    for daemon in cluster.daemons.values():
        script = f"for f in mem environ; do : </proc/$$/$f && (: </proc/{daemon.pid}/$f); done; :"
        run = cluster.weft("run", "bash", "-c", script)
        for part in ("mem", "environ"):
            assert f"/proc/{daemon.pid}/{part}: Permission denied" in run.out + run.err


def warnings(weft: Weft, settings: Settings) -> list[str]:
    write_xml(weft.directory / "conf/yarn-site.xml", settings)
    report = weft("check", "--json", "--config", weft.directory / "conf", status=None).out
    messages = (finding["message"] for finding in json.loads(report)["findings"])
    return [message for message in messages if "without authentication" in message]


def test_check_says_what_is_open(weft: Weft) -> None:
    local = {f"{RM}.hostname": "localhost", f"{NM}.hostname": "127.0.0.2"}
    assert warnings(weft, {}) == warnings(weft, local) == []

    placed = {f"{RM}.hostname": "rm.example"}
    manager, node = warnings(weft, placed)
    assert f"ResourceManager serves RPC at rm.example:8032 {RUNS_COMMANDS}" in manager
    assert "NodeManager serves RPC at 0.0.0.0:0" in node and "can run commands" in node

    [bound] = warnings(weft, {**local, f"{RM}.bind-host": "::"})
    assert RUNS_COMMANDS in bound
    [web] = warnings(weft, {**local, f"{RM}.webapp.address": "0.0.0.0:8088"})
    assert f"HTTP at 0.0.0.0:8088 {RUNS_COMMANDS}" in web

    secure = {**placed, "hadoop.security.authentication": "kerberos"}
    assert ["serves HTTP" in message for message in warnings(weft, secure)] == [True, True]
    assert warnings(weft, {**secure, "hadoop.http.authentication.type": "kerberos"}) == []


# Brings up loopback, starts the daemon, and prints the UI's summary.
IN_A_NETWORK_OF_ITS_OWN = """
import fcntl, socket, struct, subprocess, sys
from harness import HOST, http, wait_for
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
with subprocess.Popen(sys.argv[1:]) as daemon:
    try:
        wait_for("the port", lambda: socket.socket().connect_ex((HOST, 8088)) == 0)
        print(http(8088, "/ws/v1/weft/ui/summary").json()["exposure"])
    finally:
        daemon.terminate()
"""


def test_an_open_daemon_says_so_at_its_start_and_in_the_ui(cluster: Cluster) -> None:
    assert "without authentication" not in cluster.daemons["rm"].err
    assert cluster.rest("rm", "weft/ui/summary").json()["exposure"] == ""

    unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("an open daemon needs a network namespace")
    conf = cluster.weft.directory / "open"
    write_xml(conf / "yarn-site.xml", {f"{RM}.hostname": "0.0.0.0"})
    daemon = [str(PROGRAM), "resourcemanager", "--config", str(conf)]
    command = [*unshare, sys.executable, "-c", IN_A_NETWORK_OF_ITS_OWN, *daemon]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, check=True
    )
    assert RUNS_COMMANDS in done.stdout and RUNS_COMMANDS in done.stderr
