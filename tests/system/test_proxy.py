"""The web proxy, tracking URLs, and Hadoop's page addresses."""

import contextlib
import html
import re
import socket
import threading
from collections.abc import Iterator
from http.client import HTTPConnection, IncompleteRead

import pytest
from harness import HOST, PATIENCE, USER, Cluster, Reply, wait_for
from mock_master import Master, Site, Visit
from test_floods import start_within
from test_log_relay import ACLS, QUEUES

BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def site() -> Iterator[Site]:
    with Site() as server:
        yield server


def ask(port: int, target: str, method: str = "GET", body: bytes = b"", **headers: str) -> Reply:
    """The target goes as it is written, and no redirect is followed."""
    with contextlib.closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, target, body or None, sent)
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())  # type: ignore[arg-type]


def location(reply: Reply, status: int = 302) -> str:
    assert reply.status == status, reply.body
    return reply.headers["Location"]


def refusal(reply: Reply, status: int) -> str:
    assert reply.status == status, reply.body
    return str(reply.json()["RemoteException"]["message"])


def tracking_url(cluster: Cluster, app: str) -> str:
    """As RPC and REST both give it."""
    [url] = [each["trackingUrl"] for each in cluster.apps() if each["id"] == app]
    assert cluster.rest("rm", f"cluster/apps/{app}").json()["app"]["trackingUrl"] == url
    return str(url)


def begin_request(port: int, target: str) -> socket.socket:
    peer = socket.create_connection((HOST, port), PATIENCE)
    peer.sendall(f"GET {target} HTTP/1.0\r\n\r\n".encode())
    return peer


def test_a_page_from_submission_to_history(cluster: Cluster, site: Site) -> None:
    master = Master(cluster)
    web, base = cluster.port("rm.webapp"), master.base
    assert location(ask(web, f"{base}/")) == f"/cluster/app/{master.app}"

    master.register(f"localhost:{site.server_port}/ui?k=v")
    assert tracking_url(cluster, master.app) == f"http://{HOST}:{web}{base}/"
    other = f"{HOST}:{cluster.port('nothing')}"
    for rest, target in {
        "": "/ui?k=v",
        "/": "/ui?k=v",
        "/jobs/?id=1&a=%20": "/ui/jobs/?k=v&id=1&a=%20",
        f"//{other}/a%2Fb": f"/ui/{other}/a%2Fb?k=v",
        f"/@{other}\\x": f"/ui/@{other}%5Cx?k=v",
    }.items():
        assert ask(web, base + rest).body.decode() == target
    assert ask(web, f"{base}/x", "HEAD").status == 200
    assert ask(web, f"{base}/x", "PUT", b"\0new", Content_Type="a/b").status == 200
    put = site.visits[-1]
    assert (put.command, put.body, put.headers["Content-Type"]) == ("PUT", b"\0new", "a/b")
    assert location(ask(web, f"/proxy/redirect/{master.app}/a/?b=c"), 307) == f"{base}/a/?b=c"

    site.visits.clear()
    for climb in ("..", "a/%2e%2E/b", "a%2f..", "..;x/b", "%zz"):
        assert ".." in refusal(ask(web, f"{base}/{climb}"), 400)
    assert "another site" in refusal(ask(web, f"{base}/x", "PUT", Origin="null"), 403)
    refusal(ask(web, f"{base}/x", "POST"), 405)
    refusal(ask(web, "/proxy/nonsense/"), 400)
    refusal(ask(web, f"{base}9/"), 404)

    history = f"https://{site.address}/history/{master.app}/1"
    master.finish(history)
    assert tracking_url(cluster, master.app) == f"http://{HOST}:{web}{base}/"
    assert location(ask(web, f"{base}/")) == history
    assert location(ask(web, f"{base}/jobs/?id=1")) == f"{history}/jobs/?id=1"
    assert site.visits == []


