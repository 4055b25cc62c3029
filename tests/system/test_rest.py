"""The ResourceManager's REST API, and the two commands that read it: `why` and `queues`."""

import json
import re
from typing import Any
from xml.etree import ElementTree

import pytest
from harness import NODE_MB, USER, Cluster, Reply, http, wait_for

SLEEP = "sleep 600"
TREE = {
    "root.queues": "p,a",
    "root.a.capacity": 25,
    "root.a.maximum-capacity": 50,
    "root.p.capacity": 75,
    "root.p.queues": "x,y",
    "root.p.x.capacity": 40,
    "root.p.y.capacity": 60,
    "root.p.y.state": "STOPPED",
}


@pytest.fixture
def empty(new_cluster: Cluster) -> Cluster:
    """A cluster without nodes, where every application waits."""
    return new_cluster.start(nodes=0)


def get(cluster: Cluster, path: str) -> Any:
    reply = cluster.rest("rm", path)
    assert reply.status == 200, reply.body
    return reply.json()


def report(cluster: Cluster, app: str) -> Any:
    return get(cluster, f"cluster/apps/{app}")["app"]


def listed(cluster: Cluster, query: str) -> list[str]:
    return [app["id"] for app in get(cluster, f"cluster/apps?{query}")["apps"].get("app", [])]


def put(cluster: Cluster, app: str, **change: object) -> Reply:
    return cluster.rest("rm", f"cluster/apps/{app}/{next(iter(change))}", "PUT", change)


def refusal(reply: Reply, status: int) -> str:
    assert reply.status == status, reply.body
    return str(reply.json()["RemoteException"]["message"])


def as_user(cluster: Cluster, user: str, path: str, method: str = "GET", body: Any = None) -> Reply:
    return http(cluster.port("rm.webapp"), f"/ws/v1/{path}?user.name={user}", method, body)


def test_an_idle_cluster(cluster: Cluster) -> None:
    info = get(cluster, "cluster/info")["clusterInfo"]
    assert (info["state"], info["haState"]) == ("STARTED", "ACTIVE")
    assert get(cluster, "cluster") == {"clusterInfo": info}
    assert get(cluster, "cluster/apps") == {"apps": {}}
    assert get(cluster, "cluster/nodes?states=lost,unhealthy") == {"nodes": {}}

    metrics = get(cluster, "cluster/metrics")["clusterMetrics"]
    assert (metrics["totalMB"], metrics["availableMB"]) == (NODE_MB, NODE_MB)
    assert (metrics["totalNodes"], metrics["activeNodes"]) == (1, 1)
    [node] = get(cluster, "cluster/nodes?states=RUNNING")["nodes"]["node"]
    assert node["id"] == cluster.address("nm1")
    assert node["nodeHTTPAddress"] == cluster.address("nm1.webapp")
    assert get(cluster, f"cluster/nodes/{node['id']}")["node"]["availMemoryMB"] == NODE_MB


def test_an_application_from_submission_to_kill(cluster: Cluster) -> None:
    app = cluster.submit(SLEEP, application_name="nightly", resource={"memory": 300, "vCores": 2})
    wait_for("its launch", lambda: report(cluster, app)["launchTime"])
    running = report(cluster, app)
    assert (running["user"], running["name"], running["queue"]) == (USER, "nightly", "root.default")
    assert (running["allocatedMB"], running["runningContainers"]) == (384, 1)
    assert get(cluster, "cluster/metrics")["clusterMetrics"]["allocatedMB"] == 384
    [attempt] = get(cluster, f"cluster/apps/{app}/appattempts")["appAttempts"]["appAttempt"]
    assert (attempt["id"], attempt["nodeId"]) == (1, cluster.address("nm1"))
    assert attempt["logsLink"] == running["amContainerLogs"]

    for _ in range(2):
        reply = put(cluster, app, state="KILLED", diagnostics="no longer needed")
        assert (reply.status, reply.json()) == (200, {"state": "KILLED"})
    killed = report(cluster, app)
    assert (killed["finalStatus"], killed["allocatedMB"]) == ("KILLED", -1)
    assert "no longer needed" in killed["diagnostics"]
    assert killed["elapsedTime"] == killed["finishedTime"] - killed["startedTime"]
    assert get(cluster, "cluster/metrics")["clusterMetrics"]["appsKilled"] == 1


