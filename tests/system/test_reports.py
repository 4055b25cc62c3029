"""`weft status`, `usage`, `top` in a pipe, the filters of `apps`, and `move`."""

import json
import re
from typing import Any

from harness import USER, Cluster, Weft, wait_for

QUEUES = {
    "root.queues": "etl,adhoc",
    "root.etl.queues": "daily",
    "root.etl.capacity": 50,
    "root.etl.daily.capacity": 100,
    "root.adhoc.capacity": 50,
    "root.acl_administer_queue": "boss",
}


def as_json(weft: Weft, *words: object, **options: Any) -> Any:
    return json.loads(weft(*words, "--json", **options).out)


def test_status_leads_with_what_is_wrong(cluster: Cluster) -> None:
    weft = cluster.weft
    failed = cluster.submit("echo oops >&2; exit 3", max_app_attempts=2, application_name="bad")
    wait_for("its end", lambda: cluster.apps()[0]["state"] == "FAILED")
    text = weft("status", 1).out
    assert text.startswith(f"{failed} (bad) has ended: FAILED.\n  ")
    assert "oops" in text.partition("\nUser ")[0]
    assert re.search(r"^ +1  FAILED .*\n +2  FAILED .*\n\nAttempt 1 ended:", text, re.MULTILINE)
    assert "Logs       weft logs 1\n" in text

    run = weft.start("run", "-n", 2, "--memory=3G", "sh", "-c", "echo in; sleep 60")
    run.wait_for("a container", lambda: run.out)
    text = weft("status", 2).out
    assert re.match(r".* is RUNNING, 0% done.\n\n1 container at .*3 GB.* waits:\n  \S", text)
    assert "Holds      3 GB and 1 vcore, in 1 container\n" in text
    assert re.search(rf"^container_\w+ +{cluster.address('nm1')} +3 GB +1 ", text, re.MULTILINE)
    status = as_json(weft, "status", 2)
    assert [len(status[name]) for name in ("waits", "attempts", "containers")] == [1, 1, 1]
    assert status["pageUrl"].endswith(f"{cluster.address('rm.webapp')}/cluster/app/{status['id']}")

    top = weft("top").out
    assert re.search(r"^Memory  \[\|{18} {6}\]  75%  3 GB of 4 GB$", top, re.MULTILINE)
    assert re.search(rf"^  default +RUNNING .*\n\nID .*\n{status['id']} +RUNNING ", top, re.M)
    assert [app["id"] for app in as_json(weft, "top")["apps"]] == [status["id"]]
    for command in ("status", "why"):
        assert "`weft apps --all`" in weft(command, "1700000000000_9", status=1).err


def test_status_lists_ten_containers_in_order_unless_all_are_asked_for(cluster: Cluster) -> None:
    weft = cluster.weft
    run = weft.start("run", "-n", 11, "--memory=128M", "sh", "-c", "echo in; exec sleep 600")
    run.wait_for("the containers", lambda: run.out.count("in\n") == 11)
    every = re.findall(r"^container_\w+", weft("status", 1, "--all").out, re.M)
    assert len(every) == 11 and every == sorted(every)
    text = weft("status", 1).out
    assert re.findall(r"^container_\w+", text, re.M) == every[:10]
    assert "\nand 1 more, which --all lists\n" in text


def test_filters_and_moving(new_cluster: Cluster) -> None:
    acls = {"yarn.acl.enable": "true", "yarn.admin.acl": "boss"}
    cluster, weft = new_cluster.start(0, acls, QUEUES), new_cluster.weft
    cluster.submit("true", queue="daily", application_name="Load-7", application_type="SPARK")
    cluster.submit("true", queue="adhoc", application_tags={"tag": ["night"]})
    third = cluster.submit("true", queue="adhoc")
    assert as_json(weft, "kill", 3) == {"apps": [{"id": third, "killed": True}]}

    def listed(*words: str) -> list[int]:
        return [int(app["id"][-4:]) for app in as_json(weft, "apps", *words)["apps"]]

    assert listed("--queue=etl") == listed("--queue=root.etl.daily") == listed("--name=load") == [1]
    assert listed("--type=spark") == listed("--name=*-?") == [1]
    assert listed("--tag=night") == listed("--limit=1") == listed("-q", "adhoc") == [2]
    assert listed("--state=killed,failed") == listed("--state=ENDED") == [3]
    assert listed("--state=waiting", "--user", USER) == listed("--since=0s") == [1, 2]
    assert listed("--since=1h") == [1, 2, 3]
    assert listed("--queue=et") == listed("--user=nobody") == []
    assert "no application fits" in weft("apps", "--user=nobody").err

    assert weft("move", 1, "adhoc").out.endswith(" from root.etl.daily to root.adhoc\n")
    assert as_json(weft, "move", 1, "daily")["queue"] == "root.etl.daily"
    assert "`weft queues`" in weft("move", 1, "nowhere", status=1).err
    assert "has ended: KILLED" in weft("move", 3, "daily", status=1).err

    guest = {**weft.env, "HADOOP_USER_NAME": "guest"}
    assert "You called as guest" in weft("move", 1, "adhoc", env=guest, status=1).err
    partial = weft("status", 1, env=guest, status=1)
    assert "is ACCEPTED" in partial.out and "guest may not view" in partial.err
    assert "3 applications that guest may not view" in weft("usage", env=guest).out


def test_usage_adds_up_and_owns_up(new_cluster: Cluster) -> None:
    settings = {"yarn.resourcemanager.max-completed-applications": 2}
    cluster, weft = new_cluster.start(1, settings, QUEUES), new_cluster.weft
    for user, queue in (("ann", "daily"), ("bob", "adhoc")):
        weft("run", "--queue", queue, "sleep", 0.1, env={**weft.env, "HADOOP_USER_NAME": user})
    usage = as_json(weft, "usage")
    apps = cluster.rest("rm", "cluster/apps").json()["apps"]["app"]
    for kind, member in (("users", "user"), ("queues", "queue")):
        spent = {account["name"]: account["memorySeconds"] for account in usage[kind]}
        assert spent == {app[member]: app["memorySeconds"] for app in apps}
    assert usage["total"]["memorySeconds"] > 0 and usage["unknownApps"] == 0
    assert as_json(weft, "usage", "--until=2001-01-01")["users"] == []
    assert as_json(weft, "usage", "--user=ann")["total"]["apps"] == 1

    weft("run", "--queue=adhoc", "true")
    text = weft("usage", "--since=1d").out
    assert "has forgotten 1 application" in text and "\nann " not in text
    assert re.search(r"^root\.adhoc +2 +<?[\d.]+ +100% ", text, re.MULTILINE)
    assert as_json(weft, "usage")["completeSince"] == apps[1]["finishedTime"]
