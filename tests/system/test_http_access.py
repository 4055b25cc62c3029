"""Every route in the daemons' tables, for every kind of caller, against the rule stated here."""

import re
from collections.abc import Iterator

from harness import ROOT, wait_for
from secure_web import ACLS, QUEUES, Realm, WebCluster

# Whom each rule admits. Whoever has not logged in is admitted by none.
ADMITS = {
    "user": {"mallory", "alice", "boss"},
    "owner": {"alice", "boss"},
    "administrator": {"boss"},
    "queue-administrator": {"mallory"},
}
PORTS = {
    "ACTIVE_ROUTES": "rm.webapp",
    "OWN_ROUTES": "rm.webapp",
    "PROXY_ROUTES": "pages",
    "routes": "nm1.webapp",
}
MACROS = {
    "CLUSTER": "/ws/v1/cluster",
    "APP": "/ws/v1/cluster/apps/{app}",
    "ATTEMPT": "/ws/v1/cluster/apps/{app}/appattempts/{attempt}",
    "PROXY_PATH": "/proxy/",
}

# Lines of a port, a rule, a method, a prefix, and what may follow that; "." is nothing.
RULES = """
rm.webapp user GET /ws/v1/cluster . /info /metrics /userinfo /appstatistics /apps /nodes
rm.webapp user GET /ws/v1/cluster/nodes/{node} . /get-labels
rm.webapp user GET /ws/v1/cluster/scheduler . -overview /activities /bulk-activities
rm.webapp user GET /ws/v1/cluster/ get-node-labels get-rm-node-labels get-node-to-labels
rm.webapp user GET /ws/v1/cluster/ label-mappings reservation/list
rm.webapp user GET /ws/v1/cluster/scheduler-conf . /format /version
rm.webapp user PUT /ws/v1/cluster/scheduler-conf .
rm.webapp user POST /ws/v1/cluster/ scheduler-conf/validate scheduler/logs reservation/{change}
rm.webapp user POST /ws/v1/cluster/ apps apps/new-application
rm.webapp user POST /ws/v1/cluster/delegation-token . /expiration
rm.webapp user DELETE /ws/v1/cluster/delegation-token .
rm.webapp user GET /ws/v1/weft/ draining history partitions preemption preemption/queues
rm.webapp user GET /ws/v1/weft/labels . /nodes /select
rm.webapp user GET /ws/v1/weft/ui/ active summary queues apps nodes nodes/{node}/containers
rm.webapp user GET / . isActive conf jmx metrics logLevel logs prom stacks
rm.webapp user GET /ui . /{file} /{folder}/{file}
rm.webapp user GET /cluster . /cluster /scheduler /nodes/* /nodelabels /apps /apps/{state}
rm.webapp user GET /cluster /app/{app}/* /appattempt/{attempt} /container/{container}
rm.webapp user GET /proxy/redirect/{app}/* .
rm.webapp user PUT /proxy/redirect/{app}/* .
rm.webapp owner GET /ws/v1/cluster/apps/{app} . /appattempts /state /queue /priority
rm.webapp owner GET /ws/v1/cluster/apps/{app} /timeouts /timeouts/{type}
rm.webapp owner PUT /ws/v1/cluster/apps/{app} /state /queue /priority /timeout
rm.webapp owner GET /ws/v1/cluster/apps/{app}/appattempts/{attempt} . /containers
rm.webapp owner GET /ws/v1/cluster/apps/{app}/appattempts/{attempt} /containers/{container}
rm.webapp owner GET /ws/v1/cluster/scheduler/app-activities/{app} .
rm.webapp owner POST /ws/v1/cluster/containers/{container}/signal/{command} .
rm.webapp owner GET /ws/v1/weft/ apps/{app}/why apps/{app}/timeline ui/apps/{app}/containers
rm.webapp owner GET /ws/v1/weft/nodes/{node} /apps/{app}/logs /containers/{container}/logs/{file}
rm.webapp owner GET /proxy/{app}/* .
rm.webapp owner PUT /proxy/{app}/* .
rm.webapp queue-administrator GET /ws/v1/cluster/queues/{queue}/access .
rm.webapp administrator POST /ws/v1/cluster/nodes/{node} /resource /replace-labels
rm.webapp administrator POST /ws/v1/cluster/ add-node-labels remove-node-labels
rm.webapp administrator POST /ws/v1/cluster/ replace-node-to-labels
pages owner GET /proxy/{app}/* .
pages owner PUT /proxy/{app}/* .
nm1.webapp user GET / . conf jmx metrics
nm1.webapp user GET /node . /node /allApplications /allContainers
nm1.webapp user GET /ws/v1/node . /info /apps /containers /auxiliaryservices /resources/{type}
nm1.webapp user PUT /ws/v1/node /auxiliaryservices /yarn/sysfs/{user}/{app}
nm1.webapp owner GET /ws/v1/node /apps/{app} /containerlogs/{container}/{file}
nm1.webapp owner GET /ws/v1/node/containers/{container} . /logs /logs/{file}
nm1.webapp owner GET /ws/v1/weft/apps/{app}/logs .
nm1.webapp owner GET /node /application/{app} /container/{container}
nm1.webapp owner GET /node/containerlogs/{container}/{user} . /{file}
"""

