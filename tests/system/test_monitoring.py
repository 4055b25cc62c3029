"""/metrics, /jmx, /conf, the history of use and the audit log, on both daemons."""

import json
import re
from typing import Any
from xml.etree import ElementTree

import pytest
from harness import NODE_MB, USER, Cluster, Reply, Weft, http, wait_for
from pair import ADMIN_PROTOCOL, BY_USER, Pair, Refusal, call

SLEEP = "sleep 600"
SAMPLE = re.compile(r'(\w+)(?:\{((?:\w+="(?:[^"\\\n]|\\["\\n])*",?)+)\})? ([-+.e\d]+)')
RM_BEANS = "Hadoop:service=ResourceManager,name="
TWO_QUEUES = {"root.queues": "default,b", "root.default.capacity": 75, "root.b.capacity": 25}


def page(cluster: Cluster, daemon: str, target: str, accept: str = "*/*") -> Reply:
    return http(cluster.port(f"{daemon}.webapp"), target, headers={"Accept": accept})


def scrape(cluster: Cluster, daemon: str = "rm") -> dict[str, float]:
    """By name and labels, as written. Each series must be new, and follow its own family."""
    reply = page(cluster, daemon, "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples, family = {}, "none"
    for line in reply.body.decode().splitlines():
        if line.startswith("#"):
            family = line.split()[2]
            continue
        series, value = line.rsplit(" ", 1)
        assert SAMPLE.fullmatch(line) and series.startswith(family) and series not in samples, line
        samples[series] = float(value)
    return samples


def beans(cluster: Cluster, daemon: str, query: str) -> Any:
    return page(cluster, daemon, f"/jmx?{query}", "application/xml").json()["beans"]


def audit(text: str) -> list[dict[str, str]]:
    lines = (re.fullmatch(r"\S+ \w+ +\w+\.[RN]MAuditLogger: (.*)", n) for n in text.splitlines())
    return [dict(pair.split("=") for pair in line[1].split("\t")) for line in lines if line]


def deeds(text: str) -> list[tuple[str, str, str]]:
    return [(line["USER"], line["OPERATION"], line["RESULT"]) for line in audit(text)]


def kill(cluster: Cluster, app: str) -> None:
    assert cluster.rest("rm", f"cluster/apps/{app}/state", "PUT", {"state": "KILLED"}).status == 200


def test_figures_follow_the_work(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(queues=TWO_QUEUES)
    running = cluster.submit(SLEEP, queue="b", resource={"memory": 512, "vCores": 1})
    cluster.submit(SLEEP, queue="b", resource={"memory": 2048, "vCores": 1})
    wait_for("a launch", lambda: scrape(cluster, "nm1")['weft_node_containers{state="running"}'])

    in_b = 'queue="root.b",partition=""'
    expected = {
        "weft_resourcemanager_active": 1,
        'weft_nodes{state="RUNNING"}': 1,
        'weft_partition_resources{partition="",resource="memory-mb"}': NODE_MB,
        f'weft_queue_guaranteed_resources{{{in_b},resource="memory-mb"}}': NODE_MB / 4,
        f'weft_queue_allocated_resources{{{in_b},resource="memory-mb"}}': 512,
        'weft_queue_apps{queue="root",state="ACCEPTED"}': 2,
        'weft_queue_apps{queue="root.default",state="ACCEPTED"}': 0,
        'weft_waiting_apps{reason="master-limit"}': 1,
        f'weft_queue_waiting_apps{{{in_b},reason="master-limit"}}': 1,
        'weft_grant_latency_seconds_bucket{kind="master",le="+Inf"}': 1,
        f"weft_queue_grants_total{{{in_b}}}": 1,
    }
    samples = scrape(cluster)
    assert {name: samples.get(name) for name in expected} == expected
    assert samples['weft_rpc_calls_total{port="tracker"}'] > 0
    assert samples["weft_loop_turn_cpu_seconds_count"] > 0

    [queue] = beans(cluster, "rm", f"qry={RM_BEANS}QueueMetrics,q1=b,q0=root")
    assert (queue["tag.Queue"], queue["AllocatedMB"], queue["AppsPending"]) == ("root.b", 512, 2)
    [root] = beans(cluster, "rm", f"qry={RM_BEANS}QueueMetrics,q0=root")
    assert root["ActiveApplications"] == queue["ActiveApplications"] == 1
    [info] = beans(cluster, "rm", "qry=*:name=RMNM*,*")
    [node] = json.loads(info["LiveNodeManagers"])
    assert (node["NodeId"], node["UsedMemoryMB"]) == (cluster.address("nm1"), 512)
    [own] = beans(cluster, "nm1", "qry=Hadoop:service=NodeManager,name=NodeManagerMetrics")
    assert (own["ContainersRunning"], own["AllocatedGB"], own["AvailableGB"]) == (1, 1, 3)
    present = cluster.rest("rm", "weft/history").json()["samples"][-1]
    assert (present["total"][0], present["used"][0], present["appsWaiting"]) == (NODE_MB, 512, 2)

    kill(cluster, running)
    killed = 'weft_node_containers_ended_total{outcome="killed"}'
    wait_for("its end", lambda: scrape(cluster, "nm1")[killed])
    assert scrape(cluster)['weft_queue_apps_ended_total{queue="root.b",state="KILLED"}'] == 1
    container = running.replace("application", "container") + "_01_000001"
    on_node = [n for n in audit(cluster.daemons["nm1"].err) if n["CONTAINERID"] == container]
    assert {line["USER"] for line in on_node} == {USER}
    assert [line["OPERATION"] for line in on_node] == [
        "Start Container Request",
        "Container Finished - Killed",
    ]


def test_a_restart_does_not_count_its_history_again(new_cluster: Cluster) -> None:
    store = {
        "yarn.resourcemanager.recovery.enabled": "true",
        "weft.store.dir": new_cluster.weft.directory / "store",
    }
    cluster = new_cluster.start(0, store)
    kill(cluster, cluster.submit(SLEEP))
    cluster.submit(SLEEP)
    names = ("weft_apps_submitted_total", 'weft_apps_ended_total{state="KILLED"}')
    assert [scrape(cluster)[name] for name in names] == [2, 1]
    cluster.stop("rm")
    cluster.start_resourcemanager()
    assert len(cluster.apps()) == 2
    assert [scrape(cluster)[name] for name in names] == [1, 0]


def test_many_queues_are_cut_and_their_waits_kept(new_cluster: Cluster) -> None:
    names = [f"q{number}" for number in range(400)]
    queues = {"root.queues": ",".join(names), **{f"root.{n}.capacity": 0.25 for n in names}}
    cluster = new_cluster.start(0, {"weft.metrics.max-queue-partitions": 300}, queues)
    cluster.submit(SLEEP, queue="q399")
    samples = scrape(cluster)
    assert samples["weft_queues_truncated"] == 1
    assert sum(name.startswith("weft_queue_containers{") for name in samples) == 300
    assert samples['weft_queue_waiting_apps{queue="root",partition="",reason="no-nodes"}'] == 1
    assert len(beans(cluster, "rm", "qry=Hadoop:name=QueueMetrics,*")) == 401


def test_choosing_beans_and_settings(new_cluster: Cluster) -> None:
    settings = {"db.password": "hunter2", "db.url": "u:${db.password}", "note": "<${user.name}>"}
    cluster = new_cluster.start(settings=settings)
    assert beans(cluster, "rm", "qry=java.lang:*") == []
    used = f"get={RM_BEANS}ClusterMetrics::UtilizedMB"  # of the machine, with no container
    wait_for("the node's load", lambda: beans(cluster, "rm", used)[0]["UtilizedMB"])
    [bean] = beans(cluster, "rm", f"get={RM_BEANS}ClusterMetrics::NumActiveNMs")
    assert (list(bean), bean["NumActiveNMs"]) == (["name", "modelerType", "NumActiveNMs"], 1)
    for query, status in {"get=*:*::Nothing": 404, "get=a:b=c": 400, "qry=Hadoop": 400}.items():
        assert page(cluster, "rm", f"/jmx?{query}").status == status

    for daemon in ("rm", "nm1"):
        as_xml, as_json = (page(cluster, daemon, "/conf", a) for a in ("*/*", "application/json"))
        assert b"hunter2" not in as_xml.body + as_json.body
        rows = ElementTree.fromstring(as_xml.body)
        written = {row.findtext("name"): row.findtext("value") for row in rows}
        assert [written[name] for name in settings] == ["******", "******", "<${user.name}>"]
        expanded = {row["key"]: row["value"] for row in as_json.json()["properties"]}
        assert [expanded[name] for name in settings] == ["<redacted>", "<redacted>", f"<{USER}>"]
    assert page(cluster, "rm", "/conf?name=note", "application/json").json() == {
        "property": {"key": "note", "value": f"<{USER}>", "isFinal": False}
        | {"resource": "yarn-site.xml"}
    }
    assert page(cluster, "rm", "/conf?name=nothing").status == 404


def test_the_audit_log_has_changes_and_refusals(new_cluster: Cluster) -> None:
    path = new_cluster.weft.directory / "audit.log"
    settings = {"weft.audit.file": path, "yarn.acl.enable": "true", "yarn.admin.acl": USER}
    cluster = new_cluster.start(0, settings, {**TWO_QUEUES, "root.acl_administer_queue": " "})
    app = cluster.submit("echo my-secret")
    cluster.submit(SLEEP, queue="x\tRESULT=SUCCESS\nUSER=root")
    cluster.rest("rm", f"cluster/apps/{app}")
    cluster.rest("rm", f"cluster/apps/{app}/queue", "PUT", {"queue": "b"})
    target = f"/ws/v1/cluster/apps/{app}/state?user.name=eve&delegation=my-secret"
    assert http(cluster.port("rm.webapp"), target, "PUT", {"state": "KILLED"}).status == 403
    cluster.weft("kill", app)
    call(cluster.port("rm.admin"), ADMIN_PROTOCOL, "refreshQueues")
    with pytest.raises(Refusal):
        call(cluster.port("rm.admin"), ADMIN_PROTOCOL, "refreshNodes", user="eve")
    assert "AuditLogger" not in cluster.stop("rm").err

    text = path.read_text()
    assert deeds(text) == [
        (USER, "Submit Application Request", "SUCCESS"),
        (USER, "Application Finished - Failed", "FAILURE"),
        (USER, "Submit Application Request", "FAILURE"),
        (USER, "Move Application Request", "SUCCESS"),
        ("eve", "Kill Application Request", "FAILURE"),
        (USER, "Application Finished - Killed", "SUCCESS"),
        (USER, "Kill Application Request", "SUCCESS"),
        (USER, "refreshQueues", "SUCCESS"),
        ("eve", "refreshNodes", "FAILURE"),
    ]
    lines = audit(text)
    assert len(lines) == len(text.splitlines()) and "my-secret" not in text
    for line, queue in ((lines[0], "root.default"), (lines[3], "root.b"), (lines[6], "root.b")):
        assert (line["APPID"], line["QUEUENAME"], line["IP"]) == (app, queue, "127.0.0.1")


def test_a_standby_answers_for_itself(weft: Weft) -> None:
    pair = Pair(weft, None)
    pair.start(nodes=0)
    samples = scrape(pair, "rm2")
    assert samples["weft_resourcemanager_active"] == 0
    assert not any(name.startswith("weft_queue") for name in samples)
    assert [bean["State"] for bean in beans(pair, "rm2", f"qry={RM_BEANS}RM*")] == ["standby"]
    assert (
        pair.ask("rm2", "/conf?name=yarn.resourcemanager.ha.id").json()["property"]["value"]
        == "rm2"
    )
    pair.transition("rm1", "Standby", BY_USER)
    assert [(line["OPERATION"], line["TARGET"]) for line in audit(pair.daemons["rm1"].err)] == [
        ("transitionToActive", "RM"),
        ("transitionToActive", "AdminService"),
        ("transitionToStandby", "RM"),
        ("transitionToStandby", "AdminService"),
    ]
    pair.close()


def test_a_partition_has_figures_of_its_own(new_cluster: Cluster) -> None:
    access = {f"{queue}.accessible-node-labels.gpu.capacity": 100 for queue in ("root", "root.b")}
    lists = {"root.b.accessible-node-labels": "gpu", "root.default.accessible-node-labels": " "}
    cluster = new_cluster.start(
        1, {"yarn.node-labels.enabled": "true"}, TWO_QUEUES | access | lists
    )
    gpu = {"nodeLabelInfo": [{"name": "gpu"}]}
    assert cluster.rest("rm", "cluster/add-node-labels", "POST", gpu).status == 200
    cluster.rest("rm", f"cluster/nodes/{cluster.address('nm1')}/replace-labels?labels=gpu", "POST")
    cluster.submit(SLEEP, queue="b", am_container_node_label_expression="gpu")
    held = 'weft_queue_containers{queue="root.b",partition="gpu"}'
    wait_for("a grant", lambda: scrape(cluster)[held])
    assert held.replace("root.b", "root.default") not in scrape(cluster)
    in_gpu = beans(cluster, "rm", f"qry={RM_BEANS}PartitionQueueMetrics,partition=gpu,*")
    assert [(bean.get("tag.Queue"), bean["AllocatedMB"]) for bean in in_gpu] == [
        (None, 256),
        ("root", 256),
        ("root.b", 256),
    ]
    added, replaced = audit(cluster.daemons["rm"].err)[:2]
    assert (added["OPERATION"], replaced["OPERATION"]) == (
        "addToClusterNodeLabels",
        "replaceLabelsOnNode",
    )
    assert "gpu" in added["DETAILS"] and "gpu" in replaced["DETAILS"]


@pytest.mark.parametrize("authorises", [True, False])
def test_instruments_can_be_kept_for_administrators(new_cluster: Cluster, authorises: bool) -> None:
    cluster = new_cluster.start(
        settings={
            "hadoop.security.authorization": str(authorises).lower(),
            "hadoop.security.instrumentation.requires.admin": "true",
            "hadoop.user.group.static.mapping.overrides": "olga=ops;ann=staff",
            "yarn.admin.acl": " ops",
        }
    )
    for daemon in ("rm", "nm1"):
        for target in ("/conf", "/jmx", "/metrics"):
            assert page(cluster, daemon, f"{target}?user.name=olga").status == 200
            reply = page(cluster, daemon, f"{target}?user.name=ann")
            assert reply.status == (403 if authorises else 200)


def test_replies_carry_the_operators_headers(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(
        settings={
            "hadoop.http.header.Strict-Transport-Security": "\n  max-age=9;\npreload\n",
            "hadoop.http.header.no: name": "x",
        }
    )
    for daemon in ("rm", "nm1"):
        for target in ("/conf", "/absent"):
            headers = page(cluster, daemon, target).headers
            assert headers["Strict-Transport-Security"] == "max-age=9; preload"
            assert "no" not in headers
