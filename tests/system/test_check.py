"""`weft check`, and the page of settings."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, ROOT, Cluster, Process, Settings, Weft, write_xml

PREFIX = "yarn.scheduler.capacity."
FAIR = {
    "yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager."
    "scheduler.fair.FairScheduler"
}
QUEUES = {
    "root.queues": "etl,adhoc",
    "root.etl.capacity": 75,
    "root.adhoc.capacity": 25,
    "root.adhoc.maximum-capacity": 50,
    "user-limit-factor": 2,
}


def check(
    weft: Weft,
    *words: str,
    site: Settings | None = None,
    queues: Settings | None = None,
    status: int = 0,
) -> Process:
    """Line 7 of capacity-scheduler.xml is the first of `queues` that is not in QUEUES."""
    directory = weft.directory / "conf"
    write_xml(directory / "yarn-site.xml", site or {})
    named = {PREFIX + name: value for name, value in {**QUEUES, **(queues or {})}.items()}
    write_xml(directory / "capacity-scheduler.xml", named)
    return weft("check", "--config", "conf", *words, status=status)


def table_of(result: Process) -> dict[str, list[str]]:
    rows = [re.split(r"  +", line.strip()) for line in result.out.split("\n\n")[1].splitlines()]
    return {row[0]: row[1:] for row in rows}


def test_a_sound_configuration(weft: Weft) -> None:
    result = check(weft)
    assert (result.out, result.err) == ("0 errors, 0 warnings\n", "")


def test_json(weft: Weft) -> None:
    report = json.loads(check(weft, "--json", "--nodes=4x1G").out)
    assert report["findings"] == []
    guarantees = {queue["queuePath"]: queue["guarantee"]["memory-mb"] for queue in report["queues"]}
    assert guarantees == {"root": 4096, "root.etl": 3072, "root.adhoc": 1024}
    broken = check(weft, "--json", site={"yarn.resourcemanager.address": "rm:http"}, status=1)
    (finding,) = json.loads(broken.out)["findings"]
    assert (finding["severity"], finding["line"]) == ("error", 2)


def test_every_finding_has_its_place_and_errors_come_last(weft: Weft) -> None:
    site = {"yarn.resourcemanager.address": "rm:http", "yarn.acl.enabled": "true"}
    queues = {"root.etl.capacity": 80, "root.etl.maximum-capactiy": 90, "root.etl.state": "ON"}
    lines = check(weft, site=site, queues=queues, status=1).out.splitlines()
    assert [line.split(": ")[:2] for line in lines[:-1]] == [
        ["conf/capacity-scheduler.xml:7", "warning"],
        ["conf/yarn-site.xml:3", "warning"],
        ["conf/capacity-scheduler.xml:2", "error"],
        ["conf/capacity-scheduler.xml:8", "error"],
        ["conf/yarn-site.xml:2", "error"],
    ]
    assert f"did you mean {PREFIX}root.etl.maximum-capacity?" in lines[0]
    assert "add up to 105" in lines[2]
    assert lines[-1] == "3 errors, 2 warnings"


def test_warnings_do_not_fail(weft: Weft) -> None:
    queues = {"root.old.capacity": 5, "root.adhoc.user-limit-factor": 1, "fail-slowly": "true"}
    out = check(weft, queues=queues).out
    assert "there is no queue root.old" in out
    assert "one user gets at most 25% of the cluster, though the queue may have 50%" in out
    assert "fail-slowly: Weft ignores this setting" in out


@pytest.mark.parametrize(
    ("daemon", "name", "value"),
    [
        ("resourcemanager", "yarn.scheduler.minimum-allocation-mb", "1G"),
        ("resourcemanager", "yarn.resourcemanager.nodes.include-path", "/"),
        ("resourcemanager", "hadoop.user.group.static.mapping.overrides", "a=b=c"),
        ("resourcemanager", "hadoop.rpc.protection", "secrecy"),
        ("resourcemanager", PREFIX + "queue-mappings", "u:ann:absent"),
        ("nodemanager", "yarn.nodemanager.local-dirs", "hdfs://nn/a"),
        ("nodemanager", "yarn.nodemanager.default-container-executor.log-dirs.permissions", "9"),
    ],
)
def test_what_stops_a_daemon_is_an_error(weft: Weft, daemon: str, name: str, value: str) -> None:
    out = check(weft, daemon, site={name: value}, status=1).out
    assert out.startswith(f"conf/yarn-site.xml:2: error: {name}: ")
    assert name in weft(daemon, "--config", "conf", status=1).err


def test_one_daemon_is_not_failed_for_the_other(weft: Weft) -> None:
    check(weft, "resourcemanager", site={"yarn.nodemanager.vmem-pmem-ratio": "x"})
    check(weft, "nodemanager", queues={"root.etl.capacity": 1})


def test_a_host_file_may_be_on_another_machine(weft: Weft) -> None:
    out = check(weft, site={"yarn.resourcemanager.nodes.include-path": "absent"}).out
    assert "warning: yarn.resourcemanager.nodes.include-path: " in out


def test_nodes_show_what_each_queue_would_get(weft: Weft) -> None:
    queues = {"root.etl.user-limit-factor": 0.5}
    assert table_of(check(weft, "--nodes", "6x64G", "--nodes=1x16384", queues=queues)) == {
        "QUEUE": ["STATE", "GUARANTEE", "MAXIMUM", "ONE USER", "MASTERS", "APPS"],
        "root": ["RUNNING", "400 GB (100%)", "400 GB (100%)", "-", "-", "-"],
        "etl": ["RUNNING", "300 GB (75%)", "400 GB (100%)", "150 GB", "40 GB", "7500"],
        "adhoc": ["RUNNING", "100 GB (25%)", "200 GB (50%)", "200 GB", "20 GB", "2500"],
    }


def test_nodes_show_each_type_that_counts(weft: Weft) -> None:
    calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    site = {"yarn.resource-types": "gpu", PREFIX + "resource-calculator": calculator}
    table = table_of(check(weft, "--nodes", "4x64G,16,gpu=2", site=site))
    assert table["adhoc"][1] == "64 GB, 16 vcores, 2 gpu (25%)"


def test_the_fair_scheduler(weft: Weft) -> None:
    allocations = weft.directory / "conf/fair-scheduler.xml"
    allocations.parent.mkdir()
    allocations.write_text(
        "<allocations>\n<queue name='a'><weight>3</weight></queue>\n"
        "<queue name='b'><userMaxAppsDefault>1</userMaxAppsDefault></queue>\n</allocations>"
    )
    result = check(weft, "--nodes", "4x10G,4", site=FAIR)
    assert "fair-scheduler.xml:3: warning: <userMaxAppsDefault>: ignored here" in result.out
    assert table_of(result)["a"][3].startswith("30 GB")


def test_a_changed_allocation_file_is_loaded_and_a_bad_one_is_not(new_cluster: Cluster) -> None:
    allocations = new_cluster.weft.directory / "allocations.xml"
    allocations.write_text("<allocations><queue name='first'/></allocations>")
    new_cluster.configure({**FAIR, "yarn.scheduler.fair.allocation.file": allocations})
    daemon = new_cluster.weft.start("resourcemanager")
    daemon.wait_for("its port", lambda: new_cluster.listens("rm"))
    allocations.write_text("<allocations>\n<queue name='half'/>")
    daemon.wait_for_text("allocations.xml:2: not well-formed")
    assert "first" in new_cluster.weft("queues").out
    allocations.write_text("<allocations><queue name='second'/></allocations>")
    daemon.wait_for("the new queue", lambda: "second" in new_cluster.weft("queues").out)
    daemon.stop()


def test_twenty_thousand_queues(weft: Weft) -> None:
    names = [f"q{i}" for i in range(20_000)]
    queues = {f"root.etl.{name}.capacity": "1w" for name in names}
    queues |= {"root.etl.queues": ",".join(names), "user-limit-factor": "-1"}
    queues |= {"global-queue-max-application": "10"}
    table = table_of(check(weft, "--nodes", "2000x40G", queues=queues))
    assert table["q19999"][1] == "3 GB (0.00375%)"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--nodes", "10"], "not COUNTxSIZE"),
        (["--nodes", "0x1G"], "not COUNTxSIZE"),
        (["--nodes", "1x1G,many"], '"many" is not an amount'),
        (["--nodes", "1x1G,gpu=1"], 'does not list "gpu"'),
        (["--nodes", "200001x1G"], "at most 200000 nodes"),
        (["nodemanager", "--nodes", "1x1G"], "only the resourcemanager has"),
        (["conf"], "a directory goes after --config"),
    ],
)
def test_a_mistake_is_named(weft: Weft, words: list[str], complaint: str) -> None:
    assert complaint in check(weft, *words, status=2).err


def test_there_must_be_a_directory(weft: Weft) -> None:
    assert "name a directory" in weft("check", status=2).err
    assert "absent: error: cannot read" in weft("check", "--config", "absent", status=1).out


def test_the_page_of_settings_is_current() -> None:
    made = subprocess.check_output(PROGRAM.with_name("settings-page"))
    assert made == Path(ROOT, "docs/settings.md").read_bytes(), "run `make docs`"