def test_the_view_acl_holds_and_no_credential_passes(new_cluster: Cluster, site: Site) -> None:
    master = Master(new_cluster.start(1, ACLS, QUEUES))
    master.register(f"http://{site.address}")
    web, base = new_cluster.port("rm.webapp"), master.base
    refusal(ask(web, f"{base}/"), 403)
    refusal(ask(web, f"{base}/", Cookie="weft.user=stranger"), 403)
    assert site.visits == []

    site.answer = lambda visit: visit.reply(
        200,
        Content_Type="text/html",
        Set_Cookie="weft.user=boss; Path=/",
        Access_Control_Allow_Origin="*",
        Service_Worker_Allowed="/",
        Content_Security_Policy="report-uri /ws/v1/cluster/apps/new-application",
        Refresh="0; url=/",
    )
    reply = ask(
        web,
        f"{base}/?user.name={USER}&a=1&delegation=secret",
        Authorization="secret",
        Proxy_Authorization="secret",
        Cookie="hadoop.auth=secret; proxy-user=secret",
        X_Hadoop_Delegation_Token="secret",
        Accept_Language="fr",
        Host=new_cluster.address("nothing"),
    )
    [visit] = site.visits
    assert "secret" not in str(visit.headers)
    assert (visit.path, visit.headers["Host"]) == ("/?a=1", site.address)
    assert visit.headers["Cookie"] == f"proxy-user={USER}"
    assert visit.headers["Accept-Language"] == "fr"
    assert set(reply.headers) == {
        *("Date", "Transfer-Encoding", "Content-Type", "Content-Security-Policy", "Set-Cookie")
    }
    policy = reply.headers["Content-Security-Policy"]
    assert policy.startswith(f"default-src *:*{base}/ ")
    assert "report-uri" not in policy

    cookie, path, *_ = reply.headers["Set-Cookie"].split("; ")
    assert path == f"Path={base}"
    assert ask(web, f"{base}/style.css", Cookie=f"a=b; {cookie}").status == 200
    refusal(ask(web, f"/ws/v1/weft/apps/{master.app}/why", Cookie=cookie), 403)


def test_nothing_leads_the_proxy_elsewhere(cluster: Cluster, site: Site) -> None:
    master = Master(cluster)
    master.register(f"http://{site.address}/ui/")
    web, base = cluster.port("rm.webapp"), master.base

    def redirected(to: str) -> Reply:
        site.answer = lambda visit: visit.reply(302, Location=to)
        return ask(web, f"{base}/a/b")

    assert location(redirected(f"http://{site.address}/ui/jobs/?x=1")) == f"{base}/jobs/?x=1"
    assert location(redirected("c")) == f"{base}/a/c"
    assert location(redirected(f"{base}/d")) == f"{base}/d"
    with Site() as other:
        for to in (f"http://{other.address}/ui/", "/ws/v1/cluster", f"{base}/%2e%2e/%2e%2e/ws"):
            assert "not below the address" in refusal(redirected(to), 502)
        assert other.visits == []
    bounce = redirected(f"http://{HOST}:{web}/proxy/redirect/{master.app}/a/b")
    assert "yarn.web-proxy.address" in refusal(bounce, 502)

    for daemon in ("rm", "nm1"):
        master.register(cluster.address(f"{daemon}.webapp"))
        assert "not to Weft's" in refusal(ask(web, f"{base}/ws/v1/cluster"), 403)
        assert "DESCRIPTION=the web proxy leads" in cluster.daemons[daemon].err
    master.register(f"https://{site.address}")
    assert "without TLS" in refusal(ask(web, base), 501)
    for url in ("", "N/A", "javascript:alert(1)", "file:///etc", f"http://a:b@{site.address}"):
        master.register(url)
        assert location(ask(web, base)) == f"/cluster/app/{master.app}"
    master.finish(f"http://127.1:{web}/ws/v1/cluster/apps")
    assert location(ask(web, base)) == f"/cluster/app/{master.app}"


def test_a_page_that_redirects_to_itself_with_a_slash(cluster: Cluster, site: Site) -> None:
    master = Master(cluster)
    master.register(f"{site.address}/ui")
    site.answer = lambda visit: (
        visit.reply(301, Location="/ui/")
        if visit.path == "/ui"
        else visit.reply(200, visit.path.encode())
    )
    web = cluster.port("rm.webapp")
    page = location(ask(web, f"{master.base}/"), 301)
    assert ask(web, page).body == b"/ui/"
    assert ask(web, f"{page}style.css").body == b"/ui/style.css"


