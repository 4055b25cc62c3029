"""The manual is true: its commands work, and what it links to or names exists.

Each command in a block is run as the page has it, in order, on a real cluster. It must succeed,
and print what the page shows but for the numbers. So a new command needs nothing here, unless:

- it needs more than a cluster of one idle node: then give its page or section a @stage;
- it cannot run here, for want of Hadoop, root or time: then name in ELSEWHERE what does run it.
"""

from __future__ import annotations

import re
import shlex
import shutil
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from harness import (
    HOST,
    PATIENCE,
    PROGRAM,
    ROOT,
    USER,
    Cluster,
    Process,
    Weft,
    assert_no_crash_report,
    wait_for,
    write_xml,
)
from manual import PAGES, Command, Page
from pair import ADMIN_PROTOCOL, call
from secure_web import PASSWORD, WebCluster

# How a command begins: the file that runs it, and the words with which it does.
ELSEWHERE = {
    "make demo": (".ci/run", "step make demo"),
    "make test": (".ci/run", "step make test"),
    "make lint": (".ci/run", "make lint"),
    "make docs": ("tests/system/test_check.py", "def test_the_page_of_settings_is_current"),
    "make seeds": (".ci/run", "step make seeds"),
    "WEFT_SEED=": ("tests/unit/sched/test_network.c", "TEST(network,"),
    "tests/interop/scenarios/run": (".ci/run", "step $scenarios/run"),
    "examples/labels": ("tests/system/test_labels.py", "def test_the_worked_example"),
    "kinit": ("tests/system/kdc.py", "def kinit"),
    "javac": ("tests/interop/jobs/auxiliary.py", 'compile_java(c, programs / "ServiceHost.java"'),
    "spark-submit": ("tests/interop/jobs/jobs.py", "def spark_labels"),
}

# The pages that need machines of their own, and what follows them there.
FOLLOWED = {
    "docs/installing.md": "tests/interop/cluster/run",
    "docs/cluster.md": "tests/interop/cluster/run",
}

# Nothing else is started, so that a page cannot have this test install or remove things.
PROGRAMS = {"weft", "cd", "curl", "keytool"}

# What each command that runs until it is stopped prints once it serves.
READY = {"local": "REST API", "resourcemanager": "serves clients", "nodemanager": "Registered with"}

RM, NM, CAPACITY = "yarn.resourcemanager", "yarn.nodemanager", "yarn.scheduler.capacity."
HADOOP_CONF = "/etc/hadoop/conf"
TWO_QUEUES = {
    "root.queues": "etl,adhoc",
    "root.etl.capacity": 75,
    "root.adhoc.capacity": 25,
    "user-limit-factor": 4,
}


def shape(text: str) -> str:
    """Without the layout, and without any word that has a digit: a time, an id, a port."""
    return " ".join(re.sub(r"\S*\d\S*", "#", text).split())


