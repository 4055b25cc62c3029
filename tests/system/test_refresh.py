"""`weft refresh`."""

from pathlib import Path

import pytest
from harness import HOST, Cluster, Weft, wait_for, write_xml

RM = "yarn.resourcemanager"
CAPACITY = "yarn.scheduler.capacity.root"


def test_queues_change_whole_or_not_at_all(new_cluster: Cluster) -> None:
    cluster = new_cluster.start(nodes=0)
    file = cluster.conf / "capacity-scheduler.xml"
    queues = {f"{CAPACITY}.queues": "default,etl", f"{CAPACITY}.default.capacity": 60}
    write_xml(file, {**queues, f"{CAPACITY}.etl.capacity": "much"})
    assert "capacity-scheduler.xml:" in cluster.weft("refresh", "queues", status=1).err
    assert "etl" not in cluster.weft("queues").out

    write_xml(file, {**queues, f"{CAPACITY}.etl.capacity": 40})
    assert cluster.weft("refresh", "Queues").out == "refreshed queues\n"
    assert "etl" in cluster.weft("queues").out


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ("", "DECOMMISSIONED"),
        ("--drain", "DECOMMISSIONING"),
        ("--drain --timeout -1", "DECOMMISSIONING"),
        ("--drain --timeout 1", "DECOMMISSIONED"),
    ],
)
def test_a_busy_node_is_excluded(
    new_cluster: Cluster, tmp_path: Path, options: str, state: str
) -> None:
    excluded = tmp_path / "excluded"
    cluster = new_cluster.start(settings={f"{RM}.nodes.exclude-path": excluded})
    cluster.weft.start_sleeper()
    excluded.write_text(HOST)
    cluster.weft("refresh", "nodes", *options.split())
    wait_for(state, lambda: state in cluster.weft("nodes").out)
    if state == "DECOMMISSIONED":
        assert "tells this node to stop" in cluster.daemons.pop("nm1").finish().err


def test_each_part_is_its_method_and_is_for_administrators(new_cluster: Cluster) -> None:
    settings = {"yarn.acl.enable": "true", "yarn.admin.acl": "ops"}
    cluster = new_cluster.start(nodes=0, settings=settings)
    for part, method in {
        "queues": "refreshQueues",
        "nodes": "refreshNodes",
        "node-sizes": "refreshNodesResources",
        "max-priority": "refreshClusterMaxPriority",
        "admins": "refreshAdminAcls",
        "service-acls": "refreshServiceAcls",
        "proxy-users": "refreshSuperUserGroupsConfiguration",
        "groups": "refreshUserToGroupsMappings",
    }.items():
        guest, ops = ({**cluster.weft.env, "HADOOP_USER_NAME": name} for name in ("guest", "ops"))
        assert f"call {method}," in cluster.weft("refresh", part, env=guest, status=1).err
        if part != "service-acls":  # which is refused while hadoop.security.authorization is off
            assert cluster.weft("refresh", part, env=ops).out == f"refreshed {part}\n"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "name one part"),
        ("queues nodes", "name one part"),
        ("queus", "queues"),
        ("queues --drain", "are for `weft refresh nodes`"),
        ("nodes --timeout 5", "goes with --drain"),
        ("nodes --drain --timeout soon", "--timeout"),
    ],
)
def test_a_mistake_on_the_command_line(weft: Weft, words: str, complaint: str) -> None:
    assert complaint in weft("refresh", *words.split(), status=2).err