def test_a_master_that_answers_badly(new_cluster: Cluster, site: Site) -> None:
    master = Master(new_cluster.start())
    master.register(site.address)
    web, base = new_cluster.port("rm.webapp"), master.base

    def answered(data: bytes) -> Reply:
        def answer(visit: Visit) -> None:
            with contextlib.suppress(ConnectionError):
                visit.wfile.write(data)

        site.answer = answer
        return ask(web, base)

    for head in (b"", b"nonsense\r\n\r\n", b"HTTP/1.1 101 Up\r\n\r\n", b"HTTP/1.1 200 " * 9999):
        assert site.address in refusal(answered(head), 502)
    split = answered(b"HTTP/1.0 200 OK\r\nETag: a\r Set-Cookie: b\r\n\r\n")
    assert "Set-Cookie" not in str(split.headers)
    assert answered(b"HTTP/1.0 200 OK\r\n\r\nuntil the end").body == b"until the end"
    for body in (b"5\r\nhel", b"500000\r\n" + bytes(0x500000) + b"\r\n0\r\n\r\n"):
        with pytest.raises((IncompleteRead, ConnectionError)):
            answered(CHUNKED + body)
    master.register(f"{HOST}:{new_cluster.port('nothing')}")
    refusal(ask(web, base), 502)

    # Silence takes up only so many places, and only while it lasts.
    master.register(site.address)
    site.visits.clear()
    over = threading.Event()
    site.answer = lambda _: over.wait(PATIENCE)
    with contextlib.ExitStack() as peers:
        peers.callback(over.set)
        for _ in range(32):
            peers.enter_context(begin_request(web, base))
        wait_for("32 visits", lambda: len(site.visits) == 32)
        assert "limit" in refusal(ask(web, base), 503)
        assert ask(web, "/ws/v1/cluster").status == 200
    site.answer = lambda visit: visit.reply(204)
    wait_for("a free place", lambda: ask(web, base).status == 204)

    master.finish(None)
    assert location(ask(web, base)) == f"/cluster/app/{master.app}"


def test_with_few_descriptors_there_are_fewer_visits(
    new_cluster: Cluster, site: Site, monkeypatch: pytest.MonkeyPatch
) -> None:
    start_within(new_cluster, 256, monkeypatch)
    master = Master(new_cluster)
    master.register(site.address)
    web, over = new_cluster.port("rm.webapp"), threading.Event()
    site.answer = lambda _: over.wait(PATIENCE)
    with contextlib.ExitStack() as peers:
        peers.callback(over.set)
        for _ in range(16):
            peers.enter_context(begin_request(web, master.base))
        wait_for("16 visits", lambda: len(site.visits) == 16)
        assert "16 requests are being relayed" in refusal(ask(web, master.base), 503)