class Reader:
    """Types a page's commands, in a directory that has the checkout's program and examples."""

    def __init__(self, page: Page, weft: Weft, fixture: Callable[[str], Any]) -> None:
        self.page, self.weft, self.fixture = page, weft, fixture
        self.home = self.cwd = weft.directory
        self.stand_ins: dict[str, object] = {}  # the test's own for the page's hosts, paths and ids
        self.typed = ""  # the answers to prompts
        self.server: Process | None = None
        self.jobs: list[Process] = []
        (self.home / "build").symlink_to(PROGRAM.parent)
        shutil.copytree(ROOT / "examples", self.home / "examples")
        (self.home / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')
        path = f"{PROGRAM.parent}:{weft.env['PATH']}"
        weft.env.update(PATH=path, USER=USER, CURL_HOME=str(self.home))

    @property
    def cluster(self) -> Cluster:
        """Not yet started."""
        cluster: Cluster = self.fixture("new_cluster")
        self.stand_ins[HADOOP_CONF] = cluster.conf
        self.stand_ins["localhost:8088"] = cluster.address("rm.webapp")
        return cluster

    def localise(self, text: str) -> str:
        for theirs, ours in self.stand_ins.items():
            text = re.sub(rf"(?<![\w.]){re.escape(theirs)}(?!\w)", str(ours), text)
        return text

    def check_reach(self, line: str) -> None:
        """A command must stay on the test's own files and ports."""
        program = Path(shlex.split(line)[0]).name
        assert program in PROGRAMS, f"name in ELSEWHERE what runs this: {line}"
        assert not re.search(r"[;|&`]|\$\(", re.sub(r"'[^']*'|&$", "", line)), f"split {line}"
        own = (str(self.home), *(f"//{HOST}:{s.getsockname()[1]}/" for s in self.weft.reserved))
        for place in re.findall(r"(?<![\w.])[/~]\S*", line):
            assert place.startswith(own), f"{place} needs a stand-in: {line}"

    def start_server(self, words: list[str]) -> Process:
        """As in another terminal, after stopping the one that was there."""
        self.finish()
        if words[0] == "local":
            self.weft.env.pop("HADOOP_CONF_DIR", None)
        self.server = self.weft.start(*words, cwd=self.cwd)
        self.server.wait_for_text(READY[words[0]])
        return self.server

    def enter(self, command: Command) -> None:
        line = self.localise(command.line)
        self.check_reach(line)
        program, *words = shlex.split(line.removesuffix("&"), comments=True)
        if program == "cd":
            self.cwd = (self.cwd / words[0]).resolve(strict=True)
            return
        if program.endswith("weft") and words[0] in READY:
            output = self.start_server(words).out.replace(str(PROGRAM), program)
        elif program.endswith("weft") and line.endswith("&"):
            self.jobs.append(self.weft.start(*words, cwd=self.cwd))
            output = ""
        else:
            output = self.run(line, command.status)
        for shown in self.localise(command.shown).splitlines():
            assert shape(shown) in shape(output), f"{line} prints:\n{output}"

    def run(self, line: str, status: int) -> str:
        run = subprocess.run(
            ["bash", "-c", line],
            cwd=self.cwd,
            env=self.weft.env,
            input=self.typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert run.returncode == status, f"{line} prints:\n{run.stdout}"
        assert_no_crash_report(run.stdout)
        return run.stdout

    def finish(self) -> None:
        while self.jobs:
            self.jobs.pop().finish()
        if self.server:
            self.server.stop()
            self.server = None


Stage = Callable[[Reader], object]
STAGES: dict[str, Stage] = {}


def stage(*places: str) -> Callable[[Stage], Stage]:
    """Marks what prepares a page, or a section: PAGE#ANCHOR. Such a section is run by itself."""

    def register(prepare: Stage) -> Stage:
        STAGES.update(dict.fromkeys(places, prepare))
        return prepare

    return register


def one_idle_node(reader: Reader) -> None:
    reader.cluster.start()


def run_as(reader: Reader, user: str, *words: object) -> Process:
    return reader.weft.start("run", *words, env={**reader.weft.env, "HADOOP_USER_NAME": user})


@stage("docs/configuration.md#weft-check")
def a_configuration_with_mistakes(reader: Reader) -> None:
    write_xml(reader.home / "conf/yarn-site.xml", {"yarn.acl.enabled": "true"})
    queues = Page(ROOT / "docs/capacity-scheduler.md").settings(0)
    queues[f"{CAPACITY}root.etl.capacity"] = "80"
    write_xml(reader.home / "conf/capacity-scheduler.xml", queues)


@stage("docs/configuration.md#what-each-queue-would-get")
def the_example_of_two_queues(reader: Reader) -> None:
    write_xml(reader.home / "conf/yarn-site.xml", {})
    example = Page(ROOT / "docs/capacity-scheduler.md").settings(0)
    write_xml(reader.home / "conf/capacity-scheduler.xml", example)


@stage("docs/resourcemanager.md")
def no_daemon_yet(reader: Reader) -> None:
    reader.cluster.configure()


@stage("docs/nodemanager.md")
def no_node_yet(reader: Reader) -> None:
    cluster = reader.cluster
    own = {
        f"{NM}.address": cluster.address("nm1"),
        f"{NM}.webapp.address": cluster.address("nm1.webapp"),
        f"{NM}.log-dirs": reader.home / "logs",
    }
    cluster.start(0, own)


@stage("docs/inspecting.md", "docs/inspecting.md#weft-usage")
def one_has_ended_and_one_waits_for_room(reader: Reader) -> None:
    cluster = reader.cluster.start(2, queues=TWO_QUEUES)
    run_as(reader, "bob", "--queue", "adhoc", "--name", "report", "true").finish()
    size = ("-n", 3, "--memory", "3G", "--queue", "etl", "--name", "train")
    train = run_as(reader, "ann", *size, "sh", "-c", "echo up; exec sleep 120")
    train.wait_for("two containers", lambda: train.out.count("up") == 2)
    reader.stand_ins |= {"laptop": socket.gethostname(), "node1:45454": cluster.address("nm1")}


@stage("docs/inspecting.md#weft-nodes")
def a_node_drains(reader: Reader) -> None:
    excluded = reader.home / "excluded"
    excluded.touch()
    cluster = reader.cluster.start(1, {f"{RM}.nodes.exclude-path": excluded})
    reader.weft.start_sleeper()
    excluded.write_text(HOST)
    call(cluster.port("rm.admin"), ADMIN_PROTOCOL, "refreshNodes", b"\x08\x02")  # gracefully
    del cluster.daemons["nm1"]  # it may end by itself, once the job has


@stage("docs/labels.md")
def four_nodes_with_the_pages_settings(reader: Reader) -> None:
    site = reader.page.settings(0) | {"yarn.node-labels.fs-store.root-dir": reader.home / "labels"}
    queues = {name.removeprefix(CAPACITY): value for name, value in reader.page.settings(1).items()}
    cluster = reader.cluster.start(4, site, {"root.queues": "ml", "root.ml.capacity": 100} | queues)
    reader.stand_ins |= {f"node{n}:45454": cluster.address(f"nm{n}") for n in (1, 2, 3)}


@stage("README.md", "docs/running.md", "docs/labels.md#what-merging-gains")
def it_starts_its_own_cluster(reader: Reader) -> None:
    reader.stand_ins |= {"weft local": "weft local --port 0", "sleep 2": "true"}


@stage("docs/preemption.md")
def a_victim_has_been_warned(reader: Reader) -> None:
    grace = {f"{RM}.monitor.capacity.preemption.max_wait_before_kill": 600_000}
    haste = {f"{RM}.monitor.capacity.preemption.monitoring_interval": 50}
    queues = {name.removeprefix(CAPACITY): value for name, value in reader.page.settings(3).items()}
    reader.cluster.start(1, reader.page.settings(0) | grace | haste, queues)
    reader.weft.start_sleeper("--queue", "adhoc", "--memory", "3G")
    reader.weft.start_sleeper("--queue", "adhoc")
    reader.weft.start("run", "--queue", "batch", "true")
    wait_for("a plan", lambda: "VICTIM" in reader.weft("preemption").out)


@stage("docs/reading-logs.md")
def an_application_has_ended(reader: Reader) -> None:
    cluster = reader.cluster.start()
    reader.weft("run", "-n", 2, "echo", "hello")
    reader.stand_ins["logs 7"] = "logs 1"
    reader.stand_ins["logs 1 --master"] = "logs 2 --master"  # that of `weft run` has no container
    cluster.submit("echo hello 2><LOG_DIR>/stderr >&2")
    wait_for("its end", lambda: cluster.apps()[1]["state"] == "FAILED")


@stage("docs/rest.md")
def an_application_runs(reader: Reader) -> None:
    cluster = reader.cluster.start()
    reader.weft.start_sleeper()
    reader.stand_ins["application_1798225000000_0001"] = cluster.apps()[0]["id"]


@stage("docs/simulator.md")
def two_configurations_and_the_pages_workload(reader: Reader) -> None:
    reader.cluster.configure()
    write_xml(reader.home / "proposed/yarn-site.xml", {})
    (reader.home / "night.txt").write_text(reader.page.examples("text")[0])


@stage("docs/traces.md")
def a_busy_cluster_and_the_pages_files(reader: Reader) -> None:
    reader.cluster.start()
    reader.weft.start_sleeper()
    reader.stand_ins["--watch 2h"] = "--watch 1s"
    write_xml(reader.home / "proposed/yarn-site.xml", {})
    for name, text in zip(("jobs", "nodes"), reader.page.examples("json"), strict=True):
        (reader.home / f"sls-{name}.json").write_text(text)


@stage("docs/delegation-tokens.md", "docs/tls.md#spnego")
def a_secure_cluster(reader: Reader) -> None:
    cluster: WebCluster = reader.fixture("https")
    reader.fixture("web_realm").start(cluster, nodes=0)
    reader.weft.env["CURL_CA_BUNDLE"] = str(reader.fixture("authority").certificate)
    reader.stand_ins["rm.example.com:8090"] = cluster.address("rm.webapp")


@stage("docs/tls.md#keys-and-certificates")
def a_java_key_store(reader: Reader) -> None:
    store = f"-keystore server.jks -storetype jks -storepass {PASSWORD} -keypass {PASSWORD}"
    reader.run(f"keytool -genkeypair -keyalg EC -dname CN=server {store}", 0)
    reader.typed = f"{PASSWORD}\n" * 3


def gather_scenes() -> dict[str, tuple[Page, list[Command]]]:
    """The commands to run, by the page or section that they share a stage with."""
    scenes: dict[str, tuple[Page, list[Command]]] = {}
    for page in PAGES:
        for command in page.commands():
            if page.name not in FOLLOWED and not command.line.startswith(tuple(ELSEWHERE)):
                section = f"{page.name}#{command.section}"
                place = section if section in STAGES else page.name
                scenes.setdefault(place, (page, []))[1].append(command)
    return scenes


SCENES = gather_scenes()


@pytest.mark.parametrize("place", SCENES)
def test_the_commands_work(place: str, weft: Weft, request: pytest.FixtureRequest) -> None:
    page, commands = SCENES[place]
    reader = Reader(page, weft, request.getfixturevalue)
    STAGES.get(place, one_idle_node)(reader)
    for command in commands:
        reader.enter(command)
    reader.finish()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (Command("", "weft apps --none"), "prints"),
        (Command("", "weft --version", "Hadoop 3"), "prints"),
        (Command("", "true"), "ELSEWHERE"),
        (Command("", "weft --version && true"), "split"),
        (Command("", "weft check --config /absent"), "stand-in"),
    ],
)
def test_a_false_or_unfit_command_fails(
    command: Command, complaint: str, weft: Weft, request: pytest.FixtureRequest
) -> None:
    with pytest.raises(AssertionError, match=complaint):
        Reader(PAGES[0], weft, request.getfixturevalue).enter(command)


