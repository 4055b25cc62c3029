"""Node labels, from the commands, the REST API and the nodes themselves."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from harness import PATIENCE, PROGRAM, ROOT, Cluster, Settings, Weft, http, wait_for, write_xml

PROVIDER = "yarn.nodemanager.node-labels.provider"
DISTRIBUTED = {"yarn.node-labels.configuration-type": "distributed"}
MERGED: dict[str, object] = {
    "weft.node-labels.merge.accel": "gpu,fpga",
    "weft.node-labels.tags": "ssd",
}
QUEUES = {
    "root.queues": "default,plain",
    "root.default.capacity": 50,
    "root.default.accessible-node-labels.accel.capacity": 100,
    "root.plain.capacity": 50,
    "root.plain.accessible-node-labels": " ",
}


def enabled(weft: Weft, more: Settings | None = None) -> Settings:
    return {
        "yarn.node-labels.enabled": "true",
        "yarn.node-labels.fs-store.root-dir": f"file://{weft.directory}/labels",
        **(more or {}),
    }


def labels_of(cluster: Cluster, node: str) -> Any:
    return (
        cluster.rest("rm", f"cluster/nodes/{cluster.address(node)}")
        .json()["node"]
        .get("nodeLabels", [])
    )


def selected(weft: Weft, *words: str) -> set[str]:
    return {n["id"] for n in json.loads(weft("labels", "select", "--json", *words).out)["nodes"]}


@pytest.fixture
def labelled(new_cluster: Cluster) -> Cluster:
    """nm1 has ssd and gpu, nm2 has fpga, and nm3 has none."""
    weft = new_cluster.weft
    cluster = new_cluster.start(3, enabled(weft, MERGED), QUEUES)
    weft("labels", "add", "gpu,fpga", "ssd")
    weft("labels", "set", cluster.address("nm1"), "ssd&gpu")
    weft("labels", "set", cluster.address("nm2"), "fpga")
    return cluster


def test_the_worked_example_gives_the_figures_in_the_manual(weft: Weft) -> None:
    out = subprocess.check_output(
        [ROOT / "examples/labels", PROGRAM], env=weft.env, text=True, timeout=PATIENCE
    )
    rows = [re.sub(r"[\d.]+ s$", "", line) for line in out.splitlines()]
    manual = Path(ROOT, "docs/labels.md").read_text()
    assert len(rows) == 3
    assert [row for row in rows if f"\n{row}" not in manual] == []


def test_containers_run_where_the_expression_holds(labelled: Cluster, weft: Weft) -> None:
    for expression, node in (("gpu & ssd", "nm1"), ("accel & !ssd", "nm2"), ("!ssd", "nm3")):
        run = weft("run", "--label", expression, "sh", "-c", "echo $NM_PORT")
        assert int(run.out) == labelled.port(node)
        assert selected(weft, expression, "--queue", "default") == {labelled.address(node)}
    assert "try 'accel&ssd'" in weft("labels", "select", "ssd", "--queue", "default").out
    usable = weft("labels", "select", "gpu", "--queue", "default").out
    assert re.search(rf"^{labelled.address('nm1')} +ssd,gpu +accel .* yes$", usable, re.M)
    assert re.search(r"share of:\n\nPARTITION .*\naccel +8 GB ", usable)
    assert "narrow" not in weft("labels", "select", "ssd", "--queue", "plain").out
    assert "no label gpx" in weft("run", "--label", "gpx", "true", status=125).err
    assert "root.plain" in weft("labels", "select", "gpu", "--queue", "plain", status=1).err
    assert "is expected" in weft("labels", "select", "gpu &", status=1).err


def test_the_listings_show_use_and_waiting(labelled: Cluster, weft: Weft) -> None:
    weft.start_sleeper("--label", "gpu")
    weft.start("run", "--label", "fpga&ssd", "true").wait_for_text("waiting for")
    text = weft("labels").out
    assert re.search(r"^accel +merge of gpu,fpga +accel +2 +1 GB of 8 GB", text, re.M)
    assert re.search(r"^ssd +tag +- +1 +1 GB of 4 GB", text, re.M)
    assert re.search(r"^accel +2 +1 GB of 8 GB +1 of 16 +1 +1 +no$", text, re.M)
    assert re.search(
        rf"^{labelled.address('nm1')} +ssd,gpu +accel ", weft("labels", "nodes").out, re.M
    )
    assert re.search(
        r"Partition accel .*\nroot.default +8 GB +8 GB +1 GB +1 +1$", weft("queues").out, re.S
    )
    assert "label fpga&ssd; partition accel) waits" in weft("why", 2).out
    app = labelled.rest("rm", f"cluster/apps/{labelled.apps()[0]['id']}").json()["app"]
    usages = app["resourceInfo"]["resourceUsagesByPartition"]
    assert {u["partitionName"]: u["used"]["memory"] for u in usages} == {"": 0, "accel": 1024}
    metrics = labelled.rest("rm", "cluster/metrics").json()["clusterMetrics"]
    assert metrics["totalMB"] == 4096
    assert metrics["totalClusterResourcesAcrossPartition"]["memory"] == 3 * 4096


@pytest.mark.parametrize("by_queue", [True, False])
def test_a_master_takes_a_default_label(new_cluster: Cluster, weft: Weft, by_queue: bool) -> None:
    site = {**MERGED, "yarn.resourcemanager.node-labels.am.default-node-label-expression": "gpu"}
    queue = {"root.default.default-node-label-expression": "gpu"}
    cluster = new_cluster.start(
        1, enabled(weft, MERGED if by_queue else site), {**QUEUES, **(queue if by_queue else {})}
    )
    weft("labels", "add", "gpu")
    weft("labels", "set", "127.0.0.1", "gpu")
    app = cluster.submit(f"touch {weft.directory}/ran")
    wait_for("the master", (weft.directory / "ran").exists)
    assert cluster.rest("rm", f"cluster/apps/{app}").json()["app"]["amNodeLabelExpression"] == "gpu"


def test_an_answered_change_survives_a_crash(labelled: Cluster, weft: Weft) -> None:
    assert "no node is registered as later" in weft("labels", "set", "later", "gpu").err
    labelled.crash("rm")
    labelled.start_resourcemanager()
    wait_for("the node", lambda: labelled.node_state("nm1") == "RUNNING")
    assert labels_of(labelled, "nm1") == ["ssd", "gpu"]
    assert re.search(r"^later +gpu .* not registered$", weft("labels", "nodes").out, re.M)


def test_changes_are_confirmed_in_json(new_cluster: Cluster, weft: Weft) -> None:
    new_cluster.start(0, enabled(weft))

    def change(*words: str) -> Any:
        return json.loads(weft("labels", "--json", *words).out)

    assert change("add", "gpu,ssd") == {"added": ["gpu", "ssd"]}
    assert change("set", "a,b:1", "gpu") == {"nodes": ["a", "b:1"], "labels": ["gpu"]}
    assert change("remove", "ssd") == {"removed": ["ssd"]}
    assert [label["name"] for label in change()["labels"]] == ["gpu"]


def test_a_store_of_version_1_is_read(new_cluster: Cluster, weft: Weft) -> None:
    """The fixture is never written again: a new version of the format gets one beside it."""
    shutil.copytree(ROOT / "tests/fixtures/label-store-1", weft.directory / "labels")
    new_cluster.start(0, enabled(weft))
    labels = json.loads(weft("labels", "--json").out)["labels"]
    assert {each["name"]: each["exclusive"] for each in labels} == {
        "fpga": True,
        "gpu": True,
        "logged": False,
        "spot": False,
        "ssd": True,
    }
    assignments = json.loads(weft("labels", "nodes", "--json").out)["assignments"]
    assert {each["id"]: each["labels"] for each in assignments} == {
        "node1": ["ssd", "gpu"],
        "node1:8041": [],
        "node2": ["fpga"],
        "node3:8041": ["gpu", "spot"],
    }


def test_a_refused_change_changes_nothing(labelled: Cluster, weft: Weft) -> None:
    before = weft("labels", "nodes").out, weft("labels").out
    for words, cause in (
        (["add", "new", "accel"], "weft.node-labels.merge.accel"),
        (["add", "new", "a b"], "a b"),
        (["add", "--shared", "gpu"], "cannot be changed"),
        (["remove", "ssd", "gpu"], "cannot be removed"),
        (["set", labelled.address("nm3"), "gpu", "nosuch"], "no label nosuch"),
        (["set", labelled.address("nm3"), "accel"], f"{labelled.address('nm3')}: accel is a merge"),
    ):
        assert cause in weft("labels", *words, status=1).err
    (weft.directory / "labels").rename(weft.directory / "away")
    assert "cannot be stored" in weft("labels", "add", "new", status=1).err
    assert (weft("labels", "nodes").out, weft("labels").out) == before


def test_mistakes_on_the_command_line(weft: Weft) -> None:
    for words, cause in (
        (["labels", "selct"], "did you mean select?"),
        (["labels", "add"], "needs a label"),
        (["labels", "nodes", "--queue", "q"], "--queue goes with select"),
        (["local", "--label", "a b"], "--label"),
        (["local", "--label", "a", "--tag", "b"], "no --label gives a node b"),
        (["local", "--label", "a", "--merge", "a"], "NAME=LABEL"),
        (["local", "--label", "a", "--label", "b", "--nodes", "1"], "only 1"),
    ):
        assert cause in weft(*words, status=2).err


def test_without_labels_it_says_what_to_set(cluster: Cluster, weft: Weft) -> None:
    assert "yarn.node-labels.enabled" in weft("labels").err
    assert "yarn.node-labels.enabled" in weft("labels", "add", "gpu", status=1).err


def test_hadoops_rest_calls(new_cluster: Cluster, weft: Weft) -> None:
    cluster = new_cluster.start(settings=enabled(weft, {"yarn.admin.acl": "boss"}))
    node = cluster.address("nm1")

    def post(path: str, body: object = None) -> int:
        return cluster.rest("rm", f"cluster/{path}", "POST", body).status

    def get(path: str) -> Any:
        return cluster.rest("rm", f"cluster/{path}").json()

    new = {"nodeLabelInfo": [{"name": "x", "exclusivity": "true"}, {"name": "y"}]}
    stranger = "/ws/v1/cluster/add-node-labels?user.name=stranger"
    assert http(cluster.port("rm.webapp"), stranger, "POST", new).status == 403
    assert post("add-node-labels", {"nodeLabelInfo": {}}) == 400
    assert post("add-node-labels", new) == 200
    x, y = {"name": "x", "exclusivity": "true"}, {"name": "y", "exclusivity": "false"}
    assert [each["name"] for each in get("get-node-labels")["nodeLabelInfo"]] == ["x", "y"]

    assert post(f"nodes/{node}/replace-labels?labels=z") == 400
    assert post(f"nodes/{node}/replace-labels?labels=y&labels=x") == 200
    assert get(f"nodes/{node}/get-labels") == {"nodeLabelInfo": [y, x]}
    assert (
        post("replace-node-to-labels", {"nodeToLabels": {"nodeId": "127.0.0.1", "labels": "x"}})
        == 200
    )
    entries = get("get-node-to-labels")["nodeToLabels"]["entry"]
    assert entries == [{"key": key, "value": {"nodeLabelInfo": x}} for key in ("127.0.0.1:0", node)]
    mapping = get("label-mappings?labels=x")["labelsToNodes"]["entry"]
    assert (mapping["key"], mapping["value"]["nodes"]) == (x, ["127.0.0.1:0", node])
    assert [each["activeNMs"] for each in get("get-rm-node-labels")["nodeLabelInfo"]] == [
        "0",
        "1",
        "0",
    ]
    assert post("remove-node-labels?labels=x") == 200
    assert get(f"nodes/{node}/get-labels") == {}


def test_a_node_reports_the_labels_in_its_configuration(new_cluster: Cluster, weft: Weft) -> None:
    own = {
        PROVIDER: "Config",
        f"{PROVIDER}.configured-node-partition": " gpu & ssd ",
        f"{PROVIDER}.fetch-interval-ms": 50,
        "yarn.nodemanager.node-labels.resync-interval-ms": 100,
    }
    cluster = new_cluster.start(settings=enabled(weft, {**DISTRIBUTED, **own}))
    cluster.daemons["nm1"].wait_for_text("refuses the node's labels: the cluster has no label gpu")
    weft("labels", "add", "gpu", "ssd")
    wait_for("the labels", lambda: labels_of(cluster, "nm1") == ["gpu", "ssd"])
    assert "is distributed" in weft("labels", "set", "127.0.0.1", "gpu", status=1).err
    site = weft.directory / "nm1/conf/yarn-site.xml"
    site.write_text(site.read_text().replace("gpu &amp; ", ""))
    wait_for("the change", lambda: labels_of(cluster, "nm1") == ["ssd"])


def test_a_node_reports_what_its_script_prints(new_cluster: Cluster, weft: Weft) -> None:
    output = weft.directory / "printed"
    output.write_bytes(b"NODE_PARTITION:old\r\nnoise\r\n NODE_PARTITION: gpu\r\n")
    own = {
        PROVIDER: "script",
        f"{PROVIDER}.script.path": "/bin/cat",
        f"{PROVIDER}.script.opts": output,
        f"{PROVIDER}.fetch-interval-ms": 50,
    }
    cluster = new_cluster.start(0, enabled(weft, {**DISTRIBUTED, **own}))
    weft("labels", "add", "gpu", "ssd")
    cluster.start_node("nm1")
    assert labels_of(cluster, "nm1") == ["gpu"]
    output.unlink()
    cluster.daemons["nm1"].wait_for_text("labels stay as they are")
    assert labels_of(cluster, "nm1") == ["gpu"]
    output.write_text("NODE_PARTITION:ssd&gpu", encoding="utf-8-sig")
    wait_for("the change", lambda: labels_of(cluster, "nm1") == ["ssd", "gpu"])


def test_a_node_cannot_label_itself_unless_that_is_allowed(
    new_cluster: Cluster, weft: Weft
) -> None:
    own = {PROVIDER: "config", f"{PROVIDER}.configured-node-partition": "gpu"}
    cluster = new_cluster.start(0, enabled(weft, own))
    weft("labels", "add", "gpu")
    cluster.start_node("nm1")
    cluster.daemons["nm1"].wait_for_text("is not distributed")
    assert labels_of(cluster, "nm1") == []


def test_check_finds_the_traps(new_cluster: Cluster, weft: Weft) -> None:
    queues = {
        "root.queues": "a,b,c",
        **{f"root.{name}.capacity": share for name, share in zip("abc", (50, 25, 25), strict=True)},
        "root.a.accessible-node-labels": "accel",
        "root.b.accessible-node-labels": "gpu",
        "root.b.accessible-node-labels.gpu.capacity": 100,
        "root.c.default-node-label-expression": "!ssd",
    }
    new_cluster.configure(enabled(weft, MERGED), queues)
    text = weft("check").out
    for cause in (
        "root.a may use accel but has no capacity there, so its asks would wait for ever",
        "gpu is merged into accel, so root.b may not use it",
        "gpu.capacity: has no effect, because gpu is merged into accel",
        "no queue has both access to accel and capacity there",
        "before going back to Hadoop, which has no merges",
        "before going back to Hadoop, which has no expressions",
    ):
        assert re.search(rf"\.xml:\d+: warning: .*{cause}", text), text
    assert "root.c may use" not in text
    assert not (weft.directory / "labels").exists()


def test_check_and_the_start_refuse_alike(labelled: Cluster, weft: Weft) -> None:
    labelled.stop("rm")
    assert "(nodes or hosts with several: 1)" in weft("check").out
    for wrong, cause in (
        ({"weft.node-labels.merge.ssd": "x"}, "weft.node-labels.merge.ssd"),
        (
            {"yarn.node-labels.fs-store.root-dir": "s3a://bucket/labels"},
            "only in a local directory",
        ),
    ):
        labelled.configure(enabled(weft, wrong))
        assert cause in weft("check", status=1).out
        assert cause in weft("resourcemanager", status=1).err
    write_xml(labelled.conf / "yarn-site.xml", {**labelled.site, PROVIDER: "com.example.Labels"})
    assert "Java class" in weft("check", "nodemanager", status=1).out