def test_a_master_is_read_only_as_fast_as_the_reader_takes(cluster: Cluster, site: Site) -> None:
    master = Master(cluster)
    master.register(site.address)
    block, count, stalled = bytes(range(256)) * 256, 1024, threading.Event()

    def answer(visit: Visit) -> None:
        """Writes until nothing more is taken, and then one block that must arrive too."""
        visit.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        visit.connection.settimeout(0.2)
        try:
            for _ in range(count):
                visit.connection.sendall(block)
        except TimeoutError:
            stalled.set()
        visit.connection.settimeout(PATIENCE)
        visit.connection.sendall(b"the end")

    site.answer = answer
    with begin_request(cluster.port("rm.webapp"), master.base) as peer:
        assert stalled.wait(PATIENCE)
        body = peer.makefile("rb").read().split(b"\r\n\r\n", 1)[1]
    assert body == (block * (len(body) // len(block) + 1))[: len(body) - 7] + b"the end"

    def answer_without_end(visit: Visit) -> None:
        with contextlib.suppress(ConnectionError):
            visit.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            for _ in range(count):
                visit.wfile.write(block)
            return
        dropped.set()

    dropped = threading.Event()
    site.answer = answer_without_end
    with begin_request(cluster.port("rm.webapp"), master.base) as peer:
        assert peer.recv(1)
    assert dropped.wait(PATIENCE)


def test_the_daemon_stops_while_a_master_is_silent(cluster: Cluster, site: Site) -> None:
    master = Master(cluster)
    master.register(site.address)
    site.answer = lambda visit: visit.rfile.read()
    with begin_request(cluster.port("rm.webapp"), master.base) as peer:
        wait_for("the visit", lambda: site.visits)
        cluster.stop("nm1")
        cluster.stop("rm")
        assert peer.recv(1) == b""


def test_a_port_of_its_own_and_a_time_limit(new_cluster: Cluster, site: Site) -> None:
    port = new_cluster.port("proxy")
    settings = {"weft.web-proxy.port": port, "yarn.resourcemanager.proxy.connection.timeout": 200}
    master = Master(new_cluster.start(1, settings))
    web, base = new_cluster.port("rm.webapp"), master.base
    assert location(ask(port, base)) == f"http://{HOST}:{web}/cluster/app/{master.app}"
    master.register(site.address)
    assert location(ask(web, f"{base}/a?b"), 307) == f"http://{HOST}:{port}{base}/a?b"
    assert wait_for("the page", lambda: ask(port, f"{base}/a?b").body == b"/a?b")
    for path in ("/ws/v1/cluster/apps", "/ws/v1/cluster/info", "/ui/"):
        refusal(ask(port, path), 404)
    new = ask(web, "/ws/v1/cluster/apps/new-application", "POST", Origin=f"http://{HOST}:{port}")
    refusal(new, 403)

    site.answer = lambda visit: visit.rfile.read()
    assert "no answer in time" in refusal(ask(port, base), 502)


def test_a_separate_proxy_server(new_cluster: Cluster, site: Site) -> None:
    cluster = new_cluster.start(1, {"yarn.web-proxy.address": site.address})
    master = Master(cluster)
    master.register(site.address)
    url = f"http://{site.address}{master.base}/"
    assert tracking_url(cluster, master.app) == url
    assert location(ask(cluster.port("rm.webapp"), f"{master.base}/"), 307) == url
    assert site.visits == []

    cluster.rest("rm", f"cluster/apps/{master.app}/state", "PUT", {"state": "KILLED"})
    page = f"http://{cluster.address('rm.webapp')}/cluster/app/{master.app}"
    assert tracking_url(cluster, master.app) == page


def test_hadoops_addresses_lead_to_pages(cluster: Cluster) -> None:
    name = "<b>'&.txt"
    app = cluster.submit(r"seq 2000 ><LOG_DIR>/\<b\>\'\&.txt; sleep 600")
    number = app.removeprefix("application_")
    container = f"container_{number}_01_000001"
    for path, page in {
        "/": "#/",
        "/cluster": "#/",
        "/cluster/apps": "#/apps",
        "/cluster/apps/RUNNING": "#/apps?state=RUNNING",
        "/cluster/nodes/lost": "#/nodes",
        "/cluster/scheduler?openQueues=a": "#/queues",
        f"/cluster/app/{app}/?user.name=a%26b": f"?user.name=a%26b#/apps/{app}",
        f"/cluster/appattempt/appattempt_{number}_000001": f"#/apps/{app}",
        f"/cluster/container/{container}": f"#/apps/{app}",
    }.items():
        assert location(ask(cluster.port("rm.webapp"), path)) == f"/ui/{page}"
    refusal(ask(cluster.port("rm.webapp"), "/cluster/app/nonsense"), 400)

    def show(target: str) -> str:
        return ask(cluster.port("nm1.webapp"), target, Accept=BROWSER).body.decode()

    def follow(page: str, text: str) -> str:
        links = re.findall(r"<a href='([^']*)'>([^<]*)</a>", page)
        return show({html.unescape(label): html.unescape(to) for to, label in links}[text])

    logs = f"/node/containerlogs/{container}/{USER}"
    wait_for("the log", lambda: "8893 bytes" in show(logs))
    page = show("/node")
    for text in (app, container, "Logs", name):
        page = follow(page, text)
        assert "<b>" not in page
    numbers = "".join(f"{n}\n" for n in range(1, 2001))
    assert show(html.unescape(re.findall(r"<iframe .*src='([^']*)'", page)[0])) == numbers[-4096:]
    assert follow(page, "The whole file") == numbers

    java = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"
    assert "containerLogsInfo" in ask(cluster.port("nm1.webapp"), logs, Accept=java).json()