def test_the_tables_here_are_current() -> None:
    lines = [command.line for page in PAGES for command in page.commands()]
    for beginning, (runner, words) in ELSEWHERE.items():
        assert any(line.startswith(beginning) for line in lines), f"no page has {beginning}"
        assert words in (ROOT / runner).read_text(), f"{runner} no longer runs {beginning}"
    for name, runner in FOLLOWED.items():
        assert f'read_blocks("{Path(name).name}")' in (ROOT / runner).read_text()
    assert STAGES.keys() <= SCENES.keys()


def test_every_link_leads_somewhere() -> None:
    def resolves(page: Page, link: str) -> bool:
        name, _, section = link.partition("#")
        target = (page.path.parent / name).resolve() if name else page.path
        return target.exists() and (not section or section in Page(target).anchors)

    links = [(page, link) for page in PAGES for link in page.links if "://" not in link]
    assert links
    assert [(page.name, link) for page, link in links if not resolves(page, link)] == []


def test_the_index_lists_every_page() -> None:
    pages = {path.name for path in ROOT.glob("docs/*.md")} - {"README.md"}
    assert pages - set(Page(ROOT / "docs/README.md").links) == set()


def quoted(pattern: str) -> list[tuple[str, str]]:
    """Each page's name with each match in the code that it quotes, or in its commands."""
    found = [
        (page.name, match)
        for page in PAGES
        for text in (*page.quotes, *(command.line for command in page.commands()))
        for match in re.findall(pattern, text)
    ]
    assert found
    return found


