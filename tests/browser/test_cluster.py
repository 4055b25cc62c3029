"""Queues and nodes, and what the pages say when they cannot show them."""

import re

from harness import USER, Cluster, Weft, wait_for
from pair import BY_USER, Pair
from playwright.sync_api import expect
from visit import Local, Visit


def ui_of(cluster: Cluster, name: str = "rm") -> str:
    return f"http://{cluster.address(f'{name}.webapp')}/ui/"


def test_nodes_and_queues_by_partition(local: Local, visit: Visit) -> None:
    with local.job("trainer", "--label", "gpu", "--queue", "lab", "--memory", "2G"):
        page = visit.open(f"{local.ui}#/queues")
        page.get_by_role("link", name="gpu").click()
        bar = page.get_by_role("row", name="lab").get_by_role("img")
        expect(bar).to_have_accessible_name(re.compile("^Uses 2 GB; .* at most 4 GB$"))
        page.get_by_role("link", name="Nodes").click()
        expect(page.get_by_role("region", name="Default partition")).to_contain_text("1 node")
        page.get_by_role("link", name="By label").click()
        expect(page.get_by_role("region", name="No label")).to_contain_text("1 node")
        page.get_by_role("region", name="gpu").get_by_role("link", name="50% of 4 GB").click()
        expect(page.get_by_role("region", name="Containers")).to_contain_text("trainer")


def test_capacity_queues_a_failure_and_access(new_cluster: Cluster, visit: Visit) -> None:
    queues = {
        "root.queues": "default,prod",
        "root.acl_administer_queue": " ",
        "root.default.capacity": 75,
        "root.prod.capacity": 25,
        "root.prod.maximum-capacity": 50,
        "root.prod.disable_preemption": "true",
    }
    settings = {
        "yarn.acl.enable": "true",
        "yarn.admin.acl": USER,
        "yarn.resourcemanager.scheduler.monitor.enable": "true",
    }
    cluster = new_cluster.start(1, settings, queues)
    app = cluster.submit("exit 7")
    wait_for("the failure", lambda: cluster.apps()[0]["state"] == "FAILED")
    page = visit.open(f"{ui_of(cluster)}#/queues")
    prod = page.get_by_role("row", name="prod")
    expect(prod.get_by_role("img")).to_have_accessible_name("Uses 0; guaranteed 1 GB; at most 2 GB")
    expect(prod).to_contain_text("protected")
    expect(page.get_by_role("row", name="default")).not_to_contain_text("protected")
    page.get_by_role("button", name="Children of root").click()
    expect(prod).to_have_count(0)

    visit.open(f"{ui_of(cluster)}#/apps/{app}")
    expect(page.get_by_role("main")).to_contain_text("dr.who may not view more")
    page.keyboard.press("u")
    page.get_by_label("Your user name").fill(USER)
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Timeline")).to_be_visible()
    expect(page.get_by_role("region", name="Why it failed")).to_contain_text("exitCode: 7")


def test_a_large_cluster(new_cluster: Cluster, visit: Visit) -> None:
    leaves = [f"team{number}" for number in range(200)]
    queues = {"root.queues": "org", "root.org.capacity": 100, "root.org.queues": ",".join(leaves)}
    queues |= {f"root.org.{leaf}.capacity": 0.5 for leaf in leaves}
    page = visit.open(f"{ui_of(new_cluster.start(0, None, queues))}#/queues?scale=fit")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="Children of root.org").click()
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("1–100 of 202")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("101–200 of 202")

    idle = {"state": "RUNNING", "rack": "/r", "partition": "", "containers": 0, "used": [0, 0]}
    nodes = [{"id": f"n{number}:1", "capacity": [1024, 1], **idle} for number in range(10_000)]
    page.route("**/weft/ui/nodes", lambda route: route.fulfill(json={"nodes": nodes}))
    page.get_by_role("link", name="Nodes").click()
    page.locator("canvas").hover(position={"x": 20, "y": 4})
    expect(page.locator("canvas")).to_have_attribute("title", "n2:1\n0% of 1 GB")
    expect(rows).to_have_count(50)
    page.get_by_role("searchbox").fill("n9876")
    expect(rows).to_have_count(1)


def test_it_says_when_the_server_is_a_standby_or_away(weft: Weft, visit: Visit) -> None:
    visit.expects_refusals = True
    pair = Pair(weft, None)
    pair.configure()
    for name in ("rm1", "rm2"):
        pair.start_manager(name)
    page = visit.open(f"{ui_of(pair, 'rm1')}#/queues")
    expect(page.get_by_role("status")).to_contain_text("is a standby")
    pair.transition("rm2", "Active", BY_USER)
    visit.allow(ui_of(pair, "rm2"))
    page.get_by_role("link", name="Go to the active one").click()
    expect(page).to_have_url(f"{ui_of(pair, 'rm2')}#/queues")
    expect(page.get_by_role("row", name="default")).to_be_visible()
    pair.stop("rm2")
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    expect(page.get_by_role("row", name="default")).to_be_visible()


def test_an_open_cluster_is_called_so_on_every_page(local: Local, visit: Visit) -> None:
    page = visit.open(f"{local.ui}#/nodes")
    expect(page.get_by_role("region", name="Default partition")).to_be_visible()
    expect(page.locator(".exposure")).to_have_count(0)
    warning = {"exposure": "Anyone who reaches it can run commands."}
    page.route(
        "**/weft/ui/summary", lambda route: route.fulfill(json=route.fetch().json() | warning)
    )
    page.get_by_role("link", name="Queues").click()
    expect(page.locator(".exposure")).to_have_text(warning["exposure"])
    page.unroute_all(behavior="wait")
