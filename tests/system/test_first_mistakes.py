"""What a new user gets wrong first. Each mistake earns one line, which says what to do."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import HOST, ROOT, Cluster, Process, Weft, write_xml

RM, NM = "yarn.resourcemanager", "yarn.nodemanager"
APP = "application_1700000000000_0001"


def assert_one_line(output: str, *parts: object) -> None:
    lines = [line for line in output.splitlines() if " INFO " not in line]
    assert len(lines) == 1, output
    for part in parts:
        assert str(part) in lines[0]


def start(cluster: Cluster, daemon: str, settings: dict[str, object]) -> Process:
    own = {
        f"{NM}.address": cluster.address("nm1"),
        f"{NM}.webapp.address": cluster.address("nm1.webapp"),
        f"{NM}.log-dirs": cluster.weft.directory / "logs",
    }
    cluster.configure({**own, **settings})
    return cluster.weft.start(daemon)


# A missing build dependency


def only_programs(directory: Path, *names: str) -> dict[str, str]:
    """An environment whose PATH has these programs, and what the test writes beside them."""
    for name in names:
        (directory / name).symlink_to(shutil.which(name) or name)
    return {"PATH": str(directory)}


def run(*command: object, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    result = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 1, result
    return result


def test_build_tools_without_apt(tmp_path: Path) -> None:
    env = only_programs(tmp_path, "bash", "cc")
    result = run(ROOT / "scripts/install-packages", "build", env=env)
    assert_one_line(result.stderr, "needs meson ninja; install")


def test_packages_that_cannot_be_installed(tmp_path: Path) -> None:
    env = only_programs(tmp_path, "bash", "env", "grep")
    for name in ("apt-get", "dpkg-query"):
        (tmp_path / name).symlink_to("/bin/false")
    result = run(ROOT / "scripts/install-packages", "npm", env=env)
    assert_one_line(result.stderr, "as root, run: apt-get install npm")


def test_libraries(tmp_path: Path) -> None:
    """Meson finds none, since pkg-config looks in an empty directory and there is no CMake."""
    env = {**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "CMAKE": "none"}
    output = run("meson", "setup", tmp_path / "build", ROOT, env=env).stdout
    errors = "\n".join(line for line in output.splitlines() if "ERROR" in line)
    assert_one_line(errors, "glib-2.0 >= 2.68, jansson", "libjansson-dev", "jansson-devel")


def test_a_library_that_is_too_old(tmp_path: Path) -> None:
    (tmp_path / "glib-2.0.pc").write_text("Name: GLib\nDescription: old\nVersion: 2.66.8\n")
    env = {**os.environ, "PKG_CONFIG_PATH": str(tmp_path), "CMAKE": "none"}
    output = run("meson", "setup", tmp_path / "build", ROOT, env=env).stdout
    assert "Weft needs glib-2.0 2.68, and this system has 2.66.8; build on a later" in output


# A port in use


@pytest.fixture
def taken() -> Iterator[int]:
    with socket.create_server((HOST, 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.parametrize(
    "setting",
    [f"{RM}.{port}address" for port in ("", "scheduler.", "resource-tracker.", "admin.", "webapp.")]
    + [f"{NM}.address", f"{NM}.webapp.address"],
)
def test_a_daemons_port(new_cluster: Cluster, taken: int, setting: str) -> None:
    daemon = start(new_cluster, setting.split(".")[1], {setting: f"{HOST}:{taken}"})
    assert_one_line(daemon.finish(1).err, setting, taken, "stop what has the port")


def test_the_shuffles_port(new_cluster: Cluster, taken: int) -> None:
    settings = {f"{NM}.aux-services": "mapreduce_shuffle", "mapreduce.shuffle.port": taken}
    node = start(new_cluster, "nodemanager", settings)
    assert_one_line(node.finish(1).err, "mapreduce.shuffle.port", taken, "stop what has the port")


def test_the_local_clusters_port(weft: Weft, taken: int) -> None:
    assert_one_line(weft("local", "--port", taken, status=1).err, f"{taken} is taken; --port 0")
    assert list(Path(weft.env["TMPDIR"]).iterdir()) == []


# A directory that cannot be written


@pytest.fixture
def unwritable(tmp_path: Path) -> Path:
    """Below a file, since permissions would not stop root."""
    (tmp_path / "file").touch()
    return tmp_path / "file/directory"


@pytest.mark.parametrize(
    ("daemon", "switch", "setting"),
    [
        ("resourcemanager", f"{RM}.recovery.enabled", "weft.store.dir"),
        ("resourcemanager", "yarn.node-labels.enabled", "yarn.node-labels.fs-store.root-dir"),
        ("nodemanager", f"{NM}.recovery.enabled", f"{NM}.recovery.dir"),
    ],
)
def test_a_directory_for_state(
    new_cluster: Cluster, unwritable: Path, daemon: str, switch: str, setting: str
) -> None:
    process = start(new_cluster, daemon, {switch: "true", setting: unwritable})
    assert_one_line(process.finish(1).err, unwritable, f"write there, or change {setting}")


@pytest.mark.parametrize("setting", [f"{NM}.local-dirs", f"{NM}.log-dirs"])
def test_a_directory_for_containers(new_cluster: Cluster, unwritable: Path, setting: str) -> None:
    """The node stays up, as it does when a disk fails later."""
    node = start(new_cluster, "nodemanager", {setting: unwritable})
    node.wait_for_text("listens")
    said = node.stop().err.partition("listens")[0].rpartition("\n")[0]
    assert_one_line(said, unwritable, f"write there, or change {setting}")


def test_the_local_clusters_directory(weft: Weft, unwritable: Path) -> None:
    local = weft("local", env={**weft.env, "TMPDIR": str(unwritable)}, status=1)
    assert_one_line(local.err, unwritable, "set TMPDIR")


# A wrong configuration directory


@pytest.mark.parametrize("command", ["resourcemanager", "nodemanager", "apps", "queues"])
@pytest.mark.parametrize("name", ["gone", "yarn-site.xml"])
def test_no_directory(weft: Weft, command: str, name: str) -> None:
    write_xml(weft.directory / "yarn-site.xml", {})
    stale = weft(command, env={**weft.env, "HADOOP_CONF_DIR": name}, status=1)
    assert_one_line(stale.err, name, "set HADOOP_CONF_DIR to the one that has yarn-site.xml")
    assert_one_line(weft(command, "--config", name, status=1).err, name, "set --config to")


def test_a_directory_without_yarn_site(new_cluster: Cluster) -> None:
    new_cluster.configure()
    (new_cluster.conf / "yarn-site.xml").rename(new_cluster.conf / "core-site.xml")
    (new_cluster.conf / "capacity-scheduler.xml").unlink()
    assert_one_line(new_cluster.weft("apps", status=1).err, "no yarn-site.xml, so name another")
    new_cluster.start_resourcemanager()
    assert_one_line(new_cluster.stop("rm").err, "no yarn-site.xml", "set HADOOP_CONF_DIR")


def test_a_mistake_in_a_file_is_not_blamed_on_the_directory(new_cluster: Cluster) -> None:
    new_cluster.configure({f"{RM}.address": f"{HOST}:port"})
    complaint = new_cluster.weft("apps", status=1).err
    assert_one_line(complaint, "yarn-site.xml:3", f"{RM}.address")
    assert "HADOOP_CONF_DIR" not in complaint


# A ResourceManager that is down


@pytest.mark.parametrize(
    ("command", "port"),
    [
        ("apps", ""),
        ("nodes", ""),
        ("kill 1", ""),
        ("run true", ""),
        (f"logs {APP}", ""),
        ("queues", ".webapp"),
        ("labels add gpu", ".admin"),
    ],
)
def test_a_command_without_it(new_cluster: Cluster, command: str, port: str) -> None:
    new_cluster.configure({f"{NM}.remote-app-log-dir": new_cluster.weft.directory / "uploads"})
    result = new_cluster.weft(*command.split(), status=125 if command == "run true" else 1)
    advice = f"weft-resourcemanager), or correct {RM}{port}.address in {new_cluster.conf}"
    assert_one_line(result.err, new_cluster.address(f"rm{port}"), advice)


def test_a_node_that_waits_for_it(new_cluster: Cluster) -> None:
    node = start(new_cluster, "nodemanager", {})
    node.wait_for_text("still trying")
    assert_one_line(node.stop().err, "start the ResourceManager", f"{RM}.resource-tracker.address")


def test_a_node_that_gives_up_on_it(new_cluster: Cluster) -> None:
    node = start(new_cluster, "nodemanager", {f"{RM}.connect.max-wait.ms": 0})
    address = new_cluster.address("rm.resource-tracker")
    assert_one_line(node.finish(1).err, f"ResourceManager at {address}: cannot", "start it, or")
