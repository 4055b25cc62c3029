"""Preemption of real containers, on the configurations that docs/preemption.md shows."""

import json
import re
from typing import Any
from xml.etree import ElementTree

import pytest
from harness import ROOT, USER, Cluster, Process, Settings, wait_for

PAGE = (ROOT / "docs/preemption.md").read_text()
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption"
MONITOR = "yarn.resourcemanager.scheduler.monitor"
SCHEDULERS = "org.apache.hadoop.yarn.server.resourcemanager.scheduler"
HASTE = {f"{PREEMPTION}.monitoring_interval": 50, f"{PREEMPTION}.max_wait_before_kill": 100}


def block(label: str) -> str:
    """The text of the page's one fenced block with that label."""
    (text,) = re.findall(rf"^```\w+ {re.escape(label)}\n(.*?)^```$", PAGE, re.M | re.S)
    return str(text)


def properties(label: str) -> dict[str, str]:
    root = ElementTree.fromstring(block(label))
    return {each.findtext("name", ""): each.findtext("value", "") for each in root}


SITE = properties("file=yarn-site.xml")
QUEUES = {
    name.removeprefix("yarn.scheduler.capacity."): value
    for name, value in properties("file=capacity-scheduler.xml").items()
}


def contend(cluster: Cluster, borrower: str) -> tuple[Process, Process]:
    """Application 1 fills the node from that queue, and then 2 asks for a quarter, in batch."""
    sleeper = ["sh", "-c", "echo up; exec sleep 600"]
    first = cluster.weft.start("run", "-n", 4, "--queue", borrower, *sleeper)
    first.wait_for("four containers", lambda: first.out.count("up") == 4)
    second = cluster.weft.start("run", "--queue", "batch", *sleeper)
    second.wait_for_text("application_")
    return first, second


def report(cluster: Cluster) -> Any:
    return json.loads(cluster.weft("preemption", "--json").out)


