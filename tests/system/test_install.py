"""What `make install` installs, tried where it was put."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAM, Cluster, Weft, write_xml


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    options = PROGRAM.parent / "meson-info/intro-buildoptions.json"
    if not options.exists():
        pytest.skip("the program is not in its build directory")
    root = tmp_path_factory.mktemp("root")
    command = ["meson", "install", "-C", str(PROGRAM.parent), "--no-rebuild", "--quiet"]
    subprocess.run([*command, "--destdir", root], check=True)
    value = next(o["value"] for o in json.loads(options.read_text()) if o["name"] == "prefix")
    return root / str(value).lstrip("/")


def test_the_example_configuration_runs_a_job_across_restarts(
    prefix: Path, new_cluster: Cluster, tmp_path: Path
) -> None:
    """Only its directories and ports are changed, and the node's size."""
    cluster, program = new_cluster, prefix / "bin/weft"
    example = prefix / "share/weft/conf"
    assert cluster.weft("check", "--config", example, executable=program).err == ""

    cluster.configure(
        {
            "yarn.nodemanager.address": cluster.address("nm1"),
            "yarn.nodemanager.webapp.address": cluster.address("nm1.webapp"),
            "mapreduce.shuffle.port": cluster.port("shuffle"),
        }
    )
    write_xml(cluster.conf / "own.xml", cluster.site)
    include = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="own.xml"/>'
    for file in example.iterdir():
        text = file.read_text().replace("/var/", f"{tmp_path}/var/")
        if file.name == "yarn-site.xml":
            text = text.replace("</configuration>", f"{include}</configuration>")
        (cluster.conf / file.name).write_text(text)

    def start() -> None:
        for name, command in (("rm", "resourcemanager"), ("nm1", "nodemanager")):
            cluster.daemons[name] = cluster.weft.start(command, executable=program)
        cluster.daemons["nm1"].wait_for_text("Registered with")

    start()
    script = f"echo began; until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo ended"
    run = cluster.weft.start("run", "sh", "-c", script, executable=program)
    run.wait_for_text("began")
    cluster.stop("nm1")
    cluster.stop("rm")
    start()
    (tmp_path / "go").touch()
    assert run.finish().out == "began\nended\n"


def test_the_installed_demo_finds_the_installed_program(prefix: Path, weft: Weft) -> None:
    env = {**weft.env, "WEFT": "", "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    demo = prefix / "share/doc/weft/examples/demo"
    assert "[3] part 3 of 4" in subprocess.check_output(demo, env=env, text=True, timeout=PATIENCE)


def render(page: Path) -> str:
    command = ["groff", "-man", "-Tutf8", "-ww", "-P-cbou", "-rLL=200n", str(page)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == "", page
    return " ".join(done.stdout.split())


def test_each_command_has_a_manual_page_with_all_of_its_help(prefix: Path, weft: Weft) -> None:
    pages = prefix / "share/man/man1"
    commands = re.findall(r"^  (\w+)  ", weft("--help").out, re.MULTILINE)
    assert len(commands) >= 19
    overview = render(pages / "weft.1")
    for command in commands:
        assert f"weft-{command}(1)" in overview
        page = render(pages / f"weft-{command}.1")
        for line in weft(command, "--help").out.splitlines():
            if line != "Options:":
                assert " ".join(line.removeprefix("Usage:").split()) in page


def test_the_units_name_the_installed_program(prefix: Path) -> None:
    for daemon in ("resourcemanager", "nodemanager"):
        unit = (prefix / f"lib/systemd/system/weft-{daemon}.service").read_text()
        (path,) = re.findall(rf"^ExecStart=(/\S+) {daemon}$", unit, re.MULTILINE)
        assert str(prefix / "bin/weft").endswith(path)


def test_the_shells_find_completion_where_it_is_installed(prefix: Path, weft: Weft) -> None:
    for shell, path in (
        ("bash", "bash-completion/completions/weft"),
        ("zsh", "zsh/site-functions/_weft"),
        ("fish", "fish/vendor_completions.d/weft.fish"),
    ):
        assert (prefix / "share" / path).read_text() == weft("completion", shell).out
