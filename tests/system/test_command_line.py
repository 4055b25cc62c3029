"""Help, versions and mistakes, with no cluster."""

import re
import socket
import threading

import pytest
from harness import HOST, Cluster, Weft


def test_version(weft: Weft) -> None:
    assert re.fullmatch(r"weft \d+\.\d+\.\d+\n", weft("--version").out)


def test_each_command_has_help_that_fits_a_terminal(weft: Weft) -> None:
    overview = weft("--help").out
    names = re.findall(r"^  (\w+)  ", overview, re.MULTILINE)
    assert {"local", "run", "apps", "nodes", "kill", "resourcemanager", "nodemanager"} <= set(names)
    for name in names:
        text = weft(name, "--help").out
        assert text.startswith(f"Usage: weft {name} ")
        assert text == weft("help", name).out
        assert max(map(len, (overview + text).splitlines())) <= 80
        for line in text.partition("\nOptions:\n")[2].splitlines():
            assert re.fullmatch(r"  (-\w,|   ) --[\w-]+( [^a-z ]+)?(  +\S.*)?| {24}\S.*", line)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "Usage: weft COMMAND"),
        (["launch"], 'no command "launch"'),
        (["node"], "did you mean `weft nodes`?"),
        (["\x1b[2J"], r'no command "\x1b[2J"'),
        (["application", "-list"], "did you mean `weft apps`?"),
        (["--json"], "name a command before --json"),
        (["apps", "--jsn"], "no option --jsn; did you mean --json? See `weft apps --help`"),
        (["apps", "-all"], "no option -all; did you mean --all?"),
        (["apps", "--colour"], "no option --colour; see `weft apps --help`"),
        (["apps", "--state=done"], "--state takes waiting, running, succeeded"),
        (["usage", "--since=monday"], "--since takes how long ago"),
        (["usage", "--since=1h", "--until=2h"], "before --until"),
        (["status"], "name one application"),
        (["move", "1"], "name an application and a queue"),
        (["logs", "1", "--json"], "--json goes with --list"),
        (["completion", "csh"], "takes bash, zsh or fish"),
        (["nodes", "all"], '"all" is not an option'),
        (["kill"], "name an application"),
        (["kill", "last"], "neither an application's id nor"),
        (["run"], "name a command"),
        (["run", "./job.sh"], "would not have ./job.sh; send it with --file"),
        (["run", "-n", "0", "true"], "--count takes a whole number from 1"),
        (["run", "--memory", "lots", "true"], "--memory takes a size"),
        (["run", "--queue"], "--queue needs a value"),
        (["local", "--nodes", "1000"], "--nodes takes a whole number from 1 to 100"),
        (["local", "--scheduler", "fifo"], "takes capacity or fair"),
        (["local", "--memory", "1M"], "at least 64M"),
    ],
)
def test_a_mistake_is_named(new_cluster: Cluster, words: list[str], complaint: str) -> None:
    new_cluster.configure()
    result = new_cluster.weft(*words, status=2)
    assert complaint in result.err
    assert result.out == ""


def test_something_else_at_the_address(new_cluster: Cluster) -> None:
    new_cluster.configure()

    def answer(server: socket.socket) -> None:
        with server.accept()[0] as peer, server:
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    server = socket.create_server((HOST, new_cluster.port("rm")))
    threading.Thread(target=answer, args=(server,), daemon=True).start()
    assert new_cluster.address("rm") in new_cluster.weft("apps", status=1).err


def test_config_comes_before_the_environment_on_either_side(new_cluster: Cluster) -> None:
    new_cluster.configure()
    weft = new_cluster.weft
    for words in (["--config", "absent", "apps"], ["apps", "--config=absent"]):
        assert "absent" in weft(*words, status=1).err


def test_output_that_cannot_be_written_is_a_failure(weft: Weft) -> None:
    with open("/dev/full", "wb") as full:
        assert "cannot write" in weft("--version", stdout=full, status=1).err