def test_protection_is_inherited_and_explained_as_the_page_shows(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(settings=SITE | HASTE, queues=QUEUES)
    assert cluster.weft("check").out == "0 errors, 0 warnings\n"
    assert cluster.weft("queues").out.endswith(block("output=queues"))
    contend(cluster, "serving")
    wait_for("the reason", lambda: block("output=why") in cluster.weft("why", 2).out)
    assert report(cluster)["plans"] == []


@pytest.mark.parametrize("borrower", ["adhoc", "reports"])
def test_a_kill_names_the_claimant_and_is_counted(new_cluster: Cluster, borrower: str) -> None:
    cluster = new_cluster.start(settings=SITE | HASTE, queues=QUEUES)
    first, second = contend(cluster, borrower)
    second.wait_for_text("up\n")
    victim, claimant = (app["id"] for app in cluster.apps())
    shown = re.sub(
        r"application_\w+ of user ann", f"{claimant} of user {USER}", block("output=kill")
    )
    first.wait_for_text(shown.strip())

    app = cluster.rest("rm", f"cluster/apps/{victim}").json()["app"]
    assert (app["numNonAMContainerPreempted"], app["numAMContainerPreempted"]) == (1, 0)
    assert (app["preemptedResourceMB"], app["preemptedResourceVCores"]) == (1024, 1)
    assert "has killed 1 since" in cluster.weft("preemption").out


@pytest.mark.parametrize(
    ("setting", "value", "headline", "outlook"),
    [
        ("max_wait_before_kill", 600000, "is making room for 1 container", "is making room"),
        ("observe_only", "true", "would make room for 1 container", "observe_only"),
    ],
)
def test_plans_are_listed_before_any_kill(
    new_cluster: Cluster, setting: str, value: object, headline: str, outlook: str
) -> None:
    settings = SITE | HASTE | {f"{PREEMPTION}.{setting}": value}
    cluster = new_cluster.start(settings=settings, queues=QUEUES)
    contend(cluster, "adhoc")
    (plan,) = wait_for("a plan", lambda: report(cluster)["plans"])
    assert ("remainingMillis" in plan) == (setting != "observe_only")
    text = cluster.weft("preemption").out
    assert headline in text
    row = (
        r"container_\w+ +root\.adhoc +1 GB, 1 vcore +application_\d+_0002 +root\.batch +guarantee$"
    )
    assert re.search(row, text, re.M)
    assert outlook in cluster.weft("why", 2).out
    assert report(cluster)["containersPreempted"] == 0


def test_where_lists_are_filtered_a_stranger_sees_no_plan(new_cluster: Cluster) -> None:
    settings = SITE | HASTE | {f"{PREEMPTION}.max_wait_before_kill": 600000}
    settings |= {"yarn.acl.enable": "true", "yarn.webapp.filter-entity-list-by-user": "true"}
    queues = QUEUES | {"root.acl_administer_queue": "boss"}
    cluster = new_cluster.start(settings=settings | {"yarn.admin.acl": "boss"}, queues=queues)
    contend(cluster, "adhoc")
    wait_for("a plan", lambda: report(cluster)["plans"])
    guest = {**cluster.weft.env, "HADOOP_USER_NAME": "guest"}
    assert json.loads(cluster.weft("preemption", "--json", env=guest).out)["plans"] == []


def test_the_fair_example(new_cluster: Cluster) -> None:
    new_cluster.conf.mkdir()
    allocations = block("file=fair-scheduler.xml example=fair")
    (new_cluster.conf / "fair-scheduler.xml").write_text(allocations)
    settings = properties("file=yarn-site.xml example=fair") | {
        "yarn.resourcemanager.scheduler.class": f"{SCHEDULERS}.fair.FairScheduler",
        "yarn.scheduler.fair.waitTimeBeforeKill": 100,
    }
    cluster = new_cluster.start(settings=settings)
    row = r"^root\.prod\.serving +protected +allowPreemptionFrom of queue root\.prod$"
    assert re.search(row, cluster.weft("queues").out, re.M)
    first, second = contend(cluster, "adhoc")
    second.wait_for_text("up\n")
    first.wait_for_text("(rule fair-share)")


def test_a_changed_queue_file_is_taken_up_unless_it_is_bad(new_cluster: Cluster) -> None:
    settings = SITE | HASTE
    settings["yarn.scheduler.capacity.queue.auto.refresh.monitoring-interval"] = 50
    settings[f"{MONITOR}.policies"] = (
        f"{SCHEDULERS}.capacity.QueueConfigurationAutoRefreshPolicy,org.apache.hadoop.yarn.server."
        "resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy"
    )
    cluster = new_cluster.start(settings=settings, queues=QUEUES)
    _, second = contend(cluster, "serving")
    cluster.configure(settings, QUEUES | {"root.prod.capacity": "perhaps"})
    cluster.daemons["rm"].wait_for_text("perhaps")
    assert cluster.weft("queues").out.endswith(block("output=queues"))
    cluster.configure(settings, QUEUES | {"root.prod.disable_preemption": "false"})
    second.wait_for_text("up\n")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({f"{PREEMPTION}.total_preemption_per_round": 1.5}, "total_preemption_per_round"),
        ({f"{PREEMPTION}.monitoring_interval": 0}, "monitoring_interval"),
        ({f"{PREEMPTION}.intra-queue-preemption.preemption-order-policy": "x"}, "priority_first"),
        ({f"{MONITOR}.policies": "ProportionalCapacityPremptionPolicy"}, "did you mean"),
    ],
)
def test_a_bad_setting_stops_the_start(
    new_cluster: Cluster, settings: Settings, cause: str
) -> None:
    new_cluster.configure({**SITE, **settings}, QUEUES)
    complaint = new_cluster.weft("resourcemanager", status=1).err
    assert re.search(rf"yarn-site\.xml:\d+.*{cause}", complaint)


def test_check_warns_of_a_switch_while_the_monitor_is_off(new_cluster: Cluster) -> None:
    new_cluster.configure(queues=QUEUES)
    warning = rf"root\.prod\.disable_preemption.* has no effect until {MONITOR}\.enable is true"
    assert re.search(warning, new_cluster.weft("check").out)


def test_the_page_has_each_setting_with_its_default() -> None:
    reference = (ROOT / "docs/settings.md").read_text()
    defaults = dict(re.findall(r"^\| `([^`]+)`[^|]*\|[^|]*\| `?([^|`]*)`? \|", reference, re.M))
    prefix, listed = "", {}
    for line in PAGE[PAGE.index("## Settings") : PAGE.index("## Differences")].splitlines():
        if heading := re.match(r"\| (?:Below `(.*)`|In a `queue`) \|", line):
            prefix = heading[1] or ""
        elif row := re.match(r"\| `([^`]+)` \| (?:`([^`]*)` )?\|", line):
            listed[prefix + row[1]] = row[2] or ""
    listed[f"{MONITOR}.policies"] = defaults[f"{MONITOR}.policies"]  # too long for a cell
    assert listed.items() <= defaults.items()
    assert {name for name in defaults if re.match(r"yarn\..*preemption", name)} <= listed.keys()