def test_the_files_that_are_named_exist() -> None:
    """A source file may be named from any folder above it. Capitals stand for any name."""
    folders = "bench|docs|examples|packaging|scripts|services|shim|src|tests|web|\\.ci|\\.github"
    paths = quoted(rf"(?<![\w./-])(?:(?:{folders})/[\w./*-]*|[\w/]+\.(?:[ch]|def|proto)\b(?![.-]))")
    sources = [str(path) for top in ("src", "shim", "tests") for path in (ROOT / top).rglob("*.*")]

    def exists(name: str) -> bool:
        whole = any(ROOT.glob(name.rstrip("/")))
        return whole or "NAME" in name or any(path.endswith(f"/{name}") for path in sources)

    assert [(page, name) for page, name in paths if not exists(name)] == []


def test_the_targets_that_are_named_exist() -> None:
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert [found for found in quoted(r"\bmake ([a-z][\w-]*)") if found[1] not in targets] == []


def test_the_commands_and_options_that_are_named_exist(weft: Weft) -> None:
    uses = [(page, *use.split()) for page, use in quoted(r"^(?:build/)?weft ([a-z].*?)(?: -- |$)")]
    helps = {name: weft(name, "--help").out for name in {use[1] for use in uses}}
    assert [
        (page, name, word)
        for page, name, *words in uses
        for word in words
        if word.startswith("-") and not re.search(rf" {re.escape(word)}\b", helps[name])
    ] == []


def test_wefts_own_settings_that_are_named_exist() -> None:
    """Those in a family, which ends with a name of the operator's, count by their beginning."""
    known = Page(ROOT / "docs/settings.md").quotes
    families = tuple(name.removesuffix("NAME") for name in known if name.endswith(".NAME"))
    assert [
        (page, name)
        for page, name in quoted(r"^weft\.[\w.-]+")
        if not name.startswith(families) and not any(other.startswith(name) for other in known)
    ] == []


def test_the_code_in_the_recipes_is_the_sources() -> None:
    page = Page(ROOT / "CONTRIBUTING.md")
    files = (path for path in (ROOT / "src").rglob("*") if path.suffix in (".c", ".def", ".proto"))
    source = "".join(path.read_text() for path in files)
    excerpts = page.examples("c") + page.examples("proto")
    assert excerpts
    assert [excerpt for excerpt in excerpts if excerpt not in source] == []