Route = tuple[str, str, str]  # a port, a method and a pattern


def stated_rules() -> dict[Route, str]:
    lines = (line.split() for line in RULES.strip().splitlines())
    return {
        (port, method, prefix + end.strip(".")): rule
        for port, rule, method, prefix, *ends in lines
        for end in ends
    }


def routes_in_the_source() -> Iterator[Route]:
    for path in (ROOT / "src").rglob("*.c"):
        for name, rows in re.findall(r"HttpRoute (\w+)\[\] = {(.*?)\n};", path.read_text(), re.S):
            found = re.findall(r'METHOD_(\w+),\s+((?:\s*(?:"[^"]*"|\w+))+)', rows)
            assert len(found) == rows.count("METHOD_")
            for method, words in found:
                parts = (word.strip('"') if '"' in word else MACROS[word] for word in words.split())
                yield PORTS[name], method, "".join(parts)


def target_of(pattern: str, cluster: WebCluster, app: str) -> str:
    """A change that is admitted then fails, for lack of a body or of a known signal."""
    names = {
        "app": app,
        "attempt": app.replace("application", "appattempt") + "_000001",
        "container": app.replace("application", "container") + "_01_000001",
        "node": cluster.address("nm1"),
        "queue": "root.other",
        "user": "alice",
    }
    return re.sub(r"{(\w+)}|\*", lambda match: names.get(match[1], "x"), pattern)


def test_every_route_has_a_stated_rule() -> None:
    assert set(routes_in_the_source()) == set(stated_rules())


def test_every_route_keeps_its_rule(plain: WebCluster, web_realm: Realm) -> None:
    settings = {
        "weft.web-proxy.port": plain.port("pages"),
        "yarn.webapp.filter-entity-list-by-user": "true",
    }
    web_realm.start(plain, 1, settings)
    app = plain.submit("sleep 600")
    wait_for("the master", lambda: b"RUNNING" in plain.rest("nm1", "node/containers").body)
    cookies = {user: plain.log_in(ticket) for user, ticket in web_realm.tickets.items()}
    wrong = []
    for (port, method, pattern), rule in stated_rules().items():
        target = target_of(pattern, plain, app) + "?user.name=boss"
        for each in (method, "HEAD", "OPTIONS"):
            assert plain.ask(port, target, each).status == 401, (port, each, pattern)
        for user, cookie in cookies.items():
            reply = plain.ask(port, target, method, Cookie=cookie)
            assert reply.status not in (401, 405, 500), (port, method, pattern, reply.body)
            assert b"serves nothing at" not in reply.body or "/ui/" in pattern
            if (reply.status != 403) != (user in ADMITS[rule]):
                wrong.append((port, method, pattern, user, reply.status))
    assert wrong == []


def test_without_spnego_a_kerberised_cluster_only_shows_what_is_public(
    plain: WebCluster, web_realm: Realm
) -> None:
    plain.weft.env.update(web_realm.tickets["alice"])
    settings = {
        "weft.web-proxy.port": plain.port("pages"),
        "yarn.webapp.filter-entity-list-by-user": "true",
    }
    plain.start(1, {**web_realm.rpc(), **ACLS, **settings}, QUEUES)
    plain.weft.start("run", "touch", plain.weft.directory / "begun")
    wait_for("the container", (plain.weft.directory / "begun").exists)
    app = plain.apps()[0]["id"]
    for (port, method, pattern), rule in stated_rules().items():
        reply = plain.ask(port, target_of(pattern, plain, app) + "?user.name=boss", method)
        if rule == "user" or method != "GET":
            assert (reply.status == 403) == (method != "GET"), (port, method, pattern)
        else:
            assert reply.status in (403, 404), (port, method, pattern)