def test_filters(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(nodes=0, queues=TREE)
    a = cluster.submit(SLEEP, queue="a", application_type="SPARK", application_name="first")
    b = cluster.submit(SLEEP, queue="x", application_tags={"tag": ["red", "Green"]})
    c = cluster.submit(SLEEP, queue="x")
    put(cluster, c, state="KILLED")
    expected = {
        "": [a, b, c],
        "states=accepted,NEW": [a, b],
        "state=KILLED&states=RUNNING": [c],
        "finalStatus=KILLED&limit=1": [c],
        "limit=2": [a, b],
        "queue=root.p.x": [b, c],
        "queue=a": [a],
        f"user={USER}": [a, b, c],
        "user=nobody": [],
        "applicationTypes=spark,flink": [a],
        "applicationTags=green": [b],
        "name=first": [a],
        "finishedTimeBegin=1": [c],
        "startedTimeEnd=1": [],
        "user=&queue=&limit=": [a, b, c],
    }
    assert {query: listed(cluster, query) for query in expected} == expected
    assert report(cluster, a)["resourceRequests"][0]["capability"]["memory"] == 256
    lean = get(cluster, f"cluster/apps/{a}?deSelects=resourceRequests,timeouts")["app"]
    assert set(report(cluster, a)) - set(lean) == {"resourceRequests", "timeouts"}


def test_bad_queries_get_their_cause(empty: Cluster) -> None:
    for path, status, cause in [
        ("apps?states=BOGUS", 400, "'BOGUS' is not one of NEW"),
        ("apps?finalStatus=x", 400, "finalStatus"),
        ("apps?limit=0", 400, "limit"),
        ("apps?limit=99999999999999999999", 400, "limit"),
        ("apps?startedTimeBegin=5&startedTimeEnd=4", 400, "startedTimeEnd"),
        ("apps?queue=nowhere", 400, "nowhere"),
        ("apps?deSelects=all", 400, "deSelects"),
        ("apps/bogus", 400, "bogus"),
        ("apps/application_1_0001/state", 404, "application_1_0001"),
        ("nodes?states=BOGUS", 400, "BOGUS"),
        ("nodes/localhost", 400, "localhost"),
        ("nodes/localhost:1", 404, "localhost:1"),
        ("bogus", 404, "/ws/v1/cluster/bogus"),
        ("reservation/list", 501, "does not support"),
    ]:
        assert cause in refusal(empty.rest("rm", f"cluster/{path}"), status)
    assert "Kerberos" in refusal(empty.rest("rm", "cluster/delegation-token", "DELETE"), 403)


def test_bad_submissions_name_their_field_and_leave_nothing(empty: Cluster) -> None:
    app = empty.rest("rm", "cluster/apps/new-application", "POST").json()["application-id"]
    good = {
        "application-id": app,
        "resource": {"memory": "256", "vCores": 1},
        "am-container-spec": {"commands": {"command": SLEEP}},
    }

    def launch(name: str, value: object) -> dict[str, object]:
        return {"am-container-spec": {name: value}}

    file = {"resource": "file:///a", "type": "FILE", "visibility": "PUBLIC"}
    changes: list[tuple[dict[str, object], str]] = [
        ({"application-id": None}, "application-id is missing"),
        ({"application-id": "7"}, "application-id must be"),
        ({"resource": None}, "resource is missing"),
        ({"resource": {"memory": -1}}, "resource.memory must be a whole number"),
        ({"resource": {"memory": 1.5}}, "resource.memory must be a whole number"),
        ({"resource": {"memory": NODE_MB + 1}}, str(NODE_MB)),
        ({"priority": 2**31}, "priority must be"),
        ({"unmanaged-AM": "perhaps"}, "unmanaged-AM must be true or false"),
        ({"application-name": ["a"]}, "application-name must be a string"),
        ({"am-container-spec": 3}, "am-container-spec must be an object"),
        (launch("environment", {"A": "b"}), "environment must be like"),
        (launch("environment", {"entry": [{}]}), "environment.entry[0].key is missing"),
        (launch("service-data", {"entry": {"key": "s", "value": "!"}}), "must be base64"),
        (launch("credentials", {"tokens": {"entry": {"key": "t", "value": "YQ"}}}), "a token"),
        (launch("application-acls", {"entry": {"key": "ALL"}}), "VIEW_APP or MODIFY_APP"),
        (
            launch("local-resources", {"entry": {"key": "f", "value": {**file, "type": "DIR"}}}),
            "value.type must be one of ARCHIVE, FILE, PATTERN",
        ),
    ]
    for change, cause in changes:
        assert cause in refusal(empty.rest("rm", "cluster/apps", "POST", {**good, **change}), 400)
    assert "line 1" in refusal(empty.rest("rm", "cluster/apps", "POST", b'{"queue": '), 400)
    reserved = {**good, "reservation-id": "reservation_1_0001"}
    assert "reservation" in refusal(empty.rest("rm", "cluster/apps", "POST", reserved), 501)
    assert listed(empty, "") == []

    reply = empty.rest("rm", "cluster/apps", "POST", good)
    assert reply.status == 202
    assert reply.headers["Location"].endswith(f"/ws/v1/cluster/apps/{app}")


def test_an_unknown_queue_fails_the_application(empty: Cluster) -> None:
    app = empty.submit(SLEEP, queue="nowhere")
    failed = report(empty, app)
    assert failed["state"] == "FAILED"
    assert "nowhere" in failed["diagnostics"]
    assert get(empty, f"cluster/apps/{app}/appattempts") == {"appAttempts": {}}
    assert "nowhere" in empty.weft("why", app).out


def test_queue_priority_and_state_can_be_changed(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(0, {"yarn.cluster.max-application-priority": 5}, TREE)
    app = cluster.submit(SLEEP, queue="a")
    assert put(cluster, app, queue="x").json() == {"queue": "root.p.x"}
    assert put(cluster, app, priority=9).json() == {"priority": 5}
    assert put(cluster, app, state="ACCEPTED").json() == {"state": "ACCEPTED"}

    assert "nowhere" in refusal(put(cluster, app, queue="nowhere"), 400)
    assert "priority must be" in refusal(put(cluster, app, priority="high"), 400)
    assert "KILLED" in refusal(put(cluster, app, state="FINISHED"), 400)
    assert "state is missing" in refusal(put(cluster, app, state=None), 400)
    assert get(cluster, f"cluster/apps/{app}/queue") == {"queue": "root.p.x"}
    assert get(cluster, f"cluster/apps/{app}/priority") == {"priority": 5}


def test_a_users_text_stays_text(empty: Cluster) -> None:
    name = '<b>&"\\\x1b[2J\né'
    app = empty.submit(SLEEP, application_name=name)
    assert report(empty, app)["name"] == name
    for path in ("apps", "scheduler", "metrics", f"apps/{app}"):
        target = f"/ws/v1/cluster/{path}"
        xml = http(empty.port("rm.webapp"), target, headers={"Accept": "application/xml"})
        root = ElementTree.fromstring(xml.body)
    assert root.findtext("name") == name.replace("\x1b", "\ufffd")
    assert "\x1b" not in empty.weft("why", app).out


def test_acls_hold_on_every_route(new_cluster: Cluster) -> None:
    settings = {
        "yarn.acl.enable": "true",
        "yarn.admin.acl": " admins",
        "hadoop.user.group.static.mapping.overrides": "boss=admins",
    }
    queues = {
        "root.queues": "default",
        "root.default.capacity": 100,
        "root.acl_administer_queue": " ",
        "root.acl_submit_applications": USER,
    }
    cluster = new_cluster.start(0, settings, queues)
    app = cluster.submit(SLEEP)
    path = f"cluster/apps/{app}"
    for name, value in {"state": "KILLED", "queue": "default", "priority": 1}.items():
        refusal(as_user(cluster, "stranger", f"{path}/{name}", "PUT", {name: value}), 403)
    refusal(as_user(cluster, "stranger", f"weft/apps/{app}/why"), 403)
    outline = as_user(cluster, "stranger", path).json()["app"]
    assert outline["state"] == "ACCEPTED"
    assert "allocatedMB" not in outline

    submission = {"application-id": app[:-1] + "9", "unmanaged-AM": True}
    refusal(as_user(cluster, "stranger", "cluster/apps", "POST", submission), 403)
    assert as_user(cluster, "boss", f"{path}/state", "PUT", {"state": "KILLED"}).status == 200


def test_lists_can_be_kept_to_what_the_caller_may_view(new_cluster: Cluster) -> None:
    settings = {
        "yarn.acl.enable": "true",
        "yarn.admin.acl": " ",
        "yarn.webapp.filter-entity-list-by-user": "true",
    }
    cluster = new_cluster.start(0, settings, {**TREE, "root.acl_administer_queue": " "})
    app = cluster.submit(SLEEP, queue="a")
    assert listed(cluster, "") == [app]
    assert as_user(cluster, "stranger", "cluster/apps").json() == {"apps": {}}
    for part in ("", "/appattempts", "/state", "/queue", "/priority"):
        refusal(as_user(cluster, "stranger", f"cluster/apps/{app}{part}"), 403)


def test_submission_can_be_turned_off(new_cluster: Cluster) -> None:
    setting = "yarn.webapp.enable-rest-app-submissions"
    cluster = new_cluster.start(0, {setting: "false"})
    for path in ("cluster/apps", "cluster/apps/new-application"):
        assert setting in refusal(cluster.rest("rm", path, "POST", {}), 403)


def test_a_page_of_another_site_cannot_kill(empty: Cluster) -> None:
    app = empty.submit(SLEEP)
    target = f"/ws/v1/cluster/apps/{app}/state?user.name={USER}"
    page = {"Origin": "http://other.example"}
    refusal(http(empty.port("rm.webapp"), target, "PUT", {"state": "KILLED"}, page), 403)
    assert report(empty, app)["state"] == "ACCEPTED"


def test_the_queue_tree(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(queues=TREE)
    app = cluster.submit(SLEEP, queue="a")
    wait_for("its master", lambda: report(cluster, app)["allocatedMB"])
    root = get(cluster, "cluster/scheduler")["scheduler"]["schedulerInfo"]
    a, p = root["queues"]["queue"]
    x, y = p["queues"]["queue"]
    assert (root["type"], a["type"]) == ("capacityScheduler", "capacitySchedulerLeafQueueInfo")
    assert (a["capacity"], a["maxCapacity"], a["usedCapacity"]) == (25, 50, 25)
    assert (a["maxEffectiveCapacity"]["memory"], a["numActiveApplications"]) == (NODE_MB / 2, 1)
    [user] = a["users"]["user"]
    assert (user["username"], user["resourcesUsed"]["memory"]) == (USER, 256)
    assert (x["queuePath"], x["absoluteCapacity"]) == ("root.p.x", pytest.approx(30))
    assert (x["state"], y["state"]) == ("RUNNING", "STOPPED")

    table = cluster.weft("queues").out
    assert re.search(r"^  a +RUNNING +1 GB \(25%\) +2 GB \(50%\) +256 MB +1 +1 +0$", table, re.M)
    assert re.search(r"^    y +STOPPED", table, re.M)
    queues = json.loads(cluster.weft("queues", "--json").out)["queues"]
    assert [queue["queueName"] for queue in queues] == ["root", "a", "p", "x", "y"]


@pytest.mark.parametrize(("legacy", "shown"), [("true", (0, 0.75, 75)), ("false", (75, 0, 75))])
def test_a_weight_is_reported_as_its_mode_has_it(
    new_cluster: Cluster, legacy: str, shown: object
) -> None:
    queues = {"root.queues": "a,b", "root.a.capacity": "3w", "root.b.capacity": "1w"}
    cluster = new_cluster.start(queues={**queues, "legacy-queue-mode.enabled": legacy})
    a, _ = get(cluster, "cluster/scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"]
    assert (a["capacity"], a["normalizedWeight"], a["absoluteCapacity"]) == shown


def test_templates_and_acls_are_reported_as_written(new_cluster: Cluster) -> None:
    priorities = "[user=ann max_priority=2]"
    queues = {
        "root.queues": "old,new",
        "root.old.capacity": 50,
        "root.old.auto-create-child-queue.enabled": "true",
        "root.old.leaf-queue-template.capacity": 10,
        "root.new.capacity": 50,
        "root.new.acl_application_max_priority": priorities,
        "root.new.auto-queue-creation-v2.enabled": "true",
        "root.*.auto-queue-creation-v2.leaf-template.capacity": "2w",
    }
    cluster = new_cluster.start(nodes=0, queues=queues)
    old, new = get(cluster, "cluster/scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"]
    assert old["leafQueueTemplate"]["property"] == [
        {"name": "leaf-queue-template.capacity", "value": "10"}
    ]
    assert new["autoQueueLeafTemplateProperties"]["property"] == [
        {"name": "capacity", "value": "2w"}
    ]
    assert new["autoQueueTemplateProperties"] == {}
    assert [acl["accessControlList"] for acl in new["queueAcls"]["queueAcl"]] == [
        " ",
        priorities,
        " ",
    ]


def test_progress_is_whole_only_after_a_master_has_run(cluster: Cluster) -> None:
    crashed = cluster.submit("exit 3")
    wait_for("its failure", lambda: report(cluster, crashed)["state"] == "FAILED")
    cluster.weft.start_sleeper()
    cluster.weft("kill", 2)
    assert [app["progress"] for app in get(cluster, "cluster/apps")["apps"]["app"]] == [0, 100]
    assert [app["progress"] for app in cluster.apps()] == [0, 100]


def test_long_lists_arrive_whole(new_cluster: Cluster) -> None:
    names = [f"q{number}" for number in range(200)]
    queues = {"root.queues": ",".join(names), **{f"root.{name}.capacity": 0.5 for name in names}}
    cluster = new_cluster.start(nodes=0, queues=queues)
    apps = [cluster.submit(SLEEP, queue=name) for name in names]
    assert cluster.rest("rm", "cluster/apps").headers["Transfer-Encoding"] == "chunked"
    assert listed(cluster, "") == apps
    root = get(cluster, "cluster/scheduler")["scheduler"]["schedulerInfo"]
    assert [queue["queueName"] for queue in root["queues"]["queue"]] == names


def test_why_follows_the_limit_that_binds(empty: Cluster) -> None:
    first = empty.submit(SLEEP, resource={"memory": NODE_MB // 2, "vCores": 1})
    second = empty.submit(SLEEP)
    [wait] = get(empty, f"weft/apps/{first}/why")["app"]["waits"]
    assert (wait["master"], wait["reason"]) == (True, "no-nodes")
    assert wait["size"] == {"memory": NODE_MB // 2, "vCores": 1}

    empty.start_node("nm1")
    wait_for("the first master", lambda: report(empty, first)["allocatedMB"])
    assert "waits for no container" in empty.weft("why", first).out
    [wait] = json.loads(empty.weft("why", "2", "--json").out)["waits"]
    assert wait["setting"].endswith("maximum-am-resource-percent")
    assert (wait["queue"], wait["limit"]["memory"]) == ("root.default", NODE_MB // 2)
    assert f"Its master (256 MB, 1 vcore) waits:\n  {wait['text']}" in empty.weft("why", second).out


def test_why_and_queues_explain_their_own_failures(empty: Cluster) -> None:
    assert "name one application" in empty.weft("why", status=2).err
    assert "application_1_0001" in empty.weft("why", "application_1_0001", status=1).err
    empty.stop("rm")
    assert empty.address("rm.webapp") in empty.weft("queues", status=1).err
